"""The paper's symbols, and the algebra of sums over a symbolic number of cells.

Cell i of m has probability p[i] in the sample or population, q[i] in the model and g[i] in a rival model. The model has
k parameters; dq[i, r] and d2q[i, r, s] are the first and second derivatives of q[i] in them.
"""

from collections.abc import Callable

import sympy as sp

p, q, g, dq, d2q = map(sp.IndexedBase, ("p", "q", "g", "dq", "d2q"))
i, j, c, d, r, s, m, k, h, n = sp.symbols("i j c d r s m k h n")

OCCUPIED = p[i] > 0
PROBABILITIES = (p[i] >= 0, q[i] >= 0)
PENALTY = (h > 0,)


def over_cells(term: sp.Expr, index: sp.Symbol = i) -> sp.Expr:
    return sp.Sum(term, (index, 1, m))


def adds_to_one(vector: sp.IndexedBase) -> sp.Basic:
    return sp.Eq(over_cells(vector[i]), 1)


def summed(term: sp.Expr, index: sp.Symbol) -> sp.Expr:
    """The sum over cells, taken term by term, with constant factors outside and Kronecker deltas carried out.

    >>> summed(p[c] * (sp.KroneckerDelta(c, j) - q[j]), c)
    p[j] - q[j]*Sum(p[c], (c, 1, m))
    """
    return sp.Add(*(_summed_product(part, index) for part in sp.Add.make_args(sp.expand_mul(term, deep=False))))


def _summed_product(term: sp.Expr, index: sp.Symbol) -> sp.Expr:
    for delta in sorted(term.atoms(sp.KroneckerDelta), key=str):
        if index in delta.args and term.xreplace({delta: 0}) == 0:
            (other,) = set(delta.args) - {index}
            return term.xreplace({index: other})
    factors = sp.Mul.make_args(term)
    varying = sp.Mul(*(factor for factor in factors if index in factor.free_symbols))
    return sp.Mul(*(factor for factor in factors if index not in factor.free_symbols)) * over_cells(varying, index)


def in_each_case(operation: Callable[[sp.Expr], sp.Expr], expr: sp.Expr) -> sp.Expr:
    """The operation applied to each branch, once the choice between branches is moved outermost."""
    folded = sp.piecewise_fold(expr)
    if isinstance(folded, sp.Piecewise):
        return sp.Piecewise(*((operation(value), condition) for value, condition in folded.args))
    return operation(folded)


def factored(expr: sp.Expr) -> sp.Expr:
    """The formula factored as a rational function of the square roots of the probabilities.

    >>> factored(p[i] - 2 * q[i] * sp.sqrt(p[i] / q[i]) + q[i])
    (sqrt(p[i]) - sqrt(q[i]))**2
    """
    entries = sorted((entry for entry in expr.atoms(sp.Indexed) if entry.base in (p, q, g)), key=str)
    roots = {entry: sp.Symbol(f"√{entry}", positive=True) for entry in entries}
    rational = expr.xreplace({entry: root**2 for entry, root in roots.items()})
    # With other powers the polynomial's degree is their denominator, which may be 10^16.
    rational = sp.factor(rational) if rational.is_rational_function() else sp.expand(rational)
    return rational.xreplace({root: sp.sqrt(entry) for entry, root in roots.items()})


def expanded(expr: sp.Expr) -> sp.Expr:
    """The formula multiplied out, with powers and logarithms split as they may be for positive probabilities."""
    positive = {entry: sp.Dummy(positive=True) for entry in (p[i], q[i])}
    return sp.expand(expr.xreplace(positive)).xreplace({new: old for old, new in positive.items()})


def when_occupied(expr: sp.Expr) -> sp.Expr:
    """The formula where every p is positive."""
    return expr.xreplace({test: sp.true for test in expr.atoms(sp.StrictGreaterThan) if test.has(p)})


def when_empty(expr: sp.Expr) -> sp.Expr:
    """The formula of a cell with p[i] = 0."""
    return expr.xreplace({OCCUPIED: sp.false}).xreplace({p[i]: 0})
