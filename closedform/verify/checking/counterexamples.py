"""From a point where a claim fails to the simplest such point nearby."""

from collections.abc import Callable, Iterator
from itertools import count, islice

from gmpy2 import mpq

from closedform.formula import tree
from closedform.formula.domain_charts import Chart, Point
from closedform.formula.domain_numbers import height, simplest_between
from closedform.formula.tree import Node, Op

ROUNDINGS = tuple(10**digits for digits in (1, 2, 3, 5, 8, 13, 21, 34))


def simplified(chart: Chart, point: Point, fails: Callable[[Point], bool], tries: int, passes: int) -> None:
    """Move each coordinate in turn to the simplest value at which the claim still `fails`."""
    for name in chart.names * passes:
        moved = (point | {name: value} for value in _simpler(chart, point, name, tries))
        point = next(filter(fails, moved), point)


def _simpler(chart: Chart, point: Point, name: str, most: int) -> Iterator[Node]:
    """Short values for one coordinate, and then roundings of the one that it has."""
    now, short = point[name], [mark.value for span in chart.line(point, name) for mark in span.simple][:most]
    if now in short:
        yield from short[: short.index(now)][:2]
        return
    yield from short
    if now.op is Op.NUMBER and now.data:
        yield from islice(_round_numbers(now.data), most // 2)
        rooms = (abs(now.data) / divisor for divisor in (2, *ROUNDINGS))
        near = dict.fromkeys(simplest_between(now.data - room, now.data + room) for room in rooms)
        yield from (tree.number(value) for value in near if _length(value) < _length(now.data))


def _round_numbers(value: mpq) -> Iterator[Node]:
    """20, 50, 100 and so on, or their reciprocals, as far as the value."""
    size, sign = max(abs(value), 1 / abs(value)), 1 if value > 0 else -1
    for step in (mpq(first * 10**power) for power in count(1) for first in (2, 5, 10)):
        if step >= size:
            return
        yield tree.number(sign * (step if abs(value) > 1 else 1 / step))


def _length(value: mpq) -> int:
    """The digits needed to write the number, of which trailing zeros cost nothing."""
    parts = (abs(value.numerator), value.denominator)
    return sum(len(str(part).rstrip("0")) for part in parts) + len(str(height(value))) // 8
