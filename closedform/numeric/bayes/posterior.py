"""The posterior of μ under the DB prior, given the alternative. Its density is R E over the integral of R E.

Its tails fall like |μ|^(-n-1) for n values in all, so the mean exists for any data, even one pair.
"""

from functools import cached_property

import numpy as np
from numpy.polynomial import legendre

from closedform.numeric.bayes import kernels
from closedform.numeric.bayes.groups import Array, Groups
from closedform.numeric.bayes.integrals import NODES, TO_SERIES, WEIGHTS, mesh
from closedform.numeric.bayes.mean_prior import mean_prior
from closedform.numeric.bayes.panels import intervals
from closedform.numeric.bayes.survey import centred, log_levers, log_ratios, survey

BISECTIONS = 44  # To 1e-13 of a piece, beyond the accuracy of its series.


def quantiles(groups: Groups, side: int, probabilities: Array) -> Array:
    """A line for each probability."""
    return _Pieces(groups, side, _summits(groups, side)).quantiles(probabilities).T * groups.unit


def summary(groups: Groups, side: int, level: float) -> Array:
    """Lines of the mean, the median and the ends of the central interval.

    A far mode of little mass can move the mean, so that has a mesh of its own, made for the integral of |μ - origin|.
    """
    origin = _summits(groups, side)
    near, far = _Pieces(groups, side, origin), _Pieces(groups, side, origin, for_mean=True)
    mean = origin + far.moments() / near.totals * np.exp(far.floors - near.floors)
    return np.array([mean, *near.quantiles(np.array([1, 1 - level, 1 + level]) / 2).T]) * groups.unit


def log_densities(groups: Groups, points: Array, side: int) -> Array:
    """For one data set, and on both sides of μ0 whatever the posterior's `side`."""
    origin, zeros = _summits(groups, side), np.zeros(len(points))
    whole, places = _Pieces(groups, side, origin), intervals(zeros.astype(int), points, zeros)
    shift, gaps, n, roots = centred(groups, places)
    priors = mean_prior(zeros, -shift, n, gaps, roots)
    return (log_ratios(groups, places, origin) - whole.floors) + np.log(priors / whole.totals)


def _summits(groups: Groups, side: int) -> Array:
    """A point near each posterior's top. Measured from a far μ0, log R would be too large to keep its decimals."""
    found = survey(groups, side)
    panels = found.panels
    masses = found.levels[2] + np.log(found.prior_bounds * panels.half_width)
    order = np.lexsort((-masses, panels.owner))
    return panels.centre[order[np.searchsorted(panels.owner[order], np.arange(len(groups)))]]


def log_prior_densities(groups: Groups, points: Array, side: int) -> Array:
    """Likewise, with each group's variance estimated about its own mean."""
    _, precision = kernels.shares().unguarded(0.0, groups.n, np.zeros(groups.n.shape), groups.root_squares)
    return np.log(kernels.prior().unguarded(points, groups.mu0, precision) * (1 + abs(side)))


class _Pieces:
    """A converged mesh, in order along the line for each data set, with R E at its nodes."""

    def __init__(self, groups: Groups, side: int, origin: Array, for_mean: bool = False) -> None:
        done = mesh(survey(groups, side, origin, for_mean))
        panels = done.survey.panels[done.pieces.owner]
        order = np.lexsort((done.pieces.centre, panels.centre_rest, panels.centre, panels.owner))
        self.panels, self.pieces, self.values = panels[order], done.pieces[order], done.posterior_values()[order]
        if for_mean:
            self.values /= np.exp(log_levers(self.panels, origin))[:, None]
        self.origin = origin
        self.row, self.floors, self.masses = self.panels.owner, done.survey.floors[2], self.values @ WEIGHTS

    @cached_property
    def totals(self) -> Array:
        return np.bincount(self.row, self.masses)

    def moments(self) -> Array:
        """The integrals of (μ - origin) R E."""
        offsets, _ = self.panels.positions(self.pieces.centre + self.pieces.half_width * NODES[:, None])
        return np.bincount(self.row, WEIGHTS @ (self.values.T * (self.panels.centres_from(self.origin) + offsets)))

    def quantiles(self, probabilities: Array) -> Array:
        shares = self.masses / self.totals[self.row]
        reached, rows = np.cumsum(shares), np.arange(len(self.totals))[:, None]
        first, last = np.searchsorted(self.row, rows), np.searchsorted(self.row, rows, side="right") - 1
        wanted = (reached - shares)[first] + probabilities
        at = np.clip(np.searchsorted(reached, wanted), first, last)
        within = _inverse(self.values[at] @ TO_SERIES, (wanted - (reached - shares)[at]) * self.totals[:, None])
        local, _ = self.panels[at].positions(self.pieces.centre[at] + self.pieces.half_width[at] * within)
        return self.panels.centre[at] + (self.panels.centre_rest[at] + local)


def _inverse(series: Array, masses: Array) -> Array:
    """Where in [-1, 1] each Legendre series, on the last axis, has this mass to its left."""
    integrals, point = legendre.legint(np.moveaxis(series, -1, 0), lbnd=-1), np.zeros(masses.shape)
    for step in 0.5 ** np.arange(1, BISECTIONS + 1):
        point += np.where(legendre.legval(point, integrals, tensor=False) < masses, step, -step)
    return point
