"""Expectations of single statistics, read off a family's transforms.

If M(s) = E[exp(s T)], then E[T^m exp(s T)] is the m-th derivative of M at s, inside M's strip and nowhere else.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp

from closedform.families import Family
from closedform.families.family import S
from closedform.families.law import Transform


@dataclass(frozen=True)
class Moment:
    """E[g] = `value` where `finite` holds. Elsewhere E|g| is infinite."""

    value: sp.Expr
    finite: sp.Basic
    source: str


def expanded(expr: sp.Expr) -> sp.Expr:
    """The normal form in which statistics are compared."""
    return sp.expand(expr, trig=True)


def moment(statistic: sp.Expr, p: Family, x: sp.Symbol) -> Moment | None:
    """E[statistic], for one product of an `expanded` formula, if the family's facts give it."""
    return next(_moments(statistic, p, x), None)


def _moments(statistic: sp.Expr, p: Family, x: sp.Symbol) -> Iterator[Moment]:
    law = p.law()
    for stated, mean in law.means.items():
        if p.fill(stated, x) == statistic:
            yield Moment(p.fill(mean), sp.true, "a mean that the family states")
    for transform in law.transforms:
        if match := _as_tilted_power(statistic, expanded(p.fill(transform.statistic, x)), x):
            yield _differentiated(transform, p, *match)
    base, power = statistic.as_base_exp()
    if law.symmetric_about is not None and base == x and power.is_Integer and power > 0:
        yield from _from_central_moments(int(power), p, x)


def _as_tilted_power(statistic: sp.Expr, t: sp.Expr, x: sp.Symbol) -> tuple[int, sp.Expr] | None:
    """(m, s) such that `statistic` is t^m exp(s t), with a real s."""
    order, s = 0, sp.S.Zero
    for factor in sp.Mul.make_args(statistic):
        base, exponent = factor.as_base_exp()
        if base == t and exponent.is_Integer and exponent > 0:
            order += int(exponent)
        else:
            s += exponent * sp.log(base) / t
    return (order, s) if not s.has(x) and s.is_real else None


def _differentiated(transform: Transform, p: Family, order: int, s: sp.Expr) -> Moment:
    value = p.fill(transform.value).diff(S, order).xreplace({S: s})
    if s.is_zero is not None:  # An elementary form of the series has a removable singularity at 0.
        value = value.replace(lambda f: isinstance(f, sp.hyper) and (s == 0 or not f.ap.free_symbols), sp.hyperexpand)
    return Moment(value, _in_strip(transform, p, order, s), _name(transform))


def _in_strip(transform: Transform, p: Family, order: int, s: sp.Expr) -> sp.Basic:
    """Every strip contains 0, which SymPy cannot always see."""
    low, high = p.fill(transform.low), p.fill(transform.high)
    below = sp.Le if transform.includes_high and not order else sp.Lt
    return sp.And(bool(s.is_nonnegative) or sp.Lt(-s, -low), bool(s.is_nonpositive) or below(s, high))


def _name(transform: Transform) -> str:
    if transform.statistic.is_Symbol:
        return "the moment generating function"
    return "the Mellin transform" if isinstance(transform.statistic, sp.log) else "the statistic's own transform"


def _from_central_moments(power: int, p: Family, x: sp.Symbol) -> Iterator[Moment]:
    """By the binomial theorem about the centre, where the odd moments that exist are zero."""
    centre, r = p.fill(p.law().symmetric_about), sp.Dummy("r", positive=True)
    if absolute := moment(abs(x - centre) ** r, p, x):
        even = range(0, power + 1, 2)
        terms = (sp.binomial(power, j) * centre ** (power - j) * absolute.value.subs(r, j) for j in even)
        yield Moment(sp.Add(*terms), absolute.finite.subs(r, power), "the absolute moments about the centre")
