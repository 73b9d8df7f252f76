"""How two models overlap. Where both fits tend to the same distribution, Γ = 0 and HI has no normal limit."""

import numpy as np
from scipy import special

from closedform.numeric.hellinger.fitting import Fit, fit_on
from closedform.numeric.hellinger.histogram import Array, Histogram

CONTAINED = 1e-8  # A model that holds another only as a limit, as the negative binomial does the Poisson, is this near.
RIDGE_ERROR = 1e-5  # By how much a fit that is only approached may miss its limit.
TILTS = np.array([(0, 0), (3, 0), (-3, 0), (0, 12), (0, -12)])  # Of a histogram: to either side, outwards and inwards.
SAMPLING_LEVEL = 0.01  # A common member is ruled out at this level.
MET = 1e-10  # The squared distance between two √q that count as one.
POINT_MASS = 1e-3  # Most models share a limit with all but this much in one cell, and that is no overlap.
MEETING_STEPS = 25  # A member on a boundary comes one e-fold nearer with each.
PROGRESS, PATIENCE = 0.8, 3  # Members that will meet shrink their squared gap to this share within so many steps.
LONGEST_STEP = 2.0  # In any coordinate.
DAMPING = 0.5  # Times the squared gap. With more, models that cross at a small angle stall.
LEAST_DAMPING = 1e-14  # Holds a parameter still that no longer moves the model.


def contains(outer: Fit, inner: Fit) -> bool:
    """Whether the outer model fits exactly the inner one's members that lie around the data."""
    if outer.model == inner.model:
        return True
    if not np.size(outer.distance) or np.any(outer.distance > inner.distance + RIDGE_ERROR):
        return False
    edges = inner.histogram.edges
    members = fit_on(Histogram(_probes(inner), edges), inner.model, 1).probabilities
    return bool((fit_on(Histogram(members, edges), outer.model, 1).distance < CONTAINED).all())


def _probes(fitted: Fit) -> Array:
    """Histograms that resemble the fit but have no empty cell, so that even a point mass has neighbours among them."""
    reached = fitted.cell_model.reached
    base = (fitted.probabilities.reshape(-1, len(reached)).mean(0) + reached / reached.sum()) / 2
    rank = np.cumsum(base) - base / 2 - 0.5
    return base * np.exp(TILTS @ [rank, rank**2])


def may_coincide(one: Fit, other: Fit) -> Array:
    """For each sample, whether the two models share a member that lies within sampling error of both fits.

    If both tend to it, 4n Σ(√q - √shared)² is for each fit at most χ², with a degree of freedom for each parameter.
    """
    n, counts = np.ravel(one.histogram.n), [fitted.cell_model.k for fitted in (one, other)]
    met = np.zeros(len(n), bool)
    if all(counts):
        with np.errstate(all="ignore"):
            met = _meet(_Walker(one), _Walker(other), special.chdtri(sum(counts), SAMPLING_LEVEL) / (4 * n))
    return met.reshape(np.shape(one.distance))


class _Walker:
    """A member of the model for each sample, which starts at the fit.

    It stays there if the fit is on a boundary or is not regular, since its derivatives then say nothing.
    """

    def __init__(self, fitted: Fit) -> None:
        self.model = fitted.cell_model
        self.u = fitted.u.copy()
        self.origin = np.sqrt(fitted.probabilities).reshape(-1, self.model.cells)
        self.roots = self.origin.copy()
        self.moves = np.logical_not(np.ravel(fitted.on_boundary)) & self.model.regular

    def tangents(self, rows: Array) -> Array:
        """The Jacobian of √q."""
        tangents, moving = np.zeros((len(rows), self.model.cells, self.model.k)), self.moves[rows]
        if moving.any():
            q, dq, _ = self.model.derivatives(self.u[rows[moving]])
            tangents[moving] = np.nan_to_num(dq / (2 * np.sqrt(q))[..., None], posinf=0, neginf=0)
        return tangents

    def move(self, rows: Array, steps: Array) -> None:
        self.u[rows] += steps
        if len(rows := rows[self.moves[rows]]):
            self.roots[rows] = np.sqrt(self.model.at(self.u[rows]))

    def strayed(self, rows: Array) -> Array:
        return _squared(self.roots[rows] - self.origin[rows])


def _squared(vectors: Array) -> Array:
    return (vectors**2).sum(-1)


def _meet(first: _Walker, second: _Walker, reach: Array) -> Array:
    """Move each sample's two members towards each other, until they meet, stall or get out of reach."""
    met, rows, before = np.zeros(len(reach), bool), np.arange(len(reach)), np.tile(4 * reach, (PATIENCE, 1))
    touching = np.where(first.moves & second.moves, MET, RIDGE_ERROR)
    for _ in range(MEETING_STEPS):
        apart = _squared(gap := second.roots[rows] - first.roots[rows])
        within = np.maximum(first.strayed(rows), second.strayed(rows)) < reach[rows]
        within &= first.roots[rows].max(-1) ** 2 < 1 - POINT_MASS
        met[rows] = within & (apart < touching[rows])
        going = within & ~met[rows] & (apart < PROGRESS * before[0])
        if not going.any():
            break
        rows, before = rows[going], np.vstack([before[1:], apart])[:, going]
        steps = _step(first.tangents(rows), second.tangents(rows), gap[going])
        first.move(rows, steps[:, : first.model.k])
        second.move(rows, steps[:, first.model.k :])
    return met


def _step(first: Array, second: Array, gap: Array) -> Array:
    """Levenberg and Marquardt's, damped by how far each model moves, so that it finds a near common member."""
    both = np.concatenate([first, -second], -1).swapaxes(1, 2)
    normal, own = both @ both.swapaxes(1, 2), np.arange(both.shape[1]) < first.shape[-1]
    damping = DAMPING * _squared(gap)[:, None, None] * normal * (own[:, None] == own)
    floor = LEAST_DAMPING * (1 + np.trace(normal, 0, 1, 2))[:, None, None] * np.eye(len(own))
    step = np.linalg.solve(normal + damping + floor, both @ gap[..., None])[..., 0]
    return step / np.maximum(np.abs(step).max(-1, keepdims=True) / LONGEST_STEP, 1)
