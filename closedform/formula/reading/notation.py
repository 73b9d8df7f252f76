"""What the user has declared about names."""

from dataclasses import dataclass

import sympy as sp


@dataclass(frozen=True)
class Notation:
    """Declared names by kind. `variables` were declared by a word such as "real"; `mentioned` occur in a relation."""

    functions: frozenset[str] = frozenset()
    indexed: frozenset[str] = frozenset()
    matrices: frozenset[str] = frozenset()
    variables: frozenset[str] = frozenset()
    mentioned: frozenset[str] = frozenset()
    distributions: tuple[tuple[str, sp.Expr], ...] = ()
