"""The minimum penalized Hellinger distance fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from closedform.families import Distribution
from closedform.formula.errors import InputError
from closedform.numeric.hellinger import extras
from closedform.numeric.hellinger.cell_model import CellModel, cell_model
from closedform.numeric.hellinger.divergence import HELLINGER, divergence_of
from closedform.numeric.hellinger.histogram import Array, Histogram, Sample, checked_edges, shown
from closedform.numeric.hellinger.inputs import Data, Model, between, covering, distribution, observed
from closedform.numeric.hellinger.minimum import Distance, minimum

PENALTY = 0.5  # With it an empty cell weighs in the Hellinger distance what it does in the likelihood.
ALMOST_ONE = 1 - 1e-6  # Six digits would round it to 1, which may be no value of the parameter.


def plain(values: ArrayLike) -> Any:
    """A Python scalar for one sample, and an array for a batch."""
    array = np.asarray(values)
    return array if array.ndim else array.item()


@dataclass(frozen=True)
class LocalMinimum:
    """A fit that no small change improves, but that is further from the data than the best one."""

    params: dict[str, float]
    distance: float
    on_boundary: bool

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {shown(value)}" for name, value in self.params.items())
        return f"{values} (distance {shown(self.distance)})"


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The fit of `model` to `histogram`. For a batch, each figure is an array of the batch's shape.

    `on_boundary` says that the best fit is no isolated, smooth interior point: a parameter is at the end of its range
    (which may be infinite), the support ends on an edge, the fit is only approached along a ridge, or many parameters
    fit equally well. `converged` is false if the last descent was stopped with something left to gain. Of the
    `starts` of a sampled `search`, `hits` led straight to this fit. `sample` holds the ungrouped values, if
    there were any, and `u` the fit's coordinates in `cell_model`, with a row for each sample.
    """

    model: Distribution
    histogram: Histogram
    h: float
    params: dict[str, Any]
    distance: Any
    probabilities: Array
    on_boundary: Any
    converged: Any
    hits: Any
    starts: Any
    divergence: Any
    sample: Sample | None
    u: Array

    @property
    def cell_model(self) -> CellModel:
        return cell_model(self.model, self.histogram.edges)

    @property
    def search(self) -> str:
        """How the global minimum was sought: by a "dense" scan of the whole model, or from "sampled" starts."""
        return "sampled" if np.any(self.starts) else "dense"

    @cached_property
    def covariance(self) -> Array:
        """The sandwich estimate, which holds under a wrong model. It is nan where `notes` say so, and for shares."""
        n, names = np.reshape(self.histogram.n, -1), len(self.params)
        covariance = np.full((len(n), names, names), np.nan)
        varied = np.count_nonzero(self.histogram.counts, axis=-1) > 1  # One occupied cell shows nothing of the spread.
        inside = np.reshape(varied & np.logical_not(self.on_boundary), -1) & self.histogram.is_sample
        if self.cell_model.k and inside.any() and not self.cell_model.coordinates.integer.any():
            covariance[inside] = extras.sandwich(self._objective, inside, self.u[inside]) / n[inside, None, None]
        return covariance.reshape(*np.shape(self.distance), names, names)

    @property
    def stderr(self) -> dict[str, Any]:
        return {name: plain(np.sqrt(np.maximum(self.covariance[..., j, j], 0))) for j, name in enumerate(self.params)}

    @cached_property
    def mle(self) -> dict[str, Any]:
        """The maximum likelihood estimate: from the values if they are known, and else from the cells.

        It is nan if there is none, as when the model rules out a value.
        """
        estimates = extras.likelihood_estimates(self._objective, self.sample, self.u)
        return _named(self.cell_model, estimates, np.shape(self.distance))

    @cached_property
    def other_minima(self) -> Any:
        """The other local minima, best first, as a tuple of `LocalMinimum`. A batch has an array of such tuples."""
        minima, names = np.empty(len(self.u), object), list(self.params)
        for row, q in enumerate(self.probabilities.reshape(len(self.u), self.cell_model.cells)):
            found = extras.other_minima(self._objective, row, q)
            minima[row] = tuple(LocalMinimum(dict(zip(names, t, strict=True)), d, end) for t, d, end in found)
        return minima.reshape(np.shape(self.distance))[()]

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting the figures."""
        model, notes = self.cell_model, []
        if np.any(self.on_boundary):
            notes.append(f"{_some(self.on_boundary)} on a boundary or not unique, where there is no standard error.")
        if ruled_out := self.histogram.counts[..., ~model.reached].sum():
            notes.append(f"The model rules out {100 * ruled_out / self.histogram.n.sum():.3g}% of the data.")
        if not np.all(self.converged):
            unfinished = _some(np.logical_not(self.converged))
            notes.append(f"{unfinished} not converged: a condition, a kink or rounding stopped the search.")
        if model.coordinates.integer.any():
            notes.append("A parameter is an integer, so there are no standard errors.")
        elif self.histogram.is_sample and (np.isnan(self.covariance).any((-1, -2)) & ~np.array(self.on_boundary)).any():
            notes.append("Where an estimate rests on one occupied cell, it has no standard error.")
        if self.search == "sampled":
            notes.append(
                f"The model is too large to scan densely, so a better fit may exist. Of {np.max(self.starts)} separate"
                f" starts, {'at least ' * bool(np.ndim(self.hits))}{np.min(self.hits)} led straight to this one."
            )
        return tuple(notes)

    @property
    def _objective(self) -> Distance:
        p = self.histogram.proportions.reshape(-1, self.cell_model.cells)
        return Distance(self.cell_model, p, self.h, divergence_of(self.divergence))

    def __repr__(self) -> str:
        by = f" by the divergence {self.divergence}" * (self.divergence != HELLINGER)
        lines = [f"{self.model} fitted on {self.histogram.counts.shape[-1]} cells{by}, h = {self.h:g}"]
        errors = {name: f" ± {shown(error, 3)}" * bool(np.isfinite(error).any()) for name, error in self.stderr.items()}
        lines += [
            f"{name} = {shown(value, _digits(value, self.stderr[name]))}{errors[name]}"
            for name, value in self.params.items()
        ]
        return "\n  ".join([*lines, f"distance = {shown(self.distance)}", *self.notes])


def _digits(value: Any, error: Any) -> int:
    """Six, all those of what would pass for a whole number, or as many as reach the standard error's third digit."""
    if np.all(value == np.rint(value)) or np.any((value > ALMOST_ONE) & (value < 1)):
        return 15
    with np.errstate(all="ignore"):
        needed = np.log10(np.abs(np.divide(value, error))) + 3
    return int(np.clip(np.max(needed, initial=6, where=np.isfinite(needed)), 6, 15))


def _some(flags: Any) -> str:
    return f"{np.count_nonzero(flags)} of the fits are" if np.ndim(flags) else "The fit is"


def _named(model: CellModel, parameters: Array, batch: tuple[int, ...]) -> dict[str, Any]:
    return {name: plain(column.reshape(batch)) for name, column in zip(model.facts.names, parameters.T, strict=True)}


def fit(data: Data, model: Model, h: float | None = None, divergence: Any = HELLINGER) -> Fit:
    """The parameters that minimise 2[Σ_occupied (√p - √q)² + h Σ_empty q] globally, boundaries included, for h > 0.

    `divergence` may instead be "kl", "chi2", a Cressie-Read power, or a formula φ(x) for Σ q φ(p/q). The weight h of
    the empty cells is 1/2 by default, and 1 for those other divergences.

    >>> fitted = fit({0: 23, 1: 7, 2: 3, 91: 1}, "Poisson")
    >>> round(fitted.params["rate"], 5), round(fitted.mle["rate"], 4)
    (0.38287, 3.0588)
    """
    model = distribution(model)
    data = observed(data, model.discrete)
    sample = data if isinstance(data, Sample) else None
    return fit_on(covering(data, model), model, penalty(h, divergence), divergence, sample)


def penalty(h: float | None, divergence: Any) -> float:
    return (PENALTY if divergence_of(divergence).is_hellinger else 1.0) if h is None else h


def fit_on(
    histogram: Histogram, model: Distribution, h: float, divergence: Any = HELLINGER, sample: Sample | None = None
) -> Fit:
    """`fit`, on cells that already cover the model's support."""
    cells, h, batch = cell_model(model, histogram.edges), between(h, "h"), histogram.counts.shape[:-1]
    if cells.df < 0:
        raise InputError(_too_few_cells(cells, histogram, sample))
    found = minimum(cells, histogram.proportions.reshape(-1, cells.cells), h, divergence_of(divergence))
    if divergence != HELLINGER:
        extras.require_finite(cells, found, histogram, divergence_of(divergence))
    distance, on_boundary, converged, hits, starts = (plain(column.reshape(batch)) for column in found[3:])
    params, q = _named(cells, found.parameters, batch), found.q.reshape(histogram.counts.shape)
    return Fit(
        model, histogram, h, params, distance, q, on_boundary, converged, hits, starts, divergence, sample, found.u
    )


def _too_few_cells(cells: CellModel, histogram: Histogram, sample: Sample | None) -> str:
    if histogram.counts.size and not histogram.counts[..., cells.reached].any():
        return f"Every value is impossible under {cells.model}, whatever its parameters."
    if sample is not None and not cells.model.discrete and len(sample.values) <= cells.k:
        return f"The sample has only the values {shown(sample.values)}, too few to fit {cells.model}."
    return f"{cells.model} reaches only {cells.reached.sum()} of the cells: too few to fit its parameters."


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
