"""Running a cross-check: the fewest digits to which fast code agrees with its reference."""

from dataclasses import dataclass
from typing import Any

import mpmath

from closedform.papers.cross_check import CrossCheck

REQUIRED_DIGITS = 10  # Far beyond any slip in a formula, and within reach of float64 on hard inputs.
FLOAT_DIGITS = 16.0  # A float64 holds no more, so closer agreement is luck.

_mp = mpmath.mp.clone()
_mp.dps = 30


@dataclass(frozen=True, repr=False)
class Agreement:
    """A cross-check's worst value. It is true in a condition only if that has the required digits."""

    check: CrossCheck
    digits: float = 0.0
    values: int = 0  # How many numbers were compared.
    worst_input: str = ""
    computed: str = ""
    reference: str = ""
    error: str = ""  # Why there was no comparison.

    def __bool__(self) -> bool:
        return self.digits >= REQUIRED_DIGITS

    def __repr__(self) -> str:
        return f"{self.check.id}: {self.error or f'{self.digits} digits over {self.values} values'}"


def measure(check: CrossCheck) -> Agreement:
    """Run a cross-check in this process."""
    rows = [
        (label, *pair)
        for label, computed, reference in check.compare()
        for pair in zip(_entries(computed), _entries(reference), strict=True)
    ]
    if not rows:
        return Agreement(check, error="it compared nothing")
    label, computed, reference = min(rows, key=lambda row: agreeing_digits(row[1], row[2]))
    digits = agreeing_digits(computed, reference)
    return Agreement(check, digits, len(rows), label, _mp.nstr(computed, 17), _mp.nstr(reference, 20))


def agreeing_digits(computed: Any, reference: Any) -> float:
    """-log10 of the relative error (absolute where the reference is 0), from 0 to 16, rounded down to a tenth.

    >>> agreeing_digits(3.1416, mpmath.pi), agreeing_digits(float("nan"), 1), agreeing_digits(0.5, 0.5)
    (5.6, 0.0, 16.0)
    """
    computed, reference = _mp.convert(computed), _mp.convert(reference)
    if computed == reference:
        return FLOAT_DIGITS
    if not (_mp.isfinite(computed) and _mp.isfinite(reference)):
        return 0.0
    error = abs(computed - reference) / (abs(reference) or 1)
    return min(max(int(-10 * _mp.log10(error)) / 10, 0.0), FLOAT_DIGITS)


def _entries(value: Any) -> list[Any]:
    """The numbers in a number, an array, a matrix or a nested sequence."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [entry for part in value for entry in _entries(part)]
    return [_mp.convert(value)]
