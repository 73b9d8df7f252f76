"""Expectations of single statistics that no stated fact gives, by integrating against the density or a tail."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from closedform.derive.cases import compared, less, piecewise
from closedform.derive.integration import NoRule, Span, convergence, integral, product_integral
from closedform.derive.integration.logarithms import mean_logarithm
from closedform.derive.integration.span import first_kink
from closedform.derive.moments import Moment
from closedform.derive.terms import ONE, logarithms_in, polynomial, terms_of
from closedform.families import Member
from closedform.formula.special import t_cdf

MeanOf = Callable[[sp.Expr], Moment | None]
_NOT_ELEMENTARY = sp.lowergamma, sp.uppergamma, sp.betainc_regularized, sp.erfc, sp.erf, sp.atan2, t_cdf


def integrated_moments(statistic: sp.Expr, p: Member, span: Span, mean_of: MeanOf) -> Iterator[Moment]:
    for rule in (_absolute_deviation, _against_density, _by_parts, _of_logarithm):
        with suppress(NoRule):
            yield rule(statistic, p, span, mean_of)


def _against_density(statistic: sp.Expr, p: Member, span: Span, mean_of: MeanOf) -> Moment:
    density = p.density(span.x)
    value, finite = product_integral(statistic * density, span), convergence(statistic, span, density)
    source = "a sum of known form" if span.discrete else "an integral of known form"
    return Moment(value, finite, source, _off_poles(value, statistic, finite, density, span))


def _off_poles(value: sp.Expr, statistic: sp.Expr, finite: sp.Basic, density: sp.Expr, span: Span) -> sp.Basic:
    """Logarithms that vanish at an end can make an integral converge beyond the poles of the formula for it."""
    logs = logarithms_in(statistic)
    rest = statistic / sp.Mul(*(base**power for base, power in logs.items()))
    if not logs or rest == 1 or (plain := convergence(rest, span, density)) in (finite, sp.true):
        return sp.true
    if not all(isinstance(f, sp.gamma | sp.polygamma | sp.log) for f in value.atoms(sp.Function)):
        return plain
    arguments = {f.args[-1] for f in value.atoms(sp.gamma, sp.polygamma)}
    return sp.And(*(compared(z + pole, sp.Ne) for z in arguments for pole in range(sum(logs.values()))))


def _by_parts(statistic: sp.Expr, p: Member, span: Span, mean_of: MeanOf) -> Moment:
    """E[g] = g(low) + ∫ g' P(X > x) dx = g(high) - ∫ g' P(X ≤ x) dx, for a monotone logarithm g."""
    x, slope = span.x, statistic.diff(span.x) if isinstance(statistic, sp.log) else sp.nan
    for end, tail, sign in ((span.low, p.survival, 1), (span.high, p.cdf, -1)):
        if not span.discrete and (slope.is_positive or slope.is_negative) and (start := _at_end(statistic, x, end)):
            value = sp.log(start) + sign * integral(slope * _elementary(tail(x), cases=True), span)
            return Moment(value, convergence(statistic, span, p.density(x)), "a tail, by parts")
    raise NoRule


def _at_end(logarithm: sp.Expr, x: sp.Symbol, end: sp.Expr) -> sp.Expr | None:
    """The limit of its argument, if that is positive and finite."""
    terms = terms_of(logarithm.args[0], x)
    value = sp.Add(*(weight * statistic.xreplace({x: end}) for statistic, weight in terms.items()))
    return value if len(terms) == 2 and ONE in terms and value.is_positive else None


def _of_logarithm(statistic: sp.Expr, p: Member, span: Span, mean_of: MeanOf) -> Moment:
    if span.discrete or not isinstance(statistic, sp.log):
        raise NoRule
    x, centre, density = span.x, p.law().symmetric_about, p.density(span.x)
    if centre is None:
        value = mean_logarithm(statistic.args[0], density, span)
    else:
        value = _mean_about(p.fill(centre), statistic.args[0], density, x)
    return Moment(value, convergence(statistic, span, density), "a logarithmic integral of known form")


def _mean_about(centre: sp.Expr, g: sp.Expr, density: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """E[log g] on the real line, in the distance from the centre of symmetry."""
    z, y = sp.Dummy("z", real=True), sp.Dummy("y", positive=True)
    with suppress(NoRule):
        return mean_logarithm(g.xreplace({x: centre + z}), density.xreplace({x: centre + z}), Span(z, -sp.oo, sp.oo))
    sides, half = {g.xreplace({x: centre + side * y}) for side in (1, -1)}, density.xreplace({x: centre + y})
    return sp.Add(*(mean_logarithm(side, half, Span(y, sp.S.Zero, sp.oo)) for side in sides)) / len(sides)


def _elementary(tail: sp.Expr | None, cases: bool = False) -> sp.Expr:
    if tail is None or tail.has(*_NOT_ELEMENTARY) or (tail.has(sp.Piecewise) and not cases):
        raise NoRule
    return tail


def _absolute_deviation(statistic: sp.Expr, p: Member, span: Span, mean_of: MeanOf) -> Moment:
    """E|X - c| is |E[X] - c| plus twice the mean overshoot on the far side of c."""
    x = span.x
    line = polynomial(statistic.args[0], x, 1) if isinstance(statistic, sp.Abs) and not span.discrete else None
    if not line or not (kink := first_kink(statistic, x)) or not (mean := mean_of(x)):
        raise NoRule
    if mean.finite is sp.false:
        return mean
    symmetric = p.law().symmetric_about is not None
    value = _about_centre(kink.place, p, x) if symmetric else _from_below(kink.place, mean.value, p, span)
    return replace(mean, value=abs(line[1]) * value, source="the mean and one tail")


def _about_centre(c: sp.Expr, p: Member, x: sp.Symbol) -> sp.Expr:
    centre, y, gap = p.fill(p.law().symmetric_about), sp.Dummy("y", positive=True), sp.Dummy("gap", positive=True)
    span = Span(y, gap, sp.oo)
    try:
        overshoot = integral(_elementary(p.survival(centre + y)), span)
    except NoRule:
        overshoot = integral((y - gap) * p.density(centre + y), span)
    value = (gap + 2 * overshoot).xreplace({gap: abs(c - centre)})
    if (gap + overshoot).xreplace({gap: 0}).has(sp.nan, sp.zoo):
        raise NoRule
    return value


def _from_below(c: sp.Expr, mean: sp.Expr, p: Member, span: Span) -> sp.Expr:
    def inside() -> sp.Expr:
        end = sp.Dummy("c", positive=True) if span.x.is_positive else c
        below = replace(span, high=end)
        try:
            shortfall = integral(_elementary(p.cdf(span.x)), below)
        except NoRule:
            shortfall = integral((end - span.x) * p.density(span.x), below)
        return (mean - end + 2 * shortfall).xreplace({end: c})

    return piecewise([(mean - c, ~less(span.low, c)), (c - mean, ~less(c, span.high))], inside)
