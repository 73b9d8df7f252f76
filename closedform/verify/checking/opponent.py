"""The points that an opponent of a claim would try."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import combinations, cycle, islice, product
from random import Random
from typing import Any

from closedform.formula import tree
from closedform.formula.domain_charts import Chart, Point
from closedform.formula.domain_numbers import height, simplest_between
from closedform.formula.domain_spans import Span, generic, ordinary, simple
from closedform.formula.domain_zeros import Mark
from closedform.formula.tree import Node
from closedform.verify.checking import far_points, lattice, least_margins
from closedform.verify.checking.effort import effort_for, length
from closedform.verify.checking.instances import Problem, problems
from closedform.verify.checking.landmarks import NOTABLE_HEIGHT, around, landmarks, notable_numbers
from closedform.verify.checking.margins import Low
from closedform.verify.checking.scope import Scope

STRAY_DECADES, STRAY_TRIES = 6, 400  # Enough to meet a condition that holds on a hundredth of the line.
LARGEST_INTEGER_DECADES = 6  # Beyond this, sums and special functions of an integer cost too much.


class Kind(Enum):
    ORDINARY = auto()  # Nothing is special here, so it stands for a whole region.
    SPECIAL = auto()
    EXTREME = auto()  # The evaluator may well give up here.
    FAR = auto()  # Here even its estimates may be off.
    LOWEST = auto()  # The margin is least here, so a tie is looked into more closely.
    TOUCHING = auto()  # Beside a point, which has no exact form, where the margin vanishes.

    @property
    def is_remote(self) -> bool:
        """Whether the point may lie at any scale, so that the verdict can do without it."""
        return self in (Kind.EXTREME, Kind.FAR, Kind.LOWEST)


@dataclass(frozen=True)
class Probe:
    point: Point
    kind: Kind


def opponents(scope: Scope) -> list["Opponent"]:
    """One for each chart of each problem, sharing a budget. Of dear or long claims, only small sizes are tried."""
    first = problems(scope)
    sides = first[-1].sides(first[-1].domain.charts[0])
    most = max(
        effort_for(*sides).instances // math.ceil(length(first[-1].relation, *sides)), 2 + effort_for(*sides).is_cheap
    )
    tried = problems(scope, most) if most > len(first) > 1 == len(first[-1].domain.charts) else first[:most]
    places = [(problem, chart) for problem in tried for chart in problem.domain.charts]
    return [Opponent(problem, chart, len(places), Random(seed)) for seed, (problem, chart) in enumerate(places)]


class Opponent:
    """Probes for one chart of a problem's domain. They may repeat, and some may lie outside."""

    def __init__(self, problem: Problem, chart: Chart, sharers: int, rng: Random) -> None:
        self.problem, self.chart, self.rng = problem, chart, rng
        self.sides = problem.sides(chart)
        effort = effort_for(*self.sides)
        self.effort = (
            effort.shared(sharers * length(problem.relation, *self.sides))
            if chart.names
            else effort.between_constants()
        )
        self.listed = chart.listed(effort.listed)

    @cached_property
    def bases(self) -> list[Point]:
        """Ordinary points."""
        drawn = (self.chart.sample(self.rng, ordinary) for _ in range(3 * self.effort.ordinary))
        distinct = {
            tuple(point[name] for name in self.chart.names): point
            for point in islice(filter(None, drawn), self.effort.ordinary)
        }
        return list(distinct.values()) or self.chart.found[:1]

    def _probes(self, points: Iterable[Point | None], kind: Kind) -> Iterator[Probe]:
        return (Probe(point, kind) for point in points if point is not None)

    def ordinary(self) -> Iterator[Probe]:
        return self._probes(self.bases if self.listed is None else self.listed, Kind.ORDINARY)

    def special(self) -> Iterator[Probe]:
        """Simple values, equal variables, and sweeps along lines through the ends and the landmarks."""
        if self.listed is None:
            yield from self._probes(self._simple_points(), Kind.SPECIAL)
            yield from self._probes(islice(self._diagonals(), self.effort.simple // 2), Kind.SPECIAL)
            for base, name, spans in self._lines():
                yield from self._along(base, name, self._stops(base, name, spans), Kind.SPECIAL)

    def hostile(self) -> Iterator[Probe]:
        """The least margin, and large and small values."""
        if self.listed is None:
            yield from self._least_margins()
            yield from self._scaled(self.effort.decades, self.effort.mixed)
            yield from self._probes(islice(self._strays(), self.effort.per_line), Kind.EXTREME)
            yield from self._probes(islice(self._swept(), 4 * self.effort.per_line), Kind.EXTREME)

    @cached_property
    def _is_plain_bound(self) -> bool:
        """Whether this is an inequality between closed formulas, which can fail at one scale or integer alone."""
        closed = not any(part.op in tree.BINDERS for side in self.sides for part in tree.subtrees(side))
        return closed and self.problem.sign != "==" and not self.problem.chosen and tree.INFINITY not in self.sides

    def _swept(self) -> Iterator[Point]:
        gap = self.sides[0] - self.sides[1]
        jumps = any(part.data is tree.FLOOR for part in tree.subtrees(gap))
        if self.effort.is_elementary and (self._is_plain_bound or jumps):
            points = lattice.suspects(self.problem.sign, gap, self.chart)
            yield from (point for point in points if self.chart.completed(point) is not None)

    def _strays(self) -> Iterator[Point]:
        """Points found by trial. A condition such as cos x > 0.999 holds on more intervals than can be listed."""
        for base, name, _ in () if self.chart.is_algebraic or not self.effort.is_cheap else self._lines():
            line, draw = Span(integer=name in self.chart.integers), generic(STRAY_DECADES / 2, STRAY_DECADES / 2)
            points = (base | {name: draw(line, self.rng).value} for _ in range(STRAY_TRIES))
            yield from (point for point in points if self.chart.completed(point) is not None)

    def far(self) -> Iterator[Probe]:
        if self.listed is None and self.effort.far_decades:
            probes = self._scaled(self.effort.far_decades, self.effort.mixed // 3)
            yield from (Probe(probe.point, Kind.FAR) for probe in probes)
            yield from self._probes(self._farther() if self._is_plain_bound else (), Kind.FAR)

    def _farther(self) -> Iterator[Point | None]:
        is_elementary = self.effort.is_elementary
        for decades in (*self.effort.decades, *self.effort.far_decades[:2]) if is_elementary else self.effort.decades:
            yield from far_points.staggered(self.chart, decades, self.rng)
        yield from far_points.towers(islice(self._lines(), len(self.chart.names) * is_elementary))

    def _simple_points(self) -> Iterator[Point | None]:
        values = [
            [mark.value for span in self.chart.line({}, name) for mark in span.simple] for name in self.chart.names
        ]
        width = max(int((self.effort.simple * 2 / 3) ** (1 / len(values))), 1)
        for choice in product(*(each[:width] for each in values)):
            yield dict(zip(self.chart.names, choice, strict=True))
        for _ in range(self.effort.simple - width ** len(values)):
            yield self.chart.sample(self.rng, simple, tries=1)

    def _diagonals(self) -> Iterator[Point | None]:
        names, pairs = self.chart.names, list(combinations(self.chart.names, 2))
        for base, group in zip(cycle(self.bases), [names, *self.rng.sample(pairs, len(pairs))] if pairs else []):
            value = base[min(group, key=lambda name: name not in self.chart.integers)]
            yield self._moved(base, dict.fromkeys(group, value))
            yield self._moved(base, dict.fromkeys(group, -value) | {group[0]: value})

    def _moved(self, base: Point, change: Point) -> Point | None:
        """The base with some coordinates changed, and the others drawn again if they must be."""
        if self.chart.completed(base | change) is not None:
            return base | change
        return self.chart.drawn(self.rng, ordinary, keep=change) if len(change) < len(base) else None

    def _lines(self) -> Iterator[tuple[Point, str, list[Span]]]:
        """Each variable in turn, through ordinary points: twice over at most."""
        names = self.rng.sample(self.chart.names, len(self.chart.names))
        count = min(self.effort.lines, len(names) * min(len(names), 1 + self.effort.is_cheap))
        for base, name in islice(zip(cycle(self.bases), cycle(names)), count):
            if spans := self.chart.line(base, name):
                yield base, name, spans

    def _restricted(self, node: Node, base: Point, name: str) -> Node:
        return tree.substitute(node, {other: value for other, value in base.items() if other != name})

    def _along(self, base: Point, name: str, marks: Iterable[Mark], kind: Kind) -> Iterator[Probe]:
        return self._probes((base | {name: mark.value} for mark in marks), kind)

    def _stops(self, base: Point, name: str, spans: list[Span]) -> list[Mark]:
        sides, most = [self._restricted(side, base, name) for side in self.sides], self.effort.per_line
        marks = around(landmarks(sides, name, spans, self.chart.evaluator), spans)
        plain = [mark for span in spans for mark in (_counted(span, most) if span.integer else span.simple)]
        groups = [
            [end for span in spans for end in (*span.ends, *_beside_odd_ends(span))],
            marks,
            notable_numbers(self.sides),
            plain,
        ]
        shares = (most, most, most // 4, most if len(base) == 1 else most // 4)
        covered = ((mark for mark in group if any(_within(span, mark) for span in spans)) for group in groups)
        return [mark for group, share in zip(covered, shares, strict=True) for mark in islice(group, share)]

    def _scaled(self, decades: tuple[int, ...], mixed: int) -> Iterator[Probe]:
        """Each variable by itself at each scale, then all of them together, and then mixtures of scales."""
        lines = list(self._lines())[: len(self.chart.names)]
        for depth in decades if self.effort.is_cheap or len(lines) == 1 else decades[-1:]:
            for base, name, spans in lines:
                yield from self._along(
                    base, name, [mark for span in spans for mark in self._at_scale(span, depth)], Kind.EXTREME
                )
            picks = (max, min, _nearest_zero) if self.effort.is_cheap and len(lines) > 1 else ()
            yield from self._probes((self._all_at_scale(depth, pick) for pick in picks), Kind.EXTREME)
        reach = generic(min(max(decades, default=0), LARGEST_INTEGER_DECADES))

        def draw(span: Span, rng: Random) -> Mark:
            return rng.choice((reach, reach, ordinary, simple))(span, rng)

        yield from self._probes((self.chart.sample(self.rng, draw, tries=1) for _ in range(mixed)), Kind.EXTREME)

    def _all_at_scale(self, depth: int, pick: Callable[..., Mark]) -> Point | None:
        def draw(span: Span, rng: Random) -> Mark:
            return pick(self._at_scale(span, depth + rng.randrange(2)) or span.simple, key=lambda mark: mark.near)

        return self.chart.drawn(self.rng, draw)

    def _least_margins(self) -> Iterator[Probe]:
        gap, sign = self.sides[0] - self.sides[1], self.problem.sign
        if not gap.free or tree.INFINITY in self.sides or not self.effort.descent:
            return
        for base, name, spans in islice(self._lines(), len(self.chart.names) if self.effort.is_cheap else 1):
            for low in least_margins.on_line(sign, self._restricted(gap, base, name), name, spans, self.effort):
                yield from self._at_low(base, low)
        for base, low in least_margins.in_space(sign, gap, self.chart, self.bases, self.effort):
            yield from self._at_low(base, low)
        for low in least_margins.on_faces(sign, gap, self.chart, self.effort, self.rng):
            yield from self._at_low(self.bases[0], low)

    def _at_low(self, base: Point, low: Low) -> Iterator[Probe]:
        yield from self._probes((base | point for point in low.guesses), Kind.SPECIAL)
        yield from self._probes((base | point for point in low.points[:-1] if self.effort.is_cheap), Kind.EXTREME)
        yield Probe(base | low.points[-1], Kind.TOUCHING if low.vanishes and not low.guesses else Kind.LOWEST)

    def _at_scale(self, span: Span, decades: int) -> list[Mark]:
        too_far = span.integer and decades > LARGEST_INTEGER_DECADES and not self.effort.is_elementary
        return [] if too_far else list(span.approaches(decades))


def _nearest_zero(marks: list[Mark], key: Callable[[Mark], Any]) -> Mark:
    return min(marks, key=lambda mark: abs(key(mark)))


def _within(span: Span, mark: Mark) -> bool:
    return span.covers(mark.near) or mark in span.ends


def _beside_odd_ends(span: Span) -> Iterator[Mark]:
    """An end such as 1.02 may lie just past a simple value at which the claim changes."""
    for end in span.ends if span.width and not span.integer else ():
        inner = [mark.near for mark in span.simple if mark not in span.ends]
        if inner and height(end.near) > NOTABLE_HEIGHT:
            nearest = min(inner, key=lambda value: abs(value - end.near))
            yield Mark.at(simplest_between(*sorted((nearest, end.near))))


def _counted(span: Span, most: int) -> list[Mark]:
    """Consecutive integers from each end, and from zero."""
    return [Mark.at(origin + side * step) for step in range(most) for origin, side in span.origins()]
