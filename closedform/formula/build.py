"""SymPy expressions built as written. SymPy's own constructors evaluate, which can harm or hang a user's formula."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.function import Application
from sympy.core.relational import Relational

EVALUATING = (sp.Add, sp.Mul, sp.Pow, Application, Relational, ExprWithLimits, sp.Derivative, sp.Limit, sp.Subs)


def unevaluated(head: Any, args: Sequence[sp.Basic]) -> sp.Basic:
    """`head(*args)` and nothing more. Limits, orders of derivatives, and the variables and points of `Subs` are tuples.

    >>> x = sp.Symbol("x")
    >>> unevaluated(sp.Derivative, [x**2, sp.Tuple(x, 0)]).args
    (x**2, (x, 0))
    """
    if head in (sp.Add, sp.Mul) and len(args) < 2:
        return args[0] if args else head.identity
    if head in (sp.Add, sp.Mul, sp.Pow) or issubclass(head, ExprWithLimits):
        return bare(head, *(sp.sympify(arg, strict=True) for arg in args), is_commutative=True)
    if head is sp.Subs:  # SymPy evaluates the body to compare or hash these, so ours compare by their arguments.
        return bare(head, *args, _hashable_content=partial(tuple, tuple(args)))
    if head in (sp.Derivative, sp.Limit):
        return bare(head, *args)
    if head in (sp.betainc, sp.betainc_regularized):  # Their constructors take no `evaluate`.
        return sp.Function.__new__(head, *args, evaluate=False)
    return head(*args, evaluate=False) if issubclass(head, EVALUATING) else head(*args)


def bare(head: Any, *args: Any, **attributes: Any) -> Any:
    """A node without its constructor: nothing is checked, and `attributes` are those that it would have set."""
    node = sp.Basic.__new__(head, *args)
    for name, attribute in attributes.items():
        setattr(node, name, attribute)
    return node


def replaced(expr: sp.Basic, replacements: dict[sp.Basic, sp.Basic]) -> sp.Basic:
    """`expr.xreplace(replacements)`, without evaluation."""
    if expr in replacements:
        return replacements[expr]
    args = [replaced(arg, replacements) for arg in expr.args]
    return expr if all(new is old for new, old in zip(args, expr.args, strict=True)) else unevaluated(expr.func, args)
