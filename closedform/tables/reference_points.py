"""The points of a reference table: those asked for, seeded samples, and edge cases. This runs in a worker."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from random import Random

import sympy as sp
from flint import arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.breaks import breaks
from closedform.formula.conditions import read_conditions
from closedform.formula.domain import Domain
from closedform.formula.domain_spans import generic, ordinary
from closedform.formula.errors import InputError, NoValue
from closedform.formula.lowering import lower
from closedform.formula.names import free_names, walk
from closedform.formula.printing import text
from closedform.formula.reading import Where, read
from closedform.formula.tree import Node
from closedform.verify.calculus import Calculus
from closedform.verify.calculus.roots import grid, solve
from closedform.verify.reference_search import truth_of

Point = tuple[float, ...]

BITS = 128
DRAWS = (ordinary, ordinary, generic(3), generic(9))  # Half at everyday scales, half over many decades.
JITTER = 1e-4  # Fills the low bits of a sample, since short decimals are kinder to floating point than real data are.
TRIES_PER_SAMPLE = 20
MOST_MARKS = 4  # Of one kink, pole or boundary that recurs.
_SIZES = (5e-324, sys.float_info.min, 1e-100, sys.float_info.epsilon, 1e-8, 1.0, 1e8, 1e16, 1e100, sys.float_info.max)
EXTREMES = (0.0, *_SIZES, *(-size for size in _SIZES))
WHOLE_EXTREMES = (0.0, 1.0, 2.0, -1.0, 1000.0, 1e9)


def reading_of(formula: str | sp.Basic, where: Where) -> tuple[str, list[str], list[str]]:
    """The formula as plain text, its variables, and its conditions."""
    space = _Space(formula, where)
    whole = [f"{name} integer" for name in space.names if name in space.conditions.integers]
    return text(space.expr), space.names, [*map(text, space.conditions.relations), *whole]


def points_of(
    formula: str | sp.Basic, where: Where, names: list[str], given: list[Point], samples: int, seed: int, edges: bool
) -> tuple[list[Point], list[Point]]:
    """The given or sampled points that meet the conditions, and the edge cases about the first of them."""
    space = _Space(formula, where, names)
    points = list(filter(space.holds, given)) if given else space.samples(samples, Random(seed))
    known = set(points)
    return points, [
        point for point in dict.fromkeys(space.edges(points[0])) if point not in known
    ] if edges and points else []


class _Space:
    def __init__(self, formula: str | sp.Basic, where: Where, names: list[str] | None = None) -> None:
        self.expr = read(formula, where)
        if not isinstance(self.expr, sp.Expr) or any(isinstance(node, sp.Indexed) for node in walk(self.expr)):
            raise InputError("A table takes a formula in plain variables: not a statement, nor entries such as x[i].")
        self.conditions = read_conditions(where).matching(self.expr)
        self.names = names or sorted(free_names(self.expr))
        if strangers := sorted(set().union(*map(free_names, self.conditions.relations)) - set(self.names)):
            raise InputError(f"A condition mentions {strangers[0]}, which the formula does not.")
        self.tests = [truth_of(relation) for relation in self.conditions.relations]

    def holds(self, point: Point) -> bool:
        at = self._at(point)
        if not all(tree.is_integer(at[name]) for name in self.conditions.integers & at.keys()):
            return False
        try:
            return all(Calculus(BITS).value(tree.substitute(test, at)) == 1 for test in self.tests)
        except NoValue:
            return False

    def _at(self, point: Point) -> dict[str, Node]:
        return {name: tree.number(mpq(value)) for name, value in zip(self.names, point, strict=True)}

    def samples(self, count: int, rng: Random) -> list[Point]:
        try:
            domain = Domain(self.names, self.conditions.relations, self.conditions.integers)
        except NoValue as failure:
            raise InputError(f"No point could be found that meets the conditions: {failure}.") from None
        found: dict[Point, None] = {}
        for _ in range(count * TRIES_PER_SAMPLE):
            exact = domain.sample(rng, rng.choice(DRAWS))
            point = tuple(float(exact[name]) for name in self.names)
            moved = tuple(
                x * (1 + JITTER * rng.uniform(-1, 1) * (name not in self.conditions.integers))
                for name, x in zip(self.names, point, strict=True)
            )
            if all(map(math.isfinite, moved)) and (usable := next(filter(self.holds, (moved, point)), None)):
                found[usable] = None
            if len(found) == count:
                break
        return list(found)

    def edges(self, base: Point) -> Iterator[Point]:
        """One variable at a time: extreme sizes, and the doubles around each boundary, kink and pole."""
        for index, name in enumerate(self.names):
            others = {other: value for other, value in self._at(base).items() if other != name}
            nodes = [tree.substitute(node, others) for node in (lower(self.expr), *self.tests)]
            marks = [mark for node in nodes for each in breaks(node, name) for mark in _zeros(each.test, name)]
            if name in self.conditions.integers:
                values = [*WHOLE_EXTREMES, *(float(round(mark) + step) for mark in marks for step in (-1, 0, 1))]
            else:
                values = [
                    *EXTREMES,
                    *(math.nextafter(mark, to) for mark in marks for to in (-math.inf, mark, math.inf)),
                ]
            yield from filter(
                self.holds, ((*base[:index], x, *base[index + 1 :]) for x in sorted(values) if math.isfinite(x))
            )


def _zeros(test: Node, name: str) -> Sequence[float]:
    """The few zeros of least size that a scan finds."""
    with suppress(NoValue), balls.precision(BITS):
        if test.free == {name} and not tree.is_opaque(test, name):
            function = Calculus(BITS).function(test, (name,))
            signed = [
                (x, y) for x in grid(arb(-1e300), arb(1e300)) if type(y := function(x)) is arb and (y > 0 or y < 0)
            ]
            brackets = sorted(
                ((a, b) for (a, left), (b, right) in pairwise(signed) if left * right < 0),
                key=lambda ends: abs(ends[0]),
            )
            return [float(solve(function, *ends, BITS).mid()) for ends in brackets[:MOST_MARKS]]
    return []
