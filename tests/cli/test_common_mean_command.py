import json
from dataclasses import replace

import numpy as np
import pytest

from closedform import numeric, report
from closedform.cli import main

SAMPLES = {"north": [9.8, 10.4, 10.1], "south": [10.9, 9.2, 11.3, 10.0]}
ONE_GROUP = ["common-mean", "--n", "400", "--mean", "0.1", "--variance", "1", "--mu0", "-1e-2"]


def test_a_file_as_json(tmp_path, capsys):
    (path := tmp_path / "labs.csv").write_text("north;south\n9,8;10,9\n10,4;9,2\n10,1;11,3\n;10,0\n")
    assert (
        main(["common-mean", str(path), "--mu0", "9", "--alternative", "greater", "--prior-odds", "1/4", "--json"]) == 0
    )
    data, expected = json.loads(capsys.readouterr().out), numeric.common_mean(SAMPLES, 9, alternative="greater")
    assert data["posterior_null"] == pytest.approx(1 / (1 + np.exp(expected.log_bf_db) / 4))
    assert [(group["name"], group["n"]) for group in data["groups"]] == [("north", 3), ("south", 4)]
    assert data["groups"][1]["sd"] == pytest.approx(np.std(SAMPLES["south"], ddof=1))
    assert data["skipped"] == 1 and "wide" in data["reading"]


def test_text_and_plot_keep_names_as_text(tmp_path, capsys):
    (path := tmp_path / "labs.csv").write_text("lab,n,mean,sd\n$\\bad{$,5,1,1\n[red]\x1b[2J,6,90,1\n")
    assert main(["common-mean", str(path), "--mu0", "0", "--plot", str(tmp_path / "test.svg")]) == 0
    out = capsys.readouterr().out
    assert "favour μ ≠ 0" in out and "do not share a mean" in out and "[red]" in out and "\x1b" not in out
    assert "Bayes factor against" in (tmp_path / "test.svg").read_text(encoding="utf-8")


def test_the_plotted_posterior_is_a_density_and_the_curve_passes_through_the_result():
    result = numeric.common_mean(SAMPLES, 9.7)
    _, _, posterior, factors = report.common_mean_figure(result).axes
    assert np.trapezoid(*posterior.lines[0].get_data()[::-1]) == pytest.approx(1, abs=0.01)
    assert np.interp(9.7, *factors.lines[1].get_data()) == pytest.approx(result.log_bf_db / np.log(10))


@pytest.mark.parametrize(("error", "status", "word"), [(0, 0, "agrees"), (1e-8, 1, "disagrees")])
def test_verify(error, status, word, monkeypatch, capsys):
    right = numeric.common_mean

    def spoiled(**arguments):
        return replace(result := right(**arguments), log_bf_db=result.log_bf_db + error)

    monkeypatch.setattr(numeric, "common_mean", spoiled)
    assert main([*ONE_GROUP, "--verify", "--json"]) == status
    assert json.loads(capsys.readouterr().out)["verification"]["status"] == word


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["common-mean", "--mu0", "1"], "either a FILE"),
        ([*ONE_GROUP, "--n", "1"], "Group 1 has n = 1"),
        ([*ONE_GROUP, "--mu0", "nan"], "mu0 must be finite"),
        ([*ONE_GROUP, "--mean", "1", "2"], "one number for each group: --n has 1, --mean has 2"),
    ],
)
def test_bad_input(words, message, capsys):
    assert main(words) == 2
    assert message in capsys.readouterr().err
