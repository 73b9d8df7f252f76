"""Logarithms of tail probabilities, which stay finite where the probabilities underflow."""

import numpy as np
from numpy.polynomial import laguerre
from scipy import special

from closedform.numeric.bayes.groups import Array

SMALLEST = 1e-250  # Below this, SciPy's tails may have lost digits to underflow.
# Beyond a point that far out, a density is an exponential times a factor that is smooth over hundreds of its lengths.
_NODES, _WEIGHTS = laguerre.laggauss(12)


def bounded(probability: Array) -> Array:
    """Never a false 0."""
    return np.maximum(probability, np.finfo(float).tiny)


def log_t_tails(t: Array, df: Array) -> Array:
    """log P(|T| > |t|) for Student's T.

    >>> log_t_tails(np.array([0.0, 1e200]), np.array([5.0, 2.0])).round(6)
    array([   0.      , -921.034037])
    """
    tails = 2 * special.stdtr(df, -abs(t))
    logs, far = np.log(np.maximum(tails, SMALLEST)), tails < SMALLEST
    shape, decay = df[far] / 2, np.logaddexp(0, 2 * np.log(abs(t[far]) / np.sqrt(df[far])))
    smooth = (-np.expm1(-decay[:, None] - _NODES / shape[:, None])) ** -0.5
    logs[far] = np.log(smooth @ _WEIGHTS / shape) - shape * decay - special.betaln(shape, 0.5)
    return logs


def log_chi2_tail(statistic: Array, df: int) -> Array:
    """log P(χ² > statistic).

    >>> log_chi2_tail(np.array([3.0, 4000.0]), 2)
    array([-1.5e+00, -2.0e+03])
    """
    tail = special.chdtrc(df, statistic)
    logs, far = np.log(np.maximum(tail, SMALLEST)), tail < SMALLEST
    half, power = statistic[far] / 2, df / 2 - 1
    rate = 1 - power / half  # At which the density falls there.
    steps = _NODES / (rate * half)[:, None]
    smooth = np.exp(power * (np.log1p(steps) - steps))
    logs[far] = np.log(smooth @ _WEIGHTS / rate) + power * np.log(half) - half - special.gammaln(df / 2)
    return logs
