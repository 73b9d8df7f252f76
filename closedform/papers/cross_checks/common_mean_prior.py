"""The posterior mean of the DB prior by mpmath, for any number of groups.

A is a sum of independent gamma variables, and the Cauchy density √A/(π(1 + Aδ²)) is the integral over t of
A exp(-tA) · 2√t M(1, 3/2, -t/δ²)/(π^(3/2) δ²), with Kummer's M. So its mean needs only A's Laplace transform.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from typing import Any

import mpmath

mp = mpmath.mp.clone()
mp.dps = 22

Number = Any
FINEST_STEP = mp.mpf(1) / 16  # In log t. Every step is a multiple, so that values of M are used again.
LIGHT = 0.1  # Where t over a group's rate stays below this, the group is summed with its like, as a power series.


def mean_prior(n: Sequence[int], rates: Sequence[Number], distance: Number, tolerance: float) -> Number:
    """Group i's term of A has the shape n_i/2 and this rate. The tolerance is relative."""
    digits = max(-math.log(tolerance), 3)
    stride = int(math.pi**2 / (digits + 7) / FINEST_STEP)
    shapes, scales, square = (
        [mp.mpf(size) / 2 for size in n],
        [1 / mp.mpf(rate) for rate in rates],
        mp.mpf(distance) ** 2,
    )
    mean = mp.fdot(shapes, scales)
    last = _end(shapes, [scale / mean for scale in scales], float(square * mean), digits) / mean
    early = min(last, LIGHT / max(scales) / 2)
    near, far, total = _weight(shapes, scales, early, digits), _weight(shapes, scales, last, digits), mp.zero
    for index in count(int(mp.log(last / square) / FINEST_STEP), -stride):
        ratio, kernel = _kernel(index)
        t = ratio * square
        total += (term := kernel * (near(t) if t <= early else far(t)))
        if t * mean < 1 and term < tolerance * total:
            break
    return total * stride * FINEST_STEP * distance


@cache
def _kernel(index: int) -> tuple[Number, Number]:
    """t/δ², and t times the kernel over δ."""
    ratio = mp.exp(index * FINEST_STEP)
    return ratio, 2 * (ratio / mp.pi) ** 1.5 * mp.hyp1f1(1, 1.5, -ratio)


def _end(shapes: Sequence[Number], scales: Sequence[Number], square: float, digits: float) -> float:
    """A t beyond which the integrand is gone, in units where A's mean is 1."""
    pairs = [(float(shape), float(scale)) for shape, scale in zip(shapes, scales, strict=True)]

    def log_term(t: float) -> float:
        kernel = (1 + square) * math.sqrt(t) / max(square, t)
        return math.log(kernel * sum(a * t * c / (1 + t * c) for a, c in pairs)) - sum(
            a * math.log1p(t * c) for a, c in pairs
        )

    return next(t for power in count(4) if log_term(t := 2.0**power) < -digits - 2)


def _weight(
    shapes: Sequence[Number], scales: Sequence[Number], last: Number, digits: float
) -> Callable[[Number], Number]:
    """E[A exp(-tA)], for t up to `last`."""
    heavy = [(shape, scale) for shape, scale in zip(shapes, scales, strict=True) if scale * last > LIGHT]
    light = [(shape, scale) for shape, scale in zip(shapes, scales, strict=True) if scale * last <= LIGHT]
    series = _log_series(light, last, digits)

    def weight(t: Number) -> Number:
        terms = 3 + int(digits / -math.log(LIGHT * float(t / last)))  # Each is that much smaller than the one before.
        log, slope = mp.polyval(series[-terms:], t, derivative=True)
        for shape, scale in heavy:
            base = 1 + t * scale
            log, slope = (
                log + shape * (mp.log(base) if shape < 1e3 else mp.log1p(t * scale)),
                slope + shape * scale / base,
            )
        return slope * mp.exp(-log)

    return weight


def _log_series(groups: Sequence[tuple[Number, Number]], last: Number, digits: float) -> list[Number]:
    """The coefficients of Σ shape·log(1 + t·scale), the highest first."""
    series, terms = [mp.zero], [shape for shape, _ in groups]
    for power in count(1):
        terms = [term * scale for term, (_, scale) in zip(terms, groups, strict=True)]
        if (total := mp.fsum(terms)) * last**power < math.exp(-digits):
            break
        series.append((-1) ** (power + 1) * total / power)
    return series[::-1]
