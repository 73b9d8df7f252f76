"""A model's free parameters, each mapped from the whole real line so that a search never leaves their domain."""

import math
from dataclasses import dataclass

import numpy as np
import sympy as sp
from scipy import special

from closedform.families import Distribution
from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_FITTED_PARAMETERS
from closedform.numeric.hellinger.histogram import Array

FARTHEST = 70.0  # Beyond the cells' own scale, in e-folds: even a square root of the parameter is then below rounding.


@dataclass(frozen=True)
class Coordinate:
    """A parameter between `low` and `high` as a function of u. `unit` is the size of a step on an unbounded line."""

    low: float
    high: float
    unit: float

    def __call__(self, u: Array) -> tuple[Array, Array, Array]:
        """The parameter, and its first and second derivatives in u."""
        if math.isfinite(self.low) and math.isfinite(self.high):
            rising, falling = special.expit(u), special.expit(-u)
            slope = (self.high - self.low) * rising * falling
            return self.low * falling + self.high * rising, slope, slope * (falling - rising)
        if math.isfinite(self.low):
            return self.low + np.exp(u), np.exp(u), np.exp(u)
        if math.isfinite(self.high):
            return self.high - np.exp(-u), np.exp(-u), -np.exp(-u)
        return self.unit * np.sinh(u), self.unit * np.cosh(u), self.unit * np.sinh(u)


@dataclass(frozen=True)
class Coordinates:
    """All the parameters, on the last axis. The cells' own scale lies within `reach` of u = 0."""

    each: tuple[Coordinate, ...]
    reach: float

    @property
    def limit(self) -> float:
        return self.reach + FARTHEST

    def __call__(self, u: Array) -> Array:
        """The parameters, their first derivatives and their second, stacked on a new first axis."""
        mapped = np.empty((3, *u.shape))
        for j, coordinate in enumerate(self.each):
            mapped[..., j] = coordinate(u[..., j])
        return mapped


def coordinates_of(model: Distribution, edges: Array) -> Coordinates:
    finite = edges[np.isfinite(edges)]
    unit = float(np.median(np.diff(finite))) if len(finite) > 1 else 1.0
    # Twice the scale's logarithm, since a parameter may be a variance, or an edge counted in units.
    reach = 2 * float(np.abs(np.log([unit, *np.abs(finite[finite != 0])])).max())
    return Coordinates(tuple(Coordinate(*ends, unit) for ends in _box(model).values()), reach)


def _box(model: Distribution) -> dict[sp.Symbol, tuple[float, float]]:
    box = dict.fromkeys(model.free, (-math.inf, math.inf))
    if len(box) > MAX_FITTED_PARAMETERS:
        raise InputError(f"{model} has {len(box)} free parameters, and a fit takes {MAX_FITTED_PARAMETERS} at most.")
    for condition in model.where:
        parameter, low, high = _interval(model, condition)
        box[parameter] = max(box[parameter][0], low), min(box[parameter][1], high)
    if crossed := [parameter for parameter, (low, high) in box.items() if low >= high]:
        raise InputError(f"In {model}, the conditions leave {crossed[0]} no range to be fitted in.")
    return box


def _interval(model: Distribution, condition: sp.Basic) -> tuple[sp.Symbol, float, float]:
    """The one parameter that a linear inequality bounds, and its bounds."""
    if isinstance(condition, sp.Contains):
        raise InputError(f"In {model}, {condition.args[0]} is an integer, which cannot be fitted yet. Give its value.")
    if isinstance(condition, sp.Lt | sp.Le | sp.Gt | sp.Ge) and len(condition.free_symbols) == 1:
        (parameter,), gap = condition.free_symbols, condition.gts - condition.lts
        if (slope := gap.diff(parameter)).is_number and slope != 0:
            end = float(-gap.xreplace({parameter: 0}) / slope)
            return (parameter, end, math.inf) if slope > 0 else (parameter, -math.inf, end)
    raise InputError(f"{model} needs {condition}. So far a fit takes only a fixed range for each parameter.")
