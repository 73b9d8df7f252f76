"""Whole-number points, where a claim can fail at one that nothing in the formula points to."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice, product

from flint import arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.domain_charts import SIGNS, Chart, Point
from closedform.formula.domain_numbers import exact_middle
from closedform.formula.domain_spans import Span
from closedform.formula.domain_zeros import total_function
from closedform.formula.errors import NoValue
from closedform.formula.tree import Node, Op
from closedform.verify.calculus import Calculus

SWEPT_OPERATIONS = 150_000  # Points times the size of the claim: about a tenth of a second.
SWEEP_BITS = 64
LARGEST_RESONANCE, RESONANCE_BITS = 10**20, 256
PERIODS = {"sin": tree.PI / 2, "cos": tree.PI / 2, "floor": tree.ONE}  # From one zero or extreme to the next.
MOST_VARIABLES = 6  # With more, the box would be no wider than that of the simple points.


def suspects(sign: str, gap: Node, chart: Chart) -> Iterator[Point]:
    """The points of a box of small integers at which `gap sign 0` seems to fail, and then large ones that might.

    Some may lie outside the domain.
    """
    names = chart.names
    if not (0 < len(names) <= MOST_VARIABLES and chart.integers.issuperset(names)):
        return
    width = int((SWEPT_OPERATIONS / len(list(tree.subtrees(gap)))) ** (1 / len(names)))
    lines = [_smallest(chart.line({}, name), width) for name in names]
    for place in _failing(sign, gap, names, lines):
        yield {name: tree.number(value) for name, value in zip(names, place, strict=True)}
    for n in _resonances(gap, names[0]) if len(names) == 1 else ():
        yield from ({names[0]: tree.number(multiple * n)} for multiple in (1, -1, 2, 3))


def _resonances(gap: Node, name: str) -> Iterator[int]:
    """Integers at which a wave or an integer part, such as sin n or floor(πn), comes closest to its extremes."""
    for part in tree.subtrees(gap):
        if part.op is Op.CALL and part.data.name in PERIODS and part.free == {name}:
            first, second = (tree.substitute(part.args[0], {name: tree.number(n)}) for n in (1, 2))
            with balls.precision(RESONANCE_BITS), suppress(NoValue):
                step = Calculus(RESONANCE_BITS).value((second - first) / PERIODS[part.data.name]).real
                yield from _denominators(exact_middle(step)) if step.is_finite() else ()


def _denominators(ratio: mpq) -> list[int]:
    """Of the convergents of its continued fraction."""
    found = [0, 1]
    while (rest := ratio - math.floor(ratio)) and found[-1] < LARGEST_RESONANCE:
        ratio = 1 / rest
        found.append(math.floor(ratio) * found[-1] + found[-2])
    return [int(each) for each in found[2:] if each < LARGEST_RESONANCE]


def _failing(sign: str, gap: Node, names: tuple[str, ...], lines: list[list[int]]) -> list[tuple[int, ...]]:
    with balls.precision(SWEEP_BITS):
        function = total_function(gap, names, Calculus(SWEEP_BITS))
        values = map(function, *zip(*product(*([*map(arb, line)] for line in lines)), strict=True))
        return [place for place, value in zip(product(*lines), values, strict=False) if _fails(sign, value)]


def _fails(sign: str, gap: Ball) -> bool:
    if not gap.is_finite():
        return False
    if sign == "!=":
        return balls.has_zero(gap) and gap.rad() < 1
    side = (gap.real > 0) - (gap.real < 0)
    return side not in SIGNS[sign] and (side != 0 or gap.is_zero())


def _smallest(spans: list[Span], width: int) -> list[int]:
    """About `width` integers of these spans, counted from each end and from zero."""
    origins = [(span, int(origin), side) for span in spans for origin, side in span.origins()]
    steps = ((span, origin + side * step) for step in count() for span, origin, side in origins)
    return list(dict.fromkeys(value for span, value in islice(steps, width if origins else 0) if span.covers(value)))
