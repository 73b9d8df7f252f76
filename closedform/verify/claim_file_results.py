"""The results of checking a claim file."""

from collections import Counter
from dataclasses import dataclass
from html import escape
from typing import Literal

from closedform.verify.checking.verdict import Verdict
from closedform.verify.claim_file import Claim, ClaimFile

# From best to worst. A claim has "failed" if its verdict is not the expected one, or if checking it crashed.
Outcome = Literal["passed", "undecided", "failed", "invalid"]
OUTCOMES: tuple[Outcome, ...] = ("passed", "undecided", "failed", "invalid")
STATUSES = ("proved", "verified", "refuted", "undecided", "invalid", "crashed")


@dataclass(frozen=True)
class NoVerdict:
    """A claim that could not be checked: it is `invalid` input, or a fault in closedform has `crashed` the check."""

    status: Literal["invalid", "crashed"]
    reason: str
    traceback: str = ""

    def details(self) -> list[tuple[str, str]]:
        return [("reason", self.reason)]


@dataclass(frozen=True, repr=False)
class ClaimResult:
    """A claim's verdict, and that of its correction. It is true in a condition only if it passed."""

    claim: Claim
    verdict: Verdict | NoVerdict
    corrected: Verdict | NoVerdict | None = None
    seconds: float = 0.0

    @property
    def status(self) -> str:
        return self.verdict.status

    @property
    def outcome(self) -> Outcome:
        """`passed` if the verdict is the expected one, and the correction, if there is one, holds."""
        correction = _outcome(self.corrected, "holds") if self.corrected is not None else "passed"
        return worst([_outcome(self.verdict, self.claim.expect), correction])

    @property
    def surprise(self) -> str:
        """Why it did not pass."""
        if _outcome(self.verdict, self.claim.expect) != "passed":
            return f"expected {'to hold' if self.claim.expect == 'holds' else 'to be refuted'}, but {self.status}"
        if self.corrected is not None and not self:
            return f"its correction should hold, but is {self.corrected.status}"
        return ""

    def __bool__(self) -> bool:
        return self.outcome == "passed"

    def __repr__(self) -> str:
        return f"{self.claim.id}: {self.status}" + (f" ({self.surprise})" if self.surprise else "")


@dataclass(frozen=True, repr=False)
class ClaimFileResult:
    """Every claim's result, in the file's order. It is true in a condition only if all passed."""

    file: ClaimFile
    claims: tuple[ClaimResult, ...]

    @property
    def outcome(self) -> Outcome:
        return worst([claim.outcome for claim in self.claims])

    @property
    def tally(self) -> str:
        """Such as `3 claims: 2 proved, 1 refuted`."""
        counts = Counter(claim.status for claim in self.claims)
        parts = ", ".join(f"{counts[status]} {status}" for status in STATUSES if counts[status])
        return f"{len(self.claims)} claim{'s' * (len(self.claims) != 1)}: {parts}"

    def __getitem__(self, id: str) -> ClaimResult:
        return {result.claim.id: result for result in self.claims}[id]

    def __bool__(self) -> bool:
        return self.outcome == "passed"

    def __repr__(self) -> str:
        return "\n  ".join([f"{self.file.name}: {self.tally}", *map(repr, self.claims)])

    def _repr_html_(self) -> str:
        rows = [(result.claim.id, result.claim.title, result.status, result.surprise) for result in self.claims]
        cells = ("".join(f'<td style="text-align:left">{escape(cell)}</td>' for cell in row) for row in rows)
        return f"<table><caption>{self.tally}</caption>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


def worst(outcomes: list[Outcome]) -> Outcome:
    return max(outcomes, key=OUTCOMES.index, default="passed")


def _outcome(verdict: Verdict | NoVerdict, expect: str) -> Outcome:
    if isinstance(verdict, NoVerdict):
        return "invalid" if verdict.status == "invalid" else "failed"
    if verdict.status == "undecided":
        return "undecided"
    return "passed" if verdict.holds == (expect == "holds") else "failed"
