"""The inner integral: the DB prior's posterior mean over the variances, at given values of μ.

It is the prior at the mean of A, plus a correction that the trapezoid rule integrates in u = log(A t). The integrand
is analytic for |Im u| < π/2, so the error falls like exp(-π²/STEP).
"""

import numpy as np

from closedform.numeric.common_mean import kernels
from closedform.numeric.common_mean.groups import Array

STEP = 1 / 3  # Gives 1e-11.
TAIL_TOLERANCE = 1e-12  # For the last term. Later ones fall at least like exp(-u/2), so they add to 6 times as much.
SMALLEST_DISTANCE = 1e-150  # The kernel has a limit at δ = 0, but its formula divides by δ.
BLOCK = 2**15  # Values at a time, so that the temporaries stay in the processor's cache.

# To the left the integrand falls like exp(3u/2), to 1e-11 at u = -17. To the right it is followed until it is gone.
_FIRST_NODES = np.exp(np.arange(-17, 5, STEP))
_FURTHER = np.exp(STEP * np.arange(1, 17))


def mean_prior(distance: Array, n: Array, scales: Array) -> Array:
    """E(μ) at each distance |μ - μ0|. `n` and `scales` have a row of groups for each."""
    size = max(1, BLOCK // (len(_FIRST_NODES) * n.shape[-1]))
    blocks = [slice(start, start + size) for start in range(0, len(distance), size)]
    return np.concatenate([_in_one_block(distance[block], n[block], scales[block]) for block in blocks])


def _in_one_block(distance: Array, n: Array, scales: Array) -> Array:
    distance = np.maximum(distance, SMALLEST_DISTANCE)
    precision = kernels.mean_precision().unguarded(n, scales)
    total = kernels.prior().unguarded(distance, 0.0, precision)
    correction = kernels.prior_correction().unguarded
    nodes, going = _FIRST_NODES, np.arange(len(total))
    while going.size:
        mean = precision[going, None]
        terms = correction(nodes / mean, distance[going, None], mean, n[going, None], scales[going, None]) / mean
        total[going] += STEP * (terms @ nodes)
        going = going[abs(terms[:, -1]) * STEP * nodes[-1] > TAIL_TOLERANCE * total[going]]
        nodes = nodes[-1] * _FURTHER
    return total
