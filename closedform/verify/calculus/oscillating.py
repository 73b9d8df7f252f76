"""Tails that oscillate and fall off slowly, if at all."""

from flint import arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.errors import Divergent, Undecided
from closedform.formula.evaluate import Evaluator
from closedform.formula.lowering import derivative
from closedform.formula.tree import Node, Op
from closedform.verify.calculus import contours, periodic
from closedform.verify.calculus.asymptotics import asymptote, exponentially
from closedform.verify.calculus.integrand import Integrand
from closedform.verify.calculus.ledger import Ledger
from closedform.verify.calculus.panels import Ranges
from closedform.verify.calculus.untangling import untangled
from closedform.verify.calculus.waves import NotWaves, Wave, decompose

DOUBLINGS = 4000  # Of the point where the contour leaves the axis: enough for a frequency of 1e-1000.
DIVERGENCE_PROBES = 7


def eventual_waves(integrand: Integrand, evaluator: Evaluator, on_integers: bool = False) -> tuple[list[Wave], arb]:
    """The waves of a tail, and a point beyond which neither they nor their amplitudes have features of their own."""
    name = integrand.name
    onsets = [arb(0)]

    def direction(argument: Node) -> int:
        form = asymptote(exponentially(argument, name), name, evaluator)
        if form is None or form.growth <= 0 or form.pace < 0:
            return 0
        onsets.append(form.onset())
        return form.sign

    def eventual_branch(part: Node) -> Node:
        form = (
            asymptote(exponentially(part.args[0], name), name, evaluator)
            if part.op is Op.CASES or part.data is tree.ABS
            else None
        )
        if form is None or not form.sign:
            return part
        onsets.append(form.onset())
        return part.args[form.sign + 2] if part.op is Op.CASES else part.args[0] * form.sign

    node = tree.rewrite(integrand.node, name, lambda part: _straightened(eventual_branch(part), name, evaluator))
    waves = decompose(node, name, evaluator, direction, on_integers)
    for part in (part for wave in waves for part in (wave.amplitude, derivative(wave.phase, name))):
        form = asymptote(exponentially(part, name), name, evaluator)
        onsets.append(form.onset() if form else balls.INF)
    if not max(onsets).is_finite():
        raise Undecided("the tail has no asymptotic form that is known to us")
    return waves, (2 * max(onsets).exp()).upper().ceil()


def _straightened(node: Node, name: str, evaluator: Evaluator) -> Node:
    """sin(ω·x + r) with r bounded, by the addition formula. Waves of one frequency can cancel, as in sin π√(k² + 1)."""
    if node.data not in (tree.SIN, tree.COS) or not derivative(node.args[0], name).free:
        return node
    slope = asymptote(exponentially(derivative(node.args[0], name), name), name, evaluator)
    if slope is None or slope.growth or slope.limit.free:
        return node
    line = slope.limit * tree.variable(name)
    rest = asymptote(exponentially(node.args[0] - line, name), name, evaluator)
    if rest is None or rest.growth > 0:
        return node
    (sin, cos), (sin_rest, cos_rest) = (
        [tree.call(f, z) for f in (tree.SIN, tree.COS)] for z in (line, node.args[0] - line)
    )
    return sin * cos_rest + cos * sin_rest if node.data is tree.SIN else cos * cos_rest - sin * sin_rest


def add_oscillating_tail(ranges: Ranges, integrand: Integrand, place: str) -> None:
    """The integral from 1 to ∞. Far out the amplitudes are taken to stay analytic, so it is not rigorous."""
    ledger = ranges.ledger
    ledger.evaluator.evidence.rigorous = False
    try:
        waves, start = eventual_waves(integrand, ledger.evaluator)
    except NotWaves:
        return _add_by_periods(ranges, integrand, place)
    fast = [wave for wave in waves if wave.phase.free]
    if _never_settles(fast, integrand.name, ledger.evaluator, place):
        ledger.divergences.append(Divergent(f"the integral oscillates without settling at {place}"))
        return None
    start += start * ledger.variant
    heights = [contours.open_quadrant(ledger, integrand, wave, start) for wave in fast]
    if None in heights:
        start, heights = _far_enough(ledger, integrand, fast, start, place)
    ranges.add(integrand, tree.ONE, tree.ball(start))
    for wave, height in zip(fast, heights, strict=True):
        ranges.panel(contours.leg(integrand, wave, tree.ball(start), height, 1), arb(0), arb(1))
    smooth = tree.add([(wave.amplitude, 1) for wave in waves if not wave.phase.free])
    return ranges.add(integrand.of(smooth), tree.ball(start), tree.INFINITY)


def _far_enough(
    ledger: Ledger, integrand: Integrand, waves: list[Wave], start: arb, place: str
) -> tuple[arb, list[arb]]:
    """A point from which every wave dies away within a short distance of the axis, and those distances."""
    for _ in range(DOUBLINGS):
        rectangles = [_first_rectangle(ledger, integrand, wave, start) for wave in waves]
        if None not in rectangles:
            return start, [height for height, _ in filter(None, rectangles)]
        start *= 2
    raise Undecided(f"the oscillation at {place} could not be followed")


def _first_rectangle(ledger: Ledger, integrand: Integrand, wave: Wave, start: arb) -> tuple[arb, arb] | None:
    """A rectangle just longer than it is high, since bounds over a long one can be too loose."""
    frequency = ledger.evaluator.function(derivative(wave.phase, integrand.name), (integrand.name,))(start)
    length = (4 * contours.damping(ledger) / abs(frequency)).mid()
    return contours.rectangle(ledger, integrand, wave, start, start + length) if length < start else None


def _never_settles(waves: list[Wave], name: str, evaluator: Evaluator, place: str) -> bool:
    """A wave's integral converges just if amplitude/frequency tends to zero."""
    lasting = []
    for wave in waves:
        form = asymptote(exponentially(wave.amplitude / derivative(wave.phase, name), name), name, evaluator)
        if form is None or (form.growth >= 0 and not form.sharp):
            raise Undecided(f"whether the integral converges at {place} could not be told")
        if form.growth >= 0:
            lasting.append(wave)
    # Phases that are not linear can approach one another, and then the waves may cancel.
    if len(lasting) > 2 and any(derivative(wave.phase, name).free for wave in lasting):
        raise Undecided(f"whether the integral converges at {place} could not be told")
    return bool(lasting)


def _add_by_periods(ranges: Ranges, integrand: Integrand, place: str) -> None:
    """The integral over one period of the sum over all periods, as for |sin x|/x² or frac(x)/x²."""
    evaluator, name = ranges.ledger.evaluator, integrand.name
    period = periodic.period(integrand.node, name, evaluator)
    if period is None:
        raise Undecided(f"the integrand oscillates at {place} in a way that we cannot follow")
    count = tree.variable(name + "'")
    term = periodic.on_integers(integrand.at(tree.variable(name) + period * count), count.data, evaluator)
    folded = integrand.of(untangled(tree.make(Op.SUM, count.data, (term, tree.ZERO, tree.INFINITY))))
    signs = set()
    for probe in range(DIVERGENCE_PROBES):
        try:
            evaluator.value(folded.at(period * mpq(100 * probe + 37, 100 * DIVERGENCE_PROBES) + 1))
        except Divergent as divergent:
            signs.add(divergent.sign)
    if signs in ({1}, {-1}):
        ranges.ledger.divergences.append(Divergent(f"the integral diverges at {place}", signs.pop()))
    elif signs:
        raise Undecided(f"the integral converges at {place} only by cancellation, if at all")
    else:
        ranges.ledger.sampled = True
        ranges.add(folded, tree.ONE, period + 1)
