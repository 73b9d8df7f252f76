"""Conditions on parameters in a readable form, and formulas that are made of cases."""

from collections.abc import Callable, Iterable
from itertools import combinations
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from closedform.derive.terms import exponential
from closedform.families.values import substituted

Case = tuple[sp.Expr, sp.Basic]  # A value, and the condition for it.


def compared(gap: sp.Expr, relation: Any = sp.Gt) -> sp.Basic:
    """`relation(gap, 0)` without positive factors, and with each term on the side where it is added.

    >>> a, b = sp.symbols("a b", positive=True)
    >>> compared(1 / a - 2 / b), compared(1 - a)
    (b > 2*a, a < 1)
    """
    if (plain := relation(gap, 0)) in (sp.true, sp.false):
        return plain
    minus, plus = sp.sift(sp.Add.make_args(_cleared(gap)), lambda term: term.could_extract_minus_sign(), binary=True)
    stated = relation(sp.Add(*plus), -sp.Add(*minus))
    return stated.reversed if isinstance(stated, Relational) and stated.lhs.is_number else stated


def _cleared(gap: sp.Expr) -> sp.Expr:
    """A formula with the same sign."""
    if gap.has(sp.log) and not (power := exponential(sp.expand_mul(gap))).has(sp.exp):
        gap = power - 1
    factors = sp.Mul.make_args(sp.factor_terms(sp.together(gap)))
    kept = sp.Mul(*(-1 if factor.is_negative else factor for factor in factors if not factor.is_positive))
    return sp.expand_mul(kept) if sp.denom(kept) == 1 else gap


def less(a: sp.Expr, b: sp.Expr) -> sp.Basic:
    """a < b, where anything but an explicit infinity is finite."""
    if a.is_infinite or b.is_infinite:
        return sp.true if a != b and (a == -sp.oo or b == sp.oo) else sp.false
    return a < b


def piecewise(cases: Iterable[Case], otherwise: Callable[[], sp.Expr]) -> sp.Expr:
    """`otherwise` is not formed if an earlier case always applies, since it may then have no value."""
    kept: list[Case] = []
    for value, condition in cases:
        if condition is sp.true:
            return _joined(kept, value)
        kept += [] if condition is sp.false else [(value, condition)]
    return _joined(kept, otherwise())


def _joined(cases: list[Case], rest: sp.Expr) -> sp.Expr:
    return sp.Piecewise(*cases, *cases_of(rest)) if cases else rest


def cases_of(expr: sp.Expr) -> list[Case]:
    return [tuple(case) for case in expr.args] if isinstance(expr, sp.Piecewise) else [(expr, sp.true)]


def in_each_case(change: Callable[[sp.Expr], sp.Expr], expr: sp.Expr) -> sp.Expr:
    if not isinstance(expr, sp.Piecewise):
        return change(expr)
    return sp.Piecewise(*((in_each_case(change, value), condition) for value, condition in expr.args))


def where_infinite(expr: sp.Expr) -> sp.Basic:
    """The condition under which the case that applies is an explicit infinity."""
    return where_equal(expr, sp.oo, -sp.oo)


def where_equal(expr: sp.Expr, *values: sp.Expr) -> sp.Basic:
    if not isinstance(expr, sp.Piecewise):
        return sp.true if expr in values else sp.false
    equal: sp.Basic = sp.false
    for value, condition in reversed(expr.args):
        equal = _choice(condition, where_equal(value, *values), equal)
    return equal


def _choice(condition: sp.Basic, then: sp.Basic, otherwise: sp.Basic) -> sp.Basic:
    if then is sp.true:
        return condition | otherwise
    return (condition & then) | (
        sp.Not(condition).to_nnf(simplify=False) & otherwise if otherwise != sp.false else otherwise
    )


def finite_part(expr: sp.Expr) -> sp.Expr:
    """The formula wherever it is not an explicit infinity."""
    if not isinstance(expr, sp.Piecewise):
        return expr
    cases = [(finite_part(value), condition) for value, condition in expr.args if where_infinite(value) is not sp.true]
    return sp.Piecewise(*cases[:-1], (cases[-1][0], True))


def assuming(expr: sp.Basic, facts: Iterable[sp.Basic]) -> sp.Basic:
    """`expr` without the tests whose outcome plainly follows from the facts.

    >>> a = sp.Symbol("a")
    >>> assuming(sp.Piecewise((0, sp.Eq(a, 1)), (1 / (a - 1), a > 1), (sp.oo, True)), [a > 1])
    1/(a - 1)
    """
    known = [part for fact in facts for part in sp.And.make_args(fact) if isinstance(part, Relational)]
    outcomes = {test: _outcome(test, known) for test in expr.atoms(Relational)} if known else {}
    decided = {test: outcome for test, outcome in outcomes.items() if outcome is not None}
    return substituted(expr, decided) if decided else expr


def follows(condition: sp.Basic, facts: list[sp.Basic]) -> bool:
    """Whether it plainly follows from one of the facts, or from two inequalities added together.

    >>> a, b, c = sp.symbols("a b c")
    >>> follows(a < c, [a < b, b < c])
    True
    """
    if (left := assuming(condition, facts)) in (sp.true, sp.false):
        return left is sp.true
    strict = [fact for fact in facts if isinstance(fact, sp.Lt | sp.Gt)]
    return assuming(left, (sp.Gt(a.gts + b.gts - a.lts - b.lts, 0) for a, b in combinations(strict, 2))) is sp.true


def pruned(expr: sp.Expr) -> sp.Expr:
    """Each case without the tests that the failure of the cases before it decides."""
    failed: list[sp.Basic] = []
    cases = []
    for value, condition in cases_of(expr):
        cases.append((assuming(value, [*failed, condition]), assuming(condition, failed)))
        failed += [~part for part in sp.Or.make_args(condition)]
    return piecewise(cases[:-1], lambda: cases[-1][0])


def all_of(conditions: Iterable[sp.Basic]) -> sp.Basic:
    """The conjunction, without what plainly follows from the rest, and with shared alternatives taken out.

    >>> a = sp.Symbol("a")
    >>> all_of([a > 1, a > 2])
    a > 2
    """
    kept = list(sp.ordered(sp.And.make_args(sp.And(*conditions))))
    if len(kept) > 1 and (shared := frozenset.intersection(*map(sp.Or.make_args, kept))):
        return sp.Or(*shared, all_of(sp.Or(*(sp.Or.make_args(part) - shared)) for part in kept))
    for position, part in enumerate(kept):
        kept[position] = assuming(part, kept[:position] + kept[position + 1 :])
    return sp.And(*kept)


def _outcome(test: Relational, known: list[Relational]) -> sp.Basic | None:
    for fact in known:
        if isinstance(fact, sp.Ne | sp.Eq):
            same = fact.lhs - fact.rhs in (test.lhs - test.rhs, test.rhs - test.lhs) and isinstance(test, sp.Ne | sp.Eq)
            if same:
                return sp.true if type(test) is type(fact) else sp.false
        elif (outcome := _following(test, fact)) is not None:
            return outcome
    return None


def _following(test: Relational, fact: Relational) -> sp.Basic | None:
    """The outcome, if the test's two sides differ by the fact's margin plus a number."""
    margin = sp.Dummy(positive=True) if isinstance(fact, sp.Gt | sp.Lt) else sp.Dummy(nonnegative=True)
    for sign in (1, -1):
        offset = test.lhs - test.rhs - sign * (fact.gts - fact.lts)
        if offset.is_Rational and (outcome := test.func(sign * margin + offset, 0)) in (sp.true, sp.false):
            return outcome
    return None
