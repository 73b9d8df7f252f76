"""A claim as read: its steps, its conditions and what its names stand for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from closedform.formula import printing
from closedform.formula.build import unevaluated
from closedform.formula.conditions import read_conditions
from closedform.formula.errors import InputError
from closedform.formula.reading import Where, read
from closedform.formula.reading.declarations import listed
from closedform.verify.checking.assumptions import assumed, plain
from closedform.verify.checking.binding import nested, nodes
from closedform.verify.checking.definitions import Definition, Expander, Key, declarations, read_definitions

ANY_SIZE = sp.Symbol("size")  # Matrices declared without a size share this one.
_MATRIX = re.compile(r"\s*(\S+(?:\s*,\s*\S+)*)\s+(matrix|vector|symmetric|positive definite)\s*(?:\((.*)\))?\s*")


@dataclass(frozen=True)
class SymbolicMatrix:
    kind: str
    height: sp.Expr
    width: sp.Expr

    @property
    def symmetric(self) -> bool:
        return self.kind in ("symmetric", "positive definite")


@dataclass(frozen=True, eq=False)
class Claim:
    """`steps` and `relations` are as written, and `written_out` gives their meaning."""

    steps: tuple[Relational, ...]
    relations: tuple[sp.Basic, ...]
    integers: frozenset[str]
    complexes: frozenset[str]
    matrices: dict[str, SymbolicMatrix]
    definitions: dict[Key, Definition]

    @property
    def statement(self) -> sp.Basic:
        return self.steps[0] if len(self.steps) == 1 else sp.Tuple(*self.steps)

    def shown(self) -> dict[str, Any]:
        """The reading, as the fields of a verdict."""
        expander = Expander(self.definitions)
        expander.expanded(nested(self.statement))
        used = [definition.equation for definition in expander.used()]
        return {
            "reading": printing.text(self.statement),
            "latex": printing.latex(self.statement),
            "definitions": tuple(map(printing.text, used)),
            "definitions_latex": tuple(map(printing.latex, used)),
        }

    def written_out(self, expr: sp.Basic) -> sp.Basic:
        return self._expander.expanded(nested(expr))

    @cached_property
    def _expander(self) -> Expander:
        return Expander(self.definitions)

    def with_step(self, index: int, step: Relational) -> "Claim":
        return replace(self, steps=(*self.steps[:index], step, *self.steps[index + 1 :]))


def read_claim(claim: Any, where: Where = (), definitions: Where = ()) -> Claim:
    """Text or SymPy objects as a `Claim`. What SymPy's symbols assume becomes conditions."""
    notation, setting = _setting(listed(where), listed(definitions))
    steps = _steps(claim, notation)
    facts = assumed([*steps, *setting.relations, *(entry.body for entry in setting.definitions.values())])
    return replace(
        setting,
        steps=tuple(map(plain, steps)),
        relations=(*map(plain, setting.relations), *facts.relations),
        integers=setting.integers | facts.integers,
        complexes=setting.complexes | facts.complexes,
        definitions={key: Definition(plain(entry.equation)) for key, entry in setting.definitions.items()},
    )


@lru_cache(maxsize=64)
def _setting(where: tuple[Any, ...], definitions: tuple[Any, ...]) -> tuple[tuple[Any, ...], Claim]:
    """The declarations for the reader, and a claim without steps. The claims of one document share these."""
    declared = {entry: match for entry in where if isinstance(entry, str) and (match := _MATRIX.fullmatch(entry))}
    notation = (
        *(f"{declared[entry][1]} matrix" if entry in declared else entry for entry in where),
        *declarations(definitions),
    )
    conditions, table = read_conditions(notation), read_definitions(definitions, notation)
    matrices = dict.fromkeys(conditions.matrices, _matrix("matrix", None))
    for match in declared.values():
        matrices |= {read(name).name: _matrix(match[2], match[3]) for name in match[1].split(",")}
    whole = [sp.Symbol(name) for name in sorted(conditions.integers) if ("name", name) in table]
    relations = (*conditions.relations, *(unevaluated(sp.Eq, [sp.floor(name), name]) for name in whole))
    return notation, Claim((), relations, conditions.integers, conditions.complexes, matrices, table)


def _matrix(kind: str, size: str | None) -> SymbolicMatrix:
    sizes = [read(part) for part in size.split(",")] if size else [ANY_SIZE]
    if len(sizes) > (2 if kind == "matrix" else 1) or not all(isinstance(part, sp.Expr) for part in sizes):
        raise InputError(f"Cannot read the size in {kind}({size}). Write matrix(m, k), or one size for the others.")
    return SymbolicMatrix(kind, sizes[0], sp.S.One if kind == "vector" else sizes[-1])


def _steps(claim: Any, notation: tuple[Any, ...]) -> list[Relational]:
    if isinstance(claim, bool | BooleanAtom):
        raise InputError(
            f"The claim was already evaluated to {claim}. Pass it as text, or as Eq(left, right, evaluate=False)."
        )
    steps = list(_parts(read(claim, notation)))
    for step in steps:
        if not isinstance(step, Relational):
            raise InputError(f"A claim is an equation, an inequality or a chain of them, unlike {printing.text(step)}.")
        if any(isinstance(node, sp.Symbol) and not node.is_commutative for node in nodes(step)):
            raise InputError('Symbols that do not commute cannot be checked. Declare matrices, as in "A matrix".')
    return steps


def _parts(statement: sp.Basic) -> Iterable[sp.Basic]:
    if isinstance(statement, sp.Tuple | sp.And):
        return [part for arg in statement.args for part in _parts(arg)]
    return [statement]
