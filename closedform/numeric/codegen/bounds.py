"""A running bound on each node's error, itself in the intermediate form, so that any target can compute it.

A number's bound is on its absolute error, in units of 2⁻⁵³: one rounding of x costs |x|, and an underflow costs the
smallest normal number, so no bound needs slow subnormal arithmetic. A condition's bound is 0 if rounding cannot have
changed it, and else infinite. A bound that comes out as nan means that nothing is known.
"""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from closedform.numeric.codegen.arithmetic.pairs import two_sum
from closedform.numeric.codegen.node import (
    INFINITY,
    ONE,
    ZERO,
    Node,
    both,
    equal,
    in_order,
    node,
    number,
    rounded,
    times,
    total,
    where,
)
from closedform.numeric.codegen.primitives import PRIMITIVES

UNIT = Fraction(1, 2**53)
SMALLEST_NORMAL = number(sys.float_info.min)
LINEAR = Fraction(1, 2**10)  # Up to this relative change, a first-order estimate is short by less than SLACK.
SLACK = 1 + 4 * LINEAR
VANISHING_EXPONENT = -800  # Its exponential is far below the smallest subnormal number.
PROBE = 16  # A slope is measured over this many times the argument's error, so that rounding does not hide it.
PAIRWISE_DEPTH = 64  # No term passes through more additions than this in a pairwise sum.
GAMMA_ROUNDINGS = 8  # Of 1 + |value|, for log-gamma and digamma at x > 0: twice the worst that was measured.

_STEPS = ("floor", "ceiling", "sign")
COMPARISONS = ("lt", "le", "eq")


def error_bounds(outputs: Sequence[Node], known: Mapping[Node, Node] | None = None) -> list[Node]:
    """A bound for each output. Those of some nodes may be `known`."""
    bounds, decisive = dict(known or {}), decisive_nodes(outputs)
    for value in in_order(outputs):
        if value not in bounds:
            carried = carried_error(value.op, value, value.args, [bounds[arg] for arg in value.args])
            bounds[value] = carried + (_exact_rounding(value) if value in decisive else own_error(value))
    return [bounds[output] for output in outputs]


def decisive_nodes(outputs: Sequence[Node]) -> set[Node]:
    """Those that a branch, a step or an index depends on."""
    return set(in_order(value for value in in_order(outputs) if value.op in (*COMPARISONS, *_STEPS, "take")))


def _exact_rounding(value: Node) -> Node:
    """Dearer than `own_error`, but whole numbers and zeros stay exact, so a branch can be sure of a tie."""
    if value.op == "add" and any(arg.op != "number" for arg in value.args):
        return abs(two_sum(*value.args).low) / UNIT
    if value.op in ("mul", "div"):
        return where(equal(value.args[0], 0) | equal(value.args[value.op == "mul"], 0), 0, own_error(value))
    return own_error(value)


def own_error(value: Node) -> Node:
    """The error of one operation on exact operands."""
    match value.op:
        case "number":
            exact = isinstance(value.data, float) or rounded(value.data) == value.data
            return ZERO if exact else abs(value) + SMALLEST_NORMAL
        case "add" | "constant" | "sqrt":
            return abs(value)
        case "mul" | "div":
            return abs(value) + SMALLEST_NORMAL
        case "loggamma" | "digamma":
            return (abs(value) + 1) * GAMMA_ROUNDINGS
        case "sum":
            return reduced(abs(value.args[0]), value) * node("min", term_count(value), PAIRWISE_DEPTH)
        case "product":
            return _product_rounding(value)
    return _library_error(value) if (value.op, len(value.args)) in PRIMITIVES else ZERO


def _library_error(value: Node) -> Node:
    accuracy = PRIMITIVES[value.op, len(value.args)]
    if not accuracy.forward:
        return ZERO
    error = abs(value) * accuracy.forward + Fraction(accuracy.floor) / UNIT
    within = [abs(arg) < accuracy.reach for arg in value.args if math.isfinite(accuracy.reach)]
    return where(both(within), error, INFINITY)


def reduced(terms: Node, reduction: Node) -> Node:
    """The sum of `terms` along the axis of a sum or product, even if they do not vary along it."""
    (body,) = reduction.args
    return node("sum", terms if terms.axes == body.axes else where(equal(body, 0), terms, terms), data=reduction.data)


def term_count(reduction: Node) -> Node:
    return reduced(where(equal(reduction.args[0], int(reduction.op == "product")), 0, 1), reduction)


def _product_rounding(value: Node) -> Node:
    (body,) = value.args
    least = node("product", where(equal(body, 0), ONE, node("min", abs(body), ONE)), data=value.data)
    return where(least > SMALLEST_NORMAL, abs(value) * term_count(value) * SLACK, INFINITY)


def carried_error(op: str, value: Node, args: Sequence[Node], errors: Sequence[Node]) -> Node:
    """What the errors of `args` become in `value`, the result of the operation on them."""
    if op in _RULES:
        return _RULES[op](value, *args, *errors) if any(e is not ZERO for e in errors) or op in _ALWAYS else ZERO
    return total(_response(value, position, error) for position, error in enumerate(errors))


def _over(top: Node, x: Node, error: Node) -> Node:
    """`top` over the least that a positive x can be."""
    if (share := _share(error, x)) is not None:
        return number(share * SLACK) if top is error else top * SLACK / (x if x.op == "Abs" else node("max", x, ZERO))
    return top / (x if error is ZERO else node("max", x - error * UNIT, ZERO))


def _share(error: Node, x: Node) -> Fraction | None:
    """c, if the error is plainly c·|x| and small."""
    plain = error.op == "mul" and error.args[0] is abs(x) and error.args[1].op == "number"
    return error.args[1].data if plain and error.args[1].data < LINEAR / UNIT else None


def _grown(value: Node, log_change: Node) -> Node:
    """The error of a value whose logarithm has this error."""
    return where(log_change < LINEAR / UNIT, (abs(value) + SMALLEST_NORMAL) * (log_change * SLACK), INFINITY)


def _mul(value: Node, a: Node, b: Node, first: Node, second: Node) -> Node:
    return times(first, abs(b) + times(second, number(UNIT))) + times(second, abs(a))


def _div(value: Node, a: Node, b: Node, first: Node, second: Node) -> Node:
    return _over(first + times(second, abs(value) + SMALLEST_NORMAL), abs(b), second)


def _pow(value: Node, base: Node, exponent: Node, first: Node, second: Node) -> Node:
    """The sign of a negative number's power rests on an exact exponent, and so does 0 to a power near 0."""
    relative = ZERO if first is ZERO else _over(first, abs(base), first)
    change = times(relative, abs(exponent) + second * UNIT) + times(second, abs(node("log", base)))
    settled = equal(first, 0) & (equal(second, 0) | (equal(base, 0) & (exponent > second * UNIT)))
    return where(settled, 0, _grown(value, change))


def _exp(value: Node, x: Node, error: Node) -> Node:
    return where(x + error * UNIT < VANISHING_EXPONENT, 0, _grown(value, error))


def _sqrt(value: Node, x: Node, error: Node) -> Node:
    return where(equal(error, 0), 0, _over(error, x, error) * value)


def _log_gamma(value: Node, x: Node, error: Node) -> Node:
    """|ψ(x)| < 2 + (1 + |logΓ(x)|)/x."""
    return times(error, _over(abs(value) + 1, x, error) + 2)


def _digamma(value: Node, x: Node, error: Node) -> Node:
    """ψ'(x) < 1/x + 1/x². A negative x is left to higher precision: the reflection formula cancels."""
    inverse = _over(ONE, x, error)
    return where(x > 0, times(error, (inverse + 1) * inverse), INFINITY)


def _normal_tail(sign: int) -> Callable[..., Node]:
    """On the side where it vanishes, the logarithm's slope is below 2|x| + 2. Libraries round x² on the way."""

    def rule(value: Node, x: Node, error: Node) -> Node:
        slope = node("max", x * sign + error * UNIT, ZERO) * 2 + 2
        return _grown(value, (error + abs(x) * 2) * slope)

    return rule


def _comparison(value: Node, a: Node, b: Node, first: Node, second: Node) -> Node:
    if first is ZERO and second is ZERO:
        return where(both(equal(x, x) for x in (a, b) if x.op != "number" or math.isnan(rounded(x.data))), 0, INFINITY)
    tie = equal(first + second, 0) & equal(a, b)
    return where(tie | (abs(a - b) > (first + second) * (UNIT * SLACK)), 0, INFINITY)


def _step(value: Node, x: Node, error: Node) -> Node:
    reach = (error + abs(x)) * (2 * UNIT) + SMALLEST_NORMAL
    return where(equal(error, 0) | equal(value.with_args([x - reach]), value.with_args([x + reach])), 0, INFINITY)


def _product(value: Node, body: Node, error: Node) -> Node:
    return _grown(value, reduced(where(equal(error, 0), 0, error / abs(body)), value))


def _response(value: Node, position: int, error: Node) -> Node:
    """For any other function: its response to a move of one argument to either side, if the move is small."""
    argument, backward = value.args[position], PRIMITIVES[value.op, len(value.args)].backward
    if error is ZERO and (not backward or (argument.op == "number" and position < len(value.args) - 1)):
        return ZERO
    grains = error + abs(argument) * backward if backward else where(equal(error, 0), 0, error + abs(argument))
    step, before, after = grains * (PROBE * UNIT), value.args[:position], value.args[position + 1 :]
    up, down = (abs(value.with_args([*before, moved, *after]) - value) for moved in (argument + step, argument - step))
    small = ~(step > node("min", abs(argument), ONE) * LINEAR)
    return where(small, (up + down) / (PROBE * UNIT), INFINITY)


_ALWAYS = ("stack", "digamma", "erfc", "normal_cdf", *COMPARISONS)  # Rules that matter for exact operands too.
_RULES: dict[str, Callable[..., Node]] = {
    **dict.fromkeys(("input", "number", "constant", "size", "entries"), lambda value: ZERO),
    **dict.fromkeys(("neg", "Abs", "not", "sin", "cos", "atan", "tanh", "asinh"), lambda value, x, error: error),
    **dict.fromkeys(("add", "and", "or", "max", "min"), lambda value, a, b, first, second: first + second),
    **dict.fromkeys(COMPARISONS, _comparison),
    **dict.fromkeys(_STEPS, _step),
    "range": lambda value, *rest: ZERO,  # The comparisons that mask its ends carry their errors.
    "take": lambda value, *rest: where(equal(total(rest[len(rest) // 2 :]), 0), 0, INFINITY),
    "stack": lambda value, *rest: value.with_args(rest[len(rest) // 2 :]),
    "where": lambda value, condition, a, b, doubt, first, second: doubt + where(condition, first, second),
    "sum": lambda value, body, error: reduced(error, value),
    "product": _product,
    "mul": _mul,
    "div": _div,
    "pow": _pow,
    "exp": _exp,
    "expm1": lambda value, x, error: _grown(abs(value + 1) + 8 * UNIT, error),
    "log": lambda value, x, error: _over(error, x, error),
    "log1p": lambda value, x, error: _over(error, x + 1, error),
    "sqrt": _sqrt,
    "erf": lambda value, x, error: error * (2 / math.sqrt(math.pi)) * SLACK,
    "erfc": _normal_tail(1),
    "normal_cdf": _normal_tail(-1),
    # Neither changes faster than its argument, in relative terms.
    **dict.fromkeys(("i0e", "i1e"), lambda value, x, error: _grown(value, _over(error, abs(x), error))),
    "loggamma": _log_gamma,
    "digamma": _digamma,
}
