"""The fast Hellinger procedures, from counts to result, beside their definitions."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np

from closedform import numeric
from closedform.families import Distribution, Geometric, NegativeBinomial, Poisson
from closedform.papers.cross_checks import hellinger_inputs as inputs
from closedform.papers.cross_checks import hellinger_references as exact
from closedform.papers.cross_checks.hellinger_formulas import Comparisons, normal_root
from closedform.papers.cross_checks.hellinger_references import Problem, mp

EDGES = (*range(exact.CELLS), np.inf)
MODELS: dict[Any, Distribution] = {
    exact.poisson: Poisson(),
    exact.geometric_from_0: Geometric(start=0),
    exact.geometric_from_1: Geometric(start=1),
    exact.negative_binomial: NegativeBinomial(),
}
_TESTED = inputs.INTERIOR | inputs.UNREACHABLE
_PLANNED = {label: _TESTED[label] for label in ("Poisson, two empty cells", "Poisson, close to the model")}
_PLANNED |= inputs.UNREACHABLE


def _arguments(problem: Problem) -> tuple[numeric.Histogram, Distribution]:
    return numeric.Histogram(problem.weights, EDGES), MODELS[problem.cells]


def _df(problem: Problem) -> int:
    return sum(share > 0 for share in problem.q) - 1 - len(problem.theta)


def fit() -> Comparisons:
    for label, problem in (_TESTED | inputs.EXTREME).items():
        fitted = numeric.fit(*_arguments(problem), problem.h)
        yield label, [*fitted.params.values(), fitted.distance], [*problem.theta, problem.distance]


def standard_errors() -> Comparisons:
    for label, problem in _TESTED.items():
        covariance = problem.covariance(problem.parameter_response) / sum(problem.weights)
        errors = [mp.sqrt(covariance[j, j]) for j in range(covariance.rows)]
        yield label, list(numeric.fit(*_arguments(problem), problem.h).stderr.values()), errors


def goodness_of_fit() -> Comparisons:
    for label, problem in _TESTED.items():
        test = numeric.goodness_of_fit(*_arguments(problem), problem.h, method="chi2")
        statistic, df = 2 * sum(problem.weights) * problem.distance, _df(problem)
        yield label, [test.statistic, test.df, test.pvalue], [statistic, df, exact.chi2_tail(statistic, df)]


def omega_squared() -> Comparisons:
    for label, problem in _TESTED.items():
        yield label, numeric.omega_squared(*_arguments(problem), problem.h), problem.omega_squared


def gamma_squared() -> Comparisons:
    for label, (first, second) in inputs.RIVALS.items():
        computed = numeric.gamma_squared(*_arguments(first), MODELS[second.cells], first.h)
        yield label, computed, exact.gamma_squared(first, second)


def select() -> Comparisons:
    variances = {"all": exact.gamma_squared_over_all_cells, "occupied": exact.gamma_squared}
    for (label, (first, second)), (cells, variance) in product(inputs.RIVALS.items(), variances.items()):
        choice = numeric.select(*_arguments(first), MODELS[second.cells], first.h, cells=cells)
        statistic = exact.indicator(first, second, variance(first, second))
        yield f"{label}, {cells} cells", [choice.statistic, choice.pvalue], [statistic, 2 * mp.ncdf(-abs(statistic))]


def _setting(problem: Problem, alpha: float) -> tuple[Any, Any, Any]:
    return problem.distance, mp.sqrt(problem.omega_squared), exact.critical_value(alpha, _df(problem))


def power() -> Comparisons:
    for (label, problem), alpha, noncentrality in product(_PLANNED.items(), (0.05, 1e-6), (2, 30)):
        n, setting = float(noncentrality / (2 * problem.distance)), _setting(problem, alpha)
        computed = [numeric.power(*_arguments(problem), n, alpha, problem.h, m).power for m in ("normal", "noncentral")]
        noncentral = exact.noncentral_power(2 * n * problem.distance, _df(problem), setting[2])
        yield f"{label}, level {alpha}, n = {n:g}", computed, [exact.normal_power(n, *setting), noncentral]


def sample_size() -> Comparisons:
    for (label, problem), (beta, alpha) in product(_PLANNED.items(), ((0.8, 0.05), (0.3, 0.05), (0.999, 1e-6))):
        size, setting = (
            partial(numeric.sample_size, *_arguments(problem), beta, alpha, problem.h),
            _setting(problem, alpha),
        )
        roots = normal_root(beta, *setting), _noncentrality(beta, _df(problem), setting[2]) / (2 * problem.distance)
        for method, root in zip(("normal", "noncentral"), roots, strict=True):
            found = size(method)
            yield f"{label}, power {beta}, {method}", [found.root, found.n], [root, mp.floor(root) + 1]


def _noncentrality(beta: float, df: int, critical: Any) -> Any:
    return exact.root(lambda value: exact.noncentral_power(value, df, critical) - beta, 0.1, 200)
