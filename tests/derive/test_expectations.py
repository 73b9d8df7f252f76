import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

from closedform import InputError
from closedform.derive import (
    Bernoulli,
    Binomial,
    Cauchy,
    Density,
    Exponential,
    Gamma,
    Geometric,
    InverseGaussian,
    Mixture,
    NegativeBinomial,
    Normal,
    Pareto,
    Poisson,
    StudentT,
    Uniform,
    Weibull,
    entropy,
    expectation,
    kl,
)
from closedform.derive.kernels import recognise
from closedform.verify.plain_mpmath import plain_mpmath


def value(derivation, **at):
    return float(plain_mpmath(derivation.expr, 15, at))


DISCRETE = {
    Bernoulli: (stats.bernoulli, [(0,), (0.3,), (1,)]),
    Binomial: (stats.binom, [(1, 1), (3, 0), (3, 0.4), (3, 1), (5, 0.5)]),
    Poisson: (stats.poisson, [(0,), (1.5,)]),
    Geometric: (lambda p, start: stats.geom(p, loc=start - 1), [(1, 0), (1, 3), (0.5, 0), (0.5, 1)]),
    NegativeBinomial: (stats.nbinom, [(2.5, 1), (2.5, 0.6)]),
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("first", "second"), list(product(DISCRETE, repeat=2)), ids=lambda kind: kind.__name__)
def test_discrete_divergences_at_boundary_values(first, second):
    names = [f"a{j}" for j in range(len(first.domains))], [f"b{j}" for j in range(len(second.domains))]
    symbolic, points = kl(first(*names[0]), second(*names[1])), np.arange(70)
    for a, b in product(DISCRETE[first][1], DISCRETE[second][1]):
        expected = special.rel_entr(DISCRETE[first][0](*a).pmf(points), DISCRETE[second][0](*b).pmf(points)).sum()
        assert value(symbolic, **dict(zip(names[0] + names[1], a + b, strict=True))) == pytest.approx(
            expected, abs=1e-12
        )
        if 0 in a or 1 in b:
            assert value(kl(first(*a), second(*b))) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("kind", DISCRETE)
def test_discrete_entropies_at_boundary_values(kind):
    law, members = DISCRETE[kind]
    for member in members:
        assert value(entropy(kind(*member))) == pytest.approx(special.entr(law(*member).pmf(np.arange(70))).sum())


@pytest.mark.parametrize(
    ("f", "p", "at", "expected"),
    [
        ("(x - m)**4", Normal("m", "s"), {"m": 1, "s": 2}, 48),
        ("X**2", Normal(1, 2), {}, 5),
        ("x*exp(t*x)", Exponential(2), {"t": 1}, 2),
        ("x*exp(t*x)", Exponential(2), {"t": 2}, math.inf),
        ("-x**a", Pareto(1, 3), {"a": 3}, -math.inf),
        ("c*x", Pareto(1, 1), {"c": 0}, 0),
        ("c*x", Pareto(1, 1), {"c": 2}, math.inf),
        ("c*x**2 + 1", Pareto(1, "a"), {"c": 2, "a": 4}, 5),
        ("exp(x)", InverseGaussian(1, 2), {}, math.exp(2)),
        ("x*exp(x)", InverseGaussian(1, 2), {}, math.inf),
        ("(x - 1)**2", StudentT("df", 1, 2), {"df": 4}, 8),
        ("(x - 1)**2", StudentT("df", 1, 2), {"df": 2}, math.inf),
        ("exp(t*x)", Uniform(1, 3), {"t": 0}, 1),
        ("x**a", Poisson("r"), {"a": 0, "r": 0}, 1),
        ("z**x", Poisson(2), {"z": -1}, math.exp(-4)),
        ("2**x", Geometric("p"), {"p": 0.5}, math.inf),
        ("2**x", Geometric("p"), {"p": 1}, 2),
        ("Max(x - k, 0)", Exponential(2), {"k": 1}, math.exp(-2) / 2),
        ("Max(x - k, 0)", Exponential(2), {"k": -1}, 1.5),
        ("abs(x)", Normal("m", 2), {"m": -1}, stats.foldnorm(0.5, scale=2).mean()),
        ("abs(x)**(-1/2)", Normal(0, 1), {}, special.gamma(0.25) / 2**0.25 / math.sqrt(math.pi)),
        ("exp(t*x**2)", Normal(0, 1), {"t": 0.25}, math.sqrt(2)),
        ("exp(t*x**2)", Normal(0, 1), {"t": 0.5}, math.inf),
        ("1/(1 + x)", Poisson("r"), {"r": 2}, (1 - math.exp(-2)) / 2),
        ("log(x)", Uniform("a", 1), {"a": 0}, -1),
        ("x**2 - x", Pareto(1, "a"), {"a": 1.5}, math.inf),
        ("sin(x) + x", Normal(1, 1), {}, 1 + math.sin(1) * math.exp(-0.5)),
        ("x", Mixture(["w", "1 - w"], [Pareto(1, 1), Exponential(2)]), {"w": 0}, 0.5),
        ("x", Mixture(["w", "1 - w"], [Pareto(1, 1), Exponential(2)]), {"w": 0.1}, math.inf),
    ],
)
def test_expectations(f, p, at, expected):
    assert value(expectation(f, p), **at) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("f", "p", "at", "expected"),
    [
        ("x", Cauchy(0, 1), {}, sp.nan),
        ("x*sin(x)", Cauchy(0, 1), {}, sp.nan),  # The integral converges, but not absolutely.
        ("1/(x - 1)", Exponential(1), {}, sp.nan),
        ("x**3", StudentT("df", 0, 1), {"df": 3}, sp.nan),
        ("x**3", StudentT("df", 0, 1), {"df": 4}, 0),
        ("-1/x**2", Normal("m", 1), {"m": 3}, -sp.oo),
        ("1/x", Poisson(2), {}, sp.oo),
        ("1/x", Uniform(-1, 2), {}, sp.nan),
        ("1/x", Uniform("a", 2), {"a": 1}, sp.log(2)),
        ("x*log(x)", Binomial(2, "p"), {"p": sp.S.Half}, sp.log(2) / 2),
        ("log(x)", Binomial(6, "p"), {"p": 0}, -sp.oo),
        ("log(x)", Binomial(6, "p"), {"p": 1}, sp.log(6)),
        ("x", Mixture(["w", "1 - w"], [Cauchy(0, 1), Normal(2, 1)]), {"w": 0}, 2),
        ("cos(t*x)", Cauchy(0, 2), {"t": -1}, sp.exp(-2)),
    ],
)
def test_expectations_that_are_infinite_or_do_not_exist(f, p, at, expected):
    assert expectation(f, p).expr.subs(at) == expected


def test_an_infinite_part_of_a_mixture_does_not_hide_one_that_is_left_open():
    both = Mixture([0.5, 0.5], [Pareto(1, 1), Density("1/x**2", "x", ("-oo", -1))])
    assert sp.oo not in sp.Add.make_args(expectation("x", both).expr)


def test_check_tests_the_claim_that_there_is_no_expectation():
    assert expectation("x", Cauchy(0, 1)).check().holds
    assert replace(expectation("x", Normal(0, 1)), expr=sp.nan).check().status == "refuted"


@pytest.mark.parametrize(("f", "p"), [("x**a - x**2", Pareto(1, 1)), ("log(x)", Normal(0, 1))])
def test_terms_that_may_cancel_or_vanish_are_not_called_infinite(f, p):
    result = expectation(f, p)
    assert not result.closed
    assert not isinstance(result.expr, sp.Piecewise) or sp.oo not in (case.expr for case in result.expr.args)


def test_mixtures_with_a_gap():
    gapped = Mixture([0.5, 0.5], [Uniform(0, 1), Uniform(2, 3)])
    assert value(kl(gapped, Uniform(0, 3))) == pytest.approx(math.log(1.5))
    assert value(entropy(gapped)) == pytest.approx(math.log(2))
    assert kl(Uniform(0, 3), gapped).expr == sp.oo


def test_discrete_and_continuous_laws_are_singular():
    assert kl(Poisson(3), Normal(3, 1)).expr == kl(Normal(3, 1), Poisson(3)).expr == sp.oo


def test_awkward_numbers_are_not_written_out():
    assert value(entropy(Gamma(10**7, 10**7))) == pytest.approx(stats.gamma(1e7, scale=1e-7).entropy())
    p, q = (1.987654321, 0.72), (2.123456789, 1.2)
    numeric, symbolic = kl(Weibull(*p), Weibull(*q)), kl(Weibull("a", "b"), Weibull("c", "d"))
    assert numeric.closed
    assert value(numeric) == pytest.approx(value(symbolic, **dict(zip("abcd", p + q, strict=True))))
    assert kl(Gamma(10**7, 10**7), Exponential(1)).closed


def test_a_derivation_that_runs_out_of_time_returns_its_definition():
    result = expectation("(1 + x + log(x) + exp(-x))**200", Gamma(2, 3), seconds=0.3)
    assert isinstance(result.expr, sp.Integral)


def test_check_accepts_a_derivation_and_refutes_a_spoiled_one():
    result = kl(Exponential("a"), Exponential("b"))
    assert result.check().status in ("proved", "verified")
    assert replace(result, expr=2 * result.expr).check().status == "refuted"


def test_a_recognised_kernel_brings_its_conditions():
    x, a = sp.Symbol("x", positive=True), sp.Symbol("a", real=True)
    assert recognise(x**a * sp.exp(-x), x, Gamma).member.where == (a + 1 > 0,)
    assert recognise(sp.exp(-(x**3)), x, Gamma) is None
    assert recognise(sp.exp(x), x, Gamma) is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kl(Normal, Normal()), "Expected a distribution"),
        (lambda: expectation("a*b", Normal()), "Which of a, b"),
        (lambda: expectation("x", Normal("x", 1)), "both the random variable and a parameter"),
        (lambda: expectation("x > 1", Normal()), "formula with a value"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
