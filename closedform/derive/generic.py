"""Deriving once for all parameter values: each value gets a stand-in that carries its domain's assumptions."""

from collections.abc import Mapping

import sympy as sp

from closedform.families import Family
from closedform.families.values import substituted


class StandIns:
    """Equal values with one domain share a stand-in, so that their terms cancel."""

    def __init__(self) -> None:
        self._by_value: dict[tuple[sp.Expr, object], sp.Dummy] = {}

    def member(self, given: Family) -> Family:
        """The member of the same family whose parameters are stand-ins, inside their domains."""
        return type(given)(*(self._stand_in(value, domain.interior) for value, domain in given.arguments))

    def formula(self, f: sp.Expr, variable: sp.Symbol, x: sp.Dummy) -> sp.Expr:
        """`f` in `x`, with the parameters' stand-ins, and a real one for any other name."""
        known = {value: stand_in for (value, _), stand_in in self._by_value.items()}
        names = sorted(f.atoms(sp.Symbol) & f.free_symbols - _labels(f) - {variable}, key=str)
        others = {name: known.get(name) or self._stand_in(name, name.assumptions0 | {"real": True}) for name in names}
        return substituted(f, others | {variable: x})

    def restored(self, expr: sp.Basic, variable: dict[sp.Dummy, sp.Expr]) -> sp.Basic:
        """`expr` in the values that were given."""
        return substituted(expr, {stand_in: value for (value, _), stand_in in self._by_value.items()} | variable)

    def _stand_in(self, value: sp.Expr, facts: Mapping[str, bool]) -> sp.Dummy:
        return self._by_value.setdefault((value, frozenset(facts.items())), sp.Dummy("parameter", **facts))


def _labels(f: sp.Expr) -> set[sp.Symbol]:
    return {base.label for base in f.atoms(sp.IndexedBase)}


def variable_of(p: Family) -> sp.Dummy:
    """A variable with the assumptions that hold on the support of p."""
    sign = {"nonnegative" if p.discrete else "positive": True} if p.support[0].is_nonnegative else {}
    return sp.Dummy("x", real=True, **sign, **({"integer": True} if p.discrete else {}))
