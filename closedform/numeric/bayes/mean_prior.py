"""The inner integral: E(μ), the DB prior's posterior mean over the variances.

It is the integral over t of the Dawson kernel times E[A exp(-tA)], in units where the mean of A is near 1. In log t the
integrand is analytic within π/2 of the line, so the trapezoid rule's error falls like exp(-π²/STEP). Two things make
the rule short and quick:

- The units put δ on a lattice, so the kernel is looked up.
- Most steps lie near t = 0, where only the kernel needs them. There the other factor is interpolated from a few nodes.
"""

from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from closedform.formula.limits import MAX_GROUP_SIZE, MAX_SPAN
from closedform.numeric.bayes import kernels
from closedform.numeric.bayes.groups import Array

STEP = 0.31
EARLY_STEPS, EARLY_NODES = range(-230, -1), 10  # t from 1e-31 to 0.5.
SINGULARITY = 0.75  # E[A exp(-tA)] is analytic for t above minus this, since each gamma's shape is at least 1.
FIRST_STEPS = range(-1, 20)  # Up to t = 360, which is enough for about 15 values or more.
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
    points = place, n, scales * (unit**2)[:, None], TAIL_TOLERANCE / np.minimum(weight, 1) * _prior()[place]
    total = np.empty(len(unit))
    for at in (slice(start, start + BLOCK) for start in range(0, len(total), BLOCK)):
        total[at] = _trapezoid(FIRST_STEPS, *[each[at] for each in points])
    return total / unit


def _trapezoid(steps: range, place: Array, n: Array, scales: Array, tolerance: Array) -> Array:
    """The sum from these steps on, followed to the right until it is gone."""
    nodes, table = _rule(steps)
    values = kernels.laplace_weight().unguarded(nodes, np.asfortranarray(n), np.asfortranarray(scales))
    weights = table.take(place, axis=1)
    part = np.einsum("tp,tp->p", weights, values)
    if (going := np.flatnonzero(weights[-1] * values[-1] > tolerance)).size:
        further = range(steps.stop, steps.stop + FURTHER_STEPS)
        part[going] += _trapezoid(further, *[each.take(going, axis=0) for each in (place, n, scales, tolerance)])
    return part


@cache
def _rule(steps: range) -> tuple[Array, Array]:
    """A column of nodes, and their weights for each δ of the lattice. The first steps bring the early ones along."""
    parts = [_interpolated(*_plain(EARLY_STEPS)), _plain(steps)] if steps == FIRST_STEPS else [_plain(steps)]
    nodes, table = map(np.concatenate, zip(*parts, strict=True))
    return nodes[:, None], table


def _plain(steps: range) -> tuple[Array, Array]:
    nodes = np.exp(STEP * np.array(steps))
    return nodes, STEP * nodes[:, None] * kernels.dawson_kernel().unguarded(nodes[:, None], _LATTICE)


def _interpolated(nodes: Array, table: Array) -> tuple[Array, Array]:
    """The same sum for a polynomial in log(t + SINGULARITY), from its values at Chebyshev's points."""
    places, points = np.log1p(nodes / SINGULARITY), chebyshev.chebpts1(EARLY_NODES)
    many, few = (chebyshev.chebvander(x, EARLY_NODES - 1).T for x in (2 * places / places[-1] - 1, points))
    return SINGULARITY * np.expm1(places[-1] * (1 + points) / 2), np.linalg.solve(few, many) @ table


@cache
def _prior() -> Array:
    """At A = 1, on the lattice."""
    return kernels.prior().unguarded(_LATTICE, 0.0, 1.0)
