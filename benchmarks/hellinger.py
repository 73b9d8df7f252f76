"""Speed of Hellinger fits beside SciPy's optimisers, and a count of missed global minima."""

import time

import numpy as np
from scipy import optimize, stats

from closedform import derive
from closedform.numeric import Histogram, fit

EDGES = np.array([*range(8), np.inf])
ROUNDS = 5
rng = np.random.default_rng(0)


def poisson_cells(rate, count=7):
    return np.append(stats.poisson.pmf(np.arange(count), rate), stats.poisson.sf(count - 1, rate))


def negative_binomial_cells(logs):
    r, mean = np.exp(logs)
    return np.append(stats.nbinom.pmf(np.arange(7), r, r / (r + mean)), stats.nbinom.sf(6, r, r / (r + mean)))


def distance(counts, q):
    p = counts / counts.sum()
    return 2 * np.where(p > 0, (np.sqrt(p) - np.sqrt(q)) ** 2, q / 2).sum()


def by_minimize_scalar(counts):
    return optimize.minimize_scalar(lambda rate: distance(counts, poisson_cells(rate, len(counts) - 1)), bounds=(0, 64))


def by_nelder_mead(counts):
    return optimize.minimize(lambda logs: distance(counts, negative_binomial_cells(logs)), [1, 1], method="Nelder-Mead")


def gamma_by_nelder_mead(sample):
    edges = np.quantile(sample, np.arange(1, 10) / 10)
    counts = np.bincount(np.searchsorted(edges, sample))

    def objective(logs):
        below = stats.gamma.cdf(edges, np.exp(logs[0]), scale=np.exp(logs[1]))
        return distance(counts, np.diff(below, prepend=0, append=1))

    return optimize.minimize(objective, [0, np.log(sample.mean())], method="Nelder-Mead")


def seconds(job, inputs):
    started = time.process_time()
    for each in inputs:
        job(each)
    return (time.process_time() - started) / len(inputs)


def ratio(theirs, ours, draw, count, batch=1):
    """Their time for a fit over ours: the median of some rounds on fresh data, after one that warms up."""

    def once():
        inputs = draw(max(count, batch))
        return seconds(theirs, inputs[:count]) * batch / seconds(ours, [inputs] if batch > 1 else inputs)

    return float(np.median([once() for _ in range(1 + ROUNDS)][1:]))


def ratios():
    def counts(size):
        return rng.multinomial(20, poisson_cells(4), size)

    def spread(size):
        return rng.multinomial(50, negative_binomial_cells([1, 1]), size)

    def with_outlier(size):
        return np.column_stack([rng.poisson(4, (size, 30)), rng.integers(20, 200, size)])

    def poisson(counts):
        return fit(Histogram(counts, EDGES), derive.Poisson())

    def negative_binomial(counts):
        return fit(Histogram(counts, EDGES), derive.NegativeBinomial())

    raw = lambda x: by_minimize_scalar(np.append(np.bincount(x), 0)), lambda x: fit(x, derive.Poisson())
    scalar, simplex = "minimize_scalar over scipy.stats", "Nelder-Mead over scipy.stats"
    yield "Poisson fit, in a batch", scalar, ratio(by_minimize_scalar, poisson, counts, 100, 20_000), 100
    yield "Poisson fit, single", scalar, ratio(by_minimize_scalar, poisson, counts, 100), 2
    yield "Poisson fit, raw sample", scalar, ratio(*raw, lambda size: rng.poisson(4, (size, 30)), 100), 2
    yield "Poisson fit, raw sample on new cells", scalar, ratio(*raw, with_outlier, 30), None
    yield "Negative binomial fit, in a batch", simplex, ratio(by_nelder_mead, negative_binomial, spread, 10, 999), None
    yield "Negative binomial fit, single", simplex, ratio(by_nelder_mead, negative_binomial, spread, 10), None
    gamma = gamma_by_nelder_mead, lambda x: fit(x, derive.Gamma())
    yield (
        "Gamma fit, raw sample on new cells",
        simplex,
        ratio(*gamma, lambda size: rng.gamma(3, 2, (size, 50)), 5),
        None,
    )


def missed_minima(count=10_000):
    """Of contaminated samples: those on which a dense scan beats our fit, and how often it beats `minimize_scalar`."""
    q = np.array([poisson_cells(rate) for rate in np.geomspace(1e-4, 60, 2000)])
    share, (bulk, outliers) = (
        rng.uniform(0, 0.6, (count, 1)),
        (q[rng.integers(*at, count)] for at in ((930, 1600), (1550, 1760))),
    )
    counts = rng.multinomial(rng.integers(5, 50, count), (1 - share) * bulk + share * outliers)
    p = counts / counts.sum(-1, keepdims=True)
    scanned = (2 - 4 * np.sqrt(p) @ np.sqrt(q).T + np.where(p > 0, 2, 1) @ q.T).min(-1)
    theirs = np.array([by_minimize_scalar(row).fun for row in counts[:300]])
    return (fit(Histogram(counts, EDGES), "Poisson").distance > scanned + 1e-12).sum(), np.mean(
        theirs > scanned[:300] + 1e-6
    )


if __name__ == "__main__":
    for job, peer, times, target in ratios():
        print(f"{job}: {times:.3g} times as fast as {peer}" + f" (target {target})" * bool(target))
    print("Missed global minima: {} of 10,000; minimize_scalar misses {:.0%}".format(*missed_minima()))
