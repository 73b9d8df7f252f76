"""The minimum distance estimator: its equations, and how it answers a small change in the sample.

W is the inverse of the distance's Hessian in the parameters, and V the inverse of the Fisher information.
"""

from functools import cache

import sympy as sp

from closedform.derive.derivation import Derivation, Step
from closedform.derive.hellinger.distances import HELLINGER_PHI, cell_term, reached_term, standardised
from closedform.derive.hellinger.notation import (
    PENALTY,
    d2q,
    dq,
    factored,
    i,
    in_each_case,
    j,
    k,
    over_cells,
    p,
    q,
    r,
    s,
    summed,
)

W, V = sp.IndexedBase("W"), sp.IndexedBase("V")
REGULAR = (p[i] >= 0, q[i] > 0, *PENALTY)


def in_parameter(term: sp.Expr, index: sp.Symbol) -> sp.Expr:
    """The chain rule: the derivative, in the parameter with this index, of a formula in q[i] and dq[i, r]."""
    through_q = in_each_case(factored, term.diff(q[i])) * dq[i, index]
    slope = sp.Dummy()
    return through_q + term.xreplace({dq[i, r]: slope}).diff(slope) * d2q[i, r, index]


@cache
def estimating_function(phi: sp.Lambda = HELLINGER_PHI) -> Derivation:
    """The derivative of the penalized distance in parameter r. It is 0 at an interior minimum."""
    distance = over_cells(reached_term(phi))
    slope = over_cells(in_parameter(distance.function, r))
    steps = (Step("The distance.", distance), Step("Differentiate in parameter r, through each q.", slope))
    return Derivation("Gradient of the distance in the parameters", slope, REGULAR, steps)


@cache
def hessian(phi: sp.Lambda = HELLINGER_PHI) -> Derivation:
    """The second derivative of the penalized distance in parameters r and s."""
    slope = estimating_function(phi).expr
    second = over_cells(in_parameter(slope.function, s))
    steps = (Step("The gradient in the parameters.", slope), Step("Differentiate in parameter s.", second))
    return Derivation("Hessian of the distance in the parameters", second, REGULAR, steps)


@cache
def fisher_information() -> Derivation:
    """The covariance of the scores of one observation.

    >>> fisher_information().expr
    Sum(dq[i, r]*dq[i, s]/q[i], (i, 1, m))
    """
    first, second = (in_parameter(sp.log(q[i]), index) for index in (r, s))
    information = over_cells(q[i] * first * second)
    steps = (
        Step("The score of an observation in cell i is the derivative of log q.", first),
        Step("Average the product of two scores over the cells.", information),
    )
    return Derivation("Fisher information", information, (q[i] > 0,), steps)


@cache
def parameter_response(phi: sp.Lambda = HELLINGER_PHI) -> Derivation:
    """R: the derivative of the fitted parameter r in p[j], whether or not the model is right."""
    slope = estimating_function(phi).expr
    mixed = in_each_case(factored, summed(slope.function.xreplace({r: s}).diff(p[j]), i))
    response = sp.Sum(-W[r, s] * mixed, (s, 1, k))
    steps = (
        Step("At an interior minimum this is 0 for every r, whatever p is.", slope),
        Step("Its derivative in the parameters is the Hessian, whose inverse is W.", hessian(phi).expr),
        Step("Its derivative in p[j], for parameter s.", mixed),
        Step("The implicit function theorem.", response),
    )
    return Derivation("Response R of the estimate to the sample", response, REGULAR, steps)


def in_scores(derivation: Derivation) -> sp.Expr:
    """The formula with dq and d2q standing for the derivatives over q. A tiny q then overflows nothing.

    >>> in_scores(fisher_information())
    Sum(dq[i, r]*dq[i, s]*q[i], (i, 1, m))
    """
    derivatives = [entry for entry in derivation.expr.atoms(sp.Indexed) if entry.base in (dq, d2q)]
    scaled = derivation.expr.xreplace({entry: q[entry.indices[0]] * entry for entry in derivatives})
    return scaled.replace(sp.Sum, lambda term, *limits: sp.Sum(in_each_case(lambda case: case, term), *limits))


def _through_model(response: sp.Sum) -> sp.Expr:
    return sp.Sum(dq[i, r] * response.function, *response.limits, (r, 1, k))


@cache
def fitted_response() -> Derivation:
    """M*: the derivative of the fitted q[i] in p[j], whether or not the model is right."""
    response = parameter_response().expr
    matrix = _through_model(response)
    steps = (Step("The response of the parameters.", response), Step("Multiply by the Jacobian.", matrix))
    return Derivation("M* under a wrong model", matrix, REGULAR, steps)


@cache
def projection() -> Derivation:
    """M of (4.11), corrected: the derivative of the fitted q[i] in p[j] when the model is right, for any φ.

    >>> projection().expr.function
    V[r, s]*dq[i, r]*dq[j, s]/q[j]
    """
    slope = cell_term().diff(q[i]) * dq[i, r]
    second = slope.diff(q[i]) * dq[i, s] + cell_term().diff(q[i]) * d2q[i, r, s]
    on_model, mixed = (standardised(each.xreplace({p[i]: q[i]})) for each in (second, slope.diff(p[i])))
    assert over_cells(on_model) == fisher_information().expr
    response = sp.Sum(-V[r, s] * mixed.xreplace({i: j, r: s}), (s, 1, k))
    steps = (
        Step("At the minimum of any φ-divergence this is 0 for every r.", over_cells(slope)),
        Step("At p = q its derivative in parameter s is the Fisher information, with inverse V.", over_cells(on_model)),
        Step("At p = q its derivative in p[i].", mixed),
        Step("The implicit function theorem gives the response of parameter r to p[j].", response),
        Step("Multiply by the Jacobian.", _through_model(response)),
    )
    return Derivation("M", _through_model(response), (q[i] > 0,), steps)
