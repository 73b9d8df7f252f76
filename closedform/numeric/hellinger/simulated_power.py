"""The power of the test as a study will run it: `goodness_of_fit` with its defaults, on the population's cells.

That test is a bootstrap in small samples, and a full bootstrap of each simulated study would take a thousand times the
fits. So each study draws one bootstrap sample, and the studies pool them: Giacomini, Politis and White's "warp speed".
"""

import numpy as np
from scipy import special

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_POOLED_SAMPLES
from closedform.numeric.hellinger.bootstrap import drawn, least_tied, resolving
from closedform.numeric.hellinger.fitting import Fit
from closedform.numeric.hellinger.goodness import methods_for, null_probabilities, refitted, statistic_of
from closedform.numeric.hellinger.histogram import Array


def rejected_share(fitted: Fit, shares: Array, n: int, alpha: float, studies: int, rng: np.random.Generator) -> float:
    """The share of studies of n observations from `shares` that reject the model of `fitted`."""
    fits = refitted(fitted, drawn(np.full(studies, n), shares, rng))
    statistic, methods = statistic_of(fits), methods_for(fits)
    pvalues = np.where(methods == "support", 0, special.chdtrc(fits.cell_model.df, statistic))
    if (chosen := methods == "bootstrap").any():
        null = _pooled(fits, n, alpha, rng)
        pvalues[chosen] = (1 + len(null) - np.searchsorted(null, least_tied(statistic[chosen]))) / (1 + len(null))
    return float(np.mean(pvalues <= alpha))


def _pooled(fits: Fit, n: int, alpha: float, rng: np.random.Generator) -> Array:
    """The statistics, in order, of a bootstrap sample from each study, or of several if the level is low."""
    q = null_probabilities(fits, np.full(len(fits.u), True))
    if (count := resolving(alpha, len(q))) > max(MAX_POOLED_SAMPLES, len(q)):
        raise InputError(
            f"At n = {n} the test is a bootstrap, and a level of {alpha:g} needs over {MAX_POOLED_SAMPLES:,} samples."
        )
    return np.sort(statistic_of(refitted(fits, drawn(n, q[np.arange(count) % len(q)], rng))))
