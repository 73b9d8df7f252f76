"""The variables of a model's chart, each mapped from the whole real line so that a search never leaves their ranges."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from closedform.numeric.hellinger.histogram import LARGEST_COUNTED, Array
from closedform.numeric.hellinger.model_code import Range

FARTHEST = 70.0  # Beyond the cells' own scale, in e-folds: even a square root of the parameter is then below rounding.
LARGEST_EXPONENT = 700.0  # exp overflows soon after.
COARSEST_GRAIN = 1e12  # In roundings. Beyond it a variable is at the end of its range, and moves nothing.
BESIDE = 0.08  # Of the way to the next stop.
SNAP = 64 * np.finfo(float).eps  # What a value may lose on its way to u and back.


@dataclass(frozen=True, eq=False)
class Coordinate:
    """A variable between `low` and `high` as a function of u. On an unbounded line it is centre + unit·sinh(u).

    A `periodic` one goes once round as u does.

    `stops` are the values at which the objective has a kink. The map reaches them exactly.
    """

    low: float
    high: float
    integer: bool
    periodic: bool
    centre: float
    unit: float
    stops: Array

    def __call__(self, u: Array) -> tuple[Array, Array, Array]:
        """The variable, and its first and second derivatives in u."""
        t, slope, bend = self._smooth(u)
        if self.integer:
            return np.clip(np.rint(t), max(self.low, -LARGEST_COUNTED), min(self.high, LARGEST_COUNTED)), slope, bend
        if len(self.stops):
            nearest = self.stops[np.searchsorted((self.stops[1:] + self.stops[:-1]) / 2, t)]
            t = np.where(np.abs(t - nearest) <= SNAP * (np.abs(t) + np.abs(slope)), nearest, t)
        return t, slope, bend

    @cached_property
    def beside_stops(self) -> Array:
        """The u of a point just below each stop and of one just above. A basin often lies there, since √q rises with an
        infinite slope as the support enters a cell."""
        marks = self.inverse(self.stops)
        gaps = BESIDE * np.diff(marks) if len(marks) > 1 else np.full(1, BESIDE)
        return np.transpose([marks - np.r_[gaps[0], gaps][: len(marks)], marks + np.r_[gaps, gaps[-1]][: len(marks)]])

    @cached_property
    def _ends(self) -> tuple[float, float]:
        return self.low - self.integer / 2, self.high + self.integer / 2

    def _smooth(self, u: Array) -> tuple[Array, Array, Array]:
        low, high = self._ends
        if self.periodic:
            return low + (u / (2 * np.pi) + 0.5) % 1 * (high - low), np.full_like(u, (high - low) / (2 * np.pi)), 0 * u
        if math.isfinite(low) and math.isfinite(high):
            rising, falling = 1 / (1 + np.exp(-u)), 1 / (1 + np.exp(u))
            slope = (high - low) * rising * falling
            return low * falling + high * rising, slope, slope * (falling - rising)
        if math.isfinite(low):
            return low + (grown := np.exp(u)), grown, grown
        if math.isfinite(high):
            return high - (shrunk := np.exp(-u)), shrunk, -shrunk
        return self.centre + (bend := self.unit * np.sinh(u)), self.unit * np.cosh(u), bend

    def inverse(self, t: Array) -> Array:
        low, high = self._ends
        if self.periodic:
            return 2 * np.pi * t / (high - low)
        if math.isinf(low) and math.isinf(high):
            return np.arcsinh((t - self.centre) / self.unit)
        with np.errstate(all="ignore"):
            above = np.log(t - low) if math.isfinite(low) else np.zeros_like(t)
            return above - np.log(high - t) if math.isfinite(high) else above


@dataclass(frozen=True, eq=False)
class Coordinates:
    """All the variables. Points u are the rows of an array. The cells' own scale lies within `reach` of u = 0."""

    each: tuple[Coordinate, ...]
    reach: float

    @cached_property
    def limit(self) -> float:
        return min(self.reach + FARTHEST, LARGEST_EXPONENT)

    @cached_property
    def integer(self) -> Array:
        return np.array([coordinate.integer for coordinate in self.each], bool)

    def __call__(self, u: Array) -> Array:
        """The variables, their first derivatives and their second, with the shape (3, variables, points)."""
        mapped = np.empty((3, *u.shape[::-1]))
        for j, coordinate in enumerate(self.each):
            mapped[0, j], mapped[1, j], mapped[2, j] = coordinate(u[:, j])
        return mapped

    def grain(self, u: Array) -> Array:
        """The least change in each coordinate that doubles can hold, in u and in its variable."""
        t, slope, _ = self(u)
        return np.finfo(float).eps * np.fmin(np.abs(u) + np.abs(t / slope).T, COARSEST_GRAIN)

    def with_infinite_ends(self, t: Array) -> Array:
        """The variables, with infinity for the farthest value, which stands in for it."""
        least, greatest = self._farthest
        return np.where((t == least) | (t == greatest), t * np.inf, t)

    @cached_property
    def _farthest(self) -> Array:
        values = self(np.outer([-1, 1], np.full(len(self.each), self.limit)))[0]
        unbounded = np.isinf([(each.low, each.high) for each in self.each]).reshape(-1, 2)
        return np.where(unbounded, values, np.nan).T[..., None]

    def inverse(self, t: Array) -> Array:
        """The points at which the variables, of shape (variables, points), are t."""
        u = np.reshape([coordinate.inverse(row) for coordinate, row in zip(self.each, t, strict=True)], t.shape)
        return np.clip(u.T, -self.limit, self.limit)


def coordinates_of(ranges: tuple[Range, ...], edges: Array, kinks: Array | None = None) -> Coordinates:
    """Coordinates on the scale of the edges. The stops are where the support ends on an edge, or else, if `kinks` is
    given, where the density has a kink at one of those values."""
    finite = edges[np.isfinite(edges)]
    middle, spread = middle_and_spread(finite)
    sizes = np.log([spread, *np.abs(finite[finite != 0])])
    # A parameter may be a variance or a precision, and a shape as large as the square of a mean over a spread.
    reach = 2 * np.abs(sizes).max() + max(math.log(abs(middle) / spread + 1), 0)

    def coordinate(axis: Range) -> Coordinate:
        a, b = axis.shifts[0] if axis.shifts else (0, 0)
        lines, places = (axis.ends, finite) if kinks is None else (axis.kinks, kinks)
        stops = np.unique([a * places + b for a, b in lines])
        inside = stops[(stops > axis.low) & (stops < axis.high)]
        return Coordinate(
            axis.low, axis.high, axis.integer, axis.periodic, a * middle + b, abs(a) * spread or 1.0, inside
        )

    return Coordinates(tuple(map(coordinate, ranges)), min(float(reach), LARGEST_EXPONENT - FARTHEST))


def middle_and_spread(edges: Array) -> tuple[float, float]:
    """The median of some finite edges, and their interquartile range."""
    if not len(edges):
        return 0.0, 1.0
    middle, quarter = float(edges[len(edges) // 2]), len(edges) // 4
    return middle, float(edges[-1 - quarter] - edges[quarter]) or abs(middle) or 1.0
