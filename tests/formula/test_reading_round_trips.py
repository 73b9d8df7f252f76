"""Random formulas, written by our printers and by SymPy's, must keep their value when they are read."""

import cmath
import random

import pytest
import sympy as sp

from closedform import InputError, read
from closedform.formula.build import unevaluated
from closedform.formula.printing import latex, text

NAMES = ["a", "b", "x", "y", "lambda", "mu_0", "sigma", "d", "f", "xbar"]
POINT = {name: 0.3 + 0.17 * place for place, name in enumerate(NAMES)}
FUNCTIONS = {
    sp.sin: cmath.sin,
    sp.cos: cmath.cos,
    sp.exp: cmath.exp,
    sp.log: cmath.log,
    sp.Abs: abs,
    sp.tanh: cmath.tanh,
}


def tree(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        number = sp.Rational(rng.choice([-3, -1, 1, 2, 5, 12]), rng.choice([1, 1, 2, 7]))
        return rng.choice([number, sp.pi, *[sp.Symbol(rng.choice(NAMES))] * 4])
    head = rng.choice([sp.Add, sp.Add, sp.Mul, sp.Mul, sp.Mul, sp.Pow, sp.Pow, rng.choice(list(FUNCTIONS))])
    if head is sp.Pow:
        exponents = [sp.Rational(text) for text in ("-1", "-1", "2", "-2", "1/2", "-1/2", "3/2")]
        return unevaluated(head, [tree(rng, depth - 1), rng.choice([*exponents, sp.Symbol("a") + 1, sp.Symbol("b")])])
    return unevaluated(head, [tree(rng, depth - 1) for _ in range(1 if head in FUNCTIONS else rng.randint(2, 3))])


def value(expr):
    """In floating point, which raises ArithmeticError or ValueError unless every step is real and finite."""
    if not expr.args:
        return POINT[expr.name.replace("_{0}", "_0")] if expr.is_Symbol else float(expr)
    args = [value(arg) for arg in expr.args]
    if expr.is_Add:
        return sum(args)
    result = sp.prod(args) if expr.is_Mul else args[0] ** args[1] if expr.is_Pow else FUNCTIONS[expr.func](*args)
    if complex(result).imag or abs(result) > 1e6:
        raise ValueError("not a moderate real number")
    return complex(result).real


def formulas(seed, count, evaluate=False):
    rng = random.Random(seed)
    while count:
        expr = tree(rng, 3)
        try:
            value(expr)
            expr = expr.doit() if evaluate else expr
            expected = value(expr)
        except (ArithmeticError, ValueError, KeyError, TypeError):
            continue
        count -= 1
        yield expr, pytest.approx(expected, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("evaluate", [False, True])
def test_our_text_reads_back(evaluate):
    for expr, expected in formulas(1, 300, evaluate):
        assert value(read(text(expr))) == expected, text(expr)


@pytest.mark.parametrize("evaluate", [False, True])
def test_our_latex_reads_back(evaluate):
    for expr, expected in formulas(2, 300, evaluate):
        assert value(read(f"${latex(expr)}$")) == expected, latex(expr)


def test_sympys_text_reads_back():
    for expr, expected in formulas(3, 200, evaluate=True):
        assert value(read(str(expr), "E constant")) == expected, str(expr)


@pytest.mark.parametrize("style", [{}, {"fold_short_frac": True}, {"fold_func_brackets": True}, {"mul_symbol": "dot"}])
def test_sympys_latex_is_read_right_or_refused(style):
    refused = 0
    for expr, expected in formulas(4, 200, evaluate=True):
        source = f"${sp.latex(expr, **style)}$"
        try:
            reading = read(source)
        except InputError:
            refused += 1
        else:
            assert value(reading) == expected, source
    assert refused < 40
