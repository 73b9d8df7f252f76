"""The integrals and sums that define the measures, built without evaluation."""

from collections.abc import Callable

import sympy as sp

from closedform.derive.cases import cases_of, less
from closedform.derive.derivation import Derivation, Step
from closedform.derive.generic import Inside
from closedform.derive.integration.span import with_cases
from closedform.derive.linearity import log_density
from closedform.families import Distribution, Member, Mixture
from closedform.families.family import undecided
from closedform.families.values import fresh_symbol
from closedform.formula.build import unevaluated

SINGULAR = "A discrete and a continuous law are mutually singular."


def defined(
    name: str, definition: sp.Expr, *laws: Distribution, rule: str = "Start from the definition."
) -> Derivation:
    """The derivation that has got no further than its definition."""
    where = undecided(condition for law in laws for condition in law.where)
    return Derivation(name, definition, where, (Step(rule, definition),), definition)


def factorise(*laws: Distribution) -> bool:
    """Whether each density is positive throughout its support, and its logarithm a sum of statistics."""
    return all(isinstance(law, Member) and law.factorises for law in laws)


def mean_log_ratio(p: Distribution, q: Distribution) -> sp.Expr:
    """E_p[log(p/q)]. If both factorise, the caller sees to it that q is positive wherever p is."""
    x = fresh_symbol("x", p.free + q.free)
    if factorise(p, q):
        return p.expectation(unevaluated(sp.Add, [_log_of(p, x), _product(sp.S.NegativeOne, _log_of(q, x))]), x)
    log_ratio = unevaluated(sp.log, [_product(p.density(x), _power(q.density(x), sp.S.NegativeOne))])
    return p.total(
        _cases((0, vanishes(p, x, p.support)), (sp.oo, vanishes(q, x, p.support)), _product(log_ratio, p.density(x))), x
    )


def mean_surprise(p: Distribution) -> sp.Expr:
    """E_p[-log p]."""
    x = fresh_symbol("x", p.free)
    if factorise(p):
        return p.expectation(_product(sp.S.NegativeOne, _log_of(p, x)), x)
    surprise = _product(sp.S.NegativeOne, unevaluated(sp.log, [p.density(x)]))
    return p.total(_cases((0, vanishes(p, x, p.support)), _product(surprise, p.density(x))), x)


def _log_of(p: Distribution, x: sp.Symbol) -> sp.Expr:
    """The log density as a sum, which quadrature finds far easier than the logarithm of a tiny product."""
    assert isinstance(p, Member)
    inside = Inside(p, variable=x)
    return inside.restored(log_density(inside.p, inside.x))


def overlap(p: Distribution, q: Distribution) -> tuple[sp.Expr, sp.Expr]:
    """The ends of the range that the supports share, if they share one."""
    (low, high), (least, greatest) = p.support, q.support
    return sp.Max(low, least), sp.Min(high, greatest)


def power_integral(p: Distribution, q: Distribution, order: sp.Expr) -> sp.Expr:
    """∫ p^order q^(1 - order) over the shared range, of two laws that factorise."""
    x = fresh_symbol("x", [*p.free, *q.free, order])
    integrand = _product(_power(p.density(x), order), _power(q.density(x), 1 - order))
    return unevaluated(sp.Sum if p.discrete else sp.Integral, [integrand, sp.Tuple(x, *overlap(p, q))])


def over_both(
    term: Callable[[sp.Expr, sp.Expr], sp.Expr], alone: tuple[sp.Expr, sp.Expr], p: Distribution, q: Distribution
) -> sp.Expr:
    """∫ term(p, q) over both supports. Where only p or only q is positive, it counts with its weight in `alone`."""
    x = fresh_symbol("x", [*p.free, *q.free, *alone, term(sp.Dummy(), sp.Dummy())])
    ends = sp.Min(p.support[0], q.support[0]), sp.Max(p.support[1], q.support[1])
    ours, theirs, no_p, no_q = p.density(x), q.density(x), vanishes(p, x, ends), vanishes(q, x, ends)
    only_p, only_q = (_weighted(weight, density) for weight, density in zip(alone, (ours, theirs), strict=True))
    integrand = _cases((0, no_p & no_q), (only_p, no_q), (only_q, no_p), term(ours, theirs))
    return unevaluated(sp.Sum if p.discrete else sp.Integral, [integrand, sp.Tuple(x, *ends)])


def _weighted(weight: sp.Expr, density: sp.Expr) -> sp.Expr:
    if isinstance(weight, sp.Piecewise):
        return unevaluated(sp.Piecewise, [(_weighted(value, density), holds) for value, holds in weight.args])
    return weight if weight in (0, sp.oo, -sp.oo) else _product(weight, density)


def _product(*factors: sp.Expr) -> sp.Expr:
    return unevaluated(sp.Mul, factors)


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    return unevaluated(sp.Pow, [base, exponent])


def _cases(*entries: tuple[sp.Expr | int, sp.Basic] | sp.Expr) -> sp.Expr:
    """The cases that can occur, and last the ordinary value."""
    possible = [case for case in entries[:-1] if case[1] is not sp.false]
    return sp.Piecewise(*possible, (entries[-1], True), evaluate=False) if possible else entries[-1]


def vanishes(p: Distribution, x: sp.Symbol, ends: tuple[sp.Expr, sp.Expr]) -> sp.Basic:
    """Where between the ends the density is zero, which for a mixture or a user's density can be inside its support."""
    if isinstance(p, Mixture):
        return sp.And(*(sp.Eq(w, 0) | vanishes(part, x, ends) for w, part in zip(p.weights, p.parts, strict=True)))
    assert isinstance(p, Member)
    low, high = p.support
    elsewhere = [condition & sp.Ne(x, point) for point, condition in p.point_masses()]
    tests = (less(x, low), less(ends[0], low)), (less(high, x), less(high, ends[1]))
    outside = [test for test, can_hold in tests if can_hold is not sp.false]
    return sp.Or(*outside, *elsewhere, *([] if p.factorises else [_is_zero(p.density(x), x, p.discrete)]))


def _is_zero(density: sp.Expr, x: sp.Symbol, discrete: bool) -> sp.Basic:
    """A continuous density counts as zero only in a case that is 0, since single points carry no mass."""
    zero: sp.Basic = sp.false
    for value, condition in reversed(cases_of(sp.piecewise_fold(with_cases(density, x)))):
        zero = (condition & (sp.Eq(value, 0) if discrete else value == 0)) | (~condition & zero)
    return zero


def sticks_out(interval: tuple[sp.Expr, sp.Expr], q: Distribution) -> sp.Basic:
    (low, high), (least, greatest) = interval, q.support
    return sp.Or(less(low, least), less(greatest, high))
