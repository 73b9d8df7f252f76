"""Working with what a list of conditions says of the names in them."""

from collections.abc import Iterable

import sympy as sp
from sympy.core.relational import Relational

from closedform.derive.cases import assuming, compared, in_each_case
from closedform.derive.tidy import tidy
from closedform.families.family import undecided
from closedform.families.values import substituted
from closedform.formula.conditions import read_conditions


class Assumed:
    """Formulas go into symbols that carry what plainly follows from `where`, and come back in the names given.

    >>> a = sp.Symbol("a")
    >>> Assumed([1 / a > 0]).shortest(sp.log(2 * a) + sp.log(1 / a))
    log(2)
    """

    def __init__(self, where: Iterable[sp.Basic], *formulas: sp.Basic) -> None:
        self.where = undecided(map(_plainest, where))
        self._names = {name.name: name for name in sp.Tuple(*self.where, *formulas).free_symbols if name.is_Symbol}
        whole, relations = sp.sift(self.where, lambda entry: isinstance(entry, sp.Contains), binary=True)
        declared = (f"{entry.args[0]} integer" for entry in whole if entry.args[0].is_Symbol)
        self._conditions = read_conditions([*relations, *declared])
        self.facts = [self(relation) for relation in relations]

    def __call__(self, expr: sp.Basic) -> sp.Basic:
        return substituted(expr, {name: self._conditions.assume(name) for name in expr.free_symbols})

    def plain(self, expr: sp.Basic) -> sp.Basic:
        names = (name for name in expr.free_symbols if type(name) is sp.Symbol)
        return substituted(expr, {name: self._names.get(name.name, sp.Symbol(name.name)) for name in names})

    def decided(self, expr: sp.Basic) -> sp.Basic:
        """In the assumed symbols, without the tests whose outcome is known."""
        inside = assuming(self(assuming(expr, self.where)), self.facts)
        outcomes = {test: compared(test.lhs - test.rhs, test.func) for test in inside.atoms(Relational)}
        return substituted(inside, {test: known for test, known in outcomes.items() if known in (sp.true, sp.false)})

    def shortest(self, expr: sp.Expr) -> sp.Expr:
        """Each case in its tidy form, unless that is longer."""
        return self.plain(in_each_case(_shorter, self.decided(expr)))


def _shorter(value: sp.Expr) -> sp.Expr:
    return value if value.has(sp.Integral, sp.Sum, sp.nan) else min(tidy(value), value, key=sp.count_ops)


def _plainest(condition: sp.Basic) -> sp.Basic:
    """2/a > 0 and √a > 0 say that a > 0."""
    if not (isinstance(condition, sp.Gt | sp.Lt)):
        return condition
    factor, rest = (condition.gts - condition.lts).as_coeff_Mul()
    base, power = rest.as_base_exp()
    return base > 0 if factor > 0 and base.is_Symbol and power.is_Rational and not power.is_even else condition
