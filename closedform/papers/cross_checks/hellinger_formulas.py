"""Each function generated from a Hellinger derivation, beside its definition."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import sympy as sp

from closedform.derive.hellinger import cells, covariances, distances, estimator, power, variances
from closedform.derive.hellinger.notation import g, p, q
from closedform.families import Geometric, Poisson
from closedform.papers.cross_check import Comparison, generate
from closedform.papers.cross_checks import hellinger_inputs as inputs
from closedform.papers.cross_checks import hellinger_references as exact
from closedform.papers.cross_checks.hellinger_references import Problem, mp

Comparisons = Iterator[Comparison]
PENALTY = 0.5


def doubles(values: Any) -> Any:
    return np.array(values.tolist() if isinstance(values, mp.matrix) else values, dtype=float)


def phi_divergences() -> Comparisons:
    phis = (distances.HELLINGER_PHI, exact.hellinger_phi), (distances.LIKELIHOOD_PHI, exact.likelihood_phi)
    for phi, exact_phi in phis:
        general = distances.phi_divergence().expr.replace(distances.PHI, phi).replace(sp.Limit, sp.limit)
        kernel = generate([general, distances.phi_divergence(phi)], "p q")
        pairs = inputs.WITH_UNREACHABLE if exact_phi is exact.hellinger_phi else inputs.WITH_EMPTY
        for label, (sample, model) in pairs.items():
            yield label, kernel(sample, model), [exact.divergence(sample, model, phi=exact_phi)] * 2


def phi_gradients() -> Comparisons:
    formulas = [distances.phi_gradient(v).expr.replace(distances.PHI, distances.LIKELIHOOD_PHI).doit() for v in (p, q)]
    kernel = generate(formulas, "p q")
    for label, pair in inputs.POSITIVE.items():
        yield label, kernel(*pair), [_partial(pair, side, phi=exact.likelihood_phi) for side in (0, 1)]


def _partial(pair: Any, side: int, **options: Any) -> list[Any]:
    return exact.gradient(
        lambda v: exact.divergence(pair[0] if side else v, v if side else pair[1], **options), pair[side]
    )


def local_form() -> Comparisons:
    kernel = generate(distances.local_form(), "p q n")
    for label, (sample, model) in inputs.POSITIVE.items():
        yield label, kernel(sample, model, 50), 50 * _curvature_towards(mp.matrix(sample), mp.matrix(model))


def _curvature_towards(sample: Any, model: Any) -> Any:
    return mp.diff(lambda t: exact.divergence(model + t * (sample - model), model), 0, 2)


def hellinger_distances() -> Comparisons:
    kernel = generate([distances.hellinger_distance(), distances.penalized_distance()], "p q h")
    for (label, pair), h in product(inputs.WITH_UNREACHABLE.items(), (PENALTY, 3)):
        yield f"{label}, h = {h}", kernel(*pair, h), [exact.divergence(pair[0], pair[1], weight) for weight in (1, h)]


def _gradients(model: sp.IndexedBase) -> Comparisons:
    kernel = generate([distances.sample_gradient(model), distances.model_gradient(model)], (p, model, "h"))
    for label, pair in inputs.WITH_EMPTY.items():
        yield label, kernel(*pair, PENALTY), [_partial(pair, side, h=PENALTY) for side in (0, 1)]


def gradients_h_and_j() -> Comparisons:
    return _gradients(q)


def gradients_k_and_q() -> Comparisons:
    yield from _gradients(g)
    kernel = generate(distances.gradient_difference(), "p q g")
    for label, (first, second) in inputs.RIVALS.items():
        one, other = (mp.matrix(_partial((each.p, each.q), 0, h=each.h)) for each in (first, second))
        yield label, kernel(*map(doubles, (first.p, first.q, second.q))), one - other


def jacobians() -> Comparisons:
    masses = {
        Poisson(): (lambda x, rate: rate**x * mp.exp(-rate) / mp.factorial(x), (4.25, 1e-3, 180.5)),
        Geometric(): (lambda x, p: p * (1 - p) ** (x - 1) * (x > 0), (0.21, 1e-9, 0.9)),
    }
    for (model, (mass, values)), single in product(masses.items(), (True, False)):
        formulas = [derive(model, single) for derive in (cells.cell_probability, cells.jacobian, cells.curvature)]
        kernel = generate(formulas, (*cells.cell_variables(model, single), *model.free))
        for value, ends in product(values, [(0,), (3,), (200,)] if single else [(-1, 2), (2, 9), (6, np.inf)]):
            yield f"{model} at {value}, cell {ends}", kernel(*ends, value), _cell_derivatives(mass, ends, value)


def _cell_derivatives(mass: Any, ends: tuple[Any, ...], value: float) -> list[Any]:
    def probability(theta: Any) -> Any:
        if ends[-1] == np.inf:
            return 1 - mp.fsum(mass(x, theta) for x in range(ends[0] + 1))
        return mp.fsum(mass(x, theta) for x in (ends if len(ends) == 1 else range(ends[0] + 1, ends[1] + 1)))

    with mp.extradps(60):
        return list(map(exact.unless_underflow, mp.diffs(probability, mp.convert(value), 2)))


def _model_derivatives(problem: Problem, theta: Any = None) -> dict[str, Any]:
    """q, dq and d2q, rounded to doubles, as the arguments of the formulas in them."""
    theta = theta or problem.theta
    first = partial(exact.jacobian, lambda point: problem.cells(*point))
    with mp.extradps(20):
        second = np.stack([doubles(matrix) for matrix in exact.gradient(first, theta)], -1)
    return {"q": doubles(problem.cells(*theta)), "dq": doubles(first(theta)), "d2q": second}


def fisher_information() -> Comparisons:
    kernel = generate(estimator.fisher_information(), "q dq")
    for label, problem in inputs.ON_THE_MODEL.items():
        model = _model_derivatives(problem)
        yield label, kernel(model["q"], model["dq"]), _information(problem)


def _information(problem: Problem) -> Any:
    return -exact.hessian(lambda theta: mp.fdot(problem.p, map(mp.log, problem.cells(*theta))), problem.theta)


def multinomial_covariance() -> Comparisons:
    kernel = generate(covariances.multinomial_covariance())
    for label, (sample, _) in inputs.WITH_EMPTY.items():
        yield label, kernel(sample), exact.multinomial_covariance(sample)


def right_model_matrices() -> Comparisons:
    kernel = generate([estimator.projection(), covariances.residual_covariance()], "q dq V")
    for label, problem in inputs.ON_THE_MODEL.items():
        model, response = _model_derivatives(problem), problem.fitted_response
        projection, residual = kernel(model["q"], model["dq"], doubles(_information(problem) ** -1))
        yield f"M, {label}", projection, response
        yield f"Λ, {label}", residual, problem.covariance(mp.eye(exact.CELLS) - response)


def slopes() -> Comparisons:
    kernel = generate([estimator.estimating_function(), estimator.hessian()], "p q dq d2q h")
    for label, problem in inputs.INTERIOR.items():
        theta, objective = [value * 1.125 for value in problem.theta], problem.objective(problem.p)
        computed = kernel(p=doubles(problem.p), h=problem.h, **_model_derivatives(problem, theta))
        yield label, computed, [exact.gradient(objective, theta), exact.hessian(objective, theta)]


def wrong_model_responses() -> Comparisons:
    kernel = generate([estimator.parameter_response(), estimator.fitted_response()], "p q dq W")
    for label, problem in inputs.INTERIOR.items():
        model, inverse = _model_derivatives(problem), exact.hessian(problem.objective(problem.p), problem.theta) ** -1
        computed = kernel(doubles(problem.p), model["q"], model["dq"], doubles(inverse))
        yield label, computed, [problem.parameter_response.T, problem.fitted_response]


def joint_covariance() -> Comparisons:
    blocks = list(product((1, 2), repeat=2))
    kernel = generate(
        [*(covariances.joint_covariance(*b) for b in blocks), covariances.parameter_covariance()], "p M R"
    )
    for label, problem in inputs.INTERIOR.items():
        rows = {1: mp.eye(exact.CELLS), 2: problem.fitted_response}
        references = [problem.covariance(rows[row], rows[column]) for row, column in blocks]
        computed = kernel(*map(doubles, (problem.p, problem.fitted_response, problem.parameter_response)))
        yield label, computed, [*references, problem.covariance(problem.parameter_response)]


def omega_squared() -> Comparisons:
    kernel, by_distance = generate(variances.omega_squared(), "p q"), generate(variances.omega_squared_by_distance())
    for label, problem in (inputs.INTERIOR | inputs.UNREACHABLE).items():
        yield label, kernel(doubles(problem.p), doubles(problem.q)), problem.omega_squared
        if all(problem.p):
            yield f"{label}, from D", by_distance(float(problem.distance)), problem.omega_squared


def selection() -> Comparisons:
    statistics = variances.selection_statistic(False), variances.selection_statistic()
    kernel = generate([variances.gamma_squared(), variances.gamma_squared_estimate(), *statistics], "p q g h n")
    for label, (first, second) in inputs.RIVALS.items():
        computed = kernel(*map(doubles, (first.p, first.q, second.q)), first.h, sum(first.weights))
        both = exact.gamma_squared(first, second), exact.gamma_squared_over_all_cells(first, second)
        yield label, computed, [*both, *(exact.indicator(first, second, variance) for variance in both)]


_SETTINGS = (0.04, 0.27, 12.6), (1e-9, 4.5e-5, 3.84), (3.9, 0.44, 1e-3)  # D, Ω and the critical value.


def power_function() -> Comparisons:
    kernel = generate(power.power_function(), "n D Omega c")
    for setting, n in product(_SETTINGS, (0.01, 1, 5)):
        size = n / setting[0]
        reference = exact.normal_power(size, *map(mp.convert, setting))
        yield f"n = {size:g}, (D, Ω, c) = {setting}", kernel(size, *setting), reference


def sample_size() -> Comparisons:
    kernel = generate(power.sample_size(), "beta D Omega c")
    for setting, beta in product(_SETTINGS, (1e-6, 0.2, 0.5, 0.8, 1 - 1e-9)):
        yield f"power {beta}, (D, Ω, c) = {setting}", kernel(beta, *setting), normal_root(beta, *setting)


def normal_root(beta: float, *setting: Any) -> Any:
    return exact.root(lambda n: exact.normal_power(n, *map(mp.convert, setting)) - beta, 1e-12, 1e14)
