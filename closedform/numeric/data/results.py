"""What a table was found to hold, and how it was understood."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from closedform.numeric.data.classes import Classes

Array = NDArray[Any]


@dataclass(frozen=True, eq=False, repr=False)
class GroupData:
    """Named groups for `common_mean`: either `samples`, or `n` and `mean` with one of `variance` and `sd`."""

    names: tuple[str, ...]
    reading: str
    skipped: int = 0
    samples: dict[str, Array] | None = None
    n: Array | None = None
    mean: Array | None = None
    variance: Array | None = None
    sd: Array | None = None

    def __repr__(self) -> str:
        return self.reading


@dataclass(frozen=True, eq=False, repr=False)
class CountData:
    """Data for `fit`: raw `values`, distinct `values` with their `frequencies`, or `classes` with theirs."""

    reading: str
    skipped: int = 0
    values: Array | None = None
    frequencies: Array | None = None
    classes: Classes | None = None

    def cells(self, discrete: bool) -> tuple[Array, Array]:
        """The counts and edges of a table of classes. Which class holds an end matters to a discrete model."""
        assert self.classes is not None and self.frequencies is not None, "only a table of classes has cells"
        lower, upper = self.classes.ends(discrete)
        edges = np.union1d(lower, upper)
        return np.bincount(np.searchsorted(edges, lower), self.frequencies, len(edges) - 1), edges

    def __repr__(self) -> str:
        return self.reading
