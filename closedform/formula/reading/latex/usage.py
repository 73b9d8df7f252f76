"""How a formula uses its names. A first reading collects this, and the second decides by it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import sympy as sp

from closedform.formula.names import free_names, walk
from closedform.formula.reading.notation import Notation

# Euler's constant turns up beside these.
_WITH_EULERS_CONSTANT = (sp.digamma, sp.polygamma, sp.harmonic, sp.zeta, sp.Ei, sp.expint, sp.Ci, sp.Chi, sp.li)
_REAL_VALUED = (sp.Abs, sp.re, sp.im)
_OF_COMPLEX = (sp.re, sp.im, sp.arg, sp.conjugate)
_ANALYTIC = (sp.gamma, sp.zeta)  # As in |Γ(1 + iy)|.
_COUNTING = (sp.factorial, sp.binomial, sp.RisingFactorial, sp.KroneckerDelta, sp.Indexed)


@dataclass
class Usage:
    alone: set[str] = field(default_factory=set)  # Names that occur where they can only be variables.
    called: set[str] = field(default_factory=set)  # Names that occur where they can only be functions.
    bold: set[str] = field(default_factory=set)
    light: set[str] = field(default_factory=set)
    counters: set[str] = field(default_factory=set)  # Of sums, products and limits at infinity.
    continuous: set[str] = field(default_factory=set)  # Variables of integration and differentiation.
    index_letters: set[str] = field(default_factory=set)  # Letters in limits of sums and in computed subscripts.
    subscripts: defaultdict[str, list[list[str]]] = field(default_factory=lambda: defaultdict(list))
    brackets: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # What follows a name.
    indexed: dict[str, set[int]] = field(default_factory=dict)  # Bases, and the numbers of indices that they have.
    reaches_zero: bool = False  # Whether some index may be 0.
    ranges: defaultdict[str, set[tuple[sp.Expr, sp.Expr]]] = field(default_factory=lambda: defaultdict(set))
    runs: Counter[str] = field(default_factory=Counter)  # How often each letter stands under a sum with no range.
    free: set[str] = field(default_factory=set)  # Names that no operator binds.
    constants: set[str] = field(default_factory=set)
    unclear: set[str] = field(default_factory=set)  # Names that may be constants or variables.

    def settle_constants(self, formula: sp.Basic, notation: Notation) -> None:
        """Decide whether i is the imaginary unit and γ is Euler's constant."""
        self.free = free_names(formula)
        for name, verdict in (("i", self._is_imaginary), ("gamma", _is_eulers_constant)):
            if name in self.free and not notation.knows(name):
                constant = verdict(formula)
                (self.unclear if constant is None else self.constants if constant else set()).add(name)

    def _is_imaginary(self, formula: sp.Basic) -> bool | None:
        in_subscript = any("i" in texts for subscripts in self.subscripts.values() for texts in subscripts)
        if in_subscript or "i" in self.counters | self.index_letters or _is_argument("i", formula, _COUNTING):
            return False
        moduli = [node for node in walk(formula) if isinstance(node, sp.Abs)]
        if _occurs_in("i", formula, _OF_COMPLEX) or any(_occurs_in("i", node, _ANALYTIC) for node in moduli):
            return True
        ordered = isinstance(formula, sp.Lt | sp.Le | sp.Gt | sp.Ge) and not _occurs_in("i", formula, _REAL_VALUED)
        return True if _occurs_in("i", formula, (sp.exp,)) and not ordered else None


def _is_eulers_constant(formula: sp.Basic) -> bool | None:
    """A variable cannot stand on only one side of an identity."""
    if _occurs_in("gamma", formula, (sp.gamma, *_WITH_EULERS_CONSTANT)):
        return False
    accompanied = any(isinstance(node, _WITH_EULERS_CONSTANT) for node in walk(formula))
    steps = [node for node in (formula.args if isinstance(formula, sp.Tuple) else [formula]) if isinstance(node, sp.Eq)]
    one_sided = any(sum("gamma" in free_names(side) for side in step.args) == 1 for step in steps)
    has_limit = any(isinstance(node, sp.Integral | sp.Sum | sp.Product | sp.Limit | sp.Subs) for node in walk(formula))
    if one_sided and (accompanied or (has_limit and free_names(formula) == {"gamma"})):
        return True
    return None if accompanied or (one_sided and has_limit) else False


def _occurs_in(name: str, formula: sp.Basic, heads: tuple[type, ...]) -> bool:
    return any(name in free_names(node) for node in walk(formula) if isinstance(node, heads))


def _is_argument(name: str, formula: sp.Basic, heads: tuple[type[sp.Basic], ...]) -> bool:
    return any(sp.Symbol(name) in node.args for node in walk(formula) if isinstance(node, heads))
