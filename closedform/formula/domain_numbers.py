"""Simple numbers: the simplest rational in an interval, and the closed forms that a float may stand for."""

import math
from collections.abc import Iterator
from fractions import Fraction

from flint import arb
from gmpy2 import mpq

from closedform.formula import tree
from closedform.formula.tree import Node, Op

# A float is taken for p/q if it is this close and p·q is this small: chance then gives about one match in 10^5.
MATCH = 1e-12
LARGEST_HEIGHT = 10**6

_LOG_2, _LOG_10 = (tree.log(tree.number(base)) for base in (2, 10))
_UNITS = (
    (tree.PI, math.pi),
    (tree.exp(tree.ONE), math.e),
    (_LOG_2, math.log(2)),
    (_LOG_10, math.log(10)),
    (tree.PI**2, math.pi**2),
    (tree.make(Op.CONSTANT, "const_euler"), 0.5772156649015329),
)


def exact_middle(ball: arb) -> mpq:
    """The midpoint of a finite ball."""
    mantissa, exponent = map(int, ball.mid().man_exp())
    return mantissa * mpq(2) ** exponent


def simplest_between(low: mpq, high: mpq) -> mpq:
    """The rational of least denominator strictly between two others.

    >>> print(simplest_between(mpq(314, 100), mpq(315, 100)))
    22/7
    """
    if low < 0:
        return mpq(0) if high > 0 else -simplest_between(-high, -low)
    whole = mpq(low.numerator // low.denominator)
    if whole + 1 < high:
        return whole + 1
    if low == whole:
        return whole + mpq(1, 1 // (high - whole) + 1)
    return whole + 1 / simplest_between(1 / (high - whole), 1 / (low - whole))


def height(value: mpq) -> int:
    """How long the number is to write."""
    return int(abs(value.numerator) + value.denominator)


def _rational(value: float) -> Iterator[Node]:
    if not 1 / LARGEST_HEIGHT <= abs(value) <= LARGEST_HEIGHT:
        return
    guess = Fraction(value).limit_denominator(LARGEST_HEIGHT if abs(value) < 1e-3 else 10**4)
    if abs(guess - value) <= MATCH * abs(value) and abs(guess.numerator) * guess.denominator <= LARGEST_HEIGHT:
        yield tree.number(mpq(guess))


def closed_forms(value: float) -> Iterator[Node]:
    """Constants that match the float, simplest first. They are guesses, for the caller to confirm.

    >>> from closedform.formula.lifting import to_sympy
    >>> to_sympy(next(closed_forms(0.3989422804014327)))
    sqrt(2)/(2*sqrt(pi))
    """
    if abs(value) < MATCH:
        yield tree.ZERO
    if not 1 / LARGEST_HEIGHT <= abs(value) <= LARGEST_HEIGHT:
        return
    yield from _rational(value)
    for unit, size in _UNITS:
        yield from (ratio * unit for ratio in _rational(value / size))
        yield from (ratio / unit for ratio in _rational(value * size))
    for turns in (0, 1, -1, 2, -2, 3, -3):
        sign, unit = int(math.copysign(1, value)), tree.PI**turns
        yield from ((ratio * unit) ** tree.HALF * sign for ratio in _rational(value**2 / math.pi**turns))
        for root in (1, 2) if 1e-3 < abs(value) < 12 else ():
            yield from (tree.log(ratio * unit) / root for ratio in _rational(math.exp(root * value) / math.pi**turns))
    yield from (tree.exp(ratio) * int(math.copysign(1, value)) for ratio in _rational(math.log(abs(value))))
    for shift in (1, -1):
        yield from (ratio * unit - shift for unit, size in _UNITS[:3] for ratio in _rational((value + shift) / size))
