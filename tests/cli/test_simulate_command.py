import csv
import json
import os
import signal
import subprocess
import sys

import pytest

from closedform import numeric, papers, report
from closedform.cli import main

QUICK = ["--n", "20", "--h", "1/2", "--replications", "40"]


def output(capsys, *words):
    assert main(["simulate", *map(str, words)]) == 0
    return capsys.readouterr().out


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_the_tables_have_printed_values_beside_ours(capsys):
    lines = output(capsys, "hellinger", "--tables", "1", *QUICK).splitlines()
    place = next(i for i, line in enumerate(lines) if line.startswith("  HI"))
    entry = papers.hellinger_tables(1, n=20, h=0.5, replications=40).entry("HI")
    assert lines[place].split() == ["HI", f"{entry.mean:.2f}", f"±{entry.error:.2f}"]
    assert lines[place + 2].split() == ["printed", "*", "-3.67", "(2.14)"]


def test_json_follows_the_seed_and_not_the_workers(capsys):
    words = "common-mean", "--n", "4,6", "--variance", "2", "--mu", "-1", "0,1", "--replications", "10", "--json"
    first, again, other = (strict(output(capsys, *words, *more)) for more in ((), ("--workers", 3), ("--seed", 1)))
    assert first == again and first["entries"] != other["entries"]
    assert {(tuple(e["n"]), e["mu"]) for e in first["entries"]} == {((4, 6), mean) for mean in (-1, 0, 1)}


def test_a_users_names_stay_text(tmp_path, capsys):
    name, table, plot = "=1+1, $\\frac{$ \x1b[31m", tmp_path / "out.csv", tmp_path / "out.svg"
    design = "--population", f"{name}: Poisson(2)", "--model", "Poisson", "--model", "Poisson(2)", *QUICK
    assert "\x1b" not in output(capsys, "hellinger", *design, "--csv", table, "--plot", plot)
    rows = list(csv.DictReader(table.read_text().splitlines()))
    entries = strict(output(capsys, "hellinger", *design, "--json"))["entries"]
    assert {row["population"] for row in rows} == {"'=1+1, $\\frac{$  [31m"}
    assert {entry["population"] for entry in entries} == {name}
    assert [float(row["mean"]) if row["mean"] else None for row in rows] == [entry["mean"] for entry in entries]
    assert "<svg" in plot.read_text()


def test_the_figures_show_the_entries():
    study = papers.hellinger_tables([1, 2], n=[20, 50], replications=20)
    sample, bars = report.hellinger_study_figure(study).axes[2:]
    means = [entry.mean for h in (1, 0.5) for entry in study.where("HI", population="Table 2", h=h)]
    assert [bar.get_height() for bar in bars.patches] == means
    assert sum(bar.get_height() for bar in sample.patches) == pytest.approx(1) and len(sample.lines) == 2
    study = numeric.simulate_common_mean(2, 5, 1, [1, 0], replications=5)
    curve = report.common_mean_study_figure(study).axes[0].containers[1].lines[0]
    assert list(curve.get_ydata()) == [entry.mean for entry in study.where("P(null), fractional")][::-1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("hellinger --population Poisson(2)", "--model"),
        ("hellinger --population Poisson(2) --model Poisson --tables 1", "--tables"),
        ("hellinger --tables 6", "from 1 to 5"),
        ("hellinger --n twenty", "'twenty' is not a number"),
        ("hellinger --workers 0", "--workers"),
        ("common-mean --k 3 --variance 1,2", "do not fit 3 groups"),
    ],
)
def test_bad_input(words, message, capsys):
    assert main(["simulate", *words.split()]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_leaves_no_file_or_process(tmp_path):
    start = (
        "from closedform.report import progress as p; p.LOG_SECONDS = 0; from closedform.cli import main; exit(main())"
    )
    words = "simulate", "hellinger", "--tables", "1", "--replications", "1e7", "--csv", "out.csv", "--plot", "out.png"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", start, *words], cwd=tmp_path, start_new_session=True, **pipes) as run:
        try:
            next(line for line in run.stderr if line.startswith("Simulating: 2 of"))
            run.send_signal(signal.SIGINT)
            out, errors = run.communicate(timeout=60)
        finally:
            run.kill()
    assert (run.returncode, out) == (130, "") and errors.endswith("interrupted\n") and "Traceback" not in errors
    assert not list(tmp_path.iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(run.pid, 0)
