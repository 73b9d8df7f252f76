"""Trustworthy values of formulas with integrals, sums, products, limits, derivatives and roots."""

from closedform.verify.calculus.enclosure import Enclosure, enclose, is_zero

__all__ = ["Enclosure", "enclose", "is_zero"]
