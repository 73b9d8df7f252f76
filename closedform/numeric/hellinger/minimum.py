"""The global minimum of a divergence, for a batch: scan, descend, make the moves that help, and try the ends."""

from typing import NamedTuple

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.hellinger import moves
from closedform.numeric.hellinger.cell_model import CellModel
from closedform.numeric.hellinger.descent import Objective, Rests, descend
from closedform.numeric.hellinger.divergence import HELLINGER, Divergence, divergence_of
from closedform.numeric.hellinger.histogram import Array
from closedform.numeric.hellinger.scan import SCAN_ENTRIES, Net, best_in_each_row, can_be_dense, net_of, scanned

ENTRIES_AT_ONCE = 100_000  # Samples times cells times derivatives.
ROUNDING = 2e-14  # Values closer than this, relative to themselves or 1, cannot be ranked.
ENDLESS = 1e13  # An integer this large cannot be told from its neighbours, and is on its way to infinity.
HOPELESS = 100  # Times the square of the best start's value: far above any dip of a bounded divergence.
SAME_MINIMUM = 1e-7  # Descents that end this close in value have found the same minimum.


class Minimum(NamedTuple):
    """One row for each minimum. Unless the scan was dense, `hits` of its `starts` led there; else both are 0."""

    u: Array
    parameters: Array
    q: Array
    distance: Array
    on_boundary: Array
    converged: Array
    hits: Array
    starts: Array


class Distance:
    """The divergence of the members of a model from each row of p, as an `Objective`."""

    def __init__(self, model: CellModel, p: Array, h: float, divergence: Divergence) -> None:
        self.model, self.p, self.h, self.divergence = model, p, h, divergence
        self.coordinates, self._value = model.coordinates, divergence.value.unguarded
        self._searched = model.searched_for(p)

    def values(self, rows: Array, t: Array) -> Array:
        return self._value(self.p[rows], self._searched.of_variables(t), self.h)

    def slopes(self, rows: Array, u: Array, moving: Array) -> tuple[Array, Array, Array]:
        p, (q, first, second) = self.p[rows], self._searched.scores(u, moving)
        return self._value(p, q, self.h), *self.divergence.slopes.unguarded(p, q, first, second, self.h)

    def starts(self, everywhere: bool) -> tuple[Net, Array, Array]:
        """The net, and its points to descend from with their samples: all its dips, or those that may be the lowest."""
        model, p = scanned(self.model, self.p)
        net, everywhere = net_of(model), everywhere or not self.divergence.is_hellinger or model is not self.model
        count = max(SCAN_ENTRIES // len(net.points), 1)
        rows, u = net.starts(net.distances(self.divergence, p[:count], self.h), max(self.h, 1), everywhere)
        for first in range(count, len(p), count):
            more, points = net.starts(
                net.distances(self.divergence, p[first : first + count], self.h), max(self.h, 1), everywhere
            )
            rows, u = np.concatenate([rows, first + more]), np.concatenate([u, points])
        return net, rows, u

    def minima(self, everywhere: bool = False) -> Minimum:
        """The least minimum of each sample, or `everywhere` all that the search reaches."""
        net, rows, u = self.starts(everywhere)
        if not (everywhere or self.divergence.is_hellinger):
            rows, u = self._hopeful(rows, u)
        reached, rests = searched(self, net, rows, u)
        if everywhere and not net.dense and self.model.regular:
            rests = rests.joined(reached)
        t, on_boundary = settled(self, rests, self.model.facts.tied)
        if len(rests.rows) > len(self.p) and not everywhere:
            best = best_in_each_row(rests.rows, self.values(rests.rows, t), 1)
            rests, t, on_boundary = rests.take(best), t[:, best], on_boundary[best]
        hits = starts = np.zeros(len(rests.rows), int)
        if not (net.dense or everywhere):
            found = reached.rows[reached.value < rests.value[reached.rows] + SAME_MINIMUM]
            hits, starts = np.bincount(found, minlength=len(self.p)), np.bincount(reached.rows)
        return self.at(rests.rows, rests.u, t, on_boundary, rests.converged, hits, starts)

    def _hopeful(self, rows: Array, u: Array) -> tuple[Array, Array]:
        """An unbounded divergence has dips at astronomical heights, from which a descent gains one e-fold a step."""
        values, least = self.values(rows, self.coordinates(u)[0]), np.full(len(self.p), np.inf)
        np.fmin.at(least, rows, values)
        kept = ~(values > HOPELESS * (1 + least[rows]) ** 2)
        return rows[kept], u[kept]

    def at(self, rows: Array, u: Array, t: Array, *flags: Array) -> Minimum:
        q = self.model.exactly(t)
        if self.model.facts.swaps:
            t = self.model.ordered(t)
            u = self.coordinates.inverse(t)
        parameters = self.model.parameters(self.coordinates.with_infinite_ends(t))
        return Minimum(u, parameters, q, self._value(self.p[rows], q, self.h), *flags)


def minimum(model: CellModel, p: Array, h: float, divergence: Divergence | None = None) -> Minimum:
    """The best fit to each row of p."""
    divergence = divergence or divergence_of(HELLINGER)
    count = max(ENTRIES_AT_ONCE // (model.cells * (1 + model.k) ** 2 * (1 if can_be_dense(model) else 10)), 1)
    with np.errstate(all="ignore"):
        if not model.k or not len(p):
            nothing, no = np.empty((len(p), model.k)), np.zeros(len(p), bool)
            found = Distance(model, p, h, divergence).at(np.arange(len(p)), nothing, nothing.T, no, ~no, 0 * no, 0 * no)
        else:
            parts = [Distance(model, p[at : at + count], h, divergence).minima() for at in range(0, len(p), count)]
            found = parts[0] if len(parts) == 1 else Minimum(*map(np.concatenate, zip(*parts, strict=True)))
    if np.isnan(found.q).any():
        raise InputError(f"The probabilities of {model.model} cannot be computed in double precision on these cells.")
    return found


def searched(objective: Objective, net: Net, rows: Array, u: Array) -> tuple[Rests, Rests]:
    """The rests that descents from the starts reach, and those after the moves."""
    coordinates = objective.coordinates
    reached = descend(objective, rows, u, (~coordinates.integer)[None].repeat(len(u), 0))
    if moves.has_moves(coordinates, net):
        return reached, moves.improved(objective, net, reached)
    return reached, moves.along_valleys(objective, reached) if u.shape[1] > 1 else reached


def settled(objective: Objective, rests: Rests, tied: bool) -> tuple[Array, Array]:
    """The variables of each rest, at the nearer end of a range wherever that does as well, and if it is on a boundary.

    An infinite end is stood in for by the farthest value, unless the parameters are `tied` sums, which it would swamp.
    """
    coordinates = objective.coordinates
    t, loose = coordinates(rests.u)[0], (~rests.isolated).nonzero()[0]
    if len(loose):
        rows, far = rests.rows[loose], coordinates(np.copysign(coordinates.limit, rests.u[loose]))[0]
        value = objective.values(rows, t[:, loose])
        for j, coordinate in enumerate(coordinates.each):
            trial, end = t[:, loose], np.where(rests.u[loose, j] > 0, coordinate.high, coordinate.low)
            trial[j] = np.where(np.isfinite(end), end, trial[j] if tied else far[j])
            reached = objective.values(rows, trial)
            good = reached <= value + ROUNDING * np.maximum(np.abs(value), 1)
            t[j, loose[good]], value[good] = trial[j, good], reached[good]
    inside = np.where(coordinates.integer, np.abs(t.T) < ENDLESS, rests.moving)
    return t, ~(rests.isolated & inside.all(-1))
