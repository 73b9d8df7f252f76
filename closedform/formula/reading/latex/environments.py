"""Cases and matrices."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import sympy as sp

from closedform.formula.build import bare
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.latex.terms import Span
from closedform.formula.reading.latex.vocabulary import CASES, MATRICES, ROW, WIDE
from closedform.formula.reading.tokens import Token

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

_PUNCTUATION = (",", ".", ";", ":", WIDE)
_REMAINDERS = {"even": sp.S.Zero, "odd": sp.S.One}


def table(p: LatexParser) -> sp.Basic:
    token = p.token
    if token.kind not in MATRICES | CASES:
        raise p.error("this environment cannot be read")
    span = p.skip()
    if token.kind not in MATRICES:
        return _cases(p, span)
    matrix = _matrix(p, span)
    if token.kind == "pmatrix" and _may_be_binomial(p, matrix):
        p.doubt(r"this may be a binomial coefficient or a vector: write \binom, or use bmatrix", token)
    return calls.call("det", [matrix]) if token.kind == "vmatrix" else matrix


def in_brackets(p: LatexParser, opener: Token, span: Span) -> sp.Basic | None:
    """An array whose meaning comes from the brackets around it: cases, or a binomial coefficient."""
    while span and p.tokens[span.start].text == "{" and p.partner.get(span.start) == span.stop - 1:
        span = span[1:-1]
    if not span or p.tokens[span.start].text != r"\begin" or p.partner.get(span.start) != span.stop - 1:
        return None
    if opener.text == r"\{" and p.tokens[p.inside().stop].text == r"\right.":
        p.skip()
        return _cases(p, span[1:-1])
    if opener.text != "(" or p.tokens[span.start].kind not in ("array", "matrix"):
        return None
    p.skip()
    matrix = _matrix(p, span[1:-1])
    return calls.call("binomial", [row[0] for row in matrix.args]) if _may_be_binomial(p, matrix) else matrix


def _may_be_binomial(p: LatexParser, matrix: sp.Basic) -> bool:
    """A column of two, in a formula with no other sign of matrices."""
    others = p.notation.matrices or any(token.text in ("&", r"\top", "T") for token in p.tokens)
    return [len(row) for row in matrix.args] == [1, 1] and not others


def _split(p: LatexParser, span: Span, separators: tuple[str, ...]) -> list[Span]:
    """The parts that are not empty."""
    cuts = [span.start - 1, *(at for at in p.outline(span) if p.tokens[at].text in separators), span.stop]
    return [range(start + 1, stop) for start, stop in pairwise(cuts) if stop > start + 1]


def _matrix(p: LatexParser, span: Span) -> sp.Basic:
    rows = [[p.value(cell) for cell in _split(p, row, ("&",))] for row in _split(p, span, (ROW,))]
    columns = {p.texts(p.outline(row)).count("&") for row in _split(p, span, (ROW,))}
    if len(columns) > 1 or any(len(row) != max(columns) + 1 for row in rows):
        raise p.error("each row of a matrix needs all of its entries", p.tokens[span.start - 1])
    return calls.matrix(bare(sp.Tuple, *(bare(sp.Tuple, *row) for row in rows)))


def _cases(p: LatexParser, span: Span) -> sp.Basic:
    rows = _split(p, span, (ROW,))
    if not rows:
        raise p.error("there are no cases here", p.tokens[span.start - 1])
    return calls.piecewise(*(_case(p, row) for row in rows))


def _case(p: LatexParser, row: Span) -> sp.Tuple:
    cut = next((at for at in p.outline(row) if p.tokens[at].text in ("&", r"\if", r"\otherwise")), None)
    if cut is None:
        raise p.error("a case needs a value, then &, then its condition", p.tokens[row.start])
    value = p.value(_stripped(p, range(row.start, cut)))
    return bare(sp.Tuple, value, p.within(_stripped(p, range(cut, row.stop)), lambda: _condition(p)))


def _stripped(p: LatexParser, span: Span) -> Span:
    while span and p.tokens[span.stop - 1].text in _PUNCTUATION:
        span = span[:-1]
    while span and p.tokens[span.start].text in ("&", r"\if", WIDE):
        span = span[1:]
    return span


def _condition(p: LatexParser) -> sp.Basic:
    if p.accept(r"\otherwise"):
        return sp.true
    first = p.statement()
    if isinstance(first, sp.Expr):
        return _described(p, first)
    parts = [first]
    while p.accept(","):
        parts.append(p.statement())
    if len(parts) > 1 and all(isinstance(part, sp.Eq) for part in parts) and len({part.lhs for part in parts}) == 1:
        return nodes.connected(sp.Or, parts)
    return nodes.connected(sp.And, parts)


def _described(p: LatexParser, subject: sp.Expr) -> sp.Basic:
    """As in "n is even" and "x ∈ (0, 1]"."""
    if p.accept(r"\in") and p.token.text in ("(", "["):
        lower, low = ">=" if p.take().text == "[" else ">", p.sum()
        p.expect(",")
        high = p.sum()
        if p.token.text in (")", "]"):
            upper = "<=" if p.take().text == "]" else "<"
            return nodes.connected(
                sp.And, [nodes.chain([subject, low], [lower]), nodes.chain([subject, high], [upper])]
            )
    p.accept("is")
    if p.token.text not in _REMAINDERS:
        raise p.unexpected("a condition such as x > 0")
    return nodes.chain([calls.call("Mod", [subject, sp.Integer(2)]), _REMAINDERS[p.take().text]], ["="])
