"""The DB Bayes factor in two dimensions, whatever the number of groups.

Given μ the precisions are independent gamma variables, and the prior depends on them through their weighted sum A.
Written as a Laplace transform in A, the prior's posterior mean factors over the groups.
"""

from functools import cache

import sympy as sp

from closedform.derive.common_mean.marginals import marginal_ratio, precision_posterior, sum_of_squares, tau
from closedform.derive.common_mean.notation import (
    DATA,
    SIZES,
    A,
    Q,
    c,
    delta,
    derivation,
    mu,
    mu_0,
    over_mu,
    public,
    sigma,
    sum_over_groups,
    t,
)
from closedform.derive.common_mean.prior import prior_given_precision, unit_precision
from closedform.derive.derivation import Derivation
from closedform.derive.linearity import expected
from closedform.families import Gamma
from closedform.formula.special import dawson

_SCALES = (*SIZES, public(c) > 0)
_LAPLACE = (public(t) > 0, public(delta) > 0)


@cache
def share_scale() -> Derivation:
    """c_i: given μ, group i's term of A is a gamma variable with shape n_i/2 and this scale."""
    (own,) = (total for total in unit_precision().atoms(sp.Sum) if total.has(public(sigma)))
    share = unit_precision().xreplace({own: own.function}).subs(public(sigma), 1 / sp.sqrt(tau))
    posterior = precision_posterior().member
    return derivation(
        "Posterior scale c_i of a group's term of A",
        DATA,
        ("Given μ, likelihood times prior is a gamma density in the precision τ.", posterior.density(tau)),
        ("The group's term of A is a multiple of τ.", share),
        (
            "So it is a gamma variable too, with this scale.",
            (share / tau / posterior.parameters["rate"]).subs(Q, sum_of_squares(mu)),
        ),
    )


def _mean_of_share(f: sp.Expr) -> sp.Expr:
    """E[f(τ)], where τ now stands for the group's term of A."""
    return expected(f, Gamma(precision_posterior().member.parameters["shape"], 1 / c), tau).value


@cache
def precision_given_mean() -> Derivation:
    """The posterior mean of A given μ."""
    total = sum_over_groups(_mean_of_share(tau))
    return derivation(
        "Posterior mean of A",
        DATA,
        ("Take the mean of one group's term.", _mean_of_share(tau)),
        ("Add over the groups.", total),
        ("Put the scales back.", total.xreplace({public(c): share_scale().expr})),
    )


@cache
def laplace_weight() -> Derivation:
    """E[A exp(-tA)] given μ."""
    one = _mean_of_share(sp.exp(-t * tau))
    log_one = sp.expand_log(sp.log(one))
    whole = sp.exp(sum_over_groups(log_one))
    return derivation(
        "Posterior mean of A exp(-tA)",
        (*_SCALES, public(t) > 0),
        ("Take one group's Laplace transform from the gamma moment generating function.", one),
        ("The groups are independent, so E exp(-tA) is the product.", whole),
        ("Differentiate in -t.", whole * sum_over_groups(-log_one.diff(t))),
    )


def _prior_at_distance() -> sp.Expr:
    return prior_given_precision().expr.subs(public(mu), public(mu_0) + delta).subs(public(A), A)


@cache
def dawson_kernel() -> Derivation:
    """The K(t) whose Laplace transform at A is the prior over A, at the distance δ = |μ - μ0|."""
    transform, y = _prior_at_distance() / A, sp.Symbol("y", positive=True)
    far, near = (sp.inverse_laplace_transform(factor, A, t) for factor in transform.as_independent(delta))
    convolution = sp.Integral(2 * y * far.subs(t, y**2) * near.subs(t, t - y**2), (y, 0, sp.sqrt(t)))
    value = convolution.expand().doit()
    return derivation(
        "Dawson kernel of the prior",
        _LAPLACE,
        ("Divide the prior by A, with δ = |μ - μ0|.", transform),
        ("Invert the Laplace transform of each factor, and convolve the two.", convolution),
        ("Integrate.", value),
        ("Dawson's integral keeps this from overflowing.", value.replace(sp.erfi, _erfi_by_dawson)),
        definition=convolution,
    )


def _erfi_by_dawson(z: sp.Expr) -> sp.Expr:
    return 2 * sp.exp(z**2) * dawson(z) / sp.sqrt(sp.pi)


def _over_t(integrand: sp.Expr) -> sp.Expr:
    return sp.Integral(public(integrand), (public(t), 0, sp.oo))


@cache
def db_bayes_factor() -> Derivation:
    """B_21 under the DB prior, as a double integral."""
    mean_prior = _over_t(dawson_kernel().expr * laplace_weight().expr)
    in_data = mean_prior.xreplace({public(c): share_scale().expr, public(delta): abs(public(mu - mu_0))})
    return derivation(
        "DB Bayes factor",
        DATA,
        ("The prior is A times a Laplace transform in A.", public(A) * _over_t(dawson_kernel().expr * sp.exp(-t * A))),
        ("Take its posterior mean given μ under the integral sign.", mean_prior),
        (
            "Integrating the σ out leaves R times that mean, which is integrated over μ.",
            over_mu(marginal_ratio() * in_data),
        ),
    )
