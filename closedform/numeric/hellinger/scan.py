"""The scan that makes a fit global: where to start descents, from the distances to a net of members of the model."""

from functools import cached_property, lru_cache

import numpy as np

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_FITTED_SCALE
from closedform.numeric.hellinger.cell_model import VANISHING, CellModel, cell_model
from closedform.numeric.hellinger.coordinates import middle_and_spread
from closedform.numeric.hellinger.divergence import Divergence
from closedform.numeric.hellinger.histogram import Array
from closedform.numeric.hellinger.lines import PLANS, members

SCAN_ENTRIES = 250_000  # Samples times members in one matrix product, which then stays in the processor's cache.
MARGINS = {
    1: 0.05,
    2: 0.25,
    3: 0.5,
}  # By axes: how far above the floor of its basin the nearest member can be, at h ≤ 1.
SHALLOW = 0.06  # The distance rises this much 0.17 in √q from the floor of a usual basin.
APART = 0.2  # In √q. Members this far apart that are both low show a valley.
NEIGHBOURS = 3  # For each axis, that a dip is lower than.
BLOCK = 16  # Members whose neighbours are found together, when a scan first needs one of them.
FAR_ENDS = 3
CONFINED = 0.98
MAX_STARTS = 24  # Dips of a dense net that are followed for one sample, best first.
STARTS_PER_AXIS = 8  # Of a sampled net.
DRAWS = 128  # Members of a sampled net for each start.
MOST_CELLS = {1: 400, 2: 48}  # By axes. With more cells, the scan merges neighbours.
REMEMBERED_NETS = 64


class Net:
    """Members of a model, by their coordinates and their √q. They are `dense` if every member is near one of them."""

    def __init__(self, points: Array, roots: Array, dense: bool) -> None:
        self.points, self.roots, self.dense = points, roots, dense
        self._factors: dict[Divergence, Array] = {}

    def distances(self, divergence: Divergence, p: Array, h: float) -> Array:
        """From each sample to each member, but for a term that is the same for all the members."""
        if divergence.sample_factors is None or divergence.model_factors is None:
            return np.array([divergence.value.unguarded(row, self._q, h) for row in p])
        if divergence not in self._factors:
            factors = divergence.model_factors.unguarded(self._q)
            self._factors[divergence] = np.nan_to_num(np.concatenate(factors, -1).T, posinf=1 / VANISHING).copy()
        return _joined(divergence.sample_factors.unguarded(p, h), p) @ self._factors[divergence]

    @cached_property
    def _q(self) -> Array:
        return np.maximum(self.roots**2, VANISHING)

    def starts(self, distances: Array, steepness: float, everywhere: bool) -> tuple[Array, Array]:
        """The points to descend from, and the sample that each is for. The divergence is `steepness` times as steep
        as the Hellinger distance. Unless it looks `everywhere`, it leaves out dips that cannot be the lowest."""
        raise NotImplementedError


def _joined(factors: tuple[Array, ...], p: Array) -> Array:
    full = [f if f.shape == p.shape else np.broadcast_to(f[:, None], p.shape) for f in factors]
    return np.concatenate(full, -1)


class DenseNet(Net):
    """Members that are evenly spread over the whole model. Each dip that may hold the global minimum is a start.

    Members that differ in the axes marked `integer` are not neighbours, since no descent leads from one to the other.
    """

    def __init__(self, points: Array, roots: Array, dense: bool, integer: Array) -> None:
        super().__init__(points, roots, dense)
        self._sheets = points @ (integer * np.sqrt(np.arange(len(integer)) + 2))
        self._shifts = np.zeros((min(NEIGHBOURS * len(integer) + 1, len(points)), len(points)), int)
        self._known = np.zeros(len(points), bool)

    def starts(self, distances: Array, steepness: float, everywhere: bool) -> tuple[Array, Array]:
        flat, count, least = distances.ravel(), distances.shape[1], distances.min(-1, keepdims=True)
        margin = np.inf if everywhere else steepness * MARGINS[self.points.shape[1]]
        places = (distances <= least + margin).ravel().nonzero()[0]
        for shift in self._neighbours(places % count):
            places = places[flat[places] <= flat[places + shift[places % count]]]
        if len(places) > max(len(distances), MAX_STARTS):
            places = places[best_in_each_row(places // count, flat[places], MAX_STARTS)]
        return self._placed(distances, places, least + steepness * SHALLOW)

    def _placed(self, distances: Array, dips: Array, low: Array) -> tuple[Array, Array]:
        """The dips, and the far ends of a `low` stretch, which may hold basins too shallow for the net to show."""
        count, best = len(self.points), distances.argmin(-1)
        rows, candidates = np.nonzero(distances <= low)
        nearness, places = np.einsum("ij,ij->i", self.roots[candidates], self.roots[best[rows]]), [dips]
        # Beside a member that is narrower than the cells, a basin can be as small as the mass that it spills.
        apart = np.where(self._confined[best], 1 - APART**2 / 20, 1 - APART**2 / 2)[rows]
        for _ in range(FAR_ENDS if len(rows) else 0):
            farthest = best_in_each_row(rows, nearness, 1)
            best[rows[farthest]] = candidates[farthest]
            places.append((rows * count + candidates)[farthest[(nearness < apart)[farthest]]])
            nearness = np.maximum(nearness, np.einsum("ij,ij->i", self.roots[candidates], self.roots[best[rows]]))
        chosen = np.unique(np.concatenate(places))
        return chosen // count, self.points[chosen % count]

    @cached_property
    def _confined(self) -> Array:
        return (self._q[:, 1:] + self._q[:, :-1]).max(-1) > CONFINED

    def _neighbours(self, members: Array) -> Array:
        """For each rank, how many places after a member its neighbour of that rank is. These members have theirs."""
        for block in np.unique(members[~self._known[members]] // BLOCK):
            self._find_neighbours(np.arange(block * BLOCK, min((block + 1) * BLOCK, len(self.roots))))
        return self._shifts

    def _find_neighbours(self, block: Array) -> None:
        count, foreign = len(self._shifts), self._sheets[block, None] != self._sheets
        found = np.argpartition(foreign - self.roots[block] @ self.roots.T, count - 1)[:, :count]
        self._shifts[:, block] = np.where(np.take_along_axis(foreign, found, 1), 0, found - block[:, None]).T
        self._known[block] = True


class Curve(DenseNet):
    """The net of a model with one parameter, in order. A quartic through five members locates the floor of a dip."""

    def _neighbours(self, members: Array) -> Array:
        return self._quartics[0].T[1::2]

    def _placed(self, distances: Array, dips: Array, low: Array) -> tuple[Array, Array]:
        rows, members = np.divmod(dips, len(self.points))
        shifts, weights, gaps = self._quartics
        _, linear, square, cube, fourth = (
            weights[members] @ distances.ravel()[dips[:, None] + shifts[members], None]
        ).T[0]
        z = -0.5 * linear / square
        z -= z * z * (3 * cube + 4 * fourth * z) / (2 * square + z * (6 * cube + 12 * fourth * z))
        return rows, self.points[members] + np.where((np.abs(z) < 1) & (square > 0), z * gaps[members], 0)[:, None]

    @cached_property
    def _quartics(self) -> tuple[Array, Array, Array]:
        """For each member: the shifts to five around it, the weights that give their quartic, and its unit of u."""
        u, places, five = self.points[:, 0], np.arange(len(self.points))[:, None], np.arange(-2, 3)
        shifts = np.clip(places + five, 0, len(u) - 1) - places
        offsets = u[places + shifts] - u[:, None]
        gaps = np.minimum(-offsets[:, 1], offsets[:, 3]) * (shifts == five).all(-1)
        nodes = np.where(gaps[:, None] > 0, offsets / gaps[:, None], five)
        return shifts, np.linalg.inv(nodes[..., None] ** np.arange(5)), gaps


class SampledNet(Net):
    """Members drawn at random, in groups. The best of each group is a start, independent of the others.

    `blocks` mark coordinates that belong together, such as those of one part of a mixture and the weights.
    """

    def __init__(self, points: Array, roots: Array, blocks: Array) -> None:
        super().__init__(points, roots, dense=False)
        self.blocks = blocks

    def starts(self, distances: Array, steepness: float, everywhere: bool) -> tuple[Array, Array]:
        best = distances.reshape(len(distances), -1, DRAWS).argmin(-1)
        members = best + DRAWS * np.arange(best.shape[1])
        return np.repeat(np.arange(len(best)), best.shape[1]), self.points[members.ravel()]


def best_in_each_row(rows: Array, values: Array, count: int) -> Array:
    """The indices of the `count` least values for each row, by row."""
    order = np.lexsort((values, rows))
    return order[np.arange(len(rows)) - np.searchsorted(rows[order], rows[order]) < count]


def can_be_dense(model: CellModel) -> bool:
    """Whether a net can cover the model. Lines cannot follow two parts of a mixture that move independently."""
    parts = model.facts.parts
    if len(parts) == 1 or model.k < 2:
        return model.k <= max(PLANS)
    return model.k == 2 and len({part.axes for part in parts if part.axes}) < 2


@lru_cache(REMEMBERED_NETS)
def net_of(model: CellModel) -> Net:
    _, spread = middle_and_spread(model.edges[np.isfinite(model.edges)])
    if not 1 / MAX_FITTED_SCALE <= spread <= MAX_FITTED_SCALE:
        raise InputError(
            f"The cells spread over {spread:g}, and a fit takes {1 / MAX_FITTED_SCALE:g} to {MAX_FITTED_SCALE:g}."
            " Give the data in other units."
        )
    with np.errstate(all="ignore"):
        if not can_be_dense(model):
            return _sampled(model)
        points, roots, covered = members(model, list(range(model.k)))
    return (Curve if model.k == 1 else DenseNet)(*_usable(model, points, roots), covered, model.coordinates.integer)


def _usable(model: CellModel, points: Array, roots: Array) -> tuple[Array, Array]:
    known = np.isfinite(roots.sum(-1))
    if not known.any():
        raise InputError(f"The probabilities of {model.model} cannot be computed in double precision on these cells.")
    return points[known], roots[known]


def _sampled(model: CellModel) -> SampledNet:
    """Each part is drawn from a net of its own, so that it lies on the cells. The weights are drawn as they are."""
    rng, count = np.random.default_rng(0), STARTS_PER_AXIS * model.k * DRAWS
    points, blocks = rng.logistic(size=(count, model.k)), np.zeros((len(model.facts.parts), model.k), bool)
    for index, part in enumerate(model.facts.parts):
        if axes := list(part.axes):
            atoms, roots = _usable(model, *members(CellModel(model.model, model.edges, alone=index), axes)[:2])
            points[:, axes], blocks[index, axes] = rng.choice(atoms[:, axes], count, p=_rarity(roots)), True
    points, roots = _usable(model, points, np.sqrt(model.at(points)))
    filled = np.arange(count) % len(points)
    of_parts = len(blocks) > 1 and blocks.any()
    blocks = blocks[blocks.any(-1)] | ~blocks.any(0) if of_parts else np.eye(model.k, dtype=bool)
    return SampledNet(points[filled], roots[filled], blocks)


def _rarity(roots: Array) -> Array:
    """Chances that favour members spread over several cells. One that sits in a single cell has no slope to follow."""
    chances = 1.02 - roots.max(-1) ** 2
    return chances / chances.sum()


def scanned(model: CellModel, p: Array) -> tuple[CellModel, Array]:
    """The model and the shares on the cells to scan. Where there are many, runs of light cells are merged."""
    most = MOST_CELLS[min(model.k, 2)]
    if model.cells <= most:
        return model, p
    count, edges = most // 4, model.edges
    heavy = np.searchsorted(np.cumsum(p.mean(0)), (np.arange(count) + 0.5) / count)
    widest = np.argsort(-np.diff(edges), kind="stable")[: count // 2]
    even = np.linspace(0, model.cells, count).astype(int)
    cuts = np.unique(np.r_[heavy, heavy + 1, widest, widest + 1, even].clip(max=model.cells))
    return cell_model(model.model, edges[cuts]), np.add.reduceat(p, cuts[:-1], -1)
