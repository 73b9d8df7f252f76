"""What the user has declared about names."""

from dataclasses import dataclass

import sympy as sp

CONSTANTS = {"pi": sp.pi, "oo": sp.oo, "inf": sp.oo, "EulerGamma": sp.EulerGamma, "Catalan": sp.Catalan}
CONSTANTS |= dict.fromkeys(("Inf", "infty", "infinity", "Infinity"), sp.oo) | {"zoo": sp.zoo, "nan": sp.nan}
DECLARABLE_CONSTANTS = {"e": sp.E, "E": sp.E, "i": sp.I, "I": sp.I, "gamma": sp.EulerGamma, "G": sp.Catalan}


@dataclass(frozen=True)
class Notation:
    """Declared names by kind.

    `variables` are declared so by a word such as "real", and `mentioned` occur in some relation.
    """

    functions: frozenset[str] = frozenset()
    indexed: frozenset[str] = frozenset()
    matrices: frozenset[str] = frozenset()
    constants: frozenset[str] = frozenset()
    integers: frozenset[str] = frozenset()
    complexes: frozenset[str] = frozenset()
    variables: frozenset[str] = frozenset()
    mentioned: frozenset[str] = frozenset()
    distributions: tuple[tuple[str, sp.Expr], ...] = ()

    def is_variable(self, name: str) -> bool:
        return name in self.variables or name in self.mentioned

    def knows(self, name: str) -> bool:
        return self.is_variable(name) or name in self.functions or name in self.indexed

    def meaning(self, name: str) -> sp.Expr:
        """Of a name that stands alone."""
        if name in self.constants:
            return DECLARABLE_CONSTANTS[name]
        return CONSTANTS[name] if name in CONSTANTS and name not in self.variables else sp.Symbol(name)
