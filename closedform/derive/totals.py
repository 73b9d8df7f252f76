"""The integral of a user's non-negative formula, with its condition for convergence."""

from contextlib import suppress

import sympy as sp

from closedform.derive.cases import assuming
from closedform.derive.integration import NoRule, Span, convergence, integral, product_integral, regularity
from closedform.derive.integration.pieces import pieces
from closedform.derive.terms import logarithms_in, terms_of
from closedform.derive.tidy import shortest_product
from closedform.formula.build import unevaluated
from closedform.formula.errors import InputError
from closedform.formula.worker import OutOfTime, time_limit

INTEGRATOR_SECONDS = 3.0  # SymPy's integrator answers most of what it can answer in less.
INTEGRATOR_FAILURES = NotImplementedError, sp.PolynomialError, TypeError  # The last from comparing complex numbers.
CHECK_SECONDS = 8.0
_UNUSABLE = (
    sp.Integral,
    sp.Sum,
    sp.meijerg,
    sp.exp_polar,
    sp.polar_lift,
    sp.I,
    sp.nan,
    sp.zoo,
    sp.oo,
    -sp.oo,
    sp.RootSum,
)


def converges_where(f: sp.Expr, span: Span, facts: list[sp.Basic]) -> sp.Basic | None:
    """The exact condition, or None if it cannot be found."""
    with suppress(NoRule):
        parts = pieces(f, span, facts)
        if all(assuming(regularity(*part), facts) is sp.true for part in parts):
            return assuming(sp.And(*(convergence(*part) for part in parts)), facts)
    return None


def by_kernels(f: sp.Expr, span: Span, facts: list[sp.Basic]) -> sp.Expr | None:
    """The value where the facts hold, which must include the condition of `converges_where`."""
    with suppress(NoRule):
        return shortest_product(assuming(sp.Add(*(_of_piece(*part, facts) for part in pieces(f, span, facts))), facts))
    return None


def _of_piece(f: sp.Expr, span: Span, facts: list[sp.Basic]) -> sp.Expr:
    if not logarithms_in(f):  # A logarithm that vanishes at an end can hide a pole of the formula.
        with suppress(NoRule):
            return product_integral(f, span)
    for statistic in terms_of(f, span.x):
        plain = statistic / sp.Mul(*(g**power for g, power in logarithms_in(statistic).items()))
        if assuming(convergence(statistic, span) & convergence(plain, span), facts) is not sp.true:
            raise NoRule
    return integral(f, span)


def by_sympy(f: sp.Expr, span: Span) -> sp.Expr | None:
    """A candidate from SymPy's integrator, which is not to be used before it is `confirmed`."""
    limits = span.x, span.low, span.high
    with suppress(OutOfTime, *INTEGRATOR_FAILURES), time_limit(INTEGRATOR_SECONDS):
        value = sp.summation(f, limits) if span.discrete else sp.integrate(f, limits, conds="none")
        value = value.args[0].expr if isinstance(value, sp.Piecewise) else value
        return None if value.has(*_UNUSABLE) else min(value, sp.simplify(value), key=sp.count_ops)
    return None


def confirmed(claim: sp.Basic, where: tuple[sp.Basic, ...], poles: bool = True) -> bool:
    """Whether the checker finds that the claim holds. With `poles`, a side may have no value at single points."""
    from closedform.derive.checks import checked_claim  # The checker is slow to load, and seldom needed.

    with suppress(InputError):
        verdict = checked_claim(claim, where, CHECK_SECONDS)
        return verdict.holds and (poles or not verdict.undefined)
    return False


def equation(left: sp.Expr, right: sp.Expr) -> sp.Basic:
    return unevaluated(sp.Eq, [left, right])
