"""The expectation of a formula, term by term: moments where they can be found, and an integral for the rest."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

import sympy as sp

from closedform.derive.cases import all_of, assuming
from closedform.derive.derivation import Step
from closedform.derive.integrated import integrated_moments
from closedform.derive.integration import NoRule, Span, convergence, regularity
from closedform.derive.integration.series import written_out
from closedform.derive.moments import Moment, stated_moments
from closedform.derive.terms import ONE, Terms, as_gammas, formula_of, terms_of
from closedform.derive.tidy import shortest_product, tidy
from closedform.families import Member
from closedform.families.values import remembered
from closedform.formula.inert import Expectation


@dataclass(frozen=True)
class Expected:
    """Where `valid` holds: E[f] = `value` if `finite` holds, and otherwise one of the terms of f has no expectation."""

    value: sp.Expr
    finite: sp.Basic = sp.true
    valid: sp.Basic = sp.true
    steps: tuple[Step, ...] = ()


def expected(f: sp.Expr, p: Member, x: sp.Symbol, regular: bool = False) -> Expected:
    """E[f] for a member and a variable that carry their assumptions. A `regular` f has no pole inside the support."""
    span = Span(x, *p.support)
    if (short := written_out(f * p.density(x), span)) is not None and not short.has(sp.nan, sp.zoo):
        return Expected(value := tidy(short), steps=(Step("Add over the support.", value),))
    weights = terms_of(f, x)
    steps = [Step("Write the integrand as a sum of statistics.", formula_of(weights))]
    constant = weights.pop(ONE, sp.S.Zero)
    moments = {statistic: found for statistic in weights if (found := moment(statistic, p, span, regular))}
    rest = {statistic: weight for statistic, weight in weights.items() if statistic not in moments}
    conditions = [*(found.finite for found in moments.values()), *(_exists(g, p, span, regular) for g in rest)]
    finite, valid = all_of(conditions), all_of(found.valid for found in moments.values())
    if finite is sp.false:
        return Expected(sp.nan, finite, valid, tuple(steps))
    means = {statistic: tidy(assuming(found.value, [finite])) for statistic, found in moments.items()}
    for statistic, mean in means.items():
        equation = sp.Eq(_mean_of(statistic, p, x), mean, evaluate=False)
        steps.append(Step(f"Take one expectation from {moments[statistic].source}.", equation))
    value = _collected(constant, weights, means) + (_left_open(rest, p, x) if rest else 0)
    if rest:
        steps.append(Step("No closed form was found for the expectation of the rest.", formula_of(rest)))
    return Expected(value, finite, valid, tuple(steps))


def moment(statistic: sp.Expr, p: Member, span: Span, regular: bool) -> Moment | None:
    """E[statistic] in closed form, by the first rule that gives one."""
    for found in stated_moments(statistic, p, span.x):
        if not found.value.has(sp.Derivative, sp.Subs):
            return found
    smooth = _smooth(statistic, p, span, regular)
    integrated = integrated_moments(statistic, p, span, lambda g: moment(g, p, span, regular))
    first = next(integrated, None) if smooth is not sp.false else None
    return first and replace(first, valid=first.valid & smooth)


def _smooth(statistic: sp.Expr, p: Member, span: Span, regular: bool) -> sp.Basic:
    parts = chain([] if regular else [statistic], [] if p.factorises else [p.density(span.x)])
    return sp.And(*(regularity(part, span) for part in parts))


def _exists(statistic: sp.Expr, p: Member, span: Span, regular: bool) -> sp.Basic:
    """A necessary condition for an expectation that has no closed form."""
    with suppress(NoRule):
        if _smooth(statistic, p, span, regular) is sp.true:
            return convergence(statistic, span, p.density(span.x))
    return sp.true


def _left_open(rest: Terms, p: Member, x: sp.Symbol) -> sp.Expr:
    if len(rest) > 1:
        return p.expectation(formula_of(rest), x)
    ((statistic, weight),) = rest.items()
    return weight * p.expectation(statistic, x) if weight.is_nonzero else p.expectation(weight * statistic, x)


def _collected(constant: sp.Expr, weights: Terms, means: Terms) -> sp.Expr:
    """The weighted sum, with a quadratic in one statistic as a variance and a squared bias if that is shorter."""
    total = constant + sp.Add(*(weights[statistic] * mean for statistic, mean in means.items()))
    forms = [tidy(total)]
    if long := [t for t, mean in means.items() if mean.has(sp.hyper, sp.expint, sp.Si)]:
        rest = constant + sp.Add(*(weights[t] * mean for t, mean in means.items() if t not in long))
        forms.append(tidy(rest) + sp.Add(*(tidy(weights[t]) * shortest_product(means[t]) for t in long)))
    for t in (t for t in means if t**2 in means and not means[t].has(sp.Piecewise)):
        if (square := weights[t**2]).is_nonzero:
            shifts = (-term / (2 * square) for term in sp.Add.make_args(weights[t]))
            centre = sp.Add(*(shift for shift in shifts if not shift.free_symbols & square.free_symbols))
            spread = square * (tidy(means[t**2] - means[t] ** 2) + tidy(means[t] - centre) ** 2)
            forms.append(spread + tidy(total - square * (means[t**2] - 2 * centre * means[t] + centre**2)))
    return min(forms, key=sp.count_ops)


def _mean_of(statistic: sp.Expr, p: Member, x: sp.Symbol) -> sp.Expr:
    return Expectation(statistic, (x, sp.Function(type(p).__name__)(*p.parameters.values())))


def log_density(p: Member, x: sp.Expr) -> sp.Expr:
    """The logarithm of the density as a sum, for a density that `factorises`."""
    return log_of_product(p.density(x), x)


@remembered
def log_of_product(product: sp.Expr, x: sp.Expr) -> sp.Expr:
    pairs = [factor.as_base_exp() for factor in sp.Mul.make_args(as_gammas(product))]
    signed, positive = sp.sift(pairs, lambda pair: _may_be_negative(pair[0], pair[1], x), binary=True)
    together = [(sp.Mul(*(base**exponent for base, exponent in signed)), 1)] if len(signed) > 1 else signed
    return sp.Add(*(exponent * _log(base) for base, exponent in (*positive, *together)))


def _may_be_negative(base: sp.Expr, exponent: sp.Expr, x: sp.Expr) -> bool:
    """A normaliser is positive as a whole, but need not be so factor by factor."""
    constant = not base.free_symbols & x.free_symbols
    return bool(constant and exponent.is_Integer and not (base.is_positive or isinstance(base, sp.gamma)))


def _log(base: sp.Expr) -> sp.Expr:
    return sp.loggamma(*base.args) if isinstance(base, sp.gamma) else sp.expand_log(sp.log(base), deep=False)
