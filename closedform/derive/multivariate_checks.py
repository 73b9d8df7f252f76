"""The definitions of the multivariate measures, as integrals of the densities themselves that quadrature can do.

A shear, whose Jacobian is 1, makes the coordinates independent. Then every integral is in one variable.
"""

from collections.abc import Sequence

import sympy as sp

from closedform.derive.integration import NoRule
from closedform.families.multivariate import Multivariate
from closedform.formula.build import unevaluated

MOST_COORDINATES = 15  # The work grows with the cube of their number. This is a Wishart matrix of 5 rows.
_X = sp.Dummy("x", dummy_index=0)
P, Q = sp.Function("p")(_X), sp.Function("q")(_X)


def over_all(integrand: sp.Expr) -> sp.Expr:
    """The integral of a formula in the densities P and Q, which `written_out` can replace."""
    return unevaluated(sp.Integral, [integrand, sp.Tuple(_X)])


def written_out(integral: sp.Integral, laws: Sequence[Multivariate]) -> sp.Expr:
    """For Π density^power, or that times the logarithm of another such product. Raises `NoRule` beyond quadrature."""
    if laws[0].coordinates > MOST_COORDINATES:
        raise NoRule
    charts = [law.chart() for law in laws]
    limits = {limit[0]: sp.Tuple(*limit) for limit in charts[0].limits}

    def log_of(product: sp.Expr) -> sp.Expr:
        powers = product.as_powers_dict()
        return sp.Add(*(powers[density] * c.log_density for density, c in zip((P, Q), charts, strict=False)))

    logs = [log_of(factor.args[0]) for factor in sp.Mul.make_args(integral.function) if isinstance(factor, sp.log)]
    exponent, factor = _sheared(charts[0].log_volume + log_of(integral.function), sp.Mul(*logs), limits)
    if any(len(term.free_symbols) > 1 for term in sp.Add.make_args(exponent)):
        raise NoRule
    constant = exponent.as_independent(*limits, as_Add=True)[0]
    kernels = {u: sp.exp(exponent.as_independent(u, as_Add=True)[1]) for u in limits}
    terms = [_separated(term, kernels, limits) for term in sp.Add.make_args(factor)]
    return unevaluated(sp.Mul, [sp.exp(constant), unevaluated(sp.Add, terms)])


def _sheared(exponent: sp.Expr, factor: sp.Expr, limits: dict[sp.Symbol, sp.Tuple]) -> tuple[sp.Expr, sp.Expr]:
    """Complete the square in each coordinate that runs over the whole line. Both come back multiplied out."""
    exponent, factor = _multiplied_out(exponent), _multiplied_out(factor)
    for u in (u for u, limit in limits.items() if limit[1] == -sp.oo):
        curvature = exponent.coeff(u, 2)
        shear = {u: u - exponent.coeff(u, 1) / (2 * curvature)} if curvature != 0 else {}
        exponent, factor = (_multiplied_out(f.xreplace(shear)) for f in (exponent, factor))
    return exponent, factor


def _multiplied_out(f: sp.Expr) -> sp.Expr:
    return f.expand(log=False, power_base=False, power_exp=False)


def _separated(term: sp.Expr, kernels: dict[sp.Symbol, sp.Expr], limits: dict[sp.Symbol, sp.Tuple]) -> sp.Expr:
    """The integral of a product of functions of one coordinate each."""
    totals = (
        unevaluated(sp.Integral, [term.as_independent(u, as_Add=False)[1] * kernel, limits[u]])
        for u, kernel in kernels.items()
    )
    return unevaluated(sp.Mul, [term.as_independent(*limits, as_Add=False)[0], *totals])
