"""What `check` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Literal

import sympy as sp

Status = Literal["proved", "verified", "refuted", "undecided"]
Point = Mapping[str, sp.Basic]


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of checking a claim. It is true in a condition only if the claim is proved or verified.

    >>> print(Verdict("refuted", "x = 2*x", "the sides differ", {"x": sp.Integer(1)}, left="1", right="2"))
    refuted: x = 2*x
      reason: the sides differ
      counterexample: x = 1
      left side: 1
      right side: 2
    """

    status: Status
    reading: str  # The claim as it was understood, in plain text.
    reason: str = ""
    counterexample: Point | None = None  # Only if refuted; empty for a claim between constants. Entries are "x[1]".
    left: str | None = None  # The sides at the counterexample, with enough trusted digits to show the gap.
    right: str | None = None
    suggestion: str | None = None  # A repair that passed the check, in words.
    corrected: str | None = None  # The repaired claim, as `check` reads it,
    corrected_where: tuple[str, ...] = ()  # and the conditions that it needs beside the given ones.
    points: int = 0  # How many points were decided.
    digits: int = 0  # The fewest to which one of them was; 0 if the sides were infinite.
    step: int | None = None  # In a chain, the first link that fails or is undecided, counted from 1.
    undefined: tuple[Point, ...] = ()  # Points of the domain at which a side has no value.
    where: tuple[str, ...] = ()  # The conditions as they were understood.
    definitions: tuple[str, ...] = ()  # Those that the claim uses, likewise.
    latex: str = field(default="", compare=False)  # The reading, typeset,
    definitions_latex: tuple[str, ...] = field(default=(), compare=False)  # and the definitions.

    @property
    def holds(self) -> bool:
        return self.status in ("proved", "verified")

    def __bool__(self) -> bool:
        return self.holds

    def details(self) -> list[tuple[str, str]]:
        """The labelled facts that a report shows under the status and the reading."""
        facts = {
            "where": ", ".join(self.where),
            "with": ", ".join(self.definitions),
            "step": self.step,
            "reason": self.reason,
            "counterexample": point_text(self.counterexample or {}),
            "left side": self.left,
            "right side": self.right,
            "undefined at": "; ".join(map(point_text, self.undefined)),
            "suggestion": self.suggestion,
        }
        return [(label, str(fact)) for label, fact in facts.items() if fact]

    def __repr__(self) -> str:
        return "\n  ".join([f"{self.status}: {self.reading}", *(f"{label}: {fact}" for label, fact in self.details())])

    def _repr_html_(self) -> str:
        typeset = [(self.status, rf"\(\displaystyle {self.latex}\)"), ("reading", self.reading)]
        rows = [*(typeset if self.latex else [(self.status, self.reading)]), *self.details()]
        cell = '<td style="text-align:left">'
        return (
            f"<table>{''.join(f'<tr><th>{label}</th>{cell}{escape(fact)}</td></tr>' for label, fact in rows)}</table>"
        )


def point_text(point: Point) -> str:
    """A point as a user would write it.

    >>> point_text({"x": sp.Rational(1, 2), "n": sp.Integer(3)})
    'x = 1/2, n = 3'
    """
    return ", ".join(f"{name} = {sp.sstr(value, order='none')}" for name, value in point.items())
