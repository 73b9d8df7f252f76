"""The periodic parts of a formula: sines, cosines, floors and powers of -1, of linear arguments."""

import math
from fractions import Fraction

from gmpy2 import mpq

from closedform.formula import tree
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.waves import linear_terms

LARGEST_DENOMINATOR = 1000


def _cycles(node: Node, name: str) -> Node | None:
    """Periods of this one operation for each unit of the variable, if its argument is linear."""
    alternates = node.op is Op.POWER and node.args[0] is -tree.ONE
    if node.data not in (tree.SIN, tree.COS, tree.FLOOR) and not alternates:
        return None
    terms = linear_terms(node.args[-1], name)
    slope = terms.get(tree.variable(name))
    if slope is None or slope.free or set(terms) - {tree.ONE, tree.variable(name)}:
        return None
    return slope if node.data is tree.FLOOR else slope / 2 if alternates else slope / (2 * tree.PI)


def _as_fraction(node: Node, evaluator: Evaluator) -> mpq | None:
    value = float(evaluator.value(node).real)
    guess = mpq(Fraction(value).limit_denominator(LARGEST_DENOMINATOR)) if math.isfinite(value) else mpq(0)
    return guess if evaluator.is_zero(node - guess) else None


def period(node: Node, name: str, evaluator: Evaluator, unit: Node | None = None) -> Node | None:
    """The least common period of the periodic parts; with a `unit`, the least that is a multiple of it."""
    rates = [rate for part in tree.subtrees(node, name) if (rate := _cycles(part, name))]
    if not rates:
        return None
    unit = unit or evaluator.sign(rates[0]) / rates[0]
    ratios = [_as_fraction(rate * unit, evaluator) for rate in rates]
    return None if None in ratios else unit * math.lcm(*(int(ratio.denominator) for ratio in ratios if ratio))


def on_integers(node: Node, name: str, evaluator: Evaluator) -> Node:
    """An equal formula where the variable is an integer, with whole periods taken out."""

    def rule(part: Node) -> Node:
        rate = _cycles(part, name)
        whole = _as_fraction(rate, evaluator) if rate else None
        if whole is None or whole.denominator != 1:
            return part
        rest = tree.substitute(part, {name: tree.ZERO})
        return rest + tree.variable(name) * whole if part.data is tree.FLOOR else rest

    return tree.rewrite(node, name, rule)
