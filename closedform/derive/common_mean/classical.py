"""The classical statistics that stand beside the Bayes factors."""

from functools import cache

import sympy as sp

from closedform.derive.common_mean.marginals import sum_of_squares
from closedform.derive.common_mean.notation import DATA, S, derivation, i, j, mu, n, public, sum_over_groups, xbar
from closedform.derive.derivation import Derivation

_FREEDOM = n - 1
_SAMPLE_VARIANCE = S**2 / _FREEDOM


def _weight(variance: sp.Expr) -> sp.Expr:
    """The information on μ in a group of known variance."""
    return (sum_of_squares(mu) / (2 * variance)).diff(mu, 2)


def _weighted_mean(weight: sp.Expr) -> sp.Expr:
    return sum_over_groups(weight * xbar) / sum_over_groups(weight)


@cache
def t_statistic() -> Derivation:
    """Student's t of each group against the mean μ."""
    weight = _weight(_SAMPLE_VARIANCE)
    return derivation(
        "A group's t statistic",
        DATA,
        ("Estimate the precision of the group's mean.", weight),
        ("Standardise its distance from μ.", (xbar - mu) * sp.sqrt(weight)),
    )


@cache
def graybill_deal() -> Derivation:
    """The likeliest μ if each group's variance were its sample variance."""
    weight = _weight(_SAMPLE_VARIANCE)
    return derivation(
        "Graybill-Deal estimate",
        DATA,
        ("Estimate the precision of each group's mean.", weight),
        ("Weight the means by it.", _weighted_mean(weight)),
    )


@cache
def graybill_deal_error() -> Derivation:
    """Meier's standard error, which allows to first order for the weights being estimated. His term is quoted."""
    weight = _weight(_SAMPLE_VARIANCE)
    total = sum_over_groups(weight)
    share = public(weight) / total.xreplace({i: j})
    return derivation(
        "Standard error of the Graybill-Deal estimate",
        DATA,
        ("With known weights, the variance is the inverse of their sum.", 1 / total),
        ("Add Meier's term.", sp.sqrt((1 + 4 * sum_over_groups(share * (1 - share) / _FREEDOM)) / total)),
    )


@cache
def reweighted_mean() -> Derivation:
    """A step from μ towards a minimum of Σ (n_i - 3/2) log Q_i, which is close to the sum of squared normal scores."""
    weight = (_FREEDOM - sp.S.Half) * _weight(S**2) * S**2 / sum_of_squares(mu)
    return derivation(
        "Reweighted mean",
        DATA,
        ("The logarithm lies below its tangent at the present Q, which gives a sum of squares with weights.", weight),
        ("Their weighted mean is its minimum.", _weighted_mean(weight)),
    )
