"""Polynomials that are quick to evaluate, and the exponential and logarithm built on them."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

import sympy as sp

from closedform.numeric.codegen.node import Node, Operand, lift, node, where
from closedform.numeric.codegen.primitives import digits_of

ROUNDER = 3 * 2**51  # A double of this size has no fraction.
_COARSE_LOG_TWO = Fraction(round(math.log(2) * 2**32), 2**32)  # Its product with an exponent is exact.
EXP_RANGE = 1400  # Beyond it exp is infinite or zero, and within it two powers of 2 reach the result.


def nearest_integer(x: Node) -> Node:
    return (x + ROUNDER) - ROUNDER


def fused(a: Operand, b: Operand, c: Operand) -> Node:
    """a·b + c, which a target may round once or twice."""
    return node("fused", a, b, c)


def by_halves(x: Node, coefficients: Sequence[Fraction]) -> Node:
    """c₀ + c₁x + ..., with the even and odd terms in two chains, which keep the processor busier than one."""

    def chain(part: Sequence[Fraction]) -> Node:
        return reduce(lambda rest, coefficient: fused(rest, x * x, coefficient), part[-2::-1], lift(part[-1]))

    return fused(x, chain(coefficients[1::2]), chain(coefficients[::2]))


def economised(coefficients: Sequence[Fraction], radius: Fraction, terms: int) -> list[Fraction]:
    """A shorter polynomial that is nearly as close on |x| ≤ radius: Chebyshev polynomials take off the top terms."""
    short = list(coefficients)
    while (n := len(short) - 1) >= terms:
        top = short.pop()
        for k in range(1, n // 2 + 1):
            short[n - 2 * k] -= top * (-(radius**2) / 4) ** k * Fraction(n * math.comb(n - k, k), n - k)
    return short


def exponential(x: Node) -> Node:
    """exp(x) to two roundings. glibc's vector loop goes lane by lane where it underflows, as densities often do."""
    x = where(x > EXP_RANGE, EXP_RANGE, where(x < -EXP_RANGE, -EXP_RANGE, x))
    k = fused(x, 1 / math.log(2), ROUNDER) - ROUNDER
    r = fused(k, _COARSE_LOG_TWO - digits_of(sp.log(2)), fused(k, -_COARSE_LOG_TWO, x))
    series = economised([Fraction(1, math.factorial(n + 1)) for n in range(15)], Fraction(7, 20), 11)
    return node("scaled", fused(r, by_halves(r, series), 1), k)


def logarithm(x: Node) -> Node:
    """log(x) to three roundings. A call to glibc's takes twice as long, and empties the registers.

    With x = 2ᵏ(1 + f) and s = f/(2 + f), log(1 + f) = 2·atanh(s) = f - s·(f - 2s²/3 - 2s⁴/5 - ...).
    """
    m, k = node("significand", x), node("binary_exponent", x)
    above = m > math.sqrt(2)
    f, k = where(above, m * Fraction(1, 2), m) - 1, where(above, k + 1, k)
    s = f / (f + 2)
    odd_terms = [Fraction(2, n + 3) * (1 - n % 2) for n in range(25)]
    series = economised(odd_terms, Fraction(11, 64), 13)[::2]
    return fused(k, digits_of(sp.log(2)), fused(s, fused(s * s, by_halves(s * s, series), -f), f))
