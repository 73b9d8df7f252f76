"""Every node's value at some points: in doubles, and truly."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx
from numpy.typing import NDArray

from closedform.formula import balls
from closedform.formula.evaluate import Evaluator
from closedform.formula.functions import BY_NAME
from closedform.formula.lowering import lower
from closedform.formula.reading import read
from closedform.numeric.codegen.node import Argument, Node, Program, node, number, rounded
from closedform.numeric.codegen.primitives import digits_of
from closedform.numeric.codegen.targets import python
from closedform.verify.digits import ALL_DIGITS, correct_digits, is_normal

Array = NDArray[Any]

BITS = 448  # Third-order cancellation at 1e-20 takes 200 of them.
SHARP_BITS = 56
STEP_BITS = 80
PROBES = 24  # Points at which an identity is tested.
SIMPLE = 10**6  # The largest denominator of a number that is recognised.

_MEANINGS = {
    "gamma_p": "lowergamma(a, b)/gamma(a)",
    "gamma_q": "uppergamma(a, b)/gamma(a)",
    "beta_i": "betainc_regularized(a, b, 0, c)",
    "hurwitz_zeta": "zeta(a, b)",
    "log_normal_cdf": "Piecewise((log(normal_cdf(a)), a < 0), (log1p(-normal_cdf(-a)), True))",
    "i0e": "exp(-Abs(a))*besseli(0, a)",
    "i1e": "exp(-Abs(a))*besseli(1, a)",
    "scaled_besseli": "exp(-Abs(b))*besseli(a, b)",
}
_BALL_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{op: getattr(operator, op) for op in ("add", "neg", "mul", "pow", "lt", "le", "eq")},
    "div": operator.truediv,
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.not_,
    "sqrt": arb.sqrt,
    "max": arb.max,
    "min": arb.min,
    "where": lambda test, then, otherwise: then if test else otherwise,
}


class Values:
    """Values of nodes, each computed once. `leaves` holds those of the inputs."""

    def __init__(self, leaves: dict[Node, Any], compute: Callable[[Node, list[Any]], Any]) -> None:
        self._known, self._compute = leaves, compute

    def __call__(self, value: Node) -> Any:
        if value not in self._known:
            self._known[value] = self._compute(value, [self(arg) for arg in value.args])
        return self._known[value]


def ball_values(leaves: dict[Node, list[arb]], bits: int) -> Values:
    """For a constant, the list has one ball."""

    def compute(value: Node, args: list[list[Any]]) -> list[Any]:
        with balls.precision(bits):
            if value.op in ("number", "constant"):
                return [_ball_of(value)]
            count, operation = max(map(len, args)), _ball_operation(value.op, value.data, len(args), bits)
            return list(map(operation, *(arg * (count // len(arg)) for arg in args)))

    return Values(leaves, compute)


def _ball_of(value: Node) -> arb:
    if value.op == "constant":
        return _compiled(value.data, (), ctx.prec)()
    return arb(value.data) if isinstance(value.data, float) else arb(value.data.numerator) / value.data.denominator


def _ball_operation(op: str, routine: Any, count: int, bits: int) -> Callable[..., Any]:
    if op == "call":
        return _compiled(routine.__doc__, tuple(argument.name for argument in routine.program.arguments), bits)
    if op in _BALL_OPERATIONS:
        return _BALL_OPERATIONS[op]
    if op in _MEANINGS:
        return _compiled(_MEANINGS[op], tuple("abc"[:count]), bits)
    return _compiled(BY_NAME[op, count].signature, BY_NAME[op, count].parameters, bits)


@cache
def _compiled(formula: str, names: tuple[str, ...], bits: int) -> Callable[..., Any]:
    expr = getattr(sp, formula) if formula.isidentifier() else read(formula)
    function = Evaluator(bits).function(lower(expr), names)
    return lambda *args: value if type(value := function(*args)) is arb else balls.NAN


@cache
def _double_operation(op: str, routine: Any, count: int) -> Callable[..., Any]:
    arguments = tuple(Argument(f"x{k}") for k in range(count))
    value = node(op, *(node("input", data=argument) for argument in arguments), data=routine)
    return python.loaded(python.source(Program(arguments, (value,), several=False)))


def _double_value(value: Node, args: list[Array]) -> Array:
    if value.op in ("number", "constant"):
        return np.float64(rounded(digits_of(value.data) if value.op == "constant" else value.data))  # type: ignore[return-value]
    if value.op in _ARRAY_OPERATIONS:
        with np.errstate(all="ignore"):
            return _ARRAY_OPERATIONS[value.op](*args)
    return _double_operation(value.op, value.data, len(args))(*args)


_ARRAY_OPERATIONS: dict[str, Any] = _BALL_OPERATIONS | {
    "not": np.logical_not,
    "sqrt": np.sqrt,
    "max": np.maximum,
    "min": np.minimum,
    "where": np.where,
}


def _sharp(ball: arb) -> float:
    return float(ball) if ball.rel_accuracy_bits() > SHARP_BITS else math.nan


def _beside(column: list[arb], place: int) -> list[arb]:
    with balls.precision(BITS):
        return [x + (place + 1) * arb(2) ** -STEP_BITS for x in column]


class Samples:
    """`rows` has a column for each of `inputs`."""

    def __init__(self, inputs: Sequence[Node], rows: Array) -> None:
        self.count, self._special = len(rows), [not {0, 1, -1}.isdisjoint(row) for row in rows.tolist()]
        columns = dict(zip(inputs, rows.T, strict=True))
        self._doubles = Values(dict(columns), _double_value)
        self._balls = ball_values({leaf: list(map(arb, column.tolist())) for leaf, column in columns.items()}, BITS)
        self._probes = ball_values({leaf: self._balls(leaf)[:PROBES] for leaf in inputs}, BITS)
        beside = {leaf: _beside(self._balls(leaf), place) for place, leaf in enumerate(inputs)}
        self._beside = [ball_values({leaf: [beside[leaf][row]] for leaf in inputs}, BITS) for row in range(self.count)]
        self._truths: dict[Node, Array] = {}

    def doubles(self, value: Node) -> Array:
        return np.broadcast_to(self._doubles(value), self.count)

    def truth(self, value: Node) -> Array:
        """The nearest doubles, or nan where they are not known."""
        if value not in self._truths:
            found = [
                _sharp(ball) if ball.is_finite() or not self._special[row] else self._limit(value, row)
                for row, ball in enumerate(self._balls(value))
            ]
            self._truths[value] = np.broadcast_to(found, self.count)
        return self._truths[value]

    def _limit(self, value: Node, row: int) -> float:
        """At a removable point, the value a tiny step away: 0 if it is tiny too, and unknown if it is large."""
        size = abs(nearby := _sharp(self._beside[row](value)[0]))
        return 0.0 if size < 2.0 ** (-STEP_BITS * 3 // 4) else nearby if size < STEP_BITS / 4 else math.nan

    def digits(self, form: Node, of: Node) -> Array:
        """Of `form` as a way to compute `of`. Where no double could be right, every form has all its digits."""
        truth = self.truth(of)
        digits = correct_digits(self.doubles(form), truth)
        return np.where(is_normal(truth) | (np.abs(truth) < 1), digits, ALL_DIGITS)

    def snapped(self, value: Node) -> Node:
        """The simple rational number that the node equals at all the probes, to 50 digits, or else the node."""
        found = [ball for ball in self._probes(value) if ball.is_finite()]
        sharp = [ball for ball in found if ball.rad() < arb(2) ** (-BITS * 3 // 8)]
        if 2 * len(sharp) < len(self._probes(value)) or value.op == "number" or not abs(sharp[0]) < SIMPLE:
            return value
        guess = number(Fraction(float(sharp[0])).limit_denominator(SIMPLE))
        return guess if all(ball.overlaps(self._probes(guess)[0]) for ball in found) else value
