"""The common-mean paper's formulas, derived from the normal density for any number of groups k.

Group i has size `n[i]`, mean `xbar[i]`, sum of squares `S[i]**2` about that mean, and standard deviation `sigma[i]`.

>>> sum_divergence().expr
(mu - mu_0)**2*Sum(n[i]/sigma[i]**2, (i, 1, k))
"""

from closedform.derive.common_mean.bounds import (
    central_prior,
    curvature_bound,
    mean_prior_bound,
    rise_bound,
    term_sizes,
)
from closedform.derive.common_mean.classical import graybill_deal, graybill_deal_error, reweighted_mean, t_statistic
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
    precision_given_mean,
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
    """Every derivation: the paper's appendices in order, then those of the fast code, then the classical ones."""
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
        precision_given_mean(),
        laplace_weight(),
        dawson_kernel(),
        db_bayes_factor(),
        curvature_bound(),
        rise_bound(),
        central_prior(),
        mean_prior_bound(),
        term_sizes(),
        t_statistic(),
        graybill_deal(),
        graybill_deal_error(),
        reweighted_mean(),
    ]
