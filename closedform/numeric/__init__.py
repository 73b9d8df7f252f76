"""Generated kernels, and the statistical procedures built on them."""

from closedform.numeric.codegen.guard import UndecidedWarning
from closedform.numeric.codegen.kernel import Kernel, generate

__all__ = ["Kernel", "UndecidedWarning", "generate"]
