"""Multiple integrals that cannot hide a peak, by nested double-exponential rules.

These are ten times as fast as laying out each inner integral afresh, and they absorb singular edges and corners. But
they see only their nodes, so they are used only on a formula whose shape rules out mass between the nodes.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

from flint import acb, arb

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.breaks import breaks, kink_test
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.ledger import GUARD_BITS, Stuck
from closedform.verify.calculus.roots import end_value

MODERATE = 1000  # Constants within this factor of 1 leave a rational peak tails that the nodes can see.
HIGHEST_POWER = 12
FINEST_LEVEL = 8
FARTHEST_NODE = 13
PROMISING_LEVEL, PROMISING_BITS = 4, 10  # The outermost rule gives up unless it has so many bits by this level.
SQUARING = 1.7  # Halving the step about doubles the digits. We count on less.
SLACK_BITS = 6
_GENTLE = ("log", "log1p", "sin", "cos", "atan", "asin", "acos", "asinh", "atanh", "acosh")


def is_open_to_view(node: Node) -> bool:
    """Whether it is a nest of integrals of gentle functions, times at most one exponential with a single mode."""
    parts = tree.subtrees(node)
    integrals = [part for part in parts if part.op in tree.BINDERS and part.free]
    if not integrals or any(part.op is not Op.INTEGRAL for part in integrals) or not all(map(_is_moderate, parts)):
        return False
    if not breaks(node) and not any(end.risky for part in (node, *integrals) for end in part.args[1:]):
        return False  # Gauss rules are faster on an entire function over a bounded region.
    factors = _factors(node)
    steep = [
        part
        for part in parts
        if part.free and (part.op is Op.POWER or (part.op is Op.CALL and part.data.name not in _GENTLE))
    ]
    exponent = tree.add([(part.args[0], 1) for part in steep if part.data is tree.EXP])
    hidden = {inner for factor in factors for arg in factor.args for inner in tree.subtrees(arg)}
    return all(part.data is tree.EXP and part not in hidden for part in steep) and _degree(exponent) <= 2


def _is_moderate(node: Node) -> bool:
    if not node.free:
        return node.op is not Op.NUMBER or not node.data or 1 / MODERATE <= abs(node.data) <= MODERATE
    sizes = [abs(weight) for weight in (*node.weights, node.data if node.op is Op.ADD else 0) if weight]
    return not kink_test(node) and all(
        1 / MODERATE <= size <= (MODERATE if node.op is Op.ADD else HIGHEST_POWER) for size in sizes
    )


def _factors(node: Node) -> list[Node]:
    if node.op is Op.INTEGRAL:
        return _factors(node.args[0])
    return [
        part for base in tree.split_product(node)[1] for part in (_factors(base) if base.op is Op.INTEGRAL else [base])
    ]


def _degree(node: Node) -> float:
    if not node.free or node.op is Op.VARIABLE:
        return len(node.free)
    if node.op is Op.ADD:
        return max(map(_degree, node.args))
    if node.op is Op.MUL and all(weight > 0 or not arg.free for arg, weight in node.terms()):
        return sum(float(weight) * _degree(arg) for arg, weight in node.terms())
    return float("inf")


class DoubleExponential(Evaluator):
    """Works with twice the bits, so that a node can lie as close to an end as an inverse square root needs."""

    def __init__(self, outer: Evaluator, variant: int) -> None:
        super().__init__(2 * outer.bits)
        self.outer, self.first_step = outer, 0.5 + variant / 16
        self.goal = outer.bits - GUARD_BITS  # What the integral now being evaluated needs.

    def bound(self, node: Node) -> Ball:
        return self.outer.value(node)

    def integral(self, node: Node) -> Ball:
        if not all(_is_moderate(tree.ball(abs(value.mid()))) for value in self._constants(node) if value.is_finite()):
            raise Stuck("a constant is extreme")
        self.outer.evidence.rigorous = False
        with balls.precision(self.bits):
            return self.bound_function(node, ())()

    def _constants(self, node: Node) -> list[Ball]:
        return [
            self.value(arg)
            for part in tree.subtrees(node)
            if part.free
            for arg in part.args
            if not arg.free and not arg.risky
        ]

    def bound_function(self, node: Node, names: Sequence[str]) -> Callable[..., Ball]:
        body = self.function(node.args[0], (*names, node.data))
        low, high = (self._end(end, names) for end in node.args[1:])
        return lambda *point: self._integrate(lambda x: body(*point, x), low(*point), high(*point), outermost=not names)

    def _end(self, end: Node, names: Sequence[str]) -> Callable[..., Ball]:
        if end.free:
            return self.function(end, names)
        value = end_value(self, end)
        return lambda *_: value

    def _integrate(self, function: Callable[[arb], Ball], low: Ball, high: Ball, outermost: bool) -> Ball:
        if acb in (type(low), type(high)) or low.is_nan() or high.is_nan():
            raise Stuck("a limit is not real")
        goal, rule = self.goal, _Rule(function, low, high, self)
        try:
            sums = [rule.first_level(goal)]
            for level in range(1, FINEST_LEVEL + 1):
                sums.append(rule.next_level(level, goal))
                gap = (sums[-1] - sums[-2]).abs_lower()
                agreed = balls.log2(rule.scale) - balls.log2(gap) if gap > 0 else goal
                if agreed >= goal or (level > 1 and SQUARING * agreed >= goal and agreed > PROMISING_BITS):
                    if any(rule.cut_short):
                        continue
                    return sums[-1] + arb(0, rule.scale * arb(2) ** -goal)
                if outermost and level >= PROMISING_LEVEL and agreed < PROMISING_BITS << (level - PROMISING_LEVEL):
                    break
        finally:
            self.goal = goal
        raise Stuck("the double-exponential rule does not converge")


class _Rule:
    """The trapezoid sums of one integral. `sizes` holds the first level's terms, outwards from the middle."""

    def __init__(self, function: Callable[[arb], Ball], low: arb, high: arb, owner: DoubleExponential) -> None:
        self.owner, self.total, self.scale = owner, arb(0), arb(0)
        self.sizes: tuple[list[arb], list[arb]] = [], []
        self.cut_short = [False, False]
        if low.is_finite() and high.is_finite():
            self.kind, width = "finite", high - low
            self.term = lambda side, x, w: function(high - width * x if side else low + width * x) * w * width
        elif low.is_finite() or high.is_finite():
            origin, way, sign = (low, high.sgn(), high.sgn()) if low.is_finite() else (high, low.sgn(), -low.sgn())
            self.kind, self.term = "half", lambda side, x, w: function(origin + way * x) * w * sign
        else:
            self.kind, self.term = "whole", lambda side, x, w: function(x) * w * (high.sgn() - low.sgn()) / 2

    def first_level(self, goal: int) -> Ball:
        for index in range(FARTHEST_NODE + 1):
            for side, sizes in enumerate(self.sizes):
                if (
                    len(sizes) == index
                    and not self.cut_short[side]
                    and not (self._is_fading(sizes, goal) and self._lost_bits(sizes[-1]) > goal)
                ):
                    value = self._first_term(side, index, goal)
                    self.total += value if index else value / 2
                    sizes.append(balls.size(value))
                    self.scale = self.scale.max(sizes[-1] * self.owner.first_step)
        if any(len(sizes) > FARTHEST_NODE for sizes in self.sizes):
            raise Stuck("the integrand is too singular for the double-exponential rule")
        return self.total * self.owner.first_step

    def _is_fading(self, sizes: list[arb], goal: int) -> bool:
        return len(sizes) > 2 and self._lost_bits(max(sizes[-2:])) > goal // 2

    def _first_term(self, side: int, index: int, goal: int) -> Ball:
        """Far out an inner peak can be too narrow to integrate. The next level goes only as far as terms matter."""
        sizes = self.sizes[side]
        self._aim(goal, sizes[-2:] if len(sizes) > 2 else [])
        try:
            value = self.term(side, *_node(self.kind, side, index * self.owner.first_step, self.owner.bits))
        except Stuck:
            if len(sizes) < 2 or not sizes[-1] * 2**PROMISING_BITS < sizes[-2]:
                raise
            self.cut_short[side] = True
            return arb(0)
        if not value.is_finite():
            raise Stuck("the integrand is singular at a node")
        return value

    def next_level(self, level: int, goal: int) -> Ball:
        step, count = self.owner.first_step / 2**level, 2 ** (level - 1)
        negligible = self.scale * arb(2) ** -(goal + SLACK_BITS)
        for side, sizes in enumerate(self.sizes):
            for cell in range(len(sizes) - 1):
                self._aim(goal, sizes[cell : cell + 2])
                for x, weight in _nodes(self.kind, side, step, cell * count, count, self.owner.bits):
                    value = self.term(side, x, weight)
                    self.total += value
                    if cell == len(sizes) - 2 and abs(value) < negligible:
                        self.cut_short[side] = False
                        break
        if not self.total.is_finite():
            raise Stuck("the integrand is singular inside the range")
        self.scale = self.scale.max(self.total.abs_lower() * step)
        return self.total * step

    def _lost_bits(self, size: arb) -> int:
        return balls.log2(self.scale) - balls.log2(size) if size > 0 else 2**30

    def _aim(self, goal: int, neighbours: list[arb]) -> None:
        """An inner integral needs fewer bits where the terms are small."""
        spare = self._lost_bits(max(neighbours)) - SLACK_BITS if neighbours else 0
        self.owner.goal = max(PROMISING_BITS, goal - max(spare, 0))


@lru_cache(maxsize=2**12)
def _nodes(kind: str, side: int, step: float, first: int, count: int, bits: int) -> list[tuple[arb, arb]]:
    return [_node(kind, side, step * (2 * k + 1), bits) for k in range(first, first + count)]


@lru_cache(maxsize=2**10)
def _node(kind: str, side: int, t: float, bits: int) -> tuple[arb, arb]:
    """The place and weight at ±t. On a finite range the place is the distance from the nearer end."""
    sinh, cosh = (each * arb.pi() / 2 for each in arb(t if side else -t).sinh_cosh())
    if kind == "finite":
        near = 1 / (1 + abs(2 * sinh).exp())
        return near, 2 * cosh * near * (1 - near)
    return (sinh.exp(), cosh * sinh.exp()) if kind == "half" else (sinh.sinh(), cosh * sinh.cosh())
