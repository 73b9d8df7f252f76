"""Speed of kernels on 10^6 points, beside `lambdify`: the figures of docs/generated-code.md."""

import time

import numpy as np
import sympy as sp

from closedform import derive, numeric

POINTS = np.random.default_rng(0).uniform(0.1, 5, (4, 10**6))


def seconds(function):
    started = time.perf_counter()
    function(*POINTS)
    return time.perf_counter() - started


if __name__ == "__main__":
    for family in (derive.Normal, derive.Gamma):
        divergence = derive.kl(family("a", "b"), family("c", "d"))
        kernel, plain = numeric.generate(divergence), sp.lambdify(sp.symbols("a b c d"), divergence.expr, "scipy")
        kernel(1, 1, 1 + 1e-9, 1)  # Starts the worker.
        times = {"lambdify": plain, "unguarded": kernel.unguarded, "guarded": kernel}
        print(family.__name__, *(f"{name} {seconds(function):.2f} s" for name, function in times.items()), sep=", ")
