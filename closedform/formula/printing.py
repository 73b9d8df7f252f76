"""A reading shown back."""

import sympy as sp


def text(expr: sp.Basic) -> str:
    return sp.sstr(expr, order="none")


def latex(expr: sp.Basic) -> str:
    return sp.latex(expr, order="none")
