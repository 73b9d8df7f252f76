"""The power of the goodness-of-fit test against a population, and the sample size that gives a wanted power."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform.formula.errors import InputError
from closedform.numeric.hellinger import kernels
from closedform.numeric.hellinger.fitting import Fit, fit, plain
from closedform.numeric.hellinger.goodness import degrees_of_freedom
from closedform.numeric.hellinger.histogram import numbers, require, shown
from closedform.numeric.hellinger.inputs import Data, Model, between, one_of

METHODS = {"noncentral": "noncentral χ²", "normal": "normal"}
ON_THE_MODEL = 1e-16  # Below this distance the sample size would be over 10^16, and have few correct digits.


@dataclass(frozen=True, eq=False, repr=False)
class Power:
    """The approximate probability that 2nD exceeds `critical_value`, the χ² quantile."""

    power: Any
    n: Any
    alpha: float
    method: str
    critical_value: float
    fit: Fit

    def __float__(self) -> float:
        return float(self.power)

    def __repr__(self) -> str:
        return f"power = {shown(self.power)} at n = {shown(self.n, 15)}{_setting(self)}"


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize:
    """`root` solves the power equation, and `n` is the next whole number above it."""

    root: Any
    n: Any
    power: float
    alpha: float
    method: str
    critical_value: float
    fit: Fit

    def __repr__(self) -> str:
        return f"n = {shown(self.n, 15)} (root {shown(self.root)}) for power {self.power:g}{_setting(self)}"


def _setting(result: Power | SampleSize) -> str:
    return f", level {result.alpha:g}, by the {METHODS[result.method]} approximation\n{result.fit}"


def omega_squared(population: Data, model: Model, h: float = 0.5) -> Any:
    """Ω²: n times the limiting variance of the fitted distance, in samples of a population that is off the model.

    >>> from closedform.numeric import Histogram
    >>> round(omega_squared(Histogram([0.5, 0.1, 0.4], [0, 1, 2, np.inf]), "Poisson"), 6)
    0.418078
    """
    return plain(_omega_squared(fit(population, model, h)))


def _omega_squared(fitted: Fit) -> Any:
    return np.maximum(kernels.omega_squared(fitted.histogram.proportions, fitted.probabilities), 0)


def power(
    population: Data, model: Model, n: ArrayLike, alpha: float = 0.05, h: float = 0.5, method: str = "noncentral"
) -> Power:
    """P(χ²(df, noncentrality 2nD) > c), or with `method="normal"` the paper's (5.17). `n` may be an array.

    >>> from closedform.numeric import Histogram
    >>> round(power(Histogram([0.5, 0.1, 0.4], [0, 1, 2, np.inf]), "Poisson", n=20).power, 4)
    0.8343
    """
    fitted, df, critical = _test(population, model, alpha, h, method)
    sizes = _sizes(n, np.shape(fitted.distance))
    if method == "normal":
        value = kernels.normal_power(sizes, _off_the_model(fitted), np.sqrt(_omega_squared(fitted)), critical)
    else:
        value = _noncentral_tail(critical, df, 2 * sizes * fitted.distance)
    return Power(plain(value), plain(sizes), alpha, method, critical, fitted)


def sample_size(
    population: Data, model: Model, power: float = 0.8, alpha: float = 0.05, h: float = 0.5, method: str = "noncentral"
) -> SampleSize:
    """The n at which the test has the given power. `method="normal"` is the paper's n*, with the right root.

    >>> from closedform.numeric import Histogram
    >>> sample_size(Histogram([0.5, 0.1, 0.4], [0, 1, 2, np.inf]), "Poisson").n
    19
    """
    fitted, df, critical = _test(population, model, alpha, h, method)
    power, distance = between(power, "power", alpha if method == "noncentral" else 0, 1), _off_the_model(fitted)
    if method == "normal":
        root = kernels.normal_sample_size(power, distance, np.sqrt(_omega_squared(fitted)), critical)
    else:
        root = _noncentrality(critical, df, power) / (2 * distance)
    n = np.floor(root).astype(np.int64) + 1
    return SampleSize(plain(root), plain(n), power, alpha, method, critical, fitted)


def _test(population: Data, model: Model, alpha: float, h: float, method: str) -> tuple[Fit, int, float]:
    """The fit to the population, and the test's degrees of freedom and critical value."""
    one_of(method, "method", METHODS)
    fitted = fit(population, model, h)
    df = degrees_of_freedom(fitted)
    return fitted, df, float(special.chdtri(df, between(alpha, "alpha", 0, 1)))


def _sizes(n: ArrayLike, batch: tuple[int, ...]) -> Any:
    sizes = numbers(n, "n")
    require(np.isfinite(sizes) & (sizes > 0), sizes, "n", "must be positive and finite")
    try:
        np.broadcast_shapes(sizes.shape, batch)
    except ValueError:
        raise InputError(f"n has shape {sizes.shape}, which does not broadcast with the batch's, {batch}.") from None
    return sizes


def _off_the_model(fitted: Fit) -> Any:
    if np.any(fitted.distance < ON_THE_MODEL):
        raise InputError(f"The population belongs to {fitted.model}, so at any n the test's power is only its level.")
    return fitted.distance


def _noncentral_tail(critical: float, df: int, noncentrality: Any) -> Any:
    from scipy.stats import ncx2  # Slow to load.

    # SciPy gives nan for a huge noncentrality.
    return ncx2.sf(critical, df, np.minimum(noncentrality, _certain(critical)))


def _certain(critical: float) -> float:
    """A noncentrality at which the power is 1 to double precision: one normal term alone exceeds the critical value."""
    return (np.sqrt(critical) + 10) ** 2


def _noncentrality(critical: float, df: int, power: float) -> float:
    from scipy.optimize import brentq

    return brentq(lambda value: _noncentral_tail(critical, df, value) - power, 0, _certain(critical), xtol=1e-300)
