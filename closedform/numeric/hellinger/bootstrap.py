"""Samples drawn from fitted models, and the p-values that they give."""

import math
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_REPLICATIONS
from closedform.numeric.hellinger.histogram import Array

Statistic = Callable[[Array], Array]  # Of each row of counts.

TIE = 1e-9  # Samples that are equally far from the model must count as ties, whatever their rounding.
FALSE_ALARMS = 10  # Expected among the samples, as among 999 at the 1% level.
DRAWN_AT_ONCE = 2_000_000  # Counts.


def drawn(n: Any, q: Array, rng: np.random.Generator) -> Array:
    """Counts of n observations, for each row of probabilities."""
    return rng.multinomial(np.asarray(n).astype(np.int64), q / q.sum(-1, keepdims=True))


def least_tied(statistic: Array) -> Array:
    """The least value that counts as being as large."""
    return statistic - TIE * (1 + np.abs(statistic))


def bootstrap_pvalues(
    statistic: Statistic, observed: Array, n: Array, q: Array, replications: int, rng: np.random.Generator
) -> Array:
    """For each row of q, the share of its samples, and of the observed one, whose statistic is at least as large."""
    as_large, total, block = np.ones(len(n)), len(n) * replications, DRAWN_AT_ONCE // q.shape[-1]
    for start in range(0, total, block):
        rows = np.arange(start, min(start + block, total)) // replications
        as_large += np.bincount(rows, statistic(drawn(n[rows], q[rows], rng)) >= least_tied(observed[rows]), len(n))
    return as_large / (1 + replications)


def resolving(alpha: float, least: int) -> int:
    """At least `least` samples, and enough to find the critical value at this level."""
    return max(least, math.ceil(FALSE_ALARMS / alpha) - 1)


def generator(rng: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"rng must be a seed (a whole number from 0) or a NumPy generator, not {rng!r}.") from None


def checked_replications(count: int) -> int:
    if isinstance(count, bool) or not isinstance(count, Integral) or not 0 < count <= MAX_REPLICATIONS:
        raise InputError(f"replications must be a whole number from 1 to {MAX_REPLICATIONS:,}, not {count!r}.")
    return int(count)
