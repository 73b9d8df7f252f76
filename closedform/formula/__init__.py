"""Formulas: reading them, their domains, the table of functions, evaluation at a point, and time limits."""
