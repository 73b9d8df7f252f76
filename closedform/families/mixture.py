"""Finite mixtures."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp

from closedform.families.family import Distribution, admitted, undecided
from closedform.families.law import PROBABILITY, Domain
from closedform.families.values import exact
from closedform.formula.errors import InputError

# Weights that are computed in floating point, such as (w, 1 - w), miss 1 by a few rounding errors.
WEIGHT_ROUNDING = sp.Rational(1, 10**14)


class Mixture(Distribution):
    """Part i is drawn with probability weights[i]. The parts are all discrete or all continuous.

    >>> from closedform.families import Geometric, Poisson
    >>> Mixture(["1/4", "3/4"], [Poisson(4), Geometric(0.2)]).density(0)
    exp(-4)/4
    """

    def __init__(self, weights: Sequence[Any], parts: Sequence[Distribution]) -> None:
        self.parts = _checked_parts(parts)
        self.weights = _checked_weights(weights, len(self.parts))
        self.discrete = self.parts[0].discrete

    @property
    def arguments(self) -> tuple[tuple[sp.Expr, Domain], ...]:
        weights = tuple((weight, PROBABILITY) for weight in self.weights)
        return weights + tuple(argument for part in self.parts for argument in part.arguments)

    @property
    def relations(self) -> tuple[sp.Basic, ...]:
        of_parts = (relation for part in self.parts for relation in part.relations)
        return undecided([*super().relations, *of_parts, sp.Eq(sum(self.weights), 1)])

    @property
    def support(self) -> tuple[sp.Expr, sp.Expr]:
        lows, highs = zip(*(part.support for part in self.parts), strict=True)
        return sp.Min(*lows), sp.Max(*highs)

    def density(self, x: sp.Expr | int) -> sp.Expr:
        return self._mixed(x, lambda part: part.density, below=0, above=0)

    def cdf(self, x: sp.Expr | int) -> sp.Expr | None:
        return self._mixed(x, lambda part: part.cdf, below=0, above=1)

    def survival(self, x: sp.Expr | int) -> sp.Expr | None:
        return self._mixed(x, lambda part: part.survival, below=1, above=0)

    def expectation(self, f: sp.Expr, x: sp.Symbol) -> sp.Expr:
        means = zip(self.weights, (part.expectation(f, x) for part in self.parts), strict=True)
        return sp.Add(*(sp.Piecewise((0, sp.Eq(w, 0)), (w * mean, True)) for w, mean in means))

    def _mixed(self, x: sp.Expr | int, formula: Callable[[Distribution], Any], below: int, above: int) -> sp.Expr:
        """The weighted sum of the parts' formulas, each continued by a constant on either side of its support."""
        x, total = exact(x, "The variable"), sp.S.Zero
        for weight, part in zip(self.weights, self.parts, strict=True):
            if (inside := formula(part)(x)) is None:
                return None
            (low, high), (least, greatest) = part.support, self.support
            cases = (below, low != least and x < low), (above, high != greatest and x > high), (inside, True)
            total += weight * sp.Piecewise(*cases)
        return total

    def __repr__(self) -> str:
        return f"Mixture(weights={list(self.weights)}, parts={list(self.parts)})"


def _checked_parts(parts: Sequence[Distribution]) -> tuple[Distribution, ...]:
    if not isinstance(parts, Sequence) or not parts or not all(isinstance(part, Distribution) for part in parts):
        raise InputError(f"The parts of a Mixture must be a list of distributions, such as [Poisson(4)], not {parts}.")
    if len({part.discrete for part in parts}) > 1:
        raise InputError("The parts of a Mixture must be all discrete or all continuous.")
    return tuple(parts)


def _checked_weights(given: Sequence[Any], count: int) -> tuple[sp.Expr, ...]:
    if isinstance(given, str) or not hasattr(given, "__len__") or len(given) != count:
        raise InputError(f"A Mixture of {count} parts needs a list of {count} weights, not {given!r}.")
    place = "A weight of a Mixture"
    weights = [admitted(exact(weight, place), PROBABILITY, place) for weight in given]
    total = sp.Add(*weights)
    if total.is_number and abs(total - 1) > WEIGHT_ROUNDING:
        raise InputError(f"The weights of a Mixture must add to 1, not {total}.")
    return tuple(weight / total if total.is_number else weight for weight in weights)
