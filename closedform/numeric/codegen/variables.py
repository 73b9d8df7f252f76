"""The parts that a formula's names play: arguments, lengths of arrays, and free indices."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from closedform.formula.errors import InputError
from closedform.formula.names import free_names
from closedform.numeric.codegen.node import Argument

Place = tuple[Argument, int]  # An array, and the position of one of its indices.


@dataclass(frozen=True)
class Variables:
    """`lengths` and `indices` give, for each name, the axes that it measures or runs along."""

    arguments: tuple[Argument, ...]
    lengths: Mapping[str, tuple[Place, ...]]
    indices: Mapping[str, tuple[Place, ...]]


def array_of(entry: sp.Indexed) -> Argument:
    return Argument(entry.base.name, len(entry.indices))


def variables_of(formulas: Sequence[sp.Basic], args: Sequence[Any] | None) -> Variables:
    """In `Sum(x[i]*y[j], (i, 1, k))`, k is the length of x and j is a free index, unless `args` lists them."""
    survey = _Survey()
    for formula in formulas:
        survey.visit(formula, {})
    listed = None if args is None else tuple(survey.argument(arg) for arg in args)
    given = {argument.name for argument in listed or () if not argument.rank}
    lengths = {name: tuple(places) for name, places in survey.lengths.items() if name not in given}
    indices = {name: tuple(places) for name, places in survey.indices.items() if name not in given}
    if unclear := sorted(lengths.keys() & indices.keys()):
        raise InputError(f"{unclear[0]} could be an array's length or a free index. List it in `args`, as a number.")
    needed = survey.arrays | {Argument(name) for name in survey.scalars - {*lengths, *indices}}
    ordered = tuple(sorted(needed, key=lambda argument: (argument.name, argument.rank)))
    return Variables(ordered if listed is None else _complete(listed, ordered), lengths, indices)


def _complete(listed: tuple[Argument, ...], needed: tuple[Argument, ...]) -> tuple[Argument, ...]:
    if missing := [argument.name for argument in needed if argument not in listed]:
        raise InputError(f"The formula uses {', '.join(missing)}, which `args` does not list.")
    if repeated := [argument.name for argument in listed if listed.count(argument) > 1]:
        raise InputError(f"`args` lists {repeated[0]} twice.")
    return listed


class _Survey:
    def __init__(self) -> None:
        self.scalars: set[str] = set()
        self.arrays: set[Argument] = set()
        self.lengths: dict[str, dict[Place, None]] = {}
        self.indices: dict[str, dict[Place, None]] = {}

    def visit(self, expr: sp.Basic, bound: Mapping[str, str | None]) -> None:
        """`bound` maps each index of an enclosing sum to k if it runs from 1 to a name k."""
        if isinstance(expr, sp.Indexed):
            self._entry(expr, bound)
        elif isinstance(expr, sp.Sum | sp.Product):
            self._reduction(expr, dict(bound))
        elif isinstance(expr, ExprWithLimits | sp.Limit | sp.Subs):
            inner = {symbol.name: None for symbol in expr.atoms(sp.Symbol) if symbol.name not in free_names(expr)}
            self.visit(sp.Tuple(*expr.args), inner | {**bound})
        elif isinstance(expr, sp.Symbol | sp.Idx):
            self.scalars |= {expr.name} - bound.keys()
        else:
            for arg in expr.args:
                self.visit(arg, bound)

    def _reduction(self, expr: sp.Sum | sp.Product, bound: dict[str, str | None]) -> None:
        for index, low, high in reversed(expr.limits):
            self.visit(sp.Tuple(low, high), bound)
            whole = low == 1 and isinstance(high, sp.Symbol) and high.name not in bound
            bound[index.name] = high.name if whole else None
        self.visit(expr.function, bound)

    def _entry(self, entry: sp.Indexed, bound: Mapping[str, str | None]) -> None:
        array = array_of(entry)
        if any(other.name == array.name and other != array for other in self.arrays):
            raise InputError(f"{array.name} is written with different numbers of indices.")
        self.arrays.add(array)
        for name, place in places_of(entry):
            if name not in bound:
                self.indices.setdefault(name, {})[place] = None
            elif length := bound[name]:
                self.lengths.setdefault(length, {})[place] = None
        self.visit(sp.Tuple(*entry.indices), bound)

    def argument(self, arg: Any) -> Argument:
        """A bare name means the scalar if there is one. `"n[]"` or an `IndexedBase` always means the array."""
        if not isinstance(arg, str | sp.Symbol | sp.IndexedBase | sp.Indexed):
            raise InputError(f"`args` must list names, not {arg!r}.")
        name, bracket, _ = (arg if isinstance(arg, str) else arg.name).partition("[")
        if name in self.scalars and not bracket and not isinstance(arg, sp.IndexedBase):
            return Argument(name)
        return next((array for array in self.arrays if array.name == name), Argument(name))


def places_of(entry: sp.Indexed) -> Iterator[tuple[str, Place]]:
    """The indices of an entry that are plain names, each with its axis."""
    for position, index in enumerate(entry.indices):
        if isinstance(index, sp.Symbol | sp.Idx):
            yield index.name, (array_of(entry), position)
