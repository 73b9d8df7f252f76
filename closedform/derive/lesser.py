"""The lesser of the two directed divergences, as cases in the parameter wherever their crossings are known.

The two agree to second order at the null, which makes their minimum hard for quadrature to split.
"""

from contextlib import suppress
from fractions import Fraction
from itertools import pairwise, product

import sympy as sp

from closedform.derive.cases import finite_part, piecewise, where_infinite
from closedform.derive.integration import NoRule, Span
from closedform.derive.totals import confirmed, equation
from closedform.formula.build import unevaluated
from closedform.formula.errors import NoValue

STEPS = 24  # On each side of the null, in the search for crossings.
LARGEST_DENOMINATOR = 10**6  # Of a crossing that is tried as a fraction.
DIGITS = 15


def lesser(first: sp.Expr, second: sp.Expr, span: Span, null: sp.Expr, facts: list[sp.Basic]) -> sp.Expr:
    """A guess at the cases is used only if the checker finds it equal to the minimum."""
    least = unevaluated(sp.Min, [finite_part(first), finite_part(second)])
    alone = [(finite_part(b), where_infinite(a)) for a, b in ((first, second), (second, first))]
    if first.has(sp.Piecewise, sp.Integral, sp.Sum) or second.has(sp.Piecewise, sp.Integral, sp.Sum):
        return piecewise(alone, lambda: least)
    try:
        others = _crossings(first - second, span, null) if null.is_number else []
    except NoRule:
        return least
    for crossings, order in product(
        (sorted([null, *others]) if others else [null], sorted(others)), ((first, second), (second, first))
    ):
        cases = [(order[n % 2], span.x < crossing) for n, crossing in enumerate(crossings)]
        guess = sp.Piecewise(*cases, (order[len(crossings) % 2], True))
        if confirmed(equation(guess, least), tuple(facts)):
            return guess
    return least


def _crossings(gap: sp.Expr, span: Span, null: sp.Expr) -> list[sp.Expr]:
    """The other changes of sign on a grid, as fractions."""
    from scipy.optimize import brentq  # Slow to load, and only these priors need it.

    from closedform.verify.calculus import enclose

    if gap.free_symbols != {span.x} or not all(end.is_number for end in (span.low, span.high)):
        return []

    def value(point: float) -> float:
        return float(enclose(gap, {span.x.name: sp.Rational(point)}, DIGITS).ball.real.mid())

    with suppress(NoValue):
        sides = ([(point, value(point)) for point in _grid(float(null), float(end))] for end in (span.low, span.high))
        brackets = [(a, b) for side in sides for (a, u), (b, v) in pairwise(side) if (u < 0) != (v < 0)]
        return [_exact(brentq(value, *ends, xtol=10.0**-DIGITS), gap, span.x) for ends in brackets]
    return []


def _exact(root: float, gap: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """A fraction at which the gap vanishes exactly. Any other crossing cannot be written down."""
    fraction = sp.Rational(Fraction(root).limit_denominator(LARGEST_DENOMINATOR))
    if sp.expand(sp.expand_log(gap.xreplace({x: fraction}), factor=True)) == 0:
        return fraction
    raise NoRule


def _grid(null: float, end: float) -> list[float]:
    """From near the null to near the end, in equal ratios of the odds."""
    odds = [2.0 ** (step - STEPS / 2 + 0.1) for step in range(STEPS)] if end != null else []
    if abs(end) == float("inf"):
        return [null + (1 if end > 0 else -1) * (1 + abs(null)) * ratio for ratio in odds]
    return [null + (end - null) * ratio / (1 + ratio) for ratio in odds]
