"""Gauss-Legendre rules in ball arithmetic."""

from collections.abc import Callable
from functools import cache, lru_cache

from flint import arb

from closedform.formula import balls
from closedform.formula.balls import Ball


def rounded_degree(points: int) -> int:
    """The next even number of points on a ladder with steps of at most an eighth, so that rules are reused."""
    step = max(2, 1 << max(0, points.bit_length() - 4))
    return max(2, -(-points // step) * step)


def rounded_bits(bits: int) -> int:
    step = max(64, 1 << max(0, bits.bit_length() - 3))
    return -(-bits // step) * step


@lru_cache(maxsize=512)
def rule(points: int, bits: int) -> list[tuple[arb, arb]]:
    """The positive nodes of an even rule on [-1, 1], with their weights."""
    with balls.precision(bits):
        return [arb.legendre_p_root(points, k, weight=True) for k in range(points // 2)]


def integrate(function: Callable[[arb], Ball], middle: arb, half: arb, points: int, bits: int) -> Ball:
    total = arb(0)
    for node, weight in rule(points, rounded_bits(bits)):
        step = half * node
        total += weight * (function(middle + step) + function(middle - step))
    return total * half


@cache
def ellipse(rho: float) -> tuple[arb, arb]:
    """The half axes of the Bernstein ellipse, as balls around zero."""
    return arb(0, (rho + 1 / rho) / 2 * (1 + 1e-9)), arb(0, (rho - 1 / rho) / 2 * (1 + 1e-9))


def error_bound(modulus: arb, half: arb, rho: float, points: int) -> arb:
    """The error of the rule for a function that is analytic, and at most `modulus`, inside the ellipse.

    It is 64·M/(15·(ρ² - 1)·ρ^(2n-2)) on [-1, 1], and less than what we return for ρ ≥ 2.
    """
    return (6 * modulus * half / arb(rho) ** (2 * points)).abs_upper()
