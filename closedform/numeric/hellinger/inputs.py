"""The arguments that the Hellinger procedures share, checked and made ready."""

import math
from collections.abc import Collection
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from closedform.families import Distribution, Family, family
from closedform.formula.errors import InputError
from closedform.numeric.hellinger.cell_model import reached
from closedform.numeric.hellinger.histogram import Histogram, grouped

Data = Histogram | ArrayLike
Model = Distribution | type[Distribution] | str


def distribution(model: Model) -> Distribution:
    """A family's name or class stands for the family with every parameter free."""
    kind = family(model) if isinstance(model, str) else model
    if isinstance(kind, type) and issubclass(kind, Family):
        return kind()
    if not isinstance(kind, Distribution):
        raise InputError(f"A model is a distribution, such as derive.Poisson(), or a family's name, not {model!r}.")
    return kind


def covering(data: Data, *models: Distribution) -> Histogram:
    """The data in cells that cover the models' supports, with no outer cell that is both empty and unreachable."""
    if isinstance(data, Histogram):
        return _extended(data, models)
    if len({model.discrete for model in models}) > 1:
        raise InputError(
            "A discrete and a continuous model can be compared only on cells of your own: give a Histogram."
        )
    histogram = grouped(data, models[0].discrete)
    used = np.flatnonzero(np.any([histogram.counts > 0, *(reached(model, histogram.edges) for model in models)], 0))
    return Histogram(histogram.counts[used[0] : used[-1] + 1], histogram.edges[used[0] : used[-1] + 2])


def _extended(histogram: Histogram, models: tuple[Distribution, ...]) -> Histogram:
    edges = np.r_[-np.inf, histogram.edges, np.inf]
    before, after = map(int, np.any([reached(model, edges)[[0, -1]] for model in models], 0))
    if not (before or after):
        return histogram
    counts = np.pad(histogram.counts, [(0, 0)] * (histogram.counts.ndim - 1) + [(before, after)])
    return Histogram(counts, edges[1 - before : len(edges) - 1 + after])


def between(value: float, name: str, low: float = 0, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low < value < high:
        limits = f"above {low:g}" + (f" and below {high:g}" if high < math.inf else "")
        raise InputError(f"{name} must be a finite number {limits}, not {value!r}.")
    return float(value)


def one_of(value: str, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def require_sample(histogram: Histogram) -> None:
    if not histogram.is_sample:
        raise InputError("A test needs the sample's size, so the counts must be whole numbers, below 2^52 in all.")
