"""Values that start with a bracket or a command: groups, absolute values, fractions and roots."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import sympy as sp

from closedform.formula.reading import calls, nodes
from closedform.formula.reading.grammar import RADICAL
from closedform.formula.reading.latex import calculus, environments
from closedform.formula.reading.latex import vocabulary as words
from closedform.formula.reading.latex.terms import Span

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

SHORT_SPAN = 10  # Tokens, enough for (n + 1)/2. Brackets around more than that are taken for grouping.
_ENCLOSING = {r"\lfloor": "floor", r"\lceil": "ceiling"}


def _bracketed(p: LatexParser) -> Any:
    opener, span = p.token, p.inside()
    if table := environments.in_brackets(p, opener, span):
        return table
    p.skip()
    if opener.text in ("[", r"\{") and _is_needless(p, span):
        p.doubt(r"these brackets may mean a whole or fractional part: write \lfloor x \rfloor, or (x)", opener)
    node = p.within(span, p.content if opener.kind == "sized" or opener.text == "{" else p.statement)
    if opener.text in _ENCLOSING:
        return calls.call(_ENCLOSING[opener.text], [node])
    if opener.text == "[" and isinstance(node, nodes.STATEMENTS):
        return calls.indicator(node)
    if opener.text == r"\left." and p.token.text != "_":
        raise p.error(r"a bar needs the point at which to evaluate, as in \right|_{x=0}")
    return calls.absolute(node, p.notation) if opener.text == r"\lvert" else node


def _is_needless(p: LatexParser, span: Span) -> bool:
    """Whether these brackets would be pointless as grouping, as in [n/2] + 1."""
    if len(span) == 1 or p.token.text == "_":
        return p.token.text != "_"
    follows_operator = p.tokens[span.start - 2].text == "}" and span.start > 1
    grouping = p.has_sign(span) or p.token.text in ("^", "!") or follows_operator
    return len(span) <= SHORT_SPAN and not grouping and not nodes.RELATIONS.keys() & set(p.texts(span))


def _absolute(p: LatexParser) -> sp.Basic:
    p.take()
    outer, p.in_bars, p.integrals = (p.in_bars, p.integrals), True, 0
    node = p.sum()
    p.expect("|")
    p.in_bars, p.integrals = outer
    return calls.absolute(node, p.notation)


def _fraction(p: LatexParser) -> sp.Expr:
    p.take()
    above, below = p.skip(), p.skip()
    calculus.check_quotient(p, above, below)
    return nodes.quotient(calculus.numerator(p, above), p.value(below))


def _binomial(p: LatexParser) -> sp.Basic:
    p.take()
    return calls.call("binomial", [p.value(p.skip()), p.value(p.skip())])


def _root(p: LatexParser) -> sp.Expr:
    p.take()
    degree = p.value(p.skip()) if p.token.text == "[" else sp.Integer(2)
    return nodes.root(p.value(p.skip()), degree)


def _radical(p: LatexParser) -> sp.Basic:
    p.take()
    p.descend()
    bracketed, radicand = p.token.text in words.BRACKETS, p.primary()
    if not bracketed and (p.at_operand() or p.token.text == "!" or isinstance(radicand, sp.Pow)):
        raise p.error(RADICAL)
    return calls.call("sqrt", [radicand])


def _infinity(p: LatexParser) -> sp.Expr:
    p.take()
    return sp.oo


def _conjugate(p: LatexParser) -> sp.Basic:
    if not p.notation.complexes:
        raise p.error('a bar over a formula may be a mean or a conjugate: write a sum, or declare "z complex"')
    p.take()
    return calls.call("conjugate", [p.value(p.skip())])


RULES: dict[str, Callable[[LatexParser], Any]] = {
    **dict.fromkeys(words.BRACKETS, _bracketed),
    r"\begin": environments.table,
    "|": _absolute,
    r"\frac": _fraction,
    r"\binom": _binomial,
    r"\sqrt": _root,
    "√": _radical,
    r"\infty": _infinity,
    r"\overline": _conjugate,
    r"\bar": _conjugate,
}
