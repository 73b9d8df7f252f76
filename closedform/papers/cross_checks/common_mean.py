"""Cross-checks of the common-mean paper: generated functions and fast Bayes factors against their definitions."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from closedform import numeric
from closedform.derive import common_mean as derived
from closedform.derive.common_mean import marginals
from closedform.derive.derivation import Derivation
from closedform.numeric.bayes import kernels, mean_prior
from closedform.papers.cross_check import Comparison, CrossCheck, generate
from closedform.papers.cross_checks import common_mean_references as reference
from closedform.papers.cross_checks.common_mean_quadrature import Integrals
from closedform.papers.cross_checks.common_mean_references import Data, mp

Comparisons = Iterator[Comparison]

# Sizes, standard deviations, μ and μ0.
MODELS = {
    "ordinary": ((12, 15, 7), (3.6, 2.8, 5.8), 61.0, 59.5),
    "μ next to μ0": ((2, 10**6), (1.0, 30.0), 1.000001, 1.0),
    "scale 1e-12": ((5, 3), (1e-12, 4e-9), 7e-11, -2e-12),
}
# Groups of observations, and a mean.
SAMPLES = {
    "ordinary": (((9.8, 10.4, 10.1), (10.9, 9.2, 11.3, 10.0)), 10.2),
    "scale 1e-12, far mean": (((1e-12, 3e-12), (-2e-12, 5e-12, 6e-12)), 4e-7),
}
PAIRS = {"ordinary": ([[0.3, 1.1], [-0.8, 0.4]], 0.2), "a point next to μ0": ([[1 + 1e-9, 2.0], [1e6, 1e6 + 1]], 1.0)}

TWO_LABS = Data("ordinary", (12, 15), (62.3, 60.3), (12.986, 7.84), 59.5)
UNREDUCED = Data("two groups", (20, 24), (0.62, 0.41), (1.0, 1.3), 0.0)
UP_TO_TWO_GROUPS = (
    TWO_LABS,
    Data("one group, t = 60", (1000,), (60 / 1000**0.5,), (1.0,), 0.0),
    Data("one pair, null 1e5 errors away", (2,), (1.0,), (2.0,), 1e5),
    Data("far-apart narrow modes", (10, 10), (0.0, 100.0), (1e-4, 1.1e-4), 50.0),
    Data("n = 10^6, offset 1e9", (10**6, 3 * 10**5), (1e9 + 0.004, 1e9 + 0.001), (1.0, 4.0), 1e9),
    Data("scale 1e-12", (8, 9), (3.1e-12, 2.7e-12), (4e-25, 9e-25), 2e-12),
)
MORE_GROUPS = (Data("four groups", (12, 2, 7, 16), (62.3, 60.3, 59.5, 61.5), (12.986, 0.01, 33.433, 18.513), 59.5),)


def _generated(derivation: Derivation | sp.Expr, **values: Any) -> Any:
    """The generated function's value. It takes from `values` what it needs."""
    kernel = generate(derivation)
    return kernel(*(values[name] for name in kernel.args))


def _models() -> Iterator[tuple[str, dict[str, Any]]]:
    for label, model in MODELS.items():
        yield label, dict(zip(("n", "sigma", "mu", "mu_0"), model, strict=True))


@cache
def _directed(label: str) -> tuple[Any, Any]:
    n, sds, mu, mu0 = MODELS[label]
    return reference.divergence(n, sds, mu, mu0), reference.divergence(n, sds, mu0, mu)


def directed_divergences() -> Comparisons:
    for label, at in _models():
        computed = [_generated(derived.kl_from_alternative(), **at), _generated(derived.kl_from_null(), **at)]
        yield label, computed, _directed(label)


def symmetric_divergences() -> Comparisons:
    formulas = derived.sum_divergence(), derived.min_divergence(), derived.unitary_divergence()
    for label, at in _models():
        both = _directed(label)
        yield label, [_generated(f, **at) for f in formulas], [sum(both), 2 * min(both), sum(both) / sum(at["n"])]


def normaliser() -> Comparisons:
    for (label, at), q in zip(_models(), (1, 0.75, 500), strict=True):
        precision = reference.unit_precision(at["n"], at["sigma"])
        yield f"{label}, q = {q}", _generated(derived.normaliser(), q=q, **at), reference.normaliser(precision, q)


def db_prior() -> Comparisons:
    for label, at in _models():
        unitary = sum(_directed(label)) / sum(at["n"])
        precision = unitary / (mp.mpf(at["mu"]) - at["mu_0"]) ** 2
        computed = [_generated(derived.db_prior(), **at), kernels.prior()(at["mu"], at["mu_0"], float(precision))]
        yield label, computed, [1 / (1 + unitary) / reference.normaliser(precision, 1)] * 2


def _summaries(groups: Sequence[Sequence[float]]) -> dict[str, Any]:
    roots = [np.std(group) * len(group) ** 0.5 for group in groups]
    return {"n": [*map(len, groups)], "xbar": [*map(np.mean, groups)], "S": roots}


def likelihoods() -> Comparisons:
    formulas = derived.null_likelihood(), derived.alternative_likelihood()
    for label, (groups, mean) in SAMPLES.items():
        sds = [abs(group[0] - mean) for group in groups]
        computed = [_generated(f, sigma=sds, mu=mean, mu_0=mean, **_summaries(groups)) for f in formulas]
        product = mp.fprod(reference.likelihood(group, mean, sd) for group, sd in zip(groups, sds, strict=True))
        yield label, computed, [product] * 2


@cache
def _marginal(groups: tuple[tuple[float, ...], ...], mean: float, power: Any = 1) -> Any:
    return mp.fprod(reference.marginal(group, mean, power) for group in groups)


def null_marginal() -> Comparisons:
    for label, (groups, mean) in SAMPLES.items():
        yield label, _generated(derived.null_marginal(), mu_0=mean, **_summaries(groups)), _marginal(groups, mean)


def marginal_ratios() -> Comparisons:
    for label, (groups, null) in SAMPLES.items():
        at, mu = _summaries(groups), groups[0][0]
        means, fraction = np.array(at["xbar"]), mp.mpf(2 * len(groups)) / sum(at["n"])
        log_ratio = kernels.log_ratio()(mu - null, means - mu, means - null, at["n"], at["S"])
        computed = [
            _generated(marginals.marginal_ratio(), mu=mu, mu_0=null, **at),
            np.exp(log_ratio),
            np.exp(kernels.fractional_power()(at["n"]) * log_ratio),
        ]
        yield label, computed, [_marginal(groups, mu, b) / _marginal(groups, null, b) for b in (1, 1, fraction)]


def training_null_marginals() -> Comparisons:
    formulas = derived.short_null_marginal(), derived.training_null_marginal()
    for label, (pairs, null) in PAIRS.items():
        first, second = (reference.marginal(pair, null) for pair in pairs)
        expected = [reference.marginal(pairs[0][:1], null) * second, first * second]
        yield label, [_generated(f, x=pairs, mu_0=null, k=len(pairs)) for f in formulas], expected


def training_alternative_marginal() -> Comparisons:
    constant, integral = derived.training_alternative_marginal().expr.as_independent(sp.Integral)
    for label, (pairs, mu) in PAIRS.items():
        at = _summaries(pairs)
        shape = reference.over_line(lambda m, at=at: 1 / (1 + 2 * (m / at["S"][0]) ** 2), 0, at["S"][0])  # type: ignore[misc]
        peaks = mp.fprod(reference.marginal(pair, mean) for pair, mean in zip(pairs, at["xbar"], strict=True))
        computed = [
            _generated(constant * integral.function, mu=mu, **at),
            _generated(derived.training_marginal_bound(), k=len(pairs), **at),
        ]
        yield label, computed, [mp.fprod(reference.marginal(pair, mu) for pair in pairs), peaks * shape]


def posterior_means() -> Comparisons:
    """For one group, where the posterior mean over σ is one integral."""
    for n, root, gap, distance in (
        (12, 3.0, 0.4, 1.5),
        (2, 1e-12, 0.0, 1e-4),
        (3, 1.0, 50.0, 0.0),
        (10**6, 900.0, 0.001, 0.3),
    ):
        squares = mp.mpf(root) ** 2 + n * mp.mpf(gap) ** 2
        group = np.array([[n]]), np.array([[gap]]), np.array([[root]])
        computed = [kernels.shares()(0.0, *group)[1], mean_prior.mean_prior(np.zeros(1), np.array([distance]), *group)]
        yield f"n = {n}, δ = {distance}", computed, reference.posterior_means(n, squares, distance)


@cache
def _exact(data: Data, side: int = 0) -> Integrals:
    return Integrals(data.groups, side)


def _fast(data: Data, alternative: str = "two-sided") -> numeric.CommonMean:
    return numeric.common_mean(n=data.n, mean=data.mean, variance=data.variance, mu0=data.mu0, alternative=alternative)


def flat_factor() -> Comparisons:
    for data in UP_TO_TWO_GROUPS + MORE_GROUPS:
        yield data.label, _fast(data).log_bf_flat, _exact(data).log_flat


def fractional_factor() -> Comparisons:
    for data in UP_TO_TWO_GROUPS + MORE_GROUPS:
        yield data.label, _fast(data).log_bf_fractional, _exact(data).log_fractional


def db_factor() -> Comparisons:
    for data in UP_TO_TWO_GROUPS:
        yield data.label, _fast(data).log_bf_db, reference.log_db_by_mixture(data)


def one_sided() -> Comparisons:
    (data,) = MORE_GROUPS
    fast, exact = _fast(data, "less"), _exact(data, -1)
    computed = [fast.log_bf_db, fast.log_bf_fractional, fast.posterior_mean - data.mu0]
    yield data.label, computed, [exact.log_db, exact.log_fractional, exact.mean]


def unreduced() -> Comparisons:
    data, fast = UNREDUCED, _fast(UNREDUCED)
    roots = [float(mp.sqrt(within)) for _, _, within in data.groups]
    null = _generated(derived.null_marginal(), n=data.n, xbar=data.mean, S=roots, mu_0=data.mu0)
    yield data.label, [fast.log_bf_db, np.log(null) + fast.log_bf_flat], reference.log_unreduced(data)


_OVER_SD = "quadrature over each σ of the product of normal densities"
_OVER_MU = "quadrature over μ, split about every mode"
CROSS_CHECKS = tuple(
    CrossCheck(f"common-mean-{name}", "common-mean", what, route, compare)
    for name, what, route, compare in (
        ("kl", "Both KL divergences, generated", "quadrature of p log(p/q)", directed_divergences),
        (
            "divergences",
            "D^S, D^M and the unitary divergence, generated",
            "quadrature of p log(p/q)",
            symmetric_divergences,
        ),
        ("normaliser", "c_S(q), generated", "quadrature over μ", normaliser),
        ("prior", "The DB prior, generated", "quadrature of both divergences and of c_S", db_prior),
        ("likelihoods", "The likelihoods (23) and (27), generated", "the product of normal densities", likelihoods),
        ("null-marginal", "m_1 (25), generated", _OVER_SD, null_marginal),
        ("ratio", "The integrands of (29) and of the fractional factor, generated", _OVER_SD, marginal_ratios),
        ("training-null", "m_1 of 2k - 1 and of 2k points, generated", _OVER_SD, training_null_marginals),
        (
            "training-alternative",
            "The integrand of m_2 of 2k points and m_2's bound, generated",
            _OVER_SD,
            training_alternative_marginal,
        ),
        (
            "mean-prior",
            "The posterior means of A and of the prior, by the Dawson kernel",
            "quadrature over σ",
            posterior_means,
        ),
        ("flat", "log B21 (29), by numeric.common_mean", _OVER_MU, flat_factor),
        ("fractional", "The log fractional Bayes factor, by numeric.common_mean", _OVER_MU, fractional_factor),
        (
            "db",
            "The log DB Bayes factor, by numeric.common_mean",
            "quadrature with the Cauchy prior as a mixture of normals",
            db_factor,
        ),
        ("one-sided", "One-sided log Bayes factors and the posterior mean of μ", _OVER_MU, one_sided),
        (
            "unreduced",
            "The two-dimensional reduction of B_db, and m_2 (28)",
            "the triple integral over μ, σ_1 and σ_2",
            unreduced,
        ),
    )
)
