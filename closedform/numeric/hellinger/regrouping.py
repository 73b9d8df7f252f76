"""The cells on which a raw sample is tested: about equally likely under a first fit.

Cells cut from the sample itself will not do. With a cell for each value a sparse sample biases the distances, and 5%
tests had sizes up to 15%. With equal counts the size was 1%.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from closedform.families import Distribution
from closedform.formula.errors import InputError
from closedform.numeric.hellinger.cell_model import cell_model
from closedform.numeric.hellinger.divergence import HELLINGER
from closedform.numeric.hellinger.fitting import Fit, fit, fit_on
from closedform.numeric.hellinger.histogram import Array, Histogram, Sample, checked_edges, default_cell_count
from closedform.numeric.hellinger.inputs import Data, covering, observed
from closedform.numeric.hellinger.model_code import facts_of
from closedform.numeric.hellinger.quantiles import Shares, quantiles, shares_under, spanning
from closedform.numeric.hellinger.rounding import between_rounded, readable

MOST_CELLS = 50  # More would add degrees of freedom, and find no departure that these miss.
TAIL_SHARE = 0.25  # Each tail gets a cell with this share of the usual probability, where a wrong tail shows.
FAR = 0.01  # Where a fit expects only this many observations, those that are found there get a cell of their own.
FARTHEST = 1e-8  # But no further out than this probability, which a sum of cells still resolves.
OCCUPIED = 0.5  # The expected count from which a cell of a planned study counts as occupied.


def counted(data: Data, edges: ArrayLike, discrete: bool) -> Histogram:
    """Raw data in given cells, and in one more on each side where values lie beyond them.

    >>> counted([0, 1, 1, 9], [0, 1, 2], discrete=True)
    Histogram(counts=[1, 2, 1], edges=[0, 1, 2, inf])
    """
    sample, given = observed(data, discrete), checked_edges(edges)
    if isinstance(sample, Histogram):
        raise InputError("These data are in cells already, so they cannot be given others.")
    values = sample.values
    if not discrete:  # As in most histograms, the last cell holds its upper end.
        values = np.where(values == given[-1], math.nextafter(given[-1], -math.inf), values)
    beyond = [-np.inf] * int(values[0] < given[0]) + [np.inf] * int(values[-1] >= given[-1])
    return Sample(values, sample.weights).binned(np.union1d(given, beyond))


def fits_to_test(data: Data, models: Sequence[Distribution], h: float, divergence: Any = HELLINGER) -> list[Fit]:
    """Each model fitted to a sample, on the cells that it came in, or else on the default cells of a test."""
    given = observed(data, any(model.discrete for model in models))
    if isinstance(given, Histogram):
        histogram, sample = covering(given, *models), None
    else:
        pilots = [fit(given, model, h if divergence == HELLINGER else None) for model in models]
        histogram, sample = regrouped(given.counted, pilots, given.weights.sum()), given
    return [fit_on(histogram, model, h, divergence, sample) for model in models]


def regrouped(counts: Shares, pilots: Sequence[Fit], n: float) -> Histogram:
    """A population in the cells for n observations, unless the first fits are too concentrated to be cut up."""
    models, own = [pilot.model for pilot in pilots], np.concatenate([pilot.histogram.edges for pilot in pilots])
    usable = [pilot for pilot in pilots if np.isfinite(shares_under(pilot)(spanning(own))).all()]
    cuts = [_equally_likely(usable, n, own), *(_far_cuts(counts, pilot, n) for pilot in usable)] if usable else [own]
    edges = _within_supports(counts, _tidied(np.concatenate(cuts), models, pilots[0].sample), models)
    histogram = covering(Histogram(counts(edges), edges), *models)
    if all(cell_model(model, histogram.edges).df > 0 for model in models):
        return histogram
    edges = _within_supports(counts, _tidied(np.r_[edges, own], models, pilots[0].sample), models)
    return covering(Histogram(counts(edges), edges), *models)


def _equally_likely(pilots: Sequence[Fit], n: float, start: Array) -> Array:
    """Cuts of the fits' average. The cells then favour neither model, and the biases of their distances cancel."""
    enough = 2 * max(pilot.cell_model.k for pilot in pilots)
    count, laws = max(min(default_cell_count(n), MOST_CELLS), enough), list(map(shares_under, pilots))
    levels = np.r_[TAIL_SHARE, 1:count, count - TAIL_SHARE] / count
    whole = all(pilot.model.discrete for pilot in pilots)
    return quantiles(lambda edges: np.mean([law(edges) for law in laws], 0), levels, start, whole)


def _far_cuts(counts: Shares, pilot: Fit, n: float) -> Array:
    """Outliers must not pass for values in the tail, where they would pull the fit and speak for a heavy tail."""
    level = max(FAR / max(n, 1), FARTHEST)
    cuts = quantiles(shares_under(pilot), np.array([level, 1 - level]), pilot.histogram.edges, pilot.model.discrete)
    found = counts(spanning(cuts))
    return cuts[n * found[[0, -1]] / found.sum() >= OCCUPIED]


def _tidied(cuts: Array, models: Sequence[Distribution], sample: Sample | None) -> Array:
    """Cuts that can be read. Rounded values stand for intervals, so those are cut only half way between two."""
    cuts, kinds = np.unique(cuts[np.isfinite(cuts)]), {model.discrete for model in models}
    if True in kinds:
        return np.ceil(cuts) - 0.5 * (False in kinds)
    between = None if sample is None else between_rounded(cuts, sample)
    return readable(cuts, _support_ends(models)) if between is None else between


def _support_ends(models: Sequence[Distribution]) -> Array:
    """For each part of each model, the edges of a cell that holds every value of every member."""
    whole = (-0.5, 0.5) if len({model.discrete for model in models}) > 1 else (0, 1)
    parts = [(part, model.discrete) for model in models for part in facts_of(model).parts]
    return np.ravel([np.add(part.hull, whole if discrete else 0) for part, discrete in parts])


def _within_supports(counts: Shares, cuts: Array, models: Sequence[Distribution]) -> Array:
    """The cuts and the supports' ends, with one more cell on each side where values lie outside all supports."""
    ends = _support_ends(models)
    if not any(model.discrete for model in models):  # A value on the upper end is possible.
        ends[1::2] = [math.nextafter(end, math.inf) if counts(spanning([end]))[-1] else end for end in ends[1::2]]
    edges = spanning(np.r_[cuts[(cuts > ends.min()) & (cuts < ends.max())], ends])
    found = counts(edges)
    before, after = int(edges[0] < ends.min() and not found[0]), int(edges[-1] > ends.max() and not found[-1])
    return edges[before : len(edges) - after]
