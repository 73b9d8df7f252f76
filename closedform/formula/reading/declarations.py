"""Reading `where`: declarations such as "n positive integer", sets, distributions and relations."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeAlias

import sympy as sp

from closedform.formula.errors import InputError
from closedform.formula.names import free_names, walk
from closedform.formula.reading import nodes
from closedform.formula.reading.notation import DECLARABLE_CONSTANTS, Notation
from closedform.formula.reading.objects import exact
from closedform.formula.reading.phrases import Phrase, phrases
from closedform.formula.reading.text import read_family, read_name, read_text
from closedform.formula.reading.tokens import Unreadable

Where: TypeAlias = str | sp.Basic | Iterable[str | sp.Basic]

_KINDS = {
    "function": ("functions",),
    "indexed": ("indexed",),
    "constant": ("constants",),
    "matrix": ("matrices", "variables"),
    "integer": ("integers", "variables"),
    "complex": ("complexes", "variables"),
}
_EXCLUSIVE = (("functions", "variables"), ("integers", "complexes"), ("constants", "variables"))
_WHAT_A_CONDITION_IS = 'A condition is a relation such as "x > 0" or a declaration such as "n integer"'
_IN_CONDITIONS = frozenset({"i", "gamma"})  # Never the constants there, unless declared so.
_USUALLY_CONSTANT = {"e": sp.E, "pi": sp.pi}
_SUBSCRIPT = re.compile(r"_[ijklmn]{1,2}$")


def listed(where: Any) -> tuple[Any, ...]:
    """One condition or several, as a tuple."""
    entries = tuple(where) if isinstance(where, Iterable) and not isinstance(where, str) else (where,)
    for entry in entries:
        if not isinstance(entry, str | sp.Basic) and where is not None:
            raise InputError(f"{_WHAT_A_CONDITION_IS}, unlike {entry!r}.")
    return () if where is None else tuple(entry for entry in entries if not isinstance(entry, str) or entry.strip())


@lru_cache(maxsize=256)
def declared(where: tuple[Any, ...]) -> tuple[Notation, tuple[sp.Basic, ...]]:
    """The notation that `where` declares, and its relations with chains split."""
    parts = [phrase for entry in where if isinstance(entry, str) for phrase in phrases(entry)]
    notation = replace(_notation(parts), mentioned=_IN_CONDITIONS)
    notation = replace(notation, distributions=_distributions(parts, notation))
    relations = tuple(relation for entry in where for relation in _relations(entry, notation))
    if varying := {name for name in _USUALLY_CONSTANT if any(_is_only_on(name, each) for each in relations)}:
        notation = replace(notation, variables=notation.variables | (varying - notation.constants))
        relations = tuple(relation for entry in where for relation in _relations(entry, notation))
    laws = dict(notation.distributions)
    return replace(notation, mentioned=frozenset(laws).union(*map(free_names, (*relations, *laws.values())))), relations


def _is_only_on(name: str, relation: sp.Basic) -> bool:
    """A condition on nothing else, as 0 < e < 1 is, shows that e is a variable."""
    constant = _USUALLY_CONSTANT[name]
    names = {node for node in walk(relation) if node is constant or isinstance(node, sp.Symbol | sp.IndexedBase)}
    return names in ({constant}, {sp.Symbol(name)})


def _notation(parts: list[Phrase]) -> Notation:
    names: defaultdict[str, set[str]] = defaultdict(set)
    for phrase in parts:
        for word in phrase.words:
            for kind in _KINDS.get(word, ("variables",)):
                names[kind].update(_name(subject, word) for subject in phrase.subjects)
    for first, second in _EXCLUSIVE:
        if both := names[first] & names[second]:
            raise InputError(f"{min(both)} is declared both among the {first} and among the {second}.")
    if unknown := names["constants"] - DECLARABLE_CONSTANTS.keys():
        name, known = min(unknown), ", ".join(DECLARABLE_CONSTANTS)
        raise InputError(f'Only {known} can be declared constant. Write "{name} real" or "{name} = 2".')
    kinds: dict[str, Any] = {kind: frozenset(found) for kind, found in names.items()}
    return Notation(**kinds)


def _name(subject: str, word: str) -> str:
    if not (name := read_name(subject)):
        raise InputError(f"Only a name can be declared {word}, unlike {subject!r}.")
    return _SUBSCRIPT.sub("", name) if word == "indexed" else name


def _distributions(parts: list[Phrase], notation: Notation) -> tuple[tuple[str, sp.Expr], ...]:
    laws = [(_name(name, "random"), read_family(p.family, notation)) for p in parts if p.family for name in p.subjects]
    if len(dict(laws)) < len(set(laws)):
        raise InputError("A random variable is given two distributions.")
    return tuple(laws)


def _relations(entry: str | sp.Basic, notation: Notation) -> Iterator[sp.Basic]:
    if not isinstance(entry, str):
        yield from _split(exact(entry), entry)
        return
    for phrase in phrases(entry):
        try:
            for statement in phrase.statements(lambda source: read_text(source, notation)):
                yield from _split(statement, entry)
        except Unreadable as fault:
            raise InputError(f"In the condition {entry!r}: {fault}.") from None


def _split(statement: sp.Basic, entry: Any) -> Iterator[sp.Basic]:
    if isinstance(statement, sp.Tuple | sp.And):
        for part in statement._args:
            yield from _split(part, entry)
    elif not isinstance(statement, nodes.STATEMENTS):
        raise InputError(f"{_WHAT_A_CONDITION_IS}, unlike {entry!r}.")
    elif statement is not sp.true:
        yield statement
