"""The guard: find the values whose error bound is too large, and compute those again in ball arithmetic."""

import math
import sys
import warnings
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from closedform.formula.errors import NoValue, Undecided
from closedform.formula.limits import DEFAULT_SECONDS
from closedform.formula.worker import OutOfTime, isolated
from closedform.numeric.codegen.bounds import SMALLEST_NORMAL
from closedform.numeric.codegen.node import ZERO, Node, both, node

Point = dict[str, Any]  # Names, each with a float or an array of floats.

BALL_DIGITS = 18  # Enough to round to the nearest double, or its neighbour.
POINTS_PER_REQUEST = 256  # Each request to the worker has the default time limit.


class UndecidedWarning(RuntimeWarning):
    """A kernel gave nan at a point where it could not settle the value."""


def doubt(value: Node, bound: Node, digits: float) -> Node:
    """True where the bound does not show `digits` digits. Below the normal range the tolerance is absolute."""
    close = node("lt", bound, node("max", abs(value), SMALLEST_NORMAL) * Fraction(10.0**-digits))
    exact = both([node("eq", bound, ZERO), node("eq", value, value)])
    return node("not", node("or", close, exact))


def recomputed(tasks: Sequence[tuple[sp.Basic, Point]]) -> list[float]:
    """Each formula's value at its point: nan where it has no real value, and with a warning where it is unsettled."""
    values: list[float | None] = []
    for start in range(0, len(tasks), POINTS_PER_REQUEST):
        request = tasks[start : start + POINTS_PER_REQUEST]
        try:
            values += isolated(_values, request, seconds=DEFAULT_SECONDS)
        except OutOfTime:
            values += [None] * len(request)
    if unsettled := values.count(None):
        warnings.warn(f"{unsettled} values could not be settled, and are nan.", UndecidedWarning, stacklevel=4)
    return [math.nan if value is None else value for value in values]


def only_infinite(point: Point) -> bool:
    """Whether some argument is infinite, and none is nan."""
    entries = np.concatenate([np.empty(0), *map(np.ravel, point.values())])
    return bool(np.isinf(entries).any() and not np.isnan(entries).any())


def _values(tasks: Sequence[tuple[sp.Basic, Point]]) -> list[float | None]:
    return [_value(expr, _exact(point)) for expr, point in tasks]


def _exact(point: Point) -> dict[str, sp.Expr]:
    """An array's entries are named x[1], x[2], ..."""
    return {
        name.removesuffix("[]") + (f"[{','.join(str(i + 1) for i in index)}]" if index else ""): _constant(float(entry))
        for name, value in point.items()
        for index, entry in np.ndenumerate(value)
    }


def _constant(value: float) -> sp.Expr:
    return sp.Rational(value) if math.isfinite(value) else sp.Float(value)


def _value(expr: sp.Basic, at: dict[str, sp.Expr]) -> float | None:
    from flint import arb

    from closedform.verify.calculus import enclose

    negligible = arb(sys.float_info.min) * arb(10) ** -BALL_DIGITS
    try:
        ball = enclose(expr, at, BALL_DIGITS, negligible).ball
    except Undecided:
        return None
    except NoValue as failure:
        return failure.sign * math.inf
    if not ball.imag.contains(0):
        return math.nan
    if ball.rad() > max(negligible, ball.abs_lower() * sys.float_info.epsilon, key=arb.mid):
        return None
    return 0.0 if ball.real.contains(0) else float(ball.real)
