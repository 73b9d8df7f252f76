"""Power series of a function of one quantity, read off from its values very close to the centre."""

import math
from collections.abc import Iterator
from fractions import Fraction

from flint import arb, arb_poly

from closedform.formula import balls
from closedform.numeric.codegen.node import Argument, Node, horner, in_order, inputs_of, node, substituted
from closedform.numeric.codegen.tuning.samples import ball_values

TERMS = 18
STEP_BITS = 72  # Terms beyond the last disturb it by about 2 to minus this.
BITS = STEP_BITS * (TERMS + 10)
NEGLIGIBLE = 2.0**-50  # Beside its neighbours, a coefficient this small is a zero.
_T = node("input", data=Argument("the variable of a series"))


def series_of(value: Node) -> Iterator[tuple[Node, Node]]:
    """Series about 0, 1 and both infinities, each with a size that says where it holds."""
    for x in in_order([value]):
        if inputs_of(x) and inputs_of(substituted(value, {x: _T})) == [_T]:
            for small, back in ((x, _T), (1 / x, 1 / _T), (x - 1, _T + 1), (-1 / x, -1 / _T)):
                if found := _expanded(substituted(value, {x: back}), small):
                    yield found, abs(x if small.op == "div" else small)
            return


def _expanded(function: Node, t: Node) -> Node | None:
    with balls.precision(BITS):
        points = [arb(k + 1) * arb(2) ** -STEP_BITS for k in range(TERMS)]
        first, second = ball_values({_T: points[:2]}, BITS)(function)
        growth = float((second / first).log()) / math.log(2)
        if not (math.isfinite(growth) and abs(2 * growth - round(2 * growth)) < NEGLIGIBLE):
            return None
        power = Fraction(round(2 * growth), 2)
        values = ball_values({_T: points}, BITS)(function)
        reduced = [y / x ** arb(float(power)) for x, y in zip(points, values, strict=True)]
        coefficients = _cleaned(_interpolated(points, reduced))
    if not coefficients or not all(map(math.isfinite, coefficients)):
        return None
    even = len(coefficients) > 1 and not any(coefficients[1::2])
    polynomial = horner(t * t, coefficients[::2]) if even else horner(t, coefficients)
    return polynomial if not power else polynomial * t**power if power > 0 else polynomial / t**-power


def _interpolated(points: list[arb], values: list[arb]) -> list[float]:
    """Newton's divided differences, and then his form multiplied out."""
    for order in range(1, len(points)):
        steps = [(values[k] - values[k - 1]) / (points[k] - points[k - order]) for k in range(order, len(points))]
        values = values[:order] + steps
    polynomial = arb_poly([])
    for point, value in zip(reversed(points), reversed(values), strict=True):
        polynomial = polynomial * arb_poly([-point, 1]) + value
    return [0.0 if c.contains(0) and c.is_finite() else float(c) for c in polynomial.coeffs()]


def _cleaned(coefficients: list[float]) -> list[float]:
    beside = [max(map(abs, coefficients[max(k - 2, 0) : k + 2])) for k in range(len(coefficients))]
    cleaned = [c if abs(c) > NEGLIGIBLE * size else 0.0 for c, size in zip(coefficients, beside, strict=True)]
    while cleaned and not cleaned[-1]:
        cleaned.pop()
    return cleaned
