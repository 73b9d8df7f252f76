"""The singular and infinite ends of an integral.

An end becomes y → ∞, and then y = exp(t). In t a power-law singularity or tail is a smooth exponential, whose
asymptotic form says whether it converges and bounds what is left beyond any t.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from flint import arb

from closedform.formula import balls, tree
from closedform.formula.balls import INF
from closedform.formula.errors import Divergent
from closedform.formula.tree import Node
from closedform.verify.calculus.algebraic import uniformised
from closedform.verify.calculus.asymptotics import Asymptote, asymptote
from closedform.verify.calculus.integrand import Integrand
from closedform.verify.calculus.ledger import Stuck
from closedform.verify.calculus.monomials import T
from closedform.verify.calculus.oscillating import add_oscillating_tail
from closedform.verify.calculus.panels import Ranges
from closedform.verify.calculus.probes import TailProbe

DEEPEST_LOGARITHM = 3  # 1/(x·log x·log² log x) needs three changes of variable.
FIRST_STRETCH = 2
STRETCH_RATIO = 3
EVERYDAY_LOGARITHM = 6  # Most steep tails end before exp(6), so up to there the cuts are close.
FARTHEST_BITS = 1000  # t may reach 2 to this power: x^(-1 - 1e-300).


@dataclass(frozen=True)
class End:
    """x = origin + width·y if `outward`, else origin + width/y, for y from 1 to ∞."""

    integrand: Integrand
    origin: Node
    width: Node
    outward: bool
    depth: int = 1
    crowded: bool = False  # Whether features lie so close to it that only the logarithmic variable will do.

    def pulled_back(self, y: Node, slope: Node, sign: int) -> Integrand:
        if self.outward:
            return self.integrand.pulled_back(self.origin + self.width * y, self.width * slope * sign)
        return self.integrand.pulled_back(self.origin + self.width / y, self.width * slope * sign / y**2)


def add_end(ranges: Ranges, end: End) -> None:
    evaluator, name = ranges.ledger.evaluator, end.integrand.name
    sign = evaluator.sign(end.width)
    y = tree.exp(tree.variable(name))
    logarithmic = end.pulled_back(y, y, sign)
    form = None if logarithmic.opaque else asymptote(logarithmic.node, name, evaluator, _decays_exponentially)
    tail = _Chart(ranges, end, sign, logarithmic.with_asymptote(form), form)
    if form and _is_power(form) and not end.crowded and (smooth := uniformised(tail.logarithmic, form.enclosure)):
        ranges.regular(smooth, tree.ZERO, tree.ONE)
    elif form is None or (_decays_exponentially(form) and (form.pace > 0 or not _oscillates_fast(form))):
        ranges.ledger.push(Tail(tail, arb(0)))
    elif form.sharp and form.sign and form.scale.growth(form.scale.times(form.monomial, T)) >= 0:
        ranges.ledger.divergences.append(Divergent(f"the integral diverges at {tail.place}", form.sign))
        if form.onset().is_finite():
            ranges.stretch(tail.logarithmic, arb(0), form.onset())
    elif _oscillates_fast(form):
        add_oscillating_tail(ranges, tail.linear, tail.place)
    elif end.depth < DEEPEST_LOGARITHM:
        ranges.stretch(tail.logarithmic, arb(0), arb(1))
        add_end(ranges, End(logarithmic, tree.ZERO, tree.ONE, outward=True, depth=end.depth + 1))
    else:
        raise Stuck(f"whether the integral converges at {tail.place} could not be told")


def _decays_exponentially(form: Asymptote) -> bool:
    return form.growth < 0 and form.pace >= 0


def _is_power(form: Asymptote) -> bool:
    return form.growth < 0 and form.pace == 0 and not form.phases


def _oscillates_fast(form: Asymptote) -> bool:
    return any(form.scale.pace(phase) >= 0 for phase in form.phases)


@dataclass
class _Chart:
    ranges: Ranges
    end: End
    sign: int
    logarithmic: Integrand
    form: Asymptote | None

    @cached_property
    def linear(self) -> Integrand:
        plain = self.end.pulled_back(tree.variable(self.logarithmic.name), tree.ONE, self.sign)
        return replace(plain, form=self.form.in_linear_variable(-1)) if self.form and plain.needs_form else plain

    @cached_property
    def steep(self) -> bool:
        """Whether the tail falls at least like exp(-√y), and so is smoother in y than in t."""
        form = self.form
        if form is None or form.pace <= 0 or not self.end.outward:
            return False
        return form.vanishes or form.scale.compare(form.monomial.terms[0][0], form.scale.monomial({T: tree.HALF})) >= 0

    @cached_property
    def probe(self) -> TailProbe | None:
        """Samples stand in for the asymptotic form only where it never gives a bound."""
        ledger, form = self.ranges.ledger, self.form
        if not ledger.sampled or (form and any(form.supremum(T, arb(2) ** k).is_finite() for k in range(1, 64, 3))):
            return None
        return TailProbe(ledger, self.logarithmic, self.place, may_diverge=form is None)

    @property
    def place(self) -> str:
        point = tree.INFINITY if self.end.outward else self.end.origin
        return self.end.integrand.describe(self.ranges.ledger.evaluator, point)

    def add(self, start: arb, stop: arb) -> None:
        if self.steep:
            self.ranges.stretch(self.linear, start.exp().upper(), stop.exp().upper())
        else:
            self.ranges.stretch(self.logarithmic, start, stop)


class Tail:
    """All of an end beyond some t."""

    def __init__(self, chart: _Chart, start: arb) -> None:
        self.chart, self.start, self.ledger = chart, start, chart.ranges.ledger

    def bound(self) -> arb:
        if self.start.is_zero():
            return INF
        form = self.chart.form
        bound = balls.size(form.supremum(T, self.start) / self.start) if form else INF
        return bound if bound.is_finite() or self.chart.probe is None else self.chart.probe.beyond(self.start)

    def refine(self) -> None:
        bounded = self.chart.form or self.ledger.sampled
        if not bounded or self.start > 2**FARTHEST_BITS:
            raise Stuck(f"the integrand could not be bounded near {self.chart.place}")
        self.ledger.splits += 1
        stop = self._next_cut()
        self.chart.add(self.start, stop)
        self.ledger.push(Tail(self.chart, stop))

    def _next_cut(self) -> arb:
        if self.start.is_zero():
            return arb(FIRST_STRETCH + self.ledger.variant / 4)
        if self.chart.steep:
            return self.start + 1 if self.start < EVERYDAY_LOGARITHM else 2 * self.start
        return self.start * (2 if self.ledger.sampled else STRETCH_RATIO)
