"""What a family states about itself: the domains of its parameters, its support, density and transforms."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import sympy as sp


@dataclass(frozen=True, eq=False)
class Domain:
    """The values that a parameter may take. `interior` holds SymPy's assumptions for all but its boundary values."""

    description: str
    interior: Mapping[str, bool]
    relations: Callable[[sp.Expr], tuple[sp.Basic, ...]] = lambda value: ()
    low: sp.Expr = -sp.oo
    high: sp.Expr = sp.oo

    @property
    def integer(self) -> bool:
        return "integer" in self.interior


_POSITIVE = {"positive": True}
REAL = Domain("real", {"real": True})
INTEGER = Domain("an integer", {"integer": True})
POSITIVE = Domain("positive", _POSITIVE, lambda v: (v > 0,), sp.S.Zero)
NONNEGATIVE = Domain("zero or positive", _POSITIVE, lambda v: (v >= 0,), sp.S.Zero)
COUNT = Domain("a positive integer", {"integer": True, "positive": True}, lambda v: (v >= 1,), sp.S.One)
PROBABILITY = Domain("between 0 and 1", _POSITIVE, lambda v: (v >= 0, v <= 1), sp.S.Zero, sp.S.One)
POSITIVE_PROBABILITY = Domain("above 0 and at most 1", _POSITIVE, lambda v: (v > 0, v <= 1), sp.S.Zero, sp.S.One)


@dataclass(frozen=True)
class Transform:
    """E[exp(s T)] = `value` for the statistic T, where low < s < high. Outside that strip it is infinite.

    T = x gives the moment generating function, and T = log x the Mellin transform.
    """

    statistic: sp.Expr
    value: sp.Expr
    low: sp.Expr = -sp.oo
    high: sp.Expr = sp.oo
    includes_high: bool = False  # The value, but none of its derivatives, is finite at s = high too.


@dataclass(frozen=True)
class Law:
    """A family's facts, in the variable x, the transforms' argument s and the parameters.

    Densities and distribution functions hold on the support. Transforms hold off the `point_masses`.
    """

    support: tuple[sp.Expr | int, sp.Expr | int]
    density: sp.Expr
    cdf: sp.Expr | None = None
    survival: sp.Expr | None = None  # P(X > x), where 1 - cdf would cancel.
    transforms: tuple[Transform, ...] = ()
    means: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)  # E[T], where no transform gives it in closed form.
    symmetric_about: sp.Expr | None = None
    harmonic_at: tuple[sp.Expr, sp.Expr] | None = None  # E[g] = g(a + ib), if g is harmonic above the real line.
    affinity: Callable[..., sp.Expr] | None = None  # ∫ p^α q^(1 - α) for two members, of α and both's parameters.
    requires: tuple[sp.Basic, ...] = ()  # Relations between parameters.
    point_masses: tuple[tuple[sp.Expr, int, sp.Expr | int], ...] = ()  # (parameter, boundary value, where the mass is)


REALS = (-sp.oo, sp.oo)
HALF_LINE = (0, sp.oo)
UNIT_INTERVAL = (0, 1)
