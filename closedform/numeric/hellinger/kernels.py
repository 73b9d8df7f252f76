"""The code generated from the Hellinger derivations. Nothing else in this package states a formula of the paper.

The kernels run unguarded: their arguments are fitted probabilities, whose own rounding no guard could undo.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from closedform.derive.hellinger import covariances, distances, power, variances
from closedform.numeric.codegen.generating import generate


def _on_first_use(formula: Callable[[], Any], args: str) -> Callable[..., Any]:
    kernel = cache(lambda: generate(formula(), args).unguarded)
    return lambda *values: kernel()(*values)


distance = _on_first_use(distances.penalized_distance, "p q h")
parameter_covariance = _on_first_use(covariances.parameter_covariance, "p R")
omega_squared = _on_first_use(variances.omega_squared, "p q")
normal_power = _on_first_use(power.power_function, "n D Omega c")
normal_sample_size = _on_first_use(power.sample_size, "beta D Omega c")
# For each choice of cells: Γ² and HI.
selection = {
    "all": _on_first_use(lambda: [variances.gamma_squared_estimate(), variances.selection_statistic()], "p q g h n"),
    "occupied": _on_first_use(lambda: [variances.gamma_squared(), variances.selection_statistic(False)], "p q g h n"),
}
