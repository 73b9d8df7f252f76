"""Time and peak memory of every command: with an empty cache, with a warm one, and on an input ten times as large.

Times include starting Python. Memory is that of the largest process, and never less than this script's own.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

WARM_RUNS = 3
# What is done, the command, and what stands for SIZE at the usual size and at ten times that.
JOBS = [
    ("help", "--help", None),
    ("an identity", "check 'gamma(2*x) = 2**(2*x - 1)*gamma(x)*gamma(x + 1/2)/sqrt(pi)' --where 'x > 0'", None),
    ("20 claims", "check claims-SIZE.toml", 20),
    ("an integral to 50 digits", "value 'Integral(exp(-x**4 + x)/(2 + x**2), (x, -oo, oo))' --digits SIZE", 50),
    ("1,000 rows", "table 'loggamma(x) - x*log(x)' --where 'x > 0' --samples SIZE --output rows.csv", 1000),
    ("a KL divergence, checked", "derive kl 'InverseGamma(a, b)' 'LogNormal(m, s)'", None),
    ("C for a formula", "generate '(exp(x) - 1 - x)/x**2' --lang c", None),
    ("2,000 points", "accuracy math:lgamma --formula 'loggamma(x)' --where 'x > 0' --points SIZE", 2000),
    ("10 groups of 100", "common-mean groups-SIZE.csv --mu0 10", 10),
    ("10,000 counts", "fit counts-SIZE.csv Poisson", 10_000),
    ("1,000 waiting times", "fit times-SIZE.csv Weibull", 1000),
    ("10,000 counts", "select counts-SIZE.csv Poisson 'Geometric(start=0)'", 10_000),
    ("a sample size", "power 'Binomial(12, 0.3)' Poisson", None),
    ("five tables, 1,000 replications", "simulate hellinger --replications SIZE", 1000),
    ("40 settings, 1,000 replications", "simulate common-mean --replications SIZE", 1000),
    ("both papers", "audit", None),
]


def write_inputs(folder, rng):
    for factor in (1, 10):
        claim = '[[claim]]\nid = "c{0}"\nformula = "log(1 + {0}*x) <= {0}*x"\nwhere = "x > 0"\n'
        files = {
            f"claims-{20 * factor}.toml": ["format = 1", *map(claim.format, range(1, 20 * factor + 1))],
            f"groups-{10 * factor}.csv": ["lab,value"]
            + [f"L{i},{x:.4f}" for i in range(10 * factor) for x in rng.normal(10, 1 + i % 3, 100)],
            f"counts-{10_000 * factor}.csv": ["count", *map(str, rng.poisson(6, 10_000 * factor))],
            f"times-{1000 * factor}.csv": ["time", *(f"{x:.5f}" for x in 40 * rng.weibull(1.7, 1000 * factor))],
        }
        for name, lines in files.items():
            (folder / name).write_text("\n".join(lines) + "\n")


def run(command, size, folder, cache):
    """Seconds, and MiB."""
    words = [sys.executable, "-m", "closedform", *shlex.split(command.replace("SIZE", str(size)))]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    started = time.perf_counter()
    process = subprocess.Popen(words, cwd=folder, env=os.environ | {"CLOSEDFORM_CACHE": cache}, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, words
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def cells(command, size, folder):
    with tempfile.TemporaryDirectory() as cache:
        cold = run(command, size, folder, cache)
        warm = min(run(command, size, folder, cache) for _ in range(WARM_RUNS if cold[0] < 10 else 1))
        large = run(command, 10 * size, folder, cache) if size else None
    return [f"{cold[0]:.1f} s", *(f"{each[0]:.2f} s, {each[1]:.0f} MiB" if each else "" for each in (warm, large))]


def main():
    print("| Command | Job | Empty cache | Warm | Ten times the size |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder), np.random.default_rng(0))
        for job, command, size in JOBS:
            if not sys.argv[1:] or command.split()[0] in sys.argv[1:]:
                print("|", " | ".join([f"`{command.split()[0]}`", job, *cells(command, size, folder)]), "|", flush=True)


if __name__ == "__main__":
    main()
