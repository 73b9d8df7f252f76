"""Any φ-divergence between cell probabilities p[i] and q[i]: its gradients and its delta-method variance."""

from typing import Any

import sympy as sp

from closedform.derive.cases import in_each_case
from closedform.derive.derivation import Derivation, Step
from closedform.derive.hellinger.covariances import covariance_of, multinomial_covariance
from closedform.derive.hellinger.distances import cell_term
from closedform.derive.hellinger.notation import OCCUPIED, adds_to_one, c, d, i, j, over_cells, p, q
from closedform.derive.inputs import in_time
from closedform.derive.phi_functions import RATIO, Phi, by_parameters, read_phi
from closedform.families.family import admitted, undecided
from closedform.families.law import POSITIVE
from closedform.families.values import exact
from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS

_CELLS = (p[i] >= 0, q[i] > 0)
_P, _Q = sp.symbols("p q", positive=True, cls=sp.Dummy)


def cell_divergence(phi: Any, h: Any = 1, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """Σ q[i] φ(p[i]/q[i]) over m cells. An empty cell, where p[i] = 0, counts h φ(0) q[i].

    >>> cell_divergence("(t - 1)**2", h="h").expr.function
    Piecewise(((p[i] - q[i])**2/q[i], p[i] > 0), (h*q[i], True))
    """
    return in_time(seconds, "The divergence", _divergence, read_phi(phi, seconds), _penalty(h))


def cell_gradient(phi: Any, wrt: str = "p", h: Any = 1, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """The derivative of `cell_divergence` in p[j] or q[j]. An empty cell stays empty, so its entry for p is 0.

    >>> cell_gradient("t*log(t) - t + 1", wrt="q").expr
    Piecewise((-p[j]/q[j] + 1, p[j] > 0), (1, True))
    """
    if wrt not in ("p", "q"):
        raise InputError(f'The gradient is taken in "p" (the sample) or "q" (the model), not in {wrt!r}.')
    return in_time(seconds, "The gradient", _gradient, read_phi(phi, seconds), _penalty(h), wrt)


def cell_variance(phi: Any, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """n times the variance of the divergence of a sample of n from p, to first order. It does not depend on h.

    q is fixed, or is fitted by minimising this same divergence, which adds nothing at first order.
    """
    return in_time(seconds, "The variance", _variance, read_phi(phi, seconds))


def _penalty(h: Any) -> sp.Expr:
    return admitted(exact(h, "The penalty h"), POSITIVE, "The penalty h")


def _occupied(phi: Phi, wrt: sp.Symbol | None = None) -> sp.Expr:
    """A cell's term where p and q are positive, or its derivative, in its shortest form."""

    def shortest(f: sp.Expr) -> sp.Expr:
        term = cell_term(sp.Lambda(RATIO, f)).xreplace({p[i]: _P, q[i]: _Q})
        term = term if wrt is None else term.diff(wrt)
        return min(sp.expand_mul(term), sp.factor(term), sp.simplify(term), key=sp.count_ops)

    return by_parameters(shortest, phi.formula).xreplace({_P: p[i], _Q: q[i]})


def _empty(phi: Phi, factor: sp.Expr) -> sp.Expr:
    return in_each_case(lambda limit: limit if limit.is_infinite else factor * limit, phi.at_zero)


def _divergence(phi: Phi, h: sp.Expr) -> Derivation:
    if clash := {symbol.name for symbol in (phi.formula * h).free_symbols} & {"c", "d", "i", "j", "m", "p", "q"}:
        raise InputError(f"{min(clash)} is part of the notation for cells. Give the parameter another name.")
    total = over_cells(sp.Piecewise((_occupied(phi), OCCUPIED), (_empty(phi, h * q[i]), True)))
    definition = over_cells(sp.Piecewise((q[i] * phi(p[i] / q[i]), OCCUPIED), (_empty(phi, h * q[i]), True)))
    steps = Step("An empty cell's term is h times the limit at 0.", definition), Step("Simplify a cell's term.", total)
    return Derivation(f"D_φ, φ(t) = {phi}", total, undecided([*_CELLS, h > 0]), steps, definition)


def _gradient(phi: Phi, h: sp.Expr, wrt: str) -> Derivation:
    divergence, variable = _divergence(phi, h), _P if wrt == "p" else _Q
    empty = sp.S.Zero if wrt == "p" else _empty(phi, h)
    slope = sp.Subs(sp.Derivative(_Q * phi(_P / _Q), variable), (_P, _Q), (p[j], q[j]))
    expr, definition = (
        sp.Piecewise((occupied, OCCUPIED), (empty, True)).xreplace({i: j})
        for occupied in (_occupied(phi, variable), slope)
    )
    steps = (
        Step("The divergence.", divergence.expr),
        Step(f"Only cell j's term holds {wrt}[j]. Differentiate it.", expr),
    )
    return Derivation(f"Gradient in {wrt} of {divergence.name}", expr, divergence.where, steps, definition)


def _variance(phi: Phi) -> Derivation:
    gradient = _gradient(phi, sp.S.One, "p")
    weights, others = (gradient.expr.xreplace({j: index}) for index in (c, d))
    covariance = multinomial_covariance().expr.xreplace({i: c, j: d})
    variance, definition = (
        covariance_of(weights, weights, over_cells),
        over_cells(over_cells(weights * covariance * others, d), c),
    )
    steps = (
        Step("The gradient H in the sample's proportions.", gradient.expr),
        Step("By the delta method the variance is Hᵀ Σ H, with Σ the multinomial covariance.", variance),
    )
    return Derivation(f"Variance of D_φ, φ(t) = {phi}", variance, (*_CELLS, adds_to_one(p)), steps, definition)
