"""Observed and expected counts, cell by cell, in a table that is short enough to read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from closedform.numeric.hellinger.fitting import Fit
from closedform.numeric.hellinger.histogram import Array

NEGLIGIBLE = 0.005  # Neighbouring cells that are empty, and hold less than this share under each fit, share a row.
MOST_ROWS = 60


@dataclass(frozen=True)
class Rows:
    """Cells as they are shown: `expected` has a row for each fit."""

    edges: Array
    observed: Array
    expected: Array
    discrete: bool

    @property
    def labels(self) -> list[str]:
        return [label(low, high, self.discrete) for low, high in zip(self.edges, self.edges[1:], strict=False)]


def rows_of(fits: Sequence[Fit], most: int = MOST_ROWS) -> Rows:
    """The cells that the fits share, with runs of idle ones joined, and neighbours too if there are over `most`."""
    histogram, q = fits[0].histogram, np.array([fitted.probabilities for fitted in fits])
    idle = (histogram.counts == 0) & (q.max(0) < NEGLIGIBLE)
    starts = np.flatnonzero(np.r_[True, ~(idle[1:] & idle[:-1])])
    starts = starts[:: math.ceil(len(starts) / most)]
    observed, expected = (np.add.reduceat(each, starts, -1) for each in (histogram.counts, q * histogram.n))
    discrete = any(fitted.model.discrete for fitted in fits)
    return Rows(histogram.edges[np.r_[starts, -1]], observed, expected, discrete)


def label(low: float, high: float, discrete: bool) -> str:
    """
    >>> label(2, 3, True), label(2, 5, True), label(7, math.inf, True), label(0.5, 2, False)
    ('2', '2 to 4', '≥ 7', '[0.5, 2)')
    """
    first, last = np.ceil([low, high]) - [0, 1] + 0.0
    if math.isinf(high):
        return "all" if math.isinf(low) else f"≥ {first if discrete else low:.15g}"
    if not discrete or last < first:
        return f"< {high:.12g}" if math.isinf(low) else f"[{low:.12g}, {high:.12g})"
    return f"≤ {last:.15g}" if math.isinf(low) else f"{first:.15g}" + f" to {last:.15g}" * bool(last > first)


def cell_table(fits: Sequence[Fit], observed: str, *expected: str) -> list[str]:
    """Counts for a sample, and else probabilities, under the given titles."""
    rows, histogram = rows_of(fits), fits[0].histogram
    scale, places = (1, (0, 2)) if histogram.is_sample else (1 / histogram.n, (4, 4))
    columns = [["cell", *rows.labels], [observed, *(f"{x * scale:.{places[0]}f}" for x in rows.observed)]]
    for title, row in zip(expected, rows.expected, strict=True):
        columns.append([title, *(f"{x * scale:.{places[1]}f}" for x in row)])
    joined = len(rows.observed) < len(histogram.counts)
    return aligned(columns) + [f"  (The {len(histogram.counts)} cells are joined here into fewer rows.)"] * joined


def aligned(columns: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table whose first column is set left, and the others right."""
    styles = [f"{'>' if j else '<'}{max(map(len, column))}" for j, column in enumerate(columns)]
    return ["  " + "   ".join(map(format, row, styles)).rstrip() for row in zip(*columns, strict=True)]
