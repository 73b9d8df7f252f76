"""The expectation of a formula, term by term: moments where the family has them, and an integral for the rest."""

from collections import defaultdict
from dataclasses import dataclass

import sympy as sp

from closedform.derive.derivation import Step
from closedform.derive.moments import expanded, moment
from closedform.derive.tidy import tidy
from closedform.families import Family
from closedform.formula.inert import Expectation

MAX_TERMS_WRITTEN_OUT = 4  # A longer finite sum reads better as a sum.


@dataclass(frozen=True)
class Expected:
    """E[f] = `value` where `finite` holds. Elsewhere one of the terms of f has no expectation."""

    value: sp.Expr
    finite: sp.Basic
    complete: bool  # Whether every term is a known moment.
    steps: tuple[Step, ...]


def expected(f: sp.Expr, p: Family, x: sp.Symbol) -> Expected:
    """E[f] for a member and a variable that carry their assumptions."""
    low, high = p.support
    if p.discrete and (high - low).is_Integer and high - low < MAX_TERMS_WRITTEN_OUT:
        value = tidy(sp.Add(*(f.subs(x, point) * p.density(point) for point in range(low, high + 1))))
        return Expected(value, sp.true, True, (Step("Add over the support.", value),))
    constant, weights = _statistics(f, x)
    moments = {statistic: found for statistic in weights if (found := moment(statistic, p, x))}
    rest = sp.Add(*(weight * statistic for statistic, weight in weights.items() if statistic not in moments))
    value = tidy(constant + sp.Add(*(weights[statistic] * found.value for statistic, found in moments.items())))
    steps = [Step("Write the integrand as a sum of statistics.", constant + sp.Add(*map(sp.prod, weights.items())))]
    for statistic, found in moments.items():
        equation = sp.Eq(_mean_of(statistic, p, x), tidy(found.value), evaluate=False)
        steps.append(Step(f"Take one expectation from {found.source}.", equation))
    finite = sp.And(*(found.finite for found in moments.values()))
    return Expected(value + (p.expectation(rest, x) if rest != 0 else 0), finite, rest == 0, tuple(steps))


def _statistics(f: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """The constant term, and the weight of each product that depends on x."""
    weights: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in sp.Add.make_args(expanded(f)):
        weight, statistic = term.as_independent(x, as_Add=False)
        weights[statistic] += weight
    return weights.pop(sp.S.One, sp.S.Zero), {statistic: w for statistic, w in weights.items() if w != 0}


def _mean_of(statistic: sp.Expr, p: Family, x: sp.Symbol) -> sp.Expr:
    return Expectation(statistic, (x, sp.Function(type(p).__name__)(*p.parameters.values())))


def log_density(p: Family, x: sp.Symbol) -> sp.Expr:
    """The logarithm of the density as a sum. Every factor of a family's density is positive on its support."""
    factors = sp.Mul.make_args(p.density(x).replace(sp.binomial, _as_gammas).replace(sp.factorial, _as_gamma))
    return sp.Add(*(exponent * _log(base) for base, exponent in (factor.as_base_exp() for factor in factors)))


def _as_gamma(n: sp.Expr) -> sp.Expr:
    return sp.gamma(n + 1)


def _as_gammas(n: sp.Expr, x: sp.Expr) -> sp.Expr:
    return _as_gamma(n) / (_as_gamma(x) * _as_gamma(n - x))


def _log(base: sp.Expr) -> sp.Expr:
    return sp.loggamma(*base.args) if isinstance(base, sp.gamma) else sp.expand_log(sp.log(base))
