"""Quantiles of a fitted model, found from the probabilities of cells so that they exist for every model."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from closedform.families import Distribution
from closedform.numeric.hellinger.cell_model import CellModel
from closedform.numeric.hellinger.fitting import Fit
from closedform.numeric.hellinger.histogram import Array

Shares = Callable[[Array], Array]  # From edges to the share of each cell.

FINENESS = 8  # A quantile is found to within this fraction of the probability between it and its neighbours.
MAX_BISECTIONS = 200  # Enough to reach 10^30 from 1, and then every digit of a double.


def spanning(edges: ArrayLike) -> Array:
    return np.union1d(edges, [-np.inf, np.inf])


def shares_of(model: Distribution, parameters: ArrayLike) -> Shares:
    def shares(edges: Array) -> Array:
        (q,) = CellModel(model, spanning(edges)).probabilities(np.array([parameters], dtype=float))
        return q[np.searchsorted(spanning(edges), edges[:-1])]

    return shares


def shares_under(fitted: Fit) -> Shares:
    return shares_of(fitted.model, finite_parameters(fitted))


def finite_parameters(fitted: Fit) -> Array:
    """The estimate of one sample, or for a fit that is a limit the farthest member that the search reached."""
    estimate, model = np.array(list(fitted.params.values()), dtype=float), fitted.cell_model
    return estimate if np.isfinite(estimate).all() else model.parameters(model.coordinates(fitted.u)[0])[0]


def quantiles(shares: Shares, levels: Array, start: Array, whole: bool) -> Array:
    """For each of the increasing levels, an edge with about that probability below it.

    The search bisects the cells of `start`. With `whole` the edges are integers, and the nearest one has to do.
    """
    gaps = np.diff(np.r_[0, levels, 1])
    tolerance = np.minimum(gaps[:-1], gaps[1:]) / FINENESS
    edges = spanning(start)
    for _ in range(MAX_BISECTIONS):
        measured, below = edges, np.r_[0, np.cumsum(shares(edges))]
        cells = np.minimum(np.searchsorted(below, levels), len(edges) - 1) - 1
        edges = np.union1d(edges, _middles(edges, whole)[cells[np.diff(below)[cells] > tolerance]])
        if len(edges) == len(measured):
            break
    return measured[cells + (below[cells + 1] - levels < levels - below[cells])]


def _middles(edges: Array, whole: bool) -> Array:
    """A point in each cell. An unbounded one is cut as far out as the others are wide."""
    finite = edges[1:-1] if len(edges) > 2 else np.zeros(1)
    beyond = 2 * (np.ptp(finite) or 1)
    ends = np.clip(edges, finite[0] - beyond, finite[-1] + beyond)
    middles = (ends[:-1] + ends[1:]) / 2
    return np.floor(middles) if whole else middles
