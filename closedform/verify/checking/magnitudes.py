"""How many digits an agreement really shows: small terms can hide beside large ones."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from gmpy2 import mpq
from sympy.core.relational import Relational

from closedform.formula import balls, tree
from closedform.formula.errors import NoValue
from closedform.formula.evaluate import Evaluator
from closedform.formula.functions import BOUNDED, DISK, Function
from closedform.formula.lowering import by_rule, lower
from closedform.formula.tree import Node, Op
from closedform.verify.checking.places import Places

LARGE_ARGUMENT = 4  # In bits. Beyond it a function's asymptotic form tells how close to a constant it is.
SHORT_NUMBER = 4  # Digits. A fraction p/q can match a constant to as many digits as p and q have together.
PLAIN_BITS = 16  # Sizes inside an integral or sum are rough, and the guard digits cover a term this far down.
ROUGH_BITS = 64
FOLDED_BITS = 64  # By chance, a quotient of a continued fraction is never this long.
FOLDED_QUOTIENTS = 40  # They span a fraction of about 40 digits, to which the tiny term was added.
LONG_INTEGER = 12  # Digits. A longer one may be a sum such as 10^400 + 1, whose last term a logarithm hides.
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


def _own_numbers(node: Node) -> list[mpq]:
    return [*([node.data] if node.op in (Op.NUMBER, Op.ADD) else []), *node.weights]


@lru_cache(maxsize=256)
def written_digits(relation: Relational) -> int:
    """The digits in the claim's longest number, if that is long enough to be a rounded value."""
    sides = [lower(side) for side in relation.args]
    numbers = numbers_in(sides)
    longest = max((min(abs(number.numerator), number.denominator).num_digits() for number in numbers), default=0)
    whole = max((len(str(abs(number)).rstrip("0")) for number in numbers if number.denominator == 1), default=0)
    whole = max([whole, *(_offset_digits(part) for side in sides for part in tree.subtrees(side))])
    return max(2 * longest if longest > SHORT_NUMBER else 0, whole if whole > LONG_INTEGER else 0)


def _offset_digits(node: Node) -> int:
    """At a rational x, 10^400 + x becomes one number, in which x cannot be found."""
    exact = node.op is Op.ADD and node.data.denominator == 1 and any(arg.op is Op.VARIABLE for arg in node.args)
    return abs(node.data).numerator.num_digits() if exact else 0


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
    parts = _evaluated_parts(node, evaluator, set())
    bits = max((_hidden_bits(part, evaluator) for part in parts if not part.free), default=0)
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


def _hidden_bits(node: Node, evaluator: Evaluator) -> float:
    if node.op in tree.BINDERS:
        return _Body(node, evaluator, log_size(node, evaluator)).hidden_bits()
    depths = [bits for bits in _depths(node, node.args, evaluator) if bits is not None]
    return max([0, *depths, *map(_folded_bits, _own_numbers(node))])


def _folded_bits(number: mpq) -> int:
    """A tiny term that was added exactly, as in 1 + 10^-400, leaves a huge quotient in the continued fraction."""
    top, bottom = sorted((abs(number.numerator), number.denominator), reverse=True)
    if bottom.bit_length() <= FOLDED_BITS:
        return 0
    top, bottom, most = bottom, top % bottom, 0
    for _ in range(FOLDED_QUOTIENTS):
        if bottom:
            top, bottom, most = bottom, top % bottom, max(most, top.bit_length() - bottom.bit_length())
    return most if most > FOLDED_BITS else 0


def _depths(node: Node, args: Sequence[Node], evaluator: Evaluator) -> list[int | None]:
    """How many bits below the value of an operation on these constants each of its terms first shows."""
    if node.op is Op.ADD:
        terms = [(log_size(arg, evaluator), weight) for arg, weight in zip(args, node.weights, strict=True)]
        terms += [(0, node.data)] if node.data else []
        sizes = [None if size is None else size + _log_size_of(weight) for size, weight in terms]
        largest = max((size for size in sizes if size is not None), default=0)
        return [None if size is None else largest - size for size in sizes]
    if node.op is Op.POWER:
        return [-min(log_size(args[1], evaluator) or 0, 0)]
    if node.op is Op.MUL:  # x^(1/n) is 1 + log(x)/n.
        return [max(-_log_size_of(weight) for weight in node.weights)]
    if node.op is not Op.CALL or node.data is tree.LOG or node.data is tree.ABS:
        return []
    orders = [log_size(arg, evaluator) or 0 for arg in args]
    size = orders[node.data.main]
    saturated = _saturated_bits(node.data, args, evaluator) if size > LARGE_ARGUMENT else 0
    return [max(-2 * size, -min(orders), saturated)]


class _Body:
    """The body of an integral, sum or limit, in which each term counts at the place where it matters most."""

    def __init__(self, binder: Node, evaluator: Evaluator, size: int | None) -> None:
        self.binder, self.body, self.places = binder, binder.args[0], Places(binder, evaluator)
        self.rough = Evaluator(ROUGH_BITS)  # It takes no inner integrals, which cost too much.
        self.size = cache(lambda place: log_size(self.places.at(self.body, place), self.rough))
        self.depths = cache(lambda part, place: _depths(part, self.places.arguments(part, place), self.rough))
        self.whole = size if size is not None else self._largest(self.places.grid)

    def hidden_bits(self) -> float:
        parts = [part for part in tree.subtrees(self.body, self.binder.data) if len(part.free) == 1]
        ends = self.binder.args[1:] if self.places.is_range else ()
        terms = map(self._in_part, parts if self.places.grid else ())
        bits = max([self._after_first_term(), *map(self._beyond, ends), *terms])
        return bits if bits > PLAIN_BITS else 0

    def _largest(self, places: Sequence[mpq]) -> int:
        return max((size for size in map(self.size, places) if size is not None), default=0)

    def _below_whole(self, place: mpq) -> int:
        size = self.size(place)
        return 0 if size is None or not self.places.is_range else max(self.whole - size, 0)

    def _in_part(self, part: Node) -> float:
        first = self.places.grid[0]
        if part.op in tree.BINDERS:
            inner = self.places.at(part, first)
            return _Body(inner, self.rough, None).hidden_bits() if inner.op in tree.BINDERS else 0
        return max((self._in_term(part, term) for term in range(len(self.depths(part, first)))), default=0)

    def _in_term(self, part: Node, term: int) -> float:
        def bits(place: mpq) -> float:
            depth = self.depths(part, place)[term]
            return math.inf if depth is None else depth + self._below_whole(place)

        least = self.places.least(bits, PLAIN_BITS)
        return 0 if least == math.inf else least

    def _after_first_term(self) -> int:
        """A series can be all but its largest term."""
        sizes = sorted(size for size in map(self.size, self.places.first_terms) if size is not None)
        return sizes[-1] - sizes[-2] if len(sizes) > 1 else 0

    def _beyond(self, end: Node) -> int:
        """A range that ends at 10^400, or far out in a tail, is all but infinite."""
        if (distance := log_size(end, self.rough)) is None:
            return 0
        size = log_size(tree.substitute(self.body, {self.binder.data: end}), self.rough)
        return max(abs(distance) if self.binder.op is Op.INTEGRAL else 0, 0 if size is None else self.whole - size)


def _saturated_bits(function: Function, args: Sequence[Node], evaluator: Evaluator) -> int:
    """erf(30) is 1 - erfc(30), which hides 393 digits."""
    z = evaluator.value(args[function.main])
    rule = function.large if z.real > 0 else function.reflection
    if not rule or not z.imag.is_zero():
        return 0
    form = _without_bounds(by_rule(function, rule, tuple(args)))
    sums = [form, *(arg for arg in form.args if form.op in (Op.ADD, Op.MUL))]
    return int(
        max(_hidden_bits(part, evaluator) if part.op in (Op.ADD, Op.NUMBER) or z.real < 0 else 0 for part in sums)
    )


def _without_bounds(form: Node) -> Node:
    if form.data is BOUNDED or form.data is DISK:
        return tree.ZERO
    return tree.rebuild(form, [_without_bounds(arg) for arg in form.args]) if form.args else form
