import json
import pickle
from pathlib import Path

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

from closedform import InputError, derive
from closedform.derive import Binomial, Geometric, Mixture, NegativeBinomial, Normal, Poisson
from closedform.numeric import Histogram, cell_probabilities, fit

pytestmark = pytest.mark.filterwarnings("error")

EDGES = [*range(8), np.inf]
CASES = json.loads((Path(__file__).parents[1] / "data/hellinger.json").read_text())["cases"]
MODELS = {"poisson": Poisson(), "geometric_from_1": Geometric(), "geometric_from_0": Geometric(start=0)}
ZERO_INFLATED = Mixture(["w", "1 - w"], [Poisson(0), Poisson()])


def distances(counts, q, h):
    """From every sample to every row of q."""
    p = counts / counts.sum(-1, keepdims=True)
    return 2 - 4 * np.sqrt(p) @ np.sqrt(q).T + 2 * np.where(p > 0, 1, h) @ q.T


def masses(law):
    return np.hstack([law.pmf(np.arange(7)), law.sf(6)])


def contaminated(count, seed):
    rng = np.random.default_rng(seed)
    bulk, outliers = (masses(stats.poisson(rng.uniform(*ends, (count, 1)))) for ends in ((0.05, 4), (3, 12)))
    share = rng.uniform(0, 0.6, (count, 1))
    return rng.multinomial(rng.integers(5, 50, count), (1 - share) * bulk + share * outliers)


@pytest.mark.parametrize("name", MODELS)
def test_known_fits_as_one_batch(name):
    fitted = fit(Histogram(np.reshape([case["counts"] for case in CASES], (2, 3, 8)), EDGES), MODELS[name])
    for computed, key in ((*fitted.params.values(), "theta"), (fitted.distance, "distance")):
        assert_allclose(computed, np.reshape([float(case["fits"][name][key]) for case in CASES], (2, 3)), rtol=1e-11)
    assert not fitted.on_boundary.any()


LINE, RATES = np.linspace(0, 1, 3001)[:, None], np.geomspace(1e-6, 60, 3000)[:, None]
SIZES, MEANS = (grid.reshape(-1, 1) for grid in np.meshgrid(np.geomspace(0.02, 1e3, 80), np.geomspace(0.02, 60, 200)))
WEIGHTS = np.tile(np.linspace(0, 1, 80), 200)[:, None]
# Each model, its cell probabilities by SciPy, a dense grid of its parameters, and the number of samples.
SCANS = {
    "poisson": (Poisson(), lambda rate: masses(stats.poisson(rate)), [RATES], 10_000),
    "geometric": (Geometric(start=0), lambda p: masses(stats.nbinom(1, p)), [LINE[1:]], 2000),
    "binomial": (Binomial(n=12), lambda p: masses(stats.binom(12, p)), [LINE], 2000),
    "negative binomial": (
        NegativeBinomial(),
        lambda r, p: masses(stats.nbinom(r, p)),
        [SIZES, SIZES / (SIZES + MEANS)],
        150,
    ),
    "zero-inflated": (
        ZERO_INFLATED,
        lambda w, rate: w * np.eye(8)[0] + (1 - w) * masses(stats.poisson(rate)),
        [WEIGHTS, MEANS],
        500,
    ),
}


@pytest.mark.parametrize("h", [0.5, 1, 4])
@pytest.mark.parametrize("name", SCANS)
def test_no_dense_scan_beats_the_fit_on_contaminated_samples(name, h):
    model, cells, grid, count = SCANS[name]
    counts, q = contaminated(count, seed=int(2 * h)), cells(*grid)
    fitted = fit(Histogram(counts, EDGES), model, h)
    scanned = np.concatenate([distances(part, q, h).min(-1) for part in np.array_split(counts, 10)])
    assert (fitted.distance <= scanned + 1e-12).all()
    inside = np.flatnonzero(~fitted.on_boundary)[:200]
    fitted_q = cells(*(value[inside, None] for value in fitted.params.values()))
    assert_allclose(np.diag(distances(counts[inside], fitted_q, h)), fitted.distance[inside], rtol=1e-9)


@pytest.mark.parametrize(("h", "rate"), [(1, 0.36367), (0.5, 0.38287)])
@pytest.mark.parametrize("outlier", [91, 10**9])
def test_an_outlier_is_ignored_and_costs_few_cells(outlier, h, rate):
    fitted = fit(np.repeat([0, 1, 2, outlier], [23, 7, 3, 1]), "poisson", h)
    assert fitted.params["rate"] == pytest.approx(rate, abs=5e-6)
    assert fitted.histogram.counts.size < 20


def test_the_distance_keeps_its_digits_at_a_huge_rate():
    fitted = fit([10**11], Poisson())
    with mpmath.workdps(40):
        x = mpmath.mpf(10**11)
        mass = mpmath.exp(x * mpmath.log(x) - x - mpmath.loggamma(x + 1))
        assert fitted.distance == pytest.approx(float(2 * (1 - mpmath.sqrt(mass)) ** 2 + 1 - mass), abs=1e-11)
    assert fitted.params["rate"] == pytest.approx(1e11, rel=1e-8)
    assert np.isnan(fitted.stderr["rate"])


def test_the_larger_of_two_far_clusters_wins():
    sample = np.r_[np.random.default_rng(0).poisson(5000, 400), 0, 0, 1]
    assert fit(sample, Poisson).params["rate"] == pytest.approx(5000, abs=15)


@pytest.mark.parametrize(
    ("counts", "model", "value", "distance"),
    [
        ([12, 0, 0, 1, 2, 2, 1, 2], Poisson(), 0, 4 - 4 * np.sqrt(0.6)),
        ([0, 0, 0, 0, 0, 0, 0, 5], Poisson(), np.inf, 0),
        ([0, 0, 0, 0, 0, 0, 0, 5], Geometric(), 0, 0),
        ([0, 5, 0, 0, 0, 0, 0, 0], Geometric(), 1, 0),
        ([0, 0, 0, 0, 5, 0, 0, 0], Binomial(n=4), 1, 0),
    ],
)
def test_a_minimum_on_the_boundary_is_exact_and_flagged(counts, model, value, distance):
    fitted = fit(Histogram(counts, EDGES), model, h=1)
    assert list(fitted.params.values()) == [value]
    assert fitted.distance == pytest.approx(distance, abs=1e-14)
    assert fitted.on_boundary
    assert np.isnan(*fitted.stderr.values())
    assert "boundary" in repr(fitted)


def test_a_fit_that_is_only_approached_along_a_ridge_is_flagged():
    underdispersed = cell_probabilities(Binomial(10, 0.4), EDGES)
    fitted = fit(underdispersed, NegativeBinomial())
    assert fitted.on_boundary
    assert fitted.distance == pytest.approx(fit(underdispersed, Poisson()).distance, abs=1e-5)


@pytest.mark.parametrize(
    ("model", "law", "truth", "edges"),
    [
        (NegativeBinomial(), stats.nbinom(2.5, 0.3), [2.5, 0.3], [0, 1, 3, 4, 8, 15, np.inf]),
        (NegativeBinomial(r=3), stats.nbinom(3, 0.3), [0.3], [0, 0.5, 3.5, 9, np.inf]),
        (Binomial(n=2000), stats.binom(2000, 0.3), [0.3], [0, 580, 600, 601, 620, 2001]),
        (derive.Bernoulli(), stats.bernoulli(0.2), [0.2], [0, 1, 2]),
        (Poisson("2*a + 1"), stats.poisson(901), [450], [0, 880, 900, 901, 930, np.inf]),
        (Geometric(start=-3), stats.geom(0.4, -4), [0.4], [-3, -2, 0, 2, np.inf]),
        (Normal(), stats.norm(1e6, 0.7), [1e6, 0.7], [-np.inf, *(1e6 + np.arange(-2, 2)), np.inf]),
        (Normal(), stats.norm(0, 3e-9), [0, 3e-9], [-np.inf, -4e-9, -1e-9, 2e-9, 5e-9, np.inf]),
        (derive.LogNormal(), stats.lognorm(0.5, scale=np.exp(20)), [20, 0.5], [0, 2e8, 4e8, 6e8, 1e9, np.inf]),
        (derive.Gamma(), stats.gamma(3, scale=2), [3, 0.5], [0, 2, 5, 9, np.inf]),
        (derive.InverseGaussian(), stats.invgauss(1e-3, scale=5e3), [5, 5e3], [0, 4.8, 5, 5.1, 5.3, np.inf]),
    ],
)
def test_a_population_in_the_model_gives_back_its_parameters(model, law, truth, edges):
    cuts = np.ceil(edges) - 1 if model.discrete else np.array(edges)
    fitted = fit(Histogram(np.diff(law.cdf(cuts)), edges), model)
    assert_allclose(list(fitted.params.values()), truth, rtol=1e-8, atol=1e-17)
    assert not fitted.on_boundary


def test_a_raw_continuous_sample_is_fitted_robustly():
    fitted = fit(np.r_[np.random.default_rng(0).normal(10, 2, 2000), [1e6] * 10], Normal())
    assert fitted.params == pytest.approx({"mean": 10, "sd": 2}, abs=0.12)


def test_mass_beyond_the_edges_counts_as_empty_cells():
    counts = np.array([0, 4, 7, 3, 0])

    def distance(rate):
        law = stats.poisson(rate)
        return distances(counts, np.array([law.cdf(1), *law.pmf([2, 3, 4]), law.sf(4)]), 0.5)

    expected = optimize.minimize_scalar(distance, bounds=(1, 6), options={"xatol": 1e-10})
    assert fit(Histogram(counts[1:-1], [2, 3, 4, 5]), Poisson()).params["rate"] == pytest.approx(expected.x, rel=1e-6)


def test_standard_errors_match_the_spread_under_a_wrong_model():
    population = cell_probabilities(Mixture([0.5, 0.5], [Poisson(4), Geometric(0.2, 0)]), EDGES)
    fitted = fit(Histogram(np.random.default_rng(0).multinomial(2000, population.counts, 4000), EDGES), Poisson())
    assert fitted.stderr["rate"].mean() == pytest.approx(fitted.params["rate"].std(), rel=0.04)


def test_a_fit_pickles_and_an_empty_batch_is_empty():
    fitted = fit([0, 1, 1, 2, 5], Poisson())
    assert pickle.loads(pickle.dumps(fitted)).stderr == fitted.stderr
    assert fit(Histogram(np.empty((0, 8)), EDGES), Poisson()).params["rate"].shape == (0,)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Histogram([1, 2], [0, 1]), "2 edges make 1 cells"),
        (lambda: Histogram([1, -2], [0, 1, 2]), r"counts\[1\] is -2"),
        (lambda: Histogram([1, np.nan], [0, 1, 2]), "missing"),
        (lambda: Histogram([[1, 2], [0, 0]], [0, 1, 2]), "total"),
        (lambda: Histogram([1, 2], [0, 2, 2]), "increase"),
        (lambda: Histogram([[1], [2, 3]], [0, 1]), "rectangular"),
        (lambda: fit([], Poisson()), "one list"),
        (lambda: fit([0.2, 0.8], Poisson()), "whole numbers"),
        (lambda: fit([1, np.inf], Poisson()), "finite"),
        (lambda: fit([1, 2], Poisson(), h=0), "h must"),
        (lambda: fit([1, 2], "poison"), "Poisson"),
        (lambda: fit([1, 2], stats.poisson), "A model is"),
        (lambda: fit([1, 2], Binomial("n/2")), "must be an integer"),
        (lambda: fit([1, 2], "Dirichlet([a, b])"), "one variable"),
        (lambda: fit([1, 2], Mixture([1 / 16] * 16, [Poisson(f"r{j}") for j in range(16)])), "16 free parameters"),
        (lambda: fit({"a": 1}, Poisson()), "real numbers"),
        (lambda: fit({1: -1}, Poisson()), "not negative"),
        (lambda: fit([1, 2], Poisson(), divergence="helinger"), "one of"),
        (lambda: fit([1, 2], Poisson(), divergence=-2), "empty cell"),
        (lambda: fit([1, 2], Poisson(), divergence="abs(x - 1)"), "second derivative"),
        (lambda: fit([1, 2, 10**9], Poisson(), divergence="kl"), "too improbable"),
        (lambda: fit(Histogram([1, 2], [0, 1, np.inf]), NegativeBinomial()), "too few"),
        (lambda: cell_probabilities(Poisson(), EDGES), "free parameter"),
    ],
)
def test_refusals_name_their_cause(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
