"""The common-mean paper's formulas, derived from the normal density for any number of groups k.

Group i has size `n[i]`, mean `xbar[i]`, sum of squares `S[i]**2` about that mean, and standard deviation `sigma[i]`.

>>> sum_divergence().expr
(mu - mu_0)**2*Sum(n[i]/sigma[i]**2, (i, 1, k))
"""

from closedform.derive.common_mean.marginals import (
    alternative_likelihood,
    alternative_marginal,
    flat_bayes_factor,
    fractional_bayes_factor,
    fractional_power,
    log_marginal_ratio,
    null_likelihood,
    null_marginal,
)
from closedform.derive.common_mean.prior import (
    db_prior,
    kl_from_alternative,
    kl_from_null,
    min_divergence,
    normaliser,
    prior_given_precision,
    sum_divergence,
    unitary_divergence,
)
from closedform.derive.common_mean.reduction import (
    dawson_kernel,
    db_bayes_factor,
    laplace_weight,
    mean_precision,
    prior_correction,
    share_scale,
)
from closedform.derive.common_mean.training import (
    short_null_marginal,
    training_alternative_marginal,
    training_marginal_bound,
    training_null_marginal,
)
from closedform.derive.derivation import Derivation


def derivations() -> list[Derivation]:
    """Every derivation, in the order of the paper's appendices, and then those that the fast code rests on."""
    return [
        kl_from_alternative(),
        kl_from_null(),
        sum_divergence(),
        min_divergence(),
        unitary_divergence(),
        normaliser(),
        prior_given_precision(),
        db_prior(),
        short_null_marginal(),
        training_null_marginal(),
        training_alternative_marginal(),
        training_marginal_bound(),
        null_likelihood(),
        null_marginal(),
        alternative_likelihood(),
        alternative_marginal(),
        flat_bayes_factor(),
        log_marginal_ratio(),
        fractional_power(),
        fractional_bayes_factor(),
        share_scale(),
        mean_precision(),
        laplace_weight(),
        dawson_kernel(),
        prior_correction(),
        db_bayes_factor(),
    ]
