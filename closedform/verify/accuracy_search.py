"""`verify.accuracy`: how many digits of anyone's float function are right, and where it is worst."""

import math
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from closedform.formula.conditions import Conditions, read_conditions
from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS, MAX_ACCURACY_POINTS
from closedform.formula.names import free_names, listed_names, walk
from closedform.formula.printing import text
from closedform.formula.reading import Where, read
from closedform.formula.worker import OutOfTime, WorkerLost, dumps, isolated
from closedform.verify.accuracy_result import Accuracy
from closedform.verify.digits import Array
from closedform.verify.doubles import allowed_rows, nearest_doubles
from closedform.verify.sampling import DRAWS_PER_POINT, corners, drawn, nudged, spans_of

DEFAULT_POINTS = 2000
ROUNDS, PARENTS = 16, 6  # The search moves the worst points so far, round after round.
SEARCH_SHARE = 0.5  # Of the number of random points.
SAMPLING_TIME = 0.7  # The share of the time limit that the random points may take.
BATCH = 100  # Points between looks at the clock.


def accuracy(
    function: Callable[..., Any],
    formula: Any,
    args: Sequence[Any] | None = None,
    where: Where = (),
    *,
    points: int = DEFAULT_POINTS,
    seed: int = 0,
    seconds: float = DEFAULT_SECONDS,
) -> Accuracy:
    """Compare `function` with `formula` at `points` random doubles of the domain, then search near the worst.

    The function is called with one number for each of `args`, by default the formula's variables sorted by name.

    >>> found = accuracy(lambda x: math.exp(x) - 1, "exp(x) - 1", "x", where="0 < x < 1", points=200)
    >>> found.worst_digits, found.worst_point["x"] < 1e-15
    (0.0, True)
    """
    if not callable(function):
        raise InputError(f"The first argument must be a function, not {type(function).__name__}.")
    if not (type(points) is int and 0 < points <= MAX_ACCURACY_POINTS and type(seed) is int and seed >= 0):
        raise InputError(f"`points` must be a whole number from 1 to {MAX_ACCURACY_POINTS:,}, and `seed` one from 0.")
    expr = read(formula, where)
    conditions = read_conditions(where).matching(expr)
    trial, rng = _Trial(function, expr, _arguments(expr, args, conditions), conditions), np.random.default_rng(seed)
    started = time.monotonic()
    rows = trial.allowed(
        np.vstack([corners(trial.spans), drawn(trial.spans, points * DRAWS_PER_POINT, rng)]), points, seconds
    )
    found = trial.extended(trial.empty(), rng.permutation(rows), started + seconds * SAMPLING_TIME)
    found, children = replace(found, sampled=len(found.rows)), math.ceil(points * SEARCH_SHARE / ROUNDS)
    for _ in range(ROUNDS if found.points else 0):
        parents = found.rows[np.argsort(found.digits, kind="stable")[: min(PARENTS, found.points)]]
        rows = trial.allowed(nudged(trial.spans, rng.choice(parents, children), rng), children, seconds)
        found = trial.extended(found, rows, started + seconds)
    return found


def assert_accurate(
    function: Callable[..., Any],
    formula: Any,
    args: Sequence[Any] | None = None,
    where: Where = (),
    digits: float = 12,
    **options: Any,
) -> Accuracy:
    """For tests: raise `AssertionError` unless `accuracy` finds `digits` everywhere, and settles every point.

    >>> _ = assert_accurate(math.expm1, "exp(x) - 1", where="-1 < x < 1", points=200)
    """
    __tracebackhide__ = True
    found = accuracy(function, formula, args, where, **options)
    if found.undecided or not found.worst_digits >= digits:
        raise AssertionError(f"{digits:g} correct digits were not shown.\n{found}")
    return found


def _arguments(expr: sp.Basic, args: Any, conditions: Conditions) -> tuple[str, ...]:
    if not isinstance(expr, sp.Expr) or expr.is_Matrix or any(isinstance(part, sp.Indexed) for part in walk(expr)):
        raise InputError(f"Accuracy is measured for a formula in scalar variables, which {text(expr)} is not.")
    names = tuple(sorted(free_names(expr)) if args is None else map(str, listed_names(args)))
    if missing := sorted(free_names(expr) - set(names)):
        raise InputError(f"The formula uses {', '.join(missing)}, which `args` does not list.")
    if not names or len(set(names)) < len(names):
        raise InputError("`args` must list each of the function's arguments once, and there must be one at least.")
    if conditions.complexes or any(isinstance(relation, sp.Eq) for relation in conditions.relations):
        raise InputError("Points are real doubles, which seldom meet an equation: write it into the formula instead.")
    return names


class _Trial:
    def __init__(
        self, function: Callable[..., Any], expr: sp.Basic, names: tuple[str, ...], conditions: Conditions
    ) -> None:
        self.function, self.expr, self.names = function, expr, names
        self.spans = spans_of(names, conditions)
        self.problem = dumps((expr, {}, conditions.relations, names))

    def empty(self) -> Accuracy:
        return Accuracy(text(self.expr), self.names, np.empty((0, len(self.names))), np.empty(0), np.empty(0), 0)

    def allowed(self, rows: Array, count: int, seconds: float) -> Array:
        try:
            return rows[isolated(allowed_rows, self.problem, rows.tolist(), count, seconds=seconds)]
        except (OutOfTime, WorkerLost):
            return rows[:0]

    def extended(self, found: Accuracy, rows: Array, deadline: float) -> Accuracy:
        """With as many of the rows as time allows. Those at which the formula has no real value are left out."""
        added, start = [], 0
        while start < len(rows) and (left := deadline - time.monotonic()) > 0:
            values = self._true(rows[start : start + BATCH].tolist(), left)
            for row, true in zip(rows[start:].tolist(), values, strict=False):
                if true is None or (math.isfinite(true) and time.monotonic() < deadline):
                    added.append([*row, *((math.nan,) * 2 if true is None else (self._computed(row), true))])
            start += len(values)
        table = np.vstack([np.column_stack([found.rows, found.computed, found.true]), *added])
        return replace(found, rows=table[:, :-2], computed=table[:, -2], true=table[:, -1])

    def _true(self, rows: list[list[float]], seconds: float) -> list[float | None]:
        try:
            return isolated(nearest_doubles, self.problem, rows, seconds=seconds)
        except (OutOfTime, WorkerLost):  # The time is up: that says nothing of this point, which is left out.
            return [math.nan]

    def _computed(self, row: list[float]) -> float:
        numbers = [int(x) if span.integer else x for x, span in zip(row, self.spans, strict=True)]
        try:
            with warnings.catch_warnings(action="ignore"):
                value = self.function(*numbers)
                return math.nan if np.iscomplexobj(value) else float(value)
        except (ArithmeticError, ValueError):  # How `math` says inf and nan.
            return math.nan
        except TypeError as error:
            raise InputError(
                f"The function must take the numbers ({', '.join(self.names)}) and return one: {error}"
            ) from None
