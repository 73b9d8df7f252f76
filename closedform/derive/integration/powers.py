"""The substitution v = x^r, which makes one of Euler's integrals of a product of powers of x."""

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from closedform.derive.integration.euler import Euler
from closedform.derive.integration.products import Product, Tilt
from closedform.derive.integration.span import NoRule, Span
from closedform.derive.terms import ONE, added, terms_of

Binomial = tuple[sp.Expr, sp.Expr, sp.Expr]  # (A, B, r) for A + B x^r.


def by_power(product: Product, span: Span) -> sp.Expr:
    x = span.x
    if not x.is_positive:
        raise NoRule
    degrees = [_degree(statistic, x) for statistic in product.exponent]
    degrees += [binomial(base, x)[2] for base in product.powers if base != x]
    for r in dict.fromkeys([*degrees, *(-degree for degree in degrees)] or [ONE, -ONE]):
        with suppress(NoRule):
            constant, kernel = euler_form(product, x, r)
            return constant * _between(kernel, r, span.low, span.high)
    raise NoRule


def _degree(statistic: sp.Expr, x: sp.Symbol) -> sp.Expr:
    pairs = [factor.as_base_exp() for factor in sp.Mul.make_args(statistic)]
    if any(base != x or power.has(x) for base, power in pairs):
        raise NoRule
    return sp.Add(*(power for _, power in pairs))


def binomial(base: sp.Expr, x: sp.Symbol) -> Binomial:
    terms = terms_of(base, x)
    if len(terms) != 2 or ONE not in terms:
        raise NoRule
    constant = terms.pop(ONE)
    ((statistic, weight),) = terms.items()
    return constant, weight, _degree(statistic, x)


def euler_form(product: Product, x: sp.Symbol, r: sp.Expr) -> tuple[sp.Expr, Euler]:
    """A constant factor, and the complete integral in v = x^r."""
    rates = added({_degree(statistic, x): -weight} for statistic, weight in product.exponent.items())
    binomials = {binomial(base, x): power for base, power in product.powers.items() if base != x}
    if not (r.is_positive or r.is_negative) or any(degree / r not in (-1, 1, 2) for degree in rates):
        raise NoRule
    constant, a, factors = 1 / abs(r), (product.powers.get(x, 0) + 1) / r, []
    for (first, second, degree), e in binomials.items():
        if degree == -r:
            first, second, a = second, first, a - e
        if degree not in (r, -r) or not first.is_positive:
            raise NoRule
        constant *= first**e
        factors.append({second / first: e})
    by_degree = {int(degree / r): rate for degree, rate in rates.items()}
    return constant, Euler(_simplest(a), by_degree, added(factors), sp.S.Zero, sp.oo)


def _simplest(a: sp.Expr) -> sp.Expr:
    return min(sp.expand_mul(a), a, key=sp.count_ops)


def _between(kernel: Euler, r: sp.Expr, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """A lower end that may or may not be 0 gets a case of its own, if the formula has no value there."""
    if low.is_zero is not None:
        return _mapped(kernel, r, low, high)
    inside = sp.Dummy(positive=True)
    value = _mapped(kernel, r, inside, high)
    if not (kernel.a.has(Tilt) or value.xreplace({inside: sp.S.Zero}).has(sp.nan, sp.zoo, sp.oo, -sp.oo)):
        return value.xreplace({inside: low})
    from_zero, value = _mapped(kernel, r, sp.S.Zero, high), value.xreplace({inside: low})
    return value if from_zero.has(sp.nan, sp.zoo) else sp.Piecewise((from_zero, sp.Eq(low, 0)), (value, True))


def _mapped(kernel: Euler, r: sp.Expr, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    ends = [end ** sp.sign(r) if end in (0, sp.oo) else end**r for end in (low, high)]
    low, high = (sp.oo if end is sp.zoo else end for end in (ends if r.is_positive else ends[::-1]))
    return replace(kernel, low=low, high=high).value()
