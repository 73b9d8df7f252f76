"""A value as exp(scale)·rest, where the rest neither overflows nor underflows."""

from functools import reduce

from closedform.numeric.codegen.arithmetic.remainders import scaled_erfc
from closedform.numeric.codegen.node import ONE, ZERO, Node, node, total
from closedform.numeric.codegen.rewrites import terms
from closedform.numeric.codegen.tuning.algebra import collected


def exponential(scale: Node) -> Node:
    return ONE if scale is ZERO else node("exp", scale)


def scaled(value: Node) -> tuple[Node, Node]:
    """The scale and the rest. They are right at least where the factors are large or small; measurement decides."""
    x = value.args[0] if value.args else value
    match value.op:
        case "exp":
            return x, ONE
        case "expm1":
            return x, -node("expm1", -x)
        case "sinh":
            return abs(x), node("sign", x) * -node("expm1", -2 * abs(x)) / 2
        case "cosh":
            return abs(x), (node("exp", -2 * abs(x)) + 1) / 2
        case "erfc":
            return -(x * x), scaled_erfc(x)
        case "normal_cdf":
            return -(x * x / 2), scaled_erfc(-x / node("sqrt", 2)) / 2
        case "gamma" | "rgamma":
            return node("loggamma", x) * (1 if value.op == "gamma" else -1), ONE
        case "pow" if value.args[1].op != "number":
            return value.args[1] * node("log", x), ONE
        case "add":
            return _sum(value)
        case "neg" | "sqrt" | "pow" | "mul" | "div":
            return _product(value)
    return ZERO, value


def _product(value: Node) -> tuple[Node, Node]:
    (a, first), (b, second) = scaled(value.args[0]), scaled(value.args[-1])
    if a is ZERO and b is ZERO:
        return ZERO, value
    match value.op:
        case "neg":
            return a, -first
        case "sqrt":
            return a / 2, node("sqrt", first)
        case "pow":
            return a * second, first**second
    return (a + b, first * second) if value.op == "mul" else (a - b, first / second)


def _sum(value: Node) -> tuple[Node, Node]:
    parts = list(map(scaled, terms(value)))
    largest = reduce(lambda a, b: node("max", a, b), dict.fromkeys(scale for scale, _ in parts))
    if largest is ZERO:
        return ZERO, value
    return largest, total(rest * exponential(collected(scale - largest, expand=False)) for scale, rest in parts)
