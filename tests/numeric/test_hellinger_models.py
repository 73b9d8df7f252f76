"""Every kind of model, against SciPy's distributions and optimisers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from closedform.derive import Density, Mixture, Normal, Poisson
from closedform.families import FAMILIES, Family
from closedform.numeric import Histogram, fit

pytestmark = pytest.mark.filterwarnings("error")


class Kumaraswamy:
    def __init__(self, a, b):
        self.cdf = lambda x: 1 - np.exp(special.xlog1py(b, -(np.clip(x, 0, 1) ** a)))
        self.ppf = lambda level: (-np.expm1(np.log1p(-level) / b)) ** (1 / a)


class VonMises:
    def __init__(self, loc, kappa):
        law = stats.vonmises(kappa, loc)
        self.cdf, self.ppf = lambda x: law.cdf(np.clip(x, -np.pi, np.pi)) - law.cdf(-np.pi), law.ppf


LOCATED = [(3, 2), (1e6, 1), (2e-6, 1e-6)]
# Each family in SciPy, and members of it at ordinary and extreme places.
LAWS = {
    "Normal": (stats.norm, LOCATED),
    "Laplace": (stats.laplace, LOCATED[1:]),
    "Cauchy": (stats.cauchy, LOCATED[1:]),
    "Gumbel": (stats.gumbel_r, LOCATED[1:]),
    "Logistic": (stats.logistic, LOCATED[1:]),
    "StudentT": (stats.t, [(3, 10, 2)]),
    "LogNormal": (lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu)), [(13.8, 1e-6), (-14, 2)]),
    "Exponential": (lambda rate: stats.expon(scale=1 / rate), [(1e6,), (1e-6,)]),
    "Gamma": (lambda shape, rate: stats.gamma(shape, scale=1 / rate), [(1e12, 1e6), (0.2, 1e6)]),
    "InverseGamma": (lambda shape, scale: stats.invgamma(shape, scale=scale), [(1e12, 1e18), (2, 1e-6)]),
    "ChiSquared": (stats.chi2, [(1e6,), (0.3,)]),
    "Beta": (stats.beta, [(0.2, 0.3), (2, 1e9)]),
    "Kumaraswamy": (Kumaraswamy, [(2, 3), (2, 1e12)]),
    "Uniform": (lambda low, high: stats.uniform(low, high - low), [(1e6 - 1, 1e6 + 1), (1e-6, 3e-6)]),
    "Weibull": (lambda shape, scale: stats.weibull_min(shape, scale=scale), [(1e6, 1e6), (0.7, 1e-6)]),
    "Frechet": (lambda shape, scale: stats.invweibull(shape, scale=scale), [(1e6, 1e6), (0.7, 1e-6)]),
    "Rayleigh": (lambda scale: stats.rayleigh(scale=scale), [(1e-6,)]),
    "HalfNormal": (lambda scale: stats.halfnorm(scale=scale), [(1e6,)]),
    "Maxwell": (lambda scale: stats.maxwell(scale=scale), [(2,)]),
    "Nakagami": (lambda m, omega: stats.nakagami(m, scale=omega**0.5), [(2.5e11, 1e12), (1, 1e-12)]),
    "Pareto": (lambda scale, shape: stats.pareto(shape, scale=scale), [(1e6, 1e6), (1e-6, 1)]),
    "Lomax": (lambda shape, scale: stats.lomax(shape, scale=scale), [(1, 1e6), (3, 1e-6)]),
    "InverseGaussian": (lambda mean, shape: stats.invgauss(mean / shape, scale=shape), [(1e6, 1e14), (1e-6, 1e-6)]),
    "VonMises": (VonMises, [(-1, 20)]),
    "Bernoulli": (stats.bernoulli, [(0.3,)]),
    "Binomial": (stats.binom, [(30, 0.6), (10**4, 1 - 3e-4)]),
    "Poisson": (stats.poisson, [(1e6,)]),
    "Geometric": (stats.geom, [(1e-6,)]),
    "NegativeBinomial": (stats.nbinom, [(3, 0.4), (2, 1e-9)]),
}


def cells(law, edges, discrete):
    return np.diff(law.cdf(edges[1:-1] - discrete), prepend=0, append=1).clip(0)


def test_every_family_is_swept():
    assert LAWS.keys() == {name for name, kind in FAMILIES.items() if issubclass(kind, Family)}


@pytest.mark.parametrize(("name", "truth"), [(name, truth) for name, (_, each) in LAWS.items() for truth in each])
def test_a_population_gives_back_all_its_parameters(name, truth):
    law, discrete = LAWS[name][0](*truth), FAMILIES[name].discrete
    edges = np.r_[-np.inf, np.unique(law.ppf(np.linspace(0.03, 0.9, 8))) + discrete, np.inf]
    fitted = fit(Histogram(cells(law, edges, discrete), edges), name)
    assert_allclose(list(fitted.params.values()), truth, rtol=2e-5 if max(truth) >= 1e6 else 1e-8)
    assert fitted.distance < 1e-13
    assert (fitted.search, fitted.converged, fitted.on_boundary) == ("dense", True, False)


def bumpy(count, m):
    """Samples from three bumps, which give a simple model several minima."""
    rng = np.random.default_rng(0)
    bumps = special.softmax(
        -(((np.arange(m) - rng.uniform(0, m, (count, 3, 1))) / rng.lognormal(size=(count, 3, 1))) ** 2), -1
    )
    return rng.multinomial(rng.integers(8, 80, count), (rng.dirichlet([2, 1, 0.4], count)[..., None] * bumps).sum(1))


PLACES, SPREADS, SHARES = np.linspace(0.05, 11, 220), np.geomspace(0.03, 60, 60), np.linspace(0, 1, 201)
SCANS = {
    "Normal": (stats.norm, PLACES, SPREADS),
    "Gamma": (lambda mean, sd: stats.gamma((mean / sd) ** 2, scale=sd**2 / mean), PLACES, SPREADS),
    "Uniform": (stats.uniform, PLACES, PLACES),
    "Pareto": (lambda scale, shape: stats.pareto(shape, scale=scale), PLACES, SPREADS),
    "Binomial": (stats.binom, np.arange(1, 40), SHARES),
}


@pytest.mark.parametrize("name", SCANS)
def test_no_dense_scan_beats_a_fit_of_two_parameters(name):
    (law, *grid), discrete = SCANS[name], FAMILIES[name].discrete
    edges = np.r_[0:10, np.inf] if discrete else np.array([-np.inf, 1, 1.5, 2.2, 3, 3.5, 4.5, 6, 7, 9, np.inf])
    q, counts = cells(law(*(axis.reshape(-1, 1) for axis in np.meshgrid(*grid))), edges, discrete), bumpy(40, 10)
    p = counts / counts.sum(-1, keepdims=True)
    scanned = (2 - 4 * np.sqrt(p) @ np.sqrt(q).T + np.where(p > 0, 2, 1) @ q.T).min(-1)
    assert (fit(Histogram(counts, edges), name).distance <= scanned + 1e-9).all()


def test_a_support_that_ends_on_an_edge_is_exact_and_flagged():
    fitted = fit(Histogram([0, 6, 5, 6, 0], [0, 1.1, 2.1, 3.1, 4.1, 5]), "Uniform(a, a + w)", h=1)
    assert fitted.params["a"] == 1.1
    assert fitted.params["w"] == pytest.approx(3, abs=1e-15)
    assert fitted.on_boundary


def test_a_small_basin_beside_a_plateau_is_not_jumped():
    assert fit(Histogram([0, 0, 49, 1], [4.5, 6, 7, 9, np.inf]), "Uniform").distance < 1e-12


def test_a_mixture_of_normal_laws_comes_back_in_order_and_says_how_it_was_found():
    edges = np.r_[-np.inf, 1e6 + np.linspace(-2, 6, 13), np.inf]
    shares = 0.3 * cells(stats.norm(1e6 + 4, 0.5), edges, False) + 0.7 * cells(stats.norm(1e6, 1), edges, False)
    fitted = fit(Histogram(shares, edges), Mixture(["w", "1 - w"], [Normal("a", "s"), Normal("b", "t")]))
    assert fitted.params == pytest.approx({"w": 0.7, "a": 1e6, "s": 1, "b": 1e6 + 4, "t": 0.5}, abs=1e-7)
    assert fitted.search == "sampled"
    assert 1 < fitted.hits <= fitted.starts
    assert "a better fit may exist" in repr(fitted)


def test_weights_that_add_to_one_lose_a_degree_of_freedom_and_have_errors_that_cancel():
    edges = np.r_[0:30, np.inf]
    shares = [0.5, 0.3, 0.2] @ cells(stats.poisson([[1], [7], [20]]), edges, True)
    fitted = fit(Histogram(np.rint(1e9 * shares), edges), "Mixture([a, b, c], [Poisson(r), Poisson(s), Poisson(t)])")
    assert fitted.params == pytest.approx({"a": 0.5, "b": 0.3, "c": 0.2, "r": 1, "s": 7, "t": 20}, rel=1e-6)
    assert fitted.cell_model.df == 30 - 1 - 5
    assert fitted.covariance[:3, :3].sum() == pytest.approx(0, abs=1e-9 * fitted.covariance[0, 0])


@pytest.mark.parametrize(("rate", "of"), [("a*b", np.multiply), ("a - b", np.subtract)])
def test_parameters_that_the_data_cannot_tell_apart_are_flagged(rate, of):
    fitted = fit([0, 1, 1, 2, 3, 3, 5], Poisson(rate))
    assert of(*fitted.params.values()) == pytest.approx(fit([0, 1, 1, 2, 3, 3, 5], Poisson).params["rate"])
    assert fitted.on_boundary


@pytest.mark.parametrize(
    ("arguments", "law", "truth"),
    [
        (("x**(a - 1)*exp(-b*x)", "x", (0, "oo"), ["a > 0", "b > 0"]), stats.gamma(0.4, scale=1e-6), [0.4, 1e6]),
        (("exp(-abs(x - m))", "x", ("-oo", "oo")), stats.laplace(1e3), [1e3]),
        (("x**(-s)", "x", (1, "oo"), ["x integer", "s > 1"]), stats.zipf(1.5), [1.5]),
        (("1", "x", ("a", "b"), ["x integer"]), stats.randint(3, 40), [3, 39]),
    ],
)
def test_a_users_own_density_is_integrated_or_summed_over_the_cells(arguments, law, truth):
    model = Density(*arguments)
    edges = np.r_[-np.inf, np.unique(law.ppf(np.linspace(0.1, 0.9, 7))) + model.discrete, np.inf]
    fitted = fit(Histogram(cells(law, edges, model.discrete), edges), model)
    assert_allclose(list(fitted.params.values()), truth, rtol=1e-8)


def test_a_categorical_law_is_fitted_on_the_numbers_of_its_categories():
    fitted = fit({1: 9, 2: 42, 3: 49}, "Categorical([t**2, 2*t*(1 - t), (1 - t)**2])")
    assert (fitted.params["t"], fitted.mle["t"], fitted.cell_model.df) == pytest.approx((0.3, 0.3, 1))
    assert fitted.stderr["t"] == pytest.approx(np.sqrt(0.3 * 0.7 / 200))


def test_a_minimum_on_a_curved_boundary_is_found_and_flagged():
    edges, counts = np.linspace(-1, 1, 7), np.array([1, 3, 5, 8, 12, 19])

    def distance(angle):
        q = np.diff(edges + np.cos(angle) * edges**2 / 4 + np.sin(angle) * edges**3 / 6)
        return 2 * ((np.sqrt(counts / counts.sum()) - np.sqrt(q / q.sum())) ** 2).sum()

    expected = optimize.minimize_scalar(distance, bounds=(-1.5, 1.5), options={"xatol": 1e-9})
    fitted = fit(Histogram(counts, edges), Density("1 + a*x + b*x**2", "x", (-1, 1), ["a**2 + b**2 < 1/4"]))
    assert fitted.distance == pytest.approx(expected.fun, abs=1e-10)
    assert fitted.on_boundary


def test_a_density_with_no_closed_normaliser_agrees_with_a_direct_search():
    counts, x = np.array([3, 12, 20, 14, 6, 1, 1]), np.arange(100)

    def distance(logs):
        q = special.softmax(x * logs[0] - np.exp(logs[1]) * special.gammaln(x + 1))
        return 2 * ((np.sqrt(counts / counts.sum()) - np.sqrt(np.r_[q[:6], q[6:].sum()])) ** 2).sum()

    expected = optimize.minimize(distance, [1, 0], method="Nelder-Mead", tol=1e-10)
    model = Density("a**x/factorial(x)**b", "x", (0, "oo"), ["x integer", "a > 0", "b > 0"])
    fitted = fit(Histogram(counts, [*range(7), np.inf]), model)
    assert_allclose(list(fitted.params.values()), np.exp(expected.x), rtol=1e-6)
    assert fitted.distance == pytest.approx(expected.fun, abs=1e-12)
