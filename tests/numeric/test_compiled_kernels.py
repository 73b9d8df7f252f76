import math
import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from closedform import InputError, read
from closedform.numeric import generate
from closedform.numeric.codegen import last_resort, store
from closedform.numeric.codegen.native import compiler, vectorised

pytestmark = [pytest.mark.skipif(not compiler.command(), reason="no C compiler"), pytest.mark.filterwarnings("error")]
RNG = np.random.default_rng(0)


def by_mpmath(formula, x):
    function = sp.lambdify(sp.Symbol("x"), read(formula), "mpmath")
    with mpmath.workdps(60):
        return [float(function(mpmath.mpf(each))) for each in x]


def test_every_layout_of_arguments_on_several_threads(monkeypatch):
    monkeypatch.setenv("CLOSEDFORM_THREADS", "3")
    kernel, x = generate("w*(1/x - 1/(x + 1))", where="x > 0"), 10 ** RNG.uniform(-3, 9, (3001, 35))
    assert kernel.backend == "c"
    layouts = [
        (2, x),
        (x[0], x),
        (x[:, :1], x),
        (x.T, x.T),
        (3, x[::-2, 4]),
        (np.arange(5), [1, 2, 3, 4, 5]),
        (1, x[:0]),
    ]
    for w, values in [*layouts, (np.float32(2), x[0].astype(">f8"))]:
        assert_allclose(kernel(w, values), w / (np.array(values) * (np.array(values) + 1)), rtol=1e-12)
    assert_allclose(
        [kernel(1, 1e8), kernel(x=1e200, w=1e200), kernel(1, -1)], [1 / (1e16 + 1e8), 1e-200, np.nan], rtol=1e-12
    )
    assert type(kernel(1, 1)) is np.float64
    assert pickle.loads(pickle.dumps(kernel))(1, 1) == 0.5
    with pytest.raises(InputError, match="real number"):
        kernel(1, 10**400)


FUNCTIONS = ["loggamma(x)", "digamma(x)", "exp(x)", "expm1(-x)", "log(x)", "log1p(x)", "sqrt(x)", "x**x", "gamma(x)"]


@pytest.mark.parametrize("backend", ["c", "numpy"])
def test_the_second_try_settles_cancellation_without_arb(backend, monkeypatch):
    monkeypatch.setattr(last_resort, "_recomputed", None)
    formulas = [
        f"{f.replace('(x', '(1.00000001*x').replace('(-x', '(-1.00000001*x').replace('**x', '**(1.00000001*x)')} - {f}"
        for f in FUNCTIONS
    ]
    x = np.r_[RNG.uniform(0.01, 20, 60), 0.5, 1.5, 7.5, 15.5]
    kernel = generate(formulas, where="x > 0", backend=backend)
    for formula, values in zip(formulas, kernel(np.tile(x, 3)), strict=True):
        assert_allclose(values[: len(x)], by_mpmath(formula, x), rtol=1e-12, err_msg=formula)


@pytest.mark.parametrize("processor", [None, "x86-64"])
def test_the_first_try_is_as_accurate_as_its_bound_assumes(processor, monkeypatch):
    if processor and "-march=native" in vectorised.options():
        monkeypatch.setattr(vectorised, "options", lambda: [*vectorised.OPTIONS, f"-march={processor}"])
        monkeypatch.setattr(vectorised, "vector_functions", frozenset)
    formulas = ["loggamma(x)", "digamma(x)", "exp(-x)", "besseli(0, x)*exp(-Abs(x))", "besseli(1, x)*exp(-Abs(x))"]
    formulas += ["log(x)", "polygamma(1, x)", "erf(x)", "Max(sin(x), cos(x))", "floor(x)*sign(x - 3)"]
    x = np.r_[RNG.uniform(0, 25, 80), 10 ** RNG.uniform(-12, 2.7, 40)]
    monkeypatch.setattr(store, "installation", lambda: None)  # A stored kernel would bring its own options.
    kernel = generate(formulas, digits=1)
    edges = np.array([5e-324, 1e-310, 1.7e308, 1, 0, -1, np.inf, np.nan])
    with np.errstate(all="ignore"):
        expected = np.log(edges), np.where(edges < 1, -np.log(edges), special.loggamma(edges))
    assert_allclose(generate(["log(x)", "loggamma(x)"]).unguarded(edges), expected, rtol=1e-15)
    for formula, values in zip(formulas, kernel(x), strict=True):
        assert_allclose(values, by_mpmath(formula, x), rtol=16 * 2**-53, atol=8 * 2**-53 * ("gamma" in formula))


def test_sums_free_indices_and_matrices_run_in_lanes():
    p, t = 1e9 + RNG.integers(0, 9, (13, 4)), RNG.random(13)
    spread, centred = "Sum(p[i]**2, (i, 1, k)) - Sum(p[i], (i, 1, k))**2/k", "p[i] - Sum(p[j], (j, 1, k))/k"
    matrix = sp.Matrix([[sp.Symbol("t"), 1], [2, read("1 - cos(t/10**9)")]])
    kernel = generate([spread, centred, matrix], where="p[i] > 0", backend="c")
    values = kernel(p, t)
    assert_allclose(values[0], 4 * (p - 1e9).var(-1), rtol=1e-12)
    assert_allclose(values[1], p - p.mean(-1, keepdims=True), rtol=1e-12)
    assert_allclose(values[2], [[[each, 1], [2, each**2 / 2e18]] for each in t], rtol=1e-12)
    assert_array_equal(kernel([1, -1], 0)[1], [np.nan, np.nan])


def test_compiled_code_refuses_what_numpy_code_does():
    kernel = generate("Sum(x[i]*y[i], (i, 1, k))").unguarded
    assert kernel(y=np.array([1, 2], object), x=np.ma.array([3, 4])) == 11
    for x, y, message in [([1, 2], [1], "different lengths"), (np.ones(1) * 1j, [1], "real number"), (1, 1, "indexed")]:
        with pytest.raises(InputError, match=message):
            kernel(np.asarray(x), np.asarray(y))


def test_a_formula_that_would_take_long_to_compile_runs_on_numpy(monkeypatch):
    monkeypatch.setattr(store, "installation", lambda: None)
    monkeypatch.setattr(vectorised, "MOST_LINES", 5)
    kernel = generate("sin(x)*exp(x)")
    assert (kernel.backend, kernel(1)) == ("numpy", pytest.approx(math.sin(1) * math.e))


def test_without_a_working_compiler_numpy_keeps_the_digits(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    kernel = generate("1 - cos(x)")
    assert (kernel.backend, kernel(1e-9)) == ("numpy", pytest.approx(5e-19, rel=1e-12, abs=0))
    with pytest.raises(InputError, match="No C compiler"):
        generate("x", backend="c")(1)
    monkeypatch.setenv("CC", "false")
    with pytest.warns(RuntimeWarning, match="runs on NumPy"):
        assert generate("exp(x)")(1) == pytest.approx(math.e)
