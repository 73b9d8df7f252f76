"""The common-mean integrals over μ by mpmath, for any data. No derived formula or fast code is used.

The line is cut into ranges that are short beside their distance from every singularity of the integrands. On each, the
slope of log R is as good as a polynomial, whose roots are the modes and dips. Cut there too, R is monotonic on each
range, so its ends show whether it matters and whether Gauss's rule can follow it.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import mpmath
import numpy as np
from mpmath.calculus.quadrature import GaussLegendre
from numpy.polynomial import chebyshev

from closedform.papers.cross_checks.common_mean_prior import mean_prior

Number = Any
Group = tuple[int, Number, Number]
Range = tuple[Number, Number]

DIGITS = 22  # Of each value. More are carried for what the data's sizes and span can cancel.
NEGLIGIBLE, SLIGHT = 1e-16, 1e-8  # Shares of an integral that get no nodes, and half of them.
STEEPEST = 25  # The change in a logarithm over a range that 24 nodes follow to 16 digits.
REACH = 8  # Times the data's extent. Beyond it the integrands are smooth in 1/μ, and taken as one range.
SLOPE_DEGREE = 40  # Two lengths from a singularity, Chebyshev coefficients fall like 2.4^-j.


class Integrals:
    """From each group's size, mean less μ0 and S², on the whole line or on one `side` of μ0.

    Positions are measured from μ0. `marks` are those that `probability_below` will be asked about.
    """

    def __init__(self, groups: Sequence[Group], side: int = 0, marks: Sequence[Number] = ()) -> None:
        self._line = _Line(groups, side, marks)
        self._mp = self._line.mp

    def _log_integral(self, power: Number) -> Number:
        return self._mp.log(self._mp.fsum(mass for _, mass, _ in self._line.masses(power)))

    @cached_property
    def log_flat(self) -> Number:
        return self._log_integral(1)

    @cached_property
    def log_fractional(self) -> Number:
        return self.log_flat - self._log_integral(self._mp.mpf(2 * len(self._line.groups)) / self._line.size)

    @cached_property
    def _posterior(self) -> list[tuple[Number, Number]]:
        masses = self._line.masses(1, with_prior=True)
        return [(shift, mass * self._line.prior(shift, share)) for shift, mass, share in masses]

    def _mass_below(self, mark: Number = math.inf) -> Number:
        return self._mp.fsum(mass for shift, mass in self._posterior if shift < mark)

    @property
    def log_db(self) -> Number:
        return self._mp.log(self._mass_below() * (1 + abs(self._line.side)))

    @property
    def mean(self) -> Number:
        return self._mp.fdot(self._posterior) / self._mass_below()

    def probability_below(self, mark: Number) -> Number:
        return self._mass_below(mark) / self._mass_below()


class _Line:
    """Positions are measured from μ0."""

    def __init__(self, groups: Sequence[Group], side: int, marks: Sequence[Number]) -> None:
        self.size, spreads = sum(n for n, _, _ in groups), [(within / n) ** 0.5 for n, _, within in groups]
        extent = max(abs(gap) for _, gap, _ in groups) + max(spreads)
        self.mp = mp = mpmath.mp.clone()
        mp.dps = DIGITS + int(math.log10(self.size * extent / min(spreads)))
        self.groups = [(n, mp.mpf(gap), mp.mpf(within)) for n, gap, within in groups]
        self.null, self.side, self.marks = self.squares(0), side, [mp.mpf(mark) for mark in marks]
        self.poles = [(gap, float(spread / extent)) for (_, gap, _), spread in zip(self.groups, spreads, strict=True)]
        self.poles.append((mp.zero, float(1 / mp.sqrt(self.precision(0)) / extent)))  # The prior's.
        self.extent, self.reach, self.log_ratio = mp.mpf(extent), REACH * mp.mpf(extent), cache(self._log_ratio)
        self.precision, self.rule = cache(self.precision), cache(self._rule)  # type: ignore[method-assign]

    def squares(self, shift: Number) -> list[Number]:
        return [within + n * (gap - shift) ** 2 for n, gap, within in self.groups]

    def _log_ratio(self, shift: Number) -> Number:
        """The logarithm of the integrand of (29)."""
        columns = zip(self.groups, self.squares(shift), self.null, strict=True)
        return -self.mp.fdot((n, self.mp.log(here / there)) for (n, _, _), here, there in columns) / 2

    def precision(self, shift: Number) -> Number:
        """The posterior mean of A."""
        return self.mp.fsum(n * n / (within + n * (gap - shift) ** 2) for n, gap, within in self.groups) / self.size

    def prior(self, shift: Number, share: float) -> Number:
        """E, to the digits that this share of the integral calls for."""
        rates = [
            self.size * squares / (2 * n) for (n, _, _), squares in zip(self.groups, self.squares(shift), strict=True)
        ]
        return mean_prior([n for n, _, _ in self.groups], rates, abs(shift), 10 * NEGLIGIBLE / share)

    @cached_property
    def ranges(self) -> list[Range]:
        halves = [sorted((self.mp.zero, sign * self.reach)) for sign in ((self.side,) if self.side else (-1, 1))]
        edges = {edge for low, high in halves for edge in self._cuts(low, high, self.poles)}
        return list(pairwise(sorted(edges | {mark for mark in self.marks if min(edges) < mark < max(edges)})))

    def _cuts(self, low: Number, high: Number, poles: Iterable[tuple[Number, float]]) -> Iterator[Number]:
        middle, half = (low + high) / 2, float((high - low) / 2 / self.extent)
        near = [pole for pole in poles if self._distance(pole, middle, half) < half]
        if near:
            yield from (*self._cuts(low, middle, near), *self._cuts(middle, high, near))
        else:
            yield from (low, *self._stationary_points(middle, (high - low) / 2), high)

    def _distance(self, pole: tuple[Number, float], middle: Number, half: float) -> float:
        return math.hypot(max(abs(float((pole[0] - middle) / self.extent)) - half, 0), pole[1])

    def _stationary_points(self, middle: Number, half: Number) -> list[Number]:
        """Doubles suffice in the range's own units. A root that is nearly real marks a shoulder, and does no harm."""
        n, gaps = np.array([(n, (gap - middle) / half) for n, gap, _ in self.groups], dtype=float).T
        spreads = np.array([spread for _, spread in self.poles[:-1]]) * float(self.extent / half)
        series = chebyshev.chebinterpolate(
            lambda x: ((gaps - x[:, None]) / ((gaps - x[:, None]) ** 2 + spreads**2)) @ n, SLOPE_DEGREE
        )
        if abs(series[0]) > abs(series[1:]).sum():
            return []
        roots = chebyshev.chebroots(chebyshev.chebtrim(series, 1e-15 * abs(series).max()))
        return [middle + half * float(root.real) for root in roots if abs(root.real) < 1 and abs(root.imag) < 1e-3]

    def masses(self, power: Number, with_prior: bool = False) -> Iterator[tuple[Number, Number, float]]:
        """Gauss's nodes, R^power times their weights, and roughly their greatest share of the integral."""
        for span, share in self._followed(power, with_prior):
            nodes = list(self._nodes(*span, self.rule(4 if share > SLIGHT else 3)))
            masses = [weight * self.mp.exp(power * self.log_ratio(shift)) for shift, weight in nodes]
            for (shift, _), mass in zip(nodes, masses, strict=True):
                yield shift, mass, max(share * float(mass / max(masses)), NEGLIGIBLE)

    def _nodes(self, low: Number, high: Number, rule: list[tuple[Number, Number]]) -> Iterator[tuple[Number, Number]]:
        """A range at the reach takes the tail beyond it along."""
        yield from (((low + high + (high - low) * node) / 2, (high - low) / 2 * weight) for node, weight in rule)
        for end in (end for end in (low, high) if abs(end) == self.reach):
            yield from ((2 * end / (1 + node), 2 * self.reach / (1 + node) ** 2 * weight) for node, weight in rule)

    def _rule(self, degree: int) -> list[tuple[Number, Number]]:
        return GaussLegendre(self.mp).calc_nodes(degree, self.mp.prec)  # With 3·2^(degree - 1) nodes.

    def _followed(self, power: Number, with_prior: bool) -> list[tuple[Range, float]]:
        """The ranges that matter, halved until none is steep. With the prior, they may matter for the mean instead."""
        ranges, mp = self.ranges, self.mp
        log_value = cache(lambda x: power * self.log_ratio(x) + (self._log_rough_prior(x) if with_prior else 0))
        while True:
            logs = [sorted(log_value(end) + mp.log(high - low) for end in (low, high)) for low, high in ranges]
            floor, (start, end) = max(zip((least for least, _ in logs), ranges, strict=True))
            levers = [1 + with_prior * abs(low - start) / (end - start) for low, _ in ranges]
            shares = [
                float(min(1, lever * mp.exp(most - floor))) for lever, (_, most) in zip(levers, logs, strict=True)
            ]
            live = [row for row in zip(ranges, logs, shares, strict=True) if row[2] > NEGLIGIBLE]
            if all(most - least <= STEEPEST for _, (least, most), _ in live):
                return [(span, share) for span, _, share in live]
            ranges = [part for span, (least, most), _ in live for part in _parts(span, most - least > STEEPEST)]

    def _log_rough_prior(self, shift: Number) -> Number:
        precision = self.precision(shift)
        return self.mp.log(self.mp.sqrt(precision) / (1 + precision * shift**2))


def _parts(span: Range, halved: bool) -> list[Range]:
    middle = (span[0] + span[1]) / 2
    return [(span[0], middle), (middle, span[1])] if halved else [span]
