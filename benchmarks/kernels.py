"""Speed of guarded kernels beside their peers: 8 KL divergences and 6 densities. It needs the `bench` extra.

Each figure is the best of several runs, taken in turn. A peer that cannot compute a formula is left out of its row.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from statistics import geometric_mean

import numba
import numexpr
import numpy as np
import symengine
import sympy as sp
from sympy.printing.lambdarepr import NumExprPrinter

from closedform import derive, numeric
from closedform.families import FAMILIES

DIVERGENCES = ["Exponential", "Normal", "Poisson", "InverseGaussian", "Gamma", "Beta", "Weibull", "ChiSquared"]
DENSITIES = ["Normal", "LogNormal", "Gamma", "Weibull", "StudentT", "InverseGaussian"]
PEERS = ("numba", "symengine", "numexpr")
BEST_PEER = "the best of numba, SymEngine and numexpr"
TARGETS = {("Kernels on 10^6 points", "lambdify"): 6, ("Kernels on 10^6 points", BEST_PEER): 3}
RNG = np.random.default_rng(0)


def formulas():
    for name in DIVERGENCES:
        family = FAMILIES[name]
        divergence = derive.kl(*(family(*(f"{p}{side}" for p in family().free)) for side in (1, 2)))
        yield f"KL {name}", divergence.expr, divergence.where
    for name in DENSITIES:
        law = FAMILIES[name]()
        yield f"density {name}", law.density(sp.Symbol("x")), (*law.where, "x > 0")


@numba.njit
def polygamma(order, x):
    """numba has no digamma, so it gets the usual recurrence and series."""
    total = 0.0
    while x < 10:
        total, x = total - 1 / x, x + 1
    y = 1 / (x * x)
    tail = y * (1 / 12 - y * (1 / 120 - y * (1 / 252 - y * (1 / 240 - y * (1 / 132 - y * 691 / 32760)))))
    return total + math.log(x) - 0.5 / x - tail


def peers(expr, symbols):
    """The peers get the formula's general case, without its tests for boundary values."""
    expr = expr.args[-1][0] if isinstance(expr, sp.Piecewise) else expr
    scalar = sp.lambdify(symbols, expr, [{"polygamma": polygamma}, "math"], cse=True)
    signature = numba.float64(*[numba.float64] * len(symbols))
    found = {
        "lambdify": sp.lambdify(symbols, expr, "scipy"),
        "numba": numba.vectorize([signature], target="parallel")(scalar),
    }
    with suppress(RuntimeError):
        function = symengine.Lambdify(symbols, [expr], backend="llvm", cse=True)
        found["symengine"] = function
    with suppress(TypeError, ValueError, AttributeError):
        text = NumExprPrinter()._print(expr.evalf())
        found["numexpr"] = numexpr.NumExpr(text, [(symbol.name, np.float64) for symbol in symbols])
    return found


def seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def side_by_side(functions, columns, runs):
    rows = np.ascontiguousarray(columns.T)  # The layout that SymEngine prefers.
    calls = {name: (function, *([rows] if name == "symengine" else columns)) for name, function in functions.items()}
    times = [{name: seconds(*call) for name, call in calls.items()} for _ in range(runs)]
    return {name: min(run[name] for run in times) for name in functions}


def cases():
    """For each formula: its name, its kernel and peers, and the seconds to a first value, cold and then cached."""
    for name, expr, where in formulas():
        few = [1.5 + k for k in range(len(expr.free_symbols))]
        starts = [seconds(lambda: numeric.generate(expr, where=where)(*few)) for _ in range(2)]  # noqa: B023
        kernel, plain = (numeric.generate(expr, where=where, backend=backend) for backend in ("auto", "numpy"))
        yield name, {"kernel": kernel, "no compiler": plain} | peers(expr, sp.symbols(kernel.args)), starts


def speedups(functions):
    """Their time over ours, for each size and peer."""
    found, fastest = {}, None
    for power, runs in ((3, 50), (6, 5), (7, 2)):
        columns = RNG.uniform(0.1, 5, (len(functions["kernel"].args), 10**power))
        functions["kernel"](*columns)  # So that the second try is compiled, and Arb's worker started.
        chosen = {name: each for name, each in functions.items() if name != "no compiler" or power == 6}
        if power == 7:  # Those that are never the best take most of the time.
            chosen = {name: each for name, each in chosen.items() if name not in PEERS or name == fastest}
        best = side_by_side(chosen, columns, runs)
        fastest = min((name for name in PEERS if name in best), key=best.get)
        found[f"Kernels on 10^{power} points", "lambdify"] = best["lambdify"] / best["kernel"]
        found[f"Kernels on 10^{power} points", BEST_PEER] = best[fastest] / best["kernel"]
        if power == 6:
            found["Kernels on 10^6 points, without a compiler", "lambdify"] = best["lambdify"] / best["no compiler"]
    return found


def costs(name, kernel, starts):
    rows = RNG.uniform(0.1, 5, (1000, len(kernel.args))).tolist()
    found = {"generate and the first call, cold, s": starts[0], "the same, cached, ms": starts[1] * 1e3}
    found["scalar call, µs"] = min(seconds(lambda: [kernel(*row) for row in rows]) for _ in range(5)) * 1e3
    return found | (hostile(kernel) if name.startswith("KL") else {})


def hostile(kernel, count=10_000):
    """The arguments are sorted by name, so each second one is the partner of the one before."""
    columns, figures = np.repeat(RNG.uniform(0.1, 5, (len(kernel.args) // 2, count)), 2, axis=0), {}
    for closeness in (1e-6, 1e-12):
        close = columns * (1 + closeness * RNG.normal(size=columns.shape))
        figures[f"q within {closeness:g} of p, µs a point"] = side_by_side({"": kernel}, close, 2)[""] / count * 1e6
    return figures


def new_process():
    """Seconds from starting Python to the first value of a formula that the cache has seen."""
    script = "from closedform import numeric; numeric.generate('log(1 + x)/x', where='x > 0')(1.0)"
    return min(seconds(subprocess.check_call, [sys.executable, "-c", script]) for _ in range(4))


def columns_of(rows):
    labels = dict.fromkeys(label for row in rows for label in row)
    return {label: [row[label] for row in rows if label in row] for label in labels}


def ratios():
    with tempfile.TemporaryDirectory() as os.environ["CLOSEDFORM_CACHE"]:
        found = columns_of([speedups(functions) for _, functions, _ in cases()])
    for (job, peer), values in found.items():
        yield job, peer, geometric_mean(values), TARGETS.get((job, peer))
    yield "Kernels on 10^6 points, the worst formula", "lambdify", min(found[next(iter(TARGETS))]), None


def main():
    rows = []
    with tempfile.TemporaryDirectory() as os.environ["CLOSEDFORM_CACHE"]:
        print("On 10^6 points, uniform in (0.1, 5): times as fast as lambdify, and as the best peer")
        for name, functions, starts in cases():
            found = speedups(functions)
            print(f"  {name:26}", *(f"{found[key]:6.1f}" for key in TARGETS), flush=True)
            rows.append({f"{job}: times {peer}": ratio for (job, peer), ratio in found.items()})
            rows.append(costs(name, functions["kernel"], starts))
        rows.append({"a new process to its first value, cached, s": new_process()})
    print("Geometric means")
    for label, values in columns_of(rows).items():
        print(f"  {geometric_mean(values):8.3g}   from {min(values):<8.3g} to {max(values):<8.3g} {label}")


if __name__ == "__main__":
    main()
