"""The work behind `verify.reference`, which runs in a worker."""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import mpmath
import sympy as sp
from flint import acb, arb
from mpmath.libmp import from_man_exp, to_rational

from closedform.formula import balls
from closedform.formula.build import unevaluated
from closedform.formula.conditions import read_conditions
from closedform.formula.errors import Divergent, InputError, NoValue, Undefined
from closedform.formula.lowering import lower
from closedform.formula.printing import text
from closedform.formula.reading import Where, read
from closedform.formula.tree import Node
from closedform.formula.worker import OutOfTime, seconds_left, time_limit
from closedform.verify.calculus import Calculus, Enclosure, untangled
from closedform.verify.calculus.enclosure import enclosures, nesting, working_bits
from closedform.verify.calculus.zeros import why_zero
from closedform.verify.plain_mpmath import plain_mpmath
from closedform.verify.reference_result import Reference, Status

# How far cancellation is chased: to this many bits in a closed formula, and by this many more with an integral or sum.
CLOSED_CEILING = 2**19
BINDER_ALLOWANCE = 2**12
CHASE_SECONDS = 3.0  # After this, a value that still looks like zero most likely is, and more digits would not show it.
FIRST_SHARE = 0.7  # Of the time, for the full digits. The rest is for fewer, if those did not come.
RETURN_SHARE = 0.97
LADDER_RATIO = {1: 2.5, 2: 2.5, 3: 1.5}  # By depth of nesting: each rung costs several times the last.
LOWEST_RUNG = 4
LONGEST_EXPONENT_BITS = 1000


def exact_input(value: Any) -> Any:
    """Text as it is, to be read in the worker; numbers and lists of them as SymPy's exact numbers."""
    if isinstance(value, str | sp.Basic):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and math.isfinite(value):
        return sp.Rational(value)
    if hasattr(value, "_mpf_") and mpmath.isfinite(value):
        return sp.Rational(*map(int, to_rational(value._mpf_)))
    return [exact_input(entry) for entry in value] if isinstance(value, list | tuple) else read(value)


def by_arb(formula: Any, at: Mapping[Any, Any], where: Where, digits: int) -> Reference:
    return _search(prepared(*_read(formula, at, where), where), digits)


def by_mpmath(formula: Any, at: Mapping[Any, Any], where: Where, digits: int) -> Reference:
    expr, values = _read(formula, at, where)
    trusted = _search(prepared(expr, values, where), digits)
    if trusted.value is None:
        return trusted
    try:
        value = mpmath.mpmathify(plain_mpmath(expr, digits, values))
    except NoValue as failure:
        return Reference("undecided", reason=f"mpmath gives no value: {failure}")
    error = abs(mpmath.fsub(value, trusted.value, prec=working_bits(digits))) + trusted.error
    if not mpmath.isfinite(error) or (error and not error < abs(trusted.value) / 10):
        return Reference("undecided", reason=f"mpmath gives {mpmath.nstr(value, 6)}, but the value is {trusted}")
    agreed = min(digits, int(-mpmath.log10(error / abs(trusted.value)))) if error else digits
    return Reference(
        "estimated", value, agreed, error, "" if agreed == digits else "mpmath's later digits are not confirmed"
    )


METHODS = {"arb": by_arb, "mpmath": by_mpmath}


def _read(formula: Any, at: Mapping[Any, Any], where: Where) -> tuple[sp.Basic, dict[str, Any]]:
    def value_of(value: Any) -> Any:
        return [value_of(entry) for entry in value] if isinstance(value, list) else read(value)

    return read(formula, where), {variable_name(name): value_of(value) for name, value in at.items()}


def variable_name(name: Any) -> str:
    symbol = name.label if isinstance(name, sp.IndexedBase) else read(name)
    if not (symbol.is_Symbol or symbol.is_Indexed):
        raise InputError(f"{name} is not a variable, so it cannot be given a value.")
    return str(symbol)


def prepared(expr: sp.Basic, at: Mapping[str, Any], where: Where = ()) -> Node:
    """The formula at the point, which must give every variable a value and meet the conditions."""
    if not isinstance(expr, sp.Expr):
        raise InputError(f"{text(expr)} is a statement, which has no value. To test it, use `check`.")
    node = untangled(lower(expr, at))
    if node.free:
        names = sorted(node.free)
        raise InputError(f"No value is given for {', '.join(names)}. Give one with `at`, as in {names[0]}=1/3.")
    for condition in read_conditions(where).matching(expr).relations if where else ():
        test = truth_of(condition, at)
        with suppress(NoValue):
            if not test.free and Calculus(working_bits(15)).value(test).is_zero():
                raise InputError(f"The values given break the condition {text(condition)}.")
    return node


def truth_of(condition: sp.Basic, at: Mapping[str, Any] | None = None) -> Node:
    """A tree that is 1 where the condition holds, and 0 elsewhere."""
    return lower(unevaluated(sp.Piecewise, [(sp.S.One, condition), (sp.S.Zero, sp.true)]), at)


def _search(node: Node, digits: int) -> Reference:
    depth = min(nesting(node), 3) if node.risky else 0
    plans = [([digits], FIRST_SHARE)] if depth < 2 else []
    plans.append((_ladder(digits, LADDER_RATIO[max(depth, 1)])[: None if depth > 1 else -1], RETURN_SHARE))
    best = Reference("undecided", reason="the time limit was reached")
    for rungs, share in plans:
        with suppress(OutOfTime), time_limit(share * seconds_left()):
            for found in _climb(node, rungs, digits):
                best = found if found.digits >= best.digits else best
            break
        if best.digits:
            best = replace(best, reason="the time limit was reached")
            break
    return (
        best
        if best.digits in (0, digits) or best.reason
        else replace(best, reason="more digits could not be had in time")
    )


def _ladder(digits: int, ratio: float) -> list[int]:
    return [*_ladder(int(digits / ratio), ratio), digits] if digits >= LOWEST_RUNG * ratio else [digits]


def _climb(node: Node, rungs: list[int], digits: int) -> Iterator[Reference]:
    for rung in rungs:
        started = time.monotonic()
        for found in _improving(node, rung, digits):
            yield found
        if not rung <= found.digits < digits or 2 * (time.monotonic() - started) > seconds_left():
            return


def _improving(node: Node, rung: int, digits: int) -> Iterator[Reference]:
    bits, started = working_bits(rung), time.monotonic()
    ceiling = bits + BINDER_ALLOWANCE if node.risky else max(CLOSED_CEILING, 4 * bits)
    found = Reference("undecided", reason="no digit of the value could be computed")
    try:
        for count, enclosure in enumerate(enclosures(node, rung, ceiling)):
            if count == 0 and balls.has_zero(enclosure.ball) and (zero := _as_zero(node, enclosure, digits)):
                yield zero
                return
            yield (found := _described(enclosure, digits))
            if count and not found.digits and time.monotonic() - started > CHASE_SECONDS:
                break
    except Divergent as failure:
        found = Reference("divergent", reason=failure.reason, infinity=failure.sign)
    except Undefined as failure:
        status: Status = "divergent" if failure.sign else "undecided"
        found = Reference(status, reason=f"the formula is undefined: {failure}", infinity=failure.sign)
    except NoValue as failure:
        found = replace(found, reason=failure.reason) if found.error is None or found.digits else found
    yield replace(found, reason=found.reason or "more digits could not be confirmed") if found.digits < rung else found


def _as_zero(node: Node, enclosure: Enclosure, digits: int) -> Reference | None:
    certified, reason = (enclosure.certified, "") if enclosure.ball.is_zero() else why_zero(node) or (False, None)
    if reason is None:
        return None
    return Reference("certified" if certified else "estimated", mpmath.mpf(0), digits, mpmath.mpf(0), reason)


def _described(enclosure: Enclosure, digits: int) -> Reference:
    ball = enclosure.ball
    if not ball.is_zero() and balls.log2(balls.size(ball)).bit_length() > LONGEST_EXPONENT_BITS:
        return Reference("undecided", reason="the value is too large or too small to write down")
    trusted = digits if enclosure.digits == math.inf else min(digits, math.floor(enclosure.digits))
    if trusted < 1:
        bound = _mpf(balls.size(ball) * 1.1)
        reason = f"the value cannot be told from zero: its modulus is below {mpmath.nstr(bound, 2)}"
        return Reference("undecided", error=bound, reason=reason)
    if type(ball) is acb and not ball.imag.contains(0):
        value = mpmath.mp.make_mpc((_mpf(ball.real)._mpf_, _mpf(ball.imag)._mpf_))
    else:
        value, ball = _mpf(ball.real), ball.real + arb(0, balls.size(ball.imag)) if type(ball) is acb else ball
    return Reference("certified" if enclosure.certified else "estimated", value, trusted, _mpf(ball.rad()))


def _mpf(ball: arb) -> Any:
    return mpmath.mp.make_mpf(from_man_exp(*map(int, ball.mid().man_exp())))
