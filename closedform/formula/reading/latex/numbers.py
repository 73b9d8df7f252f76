"""Numbers, and what may stand next to one."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from closedform.formula.reading import nodes
from closedform.formula.reading.latex.vocabulary import NAMES

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

DIGIT_GROUP = 3


def number(p: LatexParser) -> sp.Expr:
    literal = _digits(p)
    if p.token.text == "." and p.peek().kind == "digit":
        literal += p.take().text + _digits(p, grouped=True)
    marker, sign = p.token, p.peek()
    if marker.text in ("e", "E") and p.peek(-1).end == marker.start and marker.end == sign.start:
        signed = sign.text in ("+", "-") and p.peek(2).kind == "digit" and p.peek(2).start == sign.end
        if sign.kind == "digit" or (signed and (literal == "1" or "." in literal or marker.text == "E")):
            p.doubt(r"write a power of ten as 1.5 \times 10^{-3}, and a product with \cdot")
    return nodes.number(literal)


def _digits(p: LatexParser, grouped: bool = False) -> str:
    """Tables set long numbers in groups: of three before the point, of any size after it."""
    digits = ""
    while p.token.kind == "digit":
        apart = digits and (p.position in p.spaced or p.peek(-1).end < p.token.start)
        closed = p.peek(DIGIT_GROUP).kind != "digit" or p.position + DIGIT_GROUP in p.spaced
        thousands = closed and all(p.peek(n).kind == "digit" for n in range(DIGIT_GROUP))
        if apart and not (p.position in p.spaced and (grouped or thousands) and not _is_raised(p)):
            break
        digits += p.take().text
    return digits


def check_juxtaposition(p: LatexParser) -> None:
    token, before = p.token, p.peek(-1)
    if token.text == "." or (token.kind == "digit" and before.kind == "digit"):
        raise p.error(r"two numbers stand side by side: write \cdot for a product")
    if token.kind == "digit" and before.kind in NAMES and before.end == token.start and not _is_raised(p):
        p.doubt(rf"write {before.text}_{token.text} for a subscript, or \cdot for a product")
    if before.kind == "digit" and _at_numeric_fraction(p):
        p.doubt(r"this may be a mixed number or a product: write + or \cdot before the fraction")


def _is_raised(p: LatexParser) -> bool:
    ahead = 1
    while p.peek(ahead).kind == "digit" and p.position + ahead not in p.spaced:
        ahead += 1
    return p.peek(ahead).text == "^"


def _at_numeric_fraction(p: LatexParser) -> bool:
    if p.token.text != r"\frac":
        return False
    span = range(p.position + 1, p.inside(p.inside(p.position + 1).stop + 1).stop)
    return all(text.isdigit() or text in "{}" for text in p.texts(span))
