"""`generate`: from what a user gives to a kernel."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from closedform.derive.derivation import Derivation, condition_text
from closedform.formula.conditions import read_conditions
from closedform.formula.errors import InputError
from closedform.formula.names import listed_names
from closedform.formula.printing import text
from closedform.formula.reading import Where, read
from closedform.formula.reading.declarations import listed
from closedform.numeric.codegen.kernel import Kernel, Recipe

DEFAULT_DIGITS = 12
DOUBLE_DIGITS = 15  # A double holds no more.
BACKENDS = ("auto", "c", "numpy")


def generate(
    formula_or_derivation: Any,
    args: Sequence[Any] | None = None,
    where: Where = (),
    digits: float = DEFAULT_DIGITS,
    backend: str = "auto",
) -> Kernel:
    """A vectorised function with `digits` correct digits, from a formula, a `Derivation`, or a list of them.

    It takes `args` in order (by default the formula's variables, sorted by name) and is nan where `where` fails.
    An indexed variable is an array with its index on the last axis, and a free index gives the result an axis.
    `backend` is "c", "numpy", or "auto" for C wherever it can be had.

    >>> generate("log(1 + x)/x", where="x >= 0")([0, 1e-20, 1.0, -0.5])
    array([1.        , 1.        , 0.69314718,        nan])
    >>> generate("w[i]/Sum(w[j], (j, 1, k))")([[1, 3], [1, 1]])
    array([[0.25, 0.75],
           [0.5 , 0.5 ]])
    """
    if isinstance(digits, bool) or not (isinstance(digits, int | float) and 0 < digits <= DOUBLE_DIGITS):
        raise InputError(f"`digits` must be above 0 and at most {DOUBLE_DIGITS}, not {digits!r}.")
    if backend not in BACKENDS:
        raise InputError(f"`backend` is one of {', '.join(BACKENDS)}, not {backend!r}.")
    several = isinstance(formula_or_derivation, list | tuple | sp.Tuple)
    items = list(formula_or_derivation) if several else [formula_or_derivation]
    if not items:
        raise InputError("The list of formulas is empty.")
    inherited = [entry for item in items if isinstance(item, Derivation) for entry in item.where]
    stated = [condition_text(c) if isinstance(c, sp.Contains) else c for c in (*listed(where), *inherited)]
    formulas, conditions = tuple(_formula(item, stated) for item in items), read_conditions(stated)
    for formula in formulas if len(formulas) == 1 else ():
        conditions = conditions.matching(formula)
    return Kernel(Recipe(formulas, several, None if args is None else listed_names(args), conditions, digits, backend))


def _formula(item: Any, conditions: Where) -> sp.Basic:
    formula = item.expr if isinstance(item, Derivation) else item
    if isinstance(formula, sp.MatrixBase):
        return formula.as_immutable()
    formula = read(formula, conditions)
    if not isinstance(formula, sp.Expr):
        raise InputError(f"Code is generated for a formula with a value, and {text(formula)} is a statement.")
    return formula
