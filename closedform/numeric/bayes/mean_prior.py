"""The inner integral: E(μ), the DB prior's posterior mean over the variances.

The trapezoid rule takes it in log t, in units where the mean of A is near 1. The integrand is analytic for
|Im log t| < π/2, so the error falls like exp(-π²/STEP). Two things make the rule short and quick:

- Near t = 0 the integrand is, but for O(√t), a multiple of the one that gives the prior at A = 1. What the rule misses
  of that known integral is added back, so to the left the nodes can spread apart and soon stop.
- The units put δ on a lattice, so the Dawson kernel is looked up.
"""

from functools import cache

import numpy as np

from closedform.formula.limits import MAX_GROUP_SIZE, MAX_SPAN
from closedform.numeric.bayes import kernels
from closedform.numeric.bayes.groups import Array

STEP = 0.3
SPREADING = 0.4, -6.0  # The step grows by the exponential of this rate times the distance to the left of this point.
FIRST_STEPS = range(-30, 21)  # A t from 1e-8 to 400, which is enough for 15 values or more.
FURTHER_STEPS = 16
MEAN_PRIOR_ERROR = 1e-11  # Relative. The tests hold the rule to it, for any δ and down to one pair of values.
TAIL_TOLERANCE = 1e-12  # For the last term. Later ones fall at least like 1/√t, so they add to 6 times as much.
SMALLEST_DISTANCE = 1e-12  # Of δ√A, whose square is then lost in rounding.
LATTICE_STEP = 0.25
BLOCK = 1024  # Values of μ at a time, so that the temporaries stay in the processor's cache.

_LATTICE = np.exp(np.arange(np.log(SMALLEST_DISTANCE), np.log(MAX_SPAN * MAX_GROUP_SIZE), LATTICE_STEP))


def mean_prior(mu: Array, mu0: Array, n: Array, means: Array, roots: Array, weight: Array | float = 1.0) -> Array:
    """E at each μ, which has its own μ0 and its own row of groups. One with a `weight` below 1 needs fewer digits."""
    scales, precision = kernels.shares().unguarded(mu, n, means, roots)
    root = np.sqrt(precision)
    distance = np.maximum(abs(mu - mu0), SMALLEST_DISTANCE / root)
    place = np.rint(np.log(distance * root / SMALLEST_DISTANCE) / LATTICE_STEP).astype(int)
    unit = distance / _LATTICE[place]
    scales, precision = scales * (unit**2)[:, None], precision * unit**2
    total = precision * _missed()[place]
    points = place, n, scales, TAIL_TOLERANCE / np.minimum(weight, 1) * _prior()[place]
    for at in (slice(start, start + BLOCK) for start in range(0, len(total), BLOCK)):
        total[at] += _trapezoid(FIRST_STEPS, *[each[at] for each in points])
    return total / unit


def _trapezoid(steps: range, place: Array, n: Array, scales: Array, tolerance: Array) -> Array:
    """The sum from these steps on, followed to the right until it is gone."""
    nodes, table = _rule(steps)
    terms = kernels.laplace_weight().unguarded(nodes, np.asfortranarray(n), np.asfortranarray(scales))
    terms *= table.take(place, axis=1)
    part = terms.sum(axis=0)
    if (going := terms[-1] > tolerance).any():
        further = range(steps.stop, steps.stop + FURTHER_STEPS)
        part[going] += _trapezoid(further, *[each[going] for each in (place, n, scales, tolerance)])
    return part


@cache
def _rule(steps: range) -> tuple[Array, Array]:
    """The nodes, and their weights times the Dawson kernel for each δ of the lattice."""
    (rate, point), even = SPREADING, STEP * np.array(steps)[:, None]
    spread = np.exp(-rate * (even - point))
    nodes = np.exp(even - spread / rate)
    return nodes, STEP * (1 + spread) * nodes * kernels.dawson_kernel().unguarded(nodes, _LATTICE)


@cache
def _prior() -> Array:
    """At A = 1, on the lattice."""
    return kernels.prior().unguarded(_LATTICE, 0.0, 1.0)


@cache
def _missed() -> Array:
    nodes, table = _rule(FIRST_STEPS)
    return _prior() - (table * np.exp(-nodes)).sum(axis=0)
