"""Expectations, entropies and Kullback-Leibler divergences, right on the whole domain of the parameters.

Each is derived for stand-ins inside the domain. Boundary values, supports that do not nest and missing moments
become the cases of a Piecewise.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import sympy as sp

from closedform.derive.definitions import less, mean_log_ratio, mean_surprise
from closedform.derive.derivation import Derivation, Step
from closedform.derive.generic import StandIns, variable_of
from closedform.derive.linearity import Expected, expected, log_density
from closedform.families import Distribution, Family, Mixture
from closedform.families.family import undecided
from closedform.families.values import evaluated, fresh_symbol, substituted
from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS
from closedform.formula.reading import read
from closedform.formula.worker import OutOfTime, isolated

Case = tuple[sp.Expr, sp.Basic]  # A value, and the condition for it.


def kl(p: Distribution, q: Distribution, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """The Kullback-Leibler divergence E_p[log(p/q)].

    >>> from closedform.derive import Exponential, Pareto
    >>> kl(Exponential("a"), Exponential("b")).expr
    log(a) - log(b) - 1 + b/a
    >>> kl(Pareto(1, 1), Exponential(2)).expr
    oo
    """
    _require_distributions(p, q)
    return _within(seconds, derive_kl, _kl_as_defined, p, q)


def jeffreys(p: Distribution, q: Distribution, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """Jeffreys's divergence, KL(p, q) + KL(q, p).

    >>> from closedform.derive import Normal
    >>> jeffreys(Normal(0, 1), Normal(3, 1)).expr
    9
    """
    there, back = kl(p, q, seconds / 2), kl(q, p, seconds / 2)
    total = sp.oo if sp.oo in (there.expr, back.expr) else there.expr + back.expr
    steps = (*there.steps, *back.steps, Step("Add the two directions.", total))
    return Derivation(f"J({p}, {q})", total, there.where, steps, sp.Add(there.definition, back.definition))


def entropy(p: Distribution, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """The entropy -E[log p], in nats.

    >>> from closedform.derive import Exponential
    >>> entropy(Exponential()).expr
    1 - log(rate)
    """
    _require_distributions(p)
    return _within(seconds, _derive_entropy, _entropy_as_defined, p)


def expectation(f: Any, p: Distribution, variable: str | None = None, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """E[f(X)]. The variable is x, or else the one name in `f` that is no parameter, unless `variable` says.

    >>> from closedform.derive import Gamma
    >>> expectation("1/x", Gamma("a", "b")).expr
    Piecewise((b/(a - 1), a > 1), (oo, True))
    """
    _require_distributions(p)
    formula = read(f)
    if not isinstance(formula, sp.Expr):
        raise InputError(f"An expectation is taken of a formula with a value, not of {f}.")
    return _within(seconds, _derive_expectation, _expectation_as_defined, formula, p, _variable(formula, p, variable))


def _require_distributions(*given: Any) -> None:
    for p in given:
        if not isinstance(p, Distribution):
            raise InputError(f"Expected a distribution, such as Normal(0, 1) or Poisson(), not {p!r}.")


def _variable(f: sp.Expr, p: Distribution, name: str | None) -> sp.Symbol:
    symbols = {symbol.name: symbol for symbol in f.free_symbols if symbol.is_Symbol}
    parameters = {symbol.name for symbol in p.free}
    others = sorted(symbols.keys() - parameters)
    if name is None and "x" not in symbols and len(others) > 1:
        raise InputError(f"Which of {', '.join(others)} is the random variable? Call it x, or pass `variable`.")
    name = name or (others[0] if others and "x" not in symbols else "x")
    if name not in symbols:
        return fresh_symbol(name, p.free)
    if name in parameters:
        raise InputError(f"{name} is both the random variable and a parameter of {p}. Rename one, or pass `variable`.")
    return symbols[name]


def _within(
    seconds: float, derive: Callable[..., Derivation], as_defined: Callable[..., Any], *args: Any
) -> Derivation:
    try:
        return isolated(derive, *args, seconds=seconds)
    except OutOfTime:
        return as_defined(*args)


def derive_kl(p: Distribution, q: Distribution) -> Derivation:
    """`kl`, in this process and with no time limit."""
    start = _kl_as_defined(p, q)
    if p == q:
        return _concluded(start, [], "The two distributions are the same.", sp.S.Zero)
    if not (isinstance(p, Family) and isinstance(q, Family) and start.expr.has(sp.Integral, sp.Sum)):
        return start
    inside = _Inside(p, q)
    mean = inside.expected(log_density(inside.p, inside.x) - log_density(inside.others[0], inside.x))
    # The statistics in a log density grow at different rates, so an infinite one is never cancelled by another.
    return inside.finished(start, _kl_special_cases(p, q), mean, sp.oo if mean.complete else mean_log_ratio(p, q))


def _kl_as_defined(p: Distribution, q: Distribution) -> Derivation:
    if p.discrete != q.discrete:
        return _defined(f"KL({p}, {q})", sp.oo, p, q, rule="A discrete and a continuous law are mutually singular.")
    return _defined(f"KL({p}, {q})", _piecewise(_kl_special_cases(p, q), lambda: mean_log_ratio(p, q)), p, q)


def _kl_special_cases(p: Distribution, q: Distribution) -> Iterator[Case]:
    if not (isinstance(p, Family) and isinstance(q, Family)):
        return
    inside = _Inside(p, q)
    first, second = inside.p, inside.others[0]
    ours, theirs = p.point_masses(first), q.point_masses(second)
    yield sp.S.Zero, sp.Or(*(here & there & inside.restored(sp.Eq(a, b)) for a, here in ours for b, there in theirs))
    yield sp.oo, sp.Or(*(condition for _, condition in theirs))
    for point, condition in ours:
        yield sp.oo, condition & inside.restored(_sticks_out((point, point), second))
        yield -inside.restored(log_density(second, inside.x).subs(inside.x, point)), condition
    yield sp.oo, inside.restored(_sticks_out(first.support, second))


def _sticks_out(interval: tuple[sp.Expr, sp.Expr], q: Family) -> sp.Basic:
    (low, high), (least, greatest) = interval, q.support
    return sp.Or(less(low, least), less(greatest, high))


def _derive_entropy(p: Distribution) -> Derivation:
    start = _entropy_as_defined(p)
    if not (isinstance(p, Family) and start.expr != 0):
        return start
    inside = _Inside(p)
    return inside.finished(start, _no_entropy(p), inside.expected(-log_density(inside.p, inside.x)), start.expr)


def _no_entropy(p: Distribution) -> Iterator[Case]:
    if isinstance(p, Family):
        yield sp.S.Zero, sp.Or(*(condition for _, condition in p.point_masses()))


def _entropy_as_defined(p: Distribution) -> Derivation:
    return _defined(f"H({p})", _piecewise(_no_entropy(p), lambda: mean_surprise(p)), p)


def _derive_expectation(f: sp.Expr, p: Distribution, variable: sp.Symbol) -> Derivation:
    start = _expectation_as_defined(f, p, variable)
    if isinstance(p, Mixture):
        return _mixed_expectation(start, f, p, variable)
    assert isinstance(p, Family)
    inside = _Inside(p, variable=variable)
    formula = inside.stand_ins.formula(evaluated(f), variable, inside.x)
    at_points = [(substituted(evaluated(f), {variable: point}), condition) for point, condition in p.point_masses()]
    mean = inside.expected(formula)
    return inside.finished(start, at_points, mean, _infinity(formula, inside.x) or start.expr)


def _infinity(f: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """What E[f] is when a term of f has no expectation, if f has one sign and its terms cannot cancel."""
    terms = sp.Add.make_args(sp.expand(f))
    for sign in (1, -1):
        weights = [sign * term.as_independent(x, as_Add=False)[0] for term in terms if term.has(x)]
        if all((sign * term).is_nonnegative for term in terms if term.has(x)) and all(w.is_nonzero for w in weights):
            return sign * sp.oo
        if f.is_polynomial(x) and (sign * f).is_nonnegative and sp.LC(f, x).is_nonzero:
            return sign * sp.oo
    return None


def _mixed_expectation(start: Derivation, f: sp.Expr, p: Mixture, variable: sp.Symbol) -> Derivation:
    parts = [_derive_expectation(f, part, variable) for part in p.parts]
    total = sp.Add(*(_weighted(weight, part.expr) for weight, part in zip(p.weights, parts, strict=True)))
    steps = [step for part in parts for step in part.steps]
    return start if total.has(sp.nan) else _concluded(start, steps, "Weight the parts' expectations.", total)


def _weighted(weight: sp.Expr, mean: sp.Expr) -> sp.Expr:
    may_diverge = mean.has(sp.oo, -sp.oo)
    return sp.Piecewise((0, sp.Eq(weight, 0)), (weight * mean, True)) if may_diverge else weight * mean


def _expectation_as_defined(f: sp.Expr, p: Distribution, variable: sp.Symbol) -> Derivation:
    return _defined(f"E[{f}] under {p}", p.expectation(f, variable), p)


def _defined(
    name: str, definition: sp.Expr, *laws: Distribution, rule: str = "Start from the definition."
) -> Derivation:
    where = undecided(condition for law in laws for condition in law.where)
    return Derivation(name, definition, where, (Step(rule, definition),), definition)


def _concluded(start: Derivation, steps: Iterable[Step], rule: str, expr: sp.Expr) -> Derivation:
    return replace(start, expr=expr, steps=(*start.steps, *steps, Step(rule, expr)))


def _piecewise(cases: Iterable[Case], otherwise: Callable[[], sp.Expr]) -> sp.Expr:
    """`otherwise` is not formed if an earlier case always applies, since it may then have no value."""
    kept: list[Case] = []
    for value, condition in cases:
        if condition is sp.true:
            return sp.Piecewise(*kept, (value, True))
        kept += [] if condition is sp.false else [(value, condition)]
    rest = otherwise()
    return sp.Piecewise(*kept, *(rest.args if isinstance(rest, sp.Piecewise) else [(rest, True)]))


class _Inside:
    """Members of the given families inside their domains, and a variable on the first one's support."""

    def __init__(self, *given: Family, variable: sp.Symbol | None = None) -> None:
        self.stand_ins = StandIns()
        self.p, *self.others = map(self.stand_ins.member, given)
        self.x = variable_of(self.p)
        self.variable = variable or fresh_symbol("x", chain(*(member.free for member in given)))

    def expected(self, f: sp.Expr) -> Expected:
        return expected(f, self.p, self.x)

    def restored(self, expr: sp.Basic) -> sp.Basic:
        return self.stand_ins.restored(expr, {self.x: self.variable})

    def finished(self, start: Derivation, special: Iterable[Case], mean: Expected, failing: sp.Expr) -> Derivation:
        """The special cases, then `mean` where its moments exist, and `failing` where they do not."""
        steps: list[Step] = []

        def ordinary() -> sp.Expr:
            if (finite := self.restored(mean.finite)) is sp.false:
                steps.append(Step("A moment is missing: its order is outside the strip of the transform.", failing))
                return failing
            steps.extend(Step(step.rule, self.restored(step.expr)) for step in mean.steps)
            return _piecewise([(self.restored(mean.value), finite)], lambda: failing)

        expr = _piecewise(special, ordinary)
        return _concluded(start, steps, "Collect the terms, with the cases in which they do not apply.", expr)
