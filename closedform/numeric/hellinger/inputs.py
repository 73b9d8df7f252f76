"""The arguments that the Hellinger procedures share, checked and made ready."""

import math
from collections.abc import Collection, Mapping
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from closedform.families import FAMILIES, Categorical, Distribution, Family
from closedform.formula.errors import InputError
from closedform.numeric.codegen.store import stored
from closedform.numeric.data import CountData, frame_counts, is_frame
from closedform.numeric.hellinger.cell_model import REMEMBERED_CELLS, reached
from closedform.numeric.hellinger.histogram import (
    Array,
    Histogram,
    Sample,
    fences,
    integer_edges,
    quantile_edges,
    sample_of,
)
from closedform.numeric.hellinger.model_code import facts_of

Data = Histogram | Sample | CountData | Mapping[Any, Any] | ArrayLike
Model = Distribution | Categorical | type[Distribution] | str


def distribution(model: Model, where: tuple[str, ...] = ()) -> Distribution:
    """A model from its text, such as "Gamma(2)", and its conditions. A family's class has every parameter free."""
    if isinstance(model, type) and issubclass(model, Family):
        return model()
    kind = _read(model, where) if isinstance(model, str) else model
    if isinstance(kind, Categorical):
        from closedform.derive.hellinger.categories import Categories

        return Categories(kind)
    if not isinstance(kind, Distribution):
        raise InputError(
            f'A model is a distribution of one variable, such as derive.Poisson() or "Poisson", not {model!r}.'
        )
    return kind


@stored
def _read(text: str, where: tuple[str, ...]) -> Any:
    from closedform.derive import notation

    name = "".join(filter(str.isalnum, text))
    return notation.distribution(name if "(" not in text and name.lower() in map(str.lower, FAMILIES) else text, where)


def observed(data: Data, discrete: bool) -> Histogram | Sample:
    """The data's own cells if it came in cells, and else its values. A mapping takes values to their frequencies."""
    if isinstance(data, Histogram | Sample):
        return data
    if isinstance(data, np.ndarray | list):
        return sample_of(data)
    if isinstance(data, Mapping):
        return sample_of(list(data), list(data.values()))
    if is_frame(data):
        data = frame_counts(data)
    if not isinstance(data, CountData):
        return sample_of(data)
    return Histogram(*data.cells(discrete)) if data.values is None else sample_of(data.values, data.frequencies)


def grouped(data: Data, edges: ArrayLike) -> Histogram:
    """Raw values or a frequency table, counted in the cells [edges[i], edges[i + 1]).

    >>> grouped({0: 23, 1: 7, 2: 3, 91: 1}, [0, 1, 2, math.inf])
    Histogram(counts=[23, 7, 4], edges=[0, 1, 2, inf])
    """
    if isinstance(sample := observed(data, discrete=False), Histogram):
        raise InputError("These data are in cells already, so they cannot be put in others.")
    return sample.binned(edges)


def covering(data: Data, *models: Distribution) -> Histogram:
    """The data in cells that cover the models' supports, with no outer cell that is both empty and unreachable."""
    data = observed(data, models[0].discrete)
    if isinstance(data, Histogram):
        return _extended(data, models)
    if len({model.discrete for model in models}) > 1:
        raise InputError(
            "A discrete and a continuous model can be compared only on cells of your own: give a Histogram."
        )
    inner = integer_edges(data) if models[0].discrete else _continuous_edges(data, models)
    edges = np.concatenate(([-np.inf], inner, [np.inf]))
    counts = data.counted(edges)
    used = ((counts > 0) | _reached(models, edges.tobytes())).nonzero()[0]
    return Histogram.unchecked(counts[used[0] : used[-1] + 1], edges[used[0] : used[-1] + 2])


def _continuous_edges(sample: Sample, models: tuple[Distribution, ...]) -> Array:
    """Values that a model rules out get a cell of their own, so that they do not pass for possible ones."""
    facts = [facts_of(model) for model in models]
    edges = quantile_edges(sample, least=2 * max(len(each.ranges) for each in facts) + 2)
    hulls = [part.hull for each in facts for part in each.parts]
    lows = [low for low, _ in hulls if sample.values[0] < low]
    highs = [np.nextafter(high, np.inf) if high in sample.values else high for _, high in hulls]
    return np.unique(np.r_[edges, fences(sample), lows, [high for high in highs if sample.values[-1] > high]])


@lru_cache(REMEMBERED_CELLS)
def _reached(models: tuple[Distribution, ...], edges: bytes) -> Array:
    return np.any([reached(model, np.frombuffer(edges)) for model in models], 0)


def _extended(histogram: Histogram, models: tuple[Distribution, ...]) -> Histogram:
    edges = np.concatenate(([-np.inf], histogram.edges, [np.inf]))
    outer = _reached(models, edges.tobytes())
    before, after = int(outer[0]), int(outer[-1])
    if not (before or after):
        return histogram
    counts = np.zeros((*histogram.counts.shape[:-1], len(outer) - 2 + before + after))
    counts[..., before : counts.shape[-1] - after] = histogram.counts
    return Histogram.unchecked(counts, edges[1 - before : len(edges) - 1 + after])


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
