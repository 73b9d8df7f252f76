r"""Applying a function: its arguments with or without brackets, and the powers, inverses and primes on its name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from closedform.formula.build import bare
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.latex import bare_arguments, scripts
from closedform.formula.reading.latex.scripts import Scripts
from closedform.formula.reading.latex.terms import Span, multiplied
from closedform.formula.reading.latex.vocabulary import GROUPING, NAMES, ROW, TRIGONOMETRIC
from closedform.formula.reading.moments import MOMENTS, conditional_moment, moment
from closedform.formula.reading.tokens import Token

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

Build = Callable[[list[Any]], sp.Basic]
_INVERSES = {name: f"a{name}" for name in TRIGONOMETRIC if calls.is_known(f"a{name}")}
_INVERSES |= {"erf": "erfinv", "erfc": "erfcinv", "normal_cdf": "normal_quantile", "logit": "expit"}
_SEPARATORS = (",", ";", r"\mid")
_LIST_ENDS = (";", r"\atop", ROW, "|", r"\mid", r"\rvert")


def _opener(p: LatexParser) -> int:
    r"""The position of the next bracket, looking through braces that hold only it, as in \sin{\left(x\right)}."""
    at = p.position
    wrapped = p.token.text == "{" and at + 1 in p.partner and p.partner[at + 1] + 1 == p.partner.get(at)
    return at + 1 if wrapped else at


def at_arguments(p: LatexParser) -> bool:
    at = _opener(p)
    return p.tokens[at].text in GROUPING and at in p.partner


def argument_span(p: LatexParser) -> Span:
    return p.inside(_opener(p))


def argument_count(p: LatexParser) -> int:
    texts = p.texts(p.outline(argument_span(p)))
    return 1 + sum(text in _SEPARATORS for text in texts) + (texts.count("|") == 1)


def at_event(p: LatexParser) -> bool:
    return any(text in nodes.RELATIONS for text in p.texts(p.outline(argument_span(p))))


def is_lone(p: LatexParser, span: Span) -> bool:
    """Whether the span is one name or number, which needs no brackets as a factor."""
    tokens = [p.tokens[at] for at in p.outline(span)]
    subscripted = [token.text for token in tokens[1:]] in ([], ["_", "{"])
    return all(token.kind == "digit" for token in tokens) or (tokens[0].kind in NAMES and subscripted)


def arguments(p: LatexParser) -> list[Any]:
    span, sized = argument_span(p), p.tokens[_opener(p)].kind == "sized"
    p.skip()
    return p.within(span, lambda: _separated(p, p.texts(p.outline(span)).count("|") == 1, sized))


def _separated(p: LatexParser, conditional: bool, sized: bool) -> list[Any]:
    p.in_bars = conditional  # Then the one bar ends an argument, as in f(x | θ).
    items = [p.content() if sized else p.statement()]
    while p.token.text in (*_SEPARATORS, "|"):
        p.take()
        items.append(p.statement())
    return items


def applied(p: LatexParser) -> sp.Basic:
    r"""A function with a name of its own, such as \sin or \operatorname{erf}."""
    token = p.take()
    name, found = token.text, scripts.gather(p)
    if token.kind == "hyper":
        upper, lower = map(int, name.split("F"))
        return hypergeometric(p, upper, lower, found, token)
    if name in MOMENTS or name == "indicator":
        return statistic(p, name, found, token)
    if name in ("log", "Li") and found.below is not None:
        return _with_subscript(p, name, p.value(found.below), found, token)
    if not calls.is_known(name):
        raise p.error(calls.unknown_function(name), token)
    if found.below is not None or found.star:
        raise p.error(f"{name} cannot be read with this script", token)
    return known_call(p, name, [], found, token)


def _with_subscript(p: LatexParser, name: str, below: sp.Expr, found: Scripts, token: Token) -> sp.Basic:
    if name == "Li":
        return known_call(p, "polylog", [below], found, token)
    return finished(p, lambda args: calls.call("log", [*args] if below is sp.E else [*args, below]), found, token)


def known_call(p: LatexParser, name: str, first: list[sp.Expr], found: Scripts, token: Token) -> sp.Basic:
    """`first` holds the arguments that were written as scripts."""
    if found.above is not None and p.texts(found.above) == ["-", "1"] and _standard(name) in _INVERSES:
        name, found = _INVERSES[_standard(name)], replace(found, above=None)
    if name in ("log", "ln") and at_arguments(p) and argument_count(p) > 1:
        raise p.error(r"a logarithm takes one argument: write its base as in \log_2, and decimals with a point", token)
    return finished(p, lambda args: calls.call(name, [*first, *args]), found, token)


def _standard(name: str) -> str:
    return {"cosec": "csc", "cosech": "csch"}.get(name, name)


def user_call(p: LatexParser, name: str, first: list[sp.Expr], found: Scripts, token: Token) -> sp.Basic:
    return finished(p, lambda args: calls.user_call(name, [*first, *args]), found, token)


def finished(p: LatexParser, build: Build, found: Scripts, token: Token) -> sp.Basic:
    """Read the arguments, and apply the primes and the power that stand on the function's name."""
    if found.above is not None and p.texts(found.above) == ["-", "1"]:
        raise p.error("this may be an inverse or a reciprocal: write a fraction, or name the inverse", token)
    if at_arguments(p):
        args = arguments(p)
        if token.kind == "word":
            bare_arguments.check_what_follows(p, token, args)
    else:
        args = [bare_arguments.read(p, token)]
    if not (found.primes or is_order(p, found.above)):
        return scripts.raised(p, build(args), found.above)
    if len(args) > 1:
        raise p.error(r"it is unclear which argument this derivative is in: write \frac{\partial}{\partial x}", token)
    count, rest = order(p, found)
    return scripts.raised(p, calls.derivative_at(lambda x: build([x]), nodes.value(args[0]), count), rest.above)


def is_order(p: LatexParser, above: Span | None) -> bool:
    """Whether a superscript is in brackets, as the order of a derivative is."""
    return bool(above and p.tokens[above.start].text == "(" and p.partner.get(above.start) == above.stop - 1)


def order(p: LatexParser, found: Scripts) -> tuple[sp.Expr, Scripts]:
    """The order of a derivative, and the scripts that are left."""
    if found.primes:
        return sp.Integer(found.primes), replace(found, primes=0)
    return p.value(found.above or range(0)), replace(found, above=None)


def statistic(p: LatexParser, name: str, found: Scripts, token: Token) -> sp.Basic:
    """An indicator, expectation, variance, covariance or probability."""
    if name == "indicator" and found.below is not None and not at_arguments(p):
        return calls.indicator(p.within(found.below, p.statement))
    if name == "indicator" and found.below is not None and (event := _in_interval(p, found.below)) is not None:
        return scripts.raised(p, calls.indicator(event), found.above)
    if name == "E" and found == Scripts() and not at_arguments(p) and p.at_operand():
        return moment(name, [_averaged(p)], p.notation)
    if found.below is not None or found.primes or found.star or not at_arguments(p):
        raise p.error("write this with its argument in brackets, and without a subscript", token)
    marks = [text for text in p.texts(p.outline(argument_span(p))) if text in (*_SEPARATORS, "|")]
    if {"|", r"\mid"} & set(marks) and argument_count(p) > 1:
        if name not in ("E", "P", "Pr") or argument_count(p) > 2:
            raise p.error("this conditioning is not read: write a quotient", token)
        return scripts.raised(p, conditional_moment(name, arguments(p), p.notation), found.above)
    args = arguments(p)
    if p.token.text == "^" and isinstance(args[0], sp.Add):
        p.doubt("the power may be inside or outside: write E[(X - a)^2] or (E[X - a])^2")
    node = calls.indicator(nodes.connected(sp.And, args)) if name == "indicator" else moment(name, args, p.notation)
    return scripts.raised(p, node, found.above)


def _averaged(p: LatexParser) -> sp.Expr:
    """What E applies to without brackets: the factors up to the next E, as in E XY - E X E Y."""
    factors = p.factor()
    while p.at_operand() and p.token.text not in MOMENTS:
        factors += p.factor()
    return multiplied(factors)


def _in_interval(p: LatexParser, below: Span) -> sp.Basic | None:
    """The event of 1_{[a, b)}(x), if the subscript is an interval."""
    opener, closer = p.tokens[below[0]].text, p.tokens[below[-1]].text
    if opener not in ("(", "[") or closer not in (")", "]") or "," not in p.texts(p.outline(below[1:-1])):
        return None
    ends, points = p.within(below[1:-1], lambda: p.items("")), arguments(p)
    if (len(ends), len(points)) != (2, 1):
        raise p.error("an indicator takes an interval and one argument", p.tokens[below.start])
    return nodes.chain([ends[0], points[0], ends[1]], ["<=" if end in "[]" else "<" for end in (opener, closer)])


def hypergeometric(p: LatexParser, upper: int, lower: int, found: Scripts, token: Token) -> sp.Basic:
    r"""pFq, with its parameters in a row, or stacked by \atop or a matrix."""
    if not at_arguments(p) or found.below is not None or found.primes or found.star:
        raise p.error("a hypergeometric function needs its parameters in brackets, as in (a, b; c; z)", token)
    span = argument_span(p)
    p.skip()
    lists = p.within(span, lambda: _parameter_lists(p))
    values, sizes = [value for row in lists for value in row], [len(row) for row in lists if row]
    stated = [size for size in (upper, lower, 1) if size]
    if len(values) != upper + lower + 1 or (len(sizes) >= len(stated) and sizes != stated):
        raise p.error(f"this needs {upper} upper and {lower} lower parameters, and then the argument", token)
    top, bottom = (bare(sp.Tuple, *row) for row in (values[:upper], values[upper:-1]))
    return scripts.raised(p, calls.hypergeometric(top, bottom, values[-1]), found.above)


def _parameter_lists(p: LatexParser) -> list[list[sp.Expr]]:
    lists: list[list[sp.Expr]] = [[]]
    p.in_bars = True
    while p.token.kind != "end":
        if p.token.text in _LIST_ENDS:
            lists.append([])
        if p.token.text in (*_LIST_ENDS, ",", "&", "}", r"\begin", r"\end") or _is_filler(p):
            p.take()
        else:
            lists[-1].append(nodes.value(p.sum()))
    return lists


def _is_filler(p: LatexParser) -> bool:
    """A brace around stacked lists, or the dash that stands for an empty one."""
    if p.token.text == "{":
        return bool({r"\atop", r"\begin"} & set(p.texts(p.outline(p.inside()))))
    return p.token.text == "-" and p.peek().text in (*_LIST_ENDS, "}", r"\end")
