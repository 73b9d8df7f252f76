"""Appendix 3: the likelihoods, the marginal densities, and the Bayes factors that need no proper prior."""

from functools import cache

import sympy as sp

from closedform.derive.common_mean.notation import (
    DATA,
    SDS,
    TOTAL_SIZE,
    Q,
    S,
    derivation,
    h,
    i,
    j,
    k,
    mu,
    mu_0,
    n,
    over_mu,
    product_over_groups,
    public,
    sigma,
    sum_over_groups,
    u,
    v,
    x,
    xbar,
)
from closedform.derive.derivation import Derivation
from closedform.derive.kernels import Recognised, recognise
from closedform.derive.linearity import log_density
from closedform.families import Gamma, Normal

tau = sp.Symbol("tau", positive=True)  # A group's precision, 1/σ².
REFERENCE_PRIOR = 1 / sigma


@cache
def _log_likelihood(mean: sp.Symbol) -> sp.Expr:
    """Of one group. The log density is a polynomial in the deviation from x̄, whose powers sum to n, 0 and S²."""
    deviation, gap = sp.symbols("deviation gap", real=True)
    polynomial = sp.Poly(log_density(Normal(mean, sigma), mean + gap + deviation), deviation)
    power_sums = (n, 0, S**2)
    total = sum(power_sums[power] * coefficient for (power,), coefficient in polynomial.terms())
    return sp.expand(total).subs(gap, xbar - mean)


def sum_of_squares(mean: sp.Symbol) -> sp.Expr:
    """Q, which is all that the likelihood uses of a group's data."""
    return -2 * _log_likelihood(mean).coeff(sigma, -2)


@cache
def _group_likelihood() -> sp.Expr:
    free_of_data = _log_likelihood(mu).coeff(sigma, 0) + _log_likelihood(mu).coeff(sp.log(sigma)) * sp.log(sigma)
    return sp.Mul(*map(sp.exp, sp.Add.make_args(free_of_data))).rewrite(sp.Pow) * sp.exp(-Q / (2 * sigma**2))


def _likelihood(name: str, mean: sp.Symbol) -> Derivation:
    observed = sp.Sum(public(log_density(Normal(mean, sigma), x[i, j])), (j, 1, public(n)))
    return derivation(
        name,
        SDS,
        ("Add the log densities of group i.", observed),
        ("Expand about the group's mean: the deviations sum to 0, and their squares to S².", _log_likelihood(mean)),
        ("The groups are independent.", product_over_groups(_group_likelihood().subs(Q, sum_of_squares(mean)))),
    )


@cache
def null_likelihood() -> Derivation:
    """L_1, equation (23)."""
    return _likelihood("Likelihood L_1 (23)", mu_0)


@cache
def alternative_likelihood() -> Derivation:
    """L_2, equation (27)."""
    return _likelihood("Likelihood L_2 (27)", mu)


def _in_precision(likelihood: sp.Expr) -> sp.Expr:
    """The integrand in τ that replaces likelihood × reference prior in σ."""
    sd = 1 / sp.sqrt(tau)
    return sp.powsimp((likelihood * REFERENCE_PRIOR).subs(sigma, sd) * abs(sd.diff(tau)))


@cache
def precision_posterior(power: sp.Expr = sp.S.One) -> Recognised:
    """A group's precision given the mean, from its likelihood raised to `power`. The mass is the group's marginal."""
    found = recognise(_in_precision(sp.expand_power_base(_group_likelihood() ** power)), tau, Gamma)
    assert found
    return found


def over_sd(likelihood: sp.Expr) -> sp.Expr:
    """The integral of likelihood × reference prior over one group's σ."""
    sd = sp.Symbol("s")
    return sp.Integral(public((likelihood * REFERENCE_PRIOR).subs(sigma, sd)), (sd, 0, sp.oo))


def marginal_steps() -> tuple[tuple[str, sp.Basic], ...]:
    in_precision = sp.Integral(_in_precision(_group_likelihood()), (tau, 0, sp.oo))
    return (
        ("The integral splits into one for each group, with Q its sum of squares.", over_sd(_group_likelihood())),
        ("Change to the precision τ = 1/σ².", in_precision),
        ("The integrand is a gamma density up to a constant, which is the integral.", precision_posterior().mass),
    )


def _given_mean(mean: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """The marginal density given the mean: in closed form, and as defined."""
    squares = {Q: sum_of_squares(mean)}
    closed, defined = precision_posterior().mass.subs(squares), over_sd(_group_likelihood().subs(squares))
    return product_over_groups(closed), product_over_groups(defined)


@cache
def null_marginal() -> Derivation:
    """m_1, equation (25)."""
    closed, defined = _given_mean(mu_0)
    last = "Multiply over the groups, at μ0.", closed
    return derivation("Marginal m_1 (25)", DATA, *marginal_steps(), last, definition=defined)


@cache
def alternative_marginal() -> Derivation:
    """m_2, equation (28). The integral over μ has no closed form."""
    closed, defined = _given_mean(mu)
    last = "Multiply over the groups, and integrate over μ.", over_mu(closed)
    return derivation("Marginal m_2 (28)", DATA, *marginal_steps(), last, definition=over_mu(defined))


@cache
def ratio_exponent(power: sp.Expr) -> sp.Expr:
    """The e for which a group's marginals at μ and at μ0 are in the ratio (Q(μ)/Q(μ0))^e."""
    mass, ratio = precision_posterior(power).mass, sp.Dummy(positive=True)
    return sp.simplify(sp.expand_log(sp.log(sp.simplify(mass.subs(Q, ratio * Q) / mass))) / sp.log(ratio))


def marginal_ratio(power: sp.Expr = sp.S.One) -> sp.Expr:
    """R(μ): the marginal density given μ over that given μ0, for the likelihood raised to `power`."""
    return product_over_groups((sum_of_squares(mu) / sum_of_squares(mu_0)) ** ratio_exponent(power))


@cache
def flat_bayes_factor() -> Derivation:
    """B_21 under the flat prior on μ, equation (29)."""
    definition = alternative_marginal().expr / null_marginal().expr
    return derivation(
        "Bayes factor B_21 (29)",
        DATA,
        ("Divide m_2 by m_1.", definition),
        ("Take m_1 inside the integral, and cancel group by group. Call the integrand R.", over_mu(marginal_ratio())),
        definition=definition,
    )


_fraction = sp.Symbol("b", positive=True)
TRAINING_FRACTION = 2 * k / TOTAL_SIZE  # The minimal training sample of Appendix 2, as a share of the data.


@cache
def fractional_bayes_factor() -> Derivation:
    """O'Hagan's fractional Bayes factor, with the fraction 2k/n."""
    trained = over_mu(marginal_ratio(_fraction))
    return derivation(
        "Fractional Bayes factor",
        DATA,
        ("Raise a group's likelihood to the power b, and integrate σ out.", precision_posterior(_fraction).mass),
        ("The Bayes factor of that part of the data is then as in (29).", trained),
        ("Divide B_21 by it, with b = 2k/n.", flat_bayes_factor().expr / trained.subs(_fraction, TRAINING_FRACTION)),
    )


@cache
def log_marginal_ratio() -> Derivation:
    """log R(μ) in the differences h = μ - μ0, u_i = x̄_i - μ and v_i = x̄_i - μ0.

    Any two fix the third, but not in floating point. Given all three, no term loses digits.
    """
    here, there = sum_of_squares(mu).subs(xbar, mu + u), sum_of_squares(mu_0).subs(xbar, mu_0 + v)
    change = sp.factor(here - there).subs(u - v, -h)
    size = sp.log(1 + sp.Abs(change, evaluate=False) / sp.Min(here, there, evaluate=False))
    logarithm = sp.sign(change, evaluate=False) * size
    return derivation(
        "Log integrand of B_21",
        (*DATA, public(sp.Eq(u, v - h))),
        ("With h = μ - μ0, u = x̄ - μ and v = x̄ - μ0, a group's two sums of squares differ by a product.", change),
        ("Divide by the smaller, so that the logarithm of their ratio keeps its digits.", logarithm),
        ("Add over the groups.", sum_over_groups(ratio_exponent(sp.S.One) * logarithm)),
        definition=sp.log(product_over_groups((here / there) ** ratio_exponent(sp.S.One))),
    )


@cache
def fractional_power() -> Derivation:
    """The power of R that is integrated in the fractional factor's denominator."""
    power = ratio_exponent(_fraction) / ratio_exponent(sp.S.One)
    return derivation(
        "Power of R in the fractional factor",
        DATA,
        ("Compare a group's exponent under the likelihood to the power b with that in R.", power),
        ("Two observations of each group are the minimal training sample.", power.subs(_fraction, TRAINING_FRACTION)),
    )
