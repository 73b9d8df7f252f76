"""A formula at given sizes, as one in scalars: sums over entries, matrices and expectations are written out."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str

from closedform.families import Distribution, family
from closedform.families.values import evaluated
from closedform.formula import printing, tree
from closedform.formula.build import unevaluated
from closedform.formula.errors import InputError, Undecided
from closedform.formula.inert import MATRIX_OPERATIONS, Entries, Expectation
from closedform.formula.lowering import lower
from closedform.verify.checking import matrices
from closedform.verify.checking.binding import (
    bound,
    free,
    mapped,
    nested,
    nodes,
    outside,
    rebound,
    renamed,
    substituted,
)
from closedform.verify.checking.claim import SymbolicMatrix
from closedform.verify.checking.definitions import ENTRY
from closedform.verify.checking.matrices import Grid, Unsupported, Value

MOST_TERMS = 3000  # Written out, in all sums together.
LINEAR = (sp.Integral, sp.Derivative, sp.Limit, sp.Subs, sp.Sum)  # These act on each entry of a matrix.


class NeedsSize(Exception):
    """A length, an index or an order depends on a variable that has no value yet."""

    def __init__(self, name: str) -> None:
        self.name = name


class NoSuchEntry(Undecided):
    """An index lies outside a matrix."""


def unknown_calls(expr: sp.Basic) -> list[AppliedUndef]:
    """The calls of functions that are declared but not defined."""
    families = {part for node in nodes(expr) if isinstance(node, Expectation) for part in nodes(node.args[1])}
    calls = [node for node in nodes(expr) if isinstance(node, AppliedUndef) and node not in families]
    return [call for call in calls if call.func is not ENTRY and not matrices.is_matrix(call)]


class Unroller:
    """`trial` picks the concrete functions that stand in for declared ones."""

    def __init__(self, sizes: Mapping[str, int], declared: Mapping[str, SymbolicMatrix], trial: int = 0) -> None:
        self.sizes, self.declared, self.trial = sizes, declared, trial
        self.indices: set[int] = set()
        self.functions: dict[str, sp.Lambda] = {}
        self.implied: dict[sp.Basic, None] = {}  # What families and kinds of matrix require of their parameters.
        self.terms = 0
        self._done: dict[sp.Basic, Value] = {}

    def value(self, expr: sp.Basic) -> Value:
        if expr not in self._done:
            value = self._done[expr] = self._unrolled(expr)
            self.terms += math.prod(value.shape) if isinstance(value, Grid) else 0
        return self._done[expr]

    def scalar(self, expr: sp.Basic) -> Any:
        if isinstance(value := self.value(expr), Grid):
            raise Unsupported(f"{printing.text(expr)} is {value}, where only a number can be checked")
        return value

    def whole(self, expr: sp.Basic) -> int:
        node = lower(self.scalar(expr))
        if node.free:
            raise NeedsSize(min(node.free))
        if not tree.is_integer(node):
            raise Undecided(f"{printing.text(expr)} is not a whole number")
        return int(node.data)

    def _unrolled(self, expr: sp.Basic) -> Value:
        if isinstance(expr, sp.Symbol):
            return self._matrix(expr.name) if expr.name in self.declared else self._variable(expr.name)
        if isinstance(expr, sp.Indexed):
            return self._entry(expr.base.name, [self.whole(index) for index in expr.indices])
        if isinstance(expr, AppliedUndef):
            return self._called(expr)
        if isinstance(expr, Entries) or (isinstance(expr, sp.Sum | sp.Product) and self._needs_terms(expr)):
            return self._ranged(expr)
        if isinstance(expr, sp.Derivative):
            return self._derivative(expr)
        if bound(expr):
            return self._binder(expr)
        if isinstance(expr, sp.Add | sp.Mul | sp.Pow) and any(isinstance(self.value(a), Grid) for a in expr.args):
            return self._arithmetic(expr)
        return mapped(expr, self.scalar)

    def _variable(self, name: str) -> sp.Expr:
        return sp.Integer(self.sizes[name]) if name in self.sizes else sp.Symbol(name)

    def _entry(self, name: str, indices: list[int]) -> sp.Expr:
        if name in self.declared:
            return _picked(self.value(sp.Symbol(name)), indices, name)
        return self._named_entry(name, indices)

    def _named_entry(self, name: str, indices: list[int]) -> sp.Expr:
        self.indices.update(indices)
        return self._variable(f"{name}[{','.join(map(str, indices))}]")

    def _matrix(self, name: str) -> Value:
        matrix = self.declared[name]

        def entry(i: int, j: int) -> sp.Expr:
            indices = [i + 1] if matrix.kind == "vector" else [i + 1, j + 1]
            return self._named_entry(name, sorted(indices) if matrix.symmetric else indices)

        value = matrices.tabulated(self._length(matrix.height), self._length(matrix.width), entry)
        if matrix.kind == "positive definite":  # Sylvester's criterion.
            self.implied |= {unevaluated(sp.Gt, [minor, sp.S.Zero]): None for minor in matrices.leading_minors(value)}
        return value

    def _length(self, expr: sp.Basic) -> int:
        length = self.whole(expr)
        if length < 1:
            raise Undecided("a matrix would have no entries")
        return self._counted(length)

    def _counted(self, terms: int) -> int:
        self.terms += terms
        if self.terms > MOST_TERMS:
            raise Undecided(f"the sums and matrices have more than {MOST_TERMS} entries to write out")
        return terms

    def _called(self, call: AppliedUndef) -> Value:
        if call.func is MATRIX_OPERATIONS["matrix"]:
            return matrices.tabulated(len(call.args), len(call.args[0]), lambda i, j: self.scalar(call.args[i][j]))
        if call.func is MATRIX_OPERATIONS["eye"]:
            return matrices.diag(*[sp.S.One] * self._length(call.args[0]))
        if call.func is ENTRY:
            return _picked(self.value(call.args[0]), [self.whole(index) for index in call.args[1:]], "a matrix")
        if call.name in matrices.OPERATIONS:
            return matrices.OPERATIONS[call.name](*map(self.value, call.args))
        if not all(isinstance(arg, sp.Expr) for arg in call.args):
            raise Undecided(f"{call.name} has no definition")
        stand_in = _stand_in(len(call.args), self.trial, len(self.functions) + 1)
        variables, formula = self.functions.setdefault(call.name, stand_in).args
        if len(variables) != len(call.args):
            raise InputError(f"{call.name} is called with {len(variables)} and with {len(call.args)} arguments.")
        return substituted(formula, dict(zip(variables, map(self.scalar, call.args), strict=True)))

    def _needs_terms(self, total: sp.Basic) -> bool:
        """Whether the variable of a sum picks entries or sizes, so that the sum cannot stay a sum."""
        sized = [part for node in nodes(total.args[0]) for part in self._sizes_in(node)]
        return any(bound(total)[0] in free(part) for part in sized) or (
            isinstance(total, sp.Product) and isinstance(self.value(total.args[0]), Grid)
        )

    def _sizes_in(self, node: sp.Basic) -> tuple[sp.Basic, ...]:
        if isinstance(node, sp.Indexed) or node.func is ENTRY:
            return node.args[1:]
        if isinstance(node, sp.Derivative):
            return tuple(order for _, order in node.args[1:])
        if isinstance(node, sp.Pow) and any(matrices.is_matrix(part, self.declared) for part in nodes(node.base)):
            return (node.exp,)
        sets_length = isinstance(node, Entries) or (isinstance(node, sp.Sum | sp.Product) and self._needs_terms(node))
        return outside(node) if sets_length else ()

    def _ranged(self, expr: sp.Basic) -> Value:
        if {sp.oo, -sp.oo} & set(outside(expr)):
            raise Undecided("a sum over infinitely many entries cannot be sampled")
        low, high = map(self.whole, outside(expr))
        self._counted(max(high - low + 1, 0))
        terms = [self.value(substituted(expr.args[0], {bound(expr)[0]: sp.Integer(k)})) for k in range(low, high + 1)]
        if not isinstance(expr, Entries):
            return matrices.total(sp.S.Zero, *terms) if isinstance(expr, sp.Sum) else matrices.product(sp.S.One, *terms)
        if not terms:
            raise Undecided("a matrix would have no entries")
        columns = matrices.side_by_side(terms)
        return columns if isinstance(expr.args[0], Entries) else matrices.transpose(columns)

    def _derivative(self, derivative: sp.Derivative) -> Value:
        value = self.value(derivative.args[0])
        for variable, order in derivative.args[1:]:
            by, count = self.value(variable), sp.Integer(self.whole(order))
            if isinstance(by, Grid) and (
                isinstance(value, Grid) or count != 1 or self.declared[variable.name].symmetric
            ):
                raise Unsupported("only the first derivative of a number by a general matrix or vector is checked")
            if count < 0 or not isinstance(by, Grid | sp.Symbol):
                raise Undecided(f"the derivative by {printing.text(variable)} has no meaning at these sizes")
            value = _differentiated(value, by, count)
        return value

    def _binder(self, binder: sp.Basic) -> Value:
        variables = bound(binder)
        if any(variable.name in self.sizes or variable.name in self.declared for variable in variables):
            return self.value(renamed(binder))
        body = self.value(binder.args[0])
        if isinstance(binder, Expectation):
            law = self.law(binder.args[1][1])
            return matrices.entrywise(lambda entry: nested(law.expectation(entry, variables[0])), body)
        if isinstance(body, Grid) and not isinstance(binder, LINEAR):
            self.scalar(binder.args[0])
        limits = [self.scalar(limit) for limit in outside(binder)]
        return matrices.entrywise(lambda entry: rebound(binder, entry, list(variables), limits), body)

    def law(self, call: sp.Basic) -> Distribution:
        """The distribution that a call of a family stands for. Its parameters are then required to be valid."""
        distribution = self._distribution(call)
        self.implied |= dict.fromkeys(distribution.where)
        return distribution

    def _distribution(self, call: sp.Basic) -> Distribution:
        named = {arg[0].name: self._parameter(arg[1]) for arg in call.args if _is_keyword(arg)}
        return family(call.name)(*(self._parameter(arg) for arg in call.args if not _is_keyword(arg)), **named)

    def _parameter(self, expr: sp.Basic) -> Any:
        if isinstance(expr, sp.Tuple):
            return [self._distribution(e) if isinstance(e, AppliedUndef) else self.scalar(e) for e in expr.args]
        return evaluated(self.scalar(expr))

    def _arithmetic(self, expr: sp.Basic) -> Value:
        if not isinstance(expr, sp.Pow):
            return (matrices.total if isinstance(expr, sp.Add) else matrices.product)(*map(self.value, expr.args))
        exponent = self.scalar(expr.exp)
        return matrices.power(
            self.value(expr.base), exponent if exponent.is_Rational else sp.Integer(self.whole(expr.exp))
        )


def _is_keyword(arg: sp.Basic) -> bool:
    return isinstance(arg, sp.Tuple) and len(arg) == 2 and isinstance(arg[0], Str)


def _picked(matrix: Value, indices: list[int], name: str) -> sp.Expr:
    rows = matrices.grid(matrix).rows
    i, j = indices if len(indices) == 2 else (1, indices[0]) if len(rows) == 1 else (indices[0], 1)
    if len(indices) > 2 or not (1 <= i <= len(rows) and 1 <= j <= len(rows[0])):
        raise NoSuchEntry(f"{name} has no entry {indices} at these sizes")
    return rows[i - 1][j - 1]


def _differentiated(value: Value, by: Value, order: sp.Integer) -> Value:
    def derivative(entry: sp.Expr, variable: sp.Expr) -> sp.Expr:
        return unevaluated(sp.Derivative, [entry, sp.Tuple(variable, order)]) if order else entry

    if isinstance(by, Grid):
        return matrices.entrywise(lambda variable: derivative(value, variable), by)
    return matrices.entrywise(lambda entry: derivative(entry, by), value)


@lru_cache
def _stand_in(arity: int, trial: int, number: int) -> sp.Lambda:
    """A smooth positive function with no symmetry, different for each declared name."""
    variables = sp.symbols(f"t1:{arity + 1}") if arity != 1 else (sp.Symbol("t"),)
    mixed = sum(weight * variable for weight, variable in enumerate(variables, 1))
    return sp.Lambda(variables, sp.exp(number * mixed) if trial % 2 else mixed**2 + mixed + number)
