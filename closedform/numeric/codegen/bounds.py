"""A running bound on each node's error, itself in the intermediate form, so that any target can compute it.

A number's bound is on its absolute error. A condition's is 0 if rounding cannot have changed it, and else infinite.
A bound that comes out as nan means that nothing is known.
"""

import math
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction

from closedform.numeric.codegen.node import (
    INFINITY,
    ONE,
    TWO,
    ZERO,
    Node,
    both,
    in_order,
    node,
    number,
    rounded,
    total,
    where,
)
from closedform.numeric.codegen.primitives import PRIMITIVES

ROUNDING = number(Fraction(1, 2**53))
UNDERFLOW = number(Fraction(math.ulp(0.0)))
SMALLEST_NORMAL = number(Fraction(sys.float_info.min))
PROBE = 16  # A slope is measured over this many times the argument's error, so that rounding does not hide it.
PAIRWISE_DEPTH = 64  # No term passes through more additions than this in a pairwise sum.


def error_bounds(outputs: Sequence[Node]) -> list[Node]:
    """A bound for each output."""
    bounds: dict[Node, Node] = {}
    for value in in_order(outputs):
        bounds[value] = _RULES.get(value.op, _function)(value, *(bounds[arg] for arg in value.args))
    return [bounds[output] for output in outputs]


def _scaled(error: Node, factor: Node) -> Node:
    return ZERO if error is ZERO else error * factor


def _is_zero(value: Node) -> Node:
    return node("eq", value, ZERO)


def _underflow(*operands: tuple[Node, Node]) -> Node:
    """What a result can lose by being tiny: nothing if one of these values, each with its error, is exactly 0."""
    return where(both(node("lt", ZERO, abs(value) + error) for value, error in operands), UNDERFLOW, ZERO)


def _number(value: Node) -> Node:
    return ZERO if _representable(value.data) else abs(value) * ROUNDING + UNDERFLOW


def _representable(value: float | Fraction) -> bool:
    return not math.isfinite(value) if isinstance(value, float) else rounded(value) == value


def _add(value: Node, first: Node, second: Node) -> Node:
    """Knuth's two-sum gives the rounding error itself, so sums of whole numbers stay exact."""
    a, b = value.args
    b_kept = value - a
    return first + second + abs((a - (value - b_kept)) + (b - b_kept))


def _mul(value: Node, first: Node, second: Node) -> Node:
    a, b = value.args
    carried = _scaled(first, abs(b) + second) + _scaled(second, abs(a))
    return carried + abs(value) * ROUNDING + _underflow((a, first), (b, second))


def _div(value: Node, first: Node, second: Node) -> Node:
    a, b = value.args
    carried = first + _scaled(second, abs(value) + UNDERFLOW)
    carried = carried if carried is ZERO else carried / node("max", abs(b) - second, ZERO)
    return carried + abs(value) * ROUNDING + _underflow((a, first))


def _pow(value: Node, base: Node, exponent: Node) -> Node:
    if value.args[1] is TWO:
        return _mul(node("mul", value.args[0], value.args[0]), base, base)
    return _function(value, base, exponent)


def _own(value: Node) -> Node:
    """The library's error at exact arguments. Nothing underflows where the main argument is 0."""
    accuracy = PRIMITIVES[value.op, len(value.args)]
    if not accuracy.forward:
        return ZERO
    at_zero = _is_zero(value.args[0 if value.op == "pow" else -1])
    return abs(value) * (ROUNDING * accuracy.forward) + where(at_zero, ZERO, Fraction(accuracy.floor))


def _exp(value: Node, error: Node) -> Node:
    return _scaled(error, node("exp", value.args[0] + error)) + _own(value)


def _log(value: Node, error: Node) -> Node:
    distance = value.args[0] if value.op == "log" else value.args[0] + ONE
    return _scaled(error, ONE / node("max", distance - error, ZERO)) + _own(value)


def _sqrt(value: Node, error: Node) -> Node:
    carried = error if error is ZERO else error / node("max", node("max", value, node("sqrt", error)), SMALLEST_NORMAL)
    return carried + value * ROUNDING


def _function(value: Node, *errors: Node) -> Node:
    """Any library function: its own error, and its response to a move of each argument to either side."""
    return _own(value) + total(_response(value, position, error) for position, error in enumerate(errors))


def _response(value: Node, position: int, error: Node) -> Node:
    argument, backward = value.args[position], PRIMITIVES[value.op, len(value.args)].backward
    if error is ZERO and (not backward or (argument.op == "number" and position < len(value.args) - 1)):
        return ZERO
    grain = abs(argument) * ROUNDING
    step = (error + grain * backward if backward else where(_is_zero(error), ZERO, error + grain)) * PROBE
    before, after = value.args[:position], value.args[position + 1 :]
    up, down = (abs(value.with_args([*before, moved, *after]) - value) for moved in (argument + step, argument - step))
    return (up + down) / PROBE


def _comparison(value: Node, first: Node, second: Node) -> Node:
    a, b = value.args
    error = first + second
    clear = node("or", node("lt", error, abs(a - b)), both([_is_zero(error), node("eq", a, b)]))
    return where(clear, ZERO, INFINITY)


def _where(value: Node, condition: Node, then: Node, otherwise: Node) -> Node:
    return condition + where(value.args[0], then, otherwise)


def _count(body: Node, axis: str) -> Node:
    return node("sum", where(_is_zero(body), ZERO, ONE), data=axis)


def _sum(value: Node, error: Node) -> Node:
    (body,) = value.args
    rounding = node("sum", abs(body), data=value.data) * node("min", _count(body, value.data), PAIRWISE_DEPTH)
    return rounding * ROUNDING + (error if error is ZERO else node("sum", _along(error, body), data=value.data))


def _along(error: Node, body: Node) -> Node:
    """The error, with all the axes of the body."""
    return error if error.axes == body.axes else where(_is_zero(body), error, error)


def _product(value: Node, error: Node) -> Node:
    (body,) = value.args
    relative = node("sum", where(_is_zero(_along(error, body)), ZERO, error / abs(body)) + ROUNDING, data=value.data)
    small = where(_is_zero(body), ONE, node("min", abs(body), ONE))
    never_underflows = node("le", SMALLEST_NORMAL, node("product", small, data=value.data))
    return where(never_underflows, abs(value) * node("expm1", relative), INFINITY)


_RULES: dict[str, Callable[..., Node]] = {
    **dict.fromkeys(("input", "size", "range", "entries"), lambda value, *errors: ZERO),
    **dict.fromkeys(("neg", "Abs", "not", "and", "or", "max", "min"), lambda value, *errors: total(errors)),
    **dict.fromkeys(("lt", "le", "eq"), _comparison),
    **dict.fromkeys(("log", "log1p"), _log),
    "take": lambda value, *errors: ZERO,
    "stack": lambda value, *errors: value.with_args(errors),
    "number": _number,
    "add": _add,
    "mul": _mul,
    "div": _div,
    "pow": _pow,
    "exp": _exp,
    "sqrt": _sqrt,
    "where": _where,
    "sum": _sum,
    "product": _product,
}
