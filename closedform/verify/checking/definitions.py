"""Users' definitions: `a = q*D`, `phi(x) = x*log(x) - x + 1` and `w[i] = n[i]/N`."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import sympy as sp
from sympy.core.function import AppliedUndef

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_DEFINITION_DEPTH, MAX_EXPANDED_DEPTH, MAX_EXPANDED_NODES
from closedform.formula.reading import read
from closedform.verify.checking.binding import bound, mapped, nested, nodes, outside, rebound, substituted
from closedform.verify.checking.matrices import is_matrix

ENTRY = sp.Function("entry")  # `entry(A, i, j)`: an entry of a matrix that a definition names.
_HEAD = re.compile(r"([^=(\[]+?)\s*(?:\\left)?([(\[])[^=]*=")
_FUNCTION_HEAD = re.compile(r"\s*([\\\w{}]+\([\\\w\s,;]+\))\s*:?=(?!=)")

Entries = tuple[str | sp.Basic, ...]
Key = tuple[str, str]  # What kind of thing is defined, and its name.


@dataclass(frozen=True)
class Definition:
    equation: sp.Eq

    @property
    def parameters(self) -> tuple[sp.Basic, ...]:
        return _head(self.equation.args[0])[1]

    @property
    def body(self) -> sp.Basic:
        return nested(self.equation.args[1])


def declarations(definitions: Iterable[str | sp.Basic]) -> tuple[str, ...]:
    """What the reader must know before it meets the defined names."""
    heads = [match for text in definitions if isinstance(text, str) and (match := _HEAD.match(text))]
    return tuple(f"{head[1].strip()} {'function' if head[2] == '(' else 'indexed'}" for head in heads)


def sorted_out(where: Entries, definitions: Entries) -> tuple[Entries, Entries]:
    """The conditions and the definitions, where an entry such as "f(x) = x**2" was given among the former."""
    for entry in where:
        if isinstance(entry, str) and _defines_function(entry, declarations(definitions)):
            definitions = (*definitions, entry)
    return tuple(entry for entry in where if entry not in definitions), definitions


def _defines_function(entry: str, defined: tuple[str, ...]) -> bool:
    """An equation on a known or defined function, such as sin(x) = x/2, is a condition."""
    if not (match := _FUNCTION_HEAD.match(entry)) or set(declarations([entry])) <= set(defined):
        return False
    try:
        return isinstance(read(match[1]), AppliedUndef)
    except InputError:
        return True


def read_definitions(definitions: Iterable[str | sp.Basic], where: tuple[str | sp.Basic, ...]) -> dict[Key, Definition]:
    table: dict[Key, Definition] = {}
    for text in definitions:
        equation = read(text.replace(":=", "=") if isinstance(text, str) else text, where)
        key, parameters = _head(equation.args[0]) if isinstance(equation, sp.Eq) else (None, ())
        if not key or len({name for name in parameters if isinstance(name, sp.Symbol)}) < len(parameters):
            raise InputError(f"A definition looks like a = ..., f(x, y) = ... or w[i] = ..., unlike {str(text)!r}.")
        if key in table:
            raise InputError(f"{key[1]} is defined twice.")
        table[key] = Definition(equation)
    return table


def _head(expr: sp.Basic) -> tuple[Key | None, tuple[sp.Basic, ...]]:
    if isinstance(expr, sp.Symbol):
        return ("name", expr.name), ()
    if isinstance(expr, sp.Indexed):
        return ("indexed", expr.base.name), expr.indices
    return (("function", expr.name), expr.args) if isinstance(expr, AppliedUndef) else (None, ())


class Expander:
    """Writes definitions out. A parameter or bound variable hides a definition of the same name."""

    def __init__(self, table: dict[Key, Definition], matrices: Collection[str]) -> None:
        self.table, self.matrices = table, matrices
        self._bodies: dict[Key, sp.Basic] = {}
        self._open: list[Key] = []
        self._extents: dict[sp.Basic, tuple[int, int]] = {}

    def expanded(self, expr: sp.Basic, hidden: frozenset[sp.Basic] = frozenset()) -> sp.Basic:
        if isinstance(expr, sp.IndexedBase) or expr in hidden:
            return expr
        if variables := bound(expr):
            limits = [self.expanded(limit, hidden) for limit in outside(expr)]
            return rebound(expr, self.expanded(expr.args[0], hidden.union(variables)), list(variables), limits)
        if isinstance(expr, sp.Derivative):
            self._refuse_defined_variables(expr, hidden)
        return self._called(mapped(expr, lambda arg: self.expanded(arg, hidden)))

    def used(self) -> list[Definition]:
        """The definitions that have been written out so far, each after those that it uses."""
        return [self.table[key] for key in self._bodies]

    def _refuse_defined_variables(self, derivative: sp.Derivative, hidden: frozenset[sp.Basic]) -> None:
        for variable, _ in derivative.args[1:]:
            if variable not in hidden and _head(variable)[0] in self.table:
                raise InputError(f"{variable} is defined by a formula, so nothing can be differentiated by it.")

    def _called(self, expr: sp.Basic) -> sp.Basic:
        key, args = _head(expr)
        if key and key[0] == "indexed" and key not in self.table and self._names_matrix(("name", key[1]), set()):
            return ENTRY(self._body(("name", key[1])), *args)
        if key is None or key not in self.table:
            return expr
        parameters = self.table[key].parameters
        if len(args) != len(parameters):
            raise InputError(f"{key[1]} is defined with {len(parameters)} argument(s), but is given {len(args)}.")
        return self._limited(substituted(self._body(key), dict(zip(parameters, args, strict=True))), key)

    def _names_matrix(self, key: Key | None, seen: set[Key | None]) -> bool:
        """Whether a definition involves matrices. If not, its name and that name with an index are different things."""
        if key is None or key not in self.table or key in seen:
            return False
        seen.add(key)
        parts = list(nodes(self.table[key].equation.args[1]))
        return any(is_matrix(part, self.matrices) or self._names_matrix(_head(part)[0], seen) for part in parts)

    def _body(self, key: Key) -> sp.Basic:
        if key in self._open:
            circle = " -> ".join(name for _, name in [*self._open[self._open.index(key) :], key])
            raise InputError(f"The definitions go round in a circle: {circle}.")
        if len(self._open) >= MAX_DEFINITION_DEPTH:
            raise InputError(f"{self._open[0][1]} rests on more than {MAX_DEFINITION_DEPTH} levels of definitions.")
        if key not in self._bodies:
            self._open.append(key)
            self._bodies[key] = self.expanded(self.table[key].body, frozenset(self.table[key].parameters))
            self._open.pop()
        return self._bodies[key]

    def _limited(self, expr: sp.Basic, key: Key) -> sp.Basic:
        size, depth = self._extent(expr)
        if size > MAX_EXPANDED_NODES or depth > MAX_EXPANDED_DEPTH:
            limits = f"{MAX_EXPANDED_NODES} operations, nested {MAX_EXPANDED_DEPTH} deep"
            raise InputError(f"Written out, {key[1]} is past the limit of {limits}.")
        return expr

    def _extent(self, expr: sp.Basic) -> tuple[int, int]:
        if expr not in self._extents:
            sizes, depths = zip((0, 0), *map(self._extent, expr.args), strict=True)
            self._extents[expr] = 1 + sum(sizes), 1 + max(depths)
        return self._extents[expr]
