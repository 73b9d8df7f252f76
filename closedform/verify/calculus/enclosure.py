"""Raise the precision until a value has its digits, and confirm whatever is not rigorous by a second computation."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp
from flint import acb, arb

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.errors import Undecided
from closedform.formula.lowering import lower
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.binders import Calculus
from closedform.verify.calculus.ledger import GUARD_BITS
from closedform.verify.calculus.untangling import untangled

MARGIN_BITS = 9  # For errors that add up over many pieces.
CONFIRMING_BITS = 12
DISAGREEMENT_FACTOR = 16  # Two independent errors can happen to be alike.
# How far `enclose` chases cancellation: to this many bits in a closed formula, and this many times the goal otherwise.
CLOSED_CEILING = 2**14
BINDER_CEILING = 4


@dataclass(frozen=True)
class Enclosure:
    """A ball whose radius can be trusted: rigorously if `certified`, else because two computations agree."""

    ball: Ball
    certified: bool

    @property
    def digits(self) -> float:
        """-log₁₀ of the relative error: infinite for an exact value."""
        if self.ball.is_exact():
            return math.inf
        if balls.has_zero(self.ball):
            return 0.0
        return max(0.0, -float((self.ball.rad() / self.ball.abs_lower()).log()) / math.log(10))


def enclose(expr: sp.Basic, at: Mapping[str, Any] | None, digits: int, tolerance: arb | None = None) -> Enclosure:
    """The value to `digits`, or to an absolute `tolerance`, or as close as a moderate effort comes.

    Call it inside a worker. Raises `Divergent`, `Undefined` or `Undecided`.
    """
    node = untangled(lower(expr, at))
    bits = working_bits(digits)
    ceiling = BINDER_CEILING * bits if node.risky else max(CLOSED_CEILING, 4 * bits)
    found = list(enclosures(node, digits, ceiling, tolerance))
    if not found:
        raise Undecided("no digit of the value could be computed")
    return found[-1]


def is_zero(expr: sp.Basic, at: Mapping[str, Any] | None = None) -> bool | None:
    """Whether a constant vanishes, or None if that cannot be told. Call it inside a worker."""
    return Calculus(working_bits(15)).is_zero(untangled(lower(expr, at)))


def working_bits(digits: int) -> int:
    return math.ceil(digits * math.log2(10)) + MARGIN_BITS + GUARD_BITS


def enclosures(node: Node, digits: int, ceiling: int, tolerance: arb | None = None) -> Iterator[Enclosure]:
    """Ever tighter enclosures, until one is tight enough, they stop improving, or the precision passes the ceiling."""
    bits, previous = working_bits(digits), balls.INF
    while True:
        found = confirmed(node, bits)
        radius = balls.radius(found.ball)
        if radius.is_finite():
            if previous < radius * 2**CONFIRMING_BITS and node.risky:
                return
            yield found
            if found.digits > digits or (tolerance is not None and radius <= tolerance):
                return
        if bits >= ceiling:
            return
        missing = (digits - found.digits) * math.log2(10) if radius.is_finite() and found.digits else None
        growth = bits if missing is None else math.ceil(missing) + 2 * CONFIRMING_BITS
        bits, previous = min(bits + growth, ceiling), radius


def confirmed(node: Node, bits: int) -> Enclosure:
    """The value at one precision: computed once if that is rigorous, else twice, with the gap in its radius."""
    first = Calculus(bits)
    value = first.value(node)
    if first.evidence.rigorous or not value.is_finite():
        return Enclosure(value, certified=True)
    second = Calculus(bits + CONFIRMING_BITS, variant=1).value(node)
    with balls.precision(bits + CONFIRMING_BITS):
        error = arb(0, balls.size(DISAGREEMENT_FACTOR * (value.mid() - second.mid())))
        return Enclosure(second + (acb(error, error) if type(second) is acb else error), certified=False)


def nesting(node: Node) -> int:
    """How many integrals and sums lie one inside another, each evaluated afresh for the one around it."""
    depths: dict[Node, int] = {}
    for part in tree.subtrees(node):
        inner = max((depths[arg] for arg in part.args if arg.free), default=0)
        depths[part] = inner + (part.op in (Op.INTEGRAL, Op.SUM, Op.PRODUCT))
    return max(depths.values())
