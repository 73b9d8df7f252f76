"""Vector and matrix parameters: written out, or named and of any dimension."""

from collections.abc import Callable
from typing import Any, TypeAlias

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from closedform.families.values import exact
from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_DIMENSION

Given: TypeAlias = sp.Symbol | sp.ImmutableMatrix  # A name, or the entries.
INDEX = sp.Symbol("i")


def given_array(value: Any, place: str, square: bool) -> Given:
    """A name, or a column or a square matrix of exact entries."""
    if isinstance(value, sp.MatrixSymbol | sp.IndexedBase):
        return sp.Symbol(value.name)
    if isinstance(value, str | sp.Symbol):
        if not (name := exact(value, place)).is_Symbol:
            raise InputError(f"{place} must be a name or a list, not {value!r}.")
        return name
    rows = _rows(value.tolist() if hasattr(value, "tolist") else value)
    if not 0 < len(rows) <= MAX_DIMENSION or any(len(row) != (len(rows) if square else 1) for row in rows):
        shape = "a square list of lists" if square else "a list of numbers or formulas"
        raise InputError(f"{place} must be a name or {shape}, of length 1 to {MAX_DIMENSION}.")
    return sp.ImmutableMatrix([[exact(entry, place) for entry in row] for row in rows])


def _rows(value: Any) -> list[list[Any]]:
    lists = list | tuple | sp.Tuple
    return [list(row) if isinstance(row, lists) else [row] for row in value] if isinstance(value, lists) else []


def entry(vector: Given, index: sp.Expr) -> sp.Expr:
    """Entries are counted from 1."""
    return sp.IndexedBase(vector.name)[index] if isinstance(vector, sp.Symbol) else vector[index - 1]


def total(term: Callable[[sp.Expr], sp.Expr], dimension: sp.Expr, index: sp.Symbol = INDEX) -> sp.Expr:
    """The sum of term(i) from 1 to the dimension, written out if that is a number."""
    if dimension.is_Integer:
        return sp.Add(*(term(sp.Integer(i)) for i in range(1, dimension + 1)))
    return sp.Sum(term(index), (index, 1, dimension))


def matrix(given: Given, rows: sp.Expr, columns: sp.Expr | int) -> sp.MatrixExpr:
    return sp.MatrixSymbol(given.name, rows, columns) if isinstance(given, sp.Symbol) else given


def determinant(m: sp.MatrixExpr) -> sp.Expr:
    return sp.expand(m.det(method="berkowitz")) if isinstance(m, sp.MatrixBase) else sp.Determinant(m)


def inverse(m: sp.MatrixExpr) -> sp.MatrixExpr:
    if not isinstance(m, sp.MatrixBase):
        return sp.Inverse(m)
    return m.adjugate() / determinant(m) if m.free_symbols else m.inv()


def trace(m: sp.MatrixExpr) -> sp.Expr:
    m = m.doit()
    return sp.factor(m.trace()) if isinstance(m, sp.MatrixBase) else m.rows if m.is_Identity else sp.Trace(m)


def quadratic_form(m: sp.MatrixExpr, v: sp.MatrixExpr) -> sp.Expr:
    """vᵀ m v."""
    if (v := v.doit()).is_ZeroMatrix or (isinstance(v, sp.MatrixBase) and v.is_zero_matrix):
        return sp.S.Zero
    if isinstance(m, sp.MatrixBase) and isinstance(v, sp.MatrixBase):
        return min(form := (v.T * m * v)[0, 0], sp.together(form), key=sp.count_ops)
    return MatrixElement(sp.MatMul(sp.Transpose(v), m, v), 0, 0)


def definiteness(m: sp.MatrixBase) -> list[sp.Basic]:
    """Sylvester's conditions for a symmetric matrix to be positive definite."""
    return [determinant(m[:size, :size]) > 0 for size in range(1, m.rows + 1)]
