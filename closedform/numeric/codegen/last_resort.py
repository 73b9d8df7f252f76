"""The guard's last try: the formula as written, in ball arithmetic, in worker processes."""

import math
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy.functions.elementary.piecewise import ExprCondPair

from closedform.formula.build import unevaluated
from closedform.formula.limits import DEFAULT_SECONDS
from closedform.formula.worker import OutOfTime, WorkerLost, dumps, isolated
from closedform.numeric.codegen.blocks import broadcast
from closedform.numeric.codegen.marks import PERHAPS_OUTSIDE, marked
from closedform.numeric.codegen.node import MATRIX_AXES, Program
from closedform.numeric.codegen.threads import thread_count
from closedform.numeric.codegen.variables import Variables
from closedform.verify.doubles import nearest_doubles

Array = NDArray[Any]

POINTS_PER_REQUEST = 4096  # Enough to hide the cost of asking, and to be worth a second worker.


class UndecidedWarning(RuntimeWarning):
    """A kernel gave nan at a point where it could not settle the value."""


@dataclass(frozen=True)
class LastResort:
    """Limits are taken within `relations`. The `delicate` ones are tested exactly where a point may be outside."""

    program: Program
    formulas: tuple[sp.Basic, ...]
    relations: tuple[sp.Basic, ...]
    delicate: tuple[sp.Basic, ...]
    variables: Variables

    def repaired(self, results: Any, arrays: Sequence[Array]) -> Any:
        """A kernel's results with no mark left."""
        outputs = [np.asarray(each, order="C") for each in (results if self.program.several else [results])]
        for position, values in enumerate(outputs):
            self._repair(position, self.program.outputs[position].axes, values, arrays)
        return tuple(values[()] for values in outputs) if self.program.several else outputs[0][()]

    def _repair(self, output: int, axes: tuple[str, ...], values: Array, arrays: Sequence[Array]) -> None:
        batch = values.shape[: values.ndim - len(axes)]
        flat, entries = values.reshape(-1), values.shape[len(batch) :]
        places = np.flatnonzero(np.isnan(flat))
        places = places[marked(flat[places])]
        kinds = places % math.prod(entries) * 2 + (flat[places].view(np.int64) == PERHAPS_OUTSIDE)
        for kind in np.unique(kinds):
            chosen, entry = places[kinds == kind], dict(zip(axes, np.unravel_index(kind // 2, entries), strict=True))
            columns = self._columns(arrays, batch, chosen // math.prod(entries))
            formula = self._formula(output, entry, arrays, checked=bool(kind % 2))
            flat[chosen] = _recomputed(formula, self.relations, columns, len(chosen))

    def _formula(self, output: int, entry: Mapping[str, Any], arrays: Sequence[Array], checked: bool) -> Any:
        """The formula of one entry, and the values of its lengths and indices."""
        formula = self.formulas[output]
        formula = formula[tuple(int(entry[axis]) for axis in MATRIX_AXES)] if formula.is_Matrix else formula
        fixed = {axis: int(index) + 1 for axis, index in entry.items() if axis not in MATRIX_AXES}
        for name, ((array, axis), *_) in self.variables.lengths.items():
            fixed[name] = arrays[self.variables.arguments.index(array)].shape[axis - array.rank]
        for relation in self.delicate if checked else ():
            formula = unevaluated(sp.Piecewise, [ExprCondPair(formula, relation)])
        return formula, fixed

    def _columns(self, arrays: Sequence[Array], batch: tuple[int, ...], points: Any) -> dict[str, Array]:
        """An array's entries are named x[1], x[2], ..."""
        columns, at = {}, np.unravel_index(points, batch or (1,))
        for argument, array in zip(self.variables.arguments, arrays, strict=True):
            rows = broadcast(array, argument.rank, batch or (1,))[at]
            for index in np.ndindex(rows.shape[1:]):
                suffix = f"[{','.join(str(i + 1) for i in index)}]" if index else ""
                columns[argument.name + suffix] = rows[:, *index]
        return columns


def _recomputed(entry: Any, relations: Sequence[sp.Basic], columns: Mapping[str, Array], count: int) -> Array:
    """The formula's value at each of `count` points: nan where it has none, and with a warning if it is unsettled."""
    rows = np.stack(list(columns.values()), -1) if columns else np.empty((count, 0))
    values, known = np.full(count, math.nan), ~np.isnan(rows).any(-1)
    distinct, copies = _distinct(rows[known])
    ask = partial(_asked, dumps((*entry, tuple(relations), tuple(columns))))
    requests = [distinct[start : start + POINTS_PER_REQUEST] for start in range(0, len(distinct), POINTS_PER_REQUEST)]
    with ThreadPoolExecutor(thread_count()) as pool:
        found = [value for part in (pool.map if len(requests) > 1 else map)(ask, requests) for value in part]
    if unsettled := found.count(None):
        warnings.warn(f"{unsettled} values could not be settled, and are nan.", UndecidedWarning, stacklevel=6)
    values[known] = np.array(found, dtype=float)[copies]
    return values


def _distinct(rows: Array) -> tuple[list[tuple[float, ...]], list[int]]:
    places: dict[tuple[float, ...], int] = {}
    copies = [places.setdefault(row, len(places)) for row in map(tuple, rows.tolist())]
    return list(places), copies


def _asked(problem: bytes, rows: Sequence[tuple[float, ...]]) -> list[float | None]:
    """A request answers for as many points as its time allows. One that gets no answer is halved, to find the point."""
    values: list[float | None] = []
    while len(values) < len(rows):
        try:
            values += isolated(nearest_doubles, problem, rows[len(values) :], seconds=DEFAULT_SECONDS)
        except (OutOfTime, WorkerLost):
            rest = rows[len(values) :]
            halves = rest[: len(rest) // 2], rest[len(rest) // 2 :]
            values += [value for half in halves for value in _asked(problem, half)] if len(rest) > 1 else [None]
    return values
