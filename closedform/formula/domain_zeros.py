"""Where a formula in one variable vanishes: by algebra if it can be solved, else by a scan."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest

from flint import acb, arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.balls import NAN, Ball
from closedform.formula.domain_descent import golden_section
from closedform.formula.domain_numbers import closed_forms, exact_middle, simplest_between
from closedform.formula.errors import NoValue
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import ONE, ZERO, Node, Op

MOST_ZEROS = 10  # Of a formula that oscillates, those nearest to the origin are kept.
BISECTIONS = 64
GOLDEN_STEPS = 80
VANISHED = 1e-6  # At a zero the formula has fallen by this factor, which at a jump or a pole it has not.
LARGEST_BITS = 2**15  # Of a number that is written out as a rational.

Polynomial = list[Node]  # Coefficients, the constant first.


@dataclass(frozen=True)
class Mark:
    """An exact real constant, with a rational that is equal or very close to it."""

    value: Node
    near: mpq
    is_approximate: bool = False  # It only stands beside the place that it marks.

    @property
    def is_named(self) -> bool:
        """Whether the value is the very place, in closed form."""
        return not self.is_approximate and self.value.op is not Op.ROOT

    @staticmethod
    def at(number: mpq | int) -> "Mark":
        return Mark(tree.number(number), mpq(number))


def marked(value: Node, evaluator: Evaluator) -> Mark | None:
    """The constant as a mark, if it is real and of a size that can be written out."""
    if value.op is Op.NUMBER:
        return Mark(value, value.data)
    with suppress(NoValue):
        ball = evaluator.value(value)
        if ball.is_finite() and ball.contains(0):
            return Mark(value, mpq(0))
        if ball.is_finite() and ball.imag.contains(0) and abs(balls.log2(ball.real)) < LARGEST_BITS:
            return Mark(value, exact_middle(ball.real))
    return None


def total_function(node: Node, names: Sequence[str], evaluator: Evaluator) -> Callable[..., Ball]:
    """A fast function of real balls, which is NaN where there is no value. Call it under `balls.precision`."""
    try:
        function = evaluator.function(node, names)
    except NoValue:
        return lambda *_: NAN

    def total(*point: arb) -> Ball:
        try:
            value = function(*point)
            return value if value.is_finite() else function(*map(acb, point))
        except NoValue:
            return NAN

    return total


def solutions(node: Node, name: str) -> list[Node] | None:
    """Formulas that include every real solution of node = 0 for the variable, or None if algebra finds none."""
    if quotient := _quotient(node, name):
        return _polynomial_roots(quotient[0])
    return _inverted(node, ZERO, name)


def _polynomial_roots(polynomial: Polynomial) -> list[Node] | None:
    while polynomial and polynomial[-1] is ZERO:
        polynomial = polynomial[:-1]
    if len(polynomial) > 3:
        return None
    if len(polynomial) < 3:
        return [-polynomial[0] / polynomial[1]] if len(polynomial) == 2 else []
    c, b, a = polynomial
    middle = -b / (2 * a)
    spread = (middle * middle - c / a) ** tree.HALF
    return list(dict.fromkeys([middle + spread, middle - spread]))


def _quotient(node: Node, name: str) -> tuple[Polynomial, Polynomial] | None:
    """The formula as a quotient of polynomials of degree 2 at most."""
    if name not in node.free:
        return [node], [ONE]
    if node.op is Op.VARIABLE:
        return [ZERO, ONE], [ONE]
    if node.op is not Op.ADD and node.op is not Op.MUL:
        return None
    top, bottom = [tree.number(node.data) if node.op is Op.ADD else ONE], [ONE]
    for arg, weight in node.terms():
        if name not in arg.free and node.op is Op.MUL:
            top = _times(top, [arg**weight])
        elif not (part := _quotient(arg, name)) or (node.op is Op.MUL and abs(weight) not in (1, 2)):
            return None
        elif node.op is Op.ADD:
            terms = zip_longest(_times(top, part[1]), _times(part[0], bottom), fillvalue=ZERO)
            top, bottom = [first + second * weight for first, second in terms], _times(bottom, part[1])
        else:
            for above, below in [part if weight > 0 else part[::-1]] * int(abs(weight)):
                top, bottom = _times(top, above), _times(bottom, below)
        if max(len(top), len(bottom)) > 3:
            return None
    return top, bottom


def _times(first: Polynomial, second: Polynomial) -> Polynomial:
    if second == [ONE]:
        return first
    product = [ZERO] * (len(first) + len(second) - 1)
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            product[i + j] += a * b
    return product


def _inverted(node: Node, target: Node, name: str) -> list[Node] | None:
    """Solve node = target, where one path of invertible operations leads to the variable."""
    if _quotient(node, name):
        return solutions(node - target, name) if _quotient(node - target, name) else None
    places = [place for place, arg in enumerate(node.args) if name in arg.free]
    if len(places) != 1 or not (targets := _preimages(node, places[0], target)):
        return None
    found = [_inverted(node.args[places[0]], each, name) for each in targets]
    return None if None in found else [root for roots in found for root in roots or ()]


def _preimages(node: Node, place: int, target: Node) -> list[Node]:
    arg = node.args[place]
    if node.op is Op.ADD:
        return [(target - node) / node.weights[place] + arg]
    if node.op is Op.POWER and place:
        return [tree.log(target) / tree.log(node.args[0])]
    if node.op is Op.MUL:
        rest = tree.multiply(term for term in node.terms() if term[0] is not arg)
        root = tree.call(tree.ABS, target / rest) ** (1 / node.weights[place])
        return [root, -root]
    if node.data is tree.ABS and arg.real:
        return [target, -target]
    return [tree.log(target)] if node.data is tree.EXP else [tree.exp(target)] if node.data is tree.LOG else []


def zeros(node: Node, name: str, grid: Sequence[float], evaluator: Evaluator) -> list[Mark]:
    """Real zeros of a formula in one variable. A scan of the grid finds those that algebra does not."""
    roots = solutions(node, name)
    if roots is None:
        with balls.precision(evaluator.bits):
            return list(islice(_scanned(node, name, grid, evaluator), MOST_ZEROS))
    return [mark for root in roots if (mark := marked(root, evaluator))]


def _scanned(node: Node, name: str, grid: Sequence[float], evaluator: Evaluator) -> Iterator[Mark]:
    ball = total_function(node, [name], evaluator)

    def function(x: arb) -> arb:
        return value.real if (value := ball(x)).imag.contains(0) else NAN

    samples = [(x, y) for x in map(arb, grid) if (y := function(x)).is_finite() and not y.contains(0)]
    crossings = [(a, b) for (a, first), (b, second) in pairwise(samples) if first * second < 0]
    dips = [
        (a, b, c) for (a, u), (b, v), (c, w) in zip(samples, samples[1:], samples[2:], strict=False) if _dips(u, v, w)
    ]
    for bracket in sorted([*crossings, *dips], key=lambda ends: abs(float(ends[0])))[: 2 * MOST_ZEROS]:
        for low, high in [bracket] if len(bracket) == 2 else _split_dip(function, *bracket):
            if mark := _zero_between(node, name, function, low, high, evaluator):
                yield mark


def _dips(before: arb, value: arb, after: arb) -> bool:
    return bool(value / before > 0 and value / after > 0 and abs(value) < abs(before) and abs(value) < abs(after))


def _split_dip(function: Callable[[arb], arb], low: arb, best: arb, high: arb) -> list[tuple[arb, arb]]:
    """Brackets for the two zeros of a dip that crosses the axis, or one of no width where it touches."""
    sign, scale = 1 if function(best) > 0 else -1, abs(function(low)) + abs(function(high))
    best = golden_section(lambda x: (sign * function(x)).mid(), low, best, high, GOLDEN_STEPS)[1]
    if sign * function(best) < 0:
        return [(low, best), (best, high)]
    return [(best, best)] if abs(function(best)) < VANISHED * scale else []


def _zero_between(
    node: Node, name: str, function: Callable[[arb], arb], low: arb, high: arb, evaluator: Evaluator
) -> Mark | None:
    ends, rising, scale = (low, high), function(high) > 0, abs(function(low)) + abs(function(high))
    for _ in range(BISECTIONS if low < high else 0):
        middle = ((low + high) / 2).mid()
        low, high = (low, middle) if (function(middle) > 0) == rising else (middle, high)
    if ends[0] < ends[1] and not abs(function(low)) < VANISHED * scale:
        return None
    for guess in closed_forms(float(low)):
        with suppress(NoValue):
            value = evaluator.value(tree.substitute(node, {name: guess}))
            if value.is_finite() and value.real.contains(0):
                return marked(guess, evaluator)
    return _unnamed_zero(node, name, *map(exact_middle, (ends[0], low, ends[1])))


def _unnamed_zero(node: Node, name: str, low: mpq, near: mpq, high: mpq) -> Mark:
    if not low < near < high:
        return Mark(tree.number(near), near, is_approximate=True)
    bracket = simplest_between(low, (low + near) / 2), simplest_between((near + high) / 2, high)
    return Mark(tree.make(Op.ROOT, name, (node, *map(tree.number, bracket))), near)
