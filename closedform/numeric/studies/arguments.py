"""The arguments that both studies take, checked."""

import math
import sys
from collections.abc import Callable, Iterable, Sized
from itertools import islice
from numbers import Real
from typing import Any, TypeVar

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_STUDY_SETTINGS

T = TypeVar("T")


def whole(value: Any, name: str, least: int, most: float = math.inf) -> int:
    if not (_is_number(value) and least <= value <= most and value < math.inf and value == int(value)):
        limits = f"from {least}" + (f" to {most:,}" if most < math.inf else " up")
        raise InputError(f"{name} must be a whole number {limits}, not {value!r}.")
    return int(value)


def finite(value: Any, name: str) -> float:
    if not (_is_number(value) and abs(value) <= sys.float_info.max):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    return float(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def listed(given: Any, name: str, checked: Callable[[Any], T]) -> tuple[T, ...]:
    """One value or several, each of them checked."""
    several = isinstance(given, Iterable) and not isinstance(given, str) and getattr(given, "ndim", 1) > 0
    values = tuple(map(checked, islice(given if several else [given], MAX_STUDY_SETTINGS + 1)))
    if len(values) > MAX_STUDY_SETTINGS:
        raise InputError(f"{name} has more values than the limit of {MAX_STUDY_SETTINGS:,}.")
    if not values:
        raise InputError(f"{name} is empty.")
    return values


def levels(given: Any, name: str, checked: Callable[[Any], T]) -> tuple[T, ...]:
    """The values that a factor of a design takes, once each."""
    return tuple(dict.fromkeys(listed(given, name, checked)))


def require_few(*factors: Sized) -> None:
    if (count := math.prod(map(len, factors))) > MAX_STUDY_SETTINGS:
        raise InputError(f"The design has {count:,} settings, and the limit is {MAX_STUDY_SETTINGS:,}.")
