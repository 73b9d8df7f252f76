"""Bringing an integrand to a standard form: by splitting at kinks, tilting, and changing the variable.

A value is right wherever the integral converges absolutely, provided that the bases of its powers and the arguments
of its logarithms are positive inside the range. `convergence` and `regularity` give those conditions.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from closedform.derive.cases import less, piecewise
from closedform.derive.integration.elementary import bowl_of, by_primitive, circular, gaussian
from closedform.derive.integration.powers import by_power
from closedform.derive.integration.products import Product, by_tilting, taken_apart
from closedform.derive.integration.series import series, written_out
from closedform.derive.integration.span import Kink, NoRule, Span, first_kink, variable_from
from closedform.derive.terms import as_gammas, is_natural, logarithms_in, polynomial, terms_of

MAX_SUBSTITUTIONS = 2  # In a row, before the final one of a power.
NO_VALUE = sp.nan, sp.zoo, sp.oo, -sp.oo


def integral(f: sp.Expr, span: Span, depth: int = 0) -> sp.Expr:
    """The integral or sum of any formula, term by term. Raises `NoRule`.

    >>> x, a = sp.symbols("x a", positive=True)
    >>> integral((1 + sp.log(x)) * sp.exp(-a * x), Span(x, sp.S.Zero, sp.oo)).expand()
    -log(a)/a - EulerGamma/a + 1/a
    """
    if not span.discrete and (kink := first_kink(f, span.x)):
        return _across(kink, span, depth)
    return sp.Add(*(w * product_integral(statistic, span, depth) for statistic, w in terms_of(f, span.x).items()))


def product_integral(f: sp.Expr, span: Span, depth: int = 0) -> sp.Expr:
    """The integral or sum of one product, which is not multiplied out. Raises `NoRule`."""
    if (short := written_out(f, span)) is not None:
        return short
    if not span.discrete and first_kink(f, span.x):
        return integral(f, span, depth)
    if not span.discrete and not span.x.is_positive and (span.low.is_nonnegative or span.high.is_nonpositive):
        return _on_one_side(f, span, depth)
    product = taken_apart(as_gammas(f), span.x)
    for rule in (_summed,) if span.discrete else (_directly, _tilted, _substituted):
        with suppress(NoRule):
            if not (value := rule(replace(product, constant=sp.S.One), span, depth)).has(*NO_VALUE):
                return product.constant * value
    raise NoRule


def _on_one_side(f: sp.Expr, span: Span, depth: int) -> sp.Expr:
    y = sp.Dummy("x", positive=True)
    if span.low.is_nonnegative:
        return product_integral(f.xreplace({span.x: y}), replace(span, x=y), depth)
    return product_integral(f.xreplace({span.x: -y}), Span(y, -span.high, -span.low), depth)


def _across(kink: Kink, span: Span, depth: int) -> sp.Expr:
    if (span.low, span.high) == (-sp.oo, sp.oo):
        y = sp.Dummy("y", positive=True)
        sides = kink.below.xreplace({span.x: kink.place - y}), kink.above.xreplace({span.x: kink.place + y})
        return integral(sp.Add(*sides), Span(y, sp.S.Zero, sp.oo), depth)

    def split() -> sp.Expr:
        inside = kink.place if kink.place.is_positive or not span.x.is_positive else sp.Dummy(positive=True)
        sides = (kink.below, replace(span, high=inside)), (kink.above, replace(span, low=inside))
        return sp.Add(*(integral(f, part, depth) for f, part in sides)).xreplace({inside: kink.place})

    outside = (kink.above, ~less(span.low, kink.place)), (kink.below, ~less(kink.place, span.high))
    return piecewise(((integral(f, span, depth), holds) for f, holds in outside if holds is not sp.false), split)


def _summed(product: Product, span: Span, depth: int) -> sp.Expr:
    x = span.x
    if span.bounded and not product.exponent and product.formula.is_polynomial(x):
        return sp.summation(product.formula, (x, span.low, span.high))
    if is_natural(order := product.powers.get(x, sp.S.Zero)) and not span.low.is_positive:
        return by_tilting(lambda s: product_integral(product.formula * sp.exp(s * x) / x**order, span), order)
    return series(product, span)


def _directly(product: Product, span: Span, depth: int) -> sp.Expr:
    for rule in (by_primitive, circular, by_power, gaussian):
        with suppress(NoRule):
            return rule(product, span)
    raise NoRule


def _tilted(product: Product, span: Span, depth: int) -> sp.Expr:
    """A power of log g is a derivative of g^s."""
    logarithm = next((base for base in product.powers if isinstance(base, sp.log)), None)
    if logarithm is None:
        raise NoRule
    order = product.powers[logarithm]
    rest = product.formula / logarithm**order
    return by_tilting(lambda s: product_integral(rest * logarithm.args[0] ** s, span, depth), order)


def _substituted(product: Product, span: Span, depth: int) -> sp.Expr:
    tilts_first = logarithms_in(product.formula)
    for f, changed in _changes(product, span) if depth < MAX_SUBSTITUTIONS and not tilts_first else ():
        with suppress(NoRule):
            return integral(f, changed, depth + 1)
    raise NoRule


def _changes(product: Product, span: Span) -> Iterator[tuple[sp.Expr, Span]]:
    """The same integral in other variables."""
    f, x, parts = product.formula, span.x, [*product.powers, *product.exponent]
    if any(wave.has(x) for part in parts for wave in part.atoms(sp.exp)):
        u = sp.Dummy("u", positive=True)
        yield _in_powers(f.xreplace({x: sp.log(u)}), u) / u, Span(u, sp.exp(span.low), sp.exp(span.high))
    elif any(part.has(sp.log(x)) for part in parts) and (span.low == 0 or span.low.is_positive):
        y, low = sp.Dummy("y", real=True), -sp.oo if span.low == 0 else sp.log(span.low)
        yield f.xreplace({x: sp.exp(y)}) * sp.exp(y), Span(y, low, sp.log(span.high))
    else:
        yield from _shifts(product, span)


def _in_powers(f: sp.Expr, u: sp.Symbol) -> sp.Expr:
    """exp(k log u) becomes u^k, from the inside out."""
    return f.replace(lambda part: isinstance(part, sp.exp) and part.has(u), lambda part: _as_power(part, u))


def _as_power(wave: sp.Expr, u: sp.Symbol) -> sp.Expr:
    ((statistic, weight),) = terms_of(wave, u).items()
    return weight * statistic


def _shifts(product: Product, span: Span) -> Iterator[tuple[sp.Expr, Span]]:
    f, x = product.formula, span.x
    for base in (base for base in product.powers if base != x):
        if (line := polynomial(base, x, 1)) and line[1].is_nonzero and len(product.powers.keys() - {x}) == 1:
            yield from _from_root(f, span, -line[0] / line[1], line[1])
        elif (bowl := bowl_of(base, x)) and (span.low, span.high) == (-sp.oo, sp.oo):
            y = sp.Dummy("y", positive=True)
            centred = f.xreplace({base: bowl[0] * ((x - bowl[1]) ** 2 + bowl[2] ** 2)})
            yield sp.Add(*(centred.xreplace({x: bowl[1] + side * y}) for side in (1, -1))), Span(y, sp.S.Zero, sp.oo)
    if span.low == -span.high and span.high.is_extended_positive:
        y = sp.Dummy("y", positive=True)
        yield f.xreplace({x: y}) + f.xreplace({x: -y}), Span(y, sp.S.Zero, span.high)
    if span.low not in (0, -sp.oo) and span.high == sp.oo and (span.low.is_positive or not x.is_positive):
        y = variable_from(sp.S.Zero)
        yield f.xreplace({x: span.low + y}), Span(y, sp.S.Zero, sp.oo)


def _from_root(f: sp.Expr, span: Span, root: sp.Expr, slope: sp.Expr) -> Iterator[tuple[sp.Expr, Span]]:
    """In the distance from the root of a linear base."""
    if slope.is_positive or slope.is_negative:
        y, side = sp.Dummy("y", positive=True), 1 if slope.is_positive else -1
        ends = [side * (end - root) for end in (span.low, span.high)][::side]
        yield _lines_reduced(f.xreplace({span.x: root + side * y}), y), Span(y, *ends)


def _lines_reduced(f: sp.Expr, y: sp.Symbol) -> sp.Expr:
    return f.replace(lambda part: part.is_Add and part.has(y) and part.is_polynomial(y), sp.expand_mul)
