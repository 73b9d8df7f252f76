"""Derivatives that have no formula, by finite differences from both sides at high precision."""

import math

from flint import arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.errors import Undefined
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node
from closedform.verify.calculus import gauss

AGREEMENT_BITS = 8  # Sides that share fewer bits, at a step this small, have different derivatives.


def difference_quotient(node: Node, evaluator: Evaluator, variant: int) -> Ball:
    """Forward, backward and central differences, whose spread is the error."""
    evaluator.evidence.rigorous = False
    (body, point, order), name = node.args, node.data
    n, place = int(order.data), evaluator.value(point)
    scale = 0 if balls.has_zero(place) else balls.log2(place.abs_upper())
    step = mpq(2 + variant, 2) * mpq(2) ** (min(scale, 0) - evaluator.bits)
    sharp = evaluator.at_bits(gauss.rounded_bits(evaluator.bits * (n + 1) + n * abs(scale)))
    values = [sharp.value(tree.substitute(body, {name: point + step * k})) for k in range(-n, n + 1)]
    with balls.precision(sharp.bits):
        quotients = [
            sum((-1) ** (n - k) * math.comb(n, k) * values[start + k] for k in range(n + 1)) / balls.rational(step) ** n
            for start in range(n + 1)
        ]
        spread = max(balls.size(each - quotients[0]) for each in quotients)
        size = max(map(balls.size, quotients))
        if (
            spread.is_finite()
            and spread * 2**AGREEMENT_BITS > size > arb(2) ** (-evaluator.bits // 4)
            and not all(map(balls.has_zero, quotients))
        ):
            raise Undefined("the derivatives from the two sides differ")
        return quotients[0] + arb(0, 2 * spread)
