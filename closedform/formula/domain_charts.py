"""A chart of a domain: free variables under inequalities, and the other variables as formulas in those."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from random import Random

from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.breaks import breaks
from closedform.formula.domain_numbers import simplest_between
from closedform.formula.domain_spans import Draw, Span
from closedform.formula.domain_zeros import Mark, solutions, zeros
from closedform.formula.errors import Divergent, NoValue
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op

Point = dict[str, Node]
Evaluators = Callable[[int], Evaluator]
BITS = 192
FEW_VARIABLES = 6  # With more that constrain one another, a fresh draw seldom lands inside, and a walk does.
INSET = mpq(1, 10**15)
NOT_REAL = 2  # Beside the signs -1, 0 and 1.
SIGNS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1, NOT_REAL}, ">=": {0, 1}, ">": {1}}
_WHOLE_LINE = Span().grid()
_ROUGH_LINE = _WHOLE_LINE[::16]


@dataclass(frozen=True)
class Constraint:
    """`gap` has one of these signs."""

    gap: Node
    signs: frozenset[int]

    @property
    def is_equation(self) -> bool:
        return self.signs == {0}

    @cached_property
    def is_smooth(self) -> bool:
        """A constraint on remainders or integer parts has too many pieces to list, and is met by trial."""
        return not any(part.data is tree.FLOOR for part in tree.subtrees(self.gap))

    def changes(self, name: str) -> list[Node]:
        """The formulas at whose zeros this can start or cease to hold, as the variable moves."""
        only_real = self.signs == {-1, 0, 1}
        return [*([] if only_real else [self.gap]), *(each.test for each in breaks(self.gap, name))]

    def given(self, values: Mapping[str, Node]) -> "Constraint":
        return self if self.gap.free.isdisjoint(values) else Constraint(tree.substitute(self.gap, values), self.signs)

    def holds(self, evaluator: Evaluator, surely: bool = False) -> bool:
        """For a constant gap. Unless `surely`, one that this precision cannot tell from zero is taken for zero."""
        if self.gap.op is Op.NUMBER:
            return (self.gap.data > 0) - (self.gap.data < 0) in self.signs
        try:
            ball = evaluator.sharp(self.gap) if surely else evaluator.value(self.gap)
        except NoValue as failure:
            return isinstance(failure, Divergent) and failure.sign != 0 and failure.sign in self.signs
        return self.admits(ball) and not (surely and balls.has_zero(ball) and not ball.is_zero())

    def admits(self, gap: Ball) -> bool:
        return gap.is_finite() and ((gap.real > 0) - (gap.real < 0) if gap.imag.contains(0) else NOT_REAL) in self.signs


@dataclass(frozen=True, eq=False)
class Chart:
    names: tuple[str, ...]  # The free variables.
    solved: Point  # The others.
    constraints: tuple[Constraint, ...]  # In the free variables. They guide the search,
    stated: tuple[Constraint, ...]  # and these, in all the variables, decide.
    integers: frozenset[str]
    evaluators: Evaluators
    found: list[Point] = field(default_factory=list)  # Ordinary points, from which to walk where drawing fails.
    _lines: dict[tuple[str, tuple[Constraint, ...]], list[Span]] = field(default_factory=dict)

    @cached_property
    def evaluator(self) -> Evaluator:
        return self.evaluators(BITS)

    @cached_property
    def is_algebraic(self) -> bool:
        """Whether the intervals of each variable by itself come from algebra, so that no piece has been missed."""
        own = [each.gap for each in self.constraints if len(each.gap.free) == 1]
        return all(solutions(gap, min(gap.free)) is not None for gap in own)

    @cached_property
    def _lines_are_exact(self) -> bool:
        return all(each.is_smooth for each in self.constraints) and not self.integers & self.solved.keys()

    @cached_property
    def is_coupled(self) -> bool:
        return any(len(each.gap.free) > 1 for each in self.constraints)

    def completed(self, point: Point, surely: bool = False) -> Point | None:
        """The point with its dependent variables, or None if it is outside."""
        whole = point | {name: tree.substitute(formula, point) for name, formula in self.solved.items()}
        return whole if self.admits(whole, surely) else None

    def admits(self, whole: Point, surely: bool = False) -> bool:
        """Whether values for all variables, the dependent ones too, satisfy the conditions."""
        counts = (whole[name] for name in self.integers & whole.keys())
        if not all(tree.is_integer(value) or value.data is tree.FLOOR for value in counts):
            return False
        return all(each.given(whole).holds(self.evaluator, surely) for each in self.stated)

    def line(self, point: Point, name: str) -> list[Span]:
        """Where one variable may go while the others stay. Constraints on variables without a value are left out."""
        others = {other: value for other, value in point.items() if other != name}
        mine = (each for each in self.constraints if name in each.gap.free and each.gap.free <= {name, *others})
        key = name, tuple(each.given(others) for each in mine)
        if key not in self._lines:
            self._lines[key] = list(_spans(*key, name in self.integers, self.evaluator))
        return self._lines[key]

    def drawn(self, rng: Random, draw: Draw, start: Point | None = None, keep: Point | None = None) -> Point | None:
        """Draw each variable in turn, but for those in `keep`: afresh, or as a step from a point inside."""
        point = (start or {}) | (keep or {})
        for name in rng.sample(self.names, len(self.names)):
            if name in (keep or {}):
                continue
            if not (spans := self.line(point, name)):
                return None
            span = rng.choice(spans)
            mark = draw(span, rng)
            safe = start is None or (self._lines_are_exact and mark not in span.ends)
            if safe or self.completed(point | {name: mark.value}) is not None:
                point = point | {name: mark.value}
        return point if self.completed(point) is not None else None

    def sample(self, rng: Random, draw: Draw, tries: int = 3) -> Point | None:
        """A point inside, if a few tries find one."""
        for _ in range(0 if self.found and self.is_coupled and len(self.names) > FEW_VARIABLES else tries):
            if (point := self.drawn(rng, draw)) is not None:
                return point
        return self.drawn(rng, draw, start=rng.choice(self.found)) if self.found else None

    def listed(self, most: int) -> list[Point] | None:
        """Every point, if the chart is plainly finite and has no more than `most`."""
        points: list[Point] = [{}]
        for _ in self.names:
            if not points:
                return None
            lines = (
                (name, [self.line(point, name) for point in points]) for name in self.names if name not in points[0]
            )
            name, spans = next(((name, spans) for name, spans in lines if _count(spans) <= most), ("", []))
            if not name:
                return None
            points = [point | {name: value} for point, line in zip(points, spans, strict=True) for value in _each(line)]
        return [point for point in points if self.completed(point) is not None]

    def eliminated(self) -> Iterator["Chart"]:
        """Charts that cover this one, with each equation that algebra can solve used to remove a variable."""
        for equation in (each for each in self.constraints if each.is_equation and each.is_smooth):
            if options := self._solved_for(equation.gap):
                for name, root in options:
                    yield from self._without(equation, name, root).eliminated()
                return
        yield self

    def faces(self) -> Iterator["Chart"]:
        """Charts of the boundaries that involve several variables: just inside, where the boundary is left out."""
        for each in self.constraints:
            if len(each.gap.free) > 1 and len(each.signs - {0}) == 1:
                inset = 0 if 0 in each.signs else INSET * max(each.signs)
                kept = tuple(other for other in self.constraints if other != each)
                face = Chart(
                    self.names,
                    {},
                    (Constraint(each.gap - inset, frozenset({0})), *kept),
                    kept,
                    self.integers,
                    self.evaluators,
                )
                yield from (chart for chart in face.eliminated() if chart.solved)

    def _solved_for(self, gap: Node) -> list[tuple[str, Node]]:
        """Each variable gives charts, since xy = 0 solved for y misses x = 0. One with terms of its own suffices."""
        names = [name for name in reversed(self.names) if name in gap.free]
        solvable = [name for name in names if name not in self.integers] or names
        options = {name: [(name, root) for root in roots] for name in solvable if (roots := solutions(gap, name))}
        terms = gap.args if gap.op is Op.ADD else [gap]
        apart = [options[name] for name in options if all(term.free == {name} for term in terms if name in term.free)]
        return min(apart, key=_awkwardness) if apart else [option for each in options.values() for option in each]

    def _without(self, equation: Constraint, name: str, root: Node) -> "Chart":
        kept = [each.given({name: root}) for each in self.constraints if each != equation]
        real = [] if root.real and not breaks(root) else [Constraint(root, frozenset({-1, 0, 1}))]
        return replace(
            self,
            names=tuple(other for other in self.names if other != name),
            solved={other: tree.substitute(value, {name: root}) for other, value in self.solved.items()} | {name: root},
            constraints=tuple(each for each in dict.fromkeys(kept + real) if each.gap.free),
            stated=(*self.stated, *(Constraint(tree.variable(name), each.signs) for each in real)),
            found=[],
            _lines={},
        )


def _count(lines: list[list[Span]]) -> float:
    return sum(span.width + 1 if span.integer or not span.width else math.inf for line in lines for span in line)


def _each(line: list[Span]) -> list[Node]:
    return [span.ends[0].value + step for span in line for step in range(int(span.width) + 1)]


def _awkwardness(option: list[tuple[str, Node]]) -> tuple[int, int]:
    """Fewer branches are better, and then whole coefficients, which keep integers whole."""
    return len(option), sum(weight.denominator for weight in option[0][1].weights if weight.denominator > 1)


def _spans(name: str, constraints: Iterable[Constraint], integer: bool, evaluator: Evaluator) -> Iterator[Span]:
    """Cut the line wherever a constraint can change, and keep the pieces on which all hold."""
    smooth = [each for each in constraints if each.is_smooth]
    tests = {test: None for each in smooth for test in each.changes(name)}
    found = [mark for test in tests if test.free == {name} for mark in zeros(test, name, _grid(test), evaluator)]
    cuts = [mark for _, mark in sorted({mark.near: mark for mark in found}.items())]

    def inside(value: Node) -> bool:
        return all(each.given({name: value}).holds(evaluator) for each in smooth)

    pieces = [Span(low, high) for low, high in pairwise([None, *cuts, None]) if inside(_inner(low, high))]
    ends = {end for piece in pieces for end in piece.ends}
    pieces += [Span(cut, cut) for cut in cuts if cut not in ends and inside(cut.value)]
    for piece in pieces:
        yield from _whole(piece, lambda value: inside(tree.number(value))) if integer else [piece]


def _grid(test: Node) -> list[float]:
    return _ROUGH_LINE if any(part.op in tree.BINDERS for part in tree.subtrees(test)) else _WHOLE_LINE


def _inner(low: Mark | None, high: Mark | None) -> Node:
    left = low.near if low else (high.near if high else 0) - 2 - abs(high.near if high else 0)
    right = high.near if high else left + 3 + abs(left)
    return tree.number(simplest_between((3 * left + right) / mpq(4), (left + right) / mpq(2)))


def _whole(piece: Span, inside: Callable[[int], bool]) -> list[Span]:
    """The integers of a piece."""
    low = math.ceil(piece.low.near) if piece.low else None
    high = math.floor(piece.high.near) if piece.high else None
    low = low + 1 if low is not None and not inside(low) else low
    high = high - 1 if high is not None and not inside(high) else high
    if low is not None and high is not None and low > high:
        return []
    first, last = (None if end is None else Mark.at(end) for end in (low, high))
    return [Span(first, last, integer=True)]
