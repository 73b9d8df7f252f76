"""What both printers share: where brackets go, the signs of terms, and what goes under a fraction bar."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from itertools import count, pairwise
from typing import Any, ClassVar

import gmpy2
import sympy as sp
from sympy.core.relational import Relational

from closedform.formula import functions
from closedform.formula.inert import MATRIX_OPERATIONS
from closedform.formula.names import walk

FUNCTION_NAMES = {function.head: function.name for function in functions.FUNCTIONS}


class Level(IntEnum):
    """How tightly a printed piece holds together."""

    STATEMENT = 0
    RELATION = 1
    SUM = 2
    OPERATOR = 3  # A sum sign or the like, which reaches to the end of its term.
    QUOTIENT = 4
    PRODUCT = 5
    POWER = 6
    ATOM = 7


Piece = tuple[str, Level]


class Printer:
    """Prints a node by the method named after its class, such as `_Add`, or after the nearest base class."""

    signs: ClassVar[dict[str, str]]
    brackets: str

    def __init__(self, whole: sp.Basic) -> None:
        self.whole = whole

    def show(self, expr: Any, level: Level = Level.STATEMENT) -> str:
        """In brackets if it holds together less tightly than `level`."""
        method = next(filter(None, (getattr(self, f"_{kind.__name__}", None) for kind in type(expr).__mro__)))
        piece = method(expr)
        shown, tightness = (piece, Level.ATOM) if isinstance(piece, str) else piece
        return self.brackets % shown if tightness < level else shown

    def listed(self, items: Sequence[Any]) -> str:
        return ", ".join(self.show(item) for item in items)

    def fraction(self, above: list[sp.Expr], below: list[sp.Expr]) -> Piece:
        raise NotImplementedError

    def power(self, base: sp.Expr, exponent: sp.Expr) -> Piece | str:
        raise NotImplementedError

    def name(self, symbol: sp.Symbol) -> str:
        return self._dummy_names[symbol] if symbol.is_Dummy else symbol.name

    @cached_property
    def _dummy_names(self) -> dict[sp.Dummy, str]:
        """Dummies may share a name with other symbols."""
        symbols = [node for node in walk(self.whole) if isinstance(node, sp.Symbol)]
        taken, names = {symbol.name for symbol in symbols if not symbol.is_Dummy}, {}
        for dummy in dict.fromkeys(symbol for symbol in symbols if symbol.is_Dummy):
            stem = "t" if dummy.name.startswith("Dummy") else dummy.name.strip("_")
            names[dummy] = next(name for n in count() if (name := f"{stem}_{n}" if n else stem) not in taken)
            taken.add(names[dummy])
        return names

    def _Integer(self, number: sp.Integer) -> Piece:
        return str(gmpy2.mpz(number.p)), Level.ATOM if number.p >= 0 else Level.SUM  # Python stops at 4,300 digits.

    def _NegativeInfinity(self, _: sp.Expr) -> Piece:
        return f"-{self.show(sp.oo)}", Level.SUM

    def _Add(self, expr: sp.Add) -> Piece:
        first, *others = expr.args
        if isinstance(first, sp.Rational) and first.p < 0 and not _split(others[0])[0]:
            first, others = others[0], [*others[1:], first]  # SymPy keeps a - 1 as -1 + a.
        shown = self.show(first, Level.OPERATOR if isinstance(first, sp.Add) else Level.SUM)
        return shown + "".join(map(self._later_term, others)), Level.SUM

    def _later_term(self, term: sp.Expr) -> str:
        negative, above, below = _split(term)
        if not negative:
            return f" + {self.show(term, Level.OPERATOR)}"
        return f" - {self._unsigned(above, below)}"

    def _unsigned(self, above: list[sp.Expr], below: list[sp.Expr]) -> str:
        return self.show(above[0], Level.OPERATOR) if len(above) == 1 and not below else self.fraction(above, below)[0]

    def _Mul(self, expr: sp.Expr) -> Piece:
        negative, above, below = _split(expr)
        return (f"-{self._unsigned(above, below)}", Level.SUM) if negative else self.fraction(above, below)

    _Rational = _Mul

    def _Pow(self, expr: sp.Pow) -> Piece | str:
        return self._Mul(expr) if expr.exp is sp.S.NegativeOne else self.power(*expr.args)

    def _Relational(self, relation: Relational) -> Piece:
        return self.chain([relation])

    def chain(self, steps: Sequence[Relational]) -> Piece:
        rest = "".join(f" {self.signs[step.rel_op]} {self.show(step.rhs, Level.SUM)}" for step in steps)
        return self.show(steps[0].lhs, Level.SUM) + rest, Level.RELATION

    def _Tuple(self, items: sp.Tuple) -> Piece | str:
        if is_chain(items.args):
            return self.chain(items.args)
        return self.brackets % (self.listed(items) + "," * (len(items) == 1))

    def _And(self, statement: sp.Basic) -> Piece:
        if isinstance(statement, sp.And) and is_chain(statement._args):
            return self.chain(statement._args)
        sign = f" {self.signs[type(statement).__name__]} "
        return sign.join(self.show(part, Level.RELATION) for part in statement._args), Level.STATEMENT

    _Or = _And

    def _UnevaluatedExpr(self, expr: sp.Expr) -> str:
        return self.show(expr.args[0], Level.ATOM)


def is_chain(steps: Sequence[sp.Basic]) -> bool:
    related = len(steps) > 1 and all(isinstance(step, Relational) for step in steps)
    return related and all(first.rhs == second.lhs for first, second in pairwise(steps))


def _split(term: sp.Expr) -> tuple[bool, list[sp.Expr], list[sp.Expr]]:
    """Whether a term has a minus sign, and the factors above and below its bar."""
    factors = _factors(term)
    negative = factors[0] is -sp.oo or (isinstance(factors[0], sp.Rational) and factors[0].p < 0)
    above, below = [], []
    for place, factor in enumerate([-factors[0], *factors[1:]] if negative else factors, start=1):
        if isinstance(factor, sp.Rational) and factor.p >= 0:
            above += [sp.Integer(factor.p)] * (factor.p != 1)
            below += [sp.Integer(factor.q)] * (factor.q != 1)
        elif _is_reciprocal(factor) and (place == len(factors) or not _may_be_matrix(factor)):
            below.append(
                factor.base if factor.exp.p == -factor.exp.q else sp.Pow(factor.base, -factor.exp, evaluate=False)
            )
        else:
            above.append(factor)
    return negative, above or [sp.S.One], below


def _factors(term: sp.Expr) -> list[sp.Expr]:
    return list(term.args) if isinstance(term, sp.Mul) else [term]


def _is_reciprocal(factor: sp.Expr) -> bool:
    return isinstance(factor, sp.Pow) and isinstance(factor.exp, sp.Rational) and factor.exp.p < 0


def _may_be_matrix(expr: sp.Expr) -> bool:
    """A definition can make any name a matrix, and such names are capitals."""
    if isinstance(expr, sp.Add | sp.Mul | sp.Pow):
        return any(map(_may_be_matrix, expr.args))
    return expr.name[:1].isupper() if expr.is_Symbol else type(expr).__name__ in MATRIX_OPERATIONS
