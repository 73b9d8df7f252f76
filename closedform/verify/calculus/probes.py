"""Tails that have no asymptotic form, judged by samples far out."""

from itertools import pairwise

from flint import arb

from closedform.formula import balls
from closedform.formula.balls import INF, Ball
from closedform.formula.errors import Divergent, Undecided
from closedform.formula.evaluate import Evaluator
from closedform.verify.calculus import gauss
from closedform.verify.calculus.integrand import Integrand
from closedform.verify.calculus.landmarks import centres
from closedform.verify.calculus.ledger import Ledger, Stuck
from closedform.verify.calculus.sampled import SCOUTING_BITS

PROBED_LOGARITHMS = tuple(2**k for k in range(5, 11))
FARTHEST_PROBE = 2**20
LOOK_AHEAD_OCTAVES = 7  # From the first cut, at t = 2, that is out to 1e110.


class TailProbe:
    """Of an integrand in the logarithmic variable. Without `may_diverge`, the integral is known to converge."""

    def __init__(self, ledger: Ledger, integrand: Integrand, place: str, may_diverge: bool) -> None:
        self.ledger, self.integrand, self.place, self.may_diverge = ledger, integrand, place, may_diverge
        self._peaks: dict[arb, arb] = {}

    def beyond(self, start: arb) -> arb:
        """An estimate of the integral beyond `start`, if samples show it dying away."""
        if start > FARTHEST_PROBE:
            raise Stuck(f"the integrand does not die away at {self.place}")
        self.ledger.evaluator.evidence.rigorous = False
        if self.may_diverge and PROBED_LOGARITHMS[0] < start <= 2 * PROBED_LOGARITHMS[0]:
            _look_for_divergence(self.ledger, self.integrand, self.place)
        sizes = [self._size((start * factor).mid()) for factor in (1, 1.31, 2.03)]
        if not sizes[0].is_finite() or not sizes[2] <= sizes[1] <= sizes[0]:
            return INF
        octaves = [start * 2**k for k in range(LOOK_AHEAD_OCTAVES)]
        return balls.size(max(sizes[0], *map(self._highest_peak, octaves)) * start)

    def _highest_peak(self, start: arb) -> arb:
        """A tail is cut only beyond the features that the formula's parts show, however far off they are."""
        if start not in self._peaks:
            places = centres(self.integrand, self.ledger.evaluator, start, 2 * start)
            self._peaks[start] = max(map(self._size, places), default=arb(0))
        return self._peaks[start]

    def _size(self, t: arb) -> arb:
        return balls.size(_sample(self.ledger.evaluator, self.integrand, t, rough=True))


def _sample(evaluator: Evaluator, integrand: Integrand, t: arb, rough: bool = False) -> Ball:
    """A value with a few digits, at a precision that can resolve exp(-t) beside 1 if need be."""
    least = min(evaluator.bits, 16 + SCOUTING_BITS) if rough else evaluator.bits
    for bits in (least, gauss.rounded_bits(least + min(3 * int(t.floor().unique_fmpz()), 2**13))):
        with balls.precision(max(bits, evaluator.bits)):
            value = integrand.pointwise(evaluator.at_bits(bits))(t)
        if value.is_finite() and (value.is_zero() or not balls.has_zero(value) or integrand.opaque):
            break
    return value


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
