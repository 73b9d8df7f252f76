"""Trustworthy values of formulas with integrals, sums, products, limits, derivatives and roots."""

from closedform.verify.calculus.binders import Calculus, untangled
from closedform.verify.calculus.enclosure import Enclosure, confirmed, enclose, is_zero

__all__ = ["Calculus", "Enclosure", "confirmed", "enclose", "is_zero", "untangled"]
