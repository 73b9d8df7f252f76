"""Trying a step of a claim at its opponent's points, and keeping count of what they show."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import sympy as sp

from closedform.formula import tree
from closedform.formula.domain_charts import Point
from closedform.formula.domain_numbers import height, simplest_between
from closedform.formula.errors import NoValue, Undecided
from closedform.formula.worker import OutOfTime, seconds_left, time_limit
from closedform.verify.checking.comparison import Comparison, Outcome, Precision, compare
from closedform.verify.checking.effort import CONSTANTS, NESTED, effort_for
from closedform.verify.checking.instances import problems
from closedform.verify.checking.opponent import Kind, Opponent, Probe
from closedform.verify.checking.scope import Scope
from closedform.verify.checking.verdict import point_text

FEWEST_POINTS = 3  # Ordinary ones that a verified claim needs, unless its domain has fewer.
OPEN_SHARE = 0.12  # Of the ordinary and special points. More could hide a whole region where the claim fails.
HOPELESS = 5  # Open points, with none decided, after which the search gives up.
MOST_UNDEFINED = 4  # Points that are reported.
HANDING_BACK = 0.1  # The share of the time that is kept for returning what was found.
HARD_POINT_SECONDS = 1.0  # For each point that the verdict can do without.
DEEP_SECONDS = 8.0
SIMPLIFYING_SECONDS = 2.0

Values = dict[str, sp.Basic]


@dataclass
class Tally:
    """What the points so far have shown."""

    failure: Comparison | None = None
    counterexample: Values = field(default_factory=dict)
    doubt: str = ""  # Why the claim cannot be verified, if there is such a reason.
    decided: int = 0
    digits: int = 0
    open: list[str] = field(default_factory=list)
    undefined: list[Values] = field(default_factory=list)
    exact: bool = False  # Every point of the domain was tried, and settled by rigorous bounds.
    has_far_points: bool = False


def search(scope: Scope, thorough: bool = True) -> Tally:
    """Try all but the far points."""
    tally = Tally()
    try:
        with time_limit(seconds_left() * (1 - HANDING_BACK)):
            _search(scope, tally, thorough)
    except Undecided as failure:
        tally.doubt = tally.doubt or failure.reason
    except OutOfTime:
        tally.doubt = tally.doubt or "the time ran out"
    return tally


def search_far(scope: Scope, tally: Tally) -> Tally:
    """Go on to extreme scales, where an evaluation can take so long that the worker is lost."""
    with suppress(OutOfTime), time_limit(seconds_left() * (1 - HANDING_BACK)):
        _in_turn(_trials(scope, tally), Opponent.far)
    return tally


def _search(scope: Scope, tally: Tally, thorough: bool) -> None:
    trials = _trials(scope, tally)
    tally.exact = all(trial.is_exhaustive for trial in trials)
    tally.has_far_points = any(trial.opponent.listed is None and trial.opponent.effort.far_decades for trial in trials)
    for stage in (Opponent.ordinary, Opponent.special):
        _in_turn(trials, stage)
    tally.doubt = tally.doubt or _lack_of_evidence(trials, tally)
    with suppress(OutOfTime) if not trials[0].opponent.effort.is_cheap else suppress():
        _in_turn(trials if thorough and tally.decided else [], Opponent.hostile)
    if not tally.failure and not tally.doubt and thorough:
        trials[0].deepen()


def _trials(scope: Scope, tally: Tally) -> list["Trial"]:
    charts = [(problem, chart) for problem in problems(scope) for chart in problem.domain.charts]
    efforts = [
        effort_for(*(problem.domain.lowered(side, chart) for side in (problem.left, problem.right)))
        for problem, chart in charts
    ]
    return [
        Trial(
            Opponent(*place, effort.shared(len(charts)), seed),
            tally,
            CONSTANTS[effort] if len(charts) == 1 else effort.deep,
        )
        for seed, (place, effort) in enumerate(zip(charts, efforts, strict=True))
    ]


def _in_turn(trials: list["Trial"], stage: Callable[[Opponent], Iterator[Probe]]) -> None:
    for trial in trials:
        trial.run(stage(trial.opponent))


def _lack_of_evidence(trials: list["Trial"], tally: Tally) -> str:
    if stand_ins := [name for name, value in trials[0].problem.chosen.items() if isinstance(value, sp.Lambda)]:
        return f"{stand_ins[0]} has no definition, and the claim held for the functions that were tried in its place"
    if len(tally.open) > OPEN_SHARE * (tally.decided + len(tally.open)) or (
        tally.open and all(trial.opponent.listed for trial in trials)
    ):
        return tally.open[0]
    needed = min(FEWEST_POINTS, sum(len(trial.opponent.listed or [()] * FEWEST_POINTS) for trial in trials))
    if (
        tally.decided < needed - len(tally.undefined) * all(trial.opponent.listed for trial in trials)
        or not tally.decided
    ):
        return next((trial.setback for trial in trials if trial.setback), "too few points of the domain were found")
    return next((trial.setback for trial in trials if not trial.decided and trial.unsettled), "")


class Trial:
    """The search of one chart of one problem."""

    def __init__(self, opponent: Opponent, tally: Tally, constants: Precision) -> None:
        self.opponent, self.problem, self.tally = opponent, opponent.problem, tally
        self.deep = opponent.effort.deep if opponent.chart.names else constants
        self.decided, self.unsettled, self.setback = 0, 0, ""
        self._seen: set[frozenset] = set()
        self._held: Probe | None = None

    @property
    def is_exhaustive(self) -> bool:
        whole = self.problem.domain.is_complete and self.opponent.chart.is_algebraic and not self.problem.chosen
        return whole and self.opponent.listed is not None

    def run(self, probes: Iterable[Probe]) -> None:
        for probe in [] if self._is_over() else probes:
            key = frozenset(probe.point.items())
            if key not in self._seen or probe.kind is Kind.TOUCHING:
                self._seen.add(key)
                self._try(probe, self.opponent.effort.precision)
            if self._is_over():
                return

    def deepen(self) -> None:
        """Push one ordinary point, or a claim between constants, to many more digits."""
        if self._held and self.deep != self.opponent.effort.precision:
            steps = [replace(self.deep, wanted=wanted) for wanted in (self.deep.wanted // 3, self.deep.wanted)]
            with suppress(OutOfTime), time_limit(DEEP_SECONDS):
                for precision in steps[bool(self.opponent.chart.names) :]:
                    self._deepen_to(self._held, precision)

    def _deepen_to(self, probe: Probe, precision: Precision) -> None:
        result = self._compared(probe, precision)
        if result and result.outcome is Outcome.FAILS:
            self._refute(probe, result, precision)
        elif result and result.outcome is Outcome.HOLDS and self.tally.decided == 1:
            self.tally.digits = max(self.tally.digits, result.digits)

    def _is_over(self) -> bool:
        return bool(self.tally.failure) or (not self.tally.decided and len(self.tally.open) >= HOPELESS)

    def _values(self, point: Point) -> Values | None:
        whole = self.opponent.chart.completed(point)
        return None if whole is None else self.problem.domain.exact(whole)

    def _compared(self, probe: Probe, precision: Precision) -> Comparison | None:
        """None for a point outside the domain."""
        try:
            at = self._values(probe.point)
            return (
                None if at is None else compare(self.problem.sign, self.problem.left, self.problem.right, at, precision)
            )
        except NoValue as failure:
            return Comparison(Outcome.OPEN, failure.reason)

    def _try(self, probe: Probe, precision: Precision) -> None:
        if not probe.point:
            precision = replace(self.deep, wanted=precision.wanted)
        try:
            with time_limit(self._seconds_for(probe)):
                result = self._compared(probe, precision)
        except OutOfTime:
            if seconds_left() <= 0:
                raise
            result = Comparison(Outcome.OPEN, "a side takes too long to evaluate")
        if result:
            self._record(probe, result, precision)

    def _seconds_for(self, probe: Probe) -> float:
        if not probe.point:
            return seconds_left()
        slow = self.opponent.effort.precision is NESTED.precision
        return (
            seconds_left() / 3
            if probe.kind is Kind.ORDINARY or slow
            else HARD_POINT_SECONDS * (1 + 2 * (probe.kind is Kind.SPECIAL))
        )

    def _record(self, probe: Probe, result: Comparison, precision: Precision) -> None:
        tally, outcome = self.tally, result.outcome
        tally.exact &= result.rigorous
        if outcome is Outcome.FAILS:
            self._refute(probe, result, precision)
        elif outcome is Outcome.HOLDS:
            self._count(probe, result)
        elif outcome is Outcome.UNDEFINED:
            self._note_undefined(probe, result)
        elif probe.kind is not Kind.EXTREME:
            self.setback = self.setback or self._placed(probe, result.reason)
            self.unsettled += outcome is Outcome.OPEN or probe.kind is Kind.ORDINARY
            if outcome is Outcome.SUSPECT:
                tally.doubt = tally.doubt or self._placed(probe, result.reason)
            elif outcome is Outcome.OPEN:
                tally.open.append(self._placed(probe, result.reason))

    def _count(self, probe: Probe, result: Comparison) -> None:
        tally = self.tally
        tally.decided, self.decided = tally.decided + 1, self.decided + 1
        tally.digits = min(filter(None, (tally.digits, result.digits)), default=0)
        if result.digits and probe.kind is Kind.ORDINARY:
            self._held = self._held or probe
        if probe.kind is Kind.TOUCHING and self.problem.sign in ("<", ">", "!="):
            tally.doubt = (
                tally.doubt
                or f"the sides seem to meet near {point_text({name: value.n(12) for name, value in self._named(probe).items()})}"
            )

    def _note_undefined(self, probe: Probe, result: Comparison) -> None:
        self.setback = self.setback or self._placed(probe, result.reason)
        if (
            probe.kind is Kind.ORDINARY
            and self.opponent.listed is None
            and not self.problem.chosen
            and not self.opponent.chart.integers
        ):
            self.tally.doubt = self.tally.doubt or self._placed(probe, f"{result.reason}, and not at that point alone")
        if len(self.tally.undefined) < MOST_UNDEFINED:
            self.tally.undefined.append(self._named(probe))

    def _named(self, probe: Probe) -> Values:
        return {**self.problem.chosen, **(self._values(probe.point) or {})}

    def _placed(self, probe: Probe, reason: str) -> str:
        with suppress(Undecided):
            return f"at {point_text(point)}, {reason}" if (point := self._named(probe)) else reason
        return reason

    def _refute(self, probe: Probe, result: Comparison, precision: Precision) -> None:
        if not self._is_fair(probe, result):
            return
        self._keep(probe, result)
        with suppress(OutOfTime), time_limit(SIMPLIFYING_SECONDS):
            self._simplify(probe, result, precision)

    def _is_fair(self, probe: Probe, result: Comparison) -> bool:
        """A stand-in function need not be integrable, and a point must lie in the domain beyond doubt."""
        if self.problem.has_stand_ins and not result.finite:
            return False
        if probe.kind is Kind.EXTREME and not result.rigorous and result.reason == "the sides are equal":
            return False
        return self.opponent.chart.completed(probe.point, surely=True) is not None

    def _keep(self, probe: Probe, result: Comparison) -> None:
        entry = f"in entry {self.problem.entry}, " if self.problem.entry else ""
        self.tally.counterexample, self.tally.failure = (
            self._named(probe),
            replace(result, reason=entry + result.reason),
        )

    def _simplify(self, probe: Probe, failure: Comparison, precision: Precision) -> None:
        """Move each coordinate to the simplest value at which the claim still fails, as plainly as before."""
        tries = self.opponent.effort.per_line // 2 + 6
        for name in self.opponent.chart.names * (1 + self.opponent.effort.is_cheap):
            for value in _simpler(probe, name, tries):
                trial = replace(probe, point=probe.point | {name: value})
                result = self._compared(trial, precision)
                if (
                    result
                    and result.outcome is Outcome.FAILS
                    and result.finite >= failure.finite
                    and self._is_fair(trial, result)
                ):
                    probe, failure = trial, result
                    self._keep(probe, failure)
                    break


def _simpler(probe: Probe, name: str, most: int) -> list[tree.Node]:
    """Short values for one coordinate, and then roundings of the one that it has."""
    now = probe.point[name]
    spans = probe.chart.line(probe.point, name)
    short = [mark.value for span in spans for mark in span.simple]
    if now in short[:most]:
        return short[: short.index(now)][:1]
    if now.op is not tree.Op.NUMBER:
        return short[:most]
    rooms = [abs(now.data) / divisor for divisor in (2, 10, 10**2, 10**3, 10**5, 10**8, 10**13, 10**21, 10**34)]
    near = dict.fromkeys(simplest_between(now.data - room, now.data + room) for room in rooms)
    return short[:most] + [tree.number(value) for value in near if height(value) < height(now.data) / 2]
