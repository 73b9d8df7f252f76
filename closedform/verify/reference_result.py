"""A reference value, and how far it can be trusted."""

import html
from dataclasses import dataclass
from typing import Any, Literal

import mpmath

Status = Literal["certified", "estimated", "divergent", "undecided"]


@dataclass(frozen=True, repr=False)
class Reference:
    """The relative error of `value` is below 10^-digits, and its absolute error at most `error`.

    `certified` rests on a rigorous enclosure, and `estimated` on two independent computations. A `divergent` formula
    has `infinity` 1 or -1 where it is known to be +∞ or -∞. `reason` says why there is no value, or fewer digits than
    were asked for.
    """

    status: Status
    value: Any = None
    digits: int = 0
    error: Any = None
    reason: str = ""
    infinity: int = 0

    @property
    def decimal(self) -> str:
        """The trusted digits, and no others."""
        if self.value is None:
            return {1: "oo", -1: "-oo", 0: ""}[self.infinity]
        if not isinstance(self.value, mpmath.mpc):
            return _decimal(self.value, self.digits)
        real, imaginary = (_decimal(part, self._digits_of(part)) for part in (self.value.real, self.value.imag))
        return f"{real} {'-' if imaginary.startswith('-') else '+'} {imaginary.lstrip('-')}j"

    def _digits_of(self, part: Any) -> int:
        """The digits of a complex value count from its modulus, so the smaller part has fewer."""
        if not part:
            return 0
        return self.digits - int(mpmath.ceil(mpmath.log10(abs(self.value) / abs(part)) - 0.3))

    def __float__(self) -> float:
        if self.value is None:
            raise ValueError(f"There is no value: {self}")
        return float(self.value)

    def __repr__(self) -> str:
        if self.value is None:
            return f"{self.status}{f' to {self.decimal}' if self.infinity else ''}: {self.reason}"
        trust = f"{self.digits} digit{'s' * (self.digits != 1)}" if self.value else "zero"
        return f"{self.decimal} ({self.status}, {trust}{f'; {self.reason}' if self.reason else ''})"

    def _repr_html_(self) -> str:
        return f'<code style="overflow-wrap: anywhere">{html.escape(repr(self))}</code>'


def _decimal(value: Any, digits: int) -> str:
    return (
        mpmath.nstr(value, digits, strip_zeros=False, min_fixed=-5).removesuffix(".") if value and digits > 0 else "0"
    )
