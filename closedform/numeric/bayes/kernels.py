"""The generated functions that the procedures are built from. Each is made on first use, from its derivation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from closedform import numeric
from closedform.numeric.codegen.store import stored

if TYPE_CHECKING:
    from closedform.numeric.codegen.kernel import Kernel

HEIGHT_DIGITS = 14  # Bayes factors are promised to 13.


def _derived() -> Any:
    return import_module("closedform.derive.common_mean")  # Only when a kernel is not stored, since it loads SymPy.


@stored
def log_ratio() -> "Kernel":
    """log R(μ)."""
    return numeric.generate(_derived().log_marginal_ratio(), args="h u v n S", digits=HEIGHT_DIGITS)


@stored
def sized_log_ratio() -> "Kernel":
    """log R(μ), and the size of its terms."""
    return numeric.generate([_derived().log_marginal_ratio(), _derived().term_sizes()], args="h u v n S")


@stored
def bounds() -> "Kernel":
    """On an interval: the curvature and the hidden rise of log R, a bound on E, and the prior at the centre."""
    derived = _derived()
    formulas = [derived.curvature_bound(), derived.rise_bound(), derived.mean_prior_bound(), derived.central_prior()]
    return numeric.generate(formulas, args="w h u n S")


@stored
def fractional_power() -> "Kernel":
    return numeric.generate(_derived().fractional_power(), args="n", backend="numpy")


@stored
def shares() -> "Kernel":
    """c_i, one for each group, and the posterior mean of A."""
    return numeric.generate([_derived().share_scale(), _derived().precision_given_mean()], args="mu n xbar S")


@stored
def prior() -> "Kernel":
    return numeric.generate(_derived().prior_given_precision(), args="mu mu_0 A", backend="numpy")


@stored
def dawson_kernel() -> "Kernel":
    return numeric.generate(_derived().dawson_kernel(), args="t delta", backend="numpy")


@stored
def laplace_weight() -> "Kernel":
    return numeric.generate(_derived().laplace_weight(), args="t n c")


@stored
def t_statistics() -> "Kernel":
    return numeric.generate(_derived().t_statistic(), args="mu n xbar S", backend="numpy")


@stored
def graybill_deal() -> "Kernel":
    """The estimate and its standard error."""
    formulas = [_derived().graybill_deal(), _derived().graybill_deal_error()]
    return numeric.generate(formulas, args="n xbar S", backend="numpy")


@stored
def reweighted_mean() -> "Kernel":
    return numeric.generate(_derived().reweighted_mean(), args="mu n xbar S", backend="numpy")
