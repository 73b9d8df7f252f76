"""The intermediate form: a graph of floating-point operations in which equal subexpressions are one object.

Besides the functions of the formula table, called by their names, the operations are

    number  input  size  range                  leaves; `range` runs over the values of an index
    entries  take                               an array along whole axes, or at computed indices
    add  neg  mul  div  pow  max  min           arithmetic
    lt  le  eq  and  or  not  where             choices
    sum  product  all  stack                    remove an axis, or add a matrix's two

A node's value has the axes of the batch and then one axis for each index in `axes`.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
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
    """A constant. A float stands for an infinity, for nan, or for a real number that it only approximates."""
    return node("number", data=value if isinstance(value, float) else Fraction(value))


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
    return lift(then) if condition is TRUE else node("where", condition, then, otherwise)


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


ZERO, HALF, ONE, TWO, MINUS_ONE = (number(Fraction(halves, 2)) for halves in (0, 1, 2, 4, -2))
INFINITY, NAN = number(math.inf), number(math.nan)
TRUE = node("eq", ZERO, ZERO)
