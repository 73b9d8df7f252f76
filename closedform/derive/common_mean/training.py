"""Appendix 2: the marginal densities of training samples, which show that two observations a group are needed."""

from functools import cache

import sympy as sp

from closedform.derive.common_mean.marginals import marginal_steps, over_sd, precision_posterior, sum_of_squares
from closedform.derive.common_mean.notation import (
    GROUPS,
    Q,
    S,
    derivation,
    i,
    mu,
    mu_0,
    n,
    over_mu,
    product_over_groups,
    public,
    sigma,
    x,
    xbar,
)
from closedform.derive.derivation import Derivation
from closedform.derive.kernels import recognise
from closedform.families import Cauchy, Normal

_PAIR = (x[i, 1], x[i, 2])
_DISTINCT = (*GROUPS, sp.Ne(*_PAIR))
_SPREAD = (*GROUPS, public(S) > 0)


def _marginal(*sample: sp.Expr) -> sp.Expr:
    return precision_posterior().mass.subs(n, len(sample)).subs(Q, sum((value - mu_0) ** 2 for value in sample))


def _as_defined(*sample: sp.Expr) -> sp.Expr:
    return over_sd(sp.Mul(*map(Normal(mu_0, sigma).density, sample)))


@cache
def short_null_marginal() -> Derivation:
    """m_1 of 2k - 1 points, one of them in the first group. It grows without bound as that one nears μ0."""
    return derivation(
        "Training marginal m_1, 2k - 1 points",
        (*_DISTINCT, sp.Ne(x[1, 1], public(mu_0))),
        *marginal_steps(),
        ("The first group has one observation, and Γ(1/2) = √π.", _marginal(x[1, 1])),
        ("The others have two.", _marginal(x[1, 1]) * product_over_groups(_marginal(*_PAIR), first=2)),
        definition=_as_defined(x[1, 1]) * product_over_groups(_as_defined(*_PAIR), first=2),
    )


@cache
def training_null_marginal() -> Derivation:
    """m_1 of two points from each group."""
    return derivation(
        "Training marginal m_1, 2k points",
        _DISTINCT,
        *marginal_steps(),
        ("Every group has two observations.", product_over_groups(_marginal(*_PAIR))),
        definition=product_over_groups(_as_defined(*_PAIR)),
    )


def _pair_marginal(mean: sp.Expr) -> sp.Expr:
    return precision_posterior().mass.subs(Q, sum_of_squares(mu)).subs({n: 2, mu: mean})


@cache
def training_alternative_marginal() -> Derivation:
    """m_2 of two points from each group."""
    peak = _pair_marginal(xbar)
    shape = 1 / sum(sp.factor(term / S**2) for term in (S**2 * peak / _pair_marginal(mu)).args)
    pair = (xbar - S / sp.sqrt(2), xbar + S / sp.sqrt(2))
    return derivation(
        "Training marginal m_2, 2k points",
        _SPREAD,
        *marginal_steps(),
        (
            "Every group has two observations, and μ is integrated out.",
            over_mu(product_over_groups(_pair_marginal(mu))),
        ),
        ("Take out each factor's greatest value.", product_over_groups(peak) * over_mu(product_over_groups(shape))),
        definition=over_mu(product_over_groups(_as_defined(*pair).subs(public(mu_0), public(mu)))),
    )


@cache
def training_marginal_bound() -> Derivation:
    """A finite upper bound on m_2 of two points from each group."""
    cauchy = recognise(_pair_marginal(mu), mu, Cauchy)
    assert cauchy
    others = product_over_groups(_pair_marginal(xbar), first=2)
    definition = others * over_mu(_pair_marginal(mu)).subs(i, 1)
    return derivation(
        "Bound on the training marginal m_2",
        _SPREAD,
        ("Replace every factor of m_2's integrand but the first by its greatest value.", definition),
        ("What is left is a Cauchy density up to a constant.", others * public(cauchy.mass).subs(i, 1)),
        definition=definition,
    )
