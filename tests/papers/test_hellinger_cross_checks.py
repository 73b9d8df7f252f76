from dataclasses import replace
from random import Random

import pytest
import sympy as sp

from closedform.derive import hellinger
from closedform.derive.hellinger import cells, covariances, distances, estimator, power, variances
from closedform.numeric.hellinger import divergence, kernels, scan
from closedform.papers.agreement import measure
from closedform.papers.cross_checks.hellinger import CROSS_CHECKS

CHECKS = {check.id.removeprefix("hellinger-"): check for check in CROSS_CHECKS}


@pytest.fixture(scope="module", autouse=True)
def unspoiled():
    """Derivations and kernels are cached, so they are all made before any is spoiled."""
    hellinger.derivations()
    return {name: measure(check) for name, check in CHECKS.items()}


def test_each_cross_check_agrees(unspoiled):
    assert [(agreement, agreement.worst_input) for agreement in unspoiled.values() if not agreement] == []


@pytest.mark.parametrize(
    ("module", "derivation", "name"),
    [
        (distances, "phi_divergence", "phi-divergence"),
        (distances, "phi_gradient", "phi-gradients"),
        (distances, "local_form", "local-form"),
        (distances, "hellinger_distance", "distance"),
        (distances, "penalized_distance", "distance"),
        (distances, "sample_gradient", "gradients-h-j"),
        (distances, "model_gradient", "gradients-k-q"),
        (cells, "jacobian", "jacobian"),
        (estimator, "fisher_information", "fisher"),
        (estimator, "projection", "m-lambda"),
        (estimator, "hessian", "slopes"),
        (estimator, "fitted_response", "response"),
        (covariances, "multinomial_covariance", "sigma"),
        (covariances, "residual_covariance", "m-lambda"),
        (covariances, "joint_covariance", "lambda-star"),
        (variances, "omega_squared", "omega"),
        (variances, "gamma_squared", "gamma-hi"),
        (variances, "selection_statistic", "gamma-hi"),
        (power, "power_function", "power-function"),
        (power, "sample_size", "n-star"),
    ],
)
def test_a_spoiled_formula_fails_its_cross_check(monkeypatch, module, derivation, name):
    right, factor = getattr(module, derivation), Random(derivation).choice([-1, 2])
    monkeypatch.setattr(module, derivation, lambda *args: replace(right(*args), expr=factor * right(*args).expr))
    assert measure(CHECKS[name]).digits < 1


def test_the_printed_root_fails_the_cross_check_of_n_star(monkeypatch):
    right = power.sample_size()
    radical = next(part for part in right.expr.atoms(sp.Pow) if part.exp == sp.S.Half)
    monkeypatch.setattr(power, "sample_size", lambda: replace(right, expr=right.expr.xreplace({radical: -radical})))
    assert not measure(CHECKS["n-star"])


@pytest.mark.parametrize(
    ("kernel", "names"),
    [
        ("omega_squared", ["omega-squared", "power", "sample-size"]),
        ("parameter_covariance", ["stderr"]),
        ("normal_sample_size", ["sample-size"]),
    ],
)
def test_fast_code_that_is_off_in_the_eighth_digit_fails(monkeypatch, kernel, names):
    right = getattr(kernels, kernel)
    monkeypatch.setattr(kernels, kernel, lambda *args: right(*args) * (1 + 1e-8))
    assert not any(measure(CHECKS[name]) for name in names)


def test_a_distance_that_is_off_in_the_eighth_digit_fails(monkeypatch):
    kernel = divergence.divergence_of("hellinger").value
    right = kernel.unguarded
    monkeypatch.setattr(kernel, "unguarded", lambda *args: right(*args) * (1 + 1e-8))
    assert not any(measure(CHECKS[name]) for name in ["fit", "goodness-of-fit", "power", "sample-size"])


def test_selection_with_the_wrong_cells_fails(monkeypatch):
    monkeypatch.setitem(kernels.selection, "occupied", kernels.selection["all"])
    assert not measure(CHECKS["select"])
    assert not measure(CHECKS["gamma-squared"])


def test_a_local_search_fails_the_cross_check_of_the_fit(monkeypatch):
    right = scan.Curve.starts

    def from_a_rate_near_four(net, *args):
        rows, points = right(net, *args)
        return rows, 0 * points + 1.4

    monkeypatch.setattr(scan.Curve, "starts", from_a_rate_near_four)
    agreement = measure(CHECKS["fit"])
    assert agreement.digits < 1
