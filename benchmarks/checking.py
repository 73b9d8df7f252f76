"""Score `verify.check` on true and falsified claims, beside SymPy's `equals`.

Each handbook formula gives one falsified copy. A copy with a changed sign or number could still be true, so it is
used only if plain mpmath finds a gap; the other kinds are false by construction.
"""

import argparse
import json
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

import sympy as sp

from closedform import read, verify
from closedform.formula.conditions import read_conditions
from closedform.formula.domain import Domain
from closedform.formula.names import free_names
from closedform.formula.worker import OutOfTime, WorkerLost, isolated
from closedform.verify.plain_mpmath import plain_mpmath

DATA = Path(__file__).parents[1] / "tests" / "data"
SYMPY_SECONDS = 2.0
LABEL_SECONDS = 2.0
REVERSED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


@dataclass(frozen=True)
class Case:
    claim: str
    where: tuple[str, ...]
    truth: bool


def awkward() -> list[Case]:
    rows = map(json.loads, (DATA / "claims.jsonl").read_text().splitlines())
    return [Case(row["claim"], tuple(row["where"]), row["truth"]) for row in rows]


def handbook() -> list[Case]:
    lines = (DATA / "handbook_formulas.txt").read_text().splitlines()
    rows = [line.partition(" | ") for line in lines if line and not line.startswith("#")]
    return [Case(claim, tuple(filter(None, where.split("; "))), True) for claim, _, where in rows]


def falsified(case: Case, rng: Random) -> Case:
    left, sign, right = re.split(r" (=|<=?|>=?) ", case.claim)
    if sign != "=":
        return Case(f"{left} {REVERSED[sign]} {right}", case.where, False)
    slips = [slip for slip in _slips(right) if rng.random() < 0.5]
    if slips and _differs(left, slip := rng.choice(slips), case.where):
        return Case(f"{left} = {slip}", case.where, False)
    wrapping = rng.choice(["2*({})", "sqrt(pi)*({})", "({}) + log(2)", "({})*(1 + 10**-12)", "({}) + 10**-30"])
    return Case(f"{left} = {wrapping.format(right)}", case.where, False)


def _slips(side: str) -> Iterator[str]:
    """The side with one sign changed, or one whole number raised by one."""
    for match in re.finditer(r" [+-] |\b\d+\b", side):
        new = {" + ": " - ", " - ": " + "}.get(match[0]) or str(int(match[0]) + 1)
        yield side[: match.start()] + new + side[match.end() :]


def _differs(left: str, right: str, where: tuple[str, ...]) -> bool:
    with suppress(OutOfTime, WorkerLost, ArithmeticError, ValueError):
        return isolated(has_gap, read(left), read(right), where, seconds=LABEL_SECONDS)
    return False


def has_gap(left: sp.Expr, right: sp.Expr, where: tuple[str, ...]) -> bool:
    conditions = read_conditions(where)
    names = sorted(free_names(sp.Tuple(left, right, *conditions.relations)))
    at = Domain(names, conditions.relations, conditions.integers, conditions.complexes).sample(Random(3))
    first, second = (plain_mpmath(side, 15, at) for side in (left, right))
    return bool(1e-3 * abs(first) < abs(first - second) < 1e9)


def by_check(case: Case) -> bool | None:
    verdict = verify.check(case.claim, case.where)
    return None if verdict.status == "undecided" else verdict.holds


def by_sympy(case: Case) -> bool | None:
    with suppress(OutOfTime, WorkerLost):
        return isolated(sympy_equals, case.claim, case.where, seconds=SYMPY_SECONDS)
    return None


def sympy_equals(claim: str, where: tuple[str, ...]) -> bool | None:
    with suppress(Exception):  # Any failure of SymPy's counts as no answer.
        left, right = (side.doit(integrals=False) for side in read_conditions(where).assume(read(claim, where)).args)
        return left.equals(right)
    return None


def score(title: str, cases: list[Case], judge, verbose: bool) -> None:
    counts, seconds = Counter(), {False: [], True: []}
    for case in cases:
        started = time.perf_counter()
        answer = judge(case)
        seconds["Integral" in case.claim].append(elapsed := time.perf_counter() - started)
        counts[outcome := "undecided" if answer is None else "right" if answer == case.truth else "wrong"] += 1
        if verbose and (outcome != "right" or elapsed > 5):
            print(f"  {outcome} in {elapsed:.1f} s: {case.claim} | {'; '.join(case.where)}", flush=True)
    medians = (f"{statistics.median(times):.2f} s" if times else "" for times in seconds.values())
    cells = [title, len(cases), counts["right"], counts["wrong"], counts["undecided"], *medians]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every nth handbook formula")
    parser.add_argument("--only", choices=["check", "sympy"])
    options = parser.parse_args()
    true = handbook()[:: options.every]
    sets = {"claims.jsonl": awkward(), "handbook": true, "falsified": [falsified(c, Random(c.claim)) for c in true]}
    verify.check("x = x")
    print("| Set | Claims | Right | Wrong | Undecided | Median | Median with an integral |\n|---|" + "--:|" * 6)
    for name, cases in sets.items() if options.only != "sympy" else ():
        score(f"{name}: `check`", cases, by_check, verbose=True)
    for name, cases in sets.items() if options.only != "check" else ():
        score(f"{name}, equations: `equals`", [case for case in cases if " = " in case.claim], by_sympy, verbose=False)


if __name__ == "__main__":
    import checking  # The worker finds functions by their module's name.

    checking.main()
