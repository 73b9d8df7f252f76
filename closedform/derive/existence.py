"""Where an expectation is infinite, and where it does not exist because both of its signed parts are."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from closedform.derive.cases import Case
from closedform.derive.integration import NoRule, Span, regularity
from closedform.derive.integration.convergence import at_end, ends_of, near
from closedform.derive.integration.growth import T, eventual_sign, trend
from closedform.derive.integration.pieces import pieces
from closedform.derive.integration.regularity import positivity
from closedform.derive.terms import ONE, polynomial
from closedform.families.values import substituted

Infinity = tuple[int, sp.Basic]  # The sign of a part of the expectation, and when that part is infinite.


def unbounded_cases(f: sp.Expr, density: sp.Expr, span: Span) -> list[Case]:
    """nan, oo and -oo with their conditions, under a density that is positive in the span. None are given in doubt.

    >>> x = sp.Symbol("x", real=True)
    >>> unbounded_cases(x**-2, sp.exp(-(x**2)), Span(x, -sp.oo, sp.oo))
    [(nan, False), (oo, True), (-oo, False)]
    """
    with suppress(NoRule):
        found = list(_of_sum(f, density, span) if span.discrete else _of_integral(f, density, span))
        above, below = (sp.Or(*(holds for sign, holds in found if sign == side)) for side in (1, -1))
        return [(sp.nan, above & below), (sp.oo, above), (-sp.oo, below)]
    return []


def value_at(f: sp.Expr, x: sp.Symbol, point: sp.Expr) -> sp.Expr:
    """Where f has no value, as log x and x log x have none at 0, its limit from above."""
    if (value := substituted(f, {x: point})) not in (sp.zoo, sp.nan):
        return value
    with suppress(NoRule):
        g = near(f, x, point, 1)
        growth = trend(g)
        return eventual_sign(g) * sp.oo if growth > 0 else sp.S.Zero if growth < 0 else _limit(g)
    return sp.nan


def _limit(g: sp.Expr) -> sp.Expr:
    limit = sp.limit(g, T, sp.oo) if g.free_symbols == {T} else sp.nan
    return limit if limit.is_real and not limit.has(sp.AccumBounds) else sp.nan


def _of_sum(f: sp.Expr, density: sp.Expr, span: Span) -> Iterator[Infinity]:
    if span.low.is_finite and (first := value_at(f, span.x, span.low)) in (sp.oo, -sp.oo):
        yield int(sp.sign(first)), sp.true
        span = replace(span, low=span.low + 1)
    yield from _at_ends(f, density, span)


def _of_integral(f: sp.Expr, density: sp.Expr, span: Span) -> Iterator[Infinity]:
    x, singular = span.x, (part for part in f.atoms(sp.Pow, sp.log) if not (part.is_Pow and part.exp.is_positive))
    poles = [sp.Abs(part.args[0]) for part in singular if polynomial(part.args[0], x, 1)]
    for (g, place, *_), piece in pieces(sp.Tuple(f, x, *poles), span, []):
        if g != 0:
            yield from _at_ends(g, density.xreplace({x: place}), piece)


def _at_ends(f: sp.Expr, density: sp.Expr, span: Span) -> Iterator[Infinity]:
    negative = (g for g in f.atoms(sp.Pow) if g.exp.is_Integer and positivity(-g.base, span) is sp.true)
    if regularity(f.xreplace({g: g.base for g in negative}), span) is not sp.true:
        raise NoRule
    for end, side in ends_of(span):
        wave = _wave_in(f, span) if end.is_infinite else ONE
        if (converges := at_end(f / wave, density, span, end, side)) is not sp.true:
            if not end.is_number:
                raise NoRule
            signs = (1, -1) if wave != 1 else [eventual_sign(near(f, span.x, end, side))]
            yield from ((sign, sp.to_nnf(~converges, simplify=False)) for sign in signs)


def _wave_in(f: sp.Expr, span: Span) -> sp.Expr:
    """A factor that changes its sign for ever, and does not help the integral to converge absolutely."""
    waves = (factor for factor in sp.Mul.make_args(f) if isinstance(factor, sp.sin | sp.cos) and not span.discrete)
    return next((w for w in waves if (line := polynomial(w.args[0], span.x, 1)) and line[1].is_nonzero), ONE)
