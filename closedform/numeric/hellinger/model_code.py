"""All that is derived from a model before any data are seen: plain facts and generated kernels, kept between runs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from closedform import numeric
from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_FITTED_PARAMETERS
from closedform.numeric.codegen.store import stored
from closedform.numeric.hellinger.histogram import Array

if TYPE_CHECKING:
    from closedform.derive.hellinger.charts import Axis
    from closedform.derive.hellinger.parts import Line, Part
    from closedform.families import Distribution
    from closedform.numeric.codegen.kernel import Kernel


@dataclass(frozen=True)
class Range:
    """The range of an axis, and what it moves: see `derive.hellinger.parts.Part`. A pair (a, b) is a line a·x + b."""

    low: float
    high: float
    integer: bool
    periodic: bool
    ends: tuple[tuple[float, float], ...]
    kinks: tuple[tuple[float, float], ...]
    shifts: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class PartFacts:
    """`axes` are those that the family depends on, and `weighted_axes` add those of its weight."""

    axes: tuple[int, ...]
    weighted_axes: tuple[int, ...]
    hull: tuple[float, float]
    closed: bool
    moving: bool


@dataclass(frozen=True)
class ModelFacts:
    """The kernels take or give the variables of the chart. The first three are None if those are the parameters."""

    names: tuple[str, ...]
    ranges: tuple[Range, ...]
    parts: tuple[PartFacts, ...]
    swaps: tuple[tuple[Array, Array], ...]
    values: "Kernel | None"
    jacobian: "Kernel | None"
    inverse: "Kernel | None"
    walls: "Kernel | None"

    @property
    def tied(self) -> bool:
        return self.values is not None


@stored
def facts_of(model: "Distribution") -> ModelFacts:
    from closedform.derive.hellinger.parts import parts_of, period, swaps

    if len(model.free) > MAX_FITTED_PARAMETERS:
        raise InputError(f"{model} has {len(model.free)} free parameters, and a fit takes {MAX_FITTED_PARAMETERS}.")
    parts = parts_of(model)
    chart = parts[0].chart
    lines = [[line for part in parts for line in getattr(part, kind)()] for kind in ("ends", "kinks", "shifts")]
    ranges = tuple(
        Range(*_span(axis, period(parts, axis.symbol)), *(_on_axis(kind, j) for kind in lines))
        for j, axis in enumerate(chart.axes)
    )
    values = [chart.values[symbol] for symbol in model.free]
    tied = tuple(values) != chart.symbols
    return ModelFacts(
        tuple(symbol.name for symbol in model.free),
        ranges,
        tuple(_part_facts(part) for part in parts),
        tuple((np.array(swap, float), np.array(gaps, float)) for swap, gaps in swaps(model)),
        _on_numpy(values if tied else [], chart.symbols),
        _on_numpy([chart.jacobian(model.free)] if tied and chart.axes else [], chart.symbols),
        _on_numpy(chart.inverse if tied else [], model.free),
        _on_numpy(chart.walls, chart.symbols),
    )


def _span(axis: "Axis", period: float | None) -> tuple[float, float, bool, bool]:
    if period and axis.low.is_infinite and axis.high.is_infinite and not axis.integer:
        return -period / 2, period / 2, False, True
    return float(axis.low), float(axis.high), axis.integer, False


def _on_axis(lines: "list[Line]", axis: int) -> tuple[tuple[float, float], ...]:
    return tuple(dict.fromkeys((a, b) for j, a, b in lines if j == axis))


def _part_facts(part: "Part") -> PartFacts:
    moving = not all(end.is_number for end in part.support)
    return PartFacts(part.axes(False), part.axes(True), part.hull(), part.closed, moving)


def _on_numpy(formulas: list[Any], args: Any, where: Any = ()) -> Any:
    """Compiling would take longer than most models are ever used for."""
    return numeric.generate(formulas, args, where, backend="numpy") if formulas else None


def _part(model: "Distribution", index: int) -> "Part":
    from closedform.derive.hellinger.parts import parts_of

    return parts_of(model)[index]


def _arguments(part: "Part", weighted: bool) -> tuple[list[Any], list[Any]]:
    """x and the axes, and their conditions. A formula is used within the support, so its rewrites may assume that."""
    from closedform.derive.hellinger.charts import VARIABLE

    symbols = [part.chart.symbols[j] for j in part.axes(weighted)]
    where = [*part.chart.where, *map(part.chart, part.family.relations), *part.inside()]
    used = {VARIABLE, *symbols}
    return [VARIABLE, *symbols], [c for c in where if c.is_Relational and c.free_symbols <= used]


@stored
def probability_kernel(model: "Distribution", index: int, tails: bool, weighted: bool, backend: str) -> "Kernel":
    """A part's mass at x, or its two tails there."""
    part = _part(model, index)
    return numeric.generate(part.probabilities(tails, weighted), *_arguments(part, weighted), backend=backend)


@stored
def derivative_kernel(model: "Distribution", index: int, tails: bool) -> "Kernel | None":
    """The derivatives of each of those, weighted. It also takes the slopes and then the bends of the axes.

    They are apart from the values, since they often compile where a distribution function does not.
    """
    from closedform.derive.hellinger.parts import derivatives, rates

    part = _part(model, index)
    (x, *symbols), where = _arguments(part, True)
    found = [derivatives(formula, symbols) for formula in part.probabilities(tails, True)]
    if None in found:
        return None
    args = [x, *symbols, *(rates(symbol)[order] for order in (0, 1) for symbol in symbols)]
    return numeric.generate([entry for entries in found for entry in entries or ()], args, where)


@stored
def log_density_kernel(model: "Distribution", index: int, backend: str) -> "Kernel":
    """A part's unweighted log density at x, and the total size of its terms."""
    part = _part(model, index)
    return numeric.generate(part.log_density()[: 1 + (backend == "numpy")], *_arguments(part, False), backend=backend)


@stored
def outline_kernel(model: "Distribution", index: int) -> "Kernel":
    """A part's weight and the ends of its support, from all the axes. Its first argument gives only the shape."""
    from closedform.derive.hellinger.charts import VARIABLE

    part = _part(model, index)
    return _on_numpy([part.chart(part.weight), *part.support], [VARIABLE, *part.chart.symbols])
