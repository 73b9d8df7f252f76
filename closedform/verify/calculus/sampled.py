"""Panels whose errors are estimated from samples, for integrands that intervals cannot follow."""

import math
from collections.abc import Callable
from functools import lru_cache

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
SPIKE = 2**10  # A sample this much larger than both neighbours is the foot of a peak.


class SampledPanel(Panel):
    def bound(self) -> arb:
        return INF if self.integrand.opaque else super().bound()

    def refine(self) -> None:
        with balls.precision(self.evaluator.bits):
            if not self.integrand.opaque and self.integrate():
                return
            if not (
                self.simplify()
                or self.cut_at_break()
                or (self._is_smooth() and self._sample())
                or self.leave_the_axis()
            ):
                self.halve()

    def _is_smooth(self) -> bool:
        """Samples can miss a kink, so one that intervals can see is closed in on."""
        name = self.integrand.name
        tests = (each.test for each in breaks(self.integrand.node, name) if each.kink and each.test.free == {name})
        values = (self.evaluator.function(test, (name,))(self.region) for test in tests if not test.risky)
        return not any(type(value) is arb and value.is_finite() and value.contains(0) for value in values)

    def _sample(self) -> bool:
        """A first, cheap pass finds the panel's size and how fast it converges; then it takes what it needs."""
        self.evaluator.evidence.rigorous = False
        spare = self.evaluator.bits - self.ledger.goal
        bits, points = min(self.evaluator.bits, spare + SCOUTING_BITS), FEWEST_POINTS + 2 * self.ledger.variant
        ways = self.ways()
        if not self.integrand.opaque:
            bits, function, _ = next(ways)
        most = POINTS_PER_BIT * self.ledger.goal + 2 * FEWEST_POINTS
        while points <= most:
            if self.integrand.opaque:
                function = self.integrand.pointwise(self.evaluator.at_bits(bits))
            sums = self._sums(function, points, max(bits, self.evaluator.bits))
            if sums is None:
                return False
            value, size, middle, last = sums
            tolerance, needed = self.ledger.tolerance(size), self._needed(points, size, middle, last)
            noisy = value.rad() > tolerance * 2**NOISE_BITS
            if noisy and not self.integrand.opaque and (way := next(ways, None)):
                bits, function, _ = way
            elif noisy and bits < self.evaluator.bits:
                bits = min(self.evaluator.bits, bits + 16 * ((balls.log2(value.rad() / tolerance) + 15) // 16))
            elif needed <= points:
                self.ledger.settle(value, tolerance + size * (self.low.rad() + self.high.rad()) / self.half, size)
                return True
            # A few points often see little decay where more would: the rate quickens for an entire function.
            points = gauss.rounded_degree(needed if needed <= 3 * points or 3 * points > most else 3 * points)
        return False

    def _sums(self, function: Callable[[arb], Ball], points: int, bits: int) -> tuple[Ball, arb, arb, arb] | None:
        """The integral, its size, and the sizes of the Legendre coefficients of middle and of highest degree."""
        with balls.precision(bits):
            steps = [self.half * node for node, _ in gauss.rule(points, gauss.rounded_bits(bits))]
            pairs = [(function((self.middle + step).mid()), function((self.middle - step).mid())) for step in steps]
            sizes = [balls.size(right) for right, _ in pairs] + [balls.size(left) for _, left in reversed(pairs)]
            if not max(sizes).is_finite() or any(
                SPIKE * a.max(c) < b and a * c > 0 for a, b, c in zip(sizes, sizes[1:], sizes[2:], strict=False)
            ):
                return None
            sums = [
                self.half
                * sum(
                    w * (right - left if odd else right + left) for w, (right, left) in zip(weights, pairs, strict=True)
                )
                for odd, weights in _legendre_weights(points, gauss.rounded_bits(bits))
            ]
        return sums[0], (max(sizes) * self.half).mid(), abs(sums[1]) + abs(sums[2]), abs(sums[3]) + abs(sums[4])

    def _needed(self, points: int, size: arb, middle: arb, last: arb) -> int:
        """How many points the tolerance takes, from the decay of the Legendre coefficients."""
        tolerance = self.ledger.tolerance(size)
        if not last.abs_lower() > tolerance:
            return points
        gained = balls.log2(middle) - balls.log2(last) if middle > last else 0
        reached = balls.log2(size) - balls.log2(last)
        beyond = min((SQUARING - 1) * reached, 2 * (SQUARING - 1) * gained)
        missing = balls.log2(last) - balls.log2(tolerance) - beyond
        if missing <= 0:
            return points
        return points + 2 + math.ceil(min(missing, 2**30) * points / (2 * SQUARING * gained)) if gained > 2 else 2**20


@lru_cache(maxsize=256)
def _legendre_weights(points: int, bits: int) -> list[tuple[bool, list[arb]]]:
    with balls.precision(2 * bits):
        rule = gauss.rule(points, 2 * bits)
        degrees = (0, points // 2 - 2, points // 2 - 1, points - 2, points - 1)
        return [(n % 2 == 1, [weight * node.legendre_p(n) * (n + 1) for node, weight in rule]) for n in degrees]
