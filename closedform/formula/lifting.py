"""From a tree back to a SymPy expression."""

from functools import lru_cache
from typing import cast

import sympy as sp

from closedform.formula import special, tree
from closedform.formula.lowering import CONSTANTS, RANGED
from closedform.formula.tree import Node, Op


@lru_cache(maxsize=2**12)
def to_sympy(node: Node, binders: bool = False) -> sp.Expr | None:
    """The evaluated SymPy form of a tree, if it has one. This can be slow: call it under a time limit.

    Cases, integrals, sums and products have one only with `binders`.
    """
    args = [to_sympy(arg, binders) for arg in node.args]
    if any(arg is None for arg in args):
        return None
    weights = [sp.Rational(int(weight.numerator), int(weight.denominator)) for weight in node.weights]
    match node.op:
        case Op.NUMBER:
            return sp.Rational(int(node.data.numerator), int(node.data.denominator))
        case Op.VARIABLE:
            return sp.Symbol(node.data, real=True)
        case Op.CONSTANT | Op.INFINITY:
            return next(constant for constant, known in CONSTANTS.items() if known is node)
        case Op.ADD:
            return sp.Add(to_sympy(tree.number(node.data)), *map(sp.Mul, weights, args))
        case Op.MUL:
            return sp.Mul(*map(sp.Pow, args, weights))
        case Op.POWER:
            return sp.Pow(*args)
        case Op.CALL if node.data.head is special.rgamma:
            return 1 / sp.gamma(*args)
        case Op.CASES if binders:
            test, negative, zero, positive = cast(list[sp.Expr], args)
            return sp.Piecewise((negative, test < 0), (positive, test > 0), (zero, True))
        case Op.CALL if node.data.head is not sp.hyper:
            return node.data.head(*args)
        case Op.INTEGRAL | Op.SUM | Op.PRODUCT if binders:
            head = next(head for head, op in RANGED.items() if op is node.op)
            return head(args[0], (sp.Symbol(node.data, real=True), *args[1:]))
    return None
