"""Putting a sum of moments into the form that a textbook would print."""

from collections import defaultdict

import sympy as sp


def tidy(expr: sp.Expr) -> sp.Expr:
    """Terms with the same transcendental factor are collected, and factored where that is shorter.

    >>> a, b = sp.symbols("a b", real=True)
    >>> tidy(a**2 - 2 * a * b + b**2 + sp.log(2))
    (a - b)**2 + log(2)
    """
    groups = defaultdict(list)
    for term in _terms(_gammas_reduced(sp.trigsimp(expr) if expr.has(sp.sin, sp.cos) else expr)):
        rational, rest = sp.sift(sp.Mul.make_args(term), _is_rational, binary=True)
        # Locations are kept apart from scales, so that a squared difference of means survives.
        located = any(not symbol.is_positive for symbol in sp.Mul(*rational).free_symbols)
        groups[sp.powsimp(sp.Mul(*rest)), located].append(sp.Mul(*rational))
    return sp.Add(*(_shortest(sp.Add(*terms)) * rest for (rest, _), terms in groups.items()))


def _terms(expr: sp.Expr) -> tuple[sp.Expr, ...]:
    """The terms after multiplying out, except in denominators."""
    denominators = {power: sp.Dummy() for power in expr.atoms(sp.Pow) if power.base.is_Add and power.exp.is_negative}
    multiplied = sp.expand(expr.xreplace(denominators), power_exp=False)
    return sp.Add.make_args(multiplied.xreplace({mask: power for power, mask in denominators.items()}))


def _gammas_reduced(expr: sp.Expr) -> sp.Expr:
    """Γ(a + 1) becomes a Γ(a), and so cancels, unless a may be at a pole."""
    return expr.replace(
        lambda f: isinstance(f, sp.gamma), lambda f: _shifted_to_base(f.args[0]) if f.free_symbols else f
    )


def _shifted_to_base(argument: sp.Expr) -> sp.Expr:
    shift, base = argument.as_coeff_Add()
    is_recurrence = shift.is_Integer and base.is_positive and base.is_polynomial()
    return sp.rf(base, shift) * sp.gamma(base) if is_recurrence else sp.gamma(argument)


def _is_rational(factor: sp.Expr) -> bool:
    return bool(factor.is_Rational or (factor.free_symbols and factor.is_rational_function()))


def _shortest(expr: sp.Expr) -> sp.Expr:
    return min(expr, sp.factor(expr), key=sp.count_ops)
