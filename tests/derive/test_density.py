import math

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

from closedform import InputError, derive, verify
from closedform.derive import Density, totals
from closedform.derive.density import _Given, _normalised


def value(result, **at):
    found = verify.reference(result.expr, 12, {name: str(number) for name, number in at.items()})
    return found.infinity * math.inf if found.infinity else float(found)


@pytest.mark.parametrize(
    ("given", "at", "theirs", "closed"),
    [
        (("x**(a - 1)*exp(-x**k)", "x", (0, "oo"), "k > 0"), {"a": 3, "k": 1.5}, stats.gengamma(2, 1.5), True),
        (("exp(-abs(y - m)**b)", "y", None, "b > 0"), {"m": 1, "b": 1.5}, stats.gennorm(1.5, 1), True),
        (("x**(a - 1)/(1 + x)**(a + b)", "x", "x > 0"), {"a": 2, "b": 3}, stats.betaprime(2, 3), True),
        (("exp(-x**2/2)", "x", ("a", "b")), {"a": -1, "b": 2}, stats.truncnorm(-1, 2), True),
        (("sqrt(1 - x**2)", "x", sp.Interval(-1, 1)), {}, stats.semicircular(), True),
        (("x*(x - 1)*(-6)", "x", (0, 1)), {}, stats.beta(2, 2), True),
        (("Piecewise((x, x < 1), (2 - x, True))", "x", (0, 2)), {}, stats.triang(0.5, scale=2), True),
        (("Piecewise((exp(x/k), x < 0), (exp(-k*x), True))", "x"), {"k": 2}, stats.laplace_asymmetric(2), True),
        (("x**2*exp(-abs(x))", "x"), {}, stats.dgamma(3), True),
        (("t**k/k", "k", (1, math.inf), ["k integer", "0 < t < 1"]), {"t": 0.3}, stats.logser(0.3), False),
        (("1", "k", range(1, 7)), {}, stats.randint(1, 7), True),
    ],
)
def test_against_scipy(given, at, theirs, closed):
    own = Density(*given)
    entropy = derive.entropy(own)
    assert own.normaliser.closed
    assert entropy.closed or not closed
    assert value(entropy, **at) == pytest.approx(theirs.entropy())
    assert value(derive.expectation(f"{given[1]}**2", own), **at) == pytest.approx(theirs.moment(2))


def test_the_condition_for_convergence_becomes_the_domain():
    a, b = sp.symbols("a b")
    assert set(Density("x**(a - 1)*exp(-b*x)", "x", (0, "oo")).where) == {a > 0, b > 0}


@pytest.mark.parametrize(
    "measure", [derive.kl, derive.jeffreys, derive.hellinger2, derive.chi2, lambda p, q: derive.renyi(q, p, 0.3)]
)
def test_a_familys_own_density_gives_the_familys_results(measure):
    own, other = Density("x**(a - 1)*exp(-2*x)", "x", (0, "oo")), derive.Gamma(3, 1)
    for a in (1, 2.5):
        assert value(measure(own, other), a=a) == pytest.approx(value(measure(derive.Gamma(a, 2), other)))


def test_fisher_information_and_a_prior():
    own = Density("x**(a - 1)*exp(-x)", "x", (0, "oo"))
    assert float(derive.fisher_information(own).expr[0].subs("a", 2.5)) == pytest.approx(special.polygamma(1, 2.5))
    assert derive.db_prior(Density("exp(-abs(x - m))"), "m", 0).q == sp.Rational(3, 2)


def test_a_negative_factor_is_not_taken_for_a_positive_one():
    own = Density("-log(x)", "x", (0, 1))
    assert value(derive.hellinger2(own, derive.Uniform(0, 1))) == pytest.approx(1 - special.gamma(1.5))


def test_a_zero_at_one_point_is_no_gap_but_a_zero_case_is():
    assert value(derive.kl(derive.Normal(0, 1), Density("x**2*exp(-x**2/2)"))) == pytest.approx(
        np.euler_gamma + math.log(2)
    )
    gapped = Density("Piecewise((1, x < 1), (0, x < 2), (1, True))", "x", (0, 3))
    assert value(derive.kl(derive.Uniform(0, 3), gapped)) == math.inf


def test_divergences_of_a_density_with_cases():
    tent, theirs = Density("1 - abs(x)", "x", (-1, 1)), stats.triang(0.5, -1, 2)
    result = derive.kl(tent, derive.Normal("m", 2))
    assert result.closed
    assert value(result, m=1) == pytest.approx(theirs.expect(lambda x: theirs.logpdf(x) - stats.norm.logpdf(x, 1, 2)))
    assert derive.hellinger2(derive.Uniform(0, 2), tent).expr == 1 - sp.sqrt(2) / 3
    assert derive.chi2(derive.Uniform(-1, 1), tent).expr == sp.oo


def test_conditions_on_other_names_make_no_parameters():
    own = Density("exp(-b*x) + exp(-x)", "x", (0, "oo"), ["0 < a < b", "n integer"])
    assert (own.free, own.where) == ((sp.Symbol("b"),), (sp.Symbol("b") > 0,))


def test_sympys_integrator_is_used_only_if_quadrature_agrees(monkeypatch):
    x = sp.Symbol("x")
    given = _Given(1 / sp.cosh(x), x, -sp.oo, sp.oo, False, ())
    monkeypatch.setattr(totals.sp, "integrate", lambda *_, **__: sp.pi)
    assert _normalised(given)[0].expr == sp.pi
    monkeypatch.setattr(totals.sp, "integrate", lambda *_, **__: sp.Integer(3))
    assert isinstance(_normalised(given)[0].expr, sp.Integral)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (("1/x", "x", "x > 1"), "diverges"),
        (("exp(-x**2)/abs(x)",), "diverges"),
        (("sin(x)", "x", (0, 4)), "negative"),
        (("0",), "zero throughout"),
        (("exp(-x)", "x", (2, 1)), "empty"),
        (("exp(-x)", "x", 5), "pair of ends"),
        (("1", "k", (0, 2.5), "k integer"), "integers"),
        (("x > 0",), "takes a formula"),
    ],
)
def test_bad_input(given, message):
    with pytest.raises(InputError, match=message):
        Density(*given)
