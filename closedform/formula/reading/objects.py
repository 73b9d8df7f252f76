"""Formulas that are not text: SymPy objects and Python's numbers."""

import math
import numbers
from decimal import Decimal
from typing import Any

import sympy as sp

from closedform.formula.build import replaced
from closedform.formula.errors import InputError
from closedform.formula.names import walk
from closedform.formula.reading import nodes
from closedform.formula.reading.tokens import Unreadable

DOUBLE_BITS = 53


def exact(formula: Any) -> sp.Basic:
    """The object as SymPy's, with each floating-point number as the decimal that it prints as."""
    if isinstance(formula, sp.MatrixBase):
        return formula.as_immutable().applyfunc(exact)
    if isinstance(formula, sp.Basic):
        floats = {node: _decimal(_digits(node)) for node in walk(formula) if isinstance(node, sp.Float)}
        return replaced(formula, floats) if floats else formula
    if isinstance(formula, bool):
        raise InputError(f"{formula} is not a formula. Python's == compares at once: pass text, or Eq(left, right).")
    if isinstance(formula, numbers.Rational):
        return sp.Rational(int(formula.numerator), int(formula.denominator))
    if isinstance(formula, numbers.Real | Decimal):
        return _real(formula)
    if isinstance(formula, numbers.Complex):
        return _real(formula.real) + sp.I * _real(formula.imag)
    raise InputError(f"A formula is text, a number or a SymPy object, not {type(formula).__name__}.")


def _real(number: Any) -> sp.Expr:
    if number != number:
        raise InputError("A formula cannot be NaN.")
    if abs(number) == math.inf:
        return sp.oo if number > 0 else -sp.oo
    return _decimal(str(number))


def _digits(number: sp.Float) -> str:
    """SymPy prints only 15 digits of a double, which would change it."""
    return repr(float(number)) if number._prec == DOUBLE_BITS and sp.Float(float(number)) == number else str(number)


def _decimal(literal: str) -> sp.Rational:
    try:
        return nodes.number(literal.removeprefix("-")) * (-1 if literal.startswith("-") else 1)
    except Unreadable as fault:
        raise InputError(str(fault)) from None
