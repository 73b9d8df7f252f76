"""Reasons to believe that a constant is exactly zero. No precision alone can show that."""

from contextlib import suppress

import sympy as sp

from closedform.formula import tree
from closedform.formula.lifting import to_sympy
from closedform.formula.tree import Node, Op
from closedform.formula.worker import OutOfTime, seconds_left, time_limit
from closedform.verify.calculus.binders import Calculus

SYMBOLIC_SECONDS = 4.0
SYMBOLIC_SHARE = 0.25  # Of the time that is left.
FIRST_BITS = 128
# SymPy's integrators and summers give up by raising these.
SYMPY_GIVES_UP = (
    NotImplementedError,
    ValueError,
    TypeError,
    AttributeError,
    RecursionError,
    sp.PolynomialError,
    sp.PoleError,
)


def why_zero(node: Node) -> tuple[bool, str] | None:
    """For a constant whose enclosure holds zero: whether it is rigorously zero, and the reason, if there is one."""
    if not node.risky:
        evaluator = Calculus(FIRST_BITS)
        if not evaluator.is_zero(node):
            return None
        return evaluator.evidence.rigorous, "" if evaluator.evidence.rigorous else "it vanishes to thousands of digits"
    with suppress(OutOfTime, *SYMPY_GIVES_UP), time_limit(min(SYMBOLIC_SECONDS, SYMBOLIC_SHARE * seconds_left())):
        if _is_odd(node):
            return False, "its two halves cancel by symmetry"
        expr = to_sympy(node, binders=True)
        if expr is not None and sp.simplify(expr.doit()) == 0:
            return False, "SymPy finds it to be zero, and the numbers agree"
    return None


def _is_odd(node: Node) -> bool:
    """Whether each term has a factor that is an integral or sum of a function that is odd about its range's middle."""
    if node.op is Op.ADD:
        return not node.data and all(map(_is_odd, node.args))
    if node.op is Op.MUL:
        return any(exponent > 0 and _is_odd(base) for base, exponent in node.terms())
    if node.op not in (Op.INTEGRAL, Op.SUM):
        return False
    (body, low, high), x = node.args, tree.variable(node.data)
    if low.risky == high.risky:
        mirrored = tree.substitute(body, {node.data: -x if low.risky else low + high - x})
        total = to_sympy(body + mirrored, binders=True)
        if total is not None and not total.has(sp.Integral, sp.Sum) and sp.simplify(total) == 0:
            return True
    return _is_odd(body)
