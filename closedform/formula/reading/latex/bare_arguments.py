r"""How far an argument without brackets reaches, as in \sin 2\pi x \cos x."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import sympy as sp

from closedform.formula.names import free_names
from closedform.formula.reading.latex import calculus
from closedform.formula.reading.latex.terms import Factor, multiplied
from closedform.formula.reading.latex.vocabulary import GREEK_FUNCTIONS, NAMES, TRIGONOMETRIC
from closedform.formula.reading.tokens import Token

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

MOST_FACTORS = 8  # Nobody leaves a longer argument without brackets.
_UNCLEAR = "it is unclear how far the argument of {} reaches: put it in brackets"
_LOGARITHMS = ("log", "ln")
_OPERATORS = (r"\sum", r"\prod", r"\int", r"\lim")


def read(p: LatexParser, function: Token) -> sp.Expr:
    if not p.at_operand() and p.token.text != "|":
        raise p.error(f"{function.text} needs an argument: put it in brackets", function)
    factors = p.factor()
    if len(factors) > 1:
        p.doubt(_UNCLEAR.format(function.text), factors[1].token)
    while p.at_operand() and not _at_function(p):
        verdict = _continues(p, function.text, factors) if len(factors) < MOST_FACTORS else None
        if verdict is None:
            p.doubt(_UNCLEAR.format(function.text))
        if not verdict:
            break
        factors += p.factor()
    if function.text in _LOGARITHMS and factors[-1].node.is_Function and _at_further_function(p):
        p.doubt(_UNCLEAR.format(function.text))
    if p.token.text == "/" and p.peek().kind != "word" and factors[0].token.text != "{":
        p.doubt(_UNCLEAR.format(function.text))
    return multiplied(factors)


def _at_further_function(p: LatexParser) -> bool:
    r"""As in \ln\Gamma(a)\Gamma(b), which may be the logarithm of a product."""
    return p.at_operand() and p.position not in p.spaced and p.token.text not in (*_LOGARITHMS, r"\frac", "e")


def _at_function(p: LatexParser) -> bool:
    """A new function or operator always ends an argument."""
    token = p.token
    if token.kind in ("word", "hyper") or token.text in _OPERATORS or calculus.at_derivative(p):
        return True
    if token.text == r"\frac":
        return calculus.has_differential(p, p.inside(p.position + 1))
    if token.kind not in NAMES:
        return False
    called = token.text in p.notation.functions or token.text in {name.partition("_")[0] for name in p.known.called}
    return called or (token.text in GREEK_FUNCTIONS and p.peek().text == "(")


def _continues(p: LatexParser, function: str, factors: list[Factor]) -> bool | None:
    """Whether the next factor belongs to the argument. None where writers differ."""
    token, last, periodic = p.token, factors[-1], function in TRIGONOMETRIC
    constant = not any(free_names(factor.node) or factor.node.is_Function for factor in factors)
    if p.position in p.spaced:
        return None if periodic and (constant or (token.kind in NAMES and p.peek().text != "^")) else False
    if token.text == "e" and p.peek().text == "^":
        return None if constant else False
    if last.token.text == "{" or "}" in p.source[p.peek(-1).end : token.start]:
        return None
    if token.kind not in NAMES:
        return (periodic and constant) or None
    plain = last.token.kind in (*NAMES, "digit") and not last.node.is_Function
    repeated = p.peek().text != "_" and any(token.text in free_names(factor.node) for factor in factors)
    return ((plain or (periodic and last.token.text == r"\frac")) and _is_joined(p, periodic) and not repeated) or None


def _is_joined(p: LatexParser, periodic: bool) -> bool:
    r"""Whether the next name is written as a part of one monomial, unlike in \log p_i q_i."""
    before = p.peek(-1)
    between = p.source[before.end : p.token.start]
    if periodic:
        after_fraction = before.text == "}" and p.peek().text in ("_", "^")
        return not (after_fraction or before.text in ("theta", "phi"))
    parted = before.text == "}" or (between and len(before.text) == 1 and before.kind in NAMES)
    return not parted and (p.peek().text != "^" or len(p.inside(p.position + 2)) == 1)


def check_what_follows(p: LatexParser, function: Token, args: list[Any]) -> None:
    r"""Brackets may hold only a part of the argument: handbooks write \cos(2n+1)x and \ln(1-p)^n."""
    compound = len(args) == 1 and isinstance(args[0], sp.Add | sp.Mul)
    if function.text in _LOGARITHMS and (p.token.text == "!" or (p.token.text == "^" and compound)):
        p.doubt(r"this may apply to the logarithm or to its argument: write (\log(x))^2 or \log((x)^2)")
    if function.text in TRIGONOMETRIC and isinstance(args[0], sp.Add) and p.at_operand() and not _at_function(p):
        angle = p.token.kind in NAMES and not (p.token.text == "e" or p.peek().text == "^")
        if angle or (p.token.text == r"\frac" and "pi" in p.texts(p.inside(p.position + 1))):
            p.doubt(rf"this may belong to the argument of {function.text}: add brackets, or write \cdot")
