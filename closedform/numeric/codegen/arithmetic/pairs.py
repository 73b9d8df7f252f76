"""Double-double arithmetic (Dekker 1971): a number is the sum of two doubles, and has about 31 digits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy as sp

from closedform.numeric.codegen.arithmetic.polynomials import nearest_integer
from closedform.numeric.codegen.node import ONE, ZERO, Node, Operand, equal, horner, lift, node, rounded, where
from closedform.numeric.codegen.primitives import digits_of
from closedform.numeric.codegen.routine import Routine

LARGEST_SCALE = 2000  # Two factors of 2**±1000 take any result to infinity or to zero.
# Series lengths for 2**-102 at the ends of the reduced ranges, and how many of the terms exceed 2**-50.
EXP_TERMS, EXP_LEADING = 22, 12
LOG_TERMS, LOG_LEADING = 20, 10


@dataclass(frozen=True)
class Pair:
    high: Node
    low: Node = ZERO

    def __iter__(self) -> Any:
        return iter((self.high, self.low))

    def __add__(self, other: "Pair | Operand") -> "Pair":
        return called(pair_add, self, pair(other))

    def __sub__(self, other: "Pair | Operand") -> "Pair":
        return self + -pair(other)

    def __mul__(self, other: "Pair | Operand") -> "Pair":
        return called(pair_multiply, self, pair(other))

    def __truediv__(self, other: "Pair | Operand") -> "Pair":
        return called(pair_divide, self, pair(other))

    def __neg__(self) -> "Pair":
        return Pair(-self.high, -self.low)

    def scaled(self, power_of_two: Node) -> "Pair":
        return Pair(self.high * power_of_two, self.low * power_of_two)


def pair(value: Pair | Operand) -> Pair:
    if isinstance(value, Pair | Node):
        return value if isinstance(value, Pair) else Pair(value)
    high = rounded(value)
    return Pair(lift(high), lift(rounded(Fraction(value) - Fraction(high)) if math.isfinite(high) else 0))


def called(routine: Routine, *operands: Pair) -> Pair:
    result = routine(*(part for operand in operands for part in operand))
    return Pair(node("pick", result, data=0), node("pick", result, data=1))


def chosen(condition: Node, then: Pair | Operand, otherwise: Pair | Operand) -> Pair:
    return Pair(*(where(condition, *parts) for parts in zip(pair(then), pair(otherwise), strict=True)))


def two_sum(a: Node, b: Node) -> Pair:
    """The rounded sum and its error (Knuth)."""
    kept = (a + b) - a
    return Pair(a + b, (a - ((a + b) - kept)) + (b - kept))


def _normalised(high: Node, low: Node) -> Pair:
    return Pair(high + low, low - ((high + low) - high))


def polynomial(x: Pair, coefficients: Sequence[Fraction], leading: int) -> Pair:
    """Compensated Horner. Only the `leading` terms are large enough to need both doubles."""
    high, low = horner(x.high, coefficients[leading:]), ZERO
    for coefficient in map(pair, reversed(coefficients[:leading])):
        step = two_sum(high * x.high, coefficient.high)
        lost = node("product_error", high, x.high) + high * x.low + step.low + coefficient.low
        high, low = step.high, low * x.high + lost
    return two_sum(high, low)


@Routine
def pair_add(a: Node, a_low: Node, b: Node, b_low: Node) -> Pair:
    """a + b."""
    highs, lows = two_sum(a, b), two_sum(a_low, b_low)
    first = _normalised(highs.high, highs.low + lows.high)
    return _normalised(first.high, first.low + lows.low)


@Routine
def pair_multiply(a: Node, a_low: Node, b: Node, b_low: Node) -> Pair:
    """a·b."""
    return _normalised(a * b, node("product_error", a, b) + (a * b_low + a_low * b))


@Routine
def pair_divide(a: Node, a_low: Node, b: Node, b_low: Node) -> Pair:
    """a/b."""
    q = a / b
    return _normalised(q, (((a - q * b) - node("product_error", q, b)) + (a_low - q * b_low)) / b)


@Routine
def pair_sqrt(x: Node, low: Node) -> Pair:
    """One Newton step from the rounded root."""
    root = node("sqrt", x)
    residual = ((x - root * root) - node("product_error", root, root)) + low
    return _normalised(root, where(equal(x, 0), 0, residual / (2 * root)))


def _times_two_to(x: Pair, k: Node) -> Pair:
    half = nearest_integer(k * Fraction(1, 2))
    return x.scaled(node("two_to", half)).scaled(node("two_to", k - half))


def _binary_exponent(natural_log: Node) -> Node:
    return node("max", node("min", nearest_integer(natural_log * (1 / math.log(2))), LARGEST_SCALE), -LARGEST_SCALE)


def _log_two() -> Pair:
    return pair(digits_of(sp.log(2)))


@Routine
def pair_small_expm1(x: Node, low: Node) -> Pair:
    """exp(x) - 1 for |x| ≤ log(2)/2."""
    series = [Fraction(1, math.factorial(k + 1)) for k in range(EXP_TERMS)]
    return Pair(x, low) * polynomial(Pair(x, low), series, EXP_LEADING)


@Routine
def pair_exp(x: Node, low: Node) -> Pair:
    """exp(x)."""
    k = _binary_exponent(x)
    reduced = chosen(abs(k) < LARGEST_SCALE, Pair(x, low) - _log_two() * k, 0 * x)
    return _times_two_to(called(pair_small_expm1, reduced) + 1, k)


@Routine
def pair_expm1(x: Node, low: Node) -> Pair:
    """exp(x) - 1."""
    small = abs(x) < math.log(2) / 2
    return chosen(small, called(pair_small_expm1, Pair(x, low)), called(pair_exp, Pair(x, low)) - 1)


@Routine
def pair_small_log1p(x: Node, low: Node) -> Pair:
    """log(1 + x) for 1 + x between √½ and √2, as 2·atanh(x/(2 + x))."""
    s = Pair(x, low) / (Pair(x, low) + 2)
    return s * polynomial(s * s, [Fraction(2, 2 * k + 1) for k in range(LOG_TERMS)], LOG_LEADING)


@Routine
def pair_log(x: Node, low: Node) -> Pair:
    """log(x), which is nan unless x is positive."""
    k = _binary_exponent(node("log", x))
    value = called(pair_small_log1p, _times_two_to(Pair(x, low), -k) - 1) + _log_two() * k
    return chosen(x > 0, value, math.nan)


@Routine
def pair_log1p(x: Node, low: Node) -> Pair:
    """log(1 + x)."""
    small = abs(x) < Fraction(1, 4)
    return chosen(small, called(pair_small_log1p, Pair(x, low)), called(pair_log, Pair(x, low) + ONE))
