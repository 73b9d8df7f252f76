"""For which q the tails of (1 + D)^(-q) times a base prior are integrable."""

from collections.abc import Sequence
from contextlib import suppress

import sympy as sp
from sympy.core.relational import Relational

from closedform.derive.integration import NoRule, Span
from closedform.derive.integration.convergence import converges, near
from closedform.derive.integration.growth import LOG, LOGLOG, Size, T, is_nonzero, scaled, size
from closedform.derive.terms import added, polynomial
from closedform.formula.errors import Undecided
from closedform.formula.worker import OutOfTime, time_limit

LIMIT_SECONDS = 4.0
_Q = sp.Dummy("q", nonnegative=True)


def least_exponent(divergences: Sequence[sp.Expr], base: sp.Expr, span: Span, null: sp.Expr) -> sp.Expr:
    """The infimum, or oo. D is the least of the divergences, so the kernel is the greatest of theirs."""
    ends = (span.low, 1), (span.high, -1)
    needs = [_at_end(d, base, span, null, end, side) for d in divergences for end, side in ends]
    return sp.Max(0, *needs)


def _at_end(divergence: sp.Expr, base: sp.Expr, span: Span, null: sp.Expr, end: sp.Expr, side: int) -> sp.Expr:
    try:
        d, weight = (near(_interior(f, span, null), span.x, end, side) for f in (1 + divergence, base))
        if d.has(sp.oo):
            return sp.S.Zero
        return _infimum(converges(added([scaled(_size(d), -_Q), _size(weight)]), end))
    except NoRule:
        raise Undecided(
            f"it could not be found for which q the prior is integrable as {span.x} goes to {end}; give q"
        ) from None


def _interior(f: sp.Expr, span: Span, null: sp.Expr) -> sp.Expr:
    """With a symbolic null value in a form that shows it to lie inside the range."""
    if not null.is_Symbol or (span.low, span.high) in ((-sp.oo, sp.oo), (0, sp.oo)):
        return f
    odds = sp.Dummy(positive=True)
    if span.bounded:
        return f.xreplace({null: span.low + (span.high - span.low) * odds / (1 + odds)})
    return f.xreplace({null: span.low + odds if span.high == sp.oo else span.high - odds})


def _size(f: sp.Expr) -> Size:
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
