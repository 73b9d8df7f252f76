"""The φ that a user asks a fit to minimise."""

from numbers import Real
from typing import Any

import sympy as sp

from closedform.derive.hellinger.distances import HELLINGER_PHI
from closedform.derive.inputs import in_time
from closedform.derive.phi_functions import RATIO, cressie_read, read_phi
from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS

POWERS = {"hellinger": -0.5, "kl": 0, "likelihood": 0, "chi2": 1, "pearson": 1, "cressieread": sp.Rational(2, 3)}
CONVEXITY_PROBES = [sp.Integer(2) ** power for power in range(-20, 21)]


def chosen_phi(given: Any) -> sp.Lambda:
    """φ from a name, a Cressie-Read power or a formula, scaled so that φ(1) = φ'(1) = 0 and φ''(1) = 1.

    >>> chosen_phi("x*log(x)")
    Lambda(ratio, ratio*log(ratio) - ratio + 1)
    """
    if isinstance(given, str):
        given = POWERS.get("".join(filter(str.isalnum, given.lower())), given)
    if isinstance(given, str) and given.isalpha() and len(given) > 1:
        raise InputError(f"divergence is one of {', '.join(POWERS)}, a Cressie-Read power or a formula, not {given!r}.")
    if isinstance(given, Real | sp.Number):
        f = cressie_read(given)(RATIO)
        return _standardised(f, sp.limit(f, RATIO, 0) if given == 0 else f.subs(RATIO, 0))
    read = read_phi(given)
    return in_time(DEFAULT_SECONDS, "Differentiating φ", _standardised, read.formula, read.at_zero)


def _standardised(f: sp.Expr, at_zero: sp.Expr) -> sp.Lambda:
    if others := f.free_symbols - {RATIO}:
        raise InputError(f"φ has the parameter {min(map(str, others))}. Give it a value.")
    if not at_zero.is_finite:
        raise InputError("φ(0) is infinite, so one empty cell would make every model infinitely far from the data.")
    bend = f.diff(RATIO, 2)
    if bend.has(sp.DiracDelta) or not all(bend.subs(RATIO, x).evalf().is_positive for x in CONVEXITY_PROBES):
        raise InputError("A fit needs a φ with a positive second derivative.")
    phi = (f - f.subs(RATIO, 1) - f.diff(RATIO).subs(RATIO, 1) * (RATIO - 1)) / bend.subs(RATIO, 1)
    return HELLINGER_PHI if sp.expand(phi - HELLINGER_PHI(RATIO)) == 0 else sp.Lambda(RATIO, phi)
