"""Walks over a tree: substitution, rewriting, and questions about its parts."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from gmpy2 import mpq

from closedform.formula.tree.nodes import (
    BINDERS,
    EXP,
    LOG,
    ONE,
    ZERO,
    Node,
    Op,
    add,
    call,
    cases,
    exp,
    make,
    multiply,
    number,
    power,
    split_product,
    variable,
)


def rebuild(node: Node, args: list[Node]) -> Node:
    """The same operation on other arguments."""
    match node.op:
        case Op.ADD:
            return add([(ONE, node.data), *zip(args, node.weights, strict=True)])
        case Op.MUL:
            return multiply(zip(args, node.weights, strict=True))
        case Op.POWER:
            return power(*args)
        case Op.CALL:
            return call(node.data, *args)
        case Op.CASES:
            return cases(*args)
    return make(node.op, node.data, tuple(args))


def watched(result: Node, operands: Iterable[Node]) -> Node:
    """The result, made undefined if a constant that cancelled out of it is: 0·Γ(0) is not 0, nor is sin π/sin π 1."""
    hazards = [hazard for operand in operands if not operand.free for hazard in _hazards(operand)]
    lost = [hazard for hazard in dict.fromkeys(hazards) if hazard not in _hazards(result)]
    return (
        add([(result, 1), *((make(Op.MUL, None, (ZERO, each), (mpq(1), mpq(1))), 1) for each in lost)])
        if lost
        else result
    )


@lru_cache(maxsize=2**12)
def _hazards(node: Node) -> tuple[Node, ...]:
    """The constants in the node that may have no value."""
    if node.op is Op.UNDEFINED or node.op in BINDERS:
        return () if node.free else (node,)
    if node.op is Op.CASES or node.op is Op.POWER or (node.op is Op.CALL and node.data.singular):
        return (
            ()
            if node.free or (node.real and not node.risky and node.args[0].positive and node.data in (LOG, None))
            else (node,)
        )
    found = [hazard for arg in node.args for hazard in _hazards(arg)]
    if node.op is Op.MUL:
        found += [
            make(Op.MUL, None, (base,), (mpq(-1),))
            for base, exponent in node.terms()
            if exponent < 0 and not (base.free or base.positive)
        ]
    return tuple(dict.fromkeys(found))


def substitute(node: Node, values: Mapping[str, Node], watch: bool = False) -> Node:
    """With `watch`, the values may be at poles, and no pole is simplified away."""
    return _substituted(node, values, watch, {})


# These walks are not closures: one that calls itself is a reference cycle, and collecting those is slow.
def _substituted(node: Node, values: Mapping[str, Node], watch: bool, done: dict[Node, Node]) -> Node:
    if node.free.isdisjoint(values):
        return node
    if node.op is Op.VARIABLE:
        return values[node.data]
    if node not in done:
        args = [_substituted(arg, values, watch, done) for arg in node.args[node.op in BINDERS :]]
        if node.op in BINDERS:
            done[node] = _rebound(node, values, args)
        else:
            done[node] = _rebuilt_watching(node, args) if watch else rebuild(node, args)
    return done[node]


def _rebuilt_watching(node: Node, args: list[Node]) -> Node:
    if node.op is Op.MUL:
        args = [multiply([factor]) for factor in zip(args, node.weights, strict=True)]
        return watched(multiply((arg, 1) for arg in args), args)
    return watched(rebuild(node, args), args) if node.op is Op.ADD else rebuild(node, args)


def _rebound(binder: Node, values: Mapping[str, Node], ends: list[Node]) -> Node:
    name = binder.data
    while any(name in value.free for value in values.values()) or (name != binder.data and name in binder.free):
        name += "'"
    return make(binder.op, name, (substitute(binder.args[0], {**values, binder.data: variable(name)}), *ends))


def rewrite(node: Node, name: str, rule: Callable[[Node], Node]) -> Node:
    """Apply `rule` to each subtree that holds the variable, from the leaves up."""
    done: dict[Node, Node] = {}
    for part in subtrees(node, name):
        args = [done.get(arg, arg) for arg in part.args]
        done[part] = rule(part if tuple(args) == part.args else rebuild(part, args))
    return done.get(node, node)


def subtrees(node: Node, name: str | None = None) -> list[Node]:
    """Each subtree once, from the leaves up; with a name, only those that hold that variable."""
    found: dict[Node, None] = {}
    _collect((node,), name, found)
    return list(found)


def _collect(nodes: Iterable[Node], name: str | None, found: dict[Node, None]) -> None:
    for node in nodes:
        if node not in found and (name is None or name in node.free):
            _collect(node.args, name, found)
            found[node] = None


def is_opaque(node: Node, name: str) -> bool:
    """Whether the variable is inside a binder, where intervals cannot follow it."""
    return any(part.op in BINDERS for part in subtrees(node, name))


def has_imaginary(node: Node) -> bool:
    """Whether a constant in it is plainly not real: a root of a negative number, or a complex ball."""
    return not node.real and any(
        _has_negative_radicand(part) or (part.op is Op.BALL and not part.real) for part in subtrees(node)
    )


def _has_negative_radicand(node: Node) -> bool:
    roots = (base for base, exponent in node.terms() if exponent.denominator != 1) if node.op is Op.MUL else ()
    return any(base.op is Op.NUMBER and base.data < 0 for base in roots)


def separate(node: Node, name: str) -> tuple[Node, Node]:
    """The node as (a factor without the variable, the rest)."""
    coefficient, factors = split_product(node)
    fixed = [(number(coefficient), mpq(1))]
    moving: list[tuple[Node, mpq]] = []
    for base, exponent in factors.items():
        if base.data is EXP and base.args[0].op is Op.ADD and exponent == 1:
            inside = add(term for term in base.args[0].terms() if name in term[0].free)
            fixed.append((exp(base.args[0] - inside), exponent))
            base = exp(inside)
        (moving if name in base.free else fixed).append((base, exponent))
    return multiply(fixed), multiply(moving)
