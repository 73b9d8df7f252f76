"""The noncentral χ² tail and its inverse, without `scipy.stats`, which takes longer to load than a fit takes."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform.numeric.hellinger.histogram import Array

SIGMAS = 10  # A normal variable is further than this from its mean with a probability that a double cannot add to 1.
BISECTIONS = 80  # Each gives one bit of the noncentrality.


def certain(critical: float) -> float:
    """A noncentrality at which the power is 1 to double precision: one normal term alone exceeds the critical value."""
    return (np.sqrt(critical) + SIGMAS) ** 2


def tail(critical: float, df: int, noncentrality: ArrayLike) -> Array:
    """P(χ²(df, noncentrality) > critical): a central χ² whose df is raised by twice a Poisson variable.

    >>> round(float(tail(3.841458820694124, 1, 7.848860509)), 6)
    0.8
    """
    mean, largest = np.minimum(noncentrality, certain(critical))[..., None] / 2, certain(critical) / 2
    counts = np.arange(largest + SIGMAS * np.sqrt(largest))
    weights = np.exp(special.xlogy(counts, mean) - mean - special.gammaln(counts + 1))
    return np.minimum(weights @ special.chdtrc(df + 2 * counts, critical) / weights.sum(-1), 1)


def noncentrality_for(critical: float, df: int, power: float) -> float:
    low, high = 0.0, certain(critical)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if tail(critical, df, middle) < power else (low, middle)
    return high
