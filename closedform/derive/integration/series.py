"""Sums whose terms have a rational ratio: hypergeometric series, in elementary form where they have one."""

from collections import Counter

import sympy as sp

from closedform.derive.integration.products import Product, is_positive, unless_zero
from closedform.derive.integration.span import NoRule, Span
from closedform.derive.terms import exponential, polynomial

MAX_TERMS_WRITTEN_OUT = 4  # A longer finite sum reads better as a sum.
MAX_REPEATED_FACTORS = 8  # Each is a parameter of the series.


def written_out(f: sp.Expr, span: Span) -> sp.Expr | None:
    count = span.high - span.low + 1
    if not (span.discrete and count.is_Integer and count <= MAX_TERMS_WRITTEN_OUT):
        return None
    return sp.Add(*(f.xreplace({span.x: span.low + step}) for step in range(count)))


def series(product: Product, span: Span) -> sp.Expr:
    """The sum over a span that is infinite, or at whose end a factor 1/Γ(n - x + 1) stops the series."""
    x = span.x
    if not product.exponent.keys() <= {x} or span.low == -sp.oo:
        raise NoRule
    z, above, below, ends = (
        exponential(sp.expand_mul(product.exponent.get(x, sp.S.Zero))),
        [sp.S.One],
        [sp.S.One],
        False,
    )
    for base, power in product.powers.items():
        if not (power.is_Integer and abs(power) <= MAX_REPEATED_FACTORS):
            raise NoRule
        sign, rising, falling = _ratio(base, power, span)
        z, ends = z * sign ** abs(power), ends or (sign < 0 and rising == [span.low - span.high])
        above, below = above + rising * abs(power), below + falling * abs(power)
    first = (product.formula / product.constant).xreplace({x: span.low})
    if span.high != sp.oo and not ends:
        return first * _geometric(z, span.high - span.low + 1, product)
    return first * _hypergeometric(above, below, z)


def _ratio(base: sp.Expr, power: sp.Expr, span: Span) -> tuple[int, list[sp.Expr], list[sp.Expr]]:
    """The factor's term ratio, as a sign and the starts of rising factorials above and below."""
    inner = base.args[0] if isinstance(base, sp.gamma) else base
    line, start = polynomial(inner, span.x, 1), inner.xreplace({span.x: span.low})
    if line and isinstance(base, sp.gamma) and line[1] == -1 and power < 0:
        return -1, [1 - start], []
    if not (line and is_positive(start) and is_positive(line[1])) or (isinstance(base, sp.gamma) and line[1] != 1):
        raise NoRule
    rising, falling = ([start], []) if isinstance(base, sp.gamma) else ([start / line[1] + 1], [start / line[1]])
    return (1, rising, falling) if power > 0 else (1, falling, rising)


def _geometric(z: sp.Expr, count: sp.Expr, product: Product) -> sp.Expr:
    if product.powers:
        raise NoRule
    return unless_zero(z - 1, lambda: (1 - z**count) / (1 - z), lambda: count)


def _hypergeometric(above: list[sp.Expr], below: list[sp.Expr], z: sp.Expr) -> sp.Expr:
    """Σ z^k Π (above)_k/Π (below)_k, whose lists both hold the 1 of k!."""
    upper, lower = Counter(above), Counter(below) - Counter([sp.S.One])
    above, below = list((upper - lower).elements()), list((lower - upper).elements())
    if not below and len(above) <= 1:
        return (1 - z) ** -above[0] if above else sp.exp(z)
    if not above and below == [1]:
        return sp.besseli(0, 2 * sp.sqrt(z))
    if (above, below) == ([1, 1], [2]):
        return -sp.log(1 - z) / z
    if (above, below) == ([1], [2]):
        return (sp.exp(z) - 1) / z
    return sp.hyper(above, below, z)
