"""The intervals that one variable may take, and ways of picking a value from one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from random import Random

from gmpy2 import mpq

from closedform.formula.domain_numbers import height, simplest_between
from closedform.formula.domain_zeros import Mark

GENERIC_STEPS = 1009  # A prime, so that drawn values are neither integers nor halves nor in a simple ratio.
ORDINARY_DECADES = 0.9  # Ordinary values lie between 1/8 and 8.
SIMPLE = tuple(
    map(mpq, ("1", "2", "1/2", "0", "-1", "3", "-2", "-1/2", "3/2", "1/3", "1/4", "4", "3/4", "-3", "5", "10"))
)
# Offsets for a scan: 8 to the decade, and evenly spaced where formulas usually have their features.
_OFFSETS = sorted([*(10 ** (k / 8 + 0.01) for k in range(-48, 49)), *(0.13 * k for k in range(4, 100))])
_SHARES = [*(k / 97 for k in range(1, 97)), *(10.0**-k for k in range(3, 12)), *(1 - 10.0**-k for k in range(3, 12))]


@dataclass(frozen=True)
class Span:
    """An interval, unbounded where an end is None. Whether an end belongs to it is for the conditions to say."""

    low: Mark | None = None
    high: Mark | None = None
    integer: bool = False  # Then the ends are integers that do belong.

    @property
    def width(self) -> mpq | float:
        return self.high.near - self.low.near if self.low and self.high else math.inf

    @property
    def ends(self) -> list[Mark]:
        return [end for end in (self.low, self.high) if end]

    def covers(self, value: mpq | float) -> bool:
        """Whether the value is inside, or for integers at an end."""
        slack = mpq(1, 2) if self.integer else 0
        if self.integer and value != int(value):
            return False
        return (not self.low or self.low.near - slack < value) and (not self.high or value < self.high.near + slack)

    def origins(self) -> list[tuple[mpq, int]]:
        """The places from which offsets are measured, each with the direction that leads inside."""
        inward = [(end.near, side) for end, side in ((self.low, 1), (self.high, -1)) if end]
        return inward + [(mpq(0), side) for side in (1, -1) if self.covers(0) and (mpq(0), -side) not in inward]

    @cached_property
    def simple(self) -> list[Mark]:
        """A few values that are short to write, with the ends."""
        inner = [value for value in SIMPLE if self.covers(value)]
        if len(inner) < 3 and self.width:
            steps = [origin + side * step for step in (1, 2, 3) for origin, side in self.origins()]
            inner += [value for step in steps if self.covers(value := mpq(math.floor(step)))]
        if len(inner) < 3 and self.low and self.high and self.width and not self.integer:
            middle = simplest_between(self.low.near, self.high.near)
            inner += [middle, simplest_between(self.low.near, middle), simplest_between(middle, self.high.near)]
        marks = [Mark.at(value) for value in inner]
        return list(dict.fromkeys([*marks[:2], *self.ends, *marks[2:]]))

    def grid(self) -> list[float]:
        """Places for a scan: dense at ordinary scales and near the ends."""
        ordinary = [(float(origin), side) for origin, side in self.origins() if abs(origin) < 1e300]
        places = [origin + side * offset for origin, side in ordinary for offset in _OFFSETS if self.width > 4]
        if self.low and self.high and len(ordinary) == len(self.origins()):
            places += [float(self.low.near + self.width * mpq(share)) for share in _SHARES]
        return sorted(filter(self.covers, {float(round(place)) if self.integer else place for place in places}))

    def approaches(self, decades: int) -> Iterator[Mark]:
        """Values 10^-decades from each end and from zero, and 10^decades towards each infinity."""
        for origin, side in self.origins():
            near = [] if self.integer else [side * min(mpq(self.width / 2 if self.width < 1 else 1), 1) / 10**decades]
            for offset in [*near, mpq(side * 10**decades)]:
                end = next((end for end in self.ends if end.near == origin and abs(offset) < 1), Mark.at(origin))
                if self.covers(origin + offset) and (abs(offset) < 1 or self.width > 10**decades):
                    yield Mark(end.value + offset, origin + offset)


Draw = Callable[[Span, Random], Mark]


def simplest(span: Span, _: Random) -> Mark:
    return min(span.simple, key=lambda mark: (mark in span.ends and not span.integer, height(mark.near)))


def simple(span: Span, rng: Random) -> Mark:
    """A short value or an end, the shortest most often."""
    return span.simple[min(int(rng.expovariate(0.3)), rng.randrange(len(span.simple) * 2)) % len(span.simple)]


def generic(decades: float, centre: float = 0) -> Draw:
    """Values with nothing special about them, at 10^(centre ± decades) from zero or an end."""

    def draw(span: Span, rng: Random) -> Mark:
        if not span.width:
            return span.ends[0]
        if span.integer:
            return Mark.at(_generic_integer(span, rng, decades + max(centre, 0)))
        return Mark.at(_shortened(_generic_real(span, rng, _rounded(centre + rng.uniform(-decades, decades))), span))

    return draw


def _generic_real(span: Span, rng: Random, offset: mpq) -> mpq:
    origin, side = rng.choice(span.origins())
    if not (span.low and span.high):
        return origin + side * offset if span.covers(origin + side * offset) else origin - side * offset
    scaled = offset if span.width > 8 else min(offset, 1 / offset) * span.width
    if span.covers(origin + side * scaled) and (not 1 / 8 < offset < 8 or (span.width > 8 and rng.random() < 0.7)):
        return origin + side * scaled
    return span.low.near + span.width * mpq(rng.randrange(1, GENERIC_STEPS), GENERIC_STEPS)


def _rounded(exponent: float) -> mpq:
    whole = math.floor(exponent)
    return mpq(10) ** whole * mpq(round(10 ** (exponent - whole) * GENERIC_STEPS), GENERIC_STEPS)


def _shortened(value: mpq, span: Span) -> mpq:
    """A nearby value with a short denominator, so that numbers do not grow as one draw builds on another."""
    if value.denominator < GENERIC_STEPS**2:
        return value
    room = min(abs(value - end) for end in [*(end.near for end in span.ends), *([0] if value else [])]) / 10**6
    return simplest_between(value - room, value + room) if room else value


def _generic_integer(span: Span, rng: Random, decades: float) -> int:
    if span.low and span.high and (span.width < 12 or rng.random() < 0.3):
        return rng.randint(int(span.low.near), int(span.high.near))
    origin, side = rng.choice(span.origins())
    offset = rng.randint(0, 9) if decades < 1 else int(_rounded(rng.uniform(0.5, decades)))
    return int(origin + side * offset if span.covers(origin + side * offset) else span.ends[0].near)


ordinary = generic(ORDINARY_DECADES)
