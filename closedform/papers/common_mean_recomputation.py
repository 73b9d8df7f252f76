"""A test of a common mean computed again in mpmath, from the numbers that the user gave."""

import math
from collections.abc import Iterator
from typing import Any

import mpmath

from closedform.formula.limits import MAX_SPAN
from closedform.numeric.bayes.inputs import Data
from closedform.numeric.bayes.result import CommonMean
from closedform.papers.cross_checks.common_mean_quadrature import Group, Integrals, Number
from closedform.papers.recomputation import Figure, figure

ABSOLUTE, RELATIVE = 1e-9, 1e-13  # What a log Bayes factor is promised to, unless its own error estimate is larger.
ROUNDINGS = 2  # How far an end of the interval may be from a point with the right probability, in a double's steps.

_mp = mpmath.mp.clone()
_mp.dps = 40 + int(math.log10(MAX_SPAN))


def figures(result: CommonMean) -> Iterator[Figure | str]:
    """A logarithm's digits count from its units, or from its first digit if it is larger than 1."""
    null, (low, high), tail = _mp.mpf(result.mu0), result.credible_interval, (1 - result.level) / 2
    marks = [end - null + sign * ROUNDINGS * math.ulp(end) for end in (low, high) for sign in (-1, 1)]
    exact = Integrals([(n, mean - null, within) for n, mean, within in _summaries(result.data)], result.side, marks)
    yield _log_factor("ln B21, divergence-based prior", result.log_bf_db, exact.log_db, result.error_db)
    yield _log_factor("ln B21, fractional", result.log_bf_fractional, exact.log_fractional, result.error_fractional)
    yield _log_factor("ln B21, flat prior", result.log_bf_flat, exact.log_flat, result.error_flat)
    yield figure("posterior mean", result.posterior_mean, null + exact.mean, high - low)
    below = list(map(exact.probability_below, marks))
    yield figure("probability below the interval", tail, sorted([tail, *below[:2]])[1], 1)
    yield figure("probability above the interval", tail, 1 - sorted([1 - tail, *below[2:]])[1], 1)
    yield "the classical check"


def _summaries(data: Data) -> Iterator[Group]:
    """Each group's size, mean and S²."""
    for index, n in enumerate(map(int, data.groups.n[0])):
        if data.samples:
            values = list(map(_mp.mpf, data.samples[index].tolist()))
            mean = _mp.fsum(values) / n
            yield n, mean, _mp.fsum((value - mean for value in values), squared=True)
        else:
            given: Any = data.variance if data.sd is None else data.sd
            variance = _mp.mpf(given[index]) ** (1 if data.sd is None else 2)
            yield n, _mp.mpf(data.groups.mean[0, index]) * data.groups.unit[0], (n - 1) * variance


def _log_factor(name: str, computed: float, reference: Number, error: float) -> Figure:
    allowed = max(ABSOLUTE + RELATIVE * abs(computed), error) / max(1, abs(computed))
    return figure(name, computed, reference, 1, math.floor(-10 * math.log10(allowed)) / 10)
