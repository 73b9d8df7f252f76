"""φ-divergences, the Hellinger and penalized Hellinger distances, and their gradients H, J, K and Q."""

from functools import cache

import sympy as sp

from closedform.derive.derivation import Derivation, Step
from closedform.derive.hellinger.notation import (
    OCCUPIED,
    PENALTY,
    PROBABILITIES,
    expanded,
    factored,
    g,
    h,
    i,
    in_each_case,
    j,
    n,
    over_cells,
    p,
    q,
    summed,
    when_empty,
)

_x = sp.Symbol("x", positive=True)
PHI = sp.Function("phi")
HELLINGER_PHI = sp.Lambda(_x, -4 * (sp.sqrt(_x) - (_x + 1) / 2))
LIKELIHOOD_PHI = sp.Lambda(_x, _x * sp.log(_x) - _x + 1)


def cell_term(phi: sp.Lambda = PHI) -> sp.Expr:
    """One cell's share of the φ-divergence (3.2), where both of its probabilities are positive."""
    return q[i] * phi(p[i] / q[i])


def standardised(expr: sp.Expr) -> sp.Expr:
    """The formula with φ(1) = φ'(1) = 0 and φ''(1) = 1, which the paper asks of every φ."""
    jet = sp.Lambda(_x, (_x - 1) ** 2 / 2)
    return expr.replace(PHI, jet).doit(deep=True)


def _limit(expr: sp.Expr, point: sp.Expr) -> sp.Expr:
    return sp.Limit(expr, _x, point) if expr.has(PHI) else sp.limit(expr, _x, point)


@cache
def phi_divergence(phi: sp.Lambda = PHI, name: str = "φ-divergence") -> Derivation:
    """Σ q φ(p/q), continued to cells where p or q is 0. With no argument, φ is any function.

    >>> phi_divergence(sp.Lambda(_x, (_x - 1) ** 2 / 2)).expr.function.args[2]
    (oo*p[i], p[i] > 0)
    """
    by_ratio = cell_term(phi).xreplace({q[i]: p[i] / _x})
    unreached = p[i] * _limit(sp.cancel(by_ratio / p[i]), sp.oo)
    empty = q[i] * _limit(cell_term(phi).xreplace({p[i]: q[i] * _x}) / q[i], 0)
    cases = (cell_term(phi), OCCUPIED & (q[i] > 0)), (empty, q[i] > 0), (unreached, OCCUPIED), (0, True)
    steps = (
        Step("The definition (3.2), for positive probabilities.", over_cells(cell_term(phi))),
        Step("Write a cell's term with x = p/q in place of q.", by_ratio),
        Step("Where q is 0, take the limit as x grows. The factor p stays.", unreached),
        Step("Where p is 0, take the limit as x falls to 0.", empty),
    )
    return Derivation(name, over_cells(sp.Piecewise(*cases)), PROBABILITIES + ("phi function",) * (phi is PHI), steps)


@cache
def phi_gradient(vector: sp.IndexedBase) -> Derivation:
    """The derivative of any φ-divergence in p[j] or q[j]."""
    name = f"Gradient of a φ-divergence in {vector}"
    return _gradient(name, over_cells(cell_term()), vector, (p[i] > 0, q[i] > 0, "phi function"))


@cache
def local_form() -> Derivation:
    """To second order about p = q, 2n times any φ-divergence is Pearson's statistic: hence the χ² limits."""
    gap = sp.Symbol("delta")
    term = cell_term().xreplace({p[i]: q[i] + gap})
    taylor = sum(term.diff(gap, order).subs(gap, 0) * gap**order / sp.factorial(order) for order in range(3))
    quadratic = standardised(taylor)
    steps = (
        Step("A cell's term, with p = q + δ.", term),
        Step("Expand to second order in δ.", taylor),
        Step("Use φ(1) = φ'(1) = 0 and φ''(1) = 1.", quadratic),
    )
    statistic = n * over_cells(2 * quadratic.xreplace({gap: p[i] - q[i]}))
    return Derivation("2nD to second order", statistic, (p[i] >= 0, q[i] > 0), steps)


@cache
def hellinger_distance() -> Derivation:
    """Equation (3.4), from φ₁.

    >>> hellinger_distance().expr
    Sum(2*(sqrt(p[i]) - sqrt(q[i]))**2, (i, 1, m))
    """
    general = phi_divergence(HELLINGER_PHI).expr
    inside, empty, unreached, _ = (value for value, _ in general.function.args)
    term = factored(inside)
    assert (term.xreplace({p[i]: 0}), term.xreplace({q[i]: 0})) == (empty, unreached)
    steps = (
        Step("The φ-divergence with φ₁(x) = -4(√x - (x + 1)/2), and its limits at zero probabilities.", general),
        Step("Factor the term in √p and √q. It takes the limits' values at p = 0 and at q = 0.", term),
    )
    return Derivation("Hellinger distance", over_cells(term), PROBABILITIES, steps, general)


@cache
def penalized_distance() -> Derivation:
    """Equation (3.8), with the penalty on the empty cells.

    >>> penalized_distance().expr.function
    Piecewise((2*(sqrt(p[i]) - sqrt(q[i]))**2, p[i] > 0), (2*h*q[i], True))
    """
    term = hellinger_distance().expr.function
    penalized = over_cells(sp.Piecewise((term, OCCUPIED), (h * when_empty(term), True)))
    steps = (
        Step("The Hellinger distance.", over_cells(term)),
        Step("An empty cell's term.", when_empty(term)),
        Step("Weight the empty cells' terms by h.", penalized),
    )
    return Derivation("Penalized Hellinger distance", penalized, PROBABILITIES + PENALTY, steps)


@cache
def penalized_divergence(phi: sp.Lambda = HELLINGER_PHI) -> Derivation:
    """Any φ-divergence with its empty cells weighted by h.

    >>> penalized_divergence(LIKELIHOOD_PHI).expr.function.args[-1]
    (h*q[i], True)
    """
    if phi == HELLINGER_PHI:
        return penalized_distance()
    general, term = over_cells(cell_term(phi)), expanded(cell_term(phi))
    unreached, empty = p[i] * _termwise_limit(phi(_x) / _x, sp.oo), q[i] * _termwise_limit(phi(_x), 0)
    cases = (term, OCCUPIED & (q[i] > 0)), (unreached, OCCUPIED), (h * empty, True)
    penalized = over_cells(sp.Piecewise(*cases))
    steps = (Step("The φ-divergence.", general), Step("Weight the empty cells' terms by h.", penalized))
    return Derivation("Penalized φ-divergence", penalized, PROBABILITIES + PENALTY, steps)


def _termwise_limit(expr: sp.Expr, point: sp.Expr) -> sp.Expr:
    """SymPy's limit of a whole sum expands it in series, which never ends for a power such as 0.123456."""
    total = sp.Add(*(sp.limit(term, _x, point) for term in sp.Add.make_args(sp.expand(expr))))
    return sp.limit(expr, _x, point) if total.has(sp.nan) else total


def reached_term(phi: sp.Lambda) -> sp.Expr:
    """A cell's term of the penalized divergence, where q is positive."""
    term = penalized_divergence(phi).expr.function
    return sp.Piecewise((term.args[0].expr, OCCUPIED), (term.args[-1].expr, True))


@cache
def separated_distance(phi: sp.Lambda = HELLINGER_PHI) -> tuple[tuple[sp.Expr, ...], tuple[sp.Expr, ...]] | None:
    """Factors a in p and b in q such that a cell's term is Σ a·b, but for terms in p alone. One matrix product then
    scans many fits. None if the term is no such sum."""
    factors: dict[sp.Expr, list[sp.Expr]] = {}
    for case, (term, _) in enumerate(reached_term(phi).args):
        for summand in sp.Add.make_args(expanded(term)):
            in_q, in_p = (sp.Mul(*f) for f in sp.sift(sp.Mul.make_args(summand), lambda f: f.has(q), binary=True))
            if in_q.has(p):
                return None
            factors.setdefault(in_q, [sp.S.Zero, sp.S.Zero])[case] += in_p
    powers = tuple(sorted(factors.keys() - {sp.S.One}, key=str))
    return tuple(sp.Piecewise((factors[b][0], OCCUPIED), (factors[b][1], True)) for b in powers), powers


def _gradient(name: str, distance: sp.Sum, vector: sp.IndexedBase, where: tuple[sp.Basic | str, ...]) -> Derivation:
    termwise = distance.function.diff(vector[j])
    gradient = summed(termwise, i)
    steps = (
        Step("The distance.", distance),
        Step(f"Differentiate each term in {vector[j]}.", over_cells(termwise)),
        Step("Only cell j's term is left.", gradient),
    )
    return Derivation(name, gradient, where, steps)


@cache
def sample_gradient(model: sp.IndexedBase = q) -> Derivation:
    """H, or K for the rival model: the derivative in p[j]. An empty cell stays empty, so its entry is 0.

    >>> sample_gradient().expr
    Piecewise((2*(sqrt(p[j]) - sqrt(q[j]))/sqrt(p[j]), p[j] > 0), (0, True))
    """
    return _gradient_against(model, p, "Gradient H" if model == q else "Gradient K")


@cache
def model_gradient(model: sp.IndexedBase = q) -> Derivation:
    """J, or Q for the rival model: the derivative in the model's cell j. It is -∞ if that is 0 and p[j] is not."""
    return _gradient_against(model, model, "Gradient J" if model == q else "Gradient Q")


def _gradient_against(model: sp.IndexedBase, vector: sp.IndexedBase, name: str) -> Derivation:
    distance = penalized_distance()
    where = tuple(condition.xreplace({q: model}) for condition in distance.where if isinstance(condition, sp.Basic))
    return _gradient(name, distance.expr.xreplace({q: model}), vector, where)


@cache
def gradient_difference() -> Derivation:
    """K of the first model less K of the second."""
    difference = sample_gradient(q).expr - sample_gradient(g).expr
    simplified = in_each_case(factored, difference)
    steps = (Step("Subtract the two models' gradients.", difference), Step("Factor each case.", simplified))
    return Derivation("Difference of the gradients K", simplified, (*PROBABILITIES, g[i] >= 0), steps, difference)
