"""Where an integrand has sharp features, which samples alone could miss.

A narrow peak or step sits at a zero or an extremum of some part of the formula, and the parts are smooth enough to be
searched even when the whole is not.
"""

from itertools import pairwise

from flint import arb

from closedform.formula import balls, tree
from closedform.formula.balls import INF
from closedform.formula.errors import NoValue
from closedform.formula.evaluate import Evaluator
from closedform.formula.lowering import derivative
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.branches import linear_root
from closedform.verify.calculus.integrand import LARGE_POWER, Integrand
from closedform.verify.calculus.roots import solve

SEARCH_POINTS = 24
GRADING = 4


def landmarks(integrand: Integrand, evaluator: Evaluator, low: arb, high: arb) -> list[arb]:
    """Points that cut the stretch into panels, none of which is much wider than the features in it."""
    name, width, samples = integrand.name, high - low, _search_points(low, high)
    cuts: list[arb] = []
    for part in _telling_parts(integrand.node, name):
        for centre, reach in _features(part, name, evaluator, samples):
            steps: list[arb] = []
            while reach < width / GRADING and len(steps) < evaluator.bits:
                steps.append(reach)
                reach *= GRADING
            graded = [(centre + sign * step).mid() for step in steps for sign in (1, -1)]
            cuts += graded
            samples = sorted(samples + [point for point in graded if low < point < high])
    return [a for a, b in pairwise([*sorted(cuts), INF]) if a != b]


def centres(integrand: Integrand, evaluator: Evaluator, low: arb, high: arb) -> list[arb]:
    """Where the features in the stretch are."""
    parts, samples = _telling_parts(integrand.node, integrand.name), _search_points(low, high)
    return [centre for part in parts for centre, _ in _features(part, integrand.name, evaluator, samples)]


def _search_points(low: arb, high: arb) -> list[arb]:
    return [(low + (high - low) * k / SEARCH_POINTS).mid() for k in range(SEARCH_POINTS + 1)]


def _telling_parts(node: Node, name: str) -> list[Node]:
    """The arguments of functions and steep powers, and the terms of sums, where one peak can hide behind another.

    Inside a binder, its variable is pinned at a few telling values.
    """
    parts: dict[Node, None] = {}
    for part in tree.subtrees(node, name):
        if part.op in (Op.INTEGRAL, Op.SUM):
            for pinned in _pins(part):
                parts |= dict.fromkeys(_telling_parts(tree.substitute(part.args[0], {part.data: pinned}), name))
        elif part.op is Op.MUL:
            parts |= {base: None for base, exponent in part.terms() if not 0 < exponent < LARGE_POWER}
        elif part.op is Op.ADD and sum(name in term.free for term in part.args) > 1:
            parts |= {term: None for term in part.args if term.op is Op.MUL}
        elif part.op in (Op.CALL, Op.POWER) and part.data not in (tree.SIN, tree.COS):
            parts |= dict.fromkeys(part.args)
    return [part for part in parts if part.free == {name} and not part.risky and part.op is not Op.VARIABLE]


def _pins(binder: Node) -> list[Node]:
    """The finite limits of a binder, and the zeros of the linear parts in its own variable."""
    pins = [end for end in binder.args[1:] if not end.risky] or [tree.ZERO]
    for part in tree.subtrees(binder.args[0], binder.data):
        if part.op is Op.ADD and part.free == {binder.data} and (root := linear_root(part, binder.data)):
            pins.append(root)
    return list(dict.fromkeys(pins))[:4]


def _features(part: Node, name: str, evaluator: Evaluator, samples: list[arb]) -> list[tuple[arb, arb]]:
    """Each zero and extremum of the part, with the distance over which the part changes appreciably there."""
    slope = derivative(part, name)
    if tree.is_opaque(bend := derivative(slope, name), name):
        return []
    try:
        value_at, slope_at, bend_at = (evaluator.function(each, (name,)) for each in (part, slope, bend))
    except NoValue:
        return []
    found = []
    for function in (value_at, slope_at):
        signed = [(x, y) for x in samples if type(y := function(x)) is arb and (y > 0 or y < 0 or y.is_zero())]
        brackets = [(a, b) for (a, left), (b, right) in pairwise(signed) if left * right < 0]
        for centre in [x for x, y in signed if y.is_zero()][:2] + [
            solve(function, *each, evaluator.bits).mid() for each in brackets
        ]:
            level = balls.size(value_at(centre))
            level = level if function is slope_at and 0 < level < 1 and not balls.has_zero(value_at(centre)) else arb(1)
            reach = (1 / balls.size(slope_at(centre)).max((balls.size(bend_at(centre)) / level).sqrt())).mid()
            if reach > 0:
                found.append((centre, reach))
    return found
