"""Gradients and Hessians of a derived formula in its parameters."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp

from closedform.derive.cases import all_of, where_infinite
from closedform.derive.derivation import Derivation, Step
from closedform.derive.inputs import within
from closedform.derive.tidy import tidy
from closedform.families.family import nearest, undecided
from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS
from closedform.formula.reading import read

Variables = Sequence[sp.Expr]


def gradient(result: Derivation, *parameters: Any, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """The column of derivatives. Its `where` leaves out the points at which the result is infinite or a special case.

    >>> from closedform.derive import Exponential, kl
    >>> list(gradient(kl(Exponential("a"), Exponential("b")), "b").expr)
    [-1/b + 1/a]
    """
    return within(seconds, _derive, _as_defined, result, _variables(result, parameters), 1)


def hessian(result: Derivation, *parameters: Any, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """The matrix of second derivatives. At a kink, such as that of |a - b|, derivatives are one-sided.

    >>> from closedform.derive import Normal, kl
    >>> hessian(kl(Normal("m", "s"), Normal(0, 1)), "m", "s").expr.tolist()
    [[1, 0], [0, 1 + s**(-2)]]
    """
    return within(seconds, _derive, _as_defined, result, _variables(result, parameters), 2)


def _variables(result: Derivation, parameters: Sequence[Any]) -> list[sp.Expr]:
    if not isinstance(result, Derivation) or not isinstance(result.expr, sp.Expr) or result.expr.is_Matrix:
        raise InputError("Derivatives are taken of a Derivation whose result is one number.")
    stated = sp.Tuple(result.expr, *(entry for entry in result.where if isinstance(entry, sp.Basic)))
    whole = {name for entry in stated.atoms(sp.Contains) for name in entry.free_symbols}
    arrays = {base.label for base in stated.atoms(sp.IndexedBase)}
    indices = {index for entry in stated.atoms(sp.Indexed) for index in entry.indices}
    scalars = [name for name in stated.free_symbols - whole - arrays - indices if isinstance(name, sp.Symbol)]
    return chosen(parameters, sorted(scalars, key=str), result.name, {str(label) for label in arrays})


def chosen(given: Sequence[Any], names: list[sp.Symbol], owner: str, arrays: set[str] | None = None) -> list[sp.Expr]:
    """The parameters that were asked for, as names, lists or text with commas, or else all of them."""
    flat = [item for entry in given for item in (entry if isinstance(entry, list | tuple) else [entry])]
    words = [word for item in flat for word in (item.replace(",", " ").split() if isinstance(item, str) else [item])]
    known = {symbol.name: symbol for symbol in names}
    found = [_known(read(word), known, owner, arrays or set()) for word in words] or names
    if not found:
        raise InputError(f"{owner} has no free continuous parameter to differentiate in.")
    return found


def _known(name: sp.Basic, known: dict[str, sp.Symbol], owner: str, arrays: set[str]) -> sp.Expr:
    if isinstance(name, sp.Indexed) and name.base.name in arrays:
        return name
    if str(name) not in known:
        hint = nearest(str(name), [*known, *(f"{array}[r]" for array in sorted(arrays))]) if known or arrays else ""
        raise InputError(f"{owner} has no continuous parameter {str(name)!r}. {hint}".strip())
    return known[str(name)]


def _tabulated(derivative: Callable[..., sp.Expr], variables: Variables, order: int) -> sp.ImmutableMatrix:
    if order == 1:
        return sp.ImmutableMatrix([derivative(variable) for variable in variables])
    upper = {(i, j): derivative(a, b) for i, a in enumerate(variables) for j, b in enumerate(variables) if i <= j}
    return sp.ImmutableMatrix(len(variables), len(variables), lambda i, j: upper[min(i, j), max(i, j)])


def _as_defined(result: Derivation, variables: Variables, order: int) -> Derivation:
    definition = _tabulated(lambda *by: _pending(result.expr, by), variables, order)
    name = f"{'Gradient' if order == 1 else 'Hessian'} in ({', '.join(map(str, variables))}) of {result.name}"
    special = [*_isolated_cases(result.expr, variables), where_infinite(result.expr)]
    smooth = all_of(sp.to_nnf(~condition, simplify=False) for condition in special if condition is not sp.false)
    where = undecided([*result.where, *sp.ordered(sp.And.make_args(smooth))])
    return Derivation(name, definition, where, (Step("The result to differentiate.", result.expr),), definition)


def _pending(expr: sp.Expr, variables: Variables) -> sp.Expr:
    return sp.Expr.__new__(sp.Derivative, expr, *(sp.Tuple(variable, 1) for variable in variables))


def _isolated_cases(expr: sp.Expr, variables: Variables) -> list[sp.Basic]:
    """The equations in the variables that pick out cases. The formula of such a case says nothing of a derivative."""
    equations = (equation for equation in expr.atoms(sp.Eq) if equation.has(*variables))
    return sorted((equation for equation in equations if equation.free_symbols <= expr.free_symbols), key=str)


def _derive(result: Derivation, variables: Variables, order: int) -> Derivation:
    if where_infinite(result.expr) is sp.true:
        raise InputError(f"{result.name} is infinite everywhere, so it has no derivative.")
    if taken := {index for v in variables for index in getattr(v, "indices", ())} & _bound(result.expr):
        raise InputError(f"{taken.pop()} is summed over in the result. Use another letter for the index.")
    ordinary = _ordinary(one_sided(result.expr), variables)
    derivatives = _tabulated(lambda *by: _derivative(ordinary, by), variables, order)
    return _as_defined(result, variables, order).concluded([], "Differentiate each case.", derivatives)


def _bound(expr: sp.Expr) -> set[sp.Symbol]:
    return {limit[0] for total in expr.atoms(sp.Sum) for limit in total.limits}


def one_sided(expr: sp.Expr) -> sp.Expr:
    """With absolute values, maxima and minima as cases, whose derivatives are right wherever the whole is smooth."""
    if not expr.args or isinstance(expr, sp.Integral | sp.Sum) or not expr.has(sp.Abs, sp.Max, sp.Min):
        return expr
    if isinstance(expr, sp.Piecewise):
        return sp.Piecewise(*((one_sided(value), holds) for value, holds in expr.args))
    args = [one_sided(arg) for arg in expr.args]
    if isinstance(expr, sp.Abs):
        return sp.Piecewise((args[0], expr.args[0] >= 0), (-args[0], True))
    return expr.rewrite(sp.Piecewise, deep=False) if isinstance(expr, sp.Max | sp.Min) else expr.func(*args)


def _ordinary(expr: sp.Expr, variables: Variables) -> sp.Expr:
    """nan in the cases that have no derivative."""
    if not expr.has(sp.Piecewise) or isinstance(expr, sp.Integral | sp.Sum):
        return expr
    if not isinstance(expr, sp.Piecewise):
        return expr.func(*(_ordinary(arg, variables) for arg in expr.args))
    isolated = sp.Or(*_isolated_cases(sp.Tuple(*(holds for _, holds in expr.args)), variables))
    ordinary = dict.fromkeys(sp.Or.make_args(isolated), sp.false) if isolated is not sp.false else {}
    cases = [(sp.nan if v.is_infinite else _ordinary(v, variables), holds.xreplace(ordinary)) for v, holds in expr.args]
    return sp.Piecewise((sp.nan, isolated), *cases)


def _derivative(expr: sp.Expr, variables: Variables) -> sp.Expr:
    if isinstance(expr, sp.Piecewise):
        return sp.Piecewise(*((v if v is sp.nan else _derivative(v, variables), holds) for v, holds in expr.args))
    open_parts = expr.atoms(sp.Integral, sp.Sum)
    if any(
        part.has(*variables) and (part.has(sp.Piecewise, sp.Abs, sp.Max, sp.Min) or _has_moving_limits(part, variables))
        for part in open_parts
    ):
        return _pending(expr, variables)
    value = _diff(expr, variables).replace(_is_absolute, lambda cases: sp.Abs(cases.args[0].expr, evaluate=False))
    if value.has(sp.Derivative, sp.Subs, sp.meijerg):
        return _pending(expr, variables)
    if value.has(sp.KroneckerDelta):
        return value.replace(lambda s: isinstance(s, sp.Sum) and s.has(sp.KroneckerDelta), _carried_out)
    return value if open_parts or value.has(sp.MatrixSymbol) else min(tidy(value), value, key=sp.count_ops)


def _diff(expr: sp.Expr, variables: Variables) -> sp.Expr:
    for variable in variables:
        expr = expr.diff(variable)
    return expr


def _is_absolute(part: sp.Basic) -> bool:
    if not (isinstance(part, sp.Piecewise) and len(part.args) == 2):
        return False
    (value, holds), (otherwise, _) = part.args
    return bool(value == -otherwise and isinstance(holds, sp.Ge | sp.Le) and holds.gts - holds.lts == value)


def _has_moving_limits(part: sp.Expr, variables: Variables) -> bool:
    return any(limit.has(*variables) for limit in part.limits)


def _carried_out(total: sp.Sum) -> sp.Expr:
    """A sum with Kronecker's deltas, whose other index is in its range."""
    index = total.limits[0][0]
    delta = next((d for d in sorted(total.atoms(sp.KroneckerDelta), key=str) if index in d.args), None)
    if delta is None:
        return total
    (other,) = set(delta.args) - {index}
    rest = total.function.xreplace({delta: sp.S.Zero})
    picked = (total.function.xreplace({delta: sp.S.One}) - rest).xreplace({index: other})
    return picked + (_carried_out(sp.Sum(rest, *total.limits)) if rest != 0 else 0)
