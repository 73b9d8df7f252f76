"""The code generated from the Hellinger derivations. Nothing else in this package states a formula of the paper.

The kernels run unguarded: their arguments are fitted probabilities, whose own rounding no guard could undo.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from closedform import numeric
from closedform.numeric.codegen.store import stored

if TYPE_CHECKING:
    from closedform.numeric.codegen.kernel import Kernel


@stored
def _generated(name: str) -> "Kernel":
    from closedform.derive.hellinger import covariances, distances, power, variances

    formulas: dict[str, tuple[Callable[[], Any], str]] = {
        "distance": (distances.penalized_distance, "p q h"),
        "covariance": (covariances.parameter_covariance, "p R"),
        "omega": (variances.omega_squared, "p q"),
        "power": (power.power_function, "n D Omega c"),
        "size": (power.sample_size, "beta D Omega c"),
        "all": (lambda: [variances.gamma_squared_estimate(), variances.selection_statistic()], "p q g h n"),
        "occupied": (lambda: [variances.gamma_squared(), variances.selection_statistic(False)], "p q g h n"),
    }
    formula, args = formulas[name]
    return numeric.generate(formula(), args)


def _on_first_use(name: str) -> Callable[..., Any]:
    return lambda *values: _generated(name).unguarded(*values)


distance = _on_first_use("distance")
parameter_covariance = _on_first_use("covariance")
omega_squared = _on_first_use("omega")
normal_power = _on_first_use("power")
normal_sample_size = _on_first_use("size")
selection = {cells: _on_first_use(cells) for cells in ("all", "occupied")}  # Γ² and HI.
