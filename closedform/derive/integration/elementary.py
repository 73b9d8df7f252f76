"""Gaussian and exponential integrals over any range, integrals round the circle, and a few primitives."""

import sympy as sp

from closedform.derive.integration.products import Product, by_tilting, is_positive, unless_zero
from closedform.derive.integration.span import NoRule, Span
from closedform.derive.terms import ONE, is_natural, polynomial, terms_of


def gaussian(product: Product, span: Span) -> sp.Expr:
    """x^m exp(b x - d x²)."""
    x = span.x
    if not (product.powers.keys() <= {x} and product.exponent.keys() <= {x, x**2}):
        raise NoRule
    b, d = product.exponent.get(x, sp.S.Zero), -product.exponent.get(x**2, sp.S.Zero)
    if x in product.powers:
        return by_tilting(lambda s: _gaussian(b + s, d, span), product.powers[x])
    return _gaussian(b, d, span)


def _gaussian(b: sp.Expr, d: sp.Expr, span: Span) -> sp.Expr:
    if d == 0:
        return _exponential(b, span)
    if span.bounded and not is_positive(d):
        raise NoRule
    return unless_zero(d, lambda: _completed_square(b, d, span), lambda: _exponential(b, span))


def _completed_square(b: sp.Expr, d: sp.Expr, span: Span) -> sp.Expr:
    low, high = (
        sp.sqrt(d) * end - b / (2 * sp.sqrt(d)) if end.is_finite is not False else end for end in (span.low, span.high)
    )
    share = sp.erf(high) - sp.erf(low) if span.bounded else sp.erfc(low if high == sp.oo else -high)
    return sp.sqrt(sp.pi) * sp.exp(b**2 / (4 * d)) * share / (2 * sp.sqrt(d))


def _exponential(b: sp.Expr, span: Span) -> sp.Expr:
    if (span.low, span.high) == (-sp.oo, sp.oo):
        return sp.nan
    low, high = (sp.S.Zero if end.is_infinite else sp.exp(b * end) for end in (span.low, span.high))
    return unless_zero(b, lambda: (high - low) / b, lambda: span.high - span.low if span.bounded else sp.nan)


def circular(product: Product, span: Span) -> sp.Expr:
    """exp(a cos x + b sin x) over one period."""
    waves = sp.cos(span.x), sp.sin(span.x)
    if product.powers or not product.exponent.keys() <= set(waves) or span.high - span.low != 2 * sp.pi:
        raise NoRule
    square = sp.expand(sum(product.exponent.get(wave, 0) ** 2 for wave in waves))
    return 2 * sp.pi * sp.besseli(0, sp.sqrt(sp.trigsimp(square)))


def by_primitive(product: Product, span: Span) -> sp.Expr:
    """One factor over a bounded range, inside which it is smooth."""
    if product.exponent or len(product.powers) > 1 or not span.bounded:
        raise NoRule
    ((base, power),) = product.powers.items() or [(span.x, sp.S.Zero)]
    primitive = _primitive(base, power, span.x)
    return primitive.xreplace({span.x: span.high}) - primitive.xreplace({span.x: span.low})


def _primitive(base: sp.Expr, power: sp.Expr, x: sp.Symbol) -> sp.Expr:
    if base == x and (power == 0 or is_natural(power) or (power.is_Rational and not x.is_positive)):
        return sp.log(x) if power == -1 else x ** (power + 1) / (power + 1)
    if power == 1 and isinstance(base, sp.sin | sp.cos) and (line := polynomial(base.args[0], x, 1)):
        turned = sp.sin(*base.args) if isinstance(base, sp.cos) else -sp.cos(*base.args)
        return unless_zero(line[1], lambda: turned / line[1], lambda: x * base.xreplace({x: 0}))
    if power == 1 and isinstance(base, sp.log):
        return _of_logarithm(base.args[0], x)
    if power == -1 and (bowl := bowl_of(base, x)):
        scale, centre, width = bowl
        return sp.atan((x - centre) / width) / (scale * width)
    raise NoRule


def _of_logarithm(argument: sp.Expr, x: sp.Symbol) -> sp.Expr:
    if bowl := bowl_of(argument, x):
        _, centre, width = bowl
        return (x - centre) * sp.log(argument) - 2 * x + 2 * width * sp.atan((x - centre) / width)
    terms = terms_of(argument, x)
    constant = terms.pop(ONE, sp.S.Zero)
    for wave, weight in terms.items() if len(terms) == 1 and constant.is_positive else ():
        line = polynomial(wave.args[0], x, 1) if isinstance(wave, sp.exp) else None
        if line and line[1].is_nonzero and weight.is_positive:
            dilogarithm = sp.polylog(2, sp.powsimp(-weight * wave / constant), evaluate=False)
            return x * sp.log(constant) - dilogarithm / line[1]
    raise NoRule


def bowl_of(quadratic: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """(k, m, w) with k, w > 0, if the formula is k ((x - m)² + w²)."""
    if not (coefficients := polynomial(quadratic, x, 2)):
        return None
    c, b, a = coefficients
    centre = sp.cancel(-b / (2 * a))
    square = sp.factor(c / a - centre**2)
    return (a, centre, sp.sqrt(square)) if a.is_positive and square.is_positive else None
