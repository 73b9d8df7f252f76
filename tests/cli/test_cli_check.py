import json
import os
import signal
import subprocess
import sys
from fractions import Fraction
from unittest.mock import Mock

import pytest

from closedform.cli import main
from closedform.formula.worker import WorkerLost

PROGRAM = [sys.executable, "-m", "closedform"]
SLOW = "Sum(sin(k**k), (k, 1, 10**9)) < 0"


@pytest.fixture
def run(capsys):
    return lambda *words: (main(list(map(str, words))), *capsys.readouterr())


@pytest.fixture
def claim_file(tmp_path):
    def write(*formulas, name="notes.toml"):
        claims = "".join(f"[[claim]]\nformula = '{formula}'\n" for formula in formulas)
        (tmp_path / name).write_text(f"format = 1\n{claims}", encoding="utf-8")
        return tmp_path / name

    return write


def test_help_does_not_load_sympy():
    done = subprocess.run([sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"], capture_output=True, text=True)
    assert done.returncode == 0
    assert "audit" in done.stdout
    assert "sympy" not in done.stderr


def test_a_claim_is_shown_back_with_its_definitions(run):
    status, out, _ = run("check", r"\frac{a}{2} = x", "--define", "a = 2x", "--where", "x > 0")
    assert status == 0
    assert all(text in out for text in ("a/2 = x", "a = 2*x", "x > 0"))


def test_formulas_may_start_with_a_minus_sign(run):
    assert run("check", "-x<0", "--where", "-x<-1")[0] == 0


def test_json_holds_a_true_counterexample(run):
    status, out, _ = run("check", "x**2 >= x", "--json")
    verdict = json.loads(out)
    assert (status, verdict["status"]) == (1, "refuted")
    assert 0 < Fraction(verdict["counterexample"]["x"]) < 1


@pytest.mark.parametrize(
    ("formulas", "status"),
    [(["1 < 2"], 0), (["1 < 2", SLOW], 3), (["2 < 1", SLOW], 1), (["2 < 1", "1 <"], 2)],
)
def test_the_exit_status_of_a_file_is_that_of_its_worst_claim(run, claim_file, formulas, status):
    code, out, _ = run("check", claim_file(*formulas), "--json", "--seconds", 1)
    assert code == status
    assert [claim["formula"] for claim in json.loads(out)["claims"]] == formulas


def test_errors_come_first_and_each_file_is_summed_up(run, claim_file, tmp_path):
    files = claim_file("1 < 2", "4 < 3"), claim_file("5 < 6", name="more.toml")
    status, out, _ = run("check", *files, "--html", tmp_path / "page.html")
    assert status == 1
    assert out.index("4 < 3") < out.index("1 < 2") < out.index("5 < 6") < out.index("1 not as expected")
    assert "4 &lt; 3" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["check"], "required"),
        (["chekc"], "invalid choice"),
        (["check", "absent.toml"], "absent.toml: No such file"),
        (["check", "x", "=", "x"], "one claim, in quotes"),
        (["check", "x = x", "--seconds", "-1"], "positive number, not '-1'"),
        (["check", "x = x", "--html", "absent/page.html"], "no folder absent"),
        (["check", "x = x", "--html", "."], "is a folder"),
        (["check", "a.toml", "--where", "x > 0"], "single claim"),
        (["check", "x + 1"], "equation"),
        (["--only", "absent"], "No paper, claim or cross-check"),
    ],
)
def test_bad_input_gives_one_line(run, words, message):
    status, out, err = run(*words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_no_output_overwrites_an_input_or_another_output(run, claim_file, tmp_path):
    claims, page = claim_file("1 < 2"), str(tmp_path / "page.html")
    os.link(claims, alias := str(tmp_path / "alias.html"))
    for words in (
        ["check", claims, "--html", claims],
        ["check", claims, "--html", alias],
        ["audit", "--html", page, "--errata", page],
    ):
        status, _, err = run(*words)
        assert status == 2
        assert "would overwrite" in err
    assert run("check", claims)[0] == 0


@pytest.mark.parametrize("fault", [MemoryError(), WorkerLost("the worker process ran out of memory or was killed")])
def test_running_out_of_memory_gives_one_line(run, monkeypatch, fault):
    monkeypatch.setattr("closedform.cli.value.run", Mock(side_effect=fault))
    status, out, err = run("value", "1")
    assert (status, out, err.count("\n")) == (3, "", 1)
    assert "out of memory" in err


def test_help_does_not_import_sympy_or_numpy():
    start = (
        "import sys, contextlib; from closedform import cli\nwith contextlib.suppress(SystemExit): cli.main(['-h'])\n"
    )
    done = subprocess.run([sys.executable, "-c", start + "print(*sys.modules)"], capture_output=True, text=True)
    assert "commands:" in done.stdout
    assert not {"sympy", "numpy"} & set(done.stdout.split())


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")
def test_a_closed_pipe_gives_one_line():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*PROGRAM, "check", "1 < 2"], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "closedform: the output was closed before its end\n")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_an_interruption_does_not_wait_for_the_claims(claim_file):
    # A line of progress shows that the claims are under way.
    start = (
        "import signal, sys; from closedform import cli; from closedform.report import progress;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); progress.LOG_SECONDS = 0; sys.exit(cli.main())"
    )
    words = [sys.executable, "-c", start, "check", claim_file("1 < 2", SLOW, SLOW), "--seconds", "600"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        assert "Checking: 1 of 3\n" in process.stderr
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert process.stderr.read().endswith("closedform: interrupted\n")
