"""The cells on which a raw sample is tested: about equally likely under a first fit.

Cells cut from the sample itself will not do. With a cell for each value a sparse sample biases the distances, and 5%
tests had sizes up to 15%. With equal counts the size was 1%.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from closedform.families import Distribution
from closedform.formula.errors import InputError
from closedform.numeric.data import CountData, frame_counts, is_frame
from closedform.numeric.hellinger.fitting import Fit, fit
from closedform.numeric.hellinger.histogram import Array, Histogram, checked_edges, default_cell_count, numbers
from closedform.numeric.hellinger.inputs import Data, covering
from closedform.numeric.hellinger.quantiles import Shares, quantiles, shares_under

MOST_CELLS = 50  # More would add degrees of freedom, and find no departure that these miss.
TAIL_SHARE = 0.25  # Each tail gets a cell with this share of the usual probability, where a wrong tail shows.
FAR = 0.01  # Where a fit expects only this many observations, those that are found there get a cell of their own.
OCCUPIED = 0.5  # The expected count from which a cell of a planned study counts as occupied.
OFF_LATTICE = 1e-3  # In steps. Values that were rounded are closer than this to whole steps apart.
FINEST_LATTICE = 1e6  # Steps in the sample's range. Beyond that, rounding is too fine to matter.
ROUNDING_SHARE = 0.2  # An edge is rounded to a power of ten below this share of the width of its cells.


@dataclass(frozen=True)
class Observations:
    """Distinct values in order, and how often each was seen."""

    values: Array
    frequencies: Array

    def counts(self, edges: Array) -> Array:
        return np.bincount(np.searchsorted(edges, self.values, "right") - 1, self.frequencies, len(edges) - 1)

    @property
    def step(self) -> float | None:
        """The unit that the values were rounded to, if they were."""
        if len(self.values) < 3:
            return None
        steps = np.diff(self.values) / (step := np.diff(self.values).min())
        fine = np.median(steps) * len(steps) > FINEST_LATTICE
        return None if fine or np.abs(steps - steps.round()).max() > OFF_LATTICE else float(f"{step:.9g}")


def observations(data: Data) -> Observations | None:
    """None for data that came in cells."""
    data = frame_counts(data) if is_frame(data) else data
    if isinstance(data, Histogram) or (isinstance(data, CountData) and data.values is None):
        return None
    if isinstance(data, CountData) and data.frequencies is not None:
        return Observations(data.values[data.frequencies > 0], data.frequencies[data.frequencies > 0])
    values = data.values if isinstance(data, CountData) else data
    return Observations(*np.unique(numbers(values, "sample"), return_counts=True))


def counted(data: Data, edges: ArrayLike, discrete: bool) -> Histogram:
    """Raw data in given cells, and in one more on each side where values lie beyond them.

    >>> counted([0, 1, 1, 9], [0, 1, 2], discrete=True)
    Histogram(counts=[1, 2, 1], edges=[0, 1, 2, inf])
    """
    if (sample := observations(data)) is None:
        raise InputError("These data are in cells already, so they cannot be given others.")
    given = checked_edges(edges)
    if not discrete:  # As in most histograms, the last cell holds its upper end.
        last = np.where(sample.values == given[-1], math.nextafter(given[-1], -math.inf), sample.values)
        sample = Observations(last, sample.frequencies)
    beyond = [-np.inf] * int(sample.values[0] < given[0]) + [np.inf] * int(sample.values[-1] >= given[-1])
    return Histogram(sample.counts(spanning := np.union1d(given, beyond)), spanning)


def cells_to_test(data: Data, models: Sequence[Distribution], h: float) -> Histogram:
    """The data in the cells that they came in, or else in the default cells of a test."""
    if (sample := observations(data)) is None:
        return covering(data, *models)
    pilots = [fit(data, model, h) for model in models]
    return regrouped(sample.counts, pilots, sample.frequencies.sum(), sample)


def regrouped(counts: Shares, pilots: Sequence[Fit], n: float, sample: Observations | None = None) -> Histogram:
    """A population in the cells for n observations, unless the first fits are too concentrated to be cut up."""
    models = [pilot.model for pilot in pilots]
    usable = [pilot for pilot in pilots if np.isfinite(shares_under(pilot)(_spanning(pilot.histogram.edges))).all()]
    cuts = [_equally_likely(usable, n), *(_far_cuts(counts, pilot, n) for pilot in usable)] if usable else [[]]
    edges = _within_supports(counts, _tidied(np.unique(np.concatenate(cuts)), models, sample), models)
    if len(edges) - 2 <= max(pilot.cell_model.k for pilot in pilots):
        edges = _within_supports(counts, np.unique(np.concatenate([p.histogram.edges for p in pilots])), models)
    return covering(Histogram(counts(edges), edges), *models)


def _spanning(edges: Array) -> Array:
    return np.union1d(edges, [-np.inf, np.inf])


def _equally_likely(pilots: Sequence[Fit], n: float) -> Array:
    """Cuts of the fits' average. The cells then favour neither model, and the biases of their distances cancel."""
    count, laws = min(default_cell_count(n), MOST_CELLS), list(map(shares_under, pilots))
    levels = np.r_[TAIL_SHARE, 1:count, count - TAIL_SHARE] / count
    start = np.concatenate([pilot.histogram.edges for pilot in pilots])
    whole = all(pilot.model.discrete for pilot in pilots)
    return quantiles(lambda edges: np.mean([law(edges) for law in laws], 0), levels, start, whole)


def _far_cuts(counts: Shares, pilot: Fit, n: float) -> Array:
    """Outliers must not pass for values in the tail, where they would pull the fit and speak for a heavy tail."""
    level = max(FAR / max(n, 1), np.finfo(float).eps ** 0.5)
    cuts = quantiles(shares_under(pilot), np.array([level, 1 - level]), pilot.histogram.edges, pilot.model.discrete)
    edges = _spanning(cuts)
    found = counts(edges)
    occupied = n * found[[0, -1]] / found.sum() >= OCCUPIED
    return cuts[occupied & np.isfinite(cuts)]


def _tidied(cuts: Array, models: Sequence[Distribution], sample: Observations | None) -> Array:
    """Cuts that can be read. Rounded values stand for intervals, so those are cut only half way between two."""
    cuts, kinds = cuts[np.isfinite(cuts)], {model.discrete for model in models}
    if kinds == {True}:
        return np.ceil(cuts)
    if True in kinds:
        return np.floor(cuts) + 0.5
    if sample and (step := sample.step):
        origin = sample.values[len(sample.values) // 2]
        return np.array([_rounded(x, step / 1e6) for x in origin + step * (np.floor((cuts - origin) / step) + 0.5)])
    gaps = np.diff(np.r_[-np.inf, cuts, np.inf])
    lows = [abs(cuts - end) for model in models for end in _support(model)]
    widths = np.min([gaps[:-1], gaps[1:], *lows], 0)
    return np.array([_rounded(cut, ROUNDING_SHARE * width) for cut, width in zip(cuts, widths, strict=True)])


def _rounded(x: float, tolerance: float) -> float:
    return round(float(x), -math.floor(math.log10(tolerance))) + 0.0 if 0 < tolerance < math.inf else x


def _support(model: Distribution) -> tuple[float, float]:
    """The edges of a cell that holds every value of every member, the greatest too."""
    low, high = (
        float(end) if end.is_number else sign * math.inf for end, sign in zip(model.support, (-1, 1), strict=True)
    )
    return low, high + 1 if model.discrete else math.nextafter(high, math.inf)


def _within_supports(counts: Shares, cuts: Array, models: Sequence[Distribution]) -> Array:
    """The cuts and the supports' ends, with one more cell on each side where values lie outside all supports."""
    ends = np.ravel([_support(model) for model in models])
    edges = _spanning(np.r_[cuts[(cuts > ends.min()) & (cuts < ends.max())], ends])
    found = counts(edges)
    before, after = int(edges[0] < ends.min() and not found[0]), int(edges[-1] > ends.max() and not found[-1])
    return edges[before : len(edges) - after]
