"""The minimum penalized Hellinger distance fit."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from closedform.families import Distribution
from closedform.formula.errors import InputError
from closedform.numeric.hellinger import kernels
from closedform.numeric.hellinger.cell_model import CellModel, cell_model
from closedform.numeric.hellinger.histogram import Array, Histogram, checked_edges, shown
from closedform.numeric.hellinger.inputs import Data, Model, between, covering, distribution
from closedform.numeric.hellinger.minimum import Minimum, minimum


def plain(values: ArrayLike) -> Any:
    """A Python scalar for one sample, and an array for a batch."""
    array = np.asarray(values)
    return array if array.ndim else array.item()


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The fit of `model` to `histogram`. For a batch, each figure is an array of the batch's shape.

    `on_boundary` says that the best fit is no isolated interior point: a parameter is at the end of its range (which
    may be infinite), the fit is only approached along a ridge, or many parameters fit equally well.
    """

    model: Distribution
    histogram: Histogram
    h: float
    params: dict[str, Any]
    distance: Any
    probabilities: Array
    on_boundary: Any
    _u: Array = field(compare=False)

    @property
    def cell_model(self) -> CellModel:
        return cell_model(self.model, self.histogram.edges)

    @cached_property
    def covariance(self) -> Array:
        """The sandwich estimate, which holds under a wrong model. It is nan on a boundary, or without a sample size."""
        model, n = self.cell_model, np.reshape(self.histogram.n, -1)
        covariance = np.full((len(n), model.k, model.k), np.nan)
        varied = np.count_nonzero(self.histogram.counts, axis=-1) > 1  # One occupied cell shows nothing of the spread.
        inside = np.reshape(varied & np.logical_not(self.on_boundary), -1) & self.histogram.is_sample
        if model.k and inside.any():
            p = self.histogram.proportions.reshape(-1, model.cells)
            covariance[inside] = _sandwich(model, p[inside], self._u[inside], self.h) / n[inside, None, None]
        return covariance.reshape(*np.shape(self.distance), model.k, model.k)

    @property
    def stderr(self) -> dict[str, Any]:
        return {name: plain(np.sqrt(np.maximum(self.covariance[..., j, j], 0))) for j, name in enumerate(self.params)}

    def __repr__(self) -> str:
        lines = [f"{self.model} fitted on {self.histogram.counts.shape[-1]} cells, h = {self.h:g}"]
        errors = {name: f" ± {shown(error, 3)}" * bool(np.isfinite(error).any()) for name, error in self.stderr.items()}
        lines += [f"{name} = {shown(value)}{errors[name]}" for name, value in self.params.items()]
        lines.append(f"distance = {shown(self.distance)}")
        if flagged := np.count_nonzero(self.on_boundary):
            which = f"{flagged} of the fits are" if np.ndim(self.distance) else "The fit is"
            lines.append(f"{which} on a boundary or not unique, where there is no standard error.")
        return "\n  ".join(lines)


def _sandwich(model: CellModel, p: Array, u: Array, h: float) -> Array:
    q, dq, d2q = model.derivatives(u)
    inverse = np.linalg.inv(kernels.slopes(p, q, dq, d2q, h)[1])
    response = kernels.parameter_response(p, q, dq, inverse).swapaxes(-1, -2)  # Its axes come as (j, r).
    return kernels.parameter_covariance(p, response * model.coordinates(u)[1][..., None])


def fit(data: Data, model: Model, h: float = 0.5) -> Fit:
    """The parameters that minimise 2[Σ_occupied (√p - √q)² + h Σ_empty q] globally, boundaries included, for h > 0.

    >>> from closedform.derive import Poisson
    >>> round(fit([0] * 23 + [1] * 7 + [2] * 3 + [91], Poisson()).params["rate"], 5)
    0.38287
    """
    model = distribution(model)
    return fit_on(covering(data, model), model, h)


def fit_on(histogram: Histogram, model: Distribution, h: float) -> Fit:
    """`fit`, on cells that already cover the model's support."""
    cells, h = cell_model(model, histogram.edges), between(h, "h")
    if cells.df < 0:
        raise InputError(f"{model} reaches only {cells.reached.sum()} of the cells: too few to fit its parameters.")
    p = histogram.proportions.reshape(-1, cells.cells)
    found = minimum(cells, p, h)
    repaired = cells.repaired(found.parameters, found.q)
    found = found._replace(q=repaired, distance=kernels.distance(p, repaired, h))
    batch = histogram.counts.shape[:-1]
    _, parameters, q, distance, on_boundary = Minimum(*(a.reshape(batch + a.shape[1:]) for a in found))
    params = {parameter.name: plain(parameters[..., j]) for j, parameter in enumerate(model.free)}
    return Fit(model, histogram, h, params, plain(distance), q, plain(on_boundary), found.u)


def cell_probabilities(population: Distribution, edges: ArrayLike) -> Histogram:
    """A distribution with no free parameter, as probabilities of cells. Mass beyond the edges gets cells of its own.

    >>> from closedform.derive import Geometric
    >>> cell_probabilities(Geometric(0.5), [1, 2, 3])
    Histogram(counts=[0.5, 0.25, 0.25], edges=[1, 2, 3, inf])
    """
    population, edges = distribution(population), checked_edges(edges)
    if population.free:
        raise InputError(f"A population has no free parameter, but {population} has.")
    exact = fit(Histogram(np.ones(len(edges) - 1), edges), population)
    return Histogram(exact.probabilities, exact.histogram.edges)
