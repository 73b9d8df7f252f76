"""P-values in print, where one that is only a bound must not pass for a value."""

import numpy as np
from numpy.typing import ArrayLike

from closedform.numeric.hellinger.histogram import shown

SMALLEST = 1e-300  # Not far below this, a tail loses its digits and then underflows to 0.


def stated(pvalue: ArrayLike, least: float = SMALLEST) -> str:
    """`least` is the least that the p-value's method can resolve, or 0 if it is exact.

    >>> stated(0.0312), stated(0.001, least=0.001), stated(0), stated(0, least=0), stated([0, 0.5])
    ('p = 0.0312', 'p ≤ 0.001', 'p ≤ 1e-300', 'p = 0', 'p = [0, 0.5]')
    """
    values = np.asarray(pvalue, dtype=float)
    return f"p ≤ {least:.3g}" if least and not values.ndim and values <= least else f"p = {shown(values, 3)}"
