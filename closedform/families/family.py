"""Distributions, the families that they belong to, and the registry of families by name."""

import difflib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from copy import copy
from functools import cache
from typing import Any, ClassVar, Self

import sympy as sp

from closedform.families.law import Domain, Law
from closedform.families.values import exact, fresh_symbol, remembered, substituted
from closedform.formula.build import replaced, unevaluated
from closedform.formula.errors import InputError

X = sp.Dummy("x", real=True)
S = sp.Dummy("s", real=True)

FAMILIES: dict[str, type["Distribution"]] = {}


def family(name: str) -> type["Distribution"]:
    """The family of that name, in any case and with or without `_`, `-` or spaces.

    >>> family("negative_binomial").__name__
    'NegativeBinomial'
    >>> family("Poison")
    Traceback (most recent call last):
    closedform.formula.errors.InputError: There is no family called 'Poison'. Did you mean Poisson?
    """
    return named(name, FAMILIES)


def named(name: str, families: Mapping[str, Any]) -> Any:
    spelled = "".join(filter(str.isalnum, name.lower()))
    for known, found in families.items():
        if known.lower() == spelled:
            return found
    raise InputError(f"There is no family called {name!r}. {nearest(name, families)}")


def nearest(name: str, known: Iterable[str]) -> str:
    names = {candidate.lower(): candidate for candidate in known}
    close = [names[match] for match in difflib.get_close_matches(name.lower(), names, cutoff=0.7)]
    close = close or [full for lower, full in names.items() if len(name) > 1 and name.lower() in lower]
    return f"Did you mean {' or '.join(close)}?" if close else f"Choose from {', '.join(names.values())}."


class Distribution(ABC):
    """A distribution on the real line or the integers. Its formulas hold for x in the support."""

    discrete: bool = False

    def __init_subclass__(cls, listed: bool = True) -> None:
        if listed:
            FAMILIES[cls.__name__] = cls

    @property
    @abstractmethod
    def arguments(self) -> tuple[tuple[sp.Expr, Domain], ...]:
        """The value and domain of each parameter, in order."""

    @property
    @abstractmethod
    def support(self) -> tuple[sp.Expr, sp.Expr]:
        """The least and greatest value, either of which may be infinite."""

    @abstractmethod
    def density(self, x: sp.Expr | int) -> sp.Expr:
        """The density at x, or the mass if the distribution is discrete."""

    @abstractmethod
    def cdf(self, x: sp.Expr | int) -> sp.Expr | None:
        """P(X <= x), or None if it has no closed form. For a discrete distribution x is an integer."""

    @abstractmethod
    def survival(self, x: sp.Expr | int) -> sp.Expr | None:
        """P(X > x), in a form that does not cancel in the upper tail."""

    @property
    def relations(self) -> tuple[sp.Basic, ...]:
        """The inequalities that the parameters must satisfy."""
        return undecided(r for value, domain in self.arguments for r in domain.relations(value))

    @property
    def where(self) -> tuple[sp.Basic, ...]:
        """All conditions on the parameters: `relations`, and `Contains(n, Integers)` for an integer."""
        integers = (sp.Contains(value, sp.S.Integers) for value, domain in self.arguments if domain.integer)
        return self.relations + undecided(integers)

    @property
    def free(self) -> tuple[sp.Symbol, ...]:
        """The symbols in the parameters, in the parameters' order: what a fit estimates."""
        return tuple(dict.fromkeys(s for value, _ in self.arguments for s in sorted(value.free_symbols, key=str)))

    def expectation(self, f: sp.Expr, x: sp.Symbol) -> sp.Expr:
        """E[f(X)] as an unevaluated integral or sum. `f` is a formula in `x`, and is left as written."""
        bound = fresh_symbol(x.name, [f, *self.free]) if x.name in map(str, self.free) else x
        return self.total(unevaluated(sp.Mul, [replaced(f, {x: bound}), self.density(bound)]), bound)

    def total(self, integrand: sp.Expr, x: sp.Symbol) -> sp.Expr:
        """The integral or sum of `integrand` over the support, unevaluated."""
        return unevaluated(sp.Sum if self.discrete else sp.Integral, [integrand, sp.Tuple(x, *self.support)])

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((type(self), self.arguments))


class Member(Distribution, listed=False):
    """A distribution that is given by a `Law` and values for its parameters."""

    parameters: dict[str, sp.Expr]
    factorises = True  # The density is a product of factors that are positive inside the support.

    @abstractmethod
    def placeholders(self) -> tuple[sp.Symbol, ...]:
        """The symbols that stand for the parameters in `law`."""

    @abstractmethod
    def law(self) -> Law:
        """The facts in `X`, `S` and the placeholders. `fill` puts this member's values into one."""

    def with_values(self, values: Iterable[sp.Expr]) -> Self:
        """The member with other values, which the caller knows to be allowed."""
        other = copy(self)
        other.parameters = dict(zip(self.parameters, values, strict=True))
        return other

    def fill(self, fact: sp.Basic | int, x: sp.Expr | int = X) -> sp.Basic:
        values = *self.parameters.values(), exact(x, "The variable")
        return _filled(sp.sympify(fact, strict=True), (*self.placeholders(), X), values)

    @property
    def relations(self) -> tuple[sp.Basic, ...]:
        return super().relations + undecided(map(self.fill, self.law().requires))

    @property
    def support(self) -> tuple[sp.Expr, sp.Expr]:
        low, high = self.law().support
        return self.fill(low), self.fill(high)

    def point_masses(self, in_terms_of: "Member | None" = None) -> list[tuple[sp.Expr, sp.Basic]]:
        """Each point that can hold all the mass, with the condition on the parameters under which it does."""
        cases = [(point, sp.Eq(self.fill(name), value)) for name, value, point in self.law().point_masses]
        return [((in_terms_of or self).fill(point), holds) for point, holds in cases if holds is not sp.false]

    def density(self, x: sp.Expr | int) -> sp.Expr:
        return self.fill(self.law().density, x)

    def cdf(self, x: sp.Expr | int) -> sp.Expr | None:
        return self._tail(self.law().cdf, self.law().survival, x)

    def survival(self, x: sp.Expr | int) -> sp.Expr | None:
        return self._tail(self.law().survival, self.law().cdf, x)

    def _tail(self, tail: sp.Expr | None, other: sp.Expr | None, x: sp.Expr | int) -> sp.Expr | None:
        if tail is not None:
            return self.fill(tail, x)
        return None if other is None else 1 - self.fill(other, x)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value}' for name, value in self.parameters.items())})"


class Family(Member, listed=False):
    """A named family. A subclass gives `domains` and `facts`; an instance has values for the parameters.

    A parameter is a number, a name or a formula. One that is left out is a free symbol of its own name.
    """

    domains: ClassVar[dict[str, Domain]]
    defaults: ClassVar[dict[str, int]] = {}
    facts: ClassVar[Callable[..., Law]]  # Of x, s and the parameters.

    def __init__(self, *values: Any, **named: Any) -> None:
        given = (
            {name: sp.Symbol(name) for name in self.domains}
            | self.defaults
            | by_name(self.signature(), self.domains, values, named)
        )
        self.parameters = {name: self._checked(name, value) for name, value in given.items()}
        for relation in self.law().requires:
            if self.fill(relation) is sp.false:
                raise InputError(f"{self} needs {str(relation).replace('_', '')}.")

    def _checked(self, name: str, given: Any) -> sp.Expr:
        place, domain = f"In {self.signature()}, {name}", self.domains[name]
        return admitted(exact(given, place), domain, place)

    @classmethod
    def signature(cls) -> str:
        """The parameterisation, such as `Gamma(shape, rate)`."""
        return f"{cls.__name__}({', '.join(cls.domains)})"

    @classmethod
    def placeholders(cls) -> tuple[sp.Dummy, ...]:
        return _generic(cls)[0]

    @classmethod
    def law(cls) -> Law:
        return _generic(cls)[1]

    @property
    def arguments(self) -> tuple[tuple[sp.Expr, Domain], ...]:
        return tuple(zip(self.parameters.values(), self.domains.values(), strict=True))


@remembered
def _filled(fact: sp.Basic, names: tuple[sp.Symbol, ...], values: tuple[sp.Expr, ...]) -> sp.Basic:
    return substituted(fact, dict(zip(names, values, strict=True)))


@cache
def _generic(kind: type[Family]) -> tuple[tuple[sp.Dummy, ...], Law]:
    # Only "real" is assumed, so that nothing is simplified in a way that fails at a boundary value.
    placeholders = tuple(sp.Dummy(name, real=True) for name in kind.domains)
    return placeholders, kind.facts(X, S, *placeholders)


def by_name(signature: str, names: Collection[str], values: tuple[Any, ...], given: dict[str, Any]) -> dict[str, Any]:
    """The parameters that were given, by position or by name."""
    if len(values) > len(names):
        raise InputError(f"{signature} was given {len(values)} parameters.")
    positional = dict(zip(names, values, strict=False))
    for name in given:
        if name not in names:
            raise InputError(f"{signature} has no parameter {name!r}. {nearest(name, names)}")
        if name in positional:
            raise InputError(f"{signature} was given {name} twice.")
    return positional | given


@remembered  # A fit builds its model anew each time, and SymPy is slow to compare.
def admitted(value: sp.Expr, domain: Domain, place: str) -> sp.Expr:
    """`value`, unless it is plainly outside the domain."""
    unreal = value.is_real is False or value.has(sp.nan, sp.zoo)
    if unreal or (domain.integer and value.is_integer is False) or sp.false in domain.relations(value):
        raise InputError(f"{place} must be {domain.description}, not {value}.")
    return value


def undecided(conditions: Iterable[sp.Basic]) -> tuple[sp.Basic, ...]:
    """The conditions that are not plainly true, once each."""
    return tuple(dict.fromkeys(condition for condition in conditions if condition is not sp.true))
