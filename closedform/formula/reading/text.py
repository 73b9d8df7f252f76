"""Choosing the grammar for a piece of text."""

import re

import sympy as sp

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_FORMULA_CHARACTERS
from closedform.formula.reading import latex, pasted
from closedform.formula.reading.notation import Notation
from closedform.formula.reading.plain import PlainParser

_LATEX_MARK = re.compile(rf"[\\${{}}{pasted.ONLY_IN_LATEX}]|\)_|\)\^\+(?![\w(.])")  # Also (x)_+ and (x - a)^+.
# Such as sin x and cos²(x), which only the LaTeX grammar has rules for.
_BARE_ARGUMENT = re.compile(
    r"(?<![A-Za-z_])(?:(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|ln|log)(?:\s+[^\W_]|\^|(?![A-Za-z0-9_])[^\W_]|⁻)"
)
_CONDITIONING = re.compile(r"\b[EP][(\[][^][()|]+\|[^][()|<>=]+[<>=][^][()|]+[])]")  # As in P(X > 2 | X > 1).


def is_latex(source: str) -> bool:
    """LaTeX has a backslash, a brace or a dollar sign, or notation that plain text lacks."""
    habits = (_BARE_ARGUMENT, _CONDITIONING)
    return bool(_LATEX_MARK.search(source) or ("*" not in source and any(each.search(source) for each in habits)))


def checked(source: str) -> str:
    if len(source) > MAX_FORMULA_CHARACTERS:
        raise InputError(f"The formula has {len(source)} characters; the limit is {MAX_FORMULA_CHARACTERS}.")
    if not source.strip():
        raise InputError("The formula is empty.")
    return source


def read_text(source: str, notation: Notation) -> sp.Basic:
    try:
        return latex.read(source, notation) if is_latex(checked(source)) else PlainParser(source, notation).formula()
    except RecursionError:
        raise InputError("The formula is nested too deeply.") from None


def read_family(source: str, notation: Notation) -> sp.Expr:
    parser = (latex.fragment_parser if is_latex(checked(source)) else PlainParser)(source, notation)
    return parser.whole(parser.family)


def read_name(source: str) -> str:
    """The name that a declaration gives, such as B_21_N for B_{21}^N, or nothing if it is not a name."""
    if is_latex(source):
        return latex.name(source)
    tokens = PlainParser(source, Notation()).tokens
    return tokens[0].text if tokens[0].kind == "name" and tokens[1].text in ("", "[", "(") else ""
