"""Time `numeric.common_mean`, beside `scipy.integrate.nquad` on the definition of the DB Bayes factor."""

import math
import timeit
from functools import partial

import numpy as np
from scipy import integrate

from closedform import numeric

N, MEAN, VARIANCE, MU0 = (12, 15), (62.3, 60.3), (12.986, 7.84), 59.5


def by_nquad() -> float:
    def likelihood(sd1: float, sd2: float, mu: float) -> float:
        """Times the reference prior, and scaled to be of order 1."""
        logs = (
            n / 2 - n * math.log(sd / math.sqrt(variance)) - ((n - 1) * variance + n * (mean - mu) ** 2) / (2 * sd**2)
            for n, mean, variance, sd in zip(N, MEAN, VARIANCE, (sd1, sd2), strict=True)
        )
        return math.exp(sum(logs)) / (sd1 * sd2)

    def with_prior(sd1: float, sd2: float, mu: float) -> float:
        precision = (N[0] / sd1**2 + N[1] / sd2**2) / sum(N)
        return likelihood(sd1, sd2, mu) * math.sqrt(precision) / (math.pi * (1 + precision * (mu - MU0) ** 2))

    scales = [(0, math.inf)] * 2
    alternative = integrate.nquad(with_prior, [*scales, (MU0 - 30, MU0 + 30)])[0]
    return math.log(alternative / integrate.nquad(partial(likelihood, mu=MU0), scales)[0])


def seconds_each(data_sets: int, groups: int) -> float:
    rng = np.random.default_rng(0)
    n = rng.integers(5, 30, (data_sets, groups))
    mean, variance = rng.normal(size=n.shape) / np.sqrt(n), rng.chisquare(n - 1) / (n - 1)
    call = partial(numeric.common_mean, n=n, mean=mean, variance=variance, mu0=0.1)
    return min(timeit.repeat(call, number=1, repeat=5)) / data_sets


def main() -> None:
    call = partial(numeric.common_mean, n=N, mean=MEAN, variance=VARIANCE, mu0=MU0)
    ours, start = min(timeit.repeat(call, number=1, repeat=200)), timeit.default_timer()
    difference = abs(by_nquad() - call().log_bf_db)
    theirs = timeit.default_timer() - start
    print(f"two groups: {ours * 1e3:.2f} ms")
    print(f"nquad: {theirs:.1f} s, {theirs / ours:.0f} times as long, off by {difference:.0e}")
    for data_sets, groups in ((1, 1), (1, 10), (1, 100), (1, 1000), (1000, 1), (1000, 2)):
        print(f"{data_sets} data sets of {groups} groups: {seconds_each(data_sets, groups) * 1e3:.2f} ms each")


if __name__ == "__main__":
    main()
