"""Multiplying out and collecting, so that what cancels does so before any rounding."""

from collections import Counter
from fractions import Fraction

from closedform.numeric.codegen.node import Node, number, product, total
from closedform.numeric.codegen.rewrites import factors, quotient, terms

Monomial = frozenset[tuple[Node, int]]
Polynomial = dict[Monomial, Fraction]  # Powers may be negative.

MOST_TERMS = 60
HIGHEST_POWER = 4


def collected(value: Node, expand: bool = True) -> Node:
    """The sum of its distinct terms. If `expand`, products of sums are multiplied out first."""
    order: dict[Node, int] = {}
    polynomial = _polynomial(value, expand, order)
    return total(_term(sorted(monomial, key=lambda f: order[f[0]]), c) for monomial, c in polynomial.items() if c)


def _term(powers: list[tuple[Node, int]], coefficient: Fraction) -> Node:
    above = product(base**power for base, power in powers if power > 0)
    size = number(abs(coefficient)) * above / product(base**-power for base, power in powers if power < 0)
    return size if coefficient > 0 else -size


def _polynomial(value: Node, expand: bool, order: dict[Node, int]) -> Polynomial:
    result: Polynomial = {}
    for term in terms(value):
        part: Polynomial = {frozenset(): Fraction(1)}
        for base, power in factors(term):
            part = _times(part, _power(base, power, expand and len(part) < MOST_TERMS, order))
        for monomial, coefficient in part.items():
            result[monomial] = result.get(monomial, 0) + coefficient
    return result


def _power(base: Node, power: int, expand: bool, order: dict[Node, int]) -> Polynomial:
    if base.op == "number" and isinstance(base.data, Fraction) and (base.data or power > 0):
        return {frozenset(): base.data**power}
    if base.op == "pow" and base.args[1].op == "number" and base.args[1].data in range(2, HIGHEST_POWER + 1):
        result: Polynomial = {frozenset(): Fraction(1)}
        for factor, sign in list(factors(base.args[0], power)) * int(base.args[1].data):
            result = _times(result, _power(factor, sign, expand, order))
        return result
    if base.op == "add" and power > 0 and expand:
        return _polynomial(base, expand, order)
    order.setdefault(base, len(order))
    return {frozenset([(base, power)]): Fraction(1)}


def _times(first: Polynomial, second: Polynomial) -> Polynomial:
    result: Polynomial = {}
    for left, a in first.items():
        for right, b in second.items():
            powers = Counter(dict(left))
            powers.update(dict(right))
            monomial = frozenset(item for item in powers.items() if item[1])
            result[monomial] = result.get(monomial, 0) + a * b
    return result


def over_one_denominator(value: Node) -> Node | None:
    parts = [list(factors(term)) for term in terms(value)]
    below = [Counter(base for base, power in part if power < 0 and base.op != "number") for part in parts]
    common: Counter[Node] = Counter()
    for each in below:
        common |= each
    if not 0 < common.total() <= HIGHEST_POWER:
        return None
    tops = [quotient([f for f in part if f[1] > 0 or f[0].op == "number"]) for part in parts]
    numerator = total(top * product((common - own).elements()) for top, own in zip(tops, below, strict=True))
    return collected(numerator) / product(common.elements())
