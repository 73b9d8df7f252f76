"""The Hellinger paper's quantities from their definitions, in mpmath alone: no derived formula and no fast code.

Derivatives are numerical, a fit is a root of the numerical gradient, and a fit's response to the sample comes from
fitting again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import mpmath

mp = mpmath.mp.clone()
mp.dps = 60

Real = Any
Vector = Sequence[Real]
Cells = Callable[..., list[Real]]  # From parameters to the probabilities of 0, 1, ... 6 and 7+.

CELLS = 8
ALMOST_ZERO = mp.mpf(10) ** -120  # Stands for the limit at a zero probability: even its square root is out of sight.
NUDGE = mp.mpf(10) ** -18  # A central difference over this is right to 36 digits.
REFIT_STEPS = 2  # Each gains as many digits as the nudge is small.
SCAN_POINTS = 120


def unless_underflow(value: Real) -> Real:
    """0 for a value that no double can hold."""
    return value if float(value) else mp.zero


def _with_tail(mass: Callable[[int], Real]) -> list[Real]:
    head = [mass(x) for x in range(CELLS - 1)]
    return [*head, max(1 - mp.fsum(head), mp.zero)]


def poisson(rate: Real) -> list[Real]:
    none = mp.exp(-rate)
    return _with_tail(lambda x: none * rate**x / mp.factorial(x))


def geometric_from_0(p: Real) -> list[Real]:
    return _with_tail(lambda x: p * (1 - p) ** x)


def geometric_from_1(p: Real) -> list[Real]:
    return _with_tail(lambda x: p * (1 - p) ** (x - 1) if x else mp.zero)


def negative_binomial(r: Real, p: Real) -> list[Real]:
    none = p**r
    return _with_tail(lambda x: none * mp.fprod((r + j) * (1 - p) / (j + 1) for j in range(x)))


def hellinger_phi(x: Real) -> Real:
    return -4 * (mp.sqrt(x) - (x + 1) / 2)


def likelihood_phi(x: Real) -> Real:
    return x * mp.log(x) - x + 1


def divergence(p: Vector, q: Vector, h: Real = 1, phi: Callable[[Real], Real] = hellinger_phi) -> Real:
    """Σ q φ(p/q), with the empty cells weighted by h."""

    def term(a: Real, b: Real) -> Real:
        return b * phi(a / b)

    pairs = zip(map(mp.convert, p), map(mp.convert, q), strict=True)
    return mp.fsum((1 if a else h) * term(a or ALMOST_ZERO, b or ALMOST_ZERO) for a, b in pairs)


def gradient(f: Callable[[list[Real]], Any], point: Vector) -> list[Any]:
    """The derivative of a number or a matrix in each coordinate. One that is 0 is an empty cell, and stays so."""
    point = list(map(mp.convert, point))

    def moved(j: int, factor: Real) -> Any:
        return f([*point[:j], point[j] * factor, *point[j + 1 :]])

    return [(moved(j, 1 + NUDGE) - moved(j, 1 - NUDGE)) / (2 * NUDGE * (x or 1)) for j, x in enumerate(point)]


def jacobian(f: Callable[[list[Real]], Vector], point: Vector) -> Any:
    return mp.matrix([list(column) for column in gradient(lambda x: mp.matrix(f(x)), point)]).T


def hessian(f: Callable[[list[Real]], Real], point: Vector) -> Any:
    with mp.extradps(20):
        return jacobian(lambda x: gradient(f, x), point)


def multinomial_covariance(p: Vector) -> Any:
    """The Hessian of one observation's cumulant function, which a common shift of its arguments does not change."""
    return hessian(lambda t: mp.log(mp.fdot(p, map(_exp, t))), [1] * len(p))


@cache
def _exp(t: Real) -> Real:
    return mp.exp(t)


@dataclass(frozen=True)
class Problem:
    """Counts or probabilities, a model, and the penalty. A model of two parameters needs a `start` for its search."""

    weights: tuple[Real, ...]
    cells: Cells
    h: float
    start: tuple[float, ...] = ()

    @cached_property
    def p(self) -> list[Real]:
        return [mp.convert(weight) / mp.fsum(self.weights) for weight in self.weights]

    def objective(self, p: Vector) -> Callable[[Vector], Real]:
        return lambda theta: divergence(p, self.cells(*theta), self.h)

    def stationary(self, p: Vector, start: Vector) -> list[Real]:
        return list(mp.findroot(lambda *theta: gradient(self.objective(p), theta), start, tol=1e-70, solver="mdnewton"))

    @cached_property
    def theta(self) -> list[Real]:
        """The global minimum: the best of the range's ends and of every dip in a scan."""
        if self.start:
            return self.stationary(self.p, self.start)
        top, objective = 49 if self.cells is poisson else 1, self.objective(self.p)
        grid = [top * (mp.mpf(j) / SCAN_POINTS) ** 2 for j in range(SCAN_POINTS + 1)]
        values = [objective([theta]) for theta in grid]
        dips = [grid[j] for j in range(1, SCAN_POINTS) if values[j - 1] > values[j] <= values[j + 1]]
        return min([grid[:1], grid[-1:], *(self.stationary(self.p, [dip]) for dip in dips)], key=objective)

    @cached_property
    def q(self) -> list[Real]:
        return self.cells(*self.theta)

    @cached_property
    def distance(self) -> Real:
        return divergence(self.p, self.q, self.h)

    @cached_property
    def sigma(self) -> Any:
        return multinomial_covariance(self.p)

    @cached_property
    def _refit(self) -> Callable[[tuple[Real, ...]], list[Real]]:
        """The fit to a nudged sample, by Newton's method from the present one."""
        inverse = hessian(self.objective(self.p), self.theta) ** -1

        def refit(p: tuple[Real, ...]) -> list[Real]:
            theta = mp.matrix(self.theta)
            for _ in range(REFIT_STEPS):
                theta -= inverse * mp.matrix(gradient(self.objective(p), list(theta)))
            return list(theta)

        return cache(refit)

    def response(self, quantity: Callable[[Vector, Vector], Vector]) -> Any:
        """The Jacobian in p of a vector that depends on p and on the parameters fitted to it."""
        with mp.extradps(20):
            return jacobian(lambda p: quantity(p, self._refit(tuple(p))), self.p)

    @cached_property
    def parameter_response(self) -> Any:
        return self.response(lambda p, theta: theta)

    @cached_property
    def fitted_response(self) -> Any:
        return self.response(lambda p, theta: self.cells(*theta))

    @cached_property
    def distance_response(self) -> Any:
        return self.response(lambda p, theta: [self.objective(p)(theta)])

    def covariance(self, first: Any, second: Any = None) -> Any:
        """The limiting covariance of two statistics, from their Jacobians in p."""
        return first * self.sigma * (first if second is None else second).T

    @cached_property
    def omega_squared(self) -> Real:
        return self.covariance(self.distance_response)[0]


def gamma_squared(first: Problem, second: Problem) -> Real:
    return first.covariance(first.distance_response - second.distance_response)[0]


def gamma_squared_over_all_cells(first: Problem, second: Problem) -> Real:
    """The variance of the difference of the distances to the two fits, as empty cells tend to be rare."""
    rare = [share or mp.mpf(10) ** -70 for share in first.p]
    with mp.extradps(80):
        slopes = gradient(lambda p: divergence(p, first.q) - divergence(p, second.q), rare)
        mean = mp.fdot(rare, slopes)
        return mp.fdot(rare, [(slope - mean) ** 2 for slope in slopes])


def indicator(first: Problem, second: Problem, variance: Real) -> Real:
    return (first.distance - second.distance) / mp.sqrt(variance / mp.fsum(first.weights))


def chi2_tail(x: Real, df: Real) -> Real:
    return mp.gammainc(mp.mpf(df) / 2, x / 2, regularized=True)


def root(f: Callable[[Real], Real], low: Real, high: Real) -> Real:
    """The zero of a monotone function between two positive numbers: bisection in the logarithm, then secants."""
    low, high, rising = mp.convert(low), mp.convert(high), f(mp.convert(high)) > 0
    while high > 1.05 * low:
        middle = mp.sqrt(low * high)
        low, high = (low, middle) if (f(middle) > 0) == rising else (middle, high)
    return mp.findroot(f, (low, high), tol=1e-70)


@cache
def critical_value(alpha: float, df: int) -> Real:
    return root(lambda x: chi2_tail(x, df) / alpha - 1, 1e-3, 1e3)


def normal_power(n: Real, distance: Real, omega: Real, critical: Real) -> Real:
    """P(2n·D̂ > c) for a normal D̂ with mean D and variance Ω²/n."""
    return unless_underflow(mp.ncdf(-critical / (2 * mp.convert(n)), -distance, omega / mp.sqrt(n)))


def noncentral_power(noncentrality: Real, df: int, critical: Real) -> Real:
    """A noncentral χ² is a central one whose degrees of freedom are raised by twice a Poisson variable."""
    mean = mp.convert(noncentrality) / 2
    counts = range(int(mean + 15 * mp.sqrt(mean)) + 40)  # The Poisson's mass beyond is under 1e-40.
    return mp.fsum(mp.exp(-mean) * mean**j / mp.factorial(j) * _central(critical, df + 2 * j) for j in counts)


_central = cache(chi2_tail)
