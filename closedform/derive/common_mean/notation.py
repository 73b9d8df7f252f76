"""The paper's symbols. One group is worked out in symbols with assumptions, and independence does the rest."""

import sympy as sp

from closedform.derive.derivation import Derivation, Step

i, j, k = sp.symbols("i j k")
mu, mu_0, xbar = sp.symbols("mu mu_0 xbar", real=True)
n, sigma, S = sp.symbols("n sigma S", positive=True)  # A group's size, standard deviation and root sum of squares.
Q = sp.Symbol("Q", positive=True)  # A group's sum of squares about the hypothesised mean.
A = sp.Symbol("A", positive=True)  # The precision of one average observation, Σ (n_i/n)/σ_i².
c = sp.Symbol("c", positive=True)  # The posterior scale of a group's share of A.
w = sp.Symbol("w", positive=True)  # Half the width of an interval of μ.
q, t, delta = sp.symbols("q t delta", positive=True)
h, u, v = sp.symbols("h u v", real=True)  # μ - μ0, x̄ - μ and x̄ - μ0.
x = sp.IndexedBase("x")

_PUBLIC = {symbol: sp.IndexedBase(symbol.name)[i] for symbol in (n, sigma, S, xbar, Q, c, u, v)}
_PUBLIC |= {symbol: sp.Symbol(symbol.name) for symbol in (mu, mu_0, A, q, t, delta, h, w)}


def public(expr: sp.Basic) -> sp.Basic:
    """`expr` in plain symbols, with a group's quantities indexed by i."""
    return expr.xreplace(_PUBLIC)


TOTAL_SIZE = sp.Sum(public(n).subs(i, j), (j, 1, k))
GROUPS = (sp.Contains(k, sp.S.Integers), k >= 1)
SIZES = (*GROUPS, public(n) >= 1)
SDS = (*SIZES, public(sigma) > 0)
DATA = (*GROUPS, public(n) >= 2, public(S) > 0)


def sum_over_groups(term: sp.Expr) -> sp.Expr:
    """Σ_i term, with the factors that all groups share taken out."""
    shared, own = public(term).as_independent(i, as_Add=False)
    return shared * sp.Sum(own, (i, 1, k))


def product_over_groups(factor: sp.Expr, first: int = 1) -> sp.Expr:
    return sp.Product(public(factor), (i, first, k))


def over_mu(integrand: sp.Expr) -> sp.Expr:
    return sp.Integral(public(integrand), (public(mu), -sp.oo, sp.oo))


def derivation(
    name: str, where: tuple[sp.Basic, ...], *steps: tuple[str, sp.Basic], definition: sp.Expr | None = None
) -> Derivation:
    """The derivation whose result is its last step."""
    shown = tuple(Step(rule, public(expr)) for rule, expr in steps)
    return Derivation(name, shown[-1].expr, where, shown, None if definition is None else public(definition))
