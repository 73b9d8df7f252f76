"""Derivatives by central differences, for parameters in which no formula gives them.

The steps follow the model's own geometry. A gamma law near 10⁶ ± 1 moves 10⁶ times as fast across its ridge as along
it, and steps along the parameters' axes would see nothing of the slow direction.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from closedform.numeric.hellinger.histogram import Array

# By order, in u, or in √q where the model moves faster. A first derivative keeps 12 digits, and a second 9 or 11.
STEPS = {4: 2e-3, 6: 1e-2}
TRIAL_STEP = 1e-9  # To measure how fast the model moves.
SLOW = 3.0  # Up to this speed of √q in u, no measurement is needed.
UNSEEN = 1e-30  # A probability too small to count in the speed.
FAST = 1e3  # Above this speed the first measurement is repeated, along the directions that it found.

Function = Callable[[Array], Array]


def by_differences(function: Function, probabilities: Function, u: Array, moving: Array, order: int = 4) -> Array:
    """The function's values, first derivatives and second ones by rows, with the shape (1 + k + k², values, points).

    The model's `probabilities` set the steps. Only the coordinates that are `moving` change.
    """
    return _in_frame(function, u, moving, STEPS[order] * _frame(probabilities, u, moving), order)


def probabilities_by_differences(probabilities: Function, u: Array, moving: Array, order: int) -> Array:
    """The same of the probabilities themselves, which show where steps along the axes are good enough."""
    frame = np.broadcast_to(STEPS[order] / 2 * np.eye(k := u.shape[1]), (len(u), k, k))
    jets = _in_frame(probabilities, u, moving, frame, order)
    if (fast := ~((jets[1 : 1 + k] ** 2 / (4 * jets[0] + UNSEEN)).sum((0, 1)) < SLOW**2)).any():
        jets[..., fast] = by_differences(probabilities, probabilities, u[fast], moving[fast], order)
    return jets


def _in_frame(function: Function, u: Array, moving: Array, frame: Array, order: int) -> Array:
    count, k = u.shape
    offsets, weights = _stencil(k, order)
    values = function((u[:, None] + offsets @ frame * moving[:, None]).reshape(-1, k)).reshape(count, len(offsets), -1)
    in_frame, inverse = weights @ (values - values[:, :1]), np.linalg.inv(frame)
    first = inverse @ in_frame[:, :k]
    second = (inverse[:, :, None, :, None] * inverse[:, None, :, None]).reshape(count, k * k, k * k) @ in_frame[:, k:]
    return np.concatenate([values[:, :1], first, second], 1).transpose(1, 2, 0)


def _frame(probabilities: Function, u: Array, moving: Array) -> Array:
    """For each point, k steps in its rows that are orthogonal in the metric of √q and u together."""
    trial = np.broadcast_to(TRIAL_STEP * np.eye(u.shape[1]), (*u.shape, u.shape[1]))
    frame = _orthonormal(probabilities, u, moving, trial)
    speed = 1 / np.abs(frame).max(-1).min(-1)
    if (fast := speed > FAST).any():
        frame[fast] = _orthonormal(probabilities, u[fast], moving[fast], STEPS[4] * frame[fast])
    # Rounding u moves √q in proportion to the speed, and the best step grows as the fifth root of such noise.
    return np.maximum(speed / 10, 1)[:, None, None] ** 0.2 * frame


def _orthonormal(probabilities: Function, u: Array, moving: Array, steps: Array) -> Array:
    k = u.shape[1]
    points = u[:, None] + np.concatenate([np.zeros_like(steps[:, :1]), steps], 1) * moving[:, None]
    roots = np.sqrt(probabilities(points.reshape(-1, k))).reshape(len(u), k + 1, -1)
    changes = np.concatenate([np.nan_to_num(roots[:, 1:] - roots[:, :1]), steps], -1)
    squares, directions = np.linalg.eigh(changes @ changes.swapaxes(1, 2))
    lengths = np.sqrt(np.maximum(squares, squares[:, -1:] * np.finfo(float).eps))
    return directions.swapaxes(1, 2) @ steps / lengths[..., None]


@cache
def _stencil(k: int, order: int) -> tuple[Array, Array]:
    """Offsets from the point, itself first, and the weights that give the first and second derivatives from them."""
    nodes = np.arange(order + 1.0) - order / 2
    first, curved = np.linalg.inv(np.vander(nodes, increasing=True))[1:3, nodes != 0] * [[1], [2]]
    axes, pairs = np.eye(k), [(r, s) for r in range(k) for s in range(r + 1)]
    directions = np.array([axes[r] if r == s else axes[r] + axes[s] for r, s in pairs])

    def along(r: int, s: int, weights: Array) -> Array:
        return np.r_[0, np.outer(np.eye(len(pairs))[pairs.index((max(r, s), min(r, s)))], weights).ravel()]

    def second(r: int, s: int) -> Array:
        both = along(r, s, curved)
        return both if r == s else (both - along(r, r, curved) - along(s, s, curved)) / 2

    offsets = np.vstack([np.zeros(k), (directions[:, None] * nodes[nodes != 0, None]).reshape(-1, k)])
    return offsets, np.array([along(r, r, first) for r in range(k)] + [second(*pair) for pair in np.ndindex(k, k)])
