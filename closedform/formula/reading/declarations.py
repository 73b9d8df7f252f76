"""Sorting `where` into declarations of notation and relations."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import sympy as sp

from closedform.formula.reading.notation import Notation

Where = str | sp.Basic | Iterable[str | sp.Basic]
DECLARATION = re.compile(r"\s*(\w+(?:\s*,\s*\w+)*)\s+(real|integer|complex|function|indexed|matrix)\s*")


def listed(where: Any) -> tuple[Any, ...]:
    return (where,) if isinstance(where, str | sp.Basic) else tuple(where or ())


@lru_cache(maxsize=256)
def sort(where: tuple[Any, ...]) -> tuple[Notation, dict[str, frozenset[str]], list[Any]]:
    kinds = dict.fromkeys(("real", "integer", "complex", "function", "indexed", "matrix"), frozenset[str]())
    rest = []
    for entry in where:
        if isinstance(entry, str) and (match := DECLARATION.fullmatch(entry)):
            kinds[match[2]] |= set(re.findall(r"\w+", match[1]))
        else:
            rest.append(entry)
    return Notation(kinds["function"], kinds["indexed"], kinds["matrix"]), kinds, rest
