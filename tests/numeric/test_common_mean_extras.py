"""One-sided tests, the posterior, the classical check, data frames and the wording."""

import pickle

import mpmath
import numpy as np
import pytest
from scipy import integrate, stats

from closedform import InputError
from closedform.numeric import common_mean
from closedform.numeric.bayes import mean_prior, tails
from closedform.papers.common_mean_recomputation import figures
from closedform.papers.cross_checks import common_mean_prior

LABS = {"n": np.array([12, 15, 7]), "mean": np.array([62.3, 60.3, 59.5]), "variance": np.array([12.986, 7.84, 33.4])}


@pytest.mark.parametrize(
    "data",
    [
        {"n": 300, "mean": [0, 100], "variance": [1e-4, 1.01e-4], "mu0": 50},
        {"n": [1000, 5], "mean": [1, 1.2], "sd": 1, "mu0": 0, "alternative": "less"},
        {"n": [10**9, 50], "mean": [0.7, 0.3], "sd": 1, "mu0": 2e4, "level": 0.5},
        {"samples": [1e9 + np.sin(np.arange(40)) / 1000], "mu0": 1e9, "alternative": "greater"},
    ],
    ids=["two narrow modes", "the wrong side", "log B of 1e10", "samples at an offset"],
)
def test_factors_and_posterior_against_mpmath(data):
    result = common_mean(**data)
    found = [figure for figure in figures(result) if not isinstance(figure, str)]
    assert len(found) == 6 and all(figure.digits >= max(figure.required, 10) for figure in found), found
    assert abs(result.log_bf_db - mpmath.mpf(found[0].reference)) <= result.error_db


@pytest.mark.parametrize(("side", "alternative"), [(1, "greater"), (-1, "less")])
def test_one_group_on_one_side_is_the_noncentral_t_under_half_a_cauchy(side, alternative):
    def likelihood(effect):
        return 2 * stats.cauchy.pdf(effect) * stats.nct.pdf(0.56 * 20**0.5, 19, side * effect * 20**0.5)

    expected = integrate.fixed_quad(likelihood, 0, 2.5 if side > 0 else 1, n=60)[0] / stats.t.pdf(0.56 * 20**0.5, 19)
    result = common_mean(n=20, mean=0.56, variance=1, mu0=0, alternative=alternative)
    assert result.log_bf_db == pytest.approx(np.log(expected), abs=1e-8)


@pytest.mark.parametrize("seed", range(12))
def test_the_two_sides_make_the_whole(seed):
    rng = np.random.default_rng(seed)
    k = rng.integers(1, 5)
    data = {
        "n": rng.choice([2, 2, 3, 20], k),
        "mean": rng.normal(size=k),
        "sd": 10 ** rng.uniform(-4, 1, k),
        "mu0": 0.1,
    }
    whole, above, below = (common_mean(**data, alternative=each) for each in ("two-sided", "greater", "less"))
    shares = np.exp(np.array([above.log_bf_db, below.log_bf_db]) - whole.log_bf_db) / 2
    assert shares.sum() == pytest.approx(1, abs=1e-10)
    assert shares @ [above.posterior_mean, below.posterior_mean] == pytest.approx(whole.posterior_mean, abs=1e-9)
    assert below.credible_interval[1] < 0.1 < above.credible_interval[0]


def test_one_pair_has_a_posterior_mean():
    result = common_mean(n=2, mean=1, sd=1, mu0=-3)
    angles, weights = np.polynomial.legendre.leggauss(600)
    mu = np.tan(angles * np.pi / 2)
    masses = result.posterior_density(mu) * (1 + mu**2) * weights * np.pi / 2
    assert (masses.sum(), masses @ mu) == pytest.approx((1, result.posterior_mean), abs=1e-9)
    low, high = result.credible_interval
    assert integrate.fixed_quad(result.posterior_density, low, high, n=400)[0] == pytest.approx(0.95, abs=1e-8)


def test_the_prior_is_cauchy_and_is_cut_for_one_side():
    scale = np.average(LABS["n"] / (LABS["n"] - 1) / LABS["variance"], weights=LABS["n"]) ** -0.5
    expected = stats.cauchy.pdf([58, 61], 59.5, scale)
    assert common_mean(**LABS, mu0=59.5).prior_density([58, 61]) == pytest.approx(expected)
    assert common_mean(**LABS, mu0=59.5, alternative="less").prior_density([58, 61]) == pytest.approx(expected * [2, 0])


@pytest.mark.parametrize(("n", "roots"), [([2], [1]), ([3], [1]), ([10**6], [1e3]), ([2, 1000], [0.01, 30])])
def test_the_inner_rule_keeps_its_stated_error(n, roots):
    distances = np.append(np.exp(np.arange(-7, 9, 2.3)), 1e-14)
    rows = [np.tile(np.array(each, dtype=float), (len(distances), 1)) for each in (n, np.zeros(len(n)), roots)]
    rates = [sum(n) * root**2 / (2 * size) for size, root in zip(n, roots, strict=True)]
    expected = [float(common_mean_prior.mean_prior(n, rates, distance, 1e-14)) for distance in distances]
    computed = mean_prior.mean_prior(0 * distances, distances, *rows)
    assert computed == pytest.approx(expected, rel=mean_prior.MEAN_PRIOR_ERROR, abs=0)


def test_the_extras_of_a_batch_are_those_of_its_data_sets():
    means, nulls = np.array([[0, 1.0], [50, 0], [2, 2]]), np.array([[0.5], [-40]])
    batch = common_mean(n=[2, 9], mean=means, sd=0.3, mu0=nulls, alternative="greater")

    def extras(result):
        check = result.classical
        ends = result.posterior_quantile([0.025, 0.975])
        assert ends == pytest.approx(np.array(result.credible_interval))
        return np.array([result.posterior_mean, *ends, check.estimate, check.log_pvalue, result.groups_conflict])

    together = extras(batch)
    for row, column in np.ndindex(2, 3):
        single = common_mean(n=[2, 9], mean=means[column], sd=0.3, mu0=nulls[row, 0], alternative="greater")
        assert together[:, row, column] == pytest.approx(extras(single))


def test_a_result_keeps_its_own_copy_of_the_data():
    data = {name: values.astype(float) for name, values in LABS.items()}
    result, expected = common_mean(**data, mu0=59.5), repr(common_mean(**LABS, mu0=59.5))
    for values in data.values():
        values += 1
    assert repr(pickle.loads(pickle.dumps(result))) == expected
    assert result.against([60, 61]).log_bf_db == pytest.approx(common_mean(**LABS, mu0=[60, 61]).log_bf_db)


def test_prior_odds_change_only_the_probability():
    result = common_mean(n=20, mean=0.56, variance=1, mu0=0, prior_odds=0.25)
    assert result.posterior_null == pytest.approx(1 / (1 + 0.25 * np.exp(0.84427054084667)))
    certain = common_mean(n=10**4, mean=1, variance=1, mu0=0)
    assert certain.posterior_null > 0 and certain.log_posterior_null == -certain.log_bf_db


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_the_classical_check_against_scipy(alternative):
    rng = np.random.default_rng(3)
    samples = [rng.normal(0.2, sd, size) for sd, size in ((1, 2), (3, 8), (0.5, 30))]
    check = common_mean(samples, mu0=0.1, alternative=alternative).classical
    fisher = stats.combine_pvalues([stats.ttest_1samp(x, 0.1, alternative=alternative).pvalue for x in samples])
    assert (check.fisher_statistic, check.pvalue) == pytest.approx(tuple(fisher), rel=1e-12)
    weights = np.array([stats.sem(x) ** -2 for x in samples])
    shares = weights / weights.sum()
    assert check.estimate == pytest.approx(shares @ list(map(np.mean, samples)))
    assert check.stderr**2 == pytest.approx((1 + 4 * shares * (1 - shares) @ [1, 1 / 7, 1 / 29]) / weights.sum())


@pytest.mark.parametrize(("t", "df"), [(3, 4), (33, 1e6), (36, 1e6), (60, 999), (1e60, 5), (1e100, 1), (1e3, 1e4)])
def test_a_t_tail_never_underflows(t, df):
    with mpmath.workdps(40):
        x = df / (df + mpmath.mpf(t) ** 2)
        rest = mpmath.quad(lambda y: mpmath.exp(-y) / mpmath.sqrt(1 - x * mpmath.exp(-2 * y / df)), [0, 1, 10, 90])
        expected = mpmath.log(rest * 2 / df / mpmath.beta(df / 2, 0.5)) + df / 2 * mpmath.log(x)
    assert tails.log_t_tails(np.array([-t]), np.array([df]))[0] == pytest.approx(float(expected), rel=1e-11)


@pytest.mark.parametrize(("statistic", "df"), [(5, 3), (1300, 1), (1e9, 8), (5500, 2000), (31000, 20000)])
def test_a_chi_squared_tail_never_underflows(statistic, df):
    expected = mpmath.log(mpmath.gammainc(df / 2, statistic / 2, regularized=True))
    assert tails.log_chi2_tail(np.array([statistic]), df)[0] == pytest.approx(float(expected), rel=1e-11)


@pytest.mark.parametrize("sizes", [[2] * 12, [2, 3, 500], [200] * 3])
def test_groups_that_share_a_mean_are_seldom_said_not_to(sizes):
    rng, n = np.random.default_rng(4), np.broadcast_to(sizes, (600, len(sizes)))
    sd = 10 ** rng.uniform(-2, 2, n.shape)
    result = common_mean(n=n, mean=rng.normal(0, sd / n**0.5), variance=sd**2 * rng.chisquare(n - 1) / (n - 1), mu0=0)
    assert np.mean(result.classical.heterogeneity_pvalue < 0.05) < 0.08
    assert result.groups_conflict.sum() <= 10


def test_large_groups_conflict_by_cochrans_q():
    result = common_mean(n=10**6, mean=[0, 0.001, 0.006], sd=1, mu0=0)
    assert result.classical.heterogeneity == pytest.approx(3 * np.var([0, 1, 6]), rel=1e-4)
    assert "plainly do not share a mean" in repr(result)
    assert common_mean(n=2, mean=[0, 100], sd=0.01, mu0=0).groups_conflict
    assert common_mean(n=3, mean=[10] * 6 + [20], sd=0.3, mu0=0).groups_conflict
    assert not common_mean(**LABS, mu0=0).notes


def test_a_data_frame_gives_what_its_samples_give():
    pandas = pytest.importorskip("pandas")
    samples = {"north": [9.8, 10.4, 10.1], "south": [10.9, 9.2, 11.3, 10.0]}
    wide = pandas.DataFrame({name: pandas.Series(values) for name, values in samples.items()})
    long = wide.melt(var_name="lab").dropna()
    summary = long.groupby("lab")["value"].agg(["count", "mean", "std"])
    for frame in (wide, long, summary, long.groupby("lab")["value"], pandas.Series(samples)):
        assert common_mean(frame, mu0=9).log_bf_db == pytest.approx(common_mean(samples, mu0=9).log_bf_db)
    with pytest.raises(InputError, match="Group 'north' has n = 1"):
        common_mean(summary.assign(count=[1, 4]), mu0=9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alternative": "more"}, "one of two-sided, greater, less"),
        ({"prior_odds": 0}, "prior odds"),
        ({"prior_odds": 10**400}, "prior odds"),
        ({"prior_odds": np.nan}, "prior odds"),
        ({"level": 95}, "such as 0.95"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        common_mean(**LABS, mu0=0, **options)
