"""The choice between two models by the penalized Hellinger indicator HI."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from closedform.numeric.hellinger import kernels
from closedform.numeric.hellinger.fitting import Fit, fit_on, plain
from closedform.numeric.hellinger.histogram import Array, shown
from closedform.numeric.hellinger.inputs import Data, Model, between, covering, distribution, one_of, require_sample
from closedform.numeric.hellinger.overlap import contains, may_coincide
from closedform.numeric.hellinger.pvalues import stated
from closedform.numeric.hellinger.regrouping import fits_to_test

NO_VARIANCE = 1e-13  # Γ² is a difference of terms up to 8, so below this it may be nothing but rounding.
FEW_CELLS = 12  # On no more cells than this, the plain normal limit holds a 5% test's size from n = 20.
HARMLESS_BIAS = 0.25  # In HI. It takes the size from 5% to 5.7%.
SPARSE = 8  # The expected count above which a cell adds next to nothing to the bias.
LARGEST_COUNT = 35  # A sparse cell holds more with probability 1e-12.

NOTES = {
    "same": "On these cells {0} and {1} are the same model, so Γ = 0 and there is nothing to choose.",
    "nested": "On these cells {0} contains {1}. Nested models that are equally far have Γ = 0, so HI has no normal"
    " limit. Test the goodness of fit of {1} against {0} instead.",
    "indistinguishable": "The data cannot tell the two fits apart: both are within sampling error of one distribution"
    " that belongs to both models. There Γ = 0, and HI has no normal limit.",
    "sparse": "The cells are sparse, which shifts HI by about {0}. The p-value allows for that; wider cells would"
    " give more power.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """`statistic` is HI, negative in favour of the first model, and `preferred` is "first", "second" or "undecided".

    `difference` is the first distance less the second. `relation` is "distinct", or else says why Γ may be 0: "same",
    "nested" or "indistinguishable". HI and the p-value are then nan, and `note` explains. `bias` is the part of HI that
    is due to sparse cells, and that the p-value discounts.
    """

    statistic: Any
    pvalue: Any
    preferred: Any
    relation: Any
    difference: Any
    gamma_squared: Any
    bias: Any
    alpha: float
    cells: str
    first: Fit
    second: Fit
    note: str

    def __repr__(self) -> str:
        choice = self.preferred if isinstance(self.preferred, str) else shown(self.preferred)
        test = f"HI = {shown(self.statistic)}, {stated(self.pvalue)}, preferred: {choice}"
        return "\n".join(filter(None, [test, self.note, f"first: {self.first}", f"second: {self.second}"]))


def select(
    data: Data, first: Model, second: Model, h: float = 0.5, alpha: float = 0.05, cells: str = "all"
) -> Selection:
    """Test whether two models are equally far from the population: HI = √n (D₁ - D₂)/Γ is then standard normal.

    Γ² is summed over all cells, which holds the test's size in small samples, or over the "occupied" ones.

    >>> from closedform.numeric import Histogram
    >>> choice = select(Histogram([1, 4, 7, 10, 9, 8, 5, 6], [*range(8), np.inf]), "Poisson", "Geometric")
    >>> round(choice.statistic, 4), choice.preferred
    (-2.2288, 'first')
    """
    alpha = between(alpha, "alpha", 0, 1)
    one, other = fits_to_test(data, [distribution(first), distribution(second)], h)
    require_sample(one.histogram)
    variance, statistic = _indicator(one, other, cells)
    relation, note = _relation(one, other, variance)
    statistic = np.where(relation == "distinct", statistic, np.nan)
    bias = _bias(one, other, variance, statistic)
    pvalue = 2 * special.ndtr(-np.maximum(np.abs(statistic) - np.abs(bias), 0))
    preferred = np.where(pvalue < alpha, np.where(statistic < 0, "first", "second"), "undecided")
    note = note or (NOTES["sparse"].format(shown(bias, 2)) if bias.any() else "")
    outcome = {"statistic": statistic, "pvalue": pvalue, "preferred": preferred, "relation": relation}
    parts = {"difference": one.distance - other.distance, "gamma_squared": variance, "bias": bias}
    figures = {name: plain(value) for name, value in (outcome | parts).items()}
    return Selection(**figures, alpha=alpha, cells=cells, first=one, second=other, note=note)


def gamma_squared(population: Data, first: Model, second: Model, h: float = 0.5) -> Any:
    """Γ²: n times the limiting variance of the difference of the two fitted distances, in samples of a population.

    >>> from closedform.numeric import Histogram
    >>> round(gamma_squared(Histogram([1, 4, 7, 10, 9, 8, 5, 6], [*range(8), np.inf]), "Poisson", "Geometric"), 6)
    0.451282
    """
    models = distribution(first), distribution(second)
    one, other = (fit_on(covering(population, *models), model, h) for model in models)
    return plain(_indicator(one, other, "occupied")[0])


def _indicator(one: Fit, other: Fit, cells: str) -> tuple[Any, Any]:
    kernel, histogram = kernels.selection[one_of(cells, "cells", kernels.selection)], one.histogram
    variance, statistic = kernel(histogram.proportions, one.probabilities, other.probabilities, one.h, histogram.n)
    return np.maximum(variance, 0), statistic


def _relation(one: Fit, other: Fit, variance: Array) -> tuple[Array, str]:
    """How the models are related for each sample, and a note unless they are distinct throughout."""
    nestings = [(outer.model, inner.model) for outer, inner in ((one, other), (other, one)) if contains(outer, inner)]
    if nestings:
        relation = "nested" if len(nestings) == 1 else "same"
        return np.full(np.shape(variance), relation), NOTES[relation].format(*nestings[0])
    alike = (variance < NO_VARIANCE) | may_coincide(one, other)
    where = f"In {alike.sum()} of the samples HI is nan. " if alike.ndim else ""
    return np.where(alike, "indistinguishable", "distinct"), (where + NOTES["indistinguishable"]) * bool(alike.any())


def _bias(one: Fit, other: Fit, variance: Array, statistic: Array) -> Array:
    """How far sparse cells shift HI in its own direction, in samples from half way between the two fits."""
    if one.cell_model.cells <= FEW_CELLS:
        return np.zeros_like(statistic)
    n = np.asarray(one.histogram.n)
    with np.errstate(all="ignore"):
        bias = _shifts(one.probabilities, other.probabilities, one.h, n[..., None]).sum(-1) * np.sqrt(n / variance)
    return np.where(bias * np.sign(statistic) > HARMLESS_BIAS, bias, 0)


def _shifts(q: Array, g: Array, h: float, n: Array) -> Array:
    """Each cell's term of D₁ - D₂: its mean for a Poisson count, less its value at the expected count."""

    def term(count: Array) -> Array:
        share = np.broadcast_to(count / n, q.shape)[..., None]
        return kernels.distance(share, q[..., None], h) - kernels.distance(share, g[..., None], h)

    expected = n * (q + g) / 2
    chance, shift = np.exp(-expected), -term(expected)
    for count in range(LARGEST_COUNT + 1):
        shift, chance = shift + chance * term(np.asarray(count)), chance * expected / (count + 1)
    return np.where(expected < SPARSE, shift, 0)
