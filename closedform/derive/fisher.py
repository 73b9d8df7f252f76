"""Fisher information: the covariance of the score."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp

from closedform.derive.cases import piecewise
from closedform.derive.derivation import Derivation, Step
from closedform.derive.generic import Inside
from closedform.derive.gradients import chosen, one_sided
from closedform.derive.inputs import require_distributions, within
from closedform.derive.linearity import expected, log_density
from closedform.derive.terms import formula_of, terms_of
from closedform.derive.tidy import tidy
from closedform.families import Distribution, Member
from closedform.families.values import fresh_symbol, substituted
from closedform.formula.build import replaced, unevaluated
from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS


def fisher_information(p: Distribution, wrt: Any = None, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """The matrix E[∂log p/∂θ_i ∂log p/∂θ_j], in the family's parameters in their order, without the integer ones.

    With `wrt` it is in those names instead, of which the parameters are formulas.

    >>> from closedform.derive import Exponential, Normal
    >>> fisher_information(Normal("m", "s")).expr.tolist()
    [[s**(-2), 0], [0, 2/s**2]]
    >>> fisher_information(Exponential("1/mu"), wrt="mu").expr[0]
    mu**(-2)
    """
    require_distributions(p)
    if wrt is None and isinstance(p, Member):
        names = None
    else:
        names = chosen([] if wrt is None else [wrt], _continuous_names(p), str(p))
    if not (names or _positions(p)):
        raise InputError(f"{p} has no continuous parameter, so it has no Fisher information.")
    return within(seconds, derive_fisher, _as_defined, p, names)


def _positions(p: Distribution) -> list[int]:
    return [position for position, (_, domain) in enumerate(p.arguments) if not domain.integer]


def _continuous_names(p: Distribution) -> list[sp.Symbol]:
    whole = {symbol for value, domain in p.arguments if domain.integer for symbol in value.free_symbols}
    return [symbol for symbol in p.free if symbol not in whole]


def _symmetric(size: int, entry: Callable[[int, int], sp.Expr]) -> sp.ImmutableMatrix:
    upper = {(i, j): entry(i, j) for i in range(size) for j in range(i, size)}
    return sp.ImmutableMatrix(size, size, lambda i, j: upper[min(i, j), max(i, j)])


def _as_defined(p: Distribution, names: Sequence[sp.Symbol] | None) -> Derivation:
    x = fresh_symbol("x", p.free)
    scores = _own_scores(p, x) if names is None else [_score(p.density(x), name) for name in names]
    definition = _symmetric(len(scores), lambda i, j: p.expectation(unevaluated(sp.Mul, [scores[i], scores[j]]), x))
    labels = names or [list(getattr(p, "parameters", ()))[position] for position in _positions(p)]
    step = Step("The definition: the mean product of two scores.", definition)
    return Derivation(
        f"Fisher information of {p} in ({', '.join(map(str, labels))})", definition, p.where, (step,), definition
    )


def _score(density: sp.Expr, name: sp.Symbol) -> sp.Expr:
    """Differentiated here, so that quadrature meets a closed formula."""
    if density.has(sp.Integral):
        return unevaluated(sp.Mul, [sp.Derivative(density, name), unevaluated(sp.Pow, [density, sp.S.NegativeOne])])
    # Splitting the logarithm can add only a constant, which the derivative drops.
    return one_sided(sp.expand_log(sp.log(density), force=True)).diff(name)


def _own_scores(p: Distribution, x: sp.Symbol) -> list[sp.Expr]:
    assert isinstance(p, Member)
    names = [sp.Dummy() for _ in p.parameters]
    density, values = p.with_values(names).density(x), dict(zip(names, p.parameters.values(), strict=True))
    scores = [_score(density, names[position]) for position in _positions(p)]
    return [_at(score, values) for score in scores]


def _at(score: sp.Expr, values: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    if not score.has(sp.Derivative):
        return replaced(score, values)
    return sp.Subs(score, tuple(values), tuple(values.values()))


def derive_fisher(p: Distribution, names: Sequence[sp.Symbol] | None = None) -> Derivation:
    """`fisher_information`, in this process and with no time limit."""
    if not (isinstance(p, Member) and p.factorises):
        return _as_defined(p, names)
    own = _in_own_parameters(p)
    if names is None:
        return own
    values = [p.arguments[position][0] for position in _positions(p)]
    jacobian = sp.ImmutableMatrix([[one_sided(value).diff(name) for name in names] for value in values])
    information = _symmetric(len(names), lambda i, j: _carried(own.expr, jacobian[:, i], jacobian[:, j]))
    steps = (*own.steps[1:], Step("The Jacobian J of the family's parameters.", jacobian))
    return _as_defined(p, names).concluded(steps, "By the chain rule the information is Jᵀ I J.", information)


def _carried(own: sp.MatrixBase, left: sp.MatrixBase, right: sp.MatrixBase) -> sp.Expr:
    pairs = ((i, j) for i in range(own.rows) for j in range(own.rows))
    return _factored(sp.Add(*(left[i] * right[j] * own[i, j] for i, j in pairs if left[i] * right[j] != 0)))


def _factored(total: sp.Expr) -> sp.Expr:
    plain = not total.has(sp.Piecewise, sp.Integral, sp.Sum)
    return min(total, sp.factor_terms(total), key=sp.count_ops) if plain else total


def _in_own_parameters(p: Member) -> Derivation:
    start, steps = _as_defined(p, None), []
    names = [sp.Symbol(f"θ{position}") for position in range(len(p.parameters))]
    generic = p.with_values(names)
    inside, values = (
        Inside(generic, variable=fresh_symbol("x", p.free)),
        dict(zip(names, p.parameters.values(), strict=True)),
    )
    thetas = [inside.p.arguments[position][0] for position in _positions(p)]

    def entry(i: int, j: int) -> sp.Expr:
        integrand, rule = _integrand(inside, thetas[i], thetas[j])
        mean = expected(integrand, inside.p, inside.x, regular=not integrand.has(sp.Abs, sp.sign))
        steps.append(Step(rule, substituted(inside.restored(integrand), values)))
        missing = sp.oo if i == j and _is_one_term(integrand, inside.x) else start.expr[i, j]
        holds = substituted(inside.restored(mean.finite & mean.valid), values)
        sure = substituted(inside.restored(mean.valid), values)
        value = _with_boundaries(inside.restored(_factored(mean.value)), generic)
        return piecewise(
            [(substituted(value, values), holds), (missing, sure)] if holds is not sp.false else [(missing, sure)],
            lambda: start.expr[i, j],
        )

    information = _symmetric(len(thetas), entry)
    return start.concluded(steps, "Take the expectation of each.", information)


def _is_one_term(integrand: sp.Expr, x: sp.Symbol) -> bool:
    return not integrand.as_independent(x, as_Add=True)[1].is_Add


def _integrand(inside: Inside, first: sp.Symbol, second: sp.Symbol) -> tuple[sp.Expr, str]:
    """Minus the second derivative is simpler, but equal in mean only if the support is fixed and there is no kink."""
    log_p = log_density(inside.p, inside.x)
    if log_p.has(sp.Abs) or any(end.has(first, second) for end in inside.p.support):
        rule = "The family is not regular in these parameters, so multiply two scores, taken inside the support."
        product = formula_of(terms_of(log_p.diff(first) * log_p.diff(second), inside.x))
        squared_signs = (f for f in product.atoms(sp.Pow) if isinstance(f.base, sp.sign) and f.exp == 2)
        return product.xreplace(dict.fromkeys(squared_signs, sp.S.One)), rule
    rule = "A product of two scores has the mean of minus a second derivative of log p."
    return -log_p.diff(first).diff(second), rule


def _with_boundaries(value: sp.Expr, generic: Member) -> sp.Expr:
    """With the limit at each boundary value of a parameter where the formula has a pole."""
    cases = []
    for name, domain in generic.arguments:
        for end, side in ((domain.low, "+"), (domain.high, "-")):
            reached = end.is_finite and not domain.integer and sp.false not in domain.relations(end)
            if reached and not value.has(sp.Sum, sp.Integral) and value.xreplace({name: end}).has(sp.zoo, sp.nan):
                cases.append((_limit(value, generic, name, end, side), sp.Eq(name, end)))
    return piecewise(cases, lambda: value)


def _limit(value: sp.Expr, generic: Member, name: sp.Symbol, end: sp.Expr, side: str) -> sp.Expr:
    assumed = {other: sp.Dummy(**domain.interior) for other, domain in generic.arguments if other != name}
    limit = sp.limit(value.xreplace(assumed), name, end, side)
    return tidy(limit).xreplace({dummy: other for other, dummy in assumed.items()})
