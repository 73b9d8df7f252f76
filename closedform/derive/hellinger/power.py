"""The normal approximation to the test's power, and the sample size n* that it gives.

D is the population's distance from the model, Omega its standard deviation Ω, c the test's critical value and beta the
power that is wanted.
"""

from functools import cache

import sympy as sp

from closedform.derive.derivation import Derivation, Step
from closedform.formula.special import normal_cdf, normal_quantile

D, Omega, c, n, beta, z = sp.symbols("D Omega c n beta z")
_CONDITIONS = (D > 0, Omega > 0, c > 0)


@cache
def power_function() -> Derivation:
    """Equation (5.17).

    >>> power_function().expr
    normal_cdf((2*D*n - c)/(2*Omega*sqrt(n)))
    """
    statistic = 2 * n * (D + Omega * z / sp.sqrt(n))
    (threshold,) = map(sp.together, sp.solve(statistic - c, z))
    power = normal_cdf(sp.expand(-sp.numer(threshold)) / sp.denom(threshold))
    steps = (
        Step("By Theorem 4.4 the statistic is about this, with z standard normal.", statistic),
        Step("It is above the critical value c when z is above", threshold),
        Step("By the symmetry of z, that has probability", power),
    )
    return Derivation("Power, normal approximation", power, (*_CONDITIONS, n > 0), steps)


@cache
def sample_size() -> Derivation:
    """n*: the n at which the power is beta, for beta on either side of 1/2."""
    (score,) = power_function().expr.args
    quadratic = sp.collect(sp.expand(sp.numer(sp.together(score**2 - z**2))), n)
    roots = sp.solve(quadratic, n)
    scores = [_substituted_back(score, root) for root in roots]
    (chosen,) = (root for root, value in zip(roots, scores, strict=True) if value == z)
    size = chosen.xreplace({z: normal_quantile(beta)})
    steps = (
        Step("The power is beta when, with z = Φ⁻¹(beta),", sp.Eq(score, z)),
        Step("Square, which also admits the n with power 1 - beta.", sp.Eq(quadratic, 0)),
        Step("Solve for n.", sp.Tuple(*roots)),
        Step("Substitute each root back into the left side, for z of either sign.", sp.Tuple(*scores)),
        Step("Keep the root that gives z. The paper's has a minus sign with |z|, so is right only if z ≤ 0.", size),
    )
    return Derivation("n*", size, (*_CONDITIONS, beta > 0, beta < 1), steps)


def _substituted_back(score: sp.Expr, root: sp.Expr) -> sp.Expr:
    """The score at a root, in terms of z. Every c > 0 is e(e + 2Ω|z|)/(2D) for one e > 0, which clears the radicals."""
    distance, spread, size, excess = sp.symbols("D Omega t e", positive=True)
    values = {D: distance, Omega: spread, c: excess * (excess + 2 * spread * size) / (2 * distance)}
    found = set()
    for sign in (1, -1):
        at_root = root.xreplace(values | {z: sign * size}).replace(sp.Pow, lambda base, power: sp.factor(base) ** power)
        found.add(sp.cancel(score.xreplace(values | {n: sp.factor(at_root)})).xreplace({size: sign * z}))
    (value,) = found
    return value
