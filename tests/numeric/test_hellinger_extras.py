"""The forms of data, other divergences, and what is computed beside a fit."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from closedform import InputError
from closedform.numeric import Histogram, fit, grouped

pytestmark = pytest.mark.filterwarnings("error")

EDGES = [*range(8), np.inf]
TABLE = {0: 23, 1: 7, 2: 3, 91: 1}
RAW = np.repeat(list(TABLE), list(TABLE.values()))


@pytest.mark.parametrize(
    "data",
    [
        RAW,
        tuple(RAW),
        Counter(RAW),
        TABLE | {5: 0},
        pd.Series(RAW),
        pd.DataFrame({"value": list(TABLE), "frequency": list(TABLE.values())}),
    ],
)
def test_every_form_of_data_gives_the_same_fit(data):
    fitted = fit(data, "Poisson", h=1)
    assert fitted.params["rate"] == pytest.approx(0.36367, abs=5e-6)
    assert fitted.mle["rate"] == pytest.approx(104 / 34, rel=1e-10)


def test_a_value_outside_the_given_cells_is_refused():
    with pytest.raises(InputError, match="91 is in no cell"):
        grouped(TABLE, [0, 1, 2, 3])


def test_outliers_of_a_continuous_sample_get_cells_of_their_own():
    clean = stats.norm.ppf((np.arange(90) + 0.5) / 90)
    assert fit(np.r_[clean, np.linspace(9, 12, 10)], "Normal").params == pytest.approx({"mean": 0, "sd": 1}, abs=0.05)


def test_a_sparse_sample_of_integers_is_grouped_and_so_keeps_its_spread():
    assert fit(stats.geom(1e-6).ppf((np.arange(60) + 0.5) / 60), "Geometric").params["p"] == pytest.approx(
        1e-6, rel=0.1
    )


def test_scattered_integers_give_the_fit_with_a_cell_for_each():
    sample = np.r_[stats.nbinom(2, 0.4).rvs(200, random_state=0), 20 * np.arange(2, 20)]
    ungrouped = fit(grouped(sample, [*range(400), np.inf]), "NegativeBinomial")
    assert fit(sample, "NegativeBinomial").params == pytest.approx(ungrouped.params, rel=1e-7)


SAMPLE = np.random.default_rng(0).gamma(3, 2, 701)


@pytest.mark.parametrize(
    ("sample", "model", "expected"),
    [
        ([0, 0, 1, 2, 10**9], "Poisson", [(10**9 + 3) / 5]),
        (Histogram([2, 1, 0, 1], [0, 1, 2, 10**9, 10**9 + 1]), "Poisson", [(10**9 + 1) / 4]),
        (SAMPLE + 1e6, "Normal", [SAMPLE.mean() + 1e6, SAMPLE.std()]),
        (SAMPLE, "Laplace", [np.median(SAMPLE), np.abs(SAMPLE - np.median(SAMPLE)).mean()]),
        (SAMPLE, "Uniform", [SAMPLE.min(), SAMPLE.max()]),
        (SAMPLE, "Pareto", [SAMPLE.min(), 1 / np.log(SAMPLE / SAMPLE.min()).mean()]),
        (SAMPLE, "Gamma", [shape := stats.gamma.fit(SAMPLE, floc=0)[0], shape / SAMPLE.mean()]),
        ([0, 0, 0], "Poisson", [0]),
        ([0, 1, 2, 2], "Geometric", [np.nan]),
    ],
)
def test_the_maximum_likelihood_estimate(sample, model, expected):
    assert_allclose(list(fit(sample, model).mle.values()), expected, rtol=1e-8)


def test_cells_give_the_grouped_estimate_and_the_other_minima_for_each_sample_of_a_batch():
    fitted = fit(Histogram([[6, 3, 2, 2, 2, 2, 1, 2], [9, 2, 1, 0, 0, 0, 5, 3]], EDGES), "Poisson")
    assert fitted.mle["rate"][0] == pytest.approx(2.5924, abs=5e-5)
    (other,) = fitted.other_minima[1]
    assert (other.params["rate"], other.distance) == pytest.approx((3.977, 1.244), abs=5e-4)


def power_term(power):
    return lambda p, q: (p ** (power + 1) / q**power - p - power * (p - q)) / (power * (power + 1))


@pytest.mark.parametrize(
    ("divergence", "term"),
    [
        ("KL", special.kl_div),
        ("(x - 1)**2", power_term(1)),
        (0.123456, power_term(0.123456)),
        ("(x - 1)**2/(x + 1)", lambda p, q: (p - q) ** 2 / (p + q)),
    ],
)
def test_another_divergence_has_its_own_minimum_and_standard_error(divergence, term):
    counts = np.array([6, 3, 2, 0, 2, 2, 1, 2])

    def least(p):
        def distance(rate):
            return term(p, np.r_[stats.poisson.pmf(np.arange(7), rate), stats.poisson.sf(6, rate)]).sum()

        near = min(np.arange(0.2, 7, 0.4), key=distance) + np.array([-0.39, 0.39])
        return optimize.brentq(lambda rate: distance(rate + 1e-5) - distance(rate - 1e-5), *near), distance

    p, fitted = counts / counts.sum(), fit(Histogram(counts, EDGES), "Poisson", divergence=divergence)
    rate, distance = least(p)
    assert (fitted.params["rate"], fitted.distance) == pytest.approx((rate, distance(rate)), rel=1e-8)
    moves = 1e-3 * np.sqrt(p)[:, None] * (np.eye(8) - p)
    variance = sum(((least(p + move)[0] - least(p - move)[0]) / 2e-3) ** 2 for move in moves) / counts.sum()
    assert fitted.stderr["rate"] == pytest.approx(np.sqrt(variance), rel=1e-3)
