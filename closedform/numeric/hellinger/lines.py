"""Members of a model that are evenly spread in Hellinger distance.

They lie on lines along the axis that moves the distribution most. Each line is cut up until neighbours are close, which
finds the narrow stretch where the distribution crosses the cells, however far out that is and however it slants.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from closedform.numeric.hellinger.cell_model import CellModel
from closedform.numeric.hellinger.histogram import Array


@dataclass(frozen=True)
class Plan:
    """Lines lie `step` apart in u, out to `extent` beyond the cells' scale. Members on a line start `stride` apart, and
    end up within `spacing` in √q. Those whose √q agree to within `alike` count as one. A stretch is cut into at
    most `pieces` at once."""

    extent: float
    step: float
    stride: float
    spacing: float
    alike: float
    pieces: int


# By the number of axes. Doubling a spread moves √q by about 0.45.
PLANS = {1: Plan(40, 1, 1, 0.03, 1e-9, 24), 2: Plan(7, 0.5, 4, 0.15, 0.05, 5), 3: Plan(4, 1.2, 6, 0.3, 0.14, 4)}
RANDOM_LINES = 400  # With over three axes.
NARROWEST = 1e-14  # Relative to its position, a stretch this narrow is at the resolution of doubles.
NEAR_A_WALL = 0.05  # How closely, in u, a line is followed to where the model ends.
SPILL = 1e-3  # The probability outside two adjacent cells, below which a member is narrower than the cells.
MAX_STOPS = 32
ANGLES = 17
QUADRATURE_COST = 100  # Of a member, in cells that have a closed form.
MAX_ENTRIES = 6_000_000  # Members times cells. A model that needs more, as one that oscillates may, is not covered.


def members(model: CellModel, axes: list[int]) -> tuple[Array, Array, bool]:
    """The coordinates of members that differ in these axes, their √q, and whether they cover those axes densely.

    They come line by line, in order.
    """
    plan = PLANS[min(len(axes), max(PLANS))]
    inner = _sharpest(model, axes) if len(axes) > 1 else axes[0]
    bases = _bases(model, [axis for axis in axes if axis != inner], plan)
    grid = _grid(model, inner, plan.step if model.facts.walls else plan.stride, plan.extent)
    points, roots, covered = _along(model, bases, inner, grid, plan, len(axes) > 1)
    order = np.argsort((np.abs(points) - points / 1000).sum(-1), kind="stable")
    order = order[np.isfinite(roots.sum(-1))[order]]
    # Of members that are alike, the least extreme is kept, and of mirror images the positive one.
    # A sum with irregular weights tells the others apart.
    keys = np.rint(roots[order] / plan.alike) @ np.cos(np.arange(model.cells) ** 2.0 + 1)
    kept = order[np.unique(keys, return_index=True)[1]]
    kept = kept[np.lexsort(points[kept].T[[inner, *(axis for axis in axes if axis != inner)]])]
    return points[kept], roots[kept], covered


def _grid(model: CellModel, axis: int, step: float, extent: float) -> Array:
    """Even steps in u, and points on and between the stops."""
    coordinate, count = model.coordinates.each[axis], np.ceil((model.coordinates.reach + extent) / step)
    if coordinate.periodic:
        return np.linspace(-np.pi, np.pi, ANGLES)
    grid, some = (np.arange(-count, count) + 0.5) * step, slice(0, None, len(coordinate.stops) // MAX_STOPS + 1)
    if coordinate.integer:
        values = np.r_[coordinate(grid)[0], np.rint(coordinate.stops[some]) - 1, np.rint(coordinate.stops[some])]
        return np.unique(coordinate.inverse(values.clip(coordinate.low, coordinate.high)))
    if len(coordinate.stops):
        beside = coordinate.beside_stops[some]
        grid = np.r_[grid, beside.ravel(), (beside[1:, 0] + beside[:-1, 1]) / 2]
    return np.unique(grid)


def _bases(model: CellModel, axes: list[int], plan: Plan) -> Array:
    """A point of each line."""
    step, extent = plan.step, plan.extent
    if len(axes) >= max(PLANS):
        spreads = np.geomspace(1, model.coordinates.reach / 2 + extent, RANDOM_LINES)[:, None]
        chosen = np.random.default_rng(0).normal(0, spreads, (RANDOM_LINES, len(axes)))
    else:
        grids = [_grid(model, axis, step, extent) for axis in axes]
        chosen = np.array(list(product(*grids)))
    bases = np.zeros((len(chosen), model.k))
    bases[:, axes] = chosen
    return bases


def _sharpest(model: CellModel, axes: list[int]) -> int:
    """The axis along which the mean cell changes most abruptly, over a few lines."""
    reach = model.coordinates.reach + 2
    grid, levels = np.linspace(-reach, reach, 16), reach * np.array([-0.5, -0.2, 0, 0.2, 0.5, 1])
    scores = []
    for axis in axes:
        points = np.broadcast_to(levels[:, None, None], (len(levels), len(grid), model.k)).copy()
        points[..., axis] = grid
        means = (model.at(points.reshape(-1, model.k)) @ np.arange(model.cells)).reshape(len(levels), -1)
        shifts, integer = bool(model.facts.ranges[axis].shifts), model.facts.ranges[axis].integer
        scores.append((not integer, shifts, np.nansum(np.diff(means) ** 2)))
    return axes[scores.index(max(scores))]


def _along(
    model: CellModel, bases: Array, axis: int, grid: Array, plan: Plan, has_spread: bool
) -> tuple[Array, Array, bool]:
    """The members on the lines through `bases`. Each round cuts the stretches between neighbours that are too long."""
    points = np.repeat(bases, len(grid), 0)
    points[:, axis] = np.tile(grid, len(bases))
    roots, runs = np.sqrt(model.at(points)), np.repeat(np.arange(len(bases)), len(grid))
    found = [(points, roots)]
    while len(left := np.flatnonzero((pieces := _pieces(model, points, roots, axis, plan, has_spread, runs)) > 1)):
        if (sum(len(points) for points, _ in found) + pieces[left].sum()) * _cost(model) > MAX_ENTRIES:
            break
        runs = np.repeat(np.arange(len(left)), pieces[left] + 1)
        share = (np.arange(len(runs)) - np.searchsorted(runs, runs)) / pieces[left][runs]
        start, new = left[runs], (share > 0) & (share < 1)
        points = points[start] + share[:, None] * (points[start + 1] - points[start])
        roots = roots[start + (share == 1)]
        roots[new] = np.sqrt(model.at(points[new]))
        found.append((points[new], roots[new]))
    return np.concatenate([points for points, _ in found]), np.concatenate([roots for _, roots in found]), not len(left)


def _cost(model: CellModel) -> int:
    return sum(model.cells if part.facts.closed else model.cells + QUADRATURE_COST for part in model.parts)


def _pieces(
    model: CellModel, points: Array, roots: Array, axis: int, plan: Plan, has_spread: bool, runs: Array
) -> Array:
    """How many pieces to cut the stretch after each point into, if the next point is of the same run."""
    u, change = points[:, axis], np.diff(roots, axis=0)
    width, lost = np.diff(u), np.isnan(roots[:, 0])
    pieces = np.minimum(np.ceil(np.sqrt(np.einsum("ij,ij->i", change, change)) / plan.spacing), plan.pieces)
    pieces = np.where(lost[1:] | lost[:-1], 2 * ((lost[1:] != lost[:-1]) & (width > NEAR_A_WALL)), pieces)
    divisible = (np.diff(runs) == 0) & (width > NARROWEST * (np.abs(u[1:]) + NARROWEST))
    if (coordinate := model.coordinates.each[axis]).integer:
        divisible &= np.diff(coordinate(u)[0]) > 1
    if has_spread:
        # Members narrower than the cells repeat each other on line after line. A descent from wider ones reaches them.
        confined = roots[:, 1:] ** 2 + roots[:, :-1] ** 2 > 1 - SPILL
        divisible &= ~(confined[1:] & confined[:-1]).any(-1)
    return (pieces * divisible).astype(int)
