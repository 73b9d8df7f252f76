"""Deriving once for all parameter values: each value gets a stand-in that carries its domain's assumptions."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain

import sympy as sp

from closedform.derive.cases import assuming
from closedform.derive.derivation import Step
from closedform.derive.integration.span import Span, variable_from
from closedform.derive.terms import StandIn
from closedform.families import Member
from closedform.families.law import Domain
from closedform.families.values import fresh_symbol, remembered, substituted
from closedform.formula.build import replaced, unevaluated

LARGEST_LITERAL = 4  # Whole and half numbers up to this stand for themselves, since they often make a formula simpler.


class Inside:
    """The given members with stand-ins inside their domains, and a variable on the supports that they share.

    Equal values with one domain share a stand-in, so that their terms cancel.
    """

    def __init__(self, *given: Member, variable: sp.Symbol | None = None) -> None:
        self._by_value: dict[tuple[sp.Expr, object], StandIn] = {}
        self._facts = [fact for member in given for fact in member.relations]
        self._shares = {value for member in given for value, domain in member.arguments if domain.high == 1}
        self.members = [member.with_values(self._value(*pair) for pair in member.arguments) for member in given]
        self.p, self.q = self.members[0], self.members[-1]
        above = variable_from(*(member.support[0] for member in self.members), discrete=self.p.discrete)
        self.x = _variable(frozenset(above.assumptions0.items()))
        self.span = Span(self.x, *self.p.support)
        self.variable = variable or fresh_symbol("x", chain(*(member.free for member in given)))

    def _value(self, value: sp.Expr, domain: Domain) -> sp.Expr:
        if (2 * value).is_Integer and abs(value) <= LARGEST_LITERAL:
            on_boundary = value in (domain.low, domain.high) and not domain.integer
            if not on_boundary:
                return value
        signed = value.is_number and not value.is_zero and "positive" not in domain.interior
        return self.stand_in(value, {**domain.interior, **(_sign(value) if signed else {})})

    def stand_in(self, value: sp.Expr, facts: Mapping[str, bool]) -> StandIn:
        key = value, frozenset(facts.items())
        return self._by_value.setdefault(key, _stand_in(*key, is_share=value in self._shares))

    def formula(self, f: sp.Expr) -> sp.Expr:
        """A formula in the variable, with the parameters' stand-ins, and a real one for any other name."""
        known = {value: stand_in for (value, _), stand_in in self._by_value.items() if not value.is_number}
        names = sorted(f.atoms(sp.Symbol) & f.free_symbols - _labels(f) - {self.variable}, key=str)
        others = {name: known.get(name) or self.stand_in(name, name.assumptions0 | {"real": True}) for name in names}
        return substituted(f, others | {self.variable: self.x})

    def restored(self, expr: sp.Basic) -> sp.Basic:
        """`expr` in the values that were given, without the cases that their conditions rule out."""
        values = {stand_in: value for (value, _), stand_in in self._by_value.items()}
        logs = (f for f in expr.atoms(sp.log) if isinstance(f.args[0], sp.gamma) and f.args[0].args[0].is_positive)
        expr = replaced(expr, {f: unevaluated(sp.loggamma, f.args[0].args) for f in logs})  # SymPy's form for integers.
        return assuming(substituted(expr, values | {self.x: self.variable}), self._facts)

    def shown(self, steps: Iterable[Step]) -> list[Step]:
        return [Step(step.rule, self.restored(step.expr)) for step in steps]


# The same symbols come back each time, so that SymPy's own cache spares it the work that it has done on them.
@remembered
def _stand_in(value: sp.Expr, facts: frozenset[tuple[str, bool]], is_share: bool) -> StandIn:
    stand_in = StandIn(str(value), **dict(facts))  # SymPy orders terms by name, so results read in the user's order.
    stand_in.value, stand_in.is_share = value, is_share
    return stand_in


@cache
def _variable(facts: frozenset[tuple[str, bool]]) -> sp.Dummy:
    return sp.Dummy("x", **dict(facts))


def _sign(value: sp.Expr) -> dict[str, bool]:
    return {"positive": True} if value.is_positive else {"negative": True} if value.is_negative else {}


def _labels(f: sp.Expr) -> set[sp.Symbol]:
    return {base.label for base in f.atoms(sp.IndexedBase)}
