"""A variable with its range, and the places in it where a formula changes its form."""

from dataclasses import dataclass

import sympy as sp
from sympy.core.relational import Relational

from closedform.derive.terms import polynomial
from closedform.formula.build import unevaluated


class NoRule(Exception):
    """None of our rules applies, which says nothing about the formula."""


@dataclass(frozen=True)
class Span:
    """x from low to high. An integer x means a sum, and a positive x that low is not negative."""

    x: sp.Symbol
    low: sp.Expr
    high: sp.Expr

    @property
    def discrete(self) -> bool:
        return bool(self.x.is_integer)

    @property
    def bounded(self) -> bool:
        return self.low != -sp.oo and self.high != sp.oo

    def total(self, f: sp.Expr) -> sp.Expr:
        """The integral or sum of f, unevaluated."""
        return unevaluated(sp.Sum if self.discrete else sp.Integral, [f, sp.Tuple(self.x, self.low, self.high)])


def variable_from(*lows: sp.Expr, discrete: bool = False) -> sp.Dummy:
    """A variable with the assumptions that hold above all the given ends."""
    if any(low.is_positive for low in lows):
        sign = {"positive": True}
    else:
        sign = {"nonnegative" if discrete else "positive": True} if any(low.is_nonnegative for low in lows) else {}
    return sp.Dummy("x", real=True, **sign, **({"integer": True} if discrete else {}))


@dataclass(frozen=True)
class Kink:
    """A formula is `below` to the left of `place`, and `above` to its right."""

    place: sp.Expr
    below: sp.Expr
    above: sp.Expr


def with_cases(f: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """Maxima, minima and steps in x as cases, which `first_kink` can split."""
    return f.replace(
        lambda part: isinstance(part, sp.Max | sp.Min | sp.Heaviside) and part.has(x),
        lambda part: part.rewrite(sp.Piecewise, deep=False),
    )


def first_kink(f: sp.Expr, x: sp.Symbol) -> Kink | None:
    """A place where an absolute value, a sign or a test switches. Its argument must be linear in x."""
    switches = sorted((part for part in f.atoms(sp.Abs, sp.sign, Relational) if part.has(x)), key=sp.default_sort_key)
    if not switches:
        return None
    place, sign = _crossing(switches[0], x)
    sides = (f.xreplace({switches[0]: _on_side(switches[0], side * sign)}) for side in (-1, 1))
    return Kink(place, *sides)


def _crossing(switch: sp.Basic, x: sp.Symbol) -> tuple[sp.Expr, int]:
    line = polynomial(switch.lhs - switch.rhs if isinstance(switch, Relational) else switch.args[0], x, 1)
    if not line or not (line[1].is_positive or line[1].is_negative):
        raise NoRule
    return -line[0] / line[1], 1 if line[1].is_positive else -1


def _on_side(switch: sp.Basic, sign: int) -> sp.Basic:
    if isinstance(switch, Relational):
        return switch.func(sign, 0)
    return sign * switch.args[0] if isinstance(switch, sp.Abs) else sp.Integer(sign)
