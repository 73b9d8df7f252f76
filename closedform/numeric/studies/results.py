"""What a study found: one entry for each quantity in each setting."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, ClassVar

from closedform.formula.errors import InputError

AGREEMENT_ERRORS = 4  # Of some 400 printed values that are all right, one is further off in 1 study of 40.
HEAVY_KURTOSIS = 50  # The kurtosis less 1, which is 4n (sd_error/sd)². It is 2 for normal values.


@dataclass(frozen=True)
class Printed:
    """A published result, with its digits as printed. A share is a fraction of 1, and has no `sd`."""

    mean: Decimal
    sd: Decimal | None
    replications: int
    comparable: bool = True  # False if it is for a population near ours, but not the same.


@dataclass(frozen=True)
class Entry:
    """A quantity's mean and standard deviation over the `count` replications in which it was finite.

    `error` and `sd_error` are their Monte Carlo standard errors. For a share, `mean` is a fraction of 1. `limit` is
    the quantity's value in the population itself, where it has one.
    """

    setting: dict[str, Any]
    quantity: str
    is_share: bool
    mean: float
    error: float
    sd: float
    sd_error: float
    count: int
    limit: float | None = None
    printed: Printed | None = None

    @property
    def agrees(self) -> bool | None:
        """Whether the printed mean is within its rounding and both studies' Monte Carlo errors of ours."""
        if not (self.printed and self.printed.comparable and self.count > 1):
            return None
        theirs, count = float(self.printed.mean), self.printed.replications
        pooled = (self.mean * self.count + theirs * count) / (self.count + count)
        sd = math.sqrt(pooled * (1 - pooled)) if self.is_share else self.sd
        rounding = 10.0 ** int(self.printed.mean.as_tuple().exponent) / 2
        return abs(self.mean - theirs) <= rounding + AGREEMENT_ERRORS * sd * math.sqrt(1 / self.count + 1 / count)

    @property
    def heavy_tailed(self) -> bool:
        """Whether so few values carry the variance that `error` and `sd_error` are themselves uncertain."""
        return not self.is_share and 4 * self.count * self.sd_error * self.sd_error > HEAVY_KURTOSIS * self.sd * self.sd

    def record(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in ("mean", "error", "sd", "sd_error", "count", "limit")}
        printed = {f"printed_{name}": getattr(self.printed, name, None) for name in ("mean", "sd")}
        figures |= {name: None if value is None else float(value) for name, value in printed.items()}
        return {**self.setting, "quantity": self.quantity, **figures, "agrees": self.agrees}


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """A simulation study. It prints as its tables."""

    entries: tuple[Entry, ...]
    replications: int
    seed: int
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    across: ClassVar[str]  # The factor whose values are the columns of a table.

    def where(self, quantity: str, **setting: Any) -> list[Entry]:
        """The quantity's entries, in every setting that has the given values."""
        wanted = {name: tuple(value) if isinstance(value, list) else value for name, value in setting.items()}
        return [e for e in self.entries if e.quantity == quantity and wanted.items() <= e.setting.items()]

    def entry(self, quantity: str, **setting: Any) -> Entry:
        """The one entry that `where` finds."""
        if len(found := self.where(quantity, **setting)) != 1:
            quantities = ", ".join(dict.fromkeys(repr(entry.quantity) for entry in self.entries))
            raise InputError(
                f"{len(found)} entries match {quantity!r} at {setting}. The quantities are {quantities},"
                f" and a setting has {', '.join(self.entries[0].setting)}."
            )
        return found[0]

    def levels(self, factor: str) -> list[Any]:
        """The values that one part of the setting takes."""
        return list(dict.fromkeys(entry.setting[factor] for entry in self.entries))

    def records(self) -> list[dict[str, Any]]:
        """A flat row for each entry, as `pandas.DataFrame` takes them. Columns that no entry fills are left out."""
        rows = [entry.record() for entry in self.entries]
        filled = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        return [{name: row[name] for name in filled} for row in rows]

    def design(self) -> dict[str, Any]:
        """What the entries' settings leave unsaid, as plain data."""
        return {"replications": self.replications, "seed": self.seed}

    def heading(self) -> Iterator[str]:
        """The design, in words."""
        yield f"{self.replications:,} replications, seed {self.seed}. ± is the Monte Carlo standard error."

    def caption(self, setting: dict[str, Any]) -> str:
        """The title of the table that holds this setting."""
        return ", ".join(f"{name} = {value}" for name, value in setting.items() if name != self.across)

    def __repr__(self) -> str:
        from closedform.numeric.studies.layout import study_lines  # It imports this module.

        return "\n".join(study_lines(self))
