"""The goodness-of-fit test on 2nD."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from closedform.formula.errors import InputError
from closedform.numeric.hellinger.bootstrap import bootstrap_pvalues, checked_replications, generator
from closedform.numeric.hellinger.divergence import HELLINGER
from closedform.numeric.hellinger.fitting import Fit, fit_on, penalty, plain
from closedform.numeric.hellinger.histogram import Array, Histogram, shown
from closedform.numeric.hellinger.inputs import Data, Model, distribution, one_of, require_sample
from closedform.numeric.hellinger.pvalues import SMALLEST, stated
from closedform.numeric.hellinger.regrouping import fits_to_test

METHODS = "auto", "chi2", "bootstrap"
LARGE_EXPECTED_COUNT = 20  # From here the χ² limit holds a 5% test's size to 6%; at 10 it reaches 8%.
COUNT_PER_ROOT_DF = 6  # The cells' biases add up like df, and the statistic's spread only like √df.
FEW_CELLS, SPARSE_COUNT = 10, 5  # Cells are sparse if there are more, with fewer observations each on average.
OUTLYING = 1e-6  # The expected count below which a cell's observations cannot have come from the fit.
REPLICATIONS = 999


class Untestable(InputError):
    """The data can be fitted, but leave nothing to test."""


@dataclass(frozen=True, eq=False, repr=False)
class GoodnessOfFit:
    """`method` says what gave the p-value: "chi2", "bootstrap", or "support" for a count that the model rules out.

    `fit` is the fit on the test's cells, and `alternative` that of the model that it was tested against, if any.
    """

    statistic: Any
    df: int
    pvalue: Any
    method: Any
    fit: Fit
    replications: int
    alternative: Fit | None = None

    @property
    def least_pvalue(self) -> float:
        """A p-value that is no larger than this is only a bound."""
        return {"chi2": SMALLEST, "bootstrap": 1 / (1 + self.replications)}.get("".join(np.unique(self.method)), 0)

    @property
    def summary(self) -> str:
        methods, least = np.unique(self.method).tolist(), self.least_pvalue
        name = "2n(D − D′)" if self.alternative else "2nD"
        return (
            f"{name} = {shown(self.statistic)}, df = {self.df}, {stated(self.pvalue, least)} (by {', '.join(methods)})"
        )

    def __repr__(self) -> str:
        return f"{self.summary}\n{self.fit}" + (f"\nagainst {self.alternative}" if self.alternative else "")


def goodness_of_fit(
    data: Data,
    model: Model,
    h: float | None = None,
    rng: Any = None,
    method: str = "auto",
    replications: int = REPLICATIONS,
    against: Model | None = None,
    divergence: Any = HELLINGER,
) -> GoodnessOfFit:
    """Test the model by 2nD, with (cells that it reaches) - 1 - (free parameters) degrees of freedom.

    By default the p-value is the χ² limit's if every expected count is large, and else a parametric bootstrap's.
    With `against`, a larger model at distance D′, the statistic is 2n(D - D′) and the p-value the bootstrap's.
    `h` and `divergence` are as for `fit`, so h is 1/2 by default. With "kl" this is the G test, with "chi2" Pearson's.

    >>> from closedform.numeric import Histogram
    >>> test = goodness_of_fit(Histogram([88, 371, 745, 962, 990, 768, 530, 546], [*range(8), np.inf]), "Poisson")
    >>> round(test.statistic, 4), test.df, round(test.pvalue, 4), test.method
    (1.2454, 6, 0.9746, 'chi2')
    """
    rng, replications, method = generator(rng), checked_replications(replications), _method(method, against)
    models = [distribution(each) for each in (model, against) if each is not None]
    fits = fits_to_test(data, models, penalty(h, divergence), divergence)
    require_sample(histogram := fits[0].histogram)
    df, statistic, methods = _df(fits), np.asarray(statistic_of(*fits)), methods_for(fits[0], method)
    pvalue, chosen = np.where(methods == "support", 0.0, special.chdtrc(df, statistic)), methods == "bootstrap"
    sources = statistic[chosen], np.asarray(histogram.n)[chosen], null_probabilities(fits[0], chosen)
    pvalue[chosen] = bootstrap_pvalues(
        lambda counts: statistic_of(*(refitted(each, counts) for each in fits)), *sources, replications, rng
    )
    return GoodnessOfFit(plain(statistic), df, plain(pvalue), plain(methods), fits[0], replications, *fits[1:])


def statistic_of(fitted: Fit, alternative: Fit | None = None) -> Any:
    gain = np.maximum(fitted.distance - alternative.distance, 0) if alternative else fitted.distance
    return 2 * fitted.histogram.n * gain


def refitted(fitted: Fit, counts: Array) -> Fit:
    """The same model fitted to other counts in the same cells."""
    return fit_on(Histogram(counts, fitted.histogram.edges), fitted.model, fitted.h, fitted.divergence)


def null_probabilities(fitted: Fit, chosen: Array) -> Array:
    """What the bootstrap draws from, for each chosen sample: its fit, unless the cells are sparse.

    There the Hellinger fit is too narrow: a 5% test had size 16%. So it is the MLE, with the outliers left out.
    """
    counts, q, cells = fitted.histogram.counts[chosen], fitted.probabilities[chosen], fitted.cell_model.reached.sum()
    n = counts.sum(-1, keepdims=True)
    kept = counts * (n * q > OUTLYING)
    sparse = (n[:, 0] < SPARSE_COUNT * cells) & kept.any(-1)
    if cells > FEW_CELLS and sparse.any():
        q[sparse] = fit_on(Histogram(kept[sparse], fitted.histogram.edges), fitted.model, 1, "kl").probabilities
    return q


def degrees_of_freedom(fitted: Fit) -> int:
    model = fitted.cell_model
    if model.df < 1:
        raise Untestable(
            f"{fitted.model} reaches {model.reached.sum()} cells, which leaves no degree of freedom to test."
        )
    return model.df


def methods_for(fitted: Fit, method: str = "auto") -> Array:
    """What gives the p-value of each sample."""
    if method == "chi2":
        return np.full(np.shape(fitted.distance), method)
    counts, reached = fitted.histogram.counts, fitted.cell_model.reached
    enough = max(LARGE_EXPECTED_COUNT, COUNT_PER_ROOT_DF * fitted.cell_model.df**0.5)
    large = fitted.probabilities[..., reached].min(-1) * fitted.histogram.n >= enough
    limit_holds = large & np.logical_not(fitted.on_boundary) & (method == "auto" and fitted.cell_model.regular)
    return np.where(counts[..., ~reached].any(-1), "support", np.where(limit_holds, "chi2", "bootstrap"))


def _method(method: str, against: Model | None) -> str:
    if one_of(method, "method", METHODS) == "chi2" and against is not None:
        raise InputError("Against a larger model the χ² limit often fails, so only the bootstrap is offered.")
    return method if against is None else "bootstrap"


def _df(fits: list[Fit]) -> int:
    if len(fits) == 1:
        return degrees_of_freedom(fits[0])
    if (extra := fits[1].cell_model.k - fits[0].cell_model.k) < 1:
        raise InputError(f"{fits[1].model} has no more free parameters than {fits[0].model}. Compare them by select.")
    return extra
