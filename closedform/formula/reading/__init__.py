"""Reading formulas from plain text, LaTeX or SymPy objects. Text is parsed, never run."""

from typing import Any

import sympy as sp

from closedform.formula.reading.declarations import Where, listed, sort
from closedform.formula.reading.plain import PlainParser

__all__ = ["Where", "read"]


def read(formula: Any, where: Where = ()) -> sp.Basic:
    """The SymPy expression or relation, as written."""
    if not isinstance(formula, str):
        return sp.sympify(formula, strict=True)
    return PlainParser(formula, sort(listed(where))[0]).formula()
