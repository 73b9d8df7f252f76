"""How many digits of a double are right."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ALL_DIGITS = 16.0  # A correctly rounded double has 15.95 or more.


def is_normal(values: Array) -> Array:
    return np.isfinite(values) & (np.abs(values) >= sys.float_info.min)


def correct_digits(computed: Array, true: Array) -> Array:
    """-log₁₀ of the relative error, from 0 to 16. Below the normal range the error counts against the least normal."""
    with np.errstate(all="ignore"):
        digits = -np.log10(np.abs(computed - true) / np.maximum(np.abs(true), sys.float_info.min))
    return np.where(computed == true, ALL_DIGITS, np.clip(np.nan_to_num(digits, nan=0.0), 0, ALL_DIGITS)) + 0.0


def floored(digits: float) -> str:
    """To one decimal place, never overstated."""
    return f"{np.floor(digits * 10) / 10:.1f}"
