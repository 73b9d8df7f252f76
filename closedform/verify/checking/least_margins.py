"""Where to look for the least margin of a claim, for each kind of relation."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from random import Random

from closedform.formula import tree
from closedform.formula.domain_charts import Chart, Point
from closedform.formula.domain_spans import Span, ordinary
from closedform.formula.domain_zeros import zeros
from closedform.formula.tree import Node
from closedform.verify.calculus import Calculus
from closedform.verify.checking.effort import Effort
from closedform.verify.checking.margins import Low, gaps_on_line, lowest_near, lows_on_line, relative

MOST_VARIABLES = 12  # Beyond this the simplex method gets nowhere in the steps that it has.
MOST_SPANS = 3
MOST_FACES = 4
SCAN_BITS = 128
STARTS = 3


def on_line(sign: str, gap: Node, name: str, spans: Sequence[Span], effort: Effort) -> Iterator[Low]:
    """For a gap in one variable."""
    for span in spans[:MOST_SPANS] if name in gap.free else ():
        grid = _thinned(span, effort)
        if sign == "==" and effort.is_cheap:
            yield from gaps_on_line(gap, name, grid, Calculus(SCAN_BITS))
        elif sign == "!=":
            marks = zeros(gap, name, grid, Calculus(effort.descent_bits))
            yield from (
                Low([{name: mark.value}], mark.is_approximate, [{name: mark.value}] * (not mark.is_approximate))
                for mark in marks
            )
        elif sign != "==":
            for margin in _margins(sign, gap)[: 1 + effort.is_cheap]:
                steps = 0 if span.integer else effort.descent
                yield from lows_on_line(margin, name, grid, Calculus(effort.descent_bits), steps)


def in_space(
    sign: str, gap: Node, chart: Chart, starts: Sequence[Point], effort: Effort
) -> Iterator[tuple[Point, Low]]:
    """For a gap in several variables: each start, with the low that a descent from it reaches."""
    if sign != "==" and 1 < len(gap.free) <= MOST_VARIABLES:
        for start, margin in zip(starts[: STARTS if effort.is_cheap else 1], cycle(_margins(sign, gap))):
            evaluator = Calculus(min(SCAN_BITS, effort.descent_bits))
            yield start, lowest_near(margin, chart, start, evaluator, effort.descent)


def on_faces(sign: str, gap: Node, chart: Chart, effort: Effort, rng: Random) -> Iterator[Low]:
    """On the curved and slanted boundaries of the domain, along which a descent from inside cannot slide."""
    for face in islice(chart.faces(), MOST_FACES if sign != "==" and effort.is_cheap and len(gap.free) <= 4 else 0):
        if (start := face.sample(rng, ordinary)) is not None:
            reduced = tree.substitute(gap, face.solved)
            if len(face.names) == 1:
                lows = on_line(sign, reduced, face.names[0], face.line({}, face.names[0]), effort)
            else:
                lows = (low for _, low in in_space(sign, reduced, face, [start], effort))
            yield from (_lifted(low, face, start) for low in lows)


def _lifted(low: Low, face: Chart, start: Point) -> Low:
    points, guesses = ([face.completed(start | point) or start for point in each] for each in (low.points, low.guesses))
    return Low(points, low.vanishes, guesses)


def _margins(sign: str, gap: Node) -> list[Node]:
    """What is positive where the claim holds: relative to its terms, and absolute."""
    margin = tree.call(tree.ABS, gap) if sign == "!=" else gap if ">" in sign else -gap
    return list(dict.fromkeys([relative(margin), margin]))


def _thinned(span: Span, effort: Effort) -> list[float]:
    nearest = min((abs(origin) for origin, _ in span.origins()), default=0)
    grid = [x for x in span.grid() if abs(x) - nearest <= effort.reach]
    return grid[:: math.ceil(len(grid) / effort.descent * (1 if effort.is_cheap else 2)) or 1]
