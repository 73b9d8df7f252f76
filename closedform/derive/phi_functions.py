"""The function φ of a φ-divergence: reading it, and its limits at 0 and at infinity."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from closedform.derive.cases import cases_of, in_each_case, piecewise, pruned
from closedform.derive.inputs import formula, in_time
from closedform.derive.terms import ONE, terms_of
from closedform.families.values import evaluated, exact
from closedform.formula.build import replaced
from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS

RATIO = sp.Symbol("ratio", positive=True)
_USUAL_VARIABLES = ("x", "t", "u")


@dataclass(frozen=True)
class Phi:
    """A formula in `RATIO`, with φ(0) and the limit of φ(t)/t, which weigh mass that only q or only p has."""

    formula: sp.Expr
    at_zero: sp.Expr
    slope: sp.Expr

    def __call__(self, ratio: sp.Expr) -> sp.Expr:
        return replaced(self.formula, {RATIO: ratio})

    def __str__(self) -> str:
        return str(self.formula.xreplace({RATIO: sp.Symbol("t")}))


def cressie_read(power: Any) -> sp.Lambda:
    """φ of the power divergence, with φ(1) = φ'(1) = 0 and φ''(1) = 1: KL at 0, χ²/2 at 1, and 4 H² at -1/2.

    >>> cressie_read(0)
    Lambda(_t, _t*log(_t) - _t + 1)
    """
    k, t = exact(power, "The Cressie-Read power"), sp.Dummy("t", positive=True)
    limits = (t * sp.log(t) - t + 1, sp.Eq(k, 0)), (t - 1 - sp.log(t), sp.Eq(k, -1))
    return sp.Lambda(t, piecewise(limits, lambda: (t ** (k + 1) - t - k * (t - 1)) / (k * (k + 1))))


def read_phi(given: Any, seconds: float = DEFAULT_SECONDS) -> Phi:
    if isinstance(given, str) and (named := re.fullmatch(r"\s*cressie_read\((.*)\)\s*", given)):
        given = cressie_read(named[1])
    if isinstance(given, sp.Lambda) and len(given.variables) == 1:
        return in_time(seconds, "Taking the limits of φ", _with_limits, given.expr, given.variables[0])
    written = formula(given, "φ")
    names = {symbol.name: symbol for symbol in written.free_symbols}
    candidates = [name for name in _USUAL_VARIABLES if name in names] or [*names]
    if len(candidates) != 1:
        raise InputError(f"φ must be a formula in one variable called x or t, and {given} is not.")
    return in_time(seconds, "Taking the limits of φ", _with_limits, written, names[candidates[0]])


def _with_limits(written: sp.Expr, variable: sp.Symbol) -> Phi:
    f = evaluated(replaced(written, {variable: RATIO}))
    return Phi(f, by_parameters(lambda g: _limit(g, 0), f), by_parameters(lambda g: _limit(g, sp.oo), f))


def by_parameters(change: Callable[[sp.Expr], sp.Expr], f: sp.Expr) -> sp.Expr:
    """The change in each case of a φ whose cases depend on its parameters alone."""
    return change(f) if any(holds.has(RATIO) for _, holds in cases_of(f)) else pruned(in_each_case(change, f))


def _limit(f: sp.Expr, end: sp.Expr) -> sp.Expr:
    g = f / RATIO if end else f
    if f.free_symbols == {RATIO}:
        found = sp.limit(_near(g, end), RATIO, end)
        if found.is_extended_real and not found.has(sp.AccumBounds, sp.Limit):
            return found
        raise InputError(f"φ(t){'/t' * bool(end)} needs a real or infinite limit as t goes to {end}.")
    terms = terms_of(g, RATIO)
    unknown = [(s, w) for s, w in terms.items() if s.free_symbols - {RATIO}]
    known = [w * sp.limit(s, RATIO, end) for s, w in terms.items() if not s.free_symbols - {RATIO}]
    rest = sp.Add(*known)
    if not unknown and (rest in (sp.oo, -sp.oo) or not rest.has(sp.oo, -sp.oo, sp.nan)):
        return rest
    power = power_of(unknown[0][0]) if len(unknown) == 1 and not rest.has(sp.oo, -sp.oo, sp.nan) else None
    return sp.Limit(g, RATIO, end) if power is None else _limit_of_power(power if end else -power, unknown[0][1], rest)


def _near(g: sp.Expr, end: sp.Expr) -> sp.Expr:
    """SymPy's limit takes the wrong case of a Piecewise."""
    tests = (test for test in g.atoms(Relational) if test.has(RATIO))
    return g.xreplace({test: test.func(sp.limit(sp.sign(test.lhs - test.rhs), RATIO, end), 0) for test in tests})


def _limit_of_power(growth: sp.Expr, weight: sp.Expr, rest: sp.Expr) -> sp.Expr:
    convex = sp.factor(weight * growth * (growth + 1)).is_positive  # Then the weight is positive where the term grows.
    cases = (
        (rest, growth < 0),
        (rest + weight, sp.Eq(growth, 0) | sp.Eq(sp.numer(weight), 0)),
        (sp.oo, sp.true if convex else weight > 0),
    )
    return piecewise(cases, lambda: -sp.oo)


def power_of(statistic: sp.Expr) -> sp.Expr | None:
    pairs = [factor.as_base_exp() for factor in sp.Mul.make_args(statistic)]
    plain = all(base == RATIO and not power.has(RATIO) for base, power in pairs)
    return sp.S.Zero if statistic == ONE else sp.Add(*(power for _, power in pairs)) if plain else None
