"""Bounds on a real function by interval arithmetic on end points.

Over a wide range this is far tighter than balls: exp([1, 100]) as a ball holds zero, so nothing can be divided by it.
"""

from flint import arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.balls import INF
from closedform.formula.errors import NoValue
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op

Interval = tuple[arb, arb]


class Unbounded(Exception):
    """The function may be infinite, or not real, in the interval."""


def largest_modulus(node: Node, name: str, evaluator: Evaluator, low: arb, high: arb) -> arb:
    known = {tree.variable(name): _hull(low, high)}
    try:
        for part in tree.subtrees(node, name):
            if part not in known:
                args = [known.get(arg) or _hull(evaluator.value(arg)) for arg in part.args]
                known[part] = _operate(part, args)
    except (Unbounded, NoValue):
        return INF
    return max(abs(end) for end in known[node]) if node in known else balls.size(evaluator.value(node))


def _hull(*values: balls.Ball) -> Interval:
    if not all(type(value) is arb and value.is_finite() for value in values):
        raise Unbounded
    return min(value.lower() for value in values), max(value.upper() for value in values)


def _operate(node: Node, args: list[Interval]) -> Interval:
    if node.op is Op.ADD:
        scaled = [
            _hull(*(end * balls.rational(weight) for end in ends))
            for ends, weight in zip(args, node.weights, strict=True)
        ]
        return _hull(*(sum(ends, balls.rational(node.data)) for ends in zip(*scaled, strict=True)))
    if node.op is Op.MUL:
        result = arb(1), arb(1)
        for ends, exponent in zip(args, node.weights, strict=True):
            result = _hull(*(a * b for a in result for b in _power(ends, exponent)))
        return result
    if node.op is Op.POWER and args[0][0] > 0:
        return _hull(*(base**exponent for base in args[0] for exponent in args[1]))
    if node.op is not Op.CALL:
        raise Unbounded
    function, main = balls.operation(node.data), node.data.main
    rough = [balls.interval(*ends) for ends in args]
    if node.data.monotone is None or not args[main][0] > node.data.monotone:
        return _hull(function(*rough))
    return _hull(*(function(*rough[:main], end, *rough[main + 1 :]) for end in args[main]))


def _power(ends: Interval, exponent: mpq) -> Interval:
    straddles = ends[0] <= 0 <= ends[1]
    if straddles and exponent < 0:
        raise Unbounded
    values = [balls.rational_power(abs(exponent), analytic=False)(end) for end in ends] + [arb(0)] * straddles
    return _hull(*(value if exponent > 0 else 1 / value for value in values))
