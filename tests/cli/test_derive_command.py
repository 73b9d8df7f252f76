import json
from dataclasses import replace

import pytest
from scipy import stats

from closedform import derive, verify
from closedform.cli import main


@pytest.fixture
def run(capsys):
    return lambda *words: (main(["derive", *words]), *capsys.readouterr())


def test_states_the_parameterisation_and_checks_by_default(run):
    status, out, _ = run("kl", "exponential(a)", "Exponential(rate=2)", "--steps")
    assert status == 0
    assert "q = Exponential(rate=2): density 2*exp(-2*x)" in out
    assert "1. Start from the definition." in out
    assert "Against the definition: verified" in out


def test_a_wrong_result_fails_and_gives_no_code(run, monkeypatch):
    right = derive.entropy
    monkeypatch.setattr(derive, "entropy", lambda p, seconds: replace(right(p), expr=-right(p).expr))
    status, out, err = run("entropy", "Exponential(a)", "--code", "python")
    assert (status, out) == (1, "")
    assert "refuted" in err


def test_json_holds_text_that_can_be_read_back(run):
    status, out, _ = run("expectation", "Gamma(a, 2)", "--of", "1/x", "--where", "a > 2", "--json", "--no-check")
    data = json.loads(out)
    assert (status, data["closed"], data["check"], data["where"]) == (0, True, None, ["a > 0", "a > 2"])
    assert float(verify.reference(data["expr"], 10, {"a": 5})) == 0.5


def test_a_number_comes_with_its_decimal(run):
    status, out, _ = run("entropy", "Poisson(3)", "--json")
    assert status == 0
    assert float(json.loads(out)["values"]["value"]["decimal"]) == pytest.approx(stats.poisson(3).entropy())


def test_code_runs(run):
    _, out, _ = run("kl", "Normal(m, s)", "Normal(0, 1)", "--gradient", "s", "--code", "python", "--no-check")
    module = {}
    exec(out, module)
    assert module["f"](2.0) == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["renyi", "Normal(m, 1)", "Normal(0, 1)", "--order", "3", "--latex", "--steps"], r"\frac{3 m^{2}}{2}"),
        (["prior", "Normal(mu, 1)", "--parameter", "mu", "--null", "-1"], "normaliser: pi"),
        (["phi", "Normal(m, 1)", "Normal(0, 1)", "--phi", "cressie_read(1)"], "exp(m**2)/2 - 1/2"),
        (["fisher", "Poisson"], "1/rate"),
        (["entropy", "Density(exp(-a*x), x, [0, oo])", "--where", "a > 0"], "1 - log(a)"),
        (["kl", "Mixture([1/2, 1/2], [Poisson(1), Poisson(2)])", "Poisson(1)"], "No closed form"),
        (
            ["kl", "MultivariateNormal([a, 0], [[1, 0], [0, 1]])", "MultivariateNormal([0, 0], [[1, 0], [0, 1]])"],
            "a**2/2",
        ),
        (["families"], "Wishart(df, scale)"),
    ],
)
def test_measures(run, words, shown):
    status, out, _ = run(*words, "--no-check")
    assert status == 0
    assert shown in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["kl", "Poison(a)", "Poisson(b)"], "Did you mean Poisson"),
        (["entropy", "Gamma(a, scale=2)"], "Choose from shape, rate"),
        (["entropy", "Exponentail(1)"], "Did you mean Exponential"),
        (["helinger2", "Normal", "Normal"], "Did you mean hellinger2"),
        (["kl", "Normal"], "two distributions"),
        (["renyi", "Normal", "Normal"], "needs --order"),
        (["entropy", "Normal", "--order", "2"], "does not go with"),
        (["entropy", "Mixture([1])"], "Mixture(weights, parts)"),
        (["entropy", "Normal(__import__('os'), 1)"], "at character"),
    ],
)
def test_bad_input(run, words, message):
    status, out, err = run(*words)
    assert (status, out) == (2, "")
    assert message in err
