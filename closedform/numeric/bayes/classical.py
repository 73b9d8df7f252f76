"""The classical check: the Graybill-Deal estimate, Fisher's combined t-tests, and whether the groups share a mean."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from closedform.numeric.bayes import kernels
from closedform.numeric.bayes.groups import Array, Groups
from closedform.numeric.bayes.tails import bounded, log_chi2_tail, log_t_tails

PLAIN_CONFLICT = 0.01  # The p-value below which the groups plainly do not share a mean.
MOST_STARTS = 16  # Of the groups' means, spread by rank, from which the most agreeable μ is sought.
REWEIGHTINGS = 12


@dataclass(frozen=True, eq=False)
class Classical:
    """For a batch, each field but the degrees of freedom is an array. A p-value is at least 2e-308: see its log."""

    estimate: Any  # Graybill and Deal's.
    stderr: Any  # Meier's.
    fisher_statistic: Any  # -2 Σ log p_i, over the groups' t-tests of μ0 against the alternative.
    fisher_df: int
    log_pvalue: Any
    heterogeneity: Any  # Cochran's Q on the normal scores of the groups' t statistics, at the μ that suits them best.
    heterogeneity_df: int
    heterogeneity_log_pvalue: Any  # From Q and from the largest score, which shows one stray group among many.

    @property
    def pvalue(self) -> Any:
        return bounded(np.exp(self.log_pvalue))

    @property
    def heterogeneity_pvalue(self) -> Any:
        return bounded(np.exp(self.heterogeneity_log_pvalue))


def statistics(groups: Groups, side: int) -> Array:
    """A line for each of `Classical`'s fields that is an array, in their order."""
    origin, k = _most_precise_mean(groups), groups.n.shape[1]
    data = groups.n, groups.means_from(origin), groups.root_squares
    estimate, stderr = kernels.graybill_deal().unguarded(*data)
    fisher = 0.0 - 2 * _log_pvalues(groups, side).sum(axis=1)
    conflict, log_agreement = _heterogeneity(_log_tails_near_best(estimate, *data))
    lengths = (origin + estimate) * groups.unit, stderr * groups.unit
    return np.array([*lengths, fisher, log_chi2_tail(fisher, 2 * k), conflict, log_agreement])


def _most_precise_mean(groups: Groups) -> Array:
    return groups.mean[np.arange(len(groups)), np.argmin(groups.root_squares / groups.n, axis=1)]


def _log_pvalues(groups: Groups, side: int) -> Array:
    t = kernels.t_statistics().unguarded(0.0, groups.n, groups.means_from(groups.mu0), groups.root_squares)
    both = log_t_tails(t, groups.n - 1)
    return np.where(side * t > 0, both - np.log(2), np.log1p(-np.exp(both) / 2)) if side else both


def _heterogeneity(log_tails: Array) -> tuple[Array, Array]:
    """Q, and the log p-value that Bonferroni's rule makes of it and of the largest score.

    At the true μ the normal scores are exactly standard normal, so unlike Cochran's own Q this suits small groups.
    """
    if (k := log_tails.shape[-1]) == 1:
        return np.zeros(len(log_tails)), np.zeros(len(log_tails))
    total = (special.ndtri_exp(log_tails - np.log(2)) ** 2).sum(axis=-1).min(axis=1)
    stray = np.log(k) + log_tails.min(axis=-1).max(axis=1)
    return total, np.minimum(np.log(2) + np.minimum(log_chi2_tail(total, k - 1), stray), 0)


def _log_tails_near_best(estimate: Array, n: Array, means: Array, roots: Array) -> Array:
    """Of the groups' t-tests at values of μ that suit them well, with axes (data set, μ, group)."""
    ranks = np.linspace(0, n.shape[1] - 1, min(n.shape[1], MOST_STARTS)).round().astype(int)
    mu, data = np.column_stack([estimate, np.sort(means)[:, ranks]]), (n[:, None], means[:, None], roots[:, None])
    for _ in range(REWEIGHTINGS):
        mu = kernels.reweighted_mean().unguarded(mu, *data)
    t, df = np.broadcast_arrays(kernels.t_statistics().unguarded(mu, *data), data[0] - 1)
    return log_t_tails(t, df)
