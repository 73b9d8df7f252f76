"""SymPy's matrix expressions, in the notation that text is read into."""

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from closedform.formula.build import unevaluated
from closedform.formula.inert import MATRIX_OPERATIONS
from closedform.verify.checking.binding import mapped
from closedform.verify.checking.definitions import ENTRY

_HEADS = {
    sp.MatAdd: sp.Add,
    sp.MatMul: sp.Mul,
    sp.MatPow: sp.Pow,
    sp.Transpose: MATRIX_OPERATIONS["transpose"],
    sp.Determinant: MATRIX_OPERATIONS["det"],
    sp.Trace: MATRIX_OPERATIONS["trace"],
    sp.Identity: MATRIX_OPERATIONS["eye"],
}


def as_read(expr: sp.Basic) -> sp.Basic:
    """The same formula, in which a `MatrixSymbol` is a plain symbol that the caller must declare.

    >>> as_read(sp.Trace(sp.MatrixSymbol("A", 2, 2).T))
    trace(transpose(A))
    """
    if isinstance(expr, sp.MatrixSymbol):
        return sp.Symbol(expr.name)
    if isinstance(expr, sp.ZeroMatrix):
        return sp.S.Zero
    if isinstance(expr, sp.MatrixBase):
        return unevaluated(MATRIX_OPERATIONS["matrix"], [sp.Tuple(*map(as_read, row)) for row in expr.tolist()])
    if isinstance(expr, sp.Inverse):
        return unevaluated(MATRIX_OPERATIONS["inverse"], [as_read(expr.args[0])])
    if isinstance(expr, MatrixElement):  # SymPy counts from 0.
        return ENTRY(as_read(expr.parent), expr.i + 1, expr.j + 1)
    if type(expr) in _HEADS:
        return unevaluated(_HEADS[type(expr)], [as_read(arg) for arg in expr.args])
    return mapped(expr, as_read)
