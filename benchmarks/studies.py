"""Speed and memory of the simulation studies, as commands and against a plain SciPy loop."""

import os
import subprocess
import sys
import time

import numpy as np
from scipy import optimize, stats

from closedform import papers

COMMANDS = (
    "hellinger",
    "common-mean",
    "hellinger --tables 1 --n 50 --h 0.5 --replications 100000",
    "hellinger --tables 1 --n 50 --h 0.5 --replications 1000000",
    "common-mean --k 2 --n 10 --variance 1 --mu 0.5 --replications 10000",
    "common-mean --k 2 --n 10 --variance 1 --mu 0.5 --replications 100000",
)
VALUES = np.arange(7)


def command(words):
    """Wall seconds, CPU seconds and peak MiB (on Linux), start-up included."""
    started = time.perf_counter()
    run = [sys.executable, "-m", "closedform", "simulate", *words.split()]
    with subprocess.Popen(run, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"simulate {words} failed")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def cells(law, parameter):
    return np.append(law.pmf(VALUES, parameter), law.sf(VALUES[-1], parameter))


def scipy_fit(p, law, high, h):
    def distance(parameter):
        q = cells(law, parameter)
        return 2 * np.where(p > 0, (np.sqrt(p) - np.sqrt(q)) ** 2, h * q).sum()

    return optimize.minimize_scalar(distance, bounds=(0, high))


def scipy_replication(rng):
    """The four fits of one sample. They stop at any local minimum, and HI is left out."""
    p = rng.multinomial(50, cells(stats.poisson, 4)) / 50
    return [scipy_fit(p, *model, h) for model in ((stats.poisson, 64), (stats.geom, 1)) for h in (1, 0.5)]


def cpu_seconds(job):
    started = time.process_time()
    job()
    return time.process_time() - started


def ratios():
    rng = np.random.default_rng(0)
    papers.hellinger_tables(replications=2)
    ours = cpu_seconds(papers.hellinger_tables) / 25_000
    theirs = cpu_seconds(lambda: [scipy_replication(rng) for _ in range(100)]) / 100
    yield "One replication of the Hellinger study", "a loop over minimize_scalar", theirs / ours, None


def main():
    command("hellinger --replications 2"), command("common-mean --replications 2")  # Fills the cache.
    for words in COMMANDS:
        print("simulate {}: {:.1f} s, {:.1f} s of CPU, {:.0f} MiB".format(words, *command(words)), flush=True)
    for job, peer, ratio, _ in ratios():
        print(f"{job}: {ratio:.0f} times as fast as {peer}")


if __name__ == "__main__":
    main()
