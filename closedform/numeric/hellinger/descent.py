"""Newton's method in a trust region, from many starts at once."""

from typing import NamedTuple, Protocol

import numpy as np

from closedform.numeric.hellinger.coordinates import Coordinates
from closedform.numeric.hellinger.histogram import Array

MAX_STEPS = 300  # A curved valley, as between the parts of a mixture, can take over a hundred.
WIDEST = 2.0  # The trust radius r allows a step of 2r in any coordinate, and a gain of r².
SMALL_GAIN = 1e-10  # The error that is left after a step that gains this little is of the same size.
SHORT_STEP = 4e-6  # The same, for the error in u.
IDLE_STEPS = 2  # Steps in a row that gain nothing, after which a descent ends.
STILL_MOVING = 1e-3  # Towards an interior minimum the last step is far shorter, and towards a boundary it stays near 1.
FLAT = 1e-7  # Curvatures in u are scaled to 1, unless they are below this.
UNFINISHED = 1e-6  # A descent that ends with more than this to gain has met a wall, a kink or noise.
ENOUGH = 0.15  # Of the gain that its slope promised. A step that gains less may have jumped a basin, onto a plateau.
RUNNING_OFF = 0.4, 1e-3  # A Newton step that is this long and gains this little is on its way to a boundary.
HASTE = 3.0  # Such a step only gains one e-fold, so it is lengthened.
AT_AN_END = 30.0  # From this u on, a bounded variable may round to the end of its range, and lose its derivatives.
EPSILON = np.finfo(float).eps


class Objective(Protocol):
    """A function to minimise for each of some samples. `rows` says which sample each point u belongs to."""

    coordinates: Coordinates

    def values(self, rows: Array, t: Array) -> Array:
        """At the chart's variables t."""

    def slopes(self, rows: Array, u: Array, moving: Array) -> tuple[Array, Array, Array]:
        """The value, gradient and Hessian."""


class Rests(NamedTuple):
    """Where descents ended. A rest is `isolated` if it is a strict minimum in the coordinates that were `moving`."""

    rows: Array
    u: Array
    moving: Array
    value: Array
    isolated: Array
    converged: Array

    def take(self, which: Array) -> "Rests":
        return Rests(*(column[which] for column in self))

    def joined(self, other: "Rests") -> "Rests":
        return Rests(*map(np.concatenate, zip(self, other, strict=True)))


class Step(NamedTuple):
    """A step within the trust region, with its gain and size. `wanted` is the gain that the widest region allows."""

    change: Array
    gain: Array
    size: Array
    wanted: Array
    curvature: Array


def descend(objective: Objective, rows: Array, u: Array, moving: Array) -> Rests:
    """Go downhill from each point u, in its coordinates that are `moving`."""
    count, limit = len(u), objective.coordinates.limit
    rests = Rests(rows, u.copy(), moving, np.empty(count), np.empty(count, bool), np.empty(count, bool))
    active, radius, idle = np.arange(count), np.ones(count), np.zeros(count, int)
    value, gradient, hessian = objective.slopes(rows, u, moving)
    for remaining in range(MAX_STEPS, -1, -1):
        scale = np.maximum(np.abs(value), 1)
        step = _step(gradient, hessian, moving, radius, scale)
        length = np.abs(step.change).max(-1)
        noise = _noise(hessian, objective.coordinates.grain(u), scale)
        # Along a flat valley, noise and what is left of the gradient across it pass for curvature.
        strict = (step.curvature > 10 * np.sqrt(step.wanted + noise / 100)) & (length < STILL_MOVING)
        last = strict & (step.wanted < SMALL_GAIN * scale) & (length < SHORT_STEP)
        done = last | (idle >= IDLE_STEPS) | (remaining == 0)
        if done.any():
            rests.u[active], rests.value[active] = np.where(last[:, None], u + step.change, u), value
            blind = (moving & np.isnan(gradient) & (np.abs(u) < AT_AN_END)).any(-1)
            rests.isolated[active], rests.converged[active] = (
                strict,
                (step.wanted < UNFINISHED * scale + 1000 * noise) & ~blind,
            )
            if done.all():
                break
            state = active, rows, u, moving, radius, idle, value, gradient, hessian, noise, *step[:3]
            active, rows, u, moving, radius, idle, value, gradient, hessian, noise, *kept = (a[~done] for a in state)
            step = step._replace(change=kept[0], gain=kept[1], size=kept[2])
        trial = np.clip(u + step.change, -limit, limit)
        reached = objective.slopes(rows, trial, moving)
        taken = reached[0] <= value + np.where(step.gain < UNFINISHED, noise, -ENOUGH * step.gain)
        idle = np.where((np.where(taken, value - reached[0], step.gain) > noise), 0, idle + 1)
        radius = np.where(taken, np.minimum(np.maximum(radius, 2 * step.size), WIDEST), step.size / 4)
        u = np.where(taken[:, None], trial, u)
        value[taken], gradient[taken], hessian[taken] = (part[taken] for part in reached)
    return rests


def _noise(hessian: Array, grain: Array, scale: Array) -> Array:
    """How far rounding can move the value: that of the sum, and that of u times the speed of the model."""
    speed = np.sqrt(np.abs(np.diagonal(hessian, 0, 1, 2)))
    return 100 * EPSILON * scale + np.fmax(speed * grain, 0).sum(-1)


def _step(gradient: Array, hessian: Array, moving: Array, radius: Array, scale: Array) -> Step:
    """Newton's step along each of the Hessian's eigenvectors, turned downhill and cut to the trust region."""
    slopes, curvatures, directions = principal(gradient, hessian, moving)
    steep, radius = np.abs(slopes), radius[:, None]
    widest = np.fmin(steep / np.abs(curvatures), 2 * WIDEST) * (steep > 0)
    gains = steep * widest / scale[:, None]
    hastened = np.where((radius >= 1) & (widest > RUNNING_OFF[0]) & (gains < RUNNING_OFF[1]), HASTE, 1) * widest
    lengths = np.fmin(np.minimum(hastened, 2 * radius), radius * radius * scale[:, None] / steep)
    change, gains = (directions * np.copysign(lengths, -slopes)[:, None]).sum(-1), steep * lengths
    size = np.maximum(lengths / 2, np.sqrt(gains / scale[:, None])).max(-1)
    return Step(change, gains.sum(-1), size, (steep * widest).sum(-1), curvatures.min(-1))


def principal(gradient: Array, hessian: Array, moving: Array) -> tuple[Array, Array, Array]:
    """The slope and curvature along each eigenvector, and those in columns, scaled to a largest entry of 1.

    A coordinate that is not moving counts as curved, and one whose derivatives are lost as flat.
    """
    diagonal = np.diagonal(hessian, 0, 1, 2)
    usable = moving & np.isfinite(gradient + diagonal)
    gradient, diagonal = np.where(usable, gradient, 0), np.where(usable, diagonal, ~moving)
    if gradient.shape[1] == 1:
        return gradient, diagonal, usable[..., None]
    axes, sizes = np.arange(gradient.shape[1]), np.sqrt(np.abs(diagonal) + FLAT)
    scaled = np.where(usable[:, None] & usable[..., None] & np.isfinite(hessian), hessian, 0)
    scaled[:, axes, axes] = diagonal
    curvatures, directions = np.linalg.eigh(scaled / (sizes[:, None] * sizes[..., None]))
    curvatures[np.abs(curvatures) < 20 * EPSILON] = 0
    directions /= sizes[..., None]
    largest = np.abs(directions).max(1)
    directions *= usable[..., None] / largest[:, None]
    return (directions * gradient[..., None]).sum(1), curvatures / largest**2, directions
