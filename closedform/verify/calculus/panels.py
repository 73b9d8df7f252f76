"""Finite stretches of an integral, each settled by a Gauss rule with a rigorous error bound, or cut."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Protocol

from flint import acb, arb

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.breaks import breaks
from closedform.formula.errors import Undecided
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node
from closedform.verify.calculus import contours, gauss
from closedform.verify.calculus.branches import find_break, resolved, specialised
from closedform.verify.calculus.integrand import THOROUGH, Integrand
from closedform.verify.calculus.ledger import SPLITS_EARNED, Ledger, Stuck
from closedform.verify.calculus.waves import NotWaves, decompose

ELLIPSES = (3.5, 5.4, 10.0, 32.0, 512.0, 65536.0)
THIN_ELLIPSE = 2.3
POINTS_PER_BIT = 0.45  # With more points than this, two halves are cheaper than the whole.
PROBES = (-0.381, 0.943)  # Off the points where formulas like to vanish, and near the deep end of a tail's panel.
NOISE_BITS = 6  # Rounding may exceed a panel's share of the error by this much.
FAR_APART = 16  # Ends in a larger ratio are halved geometrically.
OFF_CENTRE = 0.0137  # The middle of (0, π) is a rounding error away from the zero of cos x: too near to cut at.
NARROWEST_BITS = 2**13


class Ranges(Protocol):
    """What a panel needs from the code that lays out whole ranges."""

    ledger: Ledger

    def add(self, integrand: Integrand, low: Node, high: Node) -> None: ...

    def panel(self, integrand: Integrand, low: arb, high: arb) -> None: ...

    def stretch(self, integrand: Integrand, low: arb, high: arb) -> None: ...

    def singular_end(self, integrand: Integrand, end: Node, width: Node, crowded: bool = False) -> None: ...

    def regular(self, integrand: Integrand, low: Node, high: Node) -> None: ...


class Panel:
    """`depth` counts the halvings that led to it: the more, the more effort its bounds are worth."""

    def __init__(self, ranges: Ranges, integrand: Integrand, low: arb, high: arb, depth: int = 0) -> None:
        self.depth = depth
        self.ranges, self.ledger, self.integrand, self.low, self.high = ranges, ranges.ledger, integrand, low, high
        self.evaluator = self._resolving_evaluator()
        with balls.precision(8 * self.evaluator.bits):
            self.middle, self.half = (low.mid() + high.mid()) / 2, (high.mid() - low.mid()) / 2
            self.region = balls.interval(low, high)

    def _resolving_evaluator(self) -> Evaluator:
        """A narrow panel far from zero needs more bits for its points to be told apart."""
        width = abs(self.high.mid() - self.low.mid())
        lost = balls.log2(self.high) - balls.log2(width) if width > 0 and self.high.mid() != 0 else 0
        if lost > NARROWEST_BITS:
            raise Stuck("the integrand has a singular point that could not be placed")
        evaluator = self.ledger.evaluator
        return evaluator if lost < NOISE_BITS else evaluator.at_bits(gauss.rounded_bits(evaluator.bits + lost))

    def bound(self) -> arb:
        with balls.precision(self.evaluator.bits):
            return balls.size(
                (self.high - self.low) * self.integrand.modulus_between(self.evaluator, self.low, self.high, self.depth)
            )

    def refine(self) -> None:
        with balls.precision(self.evaluator.bits):
            if not (self.integrate() or self.simplify() or self.leave_the_axis() or self.cut_at_break()):
                self.halve()

    def integrate(self) -> bool:
        rho, modulus = ELLIPSES[0], self._modulus(ELLIPSES[0])
        if not modulus.is_finite():
            rho, modulus = THIN_ELLIPSE, self._modulus(THIN_ELLIPSE)
            if not modulus.is_finite():
                return False
        ways = self.ways()
        bits, function, size = next(ways)
        if not size.is_finite():
            return False
        size = size if size > 0 else modulus * self.half * self.ledger.unit
        points = self._points(rho, modulus, size)
        for wider in ELLIPSES[1:] if rho == ELLIPSES[0] else ():
            larger = self._modulus(wider)
            if not larger.is_finite() or (fewer := self._points(wider, larger, size)) >= points:
                break
            rho, modulus, points = wider, larger, fewer
        if points > POINTS_PER_BIT * self.ledger.goal + 8:
            return False
        points = gauss.rounded_degree(int(points))
        value = self._rule(function, points, bits)
        while not balls.radius(value) <= self.ledger.tolerance(size) * 2**NOISE_BITS and (way := next(ways, None)):
            value = min(value, self._rule(way[1], points, way[0]), key=balls.radius)
        if value.is_finite():
            self.ledger.settle(value, gauss.error_bound(modulus, self.half, rho, points) + self.slivers(), size)
        return bool(value.is_finite())

    def _rule(self, function: Callable[[arb], Ball], points: int, bits: int) -> Ball:
        with balls.precision(bits):
            return gauss.integrate(function, self.middle, self.half, points, bits)

    def slivers(self) -> arb:
        """The rule runs between the midpoints of the ends. This bounds what lies between those and the true ends."""
        ends = (end for end in (self.low, self.high) if not end.is_exact())
        return sum((end.rad() * self.integrand.modulus(self.evaluator, end, thorough=False) for end in ends), arb(0))

    def _modulus(self, rho: float) -> arb:
        across, up = gauss.ellipse(rho)
        return self.integrand.modulus(
            self.evaluator, acb(self.middle + self.half * across, self.half * up), self.depth >= THOROUGH
        )

    def _points(self, rho: float, modulus: arb, size: arb) -> float:
        if modulus.is_zero() or self.half.is_zero():
            return 1
        excess = balls.log2(modulus * balls.size(self.half)) - balls.log2(self.ledger.tolerance(size)) + 3
        return math.ceil(min(max(excess, 1), 2**40) / (2 * math.log2(rho)))

    def ways(self) -> Iterator[tuple[int, Callable[[arb], Ball], arb]]:
        """The ways to evaluate here that seem to keep enough digits, or else the best of them.

        Each comes with its precision, and about the size of the panel's integral.
        """
        width = balls.size(2 * self.half)
        best, found = None, False
        for bits, function in self.integrand.point_functions(self.evaluator, self.region):
            with balls.precision(bits):
                values = [function((self.middle + self.half * probe).mid()) for probe in PROBES]
            noise = max(map(balls.radius, values)) * width
            size = (max(map(balls.size, values)) * width).mid()
            if noise.is_finite() and noise <= self.ledger.tolerance(size) * 2**NOISE_BITS:
                found = True
                yield bits, function, size
            elif best is None or noise * 2**NOISE_BITS < best[0]:
                best = noise, (bits, function, size)
        if best and not found:
            yield best[1]

    def simplify(self) -> bool:
        simpler = self.integrand.rewritten(
            lambda node: specialised(node, self.integrand.name, self.evaluator, self.region)
        )
        if simpler is not self.integrand:
            self._again(simpler, self.low, self.high)
        return simpler is not self.integrand

    def leave_the_axis(self) -> bool:
        """Integrate a fast oscillation along contours."""
        integrand, ledger = self.integrand, self.ledger
        radians = 8 * contours.damping(ledger)
        spreads = (2 * self.evaluator.function(z, (integrand.name,))(self.region).rad() for z in integrand.phases)
        if not self.depth or not any(spread**2 > radians for spread in spreads):  # Airy's phase outruns its argument.
            return False
        direction = contours.direction_on(ledger, integrand.name, self.region, radians)
        try:
            waves = decompose(integrand.node, integrand.name, self.evaluator, direction)
        except NotWaves:
            return False
        fast = [wave for wave in waves if wave.phase.free]
        rectangles = [contours.rectangle(ledger, integrand, wave, self.low, self.high) for wave in fast]
        if not fast or None in rectangles:
            return False
        for wave, (height, across) in zip(fast, filter(None, rectangles), strict=True):
            ledger.settle(arb(0), across)
            for foot, sign in ((self.low, 1), (self.high, -1)):
                self.ranges.panel(contours.leg(integrand, wave, tree.ball(foot), height, sign), arb(0), arb(1))
        smooth = tree.add([(wave.amplitude, 1) for wave in waves if not wave.phase.free])
        self.ranges.panel(replace(integrand.of(smooth), waves=False), self.low, self.high)
        return True

    def cut_at_break(self) -> bool:
        integrand, margin = self.integrand, self.half / 16
        found = find_break(
            integrand.node, integrand.name, self.evaluator, (self.low - margin).mid(), (self.high + margin).mid()
        )
        if found is None:
            return False
        kind, root = found
        place = self.evaluator.value(root) if root else balls.NAN
        if root is None or place < self.low or place > self.high:
            return kind.kink and self._add_smooth(kind.test, self.low, self.high)
        self.ledger.allowance += 2 * SPLITS_EARNED
        if kind.kink:
            return all([self._add_smooth(kind.test, self.low, place), self._add_smooth(kind.test, place, self.high)])
        return self._cut_at_singularity(root)

    def _cut_at_singularity(self, root: Node) -> bool:
        low, high = tree.ball(self.low), tree.ball(self.high)
        try:
            before, after = self.evaluator.sign(root - low), self.evaluator.sign(high - root)
        except Undecided:
            return False
        touched = [end for end, gap in ((self.low, before), (self.high, after)) if not gap]
        if before < 0 or after < 0 or any(edge.value is end for edge in self.integrand.edges for end in touched):
            return False
        for length, ends in ((before, (low, root)), (after, (root, high))):
            if length:
                self.ranges.add(self.integrand.of(self.integrand.node), *ends)
        return True

    def _add_smooth(self, test: Node, low: arb, high: arb) -> bool:
        integrand = self.integrand
        if low.overlaps(high):
            sliver = integrand.modulus(self.evaluator, balls.interval(low, high), thorough=False) * balls.size(
                high - low
            )
            self.evaluator.evidence.rigorous &= sliver.is_finite() or (low.is_exact() and high.is_exact())
            self.ledger.settle(arb(0), sliver if sliver.is_finite() else arb(0))
            return True
        node = resolved(integrand.node, integrand.name, self.evaluator, test, tree.ball(((low + high) / 2).mid()))
        self.ledger.splits += node is integrand.node
        self._again(replace(integrand, node=node), low, high)
        return True

    def _again(self, integrand: Integrand, low: arb, high: arb) -> None:
        if integrand.node is not tree.ZERO:
            self.ledger.push(type(self)(self.ranges, integrand, low, high), next_up=True)

    def halve(self) -> None:
        self.ledger.splits += 1
        low, high = self.low, self.high
        for edge in self.integrand.edges:
            if high - low < edge.narrow and (edge.value is low or edge.value is high):
                other = tree.ball(high if edge.value is low else low)
                return self.ranges.singular_end(
                    self.integrand.of(self.integrand.node), edge.node, other - edge.node, crowded=True
                )
        if high > FAR_APART * low > 0 or low < FAR_APART * high < 0:
            cut = ((low * high).sqrt() * (1 if low > 0 else -1)).mid()
        else:
            periodic_breaks = self.integrand.phases and breaks(self.integrand.node, self.integrand.name)
            cut = (self.middle + self.half * (self.ledger.variant / 8 + (OFF_CENTRE if periodic_breaks else 0))).mid()
        if not low < cut < high:
            return self.ledger.settle(arb(0), self.bound())
        halves = [type(self)(self.ranges, self.integrand, *ends, self.depth + 1) for ends in ((low, cut), (cut, high))]
        # Thousands of jumps are taken one after another, so that progress shows from the start.
        kinked = any(each.kink for each in breaks(self.integrand.node, self.integrand.name))
        return self.ledger.push(*halves, next_up=kinked, hints=self.hints(cut))

    def hints(self, cut: arb) -> list[arb]:
        """About how much each half holds, if samples have shown that."""
        return []
