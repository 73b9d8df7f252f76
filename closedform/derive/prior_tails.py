"""For which q the tails of (1 + D)^(-q) times a base prior are integrable."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

import sympy as sp
from sympy.core.relational import Relational

from closedform.derive.integration import NoRule, Span
from closedform.derive.integration.convergence import converges, ends_of, near
from closedform.derive.integration.growth import LOG, LOGLOG, Size, T, is_nonzero, limit_of, scaled, size
from closedform.derive.terms import added, polynomial
from closedform.formula.errors import Undecided
from closedform.formula.worker import OutOfTime, time_limit

LIMIT_SECONDS = 4.0
_Q = sp.Dummy("q", positive=True)


def least_exponent(divergences: Sequence[sp.Expr], base: sp.Expr, span: Span, null: sp.Expr) -> sp.Expr:
    """The infimum, or oo. Raises `Undecided`."""
    try:
        return sp.Max(0, *map(_infimum, _integrable(divergences, base, span, null, _Q)))
    except NoRule:
        raise Undecided("it could not be found for which q the prior is integrable; give q yourself") from None


def diverges(divergences: Sequence[sp.Expr], base: sp.Expr, span: Span, null: sp.Expr, q: sp.Expr) -> bool:
    """Whether the prior with this q is known not to be integrable."""
    with suppress(NoRule):
        return sp.false in _integrable(divergences, base, span, null, q)
    return False


def _integrable(
    divergences: Sequence[sp.Expr], base: sp.Expr, span: Span, null: sp.Expr, q: sp.Expr
) -> Iterator[sp.Basic]:
    """A condition for each end. D is the least of the divergences, so the kernel is the greatest of theirs."""
    for divergence, (end, side) in product(divergences, ends_of(span)):
        d, weight = (near(_interior(f, span, null), span.x, end, side) for f in (1 + divergence, base))
        if d != sp.oo:
            growth = {} if limit_of(d) is not None else _size(d)  # 1 + D is at least 1.
            yield converges(added([scaled(growth, -q), _size(weight)]), end)


def _interior(f: sp.Expr, span: Span, null: sp.Expr) -> sp.Expr:
    """With a symbolic null value in a form that shows it to lie inside the range, and no case for a single point."""
    f = f.xreplace({equation: sp.false for equation in f.atoms(sp.Eq) if equation.has(span.x)})
    if not null.is_Symbol or (span.low, span.high) in ((-sp.oo, sp.oo), (0, sp.oo)) or null in (span.low, span.high):
        return f
    odds = sp.Dummy(positive=True)
    if span.bounded:
        return f.xreplace({null: span.low + (span.high - span.low) * odds / (1 + odds)})
    return f.xreplace({null: span.low + odds if span.high == sp.oo else span.high - odds})


def _size(f: sp.Expr) -> Size:
    if any(part.has(T) for part in f.atoms(sp.Integral, sp.Sum)):
        raise NoRule
    with suppress(NoRule):
        return size(f)
    if f.is_Pow and not f.exp.has(T):
        return scaled(_size(f.base), f.exp)
    with suppress(NoRule):
        return size(_with_stirling(f))
    with suppress(OutOfTime, NotImplementedError, sp.PoleError), time_limit(LIMIT_SECONDS):
        return _by_limits(f)
    raise NoRule


def _with_stirling(f: sp.Expr) -> sp.Expr:
    """Gamma's kin by their leading terms. Each remainder has an unknown weight, so that none can go unnoticed."""

    def expanded(call: sp.Expr) -> sp.Expr:
        z, order, error = call.args[-1], call.args[0] if isinstance(call, sp.polygamma) else -1, sp.Dummy(real=True)
        if (line := polynomial(z, T, 1)) and line[1].is_positive:
            y, shift = sp.Dummy(), line[0]
            series = (
                (y + shift - sp.S.Half) * sp.log(y)
                - y
                + sp.log(2 * sp.pi) / 2
                + (6 * shift**2 - 6 * shift + 1) / (12 * y)
            )
            return (series + error / y**2).diff(y, order + 1).xreplace({y: line[1] * T})
        if (line := polynomial(z.xreplace({T: 1 / T}), T, 1)) and line[0] == 0 and line[1].is_positive:
            y = sp.Dummy()
            series = -sp.log(y) - sp.EulerGamma * y + sp.pi**2 * y**2 / 12 + error * y**3
            return series.diff(y, order + 1).xreplace({y: z})
        return call

    return f.replace(lambda part: isinstance(part, sp.loggamma | sp.polygamma) and part.has(T), expanded)


def _by_limits(f: sp.Expr) -> Size:
    """If f is of the order of a power of t."""
    power = sp.limit(T * f.diff(T) / f, T, sp.oo)
    if power.is_finite and not power.has(sp.Limit, sp.AccumBounds):
        for logs in (0, 1):
            ratio = sp.limit(f / (T**power * sp.log(T) ** logs), T, sp.oo)
            if ratio.is_finite and is_nonzero(ratio) and not ratio.has(sp.AccumBounds):
                return added([{LOG: power, LOGLOG: sp.Integer(logs)}])
    raise NoRule


def _infimum(condition: sp.Basic) -> sp.Expr:
    """Of the q that satisfy a condition that holds for all greater q too."""
    if condition in (sp.true, sp.false):
        return sp.S.Zero if condition else sp.oo
    if isinstance(condition, sp.And | sp.Or):
        return (sp.Max if isinstance(condition, sp.And) else sp.Min)(*map(_infimum, condition.args))
    line = polynomial(condition.lhs - condition.rhs, _Q, 1) if isinstance(condition, Relational) else None
    if not (line and is_nonzero(line[1])):
        raise NoRule
    return sp.S.Zero if isinstance(condition, sp.Ne) else -line[0] / line[1]
