"""A model over given cells: its probabilities and their derivatives, generated from the family's formulas."""

from functools import cached_property, lru_cache

import numpy as np

from closedform.families import Distribution
from closedform.numeric.hellinger.coordinates import coordinates_of, middle_and_spread
from closedform.numeric.hellinger.differences import probabilities_by_differences
from closedform.numeric.hellinger.histogram import Array
from closedform.numeric.hellinger.model_code import facts_of
from closedform.numeric.hellinger.parts import Part, part_of

LOST_DIGITS = 1e-12  # Masses whose total is further than this from 1 are computed again, from the tails.
LOST_MASS = 1e-7  # Probabilities whose total is further than this from 1 count as nan.
VANISHING = 1e-290  # Below this a probability is about to lose its digits, and so its scores do.
LARGE_VALUE = 1e4  # The mass at x has a relative error of about x·log(x) roundings: 1e-11 here.
FEW_GAPS = 12  # The tails of a discrete family are slow at large values, and each gap needs four.
FAR = 1e3  # Spreads from 0.
REMEMBERED_CELLS = 256


def reached(model: Distribution, edges: Array) -> Array:
    """Whether some member of the model gives each cell a positive probability."""
    return np.any([Part(model, index, edges).reached for index in range(len(facts_of(model).parts))], 0)


class CellModel:
    """The cells cover the support. Members are the rows of an array: of parameters, or of their coordinates u.

    With `alone`, it is that part of a mixture by itself, still in the coordinates of the whole.
    """

    def __init__(self, model: Distribution, edges: Array, alone: int | None = None) -> None:
        self.model, self.edges, self.facts = model, edges, facts_of(model)
        self.cells, self.k = len(edges) - 1, len(self.facts.ranges)
        indices = range(len(self.facts.parts)) if alone is None else [alone]
        self.parts = [part_of(model, index, edges, alone is None) for index in indices]
        self.reached = np.any([part.reached for part in self.parts], 0)
        self.df = int(self.reached.sum()) - 1 - self.k
        self.coordinates = coordinates_of(self.facts.ranges, edges)
        self._walls = self.facts.walls if alone is None else None

    @cached_property
    def regular(self) -> bool:
        """False if a parameter is an integer or moves the support: the estimate then has no normal limit."""
        return not (self.coordinates.integer.any() or any(part.moving for part in self.facts.parts))

    def parameters(self, t: Array) -> Array:
        """The members whose chart's variables are t, which has the shape (variables, members)."""
        return np.transpose(self.facts.values.unguarded(*t) if self.facts.values else t)

    def jacobian(self, u: Array) -> Array:
        """For each point, the derivatives of the parameters (rows) in the coordinates."""
        t, slopes, _ = self.coordinates(u)
        chart = self.facts.jacobian.unguarded(*t)[0] if self.facts.jacobian else np.eye(self.k)
        return chart * slopes.T[:, None]

    def variables(self, parameters: Array) -> Array:
        """The inverse of `parameters`. A variable is 0/0 where an earlier one has left it no room."""
        inverse = self.facts.inverse
        return np.nan_to_num(inverse.unguarded(*parameters.T)) if inverse else parameters.T

    def ordered(self, t: Array) -> Array:
        """The same members, with the parts of a mixture that can change places in the order of their parameters."""
        rows = np.vstack([self.parameters(t).T, np.ones(t.shape[1])])
        moved = np.zeros(t.shape[1], bool)
        for swap, gaps in self.facts.swaps:
            differences = gaps @ rows
            wrong = differences[(differences != 0).argmax(0), np.arange(t.shape[1])] > 0
            rows[:-1, wrong], moved[wrong] = swap @ rows[:, wrong], True
        low, high = np.transpose([(axis.low, axis.high) for axis in self.facts.ranges])[..., None]
        return np.where(moved, np.clip(self.variables(rows[:-1].T), low, high), t)

    def probabilities(self, parameters: Array) -> Array:
        with np.errstate(all="ignore"):
            return self.of_variables(self.variables(parameters))

    def at(self, u: Array) -> Array:
        with np.errstate(all="ignore"):
            return self.of_variables(self.coordinates(u)[0])

    def of_variables(self, t: Array) -> Array:
        q = sum((part.probabilities(t) for part in self.parts[1:]), self.parts[0].probabilities(t))
        lost = ~(np.abs(q.sum(0) - 1) < LOST_DIGITS)
        if lost.any():
            again = sum(part.probabilities(t[:, lost], True) for part in self.parts) if self._has_masses else q[:, lost]
            q[:, lost] = np.where(np.abs(np.sum(again, 0) - 1) < LOST_MASS, again, np.nan)
        return self.within_walls(t, np.maximum(q, 0)).T

    @cached_property
    def _has_masses(self) -> bool:
        return self.model.discrete and any(part.facts.closed for part in self.parts)

    def within_walls(self, t: Array, values: Array) -> Array:
        """The values, with nan on the last axis for members that break a condition."""
        return np.where(np.min(self._walls.unguarded(*t), 0) >= 0, values, np.nan) if self._walls else values

    @cached_property
    def single(self) -> Array:
        """Which cells hold one integer, whose mass has a closed form."""
        closed = self.model.discrete and all(part.facts.closed for part in self.parts)
        return closed & (np.diff(np.ceil(self.edges)) == 1)

    def masses(self, t: Array) -> Array:
        """The probabilities of the `single` cells with all their digits, which is slower."""
        return np.sum([part.masses(np.ceil(self.edges[:-1][self.single]), t) for part in self.parts], 0).T

    def exactly(self, t: Array) -> Array:
        """`of_variables`, with all its digits at large integers too."""
        q = self.of_variables(t)
        if self._has_large_values:
            masses = self.masses(t)  # nan at an open end of a range.
            q[:, self.single] = np.where(np.isnan(masses), q[:, self.single], masses)
        return q

    @cached_property
    def _has_large_values(self) -> bool:
        return bool((np.abs(self.edges[:-1][self.single]) > LARGE_VALUE).any())

    def searched_for(self, p: Array) -> "CellModel":
        """The model to search in for these shares."""
        return self._pooled if self._pooled and not p[:, ~self.single].any() else self

    @cached_property
    def _pooled(self) -> "CellModel | None":
        many = self.single.any() and np.count_nonzero(self.reached & ~self.single) > FEW_GAPS
        return Pooled(self.model, self.edges) if many else None

    @cached_property
    def differentiable(self) -> bool:
        """Whether generated derivatives serve. On cells that are narrow for their place they may cancel to nothing,
        unless the model has a location."""
        middle, spread = middle_and_spread(self.edges[np.isfinite(self.edges)])
        located = any(axis.shifts and axis.low == -np.inf for axis in self.facts.ranges)
        if abs(middle) > FAR * spread and not (self.model.discrete or located):
            return False
        return not self.coordinates.integer.any() and all(part.differentiable for part in self.parts)

    def derivatives(self, u: Array) -> tuple[Array, Array, Array]:
        """q, dq and d2q in the coordinates. A vanishing cell gets values that add nothing to any derivative."""
        with np.errstate(all="ignore"):
            q, first, second = self.scores(u, np.broadcast_to(~self.coordinates.integer, u.shape))
        return np.where(q < VANISHING, 1, q), first * q[..., None], second * q[..., None, None]

    def scores(self, u: Array, moving: Array, order: int = 4) -> tuple[Array, Array, Array]:
        """q, dq/q and d2q/q in the coordinates that are `moving`, with the cells on the second axis."""
        jets = self._generated(u) if self.differentiable else probabilities_by_differences(self.at, u, moving, order)
        q = np.maximum(jets[0], 0)
        scores = np.where(q < VANISHING, 0, jets[1:] / q).T
        return q.T, scores[..., : self.k], scores[..., self.k :].reshape(len(u), self.cells, self.k, self.k)

    def _generated(self, u: Array) -> Array:
        mapped = self.coordinates(u)
        if len(self.parts) == 1:
            return self.within_walls(mapped[0], self.parts[0].jets(mapped))
        jets = np.zeros((1 + self.k + self.k**2, self.cells, len(u)))
        for part in self.parts:
            seconds = [1 + self.k * (1 + r) + s for r in part.axes for s in part.axes]
            jets[[0, *(1 + r for r in part.axes), *seconds]] += part.jets(mapped)
        return self.within_walls(mapped[0], jets)


class Pooled(CellModel):
    """For scattered integers. The gaps between them are empty, so only their total counts, and one gap gets it all."""

    differentiable = False

    def of_variables(self, t: Array) -> Array:
        q = np.zeros((t.shape[1], self.cells))
        q[:, self.single] = self.masses(t)
        q[:, self.single.argmin()] = np.maximum(1 - q.sum(-1), 0)
        return self.within_walls(t, q.T).T


def cell_model(model: Distribution, edges: Array) -> CellModel:
    """The same object for the same model and cells, so that its scan is built once."""
    return _cell_model(model, edges.tobytes())


@lru_cache(REMEMBERED_CELLS)
def _cell_model(model: Distribution, edges: bytes) -> CellModel:
    return CellModel(model, np.frombuffer(edges))
