"""An evaluator that takes integrals, sums, products, limits, derivatives and roots."""

from closedform.formula import tree
from closedform.formula.balls import Ball, precision
from closedform.formula.evaluate import Evaluator
from closedform.formula.functions import BY_NAME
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


def untangled(node: Node) -> Node:
    """The same formula with less inside its nested binders, where every value is dear."""
    if not node.risky:
        return node
    node = tree.rebuild(node, [untangled(arg) for arg in node.args]) if node.args else node
    if node.op not in (Op.INTEGRAL, Op.SUM) or not node.free:
        return node
    factor, rest = tree.separate(node.args[0], node.data)
    inner = tree.make(node.op, node.data, (rest, *node.args[1:]))
    return factor * (_harmonic(inner) or inner)


def _harmonic(node: Node) -> Node | None:
    """Σ (j + c)^-s up to a variable limit, through ψ or ζ, which extend it between the integers."""
    (body, low, high), j = node.args, tree.variable(node.data)
    if (
        node.op is not Op.SUM
        or not high.free
        or not tree.is_integer(low)
        or body.op is not Op.MUL
        or len(body.args) > 1
    ):
        return None
    base, s = body.args[0], -body.weights[0]
    slope = base.weights[0] if base.op is Op.ADD and base.args == (j,) else 1
    shift = base / slope - j
    if shift.free or slope <= 0 or not (low + shift).positive:
        return None
    if s == 1:
        first, beyond = (-tree.call(BY_NAME["digamma", 1], end + shift) for end in (low, high + 1))
    else:
        first, beyond = (tree.call(BY_NAME["zeta", 2], tree.number(s), end + shift) for end in (low, high + 1))
    return (first - beyond) * tree.number(slope) ** -s
