"""Entropies and Kullback-Leibler divergences, right on the whole domain of the parameters.

Each is derived for stand-ins inside the domain. Boundary values, supports that do not nest and missing moments
become the cases of a Piecewise.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy as sp

from closedform.derive import multivariate
from closedform.derive.by_pieces import entropy_by_pieces, kl_by_pieces
from closedform.derive.cases import Case, assuming, cases_of, finite_part, piecewise, where_infinite
from closedform.derive.definitions import SINGULAR, defined, factorise, mean_log_ratio, mean_surprise, sticks_out
from closedform.derive.derivation import Derivation, Step
from closedform.derive.expectations import finished
from closedform.derive.generic import Inside
from closedform.derive.inputs import in_time, require_distributions, within
from closedform.derive.integration import NoRule, convergence
from closedform.derive.linearity import expected, log_density
from closedform.derive.terms import terms_of
from closedform.derive.tidy import tidy
from closedform.families import Distribution, Family, Member, Mixture
from closedform.families.multivariate import Multivariate
from closedform.formula.limits import DEFAULT_SECONDS


def kl(p: Any, q: Any, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """The Kullback-Leibler divergence E_p[log(p/q)].

    >>> from closedform.derive import Exponential, Pareto
    >>> kl(Exponential("a"), Exponential("b")).expr
    log(a/b) - 1 + b/a
    >>> kl(Pareto(1, 1), Exponential(2)).expr
    oo
    """
    if isinstance(p, Multivariate):
        return in_time(seconds, "The divergence", multivariate.kl, p, q)
    require_distributions(p, q)
    return within(seconds, derive_kl, kl_as_defined, p, q)


def jeffreys(p: Any, q: Any, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """Jeffreys's divergence, KL(p, q) + KL(q, p).

    >>> from closedform.derive import Poisson
    >>> jeffreys(Poisson(2), Poisson(6)).expr
    4*log(3)
    """
    if isinstance(p, Multivariate):
        return in_time(seconds, "The divergence", multivariate.jeffreys, p, q)
    require_distributions(p, q)
    return within(seconds, derive_jeffreys, _jeffreys_as_defined, p, q)


def entropy(p: Any, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """The entropy -E[log p], in nats.

    >>> from closedform.derive import Exponential
    >>> entropy(Exponential()).expr
    1 - log(rate)
    """
    if isinstance(p, Multivariate):
        return in_time(seconds, "The entropy", multivariate.entropy, p)
    require_distributions(p)
    return within(seconds, _derive_entropy, _entropy_as_defined, p)


def derive_kl(p: Distribution, q: Distribution) -> Derivation:
    """`kl`, in this process and with no time limit."""
    start = kl_as_defined(p, q)
    if p == q:
        return start.concluded([], "The two distributions are the same.", sp.S.Zero)
    if not factorise(p, q) and (found := kl_by_pieces(start, p, q)):
        return found
    if isinstance(p, Mixture) and factorise(q, *p.parts) and p.discrete == q.discrete:
        return _kl_of_mixture(start, p, q)
    if not (isinstance(p, Member) and isinstance(q, Member) and factorise(p, q) and not start.closed):
        return start
    inside = Inside(p, q)
    mean = expected(_log_ratio(inside), inside.p, inside.x, regular=True)
    return finished(start, inside, _kl_special_cases(p, q), mean, _surely_infinite(inside))


def _log_ratio(inside: Inside) -> sp.Expr:
    return log_density(inside.p, inside.x) - log_density(inside.q, inside.x)


def _surely_infinite(inside: Inside) -> Case:
    """What a missing moment means. The statistics of our families never cancel each other, but a user's can."""
    if all(isinstance(member, Family) for member in inside.members):
        return sp.oo, sp.true
    density = inside.p.density(inside.x)
    with suppress(NoRule):
        own = (convergence(g, inside.span, density) for g in terms_of(log_density(inside.p, inside.x), inside.x))
        return sp.oo, sp.And(*own) & ~convergence(log_density(inside.q, inside.x), inside.span, density)
    with suppress(NoRule):
        return sp.oo, ~convergence(_log_ratio(inside), inside.span, density)
    return sp.oo, sp.false


def _kl_of_mixture(start: Derivation, p: Mixture, q: Distribution) -> Derivation:
    parts = zip(p.weights, p.parts, strict=True)
    infinite = sp.Or(*(sp.Ne(weight, 0) & where_infinite(derive_kl(part, q).expr) for weight, part in parts))
    rule = "The divergence of a mixture is infinite just where that of one of its parts is."
    return start.concluded([], rule, piecewise([(sp.oo, infinite)], lambda: start.expr))


def kl_as_defined(p: Distribution, q: Distribution) -> Derivation:
    if p.discrete != q.discrete:
        return defined(f"KL({p}, {q})", sp.oo, p, q, rule=SINGULAR)
    return defined(f"KL({p}, {q})", piecewise(_kl_special_cases(p, q), lambda: mean_log_ratio(p, q)), p, q)


def _kl_special_cases(p: Distribution, q: Distribution) -> Iterator[Case]:
    if not (isinstance(p, Member) and isinstance(q, Member) and factorise(p, q)):
        if factorise(p):  # Its own support has no gap.
            yield sp.oo, sticks_out(p.support, q) & sp.And(*(~holds for _, holds in p.point_masses()))  # type: ignore[attr-defined]
        return
    inside = Inside(p, q)
    ours, theirs = p.point_masses(inside.p), q.point_masses(inside.q)
    yield sp.S.Zero, sp.Or(*(here & there & inside.restored(sp.Eq(a, b)) for a, here in ours for b, there in theirs))
    yield sp.oo, sp.Or(*(condition for _, condition in theirs))
    for point, condition in ours:
        outside = inside.restored(sticks_out((point, point), inside.q))
        yield sp.oo, condition & outside
        if outside is not sp.true:
            yield -inside.restored(log_density(inside.q, inside.x).xreplace({inside.x: point})), condition
    yield sp.oo, inside.restored(sticks_out(inside.p.support, inside.q))


def derive_jeffreys(p: Distribution, q: Distribution) -> Derivation:
    there, back = derive_kl(p, q), derive_kl(q, p)
    masses = [holds for law in (p, q) for _, holds in law.point_masses()] if factorise(p, q) else []  # type: ignore[attr-defined]
    # A point mass is infinitely far from any other law, in one direction or the other.
    same = sp.Or(*(holds for value, holds in cases_of(there.expr)[:1] if value == 0)) if masses else sp.false
    directions = [assuming(result.expr, [~holds for holds in masses]) for result in (there, back)]
    cases = (sp.S.Zero, same), (sp.oo, sp.Or(*masses, *map(where_infinite, directions)))
    return _added(there, back, p, q, piecewise(cases, lambda: _tidied(sp.Add(*map(finite_part, directions)), p, q)))


def _tidied(expr: sp.Expr, p: Distribution, q: Distribution) -> sp.Expr:
    if not (isinstance(p, Member) and isinstance(q, Member)) or not expr.free_symbols or expr.has(sp.Integral, sp.Sum):
        return expr
    inside = Inside(p, q)
    return min(inside.restored(tidy(inside.formula(expr))), expr, key=sp.count_ops)


def _jeffreys_as_defined(p: Distribution, q: Distribution) -> Derivation:
    there, back = kl_as_defined(p, q), kl_as_defined(q, p)
    return _added(there, back, p, q, there.expr + back.expr)


def _added(there: Derivation, back: Derivation, p: Distribution, q: Distribution, total: sp.Expr) -> Derivation:
    steps = (*there.steps, *back.steps, Step("Add the two directions.", total))
    return Derivation(f"J({p}, {q})", total, there.where, steps, sp.Add(there.definition, back.definition))


def _derive_entropy(p: Distribution) -> Derivation:
    start = _entropy_as_defined(p)
    if not (isinstance(p, Member) and p.factorises and start.expr != 0):
        return entropy_by_pieces(start, p) or start
    inside = Inside(p)
    mean = expected(-log_density(inside.p, inside.x), inside.p, inside.x, regular=True)
    return finished(start, inside, _no_entropy(p), mean, (sp.oo, sp.false))


def _no_entropy(p: Distribution) -> Iterator[Case]:
    if isinstance(p, Member):
        yield sp.S.Zero, sp.Or(*(condition for _, condition in p.point_masses()))


def _entropy_as_defined(p: Distribution) -> Derivation:
    return defined(f"H({p})", piecewise(_no_entropy(p), lambda: mean_surprise(p)), p)
