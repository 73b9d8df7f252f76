"""The LaTeX printer. It keeps to notation that the LaTeX reader takes without doubt."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar

import sympy as sp
from sympy.core.symbol import Str

from closedform.formula import functions
from closedform.formula.names import ACCENTS, GREEK, walk
from closedform.formula.printing.layout import FUNCTION_NAMES, Level, Piece, Printer

LONGEST_EXPONENT = 8  # Nodes. A longer argument is easier to read in exp(...).
_COMMANDS = {(f.name, len(f.parameters)): f.latex[0] for f in functions.FUNCTIONS if f.latex}
_COMMANDS |= {("uppergamma", 2): r"\Gamma", ("lowergamma", 2): r"\gamma", ("beta", 2): r"\mathrm{B}"}
_COMMANDS |= {("zeta", 2): r"\zeta", ("normal_quantile", 1): r"\Phi^{-1}", ("trigamma", 1): r"\psi'"}
_COMMANDS |= {("loggamma", 1): r"\operatorname{log\Gamma}", ("det", 1): r"\det", ("trace", 1): r"\operatorname{tr}"}
# The first argument goes into the symbol.
_WITH_ORDER = {f"bessel{letter.lower()}": letter + "_{%s}" for letter in "JYIK"}
_WITH_ORDER |= {"polygamma": r"\psi^{(%s)}", "polylog": r"\operatorname{Li}_{%s}"}
_ENCLOSED = {"Abs": r"\left|%s\right|", "floor": r"\left\lfloor %s\right\rfloor"}
_ENCLOSED |= {"ceiling": r"\left\lceil %s\right\rceil", "binomial": r"\binom{%s}{%s}", "rf": r"\left(%s\right)_{%s}"}
_AFTER = {"factorial": "!", "factorial2": "!!", "transpose": r"^{\top}", "inverse": "^{-1}"}
_CONSTANTS = {sp.E: r"\mathrm{e}", sp.I: r"\mathrm{i}", sp.EulerGamma: r"\gamma_{\mathrm{E}}"}
_CONSTANTS |= {sp.Catalan: r"\mathrm{Catalan}", sp.true: r"\text{otherwise}"}
_DECORATED = re.compile(rf"(.+?)({'|'.join(ACCENTS)})?(star)?")
_NEEDS_DOT = re.compile(r"[0-9]|\\(?:left\(|frac|begin)")


class LatexPrinter(Printer):
    brackets = r"\left(%s\right)"
    signs: ClassVar = {
        "==": "=",
        "!=": r"\ne",
        "<": "<",
        "<=": r"\le",
        ">": ">",
        ">=": r"\ge",
        "And": r"\land",
        "Or": r"\lor",
    }

    def fraction(self, above: list[sp.Expr], below: list[sp.Expr]) -> Piece:
        if below:
            return rf"\frac{{{self._alone(above)}}}{{{self._alone(below)}}}", Level.PRODUCT
        return self._product(above), Level.PRODUCT

    def _alone(self, factors: list[sp.Expr]) -> str:
        return self.show(factors[0]) if len(factors) == 1 else self._product(factors)

    def _product(self, factors: list[sp.Expr]) -> str:
        shown = self.show(factors[0], Level.QUOTIENT)
        for before, factor in pairwise(factors):
            piece = self.show(factor, Level.QUOTIENT)
            shown += (r" \cdot " if _needs_dot(before, shown, piece) else " ") + piece
        return shown

    def power(self, base: sp.Expr, exponent: sp.Expr) -> Piece | str:
        if exponent is sp.S.Half:
            return rf"\sqrt{{{self.show(base)}}}", Level.POWER
        shown = self.brackets % self.show(base) if isinstance(base, sp.log) else self.show(base, Level.ATOM)
        return f"{shown}^{{{self.show(exponent)}}}", Level.POWER

    def _object(self, expr: Any) -> Piece | str:
        if not getattr(expr, "_args", ()):
            return _CONSTANTS.get(expr) or sp.latex(expr)
        return self._call(FUNCTION_NAMES.get(type(expr), type(expr).__name__), expr._args)

    def _call(self, name: str, args: Sequence[sp.Basic]) -> Piece | str:
        if name in _ENCLOSED:
            return _ENCLOSED[name] % tuple(map(self.show, args))
        if name in _AFTER:
            return self.show(args[0], Level.ATOM) + _AFTER[name], Level.POWER
        if name in _WITH_ORDER:
            return _WITH_ORDER[name] % self.show(args[0]) + self.brackets % self.show(args[1])
        if name == "log" and len(args) == 2:
            return rf"\log_{{{self.show(args[1])}}}" + self.brackets % self.show(args[0])
        head = _COMMANDS.get((name, len(args))) or _upright("operatorname", name)
        return head + self.brackets % self.listed(args)

    def _exp(self, expr: sp.exp) -> Piece | str:
        if sum(1 for _ in walk(expr.args[0])) > LONGEST_EXPONENT:
            return self._object(expr)
        return rf"\mathrm{{e}}^{{{self.show(expr.args[0])}}}", Level.POWER

    def _Max(self, expr: sp.Basic) -> str:
        return "\\" + type(expr).__name__.lower() + self.brackets % self.listed(expr._args)

    _Min = _Max

    def _Float(self, number: sp.Float) -> Piece:
        return sp.latex(number, mul_symbol="dot"), Level.SUM if number < 0 else Level.PRODUCT

    def _Symbol(self, symbol: sp.Symbol) -> str:
        name = self.name(symbol)
        return _upright("mathit", name) if name in ("e", "i") and not self._is_index(name) else _spelled(name)

    def _is_index(self, name: str) -> bool:
        return name == "i" and any(isinstance(node, sp.Indexed | sp.Sum | sp.Product) for node in walk(self.whole))

    def _Str(self, name: Str) -> str:
        return _upright("mathrm", name.name)

    def _Tuple(self, items: sp.Tuple) -> Piece | str:
        if items and isinstance(items[0], Str):
            return f"{self.show(items[0])} = {self.show(items[1])}"
        return super()._Tuple(items)

    def _Indexed(self, entry: sp.Indexed) -> str:
        return _spelled(entry.base.name, self.listed(entry.indices))

    def _IndexedBase(self, base: sp.IndexedBase) -> str:
        return _spelled(base.name)

    _Idx = _MatrixSymbol = _IndexedBase

    def _AppliedUndef(self, call: sp.Expr) -> Piece | str:
        name = call.func.__name__
        if name == "matrix":
            return self._rows(call.args)
        if name in ("transpose", "inverse", "det", "trace") and len(call.args) == 1:
            return self._call(name, call.args)
        return _spelled(name) + self.brackets % self.listed(call.args)

    def _MatrixBase(self, matrix: sp.MatrixBase) -> str:
        return self._rows(matrix.tolist())

    def _rows(self, rows: Any) -> str:
        return _environment("bmatrix", [" & ".join(map(self.show, row)) for row in rows])

    def _Entries(self, matrix: sp.Expr) -> str:
        return rf"\left[{self.show(matrix.function)}\right]_{{{', '.join(map(self._bounds, matrix.limits))}}}"

    def _bounds(self, limit: sp.Tuple) -> str:
        return rf"{self.show(limit[1])} \le {self.show(limit[0])} \le {self.show(limit[2])}"

    def _Root(self, root: sp.Expr) -> str:
        return rf"\operatorname*{{root}}_{{{self._bounds(root.limits[0])}}}" + self.brackets % self.show(root.function)

    def _Piecewise(self, expr: sp.Piecewise) -> Piece:
        return _environment(
            "cases", [f"{self.show(value)} & {self.show(when)}" for value, when in expr.args]
        ), Level.SUM

    def _hyper(self, expr: sp.hyper) -> str:
        upper, lower, z = expr.args
        lists = "; ".join([self.listed(upper), self.listed(lower), self.show(z)])
        return f"{{}}_{{{len(upper)}}}F_{{{len(lower)}}}" + self.brackets % lists

    def _Expectation(self, mean: sp.Expr) -> str:
        laws = [rf"{self.show(x)} \sim {self._family(family)}" for x, family in mean.limits]
        return rf"\mathbb{{E}}_{{{', '.join(laws)}}}\left[{self.show(mean.function)}\right]"

    def _family(self, family: sp.Expr) -> str:
        return _upright("mathrm", family.func.__name__) + self.brackets % self.listed(family.args)

    def _Integral(self, integral: sp.Integral) -> Piece:
        signs = [r"\int" + self._scripts(limit[1:]) for limit in reversed(integral.limits)]
        differentials = "".join(rf"\,\mathrm{{d}}{self.show(limit[0])}" for limit in integral.limits)
        return self._operator(" ".join(signs), integral.function, differentials)

    def _scripts(self, ends: Sequence[sp.Expr]) -> str:
        return "".join(f"{mark}{{{self.show(end)}}}" for mark, end in zip("_^"[2 - len(ends) :], ends, strict=True))

    def _Sum(self, expr: sp.Expr) -> Piece:
        sign = r"\sum" if isinstance(expr, sp.Sum) else r"\prod"
        signs = [f"{sign}_{{{self.show(i)}={self.show(a)}}}^{{{self.show(b)}}}" for i, a, b in reversed(expr.limits)]
        return self._operator(" ".join(signs), expr.function)

    _Product = _Sum

    def _Limit(self, limit: sp.Limit) -> Piece:
        body, x, point, side = limit.args
        plain = str(side) == "+-" or point in (sp.oo, -sp.oo)
        target = self.show(point) if plain else f"{self.show(point, Level.ATOM)}^{{{side}}}"
        return self._operator(rf"\lim_{{{self.show(x)} \to {target}}}", body)

    def _Derivative(self, derivative: sp.Derivative) -> Piece:
        signs = []
        for x, order in reversed(derivative.args[1:]):
            times = "" if order is sp.S.One else f"^{{{self.show(order)}}}"
            signs.append(rf"\frac{{\partial{times}}}{{\partial {self.show(x)}{times}}}")
        return f"{' '.join(signs)} {self.show(derivative.expr, Level.POWER)}", Level.OPERATOR

    def _Subs(self, subs: sp.Subs) -> Piece:
        points = ", ".join(f"{self.show(x)}={self.show(a)}" for x, a in zip(*subs.args[1:], strict=True))
        return rf"\left. {self.show(subs.args[0])} \right|_{{{points}}}", Level.OPERATOR

    def _operator(self, sign: str, body: sp.Expr, after: str = "") -> Piece:
        shown = self.show(body, Level.OPERATOR)
        whole = sign.startswith(r"\prod") and r" \cdot " in shown and isinstance(body, sp.Mul)
        return f"{sign} {self.brackets % shown if whole else shown}{after}", Level.OPERATOR


def _needs_dot(before: sp.Expr, left: str, right: str) -> bool:
    """Where two factors side by side could be taken for a call, one number, or one argument."""
    if right.startswith(r"\left("):
        return not (before.is_Integer or left.endswith(r"\right)"))
    return bool(_NEEDS_DOT.match(right)) or (before.is_Function and isinstance(before.args[0], sp.Add))


def _environment(name: str, rows: list[str]) -> str:
    return rf"\begin{{{name}}} " + r" \\ ".join(rows) + rf" \end{{{name}}}"


def _spelled(name: str, indices: str = "") -> str:
    """A name such as mu_0, xbar or nstar in the shape that it is read from."""
    head, *labels = name.split("_")
    parts = _DECORATED.fullmatch(head)
    if not parts or not (len(parts[1]) == 1 or parts[1] in GREEK) or not all(labels):
        return _upright("mathit", name) + (f"_{{{indices}}}" if indices else "")
    letter = _label(parts[1])
    subscript = ", ".join([*map(_label, labels), indices] if indices else map(_label, labels))
    shown = (rf"\{parts[2]}{{{letter}}}" if parts[2] else letter) + (f"_{{{subscript}}}" if subscript else "")
    return f"{{{shown}^{{*}}}}" if parts[3] else shown


def _label(word: str) -> str:
    if word in GREEK:
        return f"\\{word}"
    return word if word.isdigit() or (len(word) == 1 and word.isalpha()) else _upright("mathrm", word)


def _upright(command: str, name: str) -> str:
    """A SymPy symbol can have any name, and it must stay text."""
    safe = re.sub(r"[^\w']", "?", name).replace("_", r"\_")
    return f"\\{command}{{{safe}}}"
