"""Reading formulas from plain text, LaTeX or SymPy objects. Text is parsed, never run."""

from typing import Any

import sympy as sp

from closedform.formula.reading.declarations import Where, declared, listed
from closedform.formula.reading.objects import exact
from closedform.formula.reading.text import read_text

__all__ = ["Where", "read"]


def read(text: Any, where: Where = ()) -> sp.Basic:
    r"""The SymPy expression or relation, as written: nothing is evaluated. A chain is a `Tuple` of relations.

    `text` is plain text, LaTeX, a number or a SymPy object. `where` may declare notation, as in "phi function".
    Anything unreadable or ambiguous raises `InputError`.

    >>> read("erfc(-x) <= 2")
    erfc(-x) <= 2
    >>> read(r"\sum_{i=1}^m q_i \phi(p_i/q_i)", "phi function")
    Sum(phi(p[i]/q[i])*q[i], (i, 1, m))
    """
    return read_text(text, declared(listed(where))[0]) if isinstance(text, str) else exact(text)
