"""The scan that makes a fit global: a net of members of the model, evenly spread in Hellinger distance."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.hellinger import kernels
from closedform.numeric.hellinger.cell_model import CellModel
from closedform.numeric.hellinger.histogram import Array


@dataclass(frozen=True)
class Plan:
    """How finely to scan. Boxes of side `step` cover `extent` beyond the cells' scale, and are halved until √q changes
    by less than `spacing` across each. Members whose √q agree to within `alike` count as one."""

    extent: float
    step: float
    spacing: float
    alike: float


PLANS = {1: Plan(40, 0.5, 0.025, 1e-9), 2: Plan(8, 2, 0.2, 0.07), 3: Plan(6, 4, 0.1, 0.04)}  # By number of parameters.
COARSEST = 0.4  # Orthogonal distributions are √2 apart. A net coarser than this could step over a basin.
MAX_BOXES = 60_000
MAX_ENTRIES = 12_000_000  # Boxes times cells.
NARROWEST = 1e-13  # Relative to its position, a box this narrow is at the resolution of doubles.
SPILL = 1e-3  # The probability outside two adjacent cells, below which a member is narrower than the cells.
MAX_STARTS = 24  # Local minima of the net that are followed for one sample, best first.
REMEMBERED_NETS = 16


@dataclass(frozen=True)
class Net:
    """Members of a model, by their coordinates, each with the indices of its neighbours."""

    points: Array
    factors: Array
    neighbours: Array
    spacing: float

    def starts(self, p: Array, h: float) -> tuple[Array, Array]:
        """The net's local minima whose basins may hold the global one: for each, its row of p and its coordinates."""
        distances = _joined(kernels.sample_factors(p, h), p) @ self.factors.T
        steepest = 4 * (np.sqrt(2) + h)  # Bounds the gradient of the distance in √q.
        rows, members = np.nonzero(distances <= distances.min(-1, keepdims=True) + steepest * self.spacing)
        for neighbour in self.neighbours.T:
            lowest = distances[rows, members] <= distances[rows, neighbour[members]]
            rows, members = rows[lowest], members[lowest]
        chosen = best_in_each_row(rows, distances[rows, members], MAX_STARTS)
        return rows[chosen], self.points[members[chosen]]


def best_in_each_row(rows: Array, values: Array, count: int) -> Array:
    """The indices of the `count` least values for each row, by row."""
    order = np.lexsort((values, rows))
    return order[np.arange(len(rows)) - np.searchsorted(rows[order], rows[order]) < count]


def _joined(factors: tuple[Array, ...], like: Array) -> Array:
    return np.concatenate([np.broadcast_to(factor.reshape(len(like), -1), like.shape) for factor in factors], -1)


@lru_cache(REMEMBERED_NETS)
def net_of(model: CellModel) -> Net:
    plan = PLANS[model.k]
    points, spacing = _subdivided(model, plan)
    points = points[np.argsort(np.abs(points).sum(-1), kind="stable")]  # Of members alike, keep the least extreme.
    q = model.at(points)
    usable = np.flatnonzero(np.isfinite(q).all(-1))
    kept = usable[np.unique(np.round(np.sqrt(q[usable]) / plan.alike), axis=0, return_index=True)[1]]
    kept = kept[np.argsort(points[kept, 0])]
    if not len(kept):
        raise InputError(f"The probabilities of {model.model} cannot be computed in double precision on these cells.")
    factors = _joined(kernels.model_factors(q[kept]), q[kept])
    return Net(points[kept], factors, _neighbours(np.sqrt(q[kept]), model.k), spacing * np.sqrt(model.k))


def _neighbours(roots: Array, dimension: int) -> Array:
    if dimension == 1:
        return np.clip(np.arange(len(roots))[:, None] + [-1, 1], 0, len(roots) - 1)
    from scipy.spatial import KDTree  # Slow to load, and most fits have one parameter.

    return KDTree(roots).query(roots, range(1, min(2 * dimension + 1, len(roots)) + 1))[1]


def _subdivided(model: CellModel, plan: Plan) -> tuple[Array, float]:
    """The centres of the boxes, and the finest spacing that the limits on their number allowed."""
    boxes, reached = _first_boxes(model, plan), np.inf
    for spacing in COARSEST / 2 ** np.arange(round(np.log2(COARSEST / plan.spacing)) + 1):
        while (wide := boxes[:, 2].max(-1) > spacing).any():
            if len(boxes) + wide.sum() > min(MAX_BOXES, MAX_ENTRIES // model.cells):
                break
            boxes = np.concatenate([boxes[~wide], _halved(model, boxes[wide])])
        else:
            reached = spacing
    if reached > COARSEST:
        raise InputError(
            f"{model.model} varies too much over these cells for a global fit. Fix a parameter, or rescale."
        )
    return boxes[:, 0], reached


def _first_boxes(model: CellModel, plan: Plan) -> Array:
    count = np.ceil((model.coordinates.reach + plan.extent) / plan.step)
    centres = np.array(list(product((np.arange(-count, count) + 0.5) * plan.step, repeat=model.k)))
    return _measured(model, centres, np.full_like(centres, plan.step / 2))


def _halved(model: CellModel, boxes: Array) -> Array:
    centres, radii, changes = boxes.swapaxes(0, 1)
    shift = np.eye(model.k)[changes.argmax(-1)] * radii / 2
    return _measured(model, np.concatenate([centres - shift, centres + shift]), np.tile(radii - shift, (2, 1)))


def _measured(model: CellModel, centres: Array, radii: Array) -> Array:
    """Boxes: for each, its centre, its radii, and how far √q moves across it along each axis, if it may be split."""
    middle, changes = model.at(centres), np.zeros_like(centres)
    sharp = _holds_all(middle)
    for (j, axis), side in product(enumerate(np.eye(model.k)), (-1, 1)):
        face = model.at(centres + side * axis * radii)
        changes[:, j] += np.nan_to_num(np.linalg.norm(np.sqrt(face) - np.sqrt(middle), axis=-1))
        sharp &= _holds_all(face)
    # With a parameter for spread, members narrower than the cells repeat each other along ever thinner ridges.
    # A descent from their slightly wider neighbours reaches them.
    repeats = sharp.any(-1, keepdims=True) & (model.k > 1)
    return np.stack([centres, radii, changes * (radii > NARROWEST * np.abs(centres)) * ~repeats], 1)


def _holds_all(q: Array) -> Array:
    """For each pair of adjacent cells, whether nearly all the probability is in it."""
    return q[:, :-1] + q[:, 1:] > 1 - SPILL
