"""The intermediate form: a graph of floating-point operations in which equal subexpressions are one object.

Besides the functions of the formula table, called by their names, the operations are

    number  constant  input  size  range        leaves; `range` runs over the values of an index
    entries  take                               an array along whole axes, or at computed indices
    add  neg  mul  div  pow  max  min           arithmetic
    lt  le  eq  and  or  not  where             choices
    sum  product  all  stack                    remove an axis, or add a matrix's two
    mark                                        a nan with given bits, as in `marks.py`
    call  pick                                  a `Routine`, and one of its two results
    significand  binary_exponent  scaled        the two parts of a double, and a·2ᵇ; compiled code only
    fused  product_error  two_to                a·b + c; a·b less its rounded value; 2 to a whole power

A node's value has the axes of the batch and then one axis for each index in `axes`.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from typing import Any
from weakref import WeakValueDictionary

MATRIX_AXES = ("\uffffrow", "\uffffrow's column")  # Axes are kept sorted, and these come last.
REDUCTIONS = ("sum", "product", "all")


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """One operation. Build it with `node` or the operators, so that identity means equality."""

    op: str
    args: tuple["Node", ...]
    data: Any
    axes: tuple[str, ...]

    def __add__(self, other: "Operand") -> "Node":
        other = lift(other)
        if self is ZERO or other is ZERO:
            return other if self is ZERO else self
        if _rational(self, other):
            return number(self.data + other.data)
        return node("add", other, self) if self.op == "number" else node("add", self, other)

    def __mul__(self, other: "Operand") -> "Node":
        other = lift(other)
        if _rational(self, other):
            return number(self.data * other.data)
        for unit, rest in ((self, other), (other, self)):
            if unit is ONE or unit is MINUS_ONE:
                return rest if unit is ONE else -rest
        return node("mul", self, other)

    def __truediv__(self, other: "Operand") -> "Node":
        other = lift(other)
        if _rational(self, other) and other is not ZERO:
            return number(self.data / other.data)
        return self if other is ONE else node("div", self, other)

    def __pow__(self, other: "Operand") -> "Node":
        other = lift(other)
        if other is HALF:
            return node("sqrt", self)
        return self if other is ONE else node("pow", self, other)

    def __neg__(self) -> "Node":
        if self.op == "number":
            return number(-self.data)
        return self.args[0] if self.op == "neg" else node("neg", self)

    def __sub__(self, other: "Operand") -> "Node":
        return self + -lift(other)

    def __abs__(self) -> "Node":
        if self.op == "number":
            return number(abs(self.data))
        return abs(self.args[0]) if self.op in ("neg", "Abs") else node("Abs", self)

    def __radd__(self, other: "Operand") -> "Node":
        return lift(other) + self

    def __rsub__(self, other: "Operand") -> "Node":
        return lift(other) - self

    def __rmul__(self, other: "Operand") -> "Node":
        return lift(other) * self

    def __rtruediv__(self, other: "Operand") -> "Node":
        return lift(other) / self

    def __lt__(self, other: "Operand") -> "Node":
        return node("lt", self, other)

    def __gt__(self, other: "Operand") -> "Node":
        return node("lt", other, self)

    def __and__(self, other: "Node") -> "Node":
        return both([self, other])

    def __or__(self, other: "Node") -> "Node":
        return other if self is FALSE else self if other is FALSE else node("or", self, other)

    def __invert__(self) -> "Node":
        return self.args[0] if self.op == "not" else node("not", self)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(node, data=self.data), (self.op, *self.args)

    def with_args(self, args: Sequence["Node"]) -> "Node":
        """The same operation on other operands."""
        return self if tuple(args) == self.args else node(self.op, *args, data=self.data)


Operand = Node | int | float | Fraction
_nodes: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()


def node(op: str, *operands: Operand, data: Any = None) -> Node:
    """The one node with this operation, these operands and this data."""
    args = tuple(map(lift, operands))
    key = (op, args, type(data), data)
    return _nodes.get(key) or _nodes.setdefault(key, Node(op, args, data, _axes(op, args, data)))


def _axes(op: str, args: tuple[Node, ...], data: Any) -> tuple[str, ...]:
    if op == "range":
        return (data,)
    if op == "entries":
        return tuple(sorted(data[1]))
    axes = {axis for arg in args for axis in arg.axes}
    if op in REDUCTIONS:
        axes.discard(data)
    return tuple(sorted(axes)) + (MATRIX_AXES if op == "stack" else ())


def number(value: int | float | Fraction) -> Node:
    """A constant. It is held as a fraction, unless it is infinite or nan."""
    special = isinstance(value, float) and not math.isfinite(value)
    return node("number", data=(math.nan if math.isnan(value) else value) if special else Fraction(value))


def lift(value: Operand) -> Node:
    return value if isinstance(value, Node) else number(value)


def _rational(*nodes: Node) -> bool:
    return all(each.op == "number" and isinstance(each.data, Fraction) for each in nodes)


def rounded(value: float | Fraction) -> float:
    """The nearest double, which may be infinite."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def where(condition: Node, then: Operand, otherwise: Operand) -> Node:
    if condition is TRUE or condition is FALSE:
        return lift(then if condition is TRUE else otherwise)
    return node("where", condition, then, otherwise)


def equal(first: Node, second: Operand) -> Node:
    return TRUE if first is ZERO and lift(second) is ZERO else node("eq", first, second)


def times(first: Node, second: Node) -> Node:
    """A product in which the constant 0 wins, even against an infinity."""
    return ZERO if first is ZERO or second is ZERO else first * second


def horner(x: Node, coefficients: Sequence[Operand]) -> Node:
    """c₀ + c₁x + c₂x² + ..."""
    return reduce(lambda rest, coefficient: rest * x + coefficient, coefficients[-2::-1], lift(coefficients[-1]))


def both(conditions: Iterable[Node]) -> Node:
    needed = [condition for condition in dict.fromkeys(conditions) if condition is not TRUE]
    return reduce(lambda a, b: node("and", a, b), needed) if needed else TRUE


def total(terms: Iterable[Node]) -> Node:
    return reduce(Node.__add__, terms, ZERO)


def product(factors: Iterable[Node]) -> Node:
    return reduce(Node.__mul__, factors, ONE)


def in_order(outputs: Iterable[Node]) -> list[Node]:
    """Every node that the outputs need, each after its operands."""
    done: dict[Node, None] = {}
    pending = list(outputs)[::-1]
    while pending:
        waiting = [arg for arg in reversed(pending[-1].args) if arg not in done]
        if waiting:
            pending += waiting
        else:
            done[pending.pop()] = None
    return list(done)


def transformed(outputs: Sequence[Node], rule: Callable[[Node], Node]) -> list[Node]:
    """The graph with `rule` applied to each node, operands first."""
    new: dict[Node, Node] = {}
    for old in in_order(outputs):
        new[old] = rule(old.with_args([new[arg] for arg in old.args]))
    return [new[output] for output in outputs]


def substituted(value: Node, changes: Mapping[Node, Node]) -> Node:
    new = dict(changes)
    for old in in_order([value]):
        if old not in new:
            new[old] = old.with_args([new[arg] for arg in old.args])
    return new[value]


def is_condition(value: Node) -> bool:
    while value.op == "where":
        value = value.args[1]
    return value.op in ("lt", "le", "eq", "and", "or", "not", "all")


def inputs_of(value: Node) -> list[Node]:
    return [each for each in in_order([value]) if each.op in ("input", "entries", "take")]


@dataclass(frozen=True)
class Argument:
    """A variable that the caller gives. An array has `rank` indices, on its last axes."""

    name: str
    rank: int = 0


@dataclass(frozen=True)
class Program:
    """What a target prints. `several` says that the outputs are returned as a tuple, even if there is one."""

    arguments: tuple[Argument, ...]
    outputs: tuple[Node, ...]
    several: bool

    @property
    def is_scalar(self) -> bool:
        """Whether it has no index and no sum. It may give a matrix."""
        plain = all(value.op == "stack" or not value.axes for value in in_order(self.outputs))
        return plain and not any(argument.rank for argument in self.arguments)


ZERO, HALF, ONE, TWO, MINUS_ONE = (number(Fraction(halves, 2)) for halves in (0, 1, 2, 4, -2))
INFINITY, NAN = number(math.inf), number(math.nan)
TRUE = node("eq", ZERO, ZERO)
FALSE = ~TRUE
PI = node("constant", data="pi")
