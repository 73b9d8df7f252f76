import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose, assert_array_equal

from closedform import InputError
from closedform.derive import Derivation
from closedform.numeric import generate as generate_on
from closedform.numeric.codegen.rewrites import RULES
from closedform.verify.plain_mpmath import plain_mpmath

pytestmark = pytest.mark.filterwarnings("error")


def generate(*args, **options):
    """What these tests look at is shared by both backends, and NumPy's needs no time to compile."""
    return generate_on(*args, **{"backend": "numpy"} | options)


def standalone(kernel):
    namespace = {}
    exec(kernel.source("python"), namespace)
    return namespace["f"]


def test_arguments_broadcast_like_a_ufunc():
    kernel = generate("x**2 + y")
    assert isinstance(kernel(3, 1), float)
    assert_array_equal(kernel([[1], [2]], np.arange(6)[::2]), [[1, 3, 5], [4, 6, 8]])
    assert kernel(np.empty((0, 2)), 1).shape == (0, 2)
    assert kernel(y=1, x=3) == kernel(3, y=1) == 10
    assert generate("x - y", args=["y", "x"])(1, 5) == 4


def test_a_constant_formula_has_the_shape_of_its_arguments():
    assert generate("pi/2")() == math.pi / 2
    assert_array_equal(generate("2", args=["x"])([5, 6, 7]), [2, 2, 2])


def test_a_result_never_shares_memory_with_an_argument():
    x = np.ones(3)
    assert not np.shares_memory(generate("x")(x), x)


def test_a_large_batch_is_done_in_blocks_and_still_repaired():
    x = np.linspace(1, 2, 30_000).reshape(3000, 10)
    x[-1, -1] = 1e17
    assert_allclose(generate("w*(1/x - 1/(x + 1))")(np.arange(1, 11), x), np.arange(1, 11) / (x * (x + 1)), rtol=1e-12)


def test_outputs_share_their_subexpressions():
    kernel = generate(["erf(x*y) + 1", "2*erf(x*y)"])
    assert kernel.source().count("special.erf(") == 1
    assert kernel(0.5, 2) == pytest.approx((math.erf(1) + 1, 2 * math.erf(1)))


def test_a_matrix_goes_on_the_last_two_axes():
    x = sp.Symbol("x")
    values = generate(sp.Matrix([[x, 1, 2], [0, x**2, 1 - sp.cos(x)]]))([3, 1e-10])
    assert_allclose(values, [[[3, 1, 2], [0, 9, 1 - math.cos(3)]], [[1e-10, 1, 2], [0, 1e-20, 5e-21]]], rtol=1e-12)


def test_untaken_branches_are_silent_and_an_uncovered_point_is_nan():
    kernel = generate("Piecewise((log(x), x > 0), (oo, Eq(x, 0)), (1/x, x > -1))")
    for f in (kernel, standalone(kernel)):
        assert_array_equal(f([1, 0, -0.5, -2]), [0, np.inf, -2, np.nan])


def test_outside_the_domain_is_nan():
    kernel = generate("n*p", where=["0 < p <= 1", "n integer"])
    for f in (kernel, standalone(kernel)):
        assert_array_equal(f([2, 2, 2.5, 2], [0.5, 0, 0.5, 1]), [1, np.nan, np.nan, 2])
    assert_array_equal(generate("Sum(x[i], (i, 1, k))", where="x[i] > 0")([[1, 2], [1, -2]]), [3, np.nan])


def test_a_derivation_brings_its_conditions():
    x = sp.Symbol("x")
    kernel = generate(Derivation("square", x**2, (x > 0, sp.Contains(x, sp.S.Integers))))
    assert_array_equal(kernel([3, -3, 0.5]), [9, np.nan, np.nan])


RNG = np.random.default_rng(0)
A, X, Y = RNG.random((5, 3, 4)), RNG.random((5, 4)), RNG.random(3)


@pytest.mark.parametrize(
    ("formula", "arguments", "expected"),
    [
        ("Sum(x[i]**2, (i, 1, k))/k", {"x": X}, (X**2).mean(-1)),
        ("Product(1 + x[i], (i, 1, k))", {"x": X}, (1 + X).prod(-1)),
        ("x[i]/Sum(x[i], (i, 1, k))", {"x": X}, X / X.sum(-1, keepdims=True)),
        ("Sum(a[i, j]*x[j], (j, 1, m))", {"a": A, "x": X}, np.einsum("bij,bj->bi", A, X)),
        ("Sum(a[r, j]*y[r], (r, 1, m))", {"a": A, "y": Y}, np.einsum("brj,r->bj", A, Y)),
        ("a[j, i]", {"a": A}, A.swapaxes(-1, -2)),
        ("a[i, i]", {"a": A[..., :3]}, np.diagonal(A, 0, 1, 2)),
        ("x[i]*y[j]*t", {"x": X, "y": Y, "t": 2}, 2 * X[:, :, None] * Y),
        ("x[1] - x[4]", {"x": X}, X[:, 0] - X[:, 3]),
        ("Sum(x[i]*x[i + 1], (i, 1, 3))", {"x": X}, (X[:, 1:] * X[:, :-1]).sum(-1)),
        ("Sum(Sum(x[j]*x[i], (j, 1, i)), (i, 1, k))", {"x": X}, (X * X.cumsum(-1)).sum(-1)),
        ("Sum(j**2, (j, 1, n))", {"n": [0, 3, 10]}, [0, 14, 385]),
        ("Sum(t, (j, 2, 5)) + Product(t, (j, 1, 3))", {"t": [1, 2]}, [5, 16]),
        ("Sum(n[i], (i, 1, k))/n", {"n": 2, "n_": [1, 5]}, 3),
    ],
)
def test_indices_are_axes(formula, arguments, expected):
    kernel = generate(formula)
    assert_allclose(kernel(**arguments), expected, rtol=1e-14)
    assert_allclose(kernel.unguarded(**arguments), expected, rtol=1e-14)


def test_a_listed_limit_is_a_number_and_an_entry_beyond_the_array_is_nan():
    assert_array_equal(generate("Sum(x[i], (i, 1, k))", "x k").unguarded([1, 2, 4], [2, 3, 4]), [3, 7, np.nan])


@pytest.mark.parametrize(
    "name", ["lambda", "np", "special", "f", "t0", "batch", "float", "self", "_sum", "x'", "λ", "1", "a\nimport os", ""]
)
def test_any_name_is_safe(name):
    x, other = sp.Symbol(name), sp.Symbol("lambda_")
    kernel = generate(sp.erf(x + other) * (x + other) + other, args=[x, other])
    assert kernel(0, 1) == kernel.unguarded(0, 1) == pytest.approx(math.erf(1) + 1)
    assert kernel(**{name: 0, "lambda_": 1}) == kernel(0, 1)


def test_gradients_are_guarded_too():
    assert_allclose(generate("a*(x - sin(x)) + Abs(a)").gradient()(-2, 1e-9), [-1, -1e-18], rtol=1e-12)
    assert_allclose(generate("Derivative(loggamma(x), x, 2)")(1), math.pi**2 / 6, rtol=1e-12)


@pytest.mark.parametrize(
    ("formula", "x", "expected"),
    [
        ("Integral(exp(-x*t**2), (t, 0, oo))", [4, -1], [math.sqrt(math.pi) / 4, np.inf]),
        ("1 + Sum(x**j, (j, 1, oo))", 0.5, 2),
        ("polylog(2, x)", 1, math.pi**2 / 6),
    ],
)
def test_what_has_no_floating_point_code_is_computed_in_arb(formula, x, expected):
    assert_allclose(generate(formula)(x), expected, rtol=1e-12)


def test_a_condition_that_rounding_would_fail_is_tested_exactly():
    assert_array_equal(generate("x", "x a", where="x**2 < a**2")([1e-200, 3e-200], 2e-200), [1e-200, np.nan])


def test_a_product_that_underflows_or_overflows_on_the_way_keeps_its_digits():
    x = 10.0 ** np.arange(-300, 301, 4)
    assert_allclose(generate("x*y/(z*w) + 1/10")(3 * x, x, x, 7 * x), 0.1 + 1 / 21, rtol=1e-12)


def test_a_pickled_kernel_keeps_the_formula_as_written():
    kernel = generate("erfc(-x) + loggamma(10**7)*0", where="x < 0")
    kernel(-1)
    restored = pickle.loads(pickle.dumps(kernel))
    assert_allclose(restored([-20, 1]), [math.erfc(20), np.nan], rtol=1e-12)


def test_the_source_needs_nothing_of_ours():
    source = generate("Sum(loggamma(x[i]), (i, 1, k))").source()
    script = f"{source}\nimport sys\nassert not {{'closedform', 'sympy'}} & set(sys.modules)\nprint(f([3, 4]))"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert float(printed) == pytest.approx(math.log(12))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: generate("phi(x)", where="phi function"), "undefined function phi"),
        (lambda: generate("airyai(x)").unguarded, "airyai"),
        (lambda: generate("Integral(t*x, (t, 0, 1))").source(), "Integral"),
        (lambda: generate("Sum(x**j, (j, 0, oo))").source(), "infinite sum"),
        (lambda: generate("x", backend="gpu"), "backend"),
        (lambda: generate("A*B", where=["A matrix", "B matrix"]), r"only a name \(A, B\)"),
        (lambda: generate(sp.Trace(sp.MatrixSymbol("A", 2, 2))), "only a name"),
        (lambda: generate([]), "empty"),
        (lambda: generate("x").gradient("y"), "gradient"),
        (lambda: generate("x > 1"), "statement"),
        (lambda: generate(sp.I * sp.Symbol("x")), "real numbers"),
        (lambda: generate("z", where="z complex"), "declared complex"),
        (lambda: generate("x + y", args=["x"]), "uses y"),
        (lambda: generate("x", args=["x", "x"]), "twice"),
        (lambda: generate("x", args=3), "list names"),
        (lambda: generate("x", digits=20), "digits"),
        (lambda: generate("x[i]*Sum(x[j], (j, 1, i))"), "length or a free index"),
        (lambda: generate("x").source("fortran"), "python"),
        (lambda: generate("x + y")(1), r"each of \(x, y\)"),
        (lambda: generate("x + y")(1, x=2), r"each of \(x, y\)"),
        (lambda: generate("x + y")([1, 2], [1, 2, 3]), "cannot be used"),
        (lambda: generate("x")(1j), "real number"),
        (lambda: generate("x")("1"), "real number"),
        (lambda: generate("x[i]")(1), "indexed"),
        (lambda: generate("Sum(x[i]*y[i], (i, 1, k))")([1, 2], [1]), "different lengths"),
        (lambda: generate("Sum(j, (j, 1, n))")(1e12), "terms"),
    ],
)
def test_refusals_name_their_cause(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.__name__)
def test_each_rewrite_applies_to_its_example_and_is_an_identity(rule):
    example, where = RULES[rule]
    kernel = generate(example, "x y", where)
    assert rule.__doc__ in kernel.blueprint.rules
    points = np.random.default_rng(0).uniform(-2, 2, (2, 100))
    inside = points[:, ~np.isnan(generate("1", "x y", where)(*points))][:, :6]
    expected = [float(plain_mpmath(example, 30, {"x": sp.Rational(x), "y": sp.Rational(y)})) for x, y in inside.T]
    assert len(expected) == 6
    assert_allclose(kernel.unguarded(*inside), expected, rtol=1e-12)
