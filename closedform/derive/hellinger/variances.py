"""Ω², the variance of a fitted distance; Γ², that of the difference of two; and the selection statistic HI."""

from functools import cache

import sympy as sp

from closedform.derive.derivation import Derivation, Step
from closedform.derive.hellinger.covariances import POPULATION, covariance_of
from closedform.derive.hellinger.distances import (
    gradient_difference,
    hellinger_distance,
    penalized_distance,
    sample_gradient,
)
from closedform.derive.hellinger.notation import (
    PENALTY,
    c,
    factored,
    g,
    i,
    in_each_case,
    j,
    k,
    m,
    n,
    over_cells,
    p,
    q,
    summed,
    when_occupied,
)

D = sp.Symbol("D")
_ONE_MODEL = (*POPULATION, q[i] >= 0)
_TWO_MODELS = (*_ONE_MODEL, g[i] >= 0)


def _delta_method(*models: tuple[str, str, str]) -> list[Step]:
    """Each model is named by its gradient in p, its gradient in the fit, and a suffix. A second one is subtracted."""
    sigma, weights, stationary = sp.MatrixSymbol("Sigma", m, m), sp.ZeroMatrix(1, m), {}
    for sign, (in_sample, in_fit, suffix) in zip((1, -1), models, strict=False):
        direct, indirect = sp.MatrixSymbol(in_sample + suffix, m, 1), sp.MatrixSymbol(in_fit + suffix, m, 1)
        jacobian, response = sp.MatrixSymbol("dq" + suffix, m, k), sp.MatrixSymbol("R" + suffix, k, m)
        weights += sign * (direct.T + sp.MatMul(indirect.T * jacobian, response))
        stationary[indirect.T * jacobian] = sp.ZeroMatrix(1, k)
    direct_only = weights.subs(stationary).doit()
    return [
        Step(
            "The error moves a distance directly and through the fit, so the variance is", weights * sigma * weights.T
        ),
        Step(
            "At an interior minimum the gradient in the fit is orthogonal to the Jacobian; on a boundary R is 0.",
            direct_only * sigma * direct_only.T,
        ),
    ]


def _tidied(term: sp.Expr) -> sp.Expr:
    """Factored, and as one case if the occupied cells' formula is right for an empty cell too."""
    cases = in_each_case(factored, term)
    occupied = when_occupied(cases)
    return occupied if occupied.xreplace({p[c]: 0}) == cases.xreplace({p[c]: 0}) else cases


def _variance_along(gradient: sp.Expr) -> sp.Expr:
    weights = gradient.xreplace({j: c})
    return covariance_of(weights, weights, lambda term, index: over_cells(_tidied(term), index))


@cache
def omega_squared() -> Derivation:
    """Ω² of (4.15), at the best-fitting q. It keeps its digits when p is close to q."""
    gradient = sample_gradient().expr
    variance = _variance_along(gradient)
    steps = (*_delta_method(("H", "J", "")), Step("H is", gradient), Step("Put in H and Σ.", variance))
    return Derivation("Ω²", variance, _ONE_MODEL, steps)


def _with_unit_totals(expr: sp.Expr) -> sp.Expr:
    expanded = expr.replace(sp.Sum, lambda term, limits: summed(sp.expand(term.xreplace({limits[0]: i})), i))
    return sp.expand(expanded.xreplace({over_cells(p[i]): 1, over_cells(q[i]): 1}))


@cache
def omega_squared_by_distance() -> Derivation:
    """Ω² when no cell has probability 0.

    >>> omega_squared_by_distance().expr
    -D**2/4 + 2*D
    """
    variance, distance = map(_with_unit_totals, (when_occupied(omega_squared().expr), hellinger_distance().expr))
    (affinity,) = distance.atoms(sp.Sum)
    (in_distance,) = sp.solve(distance.xreplace({affinity: sp.Symbol("B")}) - D, sp.Symbol("B"))
    result = sp.expand(variance.xreplace({affinity: in_distance}))
    steps = (
        Step("Expand Ω² with every cell occupied, and use that p and q add to 1.", variance),
        Step("Expand the distance D in the same way.", distance),
        Step("Eliminate the sum that is left in both.", result),
    )
    return Derivation("Ω² with no empty cell", result, (D >= 0, D <= 4), steps)


@cache
def gamma_squared() -> Derivation:
    """Γ², corrected: each model has its own response to the sample, and both drop out."""
    gradient = gradient_difference().expr
    variance = _variance_along(gradient)
    steps = (
        *_delta_method(("K", "Q", "_1"), ("K", "Q", "_2")),
        Step("The difference of the two K is", gradient),
        Step("Put in that and Σ.", variance),
    )
    return Derivation("Γ²", variance, _TWO_MODELS, steps)


@cache
def gamma_squared_estimate() -> Derivation:
    """Γ² for a sample, whose empty cells are taken to be rare and not impossible."""
    variance = gamma_squared().expr
    estimate = when_occupied(variance)
    steps = (
        Step("Γ² of the population.", variance),
        Step("An occupied cell's term is continuous as p falls to 0, so keep it in the empty cells.", estimate),
    )
    return Derivation("Estimate of Γ² over all cells", estimate, _TWO_MODELS, steps)


@cache
def selection_statistic(all_cells: bool = True) -> Derivation:
    """HI: the difference of the two fitted distances over its standard error. Negative values favour q."""
    distance = penalized_distance().expr
    difference = distance - distance.xreplace({q: g})
    variance = (gamma_squared_estimate() if all_cells else gamma_squared()).expr
    statistic = difference * sp.sqrt(n) / sp.sqrt(variance)
    steps = (
        Step("The difference of the two fitted distances.", difference),
        Step("Its variance is 1/n times", variance),
        Step("Divide by the standard error.", statistic),
    )
    return Derivation("HI" if all_cells else "HI on occupied cells", statistic, (*_TWO_MODELS, *PENALTY, n > 0), steps)
