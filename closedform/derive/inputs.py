"""What the measures do with their arguments: checking them, reading formulas, and keeping to the time limit."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from closedform.derive.assumed import Assumed
from closedform.derive.derivation import Derivation
from closedform.families import Distribution
from closedform.families.multivariate import Multivariate
from closedform.formula.errors import InputError
from closedform.formula.reading import read
from closedform.formula.worker import OutOfTime, WorkerLost, isolated

DEFINITION_SECONDS = 5.0  # On top of a time limit that has been reached.


def require_distributions(*given: Any) -> None:
    for p in given:
        if isinstance(p, Multivariate):
            raise InputError(f"{p} is multivariate, and this measure takes distributions of one variable.")
        if isinstance(p, str):
            raise InputError(f"Expected a distribution, not text. `derive.distribution({p!r})` reads one.")
        if not isinstance(p, Distribution):
            raise InputError(f"Expected a distribution, such as Normal(0, 1) or Poisson(), not {p!r}.")


def formula(given: Any, role: str) -> sp.Expr:
    """Text or a SymPy object, as written."""
    if callable(given) and not isinstance(given, sp.Basic):
        raise InputError(f'{role} is given as text or a SymPy expression, such as "x*log(x)", not as a function.')
    expr = read(given)
    if not isinstance(expr, sp.Expr):
        raise InputError(f"{role} must be a formula with a value, not {given}.")
    return expr


def within(seconds: float, derive: Callable[..., Derivation], as_defined: Callable[..., Any], *args: Any) -> Derivation:
    """`derive(*args)` in a worker, or the definition if time or memory runs out."""
    try:
        return isolated(_symbolically, _simplified, derive, *args, seconds=seconds)
    except (OutOfTime, WorkerLost):
        start = in_time(DEFINITION_SECONDS, "Writing down the definition", as_defined, *args)
        return start.concluded([], "The time or the memory ran out, so the definition stands.", start.expr)


def _simplified(derive: Callable[..., Derivation], *args: Any) -> Derivation:
    """A parameter that is a formula was one symbol in the derivation, so its result may have a shorter form."""
    result = derive(*args)
    values = [value for law in args if isinstance(law, Distribution) for value, _ in law.arguments]
    if all(value.is_Symbol or value.is_number for value in values):
        return result
    known = Assumed(result.where, result.expr)
    expr = result.expr.applyfunc(known.shortest) if result.expr.is_Matrix else known.shortest(result.expr)
    result = replace(result, where=known.where)
    return result if expr == result.expr else result.concluded([], "Simplify in the parameters' own names.", expr)


def in_time(seconds: float, what: str, function: Callable[..., Any], *args: Any) -> Any:
    """`function(*args)` in a worker, for work that has nothing to fall back on."""
    try:
        return isolated(_symbolically, function, *args, seconds=seconds)
    except (OutOfTime, WorkerLost):
        raise InputError(f"{what} takes more than {seconds:g} seconds, or too much memory.") from None


def _symbolically(function: Callable[..., Any], *args: Any) -> Any:
    """SymPy takes an integral without parameters for a number, and asks mpmath for its sign at every turn.

    That is slow and can be wrong, and there is no option against it. A worker has one thread, so we switch it off.
    """
    before, ExprWithLimits.is_number = ExprWithLimits.is_number, False
    try:
        return function(*args)
    finally:
        ExprWithLimits.is_number = before
