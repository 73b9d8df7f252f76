"""SymPy expressions built as written. SymPy's own constructors evaluate, which can harm or hang a user's formula."""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.function import Application
from sympy.core.relational import Relational

EVALUATING = (sp.Add, sp.Mul, sp.Pow, Application, Relational, ExprWithLimits)


def unevaluated(head: Any, args: Sequence[sp.Basic]) -> sp.Basic:
    """`head(*args)` and nothing more. The limits of an integral, sum, product or root are `Tuple`s."""
    if issubclass(head, ExprWithLimits):
        bound = sp.Expr.__new__(head, *args)
        bound.is_commutative = args[0].is_commutative
        return bound
    if head in (sp.Add, sp.Mul):
        return head._from_args(tuple(args))
    if head in (sp.betainc, sp.betainc_regularized):  # Their constructors take no `evaluate`.
        return sp.Function.__new__(head, *args, evaluate=False)
    if issubclass(head, EVALUATING):
        return head(*args, evaluate=False)
    return head(*args)


def replaced(expr: sp.Basic, replacements: dict[sp.Basic, sp.Basic]) -> sp.Basic:
    """`expr.xreplace(replacements)`, without evaluation."""
    if expr in replacements:
        return replacements[expr]
    args = [replaced(arg, replacements) for arg in expr.args]
    return expr if all(new is old for new, old in zip(args, expr.args, strict=True)) else unevaluated(expr.func, args)
