"""Divergence-based priors, for testing one parameter of any model against a null value."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from closedform.derive.assumed import Assumed
from closedform.derive.cases import assuming, less, where_infinite
from closedform.derive.derivation import Derivation, Step
from closedform.derive.fisher import derive_fisher
from closedform.derive.information import derive_jeffreys, derive_kl
from closedform.derive.inputs import formula, in_time, require_distributions
from closedform.derive.integration import Span, regularity
from closedform.derive.integration.regularity import positivity
from closedform.derive.lesser import lesser
from closedform.derive.prior_tails import diverges, least_exponent
from closedform.derive.supports import bounds, read_support
from closedform.derive.tidy import shortest_product, sign_absorbed, tidy
from closedform.derive.totals import by_kernels, confirmed, converges_where
from closedform.families import Member, family
from closedform.families.family import admitted, nearest, undecided
from closedform.families.law import NONNEGATIVE
from closedform.families.values import evaluated, exact, fresh_symbol, substituted
from closedform.formula.build import replaced, unevaluated
from closedform.formula.conditions import read_conditions
from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS

KINDS = ("sum", "min")
Hypotheses = tuple[Member, sp.Symbol, sp.Expr, tuple[sp.Expr, sp.Expr]]  # Model, parameter, null value and range.


class NoPrior(InputError):
    """The divergence-based prior does not exist for this model, kind and base."""


@dataclass(frozen=True, repr=False)
class Prior(Derivation):
    """`expr` is the density (1 + divergence)^(-q) base/normaliser, of `parameter` between the ends of `range`."""

    parameter: sp.Symbol | None = None
    range: tuple[sp.Expr, sp.Expr] = (-sp.oo, sp.oo)
    divergence: sp.Expr = sp.nan
    base: sp.Expr = sp.nan
    q: sp.Expr = sp.nan
    normaliser: sp.Expr = sp.nan


def db_prior(
    family: Any,
    parameter: Any,
    null: Any,
    kind: str = "sum",
    base: Any = None,
    q: Any = None,
    range: Any = None,
    seconds: float = DEFAULT_SECONDS,
) -> Prior:
    """The DB prior of `parameter` under the alternative to `parameter = null`. Other names are nuisance parameters.

    The divergence of one observation is KL + KL for the kind "sum", and 2 min(KL, KL) for "min". `base` is Jeffreys's
    prior unless given. q is 1/2 above the infimum of the q >= 0 that make the prior integrable, unless given.
    `range` is a pair of ends, for an alternative that is narrower than the parameter's domain, such as a one-sided one.
    Raises `NoPrior` if there is no such q, and `Undecided` if the tails cannot be analysed.

    >>> from closedform.derive import Normal
    >>> db_prior(Normal("mu", 1), "mu", null=0).expr
    1/(pi*(mu**2 + 1))
    """
    model = _model(family)
    if kind not in KINDS:
        raise InputError(f'The kind of a DB prior is "sum" or "min", not {kind!r}.')
    model, theta = _with_parameter(model, str(parameter))
    base = None if base is None or str(base).lower() == "jeffreys" else formula(base, "The base prior")
    exponent = None if q is None else admitted(exact(q, "q"), NONNEGATIVE, "q")
    hypotheses = model, theta, exact(null, "The null value"), read_support(range, (), theta)[:2]
    return in_time(seconds, "The prior", _derive, hypotheses, kind, base, exponent)


def _model(given: Any) -> Member:
    kind = family(given) if isinstance(given, str) else given
    is_family = isinstance(kind, type) and issubclass(kind, Member) and hasattr(kind, "domains")
    model = kind() if is_family else kind
    require_distributions(model)
    if not isinstance(model, Member):
        raise InputError("A DB prior is derived for a family or a Density, not for a Mixture.")
    return model


def _with_parameter(model: Member, name: str) -> tuple[Member, sp.Symbol]:
    """The name is a symbol in the parameters, or else the name of a parameter whose value is one symbol."""
    free = {symbol.name: symbol for symbol in model.free}
    theta = free.get(name, model.parameters.get(name))
    if theta is None or not theta.is_Symbol:
        raise InputError(f"{model} has no free parameter {name!r}. {nearest(name, free) if free else ''}".strip())
    if any(domain.integer and value.has(theta) for value, domain in model.arguments):
        raise InputError(f"{name} is an integer, and a DB prior is for a continuous parameter.")
    return model, theta


class _Test:
    """The two hypotheses, and symbols that carry what is known of the parameter, its null value and the rest."""

    def __init__(self, model: Member, theta: sp.Symbol, null: sp.Expr, ends: tuple[sp.Expr, sp.Expr]) -> None:
        if null.has(theta):
            raise InputError(f"The null value cannot be a formula in {theta}. Give it another name, such as {theta}_0.")
        self.model, self.theta, self.null = model, theta, null
        self.null_model = model.with_values(substituted(value, {theta: null}) for value in model.parameters.values())
        self.low, self.high = _range(model, theta)
        interior = [null > self.low] * (self.low != -sp.oo) + [null < self.high] * (self.high != sp.oo)
        if sp.false in interior:
            raise InputError(
                f"The null value must lie strictly between {self.low} and {self.high}, and {null} does not."
            )
        self.low, self.high = sp.Max(self.low, ends[0]), sp.Min(self.high, ends[1])
        if less(self.low, self.high) is sp.false:
            raise InputError(f"No value of {theta} lies between {self.low} and {self.high}.")
        inside = [theta > self.low] * (self.low != -sp.oo) + [theta < self.high] * (self.high != sp.oo)
        self.given = undecided([*(entry for entry in model.where if not entry.has(theta)), *interior])
        self.where = undecided([*inside, *self.given])
        self.assumed = Assumed(self.where, theta, null, *model.free)
        self.facts = self.assumed.facts
        self.span = Span(*map(self.assumed, (theta, self.low, self.high)))

    def inside(self, expr: sp.Expr) -> sp.Expr:
        """The formula inside the range, in its shortest form there."""
        return tidy(self.assumed.decided(expr))


def _range(model: Member, theta: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    relations = [relation for relation in model.relations if relation.has(theta)]
    linear, others = sp.sift(relations, lambda r: (r.lhs - r.rhs).diff(theta).is_number, binary=True)
    low, high = bounds(linear, theta)
    others = [relation for relation in others if _alone(relation, theta, model) is not sp.true]
    if not others:
        return low, high
    t = sp.Dummy(real=True)
    solved = [sp.solveset(_alone(r, theta, model).xreplace({theta: t}), t, sp.S.Reals) for r in others]
    allowed = sp.Intersection(sp.Interval(low, high), *solved) if low.is_number and high.is_number else None
    if not isinstance(allowed, sp.Interval):
        raise InputError(f"The values of {theta} that {model} allows are not one interval with known ends.")
    return allowed.inf, allowed.sup


def _alone(relation: sp.Basic, theta: sp.Symbol, model: Member) -> sp.Basic:
    """The relation without the positive factors that other parameters bring."""
    conditions = read_conditions([entry for entry in model.relations if not entry.has(theta)])
    gap = relation.gts - relation.lts
    kept = (f for f in sp.Mul.make_args(gap) if f.has(theta) or not evaluated(conditions.assume(f)).is_positive)
    return sp.Mul(*kept) > 0


def _derive(hypotheses: Hypotheses, kind: str, base: sp.Expr | None, q: sp.Expr | None) -> Prior:
    test, (model, theta, null, _) = _Test(*hypotheses), hypotheses
    plain = test.assumed.plain
    branches, definition = _divergences(test, kind)
    divergence = (
        branches[0]
        if len(branches) == 1
        else lesser(branches[0], branches[1], test.span, test.assumed(null), test.facts)
    )
    weight = _jeffreys(test) if base is None else _checked_base(plain(evaluated(base)), test)
    steps = [
        Step(f"The {kind} divergence of one observation from the null.", divergence),
        Step("Jeffreys's prior is the root of the Fisher information." if base is None else "The base prior.", weight),
    ]
    if q is None:
        least = least_exponent(branches, weight, test.span, test.assumed(null))
        if least == sp.oo:
            raise NoPrior(
                f"The {kind} DB prior of {theta} does not exist: no power of 1 + D makes {plain(weight)} integrable."
            )
        steps.append(
            Step("The infimum of the q >= 0 for which (1 + D)^(-q) times the base is integrable. Add 1/2.", least)
        )
        q = least + sp.S.Half
    elif diverges(branches, weight, test.span, test.assumed(null), q):
        raise NoPrior(f"With q = {q} the prior of {theta} is not integrable.")
    kernel = (1 + divergence) ** -q * weight
    normaliser = _normaliser(kernel, test)
    steps += [Step("Integrate the kernel.", normaliser), Step("Divide by that.", density := kernel / normaliser)]
    as_defined = plain(unevaluated(sp.Pow, [1 + definition, -q]) * weight) / plain(_total(kernel, test))
    shown = tuple(Step(step.rule, plain(step.expr)) for step in steps)
    fields = (plain(part) for part in (divergence, weight, q, normaliser))
    name = f"DB prior ({kind}) of {theta} in {model}, against {theta} = {null}"
    return Prior(name, plain(density), test.where, shown, as_defined, theta, (test.low, test.high), *fields)


def _divergences(test: _Test, kind: str) -> tuple[list[sp.Expr], sp.Expr]:
    """The formulas of which D is the least, and D as defined."""
    if kind == "sum":
        both = derive_jeffreys(test.model, test.null_model)
        return [_finite(test.inside(both.expr), test)], both.definition
    there, back = derive_kl(test.model, test.null_model), derive_kl(test.null_model, test.model)
    doubled = [sp.piecewise_fold(2 * test.inside(result.expr)) for result in (there, back)]
    branches = [doubled[0]] if tidy(doubled[0] - doubled[1]) == 0 else doubled
    return branches, 2 * unevaluated(sp.Min, [there.definition, back.definition])


def _finite(divergence: sp.Expr, test: _Test) -> sp.Expr:
    infinite = where_infinite(divergence)
    if all(assuming(infinite, [side(test.span.x, test.assumed(test.null))]) is sp.true for side in (sp.Lt, sp.Gt)):
        raise NoPrior(
            f"The sum DB prior of {test.theta} does not exist: the divergence is infinite away from the null."
            ' Try kind="min".'
        )
    return min(divergence, sp.factor(divergence), key=sp.count_ops) if divergence.is_rational_function() else divergence


def _checked_base(base: sp.Expr, test: _Test) -> sp.Expr:
    weight = test.inside(base)
    plainly = assuming(regularity(weight, test.span) & positivity(weight, test.span), test.facts)
    if not (plainly is sp.true or confirmed(unevaluated(sp.Gt, [base, sp.S.Zero]), test.where, poles=False)):
        raise InputError(f"The base prior {base} must be positive and finite between {test.low} and {test.high}.")
    return weight


def _jeffreys(test: _Test) -> sp.Expr:
    information = test.inside(derive_fisher(test.model, [test.theta]).expr[0, 0])
    if information == 0 or information.is_infinite:
        raise NoPrior(f"Jeffreys's prior of {test.theta} does not exist: the Fisher information is {information}.")
    varying = shortest_product(information) if information.has(sp.Function) else sign_absorbed(sp.factor(information))
    return (
        sp.sqrt(sp.numer(varying)) / sp.sqrt(sp.denom(varying)) if sp.numer(varying).is_positive else sp.sqrt(varying)
    )


def _total(kernel: sp.Expr, test: _Test) -> sp.Expr:
    t = fresh_symbol("t", [kernel, test.low, test.high])
    return unevaluated(sp.Integral, [replaced(kernel, {test.span.x: t}), sp.Tuple(t, test.span.low, test.span.high)])


def _normaliser(kernel: sp.Expr, test: _Test) -> sp.Expr:
    converges = converges_where(kernel, test.span, test.facts)
    value = by_kernels(kernel, test.span, test.facts) if converges is sp.true else None
    return _total(kernel, test) if value is None else value
