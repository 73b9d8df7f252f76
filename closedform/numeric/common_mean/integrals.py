"""The integrals over μ.

R has up to k modes, which can be narrow, far apart, and away from every group's mean. None is missed, because the
curvature of log R is bounded: a panel whose nodes could hide a mode is split until its bound is negligible.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from closedform.numeric.common_mean import kernels
from closedform.numeric.common_mean.groups import Array, Groups
from closedform.numeric.common_mean.mean_prior import mean_prior
from closedform.numeric.common_mean.panels import NODES, ORDER, WIDEST_GAP, Estimates, Panels, gauss, refined

GROWTH = 4.0  # Of the first panels, outwards. Their error for a power law is about 3^(-2 ORDER).
NEGLIGIBLE = 1e-13  # A share of an integral that may be left out.
MAX_HIDDEN = 1.0  # The nodes see a panel's shape if log R cannot rise more than this between them.
# The terms of log R can cancel. If they exceed this and 100 times their sum, rounding may cost 1e-10 or 13 digits.
LARGE_TERMS, CANCELLATION = 3e5, 100
BLOCK = 2**16  # Values at a time, which bounds the memory.


def log_bayes_factors(groups: Groups) -> Array:
    """For each data set: log B_db, log B_fractional, log B_flat, and a bound on their quadrature error."""
    unit = np.ldexp(0.5, np.frexp(groups.spread.min(axis=1))[1])  # A power of two, so that scaling is exact.
    groups, rows = groups.in_units(unit), len(unit)
    blocks = partial(_in_blocks, groups)
    outline = refined(_first_panels(groups), partial(blocks, _Integrands.outline), rows)
    db = refined(outline.panels[outline.log_shares[:, 2] > np.log(NEGLIGIBLE)], partial(blocks, _Integrands.db), rows)
    flat, trained, _ = outline.log_integrals.T
    error = np.maximum(db.errors[:, 0], outline.errors[:, :2].sum(axis=1))
    return np.column_stack([db.log_integrals[:, 0], flat - trained, flat + np.log(unit), error])


def _first_panels(groups: Groups) -> Panels:
    """Panels that grow outwards from the precision-weighted mean, until the tails are negligible."""
    weights = groups.n / groups.spread**2
    centre = groups.mean[:, 0] + np.average(groups.mean - groups.mean[:, :1], axis=1, weights=weights)
    squares = groups.spread**2 + (groups.mean - centre[:, None]) ** 2
    fraction, exponent = np.frexp(GROWTH / np.sqrt((groups.n / squares).sum(axis=1)))
    first = np.ldexp(np.round(16 * fraction), exponent - 4)  # With few bits, so that the panels meet exactly.
    counts = np.ceil(np.log(_reach(groups, centre) / first) / np.log(GROWTH)).astype(int) + 1
    row, level = np.nonzero(np.arange(counts.max()) < counts[:, None])
    outer = first[row] * GROWTH**level
    half = np.where(level == 0, outer, outer - outer / GROWTH) / 2
    at_centre = Panels(row, centre[row], np.zeros(len(row)), half)
    return at_centre.moved(half - outer, half) + at_centre.moved(outer - half, half)


def _reach(groups: Groups, centre: Array) -> Array:
    """Beyond all the data and μ0, every integrand falls at least like |μ|^(-2k)."""
    extent = np.maximum((abs(groups.mean - centre[:, None]) + groups.spread).max(axis=1), abs(groups.mu0 - centre))
    return extent * (1 + 3 * (3 / NEGLIGIBLE) ** (1 / (2 * groups.n.shape[1] - 1)))


def _in_blocks(groups: Groups, estimate: Callable[["_Integrands"], Estimates], panels: Panels) -> Estimates:
    size = max(1, BLOCK // (ORDER * groups.n.shape[1]))
    parts = [estimate(_Integrands(groups, panels[start : start + size])) for start in range(0, len(panels), size)]
    masses, errors = map(np.concatenate, zip(*parts, strict=True))
    return masses, errors


class _Integrands:
    """The integrands on some panels. Positions are measured from each panel's centre, which keeps their digits."""

    def __init__(self, groups: Groups, panels: Panels) -> None:
        own, centre, rest = groups[panels.row], panels.centre, panels.centre_rest
        self.n, self.root_squares, self.half_width = own.n, own.root_squares, panels.half_width
        self.means = (own.mean - centre[:, None]) + (own.mean_rest - rest[:, None])
        self.null = (own.mu0 - centre) - rest
        self.means_from_null = (own.mean - own.mu0[:, None]) + own.mean_rest
        self.nodes = self.half_width[:, None] * NODES
        self.data = self.n[:, None], self.means[:, None], self.root_squares[:, None]

    def outline(self) -> Estimates:
        """R, its fractional power, and R times the prior at the mean of A, which is within a few times of R E."""
        power = kernels.fractional_power().unguarded(self.n)
        precision = kernels.mean_precision().unguarded(self.n[:, None], self.scales)
        log_prior = np.log(kernels.prior().unguarded(self.nodes, self.null[:, None], precision))
        logs = np.stack([self.shape, power[:, None] * self.shape, self.shape + log_prior], axis=1)
        masses, errors = gauss(logs, self.half_width)
        powers = np.column_stack([np.ones_like(power), power, np.ones_like(power)])
        bounds = powers * (self.shape.max(axis=1) + self.hidden)[:, None] + np.log(2 * self.half_width)[:, None]
        bounds[:, 2] += np.log(kernels.prior().unguarded(0.0, 0.0, self.shares[0].sum(axis=1)))
        heights = powers * self.height[:, None]
        return heights + masses, heights + np.where(powers * self.hidden[:, None] > MAX_HIDDEN, bounds, errors)

    def db(self) -> Estimates:
        """R E, on panels that `outline` has found to hide nothing."""
        distance, groups = abs(self.nodes - self.null[:, None]), self.n.shape[1]
        prior = mean_prior(distance.ravel(), np.repeat(self.n, ORDER, axis=0), self.scales.reshape(-1, groups))
        masses, errors = gauss((self.shape + np.log(prior).reshape(distance.shape))[:, None], self.half_width)
        return self.height[:, None] + masses, self.height[:, None] + errors

    @cached_property
    def shape(self) -> Array:
        """log R at the nodes, less its value at the centre."""
        n, means, root_squares = self.data
        return kernels.log_ratio().unguarded(self.nodes, means - self.nodes[..., None], means, n, root_squares)

    @cached_property
    def scales(self) -> Array:
        return kernels.share_scale().unguarded(self.nodes, *self.data)

    @cached_property
    def height(self) -> Array:
        """log R at the centre. Where large terms cancel, the guarded kernel restores the digits."""
        arguments = -self.null, self.means, self.means_from_null, self.n, self.root_squares
        height = kernels.log_ratio().unguarded(*arguments)
        greatest, _, at_null = self.shares
        terms = (self.n / 2 * abs(np.log(greatest / at_null))).sum(axis=1)
        doubtful = (terms > np.maximum(LARGE_TERMS, CANCELLATION * abs(height))) & (self.hidden <= MAX_HIDDEN)
        if doubtful.any():
            height[doubtful] = kernels.log_ratio()(*(argument[doubtful] for argument in arguments))
        return height

    @cached_property
    def shares(self) -> Array:
        """The mean of each group's term of A: its greatest and least within half a gap of the panel, and at μ0."""
        reach = (1 + WIDEST_GAP / 2) * self.half_width[:, None]
        distances = np.stack([np.maximum(abs(self.means) - reach, 0), abs(self.means) + reach, self.means_from_null])
        return self.n / 2 * kernels.share_scale().unguarded(0.0, self.n, distances, self.root_squares)

    @cached_property
    def hidden(self) -> Array:
        """How far log R can rise above its values at the nodes: for each group, by curvature or by its whole range."""
        greatest, least, _ = self.shares
        curvature = greatest * self.n.sum(axis=1, keepdims=True)
        by_curvature = curvature * (WIDEST_GAP * self.half_width[:, None]) ** 2 / 8
        return np.minimum(by_curvature, self.n / 2 * np.log(greatest / least)).sum(axis=1)
