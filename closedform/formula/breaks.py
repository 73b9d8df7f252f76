"""Where a formula can fail to be smooth: at the zeros of a few of its parts."""

from dataclasses import dataclass
from functools import lru_cache

from closedform.formula import tree
from closedform.formula.lowering import by_rule
from closedform.formula.tree import Node, Op


@dataclass(frozen=True)
class Break:
    """A kink or jump if `kink`, else a possible pole or branch point, wherever `test` is zero."""

    test: Node
    kink: bool


def kink_test(node: Node) -> Node | None:
    """What vanishes at the kinks or jumps of this one operation."""
    if node.op is Op.CASES or node.data is tree.ABS:
        return node.args[0]
    return tree.call(tree.SIN, tree.PI * node.args[0]) if node.data is tree.FLOOR else None


def singular_tests(node: Node) -> list[Node]:
    """What vanishes at the poles and branch points of this one operation."""
    if node.op is Op.MUL:
        return [base for base, exponent in node.terms() if exponent < 0 or exponent.denominator != 1]
    if node.op is Op.CALL:
        return [by_rule(node.data, rule, node.args) for rule in node.data.singular]
    return [node.args[0]] if node.op is Op.POWER else []


def _cut_tests(node: Node) -> list[Node]:
    """What vanishes where the complex argument of a logarithm or root crosses the negative axis."""
    roots = [base for base, exponent in node.terms() if exponent.denominator != 1] if node.op is Op.MUL else []
    arguments = node.args[:1] if node.data is tree.LOG or node.op is Op.POWER else roots
    complex_ones = (z for z in arguments if z.free and tree.has_imaginary(z))
    return [tree.cases(tree.call(tree.RE, z), tree.call(tree.IM, z), tree.ONE, tree.ONE) for z in complex_ones]


@lru_cache(maxsize=2**10)
def breaks(node: Node, name: str | None = None) -> tuple[Break, ...]:
    """The breaks that move with the named variable (or with any), innermost first."""
    found: dict[Break, None] = {}
    for part in tree.subtrees(node, name):
        kink = kink_test(part)
        tests = [Break(kink, True)] if kink else []
        tests += [
            Break(factor, False)
            for test in singular_tests(part) + _cut_tests(part)
            for factor in _vanishing_factors(test)
        ]
        found |= {each: None for each in tests if each.test.free and (name is None or name in each.test.free)}
        if part.op is Op.INTEGRAL:
            found |= dict.fromkeys(_corners(part, name))
    return tuple(found)


def _corners(integral: Node, name: str | None) -> list[Break]:
    """An integral is not analytic in its parameters where a break of its integrand meets an end of its range."""
    tests = [each.test for each in breaks(integral.args[0], integral.data)]
    met = (tree.substitute(test, {integral.data: end}) for test in tests for end in integral.args[1:] if not end.risky)
    factors = (factor for test in met for factor in _vanishing_factors(test))
    return [
        Break(test, False) for test in factors if test.free and not test.risky and (name is None or name in test.free)
    ]


def _vanishing_factors(test: Node) -> list[Node]:
    if test.positive:
        return []
    if test.data is tree.ABS or test.op is Op.POWER:
        return _vanishing_factors(test.args[0])
    factors = tree.split_product(test)[1]
    if test in factors:
        return [test]
    return [part for base, exponent in factors.items() if exponent > 0 for part in _vanishing_factors(base)]
