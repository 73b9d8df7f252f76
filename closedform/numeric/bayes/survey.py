"""Where the integrals over μ have their mass.

R has up to k modes, which can be narrow, far apart, and away from every group's mean. None is missed, because the
curvature of log R is bounded: a panel that could hide a mode is split until it cannot, or until its bound is
negligible. That takes three values a panel, so Gauss's nodes are spent only on those that are left.

Figures for the three integrands come in the order R, R^b (the fractional power) and R E.
"""

from dataclasses import dataclass

import numpy as np

from closedform.numeric.bayes import kernels
from closedform.numeric.bayes.groups import Array, Groups
from closedform.numeric.bayes.panels import Panels, greatest, split_while

FIRST_WIDTH = 4.5  # In widths of the narrowest mode that could be there: most of a normal curve.
SOLE_WIDTH = 6.0  # But a first panel that reaches the tail may be this wide.
GROWTH = 4.0  # Of the first panels, outwards. On a power law their Legendre coefficients fall like 3^-j.
TAIL_START = 1.15  # Times the extent of the data and μ0. A tail then holds less than its first part's bound.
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


def survey(groups: Groups, side: int, origin: Array | None = None, for_mean: bool = False) -> Survey:
    """Of the whole line, or of the `side` of μ0 that is 1 or -1.

    R is taken to be 1 at each data set's `origin`, by default μ0. `for_mean` gives the third integrand a factor of
    about |μ - origin|, which is constant on each panel.
    """
    surveyor = _Surveyor(groups, groups.mu0 if origin is None else origin, for_mean)
    block = max(1, BLOCK // groups.n.shape[1])
    return surveyor.result(*split_while(surveyor.is_rough, _first_panels(groups, side), surveyor.figures, block))


class _Surveyor:
    """A panel's figures are log R at its centre, the size of its terms there and across it, E's bound and the lever.

    Then come three lines each: the logarithms of upper and of rough lower bounds on its integrals, over R's power at
    the centre, and how wild the integrands are, where 1 is the most that Gauss's nodes can follow.
    """

    UPPER, LOWER, WILD = slice(5, 8), slice(8, 11), slice(11, 14)

    def __init__(self, groups: Groups, origin: Array, for_mean: bool) -> None:
        self.groups, self.origin, self.for_mean = groups, origin, for_mean
        self.means_from_origin, self.powers = groups.means_from(origin), np.ones((3, len(groups)))
        self.powers[1] = kernels.fractional_power().unguarded(groups.n)

    def figures(self, panels: Panels) -> Array:
        shift, means, n, roots = centred(self.groups, panels)
        half, power, ends = panels.half_width, self.powers[:, panels.owner], _ENDS[:, None] * panels.half_width
        log_ratio, finite = kernels.sized_log_ratio().unguarded, panels.tail == 0  # In a tail R only falls.
        height, terms = log_ratio(
            panels.centres_from(self.origin), means, self.means_from_origin[panels.owner], n, roots
        )
        (left, right), across = log_ratio(ends, means - ends[..., None], means, n, roots)
        curvature, rise, prior_bound, prior = kernels.bounds().unguarded(half, shift, means, n, roots)
        top, bottom = np.maximum(np.maximum(left, right), 0), np.minimum(np.minimum(left, right), 0)
        widths = np.maximum(np.sqrt(power * curvature) * half, 1)
        upper, lower = power * (top + rise * finite) + np.log(2 * half), np.log(half / widths)
        lever = log_levers(panels, self.origin) if self.for_mean else np.zeros(len(panels))
        upper[2] += np.log(prior_bound) + lever
        lower[2] += np.log(prior / widths[2] if self.for_mean else prior) + lever
        wild = np.maximum(widths / MOST_WIDTHS, power * (top - bottom) / STEEPEST) * finite
        return np.concatenate([(height, terms, across[0] + across[1], prior_bound, lever), upper, lower, wild])

    def is_rough(self, panels: Panels, figures: Array) -> Array:
        """Also keeps the bounds on the panels' shares, for `result`."""
        self.log_shares = self._levels(panels, figures)[1] + figures[self.UPPER]
        return ((self.log_shares >= np.log(NEGLIGIBLE)) & (figures[self.WILD] > 1)).any(axis=0)

    def _levels(self, panels: Panels, figures: Array) -> tuple[Array, Array]:
        """The floors, and the panels' heights above them."""
        heights = self.powers[:, panels.owner] * figures[0]
        floors = greatest(heights + figures[self.LOWER], panels.owner, len(self.groups))
        return floors, heights - floors[:, panels.owner]

    def result(self, panels: Panels, figures: Array) -> Survey:
        shares = self.log_shares.max(axis=0)
        kept = shares >= np.log(NEGLIGIBLE)
        neglected = np.bincount(panels.owner, np.exp(np.where(kept, -np.inf, shares)), len(self.groups))
        panels, figures = panels[kept], figures[:, kept]
        height, terms, across, prior_bound, lever = figures[:5]
        rounding = 4 * EPSILON * terms
        if (doubtful := terms > np.maximum(LARGE_TERMS, CANCELLATION * abs(height))).any():
            height[doubtful], rounding[doubtful] = self._guarded_heights(panels[doubtful])
        floors, levels = self._levels(panels, figures)
        levels[2] += lever
        rounding += 4 * EPSILON * across
        return Survey(self.groups, panels, self.powers, floors, levels, prior_bound, rounding, neglected)

    def _guarded_heights(self, panels: Panels) -> tuple[Array, Array]:
        """With the digits that cancelling took, and the error that the rounding of the arguments still leaves."""
        height = log_ratios(self.groups, panels, self.origin)
        return height, 10.0**-kernels.HEIGHT_DIGITS * abs(height) + 2 * EPSILON * self.groups.n.sum(axis=1)[
            panels.owner
        ]


def log_ratios(groups: Groups, panels: Panels, origin: Array) -> Array:
    """log R at the centres less its value at the origin, by the guarded kernel."""
    _, means, n, roots = centred(groups, panels)
    return kernels.log_ratio()(panels.centres_from(origin), means, groups.means_from(origin)[panels.owner], n, roots)


def log_levers(panels: Panels, origin: Array) -> Array:
    """The logarithm of each panel's greatest distance from its data set's origin."""
    return np.log(abs(panels.centres_from(origin)) + panels.half_width)


def centred(groups: Groups, panels: Panels) -> tuple[Array, Array, Array, Array]:
    """μ - μ0 and each x̄ - μ at the panels' centres, then n and S. From there, positions keep their digits."""
    row, rest = panels.owner, panels.centre_rest
    means = (groups.mean[row] - panels.centre[:, None]) + (groups.mean_rest[row] - rest[:, None])
    return panels.centres_from(groups.mu0), means, groups.n[row], groups.root_squares[row]


def _first_panels(groups: Groups, side: int) -> Panels:
    """Panels that grow outwards, from the precision-weighted mean or else from μ0, and then the tails."""
    spread = groups.spread
    centre = groups.mu0 if side else _weighted_mean(groups.mean, groups.n / spread**2)
    squares = spread**2 + (groups.mean - centre[:, None]) ** 2
    reach = TAIL_START * np.maximum(np.sqrt(squares.max(axis=1)), abs(groups.mu0 - centre))
    width = (groups.n / squares).sum(axis=1) ** -0.5
    fraction, exponent = np.frexp(np.where(reach < SOLE_WIDTH * width, reach, FIRST_WIDTH * width))
    first = np.ldexp(np.ceil(64 * fraction), exponent - 6)  # With few bits, so that the panels meet exactly.
    tails = np.maximum(np.ceil(np.log(reach / first) / np.log(GROWTH)), 0) + 1
    signs = np.array([float(side)]) if side else _ENDS
    row, level, which = np.nonzero((np.arange(tails.max() + 1) <= tails[:, None])[..., None] * signs)
    outer, is_tail, sign = first[row] * GROWTH**level, level == tails[row], signs[which]
    inner = np.where(level, outer / GROWTH, 0)
    half = np.where(is_tail, inner, (outer - inner) / 2)
    return Panels(row, centre[row], np.zeros(len(row)), half, sign * is_tail).moved(sign * (inner + half), half)


def _weighted_mean(values: Array, weights: Array) -> Array:
    return values[:, 0] + np.vecdot(values - values[:, :1], weights) / weights.sum(axis=1)
