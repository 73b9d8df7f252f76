"""Values of the variable of an integral, sum or limit, at which to weigh the terms of its body."""

import math
from collections.abc import Callable
from contextlib import suppress

from gmpy2 import mpq

from closedform.formula import tree
from closedform.formula.errors import NoValue
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op

# From an end, or from zero.
STEPS = tuple(
    map(mpq, ["7/8", "3/8", "9/4", "1/16", "7", "1/300", "31", "200", "1/100000", "3000", "1000000"])
)  # From an end, or from zero.
SHARES = tuple(map(mpq, ["7/16", "3/16", "13/16", "1/64", "63/64", "1/5000", "4999/5000"]))  # Of a finite range.
FIRST_TERMS = 4  # Of a series: enough to hold two that count, if every other one is zero.
NEAR_LIMIT = 3  # Places. Nearer still, a term that tends to zero would seem to be hidden.
HALVINGS = 24  # They find a peak whose width is a millionth of its distance.


class Places:
    """The `grid` is empty if the range is not real, or cannot be evaluated."""

    def __init__(self, binder: Node, evaluator: Evaluator) -> None:
        self._name, self._counts = binder.data, binder.op in (Op.SUM, Op.PRODUCT)
        self._known: dict[tuple[Node, mpq], Node] = {}
        self.is_range = binder.op in (Op.INTEGRAL, Op.SUM)
        self.grid: list[mpq] = []
        self.first_terms: list[mpq] = []
        with suppress(NoValue):
            self._lay_out(binder.op, *(_position(end, evaluator) for end in binder.args[1:]))

    def _lay_out(self, op: tree.Kind, low: float, high: float) -> None:
        if math.isnan(low) or math.isnan(high):
            return
        if op in (Op.LIMIT, Op.DERIVATIVE):
            self.grid = _beside(low, -1 if high < 0 else 1)
            return
        low, high = sorted((low, high))
        finite = [mpq(end) for end in (low, high) if math.isfinite(end)]
        if op is Op.SUM:
            start = finite[0] if math.isfinite(low) else min([mpq(2), *finite]) - FIRST_TERMS + 1
            self.first_terms = [start + step for step in range(FIRST_TERMS) if start + step <= high]
        inside = [place for place in map(self._allowed, _spread(finite)) if low < place < high]
        self.grid = list(dict.fromkeys([*self.first_terms, *inside, *(finite if self._counts else [])]))

    def _allowed(self, place: mpq) -> mpq:
        return mpq(round(place)) if self._counts else place

    def at(self, node: Node, place: mpq) -> Node:
        """The node with the variable at that place."""
        if self._name not in node.free:
            return node
        if (node, place) not in self._known:
            whole = node.op is Op.VARIABLE or node.op in tree.BINDERS
            self._known[node, place] = (
                tree.substitute(node, {self._name: tree.number(place)})
                if whole
                else tree.rebuild(node, self.arguments(node, place))
            )
        return self._known[node, place]

    def arguments(self, node: Node, place: mpq) -> list[Node]:
        return [self.at(arg, place) for arg in node.args]

    def least(self, cost: Callable[[mpq], float], enough: float) -> float:
        """The least cost, sought on the grid and then beside its best place, or the first that is small enough."""
        costs = {}
        for place in self.grid:
            costs[place] = cost(place)
            if costs[place] <= enough:
                return costs[place]
        for _ in range(HALVINGS if self.is_range else 0):
            costs |= {place: cost(place) for place in self._around_best(costs) if place not in costs}
            if not enough < min(costs.values()) < math.inf:
                break
        return min(costs.values())

    def _around_best(self, costs: dict[mpq, float]) -> list[mpq]:
        places = sorted(costs)
        best = places.index(min(places, key=costs.__getitem__))
        return [self._allowed((places[best] + other) / 2) for other in places[max(best - 1, 0) : best + 2]]


def _position(end: Node, evaluator: Evaluator) -> float:
    if end in (tree.INFINITY, tree.MINUS_INFINITY):
        return math.inf if end is tree.INFINITY else -math.inf
    value = evaluator.value(end)
    return float(value.real) if value.imag.contains(0) else math.nan


def _beside(point: float, side: int) -> list[mpq]:
    if math.isfinite(point):
        return [mpq(point) + side * step for step in STEPS if step < 1][:NEAR_LIMIT]
    return [step if point > 0 else -step for step in map(mpq, (2, 5, 12))]


def _spread(ends: list[mpq]) -> list[mpq]:
    shares = [ends[0] + share * (ends[1] - ends[0]) for share in SHARES] if len(ends) == 2 else []
    return shares + [origin + side * step for step in STEPS for origin in {mpq(0), *ends} for side in (1, -1)]
