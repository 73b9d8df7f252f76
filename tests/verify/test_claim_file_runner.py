from dataclasses import replace
from pathlib import Path

import pytest

from closedform import verify
from closedform.verify import claim_file_runner
from closedform.verify.claim_file import Claim, ClaimFile, Statement

EXAMPLE = Path(__file__).parents[2] / "examples" / "gamma-entropy.toml"
TRUE, FALSE = Statement("(x + 1)**2 = x**2 + 2*x + 1"), Statement("(x + 1)**2 = x**2 + 1")
SLOW = Statement("Sum(sin(k**k), (k, 1, 10**9)) < 0")


def run(*claims, **options):
    return verify.check_file(ClaimFile("notes", claims), **options)


def test_the_example_file():
    steps = []
    result = verify.check_file(EXAMPLE, progress=lambda done, total: steps.append((done, total)))
    assert result
    assert [claim.verdict.holds for claim in result.claims] == [True, True, False]
    assert result["entropy"].verdict.counterexample["b"] != 1  # The wrong sign is that of log b.
    assert result["entropy"].corrected.holds
    assert steps == [(0, 3), (1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize(("statement", "right", "wrong"), [(TRUE, "holds", "refuted"), (FALSE, "refuted", "holds")])
def test_an_expectation_changes_the_outcome_and_not_the_verdict(statement, right, wrong):
    claim = Claim("right", statement, expect=right)
    result = run(claim, replace(claim, id="wrong", expect=wrong))
    assert result["right"].verdict == result["wrong"].verdict
    assert (result["right"].outcome, result["wrong"].outcome, result.outcome) == ("passed", "failed", "failed")


def test_a_wrong_correction_fails():
    result = run(Claim("1", FALSE, expect="refuted", corrected=Statement("(x + 1)**2 = x**2 + x + 1")))
    assert result.outcome == "failed"
    assert result["1"].surprise == "its correction should hold, but is refuted"


@pytest.mark.parametrize("expect", ["holds", "refuted"])
def test_undecided_is_never_a_pass(expect):
    assert run(Claim("slow", SLOW, expect=expect), seconds=0.2).outcome == "undecided"


def test_a_slow_or_unreadable_claim_costs_only_its_own_result():
    result = run(Claim("slow", SLOW), Claim("unreadable", Statement("x + = 1")), Claim("false", FALSE), seconds=2)
    assert [claim.status for claim in result.claims] == ["undecided", "invalid", "refuted"]
    assert result.outcome == "invalid"


def test_a_crash_fails_and_costs_only_its_own_result(monkeypatch):
    def check(formula, *args, **options):
        return verify.check(formula) if formula == TRUE.formula else 1 / 0

    monkeypatch.setattr(claim_file_runner, "check", check)
    result = run(Claim("crash", FALSE, expect="refuted"), Claim("true", TRUE))
    assert [claim.outcome for claim in result.claims] == ["failed", "passed"]
    assert "ZeroDivisionError" in result["crash"].verdict.traceback


def test_results_return_to_their_own_files():
    files = [ClaimFile("a", (Claim("1", FALSE), Claim("2", TRUE))), ClaimFile("b", (Claim("1", TRUE),))]
    assert [[bool(claim) for claim in file.claims] for file in verify.check_files(files)] == [[False, True], [True]]
