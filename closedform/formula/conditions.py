"""The conditions of a formula: relations between its variables, and declarations of what its names are."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import sympy as sp

from closedform.formula.build import unevaluated
from closedform.formula.names import INDEX_LETTERS, bound_names, free_names, walk
from closedform.formula.reading.declarations import Where, declared, listed

Key = tuple[str, bool]  # A name, and whether it is the base of an indexed variable.
_SIGNS = {
    frozenset({1}): "positive",
    frozenset({-1}): "negative",
    frozenset({0, 1}): "nonnegative",
    frozenset({-1, 0}): "nonpositive",
    frozenset({-1, 1}): "nonzero",
}
_ANY_SIGN = frozenset({-1, 0, 1})


@dataclass(frozen=True)
class Conditions:
    """Variables are real unless declared otherwise. A relation on x[i] holds for every index."""

    relations: tuple[sp.Basic, ...] = ()
    integers: frozenset[str] = frozenset()
    complexes: frozenset[str] = frozenset()
    functions: frozenset[str] = frozenset()
    indexed: frozenset[str] = frozenset()
    matrices: frozenset[str] = frozenset()
    distributions: dict[str, sp.Expr] = field(default_factory=dict, hash=False)

    def assume(self, expr: sp.Basic) -> sp.Basic:
        """`expr` with symbols that carry the assumptions that plainly follow. Bound names and matrices get none.

        >>> read_conditions(["0 < a < b", "n integer"]).assume(sp.sqrt(sp.Symbol("b") ** 2)).doit()
        b
        """
        free = free_names(expr) - bound_names(expr) - self.matrices
        return _renamed(expr, {node: self._assuming(node) for node in walk(expr) if _is_among(node, free)})

    def matching(self, formula: sp.Basic) -> "Conditions":
        r"""These conditions in the formula's terms, where the two were written in different grammars.

        >>> from closedform import read
        >>> read_conditions("x_i > e").matching(read(r"\sum_{i=1}^n \ln x_i")).relations
        (x[i] > E,)
        """
        used = set(walk(formula))
        bases = {node.name for node in used if isinstance(node, sp.IndexedBase)}
        known = {node for relation in self.relations for node in walk(relation)}
        changes = {node: _in_terms_of(node, used, bases) for node in known if node not in used}
        if any(free_names(relation) == {"e"} and not relation.has(sp.Indexed) for relation in self.relations):
            changes.pop(sp.Symbol("e"), None)
        integers = {name.rpartition("_")[0] for name in self.integers if name[-1] in INDEX_LETTERS} & bases
        relations = tuple(_renamed(relation, changes) for relation in self.relations)
        return replace(self, relations=relations, integers=self.integers | integers)

    def _assuming(self, node: sp.Basic) -> sp.Basic:
        kind = "integer" if node.name in self.integers else "complex" if node.name in self.complexes else "real"
        sign = _SIGNS.get(self._signs.get((node.name, not node.is_Symbol), _ANY_SIGN))
        facts = {kind: True} | ({sign: True} if sign and (kind != "complex" or sign != "nonzero") else {})
        if kind == "real" and node.assumptions0.get("complex"):  # Keep what the symbol already says of itself.
            facts.pop("real")
        if all(node.assumptions0.get(fact) for fact in facts) or any(node.assumptions0.get(f) is False for f in facts):
            return node
        symbol = sp.Symbol(node.name, **node.assumptions0 | facts)
        return symbol if node.is_Symbol else sp.IndexedBase(symbol)

    @cached_property
    def _signs(self) -> dict[Key, frozenset[int]]:
        """The signs that each variable can have, carried along chains such as 0 < a < b."""
        signs: dict[Key, frozenset[int]] = {}
        while True:
            before = dict(signs)
            for relation in self.relations:
                for side, allowed in _allowed(relation, signs):
                    if key := _key(side):
                        signs[key] = signs.get(key, _ANY_SIGN) & allowed
            if signs == before:
                return signs


def read_conditions(where: Where = ()) -> Conditions:
    """Read one condition or a list of them, each plain text, LaTeX or a SymPy relation.

    >>> conditions = read_conditions(["0 < p < 1", "n positive integer"])
    >>> conditions.relations, conditions.integers
    ((0 < p, p < 1, n > 0), frozenset({'n'}))
    """
    notation, relations = declared(listed(where))
    kinds = (notation.integers, notation.complexes, notation.functions, notation.indexed, notation.matrices)
    return Conditions(relations, *kinds, dict(notation.distributions))


def _is_among(node: sp.Basic, names: set[str]) -> bool:
    return isinstance(node, sp.IndexedBase) or (type(node) is sp.Symbol and node.name in names)


def _renamed(expr: sp.Basic, changes: dict[sp.Basic, sp.Basic]) -> sp.Basic:
    """Unlike a substitution, this leaves the n of n[i] alone when the symbol n changes."""
    if changes.get(expr, expr) is not expr or isinstance(expr, sp.IndexedBase):
        return changes.get(expr, expr)
    args = [_renamed(arg, changes) for arg in expr._args]
    return expr if all(new is old for new, old in zip(args, expr._args, strict=True)) else unevaluated(expr.func, args)


def _in_terms_of(node: sp.Basic, used: set[sp.Basic], bases: set[str]) -> sp.Basic:
    if isinstance(node, sp.Indexed) and node.base.name not in bases and all(index.is_Atom for index in node.indices):
        label = sp.Symbol(f"{node.base.name}_{''.join(map(str, node.indices))}")
        return label if label in used else node
    if not isinstance(node, sp.Symbol):
        return node
    base, _, suffix = node.name.rpartition("_")
    if base in bases and suffix.isdigit():
        entry = sp.IndexedBase(base)[int(suffix)]
        return entry if entry in used or int(suffix) else node
    if base in bases and suffix and INDEX_LETTERS.issuperset(suffix):
        return sp.IndexedBase(base)[tuple(map(sp.Symbol, suffix))]
    return sp.E if node.name == "e" else node


def _key(side: sp.Basic) -> Key | None:
    if isinstance(side, sp.Indexed):
        general = all(index.is_Symbol for index in side.indices) and len(set(side.indices)) == len(side.indices)
        return (side.base.name, True) if general else None
    return (side.name, False) if side.is_Symbol else None


def _possible(side: sp.Basic, signs: dict[Key, frozenset[int]]) -> frozenset[int]:
    if isinstance(side, sp.Rational | sp.NumberSymbol):
        return frozenset({int(sp.sign(side))})
    return signs.get(_key(side) or ("", False), _ANY_SIGN)


def _allowed(relation: sp.Basic, signs: dict[Key, frozenset[int]]) -> list[tuple[sp.Basic, frozenset[int]]]:
    """For each side of a relation, the signs that the other side leaves it."""
    if isinstance(relation, sp.Ne):
        return [(side, frozenset({-1, 1})) for side in relation.args if sp.S.Zero in relation.args]
    if not isinstance(relation, sp.Lt | sp.Le | sp.Gt | sp.Ge):
        return []
    zero = frozenset({0} if isinstance(relation, sp.Le | sp.Ge) else ())
    least, most = min(_possible(relation.lts, signs), default=-1), max(_possible(relation.gts, signs), default=1)
    above = {1: frozenset({1}), 0: zero | {1}}.get(least, _ANY_SIGN)
    below = {-1: frozenset({-1}), 0: zero | {-1}}.get(most, _ANY_SIGN)
    return [(relation.gts, above), (relation.lts, below)]
