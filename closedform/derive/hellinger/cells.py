"""A family's probability of one cell, and its derivatives in the free parameters."""

from functools import lru_cache

import sympy as sp

from closedform.derive.derivation import Derivation, Step
from closedform.families import Distribution, Mixture
from closedform.families.values import fresh_symbol
from closedform.formula.errors import InputError

REMEMBERED_MODELS = 64


def cell_variables(model: Distribution, single: bool) -> tuple[sp.Symbol, ...]:
    """x for a cell that holds one integer, or else the ends of the cell low < X ≤ high."""
    return tuple(fresh_symbol(name, model.free) for name in (("x",) if single else ("low", "high")))


def components(model: Distribution) -> list[tuple[sp.Expr, Distribution]]:
    """The weighted families that a model is made of."""
    if not isinstance(model, Mixture):
        return [(sp.S.One, model)]
    pairs = zip(model.weights, model.parts, strict=True)
    return [(weight * inner, family) for weight, part in pairs for inner, family in components(part)]


@lru_cache(REMEMBERED_MODELS)
def cell_probability(model: Distribution, single: bool = False) -> Derivation:
    """P(X = x) if `single`, or else P(low < X ≤ high), whose ends may be infinite and are whole for a discrete model.

    >>> from closedform.families import Poisson
    >>> cell_probability(Poisson(), single=True).expr
    Piecewise((0, x < 0), (rate**x*exp(-rate)/factorial(x), True))
    """
    variables, share = cell_variables(model, single), mass if single else _between
    probability = sp.Add(*(weight * share(part, *variables) for weight, part in components(model)))
    rule = "The family's mass on its support." if single else "Subtract within the nearer tail, where nothing cancels."
    return Derivation(_title("Probability", model, single), probability, model.where, (Step(rule, probability),))


def _title(quantity: str, model: Distribution, single: bool) -> str:
    return f"{quantity} of {'a one-value cell' if single else 'a cell'}, {model}"


def mass(family: Distribution, x: sp.Symbol) -> sp.Expr:
    """The mass or density at any x."""
    return on_support(family, x, family.density(x), sp.S.Zero)


def on_support(family: Distribution, x: sp.Symbol, inside: sp.Expr, outside: sp.Expr) -> sp.Expr:
    least, greatest = family.support
    below, above = not least.is_infinite and x < least, not greatest.is_infinite and x > greatest
    return sp.Piecewise((outside, below), (outside, above), (inside, True))


def tails(family: Distribution, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """P(X ≤ x) and P(X > x) at any x, which may be infinite."""
    below, above = family.cdf(x), family.survival(x)
    before, after = x <= family.support[0] - int(family.discrete), x >= family.support[1]
    return sp.Piecewise((0, before), (1, after), (below, True)), sp.Piecewise((1, before), (0, after), (above, True))


def _between(family: Distribution, low: sp.Symbol, high: sp.Symbol) -> sp.Expr:
    if family.cdf(high) is None:
        raise InputError(f"{family} has no distribution function in closed form.")
    ends: list[sp.Expr] = [tail(end) for tail in (family.cdf, family.survival) for end in (low, high)]
    below_low, below_high, above_low, above_high = ends
    start, end = family.support[0] - int(family.discrete), family.support[1]
    return sp.Piecewise(
        (0, (high <= start) | (low >= end)),
        (1, (low <= start) & (high >= end)),
        (below_high, low <= start),
        (above_low, high >= end),
        (sp.Add(below_high, -below_low, evaluate=False), sp.Lt(below_high, sp.S.Half, evaluate=False)),
        (sp.Add(above_low, -above_high, evaluate=False), True),
    )


@lru_cache(REMEMBERED_MODELS)
def jacobian(model: Distribution, single: bool = False) -> Derivation:
    """A cell's row of the Jacobian: the derivatives of its probability in the free parameters."""
    probability = cell_probability(model, single).expr
    row = sp.ImmutableMatrix([[probability.diff(parameter) for parameter in model.free]])
    steps = (Step("The cell's probability.", probability), Step("Differentiate in each free parameter.", row))
    return Derivation(_title("Jacobian", model, single), row, model.where, steps)


@lru_cache(REMEMBERED_MODELS)
def curvature(model: Distribution, single: bool = False) -> Derivation:
    """The matrix of second derivatives of a cell's probability."""
    row = jacobian(model, single).expr
    matrix = sp.ImmutableMatrix([[entry.diff(parameter) for parameter in model.free] for entry in row])
    steps = (Step("The cell's row of the Jacobian.", row), Step("Differentiate again.", matrix))
    return Derivation(_title("Second derivatives", model, single), matrix, model.where, steps)
