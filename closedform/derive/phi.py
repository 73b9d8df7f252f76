"""The φ-divergence ∫ q φ(p/q) of two distributions, for any φ."""

from typing import Any

import sympy as sp

from closedform.derive.affinity import log_affinity
from closedform.derive.cases import finite_part, in_each_case, piecewise, where_infinite
from closedform.derive.definitions import SINGULAR, defined, over_both
from closedform.derive.derivation import Derivation, Step
from closedform.derive.divergences import affinity_from
from closedform.derive.information import derive_kl
from closedform.derive.inputs import require_distributions, within
from closedform.derive.integration import Span
from closedform.derive.integration.series import written_out
from closedform.derive.phi_functions import RATIO, Phi, by_parameters, power_of, read_phi
from closedform.derive.terms import ONE, terms_of
from closedform.families import Distribution
from closedform.formula.build import replaced
from closedform.formula.limits import DEFAULT_SECONDS


def phi_divergence(phi: Any, p: Distribution, q: Distribution, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """∫ q φ(p/q), with the limits of φ where p or q is 0. φ is a formula in x, t or its only name, or a `Lambda`.

    >>> from closedform.derive import Normal
    >>> phi_divergence("(t - 1)**2", Normal("m", 1), Normal(0, 1)).expr
    exp(m**2) - 1
    """
    require_distributions(p, q)
    return within(seconds, _derive, _as_defined, read_phi(phi, seconds), p, q)


def _as_defined(phi: Phi, p: Distribution, q: Distribution) -> Derivation:
    name = f"D_φ({p}, {q}), φ(t) = {phi}"
    if p.discrete != q.discrete:
        return defined(name, phi.at_zero + phi.slope, p, q, rule=SINGULAR)
    return defined(name, over_both(lambda a, b: _term(phi, a, b), (phi.slope, phi.at_zero), p, q), p, q)


def _term(phi: Phi, p: sp.Expr, q: sp.Expr) -> sp.Expr:
    return sp.Mul(q, phi(sp.Mul(p, sp.Pow(q, -1, evaluate=False), evaluate=False)), evaluate=False)


def _derive(phi: Phi, p: Distribution, q: Distribution) -> Derivation:
    start = _as_defined(phi, p, q)
    steps: list[Step] = []
    if p == q:
        return start.concluded([], "The two distributions are the same.", phi.formula.xreplace({RATIO: 1}))
    if start.closed:
        return start

    def of(f: sp.Expr) -> sp.Expr:
        found = _from_known_divergences(f, p, q, steps)
        return _otherwise(start.expr) if found is None else found

    total = by_parameters(of, phi.formula)
    return start.concluded(steps, "Add the terms, with the cases in which one is infinite.", total)


def _otherwise(definition: sp.Expr) -> sp.Expr:
    x, low, high = definition.limits[0]
    if isinstance(definition, sp.Sum):
        index = sp.Dummy(integer=True)
        short = written_out(replaced(definition.function, {x: index}), Span(index, low, high))
        if short is not None and not short.has(sp.nan):
            return short
    return definition


def _from_known_divergences(f: sp.Expr, p: Distribution, q: Distribution, steps: list[Step]) -> sp.Expr | None:
    """For a φ that is a sum of powers of t, t log t and log t."""
    terms = terms_of(f, RATIO)
    if not all(power_of(s) is not None or s in (sp.log(RATIO), RATIO * sp.log(RATIO)) for s in terms):
        return None
    parts = [_part(statistic, weight, p, q) for statistic, weight in terms.items()]
    steps += [
        Step(f"The term {s.xreplace({RATIO: sp.Symbol('t')})} of φ gives", w * v)
        for s, (w, v, _) in zip(terms, parts, strict=True)
    ]
    unbounded = [part for part in parts if where_infinite(part[1]) is not sp.false]
    if len(unbounded) > 1 and not _outermost_are_positive(unbounded):
        return None
    infinite = sp.Or(*(where_infinite(value) & sp.Ne(sp.numer(weight), 0) for weight, value, _ in unbounded))
    sign = sp.true if len(unbounded) != 1 else _is_convex(unbounded[0][0], unbounded[0][2])
    finite = [(w, v) for w, v, _ in parts if where_infinite(v) is not sp.true]
    constant, rest = sp.sift(finite, lambda part: part[1] == 1, binary=True)
    total = sp.factor(sp.Add(*(w for w, _ in constant))) + sp.Add(*(w * finite_part(v) for w, v in rest))
    return piecewise([(sp.oo, infinite & sign), (-sp.oo, infinite)], lambda: total)


def _part(statistic: sp.Expr, weight: sp.Expr, p: Distribution, q: Distribution) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """A weight, a value that is finite or +oo, and how far the term's growth lies from that of 1 and t."""
    power = power_of(statistic)
    if power is None:
        reverse = statistic == sp.log(RATIO)
        return (-weight, derive_kl(q, p).expr, sp.S.Zero) if reverse else (weight, derive_kl(p, q).expr, ONE)
    trivial = [(ONE, sp.Eq(power, 0) | sp.Eq(power, 1))]
    return weight, piecewise(trivial, lambda: in_each_case(affinity_from, log_affinity(p, q, power, False).expr)), power


def _is_convex(weight: sp.Expr, power: sp.Expr) -> sp.Basic:
    """Whether a term that is infinite is +oo. Its power α is then outside [0, 1], so α (α - 1) is positive."""
    curvature = sp.factor(weight * power * (power - 1)) if power.free_symbols else weight
    return (curvature if curvature.is_number else weight) > 0


def _outermost_are_positive(unbounded: list[tuple[sp.Expr, sp.Expr, sp.Expr]]) -> bool:
    """Then φ is bounded below by a line, and any infinite term makes the whole infinite."""
    if not all(power.is_number for _, _, power in unbounded):
        return False
    ordered = sorted(unbounded, key=lambda part: part[2])
    return all(
        w.is_positive
        for (w, _, _), applies in ((ordered[0], ordered[0][2] <= 0), (ordered[-1], ordered[-1][2] >= 1))
        if applies
    )
