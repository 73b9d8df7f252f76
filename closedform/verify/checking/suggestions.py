"""What a refuted claim should have been. A repair is offered only after it has passed the search itself."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import sympy as sp
from sympy.core.relational import Relational

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.build import unevaluated
from closedform.formula.domain import constant
from closedform.formula.domain_numbers import closed_forms
from closedform.formula.errors import InputError, Undecided
from closedform.formula.inert import Expectation
from closedform.formula.printing import text
from closedform.formula.worker import time_limit
from closedform.verify.checking.binding import contains, free, nested, nodes
from closedform.verify.checking.claim import Claim
from closedform.verify.checking.instances import problems
from closedform.verify.checking.mutations import Edit, edits, opposite, scaled
from closedform.verify.checking.restrictions import STRICT, missing_condition
from closedform.verify.checking.scope import Scope, scope_of
from closedform.verify.checking.search import LATER_STAGES, search
from closedform.verify.checking.tally import Tally, Values
from closedform.verify.checking.witnesses import Witness, witnesses

MOST_EDITS = 300  # Of a closed side.
MOST_DEAR_EDITS = 16  # Of a side with an integral, an infinite sum or a limit.
MOST_CHECKS = 3
MOST_PLACES = 60
CHANGE_SIGN = "change the sign"
SIDE_NAMES = ("left", "right")
_WEAK = {strict: weak for weak, strict in STRICT.items()}
_REVERSED = {sp.Lt: sp.Gt, sp.Gt: sp.Lt, sp.Le: sp.Ge, sp.Ge: sp.Le}


@dataclass(frozen=True)
class Repair:
    words: str
    claim: str
    where: tuple[str, ...] = ()


def repair(claim: Claim, index: int, counterexample: Values) -> Repair | None:
    """A checked repair of one step, if a common slip explains its failure."""
    step, scope = claim.steps[index], scope_of(claim, claim.steps[index])
    if problems(scope)[0].stand_ins:
        return None
    points = witnesses(claim, scope, counterexample)
    holds_elsewhere = isinstance(step, sp.Eq) and len(points) > 1 and points[0].agrees(step)
    changes = (
        _other_relations(step)
        if not isinstance(step, sp.Eq)
        else []
        if holds_elsewhere
        else _equations(claim, step, points)
    )
    for words, changed in islice(changes, MOST_CHECKS):
        if _verified(claim.with_step(index, changed), index).passes:
            return Repair(f"{words}: {text(changed)}", text(changed))
    return _restricted(claim, index, scope, counterexample)


def _verified(claim: Claim, index: int) -> Tally:
    with suppress(InputError, Undecided):
        scope = scope_of(claim, claim.steps[index])
        tally = search(scope)
        for stage, seconds in LATER_STAGES:
            with time_limit(seconds):
                tally = stage(scope, tally) if tally.passes and not tally.finished else tally
        tally.add_doubt("the time ran out" if tally.cut_short else "")
        return tally
    return Tally(doubt="the repaired claim makes no sense")


def _restricted(claim: Claim, index: int, scope: Scope, counterexample: Values) -> Repair | None:
    problem = problems(scope)[0]
    if problem.chosen or problem.entries or not problem.domain.names or scope.complexes & set(problem.domain.names):
        return None
    condition = missing_condition(claim, problem, counterexample, lambda narrowed: _verified(narrowed, index))
    if condition is None:
        return None
    where = tuple(map(text, condition if isinstance(condition, sp.Tuple) else [condition]))
    return Repair(f"holds for {' and '.join(where)}", text(claim.steps[index]), where)


def _other_relations(step: Relational) -> Iterator[Edit]:
    if step.func in _WEAK:
        yield "allow equality", unevaluated(_WEAK[step.func], step.args)
    if step.func in _REVERSED:
        yield "reverse the inequality", unevaluated(_REVERSED[step.func], step.args)
        yield from _looser_bounds(step)


def _looser_bounds(step: Relational) -> Iterator[Edit]:
    """A decimal bound that was rounded the wrong way, moved by one in its last place."""
    for side, bound in enumerate(step.args):
        places = next((k for k in range(2, MOST_PLACES) if bound.is_Rational and 10**k % bound.q == 0), 0)
        if places and 10 % bound.q:
            moved = bound + sp.Rational(1 if bound is step.gts else -1, 10**places)
            sides = [moved, step.args[1]] if side == 0 else [step.args[0], moved]
            yield "round the bound the other way", unevaluated(step.func, sides)


def _equations(claim: Claim, step: Relational, points: list[Witness]) -> Iterator[Edit]:
    """Changed equations that hold at the witnesses. The side that is a closed form is suspected first."""
    dear = [_is_dear(claim.written_out(side)) for side in step.args]
    order = sorted((1, 0), key=dear.__getitem__)
    names = free(nested(step))
    variables = [node for node in nodes(step) if node in names]
    for side, (words, new) in _candidates(step, order, dear, variables, points):
        changed = unevaluated(sp.Eq, [new, step.args[1]] if side == 0 else [step.args[0], new])
        if changed.args[0] != changed.args[1] and all(point.agrees(changed) for point in points):
            yield f"on the {SIDE_NAMES[side]}, {words}", changed


def _candidates(
    step: Relational, order: list[int], dear: list[bool], variables: list[sp.Basic], points: list[Witness]
) -> Iterator[tuple[int, Edit]]:
    """Between constants some factor always fits, so there it comes after the slips in the formula itself."""
    constants = [(order[0], edit) for edit in _constants(step, order[0], points[0])]
    yield from constants if len(points) > 1 else [each for each in constants if each[1][0] == CHANGE_SIGN]
    for side in order:
        if step.args[1 - side] != 0 or not dear[side]:  # Many changes make an integral vanish, by symmetry.
            most = MOST_DEAR_EDITS if dear[side] else MOST_EDITS
            yield from ((side, edit) for edit in islice(edits(step.args[side], variables), most))
        yield from constants if len(points) == 1 and side == order[0] else ()


def _is_dear(side: sp.Basic) -> bool:
    return contains(side, sp.Integral, sp.Limit, Expectation) or any(
        isinstance(node, sp.Sum | sp.Product) and node.has(sp.oo) for node in nodes(side)
    )


def _constants(step: Relational, side: int, point: Witness) -> Iterator[Edit]:
    """The side times, or plus, the constant that would close the gap at one point."""
    printed, (mine, theirs) = step.args[side], (point.values(step.args[which]) or [] for which in (side, 1 - side))
    with balls.precision(point.evaluator.bits):
        gaps = [(b / a, b - a) for a, b in zip(mine, theirs, strict=False) if not balls.has_zero(a - b)]
    for ratio, difference in gaps[:1]:
        for factor in _recognised(ratio):
            yield (
                (CHANGE_SIGN, opposite(printed))
                if factor == -1
                else (f"multiply by {text(factor)}", scaled(printed, factor))
            )
        for term in _recognised(difference):
            words = f"subtract {text(-term)}" if term.is_negative else f"add {text(term)}"
            yield words, unevaluated(sp.Add, [*sp.Add.make_args(printed)[printed == 0 :], term])


def _recognised(value: Ball) -> list[sp.Expr]:
    forms = closed_forms(float(value.real.mid())) if value.is_finite() else []
    return [constant(form) for form in islice(forms, 1) if form is not tree.ZERO]
