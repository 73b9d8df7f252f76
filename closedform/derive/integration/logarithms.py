"""The mean of log(1 + c x^r), or of the logarithm of a quadratic, under gamma, beta, flat and Gaussian kernels.

Tilting does not reach these, since it would differentiate a hypergeometric function in a parameter.
"""

import sympy as sp

from closedform.derive.cases import compared, piecewise
from closedform.derive.integration.elementary import bowl_of
from closedform.derive.integration.euler import HALF, Euler
from closedform.derive.integration.powers import binomial, euler_form
from closedform.derive.integration.products import taken_apart
from closedform.derive.integration.span import NoRule, Span
from closedform.derive.terms import ONE, as_given
from closedform.families.law import REALS
from closedform.families.values import LARGEST_WRITTEN_OUT

# Series in z cancel to exp(-|z|) of their size. Beyond this SymPy's `evalf` runs out of digits, so the integral stays.
LARGEST_ARGUMENT = 100


def mean_logarithm(g: sp.Expr, kernel: sp.Expr, span: Span) -> sp.Expr:
    """E[log g] under the density that is proportional to `kernel`, where that is finite. Raises `NoRule`.

    >>> x = sp.Symbol("x", positive=True)
    >>> mean_logarithm(1 + x, x * sp.exp(-x), Span(x, sp.S.Zero, sp.oo))
    E*(expint(2, 1) + expint(1, 1))
    """
    x, product = span.x, taken_apart(kernel, span.x)
    if (
        (bowl := bowl_of(g, x))
        and not product.powers
        and product.exponent.keys() == {x**2}
        and (span.low, span.high) == REALS
    ):
        return _normal_mean(*bowl, -product.exponent[x**2])
    if not x.is_positive:
        raise NoRule
    if bowl and product.exponent.keys() == {x}:
        return _of_quadratic(*bowl, euler_form(product, x, ONE)[1], span)
    constant, weight, degree = binomial(g, x)
    if not (constant.is_positive and degree.is_positive):
        raise NoRule
    if not (product.powers or product.exponent) and span.bounded:
        return sp.log(constant) + _flat_mean(weight / constant, degree, span)
    return sp.log(constant) + _of_line(weight / constant, euler_form(product, x, degree)[1], span)


def _of_line(c: sp.Expr, kernel: Euler, span: Span) -> sp.Expr:
    """E[log(1 + c v)]."""
    if not c.is_positive or span.low != 0:
        raise NoRule
    if kernel.rates or len(kernel.binomials) != 1:
        return _gamma_mean(kernel.a, _rate(kernel, span) / c)
    ((d, e),), a = kernel.binomials.items(), kernel.a
    if d == -1 and span.high == 1:
        return _beta_mean(a, e + 1, c)
    if d.is_positive and span.high == sp.oo:  # d v/(1 + d v) has a beta distribution.
        b = -e - a
        return _beta_mean(a, b, c / d - 1) + sp.digamma(a + b) - sp.digamma(b)
    raise NoRule


def _rate(kernel: Euler, span: Span) -> sp.Expr:
    """Of a gamma kernel."""
    if kernel.binomials or kernel.rates.keys() != {1} or (span.low, span.high) != (0, sp.oo):
        raise NoRule
    return kernel.rates[1]


def _gamma_mean(a: sp.Expr, z: sp.Expr) -> sp.Expr:
    """E[log(1 + V/z)] for V ~ Gamma(a, 1). No one formula holds for whole and for other a, so a is a number."""
    shape = as_given(a)
    if shape.is_Integer and shape <= LARGEST_WRITTEN_OUT:
        return sp.exp(z) * sp.Add(*(sp.expint(k + 1, z) for k in range(shape)))
    if not (shape.is_number and shape.is_integer is False and shape <= LARGEST_ARGUMENT):
        raise NoRule
    _require_moderate(z)
    singular = sp.gamma(1 - a) * z**a * sp.hyper((a,), (a + 1,), z) / a if a != HALF else sp.pi * sp.erfi(sp.sqrt(z))
    return sp.digamma(a) - sp.log(z) + singular + z * sp.hyper((1, 1), (2, 2 - a), z) / (a - 1)


def _require_moderate(z: sp.Expr) -> None:
    if (number := as_given(z)).is_number and abs(number.evalf()) > LARGEST_ARGUMENT:
        raise NoRule


def _beta_mean(a: sp.Expr, b: sp.Expr, c: sp.Expr) -> sp.Expr:
    """E[log(1 + c U)] for U ~ Beta(a, b) and c > -1, by a series that converges."""

    def falling(first: sp.Expr, z: sp.Expr) -> sp.Expr:
        whole = sp.expand_mul(a + b)
        return -z * first * sp.hyper((1, 1, sp.expand_mul(first + 1)), (2, whole + 1), z) / whole

    return piecewise([(falling(a, -c), compared(c, sp.Le))], lambda: sp.log(1 + c) + falling(b, sp.factor(c / (1 + c))))


def _of_quadratic(scale: sp.Expr, centre: sp.Expr, width: sp.Expr, kernel: Euler, span: Span) -> sp.Expr:
    """(x - m)² + w² is the squared modulus of x - m + iw."""
    square = (-centre if centre.could_extract_minus_sign() else centre) ** 2
    rate, at_zero = _rate(kernel, span), sp.log(sp.expand_mul(scale * width**2) + scale * square)
    if centre == 0 and kernel.a == 1:
        y = rate * width
        return at_zero + (sp.pi - 2 * sp.Si(y)) * sp.sin(y) - 2 * sp.Ci(y) * sp.cos(y)
    return at_zero + 2 * sp.re(_gamma_mean(kernel.a, rate * (sp.I * width - centre)), evaluate=False)


def _normal_mean(scale: sp.Expr, centre: sp.Expr, width: sp.Expr, rate: sp.Expr) -> sp.Expr:
    """Under exp(-rate x²). The derivative in the quadratic's root is Faddeeva's function."""
    if centre == 0:
        return sp.log(scale * width**2) + _gamma_mean(HALF, rate * width**2)
    u = sp.sqrt(rate) * (width + sp.I * centre)
    _require_moderate(u**2)
    series = sp.pi * sp.erfi(u) - 2 * u**2 * sp.hyper((1, 1), (3 * HALF, 2), u**2)
    return sp.log(scale / (4 * rate)) - sp.EulerGamma + sp.re(series, evaluate=False)


def _flat_mean(c: sp.Expr, r: sp.Expr, span: Span) -> sp.Expr:
    """E[log(1 + c X^r)] for a uniform X, which may reach the root."""
    if not (c.is_positive or c.is_negative):
        raise NoRule

    def primitive(x: sp.Expr) -> sp.Expr:
        v = c * x**r
        return x * (sp.log(1 + v) - r * v * sp.hyper((1, 1 + 1 / r), (2 + 1 / r,), -v) / (r + 1))

    reaches = compared(span.high - (-c) ** (-1 / r), sp.Eq) if c.is_negative else sp.false
    whole = -span.high * (sp.digamma(1 + 1 / r) + sp.EulerGamma)
    return (piecewise([(whole, reaches)], lambda: primitive(span.high)) - primitive(span.low)) / (span.high - span.low)
