"""Limiting covariances, each of √n times an error: Σ of the sample, Λ of the residuals, and Λ* under a wrong model."""

from collections.abc import Callable
from functools import cache

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from closedform.derive.derivation import Derivation, Step
from closedform.derive.hellinger.estimator import V
from closedform.derive.hellinger.notation import adds_to_one, c, d, dq, i, j, k, m, over_cells, p, q, r, s, summed

M, R = sp.IndexedBase("M"), sp.IndexedBase("R")
POPULATION = (p[i] >= 0, adds_to_one(p))


@cache
def multinomial_covariance() -> Derivation:
    """Σ of (4.10).

    >>> multinomial_covariance().expr
    KroneckerDelta(i, j)*p[i] - p[i]*p[j]
    """
    first, second = sp.KroneckerDelta(c, i), sp.KroneckerDelta(c, j)
    moments = p[c] * first * second, p[c] * first, p[c] * second
    definition, covariance = (
        total(moments[0], c) - total(moments[1], c) * total(moments[2], c) for total in (over_cells, summed)
    )
    steps = (
        Step("An observation falls in cell c with probability p[c]. The covariance of two indicators:", definition),
        Step("Carry out the sums.", covariance),
    )
    return Derivation("Σ", covariance, POPULATION, steps)


def covariance_of(first: sp.Expr, second: sp.Expr, total: Callable[[sp.Expr, sp.Symbol], sp.Expr] = summed) -> sp.Expr:
    """aᵀ Σ b as single sums, for vectors a and b with index c. `total` takes each of those sums."""
    a, b = sp.IndexedBase("a"), sp.IndexedBase("b")
    form = summed(a[c] * summed(multinomial_covariance().expr.xreplace({i: c, j: d}) * b[d], d), c)
    return form.replace(
        sp.Sum, lambda term, limits: total(term.xreplace({limits[0]: c}).xreplace({a[c]: first, b[c]: second}), c)
    )


@cache
def residual_covariance() -> Derivation:
    """Λ of Theorem 4.3, with the corrected M. V is the inverse of the Fisher information."""
    jacobian, inverse, vector = sp.MatrixSymbol("dq", m, k), sp.MatrixSymbol("V", k, k), sp.MatrixSymbol("q", m, 1)
    diagonal, sigma = sp.MatrixSymbol("Q", m, m), sp.MatrixSymbol("Sigma", m, m)
    projection = jacobian * inverse * jacobian.T * diagonal.I
    transposed = projection.T.xreplace({inverse.T: inverse}).subs(diagonal.T, diagonal)
    four_terms = sigma - sigma * transposed - projection * sigma + projection * sigma * transposed
    corrections = (four_terms - sigma).doit().subs(sigma, diagonal - vector * vector.T).doit().expand()
    centred = _using(corrections, jacobian.T * diagonal.I * vector, sp.ZeroMatrix(k, 1))
    centred = _using(centred, vector.T * diagonal.I * jacobian, sp.ZeroMatrix(1, k))
    reduced = _using(centred, jacobian.T * diagonal.I * jacobian, inverse.I)
    entry = multinomial_covariance().expr.xreplace({p: q}) + _entry(reduced, {jacobian: dq, inverse: V})
    steps = (
        Step("The residual is (1 - M) times the sample's error. With Q = diag(q), its covariance is", four_terms),
        Step("Put Σ = Q - qqᵀ in the last three terms, and expand.", sigma + corrections),
        Step("The probabilities add to 1, so each column of the Jacobian adds to 0.", sigma + centred),
        Step("dqᵀ Q⁻¹ dq is the Fisher information, the inverse of V.", sigma + reduced),
        Step("Entry (i, j).", entry),
    )
    return Derivation("Λ", entry, (q[i] > 0, adds_to_one(q)), steps)


def _using(expr: sp.MatrixExpr, run: sp.MatMul, value: sp.MatrixExpr) -> sp.MatrixExpr:
    """A sum of matrix products, with `value` in place of a run of factors."""

    def shortened(product: sp.MatMul) -> sp.MatrixExpr:
        for start in range(len(product.args)):
            if product.args[start : start + len(run.args)] == run.args:
                return sp.MatMul(*product.args[:start], value, *product.args[start + len(run.args) :])
        return product

    return expr.replace(lambda part: isinstance(part, sp.MatMul), shortened).doit()


def _entry(matrix: sp.MatrixExpr, arrays: dict[sp.MatrixSymbol, sp.IndexedBase]) -> sp.Expr:
    """Entry (i, j) of a product that contracts over parameters, with indices that count from 1."""
    entry = matrix[i, j].replace(MatrixElement, lambda parent, row, column: arrays[parent][row, column])
    (total,) = entry.atoms(sp.Sum)
    renamed = total.function.xreplace(dict(zip(total.variables, (r, s), strict=True)))
    return entry.xreplace({total: sp.Sum(renamed, (r, 1, k), (s, 1, k))})


@cache
def joint_covariance(row: int, column: int) -> Derivation:
    """A block of Λ* in (A2): 1 is the sample and 2 the fit, whose response M[i, j] to the sample is M*.

    >>> joint_covariance(1, 2).expr
    M[j, i]*p[i] - p[i]*Sum(M[j, c]*p[c], (c, 1, m))
    """
    rows = {1: sp.KroneckerDelta, 2: lambda index, cell: M[index, cell]}
    return _linear_covariance(f"Λ*, block {row}{column}", rows[row](i, c), rows[column](j, c))


@cache
def parameter_covariance() -> Derivation:
    """The covariance of the estimates r and s, whether or not the model is right, from their response R."""
    return _linear_covariance("Covariance of the estimate", R[r, c], R[s, c])


def _linear_covariance(name: str, first: sp.Expr, second: sp.Expr) -> Derivation:
    sigma = multinomial_covariance().expr.xreplace({i: c, j: d})
    definition = over_cells(over_cells(first * sigma * second.xreplace({c: d}), d), c)
    covariance = covariance_of(first, second)
    steps = (
        Step("To first order both are linear in the sample's error, whose covariance is Σ.", definition),
        Step("Carry out the sums that hold a Kronecker delta.", covariance),
    )
    return Derivation(name, covariance, POPULATION, steps)
