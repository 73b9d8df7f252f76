"""Families on a bounded interval."""

from typing import ClassVar

from sympy import (
    Expr,
    besseli,
    betainc_regularized,
    cos,
    exp,
    gamma,
    hyper,
    log,
    pi,
    sin,
)

from closedform.families.family import Family
from closedform.families.law import (
    NONNEGATIVE,
    POSITIVE,
    REAL,
    UNIT_INTERVAL,
    Law,
    Transform,
)


class Uniform(Family):
    """Density 1/(high - low) between low and high."""

    domains: ClassVar = {"low": REAL, "high": REAL}

    @staticmethod
    def facts(x: Expr, s: Expr, low: Expr, high: Expr) -> Law:
        width = high - low
        return Law(
            support=(low, high),
            density=1 / width,
            cdf=(x - low) / width,
            survival=(high - x) / width,
            requires=(low < high,),
        )


class Beta(Family):
    """Density x^(a - 1) (1 - x)^(b - 1)/B(a, b) between 0 and 1."""

    domains: ClassVar = {"a": POSITIVE, "b": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, a: Expr, b: Expr) -> Law:
        return Law(
            support=UNIT_INTERVAL,
            density=x ** (a - 1) * (1 - x) ** (b - 1) / _beta(a, b),
            cdf=betainc_regularized(a, b, 0, x),
            survival=betainc_regularized(b, a, 0, 1 - x),
            transforms=(
                Transform(log(x), _beta(a + s, b) / _beta(a, b), low=-a),
                Transform(log(1 - x), _beta(a, b + s) / _beta(a, b), low=-b),
                Transform(x, hyper((a,), (a + b,), s)),
            ),
        )


class Kumaraswamy(Family):
    """Distribution function 1 - (1 - x^a)^b between 0 and 1."""

    domains: ClassVar = {"a": POSITIVE, "b": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, a: Expr, b: Expr) -> Law:
        return Law(
            support=UNIT_INTERVAL,
            density=a * b * x ** (a - 1) * (1 - x**a) ** (b - 1),
            survival=(1 - x**a) ** b,
            transforms=(
                Transform(log(x), b * _beta(1 + s / a, b), low=-a),
                Transform(log(1 - x**a), b / (b + s), low=-b),
            ),
        )


class VonMises(Family):
    """Angles between -π and π, whatever loc is: density exp(kappa cos(x - loc))/(2π I₀(kappa))."""

    domains: ClassVar = {"loc": REAL, "kappa": NONNEGATIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, loc: Expr, kappa: Expr) -> Law:
        resultant = besseli(1, kappa) / besseli(0, kappa)
        return Law(
            support=(-pi, pi),
            density=exp(kappa * cos(x - loc)) / (2 * pi * besseli(0, kappa)),
            means={cos(x): resultant * cos(loc), sin(x): resultant * sin(loc)},
        )


def _beta(a: Expr, b: Expr) -> Expr:
    return gamma(a) * gamma(b) / gamma(a + b)
