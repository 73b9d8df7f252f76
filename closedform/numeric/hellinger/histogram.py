"""Counts in cells, and the cells chosen for a raw sample."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_HISTOGRAM_CELLS

Array = NDArray[Any]

NEIGHBOURS = 4  # Unseen integers this close to a seen one get cells of their own, since a new sample may fall there.
FENCES = 2.0 ** np.arange(1, 7)
WIDE = 25  # An interquartile range of integers, from which a sparse sample is grouped.
FEWEST_GROUPED = 8
FEW_VALUES = 40  # With more distinct values than this, their neighbours would only add cells.
MAX_DEFAULT_CELLS = 1000  # Of equal counts. More lose no information that matters, and cost time.
LARGEST_COUNTED = 2**52  # Beyond it, doubles cannot tell an integer from its neighbours.


@dataclass(frozen=True, eq=False, init=False)
class Histogram:
    """Counts, or probabilities, in the cells [edges[i], edges[i + 1]). Leading axes of `counts` are a batch.

    The outer edges may be infinite. If they are not, the data are taken to have no value beyond them.

    >>> Histogram([3, 5, 2], [0, 1, 2, math.inf]).proportions
    array([0.3, 0.5, 0.2])
    """

    counts: Array
    edges: Array

    def __init__(self, counts: ArrayLike, edges: ArrayLike) -> None:
        object.__setattr__(self, "edges", checked_edges(edges))
        object.__setattr__(self, "counts", _checked_counts(counts, len(self.edges) - 1))

    @classmethod
    def unchecked(cls, counts: Array, edges: Array) -> "Histogram":
        """For arrays that are known to be right, and that nothing else holds."""
        histogram = object.__new__(cls)
        vars(histogram).update(counts=counts, edges=edges)
        counts.flags.writeable = edges.flags.writeable = False
        return histogram

    @property
    def n(self) -> Array:
        return self.counts.sum(-1)

    @property
    def proportions(self) -> Array:
        return self.counts / self.counts.sum(-1, keepdims=True)

    @property
    def is_sample(self) -> bool:
        """Whether the counts are whole numbers, and so have a sample size."""
        return bool((self.counts == np.round(self.counts)).all() and (self.n < LARGEST_COUNTED).all())

    def __repr__(self) -> str:
        return f"Histogram(counts={shown(self.counts, 15)}, edges={shown(self.edges, 15)})"


def shown(values: ArrayLike, digits: int = 6) -> str:
    """A number, or an array of them cut short if it is long."""
    formatter: Any = {"float": f"{{:.{digits}g}}".format}
    return np.array2string(np.asarray(values), separator=", ", formatter=formatter, threshold=50)


def numbers(values: ArrayLike, name: str) -> Array:
    """A read-only copy of the values as doubles, none of them missing."""
    try:
        given = np.asarray(values)
        if given.dtype.kind == "c" or (given is not values and np.ma.is_masked(values)):
            raise TypeError
        array = given.astype(float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be real numbers, in a rectangular array with none masked.") from None
    require(array == array, array, name, "must not be missing")
    array.flags.writeable = False
    return array


def require(holds: Array, values: Array, name: str, rule: str) -> None:
    """Raise an error that names the first value for which the rule fails."""
    if np.count_nonzero(holds) < holds.size:
        place = np.argwhere(~holds)[0].tolist()
        raise InputError(f"{name} {rule}, but {name}{place or ''} is {values[tuple(place)]:g}.")


def checked_edges(given: ArrayLike) -> Array:
    edges = numbers(given, "edges")
    if edges.ndim != 1 or not 2 <= len(edges) <= MAX_HISTOGRAM_CELLS + 1:
        raise InputError(
            f"edges must be one list of 2 to {MAX_HISTOGRAM_CELLS + 1} numbers, not of shape {edges.shape}."
        )
    require(np.concatenate(([True], edges[1:] > edges[:-1])), edges, "edges", "must increase")
    return edges


def _checked_counts(given: ArrayLike, cells: int) -> Array:
    counts = numbers(given, "counts")
    if counts.shape[-1:] != (cells,):
        raise InputError(f"{cells + 1} edges make {cells} cells, but counts has shape {counts.shape}.")
    return _as_weights(counts, "counts")


def _as_weights(counts: Array, name: str) -> Array:
    require((counts >= 0) & (counts < np.inf), counts, name, "must be finite and not negative")
    totals = np.asarray(counts.sum(-1))
    require((totals > 0) & (totals < np.inf), totals, f"the total of {name}", "must be positive and finite")
    return counts


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct values in order, and how often each was seen."""

    values: Array
    weights: Array

    def binned(self, edges: ArrayLike) -> Histogram:
        """The sample counted in the cells [edges[i], edges[i + 1]), which must hold all of it.

        >>> sample_of([0, 1, 1, 7]).binned([0, 1, 2, math.inf])
        Histogram(counts=[1, 2, 1], edges=[0, 1, 2, inf])
        """
        edges = checked_edges(edges)
        if (outside := (self.values < edges[0]) | (self.values >= edges[-1])).any():
            value = self.values[outside][0]
            raise InputError(f"The value {value:g} is in no cell: they run from {edges[0]:g} to below {edges[-1]:g}.")
        return Histogram(self.counted(edges), edges)

    @property
    def quartiles(self) -> Array:
        totals = np.cumsum(self.weights)
        return self.values[np.searchsorted(totals, [totals[-1] / 4, 3 * totals[-1] / 4])]

    def counted(self, edges: Array) -> Array:
        return np.bincount(edges.searchsorted(self.values, "right") - 1, self.weights, len(edges) - 1)


def sample_of(values: ArrayLike, frequencies: ArrayLike | None = None) -> Sample:
    """Raw values, or values with their frequencies."""
    values = numbers(values, "sample")
    if values.ndim != 1 or not values.size:
        raise InputError(
            f"A raw sample is one list of values, not of shape {values.shape}. Give a batch as a Histogram."
        )
    require(np.isfinite(values), values, "sample", "must be finite")
    if frequencies is None:
        ordered = np.sort(values)
        starts = np.concatenate(([True], ordered[1:] > ordered[:-1], [True])).nonzero()[0]
        return Sample(ordered[starts[:-1]], (starts[1:] - starts[:-1]).astype(float))
    weights = numbers(frequencies, "frequencies")
    if weights.shape != values.shape:
        raise InputError(f"There are {len(values)} values, but the frequencies have shape {weights.shape}.")
    seen = _as_weights(weights, "frequencies") > 0
    distinct, which = np.unique(values[seen], return_inverse=True)
    return Sample(distinct, np.bincount(which, weights[seen]))


def default_cell_count(n: ArrayLike) -> int:
    """The usual 2·n^(2/5) of χ² tests."""
    return math.ceil(2 * np.power(n, 0.4))


def integer_edges(sample: Sample) -> Array:
    """A cell for each value and its neighbours, and one for each gap. The fit is that with a cell for every integer.

    A sparse sample is grouped, as a continuous one is.

    >>> integer_edges(sample_of([0, 0, 1, 10**9])).size
    21
    """
    values = sample.values
    if len(unfit := values[(values != np.rint(values)) | (np.abs(values) >= LARGEST_COUNTED)]):
        raise InputError(
            f"A discrete model needs whole numbers below 2^52, but the sample has {unfit[0]}."
            " Probabilities go in a Histogram."
        )
    if _is_sparse(sample):
        return _whole_edges(sample)
    reach = NEIGHBOURS if len(values) <= FEW_VALUES else 0
    edges = np.sort((values[:, None] + np.arange(-reach, reach + 2)).ravel())
    edges = edges[np.concatenate(([True], edges[1:] > edges[:-1]))]
    return edges if len(edges) < MAX_HISTOGRAM_CELLS else _whole_edges(sample)


def _is_sparse(sample: Sample) -> bool:
    """Whether most values are seen once, over a wide range. Cells of one integer then show little of the law's shape,
    and a fit on them takes about half its true spread."""
    if 2 * np.count_nonzero(sample.weights == 1) <= sample.weights.sum():
        return False
    low, high = sample.quartiles
    return bool(high - low >= WIDE and len(sample.values) >= FEWEST_GROUPED)


def _whole_edges(sample: Sample) -> Array:
    return np.unique(np.ceil(np.r_[quantile_edges(sample, FEWEST_GROUPED), fences(sample)]))


def fences(sample: Sample) -> Array:
    """Edges at 2, 4 ... 64 interquartile ranges beyond a quartile, as far as there are values. Outliers then have cells
    of their own, where a fit can leave them, and do not pass for part of a tail."""
    low, high = sample.quartiles
    edges = np.concatenate([low - (high - low) * FENCES, high + (high - low) * FENCES])
    return edges[(edges > sample.values[0]) & (edges < sample.values[-1]) & (high > low)]


def quantile_edges(sample: Sample, least: int) -> Array:
    """At least `least` cells, if the values allow, with about equal counts. They are cut half way between values."""
    values, totals = sample.values, np.cumsum(sample.weights)
    cells = min(max(default_cell_count(max(totals[-1], len(values))), least), MAX_DEFAULT_CELLS)
    if len(values) <= cells:
        return values[:-1] / 2 + values[1:] / 2
    levels = np.arange(1, cells) * totals[-1] / cells
    last = np.unique(np.searchsorted(totals - sample.weights / 2, levels).clip(1, len(values) - 1)) - 1
    return values[last] / 2 + values[last + 1] / 2
