"""Integrals of waves along paths in the complex plane, where they die away within a few periods.

Over [a, b] the path goes up from a to a + iH, across, and down to b. The amplitude is shown to be analytic in that
rectangle, and the way across is bounded.
"""

from collections.abc import Callable
from dataclasses import replace

from flint import acb, arb

from closedform.formula import balls, tree
from closedform.formula.lowering import derivative
from closedform.formula.tree import IMAGINARY_UNIT, Node
from closedform.verify.calculus.integrand import Integrand
from closedform.verify.calculus.ledger import Ledger
from closedform.verify.calculus.waves import Wave

SWELL_BITS = 24  # How much larger than on the real axis an amplitude may be in the rectangle.


def damping(ledger: Ledger) -> int:
    """The K for which exp(-K) makes the way across negligible."""
    return int(0.7 * (ledger.goal + SWELL_BITS)) + 8


def direction_on(ledger: Ledger, name: str, region: arb, radians: float) -> Callable[[Node], int]:
    """For `decompose`: the sign of an argument that moves by more than so many radians over the region."""

    def direction(argument: Node) -> int:
        values = ledger.evaluator.function(argument, (name,))(region)
        if type(values) is not arb or not 2 * values.rad() > radians:
            return 0
        return (values > 0) - (values < 0)

    return direction


def strip_modulus(ledger: Ledger, amplitude: Integrand, low: arb, high: arb, heights: arb) -> arb | None:
    """A bound on the amplitude over a rectangle in which it is analytic and does not swell."""
    modulus = amplitude.modulus(ledger.evaluator, acb(balls.interval(low, high), heights), thorough=True)
    function = amplitude.pointwise(ledger.evaluator)
    on_axis = max(balls.size(function(x)) for x in (low, (low + high) / 2, high))
    allowed = on_axis.max(ledger.scale / (high - low)) * 2**SWELL_BITS
    return modulus if modulus.is_finite() and modulus <= allowed else None


def rectangle(ledger: Ledger, integrand: Integrand, wave: Wave, low: arb, high: arb) -> tuple[arb, arb] | None:
    """The signed height of a rectangle over [low, high] that suits the wave, and the bound on the way across."""
    slope = derivative(wave.phase, integrand.name)
    region = balls.interval(low, high)
    slopes = ledger.evaluator.function(slope, (integrand.name,))(region).real
    if balls.has_zero(slopes):
        return None
    least = slopes.abs_lower() * (0.5 if slope.free else 0.99)
    decay = damping(ledger) + max(0, balls.log2((high - low) * least))
    height = (decay / least).mid() * (1 if slopes > 0 else -1)
    heights = balls.interval(arb(0), height)
    lifted = ledger.evaluator.function(slope, (integrand.name,), analytic=True)(acb(region, heights)).real
    if not abs(height) < high - low or not lifted.abs_lower() >= least:
        return None
    modulus = strip_modulus(ledger, integrand.of(wave.amplitude), low, high, heights)
    return None if modulus is None else (height, modulus * (high - low) * arb(1 - decay).exp())


def open_quadrant(ledger: Ledger, integrand: Integrand, wave: Wave, start: arb) -> arb | None:
    """For a wave of constant frequency, the signed height of a path straight up from `start`, if its amplitude is
    analytic and does not swell in the square that has the path for a side."""
    slope = derivative(wave.phase, integrand.name)
    if slope.free:
        return None
    height = (damping(ledger) / ledger.evaluator.value(slope).real).mid()
    amplitude, sign, reach = integrand.of(wave.amplitude), 1 if height > 0 else -1, start / 2
    allowed = balls.size(amplitude.pointwise(ledger.evaluator)(start)) * 2**SWELL_BITS
    boxes = [(arb(0), reach, arb(0), reach)]
    while reach < abs(height):
        boxes += [(0, reach, reach, 2 * reach), (reach, 2 * reach, 0, reach), (reach, 2 * reach, reach, 2 * reach)]
        reach *= 2
    regions = (acb(start + arb(a).union(arb(b)), sign * arb(c).union(arb(d))) for a, b, c, d in boxes)
    return (
        height if all(amplitude.modulus(ledger.evaluator, box, thorough=False) < allowed for box in regions) else None
    )


def leg(integrand: Integrand, wave: Wave, foot: Node, height: arb, sign: int) -> Integrand:
    """The integrand over [0, 1] of the path from `foot` to `foot + i·height`."""
    rise = IMAGINARY_UNIT * tree.ball(height)
    path = integrand.of(wave.node).pulled_back(foot + rise * tree.variable(integrand.name), rise * sign)
    return replace(path, waves=False)
