"""The set of points that satisfy some conditions, and exact points drawn from it. Use it inside a worker."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from random import Random

import sympy as sp
from flint import arb
from gmpy2 import mpq
from sympy.core.relational import Relational

from closedform.formula import balls, printing, special, tree
from closedform.formula.build import unevaluated
from closedform.formula.domain_charts import NOT_REAL, SIGNS, Chart, Constraint, Evaluators, Point
from closedform.formula.domain_descent import Place, nelder_mead
from closedform.formula.domain_numbers import simplest_between
from closedform.formula.domain_spans import Draw, generic, ordinary, simple, simplest
from closedform.formula.domain_zeros import solutions, total_function
from closedform.formula.errors import InputError, Undecided
from closedform.formula.evaluate import Evaluator
from closedform.formula.lifting import to_sympy
from closedform.formula.lowering import lower
from closedform.formula.names import walk
from closedform.formula.tree import Node, Op

MOST_CHARTS = 16
FIRST_POINT_TRIES = 12
DESCENTS = 4
DESCENT_STEPS = 400

_OPPOSITE = {"<": ">=", "<=": ">", "==": "!=", "!=": "==", ">=": "<", ">": "<="}
_DRAWS = (ordinary, ordinary, simplest, generic(0.5, -2.5), simple, generic(3), generic(8))


class EmptyDomain(InputError):
    """No point satisfies the conditions."""


class Domain:
    """Real, integer or complex variables under conditions. It has a point, or it raises `EmptyDomain` or `Undecided`.

    >>> x, y = sp.symbols("x y")
    >>> point = Domain(["x", "y"], [x > 0, y > 0, sp.Eq(x + y, 1)]).sample(Random(0))
    >>> point["x"] + point["y"], point["x"] > 0, point["y"] > 0
    (1, True, True)
    """

    def __init__(
        self,
        names: Sequence[str],
        relations: Sequence[sp.Basic],
        integers: Iterable[str] = (),
        complexes: Iterable[str] = (),
        evaluators: Evaluators = Evaluator,
    ) -> None:
        self.names, self._relations = tuple(names), tuple(relations)
        parts = {name: sp.symbols([f"re.{name}", f"im.{name}"]) for name in names if name in set(complexes)}
        self._split = {name: re + sp.I * im for name, (re, im) in parts.items()}
        real = tuple(str(part) for name in names for part in parts.get(name, [name]))
        solved = {name: lower(value) for name, value in self._split.items()}
        cases = [Chart(real, solved, case, case, frozenset(integers), evaluators) for case in self._cases()]
        charts = [chart for case in cases for chart in islice(case.eliminated(), MOST_CHARTS)]
        self.charts = [chart for chart in charts[: 4 * MOST_CHARTS] if _inhabited(chart)][:MOST_CHARTS]
        # Otherwise a part of the domain may have been left out, so what holds on the charts is no proof.
        self.is_complete = len(self.charts) == len(charts) < MOST_CHARTS
        if not self.charts:
            raise self._without_points(cases)

    def lowered(self, expr: sp.Basic, chart: Chart) -> Node:
        """The formula as a tree in the chart's free variables."""
        return tree.substitute(lower(expr, self._split), chart.solved)

    def exact(self, whole: Point) -> dict[str, sp.Expr]:
        """A completed point of a chart, as SymPy constants."""
        return {name: constant(whole[name]) for name in self.names}

    def sample(self, rng: Random, draw: Draw = ordinary) -> dict[str, sp.Expr]:
        """A point of the domain, from each name to its exact value."""
        chart = rng.choice(self.charts)
        return self.exact(chart.completed(chart.sample(rng, draw) or chart.found[0]) or {})

    def _cases(self) -> list[tuple[Constraint, ...]]:
        """The conditions as alternatives, each a set of constraints: all of them, or a seeded choice of very many."""
        options = [self._alternatives(relation, True) for relation in self._relations]
        rng = Random(0)
        few = math.prod(map(len, options)) <= 4 * MOST_CHARTS
        chosen = product(*options) if few else ([*map(rng.choice, options)] for _ in range(4 * MOST_CHARTS))
        return [tuple(dict.fromkeys(each for part in case for each in part)) for case in chosen]

    def _alternatives(self, condition: sp.Basic, holds: bool) -> list[tuple[Constraint, ...]]:
        if isinstance(condition, Relational):
            return self._compared(
                condition.lhs, condition.rhs, condition.rel_op if holds else _OPPOSITE[condition.rel_op]
            )
        if isinstance(condition, sp.Not):
            return self._alternatives(condition.args[0], not holds)
        if condition in (sp.true, sp.false):
            return [()] if bool(condition) == holds else []
        if not isinstance(condition, sp.And | sp.Or | sp.Tuple):
            raise InputError(f"{printing.text(condition)} is not a condition, such as x > 0.")
        parts = [self._alternatives(arg, holds) for arg in condition.args]
        if isinstance(condition, sp.Or) == holds:
            return [case for part in parts for case in part]
        return [sum(case, ()) for case in islice(product(*parts), 4 * MOST_CHARTS)]

    def _compared(self, left: sp.Expr, right: sp.Expr, sign: str) -> list[tuple[Constraint, ...]]:
        if sign == "==" and (branches := self._complex_branches(left, right)):
            return branches
        if sign == "!=" and isinstance(left, sp.floor) and left.args[0] == right and self._split:
            return self._not_whole(lower(right, self._split))
        sides = [lower(side, self._split) for side in (left, right)]
        first, second = ({tree.INFINITY: 1, tree.MINUS_INFINITY: -1}.get(side, 0) for side in sides)
        if (first or second) and not any(part.op in tree.BINDERS for side in sides for part in tree.subtrees(side)):
            return [()] if (first > second) - (first < second) in SIGNS[sign] else []
        real = () if sign in ("==", "!=") else (*self._being_real(left), *self._being_real(right))
        return [(*real, Constraint(_in_parts(sides[0] - sides[1]), frozenset(SIGNS[sign])))]

    def _not_whole(self, number: Node) -> list[tuple[Constraint, ...]]:
        """floor(z) != z, which also holds off the real line, where floor has no value."""
        re, im = (_in_parts(tree.call(part, number)) for part in (tree.RE, tree.IM))
        fractional = (Constraint(re - tree.call(tree.FLOOR, re), frozenset({1})),)
        return [fractional, (Constraint(im, frozenset({-1, 1})),)] if im.free else [fractional]

    def _being_real(self, side: sp.Expr) -> tuple[Constraint, ...]:
        """The equation that makes a side real, if it is linear in complex variables. Drawing would never meet it."""
        part = _in_parts(tree.call(tree.IM, lower(side, self._split))) if self._split else tree.ZERO
        return (Constraint(part, frozenset({0})),) if part.free and part.data is not tree.IM else ()

    def _complex_branches(self, left: sp.Expr, right: sp.Expr) -> list[tuple[Constraint, ...]]:
        """An equation that is rational in a complex variable fixes both of its parts, on each root."""
        branches: list[tuple[Constraint, ...]] = []
        for name, value in self._split.items():
            others = {other: parts for other, parts in self._split.items() if other != name}
            if any(
                node.has(sp.Symbol(name)) for side in (left, right) for node in walk(side) if not _is_rational(node)
            ):
                continue
            for root in solutions(lower(left, others) - lower(right, others), name) or ():
                gaps = (tree.call(part, root) - _in_parts(tree.call(part, lower(value))) for part in (tree.RE, tree.IM))
                branches.append(tuple(Constraint(gap, frozenset({0})) for gap in gaps))
        return branches

    def _without_points(self, cases: list[Chart]) -> Exception:
        conditions = ", ".join(map(printing.text, self._relations))
        if any(_is_hard(each, case.integers) for case in cases for each in case.constraints):
            return Undecided(f"no point was found that satisfies {conditions}")
        return EmptyDomain(f"The conditions look contradictory: no point was found that satisfies {conditions}.")


def _is_rational(node: sp.Basic) -> bool:
    return node.is_Atom or node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer)


def _in_parts(node: Node) -> Node:
    """re, im and Abs of a complex variable in terms of its real and imaginary parts, which algebra can solve for."""
    if not node.free or node.op in tree.BINDERS or not node.args:
        return node
    args = [_in_parts(arg) for arg in node.args]
    if node.data in (tree.RE, tree.IM, tree.ABS) and not args[0].real:
        re = tree.substitute(args[0], {name: tree.ZERO for name in args[0].free if name.startswith("im.")})
        im = (args[0] - re) / tree.IMAGINARY_UNIT
        if re.real and im.real:
            return re if node.data is tree.RE else im if node.data is tree.IM else (re * re + im * im) ** tree.HALF
    return tree.rebuild(node, args)


def _is_hard(constraint: Constraint, integers: frozenset[str]) -> bool:
    """Whether finding no point is weak evidence that there is none."""
    parts = tree.subtrees(constraint.gap)
    linear = constraint.gap.op is Op.ADD and all(arg.op is Op.VARIABLE for arg in constraint.gap.args)
    diophantine = constraint.is_equation and not linear and len(constraint.gap.free & integers) > 1
    in_the_plane = constraint.is_equation and any(name.startswith("im.") for name in constraint.gap.free)
    return diophantine or in_the_plane or not constraint.is_smooth or any(part.op in tree.BINDERS for part in parts)


def constant(node: Node) -> sp.Expr:
    """A coordinate of a point as a SymPy constant."""
    if node.data is tree.FLOOR:  # SymPy would write out every digit.
        return unevaluated(sp.floor, [constant(node.args[0])])
    roots = [part for part in tree.subtrees(node) if part.op is Op.ROOT]
    if node in roots:
        variable = sp.Symbol(node.data, real=True)
        return special.Root(constant(node.args[0]), (variable, *map(constant, node.args[1:])))
    if roots and node.op in (Op.ADD, Op.MUL):
        pair, head = (sp.Mul, sp.Add) if node.op is Op.ADD else (sp.Pow, sp.Mul)
        terms = [unevaluated(pair, [constant(arg), constant(tree.number(weight))]) for arg, weight in node.terms()]
        return unevaluated(head, [*terms, constant(tree.number(node.data))] if node.data else terms)
    if (value := to_sympy(node)) is None:
        raise Undecided("a point of the domain has no exact form")
    return value


def _inhabited(chart: Chart) -> bool:
    """Find the chart's first point, and a few ordinary ones beside it."""
    rng = Random(0)
    for point in _first_points(chart, rng):
        if point is not None and chart.completed(point, surely=True) is not None:
            chart.found.append(point)
            for _ in range(2 * chart.is_coupled):
                chart.found[-1] = chart.sample(rng, ordinary) or chart.found[-1]
                chart.found.append(chart.found[-1])
            return True
    return False


def _first_points(chart: Chart, rng: Random) -> Iterator[Point | None]:
    if all(chart.line({}, name) for name in chart.names):
        for _ in range(FIRST_POINT_TRIES if chart.names else 1):
            yield from (chart.drawn(rng, draw) for draw in _DRAWS)
        for _ in range(DESCENTS if chart.names else 0):
            yield from _descended(chart, rng)


def _descended(chart: Chart, rng: Random) -> Iterator[Point | None]:
    """Points near the least violation of the constraints, for a domain too small or far off to hit by drawing."""
    ordered = [each for each in chart.constraints if NOT_REAL not in each.signs and len(each.signs) < 3]
    gaps = [(total_function(each.gap, chart.names, chart.evaluator), each.signs) for each in ordered]

    def violation(place: Place) -> float:
        values = [(float(gap(*map(arb, place)).real), signs) for gap, signs in gaps]
        misses = [abs(value) if signs == {0} else -value if 1 in signs else value for value, signs in values]
        if any(map(math.isnan, misses)):
            return math.inf
        return sum(miss for miss in misses if miss > 0) or max(misses, default=-1)

    with balls.precision(chart.evaluator.bits):
        place: Place = tuple(rng.gauss(0, 3) for _ in chart.names)
        for step in (10, 1, 0.01):
            place = nelder_mead(violation, place, step, DESCENT_STEPS)
    for digits in (0, 1, 2, 4, 8, 14):
        with suppress(OverflowError, ValueError):  # The descent ran off to infinity.
            point = {
                name: rounded(mpq(x), 0 if name in chart.integers else digits)
                for name, x in zip(chart.names, place, strict=True)
            }
            yield point
            yield chart.drawn(rng, ordinary, start=point)


def rounded(value: mpq, digits: int) -> Node:
    """The simplest rational within half a unit of that decimal place."""
    room = mpq(1, 2 * 10**digits)
    return tree.number(simplest_between(value - room, value + room) if digits else round(value))
