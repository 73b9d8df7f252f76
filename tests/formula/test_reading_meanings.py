"""Readings against meanings that SymPy's own parser builds, and refusals against the advice that they must give."""

import json
import re
from pathlib import Path

import pytest
import sympy as sp

from closedform import InputError, read
from closedform.formula import special
from closedform.formula.printing import latex, text

DATA = Path(__file__).parents[1] / "data"
PRINTED = [json.loads(line) for line in (DATA / "latex.jsonl").read_text(encoding="utf-8").splitlines()]


def rows(name):
    lines = [line for line in (DATA / name).read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    pairs = [line.split(" => ") for line in lines]
    return [(source, where, right) for left, right in pairs for source, *where in [left.split(" @ ")]]


def meaning(source):
    """In the tests' own text, x_[i] is an entry of x."""
    names = {f"{base}_": sp.IndexedBase(base) for base in re.findall(r"(\w+)_\[", source)}
    ours = {name: head for name, head in vars(special).items() if isinstance(head, sp.FunctionClass)}
    return sp.sympify(source, locals={"N": sp.Symbol("N"), **ours, **names})


def evaluated(expr):
    if isinstance(expr, tuple):
        return sp.Tuple(*map(evaluated, expr))
    if not expr.args:
        return expr
    args = [evaluated(arg) for arg in expr.args]
    if expr.is_Relational:
        return expr.func(*args, evaluate=False)
    node = expr.func(*args)
    return sp.expand(node, deep=False, power_base=False, log=False) if node.is_Mul or node.is_Pow else node


def assert_same(reading, expected):
    assert evaluated(reading) == evaluated(expected)


@pytest.mark.parametrize("case", PRINTED, ids=range(len(PRINTED)))
def test_formulas_as_papers_print_them(case):
    where = [f"{name} function" for name in ("phi", "p") if re.search(rf"\b{name}\(", case["reading"])]
    assert_same(read(case["latex"], where), meaning(case["reading"]))


@pytest.mark.parametrize(("source", "where", "expected"), rows("readings.txt"))
def test_reading(source, where, expected):
    assert_same(read(source, where), meaning(expected))


@pytest.mark.parametrize(("source", "where", "expected"), rows("readings.txt"))
def test_a_printed_reading_means_the_same(source, where, expected):
    reading = read(source, where)
    functions = [f"{call.func} function" for call in reading.atoms(sp.core.function.AppliedUndef)]
    assert_same(read(text(reading), where + functions), meaning(expected))
    assert_same(read(f"${latex(reading)}$", where + functions), meaning(expected))


@pytest.mark.parametrize(("source", "where", "advice"), rows("refusals.txt"))
def test_refusal(source, where, advice):
    with pytest.raises(InputError, match=re.escape(advice)) as caught:
        read(source, where)
    assert str(caught.value).endswith("^")
