"""Sums, products and limits: their ranges, and how far they reach."""

from __future__ import annotations

from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, Any

import sympy as sp

from closedform.formula.build import bare, unevaluated
from closedform.formula.names import bound_names, free_names, walk
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.latex import letters, scripts
from closedform.formula.reading.latex.terms import Factor, Span, multiplied
from closedform.formula.reading.tokens import Token

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

Range = tuple[sp.Symbol, sp.Expr, sp.Expr]
_ARROWS = {r"\to": "+-", r"\downarrow": "+", r"\uparrow": "-"}
_RANGE = r"write the range as _{i=1}^{n}, _{k \ge 0} or _{1 \le i < j \le n}"


def operator(p: LatexParser) -> list[Factor]:
    token = p.take()
    found = scripts.gather(p)
    if found.below is None or found.primes or found.star:
        raise p.error(_RANGE if token.text != r"\lim" else r"write a limit as \lim_{x \to a}", token)
    if token.text == r"\lim":
        return _limit(p, token, found)
    ranges = _ranges(p, found.below, found.above, token)
    names = frozenset(name.name for name, _, _ in ranges)
    p.seen.counters |= names
    p.seen.index_letters.update(*(free_names(end) for _, *ends in ranges for end in ends))
    p.seen.reaches_zero |= not all(isinstance(low, sp.Integer) and low.p > 0 for _, low, _ in ranges)
    own, rest = _reach(p, names)
    if token.text == r"\prod":
        _check_last_factors(p, own, names, free_names(ranges[0][2]))
    head = sp.Sum if token.text == r"\sum" else sp.Product
    limits = [bare(sp.Tuple, *one) for one in reversed(ranges)]
    node = merged(calls.over_ranges(head, multiplied(own), *limits))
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


def _ranges(p: LatexParser, below: Span, above: Span | None, token: Token) -> list[Range]:
    """Outermost first."""
    texts = p.texts(below)
    if texts[1:] == [r"\in", "Zbb"] and above is None:
        return [(nodes.variable(p.value(below[:1])), -sp.oo, sp.oo)]
    *others, last = p.within(below, lambda: p.items(""))
    if above is not None and isinstance(last, sp.Eq):
        if p.tokens[above.start].text == "[" and p.partner.get(above.start) == above.stop - 1:
            p.doubt(r"these brackets may mean the whole part: write \lfloor and \rfloor", p.tokens[above.start])
        high = p.value(above)
        ends = [nodes.copied(end) if others else end for end in (last.rhs, high)]
        return [(nodes.variable(name), ends[0], ends[1]) for name in (*others, last.lhs)]
    steps = last.args if isinstance(last, nodes.Chain) else ()
    if not others and isinstance(last, sp.Ge | sp.Gt):
        return [(nodes.variable(last.lhs), _inward(p, last.rhs, last, 1), p.value(above) if above else sp.oo)]
    if others or above is not None or not steps or not all(isinstance(step, sp.Le | sp.Lt) for step in steps):
        raise p.error(_RANGE, token)
    return _nested_ranges(p, steps)


def _nested_ranges(p: LatexParser, steps: tuple[Any, ...]) -> list[Range]:
    """From 1 ≤ i < j ≤ n: j runs from 2 to n, and i from 1 to j - 1."""
    ranges, low = [], steps[0].lhs
    for before, after in pairwise(steps):
        low = _inward(p, nodes.copied(low), before, 1)
        ranges.append((nodes.variable(before.rhs), low, _inward(p, after.rhs, after, -1)))
    return ranges[::-1]


def _inward(p: LatexParser, end: sp.Expr, relation: sp.Basic, step: int) -> sp.Expr:
    """The nearest whole number that a strict bound allows."""
    if isinstance(relation, sp.Le | sp.Ge) or end in (sp.oo, -sp.oo):
        return end
    if isinstance(end, sp.Rational):
        return sp.floor(end) + 1 if step > 0 else sp.ceiling(end) - 1
    if not all(name in "ijklmnMN" or name in p.notation.integers for name in free_names(end)) or not _is_integral(end):
        end = calls.call("floor" if step > 0 else "ceiling", [end])
    return nodes.total([end, sp.Integer(step)])


def _is_integral(end: sp.Expr) -> bool:
    """Whether it is whole wherever its variables are."""
    return all(isinstance(node, sp.Integer | sp.Symbol | sp.Add | sp.Mul) for node in walk(end))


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
