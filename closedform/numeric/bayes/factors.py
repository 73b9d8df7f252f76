"""`common_mean`: from what a user gives to the Bayes factors."""

import sys
from numbers import Real
from typing import Any, cast

from numpy.typing import ArrayLike

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_CREDIBLE_LEVEL
from closedform.numeric.bayes.inputs import data_from
from closedform.numeric.bayes.result import SIDES, CommonMean


def common_mean(
    samples: Any = None,
    mu0: ArrayLike | None = None,
    *,
    n: ArrayLike | None = None,
    mean: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    sd: ArrayLike | None = None,
    alternative: str = "two-sided",
    prior_odds: float = 1.0,
    level: float = 0.95,
) -> CommonMean:
    """Bayes factors B21 against μ = μ0, where normal groups share the mean μ but not their variances.

    Give `samples` (a list of groups, a mapping from names to groups, a data frame, or what `tables.read_groups` gives),
    or summaries: `n`, `mean`, and `variance` or `sd` with divisor n - 1. Summaries have groups on their last axis;
    leading axes, and those of `mu0`, are a batch. Each group needs two or more values that are not all equal.

    `alternative` is "two-sided", "greater" (μ > μ0) or "less". `prior_odds` is P(alternative)/P(null), and `level` the
    probability of the credible interval.

    >>> result = common_mean(n=[12, 15], mean=[62.3, 60.3], variance=[12.986, 7.84], mu0=59.5)
    >>> round(result.log_bf_db, 9), result.sentence
    (0.391682949, 'The data favour μ ≠ 59.5 over μ = 59.5 by a factor of 1.48, which is weak evidence.')
    """
    _check_options(alternative, prior_odds, level)
    data = data_from(samples, {"n": n, "mean": mean, "variance": variance, "sd": sd}, mu0)
    return CommonMean.of(data, alternative, float(prior_odds), float(level))


def _check_options(alternative: Any, prior_odds: Any, level: Any) -> None:
    if not (isinstance(alternative, str) and alternative in SIDES):
        raise InputError(f"The alternative is one of {', '.join(SIDES)}, not {alternative!r}.")
    if not (isinstance(prior_odds, Real) and 0 < cast(float, prior_odds) <= sys.float_info.max):
        raise InputError(f"The prior odds, P(alternative)/P(null), must be a positive number, not {prior_odds!r}.")
    if not (isinstance(level, Real) and 0 < cast(float, level) <= MAX_CREDIBLE_LEVEL):
        raise InputError(f"The level must be above 0 and at most {MAX_CREDIBLE_LEVEL}, such as 0.95, not {level!r}.")
