"""From what a user gives to a kernel's recipe."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from closedform.derive.derivation import Derivation, condition_text
from closedform.formula.conditions import read_conditions
from closedform.formula.errors import InputError
from closedform.formula.names import listed_names, walk
from closedform.formula.printing import text
from closedform.formula.reading import Where, read
from closedform.formula.reading.declarations import listed
from closedform.numeric.codegen.blueprint import Recipe


def recipe_of(
    formula_or_derivation: Any, args: Sequence[Any] | None, where: Where, digits: float, backend: str
) -> Recipe:
    several = isinstance(formula_or_derivation, list | tuple | sp.Tuple)
    items = list(formula_or_derivation) if several else [formula_or_derivation]
    if not items:
        raise InputError("The list of formulas is empty.")
    for item in items:
        _refuse_named_matrices(item.expr if isinstance(item, Derivation) else item, frozenset())
    inherited = [entry for item in items if isinstance(item, Derivation) for entry in item.where]
    stated = [condition_text(c) if isinstance(c, sp.Contains) else c for c in (*listed(where), *inherited)]
    formulas, conditions = tuple(_formula(item, stated) for item in items), read_conditions(stated)
    for formula in formulas:
        _refuse_named_matrices(formula, conditions.matrices)
    for formula in formulas if len(formulas) == 1 else ():
        conditions = conditions.matching(formula)
    return Recipe(formulas, several, None if args is None else listed_names(args), conditions, digits, backend)


def _refuse_named_matrices(formula: Any, declared: frozenset[str]) -> None:
    parts = walk(formula) if isinstance(formula, sp.Basic) else ()
    named = (p for p in parts if isinstance(p, sp.MatrixSymbol) or (isinstance(p, sp.Symbol) and p.name in declared))
    if names := sorted({part.name for part in named}):
        raise InputError(
            f"Code is not generated for a matrix that is only a name ({', '.join(names)}). Write out its entries, as in"
            " MultivariateNormal(['a', 'b'], [['s', 'c'], ['c', 't']]), or use sums over indices, as in"
            " Sum(A[i, j]*x[j], (j, 1, k))."
        )


def _formula(item: Any, conditions: Where) -> sp.Basic:
    formula = item.expr if isinstance(item, Derivation) else item
    if isinstance(formula, sp.MatrixBase):
        return formula.as_immutable()
    formula = read(formula, conditions)
    if not isinstance(formula, sp.Expr):
        raise InputError(f"Code is generated for a formula with a value, and {text(formula)} is a statement.")
    return formula
