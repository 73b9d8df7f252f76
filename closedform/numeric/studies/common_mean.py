"""The divergence-based Bayes factor against the fractional one, on simulated normal groups."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit

from closedform.formula.errors import InputError
from closedform.formula.jobs import Progress
from closedform.formula.limits import MAX_GROUP_SIZE, MAX_STUDY_GROUPS
from closedform.numeric.bayes.factors import common_mean
from closedform.numeric.studies.arguments import finite, levels, listed, require_few, whole
from closedform.numeric.studies.moments import Array
from closedform.numeric.studies.results import Study
from closedform.numeric.studies.runner import REPLICATIONS, Key, replicate

GROUPS = (2, 4)
SIZES = (5, 20)
VARIANCES = ((1.0,), (1.0, 9.0))
SHIFTS = (0, 0.25, 0.5, 1, 1.5)  # Of the true mean from μ0, in units of the smallest standard deviation.
EVEN = 1e-9  # A log Bayes factor is accurate to this. With n = 2 in all groups the fractional one is exactly 0.
METHODS = ("DB", "fractional")

Pattern = tuple[Any, ...]


@dataclass(frozen=True, repr=False, eq=False)
class CommonMeanStudy(Study):
    """A setting has `k`, the groups' `n` and `variance`, and the true mean `mu`.

    The quantities are "log B21", "P(null)" and "favours alternative", each followed by ", DB" or ", fractional";
    "log B21, DB - fractional"; and "methods disagree", the share of data sets on which they favour different sides.
    """

    mu0: float
    across = "mu"

    def design(self) -> dict[str, Any]:
        return {"study": "common-mean", "mu0": self.mu0} | super().design()

    def heading(self) -> Iterator[str]:
        yield f"Bayes factors for a common mean mu of k normal groups. The null is mu = {self.mu0:.15g}."
        yield "DB uses the divergence-based prior, and fractional the fraction 2k/n. P(null) is from even prior odds."
        yield from super().heading()

    def caption(self, setting: dict[str, Any]) -> str:
        return f"k = {setting['k']}, n = {_pattern(setting['n'])}, variance = {_pattern(setting['variance'])}"


def _pattern(values: Pattern) -> str:
    """The values of all groups, as the shortest list that repeats."""
    period = next(p for p in range(1, len(values) + 1) if values[:p] * (len(values) // p) == values)
    text = ", ".join(f"{value:.15g}" for value in values[:period])
    return text if period == 1 else f"({text}{', …' * (period < len(values))})"


@dataclass(frozen=True)
class _Experiment:
    n: Pattern
    variance: Pattern
    mean: float
    mu0: float

    @property
    def setting(self) -> dict[str, Any]:
        return {"k": self.width, "n": self.n, "variance": self.variance, "mu": self.mean}

    @property
    def stream(self) -> str:
        # Settings that differ in variances or mean share their noise, so that curves over the mean are smooth.
        return f"common mean {self.n}"

    @property
    def width(self) -> int:
        return len(self.n)

    def __call__(self, rng: np.random.Generator, count: int) -> dict[Key, Array]:
        n, variance, shape = np.array(self.n), np.array(self.variance), (count, self.width)
        # Measured from μ0, so that a large μ0 does not round the noise away.
        means = (self.mean - self.mu0) + np.sqrt(variance / n) * rng.standard_normal(shape)
        variances = variance * (rng.chisquare(n - 1, shape) / (n - 1))
        result = common_mean(n=n, mean=means, variance=variances, mu0=0)
        return {(name, ()): values for name, values in _compared(result.log_bf_db, result.log_bf_fractional)}


def _compared(db: Array, fractional: Array) -> Iterator[tuple[str, Array]]:
    both = list(zip(METHODS, (db, fractional), strict=True))
    yield from ((f"log B21, {method}", log_bf) for method, log_bf in both)
    yield "log B21, DB - fractional", db - fractional
    yield from ((f"P(null), {method}", expit(-log_bf)) for method, log_bf in both)
    yield from ((f"favours alternative, {method}", log_bf > EVEN) for method, log_bf in both)
    yield "methods disagree", (db > EVEN) != (fractional > EVEN)


def simulate_common_mean(
    k: Any = None,
    n: Any = SIZES,
    variance: Any = None,
    mu: Any = None,
    mu0: float = 0.0,
    *,
    replications: int = REPLICATIONS,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> CommonMeanStudy:
    """Both Bayes factors for mu ≠ mu0, in every combination of `k`, `n`, `variance` and the true mean `mu`.

    A value of `n` or `variance` is one number for all groups, or a list that is repeated over them. So `n=[5, 20]`
    makes two settings, and `n=[[5, 20]]` one with unequal groups. By default k is the length of such lists, or else 2
    and 4; the variances are all 1, and 1 and 9 in turn; and mu is 0 to 1.5 standard deviations above mu0.

    >>> study = simulate_common_mean(k=3, n=10, variance=1, mu=[0, 1], replications=200)
    >>> [round(entry.mean, 1) for entry in study.where("P(null), DB")]
    [0.8, 0.0]
    """
    designs, mu0 = _designs(k, n, variance), finite(mu0, "mu0")
    if mu is None:
        unit = math.sqrt(min(min(variances) for _, variances in designs))
        mu = [mu0 + float(f"{shift * unit:.3g}") for shift in SHIFTS]
    means = levels(mu, "mu", lambda value: finite(value, "mu"))
    require_few(designs, means)
    experiments = [_Experiment(*design, true, mu0) for design, true in product(designs, means)]
    entries = replicate(experiments, replications, seed, executor, progress)
    return CommonMeanStudy(tuple(entries), int(replications), int(seed), mu0, notes=tuple(_notes(designs)))


def _designs(k: Any, n: Any, variance: Any) -> list[tuple[Pattern, Pattern]]:
    """The sizes and variances of all groups, in each combination."""
    sizes = levels(n, "n", lambda each: listed(each, "n", lambda value: whole(value, "n", 2, MAX_GROUP_SIZE)))
    own = () if variance is None else levels(variance, "variance", lambda each: listed(each, "variance", _positive))
    longest = max(map(len, sizes + own))
    default = GROUPS if longest == 1 else longest
    groups = levels(default if k is None else k, "k", lambda value: whole(value, "k", 1, MAX_STUDY_GROUPS))
    require_few(groups, sizes, own or VARIANCES)
    for count, (name, patterns) in product(groups, {"n": sizes, "variance": own}.items()):
        if unfit := [pattern for pattern in patterns if count % len(pattern)]:
            raise InputError(f"{name} = {list(unfit[0])} has {len(unfit[0])} values, which do not fit {count} groups.")
    combinations = product(groups, sizes, own or VARIANCES)
    return list(dict.fromkeys((_repeated(a, count), _repeated(b, count)) for count, a, b in combinations))


def _repeated(pattern: Pattern, k: int) -> Pattern:
    return tuple(pattern[group % len(pattern)] for group in range(k))


def _positive(value: Any) -> float:
    if finite(value, "variance") <= 0:
        raise InputError(f"variance must be positive, not {value!r}.")
    return float(value)


def _notes(designs: list[tuple[Pattern, Pattern]]) -> Iterator[str]:
    if any(set(sizes) == {2} for sizes, _ in designs):
        yield "With n = 2 in every group the fraction is 1, so the fractional factor is 1 and favours neither side."
