"""Bounds that need no arithmetic. Unless a step overflows or underflows, a product's roundings can simply be counted.

No step does if each factor is 0 or of an ordinary size. That is tested once a point; an unusual one is left in doubt.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from closedform.numeric.codegen.bounds import SLACK, decisive_nodes, own_error
from closedform.numeric.codegen.node import ZERO, Node, both, equal, in_order
from closedform.numeric.codegen.rewrites import Signs

NORMAL_BITS = 1000  # Sizes within 2**±1000 are normal doubles.
HIGHEST_DEGREE = 10  # So sizes within 2**±100, at least, are ordinary.
CONSTANT_BITS = 25  # A constant within 2**±25 widens a product's range as much as a quarter of a factor can.
_CONSTANT_DEGREE = Fraction(CONSTANT_BITS * HIGHEST_DEGREE, NORMAL_BITS)


@dataclass(frozen=True)
class _Count:
    """The value is as large or small as a product of `degree` of its `factors` can be."""

    roundings: Fraction | int
    degree: Fraction | int
    factors: tuple[Node, ...] = ()


def counted_bounds(outputs: Sequence[Node], signs: Signs) -> tuple[dict[Node, Node], Node]:
    """The bounds of the products, and the condition under which they hold."""
    counts, decisive = dict[Node, _Count](), decisive_nodes(outputs)
    for value in in_order(outputs):
        if all(arg in counts for arg in value.args) and not (value.args and value in decisive):
            count = _count(value, [counts[arg] for arg in value.args], signs)
            counts |= {value: count} if count and count.degree <= HIGHEST_DEGREE else {}
    products = {value: count for value, count in counts.items() if count.factors and _is_product(value, count)}
    bits = int(NORMAL_BITS / max((count.degree for count in products.values()), default=1))
    factors = dict.fromkeys(factor for count in products.values() for factor in count.factors)
    bounds = {value: abs(value) * (c.roundings * SLACK) if c.roundings else ZERO for value, c in products.items()}
    return bounds, both(_is_ordinary(factor, bits, signs) for factor in factors)


def _count(value: Node, args: Sequence[_Count], signs: Signs) -> _Count | None:
    roundings, factors = sum(arg.roundings for arg in args), sum((arg.factors for arg in args), ())
    match value.op:
        case "input":
            return _Count(0, 1, (value,))
        case "number" | "constant" if value.op == "constant" or 2**-CONSTANT_BITS < abs(value.data) < 2**CONSTANT_BITS:
            return _Count(int(own_error(value) is not ZERO), _CONSTANT_DEGREE)
        case "neg":
            return args[0]
        case "sqrt":
            return _Count(Fraction(roundings, 2) + 1, args[0].degree, factors)
        case "mul" | "div":
            return _Count(roundings + (not _only_scales(value)), args[0].degree + args[1].degree, factors)
        case "add" if all(map(_is_given, value.args)) and not roundings:
            return _Count(1, 1, (value,))
        case "add" if all(map(signs.nonnegative, value.args)):
            return _Count(max(a.roundings for a in args) + 1, max(a.degree for a in args) + _CONSTANT_DEGREE, factors)
    return None


def _is_given(value: Node) -> bool:
    return _is_given(value.args[0]) if value.op == "neg" else not value.args


def _is_product(value: Node, count: _Count) -> bool:
    return value.op != "neg" and value not in count.factors


def _only_scales(value: Node) -> bool:
    scales = [abs(arg.data) for arg in value.args[value.op == "div" :] if arg.op == "number"]
    return any((scale.numerator * scale.denominator).bit_count() == 1 for scale in scales)


def _is_ordinary(factor: Node, bits: int, signs: Signs) -> Node:
    size = factor if factor.op == "input" and signs.nonnegative(factor) else abs(factor)
    not_tiny = size > Fraction(1, 2**bits)
    return (size < 2**bits) & (not_tiny if signs.positive(factor) else not_tiny | equal(factor, 0))
