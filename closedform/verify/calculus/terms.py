"""The limits and the single terms of a sum or product."""

from flint import arb

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.errors import Undefined
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node
from closedform.verify.calculus.integrand import Integrand

BITS_PER_DEGREE = 3
HIGHEST_DEGREE = 2**13  # Beyond it one term at those bits takes seconds.


def whole_limits(node: Node, evaluator: Evaluator) -> tuple[int | None, int | None]:
    """The limits of a sum or product, with None for an infinite one."""
    what = node.op.name.lower()
    limits: list[int | None] = []
    for end, infinity in zip(node.args[1:], (tree.MINUS_INFINITY, tree.INFINITY), strict=True):
        whole = (
            end if end is infinity or tree.is_integer(end) else tree.ball(evaluator.value(tree.call(tree.FLOOR, end)))
        )
        if end is not infinity and not (tree.is_integer(whole) and evaluator.is_zero(end - whole)):
            raise Undefined(f"a limit of the {what} is not a whole number")
        limits.append(None if end is infinity else int(whole.data))
    low, high = limits
    if low is not None and high is not None and high < low - 1:
        raise Undefined(f"the {what} runs backwards, from {low} to {high}, and conventions differ on what that means")
    return low, high


def term(terms: Integrand, evaluator: Evaluator, index: int) -> Ball:
    """Balls cannot settle a floor at an integer or tell a pole from rounding: exact arithmetic does then."""
    value = evaluator.function(terms.node, (terms.name,))(arb(index))
    if value.is_finite() and (terms.opaque or value.rel_accuracy_bits() > evaluator.bits // 2):
        return value
    try:
        return evaluator.value(tree.substitute(terms.node, {terms.name: tree.number(index)}, watch=True))
    except Undefined as undefined:
        name = terms.name.rstrip("'")
        raise Undefined(f"the term at {name} = {index} is undefined: {undefined}", undefined.sign) from None


def sharp_term(terms: Integrand, evaluator: Evaluator, index: int) -> Ball:
    """A polynomial of degree k cancels a few bits for each degree, and blurred terms would never seem to die away."""
    value = term(terms, evaluator, index)
    if terms.opaque or value.rel_accuracy_bits() > evaluator.bits // 2 or abs(index) > HIGHEST_DEGREE:
        return value
    sharper = evaluator.at_bits(evaluator.bits << (BITS_PER_DEGREE * abs(index) // evaluator.bits + 1).bit_length())
    with balls.precision(sharper.bits):
        return term(terms, sharper, index)
