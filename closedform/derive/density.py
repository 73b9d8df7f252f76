"""A user's own density, continuous or discrete."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from closedform.derive.assumed import Assumed
from closedform.derive.derivation import Derivation, Step
from closedform.derive.inputs import in_time
from closedform.derive.integration import Span
from closedform.derive.integration.regularity import as_positive_factors
from closedform.derive.integration.span import variable_from, with_cases
from closedform.derive.supports import read_support
from closedform.derive.totals import by_kernels, by_sympy, confirmed, converges_where, equation
from closedform.families import Member
from closedform.families.family import X, undecided
from closedform.families.law import Domain, Law
from closedform.families.values import evaluated, fresh_symbol, substituted
from closedform.formula.build import replaced, unevaluated
from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS
from closedform.formula.reading import Where, read


class Density(Member, listed=False):
    """The law with a density proportional to `formula` on `support`. Its other names are parameters.

    `support` is a pair of ends, a SymPy interval or range, or conditions such as "x > 0". The law is discrete if the
    variable is declared an integer in `where`. The formula is divided by its integral, which `normaliser` derives,
    and the condition for that to converge joins `where`.

    >>> own = Density("x**(a - 1)*exp(-x**2)", "x", (0, "oo"))
    >>> own.normaliser.expr, own.where
    (gamma(a/2)/2, (a > 0,))
    """

    def __init__(
        self,
        formula: Any,
        variable: Any = "x",
        support: Any = None,
        where: Where = (),
        *,
        discrete: bool = False,
        seconds: float = DEFAULT_SECONDS,
    ) -> None:
        written, name = read(formula, where), read(variable)
        if not isinstance(written, sp.Expr) or not isinstance(name, sp.Symbol):
            raise InputError(f"A Density takes a formula and the name of its variable, not {formula} and {variable}.")
        self.variable = sp.Symbol(name.name)
        low, high, whole, conditions = read_support(support, where, self.variable)
        self.discrete = discrete or whole
        given = _Given(written, self.variable, low, high, self.discrete, conditions)
        found = in_time(seconds, f"Normalising {formula}", _normalised, given)
        self.normaliser, self._density, self._support, self._facts, self.factorises = found
        self._names = tuple(self._facts)
        self.parameters = {symbol.name: symbol for symbol in self._names}

    def placeholders(self) -> tuple[sp.Symbol, ...]:
        return self._names

    def law(self) -> Law:
        relations = tuple(entry for entry in self.normaliser.where if not isinstance(entry, sp.Contains))
        return Law(self._support, replaced(self._density, {self.variable: X}), requires=relations)

    @property
    def arguments(self) -> tuple[tuple[sp.Expr, Domain], ...]:
        domains = (Domain("as its conditions say", facts) for facts in self._facts.values())
        return tuple(zip(self.parameters.values(), domains, strict=True))

    def __hash__(self) -> int:
        return hash((self._density, self._support))

    def __repr__(self) -> str:
        low, high = self.support
        return f"Density({self.density(self.variable)}, {self.variable}, ({low}, {high}){', discrete' * self.discrete})"


@dataclass(frozen=True)
class _Given:
    formula: sp.Expr
    variable: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    discrete: bool
    where: tuple[sp.Basic, ...]


class _Assumed(Assumed):
    """The formula and its range, in symbols that carry what plainly follows from the conditions."""

    def __init__(self, given: _Given, where: tuple[sp.Basic, ...]) -> None:
        super().__init__(where)
        names = sp.Tuple(given.formula, given.low, given.high, *where).free_symbols - {given.variable}
        self.variable, self.symbols = given.variable, {name: self(name) for name in sorted(names, key=str)}
        self.span = Span(variable_from(self(given.low), discrete=given.discrete), self(given.low), self(given.high))
        self.f = with_cases(substituted(given.formula, self.symbols | {given.variable: self.span.x}), self.span.x)

    def plain(self, expr: sp.Basic) -> sp.Basic:
        return super().plain(substituted(expr, {self.span.x: self.variable}))


Normalised = tuple[Derivation, sp.Expr, tuple[sp.Expr, sp.Expr], dict[sp.Symbol, dict[str, bool]], bool]


def _normalised(given: _Given) -> Normalised:
    given = _evaluated(given)
    assumed = _Assumed(given, given.where)
    converges = converges_where(assumed.f, assumed.span, assumed.facts)
    if converges is sp.false:
        raise InputError(f"{given.formula} is no density: its {'sum' if given.discrete else 'integral'} diverges.")
    if converges is not None:
        assumed = _Assumed(given, undecided([*given.where, *sp.And.make_args(assumed.plain(converges))]))
    kernel = as_positive_factors(assumed.f, assumed.span, assumed.facts)
    if kernel is None:
        _require_nonnegative(given, assumed.where)
    normaliser = _normaliser(given, assumed, known=converges is not None)
    density = (given.formula if kernel is None else assumed.plain(kernel)) / normaliser.expr
    facts = {name: _facts(symbol) for name, symbol in assumed.symbols.items()}
    return normaliser, density, (given.low, given.high), facts, kernel is not None


def _evaluated(given: _Given) -> _Given:
    """With plain symbols, since a name is one variable whatever its assumptions, which become conditions."""
    parts = sp.Tuple(given.formula, given.low, given.high, *given.where)
    if parts.has(sp.Indexed, sp.core.function.AppliedUndef):
        raise InputError("The formula of a Density cannot hold an indexed variable or an unknown function.")
    plain = {symbol: sp.Symbol(symbol.name) for symbol in parts.free_symbols}
    formula, low, high, *where = (evaluated(replaced(part, plain)) for part in parts)
    where += [c for symbol, name in plain.items() if name != given.variable for c in _implied(symbol, name)]
    where = _concerning(where, sp.Tuple(formula, low, high).free_symbols - {given.variable})
    ordered = sp.true if low.is_infinite or high.is_infinite else (sp.Le if given.discrete else sp.Lt)(low, high)
    if ordered is sp.false or low == sp.oo or high == -sp.oo or sp.false in where:
        raise InputError(f"The support from {low} to {high} is empty, or the conditions never hold.")
    ends = [sp.Contains(end, sp.S.Integers) for end in (low, high) if given.discrete and not end.is_infinite]
    if sp.false in ends:
        raise InputError(f"The ends of a discrete support are integers, not {low} and {high}.")
    return _Given(formula, given.variable, low, high, given.discrete, undecided([*where, ordered, *ends]))


def _concerning(where: list[sp.Basic], names: set[sp.Symbol]) -> list[sp.Basic]:
    """One list of conditions can serve several laws. Of those on other names, only the signs that follow are kept."""
    own = [condition for condition in where if condition.free_symbols <= names]
    if len(own) == len(where) or sp.false in where:
        return own
    known, alone = Assumed(where), Assumed(own)
    return own + [
        c for name in sorted(names, key=str) if known(name) != alone(name) for c in _implied(known(name), name)
    ]


def _implied(symbol: sp.Symbol, name: sp.Symbol) -> list[sp.Basic]:
    sign = [name > 0] if symbol.is_positive else [name >= 0] if symbol.is_nonnegative else []
    return (
        sign
        + ([name < 0] if symbol.is_negative else [])
        + ([sp.Contains(name, sp.S.Integers)] if symbol.is_integer else [])
    )


def _facts(symbol: sp.Symbol) -> dict[str, bool]:
    return {
        fact: True
        for fact in ("real", "integer", "positive", "negative", "nonnegative")
        if symbol.assumptions0.get(fact)
    }


def _require_nonnegative(given: _Given, where: tuple[sp.Basic, ...]) -> None:
    x, strict = given.variable, not given.discrete
    ends = [(sp.Gt if strict else sp.Ge)(x, given.low)] * (given.low != -sp.oo)
    ends += [(sp.Lt if strict else sp.Le)(x, given.high)] * (given.high != sp.oo)
    inside = (*where, *ends, *[sp.Contains(x, sp.S.Integers)] * given.discrete)
    if not confirmed(unevaluated(sp.Ge, [given.formula, sp.S.Zero]), inside):
        raise InputError(
            f"{given.formula} is negative or has no value somewhere on its support, or that cannot be ruled out."
            " Give the conditions on its parameters in `where`."
        )


def _normaliser(given: _Given, assumed: _Assumed, known: bool) -> Derivation:
    t = fresh_symbol("t", [given.formula, given.low, given.high, given.variable])
    head = sp.Sum if given.discrete else sp.Integral
    total = unevaluated(head, [replaced(given.formula, {given.variable: t}), sp.Tuple(t, given.low, given.high)])
    start = Derivation(f"Normaliser of {given.formula}", total, assumed.where, (Step("The total mass.", total),), total)
    if known and (value := by_kernels(assumed.f, assumed.span, assumed.facts)) is not None:
        return _nonzero(start.concluded([], "Recognise the kernel, whose integral is known.", assumed.plain(value)))
    candidate = by_sympy(assumed.f, assumed.span)
    for value, source in ((candidate, "SymPy's integrator gives"), (sp.S.One, "A density that is normalised has")):
        if value is not None and confirmed(equation(total, plain := assumed.plain(value)), assumed.where):
            return _nonzero(start.concluded([], f"{source} this value, and quadrature confirms it.", plain))
    if not (known or confirmed(unevaluated(sp.Lt, [total, sp.oo]), assumed.where)):
        raise InputError(f"It cannot be shown that {total} is finite. Give the conditions for that in `where`.")
    return start.concluded([], "No closed form was found.", total)


def _nonzero(normaliser: Derivation) -> Derivation:
    if normaliser.expr == 0:
        raise InputError("The formula of a Density is zero throughout its support.")
    return normaliser
