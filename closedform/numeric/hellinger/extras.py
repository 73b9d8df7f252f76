"""What is computed beside a fit, on demand: its covariance, the maximum likelihood estimate, and the other minima."""

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.hellinger import kernels
from closedform.numeric.hellinger.cell_model import VANISHING, CellModel
from closedform.numeric.hellinger.divergence import Divergence, divergence_of
from closedform.numeric.hellinger.histogram import Array, Histogram, Sample
from closedform.numeric.hellinger.likelihood import maximum_likelihood
from closedform.numeric.hellinger.minimum import Distance, Minimum, minimum

SAME_FIT = 0.02  # Fits this close in √q are one minimum, or one flat stretch.
NO_OVERLAP = 1e-4  # A member with a smaller Σ√(pq) is on the plateau of those that miss the data altogether.
NO_SPREAD = 1e-12  # Of the variance under the model. With less, an estimate rests on one cell, and shows no spread.
NEAR_UNDERFLOW = VANISHING * 1e30  # A divergence with no bound cannot follow a cell's probability below this.


def sandwich(objective: Distance, rows: Array, u: Array) -> Array:
    """n times the covariance of the parameters that were fitted to these rows."""
    model, p, divergence = objective.model, objective.p[rows], objective.divergence
    with np.errstate(all="ignore"):
        q, first, second = model.scores(u, np.ones(u.shape, bool), order=6)
        inverse = np.linalg.inv(divergence.slopes.unguarded(p, q, first, second, objective.h)[1])
        response = divergence.response.unguarded(p, q, first, inverse)[0].swapaxes(-1, -2)  # It comes as (j, r).
        chart = model.jacobian(u)
        covariance = kernels.parameter_covariance(p, chart @ response)
    blind = np.einsum("ijj->ij", covariance) < NO_SPREAD * np.einsum("ijr,irs,ijs->ij", chart, inverse, chart)
    return np.where(blind[..., None] | blind[:, None], np.nan, covariance)


def likelihood_estimates(objective: Distance, sample: Sample | None, u: Array) -> Array:
    """For each sample, the parameters that maximise its likelihood."""
    model, p = objective.model, objective.p
    if not model.k or not len(p):
        return model.parameters(u.T)
    if sample is not None:
        return maximum_likelihood(model, sample, p, u)[None]
    found = minimum(model, p, 1.0, divergence_of("kl"))
    lost = _underflows(p, found) | ~found.converged
    for row in np.flatnonzero(lost & model.model.discrete & ((p == 0) | (np.diff(model.edges) == 1)).all(-1)):
        values = Sample(np.ceil(model.edges[:-1][p[row] > 0]), p[row, p[row] > 0])
        found.parameters[row], lost[row] = maximum_likelihood(model, values, p[[row]], u[[row]]), False
    return np.where(lost[:, None], np.nan, found.parameters)


def _underflows(p: Array, found: Minimum) -> Array:
    return np.asarray(((p > 0) & (found.q < NEAR_UNDERFLOW)).any(-1))


def require_finite(model: CellModel, found: Minimum, histogram: Histogram, divergence: Divergence) -> None:
    """Refuse a fit by a divergence that grows without bound as an occupied cell's probability vanishes, if one has."""
    bounded = np.isfinite(divergence.value.unguarded(np.ones(1), np.zeros(1), 1.0))
    if not bounded and _underflows(histogram.counts.reshape(found.q.shape), found).any():
        raise InputError(
            f"Some of the data are impossible under {model.model}, or too improbable for double precision, so this"
            " divergence has no minimum that can be found. The Hellinger distance has one, with `mle` beside it."
        )


def other_minima(objective: Distance, row: int, best: Array) -> list[tuple[list[float], float, bool]]:
    """The parameters, distance and boundary flag of a sample's minima, but for that with the probabilities `best`."""
    if not objective.model.k:
        return []
    p, seen, others = objective.p[row], [np.sqrt(best)], []
    with np.errstate(all="ignore"):
        found = Distance(objective.model, p[None], objective.h, objective.divergence).minima(everywhere=True)
    for j in np.argsort(found.distance, kind="stable"):
        roots = np.sqrt(found.q[j])
        if found.converged[j] and roots @ np.sqrt(p) > NO_OVERLAP and _apart(roots, seen):
            seen.append(roots)
            others.append((found.parameters[j].tolist(), found.distance[j].item(), bool(found.on_boundary[j])))
    return others


def _apart(roots: Array, seen: list[Array]) -> bool:
    return bool(np.linalg.norm(np.array(seen) - roots, axis=-1).min() > SAME_FIT)
