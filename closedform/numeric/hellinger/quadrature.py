"""The mass in each cell of a density that has no closed distribution function, for many members of a model at once.

The support is cut into panels at the edges, and into panels that shrink or grow geometrically towards its ends. Panels
are halved until a polynomial follows the density on each. A discrete law is summed the same way, on integer nodes.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from closedform.numeric.hellinger.coordinates import middle_and_spread
from closedform.numeric.hellinger.histogram import Array

NODES = 17
DISTINCT_NODES = 64  # From this many integers on, the rounded nodes are distinct.
RATIO = 4.0  # Of neighbouring panels near an end.
GRADED = 24  # Panels towards an end.
FINITE_END = 4.0**-14  # How near the panels come to a finite end, relatively: nearer, x would lose its digits.
TOLERANCE = 1e-10  # In √q, for the last coefficients of a panel's polynomial. The integral is some digits better.
NOISE = 100 * np.finfo(float).eps  # Of a density, for each unit of its logarithm.
MAX_HALVINGS = 50
MAX_PANELS = 100  # Unfinished ones of a member, beyond its first ones. With more, its density has lost its digits.
PANELS_AT_ONCE = 20_000

LogDensity = Callable[[Array, Array], Array]  # Of points x, with a row for each panel, and the panels' members.


def masses(log_density: LogDensity, low: Array, high: Array, edges: Array, discrete: bool) -> tuple[Array, Array]:
    """For members with the supports [low, high]: the share of each cell, and the logarithm of the total mass."""
    shares, totals = np.empty((len(low), len(edges) - 1)), np.empty(len(low))
    edges, count = np.ceil(edges) if discrete else edges, max(PANELS_AT_ONCE // (len(edges) + 2 * GRADED), 1)
    for start in range(0, len(low), count):
        some = slice(start, start + count)
        cuts = _cuts(low[some, None], high[some, None] + discrete, edges[np.isfinite(edges)], discrete)
        panels, scale = _integrated(log_density, start, cuts, discrete)
        panels[:, 0] += _beyond(panels[:, 0], panels[:, 1])
        panels[:, -1] += _beyond(panels[:, -1], panels[:, -2])
        cells = np.clip(np.searchsorted(edges, cuts[:, :-1], "right") - 1, 0, len(edges) - 2)
        sums = np.zeros_like(shares[some])
        np.add.at(sums, (np.arange(len(cuts))[:, None], cells), panels)
        shares[some], totals[some] = sums / sums.sum(-1, keepdims=True), np.log(sums.sum(-1)) + scale
    return shares, totals


def _cuts(low: Array, high: Array, edges: Array, discrete: bool) -> Array:
    """The ends of each member's first panels, in a row. Some panels are empty."""
    middle, spread = middle_and_spread(edges)
    anchor = np.where(np.isfinite(high - low), (low + high) / 2, np.clip(middle, low + spread, high - spread))
    inside = (edges > low) & (edges < high)
    first = np.where(inside.any(-1), np.where(inside, edges, np.inf).min(-1, initial=np.inf), anchor[:, 0])[:, None]
    last = np.where(inside, edges, first).max(-1, initial=-np.inf, keepdims=True).clip(first)
    below, above = _graded(first, low, -spread, discrete), _graded(last, high, spread, discrete)
    cuts = np.hstack([below[:, ::-1], np.clip(edges, first, last), above])
    return np.floor(cuts) if discrete else cuts


def _graded(start: Array, end: Array, step: float, discrete: bool) -> Array:
    steps = np.arange(GRADED + 1)
    nearing = end + (start - end) * (steps == 0 if discrete else FINITE_END ** (steps / GRADED))
    return np.where((steps == 0) | np.isinf(end), start + step * (RATIO**steps - 1), nearing)


def _beyond(last: Array, previous: Array) -> Array:
    """The mass past the last panel, if the panels go on as a geometric series, as they do under a power law."""
    return np.where(last > 0, np.where(last < previous, last * last / (previous - last), np.nan), 0)


def _integrated(log_density: LogDensity, start: int, cuts: Array, discrete: bool) -> tuple[Array, Array]:
    """For the members from `start` on: the mass of each first panel, over exp(scale), and the scales."""
    done, scale = np.zeros(cuts[:, 1:].shape), np.full(len(cuts), -np.finfo(float).max)
    members, origins = np.nonzero(cuts[:, 1:] > cuts[:, :-1])
    left, right = cuts[members, origins], cuts[members, origins + 1]
    for _ in range(MAX_HALVINGS):
        nodes, weights = _rules(right - left, discrete)
        logarithms, before = log_density(left[:, None] + nodes, start + members), scale.copy()
        np.maximum.at(scale, members, logarithms.max(-1))
        done *= np.exp(before - scale)[:, None]
        moments = (weights @ np.exp(logarithms - scale[members, None])[..., None])[..., 0] * (right - left)[:, None]
        value, error, so_far = moments[:, 0], np.abs(moments[:, 1:]).sum(-1), done.copy()
        np.add.at(so_far, (members, origins), value)
        allowed = TOLERANCE * np.sqrt(so_far[members, origins] * so_far.sum(-1)[members])
        rough = error > allowed + NOISE * np.abs(scale[members]) * value
        lost = np.bincount(members[rough], minlength=len(cuts)) > MAX_PANELS + cuts.shape[1]
        done[lost], rough = np.nan, rough & ~lost[members]
        np.add.at(done, (members[~rough], origins[~rough]), value[~rough])
        if not rough.any():
            return done, scale
        middle = np.floor((left + right)[rough] / 2) if discrete else (left + right)[rough] / 2
        left, right = np.r_[left[rough], middle], np.r_[middle, right[rough]]
        members, origins = np.tile(members[rough], 2), np.tile(origins[rough], 2)
    done[members] = np.nan
    return done, scale


def _rules(widths: Array, discrete: bool) -> tuple[Array, Array]:
    if not discrete:
        nodes, weights = _rule(np.inf)
        return widths[:, None] * nodes, weights
    distinct, which = np.unique(widths, return_inverse=True)
    rules = [_rule(width) for width in distinct.tolist() or [1.0]]
    return np.array([nodes for nodes, _ in rules])[which], np.array([weights for _, weights in rules])[which]


@lru_cache(4096)
def _rule(count: float) -> tuple[Array, Array]:
    """Nodes among `count` integers from 0, or in [0, 1] if that is infinite. The rows of weights give the mean of the
    polynomial through the nodes, and its last two coefficients in the orthogonal basis (Gram's, or Legendre's)."""
    index = np.arange(NODES)
    if count < DISTINCT_NODES:  # The plain mean if the nodes suffice, and else an error that has the panel halved.
        weights = np.outer([1, count > NODES, 0], (index < count) / min(count, NODES))
        return np.minimum(index, count - 1) if count <= NODES else np.rint(index * (count - 1) / (NODES - 1)), weights
    nodes = (1 - np.cos(np.pi * index / (NODES - 1))) / 2
    if count < np.inf:
        nodes = np.rint(nodes * (count - 1))
    z = 2 * nodes - 1 if count == np.inf else (2 * nodes + 1) / count - 1
    links = np.sqrt(np.abs(index**2 * (1 - (index / count) ** 2) / (4 * index**2 - 1)))
    basis = [np.zeros(NODES), np.ones(NODES)]
    for degree in index[1:]:
        basis.append((z * basis[-1] - links[degree - 1] * basis[-2]) / links[degree])
    return nodes, np.linalg.inv(np.transpose(basis[1:]))[[0, -2, -1]]
