import json
import math
from functools import partial
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose, assert_array_equal

from closedform import derive, numeric
from closedform.numeric import UndecidedWarning
from closedform.numeric.codegen.targets import python
from closedform.verify.plain_mpmath import plain_mpmath

UNSTABLE = [json.loads(line) for line in (Path(__file__).parents[1] / "data/unstable.jsonl").read_text().splitlines()]


generate = partial(numeric.generate, backend="numpy")


def by_mpmath(formula, points, digits=30):
    rows = zip(*points.values(), strict=True)
    at = [dict(zip(points, map(sp.Rational, row), strict=True)) for row in rows]
    return np.array([complex(plain_mpmath(formula, digits, point)) for point in at])


REWRITTEN = [
    ("log(1 + x)", 1e-20),
    ("log(1 - 3*x)", 1e-20),
    ("exp(x) - 1", 1e-20),
    ("1 - exp(-x)", 1e-20),
    ("2**x - 1", 1e-20),
    ("log(1 + exp(x))", 1e4),
    ("(1 + 1/x)**x", 1e20),
    ("log(gamma(x))", 1e5),
    ("log(x**x*exp(-x)/3)", 1e5),
    ("gamma(x + 1/2)/gamma(x)", 200),
    ("binomial(300, x)", 150),
    ("150**x*exp(-150)/factorial(x)", 200),
    ("lowergamma(x + 1, 150)/factorial(x)", 200),
    ("log(erfc(x))", 100),
    ("log(normal_cdf(-x))", 100),
    ("sqrt(x) - sqrt(2)", 2 + 2**-40),
    ("log(Product(x + j, (j, 1, 400)))", 3),
    ("Min(x, 1) + Max(x, 2)", 3),
]


@pytest.mark.parametrize(("formula", "x"), REWRITTEN)
def test_rewrites_alone_save_these(formula, x):
    where = ["x > 0", "x <= 300"] if "binomial" in formula else "x > 0"
    assert_allclose(generate(formula, where=where).unguarded(x), by_mpmath(formula, {"x": [x]}, 60)[0], rtol=1e-12)


def test_log_space_is_not_used_where_a_factor_may_be_negative():
    assert generate("gamma(x)/gamma(x + 1)").unguarded(-0.5) == pytest.approx(-2)
    assert generate("x**n*exp(x)").unguarded(3, -2) == pytest.approx(-8 * math.exp(-2))


def test_log_space_keeps_zero_to_the_power_zero():
    assert_array_equal(generate("r**x*exp(-r)", where="r >= 0").unguarded(0, [0, 2]), [1, 0])


def sampled(low, high, rng):
    low, high = float(low) or 1e-300, float(high)
    return np.sign(low) * np.exp(rng.uniform(*sorted(np.log(np.abs([low, high]))), 12))


@pytest.mark.parametrize("case", UNSTABLE, ids=lambda case: case["id"])
def test_kernels_hold_twelve_digits_on_unstable_formulas(case):
    rng = np.random.default_rng(1)
    points = {name: sampled(*ends, rng) for name, ends in case["domain"].items()}
    where = [f"{low} <= {name} <= {high}" for name, (low, high) in case["domain"].items()]
    kernel, expected = generate(case["expr"], where=where), by_mpmath(case["expr"], points, 350)
    assert_allclose(kernel(**points), expected, rtol=1e-12)
    assert_allclose(python.loaded(kernel.source())(**points), expected, rtol=1e-11)


@pytest.mark.parametrize("family", ["Normal", "Gamma", "Beta", "Weibull", "Poisson", "VonMises", "InverseGaussian"])
def test_a_divergence_keeps_its_digits_between_close_and_huge_parameters(family):
    family, rng = getattr(derive, family), np.random.default_rng(0)
    names = [f"{name}{side}" for side in (1, 2) for name in family().free]
    divergence = derive.kl(family(*names[: len(names) // 2]), family(*names[len(names) // 2 :]))
    first = 10 ** rng.uniform(-2, 12, (len(names) // 2, 48))
    second = first * (
        1 + 10 ** rng.uniform(-14, -1, 48) * rng.normal(size=first.shape) / np.maximum(first[:1], 1) ** 0.1
    )
    exact = sp.lambdify(sp.symbols(names), divergence.expr, "mpmath")
    with mpmath.workdps(90):
        expected = [float(exact(*map(mpmath.mpf, row))) for row in np.vstack([first, second]).T]
    kernel = generate(divergence, names)
    assert_allclose(kernel(*first, *second), expected, rtol=1e-12)
    assert_array_equal(kernel(*first[:, :3], *first[:, :3]), 0)


@pytest.mark.parametrize(
    ("formula", "where", "point", "expected"),
    [
        ("x*log(x)", "x >= 0", [0], 0),
        ("sin(x)/x", (), [0], 1),
        ("(x**y - 1)/y", "x > 0", [2, 0], math.log(2)),
        ("(x - y)/(log(x) - log(y))", (), [3, 3], 3),
        ("x*gamma(x)", (), [0], 1),
        ("1/x", "x >= 0", [0], np.inf),
        ("1/x", (), [0], np.nan),
        ("Abs(x)/x", (), [0], np.nan),
        ("x/y", (), [0, 0], np.nan),
        ("x**2*y/(x**4 + y**2)", (), [0, 0], np.nan),
        ("x/(x + 1)", (), [np.inf], 1),
        ("Sum(p[i]*log(p[i]/q[i]), (i, 1, k))", (), [[0, 1], [0.5, 0.5]], math.log(2)),
    ],
)
def test_a_limit_is_taken_only_where_there_is_one(formula, where, point, expected):
    assert_allclose(generate(formula, where=where)(*point), expected, rtol=1e-12)


def random_formula(rng, depth):
    if not depth:
        return str(rng.choice(["x", "y", "x", "1", "1/3"]))
    forms = ["({} + {})", "({} - {})", "({} - {})", "({}*{})", "({}/(1 + {}**2))", "exp(-Abs({}))", "log(1 + Abs({}))"]
    forms += ["sqrt(Abs({}))", "cos({})", "erf({})", "tanh({})", "Piecewise(({}, {} > y), (x, True))"]
    return rng.choice(forms).format(random_formula(rng, depth - 1), random_formula(rng, depth - 1))


@pytest.mark.parametrize("seed", range(25))
def test_kernels_hold_twelve_digits_on_random_formulas(seed):
    rng = np.random.default_rng(seed)
    formula, x = f"{random_formula(rng, 3)} - {random_formula(rng, 2)}", sampled(1e-12, 10, rng)
    points = {"x": x, "y": x * (1 + sampled(1e-15, 1, rng))}
    values = generate(formula, "x y")(*np.tile(list(points.values()), 8))  # Enough points for the second try.
    assert_allclose(values[: len(x)], by_mpmath(formula, points, 200), rtol=1e-12, atol=1e-150)


@pytest.mark.parametrize(
    ("formula", "x", "expected"),
    [
        ("Sum(x[i]**2, (i, 1, k)) - Sum(x[i], (i, 1, k))**2/k", [1e9, 1e9 + 1, 1e9 + 2], 2),
        ("x[i] - Sum(x[j], (j, 1, k))/k", [[1e15, 1e15 + 1, 1e15 + 3]], [[-4 / 3, -1 / 3, 5 / 3]]),
        ("Product(x[i], (i, 1, k))", [[1e-200, 1e-200, 1e300], [1e200, 1e200, 1e-300]], [1e-100, 1e100]),
        ("Piecewise((1, 1 + x > 1), (2, True))", 1e-20, 1),
        ("floor(1 - x)", 1e-20, 0),
        ("10**400*x", 1e-300, 1e100),
        ("x*x*10**300", 1e-200, 1e-100),
        ("sin(pi*x)", [1, 1e10], [0, 0]),
        ("sqrt(x)*sqrt(x)", -2, -2),
        ("log(x)", [0, -1, np.nan], [-np.inf, np.nan, np.nan]),
        ("(1 - normal_cdf(x))/normal_cdf(-x) + log(1 + exp(-x**2))*exp(x**2)", 1e4, 2),
        ("trigamma(x)", -0.5, math.pi**2 / 2 + 4),
        ("t_cdf(x, 1)", 1e-11, 0.5 + 1e-11 / math.pi),
        ("exp(x)", [1e3, -1e3], [np.inf, 0]),
        ("normal_cdf(2*x + 1)", [np.inf, -np.inf], [1, 0]),
        ("Piecewise((1, x > 0), (2, True))", np.nan, np.nan),
    ],
)
def test_the_guard_catches(formula, x, expected):
    assert_allclose(generate(formula)(x), expected, rtol=1e-12)


def test_a_long_sum_that_cancels():
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.ones(3000))
    q = p * (1 + 1e-9 * rng.normal(size=len(p)))
    with mpmath.workdps(40):
        expected = float(mpmath.fsum(a * mpmath.log(mpmath.mpf(a) / b) for a, b in zip(p, q, strict=True)))
    assert_allclose(generate("Sum(p[i]*log(p[i]/q[i]), (i, 1, k))")(p, q), expected, rtol=1e-12)


def test_a_value_that_cannot_be_settled_is_nan_with_a_warning():
    with pytest.warns(UndecidedWarning):
        assert math.isnan(generate("sin(exp(exp(x)))")(100))
