"""Notation that is read as data and carried out later: expectations, families and matrix operations."""

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from closedform.formula.build import unevaluated

MATRIX_OPERATIONS = {
    name: sp.Function(name) for name in ("matrix", "transpose", "det", "trace", "inverse", "diag", "eye")
}


class _Inert(ExprWithLimits):
    __slots__ = ()

    def __new__(cls, function: sp.Expr, *limits: tuple[sp.Expr, ...]) -> "_Inert":
        return unevaluated(cls, [function, *(sp.Tuple(*limit) for limit in limits)])


class Expectation(_Inert):
    """`Expectation(f, (x, Gamma(a, rate=b)), ...)`: the mean of f, over the innermost variable first.

    A family is an undefined function of its name. A keyword parameter is `Tuple(Str(name), value)`.
    """

    __slots__ = ()


class Entries(_Inert):
    """`Matrix(f, (i, 1, m), (j, 1, k))`: the matrix whose entry (i, j) is f. One range gives a column."""

    __slots__ = ()
