"""Integration with errors estimated from samples, for integrands that intervals cannot follow.

Samples can miss a narrow peak. So the formula's parts are searched for zeros and extrema, and panels are graded
towards each one that is sharp.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

from flint import arb

from closedform.formula import balls, tree
from closedform.formula.balls import INF, Ball
from closedform.formula.breaks import breaks
from closedform.formula.errors import Divergent, NoValue, Undecided
from closedform.formula.evaluate import Evaluator
from closedform.formula.lowering import derivative
from closedform.formula.tree import Node, Op
from closedform.verify.calculus import gauss
from closedform.verify.calculus.branches import linear_root
from closedform.verify.calculus.integrand import Integrand
from closedform.verify.calculus.ledger import Ledger, Stuck
from closedform.verify.calculus.panels import NOISE_BITS, POINTS_PER_BIT, Panel
from closedform.verify.calculus.roots import solve

FEWEST_POINTS = 8
SCOUTING_BITS = 40
# A Gauss rule's error is about the square of the last Legendre coefficient that it can see. We count on less.
SQUARING = 1.75
SPIKE = 2**10  # A sample this much larger than both neighbours is the foot of a peak.
SEARCH_POINTS = 24
GRADING = 4
PROBED_LOGARITHMS = tuple(2**k for k in range(5, 11))
FARTHEST_PROBE = 2**20


class SampledPanel(Panel):
    def bound(self) -> arb:
        return INF if self.integrand.opaque else super().bound()

    def refine(self) -> None:
        with balls.precision(self.evaluator.bits):
            if not self.integrand.opaque and self.integrate():
                return
            if not (self.simplify() or self.cut_at_break() or (self._is_smooth() and self._sample()) or self.leave_the_axis()):
                self.halve()

    def _is_smooth(self) -> bool:
        """Samples can miss a kink, so one that intervals can see is closed in on."""
        name = self.integrand.name
        tests = (each.test for each in breaks(self.integrand.node, name) if each.kink and each.test.free == {name})
        values = (self.evaluator.function(test, (name,))(self.region) for test in tests if not test.risky)
        return not any(type(value) is arb and value.is_finite() and value.contains(0) for value in values)

    def _sample(self) -> bool:
        """A first, cheap pass finds the panel's size and how fast it converges; then it takes what it needs."""
        self.evaluator.evidence.rigorous = False
        spare = self.evaluator.bits - self.ledger.goal
        bits, points = min(self.evaluator.bits, spare + SCOUTING_BITS), FEWEST_POINTS + 2 * self.ledger.variant
        ways = self.ways()
        if not self.integrand.opaque:
            bits, function, _ = next(ways)
        most = POINTS_PER_BIT * self.ledger.goal + 2 * FEWEST_POINTS
        while points <= most:
            if self.integrand.opaque:
                function = self.integrand.pointwise(self.evaluator.at_bits(bits))
            sums = self._sums(function, points, max(bits, self.evaluator.bits))
            if sums is None:
                return False
            value, size, middle, last = sums
            tolerance, needed = self.ledger.tolerance(size), self._needed(points, size, middle, last)
            noisy = value.rad() > tolerance * 2**NOISE_BITS
            if noisy and not self.integrand.opaque and (way := next(ways, None)):
                bits, function, _ = way
            elif noisy and bits < self.evaluator.bits:
                bits = min(self.evaluator.bits, bits + 16 * ((balls.log2(value.rad() / tolerance) + 15) // 16))
            elif needed <= points:
                self.ledger.settle(value, tolerance + size * (self.low.rad() + self.high.rad()) / self.half, size)
                return True
            # A few points often see little decay where more would: the rate quickens for an entire function.
            points = gauss.rounded_degree(needed if needed <= 3 * points or 3 * points > most else 3 * points)
        return False

    def _sums(self, function: Callable[[arb], Ball], points: int, bits: int) -> tuple[Ball, arb, arb, arb] | None:
        """The integral, its size, and the sizes of the Legendre coefficients of middle and of highest degree."""
        with balls.precision(bits):
            steps = [self.half * node for node, _ in gauss.rule(points, gauss.rounded_bits(bits))]
            pairs = [(function((self.middle + step).mid()), function((self.middle - step).mid())) for step in steps]
            sizes = [balls.size(right) for right, _ in pairs] + [balls.size(left) for _, left in reversed(pairs)]
            if not max(sizes).is_finite() or any(SPIKE * a.max(c) < b and a * c > 0 for a, b, c in zip(sizes, sizes[1:], sizes[2:], strict=False)):
                return None
            sums = [
                self.half * sum(w * (right - left if odd else right + left) for w, (right, left) in zip(weights, pairs, strict=True))
                for odd, weights in _legendre_weights(points, gauss.rounded_bits(bits))
            ]
        return sums[0], (max(sizes) * self.half).mid(), abs(sums[1]) + abs(sums[2]), abs(sums[3]) + abs(sums[4])

    def _needed(self, points: int, size: arb, middle: arb, last: arb) -> int:
        """How many points the tolerance takes, from the decay of the Legendre coefficients."""
        tolerance = self.ledger.tolerance(size)
        if not last.abs_lower() > tolerance:
            return points
        gained = balls.log2(middle) - balls.log2(last) if middle > last else 0
        reached = balls.log2(size) - balls.log2(last)
        beyond = min((SQUARING - 1) * reached, 2 * (SQUARING - 1) * gained)
        missing = balls.log2(last) - balls.log2(tolerance) - beyond
        if missing <= 0:
            return points
        return points + 2 + math.ceil(min(missing, 2**30) * points / (2 * SQUARING * gained)) if gained > 2 else 2**20


@lru_cache(maxsize=256)
def _legendre_weights(points: int, bits: int) -> list[tuple[bool, list[arb]]]:
    with balls.precision(2 * bits):
        rule = gauss.rule(points, 2 * bits)
        degrees = (0, points // 2 - 2, points // 2 - 1, points - 2, points - 1)
        return [(n % 2 == 1, [weight * node.legendre_p(n) * (n + 1) for node, weight in rule]) for n in degrees]


def landmarks(integrand: Integrand, evaluator: Evaluator, low: arb, high: arb) -> list[arb]:
    """Points that cut the stretch into panels, none of which is much wider than the features in it."""
    name, width = integrand.name, high - low
    samples = [(low + width * k / SEARCH_POINTS).mid() for k in range(SEARCH_POINTS + 1)]
    cuts: list[arb] = []
    for part in _telling_parts(integrand.node, name, evaluator):
        for centre, reach in _features(part, name, evaluator, samples):
            steps = []
            while reach < width / GRADING and len(steps) < evaluator.bits:
                steps.append(reach)
                reach *= GRADING
            graded = [(centre + sign * step).mid() for step in steps for sign in (1, -1)]
            cuts += graded
            samples = sorted(samples + [point for point in graded if low < point < high])
    return [a for a, b in pairwise([*sorted(cuts), INF]) if a != b]


def _telling_parts(node: Node, name: str, evaluator: Evaluator) -> list[Node]:
    """The arguments of functions and powers, and the products; inside a binder, with its variable at each landmark."""
    parts: dict[Node, None] = {}
    for part in tree.subtrees(node, name):
        if part.op in (Op.INTEGRAL, Op.SUM):
            for pinned in _pins(part, evaluator):
                parts |= dict.fromkeys(_telling_parts(tree.substitute(part.args[0], {part.data: pinned}), name, evaluator))
        elif part.op in (Op.CALL, Op.POWER, Op.MUL) and part.data not in (tree.SIN, tree.COS):
            parts |= dict.fromkeys([*part.args, part] if part.op is Op.MUL else part.args)
    return [part for part in parts if part.free == {name} and not part.risky and part.op is not Op.VARIABLE]


def _pins(binder: Node, evaluator: Evaluator) -> list[Node]:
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
        for centre in [x for x, y in signed if y.is_zero()][:2] + [solve(function, *each, evaluator.bits).mid() for each in brackets]:
            level = balls.size(value_at(centre))
            level = level if function is slope_at and 0 < level < 1 and not balls.has_zero(value_at(centre)) else arb(1)
            reach = (1 / balls.size(slope_at(centre)).max((balls.size(bend_at(centre)) / level).sqrt())).mid()
            if reach > 0:
                found.append((centre, reach))
    return found


def probe_tail(ledger: Ledger, integrand: Integrand, start: arb, place: str, may_diverge: bool) -> arb:
    """An estimate of the integral beyond `start`, in the logarithmic variable, if samples show it dying away."""
    if start > FARTHEST_PROBE:
        raise Stuck(f"the integrand does not die away at {place}")
    ledger.evaluator.evidence.rigorous = False
    if may_diverge and PROBED_LOGARITHMS[0] < start <= 2 * PROBED_LOGARITHMS[0]:
        _look_for_divergence(ledger, integrand, place)
    sizes = [_sample_size(ledger.evaluator, integrand, (start * factor).mid()) for factor in (1, 1.31, 2.03)]
    if not (sizes[1] <= sizes[0] and sizes[2] <= sizes[1]) or not sizes[0].is_finite():
        return INF
    # The tail is cut only beyond every feature that the parts show, however far off.
    for factor in (1, 2, 4, 8, 16, 32):
        if sizes[0] * start <= ledger.tolerance() * 2**8 and _has_peak(ledger, integrand, start * factor):
            return INF
    return balls.size(sizes[0] * start)


def _has_peak(ledger: Ledger, integrand: Integrand, start: arb) -> bool:
    samples = [(start * (1 + k / SEARCH_POINTS)).mid() for k in range(SEARCH_POINTS + 1)]
    parts = _telling_parts(integrand.node, integrand.name, ledger.evaluator)
    centres = (centre for part in parts for centre, _ in _features(part, integrand.name, ledger.evaluator, samples))
    return any(not _sample_size(ledger.evaluator, integrand, centre) <= ledger.tolerance() for centre in centres)


def _sample(evaluator: Evaluator, integrand: Integrand, t: arb, rough: bool = False) -> Ball:
    """A value with a few digits, at a precision that can resolve exp(-t) beside 1 if need be."""
    least = min(evaluator.bits, 16 + SCOUTING_BITS) if rough else evaluator.bits
    for bits in (least, gauss.rounded_bits(least + min(3 * int(t.floor().unique_fmpz()), 2**13))):
        with balls.precision(max(bits, evaluator.bits)):
            value = integrand.pointwise(evaluator.at_bits(bits))(t)
        if value.is_finite() and (value.is_zero() or not balls.has_zero(value) or integrand.opaque):
            break
    return value


def _sample_size(evaluator: Evaluator, integrand: Integrand, t: arb) -> arb:
    return balls.size(_sample(evaluator, integrand, t, rough=True))


def _look_for_divergence(ledger: Ledger, integrand: Integrand, place: str) -> None:
    """Raise `Divergent` if out to exp(1000) the samples follow exp(s·t)·t^b, with s > 0, or s = 0 and b ≥ -1."""
    values = []
    try:
        for t in PROBED_LOGARITHMS:
            values.append(_sample(ledger.evaluator, integrand, arb(t)))
            if type(values[-1]) is not arb or not values[-1] * values[0] > 0 or abs(values[-1]) * t < abs(values[0]):
                return
    except Undecided:
        return
    rises = [abs(b).log() - abs(a).log() for a, b in pairwise(values)]
    rates = [(b - a) / t for (a, b), t in zip(pairwise(rises), PROBED_LOGARITHMS, strict=False)]
    slack = arb(2) ** -(ledger.goal // 2)
    drifts = [b - a for a, b in pairwise(rates)]
    steady = all(b > 0 or abs(b) < abs(a) / 2 + slack for a, b in pairwise(drifts))  # A rate that sags may yet turn.
    if steady and rates[-1] > abs(drifts[-1].min(arb(0))) * 4 - slack and rises[-1] > -arb.const_log2() - slack:
        raise Divergent(f"the integral diverges at {place}, to judge from samples", 1 if values[0] > 0 else -1)
