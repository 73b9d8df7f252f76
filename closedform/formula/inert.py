"""Notation that is read as data and carried out later: expectations, families and matrix operations."""

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

MATRIX_OPERATIONS = {
    name: sp.Function(name) for name in ("matrix", "transpose", "det", "trace", "inverse", "diag", "eye")
}


class Expectation(ExprWithLimits):
    """`Expectation(f, (x, Gamma(a, rate=b)), ...)`: the mean of f over independent variables.

    A family is an undefined function of its name. A keyword parameter is `Tuple(Str(name), value)`.
    """

    __slots__ = ()

    def __new__(cls, function: sp.Expr, *laws: tuple[sp.Symbol, sp.Expr]) -> "Expectation":
        mean = sp.Expr.__new__(cls, function, *(sp.Tuple(*law) for law in laws))
        mean.is_commutative = True
        return mean
