"""A term while it is being read: its factors, with the signs between them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import sympy as sp

from closedform.formula.names import free_names
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.grammar import SLASH
from closedform.formula.reading.tokens import Token

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

Span = range  # Positions of tokens.


class Factor(NamedTuple):
    node: Any
    token: Token  # Its first.
    joint: str = ""  # The sign before it, if there is one.
    binds: frozenset[str] = frozenset()  # The variables of an operator that no bracket closes.
    is_operator: bool = False
    is_loose: bool = False  # A sum held together only by braces.


def out_of_reach(name: str) -> str:
    return f"{name} occurs after the end of the sum, limit or integral over it: put what belongs to that in brackets"


def check_term(p: LatexParser, factors: Sequence[Factor]) -> None:
    bound: set[str] = set()
    for before, factor in zip([None, *factors], factors, strict=False):
        if before and before.joint == "/" and not factor.joint:
            p.doubt(SLASH, factor.token)
        if factor.is_loose and len(factors) > 1:
            p.doubt("braces do not show in print: put brackets around this sum", factor.token)
        if factor.joint == r"\bmod" and len(factors) > 2:
            p.doubt("it is unclear what mod applies to: add brackets", factor.token)
        if bound and (escaped := bound & free_names(factor.node)):
            p.doubt(out_of_reach(min(escaped)), factor.token)
        bound |= factor.binds


def multiplied(factors: Sequence[Factor]) -> Any:
    product: list[sp.Basic] = []
    for factor in factors:
        if factor.joint == r"\bmod":
            product = [calls.call("Mod", [nodes.product(product), factor.node])]
        else:
            product = nodes.divided(product, factor.node) if factor.joint == "/" else [*product, factor.node]
    return nodes.product(product)
