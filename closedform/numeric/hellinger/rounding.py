"""Cuts moved a little, to suit data that were rounded or a reader.

A rounded value stands for an interval. A cut through that interval counts all of it on one side, and in a large sample
that alone rejects a right model.
"""

import math

import numpy as np

from closedform.numeric.hellinger.histogram import Array, Sample

OFF_LATTICE = 1e-3  # In steps. Values that were rounded are closer than this to whole steps apart.
HEAP = 3  # Between two values that were each seen this often, an unseen one was probably not allowed.
STRAY = 0.1  # A value that is this much rarer than both its neighbours was not rounded as they were.
TIED_SHARE = 0.5  # Of the observations, from which the sample counts as rounded even if its steps are uneven.
FAR_FROM_HEAPS = 6  # Steps of the gaps nearby. With significant digits one step can be ten times the last.
ROUNDING_SHARE = 0.2  # A cut is rounded to a power of ten below this share of the width of its cells.


def between_rounded(cuts: Array, sample: Sample) -> Array | None:
    """Each cut half way between two values that the rounding allows. None if the sample shows no rounding."""
    if step := _step(sample):
        origin = sample.values[len(sample.values) // 2]
        halves = origin + step * (np.floor((cuts - origin) / step) + 0.5)
        return np.array([_rounded(cut, step * OFF_LATTICE) for cut in halves])
    weights = sample.weights
    if len(weights) < 3 or weights[weights > 1].sum() < TIED_SHARE * weights.sum():
        return None
    stray = np.r_[False, weights[1:-1] < STRAY * np.minimum(weights[:-2], weights[2:]), False]
    return _between_heaps(cuts, sample.values[~stray])


def _step(sample: Sample) -> float | None:
    """The one unit that the values were rounded to, if there is one. An outlier's gap has its own error."""
    if len(gaps := np.diff(sample.values)) < 2:
        return None
    steps = gaps / gaps.min()
    on_lattice = np.abs(steps - steps.round()) <= np.maximum(OFF_LATTICE, steps * OFF_LATTICE**3)
    skipped = (steps.round() > 1) & (np.minimum(sample.weights[:-1], sample.weights[1:]) >= HEAP)
    return float(gaps.min()) if on_lattice.all() and not skipped.any() and np.median(steps) < 1 / OFF_LATTICE else None


def _between_heaps(cuts: Array, heaps: Array) -> Array:
    """For uneven steps, as from significant digits or converted units. A cut that is far from any heap stays."""
    gaps = np.diff(heaps)
    padded = np.r_[heaps[0] - gaps[0], heaps, heaps[-1] + gaps[-1]]
    nearby = np.r_[gaps[0], gaps[0], gaps, gaps[-1], gaps[-1]]
    above = np.clip(np.searchsorted(padded, cuts), 1, len(padded) - 1)
    usual = np.minimum(nearby[above - 1], nearby[above + 1])
    middles = (padded[above - 1] + padded[above]) / 2
    return np.where(np.abs(cuts - middles) < FAR_FROM_HEAPS * usual, middles, cuts)


def readable(cuts: Array, fixed: Array) -> Array:
    """Ordered cuts with few digits, none of them moved far towards a neighbour or one of the `fixed` points."""
    gaps = np.diff(np.r_[-np.inf, cuts, np.inf])
    widths = np.min([gaps[:-1], gaps[1:], *(abs(cuts - point) for point in fixed)], 0)
    return np.array([_rounded(cut, ROUNDING_SHARE * width) for cut, width in zip(cuts, widths, strict=True)])


def _rounded(x: float, tolerance: float) -> float:
    return round(float(x), -math.floor(math.log10(tolerance))) + 0.0 if 0 < tolerance < math.inf else x
