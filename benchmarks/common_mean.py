"""Time `numeric.common_mean` beside nquad on the definition, R's BayesFactor and pingouin, and as the job grows."""

import math
import shutil
import subprocess
import time
import timeit
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pingouin
from scipy import integrate

from closedform import numeric

N, MEAN, VARIANCE, MU0 = (12, 15), (62.3, 60.3), (12.986, 7.84), 59.5
R_SCRIPT = """suppressMessages(library(BayesFactor))
call <- function() ttest.tstat(0.56 * sqrt(20), 20, rscale = 1)$bf
cat(format(call(), digits = 15), min(replicate(5, system.time(for (i in 1:100) call())[["user.self"]])) / 100)"""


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


def seconds(call: Callable[[], object], repeat: int = 3, number: int = 1) -> float:
    """Processor time, so that neither a busy machine nor threads flatter either side."""
    return min(timeit.repeat(call, number=number, repeat=repeat, timer=time.process_time)) / number


def drawn(data_sets: int, groups: int, size: int) -> dict[str, np.ndarray]:
    rng, n = np.random.default_rng(0), np.full((data_sets, groups), size)
    return {"n": n, "mean": rng.normal(0.1, 1 / np.sqrt(n)), "variance": rng.chisquare(n - 1) / (n - 1)}


def over_nquad() -> float:
    call, found = partial(numeric.common_mean, n=N, mean=MEAN, variance=VARIANCE, mu0=MU0), []
    theirs = seconds(lambda: found.append(by_nquad()), 1)
    assert abs(found[0] - call().log_bf_db) < 1e-6
    return theirs / seconds(call, 5, 100)


def over_r() -> float | None:
    """None without R and its package."""
    run = shutil.which("Rscript") and subprocess.run(["Rscript", "-e", R_SCRIPT], capture_output=True)
    if not run or run.returncode:
        return None
    log_factor, theirs = map(float, run.stdout.split())
    call = partial(numeric.common_mean, n=20, mean=0.56, sd=1, mu0=0)
    assert abs(log_factor - call().log_bf_db) < 1e-6
    return theirs / seconds(call, 5, 100)


def over_pingouin(data_sets: int, size: int) -> float:
    data = drawn(data_sets, 1, size)
    t = (data["mean"] * np.sqrt(size / data["variance"]))[:300, 0].tolist()
    theirs = seconds(lambda: [pingouin.bayesfactor_ttest(each, size, r=1.0) for each in t], 5) / len(t)
    return theirs / (seconds(partial(numeric.common_mean, **data, mu0=0), 5) / data_sets)


def ratios() -> Iterator[tuple[str, str, float, float | None]]:
    yield "common mean of two groups", "scipy.integrate.nquad", over_nquad(), 5000
    if ratio := over_r():
        yield "Bayes factor of one group, one call", "R's BayesFactor", ratio, 5
    for size in (5, 20, 1000):
        yield f"Bayes factor of one group of {size}, in a batch", "pingouin", over_pingouin(2000, size), 2
    yield "Bayes factor of one group, one call", "pingouin", over_pingouin(1, 20), None


def main() -> None:
    for job, peer, ratio, target in ratios():
        print(f"{job}: {ratio:.3g} times as fast as {peer}" + (f" (target {target})" if target else ""))
    for k in (10, 100, 1000, 10000):
        agreeing = partial(numeric.common_mean, **drawn(1, k, 10), mu0=0)
        apart = partial(numeric.common_mean, n=10, mean=np.random.default_rng(0).uniform(0, k, k), sd=1e-3, mu0=0)
        print(f"{k} groups: {seconds(agreeing) * 1e3:.1f} ms; each with its own narrow mode: {seconds(apart, 1):.2f} s")
    data = drawn(10**5, 1, 1000)
    tracemalloc.start()
    numeric.common_mean(**data, mu0=0)
    print(f"peak memory for a batch of 10^5: {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MB")


if __name__ == "__main__":
    main()
