"""Checking claims: equalities, inequalities and chains over a domain."""

from closedform.verify.checking.deciding import assert_holds, check
from closedform.verify.checking.verdict import Verdict

__all__ = ["Verdict", "assert_holds", "check"]
