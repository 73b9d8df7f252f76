"""The goodness-of-fit test on 2nD."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import special

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_REPLICATIONS
from closedform.numeric.hellinger.fitting import Fit, fit, fit_on, plain
from closedform.numeric.hellinger.histogram import Array, Histogram, shown
from closedform.numeric.hellinger.inputs import Data, Model, between, one_of, require_sample
from closedform.numeric.hellinger.minimum import minimum
from closedform.numeric.hellinger.regrouping import regrouped

LARGE_EXPECTED_COUNT = 20  # From here the χ² limit holds a 5% test's size to 6%; at 10 it reaches 8%.
REPLICATIONS = 999
TIE = 1e-10  # Samples that are equally far from the model must count as ties, whatever their rounding.
DRAWN_AT_ONCE = 2_000_000  # Counts.


@dataclass(frozen=True, eq=False, repr=False)
class GoodnessOfFit:
    """`method` says what gave the p-value: "chi2", "bootstrap", or "support" for a count that the model rules out."""

    statistic: Any
    df: int
    pvalue: Any
    method: Any
    fit: Fit

    def __repr__(self) -> str:
        test = f"2nD = {shown(self.statistic)}, df = {self.df}, p = {shown(self.pvalue, 3)}"
        return f"{test} (by {', '.join(np.unique(self.method))})\n{self.fit}"


def goodness_of_fit(
    data: Data, model: Model, h: float = 0.5, rng: Any = None, method: str = "auto", replications: int = REPLICATIONS
) -> GoodnessOfFit:
    """Test the model by 2nD, with (cells that it reaches) - 1 - (free parameters) degrees of freedom.

    By default the p-value is the χ² limit's if every expected count is large, and else a parametric bootstrap's.

    >>> from closedform.numeric import Histogram
    >>> test = goodness_of_fit(Histogram([88, 371, 745, 962, 990, 768, 530, 546], [*range(8), np.inf]), "Poisson")
    >>> round(test.statistic, 4), test.df, round(test.pvalue, 4), test.method
    (1.2454, 6, 0.9746, 'chi2')
    """
    fitted, generator = fit(data, model, h), _generator(rng)
    if not isinstance(data, Histogram):
        fitted = fit_on(regrouped(data, fitted), fitted.model, h)
    require_sample(fitted.histogram)
    df, statistic = degrees_of_freedom(fitted), 2 * fitted.histogram.n * fitted.distance
    methods = _methods(fitted, one_of(method, "method", ("auto", "chi2", "bootstrap")))
    pvalue, simulated = np.where(methods == "support", 0.0, special.chdtrc(df, statistic)), methods == "bootstrap"
    pvalue[simulated] = _bootstrap(fitted, simulated, _count(replications), generator)
    return GoodnessOfFit(plain(statistic), df, plain(pvalue), plain(methods), fitted)


def degrees_of_freedom(fitted: Fit) -> int:
    model = fitted.cell_model
    if model.df < 1:
        raise InputError(
            f"{model.model} reaches {model.reached.sum()} cells, which leaves no degree of freedom to test."
        )
    return model.df


def _methods(fitted: Fit, method: str) -> Array:
    if method == "chi2":
        return np.full(np.shape(fitted.distance), method)
    counts, reached = fitted.histogram.counts, fitted.cell_model.reached
    large = fitted.probabilities[..., reached].min(-1) * fitted.histogram.n >= LARGE_EXPECTED_COUNT
    limit_holds = large & np.logical_not(fitted.on_boundary) & (method == "auto")
    return np.where(counts[..., ~reached].any(-1), "support", np.where(limit_holds, "chi2", "bootstrap"))


def _bootstrap(fitted: Fit, chosen: Array, replications: int, rng: np.random.Generator) -> Array:
    """For each chosen sample, the share of samples drawn from its fit, and of itself, that are at least as far."""
    n, q, observed = (np.asarray(a)[chosen] for a in (fitted.histogram.n, fitted.probabilities, fitted.distance))
    as_far, total, block = np.ones(len(n)), len(n) * replications, DRAWN_AT_ONCE // q.shape[-1]
    for start in range(0, total, block):
        rows = np.arange(start, min(start + block, total)) // replications
        counts = rng.multinomial(n[rows].astype(np.int64), q[rows] / q[rows].sum(-1, keepdims=True))
        distances = minimum(fitted.cell_model, counts / n[rows, None], fitted.h).distance
        as_far += np.bincount(rows, distances >= observed[rows] * (1 - TIE), len(n))
    return as_far / (1 + replications)


def _generator(rng: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"rng must be a seed (a whole number from 0) or a NumPy generator, not {rng!r}.") from None


def _count(replications: int) -> int:
    if not isinstance(replications, Integral):
        raise InputError(f"replications must be a whole number, not {replications!r}.")
    return int(between(replications, "replications", 0, MAX_REPLICATIONS))
