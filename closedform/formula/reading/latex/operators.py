"""Sums, products and limits: how far they reach."""

from __future__ import annotations

from itertools import takewhile
from typing import TYPE_CHECKING

import sympy as sp

from closedform.formula.build import bare, unevaluated
from closedform.formula.names import bound_names, free_names
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.latex import letters, ranges, scripts
from closedform.formula.reading.latex.terms import Factor, Span, multiplied
from closedform.formula.reading.tokens import Token

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

_ARROWS = {r"\to": "+-", r"\downarrow": "+", r"\uparrow": "-"}


def operator(p: LatexParser) -> list[Factor]:
    token = p.take()
    found = scripts.gather(p)
    if found.below is None or found.primes or found.star:
        raise p.error(ranges.ADVICE if token.text != r"\lim" else r"write a limit as \lim_{x \to a}", token)
    if token.text == r"\lim":
        return _limit(p, token, found)
    runs, conditions = ranges.read(p, found.below, found.above, token)
    names = frozenset(name.name for name, _, _ in runs)
    p.seen.counters |= names
    p.seen.index_letters.update(*(free_names(end) for _, *ends in runs for end in ends))
    p.seen.reaches_zero |= not all(isinstance(low, sp.Integer) and low.p > 0 for _, low, _ in runs)
    outer, p.counting = p.counting, p.counting | names
    own, rest = _reach(p, names)
    p.counting = outer
    if token.text == r"\prod":
        _check_last_factors(p, own, names, free_names(runs[0][2]))
    head, neutral = (sp.Sum, 0) if token.text == r"\sum" else (sp.Product, 1)
    body = multiplied(own)
    if conditions:
        body = calls.piecewise(bare(sp.Tuple, body, nodes.connected(sp.And, conditions)), sp.Tuple(neutral, True))
    node = merged(calls.over_ranges(head, body, *(bare(sp.Tuple, *one) for one in reversed(runs))))
    return [Factor(node, token, "", names.union(*(factor.binds for factor in own)), True), *rest]


def merged(node: sp.Expr) -> sp.Expr:
    """A sum of a sum as one node, as SymPy keeps it. The same for products and integrals."""
    body = node.args[0]
    return unevaluated(type(node), [*body.args, *node.args[1:]]) if type(body) is type(node) else node


def _reach(p: LatexParser, names: frozenset[str]) -> tuple[list[Factor], list[Factor]]:
    """The rest of the term, split before a later operator that has nothing to do with `names`."""
    factors = p.factors()
    last = max((n for n, factor in enumerate(factors) if names & free_names(factor.node)), default=len(factors))
    cut = next((n for n in range(last + 1, len(factors)) if factors[n].is_operator), len(factors))
    return factors[:cut], factors[cut:]


def _check_last_factors(p: LatexParser, factors: list[Factor], names: frozenset[str], count: set[str]) -> None:
    """Factors without the index are inside a product, unless they look like what was taken out of it."""
    for factor in takewhile(lambda factor: not names & free_names(factor.node), reversed(factors[1:])):
        if factor.joint or bound_names(factor.node) or count & free_names(factor.node):
            p.doubt("it is unclear whether this factor is inside the product: add brackets", factor.token)


def _limit(p: LatexParser, token: Token, found: scripts.Scripts) -> list[Factor]:
    below = found.below or range(0)
    arrow = next((at for at in p.outline(below) if p.tokens[at].text in _ARROWS), None)
    if arrow is None or found.above is not None:
        raise p.error(r"write a limit as \lim_{x \to a}", token)
    name, marks = p.within(range(below.start, arrow), lambda: letters.variable(p))
    if marks.above is not None:
        raise p.error("only a variable can tend to a limit", token)
    target, side = one_sided(p, range(arrow + 1, below.stop))
    point, names = p.value(target), frozenset({nodes.variable(name).name})
    (p.seen.counters if point is sp.oo and name.name in "ijklmnN" else p.seen.continuous).update(names)
    own, rest = _reach(p, names)
    node = calls.limit(multiplied(own), name, point, side or _ARROWS[p.tokens[arrow].text])
    return [Factor(node, token, "", names, True), *rest]


def one_sided(p: LatexParser, span: Span) -> tuple[Span, str]:
    """A point without the mark of its side, as in 0^+, 0+ and a-0, and that side."""
    texts = p.texts(span)
    for side in "+-":
        for mark in (["^", "{", side, "}"], ["_", "{", side, "}"], [side], [side, "0"]):
            if len(texts) > len(mark) and texts[-len(mark) :] == mark:
                return span[: -len(mark)], side
        if texts == [side, "0"]:
            return span[1:], side
    return span, ""
