"""A term while it is being read: its factors, with the signs between them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sympy as sp

from closedform.formula.reading import calls, nodes
from closedform.formula.reading.tokens import Token

Span = range  # Positions of tokens.


class Factor(NamedTuple):
    node: Any
    token: Token  # Its first.
    joint: str = ""  # The sign before it, if there is one.
    binds: frozenset[str] = frozenset()  # The variables of an operator that no bracket closes.
    is_operator: bool = False
    is_loose: bool = False  # A sum held together only by braces.


def multiplied(factors: Sequence[Factor]) -> Any:
    product: list[sp.Basic] = []
    for factor in factors:
        if factor.joint == r"\bmod":
            product = [calls.call("Mod", [nodes.product(product), factor.node])]
        else:
            product = nodes.divided(product, factor.node) if factor.joint == "/" else [*product, factor.node]
    return nodes.product(product)
