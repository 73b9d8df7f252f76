"""Integrals by recognition: a function that is proportional to a family's density integrates to that constant."""

from dataclasses import dataclass

import sympy as sp

from closedform.derive.linearity import log_density
from closedform.families import Family


@dataclass(frozen=True)
class Recognised:
    """The function is `mass` times the density of `member`, which exists where `member.where` holds."""

    member: Family
    mass: sp.Expr


def recognise(f: sp.Expr, x: sp.Symbol, kind: type[Family]) -> Recognised | None:
    """Match a product of positive factors with a member of `kind`, by equating the derivatives of their logarithms.

    >>> from closedform.families import Gamma
    >>> x, a = sp.symbols("x a", positive=True)
    >>> recognise(x**a * sp.exp(-3 * x), x, Gamma)
    Recognised(member=Gamma(shape=a + 1, rate=3), mass=3**(-a - 1)*gamma(a + 1))
    """
    unknowns = [sp.Dummy(name, **domain.interior) for name, domain in kind.domains.items()]
    template = kind(*unknowns)
    mismatch = sp.numer(sp.together(sp.diff(sp.expand_log(sp.log(f), force=True) - log_density(template, x), x)))
    if not mismatch.is_polynomial(x):
        return None
    for solution in sp.solve(sp.Poly(mismatch, x).coeffs(), unknowns, dict=True):
        wrong_root = any(name.is_positive and value.could_extract_minus_sign() for name, value in solution.items())
        if len(solution) == len(unknowns) and not wrong_root:
            member = kind(*(solution[unknown] for unknown in unknowns))
            mass = sp.powdenest(sp.simplify(f / member.density(x)), force=True)
            return Recognised(member, sp.expand_power_base(mass))
    return None
