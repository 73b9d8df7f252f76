"""Splitting a range at the places where a formula changes its form."""

from dataclasses import replace

import sympy as sp

from closedform.derive.cases import compared, follows
from closedform.derive.integration.span import NoRule, Span, first_kink


def pieces(f: sp.Basic, span: Span, facts: list[sp.Basic]) -> list[tuple[sp.Basic, Span]]:
    """A formula, or a tuple of them, between its kinks. Raises `NoRule` unless the facts say where each kink lies.

    The two halves of the real line are taken in the distance from the first kink.

    >>> x = sp.Symbol("x", real=True)
    >>> [(f, span.low, span.high) for f, span in pieces(abs(x - 1), Span(x, sp.S.Zero, sp.oo), [])]
    [(1 - x, 0, 1), (x - 1, 1, oo)]
    """
    if span.discrete or not (kink := first_kink(f, span.x)):
        return [(f, span)] if f != 0 else []
    if span.low == -sp.oo and span.high == sp.oo:
        y = sp.Dummy("y", positive=True)
        sides = kink.below.xreplace({span.x: kink.place - y}), kink.above.xreplace({span.x: kink.place + y})
        return [piece for side in sides for piece in pieces(side, Span(y, sp.S.Zero, sp.oo), facts)]
    after, before = _is_positive(kink.place - span.low, facts), _is_positive(span.high - kink.place, facts)
    if after is False or before is False:
        return pieces(kink.above if after is False else kink.below, span, facts)
    if not (after and before):
        raise NoRule
    below, above = replace(span, high=kink.place), replace(span, low=kink.place)
    return pieces(kink.below, below, facts) + pieces(kink.above, above, facts)


def _is_positive(gap: sp.Expr, facts: list[sp.Basic]) -> bool | None:
    if gap.has(sp.oo):
        return True
    return True if follows(compared(gap), facts) else False if follows(compared(gap, sp.Le), facts) else None
