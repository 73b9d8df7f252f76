"""Simplify a formula on an interval, and find the points inside it where the formula is not analytic."""

from collections.abc import Callable

from flint import acb, arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.breaks import Break, breaks, kink_test
from closedform.formula.evaluate import Evaluator
from closedform.formula.lowering import by_rule, derivative
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.roots import solve

HIGHEST_MULTIPLICITY = 4
WIDE = 0.5  # Beyond this radius, a ball's exponential is too loose to be divided by.
_HYPERBOLIC = ("cosh", "sinh", "tanh", "expm1")


def specialised(node: Node, name: str, evaluator: Evaluator, region: arb) -> Node:
    """An equal formula on the region, with each choice that is constant there made."""

    def on_region(part: Node) -> Ball:
        return evaluator.function(part, (name,))(region) if part.free <= {name} else balls.NAN

    def rule(part: Node) -> Node:
        if kink_test(part):
            values = on_region(part.args[0])
            loose = part.data is not tree.FLOOR and type(values) is arb and values.is_finite() and values.contains(0)
            return _branch(part, _taylor_range(part.args[0], name, evaluator, region) if loose else values)
        if part.op is Op.MUL:
            return tree.multiply([(_power(base, exponent, on_region), 1) for base, exponent in part.terms()])
        if part.data is tree.LOG and _sign(on_region(part.args[0])) < 0:
            return tree.log(-part.args[0]) + tree.PI * tree.IMAGINARY_UNIT
        if part.data is tree.LOG:
            for factor in tree.split_product(part.args[0])[1]:
                if (
                    factor.data is tree.EXP
                    and type(exponent := on_region(factor.args[0])) is arb
                    and exponent.is_finite()
                ):
                    return factor.args[0] + tree.log(part.args[0] / factor)
            return tree.log(_factored(part.args[0], on_region))
        if part.op is Op.CALL and part.data.name in _HYPERBOLIC:
            z = on_region(part.args[0])
            if _sign(z) and z.rad() > WIDE:
                return tree.rewrite(
                    by_rule(part.data, part.data.large if z > 0 else part.data.reflection, part.args), name, rule
                )
        return part

    return tree.rewrite(node, name, rule)


def _taylor_range(test: Node, name: str, evaluator: Evaluator, region: arb) -> Ball:
    """Where two curves nearly touch, their difference keeps its sign only in an enclosure of higher order."""
    total, weight = arb(0), arb(1)
    for order in range(HIGHEST_MULTIPLICITY + 1):
        if test.risky:
            return balls.NAN
        value = evaluator.function(test, (name,))(region if order == HIGHEST_MULTIPLICITY else region.mid())
        total, test = total + value * weight, derivative(test, name)
        weight *= (region - region.mid()) / (order + 1)
    return total


def resolved(node: Node, name: str, evaluator: Evaluator, test: Node, inside: Node) -> Node:
    """Take the branch that holds at `inside`, for each kink of this test."""

    def rule(part: Node) -> Node:
        if kink_test(part) is not test:
            return part
        return _branch(part, evaluator.value(tree.substitute(part.args[0], {name: inside})))

    return tree.rewrite(node, name, rule)


def _sign(value: Ball) -> int:
    return (value > 0) - (value < 0) if type(value) is arb else 0


def _branch(node: Node, argument: Ball) -> Node:
    if node.data is tree.FLOOR:
        whole = argument.floor() if type(argument) is arb else balls.NAN
        return tree.ball(whole) if whole.is_finite() and whole.is_exact() else node
    if not (sign := _sign(argument)):
        return node
    return node.args[sign + 2] if node.op is Op.CASES else node.args[0] * sign


def _power(base: Node, exponent: mpq, on_region: Callable[[Node], Ball]) -> Node:
    if not base.free or (exponent > 0 and exponent.denominator == 1):
        return base**exponent
    if exponent.denominator != 1 and _sign(on_region(base)) < 0:
        return tree.number(-1) ** exponent * (-base) ** exponent
    return _factored(base, on_region) ** exponent


def _factored(node: Node, on_region: Callable[[Node], Ball]) -> Node:
    """A sum with its dominant exponential taken out: 1 + exp(u) becomes exp(u)·(exp(-u) + 1) where u > 0."""
    if node.op is not Op.ADD:
        return node
    for top in (
        f.args[0] for arg in node.args for f in tree.split_product(arg)[1] if f.data is tree.EXP and f.positive
    ):
        if top.free and on_region(top).rad() > WIDE:
            inverse = tree.exp(-top)
            rest = tree.add([(inverse, node.data), *((arg * inverse, weight) for arg, weight in node.terms())])
            if on_region(rest).rel_accuracy_bits() > max(on_region(node).rel_accuracy_bits(), 0):
                return tree.exp(top) * rest
    return node


def is_regular(node: Node, name: str, evaluator: Evaluator, point: arb) -> bool:
    """Whether no pole or branch point is at the point."""
    for each in breaks(node, name):
        if not each.kink and each.test.free == {name} and not tree.is_opaque(each.test, name):
            test = evaluator.function(each.test, (name,))
            if balls.has_zero(value if (value := test(point)).is_finite() else test(acb(point))):
                return False
    return True


def linear_root(test: Node, name: str) -> Node | None:
    if test.free != {name} or tree.is_opaque(test, name):
        return None
    slope = derivative(test, name)
    return None if slope.free or slope is tree.ZERO else -tree.substitute(test, {name: tree.ZERO}) / slope


def find_break(node: Node, name: str, evaluator: Evaluator, low: arb, high: arb) -> tuple[Break, Node | None] | None:
    """A break whose test has one zero at most between low and high: that zero, or None for a kink that has none."""
    region = balls.interval(low, high)
    for each in breaks(node, name):
        if each.test.free != {name} or tree.is_opaque(each.test, name):
            continue
        values = evaluator.function(each.test, (name,))(region)
        if type(values) is not arb or not values.is_finite() or not values.contains(0):
            continue
        tests = _until_monotone(each.test, name, evaluator, region)
        if not tests:
            continue
        function = evaluator.function(tests[-1], (name,))
        ends = _sign(function(low)) * _sign(function(high))
        if ends > 0 and each.kink and len(tests) == 1:
            return each, None
        if ends < 0:
            root = _root(tests[-1], name, evaluator, low, high, refinable=not each.kink or len(tests) > 1)
            if each.kink and not is_regular(node, name, evaluator, evaluator.value(root)):
                each, root = Break(each.test, kink=False), _root(tests[-1], name, evaluator, low, high, refinable=True)
            if all(evaluator.is_zero(tree.substitute(test, {name: root})) for test in tests[:-1]):
                return each, root
    return None


def _until_monotone(test: Node, name: str, evaluator: Evaluator, region: arb) -> list[Node]:
    """The test and its derivatives, up to the first that is monotone on the region."""
    tests = [test]
    while len(tests) <= HIGHEST_MULTIPLICITY:
        slope = derivative(tests[-1], name)
        values = evaluator.function(slope, (name,))(region)
        if _sign(values):
            return tests
        if not values.is_finite() or tree.is_opaque(slope, name):
            break
        tests.append(slope)
    return []


def _root(test: Node, name: str, evaluator: Evaluator, low: arb, high: arb, refinable: bool) -> Node:
    if exact := linear_root(test, name):
        return exact
    value = solve(evaluator.function(test, (name,)), low, high, evaluator.bits)
    if value.is_exact() or not refinable:
        return tree.ball(value)
    root = tree.make(Op.ROOT, name, (test, tree.ball(low), tree.ball(high)))
    evaluator.evidence.zeros[tree.substitute(test, {name: root})] = True
    return root
