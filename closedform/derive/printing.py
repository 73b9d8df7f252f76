"""Results as text and LaTeX, in the order and the notation of a textbook."""

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from closedform.families import Distribution
from closedform.families.values import fresh_symbol
from closedform.formula import printing
from closedform.formula.build import unevaluated
from closedform.formula.inert import MATRIX_OPERATIONS

_ESCAPES = {ord(c): f"\\{c}" for c in "#$%&_{}"} | {ord("\\"): "", ord("^"): r"\^{}", ord("~"): r"\~{}"}
_OPERATIONS = {sp.Determinant: "det", sp.Trace: "trace", sp.Inverse: "inverse", sp.Transpose: "transpose"}


def as_text(expr: sp.Basic) -> str:
    """Text that `read` takes back.

    >>> a, b = sp.symbols("a b")
    >>> as_text(sp.digamma(b) - a - 1)
    'digamma(b) - a - 1'
    """
    return printing.text(_arranged(expr))


def as_latex(expr: sp.Basic) -> str:
    return printing.latex(_arranged(expr))


def with_density(law: Distribution) -> str:
    """The parameters by name, and the density that they give."""
    x = getattr(law, "variable", None) or fresh_symbol("x", law.free)
    low, high = map(as_text, law.support)
    return f"{law}: {'mass' if law.discrete else 'density'} {as_text(law.density(x))} for {x} from {low} to {high}"


def _arranged(expr: sp.Basic) -> sp.Basic:
    """With ψ by its own name, matrix algebra as `read` has it, and no sum that needlessly starts with a minus."""
    if isinstance(expr, sp.MatrixBase):
        return expr.applyfunc(_arranged)
    if isinstance(expr, sp.MatrixSymbol):
        return sp.Symbol(expr.name)
    if isinstance(expr, MatrixElement):  # Of a quadratic form, which has only one.
        return _arranged(expr.parent)
    args = [_arranged(arg) for arg in expr.args]
    if name := _OPERATIONS.get(type(expr)):
        return MATRIX_OPERATIONS[name](args[0])
    if isinstance(expr, sp.polygamma) and args[0] == 0:
        return unevaluated(sp.digamma, args[1:])
    if isinstance(expr, sp.Add):
        return unevaluated(sp.Add, sorted(args, key=_place) if _is_subtracted(args[0]) else args)
    same = all(new is old for new, old in zip(args, expr.args, strict=True))
    return expr if same else unevaluated(sp.Mul if isinstance(expr, sp.MatMul) else expr.func, args)


def _is_subtracted(term: sp.Expr) -> bool:
    leading = sp.Mul.make_args(term)[0]
    return bool(leading.is_Number and leading.is_extended_negative)


def _place(term: sp.Expr) -> tuple[bool, bool]:
    return _is_subtracted(term), term.is_Number


def condition_text(condition: sp.Basic | str) -> str:
    """A condition as `where` takes it in text."""
    return f"{condition.args[0]} integer" if isinstance(condition, sp.Contains) else str(condition)


def conditions_latex(where: tuple[sp.Basic | str, ...]) -> str:
    """What follows a formula in math mode."""
    return r" \qquad \text{where } " + r",\ ".join(map(_condition_latex, where)) if where else ""


def _condition_latex(condition: sp.Basic | str) -> str:
    if isinstance(condition, sp.Contains):
        return rf"{as_latex(condition.args[0])} \in \mathbb{{Z}}"
    return words_latex(condition) if isinstance(condition, str) else as_latex(condition)


def words_latex(words: str) -> str:
    return rf"\text{{{words.translate(_ESCAPES)}}}"
