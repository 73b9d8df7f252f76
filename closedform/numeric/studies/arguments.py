"""The arguments that both studies take, checked."""

import math
from collections.abc import Callable, Iterable, Sized
from numbers import Real
from typing import Any, TypeVar

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_STUDY_SETTINGS

T = TypeVar("T")


def whole(value: Any, name: str, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most or value % 1:
        limits = f"from {least}" + (f" to {most:,}" if most < math.inf else " up")
        raise InputError(f"{name} must be a whole number {limits}, not {value!r}.")
    return math.floor(value)


def finite(value: Any, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    return float(value)


def listed(given: Any, name: str, checked: Callable[[Any], T]) -> tuple[T, ...]:
    """One value or several, each of them checked."""
    several = isinstance(given, Iterable) and not isinstance(given, str) and getattr(given, "ndim", 1)
    values = tuple(map(checked, given if several else [given]))
    if not values:
        raise InputError(f"{name} is empty.")
    return values


def levels(given: Any, name: str, checked: Callable[[Any], T]) -> tuple[T, ...]:
    """The values that a factor of a design takes, once each."""
    return tuple(dict.fromkeys(listed(given, name, checked)))


def require_few(*factors: Sized) -> None:
    if (count := math.prod(map(len, factors))) > MAX_STUDY_SETTINGS:
        raise InputError(f"The design has {count:,} settings, and the limit is {MAX_STUDY_SETTINGS:,}.")
