"""Entropies and divergences within a multivariate family."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from random import Random
from typing import Any

import sympy as sp

from closedform.derive.cases import piecewise
from closedform.derive.derivation import Claim, Derivation, Step
from closedform.derive.integration import NoRule
from closedform.derive.linearity import expected
from closedform.derive.multivariate_checks import P, Q, over_all, written_out
from closedform.derive.tidy import tidy
from closedform.families import Family, arrays
from closedform.families.family import nearest, undecided
from closedform.families.law import REAL
from closedform.families.multivariate import Categorical, Multivariate
from closedform.families.values import exact, fresh_symbol, substituted
from closedform.formula.build import replaced, unevaluated
from closedform.formula.errors import InputError

CHECKED_DIMENSIONS = (2, 3)  # A symbolic dimension is checked at these.
POINTS, DRAWS = 2, 200  # For each dimension: the points at which densities are integrated, and the tries to find them.
Values = dict[str, sp.Basic]


@dataclass(frozen=True, repr=False)
class MultivariateDerivation(Derivation):
    """Named matrices are SymPy's `MatrixSymbol`s, and named vectors those or `IndexedBase`s counted from 1."""

    definition: sp.Expr = sp.nan
    laws: tuple[Multivariate, ...] = ()
    by_density: sp.Expr | None = None  # The definition in p(x) and q(x), if `definition` is in laws of one variable.

    @property
    def dimension(self) -> sp.Expr:
        return self.laws[0].dimension

    @property
    def closed(self) -> bool:
        """Every sum runs over the dimensions."""
        return not self.expr.has(sp.Integral)

    def at(self, **values: Any) -> sp.Expr:
        """The result with numbers, lists or lists of lists for the named parameters. They give the dimension too."""
        given = {name: _value(name, value) for name, value in values.items()}
        sizes = {value.rows for value in given.values() if isinstance(value, sp.MatrixBase)}
        if len(sizes | ({self.dimension} if self.dimension.is_Integer else set())) > 1:
            raise InputError("The vectors and matrices must all have the dimension of the distribution.")
        known = sorted(
            {str(name) for law in self.laws for name in law.free}
            | {str(s) for s in self.expr.free_symbols if s.is_Symbol}
        )
        if unknown := sorted(given.keys() - set(known)):
            raise InputError(f"{self.name} has no parameter {unknown[0]!r}. {nearest(unknown[0], known)}")
        filling = {str(self.dimension): sp.Integer(size) for size in sizes} | given
        self._members(filling)
        return _filled(self.expr, filling)

    def _members(self, values: Values) -> list[Multivariate]:
        """The laws with the values in place, which refuse values outside their domains."""
        dimension = _filled(self.dimension, values)
        return [type(p)(*(_filled(v, values) for v in p.parameters.values()), dimension=dimension) for p in self.laws]

    def claims(self) -> list[Claim]:
        """At a few dimensions, with arbitrary entries for the named matrices, as far as quadrature reaches."""
        claims = []
        for size in [self.dimension] if self.dimension.is_Integer else CHECKED_DIMENSIONS:
            values = _arbitrary(self.laws, int(size)) | {str(self.dimension): sp.Integer(size)}
            general = self.definition if self.by_density is None else self.by_density
            found = self._of_density(general, values) if general.has(P) else []
            claims += found if found or self.definition.has(P) else [self._at(self.definition, values)]
        return claims

    def _at(self, definition: sp.Expr, values: Values) -> Claim:
        where = undecided(_filled(entry, values) for entry in self.where if not isinstance(entry, str))
        return _filled(definition, values), _filled(self.expr, values), where

    def _of_density(self, definition: sp.Expr, values: Values) -> list[Claim]:
        """At a few arbitrary points, since the integrals are written out anew for each."""
        claims: list[Claim] = []
        for point in islice(self._points(definition, values), POINTS):
            with suppress(NoRule):
                members, (general, value, _) = self._members(point), self._at(definition, point)
                totals = {total: written_out(total, members) for total in general.atoms(sp.Integral) if total.has(P)}
                claims.append((replaced(general, totals), value, ()))
        return claims

    def _points(self, definition: sp.Expr, values: Values) -> Iterator[Values]:
        """Values for the other names that meet the conditions."""
        rng, size = Random(0), values[str(self.dimension)]
        names = {str(name) for name in definition.free_symbols.union(*(law.free for law in self.laws)) - P.free_symbols}
        vectors = {str(v) for law in self.laws for name, v in law.parameters.items() if law.ranks[name] == 1}
        for _ in range(DRAWS if names - values.keys() else 1):
            point = {name: _drawn(rng, size if name in vectors else None) for name in sorted(names)} | values
            if not any(_filled(entry, point) is sp.false for entry in self.where if not isinstance(entry, str)):
                yield point


def _drawn(rng: Random, size: int | None) -> sp.Basic:
    """A positive number, or a column of them."""
    if size is not None:
        return sp.ImmutableMatrix([_drawn(rng, None) for _ in range(size)])
    return sp.Rational(round(10 * 2 ** rng.uniform(-2, 4)), 11)


def _value(name: str, given: Any) -> sp.Basic:
    given = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(given, list | tuple):
        return exact(given, name)
    return arrays.given_array(given, name, square=all(isinstance(row, list | tuple) and len(row) > 1 for row in given))


def _arbitrary(laws: tuple[Multivariate, ...], size: int) -> Values:
    rng, values = Random(size), {}
    named = ((v.name, p.ranks[name], p) for p in laws for name, v in p.parameters.items() if v.is_Symbol)
    for name, rank, law in named:
        entries = sp.ImmutableMatrix(size, size, lambda *_: sp.Rational(rng.randint(-20, 20), 10))
        if rank == 2 or (rank == 1 and law.entries is REAL):
            values[name] = entries[:, 0] if rank == 1 else entries * entries.T + sp.eye(size)
    return values


def _filled(expr: sp.Basic, values: Values) -> sp.Basic:
    """With the values in place, matrix algebra carried out and sums of a known length written out."""
    if isinstance(expr, sp.Symbol | sp.MatrixSymbol):
        return values.get(expr.name, expr)
    if expr in (P, Q):
        return expr
    if isinstance(expr, sp.Indexed):
        index = _filled(expr.indices[0], values)
        return arrays.entry(values.get(expr.base.name, expr.base.label) if index.is_Integer else expr.base.label, index)
    if isinstance(expr, sp.Sum) and (count := _filled(expr.limits[0][2], values)).is_Integer:
        return arrays.total(lambda i: _filled(expr.function, values | {str(expr.limits[0][0]): i}), count)
    if isinstance(expr, sp.Piecewise):
        return piecewise(
            ((_filled(v, values), _filled(c, values)) for v, c in expr.args[:-1]),
            lambda: _filled(expr.args[-1].expr, values),
        )
    if not expr.args or isinstance(expr, sp.MatrixBase):
        return expr.applyfunc(lambda entry: _filled(entry, values)) if expr.args else expr
    args = [_filled(arg, values) for arg in expr.args]
    if isinstance(expr, sp.Integral):
        return unevaluated(sp.Integral, args)
    of_matrices = any(isinstance(arg, sp.MatrixBase) for arg in args)
    return expr.func(*args).doit() if of_matrices else substituted(expr, dict(zip(expr.args, args, strict=True)))


def _closed_mean(f: Callable[[sp.Expr], sp.Expr], kind: type[Family], *values: Any) -> sp.Expr:
    stand_ins, mean = _generic_mean(f(sp.Symbol("x")), kind)
    return substituted(mean, dict(zip(stand_ins, map(sp.S, values), strict=True)))


@cache
def _generic_mean(f: sp.Expr, kind: type[Family]) -> tuple[list[sp.Dummy], sp.Expr]:
    stand_ins = [sp.Dummy(**domain.interior) for domain in kind.domains.values()]
    member = kind(*stand_ins)
    x = sp.Dummy(**{"positive" if member.support[0] == 0 else "real": True})
    return stand_ins, expected(f.xreplace({sp.Symbol("x"): x}), member, x).value


def _integral_mean(f: Callable[[sp.Expr], sp.Expr], kind: type[Family], *values: Any) -> sp.Expr:
    stand_ins, x = [sp.Dummy() for _ in values], fresh_symbol("x", map(sp.S, values))
    return replaced(kind(*stand_ins).expectation(f(x), x), dict(zip(stand_ins, map(sp.S, values), strict=True)))


def entropy(p: Multivariate) -> Derivation:
    definition, value = (-p.mean_log_density(p, mean) for mean in (_integral_mean, _closed_mean))
    return _derivation(f"H({p})", over_all(P * sp.log(1 / P)), definition, value, p)


def kl(p: Multivariate, q: Any) -> Derivation:
    p, q = _matched(p, q)
    definition, value = (p.mean_log_ratio(q, mean) for mean in (_integral_mean, _closed_mean))
    return _derivation(f"KL({p}, {q})", over_all(P * sp.log(P / Q)), definition, value, p, q)


def jeffreys(p: Multivariate, q: Any) -> Derivation:
    p, q = _matched(p, q)
    definition, value = (p.mean_log_ratio(q, m) + q.mean_log_ratio(p, m) for m in (_integral_mean, _closed_mean))
    by_density = unevaluated(sp.Add, [over_all(P * sp.log(P / Q)), over_all(Q * sp.log(Q / P))])
    return _derivation(f"J({p}, {q})", by_density, definition, value, p, q)


def log_affinity(p: Multivariate, q: Any, order: sp.Expr) -> Derivation:
    p, q = _matched(p, q)
    value, positive = p.log_affinity(q, order)
    finite = sp.true if order.is_number and order <= 1 else sp.And(*(_is_positive(part, order) for part in positive))
    expr = piecewise([(_collected(value), finite)] if finite is not sp.false else [], lambda: sp.oo)
    step = Step("A product of powers of two members' densities is a multiple of a third, whose mass is known.", expr)
    definition = value if isinstance(p, Categorical) else unevaluated(sp.log, [over_all(P**order * Q ** (1 - order))])
    return MultivariateDerivation(f"log affinity({p}, {q})", expr, _where(p, q), (step,), definition, (p, q))


def _is_positive(part: sp.Basic, order: sp.Expr) -> sp.Basic:
    if part.has(sp.MatrixSymbol, arrays.INDEX):
        raise InputError(
            f"At order {order} the divergence may be infinite, and to say where needs parameters that are written out."
        )
    return sp.And(*arrays.definiteness(part)) if isinstance(part, sp.MatrixBase) else part > 0


def _matched(p: Multivariate, q: Any) -> tuple[Multivariate, Multivariate]:
    """A symbolic dimension gives way to the other's."""
    if type(q) is not type(p):
        raise InputError(f"{p} can be compared only with another {type(p).__name__}, not with {q!r}.")
    if p.dimension.is_Integer and q.dimension.is_Integer and p.dimension != q.dimension:
        raise InputError(f"The dimensions differ: {p.dimension} and {q.dimension}.")
    dimension = q.dimension if q.dimension.is_Integer else p.dimension
    return p.resized(dimension), q.resized(dimension)


def _where(*laws: Multivariate) -> tuple[sp.Basic | str, ...]:
    return undecided(condition for law in laws for condition in law.where)


def _derivation(name: str, by_density: sp.Expr, definition: sp.Expr, value: sp.Expr, *laws: Multivariate) -> Derivation:
    result = _collected(value)
    steps = (
        Step("A log density is linear in a few statistics, each a function of one variable of known law.", definition),
        Step("Take those expectations from the families' transforms.", value),
        Step("Collect the terms.", result),
    )
    second = None if isinstance(laws[0], Categorical) else by_density
    return MultivariateDerivation(name, result, _where(*laws), steps, definition, laws, second)


def _collected(expr: sp.Expr) -> sp.Expr:
    """Tidy, with the sums over the dimensions joined where their weights are numbers."""
    expr = expr.replace(sp.Sum, _without_constant_terms)
    opaque = sorted(
        expr.atoms(sp.Sum, sp.Trace, sp.Determinant, arrays.MatrixElement, sp.Piecewise), key=sp.default_sort_key
    )
    masks = {part: sp.Function("mask")(number) for number, part in enumerate(opaque)}
    tidied = tidy(expr.xreplace(masks)).xreplace({mask: part for part, mask in masks.items()})
    summands, others = defaultdict(list), []
    for term in sp.Add.make_args(tidied):
        weight, rest = term.as_coeff_Mul()
        if isinstance(rest, sp.Sum):
            summands[rest.limits, rest.function.has(sp.loggamma)].append(weight * rest.function)
        else:
            others.append(term)
    return sp.Add(*others, *(sp.Sum(_joined(terms), *limits) for (limits, _), terms in summands.items()))


def _without_constant_terms(term: sp.Expr, limits: sp.Tuple) -> sp.Expr:
    constant, varying = term.as_independent(limits[0], as_Add=True)
    return constant * limits[2] + sp.Sum(varying, limits)


def _joined(terms: list[sp.Expr]) -> sp.Expr:
    return min(total := sp.Add(*terms), sp.factor_terms(total), key=sp.count_ops) if len(terms) > 1 else terms[0]
