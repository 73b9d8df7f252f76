"""From a SymPy expression, as written, to the intermediate form. Nothing here asks SymPy to evaluate."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache, reduce

import sympy as sp
from sympy.core.function import AppliedUndef

from closedform.formula.errors import InputError
from closedform.formula.functions import BY_HEAD, Function
from closedform.formula.names import free_names, walk
from closedform.formula.reading import read
from closedform.numeric.codegen.node import (
    FALSE,
    INFINITY,
    NAN,
    ONE,
    TRUE,
    Node,
    both,
    node,
    number,
    product,
    total,
    where,
)
from closedform.numeric.codegen.primitives import COMPOSITES, PRIMITIVES
from closedform.numeric.codegen.variables import Place, Variables, array_of

Scope = Mapping[str, Node]

_CONSTANTS = {sp.oo: INFINITY, -sp.oo: -INFINITY, sp.nan: NAN, sp.zoo: NAN, sp.true: TRUE, sp.false: FALSE}
_FOLDS = {sp.Max: "max", sp.Min: "min", sp.And: "and", sp.Or: "or"}
_COMPARISONS = {
    "<": lambda a, b: node("lt", a, b),
    "<=": lambda a, b: node("le", a, b),
    ">": lambda a, b: node("lt", b, a),
    ">=": lambda a, b: node("le", b, a),
    "==": lambda a, b: node("eq", a, b),
    "!=": lambda a, b: node("not", node("eq", a, b)),
}


def scope_of(variables: Variables) -> dict[str, Node]:
    """The node that each free name stands for."""
    return (
        {argument.name: node("input", data=argument) for argument in variables.arguments if not argument.rank}
        | {name: node("size", data=places) for name, places in variables.lengths.items()}
        | {name: index_along(name, places) for name, places in variables.indices.items()}
    )


def index_along(name: str, places: tuple[Place, ...]) -> Node:
    return node("range", ONE, node("size", data=places), data=name)


class Lowering:
    """Gives the graph of an expression, a condition or a matrix.

    A part with no floating-point code is nan with an unknown error, and its name is added to `uncoded`.
    """

    def __init__(self, scope: Scope, uncoded: list[str] | None = None) -> None:
        self.scope, self.uncoded = scope, [] if uncoded is None else uncoded
        self.done: dict[int, tuple[sp.Basic, Node]] = {}  # By identity; holding the expression keeps its id in use.

    def __call__(self, expr: sp.Basic) -> Node:
        if id(expr) not in self.done:
            self.done[id(expr)] = expr, self._atom(expr) if expr.is_Atom else self._compound(expr)
        return self.done[id(expr)][1]

    def _atom(self, expr: sp.Basic) -> Node:
        if isinstance(expr, sp.Indexed):
            return self._entry(expr)
        if isinstance(expr, sp.Symbol | sp.Idx):
            return self.scope[expr.name]
        if isinstance(expr, sp.Rational | sp.Float):
            return number(Fraction(*map(int, sp.Rational(expr).as_numer_denom())))
        if isinstance(expr, sp.NumberSymbol):
            return node("constant", data=str(expr))
        if expr in _CONSTANTS:
            return _CONSTANTS[expr]
        raise InputError(f"Generated code works with real numbers, and {expr} is not one.")

    def _compound(self, expr: sp.Basic) -> Node:
        match expr:
            case sp.Add():
                return total(map(self, expr.args))
            case sp.Mul() | sp.Pow():
                return self._quotient(expr)
            case sp.Piecewise():
                return reduce(lambda rest, piece: where(self(piece[1]), self(piece[0]), rest), expr.args[::-1], NAN)
            case sp.Sum() | sp.Product():
                return self._reduction(expr, len(expr.limits))
            case sp.Rel():
                return _COMPARISONS[expr.rel_op](*map(self, expr.args))
            case sp.Max() | sp.Min() | sp.And() | sp.Or():
                return reduce(lambda a, b: node(_FOLDS[expr.func], a, b), map(self, expr.args))
            case sp.Not():
                return node("not", self(expr.args[0]))
            case sp.ITE():
                return where(*map(self, expr.args))
            case sp.MatrixBase():
                return node("stack", *map(self, expr), data=expr.shape)
            case sp.Idx():
                return self._atom(expr)
        return self._call(expr)

    def _quotient(self, expr: sp.Mul | sp.Pow) -> Node:
        above, below = [], []
        for factor in sp.Mul.make_args(expr):
            base, exponent = map(self, factor.args) if factor.is_Pow else (self(factor), ONE)
            if exponent.op == "number" and exponent.data < 0:
                below.append(base**-exponent)
            else:
                above.append(node("exp", exponent) if factor.is_Pow and factor.base is sp.E else base**exponent)
        return product(above) / product(below)

    def _entry(self, entry: sp.Indexed) -> Node:
        array, indices = array_of(entry), [self(index) for index in entry.indices]
        whole = all(_runs_along(index, (array, position)) for position, index in enumerate(indices))
        if whole and len(set(indices)) == len(indices):
            return node("entries", *[index.args[1] for index in indices], data=(array, tuple(i.data for i in indices)))
        return node("take", *indices, data=array)

    def _reduction(self, expr: sp.Sum | sp.Product, depth: int) -> Node:
        """The sum or product over the `depth` innermost indices."""
        if not depth:
            return self(expr.function)
        variable, *ends = expr.limits[depth - 1]
        low, high = map(self, ends)
        if any(end.op == "number" and isinstance(end.data, float) for end in (low, high)):
            return self._unknown(expr, "an infinite sum or product")
        label = variable.name
        while label in low.axes + high.axes:
            label += "'"
        index = node("range", low, high, data=label)
        body = Lowering({**self.scope, variable.name: index}, self.uncoded)._reduction(expr, depth - 1)
        return _reduced("sum" if isinstance(expr, sp.Sum) else "product", body, index)

    def _call(self, expr: sp.Basic) -> Node:
        function = BY_HEAD.get((expr.func, len(expr.args)))
        key = (function.name if function else "", len(expr.args))
        if key in COMPOSITES:
            return COMPOSITES[key](*map(self, expr.args))
        if key in PRIMITIVES:
            return node(key[0], *map(self, expr.args))
        if function and function.definition:
            scope = dict(zip(function.parameters, map(self, expr.args), strict=True))
            return Lowering(scope, self.uncoded)(_definition(function))
        return self._unknown(expr, expr.func.__name__)

    def _unknown(self, expr: sp.Basic, name: str) -> Node:
        if undefined := [part for part in walk(expr) if isinstance(part, AppliedUndef)]:
            name = undefined[0].func.__name__
            advice = " Write it out in the matrix's entries." * (name in ("det", "trace"))
            raise InputError(f"No numeric code can be generated for the undefined function {name}.{advice}")
        self.uncoded.append(name)
        indices = [self.scope[name] for name in sorted(free_names(expr)) if name in self.scope]
        return total(indices) + node("div", 0, 0)


def _runs_along(index: Node, place: Place) -> bool:
    return index.op == "range" and index.args[0] is ONE and index.args[1].op == "size" and place in index.args[1].data


def _reduced(op: str, body: Node, index: Node) -> Node:
    """Where the limits vary from point to point, the index covers them all and each point masks the rest."""
    low, high = index.args
    if index.data not in body.axes or not all(end.op in ("number", "size") for end in index.args):
        body = where(both([node("le", low, index), node("le", index, high)]), body, int(op == "product"))
    return node(op, body, data=index.data)


@cache
def _definition(function: Function) -> sp.Expr:
    return read(function.definition)
