"""Nodes, and the constructors that simplify them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Union
from weakref import ref

from gmpy2 import iroot, mpq

from closedform.formula.functions import BY_NAME, Function

MAX_EXACT_BITS = 2**16  # Larger powers stay powers, and are evaluated as balls.
SWEEP_SIZE = 20_000
COMPLEX = "?"  # A variable is real unless its name starts with this.

Operand = Union["Node", int, mpq]


class Kind:
    def __init__(self, name: str) -> None:
        self.name = name


class Op:
    """The kinds of node. Not an Enum, whose members take several times as long to look up in Python 3.11."""

    NUMBER = Kind("NUMBER")  # data: a rational
    BALL = Kind("BALL")  # data: an arb or acb
    CONSTANT = Kind("CONSTANT")  # data: the name of an arb constant
    VARIABLE = Kind("VARIABLE")  # data: its name
    INFINITY = Kind("INFINITY")
    UNDEFINED = Kind("UNDEFINED")  # data: the reason, and the sign if it is a known infinity
    ADD = Kind("ADD")  # data + Σ weight·arg
    MUL = Kind("MUL")  # Π arg^weight
    POWER = Kind("POWER")  # args: base, exponent that is not rational
    CALL = Kind("CALL")  # data: a Function
    CASES = Kind("CASES")  # args: test, then the value where it is negative, zero, positive
    # These bind the variable named in data, in their first argument.
    INTEGRAL = Kind("INTEGRAL")  # args: body, low, high; and so the next three
    SUM = Kind("SUM")
    PRODUCT = Kind("PRODUCT")
    ROOT = Kind("ROOT")
    LIMIT = Kind("LIMIT")  # args: body, point, side (-1, 0 or 1)
    DERIVATIVE = Kind("DERIVATIVE")  # args: body, point, order


BINDERS = frozenset({Op.INTEGRAL, Op.SUM, Op.PRODUCT, Op.ROOT, Op.LIMIT, Op.DERIVATIVE})
_RISKY = BINDERS - {Op.ROOT} | {Op.INFINITY, Op.UNDEFINED}


class Node:
    """`real` and `positive` are true only where that is plain. A `risky` node may have no value at all."""

    __slots__ = ("__weakref__", "args", "data", "free", "op", "positive", "real", "risky", "weights")

    def __init__(self, op: Kind, data: Any, args: tuple["Node", ...], weights: tuple[mpq, ...]) -> None:
        self.op, self.data, self.args, self.weights = op, data, args, weights
        self.free: frozenset[str] = frozenset({data}) if op is Op.VARIABLE else _NO_NAMES
        self.risky: bool = op in _RISKY
        for arg in args:
            self.risky = self.risky or arg.risky
            if arg.free:
                self.free = self.free | arg.free if self.free else arg.free
        if op in BINDERS:
            self.free = (args[0].free - {data}) | args[1].free | args[2].free
        self.real, self.positive = _plain_signs(self)

    def terms(self) -> Iterator[tuple["Node", mpq]]:
        return zip(self.args, self.weights, strict=True)

    def __add__(self, other: Operand) -> "Node":
        return other if self is ZERO and isinstance(other, Node) else add(((self, 1), (_node(other), 1)))

    def __sub__(self, other: Operand) -> "Node":
        return add(((self, 1), (_node(other), -1)))

    def __rsub__(self, other: Operand) -> "Node":
        return _node(other) - self

    def __neg__(self) -> "Node":
        return add(((self, -1),))

    def __mul__(self, other: Operand) -> "Node":
        first, second = (_node(other), self) if self.op is Op.NUMBER else (self, _node(other))
        if second.op is Op.NUMBER and second is not ZERO:
            return first if second is ONE else add(((first, second.data),))
        return multiply(((first, 1), (second, 1)))

    def __truediv__(self, other: Operand) -> "Node":
        return multiply(((self, 1), (_node(other), -1)))

    def __rtruediv__(self, other: Operand) -> "Node":
        return _node(other) / self

    def __pow__(self, other: Operand) -> "Node":
        return power(self, _node(other))

    __radd__ = __add__
    __rmul__ = __mul__


_NOUGHT, _UNIT = mpq(0), mpq(1)
_NO_NAMES: frozenset[str] = frozenset()
_interned: dict[Any, ref[Node]] = {}
_sweep_at = SWEEP_SIZE
EXP, LOG, ABS, FLOOR, RE, IM, SIN, COS, GAMMA = (
    BY_NAME[name, 1] for name in ("exp", "log", "Abs", "floor", "re", "im", "sin", "cos", "gamma")
)


def _plain_signs(node: Node) -> tuple[bool, bool]:
    match node.op:
        case Op.NUMBER:
            return True, node.data > 0
        case Op.ADD:
            real, positive = True, node.data >= 0
            for arg, weight in node.terms():
                real, positive = real and arg.real, positive and arg.positive and weight > 0
            return real, positive
        case Op.MUL:
            real = positive = True
            for arg, weight in node.terms():
                if not arg.positive:
                    real, positive = real and arg.real and weight.denominator == 1, False
            return real, positive
        case Op.POWER:
            return (node.args[0].positive and node.args[1].real,) * 2
        case Op.CALL:
            z = node.args[node.data.main]
            real = all(arg.real for arg in node.args) and (not node.data.cut or (node.data is LOG and z.positive))
            return real or node.data in (ABS, RE, IM), real and node.data is EXP
        case Op.BALL:
            return node.data.imag.is_zero(), node.data.imag.is_zero() and node.data.real > 0
        case Op.VARIABLE:
            return not node.data.startswith(COMPLEX), False
    return node.op in (Op.CONSTANT, Op.ROOT), node.op is Op.CONSTANT


def make(op: Kind, data: Any = None, args: tuple[Node, ...] = (), weights: tuple[mpq, ...] = ()) -> Node:
    """The one node with these parts, unsimplified."""
    key = (op, data, frozenset(zip(args, weights, strict=True)) if len(weights) > 1 else args + weights)
    known = _interned.get(key)
    node = known() if known else None
    if node is None:
        node = Node(op, data, args, weights)
        _interned[key] = ref(node)
        if len(_interned) > _sweep_at:
            _sweep()
    return node


def _sweep() -> None:
    """Forget the nodes that are gone, newest first, since an entry keeps its node's arguments alive."""
    global _sweep_at
    keys = list(_interned)
    while keys:
        key = keys.pop()
        if (known := _interned.get(key)) and known() is None:
            _interned.pop(key, None)
    _sweep_at = SWEEP_SIZE + 2 * len(_interned)


def _node(value: Operand) -> Node:
    return value if isinstance(value, Node) else number(value)


@lru_cache(maxsize=2**12)
def number(value: int | mpq) -> Node:
    return make(Op.NUMBER, mpq(value))


def variable(name: str) -> Node:
    return make(Op.VARIABLE, name)


def ball(value: Any) -> Node:
    """An arb or acb as a constant: a rational if it is exact and of moderate size."""
    if value.is_exact() and value.imag.is_zero() and value.is_finite():
        mantissa, exponent = map(int, value.real.man_exp())
        if abs(exponent) < MAX_EXACT_BITS:
            return number(mantissa * mpq(2) ** exponent)
    return Node(Op.BALL, value, (), ())


def undefined(reason: str, sign: int = 0) -> Node:
    """A fresh node each time, so that two of them never cancel."""
    return Node(Op.UNDEFINED, (reason, sign), (), ())


def add(terms: Iterable[tuple[Node, int | mpq]]) -> Node:
    """Σ weight·node."""
    constant = _NOUGHT
    collected: dict[Node, mpq] = {}
    for node, weight in terms:
        if node.op is Op.NUMBER:
            constant += weight * node.data
        elif node.op is Op.ADD:
            constant += weight * node.data
            for arg, inner in node.terms():
                collected[arg] = collected.get(arg, _NOUGHT) + weight * inner
        else:
            collected[node] = collected.get(node, _NOUGHT) + weight
    kept = collected if all(collected.values()) else {node: weight for node, weight in collected.items() if weight}
    if INFINITY in collected and INFINITY not in kept:
        return undefined("oo - oo")
    if not kept:
        return number(constant)
    if len(kept) == 1 and not constant and 1 in kept.values():
        return next(iter(kept))
    return make(Op.ADD, constant, tuple(kept), tuple(kept.values()))


def multiply(factors: Iterable[tuple[Node, int | mpq]]) -> Node:
    """Π node^weight."""
    coefficient = _UNIT
    collected: dict[Node, mpq] = {}
    exponents: list[tuple[Node, int | mpq]] = []
    pending = list(factors)
    for node, weight in pending:
        whole = weight.denominator == 1
        if node.op is Op.MUL and (whole or node.positive):
            pending += [(arg, inner * weight) for arg, inner in node.terms()]
        elif node.op is Op.ADD and len(node.args) == 1 and not node.data and (whole or node.weights[0] > 0):
            pending += [(number(node.weights[0]), weight), (node.args[0], weight)]
        elif node.data is EXP and (whole or node.positive):
            exponents.append((node.args[0], weight))
        elif node is ZERO and weight < 0:
            pending.append((undefined("division by zero", 0 if weight % 2 == 1 else 1), 1))
        else:
            collected[node] = collected.get(node, _NOUGHT) + weight
    kept = {}
    for node, weight in collected.items():
        if node.op is Op.NUMBER and (exact := _exact_power(node.data, weight)) is not None:
            coefficient *= exact
        elif weight:
            kept[node] = weight
        elif node is INFINITY:
            return undefined("oo/oo")
    if exponents and (exponent := add(exponents)) is not ZERO:
        kept[make(Op.CALL, EXP, (exponent,))] = mpq(1)
    return _assemble(coefficient, kept)


def _assemble(coefficient: mpq, factors: dict[Node, mpq]) -> Node:
    if not coefficient:
        risky = {node: weight for node, weight in factors.items() if node.risky}
        return make(Op.MUL, None, (ZERO, *risky), (mpq(1), *risky.values())) if risky else ZERO
    if not factors:
        return number(coefficient)
    single = len(factors) == 1 and 1 in factors.values()
    node = next(iter(factors)) if single else make(Op.MUL, None, tuple(factors), tuple(factors.values()))
    return node if coefficient == 1 else add(((node, coefficient),))


def _exact_power(base: mpq, exponent: mpq) -> mpq | None:
    if exponent == 1 or base == 1 or (base == 0 and exponent):
        return base
    if base == -1 and exponent.denominator == 1:
        return mpq(-1 if exponent.numerator % 2 else 1)
    if exponent.denominator != 1:
        if base < 0 or exponent.denominator > MAX_EXACT_BITS:
            return None
        (top, exact), (bottom, also) = (iroot(part, exponent.denominator) for part in base.as_integer_ratio())
        return _exact_power(mpq(top, bottom), mpq(exponent.numerator)) if exact and also else None
    size = max(base.numerator.bit_length(), base.denominator.bit_length())
    return base**exponent.numerator if abs(exponent) * size <= MAX_EXACT_BITS or abs(exponent) == 1 else None


def power(base: Node, exponent: Node) -> Node:
    if exponent is ZERO and not base.risky:
        return ONE
    if exponent.op is Op.NUMBER and exponent is not ZERO:
        exact = _exact_power(base.data, exponent.data) if base.op is Op.NUMBER and base is not ZERO else None
        if exact is not None:
            return number(exact)
        return multiply(((base, exponent.data),))
    if base.data is EXP and base.positive:
        return exp(base.args[0] * exponent)
    return ONE if base is ONE and not exponent.risky else make(Op.POWER, None, (base, exponent))


def exp(z: Node) -> Node:
    return ONE if z is ZERO else make(Op.CALL, EXP, (z,))


def log(z: Node) -> Node:
    if z.op is Op.NUMBER and z.data in (0, 1):
        return ZERO if z.data else undefined("log(0)", -1)
    if z.data is EXP and z.positive:
        return z.args[0]
    coefficient, factors = split_product(z)
    for factor in factors:
        if factor.data is EXP and factor.positive:
            del factors[factor]
            return factor.args[0] + log(_assemble(coefficient, factors))
    return make(Op.CALL, LOG, (z,))


def split_product(node: Node) -> tuple[mpq, dict[Node, mpq]]:
    """Any node as coefficient·Π base^exponent."""
    if node.op is Op.NUMBER:
        return node.data, {}
    if node.op is Op.ADD and len(node.args) == 1 and not node.data:
        return node.weights[0], split_product(node.args[0])[1]
    return mpq(1), dict(node.terms()) if node.op is Op.MUL else {node: mpq(1)}


def is_integer(node: Node) -> bool:
    return node.op is Op.NUMBER and node.data.denominator == 1


def call(function: Function, *args: Node) -> Node:
    z = args[function.main]
    if function is EXP:
        return exp(z)
    if function is LOG:
        return log(z)
    if z.op is Op.NUMBER and function in (ABS, FLOOR):
        return number(abs(z.data) if function is ABS else z.data.numerator // z.data.denominator)
    if (function is ABS and z.positive) or (function is RE and z.real):
        return z
    if function is IM and z.real and not z.risky:
        return ZERO
    if function.name == "polygamma" and args[0] is ZERO:
        return call(BY_NAME["digamma", 1], z)
    if function.name == "rf" and args[1].free and (z.positive or (z.op is Op.NUMBER and not is_integer(z))):
        return call(GAMMA, z + args[1]) / call(GAMMA, z)
    return make(Op.CALL, function, args)


def cases(test: Node, negative: Node, zero: Node, positive: Node) -> Node:
    if test.op is Op.NUMBER:
        return positive if test.data > 0 else negative if test.data < 0 else zero
    if test.positive and not test.risky:
        return positive
    return zero if negative is zero is positive else make(Op.CASES, None, (test, negative, zero, positive))


ZERO, ONE, HALF = number(0), number(1), number(mpq(1, 2))
PI, INFINITY = make(Op.CONSTANT, "pi"), make(Op.INFINITY)
IMAGINARY_UNIT = number(-1) ** HALF
MINUS_INFINITY = -INFINITY
