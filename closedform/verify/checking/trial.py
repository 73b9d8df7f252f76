"""The search of one chart of one problem: each probe is compared, and counted for what it is worth."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from closedform.formula.domain_charts import Point
from closedform.formula.errors import NoValue, Undecided
from closedform.formula.worker import OutOfTime, seconds_left, time_limit
from closedform.verify.checking.comparison import EQUAL, UNSIGNED, Comparison, Outcome, Precision, compare
from closedform.verify.checking.counterexamples import simplified
from closedform.verify.checking.opponent import Kind, Opponent, Probe
from closedform.verify.checking.tally import Tally, Values
from closedform.verify.checking.verdict import point_text

HOPELESS = 5  # Open points, with none decided, after which the search gives up.
MOST_UNDEFINED = 4  # Points that are reported.
MOST_SLOW = 2  # Extreme points that may run out of time before the rest are left.
EXTREME_SECONDS = 0.6
SIMPLIFYING_SECONDS = 2.0
# Three times the digits can cost thirty times as much, so a step that took longer than this is the last.
DEEPER_SECONDS = 0.1
HUNDREDS, FEW_DIGITS_FACTOR = 200, 4  # A claim between constants gets more patience, until it has that many digits.


class Trial:
    def __init__(self, opponent: Opponent, tally: Tally) -> None:
        self.opponent, self.problem, self.chart, self.tally = opponent, opponent.problem, opponent.chart, tally
        self.effort = opponent.effort
        self.decided = dict.fromkeys(Kind, 0)
        self.open: list[tuple[Kind, str]] = []  # The points that were not settled, with the reasons.
        self.undefined: list[str] = []  # Likewise the ordinary points without a value,
        self.hidden: list[str] = []  # and those at which too little was seen.
        self._seen: set[frozenset] = set()
        self._slow = 0

    @property
    def is_exhaustive(self) -> bool:
        whole = self.problem.domain.is_complete and self.chart.is_algebraic
        return whole and self.opponent.listed is not None and not self.problem.chosen and not self.problem.entries

    def run(self, probes: Iterable[Probe]) -> None:
        for probe in [] if self._is_over() else probes:
            key = frozenset(probe.point.items())
            if key not in self._seen or probe.kind is Kind.TOUCHING:
                self._seen.add(key)
                self._try(probe)
            if self._is_over():
                return

    def deepen(self) -> None:
        """Push one ordinary point, or a claim between constants, to many more digits."""
        probe, deep = next(self.opponent.ordinary()), self.effort.deep
        for wanted in (deep.wanted // 9, deep.wanted // 3, deep.wanted):
            started, precision = time.monotonic(), replace(deep, wanted=wanted)
            result = self._compared(probe.point, precision) if wanted > self.effort.precision.wanted else None
            if result and result.outcome is Outcome.FAILS:
                self._refute(probe, result, precision)
            elif result and result.outcome is Outcome.HOLDS and self.tally.decided == 1:
                self.tally.digits = max(self.tally.digits, result.digits)
            few = not self.chart.names and wanted < HUNDREDS
            if self.tally.failure or time.monotonic() - started > DEEPER_SECONDS * (FEW_DIGITS_FACTOR if few else 1):
                return

    def _is_over(self) -> bool:
        hopeless = not self.tally.decided and len(self.open) >= HOPELESS
        return bool(self.tally.failure) or hopeless or self._slow >= MOST_SLOW

    def _values(self, point: Point) -> Values | None:
        whole = self.chart.completed(point)
        return None if whole is None else self.problem.domain.exact(whole)

    def _compared(self, point: Point, precision: Precision) -> Comparison | None:
        """None for a point outside the domain."""
        try:
            at = self._values(point)
            return None if at is None else compare(self.problem.relation, at, precision)
        except NoValue as failure:
            return Comparison(Outcome.OPEN, failure.reason)

    def _try(self, probe: Probe) -> None:
        extreme = probe.kind in (Kind.EXTREME, Kind.FAR)
        precision = self.effort.extreme if extreme else self.effort.precision
        if probe.kind is Kind.LOWEST and self.effort.is_cheap:
            precision = replace(self.effort.deep, least=precision.least)
        try:
            with time_limit(EXTREME_SECONDS if probe.kind.is_remote else seconds_left() / (4 if probe.point else 1)):
                result = self._compared(probe.point, precision)
        except OutOfTime:
            if seconds_left() <= 0:
                raise
            self._slow += extreme
            result = Comparison(Outcome.OPEN, "a side takes too long to evaluate")
        if result:
            self._record(probe, result, precision)

    def _record(self, probe: Probe, result: Comparison, precision: Precision) -> None:
        if self.problem.has_sequence and result.outcome is Outcome.FAILS and UNSIGNED in (result.left, result.right):
            result = Comparison(
                Outcome.OPEN, "there is no limit over the reals, and one over the integers is not taken"
            )
        self.tally.exact &= result.rigorous
        if probe.kind is Kind.FAR and _is_estimated_gap(result):
            self.tally.add_doubt(self._placed(probe, f"{result.reason}, by an estimate that may be off at this scale"))
        elif result.outcome is Outcome.FAILS:
            self._refute(probe, result, precision)
        elif result.outcome is Outcome.HOLDS:
            self._count(probe, result)
        elif result.outcome is Outcome.UNDEFINED:
            self._note_undefined(probe, result)
        elif result.outcome is Outcome.SUSPECT and not probe.kind.is_remote:
            self.tally.add_doubt(self._placed(probe, result.reason))
        elif result.outcome is Outcome.HIDDEN and probe.kind is Kind.ORDINARY:
            self.hidden.append(self._placed(probe, result.reason))
        elif result.outcome is Outcome.OPEN and not probe.kind.is_remote:
            self.open.append((probe.kind, self._placed(probe, result.reason)))

    def _count(self, probe: Probe, result: Comparison) -> None:
        self.tally.decided += 1
        self.decided[probe.kind] += 1
        self.tally.tied |= result.tied and probe.kind is Kind.ORDINARY
        self.tally.digits = min(filter(None, (self.tally.digits, result.digits)), default=0)
        if probe.kind is Kind.TOUCHING and self.problem.sign in ("<", ">", "!="):
            near = {name: value.n(12) for name, value in (self._values(probe.point) or {}).items()}
            self.tally.add_doubt(f"the sides seem to meet near {point_text(near)}")

    def _note_undefined(self, probe: Probe, result: Comparison) -> None:
        if probe.kind is Kind.ORDINARY:
            self.undefined.append(self._placed(probe, result.reason))
        if (
            len(self.tally.undefined) < MOST_UNDEFINED
            and (point := self._named(probe.point)) not in self.tally.undefined
        ):
            self.tally.undefined.append(point)

    def _named(self, point: Point) -> Values:
        return {**self.problem.chosen, **(self._values(point) or {})}

    def _placed(self, probe: Probe, reason: str) -> str:
        with suppress(Undecided):
            return f"at {point_text(point)}, {reason}" if (point := self._named(probe.point)) else reason
        return reason

    def _refute(self, probe: Probe, failure: Comparison, precision: Precision) -> None:
        """Keep the counterexample, and then any simpler one that fails as plainly."""

        def fails(point: Point) -> bool:
            result = self._compared(point, precision)
            plain = result is not None and result.outcome is Outcome.FAILS and result.finite >= failure.finite
            return plain and result is not None and self._kept(replace(probe, point=point), result, precision)

        if self._kept(probe, failure, precision):
            with suppress(OutOfTime), time_limit(SIMPLIFYING_SECONDS):
                tries = self.effort.per_line // 2 + 4
                simplified(self.chart, probe.point, fails, tries, passes=1 + self.effort.is_cheap)

    def _kept(self, probe: Probe, failure: Comparison, precision: Precision) -> bool:
        if not self._is_fair(probe, failure):
            return False
        named = self._named(probe.point)
        for place, entry in self.problem.entries.items():
            result = compare(entry, named, precision)
            if result.outcome is Outcome.FAILS:
                failure = replace(result, reason=f"in entry {place}, {result.reason}")
                break
        self.tally.counterexample, self.tally.failure = named, failure
        return True

    def _is_fair(self, probe: Probe, failure: Comparison) -> bool:
        if self.problem.stand_ins and not failure.finite:
            return False  # A stand-in function need not be integrable.
        if probe.kind.is_remote and not failure.rigorous and (failure.reason == EQUAL or not failure.finite):
            return False  # At extreme scales, samples cannot tell a slow decay from none, nor a tiny gap from none.
        return self.chart.completed(probe.point, surely=True) is not None


def _is_estimated_gap(result: Comparison) -> bool:
    return result.outcome is Outcome.FAILS and result.finite and not result.rigorous and result.reason != EQUAL
