"""The summaries of data sets, in the one form that all the procedures take."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Groups:
    """Data sets in rows and groups in columns. A mean is `mean + mean_rest`: raw data can fix it beyond one double.

    Lengths are multiples of `unit`, a power of two near a row's least spread, so their squares stay within range.
    """

    n: Array
    mean: Array
    mean_rest: Array
    root_squares: Array  # S, the root of the sum of squares about the mean.
    mu0: Array  # One for each row, as is the unit.
    unit: Array

    def __len__(self) -> int:
        return len(self.mu0)

    def __getitem__(self, rows: slice | Array) -> "Groups":
        return Groups(*(column[rows] for column in vars(self).values()))

    @property
    def spread(self) -> Array:
        """S/√n: the distance from a group's mean at which its sum of squares doubles."""
        return self.root_squares / np.sqrt(self.n)

    def means_from(self, point: Array) -> Array:
        """Each mean less its row's point."""
        return (self.mean - point[:, None]) + self.mean_rest


def scaled(n: Array, mean: Array, mean_rest: Array, root_squares: Array, mu0: Array) -> Groups:
    """Groups from lengths in the data's own units."""
    unit = np.ldexp(0.5, np.frexp((root_squares / np.sqrt(n)).min(axis=1))[1])
    column = unit[:, None]
    return Groups(n.copy(), mean / column, mean_rest / column, root_squares / column, mu0 / unit, unit)
