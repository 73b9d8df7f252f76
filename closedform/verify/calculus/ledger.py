"""Branch and bound for integrals and sums: always refine the piece that could hold the most."""

import heapq
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import count
from typing import Protocol

from flint import acb, arb

from closedform.formula import balls
from closedform.formula.balls import Ball
from closedform.formula.errors import Divergent, Undecided
from closedform.formula.evaluate import Evaluator

GUARD_BITS = 16  # Working precision beyond the goal, for rounding errors.
# The work is hopeless when this many pieces have been split in vain, beyond what the successes have earned.
PATIENCE = 600
SPLITS_EARNED = 3
MOST_PIECES = 6000  # More than this many, other than at jumps, means that the bounds are too loose to use.


class Stuck(Undecided):
    """This way of bounding errors does not work here."""


class Piece(Protocol):
    def bound(self) -> arb:
        """An upper bound on the modulus of what it adds, which may be infinite."""

    def refine(self) -> None:
        """Settle it, or push smaller pieces."""


class Ledger:
    """With `sampled`, errors are estimated from samples where they would otherwise be bounded."""

    def __init__(self, evaluator: Evaluator, variant: int, sampled: bool) -> None:
        self.evaluator, self.variant, self.sampled = evaluator, variant, sampled
        self.goal = evaluator.bits - GUARD_BITS
        self.unit = arb(2) ** -self.goal
        self.total: Ball = arb(0)
        self.error, self.scale = arb(0), arb(0)
        self.splits, self.settled, self.allowance = 0, 0, MOST_PIECES
        self.divergences: list[Divergent] = []
        self._pieces: list[tuple[arb, int, arb, Piece]] = []
        self._next_up: list[tuple[arb, int, arb, Piece]] = []
        self._serial = count()
        self._deferred: Counter[Hashable] = Counter()
        self._actions: dict[Hashable, Callable[[int], None]] = {}

    def tolerance(self, size: arb | None = None) -> arb:
        """The error allowed in one piece, of about this size."""
        return (self.scale if size is None or size < self.scale else size) * self.unit

    def push(self, *pieces: Piece, next_up: bool = False, hints: Sequence[arb] = ()) -> None:
        """Where bounds are useless, the `hints` from samples set the order. Only a bound lets a piece be dropped."""
        bounds = [piece.bound().mid() for piece in pieces]
        order = [min(pair) for pair in zip(bounds, hints or bounds, strict=True)]
        entries = [
            (-rank, next(self._serial), bound, piece) for rank, bound, piece in zip(order, bounds, pieces, strict=True)
        ]
        if next_up and all(bound.is_finite() for bound in bounds):
            self._next_up += sorted(entries, reverse=True)
        else:
            for entry in entries:
                heapq.heappush(self._pieces, entry)

    def settle(self, value: Ball, error: arb, size: arb | None = None) -> None:
        self.settled += 1
        self.total += value
        self.error += error
        if size is not None and size > self.scale:
            self.scale = size.mid()

    def defer(self, key: Hashable, sign: int, action: Callable[[int], None]) -> None:
        """Work that neighbouring pieces ask for with opposite signs: it is done at the end, if it has not cancelled."""
        self._deferred[key] += sign
        self._actions[key] = action

    def close(self, real: bool) -> Ball:
        """Refine until what is left is negligible. If the formula has only `real` constants, an imaginary part that is
        all error came from our own contours, and that error is moved to the real part."""
        try:
            self._work()
            for key, sign in self._deferred.items():
                if sign:
                    self._actions[key](sign)
            self._work()
        except Undecided:
            if not self.divergences:
                raise
            raise Divergent(self.divergences[0].reason) from None
        if self.divergences:
            signs = {each.sign for each in self.divergences}
            reasons = dict.fromkeys(each.reason for each in self.divergences[:3])
            raise Divergent("; ".join(reasons), signs.pop() if len(signs) == 1 else 0)
        error = arb(0, self.error.abs_upper())
        value = self.total + (error if real and type(self.total) is arb else acb(error, error))
        return value.real + arb(0, balls.size(value.imag)) if real and value.imag.contains(0) else value

    def _work(self) -> None:
        while self._next_up or self._pieces:
            *_, bound, piece = self._next_up.pop() if self._next_up else heapq.heappop(self._pieces)
            if bound <= self.tolerance() or (self.divergences and bound.is_finite()):
                self.error += bound
            elif self.splits - SPLITS_EARNED * self.settled > PATIENCE + self.goal or self.settled > self.allowance:
                raise Stuck("the range could not be cut into pieces that are smooth enough")
            else:
                piece.refine()
