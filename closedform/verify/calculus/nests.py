"""Multiple integrals made smooth: cut along their straight kinks, and with elementary inner integrals closed."""

from math import factorial

from closedform.formula import tree
from closedform.formula.breaks import breaks, kink_test
from closedform.formula.functions import BY_NAME
from closedform.formula.lowering import derivative
from closedform.formula.tree import Node, Op

HIGHEST_DEGREE = 6  # Beyond it, the terms of a closed form cancel too much.
MOST_KINKS = 3  # Each one makes four copies of the integrand.


def smoothed(node: Node) -> Node:
    """An equal formula for an integral that has another inside it."""
    body, low, high = node.args
    if sum(each.kink for each in breaks(body)) > MOST_KINKS:
        return node

    simpler = tree.rewrite(body, node.data, _cut)
    simpler = tree.rewrite(simpler, node.data, _closed)
    return node if simpler is body else _cut(_integral(simpler, node.data, low, high))


def completed_square(exponent: Node, name: str) -> tuple[Node, Node] | None:
    """The mode and the curvature of a quadratic that plainly has a maximum."""
    slope = derivative(exponent, name)
    curvature = derivative(slope, name)
    if curvature.free or not (-curvature).positive:
        return None
    return -tree.substitute(slope, {name: tree.ZERO}) / curvature, curvature


def _integral(body: Node, name: str, low: Node, high: Node) -> Node:
    return body if body is tree.ZERO else tree.make(Op.INTEGRAL, name, (body, low, high))


def _closed(node: Node) -> Node:
    if node.op is not Op.INTEGRAL:
        return node
    return next((found for rule in (_gaussian_tail, _by_parts) if (found := rule(node)) is not None), node)


def _by_parts(node: Node) -> Node | None:
    """A polynomial, perhaps times exp(c·x)."""
    (body, low, high), name = node.args, node.data
    factor, rest = tree.separate(body, name)
    wave = _exponential(rest)
    if body.risky:
        return None
    rate = tree.ZERO if wave is tree.ONE else derivative(wave.args[0], name)
    fading = tree.INFINITY if (-rate).positive else tree.MINUS_INFINITY if rate.positive else None
    if rate.free or not (slopes := _derivatives(rest / wave, name)):
        return None
    if any(end is not fading and (end.risky or not end.real) for end in (low, high)):
        return None
    if wave is tree.ONE:
        values = enumerate((tree.substitute(slope, {name: low}) for slope in slopes), 1)
        return factor * tree.add((value * (high - low) ** k / factorial(k), 1) for k, value in values)
    if fading is None or not _is_polynomial(wave.args[0], name):
        return None
    primitive = wave * tree.add((slope / rate ** (k + 1), (-1) ** k) for k, slope in enumerate(slopes))
    top, bottom = (tree.ZERO if end is fading else tree.substitute(primitive, {name: end}) for end in (high, low))
    return factor * (top - bottom)


def _is_polynomial(node: Node, name: str) -> bool:
    return all(
        part.op in (Op.VARIABLE, Op.ADD)
        or (part.op is Op.MUL and all(name not in base.free or (k > 0 and k == int(k)) for base, k in part.terms()))
        for part in tree.subtrees(node, name)
    )


def _derivatives(polynomial: Node, name: str) -> list[Node]:
    """Those that are not zero, from the polynomial itself on. Nothing for another function, or a high degree."""
    found = [polynomial] if _is_polynomial(polynomial, name) else []
    while 0 < len(found) <= HIGHEST_DEGREE + 1:
        if (slope := derivative(found[-1], name)) is tree.ZERO:
            return found
        found.append(slope)
    return []


def _gaussian_tail(node: Node) -> Node | None:
    """A polynomial times a Gaussian over a half line, by erfc. The narrow ridge of a correlated pair becomes a step."""
    (body, low, high), name = node.args, node.data
    factor, rest = tree.separate(body, name)
    gaussian, way, end = _exponential(rest), *((1, low) if high is tree.INFINITY else (-1, high))
    if not gaussian.free or body.risky or end.risky or not end.real or (way < 0 and low is not tree.MINUS_INFINITY):
        return None
    square = gaussian.positive and _is_polynomial(gaussian.args[0], name) and completed_square(gaussian.args[0], name)
    if not square or not (slopes := _derivatives(rest / gaussian, name)):
        return None
    mode, curvature = square
    moments = enumerate(zip(slopes, _tail_moments((end - mode) * way, -curvature, len(slopes)), strict=False))
    terms = [(tree.substitute(slope, {name: mode}) * moment / factorial(k), way**k) for k, (slope, moment) in moments]
    return factor * tree.substitute(gaussian, {name: mode}) * tree.add(terms)


def _tail_moments(start: Node, c: Node, count: int) -> list[Node]:
    """The integrals of u^k·exp(-c·u²/2) from `start` to ∞, for at least `count` values of k."""
    edge, root = tree.exp(-c * start**2 / 2) / c, (c / 2) ** tree.HALF
    moments = [tree.PI**tree.HALF / (2 * root) * tree.call(BY_NAME["erfc", 1], root * start), edge]
    for k in range(2, count):
        moments.append(start ** (k - 1) * edge + (k - 1) * moments[k - 2] / c)
    return moments


def _exponential(product: Node) -> Node:
    return next((base for base in tree.split_product(product)[1] if base.data is tree.EXP), tree.ONE)


def _cut(node: Node) -> Node:
    """The integral in two parts, on either side of a kink whose test is linear in the variable."""
    if node.op is not Op.INTEGRAL or not (kink := _straight_kink(node)):
        return node
    (body, low, high), name = node.args, node.data
    if not _runs_upward(low, high):
        return -_cut(_integral(body, name, high, low)) if _runs_upward(high, low) else node
    test, root, rising = kink

    def part(side: int, start: Node, stop: Node) -> Node:
        return _cut(_integral(_on_side(body, name, test, side * rising), name, start, stop))

    found = part(-1, low, root) + part(1, root, high)
    if high is not tree.INFINITY:
        found = tree.cases(root - high, found, before := part(-1, low, high), before)
    if low is not tree.MINUS_INFINITY:
        found = tree.cases(root - low, after := part(1, low, high), after, found)
    return found


def _runs_upward(low: Node, high: Node) -> bool:
    finite = [end for end, far in ((low, tree.MINUS_INFINITY), (high, tree.INFINITY)) if end is not far]
    return all(end.real and not end.risky for end in finite) and (len(finite) < 2 or (high - low).positive)


def _straight_kink(node: Node) -> tuple[Node, Node, int] | None:
    """A test, its zero, and the sign of its slope."""
    name = node.data
    for each in breaks(node.args[0], name):
        test = each.test
        if each.kink and test.real and not test.risky and test.free <= node.free | {name}:
            slope = derivative(test, name)
            if not slope.free and (slope.positive or (-slope).positive):
                return test, -tree.substitute(test, {name: tree.ZERO}) / slope, 1 if slope.positive else -1
    return None


def _on_side(body: Node, name: str, test: Node, sign: int) -> Node:
    def rule(part: Node) -> Node:
        if kink_test(part) is not test:
            return part
        return part.args[sign + 2] if part.op is Op.CASES else part.args[0] * sign

    return tree.rewrite(body, name, rule)
