import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from closedform.cli import main
from closedform.numeric.hellinger import fitting
from closedform.papers import recomputation

COUNTS = str(Path(__file__).parents[2] / "examples/counts.csv")
CLASSES = "class,count\n0,1\n1,4\n2,7\n3,10\n4,9\n5,8\n6,5\n7+,6\n"


@pytest.fixture
def run(capsys):
    def command(*words, status=0):
        assert main(list(map(str, words))) == status
        out, err = capsys.readouterr()
        return json.loads(out, parse_constant=pytest.fail) if "--json" in words else out + err

    return command


@pytest.fixture
def saved(tmp_path):
    def save(content):
        text = content if isinstance(content, str) else "\n".join(map(str, ["x", *content]))
        (path := tmp_path / "data.csv").write_text(text)
        return path

    return save


def test_fit_says_how_it_read_the_file_and_the_model_and_what_it_found(run, tmp_path):
    text = run("fit", COUNTS, "poisson", "--plot", tmp_path / "fit.svg")
    for part in ("frequency table", "mass rate**x", "0.382865", "3.05882", "minimum: rate = 91", "23.18", "bootstrap"):
        assert part in text
    assert "maximum likelihood, rate = 3.059" in (tmp_path / "fit.svg").read_text()


def test_the_seed_settles_the_bootstrap(run):
    one, again, other = (run("fit", COUNTS, "Poisson", "--h", 1, "--json", "--seed", seed) for seed in (0, 0, 1))
    assert one["params"]["rate"] == pytest.approx(0.36367, abs=5e-6)
    assert one == again
    assert one["goodness_of_fit"]["pvalue"] != other["goodness_of_fit"]["pvalue"]


def test_another_divergence_is_fitted_tested_and_verified(run, saved):
    found = run("fit", saved([0, 1, 1, 2, 2, 2, 3, 5]), "Poisson", "--divergence", "kl", "--verify", "--json")
    assert (found["params"]["rate"], found["h"], found["goodness_of_fit"]["fit"]["h"]) == (pytest.approx(2), 1, 1)
    assert found["verification"]["status"] == "agrees"


def test_a_level_below_the_bootstraps_least_p_value_is_never_a_pass(run, saved):
    words = "fit", saved([0] * 20 + [7] * 20), "Poisson", "--alpha", 0.0005
    assert "The data reject" in run(*words)
    assert run(*words, "--replications", 99, "--json")["goodness_of_fit"]["rejected"] is None


def test_power_is_simulated_at_a_low_level_and_a_distribution_is_no_pilot(run):
    found = run("power", "Poisson(4)", "Poisson(5)", "--alpha", 1e-4, "--n", 400, "--json")
    assert found["simulated"]["power"] == pytest.approx(found["power"], abs=0.01)
    assert "pilot" not in run("power", "Poisson(4)", "Poisson(400)", "--n", 3, "--replications", 100)


def test_given_cells_lose_no_value(run):
    cells = run("fit", COUNTS, "Poisson", "--edges", "1..3", "--json")["cells"]
    assert (cells["edges"], cells["observed"]) == ([None, 1, 2, 3, None], [23, 7, 3, 1])
    assert sum(cells["expected"]) == pytest.approx(34)


def test_a_users_own_formula_is_fitted_and_verified(run, saved):
    data = saved(np.random.default_rng(0).exponential(2, 50).round(3))
    own = run("fit", data, "Density(exp(-x/m), x, [0, oo])", "--where", "m > 0", "--verify", "--json")
    assert own["params"]["m"] == pytest.approx(1 / run("fit", data, "Exponential", "--json")["params"]["rate"])
    assert own["verification"]["status"] == "agrees"


def test_a_fit_that_cannot_be_tested_is_still_given(run, saved):
    assert "no degree of freedom" in run("fit", saved([0, 1, 1, 1]), "Bernoulli")
    assert "size is unknown" in run("fit", saved("value,frequency\n0,0.5\n1,0.3\n2,0.2\n"), "Poisson")


def test_verify_fails_on_a_wrong_result_and_never_passes_an_undecided_one(run, monkeypatch):
    fit = fitting.fit
    monkeypatch.setattr(fitting, "fit", lambda *given: replace(fit(*given), distance=0.08323))
    assert "disagrees" in run("fit", COUNTS, "Poisson", "--verify", status=1)
    monkeypatch.setitem(recomputation.recompute.__kwdefaults__, "seconds", 1e-3)
    assert "undecided" in run("fit", COUNTS, "Poisson", "--verify", status=3)


def test_select_says_which_model_is_preferred(run, saved, tmp_path):
    models = "Poisson", "Geometric(p, start=0)"
    found = run("select", saved(CLASSES), *models, "--json", "--verify", "--plot", tmp_path / "choice.png")
    assert (round(found["statistic"], 3), found["preferred"]) == (-2.908, "first")
    assert (tmp_path / "choice.png").read_bytes().startswith(b"\x89PNG")
    assert "The second model is preferred at the 5% level: Poisson" in run("select", saved(CLASSES), *models[::-1])


def test_select_gives_nested_models_no_p_value(run, saved):
    words = "select", saved(CLASSES), "Poisson(4)", "Poisson"
    assert (run(*words, "--json")["pvalue"], "p =" in run(*words), "contains" in run(*words)) == (None, False, True)


def test_power_gives_the_sample_size_and_confirms_it(run, tmp_path):
    words = "power", "Binomial(10, 0.4)", "Poisson", "--edges", "0..7", "inf", "--alpha", 0.01
    assert "Take n = 261 for a power of 95%. Simulation confirms it." in run(*words, "--power", 0.95)
    found = run(*words, "--n", 100, 261, "--json", "--verify", "--plot", tmp_path / "power.svg")
    assert found["simulated"]["power"] == pytest.approx(found["power"], abs=0.05)


def test_power_warns_of_a_pilot_that_shows_nothing(run, saved):
    assert "shows no departure" in run("power", saved(CLASSES), "Poisson", "--replications", 200)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("fit", COUNTS, "Poison"), "Did you mean Poisson"),
        (("fit", COUNTS, "Poisson", "--h", 0), "h must"),
        (("fit", COUNTS, "Poisson", "--edges", "3,1"), "must increase"),
        (("select", COUNTS, "Poisson", "Geometric", "--alpha", 5), "alpha must"),
        (("power", "Poisson(3)", "Poisson"), "belongs to"),
        (("power", "missing.csv", "Poisson"), "missing.csv"),
        (("power", "Poisson(3)", "Geometric", "--n", 9, "--power", 0.5), "not both"),
    ],
)
def test_bad_input_is_named(run, words, message):
    assert message in run(*words, status=2)
