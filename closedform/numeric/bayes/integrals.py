"""The integrals over μ, by adaptive Gauss quadrature on the panels that the survey has left."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.polynomial import legendre

from closedform.numeric.bayes import kernels
from closedform.numeric.bayes.groups import Array, Groups
from closedform.numeric.bayes.mean_prior import MEAN_PRIOR_ERROR, mean_prior
from closedform.numeric.bayes.panels import Panels, in_blocks, intervals, split_while, totals
from closedform.numeric.bayes.survey import EPSILON, NEGLIGIBLE, Survey, centred, survey

ORDER = 32
NODES, WEIGHTS = legendre.leggauss(ORDER)
# From values at the nodes to the coefficients of their Legendre series.
TO_SERIES = legendre.legvander(NODES, ORDER - 1) * WEIGHTS[:, None] * (np.arange(ORDER) + 0.5)
# A piece is split while its last two coefficients exceed this share of the integral. The error of Gauss's rule is
# about their square where the integrand is analytic, and about their size at worst.
TOLERANCE = 1e-10
LEAST_LOG = -600.0  # Of a value that is far beneath notice. Underflow is slow.
BLOCK = 2**15  # Values at a time, so that the temporaries stay in the processor's cache.

_RULES = np.vstack([WEIGHTS, TO_SERIES.T[-2:]])


@dataclass(frozen=True)
class Mesh:
    """Pieces of the survey's panels, each of which is [-1, 1] here, on which the three integrals have converged."""

    survey: Survey
    pieces: Panels
    masses: Array  # With axes (integrand, piece), in units of the survey's floors.
    errors: Array

    @property
    def row(self) -> Array:
        return self.survey.panels.owner[self.pieces.owner]

    def posterior_values(self) -> Array:
        """The third integrand in each piece's own variable, with axes (piece, node)."""
        return in_blocks(lambda some: _values(self.survey, some)[2], self.pieces, _block(self.survey)).T


def mesh(found: Survey) -> Mesh:
    def is_rough(pieces: Panels, figures: Array) -> Array:
        row = found.panels.owner[pieces.owner]
        return (figures[1] > TOLERANCE * totals(figures[0], row, len(found.groups))[:, row]).any(axis=0)

    count = len(found.panels)
    whole = intervals(np.arange(count), np.zeros(count), np.ones(count))
    pieces, (masses, errors) = split_while(is_rough, whole, partial(_gauss, found), _block(found))
    return Mesh(found, pieces, masses, errors)


def log_bayes_factors(groups: Groups, side: int) -> Array:
    """Lines of log B_db, log B_fractional and log B_flat, and then of their errors, for the data sets."""
    found = survey(groups, side)
    done = mesh(found)
    row = done.row
    rounding = found.powers[:, row] * found.roundings[done.pieces.owner]
    sums = totals(np.concatenate([done.masses, done.errors + done.masses * rounding]), row, len(groups))
    logs = found.floors + np.log(sums[:3])
    flat, trained, db = logs
    flat_error, trained_error, db_error = sums[3:] / sums[:3] + found.neglected + (NEGLIGIBLE + 2 * EPSILON * abs(logs))
    db += np.log(2.0) * abs(side)  # The prior is cut in half, and scaled to a mass of 1.
    factors = db, flat - trained, flat + np.log(groups.unit)
    return np.array([*factors, db_error + MEAN_PRIOR_ERROR, flat_error + trained_error, flat_error])


def _block(found: Survey) -> int:
    return max(1, BLOCK // (ORDER * found.groups.n.shape[1]))


def _gauss(found: Survey, pieces: Panels) -> Array:
    """Each piece's integrals, and their errors."""
    sums = _RULES @ _values(found, pieces)
    return np.array([sums[:, 0], abs(sums[:, 1]) + abs(sums[:, 2])])


def _values(found: Survey, pieces: Panels) -> Array:
    """The integrands in each piece's own variable, with axes (integrand, node, piece)."""
    panels = found.panels[pieces.owner]
    shift, means, n, roots = centred(found.groups, panels)
    nodes, slopes = panels.positions(pieces.centre + pieces.half_width * NODES[:, None])
    shape = kernels.log_ratio().unguarded(nodes, means - nodes[..., None], means, n, roots)
    logs = np.multiply(found.powers[:, None, panels.owner], shape, order="C")
    logs += found.levels[:, None, pieces.owner]
    values = np.exp(np.maximum(logs, LEAST_LOG, out=logs), out=logs)
    values *= slopes * pieces.half_width
    bounds = (values[2] * found.prior_bounds[pieces.owner]).ravel()
    at, priors = np.flatnonzero(bounds > NEGLIGIBLE), np.zeros(bounds.size)  # E is found only where it counts.
    piece = at % len(pieces)
    priors[at] = mean_prior(
        nodes.ravel()[at], -shift[piece], n.take(piece, 0), means.take(piece, 0), roots.take(piece, 0), bounds[at]
    )
    values[2] *= priors.reshape(nodes.shape)
    return values
