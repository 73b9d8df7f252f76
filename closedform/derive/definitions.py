"""The integrals and sums that define the measures, built without evaluation."""

import sympy as sp

from closedform.families import Distribution, Family, Mixture
from closedform.families.values import fresh_symbol
from closedform.formula.build import unevaluated


def mean_log_ratio(p: Distribution, q: Distribution) -> sp.Expr:
    """E_p[log(p/q)]. For two families, the caller sees to it that q is positive wherever p is."""
    x = fresh_symbol("x", p.free + q.free)
    log_ratio = unevaluated(sp.log, [_product(p.density(x), unevaluated(sp.Pow, [q.density(x), sp.S.NegativeOne]))])
    if not (isinstance(p, Mixture) or isinstance(q, Mixture)):
        return p.expectation(log_ratio, x)
    cases = (0, _vanishes(p, x)), (sp.oo, _vanishes(q, x)), (_product(log_ratio, p.density(x)), True)
    return p.total(sp.Piecewise(*cases, evaluate=False), x)


def mean_surprise(p: Distribution) -> sp.Expr:
    """E_p[-log p]."""
    x = fresh_symbol("x", p.free)
    surprise = _product(sp.S.NegativeOne, unevaluated(sp.log, [p.density(x)]))
    if not isinstance(p, Mixture):
        return p.expectation(surprise, x)
    return p.total(sp.Piecewise((0, _vanishes(p, x)), (_product(surprise, p.density(x)), True), evaluate=False), x)


def _product(*factors: sp.Expr) -> sp.Expr:
    return unevaluated(sp.Mul, factors)


def _vanishes(p: Distribution, x: sp.Symbol) -> sp.Basic:
    """Where the density is zero, which for a mixture can be between its ends."""
    if isinstance(p, Mixture):
        return sp.And(*(sp.Eq(w, 0) | _vanishes(part, x) for w, part in zip(p.weights, p.parts, strict=True)))
    assert isinstance(p, Family)
    low, high = p.support
    return sp.Or(less(x, low), less(high, x), *(condition & sp.Ne(x, point) for point, condition in p.point_masses()))


def less(a: sp.Expr, b: sp.Expr) -> sp.Basic:
    """a < b, where anything but an explicit infinity is finite."""
    if a.is_infinite or b.is_infinite:
        return sp.true if a != b and (a == -sp.oo or b == sp.oo) else sp.false
    return a < b
