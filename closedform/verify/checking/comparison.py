"""The two sides of a claim at one exact point."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

import sympy as sp
from flint import arb

from closedform.formula import balls
from closedform.formula.balls import Ball
from closedform.formula.domain_charts import NOT_REAL, SIGNS
from closedform.formula.errors import Divergent, NoValue, Undecided, Undefined
from closedform.formula.evaluate import Evaluator
from closedform.formula.lowering import lower
from closedform.formula.tree import Node
from closedform.verify.calculus.binders import Calculus, untangled
from closedform.verify.calculus.enclosure import working_bits
from closedform.verify.checking.magnitudes import hidden_digits, scale

BITS_PER_DIGIT = math.log2(10)
GUARD_DIGITS = 3
CONFIRMING_DIGITS = 5
SHOWN_DIGITS = 12  # Of each side at a counterexample, and as many more as the sides share, up to:
MOST_SHOWN_DIGITS = 400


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
    digits: int = 0  # To which the sides agree, or 0 where they are told apart or are exactly equal.
    left: str = ""
    right: str = ""
    finite: bool = False  # Both sides are numbers, and real if they are ordered.
    rigorous: bool = False  # The outcome follows from rigorous bounds alone.


def compare(sign: str, left: sp.Expr, right: sp.Expr, at: Mapping[str, sp.Expr], precision: Precision) -> Comparison:
    """Whether `left sign right` at the point, with the precision raised until that is clear.

    >>> compare("<", sp.pi, sp.Rational(22, 7), {}, Precision(10, 20, 100)).outcome
    <Outcome.HOLDS: 1>
    """
    sides = untangled(lower(left, at)), untangled(lower(right, at))
    first = _escalated(sign, *sides, precision, variant=0)
    if first.outcome is not Outcome.FAILS or first.rigorous:
        return first
    second = _escalated(sign, *sides, replace(precision, wanted=precision.wanted + CONFIRMING_DIGITS), variant=1)
    if second.outcome is Outcome.FAILS and _summary(first) != _summary(second):
        return Comparison(Outcome.OPEN, "two estimates of the gap disagree")
    return second


def _summary(failure: Comparison) -> tuple[str, ...]:
    """What two independent estimates must share before they refute."""
    return (failure.reason,) if failure.finite else (failure.left[:4], failure.right[:4])


def _escalated(sign: str, left: Node, right: Node, precision: Precision, variant: int) -> Comparison:
    digits = precision.wanted + GUARD_DIGITS
    best, needed = _attempt(sign, left, right, Calculus(working_bits(digits), variant), digits, precision)
    while needed and digits < precision.most and needed - precision.wanted < precision.most:
        digits = min(max(needed + GUARD_DIGITS, digits * 3 // 2), precision.most)
        result, needed = _attempt(sign, left, right, Calculus(working_bits(digits), variant), digits, precision)
        best = best if result.outcome is Outcome.OPEN else result
    return best


def _attempt(
    sign: str, left: Node, right: Node, evaluator: Evaluator, digits: int, precision: Precision
) -> tuple[Comparison, int]:
    """The comparison at one precision, and the digits for another try, or 0 if none is needed."""
    values = [_value(side, evaluator) for side in (left, right)]
    if any(isinstance(value, NoValue) for value in values):
        return _without_value(sign, *values), 0
    if not all(value.is_finite() for value in values):
        return Comparison(Outcome.OPEN, "a side cannot be evaluated precisely enough"), min(3 * digits, precision.most)
    if sign not in ("==", "!=") and (unreal := [value for value in values if not value.imag.contains(0)]):
        reason = f"the {'left' if unreal[0] is values[0] else 'right'} side is not a real number"
        return Comparison(Outcome.FAILS, reason, digits, *_shown(*values), rigorous=evaluator.evidence.rigorous), 0
    gap = evaluator.value(left - right)
    if gap.is_zero() or not balls.has_zero(gap):
        return _ordered(sign, _sign_of(gap, sign), values, digits, evaluator.evidence.rigorous, gap), 0
    return _tied(sign, left - right, values, evaluator, digits, precision)


def _value(side: Node, evaluator: Evaluator) -> Ball | NoValue:
    try:
        return evaluator.value(side)
    except NoValue as failure:
        return failure


def _sign_of(gap: Ball, sign: str) -> int:
    if sign in ("==", "!=") and not gap.imag.contains(0):
        return NOT_REAL
    return (gap.real > 0) - (gap.real < 0)


def _ordered(sign: str, order: int, values: list[Ball], digits: int, rigorous: bool, gap: Ball) -> Comparison:
    if order in SIGNS[sign]:
        return Comparison(Outcome.HOLDS, finite=True, rigorous=rigorous)
    difference = f"by {_decimal(abs(gap), 3)}"
    reason = {
        0: "the sides are equal",
        1: f"the left side is larger {difference}",
        -1: f"the left side is smaller {difference}",
    }
    shown = _shown(*values, gap)
    return Comparison(
        Outcome.FAILS, reason.get(order, f"the sides differ {difference}"), digits, *shown, True, rigorous
    )


def _tied(
    sign: str, gap: Node, values: list[Ball], evaluator: Evaluator, digits: int, precision: Precision
) -> tuple[Comparison, int]:
    """The gap cannot be told from zero."""
    agreed = int(max(scale(gap, evaluator) - balls.log2(evaluator.value(gap).rad()), -(10**9)) / BITS_PER_DIGIT)
    seen = min(agreed, digits) - hidden_digits(gap, evaluator)
    needed = digits + precision.wanted - seen if 3 * seen < 2 * precision.wanted + precision.least else 0
    if seen < precision.least:
        lost = agreed < precision.least
        reason = (
            "the sides cannot be evaluated precisely enough"
            if lost
            else "a term is too small to be seen beside the others"
        )
        return Comparison(Outcome.OPEN if lost else Outcome.HIDDEN, reason), needed
    if 0 in SIGNS[sign]:
        return Comparison(Outcome.HOLDS, digits=min(seen, precision.wanted), finite=True), needed
    if not needed and (zero := evaluator.is_zero(gap)) is not None:
        sharp = evaluator.sharp(gap)
        return _ordered(sign, 0 if zero else _sign_of(sharp, sign), values, seen, evaluator.evidence.rigorous, sharp), 0
    return Comparison(Outcome.SUSPECT, f"the sides agree to {seen} digits, and may be equal"), needed


def _without_value(sign: str, left: Ball | NoValue, right: Ball | NoValue) -> Comparison:
    """At least one side is infinite, undefined or beyond the evaluator."""
    name, failure = next((name, side) for name, side in _by_gravity(left, right) if isinstance(side, NoValue))
    reason, order = f"the {name} side {_verb(failure)}: {failure.reason}", _extended_order(left, right)
    if isinstance(failure, Undecided) or not all(
        isinstance(side, NoValue) or side.is_finite() for side in (left, right)
    ):
        return Comparison(Outcome.OPEN, reason)
    both = isinstance(left, NoValue) and isinstance(right, NoValue)
    if isinstance(failure, Undefined):
        against = sign not in ("==", "!=") and order is not None and not both and order not in SIGNS[sign]
        return Comparison(Outcome.SUSPECT if against else Outcome.UNDEFINED, reason)
    if order is not None and order in SIGNS[sign]:
        return Comparison(Outcome.HOLDS)
    failed = Comparison(Outcome.FAILS, reason, 0, *_shown(left, right))
    if order is not None or (not both and sign == "=="):
        return failed
    return replace(
        failed, outcome=Outcome.HOLDS if not both and sign == "!=" else Outcome.SUSPECT if not both else Outcome.OPEN
    )


def _by_gravity(left: Ball | NoValue, right: Ball | NoValue) -> list[tuple[str, Ball | NoValue]]:
    """The side that explains the outcome comes first: an undefined one, then an undecided one."""
    return sorted(
        (("left", left), ("right", right)),
        key=lambda pair: (not isinstance(pair[1], Undefined), not isinstance(pair[1], Undecided)),
    )


def _verb(failure: NoValue) -> str:
    return (
        "is undefined"
        if isinstance(failure, Undefined)
        else "diverges"
        if isinstance(failure, Divergent)
        else "is undecided"
    )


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
    if isinstance(value, NoValue):
        return {1: "oo", -1: "-oo", 0: "divergent"}[value.sign]
    if value.imag.contains(0):
        return _decimal(value.real, digits)
    return f"{_decimal(value.real, digits)} + {_decimal(value.imag, digits)}*I".replace("+ -", "- ")


def _decimal(value: arb, digits: int) -> str:
    """Trusted digits only, without trailing zeros."""
    if value.contains(0):
        return "0"
    mantissa, mark, exponent = value.str(digits, radius=False).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + mark + exponent
