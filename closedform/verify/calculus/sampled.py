"""Panels whose errors are estimated from samples, for integrands that intervals cannot follow."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import mul

from flint import arb

from closedform.formula import balls
from closedform.formula.balls import INF, Ball
from closedform.formula.breaks import breaks
from closedform.verify.calculus import gauss
from closedform.verify.calculus.panels import NOISE_BITS, POINTS_PER_BIT, Panel

FEWEST_POINTS = 8
SCOUTING_BITS = 40
# A Gauss rule's error is about the square of the last Legendre coefficient that it can see. We count on less.
SQUARING = 1.75
SPIKE = 2**10  # A sample this much larger than those two places to either side is the foot of a peak.
RIM = 1 - 2.0**-48  # Gauss nodes keep away from the ends, where the flank of a neighbour's peak may lie.
HOPELESS = 2**20


@dataclass(frozen=True)
class Samples:
    value: Ball
    size: arb
    middle: arb  # The size of the Legendre coefficients of half the highest degree.
    last: arb  # That of the highest, or of the misfit at the rims if it is larger.


class SampledPanel(Panel):
    _seen: Sequence[tuple[arb, arb]] = ()

    def hints(self, cut: arb) -> list[arb]:
        halves = ([size for x, size in self._seen if (x < cut) == first] for first in (True, False))
        return [(max(sizes, default=INF) * self.half).mid() for sizes in halves]

    def bound(self) -> arb:
        return INF if self.integrand.opaque else super().bound()

    def refine(self) -> None:
        steps = (self.simplify, self.cut_at_break, self._sample, self.leave_the_axis)
        with balls.precision(self.evaluator.bits):
            if not any(step() for step in (steps if self.integrand.opaque else (self.integrate, *steps))):
                self.halve()

    def _has_kink(self) -> bool:
        """Samples can miss a kink, so one that intervals can see is closed in on."""
        name = self.integrand.name
        tests = (each.test for each in breaks(self.integrand.node, name) if each.kink and each.test.free == {name})
        values = (self.evaluator.function(test, (name,))(self.region) for test in tests if not test.risky)
        return any(type(value) is arb and value.is_finite() and value.contains(0) for value in values)

    def _sample(self) -> bool:
        """A first, cheap pass finds the panel's size and how fast it converges; then it takes what it needs."""
        if self._has_kink():
            return False
        self.evaluator.evidence.rigorous = False
        points, most = FEWEST_POINTS + 2 * self.ledger.variant, POINTS_PER_BIT * self.ledger.goal + 2 * FEWEST_POINTS
        ways = self.ways()
        bits, function = self._at_bits(SCOUTING_BITS + 16) if self.integrand.opaque else next(ways)[:2]
        while points <= most and (samples := self._take(function, points, max(bits, self.evaluator.bits))):
            tolerance, needed = self.ledger.tolerance(samples.size), self._needed(points, samples)
            noisy = samples.value.rad() > tolerance * 2**NOISE_BITS
            if noisy and self.integrand.opaque and bits < self.evaluator.bits:
                bits, function = self._at_bits(bits + (balls.log2(samples.value.rad() / tolerance) + 15) // 16 * 16)
            elif noisy and not self.integrand.opaque and (way := next(ways, None)):
                bits, function = way[:2]
            elif needed <= points:
                slivers = samples.size * (self.low.rad() + self.high.rad()) / self.half
                self.ledger.settle(samples.value, tolerance + slivers, samples.size)
                return True
            # A few points often see little decay where more would: the rate quickens for an entire function.
            points = gauss.rounded_degree(needed if needed <= 3 * points or 3 * points > most else 3 * points)
        return False

    def _at_bits(self, bits: int) -> tuple[int, Callable[[arb], Ball]]:
        bits = min(bits, self.evaluator.bits)
        return bits, self.integrand.pointwise(self.evaluator.at_bits(bits))

    def _take(self, function: Callable[[arb], Ball], points: int, bits: int) -> Samples | None:
        with balls.precision(bits):
            nodes, projections = _projections(points, gauss.rounded_bits(bits))
            places = [(self.middle + self.half * node).mid() for node in (arb(-RIM), *nodes, arb(RIM))]
            values = [function(x) for x in places]
            sizes = [balls.size(value) for value in values]
            self._seen = list(zip(places, sizes, strict=True))
            if not max(sizes).is_finite() or _has_spike(sizes):
                return None
            total, *coefficients, left, right = (sum(map(mul, row, values[1:]), arb(0)) for row in projections)
            middle, last = (abs(a) + abs(b) for a, b in (coefficients[:2], coefficients[2:]))
            misfit = (abs(left - values[0]) + abs(right - values[-1])) / points
        return Samples(*(self.half * each for each in (total, max(sizes), middle, last.max(misfit))))

    def _needed(self, points: int, samples: Samples) -> int:
        """How many points the tolerance takes, from the decay of the Legendre coefficients."""
        tolerance = self.ledger.tolerance(samples.size)
        if not samples.last.abs_lower() > tolerance:
            return points
        last = balls.log2(samples.last)
        gained = balls.log2(samples.middle) - last if samples.middle > samples.last else 0
        beyond = (SQUARING - 1) * min(balls.log2(samples.size) - last, 2 * gained, HOPELESS)
        missing = min(last - balls.log2(tolerance), HOPELESS) - beyond
        if missing <= 0:
            return points
        return points + 2 + math.ceil(missing * points / (2 * SQUARING * gained)) if gained > 2 else HOPELESS


def _has_spike(sizes: list[arb]) -> bool:
    padded = [sizes[0], *sizes, sizes[-1]]
    windows = zip(padded, padded[2:], padded[4:], strict=False)
    return any(SPIKE * left.max(right) < size and left * right > 0 for left, size, right in windows)


@lru_cache(maxsize=256)
def _projections(points: int, bits: int) -> tuple[list[arb], list[list[arb]]]:
    """The nodes in order, and the weights for the integral, four Legendre coefficients, and the values at the rims."""
    with balls.precision(2 * bits):
        half = gauss.rule(points, 2 * bits)
        rule = [(-node, weight) for node, weight in half] + half[::-1]
        degrees = (0, points // 2 - 2, points // 2 - 1, points - 2, points - 1)
        rows = [[weight * node.legendre_p(n) * (n + 1) for node, weight in rule] for n in degrees]
        for rim in (arb(-RIM), arb(RIM)):  # The interpolant there, by the Christoffel-Darboux formula.
            top = rim.legendre_p(points) / 2
            rows.append([top * entry / (rim - node) for entry, (node, _) in zip(rows[4], rule, strict=True)])
    return [node for node, _ in rule], rows
