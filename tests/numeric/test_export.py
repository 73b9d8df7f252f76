import math
import subprocess
from functools import cache

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

from closedform import InputError, read
from closedform.formula.functions import FUNCTIONS
from closedform.numeric import generate
from closedform.numeric.codegen.node import Program, in_order
from closedform.numeric.codegen.primitives import PRIMITIVES
from closedform.numeric.codegen.targets import TARGETS, python, target
from closedform.numeric.codegen.targets.printer import Unspelled
from closedform.verify.plain_mpmath import plain_mpmath

PRESENT = {name: module.is_installed() for name, module in TARGETS.items()}
LANGUAGES = [
    pytest.param(name, marks=pytest.mark.skipif(not there, reason=f"{name} is not installed"))
    for name, there in PRESENT.items()
]
each_language = pytest.mark.parametrize("language", LANGUAGES)

VALUES = {"n": 2, "y": 0.125, "a": 1.75, "s": 2.5}
POINTS = [0.375, 0.875, 2.625]
LACKING = {
    "python": "",
    "c": "Ci Ei LambertW Si besselj bessely dawson elliptic_e elliptic_k erfi zeta",
    "r": "Ci Ei LambertW Si dawson elliptic_e elliptic_k erfi zeta",
    "torch": "Ci Ei LambertW Si besselj besselk bessely beta_i dawson elliptic_e elliptic_k erfi"
    " scaled_besseli t_cdf zeta",
}


def ran(language, program, arrays):
    module = target(language)
    return module.run(module.source(program), program, [np.asarray(array, float) for array in arrays])


@cache
def functions_of_z():
    """The graph of each function that has code, with its other arguments fixed, and its values by mpmath."""
    formulas = [
        f"{f.name}({', '.join(p if p == 'z' else str(VALUES.get(p, 3.25)) for p in f.parameters)})" for f in FUNCTIONS
    ]
    found = []
    for formula in [
        *formulas,
        "besseli(0, z)",
        "besseli(1, z)",
        "log(normal_cdf(-z))",
        "digamma(-z)",
        "gamma(-z)",
        "uppergamma(1/2, 20*z)",
        "t_cdf(-z, 300)",
        "normal_quantile(z/10**9)",
        "trigamma(z)",
        "z**z",
        "Min(z, 1) + Max(z, 2)",
    ]:
        kernel = generate(formula, backend="numpy")
        try:
            real = np.isfinite(kernel.unguarded(POINTS))
        except InputError:
            continue
        expected = [complex(plain_mpmath(formula, 20, {"z": sp.Rational(z)})).real for z in np.array(POINTS)[real]]
        found.append((formula, kernel.blueprint.program, real, expected))
    return found


@each_language
def test_every_spelling_against_mpmath_and_every_gap_is_known(language):
    spelled, lacking = [], set()
    for row in functions_of_z():
        try:
            target(language).source(row[1])
            spelled.append(row)
        except Unspelled as refusal:
            lacking.add(str(refusal).split()[-1].rstrip("."))
    assert lacking == set(LACKING.get(language, "").split())
    program = Program(spelled[0][1].arguments, tuple(row[1].outputs[0] for row in spelled), several=True)
    assert {name for name, _ in PRIMITIVES} - lacking <= {value.op for value in in_order(program.outputs)}
    for (formula, _, real, expected), values in zip(spelled, ran(language, program, [POINTS]), strict=True):
        assert real.any()
        assert_allclose(
            values[real],
            expected,
            rtol=1e-13,
            err_msg=formula,
        )


@each_language
def test_indices_and_matrices(language):
    a, x = np.random.default_rng(0).random((5, 3, 4)), np.random.default_rng(1).random((5, 4))
    cases = {
        "Sum(a[i, j]*x[j], (j, 1, m))": np.einsum("bij,bj->bi", a, x),
        "a[j, i]": a.swapaxes(1, 2),
        "Sum(Sum(x[j]*x[l], (j, 1, l)), (l, 1, m))/m": (x * x.cumsum(-1)).mean(-1),
        "Product(1 + x[l], (l, 1, m)) + x[2]": (1 + x).prod(-1) + x[:, 1],
        "Sum(x[l], (l, 1, m))*Sum(x[l]/Sum(x[j], (j, 1, m)), (l, 1, m)) - Sum(x[l], (l, 1, 2))": x[:, 2:].sum(-1),
        "x[9]": np.full(5, np.nan),
        sp.ImmutableMatrix([[read("x[1]"), 1, 2], [3, 4, 5]]): [[[row[0], 1, 2], [3, 4, 5]] for row in x],
    }
    programs = [generate(formula).blueprint.program for formula in cases]
    program = Program(programs[0].arguments, tuple(each.outputs[0] for each in programs), several=True)
    for values, expected in zip(ran(language, program, [a, x]), cases.values(), strict=True):
        assert_allclose(values, expected, rtol=1e-14)


@each_language
def test_any_name_is_safe_and_text_stays_in_comments(language):
    names = "lambda e double T c t0 f pi NAN M_PI exp gamma log1pmx out np torch function if either size x_length λ 1"
    symbols = [sp.Symbol(name) for name in [*names.split(), "a\nstop() */ \\", "??/"]]
    formula = sp.Add(*((k + 1) * sp.exp(symbol) for k, symbol in enumerate(symbols))) + sp.pi * sp.Max(symbols[0], 0)
    program, module = generate(formula, symbols).blueprint.program, target(language)
    x = np.linspace(0.1, 1, len(symbols))
    (value,) = module.run(module.source(program, [symbol.name for symbol in symbols]), program, list(x[:, None]))
    assert value == pytest.approx(np.arange(1, len(x) + 1) @ np.exp(x) + math.pi * x[0])


@cache
def student_constant():
    return generate("loggamma((v + 1)/2) - loggamma(v/2) - log(v*pi)/2", where="v > 0")


@each_language
def test_the_header_states_what_the_code_achieves(language):
    export, v = student_constant().export(language), [1e-3, 1, 30, 1e6, 1e15, -1]
    assert (export.measured_in, export.shortfall) == (language, "")
    assert all(
        line in export.source for line in ("Formula: loggamma(", "Domain: v > 0", f"Correct digits: {export.digits}")
    )
    (values,) = target(language).run(export.source, student_constant().blueprint.program, [np.array(v)])
    expected = [
        float(plain_mpmath(student_constant().recipe.formulas[0], 50, {"v": sp.Rational(each)})) for each in v[:-1]
    ]
    assert_allclose(values, [*expected, np.nan], rtol=1e-12)


def test_code_that_falls_short_says_so():
    export = generate("sin(x**2)", where="1 < x < 10**9").export()
    assert export.digits.worst < 3
    assert "WARNING: the rewrites fall short" in export.source
    x = export.digits.worst_point["x"]
    assert abs(python.loaded(export.source)(x) / plain_mpmath("sin(x**2)", 40, {"x": sp.Rational(x)}) - 1) > 1e-3


def test_a_kernel_explains_itself():
    explanation = student_constant().explain()
    assert explanation.before.worst < 1 < 12 < explanation.after.worst
    assert "exact remainders" in repr(explanation)


@pytest.mark.parametrize(
    ("formula", "where", "x"),
    [
        ("(x + 1)**(1/3) - x**(1/3)", "x > 0", 1e15),
        ("exp(x) - 2 + exp(-x)", "-9 < x < 9", 1e-9),
        ("log(exp(x) + exp(2*x))", "x > 0", 1e4),
        ("digamma(x + 1/2) - digamma(x)", "x > 0", 1e12),
        ("log(x + sqrt(x**2 + 1))", (), -1e9),
        ("1 - tanh(x)**2", (), 30),
        ("1/sqrt(1 - x**2)", "0 < x < 1", 1 - 1e-9),
        ("sqrt(x**2 + 1)", "1 < x < 1e300", 1e200),
    ],
)
def test_measured_rewrites_alone_save_these(formula, where, x):
    expected = float(plain_mpmath(formula, 60, {"x": sp.Rational(x)}))
    assert_allclose(python.loaded(generate(formula, where=where).source())(x), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("formula", "where", "point"),
    [
        ("erf(y) - erf(x)", ["1 < x < 2", "1 < y < 2"], (1.5, 1.5 + 1e-11)),
        ("x/y - log(x/y) + z - log(z) - 2", ["x > 0", "y > 0", "z > 0"], (3, 3 + 1e-9, 1 - 1e-9)),
    ],
)
def test_measured_rewrites_in_several_variables(formula, where, point):
    expected = float(plain_mpmath(formula, 60, dict(zip("xyz", map(sp.Rational, point), strict=False))))
    assert_allclose(python.loaded(generate(formula, where=where).source())(*point), expected, rtol=1e-12)


@pytest.mark.skipif(not PRESENT["torch"], reason="torch is not installed")
@pytest.mark.parametrize(
    ("formula", "where", "points", "slopes"),
    [
        ("log(1 + exp(x))", (), [0, 800, -800], [0.5, 1, 0]),
        (
            "log(1 - exp(-x))",
            "x > 0",
            [1e-300, 1, 2, 700],
            [1e300, 1 / math.expm1(1), 1 / math.expm1(2), math.exp(-700)],
        ),
        ("Piecewise((sqrt(x), x > 0), (2*x, True))", (), [-1, 0, 4], [2, 2, 0.25]),
        ("(exp(x) - 1)/x", "-1 <= x <= 1", [0, 1e-12, 1], [0.5, 0.5, 1]),
        ("2**x*(1 + x)**x", "x >= 0", [0], [math.log(2)]),
        ("log(x) - digamma(x)", "x > 0", [10, 1e8], [-0.005166335681685746, -5.000000016666667e-17]),
    ],
)
def test_torch_gradients_are_finite_and_right_at_switches(formula, where, points, slopes):
    import torch

    x = torch.tensor(points, dtype=torch.float64, requires_grad=True)
    python.loaded(generate(formula, where=where).source("torch"))(x).sum().backward()
    assert_allclose(x.grad, slopes, rtol=1e-7)


@pytest.mark.skipif(not PRESENT["r"], reason="r is not installed")
def test_r_code_recycles_its_arguments(tmp_path):
    script = (
        generate("Piecewise((a*x, a > 0), (0, True))").source("r")
        + "cat(f(2, 1:3), f(c(-1, 1), 50000L), length(f(1, c())))"
    )
    (tmp_path / "f.R").write_text(script)
    assert subprocess.run(["Rscript", tmp_path / "f.R"], capture_output=True, text=True).stdout == "2 4 6 0 50000 0"
