"""The power of the test as a study will run it: `goodness_of_fit` with its defaults, on the population's cells.

That test is a bootstrap in small samples, and a full bootstrap of each simulated study would take a thousand times the
fits. So each study draws one bootstrap sample, and the studies pool them: Giacomini, Politis and White's "warp speed".
"""

import numpy as np
from scipy import special

from closedform.numeric.hellinger.bootstrap import drawn, least_tied
from closedform.numeric.hellinger.fitting import Fit
from closedform.numeric.hellinger.goodness import methods_for, null_probabilities, refitted, statistic_of
from closedform.numeric.hellinger.histogram import Array


def rejected_share(fitted: Fit, shares: Array, n: int, alpha: float, studies: int, rng: np.random.Generator) -> float:
    """The share of studies of n observations from `shares` that reject the model of `fitted`."""
    fits = refitted(fitted, drawn(np.full(studies, n), shares, rng))
    statistic, methods = statistic_of(fits), methods_for(fits)
    pvalues = np.where(methods == "support", 0, special.chdtrc(fits.cell_model.df, statistic))
    if (chosen := methods == "bootstrap").any():
        null = np.sort(statistic_of(refitted(fitted, drawn(n, null_probabilities(fits, np.full(studies, True)), rng))))
        pvalues[chosen] = (1 + studies - np.searchsorted(null, least_tied(statistic[chosen]))) / (1 + studies)
    return float(np.mean(pvalues <= alpha))
