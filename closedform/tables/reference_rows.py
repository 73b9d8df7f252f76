"""A reference table, and the correctly rounded value of one row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import mpmath

from closedform.verify import Reference, reference

ROUNDING_DIGITS = (20, 80, 700)  # Tried in turn. The last resolves any sum or product of two doubles.
BEYOND_DOUBLES = 1100  # A binary exponent at which every number rounds to infinity or to zero.


@dataclass(frozen=True)
class Row:
    """`value` is the double nearest to the true value at exactly these `inputs`, or None with a `reason`."""

    inputs: tuple[float, ...]
    value: float | None
    decimal: str
    digits: int
    status: str
    reason: str = ""


@dataclass(frozen=True, repr=False)
class ReferenceTable:
    """`made` says how: the formula as read, its conditions, the points' origin, and the versions used."""

    names: tuple[str, ...]
    rows: tuple[Row, ...]
    made: dict[str, str]

    @property
    def undecided(self) -> int:
        return sum(row.value is None and row.status != "divergent" for row in self.rows)

    def __repr__(self) -> str:
        return f"{len(self.rows)} rows of {self.made['formula']}, {self.undecided} of them undecided"


def rows_at(
    formula: str, names: Sequence[str], points: Sequence[tuple[float, ...]], digits: int, seconds: float
) -> list[Row]:
    return [_row(formula, dict(zip(names, point, strict=True)), digits, seconds) for point in points]


def _row(formula: str, at: dict[str, float], digits: int, seconds: float) -> Row:
    inputs = tuple(at.values())
    for wanted in sorted({max(digits, least) for least in ROUNDING_DIGITS}):
        found = reference(formula, wanted, at, seconds=seconds)
        if found.value is None:
            return Row(
                inputs,
                found.infinity * math.inf if found.infinity else None,
                found.decimal,
                0,
                found.status,
                found.reason,
            )
        shown = Reference(found.status, found.value, min(found.digits, digits))
        if isinstance(found.value, mpmath.mpc):
            return Row(inputs, None, shown.decimal, shown.digits, "undecided", "the value is not real")
        low, high = (_nearest_double(mpmath.fadd(found.value, error, exact=True)) for error in _margins(found))
        if low == high:
            return Row(inputs, low, shown.decimal, shown.digits, found.status, found.reason * (found.digits < digits))
        if found.digits < wanted:
            break
    return Row(inputs, None, shown.decimal, shown.digits, "undecided", "these digits do not settle the nearest double")


def _margins(found: Reference) -> tuple[Any, Any]:
    """The error to either side, kept within reach of exact addition."""
    error = found.error and max(found.error, mpmath.ldexp(abs(found.value), -4 * BEYOND_DOUBLES))
    return mpmath.fneg(error, exact=True), error


def _nearest_double(value: Any) -> float:
    """mpmath's own conversion rounds twice below the least normal double."""
    negative, mantissa, exponent, bits = value._mpf_
    if abs(exponent + bits) > BEYOND_DOUBLES:
        size = math.inf if exponent + bits > 0 else 0.0
    else:
        try:
            size = float(int(mantissa) * Fraction(2) ** int(exponent))
        except OverflowError:
            size = math.inf
    return -size if negative else size
