"""The conditions of a formula: relations between its variables, and declarations of what its names are."""

from dataclasses import dataclass, field

import sympy as sp

from closedform.formula.build import unevaluated
from closedform.formula.reading import Where, read
from closedform.formula.reading.declarations import listed, sort


@dataclass(frozen=True)
class Conditions:
    relations: tuple[sp.Basic, ...] = ()
    integers: frozenset[str] = frozenset()
    complexes: frozenset[str] = frozenset()
    functions: frozenset[str] = frozenset()
    indexed: frozenset[str] = frozenset()
    matrices: frozenset[str] = frozenset()
    distributions: dict[str, sp.Expr] = field(default_factory=dict, hash=False)

    def assume(self, expr: sp.Basic) -> sp.Basic:
        if isinstance(expr, sp.Symbol):
            return sp.Symbol(expr.name, **self._facts(expr.name))
        if isinstance(expr, sp.IndexedBase) or not expr.args:
            return expr
        if isinstance(expr, sp.Limit):
            return sp.Limit(*map(self.assume, expr.args[:3]), expr.args[3])
        return unevaluated(expr.func, [self.assume(arg) for arg in expr.args])

    def _facts(self, name: str) -> dict[str, bool]:
        facts = {"integer" if name in self.integers else "complex" if name in self.complexes else "real": True}
        for relation in self.relations:
            if isinstance(relation, sp.Lt | sp.Le | sp.Gt | sp.Ge) and relation.gts == sp.Symbol(name):
                low = relation.lts
                if low.is_Rational and low >= 0:
                    facts["positive" if low > 0 or isinstance(relation, sp.Lt | sp.Gt) else "nonnegative"] = True
        return facts


def read_conditions(where: Where = ()) -> Conditions:
    _, kinds, rest = sort(listed(where))
    readings = [read(entry, where) for entry in rest]
    relations = [part for one in readings for part in (one.args if isinstance(one, sp.Tuple | sp.And) else [one])]
    return Conditions(
        tuple(relations), *(kinds[kind] for kind in ("integer", "complex", "function", "indexed", "matrix"))
    )
