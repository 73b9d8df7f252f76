"""Euler's integrals and their kin: v^(a - 1) times exponentials of v, 1/v and v², and powers of 1 + c v, for v > 0.

Each formula holds wherever its integral converges. One that never converges is nan.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy as sp

from closedform.derive.cases import compared
from closedform.derive.integration.products import Tilt, at_rest, is_positive, unless_zero
from closedform.derive.integration.span import NoRule
from closedform.derive.terms import Terms, beta_function
from closedform.formula.special import hyperu

HALF = sp.S.Half
LARGEST_EXPANDED = 6  # Beyond this the elementary form of ₂F₁ is longer than its name.


@dataclass(frozen=True)
class Euler:
    """The integral of v^(a - 1) exp(-Σ rates[k] v^k) Π (1 + c v)^binomials[c] from low to high."""

    a: sp.Expr
    rates: dict[int, sp.Expr]
    binomials: Terms
    low: sp.Expr
    high: sp.Expr

    @property
    def complete(self) -> bool:
        return self.low == 0 and self.high == sp.oo

    def without(self, degree: int) -> sp.Expr:
        return replace(self, rates={k: rate for k, rate in self.rates.items() if k != degree}).value()

    def value(self) -> sp.Expr:
        shape = tuple(sorted(self.rates)), len(self.binomials)
        if shape not in _RULES:
            raise NoRule
        return _RULES[shape](self)


def _power(kernel: Euler) -> sp.Expr:
    a, low, high = kernel.a, kernel.low, kernel.high
    if kernel.complete:
        return sp.nan
    if low == 0 or high == sp.oo:
        return high**a / a if low == 0 else -(low**a) / a
    # A tilt turns low^a into low^a log(low), which has no value at 0.
    start = sp.Piecewise((0, compared(low, sp.Eq)), (low**a, True)) if a.has(Tilt) else low**a
    return unless_zero(a, lambda: (high**a - start) / a, lambda: sp.log(high) - sp.log(low))


def _gamma(kernel: Euler) -> sp.Expr:
    a, b, low, high = kernel.a, kernel.rates[1], kernel.low, kernel.high
    if low == 0 and at_rest(a).is_nonpositive:
        return sp.nan
    if kernel.complete:
        return sp.gamma(a) / b**a
    if high == sp.oo:
        return unless_zero(b, lambda: _upper_gamma(a, b * low) / b**a, lambda: kernel.without(1))
    if is_positive(b):
        return (sp.lowergamma(a, b * high) if low == 0 else _upper_gamma(a, b * low) - _upper_gamma(a, b * high)) / b**a
    if a == 1:
        return unless_zero(b, lambda: (sp.exp(-b * low) - sp.exp(-b * high)) / b, lambda: high - low)
    return _from_zero(kernel, lambda v: v**a * sp.hyper((a,), (a + 1,), -b * v) / a)


def _upper_gamma(a: sp.Expr, z: sp.Expr) -> sp.Expr:
    return -sp.Ei(-z) if a == 0 else sp.uppergamma(a, z)


def _from_zero(kernel: Euler, primitive: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """By a primitive that is the integral from 0, which needs a > 0."""
    if kernel.high == sp.oo or not (kernel.low == 0 or is_positive(kernel.a)):
        raise NoRule
    return primitive(kernel.high) - (0 if kernel.low == 0 else primitive(kernel.low))


def _reciprocal_gamma(kernel: Euler) -> sp.Expr:
    if not kernel.complete:
        raise NoRule
    return _gamma(replace(kernel, a=-kernel.a, rates={1: kernel.rates[-1]}))


def _bessel(kernel: Euler) -> sp.Expr:
    a, b, c = kernel.a, kernel.rates[1], kernel.rates[-1]
    if not kernel.complete:
        return _inverse_gaussian(kernel)
    z = 2 * sp.sqrt(b) * sp.sqrt(c)
    bessel = (
        sp.sqrt(sp.pi) * sp.exp(-z) / (2 * (b ** (HALF / 2) * c ** (HALF / 2)))
        if a in (HALF, -HALF)
        else sp.besselk(a, z)
    )
    inside = 2 * c ** (a / 2) * bessel / b ** (a / 2)
    return unless_zero(b, lambda: unless_zero(c, lambda: inside, lambda: kernel.without(-1)), lambda: kernel.without(1))


def _inverse_gaussian(kernel: Euler) -> sp.Expr:
    a, b, c, v = kernel.a, kernel.rates[1], kernel.rates[-1], kernel.high
    if not (a in (HALF, -HALF) and kernel.low == 0 and is_positive(b) and is_positive(c)):
        raise NoRule
    first, second = (sp.exp(2 * k * sp.sqrt(b * c)) * sp.erfc(sp.sqrt(c / v) + k * sp.sqrt(b * v)) for k in (-1, 1))
    return sp.sqrt(sp.pi / (b if a == HALF else c)) * (first - 2 * a * second) / 2


def _parabolic_cylinder(kernel: Euler) -> sp.Expr:
    a, b, d = kernel.a, kernel.rates[1], kernel.rates[2]
    if not kernel.complete or a.is_Integer:  # An integer power is a moment of a Gaussian.
        raise NoRule
    z = b**2 / (4 * d)
    if is_positive(b) and is_positive(d):
        return sp.gamma(a) * hyperu(a / 2, HALF, z) / (4 * d) ** (a / 2)
    even = sp.gamma(a / 2) * sp.hyper((a / 2,), (HALF,), z)
    odd = sp.gamma((a + 1) / 2) * sp.hyper(((a + 1) / 2,), (3 * HALF,), z) * b / sp.sqrt(d)
    return unless_zero(d, lambda: (even - odd) / (2 * d ** (a / 2)), lambda: kernel.without(2))


def _beta(kernel: Euler) -> sp.Expr:
    ((c, e),), a, low, high = kernel.binomials.items(), kernel.a, kernel.low, kernel.high
    if a == 1 and (is_positive(c) or is_positive(-c)):
        ends = [sp.expand_mul(1 + c * low), sp.oo if high == sp.oo else sp.expand_mul(1 + c * high)]
        return _power(Euler(e + 1, {}, {}, *(ends if is_positive(c) else ends[::-1]))) / abs(c)
    if is_positive(c):
        b, ends = -e - a, [sp.S.One if v == sp.oo else c * v / (1 + c * v) for v in (low, high)]
    else:
        b, ends = e + 1, [sp.expand_mul(-c * v) for v in (low, high)]
    if is_positive(c) or (is_positive(-c) and high != sp.oo):
        if ends == [0, 1]:
            return beta_function(a, b) / abs(c) ** a
        if (ends[0] == 0 or is_positive(a)) and (ends[1] == 1 or is_positive(b)):
            return sp.betainc(a, b, *ends) / abs(c) ** a
    return _from_zero(kernel, lambda v: v**a * _gauss(-e, a, a + 1, -c * v) / a)


def _confluent(kernel: Euler) -> sp.Expr:
    ((c, e),), a, b = kernel.binomials.items(), kernel.a, kernel.rates[1]
    if kernel.low == 0 and _ends_at_root(kernel, c):
        return beta_function(a, e + 1) * sp.hyper((a,), (a + e + 1,), b / c) / (-c) ** a
    if not (kernel.complete and is_positive(c)):
        raise NoRule
    if a == 1:
        return sp.exp(b / c) * Euler(e + 1, {1: b / c}, {}, sp.S.One, sp.oo).value() / c
    return unless_zero(b, lambda: sp.gamma(a) * hyperu(a, a + e + 1, b / c) / c**a, lambda: kernel.without(1))


def _ends_at_root(kernel: Euler, c: sp.Expr) -> bool:
    return kernel.high != sp.oo and sp.expand_mul(1 + c * kernel.high) == 0


def _hypergeometric(kernel: Euler) -> sp.Expr:
    a, pairs = kernel.a, list(kernel.binomials.items())
    for (c, e), (d, f) in (pairs, pairs[::-1]):
        if kernel.complete and is_positive(c) and is_positive(d):
            return beta_function(a, -a - e - f) * _gauss(-f, a, -e - f, 1 - d / c) / c**a
        if kernel.low == 0 and _ends_at_root(kernel, c) and is_positive(d):
            return beta_function(a, e + 1) * _gauss(-f, a, a + e + 1, d / c) / (-c) ** a
    raise NoRule


def _gauss(a: sp.Expr, b: sp.Expr, c: sp.Expr, z: sp.Expr) -> sp.Expr:
    """₂F₁, which for whole parameters is made of rational functions and log(1 - z)."""
    if not all(parameter.is_Integer and abs(parameter) <= LARGEST_EXPANDED for parameter in (a, b, c)):
        return sp.hyper((a, b), (c,), z)
    t = sp.Dummy()
    elementary = sp.hyperexpand(sp.hyper((a, b), (c,), t))
    return unless_zero(z, lambda: elementary.xreplace({t: z}), lambda: sp.S.One)


_RULES = {
    ((), 0): _power,
    ((1,), 0): _gamma,
    ((-1,), 0): _reciprocal_gamma,
    ((-1, 1), 0): _bessel,
    ((1, 2), 0): _parabolic_cylinder,
    ((), 1): _beta,
    ((1,), 1): _confluent,
    ((), 2): _hypergeometric,
}
