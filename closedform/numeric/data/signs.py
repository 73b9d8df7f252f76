"""Signs in numbers themselves that they are not measurements: they may be statistics, tallies or codes."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

FAR_APART = 3  # Numbers whose sizes differ by this factor, with no overlap, hardly measure one quantity.
BEYOND_CHANCE = 1e-4  # A coincidence this rare is taken for none, so about one clean file in 10,000 is refused.
DIGITS = 12  # A statistic is compared to at most this many, since the order of a sum changes the last few.
LEAST_PEAK = 5  # Small raw counts often rise and fall by chance.
WOBBLE = 1.2  # Frequencies rise and fall once, but for this much more movement in their tails.


def far_apart(one: Array, other: Array) -> bool:
    smaller, larger = sorted([abs(one).max(), abs(other).max()])
    return bool((one.max() < other.min() or one.min() > other.max()) and larger / FAR_APART > smaller)


def last_place(values: Array) -> float:
    """The greatest power of ten that they are all multiples of.

    >>> last_place(np.array([10.25, 3.0])), last_place(np.array([200.0, 1300.0]))
    (0.01, 100.0)
    """
    first = int(np.floor(np.log10(np.clip(abs(values).max(), 1e-290, None))))
    for place in (10.0**power for power in range(first, first - DIGITS, -1)):
        if (abs(values - np.round(values / place) * place) <= 10.0 ** (first - DIGITS - 2)).all():
            break
    return place


def rounds_to(exact: Array, shown: Array, place: float) -> bool:
    """Halves may have been rounded either way."""
    return bool((abs(shown - exact) <= 0.501 * place).all())


def looks_tallied(values: Array) -> bool:
    """Whether they are whole, and rise and fall once as the frequencies of successive values do.

    >>> looks_tallied(np.array([23.0, 7, 3, 1])), looks_tallied(np.array([3.0, 0, 6, 1, 5]))
    (True, False)
    """
    if len(values) < 3 or (values % 1 != 0).any() or values.min() < 0:
        return False
    peaked = values.max() >= max(LEAST_PEAK, FAR_APART * values.min()) and np.count_nonzero(values) > 2
    return bool(peaked and abs(np.diff(np.r_[0, values, 0])).sum() <= WOBBLE * 2 * values.max())
