"""How two models overlap. Where both fits tend to the same distribution, Γ = 0 and HI has no normal limit."""

import numpy as np
from scipy import special

from closedform.derive.hellinger.cells import components
from closedform.families import Distribution
from closedform.numeric.hellinger.cell_model import CellModel
from closedform.numeric.hellinger.fitting import Fit, fit_on
from closedform.numeric.hellinger.histogram import Array, Histogram

CONTAINED = 1e-8  # A model that holds another only as a limit, as the negative binomial does the Poisson, is this near.
RIDGE_ERROR = 1e-5  # By how much a fit that is only approached may miss its limit.
TILTS = np.array([(0, 0), (3, 0), (-3, 0), (0, 12), (0, -12)])  # Of a histogram: to either side, outwards and inwards.
SAMPLING_LEVEL = 0.01  # A common member is ruled out at this level.
MET = 1e-10  # The squared distance between two √q that count as one.
POINT_MASS = 1e-3  # Most models share a limit with all but this much in one cell, and that is no overlap.
MEETING_STEPS = 25  # A member on a boundary comes one e-fold nearer with each.
LONGEST_STEP = 2.0  # In any coordinate.
LEAST_DAMPING = 1e-14  # Holds a parameter still that no longer moves the model.


def is_regular(model: Distribution) -> bool:
    """False if a parameter is an integer or moves the support. Its estimate then has no normal limit."""
    moving = any(end.free_symbols for _, part in components(model) for end in part.support)
    return not moving and all(condition.is_Relational for condition in model.where)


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

    If both tend to it, 4n Σ(√q - √shared)² is at most χ² with as many degrees of freedom as the model has parameters.
    """
    fits, n = (one, other), np.ravel(one.histogram.n)
    found, counts = np.zeros(len(n), bool), [fitted.cell_model.k for fitted in fits]
    if all(counts) and all(is_regular(fitted.model) for fitted in fits):
        reach = special.chdtri(max(counts), SAMPLING_LEVEL) / (4 * n)
        roots = np.sqrt([fitted.probabilities.reshape(len(n), -1) for fitted in fits])
        near = np.flatnonzero(_squared(roots[0] - roots[1]) < 4 * reach)
        starts = np.hstack([fitted._u[near] for fitted in fits])
        with np.errstate(all="ignore"):
            found[near] = _meet(one.cell_model, other.cell_model, starts, roots[:, near], reach[near])
    return found.reshape(np.shape(one.distance))


def _squared(vectors: Array) -> Array:
    return (vectors**2).sum(-1)


def _meet(first: CellModel, second: CellModel, u: Array, origins: Array, reach: Array) -> Array:
    """Move the two members in each row of u towards each other, until they meet or one is out of reach."""
    met, active = np.zeros(len(u), bool), np.arange(len(u))
    for _ in range(MEETING_STEPS):
        if not len(active):
            break
        roots, tangents = zip(_local(first, u[active, : first.k]), _local(second, u[active, first.k :]), strict=True)
        gap = roots[1] - roots[0]
        within = (_squared(np.array(roots) - origins[:, active]) < reach[active]).all(0)
        within &= roots[0].max(-1) ** 2 < 1 - POINT_MASS
        met[active] = within & (_squared(gap) < MET)
        going = within & ~met[active] & np.isfinite(np.concatenate(tangents, -1)).all((1, 2))
        active = active[going]
        u[active] += _step(tangents[0][going], tangents[1][going], gap[going])
    return met


def _local(model: CellModel, u: Array) -> tuple[Array, Array]:
    """√q and its Jacobian."""
    q, dq, _ = model.derivatives(u)
    return np.sqrt(model.at(u)), dq / (2 * np.sqrt(q))[..., None]


def _step(first: Array, second: Array, gap: Array) -> Array:
    """Levenberg and Marquardt's, damped by how far each model moves, so that it finds a near common member."""
    both, k = np.concatenate([first, -second], -1), first.shape[-1]
    normal, own = both.swapaxes(1, 2) @ both, np.arange(both.shape[-1]) < k
    damping = _squared(gap)[:, None, None] * normal * (own[:, None] == own) + LEAST_DAMPING * np.eye(len(own))
    step = (np.linalg.pinv(normal + damping, hermitian=True) @ both.swapaxes(1, 2) @ gap[..., None])[..., 0]
    return step / np.maximum(np.abs(step).max(-1, keepdims=True) / LONGEST_STEP, 1)
