"""Comparing derived formulas with quadrature of their definitions."""

import time
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from closedform.derive.derivation import Claim
from closedform.derive.printing import condition_text
from closedform.formula.names import free_names
from closedform.verify import Verdict, check

_WORST_FIRST = ("refuted", "undecided", "verified", "proved")
SHORTEST_SECONDS = 0.05  # For a claim that finds the time used up.


def checked(claims: Sequence[Claim], seconds: float) -> Verdict:
    """The worst verdict. The claims share the time."""
    if not claims:
        return Verdict("undecided", "", "the definition has too many variables, or no point was found for it")
    deadline, verdicts = time.monotonic() + seconds, []
    for done, (definition, value, where) in enumerate(claims):
        left = max(deadline - time.monotonic(), SHORTEST_SECONDS) if done else seconds
        share = left / (len(claims) - done)
        verdicts.append(checked_claim(sp.Eq(definition, value, evaluate=False), where, share))
        if verdicts[-1].status == "refuted":
            break
    worst = min(verdicts, key=lambda verdict: _WORST_FIRST.index(verdict.status))
    several = worst.holds and len(claims) > 1
    return replace(worst, reason=f"all {len(claims)} comparisons hold; this one {worst.reason}") if several else worst


def checked_claim(claim: sp.Basic, where: Sequence[sp.Basic | str], seconds: float) -> Verdict:
    stated = [_integrality(entry) if isinstance(entry, sp.Contains) else entry for entry in where]
    # An attempt at a proof would hand the integral to SymPy, which takes longer than all the quadrature.
    return check(claim, stated, seconds=seconds, prove=not claim.has(sp.Integral, sp.Sum), suggest=False)


def _integrality(condition: sp.Contains) -> sp.Basic | str:
    value = condition.args[0]
    return (
        condition_text(condition)
        if free_names(value) == {str(value)}
        else sp.Eq(sp.floor(value), value, evaluate=False)
    )
