"""A graph in double-double arithmetic, with its error bound: the guard's second try.

A function that has no such form takes the leading double of each argument, and keeps its usual error.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from closedform.numeric.codegen import bounds
from closedform.numeric.codegen.arithmetic import gammas, pairs
from closedform.numeric.codegen.arithmetic.pairs import Pair, called, chosen, pair, two_sum
from closedform.numeric.codegen.bounds import COMPARISONS, SMALLEST_NORMAL, UNIT, carried_error, own_error
from closedform.numeric.codegen.node import INFINITY, ZERO, Node, equal, in_order, node, where
from closedform.numeric.codegen.primitives import digits_of

# Relative errors in units of 2⁻⁵³. The operations are within 2⁻¹⁰², and the series within 2⁻⁹⁹.
ARITHMETIC, SERIES = Fraction(1, 2**47), Fraction(1, 2**43)
FLOOR = SMALLEST_NORMAL * 16  # Up to eight steps of one operation can underflow, and this allows for twice as many.
_ROUTINES = {
    "add": pairs.pair_add,
    "mul": pairs.pair_multiply,
    "div": pairs.pair_divide,
    "sqrt": pairs.pair_sqrt,
    "exp": pairs.pair_exp,
    "expm1": pairs.pair_expm1,
    "log": pairs.pair_log,
    "log1p": pairs.pair_log1p,
    "loggamma": gammas.pair_log_gamma,
    "digamma": gammas.pair_digamma,
}


@dataclass(frozen=True)
class _Bounded:
    value: Pair
    error: Node

    @property
    def leading_error(self) -> Node:
        """The error of the leading double alone."""
        return self.error + abs(self.value.low) / UNIT


def doubled(outputs: Sequence[Node]) -> list[tuple[Node, Node]]:
    """Each output, rounded to one double, and its bound."""
    done: dict[Node, _Bounded] = {}
    for value in in_order(outputs):
        done[value] = _step(value, [done[arg] for arg in value.args])
    return [(done[output].value.high, done[output].leading_error) for output in outputs]


def _step(value: Node, args: list[_Bounded]) -> _Bounded:
    match value.op:
        case op if op in _ROUTINES:
            return _by_routine(op, *args)
        case "number" | "constant":
            exact, error = value.data if value.op == "number" else digits_of(value.data), own_error(value)
            return _Bounded(pair(exact), ZERO if error is ZERO else abs(value) * ARITHMETIC + FLOOR)
        case "neg":
            return _negated(args[0])
        case "Abs":
            return _Bounded(chosen(args[0].value.high < 0, -args[0].value, args[0].value), args[0].error)
        case "max" | "min":
            larger = (args[0].value - args[1].value).high > 0
            first, second = args if value.op == "max" else args[::-1]
            unknown = (first.value.high - second.value.high) * 0  # nan if either is.
            return _Bounded(chosen(larger, first.value, second.value), first.error + second.error + unknown)
        case "where":
            condition, then, otherwise = args[0].value.high, *args[1:]
            error = args[0].error + where(condition, then.error, otherwise.error)
            return _Bounded(chosen(condition, then.value, otherwise.value), error)
        case op if op in COMPARISONS and any(arg.value.low is not ZERO for arg in args):
            return _single(value, [_by_routine("add", args[0], _negated(args[1])), _Bounded(pair(0), ZERO)])
        case "pow":
            return _power(value, *args)
        case "sum":
            return _sum(value, *args)
    return _single(value, args)


def _negated(x: _Bounded) -> _Bounded:
    return _Bounded(-x.value, x.error)


def _single(value: Node, args: list[_Bounded]) -> _Bounded:
    result = value.with_args([arg.value.high for arg in args])
    error = carried_error(value.op, result, result.args, [arg.leading_error for arg in args]) + own_error(result)
    return _Bounded(Pair(result), error)


def _by_routine(op: str, *args: _Bounded) -> _Bounded:
    result, leading = called(_ROUTINES[op], *(arg.value for arg in args)), [arg.value.high for arg in args]
    if op == "log1p":  # Near -1 the leading double alone misjudges the distance to the pole.
        carried = carried_error("log", result.high, [(args[0].value + 1).high], [args[0].error])
    else:
        carried = carried_error(op, result.high, leading, [arg.error for arg in args])
    return _Bounded(result, carried + _own(op, abs(result.high), args))


def _own(op: str, size: Node, args: Sequence[_Bounded]) -> Node:
    x = abs(args[0].value.high)
    match op:
        case "add":
            exact = equal(args[0].value.low, 0) & equal(args[1].value.low, 0)
            return size * where(exact, 0, ARITHMETIC)
        case "mul":
            return size * ARITHMETIC + FLOOR
        case "div" | "sqrt":  # A residual that underflows is then divided.
            divisor = abs(args[1].value.high) if op == "div" else size
            return size * ARITHMETIC + FLOOR + where(equal(x, 0), 0, FLOOR / divisor)
        case "exp" | "expm1":  # The multiple of log 2 that is taken out has a rounding of its own.
            return size * (x * ARITHMETIC + SERIES) + FLOOR
        case "loggamma" | "digamma":
            return (size + 1) * SERIES
    return size * SERIES + FLOOR


def _power(value: Node, base: _Bounded, exponent: _Bounded) -> _Bounded:
    fine = _by_routine("exp", _by_routine("mul", exponent, _by_routine("log", base)))
    plain, positive = _single(value, [base, exponent]), base.value.high > 0
    return _Bounded(chosen(positive, fine.value, plain.value), where(positive, fine.error, plain.error))


def _sum(value: Node, body: _Bounded) -> _Bounded:
    """The parts of the terms that lie on the grid of a larger number add up exactly (Rump, Ogita and Oishi 2008)."""
    plain = value.with_args([body.value.high])
    grid = node("sum", abs(body.value.high), data=value.data) * 4
    coarse = (grid + body.value.high) - grid
    rest = value.with_args([(body.value.high - coarse) + body.value.low])
    result = two_sum(value.with_args([coarse]), rest)
    error = bounds.reduced(body.error, plain) + own_error(rest) * 2
    return _Bounded(result, where(grid < INFINITY, error, INFINITY))
