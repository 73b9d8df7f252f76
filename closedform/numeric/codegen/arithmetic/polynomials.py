"""Polynomials that are quick to evaluate, and the exponential built on one."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

import sympy as sp

from closedform.numeric.codegen.node import Node, Operand, lift, node, where
from closedform.numeric.codegen.primitives import digits_of

ROUNDER = 3 * 2**51  # A double of this size has no fraction.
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
    coarse = Fraction(round(math.log(2) * 2**32), 2**32)  # Its product with k is exact.
    r = fused(k, coarse - digits_of(sp.log(2)), fused(k, -coarse, x))
    series = economised([Fraction(1, math.factorial(n + 1)) for n in range(15)], Fraction(7, 20), 11)
    half = fused(k, Fraction(1, 2), ROUNDER) - ROUNDER
    return fused(r, by_halves(r, series), 1) * node("two_to", half) * node("two_to", k - half)
