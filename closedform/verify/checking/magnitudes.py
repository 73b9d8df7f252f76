"""How many digits an agreement really shows: small terms can hide beside large ones."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from gmpy2 import mpq
from sympy.core.relational import Relational

from closedform.formula import balls, tree
from closedform.formula.errors import NoValue
from closedform.formula.evaluate import Evaluator
from closedform.formula.functions import BOUNDED, DISK
from closedform.formula.lowering import by_rule, lower
from closedform.formula.tree import Node, Op

LARGE_ARGUMENT = 4  # In bits. Beyond it a function's asymptotic form tells how close to a constant it is.
SHORT_NUMBER = 4  # Digits. A fraction p/q can match a constant to as many digits as p and q have together.
_HUGE = 10**15


def log_size(node: Node, evaluator: Evaluator) -> int | None:
    """About log₂ of the modulus, or None if the value may be zero or there is none."""
    with suppress(NoValue):
        value = evaluator.value(node)
        if value.is_finite() and not balls.has_zero(value):
            return balls.log2(value.abs_upper())
    return None


def numbers_in(sides: Sequence[Node]) -> list[mpq]:
    parts = [part for side in sides for part in tree.subtrees(side)]
    constants = [part.data for part in parts if part.op in (Op.NUMBER, Op.ADD)]
    return constants + [weight for part in parts for weight in part.weights]


@lru_cache(maxsize=256)
def written_digits(relation: Relational) -> int:
    """The digits in the claim's longest fraction, if that is long enough to be a rounded value."""
    numbers = numbers_in([lower(side) for side in relation.args])
    longest = max((min(abs(number.numerator), number.denominator).num_digits() for number in numbers), default=0)
    return 2 * longest if longest > SHORT_NUMBER else 0


def agreed_digits(gap: Node, evaluator: Evaluator) -> int:
    """The digits to which the terms of a gap, whose ball holds zero, are known to cancel."""
    bits = scale(gap, evaluator) - balls.log2(evaluator.value(gap).rad())
    return int(max(-_HUGE, min(bits, _HUGE)) * math.log10(2))


def scale(node: Node, evaluator: Evaluator) -> int:
    """log₂ of the size that a constant would have if its terms did not cancel."""
    if node.op is Op.ADD:
        terms = [scale(arg, evaluator) + _log_size_of(weight) for arg, weight in node.terms()]
        return max([*terms, *([_log_size_of(node.data)] if node.data else [])])
    if (size := log_size(node, evaluator)) is not None:
        return size
    return sum(int(scale(arg, evaluator) * weight) for arg, weight in node.terms()) if node.op is Op.MUL else 0


def _log_size_of(rational: mpq) -> int:
    return int(rational.numerator.bit_length() - rational.denominator.bit_length())


def hidden_digits(node: Node, evaluator: Evaluator) -> int:
    """The digits that are used up before the smallest part of a constant has any effect on its value.

    >>> from closedform.formula.lowering import lower
    >>> from closedform.formula.reading import read
    >>> hidden_digits(lower(read("log(pi + 10**-500)")), Evaluator(64))
    500
    """
    bits = max((_hidden_bits(part, evaluator) for part in _evaluated_parts(node, evaluator, set())), default=0)
    return round(min(bits, _HUGE) * math.log10(2))


def _evaluated_parts(node: Node, evaluator: Evaluator, seen: set[Node]) -> Iterator[Node]:
    """The parts, also inside integrals, but not those of a case that may not be taken."""
    if node not in seen:
        seen.add(node)
        yield node
        for arg in _taken(node, evaluator) if node.op is Op.CASES else node.args:
            yield from _evaluated_parts(arg, evaluator, seen)


def _taken(cases: Node, evaluator: Evaluator) -> list[Node]:
    test = cases.args[0]
    if test.free or log_size(test, evaluator) is None:
        return []
    return [cases.args[3 if evaluator.value(test).real > 0 else 1]]


def _hidden_bits(node: Node, evaluator: Evaluator) -> int:
    if node.op is Op.ADD:  # Inside an integral only the coefficients can be compared.
        terms = [(0 if arg.free else log_size(arg, evaluator), weight) for arg, weight in node.terms()]
        sizes = [
            size + _log_size_of(weight) for size, weight in [*terms, (0, node.data)] if weight and size is not None
        ]
        return max(sizes, default=0) - min(sizes, default=0)
    if node.free:
        return 0
    if node.op is Op.INTEGRAL:  # An end at 10^400 is all but infinite.
        return max(abs(log_size(end, evaluator) or 0) for end in node.args[1:])
    if node.op is Op.POWER:
        return -min(log_size(node.args[1], evaluator) or 0, 0)
    if node.op is not Op.CALL or node.data is tree.LOG or node.data is tree.ABS:
        return 0
    size = log_size(node.args[node.data.main], evaluator) or 0
    return -2 * size if size < 0 else _saturated_bits(node, evaluator) if size > LARGE_ARGUMENT else 0


def _saturated_bits(call: Node, evaluator: Evaluator) -> int:
    """erf(30) is 1 - erfc(30), which hides 393 digits."""
    z = evaluator.value(call.args[call.data.main])
    rule = call.data.large if z.real > 0 else call.data.reflection
    if not rule or not z.imag.is_zero():
        return 0
    form = _without_bounds(by_rule(call.data, rule, call.args))
    sums = [form, *(arg for arg in form.args if form.op in (Op.ADD, Op.MUL))]
    return max(_hidden_bits(part, evaluator) if part.op is Op.ADD or z.real < 0 else 0 for part in sums)


def _without_bounds(form: Node) -> Node:
    if form.data is BOUNDED or form.data is DISK:
        return tree.ZERO
    return tree.rebuild(form, [_without_bounds(arg) for arg in form.args]) if form.args else form
