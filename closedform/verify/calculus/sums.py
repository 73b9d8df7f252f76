"""Sums. Short or rough stretches are added up; long smooth ones become integrals, by the Abel-Plana formula.

For g analytic in the strip over [a - ½, b + ½], the sum from a to b is the integral between those points plus
C(a - ½) - C(b + ½), where C(p) = -i·∫ (g(p + iy) - g(p - iy))/(exp(2πy) + 1) dy over y > 0.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

from flint import acb, arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.balls import INF, Ball
from closedform.formula.breaks import breaks
from closedform.formula.errors import Divergent, Undecided, Undefined
from closedform.formula.evaluate import Evaluator
from closedform.formula.lowering import derivative
from closedform.formula.tree import IMAGINARY_UNIT, Node, Op
from closedform.verify.calculus import contours, periodic
from closedform.verify.calculus.asymptotics import Asymptote, asymptote, exponentially
from closedform.verify.calculus.branches import specialised
from closedform.verify.calculus.extrapolation import sampled_series
from closedform.verify.calculus.integrals import total
from closedform.verify.calculus.integrand import THOROUGH, Integrand
from closedform.verify.calculus.ledger import Stuck
from closedform.verify.calculus.monomials import T
from closedform.verify.calculus.oscillating import eventual_waves
from closedform.verify.calculus.ranges import Ranges
from closedform.verify.calculus.waves import NotWaves, Wave, decompose

FIRST_BLOCK = 32
DIRECT_TERMS = 512  # Fewer terms are added up sooner than integrated.
ROUGH_TERMS = 2**15  # How far a slow tail that cannot be integrated is followed, for the few digits that gives.
LONGEST_PERIOD = 64
FARTHEST_BITS = 4000


def whole_limits(node: Node, evaluator: Evaluator) -> tuple[int | None, int | None]:
    """The limits of a sum or product, with None for an infinite one."""
    what = node.op.name.lower()
    limits: list[int | None] = []
    for end, infinity in zip(node.args[1:], (tree.MINUS_INFINITY, tree.INFINITY), strict=True):
        whole = (
            end if end is infinity or tree.is_integer(end) else tree.ball(evaluator.value(tree.call(tree.FLOOR, end)))
        )
        if end is not infinity and not (tree.is_integer(whole) and evaluator.is_zero(end - whole)):
            raise Undefined(f"a limit of the {what} is not a whole number")
        limits.append(None if end is infinity else int(whole.data))
    low, high = limits
    if low is not None and high is not None and high < low - 1:
        raise Undefined(f"the {what} runs backwards, from {low} to {high}, and conventions differ on what that means")
    return low, high


def summation(node: Node, evaluator: Evaluator, variant: int) -> Ball:
    body, name = node.args[0], node.data
    low, high = whole_limits(node, evaluator)
    if low is None:
        mirrored = tree.substitute(body, {name: -tree.variable(name)})
        left = tree.make(Op.SUM, name, (mirrored, tree.number(1 if high is None else -high), tree.INFINITY))
        return evaluator.value(
            left if high is not None else left + tree.make(Op.SUM, name, (body, tree.ZERO, tree.INFINITY))
        )
    terms = Integrand(body, name, tree.variable(name))
    if high is not None:
        first, last = low, high
        return _settle(
            body, lambda ranges: ranges.ledger.push(Block(ranges, terms, first, last)), evaluator, variant, False
        )
    terms, low = _by_residues(terms, low, evaluator)
    series = _Series(terms, evaluator)
    if series.form is None:
        return sampled_series(partial(term, terms), low, evaluator, variant)
    if terms.needs_form:
        series.terms = replace(terms, form=series.form.in_linear_variable(0))
    return _settle(
        body, lambda ranges: ranges.ledger.push(SeriesTail(ranges, series, low)), evaluator, variant, terms.loose
    )


def _settle(body: Node, lay_out: Callable[[Ranges], None], evaluator: Evaluator, variant: int, sampled: bool) -> Ball:
    """With rigorous bounds if they can be had, else by sampling."""
    if not sampled:
        with suppress(Stuck):
            return total(body, lay_out, evaluator, variant, sampled=False)
    return total(body, lay_out, evaluator, variant, sampled=True)


def _by_residues(terms: Integrand, low: int, evaluator: Evaluator) -> tuple[Integrand, int]:
    """Where floors or cases repeat with the index, whole periods of terms are added first, and make a smooth term."""
    period = periodic.period(terms.node, terms.name, evaluator, tree.ONE)
    if period is None or period.data > LONGEST_PERIOD:
        return terms, low
    if not any(each.kink for each in breaks(terms.node, terms.name)) and _Series(terms, evaluator).eventually:
        return terms, low
    start = tree.variable(terms.name) * period + low
    parts = [periodic.on_integers(terms.at(start + r), terms.name, evaluator) for r in range(int(period.data))]
    for part in parts:
        form = _Series(terms.of(part), evaluator).form
        if form is None or form.growth >= 0:  # Grouping terms that do not tend to zero would hide the divergence.
            if form and form.sharp:
                raise Divergent("the terms of the sum do not tend to zero")
            return terms, low
    return terms.of(tree.add([(part, 1) for part in parts])), 0


def term(terms: Integrand, evaluator: Evaluator, index: int) -> Ball:
    """Balls cannot settle a floor at an integer or tell a pole from rounding: exact arithmetic does then."""
    value = evaluator.function(terms.node, (terms.name,))(arb(index))
    if value.is_finite() and (terms.opaque or value.rel_accuracy_bits() > evaluator.bits // 2):
        return value
    try:
        return evaluator.value(tree.substitute(terms.node, {terms.name: tree.number(index)}, watch=True))
    except Undefined as undefined:
        raise Undefined(
            f"the term at {terms.name.rstrip(chr(39))} = {index} is undefined: {undefined}", undefined.sign
        ) from None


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
        smooth = _part(self.terms, self.waves, tree.add([(wave.node, 1) for wave in self.waves]))
        self.ranges.add(smooth, start, stop)
        correct(self.ranges, smooth, start, 1)
        correct(self.ranges, smooth, stop, -1)
        ledger.settle(arb(0), error)
        return True


def strip_error(ranges: Ranges, terms: Integrand, waves: list[Wave], low: int, high: int) -> arb | None:
    """What the strip's edges add to the Abel-Plana formula, or None unless every wave is analytic and tame in it."""
    ledger, height = ranges.ledger, _height(ranges)
    start, stop, heights = arb(2 * low - 1) / 2, arb(2 * high + 1) / 2, arb(0, height)
    error = arb(0)
    for wave in waves:
        slope = ledger.evaluator.function(derivative(wave.phase, terms.name), (terms.name,), analytic=True)
        frequency = balls.size(slope(acb(balls.interval(start, stop), heights)))
        modulus = contours.strip_modulus(ledger, _part(terms, waves, wave.amplitude), start, stop, heights)
        if modulus is None or not frequency < 3.25:
            return None
        error += 4 * modulus * (stop - start) * ((frequency - 2 * arb.pi()) * height).exp()
    return error


def _part(terms: Integrand, waves: list[Wave], node: Node) -> Integrand:
    """A term that does not oscillate is its own only wave, and keeps its asymptotic form."""
    return (
        replace(terms, node=node)
        if len(waves) == 1 and waves[0].phase is tree.ZERO and not terms.phases
        else terms.of(node)
    )


def _height(ranges: Ranges) -> int:
    return contours.damping(ranges.ledger) // 3 + 4


def correct(ranges: Ranges, smooth: Integrand, point: Node, sign: int) -> None:
    """Add sign·C(point)."""

    def add(times: int) -> None:
        y = tree.variable(smooth.name)
        jump = smooth.at(point + IMAGINARY_UNIT * y) - smooth.at(point - IMAGINARY_UNIT * y)
        kernel = -IMAGINARY_UNIT * times / (tree.exp(2 * tree.PI * y) + 1)
        ranges.stretch(replace(smooth.of(jump * kernel), waves=False), arb(0), arb(_height(ranges)))

    ranges.ledger.defer((smooth.node, point), sign, add)


@dataclass
class _Series:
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
    series: _Series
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
        if series.eventually and low >= max(series.eventually[1], 2 * _height(self.ranges)):
            waves = series.eventually[0]
            if strip_error(self.ranges, series.terms, waves, low, low + _height(self.ranges)) is not None:
                ledger.evaluator.evidence.rigorous = False
                self._add_integral(waves)
                return True
            if any(derivative(wave.phase, series.terms.name).free for wave in waves) and low >= ROUGH_TERMS:
                return self._give_up()
        return self._give_up() if series.eventually is None and low >= ROUGH_TERMS else False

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
