import json
import math
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

from closedform import InputError, derive, verify
from closedform.derive import (
    Bernoulli,
    Beta,
    Binomial,
    Cauchy,
    Exponential,
    Gamma,
    Geometric,
    InverseGaussian,
    Kumaraswamy,
    Laplace,
    Logistic,
    LogNormal,
    Lomax,
    Mixture,
    NegativeBinomial,
    Normal,
    Pareto,
    Poisson,
    StudentT,
    Uniform,
    Weibull,
)
from closedform.families import FAMILIES, Family

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "data/divergences.jsonl").read_text().splitlines()]


def value(expr, **at):
    found = verify.reference(getattr(expr, "expr", expr), 15, {name: str(number) for name, number in at.items()})
    return found.infinity * math.inf if found.infinity else float(found)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_known_cases_with_symbolic_parameters(case):
    laws, at = [], {}
    for law in filter(None, (case["p"], case["q"])):
        names = {name: f"{name}_{number.replace('.', '_').replace('-', 'm')}" for name, number in law["params"].items()}
        laws.append(derive.family(law["family"])(**{name: sp.Symbol(symbol) for name, symbol in names.items()}))
        at |= {names[name]: number for name, number in law["params"].items()}
    if case["measure"] == "fisher":
        expr = derive.fisher_information(*laws).expr[tuple(map(list(case["p"]["params"]).index, case["wrt"]))]
    else:
        expr = getattr(derive, case["measure"])(*laws, *filter(None, [case.get("order")])).expr
    assert value(expr, **at) == pytest.approx(float(case["value"]), rel=1e-12)
    assert not (case["closed_form_known"] and expr.has(sp.Integral, sp.Sum, sp.meijerg))


def random_member(kind, rng):
    values = sorted(sp.Rational(rng.randint(30, 300), 100) for _ in kind.domains)
    return kind(*(values if kind is Uniform else rng.sample(values, len(values))))


@pytest.mark.parametrize("seed", range(30))
def test_random_pairs_agree_with_quadrature(seed):
    rng = Random(seed)
    kinds = [kind for kind in FAMILIES.values() if issubclass(kind, Family) and not kind.discrete]
    measure = rng.choice([derive.kl, derive.hellinger2, derive.chi2])
    result = measure(*(random_member(rng.choice(kinds), rng) for _ in "pq"))
    assert value(result) == pytest.approx(value(result.definition), rel=1e-10)


DISCRETE = [
    (Bernoulli, stats.bernoulli, [(0,), (0.3,), (1,)]),
    (Binomial, stats.binom, [(6, 0), (6, 0.4), (6, 1)]),
    (Poisson, stats.poisson, [(0,), (1.5,)]),
    (Geometric, lambda p, start: stats.geom(p, loc=start - 1), [(1, 0), (0.7, 0), (0.6, 2)]),
    (NegativeBinomial, stats.nbinom, [(2.5, 1)]),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("first", "second"), list(product(DISCRETE, DISCRETE[:3])), ids=lambda kind: kind[0].__name__)
def test_renyi_at_boundary_values_on_both_sides_of_order_one(first, second):
    names = [
        [f"{letter}{j}" for j in range(len(kind.domains))]
        for letter, (kind, _, _) in zip("ab", (first, second), strict=True)
    ]
    result, points = derive.renyi(first[0](*names[0]), second[0](*names[1]), "r"), np.arange(60)
    for a, b, order in product(first[2], second[2], (0.25, 1.5)):
        p, q = first[1](*a).pmf(points), second[1](*b).pmf(points)
        heavy_tail = first[0] is Geometric and a[0] < 1 and order > 1
        expected = math.inf if heavy_tail else np.log(np.sum((p**order * q ** (1 - order))[p > 0])) / (order - 1)
        at = dict(zip(names[0] + names[1], a + b, strict=True))
        assert value(result, r=order, **at) == pytest.approx(expected, abs=1e-9)


KUMARASWAMY = SimpleNamespace(logpdf=lambda x: np.log(7.5 * x**1.5 * (1 - x**2.5) ** 2))


@pytest.mark.parametrize(
    ("p", "q", "first", "second", "at"),
    [
        (Uniform("l", "h"), Beta(2.3, 0.7), stats.uniform(), stats.beta(2.3, 0.7), {"l": 0, "h": 1}),
        (LogNormal(0.3, 0.5), Laplace("c", 2), stats.lognorm(0.5, scale=math.exp(0.3)), stats.laplace(1, 2), {"c": 1}),
        (Gamma(2.5, 1), Laplace("c", 2), stats.gamma(2.5), stats.laplace(-1, 2), {"c": -1}),
        (InverseGaussian(1, 2), Laplace("c", 2), stats.invgauss(0.5, scale=2), stats.laplace(1, 2), {"c": 1}),
        (StudentT(2.5, "c", 1), Laplace(0, 2), stats.t(2.5), stats.laplace(0, 2), {"c": 0}),
        (Cauchy("c", 1), StudentT(5, 1, 2), stats.cauchy(), stats.t(5, 1, 2), {"c": 0}),
        (Logistic("c", 1), Logistic("d", 1), stats.logistic(), stats.logistic(), {"c": 0, "d": 0}),
        (Logistic("c", 1), Logistic("d", 1), stats.logistic(), stats.logistic(2), {"c": 0, "d": 2}),
        (Exponential("b"), Cauchy(0, 3), stats.expon(scale=0.5), stats.cauchy(0, 3), {"b": 2}),
        (Laplace("c", 2), StudentT(5, 1, 2), stats.gennorm(1, -1, 2), stats.t(5, 1, 2), {"c": -1}),
        (Normal("c", 2), Cauchy(1, 3), stats.norm(-2, 2), stats.cauchy(1, 3), {"c": -2}),
        (Normal(1, "s"), StudentT(4, 1, 1), stats.norm(1, 2), stats.t(4, 1), {"s": 2}),
        (Gamma(2.3, 1), Cauchy(1, 2), stats.gamma(2.3), stats.cauchy(1, 2), {}),
        (Gamma(7, "b"), Lomax(2, 3), stats.gamma(7, scale=2), stats.lomax(2, scale=3), {"b": 0.5}),
        (Beta("a", 2.5), Lomax(2, 0.4), stats.beta(1.5, 2.5), stats.lomax(2, scale=0.4), {"a": 1.5}),
        (StudentT(5, 0, 1), StudentT("n", 0, 1), stats.t(5), stats.t(3), {"n": 3}),
        (StudentT(5, 0, 1), StudentT("n", 0, 1), stats.t(5), stats.t(8), {"n": 8}),
        (Uniform(0.2, "h"), Kumaraswamy(2.5, 3), stats.uniform(0.2, 0.5), KUMARASWAMY, {"h": 0.7}),
        (Uniform(0.2, "h"), Kumaraswamy(2.5, 3), stats.uniform(0.2, 0.8), KUMARASWAMY, {"h": 1}),
    ],
)
def test_closed_forms_beyond_the_transforms(p, q, first, second, at):
    result = derive.kl(p, q)
    is_laplace = isinstance(q, Laplace)  # SciPy's log density of it underflows.
    log_density = (lambda x: -abs(x - second.mean()) / 2 - math.log(4)) if is_laplace else second.logpdf
    expected = first.expect(lambda x: first.logpdf(x) - log_density(x), limit=200)
    assert result.closed
    assert value(result, **at) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "result",
    [
        lambda: derive.kl(Cauchy("a", "b"), Logistic("c", "d")),
        lambda: derive.kl(Mixture([0.5, 0.5], [Normal(0, 1), Cauchy(0, 1)]), Normal(0, 1)),
        lambda: derive.chi2(LogNormal("a", "b"), Gamma("c", "d")),
        lambda: derive.chi2(Gamma(3, 1), Weibull(1.3, 5)),
        lambda: derive.jeffreys(Uniform(0, 1), Normal()),
        lambda: derive.bhattacharyya(Uniform(0, 1), Pareto(1, 2)),
        lambda: derive.renyi(Poisson(2), Normal(), 0.5),
    ],
)
def test_infinite_results_say_so(result):
    assert result().expr == sp.oo


def test_convergence_on_the_edge_of_a_condition():
    result = derive.chi2(InverseGaussian("m", 1), InverseGaussian(1, 1))
    ratio = lambda x: np.exp(2 * stats.invgauss.logpdf(x, 2**0.5) - stats.invgauss.logpdf(x, 1))  # noqa: E731
    assert value(result, m="sqrt(2)") == pytest.approx(integrate.quad(ratio, 0, np.inf)[0] - 1)
    assert value(result, m=1.42) == math.inf


def test_large_parameters_are_not_written_out():
    result = derive.chi2(Binomial(10**6, 0.5), Binomial(10**6, 0.501), seconds=5)
    assert value(result) == pytest.approx(math.expm1(10**6 * math.log(0.25 / 0.501 + 0.25 / 0.499)))
    assert value(derive.hellinger2(Gamma(10**9, 2), Gamma(10**9 + 1, 2), seconds=5)) == pytest.approx(1 / 8e9)


def test_a_series_that_would_cancel_badly_gives_way_to_the_integral():
    result = derive.kl(Normal(0, 0.01), Cauchy(0, 1))
    assert not result.closed
    assert value(result) == pytest.approx(math.log(math.pi) + 1e-4 - 1.5e-8 - stats.norm(0, 0.01).entropy())


def test_results_read_as_in_a_textbook():
    assert derive.kl(Uniform(0, "a"), Exponential("1/a")).expr == sp.S.Half
    assert repr(derive.kl(Uniform("-a", "a"), Uniform("-b", "b"))).endswith("log(b/a), True))\n  where a > 0, b > 0")
    assert "(1 - a)*log((1 - a)/(1 - b))" in repr(derive.kl(Bernoulli("a"), Bernoulli("b")))
    assert "a*r + b*(1 - r) > 0" in repr(derive.renyi(Exponential("a"), Exponential("b"), "r"))


def test_jeffreys_at_point_masses():
    result = derive.jeffreys(Binomial("n", "a"), Binomial(6, "b"))
    expected = {(6, 1, 1): 0, (5, 0, 0): 0, (5, 1, 1): math.inf, (6, 0, 0.5): math.inf, (5, 0.5, 0.5): math.inf}
    for (n, a, b), divergence in (expected | {(6, 0.5, 0.25): 1.5 * math.log(3)}).items():
        assert value(result, n=n, a=a, b=b) == pytest.approx(divergence)


def test_renyi_at_orders_zero_and_one():
    p, q = Uniform(0, 1), Exponential(2)
    assert value(derive.renyi(p, q, 0)) == pytest.approx(-math.log(1 - math.exp(-2)))
    assert value(derive.renyi(p, q, "r"), r=1) == value(derive.renyi(p, q, 1)) == pytest.approx(1 - math.log(2))


def test_laplace_affinity_with_equal_and_unequal_scales():
    result = derive.hellinger2(Laplace("a", "b"), Laplace(1, 2))
    for a, b in (3, 2), (-1, 0.5), (1, 1):
        root = lambda x, a=a, b=b: np.sqrt(stats.laplace.pdf(x, a, b) * stats.laplace.pdf(x, 1, 2))  # noqa: E731
        assert value(result, a=a, b=b) == pytest.approx(1 - integrate.quad(root, -90, 90, points=[a, 1])[0])


def test_cressie_read_holds_the_other_divergences():
    p, q = Exponential(2), Exponential("b")
    result = derive.phi_divergence(derive.cressie_read("k"), p, q)
    for k, factor, other in (
        (0, 1, derive.kl(p, q)),
        (-1, 1, derive.kl(q, p)),
        (1, 0.5, derive.chi2(p, q)),
        (-2, 0.5, derive.chi2(q, p)),
    ):
        for b in (0.5, 3, 5):
            assert value(result, k=k, b=b) == pytest.approx(factor * value(other, b=b))


@pytest.mark.parametrize(
    ("phi", "p", "q", "expected"),
    [
        ("abs(t - 1)/2", Uniform(0, 1), Uniform(0.5, 2.5), 0.75),
        ("abs(x - 1)/2", Bernoulli(0), Bernoulli(0.3), 0.3),
        ("abs(t - 1)/2", Poisson(1), Normal(0, 1), 1),
        ("(t - 1)**2/(t + 1)", Bernoulli(0.5), Bernoulli(0.25), 1 / 12 + 1 / 20),
        ("(t - 1)**4", Exponential(1), Exponential(3), math.inf),
        ("-t*log(t)", Uniform(0, 2), Uniform(0, 1), -math.inf),
    ],
)
def test_any_phi(phi, p, q, expected):
    assert value(derive.phi_divergence(phi, p, q)) == pytest.approx(expected)


def test_check_refutes_a_spoiled_affinity():
    result = derive.hellinger2(Exponential("a"), Exponential(1))
    assert result.check().holds
    assert replace(result, expr=1 - result.expr).check().status == "refuted"


def test_steps_print_as_text_and_latex():
    result = derive.kl(Gamma("a_1", "b"), Exponential(1))
    assert "Mellin transform" in str(result.steps)
    assert result.steps.latex().count(r"\text{") == len(result.steps)
    assert r"\psi" in result._repr_latex_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: derive.renyi(Normal(), Normal(), -1), "zero or positive"),
        (lambda: derive.renyi(Normal(), Normal(), math.inf), "finite"),
        (lambda: derive.phi_divergence("a*b", Normal(), Normal()), "one variable"),
        (lambda: derive.phi_divergence(math.log, Normal(), Normal()), "not as a function"),
        (lambda: derive.phi_divergence("t*sin(t)", Normal(), Normal()), "limit"),
        (lambda: derive.chi2(Normal(), "Normal"), "Expected a distribution"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
