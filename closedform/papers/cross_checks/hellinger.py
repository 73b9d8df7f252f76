"""The cross-checks of the penalized Hellinger paper."""

from closedform.papers.cross_check import CrossCheck
from closedform.papers.cross_checks import hellinger_formulas as generated
from closedform.papers.cross_checks import hellinger_procedures as fast

_DEFINITION = "Σ q φ(p/q) term by term, with zeros approached as limits"
_SLOPE = "numerical differentiation of Σ q φ(p/q)"
_REFIT = "numerical differentiation of the fit, found again by root finding for each nudged sample"
_SCAN = "a scan, then roots of the numerical derivative of the distance, and the range's ends"
_TAIL = "the tail of the statistic's limiting law"
_ROOT = "root finding on the power function"

# fmt: off
_CHECKS = (
    ("phi-divergence", "φ-divergences, generated", _DEFINITION, generated.phi_divergences),
    ("phi-gradients", "Gradients of a φ-divergence, generated", _SLOPE, generated.phi_gradients),
    ("local-form", "2nD to second order, generated", _SLOPE, generated.local_form),
    ("distance", "Hellinger and penalized distances, generated", _DEFINITION, generated.hellinger_distances),
    ("gradients-h-j", "H and J, generated", _SLOPE, generated.gradients_h_and_j),
    ("gradients-k-q", "K and Q, generated", _SLOPE, generated.gradients_k_and_q),
    ("jacobian", "Cell probabilities, Jacobian and second derivatives, generated",
     "sums of masses, differentiated numerically", generated.jacobians),
    ("fisher", "Fisher information, generated", "the numerical Hessian of the expected log-likelihood",
     generated.fisher_information),
    ("sigma", "Σ, generated", "the numerical Hessian of the cumulant function", generated.multinomial_covariance),
    ("m-lambda", "M and Λ, generated", _REFIT, generated.right_model_matrices),
    ("slopes", "The distance's gradient and Hessian in the parameters, generated", _SLOPE, generated.slopes),
    ("response", "R and M* under a wrong model, generated", _REFIT, generated.wrong_model_responses),
    ("lambda-star", "Λ* and the estimate's covariance, generated", _REFIT, generated.joint_covariance),
    ("omega", "Ω², generated", _REFIT, generated.omega_squared),
    ("gamma-hi", "Γ², its estimate and HI, generated", _REFIT, generated.selection),
    ("power-function", "The power function (5.17), generated", _TAIL, generated.power_function),
    ("n-star", "n*, generated", _ROOT, generated.sample_size),
    ("fit", "numeric.fit", _SCAN, fast.fit),
    ("stderr", "The standard errors of numeric.fit", _REFIT, fast.standard_errors),
    ("goodness-of-fit", "numeric.goodness_of_fit", f"{_SCAN}; {_TAIL}", fast.goodness_of_fit),
    ("omega-squared", "numeric.omega_squared", _REFIT, fast.omega_squared),
    ("gamma-squared", "numeric.gamma_squared", _REFIT, fast.gamma_squared),
    ("select", "numeric.select", _REFIT, fast.select),
    ("power", "numeric.power", f"{_TAIL}: normal, or a Poisson mixture of χ²", fast.power),
    ("sample-size", "numeric.sample_size", _ROOT, fast.sample_size),
)
# fmt: on

CROSS_CHECKS = tuple(
    CrossCheck(f"hellinger-{name}", "penalized-hellinger", what, route, compare)
    for name, what, route, compare in _CHECKS
)
