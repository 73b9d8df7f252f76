"""Products: the first factors directly, and the rest as the exponential of a sum."""

from flint import arb

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.errors import Divergent, Undecided, Undefined
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.asymptotics import asymptote, exponentially
from closedform.verify.calculus.integrand import Integrand
from closedform.verify.calculus.terms import term, whole_limits

DIRECT_FACTORS = 20_000
LEADING_FACTORS = 16


def product(node: Node, evaluator: Evaluator) -> Ball:
    body, name = node.args[0], node.data
    low, high = whole_limits(node, evaluator)
    if low is None:
        raise Undecided("a product from -oo is not supported: write it as two products")
    factors = Integrand(body, name, tree.variable(name))
    stop = high + 1 if high is not None and high - low < DIRECT_FACTORS else _positive_from(factors, low, evaluator)
    head = arb(1)
    for index in range(low, stop):
        head *= term(factors, evaluator, index)
    if head.is_zero() or (high is not None and stop > high):
        return head
    rest = tree.make(Op.SUM, name, (tree.log(body), tree.number(stop), node.args[2]))
    try:
        return head * evaluator.value(rest).exp()
    except (Divergent, Undefined) as failure:
        if failure.sign < 0:
            return arb(0)
        if isinstance(failure, Undefined):
            raise
        if failure.sign and not balls.has_zero(head):
            raise Divergent("the product diverges", (head.real > 0) - (head.real < 0)) from None
        raise Undecided("the logarithms of the factors have no sum, so the product may have no limit") from None


def _positive_from(factors: Integrand, low: int, evaluator: Evaluator) -> int:
    """An index beyond the factors that are zero or negative, where that can be told and is not far off."""
    form = asymptote(exponentially(factors.node, factors.name), factors.name, evaluator)
    onset = form.onset().exp() if form else balls.INF
    return max(low + LEADING_FACTORS, int(float(onset)) + 1 if onset < low + DIRECT_FACTORS else low)
