"""The formulas of the penalized Hellinger paper, derived for a symbolic number of cells and of parameters."""

from closedform.derive.derivation import Derivation
from closedform.derive.hellinger import cells, covariances, distances, estimator, power, variances
from closedform.derive.hellinger.notation import g, p, q
from closedform.families import Geometric, Poisson


def derivations() -> tuple[Derivation, ...]:
    """Every derivation, in the paper's order."""
    return (
        distances.phi_divergence(),
        distances.phi_divergence(distances.LIKELIHOOD_PHI, "The φ-divergence that gives maximum likelihood"),
        distances.phi_gradient(p),
        distances.phi_gradient(q),
        distances.local_form(),
        distances.hellinger_distance(),
        distances.penalized_distance(),
        *(cells.jacobian(model, single) for model in (Poisson(), Geometric()) for single in (True, False)),
        estimator.fisher_information(),
        covariances.multinomial_covariance(),
        estimator.projection(),
        covariances.residual_covariance(),
        distances.sample_gradient(),
        distances.model_gradient(),
        estimator.estimating_function(),
        estimator.hessian(),
        estimator.parameter_response(),
        covariances.parameter_covariance(),
        estimator.fitted_response(),
        *(covariances.joint_covariance(row, column) for row in (1, 2) for column in (1, 2)),
        variances.omega_squared(),
        variances.omega_squared_by_distance(),
        power.power_function(),
        power.sample_size(),
        distances.sample_gradient(g),
        distances.model_gradient(g),
        distances.gradient_difference(),
        variances.gamma_squared(),
        variances.gamma_squared_estimate(),
        variances.selection_statistic(),
    )
