"""The result of `common_mean`. All but the Bayes factors is computed when it is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_CREDIBLE_LEVEL, MAX_GROUP_SIZE, MAX_SPAN
from closedform.numeric.bayes import posterior, wording
from closedform.numeric.bayes.classical import PLAIN_CONFLICT, Classical, statistics
from closedform.numeric.bayes.groups import Array, Groups
from closedform.numeric.bayes.inputs import Data, numbers
from closedform.numeric.bayes.integrals import log_bayes_factors
from closedform.numeric.bayes.tails import bounded

SIDES = {"two-sided": 0, "greater": 1, "less": -1}


@dataclass(frozen=True, repr=False, eq=False)
class CommonMean:
    """Natural logarithms of B21, so a positive one favours the alternative. For a batch, each value is an array."""

    log_bf_db: Any  # Under the divergence-based prior.
    log_bf_fractional: Any  # With the fraction 2k/n.
    log_bf_flat: Any  # Equation (29). It has the units of the data, so it is an ingredient and never evidence.
    error_db: Any  # Upper estimates of the three logarithms' errors, from quadrature and rounding together.
    error_fractional: Any
    error_flat: Any
    alternative: str
    prior_odds: float
    level: float
    data: Data

    @classmethod
    def of(cls, data: Data, alternative: str, prior_odds: float, level: float) -> "CommonMean":
        db, fractional, flat, *errors = map(data.shaped, data.by_blocks(log_bayes_factors, 6, SIDES[alternative]))
        return cls(db, fractional, flat, errors[0], errors[1], errors[2], alternative, prior_odds, level, data)

    def against(self, mu0: ArrayLike) -> "CommonMean":
        """The same test of one data set at other values of μ0."""
        return self.of(self.single("Changing mu0").data.against(mu0), self.alternative, self.prior_odds, self.level)

    @property
    def side(self) -> int:
        """1 for μ > μ0, -1 for μ < μ0 and 0 for both."""
        return SIDES[self.alternative]

    @property
    def mu0(self) -> Any:
        return self.data.shaped(self.data.groups.mu0 * self.data.groups.unit)

    @property
    def posterior_null(self) -> Any:
        """P(μ = μ0 | data) under the DB prior. It stops at 2e-308, where `log_posterior_null` goes on."""
        return bounded(np.exp(self.log_posterior_null))

    @property
    def log_posterior_null(self) -> Any:
        return -np.logaddexp(0, self.log_bf_db + np.log(self.prior_odds))

    @property
    def log_posterior_null_fractional(self) -> Any:
        return -np.logaddexp(0, self.log_bf_fractional + np.log(self.prior_odds))

    @property
    def posterior_mean(self) -> Any:
        """Of μ under the DB prior, given the alternative. It exists for any data."""
        return self.data.shaped(self._summary[0])

    @property
    def posterior_median(self) -> Any:
        return self.data.shaped(self._summary[1])

    @property
    def credible_interval(self) -> tuple[Any, Any]:
        """The central interval of μ with probability `level`, given the alternative."""
        return self.data.shaped(self._summary[2]), self.data.shaped(self._summary[3])

    @cached_property
    def _summary(self) -> Array:
        return self.data.by_blocks(posterior.summary, 4, self.side, self.level)

    def posterior_quantile(self, probability: ArrayLike) -> Any:
        """Quantiles of μ given the alternative. The axes of `probability` come before the batch's."""
        wanted = numbers(probability, "probability")
        if not (abs(2 * wanted - 1) <= MAX_CREDIBLE_LEVEL).all():
            raise InputError(f"A probability must be at least {(1 - MAX_CREDIBLE_LEVEL) / 2:.0e} from 0 and from 1.")
        found = self.data.by_blocks(posterior.quantiles, wanted.size, self.side, wanted.ravel())
        return found.reshape(wanted.shape + self.data.batch)[()]

    def posterior_density(self, mu: ArrayLike) -> Any:
        """The density of μ given the alternative, for one data set."""
        return self._density(mu, posterior.log_densities)

    def prior_density(self, mu: ArrayLike) -> Any:
        """The DB prior of μ, with the groups' standard deviations at their maximum-likelihood estimates."""
        return self._density(mu, posterior.log_prior_densities)

    def _density(self, mu: ArrayLike, log_density: Callable[[Groups, Array, int], Array]) -> Any:
        points, groups = numbers(mu, "mu"), self.single("A density").data.groups
        if not (abs(points) / MAX_SPAN / MAX_GROUP_SIZE <= groups.unit).all():
            raise InputError(f"mu must be finite, and within {MAX_SPAN:g} times the least spread.")
        logs = log_density(groups, points.ravel() / groups.unit, self.side) - np.log(groups.unit)
        return np.exp(np.where(self.side * (points - self.mu0) < 0, -np.inf, logs.reshape(points.shape)))[()]

    @cached_property
    def classical(self) -> Classical:
        """The Graybill-Deal estimate, Fisher's combined t-tests, and a test that the groups share a mean."""
        lines, k = self.data.by_blocks(statistics, 6, self.side), self.data.groups.n.shape[1]
        estimate, stderr, fisher, log_pvalue, conflict, log_agreement = map(self.data.shaped, lines)
        return Classical(estimate, stderr, fisher, 2 * k, log_pvalue, conflict, k - 1, log_agreement)

    @property
    def groups_conflict(self) -> Any:
        """Whether the groups plainly do not share a mean, as both hypotheses assume that they do."""
        return self.classical.heterogeneity_log_pvalue < float(np.log(PLAIN_CONFLICT))

    @property
    def sentence(self) -> str:
        return wording.sentence(self)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(wording.notes(self))

    def single(self, purpose: str) -> "CommonMean":
        """The result itself, unless it is a batch."""
        if self.data.batch:
            raise InputError(f"{purpose} needs one data set and one mu0, not a batch of shape {self.data.batch}.")
        return self

    def __repr__(self) -> str:
        return "\n".join(wording.lines(self))
