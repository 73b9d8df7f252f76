"""The power of the goodness-of-fit test against a population, and the sample size that gives a wanted power."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform.formula.errors import InputError
from closedform.numeric.hellinger import kernels, noncentral
from closedform.numeric.hellinger.bootstrap import checked_replications, generator
from closedform.numeric.hellinger.fitting import Fit, fit, plain
from closedform.numeric.hellinger.goodness import degrees_of_freedom
from closedform.numeric.hellinger.histogram import LARGEST_COUNTED, Array, numbers, require, shown
from closedform.numeric.hellinger.inputs import Data, Model, between, one_of
from closedform.numeric.hellinger.overlap import CONTAINED
from closedform.numeric.hellinger.populations import Population, fit_for_size
from closedform.numeric.hellinger.simulated_power import rejected_share

METHODS = {
    "noncentral": "the noncentral χ² approximation",
    "normal": "the normal approximation",
    "simulation": "simulation of the default test",
}
STUDIES = 4000  # A simulated power of 80% is then right to about a point.
ON_THE_MODEL = 1e-14  # Below this distance a sample would be too large to count in doubles.
FIRST_GUESS = 100  # Of a sample size, for the default cells, which depend on it.
CELL_ROUNDS = 3  # The cells grow like n^(2/5), so they settle quickly.
APPROACH = 1 / 8, 1 / 8  # Shares of the studies, for the rounds that bring a search by simulation near its size,
AVERAGED = 1 / 2, 1 / 2  # and for those whose results are averaged.
MISSES = 20  # A round has enough studies to expect this many that do not reject.
RULED_OUT = 0.1  # With this many impossible values expected, a power of 80% is really 82%.
LARGEST_FACTOR = 3  # By which one round changes that size.


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """A study of `n` observations that tests the model at level `alpha`. `fit` is the model's fit to the population.

    `critical_value` is the χ² quantile, which the approximations compare 2nD with.
    """

    n: Any
    power: Any
    alpha: float
    method: str
    fit: Fit

    @property
    def df(self) -> int:
        return degrees_of_freedom(self.fit)

    @property
    def critical_value(self) -> float:
        return float(special.chdtri(self.df, self.alpha))

    def at(self, n: ArrayLike, method: str | None = None, rng: Any = None, replications: int = STUDIES) -> "Power":
        """The power at other sizes or by another method, on the same cells."""
        sizes, method = _sizes(n, np.shape(self.fit.distance)), one_of(method or self.method, "method", METHODS)
        if method != "simulation":
            return Power(plain(sizes), plain(_approximate(self, sizes, method)), self.alpha, method, self.fit)
        studies = checked_replications(replications)
        value = _simulated(self, sizes, studies, generator(rng))
        return Power(plain(sizes), plain(value), self.alpha, method, self.fit, studies)

    def simulated(self, rng: Any = None, replications: int = STUDIES) -> "Power":
        """The power that `goodness_of_fit` really has at this size: the share of simulated studies that reject."""
        return self.at(self.n, "simulation", rng, replications)

    @property
    def pilot_noise(self) -> Any:
        """What a pilot sample's own noise adds to its distance: about df/(2 × its size). 0 for probabilities."""
        histogram = self.fit.histogram
        is_pilot = histogram.is_sample & (histogram.n > 1)  # Probabilities may be 0 and 1.
        return plain(is_pilot * self.df / (2 * histogram.n))

    def _setting(self) -> str:
        caution = "\nOne value that the model rules out rejects it, so the real power is higher: see `confirmed`."
        understated = self.method != "simulation" and (self._ruled_out() > RULED_OUT).any()
        return f", level {self.alpha:g}, by {METHODS[self.method]}{caution * bool(understated)}\n{self.fit}"

    def _ruled_out(self) -> Array:
        """How many values that are impossible under the model a study expects."""
        return np.asarray(self.n * self.fit.histogram.proportions[..., ~self.fit.cell_model.reached].sum(-1))


@dataclass(frozen=True, eq=False, repr=False)
class Power(Plan):
    """The probability that the test rejects the model. `replications` is the number of simulated studies, if any."""

    replications: int = 0

    def __float__(self) -> float:
        return float(self.power)

    def __repr__(self) -> str:
        return f"power = {shown(self.power)} at n = {shown(self.n, 15)}{self._setting()}"


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize(Plan):
    """`root` solves the power equation, and `n` is the next whole number above it."""

    root: Any

    def __repr__(self) -> str:
        return f"n = {shown(self.n, 15)} (root {shown(self.root)}) for power {self.power:g}{self._setting()}"


def omega_squared(population: Data, model: Model, h: float = 0.5) -> Any:
    """Ω²: n times the limiting variance of the fitted distance, in samples of a population that is off the model.

    >>> from closedform.numeric import Histogram
    >>> round(omega_squared(Histogram([0.5, 0.1, 0.4], [0, 1, 2, np.inf]), "Poisson"), 6)
    0.418078
    """
    return plain(_omega_squared(fit(population, model, h)))


def power(
    population: Population,
    model: Model,
    n: ArrayLike,
    alpha: float = 0.05,
    h: float = 0.5,
    method: str = "noncentral",
    *,
    edges: ArrayLike | None = None,
    rng: Any = None,
    replications: int = STUDIES,
) -> Power:
    """P(χ²(df, noncentrality 2nD) > c), the paper's (5.17) with `method="normal"`, or by "simulation".

    The population is a Histogram, a distribution or a pilot sample. Without `edges` the last two get the cells that
    `goodness_of_fit` would give a sample of n, or of the median n if that is an array.

    >>> from closedform.numeric import Histogram
    >>> round(power(Histogram([0.5, 0.1, 0.4], [0, 1, 2, np.inf]), "Poisson", n=20).power, 4)
    0.8343
    """
    sizes, alpha = _sizes(n, ()), between(alpha, "alpha", 0, 1)
    fitted = fit_for_size(population, model, h, edges)(float(np.median(sizes)) if sizes.size else FIRST_GUESS)
    return Plan(sizes, math.nan, alpha, one_of(method, "method", METHODS), fitted).at(sizes, method, rng, replications)


def sample_size(
    population: Population,
    model: Model,
    power: float = 0.8,
    alpha: float = 0.05,
    h: float = 0.5,
    method: str = "noncentral",
    *,
    edges: ArrayLike | None = None,
    rng: Any = None,
    replications: int = STUDIES,
) -> SampleSize:
    """The n at which the test has the given power. `method="normal"` is the paper's n*, with the right root.

    >>> from closedform.numeric import Histogram
    >>> sample_size(Histogram([0.5, 0.1, 0.4], [0, 1, 2, np.inf]), "Poisson").n
    19
    """
    alpha, method = between(alpha, "alpha", 0, 1), one_of(method, "method", METHODS)
    power, fit_for = (
        between(power, "power", 0 if method == "normal" else alpha, 1),
        fit_for_size(population, model, h, edges),
    )
    root: Any = FIRST_GUESS
    for _ in range(CELL_ROUNDS):
        plan = Plan(root, power, alpha, method, fit_for(float(np.max(root, initial=1))))
        root = _root(plan)
    if method == "simulation":
        root = _searched(replace(plan, n=root), generator(rng), replications)
    return SampleSize(plain(np.floor(root).astype(np.int64) + 1), power, alpha, method, plan.fit, plain(root))


def _omega_squared(fitted: Fit) -> Any:
    return np.maximum(kernels.omega_squared(fitted.histogram.proportions, fitted.probabilities), 0)


def _approximate(plan: Plan, n: Array, method: str) -> Array:
    if method == "normal":
        return kernels.normal_power(n, _off_the_model(plan.fit), np.sqrt(_omega_squared(plan.fit)), plan.critical_value)
    return noncentral.tail(plan.critical_value, plan.df, 2 * n * plan.fit.distance)


def _root(plan: Plan) -> Any:
    distance = _off_the_model(plan.fit)
    if plan.method == "normal":
        return kernels.normal_sample_size(plan.power, distance, np.sqrt(_omega_squared(plan.fit)), plan.critical_value)
    return _noncentrality(plan, plan.power) / (2 * distance)


def _noncentrality(plan: Plan, power: float) -> float:
    return noncentral.noncentrality_for(plan.critical_value, plan.df, power)


def _simulated(plan: Plan, n: Array, studies: int, rng: np.random.Generator) -> Array:
    whole = (n == np.round(n)) & (n < LARGEST_COUNTED)
    require(whole, n, "n", "must be a whole number below 2^52 for a simulation")
    degrees_of_freedom(plan.fit)
    shares, sizes = np.broadcast_arrays(plan.fit.histogram.proportions, n[..., None])
    powers = np.empty(shares.shape[:-1])
    for place in np.ndindex(powers.shape):
        powers[place] = rejected_share(plan.fit, shares[place], int(sizes[place][0]), plan.alpha, studies, rng)
    return powers


def _searched(plan: Plan, rng: np.random.Generator, studies: int) -> Array:
    """Each round scales n by the ratio of the noncentrality that is wanted to the one that the power amounts to."""
    roots, wanted = [np.asarray(plan.n)], _noncentrality(plan, plan.power)
    least = min(MISSES / (1 - plan.power), checked_replications(studies))
    for share in APPROACH + AVERAGED:
        n, count = np.ceil(roots[-1]), math.ceil(max(share * studies, least))
        found = np.vectorize(_noncentrality, excluded={0})(plan, plan.at(n, "simulation", rng, count).power)
        roots.append(n * np.clip(wanted / found, 1 / LARGEST_FACTOR, LARGEST_FACTOR))
    return np.mean(roots[-len(AVERAGED) :], 0)


def _sizes(n: ArrayLike, batch: tuple[int, ...]) -> Array:
    sizes = numbers(n, "n")
    require(np.isfinite(sizes) & (sizes > 0), sizes, "n", "must be positive and finite")
    try:
        np.broadcast_shapes(sizes.shape, batch)
    except ValueError:
        raise InputError(f"n has shape {sizes.shape}, which does not broadcast with the batch's, {batch}.") from None
    return sizes


def _off_the_model(fitted: Fit) -> Any:
    if np.any(fitted.distance < np.where(fitted.on_boundary, CONTAINED, ON_THE_MODEL)):
        raise InputError(
            f"The population belongs to {fitted.model}, or is a limit of it,"
            " so at any n the test's power is only its level."
        )
    return fitted.distance
