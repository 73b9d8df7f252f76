"""SymPy nodes built as written and fast: nothing is evaluated and no assumption is asked. Literal rationals fold."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import Any

import sympy as sp
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom, BooleanFunction

from closedform.formula.build import bare, unevaluated
from closedform.formula.limits import MAX_COPIED_NODES, MAX_NUMBER_DIGITS
from closedform.formula.names import walk
from closedform.formula.reading.tokens import Unreadable

RELATIONS = {"=": sp.Eq, "!=": sp.Ne, "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}
MINUS_ONE = sp.S.NegativeOne


class Chain(sp.Tuple):
    """The steps of `a < b <= c`, told apart from a written tuple while a formula is being read."""


STATEMENTS = (Relational, BooleanFunction, BooleanAtom, Chain)


def applied(head: Any, *args: sp.Basic) -> sp.Expr:
    return bare(head, *args, nargs=_arities(head))


@cache
def _arities(head: Any) -> sp.Set:
    return head.nargs


def value(node: Any) -> sp.Expr:
    if not isinstance(node, sp.Expr):
        found = "a statement" if isinstance(node, STATEMENTS) else "a list" if isinstance(node, sp.Tuple) else "text"
        raise Unreadable(f"a value is needed here, not {found}")
    return node


def condition(node: Any) -> sp.Basic:
    if not isinstance(node, STATEMENTS):
        raise Unreadable("a condition such as x > 0 is needed here")
    return connected(sp.And, copied(node).args) if isinstance(node, Chain) else node


def variable(node: Any) -> sp.Expr:
    if not isinstance(node, sp.Symbol):
        raise Unreadable("a variable's name is needed here")
    return node


def number(literal: str) -> sp.Rational:
    """The exact value of an integer or decimal literal."""
    mantissa, _, exponent = literal.lower().partition("e")
    if len(literal) > MAX_NUMBER_DIGITS or len(mantissa) + abs(int(exponent or 0)) > MAX_NUMBER_DIGITS:
        raise Unreadable(f"a number may have at most {MAX_NUMBER_DIGITS} digits: write a power, as in 10**5000")
    if literal.isdigit():
        if literal.startswith("0") and len(literal) > 1:
            raise Unreadable("a whole number cannot start with 0: leave out commas between thousands")
        return sp.Integer(int(literal))
    return sp.Rational(*Fraction(literal).as_integer_ratio())


def total(terms: Sequence[sp.Basic]) -> sp.Expr:
    return terms[0] if len(terms) == 1 else unevaluated(sp.Add, [*map(value, terms)])


def product(factors: Sequence[sp.Basic]) -> sp.Expr:
    return factors[0] if len(factors) == 1 else unevaluated(sp.Mul, [*map(value, factors)])


def power(base: sp.Basic, exponent: sp.Basic) -> sp.Expr:
    if base is sp.E:
        return applied(sp.exp, value(exponent))
    return unevaluated(sp.Pow, [value(base), value(exponent)])


def negative(node: sp.Basic) -> sp.Expr:
    if isinstance(node, sp.Number):
        return -node
    if not isinstance(node, sp.Mul):
        return product([MINUS_ONE, node])
    first, *rest = node.args
    if isinstance(first, sp.Rational):
        return product([-first, *rest] if first.p > 0 else [MINUS_ONE, node])
    return product([MINUS_ONE, first, *rest])


def divided(factors: list[sp.Basic], denominator: sp.Basic) -> list[sp.Basic]:
    """The factors of their product over `denominator`."""
    if isinstance(denominator, sp.Integer) and denominator.p:
        if len(factors) == 1 and isinstance(factors[0], sp.Integer):
            return [sp.Rational(factors[0].p, denominator.p)]
        return [*factors, sp.Rational(1, denominator.p)]
    reciprocal = power(denominator, MINUS_ONE)
    return [reciprocal] if len(factors) == 1 and factors[0] is sp.S.One else [*factors, reciprocal]


def quotient(numerator: sp.Basic, denominator: sp.Basic) -> sp.Expr:
    return product(divided([numerator], denominator))


def root(radicand: sp.Basic, degree: sp.Basic) -> sp.Expr:
    return power(radicand, quotient(sp.S.One, degree))


def indexed(name: str, indices: Sequence[sp.Basic]) -> sp.Expr:
    if not indices:
        raise Unreadable("an index is needed here")
    return sp.Indexed(_base(name), *map(value, indices))


@lru_cache(maxsize=256)
def _base(name: str) -> sp.IndexedBase:
    return sp.IndexedBase(sp.Symbol(name))


def copied(node: sp.Basic) -> sp.Basic:
    """A node that is about to be used twice. Nested copies would double the tree at each level."""
    if any(True for _ in islice(walk(node), MAX_COPIED_NODES, None)):
        raise Unreadable(f"written out, this has more than {MAX_COPIED_NODES} operations")
    return node


def chain(sides: Sequence[sp.Basic], signs: Sequence[str]) -> sp.Basic:
    steps = [bare(RELATIONS[sign], *pair) for sign, pair in zip(signs, pairwise(map(value, sides)), strict=True)]
    return steps[0] if len(steps) == 1 else Chain(*steps)


def connected(head: Any, parts: Sequence[sp.Basic]) -> sp.Basic:
    """`And` or `Or` of conditions."""
    conditions = [condition(part) for part in parts]
    if len(conditions) == 1:
        return conditions[0]
    return bare(head, *conditions, _argset=frozenset(conditions))


def finished(node: Any) -> sp.Basic:
    """A whole formula: a value, a statement, or a `Tuple` of the steps of a chain."""
    if isinstance(node, Chain):
        return sp.Tuple(*node.args)
    return node if isinstance(node, STATEMENTS) else value(node)
