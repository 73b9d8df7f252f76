"""Sweep the measures over all ordered pairs of families against quadrature, and time them beside `sympy.integrate`.

python benchmarks/derivations.py                   # the times, in under a minute
python benchmarks/derivations.py sweep kl --table  # takes minutes, and rewrites the coverage table in docs/families.md
python benchmarks/derivations.py sweep renyi --order 3/2 --every 5
"""

import argparse
import json
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from itertools import product
from operator import truediv
from pathlib import Path
from random import Random

import sympy as sp

from closedform import InputError, derive, verify
from closedform.derive.cases import cases_of, where_infinite
from closedform.derive.totals import INTEGRATOR_FAILURES
from closedform.families import FAMILIES, Family
from closedform.families.law import Domain
from closedform.families.values import substituted
from closedform.formula.limits import DEFAULT_SECONDS
from closedform.formula.worker import OutOfTime, WorkerLost, isolated
from closedform.tables.files import write_atomically

KINDS = [kind for kind in FAMILIES.values() if issubclass(kind, Family)]
Pair = tuple[type[Family], type[Family]]
MEASURES = "kl", "jeffreys", "hellinger2", "bhattacharyya", "chi2", "renyi"
DIGITS, TOLERANCE = 12, 1e-9
REFERENCE_SECONDS = 2.0
SYMPY_SECONDS = 3.0  # Near its median. Stopping it there can only lower our ratio.
TIMED_PAIRS = 21
CASES = Path(__file__).parents[1] / "tests/data/divergences.jsonl"
TARGET = 20
PAGE = Path(__file__).parents[1] / "docs/families.md"
# Plain values make the equalities on which special cases turn, and the others fall on both sides of each inequality.
PLAIN = [sp.S(value) for value in ("1/2", 1, 1, 2, 2, 3)]


def symbolic(kind: type[Family], suffix: str) -> Family:
    return kind(*(f"{name}_{suffix}" for name in kind.domains))


def drawn(domain: Domain, rng: Random, plain: bool) -> sp.Expr:
    if domain.integer:
        return sp.Integer(rng.choice([1, 2, 6, 6, 9] if domain.low == 1 else [-1, 0, 0, 1, 3]))
    if domain.high == 1:
        return (
            rng.choice([sp.S.Zero, sp.S.Half, sp.S.Half, sp.S.One]) if plain else sp.Rational(rng.randint(5, 95), 100)
        )
    if domain.low == 0:
        return rng.choice([sp.S.Zero, *PLAIN]) if plain else sp.Rational(round(100 * 2 ** rng.uniform(-1.5, 2.2)), 100)
    return (
        rng.choice([-sp.S.One, sp.S.Zero, sp.S.Zero, sp.S.Half, sp.S.One, sp.S(2)])
        if plain
        else sp.Rational(rng.randint(-100, 200), 100)
    )


def member(kind: type[Family], rng: Random, plain: bool) -> Family:
    while True:
        try:
            return kind(*(drawn(domain, rng, plain) for domain in kind.domains.values()))
        except InputError:
            continue


def compared(result: derive.Derivation, at: dict[str, sp.Expr]) -> str:
    ours, theirs = (
        verify.reference(f, DIGITS, at, seconds=REFERENCE_SECONDS) for f in (result.expr, result.definition)
    )
    if "undefined" in ours.reason:
        return f"WRONG: {ours}, not {theirs}"
    if theirs.status == "undecided" or ours.status == "undecided":
        tiny = all(
            value.error is not None and abs(value.value or 0) + value.error < TOLERANCE for value in (ours, theirs)
        )
        return "right" if tiny else "undecided"
    if ours.value is None or theirs.value is None:
        stated = where_infinite(substituted(result.expr, {sp.Symbol(name): v for name, v in at.items()})) is sp.true
        same = ours.value is None and theirs.value is None
        return f"WRONG: {ours}, not {theirs}" if not same else "infinite" if stated else "DIVERGENT, but not stated"
    close = abs(ours.value - theirs.value) <= max(TOLERANCE, 10.0 ** (1 - min(ours.digits, theirs.digits))) * (
        1 + abs(theirs.value)
    )
    return "right" if close else f"WRONG: {ours}, not {theirs}"


def mark(result: derive.Derivation) -> str:
    """∞ always infinite, ● closed, ○ an integral or sum is left; a bar where some parameters make it infinite."""
    if cases_of(result.expr)[-1][0] == sp.oo and not any(value.free_symbols for value, _ in cases_of(result.expr)[:-1]):
        return "∞"
    return ("●" if result.closed else "○") + "'" * any(value == sp.oo for value, _ in cases_of(result.expr))


def sweep(arguments: argparse.Namespace) -> None:
    rng, tally, marks, seconds = Random(arguments.seed), Counter[str](), {}, []
    order = [arguments.order] * (arguments.measure == "renyi")
    for first, second in list(product(KINDS, repeat=2))[arguments.seed % arguments.every :: arguments.every]:
        p, q, started = symbolic(first, "p"), symbolic(second, "q"), time.perf_counter()
        result = getattr(derive, arguments.measure)(p, q, *order)
        seconds.append(time.perf_counter() - started)
        marks[first, second] = mark(result)
        for trial in range(arguments.points if result.expr.free_symbols else 0):
            laws = [member(kind, rng, plain=trial % 2 == 1) for kind in (first, second)]
            at = {
                str(name): value
                for a, b in zip((p, q), laws, strict=True)
                for name, value in zip(a.free, b.parameters.values(), strict=True)
            }
            outcome = compared(
                result, at | {str(name): rng.choice(PLAIN) for name in result.expr.free_symbols if str(name) not in at}
            )
            tally[outcome.partition(":")[0]] += 1
            if outcome not in ("right", "infinite"):
                print(f"{laws[0]} to {laws[1]}: {outcome}", flush=True)
    print(f"{len(marks)} pairs: {dict(Counter(marks.values()))}; points: {dict(tally)}")
    print(f"median {statistics.median(seconds) * 1000:.0f} ms, slowest {max(seconds):.2f} s")
    if arguments.table:
        write_atomically(
            PAGE, re.sub(r"(?s)(<!-- coverage -->\n).*(<!-- end -->)", rf"\1{table(marks)}\2", PAGE.read_text())
        )


def table(marks: dict[Pair, str]) -> str:
    """One table for the continuous families and one for the discrete, with p in the rows."""
    lines = []
    for discrete in (False, True):
        kinds = [kind for kind in KINDS if kind.discrete == discrete]
        lines += [
            "| p | " + " | ".join(str(n) for n in range(1, len(kinds) + 1)) + " |",
            "|---" * (len(kinds) + 1) + "|",
        ]
        lines += [
            f"| {n} {p.__name__} | " + " | ".join(marks[p, q] for q in kinds) + " |" for n, p in enumerate(kinds, 1)
        ]
        lines.append("")
    return "\n".join(lines)


def by_sympy(p: Family, q: Family) -> sp.Expr:
    """With every assumption that helps it, and the logarithm expanded."""
    p, q = (law.with_values(sp.Symbol(str(v), **domain.interior) for v, domain in law.arguments) for law in (p, q))
    x = sp.Symbol("x", real=True, **({"positive": True} if p.support[0].is_nonnegative else {}))
    integrand = p.density(x) * sp.expand_log(sp.log(p.density(x) / q.density(x)), force=True)
    return sp.integrate(integrand, (x, *p.support))


def known_pairs() -> list[Pair]:
    """Those of the test cases whose KL divergence is known to have a closed form."""
    cases = (json.loads(line) for line in CASES.read_text().splitlines())
    closed = (case for case in cases if case["measure"] == "kl" and case["closed_form_known"])
    return list(dict.fromkeys((derive.family(c["p"]["family"]), derive.family(c["q"]["family"])) for c in closed))


def timed(pairs: list[Pair], count: int, seed: int) -> list[tuple[float, float, bool]]:
    """Our time, SymPy's and whether it found the result, for a sample of the continuous pairs with a closed KL."""
    derive.kl(derive.Gamma(), derive.Weibull())  # Loads the worker.
    ours = {}
    for first, second in Random(seed).sample(pairs, len(pairs)):
        if len(ours) < count and not (first.discrete or second.discrete):
            p, q = symbolic(first, "p"), symbolic(second, "q")
            started = time.perf_counter()
            result, seconds = derive.kl(p, q), time.perf_counter() - started
            ours |= {(p, q): seconds} if mark(result).startswith("●") else {}
    return [(seconds, *timed_by_sympy(*laws)) for laws, seconds in ours.items()]


def timed_by_sympy(p: Family, q: Family) -> tuple[float, bool]:
    integrate = import_module("derivations").by_sympy  # A worker finds a function by its module, and not in `__main__`.
    isolated(integrate, derive.Uniform(0, 1), derive.Uniform(0, 2), seconds=DEFAULT_SECONDS)  # Loads its modules.
    started = time.perf_counter()
    try:
        found = not isolated(integrate, p, q, seconds=SYMPY_SECONDS).has(sp.Integral)
    except (OutOfTime, WorkerLost):
        return SYMPY_SECONDS, False
    except INTEGRATOR_FAILURES:
        found = False
    return time.perf_counter() - started, found


def ratios() -> Iterator[tuple[str, str, float, int | None]]:
    for sample, pairs, count in (("known", known_pairs(), TIMED_PAIRS), ("random", [*product(KINDS, repeat=2)], 15)):
        ours, theirs, _ = zip(*timed(pairs, count, seed=0), strict=True)
        ratio = statistics.median(theirs) / statistics.median(ours)
        yield f"Derive a KL divergence, median of {count} {sample} pairs", "sympy.integrate", ratio, TARGET
    yield (
        "Derive a KL divergence, SymPy's best of the random pairs",
        "sympy.integrate",
        min(map(truediv, theirs, ours)),
        None,
    )


def speed(arguments: argparse.Namespace) -> None:
    ours, theirs, found = zip(*timed(known_pairs(), arguments.pairs, arguments.seed), strict=True)
    median, peer = statistics.median(ours), statistics.median(theirs)
    print(f"median {median * 1000:.0f} ms, SymPy {peer:.2f} s, ratio {peer / median:.0f}")
    print(f"SymPy found {sum(found)} of {len(found)} within {SYMPY_SECONDS:g} s each")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=("sweep", "speed"), nargs="?", default="speed")
    parser.add_argument("measure", choices=MEASURES, nargs="?", default="kl")
    parser.add_argument("--order", default="alpha", help="of a Rényi divergence")
    parser.add_argument("--points", type=int, default=4, help="parameter points for each pair")
    parser.add_argument("--every", type=int, default=1, help="take one pair in this many")
    parser.add_argument("--pairs", type=int, default=TIMED_PAIRS, help="how many pairs to time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--table", action="store_true")
    given = parser.parse_args()
    {"sweep": sweep, "speed": speed}[given.task](given)
