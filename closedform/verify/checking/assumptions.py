"""The assumptions that SymPy's symbols carry, as conditions on plain ones."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import sympy as sp

from closedform.formula.build import unevaluated
from closedform.formula.conditions import Conditions
from closedform.formula.errors import InputError
from closedform.verify.checking.binding import free, mapped, nested

_ANY_INDEX = sp.Symbol("index")
_SIGNS = {"positive": sp.Gt, "negative": sp.Lt, "zero": sp.Eq, "nonnegative": sp.Ge, "nonpositive": sp.Le}
_VANISHING: dict[str, Callable[[sp.Expr], sp.Expr]] = {
    "even": lambda n: sp.Mod(n, 2),
    "odd": lambda n: sp.Mod(n, 2) - 1,
    "prime": lambda n: sp.Mod(sp.factorial(n - 1) + 1, n) + sp.KroneckerDelta(n, 1),  # Wilson's theorem.
    "imaginary": sp.re,
}


def is_whole(expr: sp.Expr) -> sp.Basic:
    """The condition that a formula, and not just a variable, is an integer."""
    return unevaluated(sp.Eq, [unevaluated(sp.floor, [expr]), expr])


@lru_cache(maxsize=2**14)
def plain(expr: sp.Basic) -> sp.Basic:
    """`expr` with symbols that are nothing but their names."""
    if isinstance(expr, sp.IndexedBase):
        return sp.IndexedBase(expr.name) if len(expr.assumptions0) > 1 or expr.shape else expr
    if isinstance(expr, sp.Idx):
        return plain(expr.label)
    if isinstance(expr, sp.Symbol):
        symbol = sp.Symbol(str(expr))
        return expr if symbol == expr else symbol
    return mapped(expr, plain)


def assumed(formulas: Iterable[sp.Basic]) -> Conditions:
    """What the free symbols of the formulas assume.

    >>> assumed([sp.Symbol("n", positive=True, integer=True) + 1]).relations
    (n > 0,)
    """
    symbols = sorted({symbol for formula in formulas for symbol in free(nested(formula))}, key=str)
    _require_expressible(symbols)
    return Conditions(
        relations=tuple(relation for symbol in symbols for relation in _relations(symbol)),
        integers=frozenset(str(symbol) for symbol in symbols if symbol.is_integer),
        complexes=frozenset(str(symbol) for symbol in symbols if symbol.is_complex and not symbol.is_real),
    )


def _require_expressible(symbols: list[sp.Basic]) -> None:
    """Variables go by their names, and range over sets that conditions can describe."""
    dummies = [str(symbol) for symbol in symbols if isinstance(symbol, sp.Dummy)]
    if twins := [name for name in dummies if dummies.count(name) > 1]:
        raise InputError(f"Two different symbols are called {twins[0]}. Give each a name of its own.")
    for symbol in symbols:
        facts = ("composite",) if symbol.is_integer else ("rational", "irrational", "algebraic", "transcendental")
        if fact := next(filter(symbol.assumptions0.get, facts), None):
            raise InputError(f"{symbol} is assumed {fact}, which cannot be sampled. Use a real or an integer symbol.")


def _relations(symbol: sp.Basic) -> list[sp.Basic]:
    facts = {fact.removeprefix("extended_") for fact, holds in symbol.assumptions0.items() if holds}
    variable = plain(symbol)[_ANY_INDEX] if isinstance(symbol, sp.IndexedBase) else plain(symbol)
    signs = [kind for fact, kind in _SIGNS.items() if fact in facts] + [sp.Ne] * (symbol.is_zero is False)
    zeros = [vanishing(variable) for fact, vanishing in _VANISHING.items() if fact in facts]
    relations = [unevaluated(kind, [variable, sp.S.Zero]) for kind in signs[:1]]
    relations += [unevaluated(sp.Eq, [zero, sp.S.Zero]) for zero in zeros]
    return relations + [unevaluated(sp.Ne, [sp.floor(variable), variable])] * ("noninteger" in facts)
