"""Bounds on the integrands over an interval of μ, with half-width w and with u_i = x̄_i - μ at its centre."""

from functools import cache

import sympy as sp

from closedform.derive.common_mean.marginals import log_marginal_ratio, ratio_exponent, sum_of_squares
from closedform.derive.common_mean.notation import DATA, A, derivation, h, mu, mu_0, public, sum_over_groups, u, w, xbar
from closedform.derive.common_mean.prior import prior_given_precision
from closedform.derive.common_mean.reduction import precision_given_mean
from closedform.derive.derivation import Derivation

_INTERVAL = (*DATA, public(w) > 0)


def _nearest(offset: sp.Expr) -> sp.Expr:
    return sp.Max(sp.Abs(offset, evaluate=False) - w, 0, evaluate=False)


def _farthest(offset: sp.Expr) -> sp.Expr:
    return sp.Abs(offset, evaluate=False) + w


def _squares(distance: sp.Expr) -> sp.Expr:
    return sum_of_squares(mu).subs(xbar, mu + u).xreplace({u: distance})


def _group_curvature() -> sp.Expr:
    """(log Q)'' = Q''/Q - (Q'/Q)², and the square only flattens a peak."""
    return -ratio_exponent(sp.S.One) * _squares(u).diff(u, 2) / _squares(_nearest(u))


@cache
def curvature_bound() -> Derivation:
    """An upper bound of -(log R)'' on the interval. No mode there is narrower than its inverse root."""
    return derivation(
        "Greatest curvature of log R",
        _INTERVAL,
        ("A group's term of log R is a multiple of log Q.", ratio_exponent(sp.S.One) * sp.log(_squares(u))),
        ("Differentiate twice, drop the convex part, and take Q at its least.", _group_curvature()),
        ("Add over the groups.", sum_over_groups(_group_curvature())),
    )


@cache
def rise_bound() -> Derivation:
    """How far log R can rise above the greatest of its values at the interval's centre and ends."""
    by_curvature = _group_curvature() * w**2 / 8
    by_range = -ratio_exponent(sp.S.One) * sp.log(_squares(_farthest(u)) / _squares(_nearest(u)))
    return derivation(
        "Hidden rise of log R",
        _INTERVAL,
        ("Curvature bounds how far a group's term rises above a chord of length w.", by_curvature),
        ("So does the term's whole range.", by_range),
        ("Add the lesser over the groups.", sum_over_groups(sp.Min(by_curvature, by_range, evaluate=False))),
    )


def _precision(distance: sp.Expr) -> sp.Expr:
    """The posterior mean of A where each group's mean is at this distance from μ."""
    return precision_given_mean().expr.xreplace({public(xbar): public(mu + u)}).xreplace({public(u): public(distance)})


def _prior(distance: sp.Expr, precision: sp.Expr) -> sp.Expr:
    centred = prior_given_precision().expr.subs(public(mu), public(mu_0 + h))
    return centred.xreplace({public(h): public(distance), public(A): precision})


@cache
def central_prior() -> Derivation:
    """The prior at the interval's centre, h from μ0, at the posterior mean of A. Its own mean is near that."""
    return derivation("Prior at the mean of A", DATA, ("Put the mean of A into the prior.", _prior(h, _precision(u))))


@cache
def mean_prior_bound() -> Derivation:
    """An upper bound of the prior's posterior mean on the interval, whose centre is h from μ0."""
    slack = 2 * sp.gamma(sp.S.Half)
    least, greatest = _precision(_farthest(u)), _precision(_nearest(u))
    worst = sp.Min(greatest, sp.Max(least, public(_nearest(h)) ** -2, evaluate=False), evaluate=False)
    return derivation(
        "Bound on the prior's posterior mean",
        _INTERVAL,
        (
            "A is a sum of gammas of shape 1 or more, so E √A ≤ √(E A) and E 1/√A ≤ Γ(1/2)/√(E A). At the mean of A,"
            " that bounds the prior's mean by this.",
            slack * _prior(h, A),
        ),
        ("It is greatest nearest to μ0, at the A closest to 1/h².", slack * _prior(_nearest(h), worst)),
    )


@cache
def term_sizes() -> Derivation:
    """The sum of the sizes of log R's terms, which its rounding error is proportional to."""
    sizes = log_marginal_ratio().expr.replace(sp.sign, lambda _: sp.S.One)
    return derivation(
        "Size of the terms of log R",
        log_marginal_ratio().where,
        ("Take the sign from each term of log R.", abs(sizes.as_coeff_Mul()[0]) * sizes.as_coeff_Mul()[1]),
    )
