"""Asymptotic series with rigorous remainders, as t → ∞.

A series is a list of (monomial, coefficient), largest first. Every coefficient is an exact constant except perhaps
the last, which is a formula in *leaves*: quantities such as a small monomial, or a Taylor remainder's unknown point,
whose range is known. So a series equals its function wherever the guards are positive, and is not only asymptotic.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from flint import acb, arb

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.evaluate import Evaluator
from closedform.formula.lowering import derivative
from closedform.formula.tree import Node
from closedform.verify.calculus.monomials import CONSTANT, Monomial, Scale

Series = list[tuple[Monomial, Node]]

FRACTION = arb(0.5, 0.5)
ARGUMENT = tree.variable(tree.COMPLEX + "z")


class NoExpansion(Exception):
    """No rule gives this formula's asymptotic form."""


class Cancelled(NoExpansion):
    """The terms kept have cancelled, and more are needed."""


@dataclass(frozen=True)
class Leaf:
    span: Ball  # Its range as t → ∞.
    formula: Node | None = None  # An enclosure that holds for complex t too. Without one, the span serves for real t.
    small: Monomial | None = None


class SeriesAlgebra:
    """`order` is the number of exact terms that a function's Taylor series keeps."""

    def __init__(self, evaluator: Evaluator, name: str, order: int) -> None:
        self.evaluator, self.name, self.order = evaluator, name, order
        self.scale = Scale(evaluator)
        self.leaves: dict[str, Leaf] = {}
        self.guards: list[Node] = []
        self._small: dict[Monomial, Node] = {CONSTANT: tree.ONE}
        self._vanishing: dict[str, Node] = {}

    def leaf(self, leaf: Leaf) -> Node:
        name = f"{tree.COMPLEX if type(leaf.span) is acb else '#'}{len(self.leaves)}"
        self.leaves[name] = leaf
        if leaf.span.is_zero():
            self._vanishing[name] = tree.ZERO
        return tree.variable(name)

    def fold(self, series: Series, unit: Monomial = CONSTANT) -> Node:
        """The series over a monomial that is at least as large, as one coefficient."""
        return tree.add([(c * self._small_leaf(self.scale.times(m, unit, -1)), 1) for m, c in series])

    def _small_leaf(self, monomial: Monomial) -> Node:
        if monomial not in self._small:
            self._small[monomial] = self.leaf(Leaf(arb(0), small=monomial))
        return self._small[monomial]

    def limit(self, coefficient: Node) -> Node:
        """A constant, unless the coefficient oscillates."""
        return tree.substitute(coefficient, self._vanishing)

    def span(self, coefficient: Node) -> Ball:
        """Where the coefficient lies as t → ∞."""
        limit = self.limit(coefficient)
        if not limit.free:
            return self.evaluator.sharp(limit)
        return self.enclose(limit, {name: self.leaves[name].span for name in limit.free})

    def enclose(self, coefficient: Node, ranges: dict[str, Ball]) -> Ball:
        function = self.evaluator.function(coefficient, list(ranges))
        value = function(*ranges.values())
        return balls.narrowed(value if value.is_finite() else function(*map(acb, ranges.values())))

    def collect(self, terms: Iterable[tuple[Monomial, Node]]) -> Series:
        merged: dict[Monomial, Node] = {}
        for monomial, coefficient in terms:
            merged[monomial] = merged[monomial] + coefficient if monomial in merged else coefficient
        series = [(m, c) for m, c in merged.items() if c.free or not self.evaluator.is_zero(c)]
        series.sort(key=self.scale.descending)
        last = next((i for i, (_, c) in enumerate(series) if c.free), len(series))
        last = min(last, 3 + 3 * self.order)
        if last < len(series) - 1:
            series[last:] = [(series[last][0], self.fold(series[last:], series[last][0]))]
        return series

    def product(self, first: Series, second: Series) -> Series:
        return self.collect((self.scale.times(m, n), c * d) for m, c in first for n, d in second)

    def leading_span(self, series: Series) -> Ball:
        span = self.span(series[0][1])
        if balls.has_zero(span):
            raise Cancelled if span.is_zero() else NoExpansion
        return span

    def sign(self, series: Series) -> int:
        """The eventual sign, with a guard that says from where it holds."""
        if not series:
            return 0
        span = self.leading_span(series)
        if type(span) is acb:
            raise NoExpansion
        sign = 1 if span > 0 else -1
        self.guards.append(self.fold(series, series[0][0]) * sign)
        return sign

    def is_bounded(self, series: Series) -> bool:
        return not series or self.scale.growth(series[0][0]) <= 0

    def unit_part(self, series: Series) -> Series:
        """The series over its leading monomial."""
        return [(self.scale.times(m, series[0][0], -1), c) for m, c in series]

    def compose(self, function: Node, series: Series) -> Series:
        """A function of ARGUMENT at a bounded series, which must not tend to a singular point of it."""
        constant = series[0][1] if series and series[0][0] is CONSTANT else tree.ZERO
        step = series[1:] if constant is not tree.ZERO else series
        if constant.free or not step or not (self.order or self.evaluator.is_zero(_at(function, constant))):
            return self.collect([(CONSTANT, _at(function, self.fold(series)))])
        terms: Series = []
        step_power: Series = [(CONSTANT, tree.ONE)]
        kept = 0
        for degree in range(1, 2 * self.order + 8):
            coefficient = _at(function, constant)
            if function is tree.ZERO or (kept >= self.order and not self.evaluator.is_zero(coefficient)):
                break
            kept += not self.evaluator.is_zero(coefficient)
            terms += [(m, c * coefficient) for m, c in step_power]
            function, step_power = derivative(function, ARGUMENT.data) / degree, self.product(step_power, step)
        between = constant + self.leaf(Leaf(FRACTION, tree.ball(FRACTION))) * self.fold(step)
        return self.collect([*terms, *((m, c * _at(function, between)) for m, c in step_power)])


def _at(function: Node, argument: Node) -> Node:
    return tree.substitute(function, {ARGUMENT.data: argument})
