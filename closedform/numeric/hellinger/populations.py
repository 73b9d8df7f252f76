"""The population of a planned study, in the cells on which that study will be tested."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from closedform.families import Distribution
from closedform.formula.errors import InputError
from closedform.numeric.hellinger.fitting import Fit, cell_probabilities, fit
from closedform.numeric.hellinger.histogram import Histogram
from closedform.numeric.hellinger.inputs import Data, Model, distribution
from closedform.numeric.hellinger.quantiles import quantiles, shares_of, spanning
from closedform.numeric.hellinger.regrouping import counted, regrouped

Population = Data | Distribution | str

PILOT_LEVELS = np.r_[1e-4, 1e-3, 0.01, np.arange(1, 16) / 16, 0.99, 0.999, 0.9999]  # The cells of a first fit.


def fit_for_size(population: Population, model: Model, h: float, edges: ArrayLike | None) -> Callable[[float], Fit]:
    """The model's fit to the population, as a function of the study's size, on which default cells depend."""
    if edges is not None:
        return _always(fit(_in_cells(population, edges, distribution(model)), model, h))
    if isinstance(population, Distribution | str):
        return _of_distribution(_member(population), model, h)
    pilot = fit(population, model, h)
    if (sample := pilot.sample) is None:
        return _always(pilot)
    return lambda n: fit(regrouped(sample.counted, [pilot], n), model, h)


def _always(fitted: Fit) -> Callable[[float], Fit]:
    return lambda n: fitted


def _in_cells(population: Population, edges: ArrayLike, model: Distribution) -> Histogram:
    if isinstance(population, Distribution | str):
        return cell_probabilities(_member(population), edges)
    return counted(population, edges, model.discrete)


def _member(population: Distribution | str) -> Distribution:
    member = distribution(population)
    if member.free:
        raise InputError(
            f"A population has no free parameter: give a value to {', '.join(map(str, member.free))} in {member}."
        )
    return member


def _of_distribution(population: Distribution, model: Model, h: float) -> Callable[[float], Fit]:
    if population.discrete != distribution(model).discrete:
        raise InputError("A discrete and a continuous distribution can be compared only on cells that you give.")
    shares = shares_of(population, [])
    edges = spanning(quantiles(shares, PILOT_LEVELS, np.zeros(1), population.discrete))
    pilot = fit(Histogram(shares(edges), edges), model, h)
    return lambda n: fit(regrouped(shares, [pilot], n), model, h)
