"""The generated functions that the integrals are built from. Each is made on first use, from its derivation."""

from functools import cache

from closedform.derive import common_mean as derived
from closedform.numeric.codegen.generating import generate
from closedform.numeric.codegen.kernel import Kernel

HEIGHT_DIGITS = 14  # Bayes factors are promised to 13.


@cache
def log_ratio() -> Kernel:
    """log R(μ)."""
    return generate(derived.log_marginal_ratio(), args="h u v n S", digits=HEIGHT_DIGITS)


@cache
def fractional_power() -> Kernel:
    return generate(derived.fractional_power(), args="n")


@cache
def share_scale() -> Kernel:
    """c_i, one for each group."""
    return generate(derived.share_scale(), args="mu n xbar S")


@cache
def mean_precision() -> Kernel:
    """The posterior mean of A."""
    return generate(derived.mean_precision(), args="n c")


@cache
def prior() -> Kernel:
    return generate(derived.prior_given_precision(), args="mu mu_0 A", backend="numpy")


@cache
def prior_correction() -> Kernel:
    return generate(derived.prior_correction(), args="t delta A n c")
