"""The infinite tail of a sum: bounded if it falls steeply, and integrated if it falls slowly."""

from dataclasses import dataclass
from functools import cached_property

from flint import arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.balls import INF
from closedform.formula.errors import Divergent, Undecided
from closedform.formula.evaluate import Evaluator
from closedform.formula.lowering import derivative
from closedform.verify.calculus.abel_plana import correct, height_of, strip_error
from closedform.verify.calculus.asymptotics import Asymptote, asymptote, exponentially
from closedform.verify.calculus.blocks import Block
from closedform.verify.calculus.integrand import Integrand
from closedform.verify.calculus.ledger import Stuck
from closedform.verify.calculus.monomials import T
from closedform.verify.calculus.oscillating import eventual_waves
from closedform.verify.calculus.ranges import Ranges
from closedform.verify.calculus.waves import NotWaves, Wave

FIRST_BLOCK = 32
ROUGH_TERMS = 2**15  # How far a slow tail that cannot be integrated is followed, for the few digits that gives.
FARTHEST_BITS = 4000


@dataclass
class Series:
    terms: Integrand
    evaluator: Evaluator

    @cached_property
    def form(self) -> Asymptote | None:
        """Of the term, in the logarithm of the index."""
        node = exponentially(self.terms.node, self.terms.name)
        return (
            None
            if self.terms.opaque
            else asymptote(node, self.terms.name, self.evaluator, lambda form: form.growth < 0 < form.pace)
        )

    @property
    def steep(self) -> bool:
        """Whether the terms fall faster than every power."""
        return self.form is not None and self.form.growth < 0 < self.form.pace

    @cached_property
    def eventually(self) -> tuple[list[Wave], arb] | None:
        try:
            return eventual_waves(self.terms, self.evaluator, on_integers=True)
        except (NotWaves, Undecided):
            return None


@dataclass
class SeriesTail:
    """All terms from `low` on."""

    ranges: Ranges
    series: Series
    low: int

    def bound(self) -> arb:
        form = self.series.form
        if form is None or self.low < FIRST_BLOCK:
            return INF
        index = form.scale.monomial({T: tree.ONE})
        return balls.size(form.supremum(index, arb(self.low).log().lower()) / (self.low - 1))

    def refine(self) -> None:
        ledger, series, low = self.ranges.ledger, self.series, self.low
        if not series.steep and self._finish():
            return
        if low.bit_length() > FARTHEST_BITS:
            raise Stuck("the terms of the sum could not be bounded")
        ledger.splits += 1
        high = max(FIRST_BLOCK + 5 * ledger.variant, 2 * low if low < ROUGH_TERMS else low << low.bit_length() // 2)
        ledger.push(Block(self.ranges, series.terms, low, high - 1))
        ledger.push(SeriesTail(self.ranges, series, high))

    def _finish(self) -> bool:
        """Integrate a slow tail, once its terms have settled into their asymptotic form."""
        ledger, series, low = self.ranges.ledger, self.series, self.low
        if series.eventually and low >= max(series.eventually[1], 2 * height_of(self.ranges)):
            waves = series.eventually[0]
            if any(map(self._may_alias, waves)):
                return low >= ROUGH_TERMS and self._give_up()
            if strip_error(self.ranges, series.terms, waves, low, low + height_of(self.ranges)) is not None:
                ledger.evaluator.evidence.rigorous = False
                self._add_integral(waves)
                return True
        return self._give_up() if series.eventually is None and low >= ROUGH_TERMS else False

    def _may_alias(self, wave: Wave) -> bool:
        """A frequency that changes, and does not tend to zero, may leave the range that the formula allows."""
        name = self.series.terms.name
        slope = derivative(wave.phase, name)
        form = asymptote(exponentially(slope, name), name, self.series.evaluator) if slope.free else None
        return bool(slope.free) and (form is None or form.growth >= 0)

    def _add_integral(self, waves: list[Wave]) -> None:
        terms, start = self.series.terms, tree.number(mpq(2 * self.low - 1, 2))
        smooth = terms.of(tree.add([(wave.node, 1) for wave in waves]))
        self.ranges.add(smooth, start, tree.INFINITY)
        correct(self.ranges, smooth, start, 1)

    def _give_up(self) -> bool:
        form = self.series.form
        assert form
        if (
            form.sharp
            and form.sign
            and form.scale.growth(form.scale.times(form.monomial, form.scale.monomial({T: tree.ONE}))) >= 0
        ):
            self.ranges.ledger.divergences.append(Divergent("the sum diverges", form.sign))
        elif not self.bound().is_finite():
            raise Undecided("the terms of the sum fall slowly, and oscillate in a way that we cannot follow")
        else:
            self.ranges.ledger.settle(arb(0), self.bound())
        return True
