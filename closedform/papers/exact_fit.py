"""A fit found again in mpmath, for any model and cells.

Sums and quadratures are dear, so the logarithm of each probability is expanded to second order about the given
estimate. Newton's method on that expansion finds the minimum, to twice the digits that the estimate has right.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Any

import sympy as sp

from closedform.families import Distribution
from closedform.formula.errors import Undecided
from closedform.papers.cross_checks.hellinger_references import divergence, gradient, hessian, mp
from closedform.papers.exact_cells import ExactCells, Real
from closedform.verify.plain_mpmath import as_function

DIGITS = 30
STEP = mp.mpf(10) ** -8  # In units of a parameter's scale. Central differences then have 14 digits or more.
NEWTON_STEPS = 3
SCAN_DIGITS = 8
RUNGS = [2 ** (j / 2) for j in range(-8, 41)]  # How far the scan goes from the estimate, in units of its scale.
LOWER = 1e-9  # A distance is lower only by more than a double's fit can be expected to resolve.
OUT_OF_REACH = 1e-6  # The scan stops in a direction where one cell has all but this much of the probability.


@dataclass(frozen=True)
class ExactFit:
    """`estimate` is the fit in question, and `scales` say how far each parameter must move to matter.

    Without `interior` there is no stationary point to find, and the estimate is taken as it is.
    """

    model: Distribution
    edges: Sequence[float]
    weights: Sequence[float]
    h: float
    phi: sp.Lambda
    estimate: Sequence[float]
    scales: Sequence[float]
    interior: bool

    @cached_property
    def p(self) -> list[Real]:
        return [mp.convert(weight) / mp.fsum(self.weights) for weight in self.weights]

    @cached_property
    def q(self) -> list[Real]:
        return [cell(self._minimum) for cell in self._expansions] if self.interior else self._exact(self.estimate)

    @cached_property
    def distance(self) -> Real:
        return self._divergence(self.p, self.q)

    @property
    def parameters(self) -> list[Real]:
        return self._moved([t - 1 for t in self._minimum])

    def standard_errors(self) -> list[Real]:
        """By the delta method: a cell's share moves the gradient of its own term, and so the minimum."""
        inverse = self._inverse_hessian(self._minimum)
        responses = [inverse * self._pull(share, cell) for share, cell in zip(self.p, self._expansions, strict=True)]
        variances = [self._variance([response[j] for response in responses]) for j in range(inverse.rows)]
        return [scale * mp.sqrt(v / mp.fsum(self.weights)) for scale, v in zip(self.scales, variances, strict=True)]

    def omega_squared(self) -> Real:
        return self._variance(gradient(lambda p: self._divergence(p, self.q), self.p))

    def variance_against(self, other: "ExactFit") -> Real:
        """Γ² over the occupied cells."""
        return self._variance(gradient(lambda p: divergence(p, self.q) - divergence(p, other.q), self.p))

    def least_distance(self) -> Real:
        """The least of this fit's distance and those along each parameter's axis, near and far."""
        rough = ExactCells(self.model, self.edges, SCAN_DIGITS)
        rays = product(range(len(self.estimate)), (-1, 1))
        scanned = [found for axis, sign in rays for found in self._ray(rough, axis, sign)]
        distance, point = min(scanned, default=(self.distance, self.estimate))
        exact = self._divergence(self.p, self._exact(point)) if distance < self.distance - LOWER else distance
        return exact if exact < self.distance - LOWER else self.distance

    def _divergence(self, p: Sequence[Real], q: Sequence[Real]) -> Real:
        return divergence(p, q, self.h, self._phi)

    @cached_property
    def _phi(self) -> Callable[[Real], Real]:
        function, name = as_function(self.phi.expr, mp), str(self.phi.variables[0])
        return lambda ratio: function({name: ratio})

    def _ray(self, rough: ExactCells, axis: int, sign: int) -> Iterator[tuple[Real, list[Real]]]:
        whole = self.model.free[axis] in {c.args[0] for c in self.model.where if not c.is_Relational}
        for rung in RUNGS:
            point = self._moved([sign * rung * (j == axis) for j in range(len(self.estimate))])
            point[axis] = mp.nint(point[axis]) if whole else point[axis]
            if not rough.admits(point):
                return
            with suppress(Undecided):
                q = rough(point)
                yield self._divergence(self.p, q), point
                if max(q[0], q[-1]) > 1 - OUT_OF_REACH:
                    return

    def _moved(self, steps: Sequence[Real]) -> list[Real]:
        return [
            mp.convert(x) + mp.convert(step) * s for x, step, s in zip(self.estimate, steps, self.scales, strict=True)
        ]

    @cached_property
    def _cells(self) -> ExactCells:
        return ExactCells(self.model, self.edges, DIGITS)

    def _exact(self, parameters: Sequence[Real]) -> list[Real]:
        return list(map(mp.convert, self._cells(parameters)))

    @cached_property
    def _expansions(self) -> list[Callable[[Sequence[Real]], Real]]:
        """Each cell's probability as a function of t, where t = 1 is the estimate and a unit of t is a scale."""
        axes = range(len(self.estimate))
        pairs = [(), *((j,) for j in axes), *combinations(axes, 2)]
        points = {(pair, sign) for pair in pairs for sign in ((1, -1) if pair else (1,))}
        table = {
            (pair, sign): self._exact(self._moved([sign * STEP * (j in pair) for j in axes])) for pair, sign in points
        }
        return [_expansion({point: q[i] for point, q in table.items()}, axes) for i in range(len(self.p))]

    def _objective(self, t: Sequence[Real]) -> Real:
        return self._divergence(self.p, [cell(t) for cell in self._expansions])

    def _inverse_hessian(self, t: Sequence[Real]) -> Any:
        try:
            return hessian(self._objective, t) ** -1
        except ZeroDivisionError:
            raise Undecided("the distance is flat at the estimate") from None

    @cached_property
    def _minimum(self) -> list[Real]:
        t = mp.ones(len(self.estimate), 1)
        inverse = self._inverse_hessian(list(t))
        for _ in range(NEWTON_STEPS):
            t -= inverse * mp.matrix(gradient(self._objective, list(t)))
        return list(t)

    def _pull(self, share: Real, cell: Callable[[Sequence[Real]], Real]) -> Any:
        def slope(p: Sequence[Real]) -> Any:
            return mp.matrix(gradient(lambda t: self._divergence(p, [cell(t)]), self._minimum))

        return gradient(slope, [share])[0]

    def _variance(self, values: Sequence[Real]) -> Real:
        mean = mp.fdot(self.p, values)
        return mp.fdot(self.p, [(value - mean) ** 2 for value in values])


def _expansion(values: dict[tuple[tuple[int, ...], int], Real], axes: range) -> Callable[[Sequence[Real]], Real]:
    """`values` holds a probability one step up and one down along each axis, and along each pair of axes."""
    if not all(values.values()):
        return lambda t: values[(), 1]
    rise = {point: mp.log(value / values[(), 1]) for point, value in values.items()}
    slope = [(rise[(j,), 1] - rise[(j,), -1]) / (2 * STEP) for j in axes]
    bend = {pair: (rise[pair, 1] + rise[pair, -1]) / (2 * STEP**2) for pair, _ in values if pair}
    bend = {pair: value - sum(bend[(j,)] for j in pair if len(pair) > 1) for pair, value in bend.items()}

    def probability(t: Sequence[Real]) -> Real:
        second = mp.fsum(value * (t[pair[0]] - 1) * (t[pair[-1]] - 1) for pair, value in bend.items())
        return values[(), 1] * mp.exp(mp.fdot(slope, [x - 1 for x in t]) + second)

    return probability
