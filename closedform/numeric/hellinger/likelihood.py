"""The maximum likelihood estimate from ungrouped values, by the search that serves the fit."""

from functools import reduce

import numpy as np

from closedform.numeric.hellinger.cell_model import CellModel
from closedform.numeric.hellinger.coordinates import coordinates_of
from closedform.numeric.hellinger.differences import by_differences
from closedform.numeric.hellinger.histogram import Array, Sample
from closedform.numeric.hellinger.minimum import searched, settled
from closedform.numeric.hellinger.scan import Net, net_of, scanned

STARTS = 6  # The likeliest members of the net.
MEMBERS_TRIED = 2000
ENTRIES_AT_ONCE = 100_000  # Values times members.
SCANNED_VALUES = 500  # Order statistics that stand for a larger sample in the scan.


class Likelihood:
    """Minus the mean log density of a sample, as an `Objective`."""

    def __init__(self, model: CellModel, sample: Sample, guarded: bool = True) -> None:
        self.guarded = guarded
        self.model, self.x, self.shares = model, sample.values, sample.weights / sample.weights.sum()
        self._measured = scanned(model, sample.counted(model.edges)[None] / sample.weights.sum())[0]
        self.coordinates = coordinates_of(model.facts.ranges, model.edges, kinks=sample.values)

    def values(self, rows: Array, t: Array) -> Array:
        blocks = np.array_split(t, min(t.shape[1] * len(self.x) // ENTRIES_AT_ONCE + 1, t.shape[1]), 1)
        return self.model.within_walls(t, np.concatenate([-self.shares @ self._logarithms(b) for b in blocks]))

    def _logarithms(self, t: Array) -> Array:
        return reduce(np.logaddexp, [part.log_density(self.x, t, self.guarded) for part in self.model.parts])

    def slopes(self, rows: Array, u: Array, moving: Array) -> tuple[Array, Array, Array]:
        def function(points: Array) -> Array:
            return self.values(rows, self.coordinates(points)[0])

        jets, k = by_differences(function, self._measured.at, u, moving)[:, 0].T, u.shape[1]
        return jets[:, 0], jets[:, 1 : 1 + k], jets[:, 1 + k :].reshape(-1, k, k)


def maximum_likelihood(model: CellModel, sample: Sample, p: Array, fitted: Array) -> Array:
    """The parameters, or nan if no maximum was found. `fitted` holds the coordinates of the fit to the shares p.

    The likelihood of a continuous mixture has no bound, so there it is the highest proper maximum that is found.
    """
    with np.errstate(all="ignore"):
        objective, net, rough = Likelihood(model, sample), net_of(scanned(model, p)[0]), _thinned(sample)
        u = np.concatenate([fitted, _likeliest(Likelihood(model, rough, guarded=False), net.points)])
        if rough is not sample:
            u = _best(Likelihood(model, rough), net, u)[0]
        _, t = _best(objective, net, u)
        return model.parameters(objective.coordinates.with_infinite_ends(model.ordered(t)))[0]


def _best(objective: Likelihood, net: Net, u: Array) -> tuple[Array, Array]:
    """The coordinates and variables of the highest maximum reached from the points u. The latter are nan if none is."""
    _, rests = searched(objective, net, np.zeros(len(u), int), u)
    t, _ = settled(objective, rests, objective.model.facts.tied)
    values = objective.values(rests.rows, t)
    values = np.where(rests.converged & np.isfinite(values), values, np.inf)
    return rests.u[[values.argmin()]], t[:, [values.argmin()]] + (0 if values.min() < np.inf else np.nan)


def _likeliest(objective: Likelihood, points: Array) -> Array:
    points = points[:: len(points) // MEMBERS_TRIED + 1]
    values = objective.values(np.zeros(len(points), int), objective.coordinates(points)[0])
    return points[np.argsort(values, kind="stable")[:STARTS]]


def _thinned(sample: Sample) -> Sample:
    """Runs of values, each stood in for by its middle one. The least and the greatest stay."""
    if (count := len(sample.values)) <= SCANNED_VALUES:
        return sample
    cuts = np.r_[0, np.unique(np.linspace(1, count - 1, SCANNED_VALUES).astype(int)), count]
    return Sample(sample.values[(cuts[:-1] + cuts[1:] - 1) // 2], np.add.reduceat(sample.weights, cuts[:-1]))
