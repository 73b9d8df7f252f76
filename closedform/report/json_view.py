"""Results as data for JSON. Exact values are strings, so that no digit is lost."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

from closedform.formula import printing
from closedform.papers.agreement import Agreement
from closedform.papers.auditing import Audit
from closedform.papers.worked import Worked
from closedform.verify.checking.verdict import Point, Verdict
from closedform.verify.claim_file import Statement
from closedform.verify.claim_file_results import ClaimFileResult, ClaimResult, NoVerdict, worst

Data = dict[str, Any]


def verdict_data(verdict: Verdict | NoVerdict) -> Data:
    data = {field.name: getattr(verdict, field.name) for field in fields(verdict)}
    if isinstance(verdict, Verdict):
        data["counterexample"] = None if verdict.counterexample is None else _point(verdict.counterexample)
        data["undefined"] = list(map(_point, verdict.undefined))
    return data


def files_data(files: Sequence[ClaimFileResult]) -> Data:
    return {
        "outcome": worst([file.outcome for file in files]),
        "claims": [_claim(result, file) for file in files for result in file.claims],
        "unchecked": [{"paper": file.file.name, **asdict(entry)} for file in files for entry in file.file.unchecked],
    }


def audit_data(audit: Audit) -> Data:
    return files_data(audit.papers) | {
        "outcome": audit.outcome,
        "cross_checks": list(map(_agreement, audit.cross_checks)),
        "derivations": list(map(_derivation, audit.derivations)),
        "seconds": round(audit.seconds, 2),
    }


def _point(point: Point) -> dict[str, str]:
    return {name: printing.text(value) for name, value in point.items()}


def _claim(result: ClaimResult, file: ClaimFileResult) -> Data:
    claim = result.claim
    correction = None
    if claim.corrected and result.corrected is not None:
        correction = _statement(claim.corrected, result.corrected)
    return {
        "id": claim.id,
        "paper": file.file.name,
        "file": file.file.path,
        "location": claim.location,
        "title": claim.title,
        "expect": claim.expect,
        "outcome": result.outcome,
        **_statement(claim.statement, result.verdict),
        "correction": correction,
        "seconds": round(result.seconds, 2),
    }


def _statement(statement: Statement, verdict: Verdict | NoVerdict) -> Data:
    return {"formula": statement.formula, "printed": statement.printed, "note": statement.note, **verdict_data(verdict)}


def _agreement(agreement: Agreement) -> Data:
    check = agreement.check
    measured = {field.name: getattr(agreement, field.name) for field in fields(agreement) if field.name != "check"}
    described = {"id": check.id, "paper": check.paper, "what": check.what, "route": check.route}
    return described | {"agrees": bool(agreement)} | measured


def _derivation(derivation: Worked) -> Data:
    steps = [{"rule": rule, **asdict(formula)} for rule, formula in derivation.steps]
    return asdict(derivation) | {"steps": steps}
