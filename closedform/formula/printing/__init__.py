"""A reading shown back, as plain text or LaTeX. Nothing is evaluated, and matrices keep their order."""

import sympy as sp

from closedform.formula.printing.as_latex import LatexPrinter
from closedform.formula.printing.as_text import TextPrinter

__all__ = ["latex", "text"]


def text(expr: sp.Basic) -> str:
    r"""Plain text that reads as `expr` again.

    >>> from closedform import read
    >>> text(read(r"\int_0^\infty x^{a-1} e^{-x}\,dx = \Gamma(a)"))
    'Integral(x**(a - 1)*exp(-x), (x, 0, oo)) = gamma(a)'
    """
    return TextPrinter(expr).show(expr)


def latex(expr: sp.Basic) -> str:
    r"""LaTeX for math mode.

    >>> from closedform import read
    >>> print(latex(read("sqrt(lambda)/(2*mu_0)")))
    \frac{\sqrt{\lambda}}{2 \mu_{0}}
    """
    return LatexPrinter(expr).show(expr)
