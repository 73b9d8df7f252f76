"""What a call means: the functions of the table, and the constructors such as `Integral` and `Piecewise`."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import partial
from inspect import signature
from itertools import count
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.functions.special.hyper import TupleArg

from closedform.formula import functions, special
from closedform.formula.build import bare, unevaluated
from closedform.formula.inert import MATRIX_OPERATIONS, Entries, Expectation
from closedform.formula.names import free_names
from closedform.formula.reading import nodes
from closedform.formula.reading.nodes import applied, value, variable
from closedform.formula.reading.notation import Notation
from closedform.formula.reading.tokens import Unreadable

DIRECTIONS = ("+", "-", "+-")


def _table() -> dict[str, dict[int, Any]]:
    heads: dict[str, dict[int, Any]] = {}
    for function in functions.FUNCTIONS:
        heads.setdefault(function.name, {})[len(function.parameters)] = function.head
    return heads | {alias: heads[function.name] for function in functions.FUNCTIONS for alias in function.aliases}


TABLE = _table()  # Name, then number of arguments, to SymPy class.


def call(name: str, args: Sequence[Any]) -> sp.Basic:
    """The known function or constructor `name` at `args`."""
    if name in TABLE:
        if len(args) not in TABLE[name]:
            counts = " or ".join(map(str, sorted(TABLE[name])))
            raise Unreadable(f"{name} takes {counts} argument{'s' * (counts != '1')}, not {len(args)}")
        return applied(TABLE[name][len(args)], *map(value, args))
    least, most = _ARITIES[name]
    if not least <= len(args) <= most:
        raise Unreadable(f"{name} cannot take {len(args)} argument{'s' * (len(args) != 1)}")
    return CONSTRUCTORS[name](*args)


def is_known(name: str) -> bool:
    return name in TABLE or name in CONSTRUCTORS


def user_call(name: str, args: Sequence[sp.Basic]) -> sp.Expr:
    return applied(sp.Function(name), *map(_argument, args))


def keyword(name: str, node: Any) -> sp.Tuple:
    """A family's parameter that is given by name."""
    return bare(sp.Tuple, Str(name), _argument(node))


def _argument(node: Any) -> sp.Basic:
    """A user's function also takes a list or an event, as in P(X > 1)."""
    if isinstance(node, Str):
        return node
    if isinstance(node, nodes.STATEMENTS):
        return nodes.condition(node)
    return bare(sp.Tuple, *map(_argument, node.args)) if isinstance(node, sp.Tuple) else value(node)


def unknown_function(name: str) -> str:
    close = get_close_matches(name, [*TABLE, *CONSTRUCTORS], n=1) if len(name) > 2 else []
    guess = f" (did you mean {close[0]}?)" if close else ""
    return f'{name} is not a known function{guess}: write {name}*(...) for a product, or declare "{name} function"'


def _entries(node: Any, what: str, *sizes: int) -> tuple[sp.Basic, ...]:
    if type(node) is not sp.Tuple or (sizes and len(node) not in sizes):
        raise Unreadable(f"expected {what}")
    return node.args


def _range(limit: Any) -> sp.Tuple:
    name, low, high = _entries(limit, "a range such as (x, 0, 1)", 3)
    return bare(sp.Tuple, variable(name), value(low), value(high))


def over_ranges(head: Any, body: sp.Basic, first: Any, *others: Any) -> sp.Expr:
    return unevaluated(head, [value(body), *map(_range, (first, *others))])


def integral(body: sp.Basic, first: Any, *others: Any) -> sp.Expr:
    limits = [sp.Tuple(limit) if isinstance(limit, sp.Symbol) else _range(limit) for limit in (first, *others)]
    return unevaluated(sp.Integral, [value(body), *limits])


def limit(body: sp.Basic, name: sp.Basic, point: sp.Basic, direction: Any = "+-") -> sp.Expr:
    if not isinstance(direction, str) or direction not in DIRECTIONS:
        raise Unreadable("the direction of a limit is '+', '-' or '+-'")
    if variable(name).name in free_names(value(point)):
        raise Unreadable(f"the point that {name} tends to cannot depend on {name}")
    side = {sp.oo: "-", -sp.oo: "+"}.get(point, direction)
    return unevaluated(sp.Limit, [value(body), name, point, sp.Symbol(side)])


def derivative(body: sp.Basic, first: Any, *others: Any) -> sp.Expr:
    """By variables given as `x`, as `x, 2` or as `(x, n)`."""
    orders: list[sp.Tuple] = []
    for previous, by in zip((None, first, *others), (first, *others), strict=False):
        if isinstance(by, sp.Integer) and isinstance(previous, sp.Symbol | sp.Indexed):
            orders[-1] = _order(previous, by)
        else:
            orders.append(_order(*_entries(by, "(variable, order)", 2)) if isinstance(by, sp.Tuple) else _order(by))
    return unevaluated(sp.Derivative, [value(body), *orders])


def _order(by: Any, order: sp.Basic = sp.S.One) -> sp.Tuple:
    if isinstance(order, sp.Number) and not (order.is_Integer and order >= 0):
        raise Unreadable("the order of a derivative is a whole number")
    return sp.Tuple(by if isinstance(by, sp.Indexed) else variable(by), value(order))


def substitution(body: sp.Basic, names: Any, points: Any) -> sp.Expr:
    names, points = (part if type(part) is sp.Tuple else bare(sp.Tuple, part) for part in (names, points))
    if not 0 < len(set(map(variable, names))) == len(names) == len([value(point) for point in points]):
        raise Unreadable("Subs needs one value for each of its variables")
    return unevaluated(sp.Subs, [value(body), names, points])


def derivative_at(function: Callable[[sp.Expr], sp.Expr], point: sp.Expr, order: sp.Expr) -> sp.Expr:
    """What f'(a) means: the derivative of f, taken at a."""
    taken = free_names(function(sp.S.One)) | free_names(order)
    if isinstance(point, sp.Symbol) and point.name not in taken:
        return derivative(function(point), bare(sp.Tuple, point, order))
    taken |= free_names(point)
    fresh = sp.Symbol(next(name for name in ("t" + "_0" * n for n in count()) if name not in taken))
    return substitution(derivative(function(fresh), bare(sp.Tuple, fresh, order)), fresh, point)


def piecewise(first: Any, *others: Any) -> sp.Expr:
    pairs = [_entries(pair, "a pair (value, condition)", 2) for pair in (first, *others)]
    return bare(sp.Piecewise, *(bare(ExprCondPair, value(result), nodes.condition(when)) for result, when in pairs))


def indicator(event: Any) -> sp.Expr:
    return piecewise(bare(sp.Tuple, sp.S.One, event), sp.Tuple(0, True))


def hypergeometric(upper: Any, lower: Any, z: sp.Basic) -> sp.Expr:
    lists = [_entries(part, "a list of parameters, such as [a, b] or (c,)") for part in (upper, lower)]
    return applied(sp.hyper, *(bare(TupleArg, *map(value, part)) for part in lists), value(z))


def extreme(head: Any, first: Any, second: Any, *others: Any) -> sp.Expr:
    args = [value(arg) for arg in (first, second, *others)]
    return bare(head, *args, _argset=frozenset(args))


def matrix(rows: Any, first: Any = None, second: Any = None) -> sp.Expr:
    """From a list of rows, where a flat list is a column, or from an entry and the ranges of its indices."""
    if first is not None:
        return over_ranges(Entries, rows, *([first] if second is None else [first, second]))
    listed = _entries(rows, "a list of rows, as in Matrix([[a, b], [c, d]])")
    table = [[value(entry) for entry in (row if type(row) is sp.Tuple else [row])] for row in listed]
    if len({len(row) for row in table}) != 1 or not table[0]:
        raise Unreadable("a matrix needs rows of one length, and at least one entry")
    return applied(MATRIX_OPERATIONS["matrix"], *(sp.Tuple(*row) for row in table))


def is_matrix(node: sp.Basic, notation: Notation) -> bool:
    if isinstance(node, sp.Symbol):
        return node.name in notation.matrices
    if isinstance(node, sp.Add | sp.Mul | sp.Pow):
        return any(is_matrix(arg, notation) for arg in node.args)
    return isinstance(node, Entries) or type(node).__name__ in MATRIX_OPERATIONS.keys() - {"det", "trace"}


def absolute(node: sp.Basic, notation: Notation) -> sp.Basic:
    """What bars mean: a determinant or an absolute value."""
    return call("det" if is_matrix(value(node), notation) else "Abs", [node])


def expectation(body: sp.Basic, first: Any, *others: Any) -> sp.Expr:
    laws = [_entries(law, "a variable and its family, as in (x, Gamma(a, b))", 2) for law in (first, *others)]
    if not all(isinstance(family, AppliedUndef) for _, family in laws):
        raise Unreadable("expected a family, such as Gamma(a, b)")
    return Expectation(value(body), *((variable(name), family) for name, family in laws))


def _matrix_operation(name: str, operand: sp.Basic) -> sp.Expr:
    return user_call(name, [operand])


def _relation(sign: str, left: sp.Basic, right: sp.Basic) -> sp.Basic:
    return nodes.chain([left, right], [sign])


def _connective(head: Any, first: sp.Basic, *others: sp.Basic) -> sp.Basic:
    return nodes.connected(head, [first, *others])


_SPELLINGS: dict[str, Callable[..., sp.Basic]] = {
    "sqrt": lambda z: nodes.power(z, sp.S.Half),
    "cbrt": lambda z: nodes.root(z, sp.Integer(3)),
    "root": nodes.root,
    "pow Pow": nodes.power,
    "Rational": lambda p, q=sp.S.One: nodes.quotient(p, q),
    "Min min": partial(extreme, sp.Min),
    "Max max": partial(extreme, sp.Max),
    "Piecewise": piecewise,
    "hyper": hypergeometric,
    "hyp0f1": lambda b, z: hypergeometric(sp.Tuple(), bare(sp.Tuple, b), z),
    "hyp1f1": lambda a, b, z: hypergeometric(bare(sp.Tuple, a), bare(sp.Tuple, b), z),
    "hyp2f1": lambda a, b, c, z: hypergeometric(bare(sp.Tuple, a, b), bare(sp.Tuple, c), z),
    "E1": lambda z: call("expint", [sp.S.One, z]),
    "Integral integrate": integral,
    "Sum summation sum": partial(over_ranges, sp.Sum),
    "Product product prod": partial(over_ranges, sp.Product),
    "Root": lambda body, bracket: over_ranges(special.Root, body, bracket),
    "Limit limit": limit,
    "Derivative diff": derivative,
    "Subs": substitution,
    "Expectation": expectation,
    "And": partial(_connective, sp.And),
    "Or": partial(_connective, sp.Or),
    "Not": lambda statement: bare(sp.Not, nodes.condition(statement)),
    "Matrix": matrix,
    "diag": lambda first, *others: user_call("diag", [first, *others]),
    "eye": partial(_matrix_operation, "eye"),
    "transpose Transpose": partial(_matrix_operation, "transpose"),
    "det Determinant": partial(_matrix_operation, "det"),
    "trace Trace tr": partial(_matrix_operation, "trace"),
    "inverse Inverse inv": partial(_matrix_operation, "inverse"),
}
_SPELLINGS |= {
    name: partial(_relation, sign)
    for name, sign in zip(("Eq", "Ne", "Lt", "Le", "Gt", "Ge"), nodes.RELATIONS, strict=True)
}
CONSTRUCTORS = {name: build for names, build in _SPELLINGS.items() for name in names.split()}


def _arity(build: Callable[..., sp.Basic]) -> tuple[int, float]:
    parameters = signature(build).parameters.values()
    named = [parameter for parameter in parameters if parameter.kind is not parameter.VAR_POSITIONAL]
    required = sum(parameter.default is parameter.empty for parameter in named)
    return required, len(named) if len(named) == len(parameters) else float("inf")


_ARITIES = {name: _arity(build) for name, build in CONSTRUCTORS.items()}
