"""The divergences that are functions of the affinity A(α) = ∫ p^α q^(1 - α)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sympy as sp

from closedform.derive import multivariate
from closedform.derive.affinity import log_affinity, log_affinity_as_defined
from closedform.derive.cases import in_each_case, piecewise
from closedform.derive.derivation import Derivation
from closedform.derive.information import derive_kl, kl_as_defined
from closedform.derive.inputs import in_time, require_distributions, within
from closedform.derive.terms import exponential, polynomial
from closedform.families import Distribution
from closedform.families.family import admitted, undecided
from closedform.families.law import NONNEGATIVE
from closedform.families.multivariate import Multivariate
from closedform.families.values import LARGEST_WRITTEN_OUT, exact, substituted
from closedform.formula.build import replaced
from closedform.formula.limits import DEFAULT_SECONDS

OfLogAffinity = Callable[[sp.Expr, sp.Expr], sp.Expr]  # Of the logarithm of the affinity, and the order.


def hellinger2(p: Any, q: Any, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """The squared Hellinger distance 1 - ∫√(pq), from 0 to 1.

    >>> from closedform.derive import Exponential
    >>> hellinger2(Exponential("a"), Exponential("b")).expr
    -2*sqrt(a*b)/(a + b) + 1
    """
    return _measure("H²", p, q, sp.S.Half, seconds)


def bhattacharyya(p: Any, q: Any, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """The Bhattacharyya distance -log ∫√(pq).

    >>> from closedform.derive import Normal
    >>> bhattacharyya(Normal("a", "s"), Normal("b", "s")).expr
    (a - b)**2/(8*s**2)
    """
    return _measure("Bhattacharyya", p, q, sp.S.Half, seconds)


def chi2(p: Any, q: Any, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """Pearson's divergence ∫ p²/q - 1.

    >>> from closedform.derive import Exponential
    >>> chi2(Exponential(1), Exponential("b")).expr
    Piecewise((-1 + 1/(b*(2 - b)), b < 2), (oo, True))
    """
    return _measure("χ²", p, q, sp.Integer(2), seconds)


def renyi(p: Any, q: Any, order: Any, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """Rényi's divergence log(∫ p^α q^(1 - α))/(α - 1), of a finite order α >= 0. At order 1 it is the KL divergence.

    >>> from closedform.derive import Normal
    >>> renyi(Normal(0, 1), Normal("m", 1), 3).expr
    3*m**2/2
    """
    place = "The order of a Rényi divergence"
    return _measure("Rényi", p, q, admitted(exact(order, place), NONNEGATIVE, place), seconds)


def affinity_from(log_value: sp.Expr) -> sp.Expr:
    if isinstance(log_value, sp.log):
        return log_value.args[0]
    if log_value.is_infinite:
        return sp.exp(log_value)
    long = [abs(n) for n in log_value.atoms(sp.Rational) if max(abs(n.p), n.q) > LARGEST_WRITTEN_OUT]
    masks = {
        number: sp.Dummy(positive=True) for number in long
    }  # Or SymPy would write out gamma(10**6) and 2**(10**9).
    masked = replaced(log_value, masks | {-number: -mask for number, mask in masks.items()})
    return substituted(exponential(masked), {mask: number for number, mask in masks.items()})


def _renyi(log_value: sp.Expr, order: sp.Expr) -> sp.Expr:
    """An infinite logarithm has the sign of α - 1."""
    if log_value in (sp.oo, -sp.oo):
        return sp.oo
    if not order.is_Symbol or log_value.has(sp.Integral, sp.Sum):
        return log_value / (order - 1)
    cancelled, rest = [], []
    for term in sp.Add.make_args(log_value):
        weight = sp.Mul(*(factor for factor in sp.Mul.make_args(term) if factor.is_polynomial(order)))
        if weight.has(order) and sp.expand(weight.xreplace({order: 1})) == 0:
            cancelled.append(term / weight * sp.factor(weight / (order - 1)))
        else:
            rest.append(term)
    return sp.Add(*cancelled) + sp.Add(*rest) / (order - 1)


def _blended(expr: sp.Expr, order: sp.Symbol) -> sp.Expr:
    """α a + (1 - α) b in place of b + α a - α b, in formulas and in conditions."""
    if expr.has(sp.Integral, sp.Sum):
        return expr
    blends = {line: blend for line in expr.atoms(sp.Add) if (blend := _blend(line, order))}
    for test in expr.atoms(sp.Lt, sp.Gt):
        blends |= {test: blend > 0} if (blend := _blend(test.gts - test.lts, order)) else {}
    return substituted(expr, blends)


def _blend(line: sp.Expr, order: sp.Symbol) -> sp.Expr | None:
    if not (line.is_Add and (coefficients := polynomial(line, order, 1))):
        return None
    first, second = sp.Add(*coefficients), coefficients[0]
    cancels = first != 0 and len(sp.Add.make_args(first)) < len(sp.Add.make_args(coefficients[1]))
    return order * first + (1 - order) * second if cancels else None


_MEASURES: dict[str, tuple[str, OfLogAffinity]] = {
    "H²": ("Subtract the affinity from 1.", lambda log_value, _: 1 - affinity_from(log_value)),
    "Bhattacharyya": ("Change the sign.", lambda log_value, _: -log_value),
    "χ²": ("Subtract 1 from the affinity.", lambda log_value, _: affinity_from(log_value) - 1),
    "Rényi": ("Divide by the order less 1. The limit at order 1 is the KL divergence.", _renyi),
}


def _measure(name: str, p: Any, q: Any, order: sp.Expr, seconds: float) -> Derivation:
    if isinstance(p, Multivariate):
        return in_time(seconds, "The divergence", _derive, name, p, q, order)
    require_distributions(p, q)
    return within(seconds, _derive, _as_defined, name, p, q, order)


def _derive(name: str, p: Any, q: Any, order: sp.Expr) -> Derivation:
    if isinstance(p, Multivariate):
        return _assembled(name, p, q, order, multivariate.log_affinity, multivariate.kl)
    return _assembled(name, p, q, order, log_affinity, derive_kl)


def _as_defined(name: str, p: Distribution, q: Distribution, order: sp.Expr) -> Derivation:
    return _assembled(name, p, q, order, log_affinity_as_defined, kl_as_defined)


def _assembled(
    name: str, p: Any, q: Any, order: sp.Expr, affinity: Callable[..., Derivation], kl: Callable[..., Derivation]
) -> Derivation:
    title = f"{name}({p}, {q}{f', order={order}' * (name == 'Rényi')})"
    if order == 1:
        return replace(kl(p, q), name=title)
    (rule, measure), found = _MEASURES[name], affinity(p, q, order)
    limit = kl(p, q) if order.free_symbols else None

    def of(field: str) -> sp.Expr:
        at_one = [(getattr(limit, field), sp.Eq(order, 1))] if limit else []
        return piecewise(at_one, lambda: in_each_case(lambda value: measure(value, order), getattr(found, field)))

    where = found.where + undecided([order > 0] if order.free_symbols else [])
    expr = _blended(of("expr"), order) if order.is_Symbol and not isinstance(p, Multivariate) else of("expr")
    return replace(found.concluded([], rule, expr), name=title, where=where, definition=of("definition"))
