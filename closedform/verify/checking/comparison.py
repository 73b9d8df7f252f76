"""The two sides of a claim at one exact point."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

import sympy as sp
from flint import arb
from sympy.core.relational import Relational

from closedform.formula import balls, printing
from closedform.formula.balls import Ball
from closedform.formula.domain_charts import NOT_REAL, SIGNS
from closedform.formula.errors import Divergent, NoValue, Undecided, Undefined
from closedform.formula.evaluate import Evaluator
from closedform.formula.lowering import lower
from closedform.formula.tree import Node
from closedform.verify.calculus import Calculus, untangled
from closedform.verify.calculus.enclosure import working_bits
from closedform.verify.checking.binding import bound
from closedform.verify.checking.magnitudes import agreed_digits, hidden_digits, written_digits

BITS_PER_DIGIT = math.log2(10)
GUARD_DIGITS = 3
CONFIRMING_DIGITS = 5
SHOWN_DIGITS = 12  # Of each side at a counterexample, and as many more as the sides share, up to:
MOST_SHOWN_DIGITS = 400

# In the order in which they explain an outcome.
_VERBS: dict[type[NoValue], str] = {Undefined: "is undefined", Undecided: "is undecided", Divergent: "diverges"}

EQUAL = "the sides are equal"
UNSIGNED = "divergent"  # The value shown for a side that is not known to be oo or -oo.
IMPRECISE = "the sides cannot be evaluated precisely enough"
HIDDEN = "a term is too small to be seen beside the others"


class Outcome(Enum):
    HOLDS = auto()
    FAILS = auto()
    UNDEFINED = auto()  # A side has no value.
    OPEN = auto()  # The evaluator does not settle it.
    HIDDEN = auto()  # The sides agree, but the digits that could differ are out of reach.
    SUSPECT = auto()  # It may well fail here, and that cannot be shown.


@dataclass(frozen=True)
class Precision:
    """An agreement should reach `wanted` digits and must reach `least`, working with no more than `most`."""

    least: int
    wanted: int
    most: int


@dataclass(frozen=True)
class Comparison:
    outcome: Outcome
    reason: str = ""
    digits: int = 0  # To which the claim was seen to hold.
    left: str = ""
    right: str = ""
    finite: bool = False  # Both sides are numbers, and real if they are ordered.
    tied: bool = False  # The gap could not be told from zero.
    rigorous: bool = False  # The outcome follows from rigorous bounds alone.


def compare(relation: Relational, at: Mapping[str, sp.Expr], precision: Precision) -> Comparison:
    """Whether the relation holds at the point, with the precision raised until that is clear.

    >>> compare(sp.Lt(sp.pi, sp.Rational(22, 7), evaluate=False), {}, Precision(10, 20, 100)).outcome
    <Outcome.HOLDS: 1>
    """
    sides = untangled(lower(relation.args[0], at)), untangled(lower(relation.args[1], at))
    question = _Question(relation.rel_op, *sides, precision, written_digits(relation))
    result = question.escalated(variant=0)
    if result.outcome is Outcome.FAILS and not result.rigorous:
        more = replace(precision, wanted=precision.wanted + CONFIRMING_DIGITS)
        first, result = result, replace(question, precision=more).escalated(variant=1)
        if result.outcome is Outcome.FAILS and _summary(first) != _summary(result):
            return Comparison(Outcome.OPEN, "two estimates of the gap disagree")
    if result.outcome is Outcome.FAILS and (reason := _singular_part(relation, at)):
        return Comparison(Outcome.UNDEFINED, reason)
    return result


def _singular_part(expr: sp.Basic, at: Mapping[str, sp.Expr]) -> str:
    """Why a part that is always evaluated has no value, even if it cancels or is multiplied by zero."""
    evaluator, waiting, seen = Evaluator(working_bits(SHOWN_DIGITS)), [expr], set()
    while waiting:
        part = waiting.pop()
        if part not in seen and not bound(part) and not isinstance(part, sp.Piecewise | sp.Derivative):
            seen.add(part)
            waiting += part.args
            failure = _value(lower(part, at), evaluator) if part.is_Pow or isinstance(part, sp.Function) else None
            if isinstance(failure, Undefined):
                return f"{printing.text(part)} is undefined: {failure.reason}"
    return ""


def _summary(failure: Comparison) -> tuple[str, ...]:
    """What two independent estimates must share before they refute."""
    return (failure.reason,) if failure.finite else (failure.left[:4], failure.right[:4])


@dataclass(frozen=True)
class _Question:
    sign: str
    left: Node
    right: Node
    precision: Precision
    written: int  # The digits of the longest number in the claim, which are no evidence either.

    def escalated(self, variant: int) -> Comparison:
        digits, most = self.precision.wanted + GUARD_DIGITS, self.precision.most
        best, needed = self._attempt(Calculus(working_bits(digits), variant), digits)
        while needed and digits < most and needed - self.precision.wanted < most:
            digits = min(max(needed + GUARD_DIGITS, digits * 3 // 2), most)
            result, needed = self._attempt(Calculus(working_bits(digits), variant), digits)
            best = best if result.outcome is Outcome.OPEN else result
        return best

    def _attempt(self, evaluator: Evaluator, digits: int) -> tuple[Comparison, int]:
        """The comparison at one precision, and the digits for another try, or 0 if none is needed."""
        values: list[Ball] = [_value(side, evaluator) for side in (self.left, self.right)]
        if any(isinstance(value, NoValue) for value in values):
            return replace(_without_value(self.sign, *values), rigorous=evaluator.evidence.rigorous), 0
        if not all(value.is_finite() for value in values):
            return Comparison(Outcome.OPEN, IMPRECISE), min(3 * digits, self.precision.most)
        if self.sign not in ("==", "!=") and (unreal := [value for value in values if not value.imag.contains(0)]):
            reason = f"the {'left' if unreal[0] is values[0] else 'right'} side is not a real number"
            return Comparison(Outcome.FAILS, reason, 0, *_shown(*values), rigorous=evaluator.evidence.rigorous), 0
        gap = evaluator.value(self.left - self.right)
        if gap.is_zero() or gap.abs_lower() > gap.rad():  # A blurred real part casts doubt on the imaginary one.
            return self._told_apart(gap, values, evaluator), 0
        return self._tied(values, evaluator, digits)

    def _told_apart(self, gap: Ball, values: list[Ball], evaluator: Evaluator) -> Comparison:
        """The gap is exactly zero, or clear of zero."""
        order = (gap.real > 0) - (gap.real < 0) if gap.imag.contains(0) else NOT_REAL
        result = Comparison(Outcome.HOLDS, "", self.precision.wanted, finite=True, rigorous=evaluator.evidence.rigorous)
        if order in SIGNS[self.sign]:
            return result
        how = {1: "the left side is larger", -1: "the left side is smaller"}.get(order, "the sides differ")
        reason = f"{how} by {_decimal(abs(gap), 3)}" if order else EQUAL
        left, right = _shown(values[0], values[1], gap)
        return replace(result, outcome=Outcome.FAILS, reason=reason, left=left, right=right)

    def _tied(self, values: list[Ball], evaluator: Evaluator, digits: int) -> tuple[Comparison, int]:
        """The gap cannot be told from zero."""
        gap, least, wanted = self.left - self.right, self.precision.least, self.precision.wanted
        agreed = min(agreed_digits(gap, evaluator), digits)
        seen = agreed - max(hidden_digits(gap, evaluator), self.written)
        needed = digits + wanted - seen if 3 * seen < 2 * wanted + least else 0
        if seen < least:
            return Comparison(Outcome.OPEN, IMPRECISE) if agreed < least else Comparison(Outcome.HIDDEN, HIDDEN), needed
        if 0 in SIGNS[self.sign]:
            return Comparison(Outcome.HOLDS, digits=min(seen, wanted), finite=True, tied=True), needed
        if not needed and ((sharp := evaluator.sharp(gap)).is_zero() or not balls.has_zero(sharp)):
            return self._told_apart(sharp, values, evaluator), 0
        return Comparison(Outcome.SUSPECT, f"the sides agree to {seen} digits, and may be equal"), needed


def _value(side: Node, evaluator: Evaluator) -> Ball | NoValue:
    try:
        return evaluator.value(side)
    except NoValue as failure:
        return failure


def _without_value(sign: str, left: Ball | NoValue, right: Ball | NoValue) -> Comparison:
    """At least one side is infinite, undefined or beyond the evaluator."""
    failures = [(name, side) for name, side in (("left", left), ("right", right)) if isinstance(side, NoValue)]
    name, failure = min(failures, key=lambda pair: list(_VERBS).index(_kind(pair[1])))
    reason = f"the {name} side {_VERBS[_kind(failure)]}: {failure.reason}"
    imprecise = not all(isinstance(side, NoValue) or side.is_finite() for side in (left, right))
    if isinstance(failure, Undecided) or (imprecise and isinstance(failure, Divergent)):
        return Comparison(Outcome.OPEN, reason)
    judge = _where_undefined if isinstance(failure, Undefined) else _where_divergent
    outcome = judge(sign, _extended_order(left, right), len(failures) == 1)
    return Comparison(outcome, reason, 0, *_shown(left, right))


def _kind(failure: NoValue) -> type[NoValue]:
    return next(kind for kind in _VERBS if isinstance(failure, kind))


def _where_undefined(sign: str, order: int | None, one_is_finite: bool) -> Outcome:
    """log 0 never refutes. But if it is on the wrong side of a number, so are its neighbours, which should."""
    against = sign not in ("==", "!=") and one_is_finite and order is not None and order not in SIGNS[sign]
    return Outcome.SUSPECT if against else Outcome.UNDEFINED


def _where_divergent(sign: str, order: int | None, one_is_finite: bool) -> Outcome:
    """A divergence of unknown sign is unequal to every number, and cannot be ordered."""
    if order is not None:
        return Outcome.HOLDS if order in SIGNS[sign] else Outcome.FAILS
    if not one_is_finite:
        return Outcome.OPEN
    return {"==": Outcome.FAILS, "!=": Outcome.HOLDS}.get(sign, Outcome.SUSPECT)


def _extended_order(left: Ball | NoValue, right: Ball | NoValue) -> int | None:
    """The sign of left - right in the extended reals, where two equal infinities tie."""
    if any(isinstance(side, NoValue) and not side.sign for side in (left, right)):
        return None
    first, second = (side.sign if isinstance(side, NoValue) else 0 for side in (left, right))
    return (first > second) - (first < second)


def _shown(left: Ball | NoValue, right: Ball | NoValue, gap: Ball | None = None) -> tuple[str, str]:
    """Both sides, with enough digits to see where they part."""
    shared = 0
    if gap is not None and not gap.is_zero() and not balls.has_zero(left):
        shared = max(balls.log2(balls.size(left)) - balls.log2(balls.size(gap)), 0)
    digits = SHOWN_DIGITS + int(min(shared, MOST_SHOWN_DIGITS * BITS_PER_DIGIT) / BITS_PER_DIGIT)
    return _text(left, digits), _text(right, digits)


def _text(value: Ball | NoValue, digits: int) -> str:
    if not isinstance(value, NoValue) and not value.is_finite():
        return "unknown"
    if isinstance(value, NoValue):
        return {1: "oo", -1: "-oo", 0: UNSIGNED}[value.sign]
    if value.imag.contains(0):
        return _decimal(value.real, digits)
    return f"{_decimal(value.real, digits)} + {_decimal(value.imag, digits)}*I".replace("+ -", "- ")


def _decimal(value: arb, digits: int) -> str:
    """Trusted digits only, without trailing zeros."""
    if value.contains(0):
        return "0"
    mantissa, mark, exponent = value.str(digits, radius=False).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + mark + exponent
