"""Finite stretches of a sum. Short or rough ones are added up, and long smooth ones become integrals."""

from dataclasses import dataclass
from functools import cached_property

from flint import arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.balls import INF
from closedform.verify.calculus import contours
from closedform.verify.calculus.abel_plana import correct, part_of, strip_error
from closedform.verify.calculus.branches import specialised
from closedform.verify.calculus.integrand import THOROUGH, Integrand
from closedform.verify.calculus.ranges import Ranges
from closedform.verify.calculus.terms import term
from closedform.verify.calculus.waves import NotWaves, Wave, decompose

DIRECT_TERMS = 512  # Fewer terms are added up sooner than integrated.


@dataclass
class Block:
    ranges: Ranges
    terms: Integrand
    low: int
    high: int

    def bound(self) -> arb:
        if self.terms.opaque or self.high < self.low:
            return INF
        evaluator, ends = self.ranges.ledger.evaluator, (arb(self.low), arb(self.high))
        thorough = self.high - self.low >= DIRECT_TERMS
        modulus = self.terms.modulus_between(evaluator, *ends, THOROUGH * thorough)
        if not modulus.is_finite() and thorough and self.waves:
            modulus = sum(
                self.terms.of(wave.amplitude).modulus_between(evaluator, *ends, THOROUGH * thorough)
                for wave in self.waves
            )
        return balls.size(modulus * (self.high - self.low + 1))

    @cached_property
    def waves(self) -> list[Wave] | None:
        ledger, name = self.ranges.ledger, self.terms.name
        region = balls.interval(arb(self.low - 1), arb(self.high + 1))
        node = specialised(self.terms.node, name, ledger.evaluator, region)
        try:
            return decompose(
                node, name, ledger.evaluator, contours.direction_on(ledger, name, region, 8), on_integers=True
            )
        except NotWaves:
            return None

    def refine(self) -> None:
        ledger, low, high = self.ranges.ledger, self.low, self.high
        ledger.allowance += 1
        if high - low < DIRECT_TERMS or self.terms.opaque:
            values = (term(self.terms, ledger.evaluator, k) for k in range(low, high + 1))
            added, size = arb(0), arb(0)
            for value in values:
                added, size = added + value, size + value.abs_lower()
            return ledger.settle(added, arb(0), size)
        with balls.precision(ledger.evaluator.bits + max(abs(low), abs(high)).bit_length()):
            if self._integrate():
                return None
        ledger.splits += 1
        far = low > 0 and high > 16 * low
        cut = 1 << (low.bit_length() + high.bit_length()) // 2 - 1 if far else (low + high) // 2
        ledger.push(Block(self.ranges, self.terms, low, cut))
        return ledger.push(Block(self.ranges, self.terms, cut + 1, high))

    def _integrate(self) -> bool:
        ledger = self.ranges.ledger
        start, stop = (tree.number(mpq(2 * k + 1, 2)) for k in (self.low - 1, self.high))
        if (
            self.waves is None
            or (error := strip_error(self.ranges, self.terms, self.waves, self.low, self.high)) is None
        ):
            return False
        smooth = part_of(self.terms, self.waves, tree.add([(wave.node, 1) for wave in self.waves]))
        self.ranges.add(smooth, start, stop)
        correct(self.ranges, smooth, start, 1)
        correct(self.ranges, smooth, stop, -1)
        ledger.settle(arb(0), error)
        return True
