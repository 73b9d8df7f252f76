"""The common-mean quantities by mpmath, from their definitions. Nothing here uses a derived formula."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from typing import Any

import mpmath

mp = mpmath.mp.clone()
mp.dps = 30

Number = Any
NEGLIGIBLE = mp.mpf(10) ** -22  # Where a trapezoid sum stops: far below the 16 digits that are compared.


@dataclass(frozen=True)
class Data:
    label: str
    n: tuple[int, ...]
    mean: tuple[float, ...]
    variance: tuple[float, ...]
    mu0: float

    @cached_property
    def groups(self) -> list[tuple[int, Number, Number]]:
        """Each group's size, mean less μ0, and S²."""
        columns = zip(self.n, self.mean, self.variance, strict=True)
        return [(n, mp.mpf(mean) - self.mu0, (n - 1) * mp.mpf(variance)) for n, mean, variance in columns]

    def squares(self, shift: Number) -> list[Number]:
        """Each group's sum of squares about μ0 + shift."""
        return [within + n * (gap - shift) ** 2 for n, gap, within in self.groups]


def trapezoid(f: Callable[[Number], Number], step: Number, low: Number = 0, high: Number = 0) -> Number:
    """The integral over the line of an analytic function that only falls outside [low, high]."""
    inside = int((high - low) / step) + 1
    total = mp.fsum(f(low + index * step) for index in range(inside))
    for start, stride in ((low - step, -step), (low + inside * step, step)):
        for index in count():
            total += (term := f(start + index * stride))
            if index and abs(term) <= NEGLIGIBLE * abs(total):
                break
    return total * step


def over_scale(f: Callable[[Number], Number], centre: Number, size: Number = 1) -> Number:
    """∫ f(σ) dσ/σ, for a function that peaks near `centre` like the likelihood of `size` observations."""
    return trapezoid(lambda y: f(centre * mp.exp(y)), 1 / mp.sqrt(128 + 8 * mp.mpf(size)))


def over_line(f: Callable[[Number], Number], centre: Number, width: Number) -> Number:
    """∫ f(x) dx, for a function with one mode and tails that may fall as slowly as a power."""
    return trapezoid(lambda y: f(centre + width * mp.sinh(y)) * width * mp.cosh(y), mp.mpf(1) / 12, -1, 1)


def likelihood(sample: Iterable[Number], mean: Number, sd: Number) -> Number:
    return mp.fprod(mp.npdf(value, mean, sd) for value in sample)


def marginal(sample: Sequence[float], mean: Number, power: Number = 1) -> Number:
    """∫ likelihood^power dσ/σ for one group."""
    peak = mp.sqrt(mp.fsum((mp.mpf(value) - mean) ** 2 for value in sample) / len(sample))
    return over_scale(lambda sd: likelihood(sample, mean, sd) ** power, peak, power * len(sample))


def divergence(n: Sequence[int], sds: Sequence[float], true_mean: Number, other_mean: Number) -> Number:
    """The KL divergence between two laws of the whole sample."""

    def one(sd: float) -> Number:
        def integrand(x: Number) -> Number:
            density = mp.npdf(x, true_mean, sd)
            return density * mp.log(density / mp.npdf(x, other_mean, sd))

        return trapezoid(integrand, mp.mpf(sd) / 2, mp.mpf(true_mean) - 2 * sd, mp.mpf(true_mean) + 2 * sd)

    return mp.fdot(n, map(one, sds))


def unit_precision(n: Sequence[int], sds: Sequence[Number]) -> Number:
    return mp.fsum(size / mp.mpf(sd) ** 2 for size, sd in zip(n, sds, strict=True)) / sum(n)


def normaliser(precision: Number, q: Number) -> Number:
    """c_S(q)."""
    return over_line(lambda shift: (1 + precision * shift**2) ** -mp.mpf(q), 0, 1 / mp.sqrt(precision * q))


def prior(precision: Number, shift: Number) -> Number:
    return mp.sqrt(precision) / (mp.pi * (1 + precision * shift**2))


@cache
def log_db_by_mixture(data: Data) -> Number:
    """B_db for one or two groups, by a route with no Dawson integral and no integral over μ.

    The Cauchy prior is normal with precision z A, where z is χ² with one degree of freedom. Then μ and the common
    scale of the precisions integrate out, which leaves z and the logarithm y of the precisions' ratio.
    """
    shapes = [mp.mpf(n) / 2 for n in data.n]
    constant = mp.loggamma(sum(shapes)) + mp.fsum(
        a * mp.log(q) - mp.loggamma(a) for a, q in zip(shapes, data.squares(0), strict=True)
    )
    if len(shapes) == 1:
        return constant + mp.log(_over_mixing(data, [1]))
    means = [gap for _, gap, _ in data.groups]
    peaks = [mp.log(shapes[1] / shapes[0] * first / second) for first, second in map(data.squares, means)]
    step = 1 / mp.sqrt(8 + 2 / (1 / shapes[0] + 1 / shapes[1]))
    total = trapezoid(
        lambda y: mp.exp(shapes[1] * y) * _over_mixing(data, [1, mp.exp(y)]), step, min(peaks), max(peaks)
    )
    return constant + mp.log(total)


def _over_mixing(data: Data, precisions: list[Number]) -> Number:
    size, weights = sum(data.n), [n * precision for n, precision in zip(data.n, precisions, strict=True)]
    pooled = mp.fdot(weights, [gap for _, gap, _ in data.groups]) / sum(weights)
    residual, explained = mp.fdot(precisions, data.squares(pooled)), sum(weights) * pooled**2
    unit, power = 1 / (1 + explained / residual), -mp.mpf(size) / 2

    def integrand(u: Number) -> Number:
        node, weight = _double_exponential(u)
        z = unit * node
        return weight * mp.exp(-z / 2) * (residual + explained * z / (z + size)) ** power / mp.sqrt(z + size)

    return unit * trapezoid(integrand, mp.mpf(1) / 4) / mp.sqrt(2 * mp.pi)


@cache
def _double_exponential(u: Number) -> tuple[Number, Number]:
    node = mp.exp(u - mp.exp(-u))
    return node, node * (1 + mp.exp(-u))


@cache
def log_unreduced(data: Data) -> tuple[Number, Number]:
    """log B_db and log m_2 for two groups of about 20, on one grid in μ, log σ_1 and log σ_2. Good to 14 digits."""
    first, second = (_scale_grid(n, within) for n, _, within in data.groups)
    precisions = [[unit_precision(data.n, (a, b)) for b in second] for a in first]
    heights = [[prior(precision, 0) for precision in row] for row in precisions]
    step, centre = min(data.variance) ** 0.5 / 12, mp.fsum(gap for _, gap, _ in data.groups) / 2
    with_prior = flat = mp.zero
    for shift in (centre + index * mp.mpf(step) for index in range(-40, 41)):
        outer, inner = _on_grids(data, shift, (first, second))
        square, flat = shift**2, flat + step * mp.fsum(outer) * mp.fsum(inner)
        rows = (
            [h / (1 + a * square) for h, a in zip(*row, strict=True)] for row in zip(heights, precisions, strict=True)
        )
        with_prior += step * mp.fdot(outer, [mp.fdot(inner, row) for row in rows])
    return mp.log(with_prior / mp.fprod(map(mp.fsum, _on_grids(data, 0, (first, second))))), mp.log(flat)


_SCALE_STEP = mp.mpf(1) / 18


def _scale_grid(n: int, within: Number) -> list[Number]:
    return [mp.sqrt(within / n) * mp.exp(index * _SCALE_STEP) for index in range(-20, 50)]


def _on_grids(data: Data, shift: Number, grids: Sequence[list[Number]]) -> list[list[Number]]:
    """Each group's likelihood at each σ of its grid, times the step in log σ."""
    return [
        [_SCALE_STEP * mp.exp(-squares / (2 * sd**2)) / (mp.sqrt(2 * mp.pi) * sd) ** n for sd in grid]
        for n, squares, grid in zip(data.n, data.squares(shift), grids, strict=True)
    ]


def posterior_means(n: int, squares: Number, distance: float) -> list[Number]:
    """Of 1/σ² and of the prior, given μ, for one group."""
    peak = mp.sqrt(squares / n)

    def integral(f: Callable[[Number], Number]) -> Number:
        return over_scale(lambda sd: f(sd**-2) * (peak / sd) ** n * mp.exp(-squares / (2 * sd**2)), peak, n)

    mass = integral(lambda _: 1)
    return [integral(lambda precision: precision) / mass, integral(lambda precision: prior(precision, distance)) / mass]
