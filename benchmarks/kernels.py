"""Speed of guarded kernels beside their peers: the figures of docs/generated-code.md. It needs the `bench` extra.

Each figure is the best of several runs, taken in turn. A peer that cannot compute a formula is left out of its row.
"""

import math
import os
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


def measured(name, expr, where):
    """Prints a row for 10⁶ points, and returns all the figures."""
    few = [1.5] * len(expr.free_symbols)
    cold, cached = (seconds(lambda: numeric.generate(expr, where=where)(*few)) for _ in range(2))
    kernel = numeric.generate(expr, where=where)
    functions, figures = (
        {"kernel": kernel} | peers(expr, sp.symbols(kernel.args)),
        {"cold, s": cold, "cached, s": cached},
    )
    for power, runs in ((3, 50), (7, 2), (6, 7)):
        columns = RNG.uniform(0.1, 5, (len(few), 10**power))
        best = side_by_side(functions, columns, runs)
        figures[f"10^{power}: times lambdify"] = best["lambdify"] / best["kernel"]
        figures[f"10^{power}: times the best peer"] = min(best.get(peer, math.inf) for peer in PEERS) / best["kernel"]
    best |= side_by_side({"no compiler": numeric.generate(expr, where=where, backend="numpy")}, columns, 2)
    print(f"{name:24}", *(f"{label} {1e3 * each:.1f}" for label, each in best.items()), sep="  ", flush=True)
    figures["10^6, no compiler: times lambdify"] = best["lambdify"] / best["no compiler"]
    figures["scalar call, µs"] = (
        min(seconds(lambda: [kernel(*row) for row in columns.T[:1000].tolist()]) for _ in range(5)) * 1e3
    )
    return figures | (hostile(kernel) if name.startswith("KL") else {})


def hostile(kernel, count=20_000):
    """The arguments are sorted by name, so each second one is the partner of the one before."""
    columns, figures = np.repeat(RNG.uniform(0.1, 5, (len(kernel.args) // 2, count)), 2, axis=0), {}
    for closeness in (1e-6, 1e-12):
        close = columns * (1 + closeness * RNG.normal(size=columns.shape))
        figures[f"q within {closeness:g} of p, µs a point"] = side_by_side({"": kernel}, close, 2)[""] / count * 1e6
    return figures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["CLOSEDFORM_CACHE"]:
        print("Milliseconds for 10^6 points, uniform in (0.1, 5)")
        results = [measured(*case) for case in formulas()]
    print("Geometric means")
    for label in results[0]:
        values = [figures[label] for figures in results if label in figures]
        print(f"  {label:40}{geometric_mean(values):8.3g}   from {min(values):.3g} to {max(values):.3g}")
