"""`check` and `assert_holds`: from a claim to its verdict."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from closedform.formula.errors import Undecided
from closedform.formula.limits import DEFAULT_SECONDS
from closedform.formula.reading import Where
from closedform.formula.worker import OutOfTime, WorkerLost, isolated
from closedform.verify.checking.claim import Claim, read_claim
from closedform.verify.checking.instances import may_hold_only_while_short
from closedform.verify.checking.proofs import proof
from closedform.verify.checking.scope import Scope, scope_of
from closedform.verify.checking.search import LATER_STAGES, search
from closedform.verify.checking.suggestions import repair
from closedform.verify.checking.tally import Tally
from closedform.verify.checking.verdict import Verdict

T = TypeVar("T")

# What follows the search is optional, and runs apart from it so that a lost worker cannot take the verdict along.
PROOF_SECONDS = 0.5
SUGGESTION_SECONDS = 4.0


def check(
    claim: Any,
    where: Where = (),
    definitions: Where = (),
    seconds: float = DEFAULT_SECONDS,
    *,
    prove: bool = True,
    suggest: bool = True,
) -> Verdict:
    """Whether an equation, inequality or chain holds at every point that satisfies `where`.

    `definitions` are texts such as "a = q*D", "phi(x) = x*log(x)" or "w[i] = n[i]/N". Conditions that no point
    satisfies raise `InputError`. Without `prove` the best status is "verified"; without `suggest` no repair is sought.

    >>> check("log(1 + x) <= x", where="x > -1").holds
    True
    >>> verdict = check("gamma(1/2) = sqrt(2*pi)")
    >>> verdict.status, verdict.corrected
    ('refuted', 'gamma(1/2) = sqrt(pi)')
    """
    clock, parsed = _Clock(seconds), read_claim(claim, where, definitions)
    verdicts = []
    for index in range(len(parsed.steps)):
        verdicts.append(_checked_step(parsed, index, clock, prove))
        if verdicts[-1].status == "refuted":
            break
    verdict = replace(_joined(verdicts, len(parsed.steps)), **parsed.shown())
    if suggest and verdict.status == "refuted":
        fix = clock.optional(repair, parsed, len(verdicts) - 1, verdict.counterexample, seconds=SUGGESTION_SECONDS)
        return (
            replace(verdict, suggestion=fix.words, corrected=fix.claim, corrected_where=fix.where) if fix else verdict
        )
    return verdict


def assert_holds(claim: Any, where: Where = (), definitions: Where = (), seconds: float = DEFAULT_SECONDS) -> Verdict:
    """`check`, for a test: unless the claim is proved or verified, an `AssertionError` shows the verdict.

    >>> assert_holds("sqrt(x**2) = x")
    Traceback (most recent call last):
    AssertionError: refuted: sqrt(x**2) = x
    ...
      counterexample: x = -1
    ...
    """
    __tracebackhide__ = True
    verdict = check(claim, where, definitions, seconds, prove=False)
    if not verdict.holds:
        raise AssertionError(str(verdict))
    return verdict


class _Clock:
    def __init__(self, seconds: float) -> None:
        with suppress(OutOfTime):  # This refuses a bad limit, and starts the worker before the clock does.
            isolated(float, seconds=seconds)
        self._end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(self._end - time.monotonic(), 1e-3)

    def optional(self, function: Callable[..., T], *args: Any, seconds: float) -> T | None:
        with suppress(OutOfTime, WorkerLost):
            return isolated(function, *args, seconds=min(seconds, self.left))
        return None


def _checked_step(claim: Claim, index: int, clock: _Clock, prove: bool) -> Verdict:
    try:
        scope = scope_of(claim, claim.steps[index])
    except Undecided as failure:
        return Verdict("undecided", "", failure.reason)
    tally = _searched(scope, clock, share=1 if index == len(claim.steps) - 1 else 0.6)
    verdict = replace(_verdict(tally), where=scope.described())
    if verdict.status == "verified" and clock.optional(may_hold_only_while_short, scope, seconds=PROOF_SECONDS):
        return replace(verdict, status="undecided", reason="its numbers are too large for the lengths that were tried")
    if prove and verdict.status == "verified":
        how = "rigorous bounds at every point" if tally.exact else clock.optional(proof, scope, seconds=PROOF_SECONDS)
        return replace(verdict, status="proved", reason=f"by {how}; {verdict.reason}") if how else verdict
    return verdict


def _searched(scope: Scope, clock: _Clock, share: float) -> Tally:
    try:
        tally = isolated(search, scope, seconds=clock.left * share)
    except (OutOfTime, WorkerLost) as failure:
        return Tally(doubt=str(failure) or "the time ran out")
    for stage, seconds in LATER_STAGES:
        if not tally.finished:
            lost = replace(tally, cut_short=tally.cut_short or stage is LATER_STAGES[0][0])
            tally = clock.optional(stage, scope, tally, seconds=seconds) or lost
    return tally


def _verdict(tally: Tally) -> Verdict:
    counts = Verdict(
        "undecided", "", tally.doubt, points=tally.decided, digits=tally.digits, undefined=tuple(tally.undefined)
    )
    if failure := tally.failure:
        refuted = replace(counts, status="refuted", reason=failure.reason, counterexample=tally.counterexample)
        return replace(refuted, left=failure.left, right=failure.right)
    note = "; the search of extreme values and least margins ran out of time" if tally.cut_short else ""
    return counts if tally.doubt else replace(counts, status="verified", reason=_evidence(counts) + note)


def _evidence(verdict: Verdict) -> str:
    points = "the one point" if verdict.points == 1 else f"{verdict.points} points"
    return f"holds at {points}" + (f", to {verdict.digits} digits" if verdict.digits else "")


def _joined(steps: list[Verdict], length: int) -> Verdict:
    """The verdict of a chain: that of its first refuted step, else of its first undecided one."""
    if length == 1:
        return steps[0]
    where = tuple(dict.fromkeys(condition for step in steps for condition in step.where))
    open_steps = [str(number) for number, step in enumerate(steps, 1) if step.status == "undecided"]
    if steps[-1].status == "refuted":
        note = f" (undecided before it: step {', '.join(open_steps)})" if open_steps else ""
        return replace(steps[-1], step=len(steps), reason=steps[-1].reason + note, where=where)
    if open_steps:
        return replace(steps[int(open_steps[0]) - 1], step=int(open_steps[0]), where=where)
    whole = Verdict(
        "proved" if all(step.status == "proved" for step in steps) else "verified",
        "",
        points=min(step.points for step in steps),
        digits=min(filter(None, (step.digits for step in steps)), default=0),
        undefined=tuple(point for step in steps for point in step.undefined),
        where=where,
    )
    return replace(whole, reason=f"each of the {length} steps {_evidence(whole)} or more")
