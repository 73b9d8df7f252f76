"""Derivatives in a formula, worked out so that they have code."""

import sympy as sp

from closedform.formula.build import replaced
from closedform.formula.limits import DEFAULT_SECONDS
from closedform.formula.names import walk
from closedform.formula.worker import OutOfTime, isolated
from closedform.numeric.codegen.store import remembered


def differentiated(formula: sp.Basic) -> sp.Basic:
    """The formula with each derivative replaced by its value, or as it is if SymPy runs out of time."""
    if not any(isinstance(part, sp.Derivative) for part in walk(formula)):
        return formula
    return remembered((__name__, formula), lambda: _in_time(formula))


def _in_time(formula: sp.Basic) -> sp.Basic:
    try:
        return isolated(_differentiated, formula, seconds=DEFAULT_SECONDS)
    except OutOfTime:
        return formula


def _differentiated(formula: sp.Basic) -> sp.Basic:
    return replaced(formula, {part: _value(part) for part in walk(formula) if isinstance(part, sp.Derivative)})


def _value(derivative: sp.Derivative) -> sp.Basic:
    """Arguments are real, which gives Abs a derivative. The spike at a jump is 0 wherever it has a value."""
    real = {x: sp.Symbol(x.name, real=True) for x in walk(derivative) if type(x) is sp.Symbol and not x.is_real}
    body, *variables = (replaced(arg, real) for arg in (_differentiated(derivative.expr), *derivative.variable_count))
    value = sp.diff(body, *variables)
    if value.has(sp.DiracDelta):
        value = value.replace(sp.DiracDelta, lambda z, *_: sp.Piecewise((0, sp.Ne(z, 0))))
    return value
