"""What every view shows of a claim, and in which order."""

import re
from dataclasses import dataclass, replace

from closedform.papers.worked import Written
from closedform.verify.checking.verdict import Verdict
from closedform.verify.claim_file import Statement, defined_name
from closedform.verify.claim_file_results import ClaimFileResult, ClaimResult, NoVerdict


@dataclass(frozen=True)
class Checked:
    """A statement as it was read, with its verdict."""

    status: str
    source: str  # The formula as the user wrote it.
    reading: Written
    facts: list[tuple[str, str]]
    own: list[Written]  # The definitions that it uses and brings itself,
    shared: list[Written]  # and those that it uses from outside.
    printed: str
    note: str

    @property
    def in_latex(self) -> bool:
        return "\\" in self.source and self.source != self.reading.text

    @property
    def has_decimals(self) -> bool:
        """The reading shows these as fractions, in which a table's entries are hard to recognise."""
        return bool(re.search(r"\.\d", self.source)) and self.source != self.reading.text


@dataclass(frozen=True)
class Finding:
    result: ClaimResult
    claim: Checked
    corrected: Checked | None

    @property
    def heading(self) -> str:
        claim = self.result.claim
        return ": ".join(filter(None, [claim.location, claim.title])) or f"Claim {claim.id}"

    @property
    def holds(self) -> bool:
        """Whether it holds as expected, so that a view can be brief."""
        return bool(self.result) and self.result.status != "refuted"


def findings(file: ClaimFileResult) -> list[Finding]:
    """Surprises first, then the known errors, then what holds; each group in the file's order."""
    found = [_finding(result, file.file.define) for result in file.claims]
    return sorted(found, key=lambda finding: (bool(finding.result), finding.holds))


def shared_definitions(found: list[Finding]) -> list[Written]:
    """The file's definitions that its claims use, as they were read."""
    return list(dict.fromkeys(definition for finding in found for definition in finding.claim.shared))


def _finding(result: ClaimResult, shared: tuple[str, ...]) -> Finding:
    statement, correction = result.claim.statement, result.claim.corrected
    claim = _checked(statement, result.verdict, shared)
    if correction is None or result.corrected is None:
        return Finding(result, claim, None)
    corrected = _checked(correction, result.corrected, statement.define)
    return Finding(result, claim, replace(corrected, facts=[fact for fact in corrected.facts if _is_news(fact, claim)]))


def _is_news(fact: tuple[str, str], original: Checked) -> bool:
    return fact[0] != "where" or fact not in original.facts


def _checked(statement: Statement, verdict: Verdict | NoVerdict, outer: tuple[str, ...]) -> Checked:
    reading = Written(verdict.reading, verdict.latex) if isinstance(verdict, Verdict) else Written(statement.formula)
    inherited = {defined_name(definition) for definition in statement.define if definition in outer}
    used = _definitions(verdict)
    shared = [definition for definition in used if defined_name(definition.text) in inherited]
    own = [definition for definition in used if definition not in shared]
    facts = [fact for fact in verdict.details() if fact[0] != "with"]
    return Checked(verdict.status, statement.formula, reading, facts, own, shared, statement.printed, statement.note)


def _definitions(verdict: Verdict | NoVerdict) -> list[Written]:
    return list(map(Written, verdict.definitions, verdict.definitions_latex)) if isinstance(verdict, Verdict) else []
