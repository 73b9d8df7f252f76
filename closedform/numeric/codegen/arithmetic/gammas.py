"""Log-gamma and digamma for x > 0, without branches, in one double or in two.

Large x takes Stirling's series. Small x is shifted by a whole number to 2 + t, with |t| ≤ ½, and takes Taylor's.
Either way there is one logarithm.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath
import sympy as sp

from closedform.numeric.codegen.arithmetic import pairs
from closedform.numeric.codegen.arithmetic.pairs import Pair
from closedform.numeric.codegen.arithmetic.polynomials import by_halves, economised, nearest_integer
from closedform.numeric.codegen.node import ONE, PI, ZERO, Node, lift, node, times, total, where
from closedform.numeric.codegen.primitives import digits_of
from closedform.numeric.codegen.routine import Routine

HALF = Fraction(1, 2)
TRIGAMMA_SHIFT, ZETA_SHIFT = 10, 16  # Terms that are summed before the asymptotic series is good to the last bit.


@dataclass(frozen=True)
class _Precision:
    """An arithmetic, where Stirling's series starts to reach its precision, and the lengths of both series."""

    lift: Callable[..., Any]
    where: Callable[..., Any]
    log: Callable[..., Any]
    polynomial: Callable[[Any, Sequence[Fraction]], Any]
    large: int
    stirling_terms: int
    taylor_terms: int


def _pair_polynomial(x: Pair, coefficients: Sequence[Fraction]) -> Pair:
    return pairs.polynomial(x, coefficients, len(coefficients) * 2 // 3)


_SINGLE = _Precision(lift, where, lambda x: node("log", x), by_halves, 8, 9, 20)
_DOUBLE = _Precision(pairs.pair, pairs.chosen, lambda x: pairs.called(pairs.pair_log, x), _pair_polynomial, 16, 18, 38)


def stirling_series(terms: int) -> list[Fraction]:
    """The cₖ in logΓ(x) ~ (x - ½)log x - x + ½log 2π + Σ cₖ/x^(2k+1), from k = 0."""
    return [Fraction(*map(int, mpmath.bernfrac(2 * k))) / (2 * k * (2 * k - 1)) for k in range(1, terms + 1)]


def digamma_series(terms: int) -> list[Fraction]:
    """The dₖ in ψ(x) ~ log x - 1/(2x) - Σ dₖ/x^(2k+2), from k = 0."""
    return [(2 * k + 1) * c for k, c in enumerate(stirling_series(terms))]


@cache
def _near_two(terms: int, integrated: bool) -> list[Fraction]:
    """ψ(2 + t) = 1 - γ + Σ (ζ(k + 1) - 1)(-1)^(k+1) t^k, or logΓ(2 + t)/t, economised for |t| ≤ ½."""
    context = mpmath.mp.clone()
    context.dps = 40
    rest = [(-1) ** k * (Fraction(str(context.zeta(k))) - 1) for k in range(2, terms * 3 // 2)]
    taylor = [c / (k + 1) if integrated else c for k, c in enumerate([1 - digits_of("EulerGamma"), *rest])]
    return economised(taylor, HALF, terms)


def _shifted(x: Any, m: Node, precision: _Precision) -> tuple[Any, Any, Any]:
    """t = x - m; the product P with Γ(x) = Γ(2 + t)·P, or Γ(2 + t)/P if m < 2; and the derivative of P."""
    t, one = x - m, precision.lift(1)
    product = precision.where(m < 1, x * (x + 1), precision.where(m < 2, x, one))
    slope = precision.where(m < 1, x + x + 1, precision.where(m < 2, one, 0))
    for k in range(2, precision.large - 1):
        slope = precision.where(m > k, slope * (t + k) + product, slope)
        product = precision.where(m > k, product * (t + k), product)
    return t, product, slope


def _log_gamma(x: Any, leading: Node, precision: _Precision) -> Any:
    m = nearest_integer(leading)
    t, product, _ = _shifted(x, m, precision)
    log, inverse = precision.log(precision.where(m < precision.large, product, x)), precision.lift(1) / x
    series = _near_two(precision.taylor_terms, integrated=True)
    small = t * precision.polynomial(t, series) + precision.where(m < 2, -log, log)
    tail = inverse * precision.polynomial(inverse * inverse, stirling_series(precision.stirling_terms))
    large = (x - HALF) * (log - 1) + (tail + (digits_of(sp.log(2 * sp.pi)) - 1) / 2)
    return precision.where(leading < 0, math.nan, precision.where(m < precision.large, small, large))


def _digamma(x: Any, leading: Node, precision: _Precision) -> Any:
    m = nearest_integer(leading)
    t, product, slope = _shifted(x, m, precision)
    is_small = m < precision.large
    ratio = precision.where(is_small, slope, 1) / precision.where(is_small, product, x)
    small = precision.polynomial(t, _near_two(precision.taylor_terms, integrated=False)) + precision.where(
        m < 2, -ratio, ratio
    )
    tail = precision.polynomial(ratio * ratio, digamma_series(precision.stirling_terms))
    large = precision.log(x) - ratio * (ratio * tail + HALF)
    return precision.where(leading > 0, precision.where(is_small, small, large), math.nan)


@Routine
def positive_log_gamma(x: Node) -> Node:
    """log Γ(x) for x > 0."""
    return _log_gamma(x, x, _SINGLE)


@Routine
def positive_digamma(x: Node) -> Node:
    """ψ(x) for x > 0: Stirling's series, or Taylor's about 2 after a whole shift."""
    return _digamma(x, x, _SINGLE)


@Routine
def real_digamma(x: Node) -> Node:
    """ψ(x), by reflection for x < 0."""
    return where(x > 0, positive_digamma(x), positive_digamma(1 - x) - PI / node("tan", PI * (x - node("floor", x))))


@Routine
def positive_trigamma(x: Node) -> Node:
    """ψ'(x) for x > 0: the recurrence, and then Stirling's series."""
    inverses = [1 / (x + k) for k in range(TRIGAMMA_SHIFT + 1)]
    z, series = inverses.pop(), [(2 * k + 2) * d for k, d in enumerate(digamma_series(_SINGLE.stirling_terms))]
    tail = z + z * z * (z * by_halves(z * z, series) + HALF)
    return where(x > 0, total([tail, *(inverse * inverse for inverse in reversed(inverses))]), math.nan)


def polygamma(order: Node, x: Node) -> Node:
    return positive_trigamma(x) if order is ONE else node("polygamma", order, x)


@Routine
def hurwitz_zeta(s: Node, x: Node) -> Node:
    """The sum of (x + k)**-s over k >= 0, for s > 1 and x > 0, by Euler and Maclaurin."""
    z, tail = x + ZETA_SHIFT, ZERO
    for k, c in reversed(list(enumerate(stirling_series(_SINGLE.stirling_terms)))):
        tail = times(tail, (s + (2 * k + 1)) / z * ((s + (2 * k + 2)) / z)) + c / math.factorial(2 * k)
    rest = z ** (1 - s) * (1 / (s - 1) + (s * tail / z + HALF) / z)
    return where((s > 1) & (x > 0), total([rest, *((x + k) ** -s for k in reversed(range(ZETA_SHIFT)))]), math.nan)


@Routine
def pair_log_gamma(x: Node, low: Node) -> Pair:
    """log Γ(x) for x > 0."""
    return _log_gamma(Pair(x, low), x, _DOUBLE)


@Routine
def pair_digamma(x: Node, low: Node) -> Pair:
    """ψ(x) for x > 0."""
    return _digamma(Pair(x, low), x, _DOUBLE)
