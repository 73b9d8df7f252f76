"""The whole audit, run once as a user runs it."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from closedform import papers

ERRATA = Path(__file__).parents[2] / "docs" / "errata.md"


def _entries(errata):
    return re.findall(r"^### .*|^`.*` is \*\*refuted|^\| .*", errata, re.MULTILINE)


def test_the_audit(tmp_path):
    """One test, so that running the tests in parallel does not run the audit twice."""
    words = ["--json", "--html", tmp_path / "audit.html", "--errata", tmp_path / "errata.md"]
    done = subprocess.run([sys.executable, "-m", "closedform", *words], capture_output=True, cwd=tmp_path, text=True)
    audit = json.loads(done.stdout)
    assert [(claim["id"], claim["reason"]) for claim in audit["claims"] if claim["outcome"] != "passed"] == []
    assert [check for check in audit["cross_checks"] if check["digits"] < 10] == []
    assert done.returncode == 0
    assert len(audit["claims"]) > 100
    assert len(audit["cross_checks"]) > 30
    _check_errors([claim for claim in audit["claims"] if claim["status"] == "refuted"])
    _check_page((tmp_path / "audit.html").read_text(encoding="utf-8"), audit)
    # The checker may choose other counterexamples as it improves, but the manual must list the same errors.
    assert _entries((tmp_path / "errata.md").read_text(encoding="utf-8")) == _entries(ERRATA.read_text("utf-8"))


def _check_errors(errors):
    assert {"short-sample-marginal", "projection-matrix", "sample-size"} < {claim["id"] for claim in errors}
    for claim in errors:
        assert claim["counterexample"] is not None
        assert claim["correction"]["status"] in ("proved", "verified")


def _check_page(page, audit):
    assert page.count("<meter") == len(audit["cross_checks"])
    assert page.count("<math") > len(audit["claims"]) + sum(len(each["steps"]) for each in audit["derivations"])
    assert '<div class="formula"><code>' not in page  # A formula that was not typeset,
    assert not re.search(r"<m[io]>\\[a-zA-Z]", page)  # or a command that the converter does not know.


def test_ids_are_distinct_across_papers_and_cross_checks():
    claims = [claim for paper in papers.PAPERS for claim in papers.claim_file(paper).claims]
    checks = [check for paper in papers.PAPERS for check in papers.auditing.cross_checks(paper)]
    assert len({entry.id for entry in claims + checks}) == len(claims + checks)


@pytest.mark.parametrize(("id", "flipped"), [("table-4-percentages", "holds"), ("table-1-percentages", "refuted")])
def test_a_changed_expectation_fails_the_audit_and_leaves_the_verdict(monkeypatch, id, flipped):
    honest, shipped = papers.audit(only=id), papers.claim_file

    def changed(paper):
        file = shipped(paper)
        return replace(file, claims=tuple(replace(claim, expect=flipped) for claim in file.claims))

    monkeypatch.setattr(papers.auditing, "claim_file", changed)
    altered = papers.audit(only=id)
    assert (honest.outcome, altered.outcome) == ("passed", "failed")
    assert altered.papers[0][id].verdict == honest.papers[0][id].verdict
