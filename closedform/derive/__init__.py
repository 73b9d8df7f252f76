"""Closed forms derived from definitions: expectations, divergences, priors, and the formulas of the two papers."""

from closedform.derive.cell_divergences import cell_divergence, cell_gradient, cell_variance
from closedform.derive.density import Density
from closedform.derive.derivation import Derivation, Step
from closedform.derive.divergences import bhattacharyya, chi2, hellinger2, renyi
from closedform.derive.expectations import expectation
from closedform.derive.fisher import fisher_information
from closedform.derive.gradients import gradient, hessian
from closedform.derive.information import entropy, jeffreys, kl
from closedform.derive.notation import distribution
from closedform.derive.phi import phi_divergence
from closedform.derive.phi_functions import cressie_read
from closedform.derive.priors import NoPrior, Prior, db_prior
from closedform.families import *  # noqa: F403  The families are public through this package.
from closedform.families import __all__ as _families

__all__ = [
    "Density",
    "Derivation",
    "NoPrior",
    "Prior",
    "Step",
    "bhattacharyya",
    "cell_divergence",
    "cell_gradient",
    "cell_variance",
    "chi2",
    "cressie_read",
    "db_prior",
    "distribution",
    "entropy",
    "expectation",
    "fisher_information",
    "gradient",
    "hellinger2",
    "hessian",
    "jeffreys",
    "kl",
    "phi_divergence",
    "renyi",
    *_families,
]
