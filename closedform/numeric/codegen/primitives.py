"""The functions that every target spells, each with the error allowed to the library that computes it.

Any other function of the formula table is written in terms of these, by `COMPOSITES` or by its definition in the table,
or is refused. `gamma_p`, `gamma_q` and `beta_i` are the regularised incomplete gamma and beta functions, and
`log_normal_cdf` and `scaled_besseli`, which is exp(-|x|)·I(ν, x), serve the rewrites.
`i0e` and `i1e` are its first orders.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import sympy as sp

from closedform.numeric.codegen.node import ONE, ZERO, Node, node


@dataclass(frozen=True)
class Accuracy:
    """The result is within `forward` roundings of the true value at arguments moved by `backward` roundings.

    A result below `floor` may be flushed to zero. Nothing is assumed if an argument is above `reach` in size.
    """

    forward: int
    backward: int = 0
    floor: float = 8 * math.ulp(0.0)
    reach: float = math.inf


EXACT = Accuracy(0)
ELEMENTARY = Accuracy(8)  # The vector loops of NumPy and glibc are within 4 units in the last place.
# Near a zero, and far out in a tail, SciPy is only as good as the function's conditioning.
GAMMA = Accuracy(16, 4, 1e-300)
SPECIAL = Accuracy(32, 8, 1e-300)
ITERATED = Accuracy(2048, 32, 1e-200, 100)  # Series and continued fractions whose length grows with a parameter.

_GROUPS = {
    EXACT: "Abs/1 floor/1 ceiling/1 sign/1",
    Accuracy(1): "sqrt/1",
    Accuracy(ELEMENTARY.forward, floor=0): "log/1",
    ELEMENTARY: "pow/2 exp/1 expm1/1 log1p/1 log2/1 log10/1 sin/1 cos/1 tan/1 asin/1 acos/1 atan/1 sinh/1 cosh/1"
    " tanh/1 asinh/1 acosh/1 atanh/1",
    GAMMA: "gamma/1 loggamma/1 digamma/1 i0e/1 i1e/1",
    SPECIAL: "rgamma/1 erf/1 erfc/1 erfinv/1 erfcinv/1 normal_cdf/1 normal_quantile/1"
    " log_normal_cdf/1 polygamma/2 dawson/1 elliptic_k/1 elliptic_e/1 Si/1 Ci/1",
    ITERATED: "erfi/1 gamma_p/2 gamma_q/2 beta_i/3 chi2_cdf/2 t_cdf/2"
    " scaled_besseli/2 besselk/2 besselj/2 bessely/2 zeta/1 hurwitz_zeta/2 Ei/1 LambertW/1",
}
PRIMITIVES = {
    (name, int(count)): accuracy
    for accuracy, group in _GROUPS.items()
    for name, count in (entry.split("/") for entry in group.split())
}


def _beta_between(a: Node, b: Node, low: Node, high: Node) -> Node:
    return node("beta_i", a, b, high) - (ZERO if low is ZERO else node("beta_i", a, b, low))


def _besseli(order: Node, z: Node) -> Node:
    first = {ZERO: "i0e", ONE: "i1e"}.get(order)
    return node("exp", abs(z)) * (node(first, z) if first else node("scaled_besseli", order, z))


def chi2_cdf(x: Node, df: Node) -> Node:
    """For targets that have only the incomplete gamma function."""
    return node("gamma_p", df / 2, node("max", x, ZERO) / 2)


COMPOSITES: dict[tuple[str, int], Callable[..., Node]] = {
    ("lowergamma", 2): lambda a, z: node("gamma_p", a, z) * node("gamma", a),
    ("uppergamma", 2): lambda a, z: node("gamma_q", a, z) * node("gamma", a),
    ("polygamma", 2): lambda n, z: node("digamma", z) if n is ZERO else node("polygamma", n, z),
    ("besseli", 2): _besseli,
    ("zeta", 2): lambda s, z: node("hurwitz_zeta", s, z),
    ("rf", 2): lambda z, k: node("gamma", z + k) * node("rgamma", z),
    ("betainc_regularized", 4): _beta_between,
    ("incomplete_beta", 3): lambda a, b, z: (
        node("beta_i", a, b, z) * node("gamma", a) * node("gamma", b) / node("gamma", a + b)
    ),
}


@cache
def digits_of(constant: sp.Expr | str) -> Fraction:
    """A real constant, or the one of SymPy's that has this name, to more digits than two doubles hold."""
    value = sp.Rational((getattr(sp, constant) if isinstance(constant, str) else constant).evalf(40))
    return Fraction(value.p, value.q)
