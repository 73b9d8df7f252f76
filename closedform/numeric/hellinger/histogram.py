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
        if np.iscomplexobj(values) or np.ma.is_masked(values):
            raise TypeError
        array = np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be real numbers, in a rectangular array with none masked.") from None
    require(~np.isnan(array), array, name, "must not be missing")
    array.flags.writeable = False
    return array


def require(holds: Array, values: Array, name: str, rule: str) -> None:
    """Raise an error that names the first value for which the rule fails."""
    if not np.all(holds):
        place = np.argwhere(~holds)[0].tolist()
        raise InputError(f"{name} {rule}, but {name}{place or ''} is {values[tuple(place)]:g}.")


def checked_edges(given: ArrayLike) -> Array:
    edges = numbers(given, "edges")
    if edges.ndim != 1 or not 2 <= len(edges) <= MAX_HISTOGRAM_CELLS + 1:
        raise InputError(
            f"edges must be one list of 2 to {MAX_HISTOGRAM_CELLS + 1} numbers, not of shape {edges.shape}."
        )
    require(np.append(True, edges[1:] > edges[:-1]), edges, "edges", "must increase")
    return edges


def _checked_counts(given: ArrayLike, cells: int) -> Array:
    counts = numbers(given, "counts")
    if counts.shape[-1:] != (cells,):
        raise InputError(f"{cells + 1} edges make {cells} cells, but counts has shape {counts.shape}.")
    require(np.isfinite(counts) & (counts >= 0), counts, "counts", "must be finite and not negative")
    totals = np.asarray(counts.sum(-1))
    require((totals > 0) & np.isfinite(totals), totals, "the total of counts", "must be positive and finite")
    return counts


def grouped(sample: ArrayLike, discrete: bool) -> Histogram:
    """A raw sample in default cells. For a discrete model the fit is the same as with a cell for every integer.

    >>> grouped([0, 0, 1, 10**9], discrete=True).counts.size
    22
    """
    values = numbers(sample, "sample")
    if values.ndim != 1 or not values.size:
        raise InputError(
            f"A raw sample is one list of values, not of shape {values.shape}. Give a batch as a Histogram."
        )
    require(np.isfinite(values), values, "sample", "must be finite")
    return binned(values, np.r_[-np.inf, _integer_edges(values) if discrete else _quantile_edges(values), np.inf])


def default_cell_count(n: ArrayLike) -> int:
    """The usual 2·n^(2/5) of χ² tests."""
    return math.ceil(2 * np.power(n, 0.4))


def binned(values: Array, edges: Array) -> Histogram:
    """Values that all lie within the edges, counted."""
    return Histogram(np.bincount(np.searchsorted(edges, values, "right") - 1, minlength=len(edges) - 1), edges)


def _integer_edges(values: Array) -> Array:
    whole = (values == np.round(values)) & (np.abs(values) < LARGEST_COUNTED)
    require(whole, values, "sample", "must be whole numbers for a discrete model (probabilities go in a Histogram)")
    for reach in (NEIGHBOURS, 0):
        edges = np.unique(np.unique(values)[:, None] + np.arange(-reach, reach + 2))
        if len(edges) < MAX_HISTOGRAM_CELLS:
            return edges
    raise InputError(f"The sample needs more than {MAX_HISTOGRAM_CELLS} cells. Group it in a Histogram.")


def _quantile_edges(values: Array) -> Array:
    """Cells with about equal counts, cut half way between distinct values."""
    ordered, cells = np.sort(values), default_cell_count(len(values))
    last = np.unique(ordered[np.maximum(np.arange(1, cells) * len(values) // cells, 1) - 1])
    last = last[last < ordered[-1]]
    return last / 2 + ordered[np.searchsorted(ordered, last, "right")] / 2
