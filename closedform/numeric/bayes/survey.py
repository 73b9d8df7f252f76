"""Where the integrals over μ have their mass.

R has up to k modes, which can be narrow, far apart, and away from every group's mean. None is missed, because the
curvature of log R is bounded: a panel that could hide a mode is split until it cannot, or until its bound is
negligible. That takes three values a panel, so Gauss's nodes are spent only on those that are left.

Figures for the three integrands come in the order R, R^b (the fractional power) and R E.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from closedform.numeric.bayes import kernels
from closedform.numeric.bayes.groups import Array, Groups
from closedform.numeric.bayes.panels import Panels, greatest, split_while

FIRST_WIDTH = 4.5  # In widths of the narrowest mode that could be there: most of a normal curve.
GROWTH = 4.0  # Of the first panels, outwards. On a power law their Legendre coefficients fall like 3^-j.
TAIL_START = 1.5  # Times the extent of the data and μ0. A tail then holds less than its first part's bound.
NEGLIGIBLE = 1e-13  # A share of an integral that may be left out.
# Gauss's nodes see a panel's shape if its logarithm cannot rise by more than about 1 between them, or beyond the last.
MOST_WIDTHS, STEEPEST = 30.0, 400.0
# The terms of log R can cancel. If they exceed this and 100 times their sum, rounding may cost 1e-10 or 13 digits.
LARGE_TERMS, CANCELLATION = 1e5, 100
EPSILON = np.finfo(float).eps
BLOCK = 2**14  # Groups at a time, of all panels together.

_ENDS = np.array([-1.0, 1.0])


@dataclass(frozen=True)
class Survey:
    """The panels that matter, on each of which the integrands are tame."""

    groups: Groups
    panels: Panels
    powers: Array  # Of R, with axes (integrand, data set).
    floors: Array  # The logarithm of a rough lower bound of each integral.
    levels: Array  # The logarithm of each power of R at the panels' centres, less its floor.
    prior_bounds: Array  # Of E on each panel.
    roundings: Array  # Of log R on each panel.
    neglected: Array  # A bound on the share of any integral that was left out, for each data set.


def survey(groups: Groups, side: int, anchor: Array | None = None) -> Survey:
    """Of the whole line, or of the `side` of μ0 that is 1 or -1.

    With an `anchor` for each data set, the third integrand has a factor of about |μ - anchor|, as a mean needs.
    """
    powers = np.ones((3, len(groups)))
    powers[1] = kernels.fractional_power().unguarded(groups.n)
    measure, block = partial(_figures, groups, powers, anchor), max(1, BLOCK // groups.n.shape[1])
    judge = _Judge(powers)
    panels, figures = split_while(judge.is_rough, _first_panels(groups, side), measure, block)
    shares = judge.log_shares.max(axis=0)
    kept = shares >= np.log(NEGLIGIBLE)
    neglected = np.bincount(panels.owner, np.exp(np.where(kept, -np.inf, shares)), len(groups))
    panels, (height, terms, local_terms, prior_bound, lever, *_), floors = panels[kept], figures[:, kept], judge.floors
    rounding = 4 * EPSILON * terms
    if (doubtful := terms > np.maximum(LARGE_TERMS, CANCELLATION * abs(height))).any():
        height[doubtful], rounding[doubtful] = _guarded_heights(groups, panels[doubtful])
        floors = greatest(powers[:, panels.owner] * height + figures[_LOWER, kept], panels.owner, len(groups))
    levels = powers[:, panels.owner] * height - floors[:, panels.owner]
    levels[2] += lever
    return Survey(groups, panels, powers, floors, levels, prior_bound, rounding + 4 * EPSILON * local_terms, neglected)


def log_levers(panels: Panels, anchor: Array) -> Array:
    """The logarithm of each panel's greatest distance from its data set's anchor."""
    return np.log(abs((panels.centre - anchor[panels.owner]) + panels.centre_rest) + panels.half_width)


def centred(groups: Groups, panels: Panels) -> tuple[Array, Array, Array, Array]:
    """μ - μ0 and each x̄ - μ at the panels' centres, then n and S. From there, positions keep their digits."""
    row, rest = panels.owner, panels.centre_rest
    means = (groups.mean[row] - panels.centre[:, None]) + (groups.mean_rest[row] - rest[:, None])
    return (panels.centre - groups.mu0[row]) + rest, means, groups.n[row], groups.root_squares[row]


def _first_panels(groups: Groups, side: int) -> Panels:
    """Panels that grow outwards, from the precision-weighted mean or else from μ0, and then the tails."""
    spread = groups.spread
    centre = groups.mu0 if side else _weighted_mean(groups.mean, groups.n / spread**2)
    squares = spread**2 + (groups.mean - centre[:, None]) ** 2
    fraction, exponent = np.frexp(FIRST_WIDTH / np.sqrt((groups.n / squares).sum(axis=1)))
    first = np.ldexp(np.rint(16 * fraction), exponent - 4)  # With few bits, so that the panels meet exactly.
    extent = np.maximum(np.sqrt(squares.max(axis=1)), abs(groups.mu0 - centre))
    tails = np.maximum(np.ceil(np.log(TAIL_START * extent / first) / np.log(GROWTH)), 0) + 1
    signs = np.array([float(side)]) if side else _ENDS
    row, level, which = np.nonzero((np.arange(tails.max() + 1) <= tails[:, None])[..., None] * signs)
    outer, is_tail, sign = first[row] * GROWTH**level, level == tails[row], signs[which]
    inner = np.where(level, outer / GROWTH, 0)
    half = np.where(is_tail, inner, (outer - inner) / 2)
    return Panels(row, centre[row], np.zeros(len(row)), half, sign * is_tail).moved(sign * (inner + half), half)


def _weighted_mean(values: Array, weights: Array) -> Array:
    return values[:, 0] + np.vecdot(values - values[:, :1], weights) / weights.sum(axis=1)


_UPPER, _LOWER, _WILD = slice(5, 8), slice(8, 11), slice(11, 14)


def _figures(groups: Groups, powers: Array, anchor: Array | None, panels: Panels) -> Array:
    """log R at the centre, the size of its terms there and across the panel, E's bound and the lever. Then, for each
    integrand: the logarithms of bounds on its integral over R's power at the centre, and how wild it is."""
    shift, means, n, roots = centred(groups, panels)
    half, power, ends = panels.half_width, powers[:, panels.owner], _ENDS[:, None] * panels.half_width
    log_ratio = kernels.sized_log_ratio().unguarded
    height, terms = log_ratio(shift, means, groups.means_from(groups.mu0)[panels.owner], n, roots)
    (left, right), local_terms = log_ratio(ends, means - ends[..., None], means, n, roots)
    curvature, rise, prior_bound, prior = kernels.bounds().unguarded(half, shift, means, n, roots)
    top, widths = np.maximum(np.maximum(left, right), 0), np.sqrt(power * curvature) * half
    finite = panels.tail == 0  # In a tail R only falls, so it hides nothing.
    upper, lower = power * (top + rise * finite) + np.log(2 * half), np.log(half / np.maximum(widths, 1))
    lever = np.zeros(len(panels)) if anchor is None else log_levers(panels, anchor)
    upper[2] += np.log(prior_bound) + lever
    lower[2] += np.log(prior) + (0 if anchor is None else lever - np.log(np.maximum(widths[2], 1)))
    wild = np.maximum(widths / MOST_WIDTHS, power * (top - np.minimum(np.minimum(left, right), 0)) / STEEPEST)
    own = height, terms, local_terms[0] + local_terms[1], prior_bound, lever
    return np.concatenate([own, upper, lower, wild * finite])


class _Judge:
    """Keeps the floors and the bounds on the panels' shares from the last round."""

    def __init__(self, powers: Array) -> None:
        self._powers = powers

    def is_rough(self, panels: Panels, figures: Array) -> Array:
        heights = self._powers[:, panels.owner] * figures[0]
        self.floors = greatest(heights + figures[_LOWER], panels.owner, self._powers.shape[1])
        self.log_shares = (heights - self.floors[:, panels.owner]) + figures[_UPPER]
        return ((self.log_shares >= np.log(NEGLIGIBLE)) & (figures[_WILD] > 1)).any(axis=0)


def _guarded_heights(groups: Groups, panels: Panels) -> tuple[Array, Array]:
    """log R at the centres with the digits that cancelling took, and the error that rounded arguments still leave."""
    shift, means, n, roots = centred(groups, panels)
    height = kernels.log_ratio()(shift, means, groups.means_from(groups.mu0)[panels.owner], n, roots)
    return height, 10.0**-kernels.HEIGHT_DIGITS * abs(height) + 2 * EPSILON * n.sum(axis=1)
