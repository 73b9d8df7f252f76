"""Matrices of a known size, whose entries are formulas that nothing has evaluated."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import TypeAlias

import sympy as sp

from closedform.formula.build import unevaluated
from closedform.formula.errors import InputError, Undecided
from closedform.formula.inert import MATRIX_OPERATIONS, Entries

LARGEST_DETERMINANT = 6  # Written out, a determinant grows like the factorial of its size.
LARGEST_POWER = 12


class Unsupported(Undecided):
    """An operation on matrices that is not worked out. That it holds for 1x1 ones shows nothing."""


@dataclass(frozen=True)
class Grid:
    rows: tuple[tuple[sp.Expr, ...], ...]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    def __str__(self) -> str:
        return "a {}x{} matrix".format(*self.shape) if self.shape != (1, 1) else "a number"


Value: TypeAlias = Grid | sp.Basic  # A 1x1 matrix is always a scalar.


def is_matrix(node: sp.Basic, declared: Collection[str] = ()) -> bool:
    """Whether the node as read is a declared matrix, or builds or works on one."""
    named = isinstance(node, sp.Symbol) and node.name in declared
    return named or isinstance(node, Entries) or node.func in MATRIX_OPERATIONS.values()


def tabulated(height: int, width: int, entry: Callable[[int, int], sp.Expr]) -> Value:
    rows = tuple(tuple(entry(i, j) for j in range(width)) for i in range(height))
    return rows[0][0] if (height, width) == (1, 1) else Grid(rows)


def grid(value: Value) -> Grid:
    return value if isinstance(value, Grid) else Grid(((value,),))


def entrywise(change: Callable[[sp.Expr], sp.Expr], value: Value) -> Value:
    return tabulated(*grid(value).shape, lambda i, j: change(grid(value).rows[i][j]))


def added(terms: Iterable[sp.Expr]) -> sp.Expr:
    return unevaluated(sp.Add, [term for term in terms if term is not sp.S.Zero])


def multiplied(*factors: sp.Expr) -> sp.Expr:
    if any(factor is sp.S.Zero for factor in factors):
        return sp.S.Zero
    return unevaluated(sp.Mul, [factor for factor in factors if factor is not sp.S.One])


def conformed(values: Sequence[Value], purpose: str) -> list[Grid]:
    """The values as matrices of one shape. The number 0 stands for the zero matrix."""
    first = next((grid(value) for value in values if value != 0), grid(sp.S.Zero))
    grids = [grid(entrywise(lambda _: sp.S.Zero, first) if value == 0 else value) for value in values]
    for other in grids:
        if other.shape != first.shape:
            raise InputError(f"The shapes do not conform: cannot {purpose} {first} and {other}.")
    return grids


def total(*terms: Value) -> Value:
    grids = conformed(terms, "add")
    return tabulated(*grids[0].shape, lambda i, j: added(term.rows[i][j] for term in grids))


def product(*factors: Value) -> Value:
    return reduce(_times, factors)


def _times(left: Value, right: Value) -> Value:
    if not isinstance(left, Grid):
        return entrywise(lambda entry: multiplied(left, entry), right)
    if not isinstance(right, Grid):
        return _times(right, left)
    if left.shape[1] != right.shape[0]:
        raise InputError(f"The shapes do not conform: cannot multiply {left} by {right}.")
    columns = list(zip(*right.rows, strict=True))
    return tabulated(len(left.rows), len(columns), lambda i, j: added(map(multiplied, left.rows[i], columns[j])))


def transpose(value: Value) -> Value:
    return tabulated(*grid(value).shape[::-1], lambda i, j: grid(value).rows[j][i])


def side_by_side(columns: Sequence[Value]) -> Value:
    grids = conformed(columns, "put side by side")
    return tabulated(len(grids[0].rows), len(grids), lambda i, j: grids[j].rows[i][0])


def diag(*parts: Value) -> Value:
    """The diagonal matrix with the given numbers, or the entries of the given vectors."""
    if any(min(grid(part).shape) > 1 for part in parts):
        raise InputError("diag takes numbers or a vector.")
    entries = [entry for part in parts for row in grid(part).rows for entry in row]
    return tabulated(len(entries), len(entries), lambda i, j: entries[i] if i == j else sp.S.Zero)


def _square(value: Value, purpose: str) -> tuple[tuple[sp.Expr, ...], ...]:
    height, width = grid(value).shape
    if height != width:
        raise InputError(f"The shapes do not conform: {value} has no {purpose}.")
    return grid(value).rows


def _is_diagonal(rows: Sequence[Sequence[sp.Expr]]) -> bool:
    return all(entry == 0 for i, row in enumerate(rows) for j, entry in enumerate(row) if i != j)


def trace(value: Value) -> sp.Expr:
    return added(row[i] for i, row in enumerate(_square(value, "trace")))


def _minors(value: Value, purpose: str) -> Callable[[tuple[int, ...], tuple[int, ...]], sp.Expr]:
    """The determinant of the chosen rows and columns, by Laplace's expansion, which never divides."""
    entries = _square(value, purpose)
    if len(entries) > LARGEST_DETERMINANT:
        raise Undecided(f"the {purpose} of {value} is too large to write out")

    @cache
    def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> sp.Expr:
        if not rows:
            return sp.S.One
        return added(
            multiplied(_sign(place), entries[rows[0]][column], minor(rows[1:], _without(columns, column)))
            for place, column in enumerate(columns)
        )

    return minor


def _sign(place: int) -> sp.Integer:
    return sp.Integer((-1) ** place)


def _without(indices: tuple[int, ...], index: int) -> tuple[int, ...]:
    return tuple(other for other in indices if other != index)


def det(value: Value) -> sp.Expr:
    """The determinant.

    >>> det(Grid((sp.symbols("a b"), sp.symbols("c d"))))
    a*d - b*c
    """
    return leading_minors(value)[-1]


def leading_minors(value: Value) -> list[sp.Expr]:
    minor = _minors(value, "determinant")
    return [minor(tuple(range(size + 1)), tuple(range(size + 1))) for size in range(len(grid(value).rows))]


def inverse(value: Value) -> Value:
    return power(value, sp.S.NegativeOne)


def power(base: Value, exponent: sp.Expr) -> Value:
    """A whole power of a square matrix, or any power of a diagonal one."""
    rows = _square(base, "powers")
    if _is_diagonal(rows):
        return diag(*(unevaluated(sp.Pow, [row[i], exponent]) for i, row in enumerate(rows)))
    if not exponent.is_Integer or abs(exponent) > LARGEST_POWER:
        failure = Undecided if exponent.is_Integer else Unsupported
        raise failure(f"only whole powers up to {LARGEST_POWER} of a full matrix are worked out")
    factor = _adjugate_over_determinant(base) if exponent < 0 else base
    return product(diag(*[sp.S.One] * len(rows)), *[factor] * abs(int(exponent)))


def _adjugate_over_determinant(value: Value) -> Value:
    minor, every = _minors(value, "inverse"), tuple(range(len(grid(value).rows)))
    reciprocal = unevaluated(sp.Pow, [minor(every, every), sp.S.NegativeOne])

    def entry(i: int, j: int) -> sp.Expr:
        return multiplied(_sign(i + j), minor(_without(every, j), _without(every, i)), reciprocal)

    return tabulated(len(every), len(every), entry)


OPERATIONS: dict[str, Callable[..., Value]] = {
    "transpose": transpose,
    "det": det,
    "trace": trace,
    "inverse": inverse,
    "diag": diag,
}
