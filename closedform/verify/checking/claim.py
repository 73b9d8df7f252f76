"""A claim as read: its steps, its conditions and what its names stand for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from closedform.formula import printing
from closedform.formula.conditions import Conditions, read_conditions
from closedform.formula.errors import InputError
from closedform.formula.inert import MATRIX_OPERATIONS
from closedform.formula.names import free_names
from closedform.formula.reading import Where, read
from closedform.formula.reading.declarations import declared, listed
from closedform.formula.reading.text import read_name
from closedform.verify.checking import conventions
from closedform.verify.checking.assumptions import assumed, is_whole, plain
from closedform.verify.checking.binding import nested, nodes
from closedform.verify.checking.definitions import Definition, Expander, Key, declarations, read_definitions, sorted_out
from closedform.verify.checking.sympy_matrices import as_read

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
    arbitrary: frozenset[str]  # Functions that are declared, and so may stand for any function.
    laws: dict[str, sp.Basic]  # The families that `where` gives to random variables.

    @property
    def statement(self) -> sp.Basic:
        return self.steps[0] if len(self.steps) == 1 else sp.Tuple(*self.steps)

    def shown(self) -> dict[str, Any]:
        """The reading, as the fields of a verdict."""
        expander = Expander(self.definitions, self.matrices)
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
        return Expander(self.definitions, self.matrices)

    def with_step(self, index: int, step: Relational) -> "Claim":
        return replace(self, steps=(*self.steps[:index], step, *self.steps[index + 1 :]))


def read_claim(claim: Any, where: Where = (), definitions: Where = ()) -> Claim:
    """Text or SymPy objects as a `Claim`. What SymPy's symbols assume becomes conditions."""
    notation, conditions, matrices, table = _setting(listed(where), listed(definitions))
    steps, equations = _steps(claim, notation), [definition.equation for definition in table.values()]
    symbols = [node for step in steps for node in nodes(step) if isinstance(node, sp.MatrixSymbol)]
    matrices = matrices | {each.name: SymbolicMatrix("matrix", *map(plain, each.shape)) for each in symbols}
    steps = [as_read(step) for step in steps]
    matrices = _sized_like_identity(matrices, steps)
    conditions = conditions.matching(sp.Tuple(*steps, *equations))
    facts = assumed([*steps, *conditions.relations, *equations])
    whole = [sp.Symbol(name) for name in sorted(conditions.integers - conditions.indexed) if ("name", name) in table]
    relations = [*conditions.relations, *facts.relations, *map(is_whole, whole)]
    calls = [node for step in steps for node in nodes(step) if isinstance(node, AppliedUndef)]
    written = Claim(
        tuple(map(plain, steps)),
        tuple(map(plain, relations)),
        conditions.integers | facts.integers,
        conditions.complexes | facts.complexes,
        matrices,
        {key: Definition(plain(definition.equation)) for key, definition in table.items()},
        conditions.functions | (set() if isinstance(claim, str) else {call.name for call in calls}),
        dict(conditions.distributions),
    )
    return _by_convention(written, declared(notation)[0].variables) if isinstance(claim, str) else written


def _by_convention(claim: Claim, variables: frozenset[str]) -> Claim:
    """The claim with what its notation implies about the names that have no declaration."""
    equations = {key: definition.equation for key, definition in claim.definitions.items()}
    ranged = conventions.common_length([*claim.steps, *claim.relations, *equations.values()])
    steps, relations = tuple(map(ranged, claim.steps)), tuple(map(ranged, claim.relations))
    stated = {*variables, *(name for _, name in equations), *claim.matrices, *claim.laws}
    described = stated.union(*map(free_names, relations))
    equations |= {("name", mean.lhs.name): mean for mean in conventions.sample_means(steps, relations, stated)}
    return replace(
        claim,
        steps=steps,
        relations=(*relations, *conventions.positive_scales(claim.laws.values(), described)),
        integers=claim.integers | (conventions.implied_integers(steps) - stated),
        complexes=claim.complexes | (conventions.implied_complexes([*steps, *relations]) - stated),
        definitions={key: Definition(ranged(equation)) for key, equation in equations.items()},
    )


@lru_cache(maxsize=64)
def _setting(
    where: tuple[Any, ...], definitions: tuple[Any, ...]
) -> tuple[tuple[Any, ...], Conditions, dict[str, SymbolicMatrix], dict[Key, Definition]]:
    """The declarations for the reader, and all that is read beside the claim. The claims of a document share these."""
    where, definitions = sorted_out(where, definitions)
    sized = {entry: match for entry in where if isinstance(entry, str) and (match := _MATRIX.fullmatch(entry))}
    given = [f"{sized[entry][1]} matrix" if entry in sized else entry for entry in where]
    notation = (*given, *declarations(definitions))
    conditions = read_conditions(notation)
    matrices = dict.fromkeys(conditions.matrices, _matrix("matrix", None))
    for match in sized.values():
        matrices |= {read_name(name): _matrix(match[2], match[3]) for name in match[1].split(",")}
    return notation, conditions, matrices, read_definitions(definitions, notation)


def _sized_like_identity(matrices: dict[str, SymbolicMatrix], steps: list[Relational]) -> dict[str, SymbolicMatrix]:
    """Matrices without a size have that of the claim's identity matrix, if it has just one."""
    sizes = {node.args[0] for step in steps for node in nodes(step) if node.func is MATRIX_OPERATIONS["eye"]}
    known = {ANY_SIZE: sizes.pop()} if len(sizes) == 1 else {}
    return {
        name: SymbolicMatrix(each.kind, each.height.xreplace(known), each.width.xreplace(known))
        for name, each in matrices.items()
    }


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
