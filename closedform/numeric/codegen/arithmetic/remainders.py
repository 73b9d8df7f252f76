"""What is left of a function after its leading terms, computed without subtracting them.

Each docstring starts with the routine's exact meaning, as a formula.
"""

import math
from fractions import Fraction
from itertools import accumulate
from operator import mul

import sympy as sp
from numpy.polynomial.legendre import leggauss

from closedform.numeric.codegen.arithmetic.gammas import digamma_series, stirling_series
from closedform.numeric.codegen.node import PI, Node, horner, node, total, where
from closedform.numeric.codegen.primitives import digits_of
from closedform.numeric.codegen.routine import Routine

# Beyond these, the series below are good to the last bit or two. Short of them, subtraction loses under two digits.
SMALL = Fraction(1, 8)
LARGE = 10
STIRLING_TERMS, GAUSS_POINTS = 7, 5
BESSEL_LARGE, BESSEL_TERMS, HANKEL_TERMS = 20, 38, 26


@Routine
def log1pmx(x: Node) -> Node:
    """log1p(x) - x"""
    s = x / (2 + x)
    series = s * (s * s * horner(s * s, [Fraction(2, 2 * k + 3) for k in range(7)]) - x)
    return where(abs(x) < SMALL, series, node("log1p", x) - x)


@Routine
def expm1mx(x: Node) -> Node:
    """expm1(x) - x"""
    series = x * x * horner(x, [Fraction(1, math.factorial(k + 2)) for k in range(10)])
    return where(abs(x) < SMALL, series, node("expm1", x) - x)


def stirling(x: Node) -> Node:
    return (x - Fraction(1, 2)) * node("log", x) - x + node("log", 2 * PI) / 2


@Routine
def stirling_remainder(x: Node) -> Node:
    """loggamma(x) - ((x - 1/2)*log(x) - x + log(2*pi)/2)"""
    return where(x < LARGE, node("loggamma", x) - stirling(x), horner(1 / (x * x), stirling_series(STIRLING_TERMS)) / x)


@Routine
def digamma_remainder(x: Node) -> Node:
    """digamma(x) - log(x) + 1/(2*x)"""
    series = -horner(1 / (x * x), digamma_series(STIRLING_TERMS + 1)) / (x * x)
    return where(x < LARGE, node("digamma", x) - node("log", x) + 1 / (2 * x), series)


@Routine
def log_gamma_bend(x: Node, h: Node) -> Node:
    """loggamma(x + h) - loggamma(x) - h*digamma(x)"""
    z = x + LARGE
    log, bent = node("log1p", h / z), log1pmx(h / z)
    powers = [(2 * k + 1, c) for k, c in enumerate(stirling_series(STIRLING_TERMS))]
    tail = horner(1 / (z * z), [c * (expm1mx(-m * log) - m * bent) for m, c in powers]) / z
    return (z - Fraction(1, 2)) * bent + h * log + tail - total(log1pmx(h / (x + k)) for k in range(LARGE))


@Routine
def digamma_step(x: Node, h: Node) -> Node:
    """digamma(x + h) - digamma(x)"""
    z = x + LARGE
    log = node("log1p", h / z)
    steps = [d * node("expm1", -2 * (k + 1) * log) for k, d in enumerate(digamma_series(STIRLING_TERMS))]
    shifts = total(h / (x + k) / (x + h + k) for k in range(LARGE))
    return log + h / (2 * z) / (z + h) - horner(1 / (z * z), steps) / (z * z) + shifts


@Routine
def erf_step(x: Node, h: Node, y: Node) -> Node:
    """Piecewise((erfc(x) - erfc(y), x + y > 0), (erfc(-y) - erfc(-x), True))"""
    # h is y - x, known better than by subtracting. A short step is integrated by Gauss's rule.
    points = [(x + h * float((1 + t) / 2), float(w)) for t, w in zip(*leggauss(GAUSS_POINTS), strict=True)]
    integral = h / node("sqrt", PI) * total(w * node("exp", -(t * t)) for t, w in points)
    side = where(x + y > 0, 1, -1)
    return where(abs(h) * (abs(x) + 1) < SMALL, integral, side * (node("erfc", side * x) - node("erfc", side * y)))


@Routine
def scaled_erfc(x: Node) -> Node:
    """exp(x**2)*erfc(x)"""
    series = horner(-1 / (2 * x * x), [math.prod(range(1, 2 * k, 2)) for k in range(13)]) / (x * node("sqrt", PI))
    return where(x < LARGE, node("exp", x * x) * node("erfc", x), series)


@Routine
def log_normal_cdf(x: Node) -> Node:
    """log(normal_cdf(x))"""
    z = x / node("sqrt", 2)
    return where(x < 0, node("log", scaled_erfc(-z) / 2) - x * x / 2, node("log1p", -node("erfc", z) / 2))


def _scaled_besseli(order: int, x: Node) -> Node:
    """The power series, whose terms are all positive, or Hankel's expansion (DLMF 10.25.2, 10.40.1)."""
    series = [Fraction(1, math.factorial(k) * math.factorial(k + order)) for k in range(BESSEL_TERMS)]
    ratios = [Fraction((2 * k - 1) ** 2 - 4 * order**2, 8 * k) for k in range(1, HANKEL_TERMS)]
    hankel = horner(1 / abs(x), list(accumulate(ratios, mul, initial=Fraction(1)))) / node("sqrt", abs(x))
    small = horner(x * x / 4, series) * node("exp", -abs(x))
    large = hankel * digits_of(1 / sp.sqrt(2 * sp.pi))
    return where(abs(x) < BESSEL_LARGE, small * x / 2 if order else small, large * node("sign", x) if order else large)


@Routine
def scaled_i0(x: Node) -> Node:
    """exp(-Abs(x))*besseli(0, x)"""
    return _scaled_besseli(0, x)


@Routine
def scaled_i1(x: Node) -> Node:
    """exp(-Abs(x))*besseli(1, x)"""
    return _scaled_besseli(1, x)
