"""P-values that are never a false 0."""

import numpy as np
from numpy.typing import ArrayLike

from closedform.numeric.hellinger.histogram import Array, shown

# A tail that underflows is given as this bound. Only an impossible sample has p = 0.
SMALLEST = float(np.finfo(float).tiny)


def bounded(tail: Array) -> Array:
    return np.maximum(tail, SMALLEST)


def stated(pvalue: ArrayLike, least: float = SMALLEST) -> str:
    """A p-value in print. One at the least that its method can give is only a bound.

    >>> stated(0.0312), stated(0.001, least=0.001), stated(0)
    ('p = 0.0312', 'p ≤ 0.001', 'p = 0')
    """
    values = np.asarray(pvalue, dtype=float)
    return f"p {'≤' if not values.ndim and 0 < values <= least else '='} {shown(values, 3)}"
