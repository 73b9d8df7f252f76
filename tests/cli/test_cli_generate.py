import json
import math
import runpy
import sys

import pytest

from closedform.cli import main


def test_generate_writes_code_that_runs(tmp_path, capsys):
    words = ["generate", "log(1 - exp(-x))*y", "--where", "x > 0", "--args", "y, x", "--output", str(tmp_path / "f.py")]
    assert main([*words, "--explain"]) == 0
    assert runpy.run_path(tmp_path / "f.py")["f"](2, 50) == pytest.approx(-2 * math.exp(-50), rel=1e-14, abs=0)
    assert "as written   worst 0.0" in capsys.readouterr().err


def test_generate_says_when_the_rewrites_fall_short(capsys):
    assert main(["generate", "sin(x**2)", "--where", "1 < x < 10**9", "--json"]) == 1
    printed = capsys.readouterr()
    assert json.loads(printed.out)["warning"] == printed.err.strip()


def test_accuracy_of_a_users_module(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "naive_versine.py").write_text("import math\nprint('hello')\ndef f(x): return 1 - math.cos(x)\n")
    words = ["accuracy", "naive_versine:f", "--formula", "1 - cos(x)", "--where", "0 < x < 1", "--points", "50"]
    assert main([*words, "--json", "--plot", "digits.svg"]) == 0
    assert json.loads(capsys.readouterr().out)["worst_digits"] == 0
    assert "<svg" in (tmp_path / "digits.svg").read_text()
    assert main([*words, "--digits", "12"]) == 1


@pytest.mark.parametrize(
    "words",
    [
        ["generate", "x", "--lang", "cobol"],
        ["generate", "erfi(x)", "--lang", "c"],
        ["accuracy", "math.exp", "--formula", "x"],
        ["accuracy", "math:nothing", "--formula", "x"],
        ["accuracy", "math:exp", "--formula", "x", "--plot", "digits.doc"],
    ],
)
def test_bad_input_is_one_line(words, capsys):
    assert main(words) == 2
    assert capsys.readouterr().err.count("\n") == 1
