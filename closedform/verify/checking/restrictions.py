"""A missing condition: the widest simple one that leaves out the points where a claim fails."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations, islice
from random import Random

import sympy as sp
from sympy.core.relational import Relational

from closedform.formula.breaks import breaks
from closedform.formula.build import unevaluated
from closedform.formula.domain import constant
from closedform.formula.domain_charts import BITS, SIGNS, Constraint
from closedform.formula.domain_spans import generic, ordinary, simple
from closedform.formula.evaluate import Evaluator
from closedform.formula.lifting import to_sympy
from closedform.formula.lowering import lower
from closedform.verify.checking.assumptions import plain
from closedform.verify.checking.claim import Claim
from closedform.verify.checking.comparison import Outcome, compare
from closedform.verify.checking.effort import effort_for
from closedform.verify.checking.instances import Problem
from closedform.verify.checking.landmarks import landmarks
from closedform.verify.checking.tally import Tally, Values

ROUNDS = 5  # Each refuted guess adds a counterexample, which rules out more of the others.
MOST_VARIABLES = 5
NEAR_FAILURE = 10  # A bound that is not within this factor of any failure is true, but says nothing of where it fails.
STRICT = {sp.Le: sp.Lt, sp.Ge: sp.Gt}
THRESHOLDS = (*map(sp.Integer, (0, 1, -1, 2, -2, 3, 4, 5)), sp.S.Half, -sp.S.Half, sp.pi / 2, sp.pi, 2 * sp.pi)


def missing_condition(
    claim: Claim, problem: Problem, counterexample: Values, verify: Callable[[Claim], Tally]
) -> sp.Basic | None:
    """A condition under which the claim passes `verify`, if there is a simple one."""
    if problem.sign == "!=" and problem.domain.charts[0].integers:
        return None  # An equation in integers that has one solution often has more, beyond any search.
    holding, failing = _labelled(problem)
    failing.append(counterexample)
    candidates = list(dict.fromkeys(_candidates(problem))) if holding else []
    for _ in range(ROUNDS):
        candidates = [each for each in candidates if not any(_admits(each, point) for point in failing)]
        kept = {each: sum(_admits(each, point) for point in holding) for each in candidates}
        kept = {each: count * _is_near_a_failure(each, failing) for each, count in kept.items()}
        if not any(kept.values()):
            return None
        best = _widest([each for each in candidates if kept[each] == max(kept.values())])
        tally = verify(replace(claim, relations=(*claim.relations, *(best if isinstance(best, sp.Tuple) else [best]))))
        if tally.passes:
            return _without_undefined_end(best, tally.undefined)
        candidates.remove(best)
        failing += [tally.counterexample] * bool(tally.failure)
    return None


def _is_near_a_failure(condition: sp.Basic, failing: list[Values]) -> bool:
    if isinstance(condition, sp.Tuple):
        return all(_is_near_a_failure(part, failing) for part in condition)
    quantity, bound = condition.args
    if not bound.is_number or bound == 0:
        return True
    size = unevaluated(sp.Abs, [quantity])
    window = sp.Tuple(
        unevaluated(sp.Ge, [size, abs(bound) / NEAR_FAILURE]), unevaluated(sp.Le, [size, abs(bound) * NEAR_FAILURE])
    )
    return any(_admits(window, point) for point in failing)


def _without_undefined_end(condition: sp.Basic, undefined: list[Values]) -> sp.Basic:
    """s < 1 and not s <= 1, if a side has no value at 1."""
    if condition.func not in STRICT:
        return condition
    strict = unevaluated(STRICT[condition.func], condition.args)
    return condition if all(_admits(strict, point) for point in undefined) else strict


def _labelled(problem: Problem) -> tuple[list[Values], list[Values]]:
    """Points at which the claim holds, and points at which it fails. It must hold at an ordinary one."""
    effort, rng = effort_for(*problem.sides(problem.domain.charts[0])), Random(2)
    draws = [ordinary] * effort.ordinary + [simple] * (effort.simple // 2) + [generic(2)] * (effort.mixed // 3)
    points = [problem.domain.sample(rng, draw) for draw in draws]
    outcomes = [compare(problem.relation, point, effort.precision).outcome for point in points]
    holding, failing = (
        [p for p, outcome in zip(points, outcomes, strict=True) if outcome is kind]
        for kind in (Outcome.HOLDS, Outcome.FAILS)
    )
    everywhere = all(
        outcome is not Outcome.HOLDS for outcome, draw in zip(outcomes, draws, strict=True) if draw is not simple
    )
    return [] if everywhere else holding, failing


def _admits(condition: sp.Basic, point: Values) -> bool:
    if isinstance(condition, sp.Tuple):
        return all(_admits(part, point) for part in condition)
    gap = lower(condition.args[0], point) - lower(condition.args[1], point)
    return Constraint(gap, frozenset(SIGNS[condition.rel_op])).holds(Evaluator(BITS))


def _widest(conditions: list[sp.Basic]) -> sp.Basic:
    """Of conditions that the points do not tell apart: the first, or a wider bound on the same quantity."""
    best = conditions[0]
    for other in conditions:
        best = other if _is_wider(other, best) else best
    return best


def _is_wider(first: sp.Basic, second: sp.Basic) -> bool:
    if not all(isinstance(each, Relational) and each.args[1].is_number for each in (first, second)):
        return False
    alike = first.args[0] == second.args[0] and first.rel_op[0] == second.rel_op[0] != "!"
    return alike and _admits(unevaluated(first.func, [second.args[1], first.args[1]]), {})


def _candidates(problem: Problem) -> Iterator[sp.Basic]:
    variables = [sp.Symbol(name) for name in problem.domain.names[:MOST_VARIABLES]]
    for x in variables:
        values = list(dict.fromkeys([*THRESHOLDS, *_landmark_values(problem, x.name)]))
        yield from (each for value in values for each in _bounds(x, value))
        yield from (unevaluated(sp.Ne, [x, value]) for value in values)
        yield from (each for value in values if value > 0 for each in _bounds(unevaluated(sp.Abs, [x]), value))
    for x, y in combinations(variables, 2):
        yield from (*_bounds(x, y), unevaluated(sp.Ne, [x, y]))
        for joint, value in ((x * y, 0), (x * y, 1), (x * y, -1), (x + y, 0), (x + y, 1)):
            yield from _bounds(joint, sp.Integer(value))
    for test in _break_tests(problem):
        yield from _bounds(test, sp.S.Zero)
    for kind in (sp.Ge, sp.Gt) if len(variables) > 1 else ():
        yield sp.Tuple(*(unevaluated(kind, [x, sp.S.Zero]) for x in variables))
    for x in variables:
        for high in (sp.S.One, sp.pi / 2, sp.pi, 2 * sp.pi):
            for kind in (sp.Le, sp.Lt):
                yield sp.Tuple(unevaluated(kind, [sp.S.Zero, x]), unevaluated(kind, [x, high]))


def _bounds(quantity: sp.Expr, value: sp.Expr) -> list[sp.Basic]:
    return [unevaluated(kind, [quantity, value]) for kind in (sp.Ge, sp.Gt, sp.Le, sp.Lt)]


def _landmark_values(problem: Problem, name: str) -> list[sp.Expr]:
    chart = problem.domain.charts[0]
    if name not in chart.names:
        return []
    marks = landmarks(problem.sides(chart), name, chart.line({}, name), chart.evaluator)
    return [constant(mark.value) for mark in islice(marks, 6) if mark.is_named]


def _break_tests(problem: Problem) -> list[sp.Expr]:
    names = set(problem.domain.names)
    tests = [each.test for side in problem.relation.args for each in breaks(lower(side))]
    forms = [to_sympy(test) for test in tests if len(test.free) > 1 and test.free <= names and not test.risky]
    return [plain(form) for form in forms[:4] if form is not None]
