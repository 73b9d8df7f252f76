"""Integrals and sums by recognising their kernels, and the conditions under which they converge."""

from closedform.derive.integration.convergence import convergence
from closedform.derive.integration.regularity import regularity
from closedform.derive.integration.span import NoRule, Span
from closedform.derive.integration.substitutions import integral, product_integral

__all__ = ["NoRule", "Span", "convergence", "integral", "product_integral", "regularity"]
