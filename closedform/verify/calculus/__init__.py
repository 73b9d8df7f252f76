"""Trustworthy values of formulas with integrals, sums, products, limits, derivatives and roots."""

from closedform.verify.calculus.binders import Calculus
from closedform.verify.calculus.enclosure import Enclosure, confirmed, enclose, is_zero
from closedform.verify.calculus.untangling import untangled

__all__ = ["Calculus", "Enclosure", "confirmed", "enclose", "is_zero", "untangled"]
