"""What follows a value: powers, factorials, transposes, Pochhammer's symbol and evaluation at a point."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import sympy as sp

from closedform.formula.names import free_names
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.latex.terms import Span
from closedform.formula.reading.tokens import Token

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

DEGREES_IN_PI = sp.Integer(180)


@dataclass
class Scripts:
    """Those of one symbol, not yet read."""

    below: Span | None = None
    above: Span | None = None
    primes: int = 0
    star: bool = False


def gather(p: LatexParser) -> Scripts:
    found = Scripts()
    while p.token.text in ("_", "^", "'"):
        mark = p.take()
        if mark.text == "'":
            found.primes += 1
        elif (found.below if mark.text == "_" else found.above) is not None:
            raise p.error("a second script of the same kind needs brackets", mark)
        elif mark.text == "_":
            found.below = p.skip() or None
        else:
            found.above = _without_marks(p, p.skip(), found)
    return found


def _without_marks(p: LatexParser, span: Span, found: Scripts) -> Span | None:
    """A superscript may start with primes or a star."""
    while span and p.tokens[span.start].text in ("'", "*"):
        found.primes += p.tokens[span.start].text == "'"
        if p.tokens[span.start].text == "*" and found.star:
            raise p.error("two stars cannot be read: rename the variable", p.tokens[span.start])
        found.star |= p.tokens[span.start].text == "*"
        span = span[1:]
    return span or None


def postfixed(p: LatexParser, node: Any, first: Token) -> Any:
    """`first` is the token that `node` starts with."""
    while p.token.text in ("^", "_", "'", "!"):
        p.descend()
        if node.is_Symbol and p.source.startswith("!=", p.token.start) and p.peek(3).kind == "end":
            p.doubt(r"this may be a factorial or 'not equal': write n! = 1 or n \ne 1")
        node = p.factorial(node) if p.token.text == "!" else _scripted(p, node, first)
    return node


def _scripted(p: LatexParser, node: Any, first: Token) -> sp.Basic:
    mark, found = p.token, gather(p)
    if found.star or (found.primes and (found.primes > 1 or not calls.is_matrix(node, p.notation))):
        raise p.error(r"this mark is unclear after a formula: write \frac{d}{dx} for a derivative", mark)
    if node is sp.S.One and found.below and nodes.RELATIONS.keys() & set(p.texts(found.below)):
        return raised(p, calls.indicator(p.within(found.below, p.statement)), found.above)
    between = first.text == r"\left." or (first.text == "[" and found.above)
    if found.below and (between or "=" in p.texts(found.below)):
        return evaluated(p, nodes.value(node), found, mark)
    if found.below:
        node = _subscripted(p, nodes.value(node), found.below, first, mark)
    return raised(p, calls.call("transpose", [node]) if found.primes else node, found.above)


def _subscripted(p: LatexParser, node: sp.Expr, below: Span, first: Token, mark: Token) -> sp.Basic:
    if p.texts(below) == ["+"] and first.text in ("(", "["):
        return calls.call("Max", [node, sp.S.Zero])
    if first.text != "(" or calls.is_matrix(node, p.notation):
        raise p.error("a subscript can follow a name, or round brackets as in Pochhammer's symbol (a)_n", mark)
    if _may_fall(p, node):
        fix = r"write \operatorname{rf}(a, n) or \operatorname{ff}(a, n)"
        p.doubt(f"this may be a rising or a falling factorial, or an entry: {fix}", mark)
    return calls.call("rf", [node, p.value(below)])


def _may_fall(p: LatexParser, base: sp.Expr) -> bool:
    """In counting and in factorial moments, (n)_k and (X)_k fall. Beside Γ or pFq the symbol is Pochhammer's."""
    if any(token.text == "Gamma" or token.kind == "hyper" for token in p.tokens):
        return False
    counts = isinstance(base, sp.Symbol) and base.name in ("k", "m", "n", "x")
    return counts or any(name.isupper() or name in dict(p.notation.distributions) for name in free_names(base))


def raised(p: LatexParser, node: Any, above: Span | None) -> sp.Basic:
    if above is None:
        return node
    texts, token = p.texts(above), p.tokens[above.start]
    if texts == [r"\circ"]:
        return nodes.product(nodes.divided([node, sp.pi], DEGREES_IN_PI))
    if texts == ["+"] and isinstance(node, sp.Add):
        return calls.call("Max", [node, sp.S.Zero])
    if texts == [r"\top"] or (texts == ["T"] and _is_transpose(p, node, token)):
        return calls.call("transpose", [node])
    if len(texts) == 3 and texts[0] == "(" and node is not sp.E and not isinstance(node, sp.Number):
        p.doubt("this may be a label, a power or a factorial power: leave out the brackets, or rename it", token)
    worded = len(texts) == 1 and token.kind in ("upright", "word") and token.text not in ("e", "i")
    if worded and not p.notation.is_variable(token.text):
        p.doubt(f'this may be a label or a power: use a subscript, or declare "{token.text} real"', token)
    return p.raised(node, _exponent(p, above))


def _exponent(p: LatexParser, above: Span) -> sp.Expr:
    """A lone T here does not show that T is a variable."""
    return sp.Symbol("T") if p.texts(above) == ["T"] else p.value(above)


def _is_transpose(p: LatexParser, node: Any, token: Token) -> bool:
    if token.kind == "upright" or (calls.is_matrix(node, p.notation) and not p.notation.is_variable("T")):
        return True
    if not (p.notation.is_variable("T") or "T" in p.known.alone or isinstance(node, sp.Number | sp.NumberSymbol)):
        p.doubt('this may be a transpose or a power: declare "A matrix" or "T real"', token)
    return False


def after_bar(p: LatexParser, term: Any, earlier: list[sp.Expr]) -> Any:
    """The term, or its value at the point that a bar after it names."""
    if p.in_bars or p.token.text not in ("|", r"\rvert") or p.peek().text not in ("_", "^"):
        return term
    bar = p.take()
    node = evaluated(p, nodes.value(term), gather(p), bar)
    if any(free_names(other) & (free_names(term) - free_names(node)) for other in earlier):
        p.doubt(r"it is unclear how far back the bar reaches: write \left. ... \right|", bar)
    return node


def evaluated(p: LatexParser, node: sp.Expr, found: Scripts, mark: Token) -> sp.Basic:
    """The value at a point, or the difference between the values at two."""
    if found.below is None or found.primes or found.star:
        raise p.error("a bar needs the point at which to evaluate, as in |_{x=0}", mark)
    name, low = _point(p, found.below, node, mark)
    if found.above is None:
        return calls.substitution(node, name, low)
    other, high = _point(p, found.above, nodes.copied(node) if "=" in p.texts(found.above) else name, mark)
    if other != name:
        raise p.error("both ends must be values of one variable", mark)
    ends = [calls.substitution(nodes.copied(node), name, end) for end in (high, low)]
    return nodes.total([ends[0], nodes.negative(ends[1])])


def _point(p: LatexParser, span: Span, node: sp.Expr, mark: Token) -> tuple[sp.Basic, sp.Basic]:
    point = p.within(span, p.content)
    if isinstance(point, sp.Eq):
        return nodes.variable(point.lhs), point.rhs
    names = free_names(node)
    if len(names) != 1:
        raise p.error("name the variable that takes this value, as in _{x=0}", mark)
    return sp.Symbol(names.pop()), point
