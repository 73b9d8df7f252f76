"""Cheaper forms for guarded code. They may overflow where the formula does not: the guard then takes over."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import permutations

from closedform.numeric.codegen.node import ONE, Node, in_order, node, total, transformed
from closedform.numeric.codegen.rewrites import Signs, factors, quotient, terms

LONGEST_CHAIN = 16  # Beyond this power, repeated multiplication loses more than the library's pow.
LONGEST_SUM = 40  # Terms are compared in pairs.


def economical(outputs: Sequence[Node], signs: Signs) -> list[Node]:
    return transformed(outputs, lambda value: _multiplied_out(value) or _joined_logs(value, signs) or value)


def multiplied_out(outputs: Sequence[Node]) -> list[Node]:
    return transformed(outputs, lambda value: _multiplied_out(value) or value)


def fused_bounds(bounds: Sequence[Node], outputs: Sequence[Node]) -> list[Node]:
    """Each a·b + c as one step, where the product is the bound's own and not one that the outputs round."""
    values = set(in_order(outputs))

    def rule(value: Node) -> Node:
        for term, rest in permutations(value.args) if value.op == "add" else ():
            if term.op == "mul" and term not in values:
                return node("fused", *term.args, rest)
        return value

    return transformed(bounds, rule)


def through_logarithms(outputs: Sequence[Node], signs: Signs) -> list[Node]:
    """Powers of positive numbers as exponentials, which take a third of the time."""

    def rule(value: Node) -> Node:
        positive = value.op == "pow" and signs.nonnegative(value.args[0]) and not _multiplied_out(value)
        return node("exp", value.args[1] * node("log", value.args[0])) if positive else value

    return transformed(outputs, rule)


def _multiplied_out(value: Node) -> Node | None:
    if value.op == "div" and value.args[1].op == "number" and value.args[1].data in (2, 4, 8):
        return value.args[0] * (1 / value.args[1])
    if value.op != "pow" or not isinstance(power := value.args[1].data, Fraction):
        return None
    if power.denominator > 2 or not 1 <= power <= LONGEST_CHAIN:
        return None
    whole = _whole_power(value.args[0], int(power))
    return whole if power.denominator == 1 else whole * node("sqrt", value.args[0])


def _whole_power(base: Node, power: int) -> Node:
    if power == 1:
        return base
    half = _whole_power(base, power // 2)
    return half * half * (base if power % 2 else ONE)


def _joined_logs(value: Node, signs: Signs) -> Node | None:
    """c·log(a) - c·log(b) is c·log(a/b)."""
    parts = terms(value) if value.op == "add" else []
    logs = [(part, *found) for part in parts[:LONGEST_SUM] if (found := _multiple_of_log(part, signs))]
    for (first, scale, rest, a), (second, other_scale, other_rest, b) in permutations(logs, 2):
        if scale == -other_scale and rest is other_rest and scale > 0:
            parts.remove(first)
            parts.remove(second)
            return total([*parts, scale * rest * node("log", a / b)])
    return None


def _multiple_of_log(term: Node, signs: Signs) -> tuple[Fraction, Node, Node] | None:
    """A number, the other factors, and the argument of the logarithm."""
    parts = list(factors(term))
    logs = [part for part, power in parts if part.op == "log" and power == 1 and signs.nonnegative(part.args[0])]
    if len(logs) != 1:
        return None
    scale = quotient([each for each in parts if each[0].op == "number"])
    rest = quotient([each for each in parts if each[0].op != "number" and each != (logs[0], 1)])
    return (scale.data, rest, logs[0].args[0]) if isinstance(scale.data, Fraction) else None
