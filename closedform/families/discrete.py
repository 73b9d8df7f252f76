"""Families on the integers."""

from typing import ClassVar

from sympy import (
    Expr,
    Integer,
    Piecewise,
    betainc_regularized,
    binomial,
    exp,
    factorial,
    gamma,
    log,
    lowergamma,
    oo,
    uppergamma,
)

from closedform.families.family import Family
from closedform.families.law import (
    COUNT,
    HALF_LINE,
    INTEGER,
    NONNEGATIVE,
    POSITIVE,
    POSITIVE_PROBABILITY,
    PROBABILITY,
    Law,
    Transform,
)


class Bernoulli(Family):
    """Mass p at 1 and 1 - p at 0."""

    discrete = True
    domains: ClassVar = {"p": PROBABILITY}

    @staticmethod
    def facts(x: Expr, s: Expr, p: Expr) -> Law:
        return Binomial.facts(x, s, Integer(1), p)


class Binomial(Family):
    """The number of successes in n trials: mass C(n, x) p^x (1 - p)^(n - x)."""

    discrete = True
    domains: ClassVar = {"n": COUNT, "p": PROBABILITY}

    @staticmethod
    def facts(x: Expr, s: Expr, n: Expr, p: Expr) -> Law:
        return Law(
            support=(0, n),
            density=binomial(n, x) * p**x * (1 - p) ** (n - x),
            cdf=Piecewise((1, x >= n), (betainc_regularized(n - x, x + 1, 0, 1 - p), True)),
            survival=Piecewise((0, x >= n), (betainc_regularized(x + 1, n - x, 0, p), True)),
            transforms=(Transform(x, (1 - p + p * exp(s)) ** n),),
            point_masses=((p, 0, 0), (p, 1, n)),
        )


class Poisson(Family):
    """Mass rate^x exp(-rate)/x! at x = 0, 1, 2 ...

    >>> Poisson(3).density(2)
    9*exp(-3)/2
    """

    discrete = True
    domains: ClassVar = {"rate": NONNEGATIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, rate: Expr) -> Law:
        return Law(
            support=HALF_LINE,
            density=rate**x * exp(-rate) / factorial(x),
            cdf=uppergamma(x + 1, rate) / factorial(x),
            survival=lowergamma(x + 1, rate) / factorial(x),
            transforms=(Transform(x, exp(rate * (exp(s) - 1))),),
            point_masses=((rate, 0, 0),),
        )


class Geometric(Family):
    """Mass p (1 - p)^(x - start) from x = start: trials if start is 1 (the default), failures if it is 0."""

    discrete = True
    defaults: ClassVar = {"start": 1}
    domains: ClassVar = {"p": POSITIVE_PROBABILITY, "start": INTEGER}

    @staticmethod
    def facts(x: Expr, s: Expr, p: Expr, start: Expr) -> Law:
        return Law(
            support=(start, oo),
            density=p * (1 - p) ** (x - start),
            survival=(1 - p) ** (x - start + 1),
            transforms=(Transform(x, p * exp(s * start) / (1 - (1 - p) * exp(s)), high=-log(1 - p)),),
            point_masses=((p, 1, start),),
        )


class NegativeBinomial(Family):
    """The number of failures before success r: mass Γ(x + r)/(Γ(r) x!) p^r (1 - p)^x."""

    discrete = True
    domains: ClassVar = {"r": POSITIVE, "p": POSITIVE_PROBABILITY}

    @staticmethod
    def facts(x: Expr, s: Expr, r: Expr, p: Expr) -> Law:
        return Law(
            support=HALF_LINE,
            density=gamma(x + r) / (gamma(r) * factorial(x)) * p**r * (1 - p) ** x,
            cdf=betainc_regularized(r, x + 1, 0, p),
            survival=betainc_regularized(x + 1, r, 0, 1 - p),
            transforms=(Transform(x, (p / (1 - (1 - p) * exp(s))) ** r, high=-log(1 - p)),),
            point_masses=((p, 1, 0),),
        )
