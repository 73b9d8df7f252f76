from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from closedform import InputError, numeric
from closedform.derive import distribution
from closedform.papers import recompute
from closedform.papers.exact_cells import ExactCells

EDGES = [*range(8), np.inf]
TWO_MINIMA = numeric.Histogram([9, 2, 1, 0, 0, 0, 5, 3], EDGES)


@pytest.mark.parametrize(
    ("model", "parameters", "edges", "law"),
    [
        ("Poisson", [0.4], [0, 1, 2, 10**9, np.inf], stats.poisson(0.4)),
        ("Geometric", [1e-4], [1, 10, 10**4, np.inf], stats.geom(1e-4)),
        ("Beta", [0.5, 0.3], [0, 0.1, 0.9, 1], stats.beta(0.5, 0.3)),
        ("Laplace", [0.2, 1], [-np.inf, 0, 3, np.inf], stats.laplace(0.2)),
        ("Pareto(1, a)", [0.4], [0, 2, 5, np.inf], stats.pareto(0.4)),
    ],
)
def test_cell_probabilities_from_the_density_agree_with_scipy(model, parameters, edges, law):
    model = distribution(model)
    found = ExactCells(model, edges, 16)(parameters)
    assert list(map(float, found)) == pytest.approx(np.diff(law.cdf(np.array(edges) - model.discrete)), abs=1e-12)


def test_right_results_agree():
    tested = numeric.goodness_of_fit(TWO_MINIMA, "Poisson", method="chi2")
    plans = (numeric.sample_size(TWO_MINIMA, "Poisson", method=method) for method in ("normal", "noncentral"))
    found = recompute(tested, numeric.select(TWO_MINIMA, "Poisson", "Geometric", cells="occupied"), *plans)
    assert found.status == "agrees"
    assert {"p-value", "HI", "first: rate", "critical value"} <= {figure.name for figure in found.figures}


def test_an_estimate_that_is_slightly_off_disagrees():
    fitted = numeric.fit(TWO_MINIMA, "Poisson")
    found = recompute(replace(fitted, params={"rate": fitted.params["rate"] + 1e-6}))
    assert [figure.name for figure in found.figures if figure.digits < figure.required] == ["rate"]
    assert not found


def test_the_wrong_local_minimum_disagrees():
    fitted = numeric.fit(TWO_MINIMA, "Poisson")
    other = fitted.other_minima[0]
    found = recompute(replace(fitted, params=other.params, distance=other.distance))
    assert (found.figures[0].name, found.figures[0].digits < 2, found.status) == ("distance", True, "disagrees")


def test_running_out_of_time_is_undecided():
    found = recompute(numeric.fit(TWO_MINIMA, "Poisson"), seconds=1e-3)
    assert (found.status, bool(found)) == ("undecided", False)


def test_a_batch_is_refused():
    with pytest.raises(InputError, match="batch"):
        recompute(numeric.fit(numeric.Histogram([TWO_MINIMA.counts] * 2, EDGES), "Poisson"))
