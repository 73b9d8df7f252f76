"""What `verify.accuracy` found."""

import html
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from closedform.verify.digits import Array, correct_digits, floored, is_normal


@dataclass(frozen=True, repr=False, eq=False)
class Accuracy:
    """A function's `computed` values beside the `true` ones. `rows` has a column for each of `args`.

    The first `sampled` rows were drawn at random, and the rest come from the search. A true value is nan where it
    could not be settled. Digits are counted where it is a normal double, or where it is tiny and the result is not
    even finite.
    """

    formula: str
    args: tuple[str, ...]
    rows: Array
    computed: Array
    true: Array
    sampled: int

    @cached_property
    def digits(self) -> Array:
        """Correct digits at each row, from 0 to 16, or nan where they are not counted."""
        counted = is_normal(self.true) | (np.isfinite(self.true) & ~np.isfinite(self.computed))
        return np.where(counted, correct_digits(self.computed, self.true), math.nan)

    @property
    def points(self) -> int:
        """How many points were judged."""
        return int(np.isfinite(self.digits).sum())

    @property
    def undecided(self) -> int:
        return int(np.isnan(self.true).sum())

    @cached_property
    def _worst(self) -> int:
        """Of points with no correct digit, the one that is furthest off."""
        with np.errstate(all="ignore"):
            excess = np.nan_to_num(np.abs(self.computed / self.true - 1), nan=math.inf)
        return int(np.lexsort((-excess, self.digits))[0])

    @property
    def worst_digits(self) -> float:
        return float(self.digits[self._worst]) if self.points else math.nan

    @property
    def median_digits(self) -> float:
        """Over the random points alone: the search would drag it down."""
        drawn = self.digits[: self.sampled]
        return float(np.nanmedian(drawn)) if np.isfinite(drawn).any() else math.nan

    @property
    def worst_point(self) -> dict[str, float]:
        return dict(zip(self.args, self.rows[self._worst].tolist(), strict=True)) if self.points else {}

    @property
    def worst_values(self) -> tuple[float, float]:
        """The function's value at the worst point, and the true one."""
        return (float(self.computed[self._worst]), float(self.true[self._worst])) if self.points else (math.nan,) * 2

    @property
    def wrong_signs(self) -> int:
        return int((is_normal(self.true) & (np.sign(self.computed) == -np.sign(self.true))).sum())

    @property
    def non_finite(self) -> int:
        """Results that are nan, infinite or an arithmetic exception, where the true value is finite."""
        return int((np.isfinite(self.true) & ~np.isfinite(self.computed)).sum())

    def __repr__(self) -> str:
        if not self.points:
            return f"undecided: no point was found at which {self.formula} has a known value that is a normal double"
        at, (computed, true) = ", ".join(f"{name} = {x!r}" for name, x in self.worst_point.items()), self.worst_values
        worst, median = floored(self.worst_digits), floored(self.median_digits)
        lines = [
            f"Correct digits on {self.points} points: worst {worst}, median {median}",
            f"  formula      {self.formula}",
            f"  worst point  {at}",
            f"  computed     {computed!r}",
            f"  true         {true!r}",
        ]
        counts = {"wrong signs": self.wrong_signs, "not finite": self.non_finite, "undecided": self.undecided}
        return "\n".join([*lines, *(f"  {label:<13}{count}" for label, count in counts.items() if count)])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"
