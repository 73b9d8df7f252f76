import itertools
import math

import numpy as np
import pytest
from scipy import integrate, stats

from closedform import InputError, derive, numeric
from closedform.numeric.studies.populations import default_edges

EDGES = [*range(8), math.inf]


def near(entry, value):
    return abs(entry.mean - value) <= 4 * entry.error


def test_a_hellinger_study_agrees_with_a_sum_over_all_samples():
    """Binomial(2, p) against a fixed model, on every sample of 6, each fitted by a plain scan."""
    population, n, h = np.array([0.5, 0.1, 0.4]), 6, 0.7
    grid = np.linspace(0, 1, 20_001)
    q, fixed = stats.binom.pmf(np.arange(3), 2, grid[:, None]), stats.binom.pmf(np.arange(3), 2, 0.2)
    expected = np.zeros(2)
    for counts in (c for c in itertools.product(range(n + 1), repeat=3) if sum(c) == n):
        p = np.divide(counts, n)
        distances = [2 * np.where(p > 0, (p**0.5 - g**0.5) ** 2, h * g).sum(-1).min() for g in (q, fixed)]
        expected += stats.multinomial.pmf(counts, n, population) * np.array(distances)
    cells = numeric.Histogram(10 * population, range(4))
    study = numeric.simulate_hellinger(cells, ["Binomial(2, p)", "Binomial(2, 0.2)"], n=n, h=h, replications=4000)
    assert near(study.entry("distance to first Binomial"), expected[0])
    assert near(study.entry("distance to second Binomial"), expected[1])


def test_one_continuous_model_on_default_cells():
    study = numeric.simulate_hellinger({"lamps": "Exponential(0.01)"}, "Exponential", n=2000, h=1, goodness="chi2")
    assert study.entry("rate of Exponential").limit == pytest.approx(0.01, rel=1e-8)
    assert near(study.entry("rejects Exponential", population="lamps"), 0.05)
    assert near(study.entry("distance to Exponential"), 6 / (2 * 2000))  # 2nD is χ² with 8 - 2 degrees of freedom.


def test_the_parts_of_a_mixture_keep_their_names_from_sample_to_sample():
    population, model = "Mixture([0.3, 0.7], [Poisson(1), Poisson(6)])", "Mixture([w, 1 - w], [Poisson(a), Poisson(b)])"
    study = numeric.simulate_hellinger(population, model, n=1000, h=0.5, replications=20)
    assert [study.entry(f"{name} of Mixture").mean for name in "wab"] == pytest.approx([0.3, 1, 6], rel=0.1)


def test_infinite_estimates_and_missing_statistics_are_counted_and_said():
    study = numeric.simulate_hellinger("Poisson(2)", ["Poisson", "Poisson(2)"], [0, 1, 2, 3, math.inf], n=1, h=1)
    all_in_the_last_cell = 1 - study.entry("rate of first Poisson").count / 1000
    assert all_in_the_last_cell == pytest.approx(stats.poisson.sf(2, 2), abs=0.06)
    assert study.entry("HI").count == 0 and study.entry("undecided").mean == 1
    assert all(words in str(study) for words in ("not finite, left out", "Nested", "on a boundary"))


@pytest.mark.parametrize(
    ("law", "cdf"),
    [
        (derive.LogNormal(0, 0.5), stats.lognorm(0.5).cdf),
        (derive.Normal(1e9, 1e-3), stats.norm(1e9, 1e-3).cdf),
        (derive.Cauchy(0, 1e-12), stats.cauchy(0, 1e-12).cdf),
        (derive.Beta(0.1, 0.1), stats.beta(0.1, 0.1).cdf),
        (derive.Poisson(1e6), lambda edges: stats.poisson(1e6).cdf(np.minimum(edges - 1, 1e7))),
    ],
)
def test_default_cells_are_about_equally_likely(law, cdf):
    assert np.diff(cdf(default_edges(law))) == pytest.approx(np.full(8, 1 / 8), abs=0.025)


@pytest.mark.parametrize(("start", "weight"), [(1, 0.488995), (0, 0.549963)])
def test_the_equidistant_weight(start, weight):
    parts, models = (derive.Poisson(4), derive.Geometric(0.2, start)), ("Poisson", derive.Geometric(start=start))
    assert numeric.equidistant_weight(*parts, *models, EDGES) == pytest.approx(weight, abs=5e-7)
    with pytest.raises(InputError, match="nearer"):
        numeric.equidistant_weight("Poisson(4)", "Poisson(5)", *models, EDGES)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"populations": "Poisson"}, "free parameter"),
        ({"populations": [0.2, 0.8]}, "A population is"),
        ({"populations": []}, "populations is empty"),
        ({"populations": ["Poisson(4)"] * 2}, "twice"),
        ({"populations": numeric.Histogram([1, 2], [0, 1, 2]), "edges": [0, 2, 3]}, "other cells"),
        ({"models": ["Poisson"] * 3}, "not 3"),
        ({"n": [20, 0]}, "n must be"),
        ({"n": math.nan}, "n must be"),
        ({"n": range(1, 10**12)}, "limit"),
        ({"h": 0}, "h must be"),
        ({"goodness": "exact"}, "goodness"),
    ],
)
def test_a_bad_hellinger_design_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        numeric.simulate_hellinger(**{"populations": "Poisson(4)", "models": "Poisson"} | change)


def test_one_group_agrees_with_an_integral_over_the_t_statistic():
    """With k = 1 both factors are functions of t, which has a noncentral t distribution."""
    n, shift, t = 8, 0.4, np.linspace(-8, 20, 561)
    density, df = stats.nct.pdf(t, n - 1, shift * math.sqrt(n)), n - 1

    def under_g(g):
        return (1 + n * g) ** -0.5 * (1 + t**2 / (1 + n * g) / df) ** (-n / 2) * stats.invgamma.pdf(g, 0.5, scale=0.5)

    jzs = integrate.quad_vec(under_g, 0, np.inf)[0] * (1 + t**2 / df) ** (n / 2)
    fractional = (1 + t**2 / df) ** (n / 2 - 1) * math.gamma(df / 2) / math.gamma(n / 2) / math.sqrt(math.pi)
    study = numeric.simulate_common_mean(1, n, 9, 1e9 + 3 * shift, mu0=1e9, replications=2000)
    for method, factor in (("DB", jzs), ("fractional", fractional)):
        assert near(study.entry(f"log B21, {method}"), np.trapezoid(density * np.log(factor), t))
        assert near(study.entry(f"P(null), {method}"), np.trapezoid(density / (1 + factor), t))
        assert near(study.entry(f"favours alternative, {method}"), np.trapezoid(density * (factor > 1), t))


def test_unequal_groups_agree_with_raw_samples():
    rng, sizes, variances = np.random.default_rng(2), [3, 12], [0.25, 16]
    groups = [rng.normal(0.6, math.sqrt(v), (600, n)) for n, v in zip(sizes, variances, strict=True)]
    means, spreads = np.transpose([g.mean(1) for g in groups]), np.transpose([g.var(1, ddof=1) for g in groups])
    raw = numeric.common_mean(n=sizes, mean=means, variance=spreads, mu0=0).log_bf_db
    entry = numeric.simulate_common_mean(n=[sizes], variance=[variances], mu=0.6, replications=600).entry("log B21, DB")
    assert abs(entry.mean - raw.mean()) < 4 * math.sqrt(2) * entry.error


def test_lists_are_repeated_over_the_groups():
    study = numeric.simulate_common_mean([2, 4], [2, [3, 4]], 4, mu0=10, replications=2)
    assert study.levels("n") == [(2, 2), (3, 4), (2, 2, 2, 2), (3, 4, 3, 4)]
    assert study.levels("mu") == [10, 10.5, 11, 12, 13]
    assert {entry.mean for entry in study.where("favours alternative, fractional", n=[2, 2])} == {0}
    with pytest.raises(InputError, match="20 entries match"):
        study.entry("methods disagree")


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"n": 1}, "n must be"),
        ({"k": 3, "n": [[5, 6]]}, "do not fit 3 groups"),
        ({"variance": [[1, 0]]}, "variance must be positive"),
        ({"mu": [0, math.inf]}, "mu must be"),
        ({"k": 10**9}, "k must be"),
    ],
)
def test_a_bad_common_mean_design_is_refused(design, message):
    with pytest.raises(InputError, match=message):
        numeric.simulate_common_mean(**design)
