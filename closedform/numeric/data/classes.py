"""The classes of a frequency table, as people write them: 3, 0-4, 7+, >=7, [0, 5)."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from closedform.formula.errors import InputError

_END = r"[+-]?(?:\d[\d.,]*?(?:e[+-]?\d+)?|\.\d+|inf(?:inity)?)"
_LOW, _HIGH = f"(?P<low>{_END})", f"(?P<high>{_END})"
_PLAIN = str.maketrans({"−": "-", "–": "-", "—": "-", "≥": ">=", "≤": "<=", "∞": "inf"})
# Each spelling, and whether it holds its lower and its upper end. None leaves that to the next class.
_SPELLINGS: list[tuple[str, bool, bool | None]] = [
    (rf"{_LOW}(?:\+|(?:or|and|&)(?:more|over|above|up|greater|higher))", True, False),
    (rf"(?:>=|=>|atleast){_LOW}", True, False),
    (rf"(?:>|over|above|morethan){_LOW}", False, False),
    (rf"{_HIGH}(?:or|and|&)(?:less|fewer|under|below)", False, True),
    (rf"(?:<=|=<|atmost|upto){_HIGH}", False, True),
    (rf"(?:<|under|below|(?:less|fewer)than){_HIGH}", False, False),
    (rf"{_LOW}(?:-|to)(?:<|under){_HIGH}", True, False),
    (rf">{_LOW}(?:-|to){_HIGH}", False, True),
    (rf"{_LOW}(?:-|to|\.\.){_HIGH}", True, None),
    (rf"\[{_LOW}[,;]{_HIGH}[)\[]", True, False),
    (rf"\[{_LOW}[,;]{_HIGH}\]", True, True),
    (rf"[(\]]{_LOW}[,;]{_HIGH}\]", False, True),
    (rf"[(\]]{_LOW}[,;]{_HIGH}[)\[]", False, False),
]


@dataclass(frozen=True)
class Class:
    place: str
    low: float
    high: float
    holds_low: bool = True
    holds_high: bool | None = None


def spelled(text: str) -> tuple[str, str, bool, bool | None] | None:
    """The text of a class's two ends and whether it holds each, if it is a class."""
    plain = "".join(re.sub(r",\s", ";", text.lower().translate(_PLAIN)).split())
    for pattern, holds_low, holds_high in _SPELLINGS:
        if (match := re.fullmatch(pattern, plain)) and (plain[0] not in "[(]" or ";" in plain or plain.count(",") == 1):
            ends = {"low": "-inf", "high": "inf"} | match.groupdict()
            return ends["low"], ends["high"], holds_low, holds_high
    return None


@dataclass(frozen=True)
class Classes:
    """Classes in the order of the table's rows."""

    members: Sequence[Class]

    @property
    def share_ends(self) -> bool:
        """Whether ranges run 0-5, 5-10, and so leave out their upper ends, unlike 0-4, 5-9."""
        pairs = pairwise(self._ordered())
        return any(
            one.holds_high is None and one.high == other.low < other.high and other.holds_low for one, other in pairs
        )

    def ends(self, discrete: bool) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each class as [lower, upper)."""
        holds = not self.share_ends
        settled = [replace(one, holds_high=holds) if one.holds_high is None else one for one in self.members]
        bounds: Callable[[Class], tuple[float, float]] = _integers if discrete else _reals
        lower, upper = np.array([bounds(one) for one in settled]).T
        self._refuse_gaps(discrete)
        self._refuse_overlaps(lower, upper)
        return lower, upper

    def _ordered(self) -> list[Class]:
        return sorted(self.members, key=lambda one: (one.low, one.high))

    def _refuse_gaps(self, discrete: bool) -> None:
        shared = self.share_ends
        for one, other in pairwise(self._ordered()):
            if one.holds_high is not None or one.high >= other.low:
                continue
            if discrete and shared and other.low == one.high + 1:
                raise InputError(f"{one.place}: some ranges share their ends and some do not. Write them alike.")
            if not discrete and not shared:
                raise InputError(
                    f"{one.place}: a continuous model must know where between {one.high:g} and {other.low:g} this"
                    " class ends. Write the classes as intervals that meet, such as [0, 4.5) and [4.5, 9.5)."
                )

    def _refuse_overlaps(self, lower: NDArray[Any], upper: NDArray[Any]) -> None:
        for one, low, high in zip(self.members, lower, upper, strict=True):
            if low >= high:
                raise InputError(f"{one.place}: this class holds no range of the values that the model takes.")
        for first, second in pairwise(np.argsort(lower, kind="stable")):
            if upper[first] > lower[second]:
                raise InputError(f"{self.members[second].place}: this class overlaps another.")


def _reals(one: Class) -> tuple[float, float]:
    return one.low, one.high


def _integers(one: Class) -> tuple[float, float]:
    low = np.ceil(one.low) if one.holds_low else np.floor(one.low) + 1
    return low, np.floor(one.high) + 1 if one.holds_high else np.ceil(one.high)
