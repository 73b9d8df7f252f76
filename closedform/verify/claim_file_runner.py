"""Checking claim files, in parallel."""

import os
import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice

from closedform.formula.errors import InputError
from closedform.formula.jobs import Progress, run_jobs
from closedform.formula.limits import DEFAULT_SECONDS
from closedform.verify.checking import Verdict, check
from closedform.verify.claim_file import Claim, ClaimFile, Statement, read_claim_file
from closedform.verify.claim_file_results import ClaimFileResult, ClaimResult, NoVerdict


def check_file(
    file: str | os.PathLike[str] | ClaimFile, seconds: float = DEFAULT_SECONDS, progress: Progress | None = None
) -> ClaimFileResult:
    """Check every claim of a file, and every correction, with `seconds` for each.

    `progress(done, total)` is called as each claim ends. One that is slow or cannot be read costs only its own result.

    >>> claims = (Claim("square", Statement("x**2 >= 0")), Claim("root", Statement("sqrt(x**2) = x")))
    >>> [result.outcome for result in check_file(ClaimFile("notes", claims)).claims]
    ['passed', 'failed']
    """
    return check_files([file], seconds, progress)[0]


def check_files(
    files: Iterable[str | os.PathLike[str] | ClaimFile],
    seconds: float = DEFAULT_SECONDS,
    progress: Progress | None = None,
) -> tuple[ClaimFileResult, ...]:
    """`check_file` for several files, which share the cores."""
    opened = [file if isinstance(file, ClaimFile) else read_claim_file(file) for file in files]
    return by_file(opened, run_jobs(claim_jobs(opened, seconds), progress))


def claim_jobs(files: Sequence[ClaimFile], seconds: float) -> list[Callable[[], ClaimResult]]:
    return [partial(_check_claim, claim, seconds) for file in files for claim in file.claims]


def by_file(files: Sequence[ClaimFile], results: Iterable[ClaimResult]) -> tuple[ClaimFileResult, ...]:
    """The results of `claim_jobs`, grouped."""
    remaining = iter(results)
    return tuple(ClaimFileResult(file, tuple(islice(remaining, len(file.claims)))) for file in files)


def _check_claim(claim: Claim, seconds: float) -> ClaimResult:
    started = time.monotonic()
    verdict = _verdict(claim.statement, seconds, suggest=claim.corrected is None)
    corrected = _verdict(claim.corrected, seconds, suggest=False) if claim.corrected else None
    return ClaimResult(claim, verdict, corrected, time.monotonic() - started)


def _verdict(statement: Statement, seconds: float, suggest: bool) -> Verdict | NoVerdict:
    try:
        return check(statement.formula, statement.where, statement.define, seconds, suggest=suggest)
    except InputError as error:
        return NoVerdict("invalid", str(error))
    except Exception as error:  # noqa: BLE001  Our own fault fails the run, but must not cost the other claims.
        return NoVerdict("crashed", f"a fault in closedform: {error!r}", traceback.format_exc())
