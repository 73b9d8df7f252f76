"""The audit: derive both papers' formulas, cross-check the code generated from them, and check the papers' claims."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from closedform.formula.errors import InputError
from closedform.formula.jobs import Progress, run_jobs
from closedform.formula.limits import DEFAULT_SECONDS
from closedform.formula.worker import OutOfTime, isolated
from closedform.papers.agreement import Agreement, measure
from closedform.papers.cross_check import CrossCheck
from closedform.papers.worked import Worked, worked_derivations
from closedform.verify.claim_file import ClaimFile, read_claim_file
from closedform.verify.claim_file_results import ClaimFileResult, Outcome, worst
from closedform.verify.claim_file_runner import by_file, claim_jobs

# Each paper's claim file, and the name of its module in both `derive` and `papers.cross_checks`.
PAPERS = {"common-mean": "common_mean", "penalized-hellinger": "hellinger"}
CODE_SECONDS = 300.0  # Only there to end a hang: our own derivations and cross-checks take a few seconds.


@dataclass(frozen=True, repr=False)
class Audit:
    """It is true in a condition only if every cross-check agrees and every verdict is the expected one."""

    papers: tuple[ClaimFileResult, ...]
    derivations: tuple[Worked, ...]
    cross_checks: tuple[Agreement, ...]
    seconds: float

    @property
    def outcome(self) -> Outcome:
        sound = all(self.cross_checks) and not any(derivation.error for derivation in self.derivations)
        return worst(["passed" if sound else "failed", *(paper.outcome for paper in self.papers)])

    def __bool__(self) -> bool:
        return self.outcome == "passed"

    def __repr__(self) -> str:
        agreeing = f"{sum(map(bool, self.cross_checks))} of {len(self.cross_checks)} cross-checks agree"
        tallies = (f"{paper.file.name}: {paper.tally}" for paper in self.papers)
        return "\n  ".join([f"audit {self.outcome}", agreeing, *tallies])


def audit(only: str | Sequence[str] = (), seconds: float = DEFAULT_SECONDS, progress: Progress | None = None) -> Audit:
    """Audit both papers, with `seconds` for each claim.

    `only` keeps the papers, claims and cross-checks whose name or id matches one of its patterns, such as `"table-*"`.

    >>> audit(only="table-4-percentages").papers[0]["table-4-percentages"].status
    'refuted'
    """
    started = time.monotonic()
    derived, checks, files = _selection([only] if isinstance(only, str) else only)
    code_jobs = [partial(_audit_code, paper, paper in derived, checks) for paper in PAPERS]
    results: list[Any] = run_jobs([*code_jobs, *claim_jobs(files, seconds)], progress)
    code, claims = results[: len(PAPERS)], results[len(PAPERS) :]
    return Audit(
        papers=by_file(files, claims),
        derivations=tuple(derivation for derivations, _ in code for derivation in derivations),
        cross_checks=tuple(agreement for _, agreements in code for agreement in agreements),
        seconds=time.monotonic() - started,
    )


def claim_file(paper: str) -> ClaimFile:
    """The claim file that comes with the package."""
    return replace(read_claim_file(Path(__file__).with_name(f"{paper}.toml")), path=f"{paper}.toml")


def cross_checks(paper: str) -> tuple[CrossCheck, ...]:
    return import_module(f"closedform.papers.cross_checks.{PAPERS[paper]}").CROSS_CHECKS


def _selection(patterns: Sequence[str]) -> tuple[list[str], list[CrossCheck], list[ClaimFile]]:
    """The papers to derive, the cross-checks to run and the claims to check."""
    checks = [check for paper in PAPERS for check in cross_checks(paper)]
    files = [claim_file(paper) for paper in PAPERS]
    names = [*PAPERS, *(check.id for check in checks), *(claim.id for file in files for claim in file.claims)]
    chosen = {name for pattern in patterns or ["*"] for name in _matches(pattern, names)}
    files = [file if file.name in chosen else _narrowed(file, chosen) for file in files]
    return (
        [paper for paper in PAPERS if paper in chosen],
        [check for check in checks if chosen & {check.id, check.paper}],
        [file for file in files if file.claims],
    )


def _matches(pattern: str, names: list[str]) -> list[str]:
    if matches := [name for name in names if fnmatchcase(name, pattern)]:
        return matches
    raise InputError(f"No paper, claim or cross-check is named {pattern!r}. The papers are {' and '.join(PAPERS)}.")


def _narrowed(file: ClaimFile, ids: set[str]) -> ClaimFile:
    return replace(file, claims=tuple(claim for claim in file.claims if claim.id in ids), unchecked=())


def _audit_code(paper: str, derive: bool, checks: list[CrossCheck]) -> tuple[list[Worked], list[Agreement]]:
    """One job for the whole paper, so that one worker derives each formula once."""
    derivations = _derivations(paper) if derive else []
    return derivations, [_agreement(check) for check in checks if check.paper == paper]


def _derivations(paper: str) -> list[Worked]:
    failed = partial(Worked, paper, "Derivations")
    return _attempt(worked_derivations, (paper, PAPERS[paper]), lambda error: [failed(error=error)])


def _agreement(check: CrossCheck) -> Agreement:
    return _attempt(measure, (check,), lambda error: Agreement(check, error=error))


def _attempt(function: Callable[..., Any], args: tuple[Any, ...], failure: Callable[[str], Any]) -> Any:
    try:
        return isolated(function, *args, seconds=CODE_SECONDS)
    except (Exception, OutOfTime) as error:  # noqa: BLE001  Code that raises fails the audit, which goes on.
        return failure(repr(error))
