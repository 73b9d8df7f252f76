"""Generated kernels, and the statistical procedures built on them."""

from closedform.numeric.codegen.generating import generate
from closedform.numeric.codegen.kernel import Kernel
from closedform.numeric.codegen.last_resort import UndecidedWarning
from closedform.numeric.common_mean.bayes_factors import CommonMean, common_mean
from closedform.numeric.hellinger.fitting import Fit, cell_probabilities, fit
from closedform.numeric.hellinger.goodness import GoodnessOfFit, goodness_of_fit
from closedform.numeric.hellinger.histogram import Histogram
from closedform.numeric.hellinger.planning import Power, SampleSize, omega_squared, power, sample_size
from closedform.numeric.hellinger.selection import Selection, gamma_squared, select

__all__ = [
    "CommonMean",
    "Fit",
    "GoodnessOfFit",
    "Histogram",
    "Kernel",
    "Power",
    "SampleSize",
    "Selection",
    "UndecidedWarning",
    "cell_probabilities",
    "common_mean",
    "fit",
    "gamma_squared",
    "generate",
    "goodness_of_fit",
    "omega_squared",
    "power",
    "sample_size",
    "select",
]
