"""The search of a step of a claim, in stages. The first decides, and each later one can only refute or add doubt."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from closedform.formula.errors import Undecided
from closedform.formula.worker import OutOfTime, seconds_left, time_limit
from closedform.verify.checking.effort import FEWEST_POINTS
from closedform.verify.checking.opponent import Kind, opponents
from closedform.verify.checking.scope import Scope
from closedform.verify.checking.tally import Tally
from closedform.verify.checking.trial import Trial

OPEN_SHARE = 1 / 8  # Of the ordinary points, and of all. More could hide a whole region where the claim fails.
CHEAP_OPEN_SHARE = 1 / 3  # Of all, in a closed formula: there most are degenerate values of a function's parameters.
FAR_TRIALS = 2
HANDING_BACK = 0.1  # The share of the time that is kept for returning what was found.

Stage = Callable[[Scope, Tally], Tally]


def search(scope: Scope) -> Tally:
    """Try the ordinary points, and then the simple and special ones."""
    tally = Tally()
    with _in_time(tally):
        trials = _trials(scope, tally)
        tally.exact = all(trial.is_exhaustive for trial in trials)
        for trial in trials:
            trial.run(trial.opponent.ordinary())
            trial.run(trial.opponent.special())
        tally.add_doubt(_lack_of_evidence(trials))
    tally.add_doubt("the time ran out" if tally.cut_short else "")
    tally.finished = bool(tally.failure) or tally.exact or tally.cut_short or not tally.decided
    return tally


def _hostile(scope: Scope, tally: Tally) -> Tally:
    """Minimise the margin, and try large and small values."""
    with _in_time(tally):
        trials = _trials(scope, tally)
        for trial in trials if trials[0].effort.is_cheap or not trials[0].problem.chosen else trials[:2]:
            trial.run(trial.opponent.hostile())
    return tally


def _deep(scope: Scope, tally: Tally) -> Tally:
    with _in_time(tally, optional=True):
        for trial in _trials(scope, tally)[:2][-1:] if tally.tied else ():
            trial.deepen()
    return tally


def _far(scope: Scope, tally: Tally) -> Tally:
    with _in_time(tally, optional=True):
        for trial in _trials(scope, tally)[:FAR_TRIALS]:
            trial.run(trial.opponent.far())
    return tally


# Each with its time limit. One evaluation here can take so long that the worker is lost, so each runs by itself.
LATER_STAGES: tuple[tuple[Stage, float], ...] = ((_hostile, 8.0), (_deep, 5.0), (_far, 1.5))


@contextmanager
def _in_time(tally: Tally, optional: bool = False) -> Iterator[None]:
    try:
        with time_limit(seconds_left() * (1 - HANDING_BACK)):
            yield
    except Undecided as failure:
        tally.add_doubt(failure.reason)
    except OutOfTime:
        tally.cut_short |= not optional
    tally.finished |= bool(tally.failure)


def _trials(scope: Scope, tally: Tally) -> list[Trial]:
    return [Trial(opponent, tally) for opponent in opponents(scope)]


def _lack_of_evidence(trials: list[Trial]) -> str:
    """Why the points that held are not enough, or nothing if they are."""
    if names := trials[0].problem.stand_ins:
        return f"{names[0]} has no definition, and the claim held for the functions that were tried in its place"
    unsettled = [reason for trial in trials for _, reason in trial.open]
    unsettled += [reason for trial in trials for reason in trial.hidden]
    undefined = [reason for trial in trials for reason in trial.undefined]
    ordinary = sum(trial.decided[Kind.ORDINARY] for trial in trials)
    if all(trial.opponent.listed is not None for trial in trials):
        return next(iter(unsettled if ordinary else unsettled + undefined), "")
    if regions := [reason for trial in trials if _is_continuous(trial) for reason in trial.undefined]:
        return f"{regions[0]}, and not at that point alone"
    if ordinary < FEWEST_POINTS or any(map(_is_too_open, [trials, *([trial] for trial in trials if _is_blank(trial))])):
        return next(iter(unsettled + undefined), "too few points of the domain were found")
    return ""


def _is_continuous(trial: Trial) -> bool:
    return trial.opponent.listed is None and not trial.problem.chosen and not trial.chart.integers


def _is_blank(trial: Trial) -> bool:
    return not any(trial.decided.values())


def _is_too_open(trials: list[Trial]) -> bool:
    overall = CHEAP_OPEN_SHARE if trials[0].effort.is_cheap else OPEN_SHARE
    for kinds, share in (({Kind.ORDINARY}, OPEN_SHARE), (set(Kind), overall)):
        unsettled = sum(kind in kinds for trial in trials for kind, _ in trial.open)
        if unsettled > share * (unsettled + sum(trial.decided[kind] for trial in trials for kind in kinds)):
            return True
    return False
