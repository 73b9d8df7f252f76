"""Sums as integrals, by the Abel-Plana formula.

For g analytic in the strip over [a - ½, b + ½], the sum from a to b is the integral between those points plus
C(a - ½) - C(b + ½), where C(p) = -i·∫ (g(p + iy) - g(p - iy))/(exp(2πy) + 1) dy over y > 0.
"""

from dataclasses import replace

from flint import acb, arb

from closedform.formula import balls, tree
from closedform.formula.lowering import derivative
from closedform.formula.tree import IMAGINARY_UNIT, Node
from closedform.verify.calculus import contours
from closedform.verify.calculus.integrand import Integrand
from closedform.verify.calculus.ranges import Ranges
from closedform.verify.calculus.waves import Wave

HIGHEST_FREQUENCY = 3.25  # Just above π, the frequency of an alternating term.


def strip_error(ranges: Ranges, terms: Integrand, waves: list[Wave], low: int, high: int) -> arb | None:
    """What the strip's edges add to the Abel-Plana formula, or None unless every wave is analytic and tame in it."""
    ledger, height = ranges.ledger, height_of(ranges)
    start, stop, heights = arb(2 * low - 1) / 2, arb(2 * high + 1) / 2, arb(0, height)
    error = arb(0)
    for wave in waves:
        slope = ledger.evaluator.function(derivative(wave.phase, terms.name), (terms.name,), analytic=True)
        frequency = balls.size(slope(acb(balls.interval(start, stop), heights)))
        modulus = contours.strip_modulus(ledger, part_of(terms, waves, wave.amplitude), start, stop, heights)
        if modulus is None or not frequency < HIGHEST_FREQUENCY:
            return None
        error += 4 * modulus * (stop - start) * ((frequency - 2 * arb.pi()) * height).exp()
    return error


def part_of(terms: Integrand, waves: list[Wave], node: Node) -> Integrand:
    """A term that does not oscillate is its own only wave, and keeps its asymptotic form."""
    return (
        replace(terms, node=node)
        if len(waves) == 1 and waves[0].phase is tree.ZERO and not terms.phases
        else terms.of(node)
    )


def height_of(ranges: Ranges) -> int:
    return contours.damping(ranges.ledger) // 3 + 4


def correct(ranges: Ranges, smooth: Integrand, point: Node, sign: int) -> None:
    """Add sign·C(point)."""

    def add(times: int) -> None:
        y = tree.variable(smooth.name)
        jump = smooth.at(point + IMAGINARY_UNIT * y) - smooth.at(point - IMAGINARY_UNIT * y)
        kernel = -IMAGINARY_UNIT * times / (tree.exp(2 * tree.PI * y) + 1)
        ranges.stretch(replace(smooth.of(jump * kernel), waves=False), arb(0), arb(height_of(ranges)))

    ranges.ledger.defer((smooth.node, point), sign, add)
