"""Limits, from the asymptotic form where there is one, else from values very close to the point."""

from itertools import pairwise

from flint import arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.balls import Ball
from closedform.formula.errors import Divergent, Undecided
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op
from closedform.verify.calculus import gauss
from closedform.verify.calculus.asymptotics import Asymptote, asymptote, exponentially
from closedform.verify.calculus.integrand import Integrand
from closedform.verify.calculus.oscillating import eventual_waves
from closedform.verify.calculus.roots import end_value
from closedform.verify.calculus.waves import NotWaves

DEPTHS = (0.25, 0.5, 1, 2)  # How close to the point we evaluate, in working precisions.


def limit(node: Node, evaluator: Evaluator, variant: int) -> Ball:
    (body, point, side), name = node.args, node.data
    y, place = tree.variable(name), end_value(evaluator, point)
    if not place.is_finite():
        return _at_infinity(tree.substitute(body, {name: y if place > 0 else -y}), name, evaluator, variant)
    outcomes: list[Ball | Divergent] = []
    for sign in (int(side.data),) if side.data else (1, -1):
        try:
            outcomes.append(_at_infinity(tree.substitute(body, {name: point + sign / y}), name, evaluator, variant))
        except Divergent as divergent:
            outcomes.append(divergent)
    return _agreed(outcomes, evaluator)


def _agreed(outcomes: list[Ball | Divergent], evaluator: Evaluator) -> Ball:
    first, last = outcomes[0], outcomes[-1]
    if isinstance(first, Divergent) and isinstance(last, Divergent) and first.sign == last.sign:
        raise first
    if isinstance(first, Divergent) or isinstance(last, Divergent) or not balls.has_zero(first - last):
        raise Divergent("the limits from the two sides differ")
    same = first.mid() == last.mid() and first.rad() == last.rad()
    evaluator.evidence.rigorous &= bool(same)
    return balls.hull(first, last)


def _at_infinity(body: Node, name: str, evaluator: Evaluator, variant: int) -> Ball:
    form = None if tree.is_opaque(body, name) else asymptote(exponentially(body, name), name, evaluator, _tends_to_zero)
    if form is None:
        return _by_values(body, name, evaluator, variant)
    if _tends_to_zero(form):
        return arb(0)
    if form.growth > 0 and form.sharp:
        raise Divergent("the limit is infinite", form.sign)
    if form.growth == 0 and not form.limit.free:
        return evaluator.value(form.limit)
    return _of_waves(body, name, evaluator, variant) if form.phases else _by_values(body, name, evaluator, variant)


def _tends_to_zero(form: Asymptote) -> bool:
    return form.growth < 0 or (form.growth == 0 and form.span.is_zero())


def _of_waves(body: Node, name: str, evaluator: Evaluator, variant: int) -> Ball:
    try:
        waves = eventual_waves(Integrand(body, name, tree.variable(name)), evaluator)[0]
    except NotWaves:
        waves = []
    if not waves or all(not wave.phase.free and wave.amplitude is body for wave in waves):
        raise Undecided("the formula oscillates, and whether it settles could not be told")
    forms = [asymptote(exponentially(wave.amplitude, name), name, evaluator) for wave in waves if wave.phase.free]
    lasting = [form for form in forms if form is None or not _tends_to_zero(form)]
    if not lasting:
        return _at_infinity(tree.add([(w.amplitude, 1) for w in waves if not w.phase.free]), name, evaluator, variant)
    if len(lasting) <= 2 and all(form and form.sharp for form in lasting) and all(wave.phase.free for wave in waves):
        raise Divergent("the formula oscillates without settling")
    raise Undecided("the formula oscillates, and whether it settles could not be told")


def _by_values(body: Node, name: str, evaluator: Evaluator, variant: int) -> Ball:
    """Trusted only if the values close in at least as fast as a power of the distance."""
    evaluator.evidence.rigorous = False
    whole = any(part.op in (Op.SUM, Op.PRODUCT) and name in part.args[2].free for part in tree.subtrees(body, name))
    values: list[Ball] = []
    for depth in DEPTHS:
        octaves = int(depth * evaluator.bits)
        y = tree.number(
            mpq(2) ** octaves * (5 + 2 * variant) + (len(values) % 2 if whole else mpq(len(values) + 3, 11))
        )
        for extra in (0, 1, 3):
            values[DEPTHS.index(depth) :] = [
                evaluator.at_bits(gauss.rounded_bits(evaluator.bits + extra * octaves)).value(
                    tree.substitute(body, {name: y})
                )
            ]
            if values[-1].is_finite() and values[-1].rel_accuracy_bits() > evaluator.bits * 0.8:
                break
    steps = [b - a for a, b in pairwise(values)]
    if all(type(step) is arb and step * steps[0] > 0 for step in steps) and all(
        abs(b) > 1.5 * abs(a) for a, b in pairwise(steps)
    ):
        raise Divergent("the limit is infinite, to judge from values", 1 if steps[0] > 0 else -1)
    if not all(
        balls.has_zero(b) or balls.size(b) * 2 ** (evaluator.bits // 32) < balls.size(a) for a, b in pairwise(steps)
    ):
        raise Undecided("the values do not settle quickly enough for the limit to be told")
    return values[-1] + arb(0, balls.size(steps[-1]))
