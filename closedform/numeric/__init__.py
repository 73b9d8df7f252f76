"""Generated kernels, and the statistical procedures built on them."""

from closedform.formula.lazy import exports

_MODULES = {
    "CommonMean": "bayes.result",
    "CommonMeanStudy": "studies.common_mean",
    "Confirmed": "hellinger.confirming",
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
    "common_mean": "bayes.factors",
    "confirmed": "hellinger.confirming",
    "equidistant_weight": "studies.populations",
    "fit": "hellinger.fitting",
    "gamma_squared": "hellinger.selection",
    "generate": "codegen.generating",
    "goodness_of_fit": "hellinger.goodness",
    "grouped": "hellinger.inputs",
    "omega_squared": "hellinger.planning",
    "power": "hellinger.planning",
    "sample_size": "hellinger.planning",
    "select": "hellinger.selection",
    "simulate_common_mean": "studies.common_mean",
    "simulate_hellinger": "studies.hellinger",
}
__all__ = list(_MODULES)
__getattr__ = exports(__name__, _MODULES)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
