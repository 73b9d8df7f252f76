import pickle
from concurrent.futures import ThreadPoolExecutor

import mpmath
import pytest
import sympy as sp
from scipy import special, stats

from closedform import InputError
from closedform.formula.errors import Undefined
from closedform.formula.functions import FUNCTIONS
from closedform.verify.plain_mpmath import plain_mpmath


@pytest.mark.parametrize(
    ("formula", "at", "expected"),
    [
        ("Integral(x*y, (x, 0, y), (y, 0, 1))", {}, sp.Rational(1, 8)),
        ("10**60*Integral(exp(-x**2)/10**60, (x, oo, -oo))", {}, -sp.sqrt(sp.pi)),
        ("Integral(exp(-x - exp(-x)), (x, -oo, oo))", {}, sp.S.One),
        ("Sum(1/n**2, (n, 1, oo))", {}, sp.pi**2 / 6),
        ("Sum(n, (n, 5, 2)) + Sum(n, (n, 3, 2))", {}, sp.Integer(-7)),
        ("Product(1 - 1/n**2, (n, 2, oo))", {}, sp.S.Half),
        ("Product(x[i], (i, 1, k))", {"x": [2, 0.1, "1/3"], "k": 3}, sp.Rational(1, 15)),
        ("Sum(a[i, j]*j, (i, 1, 2), (j, 1, 2))", {"a": [[1, 2], [3, 4]]}, sp.Integer(16)),
        ("Derivative(x[1]**2*x[2], x[1])", {"x[1]": 3, "x[2]": 5}, sp.Integer(30)),
        ("Derivative(x**3*exp(y), x, x, y)", {"x": 2, "y": 1}, 12 * sp.E),
        ("Limit((1 + 1/n)**n, n, oo)", {}, sp.E),
        ("Limit((1 - cos(x))/x**2, x, 0)", {}, sp.S.Half),
        ("Root(log(x) + 30, (x, 0, oo))", {}, sp.exp(-30)),
        ("Root(x**3 + 1000, (x, -oo, oo))", {}, sp.Integer(-10)),
        ("Root(x - 1, (x, 0, 1))", {}, sp.S.One),
        ("Piecewise((1/x, x > 0), (Max(x, 2, -1), True))", {"x": 0}, sp.Integer(2)),
        ("hyper((1, 1), (2,), -1)", {}, sp.log(2)),
        ("(-8)**(1/3)", {}, 1 + sp.sqrt(3) * sp.I),
        (sp.Subs(sp.Derivative(sp.Symbol("x") ** 2), sp.Symbol("x"), 4), {}, sp.Integer(8)),
    ],
)
def test_values(formula, at, expected):
    with mpmath.workdps(40):
        assert abs(plain_mpmath(formula, 25, at) / expected._to_mpmath(140) - 1) < 1e-24


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.signature)
def test_every_function_of_the_table_has_a_value(function):
    arguments = [sp.Rational(3, 10) if name in "yz" else 2 for name in function.parameters]
    assert mpmath.isfinite(plain_mpmath(f"{function.name}({', '.join(map(str, arguments))})", 15))


def test_functions_given_by_definition():
    assert float(plain_mpmath("dawson(3)", 15)) == pytest.approx(special.dawsn(3), rel=1e-13)
    assert float(plain_mpmath("t_quantile(0.01, 3)", 15)) == pytest.approx(stats.t.ppf(0.01, 3), rel=1e-10)


def test_threads_keep_their_own_precision_and_results_pickle():
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda digits: plain_mpmath("Integral(4/(1 + x**2), (x, 0, 1))", digits), [5, 60] * 4))
    assert mpmath.mp.dps == 15
    with mpmath.workdps(70):
        assert all(abs(pickle.loads(pickle.dumps(value)) - mpmath.pi) < 1e-59 for value in values[1::2])


def test_missing_values_and_poles():
    with pytest.raises(InputError, match=r"x\[3\]"):
        plain_mpmath("Sum(x[i], (i, 1, 3))", 15, {"x": [1, 2]})
    for pole in ("1/(x - 1)", "gamma(x - 1)"):
        with pytest.raises(Undefined):
            plain_mpmath(pole, 15, {"x": 1})
