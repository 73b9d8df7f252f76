"""Families on the whole real line."""

from dataclasses import replace
from typing import ClassVar

from sympy import (
    Abs,
    Dummy,
    Expr,
    Integer,
    Piecewise,
    atan2,
    elliptic_k,
    erfc,
    exp,
    gamma,
    hyper,
    hyperexpand,
    log,
    pi,
    sqrt,
)

from closedform.families.family import Family
from closedform.families.law import (
    POSITIVE,
    REAL,
    REALS,
    Law,
    Transform,
)
from closedform.formula.special import t_cdf

_Z = Dummy("z")


class Normal(Family):
    """Density exp(-z²/2)/(sd √(2π)), with z = (x - mean)/sd.

    >>> Normal(mean=0)
    Normal(mean=0, sd=sd)
    """

    domains: ClassVar = {"mean": REAL, "sd": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, mean: Expr, sd: Expr) -> Law:
        return Law(
            support=REALS,
            density=exp(-((x - mean) ** 2) / (2 * sd**2)) / (sd * sqrt(2 * pi)),
            cdf=erfc((mean - x) / (sd * sqrt(2)), evaluate=False) / 2,
            survival=erfc((x - mean) / (sd * sqrt(2)), evaluate=False) / 2,
            symmetric_about=mean,
            transforms=(Transform(x, exp(mean * s + sd**2 * s**2 / 2)),),
        )


class Laplace(Family):
    """Density exp(-|x - loc|/scale)/(2 scale)."""

    domains: ClassVar = {"loc": REAL, "scale": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, loc: Expr, scale: Expr) -> Law:
        z = (x - loc) / scale
        return Law(
            support=REALS,
            density=exp(-Abs(x - loc) / scale) / (2 * scale),
            cdf=Piecewise((exp(z) / 2, x < loc), (1 - exp(-z) / 2, True)),
            survival=Piecewise((1 - exp(z) / 2, x < loc), (exp(-z) / 2, True)),
            symmetric_about=loc,
            transforms=(
                Transform(x, exp(loc * s) / (1 - scale**2 * s**2), -1 / scale, 1 / scale),
                Transform(Abs(x - loc), 1 / (1 - scale * s), high=1 / scale),
            ),
        )


class Cauchy(Family):
    """Density 1/(π scale (1 + z²)), with z = (x - loc)/scale."""

    domains: ClassVar = {"loc": REAL, "scale": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, loc: Expr, scale: Expr) -> Law:
        z = (x - loc) / scale
        return replace(
            StudentT.facts(x, s, Integer(1), loc, scale),
            cdf=atan2(1, -z) / pi,
            survival=atan2(1, z) / pi,
            harmonic_at=(loc, scale),
            affinity=_cauchy_affinity,
        )


def _cauchy_affinity(order: Expr, loc: Expr, scale: Expr, other_loc: Expr, other_scale: Expr) -> Expr:
    """Möbius maps keep the family, so only the hyperbolic distance counts. The integral is Legendre's P_(-order)."""
    gap = ((loc - other_loc) ** 2 + (scale - other_scale) ** 2) / (4 * scale * other_scale)
    if 2 * order == 1:
        return 2 * elliptic_k(-gap) / pi
    series = hyper((order, 1 - order), (1,), -gap)
    return hyperexpand(hyper(series.ap, series.bq, _Z)).xreplace({_Z: -gap}) if order.is_Integer else series


class StudentT(Family):
    """Density proportional to (1 + z²/df)^(-(df + 1)/2), with z = (x - loc)/scale."""

    domains: ClassVar = {"df": POSITIVE, "loc": REAL, "scale": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, df: Expr, loc: Expr, scale: Expr) -> Law:
        z, kernel = (x - loc) / scale, 1 + (x - loc) ** 2 / (df * scale**2)
        constant = gamma((df + 1) / 2) / gamma(df / 2)
        absolute_moment = (scale**2 * df) ** (s / 2) * gamma((1 + s) / 2) * gamma((df - s) / 2)
        return Law(
            support=REALS,
            density=constant / (scale * sqrt(pi * df)) * kernel ** (-(df + 1) / 2),
            symmetric_about=loc,
            cdf=t_cdf(z, df),
            survival=t_cdf(-z, df),
            transforms=(
                Transform(log(kernel), constant * gamma(df / 2 - s) / gamma((df + 1) / 2 - s), high=df / 2),
                Transform(log(Abs(x - loc)), absolute_moment / (sqrt(pi) * gamma(df / 2)), Integer(-1), df),
            ),
        )


class Gumbel(Family):
    """The law of maxima: density exp(-z - exp(-z))/scale, with z = (x - loc)/scale."""

    domains: ClassVar = {"loc": REAL, "scale": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, loc: Expr, scale: Expr) -> Law:
        z = (x - loc) / scale
        return Law(
            support=REALS,
            density=exp(-z - exp(-z)) / scale,
            cdf=exp(-exp(-z)),
            transforms=(Transform(x, exp(loc * s) * gamma(1 - scale * s), high=1 / scale),),
        )


class Logistic(Family):
    """Distribution function 1/(1 + exp(-z)), with z = (x - loc)/scale."""

    domains: ClassVar = {"loc": REAL, "scale": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, loc: Expr, scale: Expr) -> Law:
        z = (x - loc) / scale
        return Law(
            support=REALS,
            density=exp(-z) / (scale * (1 + exp(-z)) ** 2),
            cdf=1 / (1 + exp(-z)),
            survival=1 / (1 + exp(z)),
            symmetric_about=loc,
            transforms=(
                Transform(x, exp(loc * s) * gamma(1 - scale * s) * gamma(1 + scale * s), -1 / scale, 1 / scale),
                Transform(log(1 + exp(-z)), 1 / (1 - s), high=Integer(1)),
            ),
        )
