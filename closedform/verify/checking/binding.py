"""Free and bound variables, and substitution that captures none."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import count

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from closedform.formula.build import unevaluated

Values = Mapping[sp.Basic, sp.Basic]


def mapped(expr: sp.Basic, change: Callable[[sp.Basic], sp.Basic]) -> sp.Basic:
    """`expr` with `change` applied to each argument, and nothing evaluated."""
    args = [change(arg) for arg in expr.args]
    return expr if all(new is old for new, old in zip(args, expr.args, strict=True)) else unevaluated(expr.func, args)


@lru_cache(maxsize=2**14)
def nested(expr: sp.Basic) -> sp.Basic:
    """`expr` with one variable to each integral, sum and product, as the other functions here expect."""
    expr = mapped(expr, nested)
    if isinstance(expr, ExprWithLimits) and len(expr.args) > 2:
        return unevaluated(expr.func, [nested(unevaluated(expr.func, expr.args[:-1])), expr.args[-1]])
    return expr


def bound(expr: sp.Basic) -> tuple[sp.Symbol, ...]:
    """The variables that this node binds in its first argument."""
    if isinstance(expr, ExprWithLimits):
        return expr.args[1].args[:1] if len(expr.args[1]) > 1 else ()
    if isinstance(expr, sp.Limit):
        return (expr.args[1],)
    return expr.args[1].args if isinstance(expr, sp.Subs) else ()


def outside(binder: sp.Basic) -> tuple[sp.Basic, ...]:
    """The parts of a binder that its variables do not reach: its limits."""
    if isinstance(binder, ExprWithLimits):
        return binder.args[1].args[1:]
    return (binder.args[2],) if isinstance(binder, sp.Limit) else binder.args[2].args


def rebound(binder: sp.Basic, body: sp.Basic, variables: list[sp.Basic], limits: list[sp.Basic]) -> sp.Basic:
    """A binder of the same kind, from new parts."""
    if isinstance(binder, ExprWithLimits):
        return unevaluated(binder.func, [body, sp.Tuple(*variables, *limits)])
    if isinstance(binder, sp.Limit):
        return unevaluated(sp.Limit, [body, *variables, *limits, binder.args[3]])
    return unevaluated(sp.Subs, [body, sp.Tuple(*variables), sp.Tuple(*limits)])


@lru_cache(maxsize=2**16)
def free(expr: sp.Basic) -> frozenset[sp.Basic]:
    """The free symbols, and the bases of indexed variables.

    >>> x, a = sp.symbols("x a")
    >>> free(sp.Integral(a * x, (x, 0, 1)))
    frozenset({a})
    """
    if isinstance(expr, sp.Symbol | sp.IndexedBase):
        return frozenset([expr])
    if variables := bound(expr):
        return (free(expr.args[0]) - set(variables)).union(*map(free, outside(expr)))
    return frozenset().union(*map(free, expr.args))


def nodes(expr: sp.Basic) -> Iterator[sp.Basic]:
    """Each distinct subexpression once, outermost first."""
    seen, waiting = set(), [expr]
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            yield node
            waiting.extend(reversed(node.args))


def contains(expr: sp.Basic, *kinds: type) -> bool:
    return any(isinstance(node, kinds) for node in nodes(expr))


def fresh(variable: sp.Symbol, taken: frozenset[sp.Basic]) -> sp.Symbol:
    return next(symbol for number in count(1) if (symbol := sp.Symbol(f"{variable.name}_{number}")) not in taken)


def substituted(expr: sp.Basic, values: Values) -> sp.Basic:
    """`expr` with its free symbols replaced at once. A bound variable that would capture one of theirs is renamed.

    >>> x, t = sp.symbols("x t")
    >>> substituted(sp.Integral(x * t, (t, 0, 1)), {x: t})
    Integral(t*t_1, (t_1, 0, 1))
    """
    values = {symbol: value for symbol, value in values.items() if symbol in free(expr) and symbol != value}
    if not values:
        return expr
    if expr in values:
        return values[expr]
    if bound(expr):
        return _under_binder(expr, values)
    if isinstance(expr, sp.Derivative):
        return _under_derivative(expr, values)
    return mapped(expr, lambda arg: substituted(arg, values))


def renamed(binder: sp.Basic) -> sp.Basic:
    """The same binder with other names for its variables."""
    names = {variable: fresh(variable, free(binder.args[0])) for variable in bound(binder)}
    return rebound(binder, substituted(binder.args[0], names), list(names.values()), list(outside(binder)))


def _taken(expr: sp.Basic, values: Values) -> tuple[frozenset[sp.Basic], frozenset[sp.Basic]]:
    """The symbols that the values bring in, and all that a fresh name must avoid."""
    incoming = frozenset().union(*map(free, values.values()))
    return incoming, incoming | free(expr) | free(expr.args[0])


def _under_binder(binder: sp.Basic, values: Values) -> sp.Basic:
    incoming, taken = _taken(binder, values)
    names = {variable: fresh(variable, taken) if variable in incoming else variable for variable in bound(binder)}
    limits = [substituted(limit, values) for limit in outside(binder)]
    return rebound(binder, substituted(binder.args[0], {**values, **names}), list(names.values()), limits)


def _under_derivative(derivative: sp.Derivative, values: Values) -> sp.Basic:
    """The derivative is taken first and evaluated after: f'(x) at x = 2y is not the derivative of f(2y)."""
    incoming, taken = _taken(derivative, values)
    variables = [by for by, _ in derivative.args[1:] if by in values or by in incoming]
    names = {variable: fresh(variable, taken) for variable in variables}
    inner = mapped(derivative, lambda arg: substituted(arg, {**values, **names}))
    points = [values.get(variable, variable) for variable in names]
    return unevaluated(sp.Subs, [inner, sp.Tuple(*names.values()), sp.Tuple(*points)]) if names else inner
