"""Integrals and derivatives, and when a d is a differential."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from closedform.formula.build import bare
from closedform.formula.names import free_names, walk
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.latex import functions, letters, operators, scripts
from closedform.formula.reading.latex.terms import Factor, Span, check_term, multiplied
from closedform.formula.reading.latex.vocabulary import GROUPING, NAMES
from closedform.formula.reading.tokens import Token

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

_SETS = {"Rbb": (-sp.oo, sp.oo), "Rbb^{+}": (sp.S.Zero, sp.oo), "Rbb_{+}": (sp.S.Zero, sp.oo)}
_MEASURES = {"F", "G", "H", "P", "Q", "Phi", "Gamma", "mu", "nu", "f", "g"}  # As in dF(x).


def at_differential(p: LatexParser) -> bool:
    return p.integrals > 0 and _is_differential(p, p.position)


def _is_differential(p: LatexParser, at: int) -> bool:
    token = p.tokens[at]
    if token.text == "{" and p.tokens[at + 1].text == "d" and p.partner.get(at) == _after_variable(p, at + 2):
        return _is_differential(p, at + 1)
    if token.text != "d" or token.kind != ("upright" if p.upright_d else "letter"):
        return False
    name = p.tokens[at + 1]
    if name.kind not in NAMES or (name.text == "d" and not p.upright_d):
        return False
    after = _after_variable(p, at + 1)
    if p.tokens[after].text != "(" or after not in p.partner:
        return p.tokens[after].text != "^"
    return not (name.text in _MEASURES | p.notation.functions or functions.is_lone(p, p.inside(after)))


def _after_variable(p: LatexParser, at: int) -> int:
    """The position after a name, its subscript and its primes."""
    at += p.tokens[at].kind != "end"
    while p.tokens[at].text in ("_", "'"):
        at = p.partner.get(at + 1, at) + 1 if p.tokens[at].text == "_" else at + 1
    return at


def _differential(p: LatexParser) -> None:
    braced = p.accept("{")
    p.take()
    token, name = p.token, nodes.variable(letters.variable(p)[0])
    if name.name[0].isupper() and name.name.endswith(("_s", "_t")):
        p.doubt("integrals with respect to a process are not read", token)
    p.seen.continuous.add(name.name)
    p.differentials.append(name)
    if braced:
        p.expect("}")


def has_differential(p: LatexParser, span: Span) -> bool:
    """Whether a numerator is one term with a differential in it."""
    return p.integrals > 0 and not p.has_sign(span) and any(_is_differential(p, at) for at in p.outline(span))


def numerator(p: LatexParser, span: Span) -> sp.Expr:
    if not has_differential(p, span):
        return p.value(span)
    return p.within(span, lambda: multiplied(_around_differentials(p)), p.integrals)


def _around_differentials(p: LatexParser) -> list[Factor]:
    r"""The factors of x\,dx, of dx\,f(x) and of dx/x."""
    token = p.token
    before = [] if at_differential(p) else p.factors()
    while at_differential(p):
        _differential(p)
    joint = p.take().text if p.token.text in ("*", "/") else ""
    if joint == "/":
        first, *others = p.factors()
        factors = [*(before or [Factor(sp.S.One, token)]), first._replace(joint=joint), *others]
        check_term(p, factors)
        return factors
    return [*before, *(p.factors() if joint or p.at_operand() else [])] or [Factor(sp.S.One, token)]


def integral(p: LatexParser) -> list[Factor]:
    token = p.take()
    stated, ends = _ends(p, scripts.gather(p), token)
    earlier = len(p.differentials)
    p.integrals += 1
    body = _integrand(p, earlier, token)
    p.integrals -= 1
    name = p.differentials.pop(earlier)
    surplus = len(p.differentials) > earlier or _is_differential(p, p.position)
    if stated not in (None, name) or (surplus and not p.integrals):
        raise p.error("the differentials do not match the integral signs", token)
    node = calls.integral(body, bare(sp.Tuple, name, *ends) if ends else name)
    outside = frozenset({name.name} - free_names(node))
    return [Factor(operators.merged(node), token, "", outside, True)]


def _integrand(p: LatexParser, earlier: int, token: Token) -> sp.Expr:
    """Up to the differential, or to the end of the term if that comes first or stands in a fraction."""
    if at_differential(p):
        return multiplied(_around_differentials(p))
    if p.token.text == "{" and has_differential(p, p.inside()):
        return numerator(p, p.skip())
    terms: list[sp.Expr] = []
    while not terms or (p.token.text in ("+", "-") and len(p.differentials) == earlier):
        negated = p.token.text in ("+", "-") and p.take().text == "-"
        term = multiplied(p.factors())
        terms.append(nodes.negative(term) if negated else term)
    if len(p.differentials) == earlier and at_differential(p):
        _differential(p)
    elif len(p.differentials) == earlier or len(terms) > 1:
        raise p.error(r"this integral needs a differential such as \,dx after its whole integrand", token)
    return nodes.total(terms)


def _ends(p: LatexParser, found: scripts.Scripts, token: Token) -> tuple[sp.Basic | None, tuple[sp.Expr, ...]]:
    """The variable, if the limits name it, and the limits."""
    below, above = found.below, found.above
    if found.primes or found.star or (below is None and above is not None):
        raise p.error("an integral needs both of its limits, or neither", token)
    if below is None:
        return None, ()
    if above is None and {"<", "<=", ">", ">="} & set(p.texts(below)):
        return _half_line(p, p.within(below, p.statement), token)
    if above is None:
        return None, _region(p, below, token)
    low, high = (p.within(operators.one_sided(p, span)[0], p.content) for span in (below, above))
    names = {end.lhs for end in (low, high) if isinstance(end, sp.Eq)}
    if len(names) > 1:
        raise p.error("both limits must be values of one variable", token)
    return next(iter(names), None), tuple(end.rhs if isinstance(end, sp.Eq) else end for end in (low, high))


def _half_line(p: LatexParser, bound: sp.Basic, token: Token) -> tuple[sp.Basic, tuple[sp.Expr, ...]]:
    """As in x > 0. With a name for the bound the range could be either's, and the differential must agree."""
    if not isinstance(bound, sp.Gt | sp.Ge | sp.Lt | sp.Le) or not bound.lhs.is_Symbol:
        raise p.error(r"write the limits of this integral as \int_a^b", token)
    return bound.lhs, (bound.rhs, sp.oo) if isinstance(bound, sp.Gt | sp.Ge) else (-sp.oo, bound.rhs)


def _region(p: LatexParser, below: Span, token: Token) -> tuple[sp.Expr, ...]:
    texts = p.texts(below)
    if "".join(texts) in _SETS:
        return _SETS["".join(texts)]
    ends = p.within(below[1:-1], lambda: p.items("")) if texts[0] in "([" and texts[-1] in ")]" else ()
    if len(ends) != 2:
        raise p.error(r"write the limits of this integral as \int_a^b", token)
    return tuple(ends)


def at_derivative(p: LatexParser) -> bool:
    if p.token.text == r"\partial":
        return p.peek().text in ("_", "^")
    if p.token.text != r"\frac" or p.peek(2).text not in ("d", r"\partial") or p.peek(3).text in ("_", "+", "-"):
        return False
    below = p.inside(p.inside(p.position + 1).stop + 1)
    start = below.start + (p.tokens[below.start].text == "{")
    return not p.has_sign(below) and p.tokens[start].text == p.peek(2).text and p.tokens[start + 1].kind in NAMES


def check_quotient(p: LatexParser, above: Span, below: Span) -> None:
    r"""Any other quotient of differentials, such as d\ln y over d\ln x, must not cancel its d."""
    starts = [[text for text in p.texts(span[:4]) if text != "{"][:2] for span in (above, below)]
    differentials = all(start[:1] == ["d"] and start[1:] != ["_"] for start in starts) and len(below) > 1
    if differentials and not (p.has_sign(above) or p.has_sign(below) or p.notation.is_variable("d")):
        p.doubt(r'write a derivative as \frac{d}{dx} with a plain variable, or declare "d real"', p.tokens[above.start])


def derivative(p: LatexParser) -> list[Factor]:
    token = p.take()
    if token.text == r"\partial":
        return _operating(p, [_subscript_order(p, token)], token)
    above, below = p.skip(), p.skip()
    orders = p.within(below, lambda: _orders(p))
    total, body = p.within(above, lambda: _numerator(p))
    counts = [count for _, count in orders]
    if total != (sum(counts) if all(count.is_Integer for count in counts) else nodes.total(counts)):
        raise p.error("the orders above and below the bar do not agree", token)
    if body is None:
        return _operating(p, orders, token)
    return [Factor(scripts.postfixed(p, _differentiated(p, body, orders, token), token), token)]


def _subscript_order(p: LatexParser, token: Token) -> tuple[sp.Expr, sp.Expr]:
    found = scripts.gather(p)
    if found.below is None:
        raise p.error(r"write a derivative as \partial_x or \frac{\partial}{\partial x}", token)
    return p.value(found.below), p.value(found.above) if found.above else sp.S.One


def _orders(p: LatexParser) -> list[tuple[sp.Expr, sp.Expr]]:
    orders = []
    while p.token.kind != "end":
        braced = p.accept("{")
        if p.take().text not in ("d", r"\partial"):
            raise p.error("each variable of a derivative needs its d", p.peek(-1))
        name, found = letters.variable(p)
        if braced:
            p.expect("}")
        above = found.above or scripts.gather(p).above
        orders.append((name, p.value(above) if above else sp.S.One))
    return orders


def _numerator(p: LatexParser) -> tuple[sp.Expr, sp.Expr | None]:
    p.take()
    above = scripts.gather(p).above
    return p.value(above) if above else sp.S.One, None if p.token.kind == "end" else multiplied(p.factors())


def _operating(p: LatexParser, orders: list[tuple[sp.Expr, sp.Expr]], token: Token) -> list[Factor]:
    """d/dx applies to the rest of the term, unless something in that suggests an earlier end."""
    factors = p.factors()
    names = set().union(*(free_names(name) for name, _ in orders))
    for factor in factors[1:]:
        parted = factor.joint == "*" or factors[0].token.text in GROUPING or factor.node.is_Derivative
        if parted and names & free_names(factor.node):
            p.doubt("it is unclear how far the derivative reaches: put brackets around all of it", factor.token)
    return [Factor(_differentiated(p, multiplied(factors), orders, token), token, is_operator=True)]


def _differentiated(p: LatexParser, body: sp.Expr, orders: list[tuple[sp.Expr, sp.Expr]], token: Token) -> sp.Expr:
    """dy/dx is not 0: whoever writes it means that y depends on x."""
    used = {node.name for node in walk(nodes.value(body)) if isinstance(node, sp.Symbol | sp.IndexedBase)}
    for name, _ in orders:
        own = name.base.name if isinstance(name, sp.Indexed) else nodes.variable(name).name
        p.seen.continuous.add(own)
        if own not in used and not body.is_Number and not (used and all(map(p.notation.is_variable, used))):
            p.doubt(f"nothing here depends on {own}: write the function with its argument, as in y({own})", token)
    return calls.derivative(body, *(bare(sp.Tuple, *order) for order in orders))
