"""`common_mean` and its result."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from closedform.formula.errors import InputError
from closedform.numeric.common_mean.groups import from_samples, from_summaries
from closedform.numeric.common_mean.integrals import log_bayes_factors

GROUPS_AT_A_TIME = 2048  # Of all data sets together, which bounds the memory that their panels take.


@dataclass(frozen=True, repr=False, eq=False)
class CommonMean:
    """Natural logarithms of B21, so a positive one favours μ ≠ μ0. For a batch, each is an array."""

    log_bf_db: Any  # Under the divergence-based prior.
    log_bf_fractional: Any  # With the fraction 2k/n.
    log_bf_flat: Any  # Equation (29). It has the units of the data, so it is an ingredient and never evidence.
    quadrature_error: Any  # An upper estimate for all three, which leaves out rounding.

    @property
    def posterior_null(self) -> Any:
        """P(μ = μ0 | data) under the divergence-based prior, from even prior odds."""
        return expit(-self.log_bf_db)

    def __repr__(self) -> str:
        rows = [
            ("log B21, divergence-based prior", self.log_bf_db),
            ("log B21, fractional", self.log_bf_fractional),
            ("log B21, flat prior (has units)", self.log_bf_flat),
            ("P(μ = μ0) from even odds", self.posterior_null),
        ]
        lines = (f"  {label:<33}{_shown(value)}" for label, value in rows)
        return "\n".join([self._headline(), *lines])

    def _headline(self) -> str:
        if np.ndim(self.log_bf_db):
            return f"Common mean: {np.sum(self.log_bf_db > 0)} of {self.log_bf_db.size} data sets favour μ ≠ μ0."
        digits = abs(self.log_bf_db) / math.log(10)
        factor = f"{10**digits:.3g}" if digits < 300 else f"10^{digits:.0f}"
        return f"Common mean: the data favour μ {'≠' if self.log_bf_db > 0 else '='} μ0 by a factor of {factor}."


def _shown(value: Any) -> str:
    return np.array2string(np.asarray(value), formatter={"float": "{:.6g}".format}, threshold=6, max_line_width=200)


def common_mean(
    samples: Any = None,
    mu0: ArrayLike | None = None,
    *,
    n: ArrayLike | None = None,
    mean: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    sd: ArrayLike | None = None,
) -> CommonMean:
    """Bayes factors for μ ≠ μ0 against μ = μ0, where normal groups share the mean μ but not their variances.

    Give `samples` (a list of groups, or a mapping from names to groups), or summaries: `n`, `mean`, and `variance` or
    `sd` with divisor n - 1. Summaries have groups on their last axis; leading axes, and those of `mu0`, are a batch.
    Each group needs two or more values that are not all equal.

    >>> common_mean(n=[12, 15], mean=[62.3, 60.3], variance=[12.986, 7.84], mu0=59.5)
    Common mean: the data favour μ ≠ μ0 by a factor of 1.48.
      log B21, divergence-based prior  0.391683
      log B21, fractional              0.907221
      log B21, flat prior (has units)  2.89931
      P(μ = μ0) from even odds         0.403312
    """
    if mu0 is None:
        raise InputError("Give mu0, the value of the common mean under the null hypothesis.")
    given = [
        name for name, value in {"n": n, "mean": mean, "variance": variance, "sd": sd}.items() if value is not None
    ]
    if given not in ([["n", "mean", "variance"], ["n", "mean", "sd"]] if samples is None else [[]]):
        got = ", ".join(given if samples is None else ["samples", *given]) or "neither"
        raise InputError(f"Give either samples, or n, mean and one of variance and sd. Got {got}.")
    groups, batch = from_summaries(n, mean, variance, sd, mu0) if samples is None else from_samples(samples, mu0)
    rows, size = len(groups.mu0), max(1, GROUPS_AT_A_TIME // groups.n.shape[1])
    results = np.empty((rows, 4))
    for start in range(0, rows, size):
        results[start : start + size] = log_bayes_factors(groups[start : start + size])
    return CommonMean(*(column.reshape(batch) if batch else float(column[0]) for column in results.T))
