"""The choice between two models by the penalized Hellinger indicator HI."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special

from closedform.numeric.hellinger import kernels
from closedform.numeric.hellinger.cell_model import CellModel
from closedform.numeric.hellinger.fitting import Fit, fit_on, plain
from closedform.numeric.hellinger.histogram import shown
from closedform.numeric.hellinger.inputs import Data, Model, between, covering, distribution, one_of, require_sample
from closedform.numeric.hellinger.minimum import minimum
from closedform.numeric.hellinger.scan import REMEMBERED_NETS, net_of

NO_VARIANCE = 1e-13  # Γ² is a difference of terms up to 8, so below this it may be nothing but rounding.
CONTAINED = (
    1e-8  # A model that holds another only as a limit, as the negative binomial does the Poisson, gets this near.
)
MEMBERS_TRIED = 16


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """`statistic` is HI, negative in favour of the first model, and `preferred` is "first", "second" or "undecided".

    `difference` is the first distance less the second. Where the normal limit fails because Γ = 0, the statistic and
    the p-value are nan and `note` says why.
    """

    statistic: Any
    pvalue: Any
    preferred: Any
    difference: Any
    gamma_squared: Any
    first: Fit
    second: Fit
    note: str

    def __repr__(self) -> str:
        choice = self.preferred if isinstance(self.preferred, str) else shown(self.preferred)
        test = f"HI = {shown(self.statistic)}, p = {shown(self.pvalue, 3)}, preferred: {choice}"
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
    one, other = _both_fits(data, first, second, h)
    require_sample(one.histogram)
    variance, statistic = _indicator(one, other, cells)
    nesting = _nesting(one.cell_model, other.cell_model)
    degenerate = (variance < NO_VARIANCE) | bool(nesting)
    statistic = np.where(degenerate, np.nan, statistic)
    pvalue = 2 * special.ndtr(-np.abs(statistic))
    preferred = np.where(
        pvalue < between(alpha, "alpha", 0, 1), np.where(statistic < 0, "first", "second"), "undecided"
    )
    note = nesting or "Where HI is nan, Γ = 0: the data cannot tell the two fits apart." * bool(degenerate.any())
    difference = one.distance - other.distance
    return Selection(plain(statistic), plain(pvalue), plain(preferred), difference, plain(variance), one, other, note)


def gamma_squared(population: Data, first: Model, second: Model, h: float = 0.5) -> Any:
    """Γ²: n times the limiting variance of the difference of the two fitted distances, in samples of a population.

    >>> from closedform.numeric import Histogram
    >>> round(gamma_squared(Histogram([1, 4, 7, 10, 9, 8, 5, 6], [*range(8), np.inf]), "Poisson", "Geometric"), 6)
    0.451282
    """
    return plain(_indicator(*_both_fits(population, first, second, h), "occupied")[0])


def _both_fits(data: Data, first: Model, second: Model, h: float) -> tuple[Fit, Fit]:
    first, second = distribution(first), distribution(second)
    histogram = covering(data, first, second)
    return fit_on(histogram, first, h), fit_on(histogram, second, h)


def _indicator(one: Fit, other: Fit, cells: str) -> tuple[Any, Any]:
    kernel, histogram = kernels.selection[one_of(cells, "cells", kernels.selection)], one.histogram
    variance, statistic = kernel(histogram.proportions, one.probabilities, other.probabilities, one.h, histogram.n)
    return np.maximum(variance, 0), statistic


@lru_cache(REMEMBERED_NETS)
def _nesting(first: CellModel, second: CellModel) -> str:
    for inner, outer in ((first, second), (second, first)):
        if _contains(outer, inner):
            return (
                f"On these cells {outer.model} contains {inner.model}. Nested models that are equally far have Γ = 0,"
                " so HI has no normal limit: test the smaller one's goodness of fit instead."
            )
    return ""


def _contains(outer: CellModel, inner: CellModel) -> bool:
    """Whether the outer model fits members from all over the inner one exactly."""
    if outer.k < inner.k:
        return False
    points = net_of(inner).points if inner.k else np.empty((1, 0))
    members = inner.at(points[np.unique(np.linspace(0, len(points) - 1, MEMBERS_TRIED).astype(int))])
    return bool((minimum(outer, members, 1.0).distance < CONTAINED).all())
