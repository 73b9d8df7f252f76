"""Generated kernels, and the statistical procedures built on them."""

import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

from closedform.formula.lazy import exports

if TYPE_CHECKING:
    from closedform.numeric.common_mean.bayes_factors import common_mean as common_mean

_MODULES = {
    "CommonMean": "common_mean.bayes_factors",
    "CommonMeanStudy": "studies.common_mean",
    "Fit": "hellinger.fitting",
    "GoodnessOfFit": "hellinger.goodness",
    "HellingerStudy": "studies.hellinger",
    "Histogram": "hellinger.histogram",
    "Kernel": "codegen.kernel",
    "Power": "hellinger.planning",
    "SampleSize": "hellinger.planning",
    "Selection": "hellinger.selection",
    "UndecidedWarning": "codegen.last_resort",
    "cell_probabilities": "hellinger.fitting",
    "common_mean": "common_mean.bayes_factors",
    "equidistant_weight": "studies.populations",
    "fit": "hellinger.fitting",
    "gamma_squared": "hellinger.selection",
    "generate": "codegen.generating",
    "goodness_of_fit": "hellinger.goodness",
    "omega_squared": "hellinger.planning",
    "power": "hellinger.planning",
    "sample_size": "hellinger.planning",
    "select": "hellinger.selection",
    "simulate_common_mean": "studies.common_mean",
    "simulate_hellinger": "studies.hellinger",
}
__all__ = list(_MODULES)
__getattr__ = exports(__name__, _MODULES)


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        """Importing the subpackage `common_mean` must not hide the function of that name."""
        if not (name in _MODULES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_MODULES]


sys.modules[__name__].__class__ = _Package
