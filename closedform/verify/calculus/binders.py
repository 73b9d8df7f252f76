"""An evaluator that takes integrals, sums, products, limits, derivatives and roots."""

from closedform.formula import tree
from closedform.formula.balls import Ball, precision
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.derivatives import difference_quotient
from closedform.verify.calculus.integrals import integral
from closedform.verify.calculus.limits import limit
from closedform.verify.calculus.products import product
from closedform.verify.calculus.roots import bracketed_root
from closedform.verify.calculus.sums import summation


class Calculus(Evaluator):
    """Another `variant` cuts ranges elsewhere and samples other points, so its errors are independent."""

    def __init__(self, bits: int, variant: int = 0) -> None:
        super().__init__(bits)
        self.variant = variant

    def bound(self, node: Node) -> Ball:
        if node.op not in tree.BINDERS:
            return self.value(node)
        with precision(self.bits):
            if node.op is Op.PRODUCT:
                return product(node, self)
            if node.op is Op.ROOT:
                return bracketed_root(node, self)
            method = {Op.INTEGRAL: integral, Op.SUM: summation, Op.LIMIT: limit, Op.DERIVATIVE: difference_quotient}
            return method[node.op](node, self, self.variant)
