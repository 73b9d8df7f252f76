"""Definite integrals."""

from collections.abc import Callable
from contextlib import suppress

from flint import arb

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.errors import NoValue, Undecided
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.integrand import Integrand
from closedform.verify.calculus.ledger import Ledger, Stuck
from closedform.verify.calculus.multiple import DoubleExponential, is_open_to_view
from closedform.verify.calculus.ranges import Ranges
from closedform.verify.calculus.roots import end_value


def integral(node: Node, evaluator: Evaluator, variant: int) -> Ball:
    body, low, high = node.args
    start, stop = end_value(evaluator, low), end_value(evaluator, high)
    try:
        direction = (
            0 if low is high else evaluator.sign(high - low) if start.overlaps(stop) else 1 if start < stop else -1
        )
    except Undecided:
        return arb("nan")
    if direction <= 0:
        return evaluator.value(-tree.make(Op.INTEGRAL, node.data, (body, high, low))) if direction else arb(0)
    integrand = Integrand(body, node.data, tree.variable(node.data))
    if integrand.opaque and is_open_to_view(node):
        with suppress(Stuck):
            return DoubleExponential(evaluator, variant).integral(node)
    if not integrand.loose:
        with suppress(Stuck):
            return total(body, lambda ranges: ranges.add(integrand, low, high), evaluator, variant, sampled=False)
    if body.op is Op.ADD and len(body.args) > 1:
        # Samples of a sum can hide one term's peak behind another, but the terms may diverge where their sum does not.
        with suppress(NoValue):
            terms = (
                tree.make(Op.INTEGRAL, node.data, (term, low, high)) for term in (tree.number(body.data), *body.args)
            )
            return sum(
                evaluator.value(term) * balls.rational(weight)
                for term, weight in zip(terms, (1, *body.weights), strict=True)
            )
    return total(body, lambda ranges: ranges.add(integrand, low, high), evaluator, variant, sampled=True)


def total(body: Node, lay_out: Callable[[Ranges], None], evaluator: Evaluator, variant: int, sampled: bool) -> Ball:
    """The total of the pieces that `lay_out` makes of the body."""
    ledger = Ledger(evaluator, variant, sampled)
    lay_out(Ranges(ledger))
    return ledger.close(real=not tree.has_imaginary(body))
