"""A categorical law as a distribution on the numbers of its categories, so that it can be fitted."""

import sympy as sp

from closedform.families import Categorical, Distribution
from closedform.families.family import undecided
from closedform.families.law import PROBABILITY, Domain
from closedform.formula.errors import InputError


class Categories(Distribution, listed=False):
    """Mass p[i] at i = 1, 2 ...

    >>> Categories(Categorical(["t**2", "2*t*(1 - t)", "(1 - t)**2"])).density(3)
    (1 - t)**2
    """

    discrete = True

    def __init__(self, law: Categorical) -> None:
        if not sp.sympify(law.dimension).is_Integer:
            raise InputError(f"To be fitted, {law} needs its probabilities written out, as in Categorical([a, b, c]).")
        self.masses = tuple(law.probability(sp.Integer(i)) for i in range(1, int(law.dimension) + 1))

    @property
    def arguments(self) -> tuple[tuple[sp.Expr, Domain], ...]:
        return tuple((mass, PROBABILITY) for mass in self.masses)

    @property
    def relations(self) -> tuple[sp.Basic, ...]:
        return undecided([*super().relations, sp.Eq(sum(self.masses), 1)])

    @property
    def support(self) -> tuple[sp.Expr, sp.Expr]:
        return sp.S.One, sp.Integer(len(self.masses))

    def density(self, x: sp.Expr | int) -> sp.Expr:
        return self._by_category(x, list(self.masses))

    def cdf(self, x: sp.Expr | int) -> sp.Expr:
        return self._by_category(x, [sp.Add(*self.masses[: i + 1]) for i in range(len(self.masses))])

    def survival(self, x: sp.Expr | int) -> sp.Expr:
        return self._by_category(x, [sp.Add(*self.masses[i + 1 :]) for i in range(len(self.masses))])

    def _by_category(self, x: sp.Expr | int, values: list[sp.Expr]) -> sp.Expr:
        return sp.Piecewise(*((value, sp.Le(x, i)) for i, value in enumerate(values[:-1], 1)), (values[-1], True))

    def __repr__(self) -> str:
        return f"Categorical({list(self.masses)})"
