"""From a SymPy expression to a tree for numerical work, with derivatives."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import sympy as sp
from gmpy2 import mpq
from sympy.core.function import ArgumentIndexError
from sympy.core.relational import Relational

from closedform.formula import special, tree
from closedform.formula.build import unevaluated
from closedform.formula.errors import InputError
from closedform.formula.functions import BOUNDED, BY_HEAD, BY_NAME, DISK, REMAINDERS, Function, hypergeometric
from closedform.formula.reading import read
from closedform.formula.tree import ONE, ZERO, Node, Op

# Short sums are written out, which keeps rationals exact. Sums over entries x[i] always are.
SHORT_SUM = 12
MAX_WRITTEN_OUT = 10**6
NEAR_THE_CIRCLE = 0.97

CONSTANTS = {
    sp.pi: tree.PI,
    sp.E: tree.exp(ONE),
    sp.I: tree.IMAGINARY_UNIT,
    sp.EulerGamma: tree.make(Op.CONSTANT, "const_euler"),
    sp.Catalan: tree.make(Op.CONSTANT, "const_catalan"),
    sp.GoldenRatio: (tree.number(5) ** tree.HALF + 1) / 2,
    sp.oo: tree.INFINITY,
    -sp.oo: tree.MINUS_INFINITY,
}
RANGED = {sp.Integral: Op.INTEGRAL, sp.Sum: Op.SUM, sp.Product: Op.PRODUCT, special.Root: Op.ROOT}
_TRUE_WHERE = {"<": (1, 0, 0), "<=": (1, 1, 0), "==": (0, 1, 0), "!=": (1, 0, 1), ">=": (0, 1, 1), ">": (0, 0, 1)}


class Scope(dict[str, Node]):
    """The values of names, and the subexpressions already lowered with them."""

    def __init__(self, values: Mapping[str, Node]) -> None:
        super().__init__(values)
        self.lowered: dict[int, tuple[Any, Node]] = {}

    def binding(self, name: str, value: Node) -> "Scope":
        return Scope({**self, name: value})


def lower(expr: sp.Basic, at: Mapping[str, Any] | None = None) -> Node:
    """The tree of `expr`, with the exact values in `at`. An indexed variable's value is a list that starts at 1."""
    scope: dict[str, Node] = {}
    for name, value in (at or {}).items():
        _enter(scope, name.replace(" ", ""), value)
    return _lower(expr, Scope(scope))


def _enter(scope: dict[str, Node], name: str, value: Any, index: tuple[int, ...] = ()) -> None:
    if isinstance(value, list | tuple | sp.Tuple):
        for position, entry in enumerate(value, 1):
            _enter(scope, name, entry, (*index, position))
    else:
        node = tree.number(value) if isinstance(value, int) else _lower(value, Scope({}))
        scope[_entry_name(name, index) if index else name] = node


def _entry_name(base: str, index: Sequence[Any]) -> str:
    return f"{base}[{','.join(map(str, index))}]"


def _lower(expr: Any, scope: Scope) -> Node:
    if id(expr) not in scope.lowered:
        scope.lowered[id(expr)] = expr, _lower_anew(expr, scope)  # Holding `expr` keeps its id its own.
    return scope.lowered[id(expr)][1]


def _lower_anew(expr: Any, scope: Scope) -> Node:
    if expr.is_Symbol or expr.is_Indexed:
        return _lookup(_variable_name(expr, scope), scope)
    if expr.is_Rational:
        return tree.number(mpq(expr.p, expr.q))
    if expr.is_Add or expr.is_Mul:
        return _combined(expr.is_Add, [_lower(arg, scope) for arg in expr.args])
    if expr.is_Pow:
        base, exponent = _lower(expr.base, scope), _lower(expr.exp, scope)
        return tree.exp(exponent) if expr.base is sp.E else tree.power(base, exponent)
    if function := BY_HEAD.get((type(expr), len(expr.args))):
        return apply(function, *(_lower(arg, scope) for arg in expr.args))
    if expr in CONSTANTS:
        return CONSTANTS[expr]
    return _lower_construct(expr, scope)


def _combined(adding: bool, operands: list[Node]) -> Node:
    if all(operand.op is Op.NUMBER for operand in operands):  # As most are, at a point that a check tries.
        return tree.number((sum if adding else math.prod)(operand.data for operand in operands))
    return tree.watched((tree.add if adding else tree.multiply)([(operand, 1) for operand in operands]), operands)


def _lookup(name: str, scope: Scope) -> Node:
    return scope.get(name) or tree.variable(name)


def _unused(name: str, scope: Scope) -> str:
    while any(name in value.free for value in scope.values()):
        name += "'"
    return name


def _variable_name(expr: Any, scope: Scope) -> str:
    if not expr.is_Indexed:
        return f"{expr.name}'{expr.dummy_index}" if expr.is_Dummy else expr.name
    index = [_lower(part, scope) for part in expr.indices]
    if not all(map(tree.is_integer, index)):
        raise InputError(f"The index of {expr} needs a whole-number value, or a sum with whole-number limits.")
    return _entry_name(expr.base.name, [part.data for part in index])


def _lower_construct(expr: Any, scope: Scope) -> Node:
    if type(expr) in RANGED:
        return _ranged(RANGED[type(expr)], expr.function, expr.limits, scope)
    match expr:
        case sp.Piecewise():
            return _piecewise(expr.args, scope)
        case sp.Max() | sp.Min():
            result, *others = (_lower(arg, scope) for arg in expr.args)
            for other in others:
                below, above = (other, result) if isinstance(expr, sp.Max) else (result, other)
                result = tree.cases(result - other, below, other, above)
            return result
        case sp.hyper():
            top, bottom = ([_lower(arg, scope) for arg in row] for row in expr.args[:2])
            return hyper(top, bottom, _lower(expr.args[2], scope))
        case sp.Limit():
            name, side = _variable_name(expr.args[1], scope), {"+": 1, "-": -1, "+-": 0}[str(expr.args[3])]
            bound = _unused(name, scope)
            body = _lower(expr.args[0], scope.binding(name, tree.variable(bound)))
            return tree.make(Op.LIMIT, bound, (body, _lower(expr.args[2], scope), tree.number(side)))
        case sp.Derivative():
            return _lower_derivative(expr.expr, expr.variable_count, scope)
        case sp.Subs():
            pairs = zip(expr.variables, expr.point, strict=True)
            return _lower(expr.expr, Scope(scope | {_variable_name(x, scope): _lower(v, scope) for x, v in pairs}))
        case sp.Float():
            return _lower(sp.Rational(expr), scope)
        case sp.UnevaluatedExpr():
            return _lower(expr.args[0], scope)
    if expr in (sp.nan, sp.zoo):
        return tree.undefined("no case applies" if expr is sp.nan else "a pole")
    for remainder in (BOUNDED, DISK):
        if type(expr).__name__ == remainder.name and "" in scope:
            return tree.call(remainder, _lower(expr.args[0], scope))
    raise InputError(f"{type(expr).__name__} has no numerical value here: {str(expr)[:80]}")


def _piecewise(pieces: Sequence[Any], scope: Scope) -> Node:
    if not pieces:
        return tree.undefined("no case applies")
    value, condition = pieces[0].args
    verdict = _choose(condition, ONE, ZERO, scope)
    if verdict is ONE:
        return _lower(value, scope)
    rest = _piecewise(pieces[1:], scope)
    return rest if verdict is ZERO else _choose(condition, _lower(value, scope), rest, scope)


def _choose(condition: Any, yes: Node, no: Node, scope: Scope) -> Node:
    match condition:
        case Relational():
            left, right = _lower(condition.lhs, scope), _lower(condition.rhs, scope)
            test = ZERO if left is right else left - right
            return tree.cases(test, *(yes if holds else no for holds in _TRUE_WHERE[condition.rel_op]))
        case sp.And() | sp.Tuple():
            for part in reversed(condition.args):
                yes = _choose(part, yes, no, scope)
            return yes
        case sp.Or():
            for part in reversed(condition.args):
                no = _choose(part, yes, no, scope)
            return no
        case sp.Not():
            return _choose(condition.args[0], no, yes, scope)
        case sp.ITE():
            return _choose(condition.to_nnf(simplify=False), yes, no, scope)
    if condition in (sp.true, sp.false):
        return yes if condition else no
    raise InputError(f"{condition} is not a condition that can be tested.")


def _ranged(op: tree.Kind, body: Any, limits: Sequence[Any], scope: Scope) -> Node:
    if not limits:
        return _lower(body, scope)
    if len(limits[-1]) != 3:
        raise InputError(f"The {op.name.lower()} over {limits[-1][0]} needs both of its limits to have a value.")
    name, low, high = _variable_name(limits[-1][0], scope), _lower(limits[-1][1], scope), _lower(limits[-1][2], scope)
    if op in (Op.SUM, Op.PRODUCT) and tree.is_integer(low) and tree.is_integer(high):
        count = int(high.data - low.data) + 1
        indexed = any(part.has(sp.Indexed) for part in (body, *limits))
        if 0 <= count <= (MAX_WRITTEN_OUT if indexed else SHORT_SUM):
            terms = [_ranged(op, body, limits[:-1], scope.binding(name, low + k)) for k in range(count)]
            return _combined(op is Op.SUM, terms)
    bound = _unused(name, scope)
    if (
        op is Op.INTEGRAL and any(map(tree.has_imaginary, (low, high))) and not (low.risky or high.risky)
    ):  # A straight path.
        along = _ranged(op, body, limits[:-1], scope.binding(name, low + (high - low) * tree.variable(bound)))
        return tree.make(op, bound, (along * (high - low), ZERO, ONE))
    return tree.make(op, bound, (_ranged(op, body, limits[:-1], scope.binding(name, tree.variable(bound))), low, high))


def _lower_derivative(body: Any, steps: Sequence[Any], scope: Scope) -> Node:
    if not steps:
        return _lower(body, scope)
    name, order = _variable_name(steps[-1][0], scope), _lower(steps[-1][1], scope)
    if not tree.is_integer(order) or order.data < 0:
        raise InputError(f"The order of the derivative in {name} must be a whole number.")
    point, bound = _lookup(name, scope), _unused(name + "'", scope)
    function = formal = _lower_derivative(body, steps[:-1], scope.binding(name, tree.variable(bound)))
    if not tree.is_opaque(function, bound):
        for _ in range(int(order.data)):
            formal = derivative(formal, bound)
        formal = tree.substitute(formal, {bound: point}, watch=True)
        # The rules can fail at a kink where the derivative exists, as for x·|x| at 0.
        if formal.free or not formal.risky or function.risky:
            return formal
    return tree.make(Op.DERIVATIVE, bound, (function, point, order))


def apply(function: Function, *args: Node) -> Node:
    """`function(*args)`, through its definition if it has no evaluation of its own."""
    if function.ball:
        return tree.call(function, *args)
    assert function.definition
    return by_rule(function, function.definition, args)


def by_rule(function: Function, rule: str, args: Sequence[Node]) -> Node:
    """One of the function's rules from the table, at these arguments."""
    return tree.substitute(_template(rule, function.parameters), _placed(function, args), watch=True)


def _placed(function: Function, args: Sequence[Node]) -> dict[str, Node]:
    return {tree.COMPLEX + name: arg for name, arg in zip(function.parameters, args, strict=True)}


def _placeholders(parameters: Sequence[str]) -> Scope:
    """A rule must not be simplified as if its parameters were real. The empty name marks a rule of ours."""
    return Scope({"": ZERO} | {name: tree.variable(tree.COMPLEX + name) for name in parameters})


@cache
def _template(rule: str, parameters: tuple[str, ...]) -> Node:
    return _lower(read(rule, REMAINDERS), _placeholders(parameters))


def hyper(top: Sequence[Node], bottom: Sequence[Node], z: Node) -> Node:
    """The hypergeometric function pFq. Beyond 2F1, Arb sums the series only well inside its circle of convergence."""
    whole: tuple[bool, ...] = ()
    ends = any(tree.is_integer(a) and a.data <= 0 for a in top)
    if (len(top), len(bottom)) == (2, 1):
        (a, b), c = top, bottom[0]
        whole = tuple(map(tree.is_integer, (a - b, a - c, b - c, a + b - c)))
    elif len(top) == len(bottom) + 1 > 2 and z.op is Op.NUMBER and not ends:
        if NEAR_THE_CIRCLE < abs(z.data) <= 1:
            return _hyper_series(top, bottom, z)
        pairs = [(i, j) for i, a in enumerate(top) for j, b in enumerate(bottom) if a.positive and (b - a).positive]
        if z.data < -1 and pairs:
            return _euler_integral(top, bottom, z, *pairs[0])
    return tree.call(hypergeometric(len(top), len(bottom), whole), *top, *bottom, z)


def _hyper_series(top: Sequence[Node], bottom: Sequence[Node], z: Node) -> Node:
    k = tree.variable("#k")
    rising = [(apply(BY_NAME["rf", 2], a, k), sign) for row, sign in ((top, 1), ((*bottom, ONE), -1)) for a in row]
    return tree.make(Op.SUM, k.data, (tree.multiply(rising) * z**k, ZERO, tree.INFINITY))


def _euler_integral(top: Sequence[Node], bottom: Sequence[Node], z: Node, i: int, j: int) -> Node:
    """pFq as the mean of the next lower function at z·t, where t has the beta law with top[i] and bottom[j]."""
    t, a, b = tree.variable("#t"), top[i], bottom[j] - top[i]
    lower_one = hyper([*top[:i], *top[i + 1 :]], [*bottom[:j], *bottom[j + 1 :]], z * t)
    mean = tree.make(Op.INTEGRAL, t.data, (t ** (a - 1) * (1 - t) ** (b - 1) * lower_one, ZERO, ONE))
    return mean / apply(BY_NAME["beta", 2], a, b)


@lru_cache(maxsize=2**14)
def derivative(node: Node, name: str) -> Node:
    """The derivative in a real variable. It is undefined at each kink and jump."""
    if name not in node.free:
        return ZERO
    slopes = [derivative(arg, name) for arg in node.args] if node.op not in tree.BINDERS else []
    match node.op:
        case Op.VARIABLE:
            return ONE
        case Op.ADD:
            return tree.add(zip(slopes, node.weights, strict=True))
        case Op.CASES:
            level = tree.undefined("a kink") if name in node.args[0].free else slopes[2]
            return tree.cases(node.args[0], slopes[1], level, slopes[3])
        case Op.CALL if node.data in (tree.RE, tree.IM):
            return tree.call(node.data, slopes[0])
        case Op.CALL if node.data is tree.ABS and not tree.has_imaginary(node.args[0]):
            return tree.cases(node.args[0], -slopes[0], tree.undefined("a kink"), slopes[0])
        case Op.CALL if node.data is tree.ABS:
            return tree.cases(node, ZERO, tree.undefined("a kink"), node * tree.call(tree.RE, slopes[0] / node.args[0]))
        case Op.MUL | Op.POWER | Op.CALL:
            return tree.add([(_partial(node, i) * slope, 1) for i, slope in enumerate(slopes) if slope is not ZERO])
    return tree.make(Op.DERIVATIVE, name, (node, tree.variable(name), ONE))


def _partial(node: Node, position: int) -> Node:
    """The derivative in one argument."""
    arg = node.args[position]
    if node.op is Op.MUL:
        lowered = [(base, weight - int(base is arg)) for base, weight in node.terms()]
        return tree.multiply(term for term in lowered if term[1]) * node.weights[position]
    if node.op is Op.POWER:
        return node * tree.log(node.args[0]) if position else node.args[1] * arg ** (node.args[1] - 1)
    if node.data is tree.FLOOR:
        return tree.cases(arg - node, ZERO, tree.undefined("a jump"), ZERO)
    if node.data.head is sp.hyper and position == node.data.main:
        top = [a for a, name in zip(node.args, node.data.parameters, strict=True) if name[0] == "a"]
        bottom = node.args[len(top) : -1]
        ratio = tree.multiply([*((a, 1) for a in top), *((b, -1) for b in bottom)])
        return ZERO if ratio is ZERO else ratio * hyper([a + 1 for a in top], [b + 1 for b in bottom], arg)
    if rule := _partial_rule(node.data, position):
        return tree.substitute(rule, _placed(node.data, node.args))
    moved = tree.variable("argument")
    body = tree.call(node.data, *node.args[:position], moved, *node.args[position + 1 :])
    return tree.make(Op.DERIVATIVE, moved.data, (body, arg, ONE))


@cache
def _partial_rule(function: Function, position: int) -> Node | None:
    if function.derivative and position == function.main:
        return _template(function.derivative, function.parameters)
    if function.head is sp.hyper:
        return None
    try:
        rule = unevaluated(function.head, sp.symbols(function.parameters)).fdiff(position + 1)
        return None if rule.has(sp.Derivative) else _lower(rule, _placeholders(function.parameters))
    except (ArgumentIndexError, InputError):  # SymPy has no rule, or one in a function that we lack.
        return None
