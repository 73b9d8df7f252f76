"""A model over given cells: its probabilities and their derivatives, generated from the family's formulas."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy as sp

from closedform.derive.hellinger import cells
from closedform.families import Distribution
from closedform.formula.errors import InputError
from closedform.numeric.codegen.generating import generate
from closedform.numeric.codegen.kernel import Kernel
from closedform.numeric.hellinger.coordinates import coordinates_of
from closedform.numeric.hellinger.differences import derivatives_by_differences
from closedform.numeric.hellinger.histogram import Array

LOST_MASS = 1e-7  # Probabilities whose total is further than this from 1 have lost their digits, and count as nan.
LARGE_VALUE = 1e4  # The mass at x has a relative error of about x·log(x) roundings: 1e-11 here.
NEGLIGIBLE = 1e-150  # A cell this improbable moves no distance, but would overflow the Hessian.


def reached(model: Distribution, edges: Array) -> Array:
    """Whether each cell meets the model's support."""
    low, high = _ends(model, edges)
    supports = [_support(model, part) for weight, part in cells.components(model) if weight != 0]
    return np.any([(high > start - model.discrete) & (low < end) & (low < high) for start, end in supports], axis=0)


def _ends(model: Distribution, edges: Array) -> tuple[Array, Array]:
    """Each cell as low < X ≤ high."""
    cuts = np.ceil(edges) - 1 if model.discrete else edges
    return cuts[:-1], cuts[1:]


def _support(model: Distribution, part: Distribution) -> tuple[float, float]:
    if moving := sp.Tuple(*part.support).free_symbols:
        names = ", ".join(sorted(map(str, moving)))
        raise InputError(f"The support of {model} moves with {names}, which cannot be fitted yet. Give a value.")
    return float(part.support[0]), float(part.support[1])


class CellModel:
    """Points, whether parameters or their coordinates u, are the rows of an array. The cells cover the support."""

    def __init__(self, model: Distribution, edges: Array) -> None:
        self.model, self.cells, self.k = model, len(edges) - 1, len(model.free)
        self.reached = reached(model, edges)
        self.coordinates = coordinates_of(model, edges)
        low, high = _ends(model, edges)
        one = self.reached & model.discrete & (high == low + 1)
        self._values = np.where(one, high, 0)
        wide = self.reached & ~one
        groups = [(True, one, (high[one],)), (False, wide, (low[wide], high[wide]))]
        self._groups = [group for group in groups if group[1].any()]

    @property
    def df(self) -> int:
        return int(self.reached.sum()) - 1 - self.k

    def probabilities(self, parameters: Array) -> Array:
        q = np.zeros((len(parameters), self.cells))
        for single, chosen, ends in self._groups:
            q[:, chosen] = _value_kernel(self.model, single).unguarded(*ends, *parameters.T[..., None])
        return np.where(np.abs(q.sum(-1, keepdims=True) - 1) < LOST_MASS, np.maximum(q, 0), np.nan)

    def repaired(self, parameters: Array, q: Array) -> Array:
        """q, with the masses of large integers from the guarded kernel: their logarithms cancel to few digits."""
        doubtful = (np.abs(self._values) > LARGE_VALUE) & (q > NEGLIGIBLE) & np.isfinite(parameters.sum(-1))[:, None]
        (rows, columns), q = np.nonzero(doubtful), q.copy()
        if len(rows):
            masses = _value_kernel(self.model, True)(self._values[columns], *parameters[rows].T)
            q[rows, columns] = np.where(np.isnan(masses), q[rows, columns], masses)  # nan at an open end of a range.
        return q

    def at(self, u: Array) -> Array:
        return self.probabilities(self.coordinates(u)[0])

    def derivatives(self, u: Array) -> tuple[Array, Array, Array]:
        """q, dq and d2q in the coordinates. A negligible cell gets values that add nothing to any derivative."""
        q, dq, d2q = self._generated(u) if self.differentiable else derivatives_by_differences(self.at, u)
        negligible = q < NEGLIGIBLE
        q[negligible], dq[negligible], d2q[negligible] = 1, 0, 0
        return q, dq, d2q

    @cached_property
    def differentiable(self) -> bool:
        """False if a parameter is the shape of an incomplete gamma or beta function, which has no such formula."""
        return all(_derivative_kernel(self.model, single) for single, _, _ in self._groups)

    def _generated(self, u: Array) -> tuple[Array, Array, Array]:
        parameters, slope, bend = self.coordinates(u)
        q, dq, d2q = (np.zeros((len(u), self.cells, *(self.k,) * order)) for order in range(3))
        for single, chosen, ends in self._groups:
            kernel: Any = _derivative_kernel(self.model, single)
            q[:, chosen], row, d2q[:, chosen] = kernel.unguarded(*ends, *parameters.T[..., None])
            dq[:, chosen] = row[..., 0, :]
        d2q = d2q * (slope[:, :, None] * slope[:, None, :])[:, None] + (dq * bend[:, None])[..., None] * np.eye(self.k)
        return q, dq * slope[:, None], d2q


def cell_model(model: Distribution, edges: Array) -> CellModel:
    """The same object for the same model and cells, so that its scan is built once."""
    return _cell_model(model, tuple(edges.tolist()))


@lru_cache(cells.REMEMBERED_MODELS)
def _cell_model(model: Distribution, edges: tuple[float, ...]) -> CellModel:
    return CellModel(model, np.array(edges))


@lru_cache(cells.REMEMBERED_MODELS)
def _value_kernel(model: Distribution, single: bool) -> Kernel:
    return _kernel(cells.cell_probability(model, single), model, single)


@lru_cache(cells.REMEMBERED_MODELS)
def _derivative_kernel(model: Distribution, single: bool) -> Kernel | None:
    if cells.jacobian(model, single).expr.has(sp.Derivative, sp.meijerg):
        return None
    return _kernel([f(model, single) for f in (cells.cell_probability, cells.jacobian, cells.curvature)], model, single)


def _kernel(formulas: Any, model: Distribution, single: bool) -> Kernel:
    """Wherever a family's formula is used the variable is in its support, which lets the rewrites go to log space."""
    variables, (least, greatest) = cells.cell_variables(model, single), model.support
    inside = [x >= least for x in variables if least.is_finite] + [
        x <= greatest for x in variables if greatest.is_finite
    ]
    return generate(formulas, (*variables, *model.free), inside)
