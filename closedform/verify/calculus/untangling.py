"""Less work inside nested integrals and sums, where every value is dear."""

from closedform.formula import tree
from closedform.formula.functions import BY_NAME
from closedform.formula.lowering import derivative
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.nests import completed_square, smoothed


def untangled(node: Node) -> Node:
    """An equal formula, with fixed factors taken out of inner binders, and inner sums of powers closed."""
    if not node.risky:
        return node
    if node.op is Op.INTEGRAL and tree.is_opaque(node.args[0], node.data):
        node = smoothed(node)
    node = tree.rebuild(node, [untangled(arg) for arg in node.args]) if node.args else node
    if node.op is Op.INTEGRAL and (node.free or tree.is_opaque(node.args[0], node.data)):
        node = _centred(node)
    if node.op not in (Op.INTEGRAL, Op.SUM) or not node.free:
        return node
    factor, rest = tree.separate(node.args[0], node.data)
    inner = tree.make(node.op, node.data, (rest, *node.args[1:]))
    return factor * (_sum_of_powers(inner) or inner)


def _centred(node: Node) -> Node:
    """Over the whole line, complete the square in a Gaussian factor, so that its peak stays put."""
    (body, low, high), name = node.args, node.data
    gaussian = next((base for base in tree.split_product(body)[1] if base.data is tree.EXP and base.positive), None)
    if gaussian is None or (low, high) != (tree.MINUS_INFINITY, tree.INFINITY) or gaussian.risky:
        return node
    if not (square := completed_square(gaussian.args[0], name)):
        return node
    (mode, curvature), x = square, tree.variable(name)
    exponent = tree.substitute(gaussian.args[0], {name: mode}) + curvature * x**2 / 2
    return tree.make(
        Op.INTEGRAL, name, (tree.substitute(body / gaussian, {name: x + mode}) * tree.exp(exponent), low, high)
    )


def _sum_of_powers(node: Node) -> Node | None:
    """Σ (a·j + b)^-s through ψ or ζ, which also extend it between whole values of its upper limit."""
    body, low, high = node.args
    if node.op is not Op.SUM or not tree.is_integer(low) or body.op is not Op.MUL or len(body.args) > 1:
        return None
    base, s = body.args[0], -body.weights[0]
    slope = derivative(base, node.data)
    if slope.free or not slope.positive:
        return None
    shift = tree.substitute(base, {node.data: tree.ZERO}) / slope

    def tail(start: Node) -> Node:
        if s == 1:
            return -tree.call(BY_NAME["digamma", 1], start + shift) / slope
        return tree.call(BY_NAME["zeta", 2], tree.number(s), start + shift) * slope**-s

    if high is tree.INFINITY:
        return tail(low) if s > 1 else None
    return tail(low) - tail(high + 1) if high.free and (low + shift).positive else None
