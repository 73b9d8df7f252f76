"""Parameter values: reading them exactly, and putting them into a family's formulas."""

import math
import numbers
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import sympy as sp

from closedform.formula.build import unevaluated
from closedform.formula.errors import InputError
from closedform.formula.inert import Expectation
from closedform.formula.reading import read
from closedform.formula.worker import OutOfTime, WorkerLost, isolated

# SymPy writes gamma(n), digamma(n) and their kin out in full, which is unreadable above this and hangs far above it.
LARGEST_WRITTEN_OUT = 12
# A power of numbers is left standing if it has more digits than this, for the same reason.
LONGEST_POWER = 100
PARAMETER_SECONDS = 5.0
remembered = lru_cache(maxsize=4096)  # For work on formulas that a derivation asks for again and again.
_WRITTEN_OUT = {sp.gamma, sp.loggamma, sp.polygamma, sp.digamma, sp.factorial, sp.binomial, sp.beta, sp.harmonic}
_WRITTEN_OUT |= {sp.uppergamma, sp.lowergamma, sp.zeta, sp.RisingFactorial}


def exact(value: Any, place: str) -> sp.Expr:
    """A number, a name or a formula as an evaluated SymPy expression. Decimals are exact."""
    if isinstance(value, str):
        value = tamed(read(value), place)
    if isinstance(value, sp.Expr):
        return value.xreplace({number: sp.Rational(str(number)) for number in value.atoms(sp.Float)})
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return sp.Rational(int(value.numerator), int(value.denominator))
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value):
        return sp.Rational(repr(float(value)))
    raise InputError(f"{place} must be a finite number, a name or a formula, not {value!r}.")


def tamed(tree: sp.Basic, place: str) -> sp.Basic:
    """A user's formula, evaluated under a time limit."""
    try:
        return tree if tree.is_Atom else isolated(_of_known_size, tree, seconds=PARAMETER_SECONDS)
    except (OutOfTime, WorkerLost, OverflowError):
        raise InputError(f"{place} takes too long to evaluate.") from None


def _of_known_size(tree: sp.Basic) -> sp.Basic:
    """SymPy will ask for the sign of each constant, which for 9**9**9**9 must run out of time here and not later."""
    value = evaluated(tree)
    for part in value.atoms(sp.Pow, sp.Function, sp.Integral, sp.Sum, sp.Product):
        if part.is_number:
            part.evalf(2)
    return value


def evaluated(expr: sp.Basic) -> sp.Basic:
    """A formula as written, with SymPy's harmless evaluation applied."""
    return _rebuilt(expr.func, [evaluated(arg) for arg in expr.args]) if expr.args else expr


def substituted(expr: sp.Basic, values: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """`expr.xreplace(values)`, except that gamma(10**6) and the like are not written out.

    >>> a = sp.Symbol("a")
    >>> substituted(sp.loggamma(a) + a / 2, {a: sp.Integer(10**6)})
    500000 + loggamma(1000000)
    """
    if expr in values:
        return values[expr]
    if isinstance(expr, sp.Piecewise):
        return _substituted_cases(expr, values)
    args = [substituted(arg, values) for arg in expr.args]
    return expr if all(new is old for new, old in zip(args, expr.args, strict=True)) else _rebuilt(expr.func, args)


def _substituted_cases(cases: sp.Piecewise, values: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """Conditions go first, because a case that does not apply may have no value."""
    kept = []
    for value, condition in cases.args:
        holds = substituted(condition, values)
        if holds is not sp.false:
            kept.append((substituted(value, values), holds))
        if holds is sp.true:
            break
    return sp.Piecewise(*kept) if kept else sp.nan


def _rebuilt(head: Any, args: list[sp.Basic]) -> sp.Basic:
    if head in (sp.Integral, sp.Sum, sp.re) or (head is sp.Eq and args[0].has(sp.Integral, sp.Sum, Expectation)):
        return unevaluated(head, args)
    if head in _WRITTEN_OUT and any(arg.is_Rational and (abs(arg) > LARGEST_WRITTEN_OUT or arg.q > 2) for arg in args):
        return unevaluated(head, args)
    if head is sp.Pow and _is_long_power(*args):
        return unevaluated(head, args)
    if any(map(_has_long_power, args)):
        return unevaluated(head, args)  # SymPy's products would write the power out after all.
    return head(*args)


@remembered
def _has_long_power(expr: sp.Basic) -> bool:
    return (isinstance(expr, sp.Pow) and _is_long_power(*expr.args)) or any(map(_has_long_power, expr.args))


def _is_long_power(base: sp.Expr, exponent: sp.Expr) -> bool:
    """A root counts as long too, since SymPy takes it by raising the base's prime factors to powers."""
    if not exponent.is_Rational or abs(exponent) == 1:
        return False
    factor = base.as_coeff_Mul(rational=True)[0]
    return bool(max(abs(exponent), exponent.q) * math.log10(max(abs(factor.p), factor.q)) > LONGEST_POWER)


def fresh_symbol(name: str, beside: Iterable[sp.Basic]) -> sp.Symbol:
    """A symbol called `name`, or `name_1` and so on if one of the expressions uses that name."""
    taken = {symbol.name for expr in beside for symbol in expr.atoms(sp.Symbol)}
    names = [name, *(f"{name}_{number}" for number in range(1, len(taken) + 1))]
    return sp.Symbol(next(candidate for candidate in names if candidate not in taken))
