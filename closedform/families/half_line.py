"""Families of positive values."""

from dataclasses import replace
from typing import ClassVar

from sympy import (
    Ei,
    Expr,
    Integer,
    Rational,
    besselk,
    erfc,
    exp,
    gamma,
    log,
    lowergamma,
    oo,
    pi,
    sqrt,
    uppergamma,
)

from closedform.families.family import Family
from closedform.families.law import (
    HALF_LINE,
    POSITIVE,
    REAL,
    Law,
    Transform,
)
from closedform.families.real_line import Normal


def _power_of_gamma(x: Expr, s: Expr, shape: Expr, scale: Expr, power: Expr, rising: bool = True) -> Law:
    """The law of X when (X/scale)^power, or its reciprocal if not `rising`, is Gamma(shape, 1)."""
    exponent = power if rising else -power
    y = (x / scale) ** exponent
    below, above = lowergamma(shape, y) / gamma(shape), uppergamma(shape, y) / gamma(shape)
    mellin, edge = scale**s * gamma(shape + s / exponent) / gamma(shape), -shape * exponent
    return Law(
        support=HALF_LINE,
        density=power * x ** (shape * exponent - 1) * exp(-y) / (scale ** (shape * exponent) * gamma(shape)),
        cdf=below if rising else above,
        survival=above if rising else below,
        transforms=(Transform(log(x), mellin, *((edge, oo) if rising else (-oo, edge))),),
    )


class Gamma(Family):
    """Density rate^shape x^(shape - 1) exp(-rate x)/Γ(shape).

    >>> Gamma(shape=3, rate=2).density(1)
    4*exp(-2)
    """

    domains: ClassVar = {"shape": POSITIVE, "rate": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, shape: Expr, rate: Expr) -> Law:
        return Law(
            support=HALF_LINE,
            density=rate**shape * x ** (shape - 1) * exp(-rate * x) / gamma(shape),
            cdf=lowergamma(shape, rate * x) / gamma(shape),
            survival=uppergamma(shape, rate * x) / gamma(shape),
            transforms=(
                Transform(log(x), gamma(shape + s) / (gamma(shape) * rate**s), low=-shape),
                Transform(x, (1 - s / rate) ** -shape, high=rate),
            ),
        )


class Exponential(Family):
    """Density rate exp(-rate x)."""

    domains: ClassVar = {"rate": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, rate: Expr) -> Law:
        return Gamma.facts(x, s, Integer(1), rate)


class ChiSquared(Family):
    """Gamma with shape df/2 and rate 1/2."""

    domains: ClassVar = {"df": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, df: Expr) -> Law:
        return Gamma.facts(x, s, df / 2, Rational(1, 2))


class InverseGamma(Family):
    """Density scale^shape x^(-shape - 1) exp(-scale/x)/Γ(shape)."""

    domains: ClassVar = {"shape": POSITIVE, "scale": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, shape: Expr, scale: Expr) -> Law:
        return _power_of_gamma(x, s, shape, scale, Integer(1), rising=False)


class Weibull(Family):
    """Distribution function 1 - exp(-(x/scale)^shape)."""

    domains: ClassVar = {"shape": POSITIVE, "scale": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, shape: Expr, scale: Expr) -> Law:
        return _power_of_gamma(x, s, Integer(1), scale, shape)


class Frechet(Family):
    """Distribution function exp(-(x/scale)^(-shape))."""

    domains: ClassVar = {"shape": POSITIVE, "scale": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, shape: Expr, scale: Expr) -> Law:
        return _power_of_gamma(x, s, Integer(1), scale, shape, rising=False)


class HalfNormal(Family):
    """The length of one centred normal variable with standard deviation `scale`."""

    domains: ClassVar = {"scale": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, scale: Expr) -> Law:
        return _power_of_gamma(x, s, Rational(1, 2), sqrt(2) * scale, Integer(2))


class Rayleigh(Family):
    """The length of two independent centred normal variables with standard deviation `scale`."""

    domains: ClassVar = {"scale": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, scale: Expr) -> Law:
        return _power_of_gamma(x, s, Integer(1), sqrt(2) * scale, Integer(2))


class Maxwell(Family):
    """The length of three independent centred normal variables with standard deviation `scale`."""

    domains: ClassVar = {"scale": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, scale: Expr) -> Law:
        return _power_of_gamma(x, s, Rational(3, 2), sqrt(2) * scale, Integer(2))


class Nakagami(Family):
    """The square root of a gamma variable with shape m and mean omega."""

    domains: ClassVar = {"m": POSITIVE, "omega": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, m: Expr, omega: Expr) -> Law:
        return _power_of_gamma(x, s, m, sqrt(omega) / sqrt(m), Integer(2))


class LogNormal(Family):
    """The exponential of a normal variable with mean mu and standard deviation sigma."""

    domains: ClassVar = {"mu": REAL, "sigma": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, mu: Expr, sigma: Expr) -> Law:
        normal = Normal.facts(log(x), s, mu, sigma)
        return replace(normal, support=HALF_LINE, density=normal.density / x, symmetric_about=None)


class InverseGaussian(Family):
    """Density √(shape/(2π x³)) exp(-shape (x - mean)²/(2 mean² x))."""

    domains: ClassVar = {"mean": POSITIVE, "shape": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, mean: Expr, shape: Expr) -> Law:
        ratio, slope, half = shape / mean, sqrt(shape / (2 * x)), Rational(1, 2)
        mellin = sqrt(2 * ratio / pi) * exp(ratio) * mean**s * besselk(s - half, ratio)
        edge = ratio / (2 * mean)
        return Law(
            support=HALF_LINE,
            density=sqrt(shape / (2 * pi)) * exp(-shape * (x - mean) ** 2 / (2 * mean**2 * x)) / x ** (3 * half),
            cdf=(erfc(slope * (1 - x / mean)) + exp(2 * ratio) * erfc(slope * (1 + x / mean))) / 2,
            survival=(erfc(slope * (x / mean - 1)) - exp(2 * ratio) * erfc(slope * (1 + x / mean))) / 2,
            transforms=(
                Transform(x, exp(ratio * (1 - sqrt(1 - s / edge))), high=edge, includes_high=True),
                Transform(log(x), mellin),
            ),
            means={log(x): log(mean) + exp(2 * ratio) * Ei(-2 * ratio), 1 / x: 1 / mean + 1 / shape},
        )


class Pareto(Family):
    """P(X > x) = (scale/x)^shape, from x = scale."""

    domains: ClassVar = {"scale": POSITIVE, "shape": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, scale: Expr, shape: Expr) -> Law:
        return Law(
            support=(scale, oo),
            density=shape * scale**shape / x ** (shape + 1),
            survival=(scale / x) ** shape,
            transforms=(Transform(log(x), shape * scale**s / (shape - s), high=shape),),
        )


class Lomax(Family):
    """P(X > x) = (1 + x/scale)^(-shape)."""

    domains: ClassVar = {"shape": POSITIVE, "scale": POSITIVE}

    @staticmethod
    def facts(x: Expr, s: Expr, shape: Expr, scale: Expr) -> Law:
        mellin = scale**s * gamma(1 + s) * gamma(shape - s) / gamma(shape)
        return Law(
            support=HALF_LINE,
            density=shape / scale * (1 + x / scale) ** (-shape - 1),
            survival=(1 + x / scale) ** -shape,
            transforms=(
                Transform(log(x), mellin, Integer(-1), shape),
                Transform(log(1 + x / scale), shape / (shape - s), high=shape),
            ),
        )
