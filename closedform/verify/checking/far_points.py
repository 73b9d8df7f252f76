"""Points beyond the usual scales, where a bound with a slightly wrong constant first fails."""

from collections.abc import Iterable, Iterator
from itertools import product
from random import Random

from closedform.formula import tree
from closedform.formula.domain_charts import Chart, Point
from closedform.formula.domain_spans import Span
from closedform.formula.domain_zeros import Mark

STAGGERED_POINTS = 6  # At each scale.
TOWER_DECADES = (4, 9, 30, 1000)  # Of the logarithm of a value: only there does log x pass a bound such as 10^6.


def staggered(chart: Chart, decades: int, rng: Random) -> Iterator[Point | None]:
    """Variables that all grow or shrink, but at different rates, as k and n do when n/k grows too."""

    def draw(span: Span, rng: Random) -> Mark:
        reached = (list(span.approaches(decades * rate)) for rate in rng.sample((1, 2, 3), 3))
        return rng.choice(next(filter(None, reached), span.simple))

    return (chart.drawn(rng, draw) for _ in range(STAGGERED_POINTS if len(chart.names) > 1 else 0))


def towers(lines: Iterable[tuple[Point, str, list[Span]]]) -> Iterator[Point]:
    """One variable at a time, at a size whose logarithm is itself huge. Some lie outside the domain."""
    for base, name, spans in lines:
        sides, whole = {side for span in spans for _, side in span.origins()}, spans[0].integer
        for decades, side, direction in product(TOWER_DECADES, sorted(sides), (1,) if whole else (1, -1)):
            value = tree.exp(tree.number(direction * 10**decades)) * side
            yield base | {name: tree.call(tree.FLOOR, value) if whole else value}
