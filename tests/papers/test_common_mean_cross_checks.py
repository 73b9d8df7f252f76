from dataclasses import replace

import pytest

from closedform.derive import common_mean as derived
from closedform.numeric.bayes import integrals, kernels, mean_prior, result
from closedform.papers.agreement import measure
from closedform.papers.cross_checks.common_mean import CROSS_CHECKS

CHECKS = {check.id.removeprefix("common-mean-"): check for check in CROSS_CHECKS}
GENERATED = {
    "log_marginal_ratio": "log_ratio",
    "fractional_power": "fractional_power",
    "share_scale": "shares",
    "precision_given_mean": "shares",
    "laplace_weight": "laplace_weight",
}


@pytest.fixture(scope="module", autouse=True)
def unspoiled():
    """Derivations and kernels are cached, so they are all made before any is spoiled."""
    return {name: measure(check) for name, check in CHECKS.items()}


def test_each_cross_check_agrees(unspoiled):
    assert [agreement for agreement in unspoiled.values() if not agreement] == []


@pytest.mark.parametrize(
    ("formula", "factor", "name"),
    [
        ("kl_from_alternative", 2, "kl"),
        ("kl_from_null", -1, "kl"),
        ("sum_divergence", 2, "divergences"),
        ("min_divergence", 2, "divergences"),
        ("unitary_divergence", -1, "divergences"),
        ("normaliser", 2, "normaliser"),
        ("db_prior", 2, "prior"),
        ("null_likelihood", 2, "likelihoods"),
        ("alternative_likelihood", -1, "likelihoods"),
        ("null_marginal", 2, "null-marginal"),
        ("short_null_marginal", 2, "training-null"),
        ("training_null_marginal", 2, "training-null"),
        ("training_alternative_marginal", 2, "training-alternative"),
        ("training_marginal_bound", 2, "training-alternative"),
        ("log_marginal_ratio", -1, "ratio"),
        ("fractional_power", 2, "fractional"),
        ("share_scale", 2, "mean-prior"),
        ("precision_given_mean", 2, "mean-prior"),
        ("laplace_weight", 2, "db"),
    ],
)
def test_a_spoiled_formula_fails(monkeypatch, formula, factor, name):
    right = getattr(derived, formula)()
    monkeypatch.setattr(derived, formula, lambda: replace(right, expr=factor * right.expr))
    if kernel := GENERATED.get(formula):  # Generated afresh, and without touching the cache.
        spoiled = getattr(kernels, kernel).__wrapped__.__wrapped__()
        monkeypatch.setattr(kernels, kernel, lambda: spoiled)
    assert not measure(CHECKS[name])


@pytest.mark.parametrize(
    ("line", "name"), [(0, "db"), (0, "unreduced"), (0, "one-sided"), (1, "fractional"), (2, "flat")]
)
def test_a_slightly_wrong_bayes_factor_fails(monkeypatch, line, name):
    def spoiled(groups, side):
        lines = integrals.log_bayes_factors(groups, side)
        lines[line] += 1e-8
        return lines

    monkeypatch.setattr(result, "log_bayes_factors", spoiled)
    assert not measure(CHECKS[name])


def test_an_inner_integral_that_stops_early_fails(monkeypatch):
    monkeypatch.setattr(mean_prior, "TAIL_TOLERANCE", 1e-4)
    assert not measure(CHECKS["db"])
