"""The cells on which a raw sample's goodness of fit is tested.

Cells cut from the sample itself will not do. With a cell for each value, a sparse sample biases the fit and so the
bootstrap: a 5% test had size 15%. With equal counts it had size 1%. Cells of equal fitted probability hold the size.
"""

import numpy as np
from numpy.typing import ArrayLike

from closedform.numeric.hellinger.cell_model import CellModel
from closedform.numeric.hellinger.fitting import Fit
from closedform.numeric.hellinger.histogram import Array, Histogram, binned, default_cell_count

FINENESS = 8  # The quantiles are found to within this fraction of a cell's probability.
TAIL_SHARE = 0.25  # Each tail gets a cell with this share of the usual probability, where outliers show.
MAX_BISECTIONS = 64


def regrouped(sample: ArrayLike, pilot: Fit) -> Histogram:
    """The sample in cells of about equal probability under a first fit, unless that is too concentrated to cut up."""
    point_mass = pilot.on_boundary and not pilot.model.discrete
    if point_mass or not np.isfinite(list(pilot.params.values())).all():
        return pilot.histogram
    count = default_cell_count(pilot.histogram.n)
    edges, q, reached = _fine_cells(pilot, 1 / (FINENESS * count))
    levels = np.r_[TAIL_SHARE, 1:count, count - TAIL_SHARE] / count
    quantiles = np.searchsorted(np.cumsum(q), levels) + 1
    cuts = np.unique(np.r_[0, quantiles, np.flatnonzero(np.diff(reached)) + 1, len(q)])
    enough = reached[cuts[:-1]].sum() > len(pilot.params) + 1
    return binned(np.asarray(sample, dtype=float), edges[cuts]) if enough else pilot.histogram


def _fine_cells(pilot: Fit, largest: float) -> tuple[Array, Array, Array]:
    """Edges, probabilities and reach of cells that are each less likely than `largest`, or hold one integer."""
    edges, parameters = pilot.histogram.edges, np.array([list(pilot.params.values())])
    for _ in range(MAX_BISECTIONS):
        model, measured = CellModel(pilot.model, edges), edges
        (q,) = model.probabilities(parameters)
        edges = np.union1d(edges, _middles(edges, pilot.model.discrete)[q > largest])
        if len(edges) == len(measured):
            break
    return measured, q, model.reached


def _middles(edges: Array, whole: bool) -> Array:
    """A point in each cell. An unbounded one is cut as far out as the others are wide."""
    finite = edges[np.isfinite(edges)] if len(edges) > 2 else np.zeros(1)
    beyond = 2 * (np.ptp(finite) or 1)
    ends = np.clip(edges, finite[0] - beyond, finite[-1] + beyond)
    middles = (ends[:-1] + ends[1:]) / 2
    return np.floor(middles) if whole else middles
