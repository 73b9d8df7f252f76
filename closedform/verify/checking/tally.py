"""What the points tried so far have shown."""

from dataclasses import dataclass, field

import sympy as sp

from closedform.verify.checking.comparison import Comparison

Values = dict[str, sp.Basic]


@dataclass
class Tally:
    failure: Comparison | None = None
    counterexample: Values = field(default_factory=dict)
    doubt: str = ""  # Why the claim cannot be verified, if there is such a reason.
    decided: int = 0
    digits: int = 0
    undefined: list[Values] = field(default_factory=list)
    tied: bool = False  # At an ordinary point the sides could not be told apart, so more digits might do so.
    exact: bool = False  # Every point of the domain was tried, and settled by rigorous bounds.
    finished: bool = False  # Nothing is left for the later stages of the search.
    cut_short: bool = False  # One of those ran out of time.

    @property
    def passes(self) -> bool:
        return not self.failure and not self.doubt

    def add_doubt(self, reason: str) -> None:
        self.doubt = self.doubt or reason
