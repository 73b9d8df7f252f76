"""The expectation of a user's formula, right on the whole domain of the parameters."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from closedform.derive.cases import (
    Case,
    assuming,
    cases_of,
    in_each_case,
    piecewise,
    pruned,
    where_equal,
    where_infinite,
)
from closedform.derive.definitions import defined
from closedform.derive.derivation import Claim, Derivation, Step
from closedform.derive.existence import unbounded_cases, value_at
from closedform.derive.generic import Inside
from closedform.derive.inputs import formula, require_distributions, within
from closedform.derive.integration.span import with_cases
from closedform.derive.linearity import Expected, expected
from closedform.derive.terms import ONE, terms_of
from closedform.derive.totals import by_kernels, converges_where
from closedform.families import Distribution, Member, Mixture
from closedform.families.values import evaluated, fresh_symbol, substituted
from closedform.formula.build import unevaluated
from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS


@dataclass(frozen=True, repr=False)
class Mean(Derivation):
    """An expectation. Where it is nan, what is checked is that `absolute`, E|f|, is infinite."""

    absolute: sp.Expr = sp.nan

    def claims(self) -> list[Claim]:
        if not self.expr.has(sp.nan):
            return super().claims()
        expr = sp.piecewise_fold(self.expr)
        definition = piecewise([(self.absolute, where_equal(expr, sp.nan))], lambda: self.definition)
        return [(definition, in_each_case(lambda value: sp.oo if value is sp.nan else value, expr), self.where)]


def expectation(f: Any, p: Distribution, variable: str | None = None, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """E[f(X)]. The variable is x, or else the one name in `f` that is no parameter, unless `variable` says.

    It is oo or -oo where one of its signed parts is infinite, and nan where both are, as for the mean of Cauchy's law.

    >>> from closedform.derive import Gamma
    >>> expectation("1/x", Gamma("a", "b")).expr
    Piecewise((b/(a - 1), a > 1), (oo, True))
    """
    require_distributions(p)
    written = formula(f, "What an expectation is taken of")
    return within(seconds, _derive_expectation, _as_defined, written, p, _variable(written, p, variable))


def _variable(f: sp.Expr, p: Distribution, name: str | None) -> sp.Symbol:
    symbols = {symbol.name: symbol for symbol in f.free_symbols if symbol.is_Symbol}
    parameters = {symbol.name for symbol in p.free}
    others = sorted(symbols.keys() - parameters)
    own = str(getattr(p, "variable", "x"))
    if name is None and not {own, "x"} & symbols.keys() and len(others) > 1:
        raise InputError(f"Which of {', '.join(others)} is the random variable? Call it x, or pass `variable`.")
    name = str(name or next((known for known in (own, "x", *others) if known in symbols), "x"))
    if name not in symbols:
        return fresh_symbol(name, p.free)
    if name in parameters:
        raise InputError(f"{name} is both the random variable and a parameter of {p}. Rename one, or pass `variable`.")
    return symbols[name]


def _derive_expectation(f: sp.Expr, p: Distribution, variable: sp.Symbol) -> Derivation:
    start = _as_defined(f, p, variable)
    if isinstance(p, Mixture):
        return _mixed_expectation(start, f, p, variable)
    assert isinstance(p, Member)
    continued = _continued(f, p, variable)
    inside, plain = Inside(p, variable=variable), evaluated(f if continued.has(sp.oo, -sp.oo) else continued)
    generic = with_cases(inside.formula(plain), inside.x)
    at_points = [(value_at(plain, variable, point), condition) for point, condition in p.point_masses()]
    result = finished(start, inside, at_points, expected(generic, inside.p, inside.x), _infinity(generic, inside))
    if not result.closed and (value := _between_kinks(generic, inside)) is not None:
        return start.concluded([], "Integrate between the kinks.", value)
    return result if result.closed or not p.factorises else _with_unbounded(result, at_points, generic, inside)


def _continued(f: sp.Expr, p: Distribution, x: sp.Symbol) -> sp.Expr:
    """With its limit at the least value of a discrete law, if it has no value there: 0 log 0 is 0."""
    low = p.support[0]
    if not (p.discrete and low.is_Integer and substituted(evaluated(f), {x: low}) in (sp.nan, sp.zoo)):
        return f
    limit = value_at(evaluated(f), x, low)
    return f if limit is sp.nan else unevaluated(sp.Piecewise, [(limit, sp.Eq(x, low)), (f, sp.true)])


def _between_kinks(f: sp.Expr, inside: Inside) -> sp.Expr | None:
    """For a pole at a kink, as in 1/√|x|."""
    g, span = f * inside.p.density(inside.x), inside.span
    if span.discrete or not f.has(sp.Abs) or converges_where(g, span, []) is not sp.true:
        return None
    value = by_kernels(g, span, [])
    return None if value is None else inside.restored(value)


def _with_unbounded(result: Derivation, special: list[Case], f: sp.Expr, inside: Inside) -> Derivation:
    found = unbounded_cases(f, inside.p.density(inside.x), inside.span)
    cases = [(value, holds) for value, condition in found if (holds := inside.restored(condition)) is not sp.false]
    if not cases:
        return result
    rule = "Look at the tails and poles. Where both signed parts are infinite, the expectation does not exist."
    return result.concluded([], rule, pruned(piecewise([*special, *cases], lambda: result.expr)))


def _infinity(f: sp.Expr, inside: Inside) -> Case:
    """What E[f] is when a term of f has no expectation, and a condition under which its terms cannot cancel."""
    x = inside.x
    terms = {statistic: weight for statistic, weight in terms_of(f, x).items() if statistic != ONE}
    if terms and f.is_polynomial(x) and (x.is_nonnegative or sp.degree(f, x) % 2 == 0):
        terms = {ONE: terms[x ** sp.degree(f, x)]}
    if not all(statistic.is_nonnegative for statistic in terms):
        return sp.oo, sp.false
    sign = -1 if all(weight.is_nonpositive for weight in terms.values()) else 1
    return sign * sp.oo, sp.And(*(sign * weight > 0 for weight in terms.values() if weight.is_real)) & all(
        weight.is_real for weight in terms.values()
    )


def _mixed_expectation(start: Derivation, f: sp.Expr, p: Mixture, variable: sp.Symbol) -> Derivation:
    parts = [_derive_expectation(f, part, variable) for part in p.parts]
    total = sp.Add(*(_weighted(weight, part.expr) for weight, part in zip(p.weights, parts, strict=True)))
    steps = [step for part in parts for step in part.steps]
    if total.has(sp.Integral, sp.Sum) and any(where_infinite(part.expr) is not sp.false for part in parts):
        return start  # What is left may be infinite too, with the other sign.
    return start.concluded(steps, "Weight the parts' expectations.", total)


def _weighted(weight: sp.Expr, mean: sp.Expr) -> sp.Expr:
    may_diverge = mean.has(sp.oo, -sp.oo, sp.nan)
    return sp.Piecewise((0, sp.Eq(weight, 0)), (weight * mean, True)) if may_diverge else weight * mean


def _as_defined(f: sp.Expr, p: Distribution, variable: sp.Symbol) -> Derivation:
    start = defined(f"E[{f}] under {p}", p.expectation(_continued(f, p, variable), variable), p)
    return Mean(**vars(start), absolute=p.expectation(unevaluated(sp.Abs, [f]), variable))


def finished(start: Derivation, inside: Inside, special: Iterable[Case], mean: Expected, missing: Case) -> Derivation:
    """The special cases, then `mean` where its moments exist, then `missing`, and where none applies the definition."""
    steps: list[Step] = []
    definition = cases_of(start.expr)[-1][0]

    def ordinary() -> sp.Expr:
        finite, valid, sure = map(inside.restored, (mean.finite, mean.valid, missing[1]))
        infinite = missing[0], valid & assuming(sure, [~finite])
        if finite is sp.false or valid is sp.false:
            failing = piecewise([infinite], lambda: definition)
            steps.extend([Step("One of the statistics has no finite expectation.", failing)] * (finite is sp.false))
            return failing
        steps.extend(inside.shown(mean.steps))
        return piecewise([(inside.restored(mean.value), finite & valid), infinite], lambda: definition)

    expr = piecewise(special, ordinary)
    return start.concluded(steps, "Collect the terms, with the cases in which they do not apply.", expr)
