"""Derivatives of cell probabilities by central differences, for parameters in which no formula gives them."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from closedform.numeric.hellinger.histogram import Array

# Sixth-order weights. At this step truncation leaves a first derivative 12 digits, and rounding leaves a second 11.
OFFSETS = np.array([-3.0, -2, -1, 1, 2, 3])
FIRST = np.array([-1, 9, -45, 45, -9, 1]) / 60
SECOND = np.array([2, -27, 270, 270, -27, 2]) / 180
STEP = 0.01  # In the coordinate, or in Hellinger arc length where the model moves faster than that.
TRIAL_STEP = 1e-9  # To measure how fast the model moves.
NOISE_MARGIN = 1000  # Over a typical rounding error, so that noise does not pass for curvature.


def derivatives_by_differences(probabilities: Callable[[Array], Array], u: Array) -> tuple[Array, Array, Array]:
    """q, dq and d2q at each row of u."""
    q, axes = probabilities(u), np.eye(u.shape[1])
    speeds = [np.linalg.norm(np.sqrt(probabilities(u + TRIAL_STEP * axis)) - np.sqrt(q), axis=-1) for axis in axes]
    steps = STEP / np.maximum(np.transpose(speeds) / TRIAL_STEP, 1)

    def along(direction: Array) -> tuple[Array, Array]:
        points = u + OFFSETS[:, None, None] * steps * direction
        changes = probabilities(points.reshape(-1, len(axes))).reshape(len(OFFSETS), *q.shape) - q
        return np.tensordot(FIRST, changes, 1), np.tensordot(SECOND, changes, 1)

    first, second = np.stack([along(axis) for axis in axes], -1)
    d2q = second[..., None] * axes
    for r, s in combinations(range(len(axes)), 2):
        d2q[..., r, s] = d2q[..., s, r] = (along(axes[r] + axes[s])[1] - second[..., r] - second[..., s]) / 2
    return q, first / steps[:, None], d2q / (steps[:, :, None] * steps[:, None, :])[:, None]


def curvature_noise(probabilities: Callable[[Array], Array], u: Array) -> Array:
    """How far rounding can move a second difference at each row of u. It shows in the probabilities' total."""
    errors = [np.abs(probabilities(u + offset * TRIAL_STEP).sum(-1) - 1) for offset in OFFSETS]
    return NOISE_MARGIN * np.max(errors, 0) / STEP**2
