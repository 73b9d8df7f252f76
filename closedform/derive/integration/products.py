"""One product of powers, exponentials and logarithms, taken apart.

A factor T^m, such as log² x, is the m-th derivative of exp(s T) at s = 0. Such an s is called a tilt here.
"""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from closedform.derive.cases import compared
from closedform.derive.integration.span import NoRule
from closedform.derive.terms import ONE, Terms, added, is_natural, product_of, terms_of


class Tilt(sp.Dummy):
    """A variable that ends up as 0, so that it plays no part in the sign of a coefficient."""


@dataclass(frozen=True)
class Product:
    """`constant` times each base to its power, times the exponential of `exponent`."""

    constant: sp.Expr
    powers: Terms
    exponent: Terms

    @property
    def formula(self) -> sp.Expr:
        return self.constant * sp.Mul(*(base**power for base, power in self.powers.items())) * product_of(self.exponent)


def taken_apart(f: sp.Expr, x: sp.Symbol) -> Product:
    constant, varying = f.as_independent(x, as_Add=False)
    powers, exponents = [], []
    for factor in sp.Mul.make_args(varying) if varying != 1 else ():
        weight, parts = _separated(factor, x)
        constant *= weight
        for base, power in parts:
            if not base.has(x):
                exponents.append(terms_of(power * sp.log(base), x))
            elif power.has(x):
                raise NoRule
            else:
                powers.append({base: power})
    return Product(constant, added(powers), added(exponents))


def _separated(factor: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, list[tuple[sp.Expr, sp.Expr]]]:
    """The factor's own constant, and its bases and exponents."""
    base, power = factor.as_base_exp()
    if not base.has(x) or base.is_Mul or base.is_Pow or isinstance(base, sp.exp):
        ((statistic, weight),) = terms_of(factor, x).items()
        return weight, [part.as_base_exp() for part in sp.Mul.make_args(statistic) if part != ONE]
    return ONE, [(base, power)]


def at_rest(coefficient: sp.Expr) -> sp.Expr:
    return coefficient.xreplace(dict.fromkeys(coefficient.atoms(Tilt), sp.S.Zero))


def is_positive(coefficient: sp.Expr) -> bool:
    value = at_rest(coefficient)
    return bool(value.is_positive or (value.is_positive is None and sp.expand_mul(value).is_positive))


def unless_zero(coefficient: sp.Expr, ordinary: Callable[[], sp.Expr], at_zero: Callable[[], sp.Expr]) -> sp.Expr:
    """A value that takes another form where the coefficient vanishes. `at_zero` is nan if it then diverges."""
    vanishes = compared(at_rest(coefficient), sp.Eq)
    if vanishes is sp.false or (special := at_zero()) is sp.nan:
        return ordinary()
    if coefficient.has(Tilt):  # The derivative of a case that holds at one point means nothing.
        raise NoRule
    return special if vanishes is sp.true else sp.Piecewise((special, vanishes), (ordinary(), True))


def by_tilting(value_of: Callable[[sp.Expr], sp.Expr], order: sp.Expr) -> sp.Expr:
    """The derivative of `value_of(s)` at s = 0, if it has a closed form."""
    if not is_natural(order):
        raise NoRule
    s = Tilt("s", real=True)
    value = value_of(s)
    special = value.atoms(sp.hyper, sp.uppergamma, sp.lowergamma, sp.betainc, sp.besselk, sp.expint)
    if any(arg.has(s) for f in special for arg in f.args[: 2 if isinstance(f, sp.hyper | sp.betainc) else 1]):
        raise NoRule
    for _ in range(order):
        value = value.diff(s)
    if value.has(sp.Derivative, sp.meijerg):
        raise NoRule
    return value.xreplace({s: sp.S.Zero})
