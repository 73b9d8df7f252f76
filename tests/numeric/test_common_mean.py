import json
import tracemalloc
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import special

from closedform import InputError
from closedform.numeric import common_mean
from closedform.papers.cross_checks import common_mean_references as reference
from closedform.papers.cross_checks.common_mean_quadrature import Integrals

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "data/common_mean.jsonl").read_text().splitlines()]
FIELDS = ("log_bf_db", "log_bf_fractional", "log_bf_flat")


def logs(result):
    return np.array([getattr(result, field) for field in FIELDS])


def assert_close(computed, expected, slack=0):
    expected = np.array(expected, dtype=float)
    assert np.all(abs(computed - expected) <= 1e-9 + (1e-13 + slack) * abs(expected)), computed - expected


def on_a_dense_mesh(n, mean, variance, mu0):
    """The double integral as documented, in extended precision, on fixed ranges about every mean, every mode and μ0."""
    n, gap, variance = np.longdouble(n), np.longdouble(mean) - mu0, np.longdouble(variance)
    a, w = n / 2, n / n.sum()

    def rates(mu):
        return ((n - 1) * variance + n * (gap - np.asarray(mu)[..., None]) ** 2) / 2

    def slope(mu):
        return ((n * a * (gap - np.asarray(mu)[..., None])) / rates(mu)).sum(-1)

    def ladder(centres, growth):
        reach = 1e15 ** (1 / (2 * len(n) - 1)) * 10 * (abs(gap) + np.sqrt(variance)).max()
        edges = [centres]
        for centre in centres:
            width = (n * a / rates(centre)).sum() ** -0.5 / 4
            rungs = width * growth ** np.arange(np.log(reach / width) / np.log(growth))
            edges += [centre - rungs, centre + rungs]
        return np.unique(np.concatenate(edges))

    centres = np.append(gap if len(n) < 20 else [], np.longdouble(0))  # Many groups of like variance have one mode.
    scan = ladder(centres, 1.2)
    turns = np.flatnonzero(np.diff(np.sign(slope(scan))) < 0)
    modes, beyond = scan[turns], scan[turns + 1]
    for _ in range(64):
        middle = (modes + beyond) / 2
        modes, beyond = np.where(slope(middle) > 0, [middle, beyond], [modes, middle])
    edges = ladder(np.append(centres, modes), 2.0)
    nodes, weights = np.polynomial.legendre.leggauss(16)
    half = np.diff(edges)[:, None] / 2
    mu, log_weight = (edges[:-1, None] + half * (1 + nodes)).ravel(), np.log(half * weights).ravel()
    log_r = -(a * np.log(rates(mu) / rates(0))).sum(-1)

    def log_integral(logs):
        return logs.max() + np.log(np.exp(logs - logs.max()).sum())

    def mean_prior(mu):
        share, delta = (w / rates(mu)).astype(float), abs(float(mu))
        t = np.exp(np.arange(-60, 65 if len(n) < 20 else 6, 0.25)) / float(a @ share)
        weight = np.exp(-np.log1p(t[:, None] * share) @ a.astype(float)) * (
            1 / (1 / share + t[:, None]) @ a.astype(float)
        )
        return 0.25 * (t * weight) @ special.dawsn(np.sqrt(t) / delta) * 2 / (np.pi**1.5 * delta)

    precision = (a * w / rates(mu)).sum(-1)
    rough = log_r + log_weight + np.log(np.sqrt(precision) / (1 + precision * mu**2))
    live = rough > rough.max() - 38
    flat = log_integral(log_r + log_weight)
    db = log_integral((log_r + log_weight)[live] + np.log([mean_prior(point) for point in mu[live]]))
    return db, flat - log_integral(log_r * 2 * len(n) / n.sum() + log_weight), flat


def hard_data(seed):
    rng = np.random.default_rng(seed)
    k = rng.choice([1, 2, 2, 3, 4, 6])
    n = rng.choice([[2], [2, 3, 5], [2, 3, 10, 40, 1000, 10**6], [8, 30], [10**5, 10**6]][rng.integers(5)], k)
    sd = 10 ** (rng.uniform(-1, 1, k) * rng.choice([0.3, 2, 4]))
    mean = rng.normal(size=k) * [sd / np.sqrt(n), 1, 100][rng.integers(3)]
    mu0 = rng.choice(mean) + rng.normal() * (sd / np.sqrt(n)).min() * rng.choice([0, 1, 5, 1e3, 1e5])
    return {"n": n, "mean": mean, "variance": sd**2, "mu0": mu0}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_known_cases(case):
    result = common_mean(**{key: case[key] for key in ("n", "mean", "variance", "mu0")})
    assert_close(logs(result), [case[field] for field in FIELDS], slack=5e-13)  # The cases are printed to 13 digits.
    assert max(result.error_db, result.error_fractional, result.error_flat) < 1e-9


def test_one_group_is_the_jzs_factor_of_the_bayesfactor_package():
    assert common_mean(n=20, mean=0.56, variance=1, mu0=0).log_bf_db == pytest.approx(0.84427054084667, abs=1e-10)


@pytest.mark.parametrize("seed", range(30))
def test_random_hard_data(seed):
    data = hard_data(seed)
    assert_close(logs(common_mean(**data)), on_a_dense_mesh(**data))


@pytest.mark.parametrize("sizes", [(2, 3), (5, 50)])
def test_a_thousand_groups(sizes):
    rng = np.random.default_rng(sizes)
    n = rng.integers(*sizes, 1000)
    data = {"n": n, "mean": 5 + rng.normal(size=1000) / np.sqrt(n), "variance": rng.uniform(0.5, 2, 1000), "mu0": 4.98}
    assert_close(logs(common_mean(**data)), on_a_dense_mesh(**data))


@pytest.mark.parametrize(
    "data",
    [
        reference.Data("equal modes, one at the null", (10**6, 10**6), (0.0, 1e5), (1.0, 1.0), 0.0),
        reference.Data("a mode narrower than a double's step", (3, 3), (0.0, 1e9), (1e-18, 2e-18), 7.0),
        reference.Data("the mode is far from both means", (10**6, 10**6), (0.0, 1.0), (1.0, 1.0), 0.501),
        reference.Data("two modes merging", (10**6, 10**6), (-1.0, 1.0), (1.0, 1.0), 0.02),
        reference.Data("a spike on a slope", (2, 400), (0.3, 0.0), (1e-16, 1.0), -0.1),
        reference.Data("the largest size", (10**12, 2), (1.0, 5.0), (1.0, 1.0), 1.000002),
    ],
    ids=lambda data: data.label,
)
def test_extreme_data_against_mpmath(data):
    result = common_mean(n=data.n, mean=data.mean, variance=data.variance, mu0=data.mu0)
    exact = Integrals(data.groups)
    assert_close(np.array([result.log_bf_flat, result.log_bf_fractional]), [exact.log_flat, exact.log_fractional])
    assert abs(result.log_bf_flat - exact.log_flat) <= result.error_flat
    assert abs(result.log_bf_fractional - exact.log_fractional) <= result.error_fractional


def test_shifting_rescaling_and_reordering_change_nothing():
    n, mean, variance = np.array([2, 9, 40]), np.array([0.5, -0.25, 1.125]), np.array([0.3, 2, 5])
    expected = logs(common_mean(n=n, mean=mean, variance=variance, mu0=0.125))
    assert_close(
        logs(common_mean(n=n[::-1], mean=mean[::-1] + 1e14, variance=variance[::-1], mu0=1e14 + 0.125)), expected
    )
    for scale in (1e-200, -1e-12, 3e200):
        result = common_mean(n=n, mean=mean * scale, sd=np.sqrt(variance) * abs(scale), mu0=0.125 * scale)
        assert_close(logs(result), expected + np.array([0, 0, np.log(abs(scale))]))


def test_samples_keep_their_digits_at_a_large_offset():
    rng = np.random.default_rng(1)
    samples = [1e9 + 1e-3 * rng.normal(0.5, 1, size) for size in (7, 300)]
    exact = [np.array([Fraction(value) - 10**9 for value in sample]) for sample in samples]
    summaries = {"mean": [x.mean() for x in exact], "variance": [x.var(ddof=1) for x in exact]}
    expected = logs(common_mean(n=[7, 300], mu0=0, **summaries))
    assert_close(logs(common_mean(samples, mu0=1e9)), expected)
    assert_close(logs(common_mean(dict(zip("ab", samples, strict=True)), 1e9)), expected)
    assert_close(logs(common_mean(samples[0], mu0=1e9)), logs(common_mean(samples[:1], mu0=1e9)))


def test_a_batch_is_its_data_sets_one_by_one():
    rng = np.random.default_rng(2)
    mean, mu0 = rng.normal(size=(3, 1, 2)) * [[[1]], [[50]], [[1e4]]], np.array([0.0, 1e3])
    batch = common_mean(n=[2, 30], mean=mean, variance=0.1, mu0=mu0)
    for row, column in np.ndindex(3, 2):
        single = common_mean(n=[2, 30], mean=mean[row, 0], variance=[0.1, 0.1], mu0=mu0[column])
        assert_close(logs(batch)[:, row, column], logs(single))
    assert "of 6 data sets" in repr(batch)
    assert common_mean(n=5, mean=np.empty((0, 2)), variance=1, mu0=0).log_bf_db.shape == (0,)


def test_memory_does_not_grow_with_the_batch():
    def peak(rows):
        tracemalloc.start()
        common_mean(n=1000, mean=np.zeros((rows, 16)), variance=1, mu0=0)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(400) < 1.5 * peak(130)


def test_the_sentence_names_the_favoured_hypothesis():
    assert "favour μ = 0 over μ ≠ 0" in repr(common_mean(n=100, mean=0, variance=1, mu0=0))
    factor = reference.mp.exp(reference.log_db_by_mixture(reference.Data("", (10**4,), (1,), (1,), 0)))
    words = (
        f"favour μ ≠ 0 over μ = 0 by a factor of {reference.mp.nstr(factor, 3).replace('+', '')}, which is very strong"
    )
    assert words in repr(common_mean(n=10**4, mean=1, variance=1, mu0=0))


GOOD = {"n": [5, 6], "mean": [0, 1], "variance": [1, 2], "mu0": 0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (GOOD | {"n": [5, 1]}, "Group 2 has n = 1, and needs at least two"),
        (GOOD | {"n": [5.5, 3]}, "Group 1 has n = 5.5, which is not a whole number"),
        (GOOD | {"n": [5, np.nan]}, "Group 2 has n = nan"),
        (GOOD | {"n": [5, np.inf]}, "Group 2 has n = inf"),
        (GOOD | {"variance": [0, 1]}, "Group 1 has no spread"),
        (GOOD | {"variance": [[1, 1], [1, -1]]}, "Group 2 of the data set at index 1 has no spread"),
        (GOOD | {"variance": [1, np.inf]}, "Group 2 has variance inf"),
        (GOOD | {"mean": [0, np.nan]}, "Group 2 has mean nan"),
        (GOOD | {"mean": [0, None]}, "Group 2 has mean nan"),
        (GOOD | {"mean": [0, 1j]}, "mean must be real numbers"),
        (GOOD | {"mean": ["a", "b"]}, "mean must be real numbers"),
        (GOOD | {"mean": np.ma.array([0, 1], mask=[0, 1])}, "masked"),
        (GOOD | {"mean": [0]}, "the same groups"),
        (GOOD | {"mu0": np.inf}, "mu0 must be finite"),
        (GOOD | {"mu0": None}, "Give mu0"),
        (GOOD | {"mean": np.zeros((3, 2)), "mu0": [0, 1]}, "mu0 has shape"),
        (GOOD | {"variance": [1, 1e-250]}, "Group 2 has a spread of"),
        (GOOD | {"sd": [1, 1]}, "one of variance and sd"),
        (GOOD | {"samples": [[1, 2]]}, "either samples"),
        ({"samples": {"a": [1, 2], "b": [3]}, "mu0": 0}, "Group 'b' has n = 1"),
        ({"samples": [[1, 2], []], "mu0": 0}, "Group 2 has n = 0"),
        ({"samples": [[1, 2], [0.1] * 3], "mu0": 0}, "Group 2 has no spread: every value is 0.1"),
        ({"samples": [[1, 2, np.nan]], "mu0": 0}, "Group 1 has nan as value 3"),
        ({"samples": np.ones((2, 2, 2)), "mu0": 0}, "Group 1 must be a flat list"),
        ({"samples": [10**17 + 1, 10**17 + 40], "mu0": 0}, "cannot hold 100000000000000001 exactly"),
        (GOOD | {"mean": [0, 1e308]}, "Group 2 has a mean or a spread too near"),
        ({"samples": {"n": [5, 6], "mean": [1, 2], "sd": [1, 2]}, "mu0": 0}, "seem to be summaries"),
        ({"samples": [], "mu0": 0}, "no samples"),
        ({"samples": "data.csv", "mu0": 0}, "list of groups"),
    ],
)
def test_refusals_name_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        common_mean(**arguments)
