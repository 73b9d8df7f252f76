"""Minimising the margin of a claim, to find a narrow region where it fails or a point where its sides touch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, product

from flint import arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.domain import rounded
from closedform.formula.domain_charts import Chart, Point
from closedform.formula.domain_descent import Place, golden_section, nelder_mead
from closedform.formula.domain_numbers import closed_forms, exact_middle, height, simplest_between
from closedform.formula.domain_zeros import total_function
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op

MOST_DIPS = 4
ROUND = 40  # Golden-section steps, which narrow a bracket by 8 digits.
MOST_ROUNDS = 6
FLAT = 1.001  # A minimum is found once the ends of its bracket are within this factor of it.
TOUCHING = 1e-24  # A margin this far below those around it is taken to reach zero.
NEARBY = 1e-2
FARTHEST = 40  # In a coordinate that is the logarithm of a variable.
INFINITE = arb("inf")


@dataclass(frozen=True)
class Low:
    """Exact points ever closer to a least margin. Where the margin `vanishes`, `guesses` may be the very place."""

    points: list[Point]
    vanishes: bool = False
    guesses: Sequence[Point] = ()


def relative(margin: Node) -> Node:
    """The margin over the size of its terms, which stays meaningful where they are tiny or huge."""
    if margin.op is not Op.ADD:
        return margin
    sizes = [(tree.call(tree.ABS, arg), abs(weight)) for arg, weight in margin.terms()]
    return margin / (tree.add(sizes) + abs(margin.data))


def _objective(margin: Node, names: Sequence[str], evaluator: Evaluator) -> Callable[..., arb]:
    """The margin as exact numbers to compare: zero within rounding, negative if not real, infinite if unknown."""
    function = total_function(margin, names, evaluator)

    def objective(*place: arb) -> arb:
        value = function(*place)
        if not value.is_finite():
            return INFINITE
        return arb(-1) if not value.imag.contains(0) else arb(0) if value.real.contains(0) else value.real.mid()

    return objective


def gaps_on_line(gap: Node, name: str, grid: Sequence[float], evaluator: Evaluator) -> list[Low]:
    """For an equation: a place on the grid where the gap is not zero."""
    function = total_function(gap, [name], evaluator)
    with balls.precision(evaluator.bits):
        places = (x for x in sorted(grid, key=abs) if (y := function(arb(x))).is_finite() and not balls.has_zero(y))
        return [Low([{name: value} for value in _roundings(mpq(x))]) for x in islice(places, 1)]


def lows_on_line(margin: Node, name: str, grid: Sequence[float], evaluator: Evaluator, steps: int) -> list[Low]:
    """A place on the grid where the margin is negative, or else its local minima, refined in about `steps` steps."""
    places = list(map(arb, grid))
    with balls.precision(evaluator.bits):
        function = _objective(margin, [name], evaluator)
        values = list(map(function, places))
        if negative := [x for x, value in zip(grid, values, strict=True) if value < 0]:
            return [Low([{name: value} for value in _roundings(mpq(min(negative, key=abs)))])]
        dips = [k for k in range(1, len(grid) - 1) if values[k - 1] > values[k] > 0 and values[k] < values[k + 1]]
        dips.sort(key=lambda k: (values[k] / max(values[k - 1], values[k + 1])).mid())
        rounds = min(MOST_ROUNDS, steps / (2 * ROUND))
        return [
            _refined(function, name, places[k - 1 : k + 2], rounds) for k in dips[: math.ceil(min(MOST_DIPS, rounds))]
        ]


def _refined(function: Callable[[arb], arb], name: str, bracket: Sequence[arb], rounds: float) -> Low:
    low, best, high = bracket
    scale = min(function(low), function(high))
    for _ in range(math.ceil(rounds)):
        low, best, high = golden_section(function, low, best, high, int(ROUND * min(rounds, 1)))
        if rounds < 1 or not 0 < (least := function(best)) * FLAT < min(function(low), function(high)):
            break
    least = function(best)
    vanishes = bool(0 <= least < TOUCHING * scale and scale.is_finite())
    if vanishes:
        best = golden_section(function, low, best, high, ROUND)[1]
    guesses = [{name: value} for value in islice(closed_forms(float(best)), 2)] if vanishes else []
    return Low([{name: value} for value in _roundings(exact_middle(best))], vanishes, guesses)


def _roundings(value: mpq) -> list[Node]:
    """Ever closer rationals, ending with the value itself."""
    rooms = [abs(value) / 10**digits for digits in (2, 6, 12)] if value else []
    near = [simplest_between(value - room, value + room) for room in rooms]
    return [tree.number(each) for each in [*sorted({mpq(round(value)), *near} - {value}, key=height), value]]


def lowest_near(margin: Node, chart: Chart, start: Point, evaluator: Evaluator, steps: int) -> Low:
    """A local minimum in all the real variables at once."""
    axes = [axis for name in chart.names if name in margin.free and (axis := _Axis.through(chart, start, name))]
    names = [axis.name for axis in axes]
    fixed = {name: value for name, value in start.items() if name not in names}
    with balls.precision(evaluator.bits):
        function = _objective(tree.substitute(margin, fixed), names, evaluator)
        inside = _membership(chart, fixed, names)

        def objective(place: Place) -> arb:
            values = [arb(axis.value(t)) for axis, t in zip(axes, place, strict=True)]
            return function(*values) if max(map(abs, place), default=0) < FARTHEST and inside(values) else INFINITE

        place = nelder_mead(objective, [axis.start for axis in axes], 0.5, steps) if axes else ()
        vanishes = bool(axes) and _is_pit(objective, place)
    values = {axis.name: axis.value(t) for axis, t in zip(axes, place, strict=True)}
    points = [{name: rounded(mpq(x), digits) for name, x in values.items()} for digits in (1, 3, 8)]
    guesses = _guesses(values) if vanishes else []
    exact = {name: tree.number(mpq(x)) for name, x in values.items()}
    return Low([*points, exact], vanishes, guesses)


def _guesses(values: dict[str, float]) -> list[Point]:
    forms = [list(islice(closed_forms(x), 1)) for x in values.values()]
    return [dict(zip(values, choice, strict=True)) for choice in product(*forms)]


def _is_pit(objective: Callable[[Place], arb], place: Place) -> bool:
    """Whether the margin is far larger a short way off, on both sides along every axis."""
    steps = [
        tuple(t + side * (i == axis) for i, t in enumerate(place))
        for axis in range(len(place))
        for side in (NEARBY, -NEARBY)
    ]
    least = objective(place)
    return bool(least >= 0 and all(least < TOUCHING**0.75 * value < INFINITE for value in map(objective, steps)))


def _membership(chart: Chart, fixed: Point, names: Sequence[str]) -> Callable[[Sequence[arb]], bool]:
    coupled = [
        each
        for constraint in chart.constraints
        if len((each := constraint.given(fixed)).gap.free) > 1 or (each.gap.free and len(constraint.gap.free) > 1)
    ]
    tests = [(total_function(each.gap, names, chart.evaluator), each) for each in coupled]
    return lambda values: all(each.admits(gap(*values)) for gap, each in tests)


@dataclass(frozen=True)
class _Axis:
    """A coordinate that runs over all reals as the variable runs over its own interval."""

    name: str
    low: float
    high: float
    at: float

    @staticmethod
    def through(chart: Chart, point: Point, name: str) -> "_Axis | None":
        at = point[name].data
        if name in chart.integers or point[name].op is not Op.NUMBER or not abs(at) < 1e15:
            return None
        for span in (span for span in chart.line({}, name) if span.covers(at)):
            low, high = (
                float(end.near) if end and abs(end.near) < 1e15 else side * math.inf
                for end, side in ((span.low, -1), (span.high, 1))
            )
            return _Axis(name, low, high, float(at)) if low < float(at) < high else None
        return None

    @property
    def start(self) -> float:
        if math.isinf(self.low) and math.isinf(self.high):
            return math.asinh(self.at)
        return sum(
            side * math.log(room)
            for side, room in ((1, self.at - self.low), (-1, self.high - self.at))
            if room < math.inf
        )

    def value(self, t: float) -> float:
        t = max(-FARTHEST, min(t, FARTHEST))
        if math.isinf(self.low):
            return math.sinh(t) if math.isinf(self.high) else self.high - math.exp(-t)
        return self.low + (math.exp(t) if math.isinf(self.high) else (self.high - self.low) / (1 + math.exp(-t)))
