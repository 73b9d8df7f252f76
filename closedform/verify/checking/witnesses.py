"""A few points at which candidate repairs are tried cheaply, before the best are checked in full."""

from collections.abc import Mapping
from contextlib import suppress
from random import Random

import sympy as sp
from sympy.core.relational import Relational

from closedform.formula import balls
from closedform.formula.balls import Ball
from closedform.formula.errors import InputError, NoValue
from closedform.formula.lowering import lower
from closedform.formula.worker import OutOfTime, seconds_left, time_limit
from closedform.verify.calculus import Calculus, untangled
from closedform.verify.calculus.enclosure import working_bits
from closedform.verify.checking.claim import Claim
from closedform.verify.checking.instances import Problem, problems
from closedform.verify.checking.matrices import grid
from closedform.verify.checking.scope import Scope
from closedform.verify.checking.unrolling import NeedsSize, Unroller

DIGITS = 16
VALUE_SECONDS = 0.5


class Witness:
    """One point. Its evaluator remembers the integrals that candidates share."""

    def __init__(self, claim: Claim, point: Mapping[str, sp.Basic], sizes: Mapping[str, sp.Basic]) -> None:
        self.claim, self.point = claim, {name: value for name, value in point.items() if name not in sizes}
        self.sizes = {name: int(size) for name, size in sizes.items()}
        self.evaluator = Calculus(working_bits(DIGITS))

    def values(self, side: sp.Basic) -> list[Ball] | None:
        """The entries of a side as written, or None if one has no value."""
        try:
            with suppress(NoValue, NeedsSize, InputError), time_limit(VALUE_SECONDS):
                rows = grid(Unroller(self.sizes, self.claim.matrices).value(self.claim.written_out(side))).rows
                found = [self.evaluator.value(untangled(lower(entry, self.point))) for row in rows for entry in row]
                return found if all(value.is_finite() for value in found) else None
        except OutOfTime:
            if seconds_left() <= 0:
                raise
        return None

    def agrees(self, step: Relational) -> bool:
        """Whether the sides of an equation are equal here."""
        left = self.values(step.args[0])
        right = left and self.values(step.args[1])
        if not left or not right or len(left) != len(right):
            return False
        with balls.precision(self.evaluator.bits):
            return all(
                balls.has_zero(a - b) or abs(a - b) < abs(a) * 10.0 ** (4 - DIGITS)
                for a, b in zip(left, right, strict=True)
            )


def witnesses(claim: Claim, scope: Scope, counterexample: Mapping[str, sp.Basic]) -> list[Witness]:
    """An ordinary point, which rules out most candidates, and the counterexample."""
    typical = problems(scope)[:2][-1]
    point = typical.domain.sample(Random(1))
    found = [Witness(claim, point, typical.chosen)] if point or typical.chosen else []
    sizes = {name: value for name, value in counterexample.items() if typical.chosen and _is_size(name, typical)}
    return [*found, Witness(claim, counterexample, sizes)]


def _is_size(name: str, problem: Problem) -> bool:
    return any(
        name.partition("[")[0] == size.partition("[")[0] and ("[" in name) == ("[" in size) for size in problem.chosen
    )
