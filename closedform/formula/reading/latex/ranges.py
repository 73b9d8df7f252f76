r"""The ranges of sums and products, as in _{i=1}^n, _{1 \le i < j \le n} and _{j \ne i}."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import sympy as sp

from closedform.formula.names import LENGTH, free_names, walk
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.latex.terms import Span
from closedform.formula.reading.tokens import Token

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

Range = tuple[sp.Symbol, sp.Expr, sp.Expr]
ADVICE = r"write the range as _{i=1}^{n}, _{k \ge 0} or _{1 \le i < j \le n}"


def read(p: LatexParser, below: Span, above: Span | None, token: Token) -> tuple[list[Range], list[sp.Basic]]:
    """The ranges, outermost first, and the conditions such as j ≠ i that leave terms out."""
    if p.texts(below)[1:] == [r"\in", "Zbb"] and above is None:
        return [(nodes.variable(p.value(below[:1])), -sp.oo, sp.oo)], []
    items = p.within(below, lambda: _items(p))
    if above is None and (all(item.is_Symbol for item in items) or (len(items) == 1 and _compares_indices(items[0]))):
        return _implied(p, items, token)
    unequal = [item for item in items[1:] if isinstance(item, sp.Ne)]
    ranges = _stated(p, [item for item in items if item not in unequal], above, token)
    for name, low, high in ranges[:1] if len(ranges) == 1 else ():
        p.seen.ranges[name.name].add((low, high))
    return ranges, list(unequal)


def _items(p: LatexParser) -> list[Any]:
    """Between commas, or stacked."""
    items = [p.statement()]
    while p.token.text in (",", r"\atop"):
        p.take()
        items.append(p.statement())
    return items


def _compares_indices(item: sp.Basic) -> bool:
    return isinstance(item, sp.Ne | sp.Lt | sp.Le) and all(side.is_Symbol for side in item.args)


def _implied(p: LatexParser, items: list[Any], token: Token) -> tuple[list[Range], list[sp.Basic]]:
    """Ranges that another sum states. In i < j or i ≠ j both letters run, unless j has a value already."""
    p.seen.runs.update(name for item in items for name in free_names(item))
    if items[0].is_Symbol:
        return [(name, *_borrowed(p, [name.name], token)) for name in items], []
    first, second = items[0].args
    if first.name in p.counting or (second.name not in p.counting and second.name in _upper_limits(p)):
        p.doubt(ADVICE, token)
    ends = _borrowed(p, [first.name, second.name], token)
    if second.name in p.counting or second.name in p.known.free:
        return [(first, *ends)], items
    if first.name > second.name:
        p.doubt(f"it is unclear whether {second.name} runs too: {ADVICE}", token)
    return [(first, *ends), (second, *ends)], items


def _upper_limits(p: LatexParser) -> set[str]:
    return {name for stated in p.known.ranges.values() for _, high in stated for name in free_names(high)}


def _borrowed(p: LatexParser, names: list[str], token: Token) -> tuple[sp.Expr, sp.Expr]:
    """The one range that these letters have elsewhere, or else that of the other indices of the same variables."""
    shared = [subscripts for subscripts in p.known.subscripts.values() if [names[0]] in subscripts]
    siblings = [texts[0] for subscripts in shared for texts in subscripts if len(texts) == 1]
    for letters in (names[:1], [*names, *siblings]):
        found = {ends for letter in letters for ends in p.known.ranges.get(letter, ())}
        if len(found) == 1 and not any(free_names(end) & p.known.counters for ends in found for end in ends):
            return found.pop()
    if not _is_any_length(p, names[0]):
        p.doubt(ADVICE, token)
    return sp.S.One, LENGTH


def _is_any_length(p: LatexParser, index: str) -> bool:
    """Whether the formula is about one list of entries, and the index is nothing but their subscript."""
    subscripts = [texts for each in p.known.subscripts.values() for texts in each]
    lists = [each for each in p.known.subscripts.values() if all([counter] in each for counter in p.known.counters)]
    uses = sum(token.text == index for token in p.tokens)
    plain = all(len(texts) == 1 for texts in subscripts) and uses <= subscripts.count([index]) + p.known.runs[index]
    return bool(lists) and plain and not p.known.ranges


def _stated(p: LatexParser, items: list[Any], above: Span | None, token: Token) -> list[Range]:
    *others, last = items or [None]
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
        raise p.error(ADVICE, token)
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
