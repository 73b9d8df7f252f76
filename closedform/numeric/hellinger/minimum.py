"""The global minimum of the penalized distance, for a batch: scan, descend by Newton's method, and try the ends."""

from typing import NamedTuple

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.hellinger import kernels
from closedform.numeric.hellinger.cell_model import CellModel
from closedform.numeric.hellinger.differences import curvature_noise
from closedform.numeric.hellinger.histogram import Array
from closedform.numeric.hellinger.scan import best_in_each_row, net_of

SCAN_ENTRIES = 2_000_000  # Samples times members of the net, in one matrix product.
MAX_STEPS = 200  # A descent to a boundary gains one e-fold a step, and one along a curved valley less.
MAX_HALVINGS = 12
LONGEST_STEP = 2.0  # In any coordinate.
CONVERGED = 1e-16  # A Newton step that would gain less than this is the last.
ROUNDING = 2e-14  # Distances closer than this cannot be ranked.
STILL_MOVING = 1e-3  # Towards an interior minimum the last step is far shorter, and towards a boundary it stays near 1.
FLAT = 1e-9  # Below this curvature, a parameter may just as well be at the end of its range.
LEAST_CURVATURE = 1e-15  # Keeps a step finite along a direction that changes nothing.


class Minimum(NamedTuple):
    """One row for each sample."""

    u: Array
    parameters: Array
    q: Array
    distance: Array
    on_boundary: Array


def minimum(model: CellModel, p: Array, h: float) -> Minimum:
    """The best fit to each row of p."""
    if not model.k or not len(p):
        nothing = np.empty((len(p), model.k))
        return _computed(model, Minimum(nothing, nothing, *_fitted(model, p, nothing, h), np.zeros(len(p), bool)))
    rows = max(1, SCAN_ENTRIES // max(len(net_of(model).points), model.cells))
    with np.errstate(all="ignore"):
        parts = [_global(model, p[start : start + rows], h) for start in range(0, len(p), rows)]
    return _computed(model, Minimum(*map(np.concatenate, zip(*parts, strict=True))))


def _computed(model: CellModel, found: Minimum) -> Minimum:
    if np.isnan(found.q).any():
        raise InputError(f"The probabilities of {model.model} cannot be computed in double precision on these cells.")
    return found


def _fitted(model: CellModel, p: Array, parameters: Array, h: float) -> tuple[Array, Array]:
    q = model.probabilities(parameters)
    return q, kernels.distance(p, q, h)


def _global(model: CellModel, p: Array, h: float) -> Minimum:
    rows, u = net_of(model).starts(p, h)
    convexity, flat = _descend(model, p[rows], u, h)
    parameters = model.coordinates(u)[0]
    q, distance = _fitted(model, p[rows], parameters, h)
    isolated = convexity > FLAT + (0 if model.differentiable else curvature_noise(model.at, u))
    found = Minimum(u, parameters, q, distance, ~isolated)
    _try_ends(model, p[rows], h, found, np.flatnonzero(~isolated | flat))
    best = best_in_each_row(rows, found.distance, 1)
    return Minimum(*(column[best] for column in found))


def _descend(model: CellModel, p: Array, u: Array, h: float) -> tuple[Array, Array]:
    """Move each row of u downhill, in place. Gives the convexity where it came to rest, and if it is flat there."""
    active, distance = np.arange(len(u)), kernels.distance(p, model.at(u), h)
    convexity, flat = np.zeros(len(u)), np.ones(len(u), bool)
    for _ in range(MAX_STEPS):
        gradient, hessian = kernels.slopes(p[active], *model.derivatives(u[active]), h)
        step, least = _newton_step(gradient, hessian)
        convexity[active] = np.where(np.abs(step).max(-1) < STILL_MOVING, least, 0)
        flat[active] = np.diagonal(hessian, 0, 1, 2).min(-1) < FLAT
        u[active], distance[active], moved = _line_search(model, p[active], h, u[active], distance[active], step)
        active = active[moved & (-(gradient * step).sum(-1) > CONVERGED)]
        if not len(active):
            break
    return convexity, flat


def _newton_step(gradient: Array, hessian: Array) -> tuple[Array, Array]:
    """Negative curvature is turned positive, so that the step goes downhill. Also gives the least scaled curvature."""
    usable = np.isfinite(hessian.sum((1, 2)) + gradient.sum(-1))
    gradient, hessian = np.where(usable[:, None], gradient, 0), np.where(usable[:, None, None], hessian, 0)
    scale = np.sqrt(np.abs(np.diagonal(hessian, 0, 1, 2)) + LEAST_CURVATURE)
    curvatures, directions = np.linalg.eigh(hessian / (scale[:, :, None] * scale[:, None, :]))
    lengths = np.einsum("bij,bi->bj", directions, gradient / scale) / np.maximum(np.abs(curvatures), LEAST_CURVATURE)
    step = -np.einsum("bij,bj->bi", directions, lengths) / scale
    return step / np.maximum(np.abs(step).max(-1, keepdims=True) / LONGEST_STEP, 1), curvatures[:, 0]


def _line_search(
    model: CellModel, p: Array, h: float, u: Array, distance: Array, step: Array
) -> tuple[Array, Array, Array]:
    """Each step, halved until it does not climb. A shortened step that gains nothing ends the descent."""
    waiting, moved, limit = np.arange(len(u)), np.zeros(len(u), bool), model.coordinates.limit
    for halvings in range(MAX_HALVINGS):
        trial = np.clip(u[waiting] + step[waiting] / 2**halvings, -limit, limit)
        reached = kernels.distance(p[waiting], model.at(trial), h)
        lower = reached <= distance[waiting] + (-ROUNDING if halvings else ROUNDING)
        done, waiting = waiting[lower], waiting[~lower]
        u[done], distance[done], moved[done] = trial[lower], reached[lower], True
        if not len(waiting):
            break
    return u, distance, moved


def _try_ends(model: CellModel, p: Array, h: float, found: Minimum, rows: Array) -> None:
    """Put each parameter at the nearer end of its range, in place, wherever that fits as well."""
    inputs = found.parameters[rows]  # An infinite end is stood in for by the farthest value.
    for j, coordinate in enumerate(model.coordinates.each if len(rows) else ()):
        side = np.where(found.u[rows, j] > 0, 1, -1)
        end, trial = np.where(side > 0, coordinate.high, coordinate.low), inputs.copy()
        trial[:, j] = np.where(np.isfinite(end), end, coordinate(side * model.coordinates.limit)[0])
        q, distance = _fitted(model, p[rows], trial, h)
        good = distance <= found.distance[rows] + ROUNDING
        inputs[good], found.parameters[rows[good], j] = trial[good], end[good]
        found.q[rows[good]], found.distance[rows[good]], found.on_boundary[rows[good]] = q[good], distance[good], True
