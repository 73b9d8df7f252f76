"""The plain-text printer."""

from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from closedform.formula.printing.layout import FUNCTION_NAMES, Level, Piece, Printer

_CONSTANTS = {sp.E: "exp(1)", sp.I: "sqrt(-1)", sp.GoldenRatio: "((1 + sqrt(5))/2)"}


class TextPrinter(Printer):
    brackets = "(%s)"
    signs = {sign: sign for sign in ("!=", "<", "<=", ">", ">=")} | {"==": "=", "And": "and", "Or": "or"}

    def fraction(self, above: list[sp.Expr], below: list[sp.Expr]) -> Piece:
        numerator = self._product(above)
        if not below:
            return numerator, Level.PRODUCT
        denominator = self.show(below[0], Level.POWER) if len(below) == 1 else f"({self._product(below)})"
        return f"{numerator}/{denominator}", Level.QUOTIENT

    def _product(self, factors: list[sp.Expr]) -> str:
        return "*".join(self.show(factor, Level.PRODUCT) for factor in factors)

    def power(self, base: sp.Expr, exponent: sp.Expr) -> Piece | str:
        if exponent is sp.S.Half:
            return f"sqrt({self.show(base)})"
        return f"{self.show(base, Level.ATOM)}**{self.show(exponent, Level.ATOM)}", Level.POWER

    def _object(self, expr: Any) -> str:
        if not getattr(expr, "_args", ()):
            return _CONSTANTS.get(expr) or sp.sstr(expr)
        name = type(expr).__name__
        return f"{FUNCTION_NAMES.get(type(expr), 'Matrix' if name == 'Entries' else name)}({self.listed(expr._args)})"

    def _Symbol(self, symbol: sp.Symbol) -> str:
        return self.name(symbol)

    def _Float(self, number: sp.Float) -> Piece:
        return str(number), Level.SUM if number < 0 else Level.ATOM

    def _Indexed(self, entry: sp.Indexed) -> str:
        return f"{entry.base.name}[{self.listed(entry.indices)}]"

    def _IndexedBase(self, base: sp.IndexedBase) -> str:
        return base.name

    _Idx = _MatrixSymbol = _IndexedBase

    def _AppliedUndef(self, call: sp.Expr) -> str:
        if call.func.__name__ == "matrix":
            return self._rows(call.args)
        return f"{call.func.__name__}({', '.join(map(self._parameter, call.args))})"

    def _parameter(self, arg: sp.Basic) -> str:
        if not isinstance(arg, sp.Tuple):
            return self.show(arg)
        if arg and isinstance(arg[0], Str):
            return f"{arg[0].name}={self._parameter(arg[1])}"
        return f"[{', '.join(map(self._parameter, arg))}]"

    def _MatrixBase(self, matrix: sp.MatrixBase) -> str:
        return self._rows(matrix.tolist())

    def _rows(self, rows: Any) -> str:
        return f"Matrix([{', '.join(f'[{self.listed(row)}]' for row in rows)}])"

    def _ExprCondPair(self, pair: sp.Tuple) -> str:
        return f"({self.listed(pair)})"

    def _Integral(self, integral: sp.Integral) -> str:
        limits = [limit if len(limit) > 1 else limit[0] for limit in integral.limits]
        return f"Integral({self.listed([integral.function, *limits])})"

    def _Derivative(self, derivative: sp.Derivative) -> str:
        orders = [order[0] if order[1] is sp.S.One else order for order in derivative.args[1:]]
        return f"Derivative({self.listed([derivative.expr, *orders])})"

    def _Limit(self, limit: sp.Limit) -> str:
        plain = str(limit.args[3]) == "+-" or limit.args[2] in (sp.oo, -sp.oo)
        return f"Limit({self.listed(limit.args[:3])}" + (")" if plain else f", '{limit.args[3]}')")

    def _Subs(self, subs: sp.Subs) -> str:
        return f"Subs({self.listed([subs.args[0], *(part[0] if len(part) == 1 else part for part in subs.args[1:])])})"
