"""Running moments of simulated values, so that no replication needs to be kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Moments:
    """For each quantity: how many finite values it had, their mean, and the sums of (x - mean)^2, ^3 and ^4.

    >>> both = Moments.of([np.array([1.0, 2.0, np.nan])]) + Moments.of([np.array([6.0])])
    >>> both.count, both.mean, both.sd**2
    (array([3]), array([3.]), array([7.]))
    """

    count: Array
    centre: Array  # The mean, or 0 where there is no value.
    sums: Array

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, quantities: Sequence[Array]) -> "Moments":
        values = np.array(quantities, dtype=float)
        finite = np.isfinite(values)
        count = finite.sum(-1)
        centre = values.sum(-1, where=finite) / np.maximum(count, 1)
        deviations = np.where(finite, values - centre[:, None], 0)
        squares = deviations**2
        return cls(count, centre, np.sum([squares, squares * deviations, squares**2], -1))

    @np.errstate(all="ignore")
    def __add__(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        centre = self.centre + (other.centre - self.centre) * (other.count / np.maximum(count, 1))
        return Moments(count, centre, self._about(centre) + other._about(centre))

    def _about(self, point: Array) -> Array:
        """The three sums about another point, by the binomial theorem."""
        n, d, (s2, s3, s4) = self.count, self.centre - point, self.sums
        return np.array([s2 + n * d**2, s3 + 3 * d * s2 + n * d**3, s4 + 4 * d * s3 + 6 * d**2 * s2 + n * d**4])

    @property
    def mean(self) -> Array:
        return np.where(self.count > 0, self.centre, np.nan)

    @property
    def sd(self) -> Array:
        return np.sqrt(self.sums[0] / self._several(self.count - 1))

    @property
    def error(self) -> Array:
        """The standard error of the mean."""
        return self.sd / np.sqrt(self._several(self.count))

    @property
    @np.errstate(all="ignore")
    def sd_error(self) -> Array:
        """The standard error of `sd`, from the fourth moment, so that it does not assume normal values."""
        n = self._several(self.count)
        of_variance = np.sqrt(np.maximum(self.sums[2] / n - self.sd**4 * (n - 3) / (n - 1), 0) / n)
        return np.where(self.sd == 0, 0, of_variance / (2 * self.sd))

    def _several(self, values: Array) -> Array:
        return np.where(self.count > 1, values, np.nan)
