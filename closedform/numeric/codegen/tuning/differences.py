"""A formula as its value at a nearby base point, plus a change that is computed without cancellation.

Every rule is an identity, so the sum is the formula itself. It gains where the base value, or that and the linear part
of the change, vanish identically: they are then left out, and were all that cancelled.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, permutations

from closedform.numeric.codegen.arithmetic.remainders import digamma_step, erf_step, expm1mx, log1pmx, log_gamma_bend
from closedform.numeric.codegen.node import ONE, TWO, ZERO, Node, inputs_of, node, times, where
from closedform.numeric.codegen.rewrites import terms
from closedform.numeric.codegen.tuning.algebra import collected

Snap = Callable[[Node], Node]
MOST_VARIABLES = 6  # For trying every way to pair them off.


@dataclass(frozen=True)
class Split:
    """value = base + change, and change = linear + rest."""

    value: Node
    base: Node
    change: Node = ZERO
    linear: Node = ZERO
    rest: Node = ZERO


def moved(value: Node, base: Node, change: Node) -> Split:
    return Split(value, base, change, change)


def base_points(value: Node) -> Iterator[dict[Node, Split]]:
    """Ways to see the formula as close to a simpler one: variables near 0, 1 or each other, or, with
    nothing given, constants dropped from inner sums.
    """
    variables = inputs_of(value)
    yield {}
    for x in variables:
        yield {x: moved(x, ZERO, x)}
    for pairs in _pairings(variables) if len(variables) <= MOST_VARIABLES else ():
        yield {y: moved(y, x, y - x) for x, y in pairs}
    for x in variables:
        yield {x: moved(x, ONE, x - 1)}
    for some in combinations(variables, 2) if len(variables) <= MOST_VARIABLES else ():
        yield {x: moved(x, ZERO, x) for x in some}


def _pairings(variables: list[Node]) -> list[list[tuple[Node, Node]]]:
    sizes = range(len(variables) // 2, 0, -1)
    orders = (
        zip(order[::2], order[1::2], strict=True) for size in sizes for order in permutations(variables, 2 * size)
    )
    forward = ([*pairs] for pairs in orders)
    found = (pairs for pairs in forward if all(variables.index(x) < variables.index(y) for x, y in pairs))
    return list({frozenset(pairs): pairs for pairs in found}.values())


def expansions(value: Node, start: Mapping[Node, Split], snap: Snap) -> Iterator[tuple[Node, list[Node]]]:
    """Forms of `value` without a part that vanishes. Each comes with sizes that say how close the base point is."""
    expansion = _Expansion(start, snap)
    split = expansion.of(value, outermost=True)
    if split.change is ZERO:
        return
    head = snap(split.base + split.linear)
    if split.rest is not ZERO and (head.op == "number" or snap(split.linear) is ZERO):
        yield (head if head.op == "number" else collected(split.base)) + split.rest, expansion.sizes
    base = snap(collected(split.base, expand=False))
    if base.op == "number" or len(terms(base)) < len(terms(split.base)) or expansion.shifts:
        yield base + split.change, expansion.sizes


class _Expansion:
    def __init__(self, start: Mapping[Node, Split], snap: Snap) -> None:
        self.done, self.snap, self.shifts = dict(start), snap, not start
        self.sizes = [abs(each.change if each.base is ZERO else each.change / each.base) for each in self.done.values()]

    def of(self, value: Node, outermost: bool = False) -> Split:
        if value not in self.done:
            self.done[value] = self._split(value, outermost)
        return self.done[value]

    def _split(self, value: Node, outermost: bool) -> Split:
        if value.op == "where" or not inputs_of(value) or not value.args:
            return Split(value, value)
        args = [self.of(arg, outermost and value.op in ("add", "neg")) for arg in value.args]
        if self.shifts and value.op == "log1p":
            return replace(_through(node("log", value.args[0] + 1), self.of(value.args[0] + 1)), value=value)
        if self.shifts and not outermost and value.op == "add" and value.args[1].op == "number":
            self.sizes.append(abs(value.args[0]))
            args[1] = moved(value.args[1], ZERO, value.args[1])
        if all(arg.change is ZERO for arg in args):
            return Split(value, value)
        split = self._combined(value, *args)
        return Split(value, split.base if outermost else self.snap(split.base), split.change, split.linear, split.rest)

    def _combined(self, value: Node, a: Split, b: Split | None = None, *others: Split) -> Split:
        match value.op:
            case "neg":
                return Split(value, -a.base, -a.change, -a.linear, -a.rest)
            case "add" if b:
                return Split(value, a.base + b.base, a.change + b.change, a.linear + b.linear, a.rest + b.rest)
            case "mul" if b:
                return _product(value, a, b)
            case "div" if b:
                return _quotient(value, a, b)
            case "pow" if b:
                return _product(value, a, a) if b.value is TWO else _power(value, a, b)
            case "gamma" | "rgamma":
                log = _through(node("loggamma", a.value), a)
                log = log if value.op == "gamma" else self._combined(-log.value, log)
                return _through(node("exp", log.value), log)
            case op if op in _RULES:
                return _through(value, a)
        base = value.with_args([each.base for each in (a, b, *others) if each])
        return Split(value, base, value - base, ZERO, value - base)


def _over(top: Node, bottom: Node) -> Node:
    return ZERO if top is ZERO else top / bottom


def _product(value: Node, a: Split, b: Split) -> Split:
    change = times(a.change, b.value) + times(a.base, b.change)
    rest = times(a.rest, b.base) + times(a.base, b.rest) + times(a.change, b.change)
    return Split(value, times(a.base, b.base), change, times(a.linear, b.base) + times(a.base, b.linear), rest)


def _quotient(value: Node, a: Split, b: Split) -> Split:
    base = ONE if a.base is b.base else _over(a.base, b.base)
    change = _over(a.change - times(base, b.change), b.value)
    rest = _over(a.rest - times(base, b.rest) - times(change, b.change), b.base)
    return Split(value, base, change, _over(a.linear - times(base, b.linear), b.base), rest)


def _power(value: Node, a: Split, b: Split) -> Split:
    if a.base is ZERO:
        return moved(value, ZERO, value)
    log = _through(node("log", a.value), a)
    return _through(node("exp", b.value * log.value), _product(value, b, log), base=a.base**b.base)


def _through(value: Node, x: Split, base: Node | None = None) -> Split:
    """f(x), by f's rule: its slope at the base, its change, and that change less the slope's share."""
    base = base or value.with_args([x.base])
    if x.change is ZERO:
        return Split(value, base)
    slope, change, bend = _RULES[value.op](x.base, x.change, x.value, base)
    return Split(value, base, change, times(slope, x.linear), times(slope, x.rest) + (bend or change))


Rule = tuple[Node, Node, Node | None]  # With no formula for the bend, the slope is given as 0.


def _exp(x: Node, h: Node, end: Node, f: Node) -> Rule:
    return f, f * node("expm1", h), f * expm1mx(h)


def _log(x: Node, h: Node, end: Node, f: Node) -> Rule:
    return 1 / x, node("log1p", h / x), log1pmx(h / x)


def _sqrt(x: Node, h: Node, end: Node, f: Node) -> Rule:
    change = h / (node("sqrt", end) + f)
    return (ZERO, node("sqrt", end), None) if x is ZERO else (1 / (2 * f), change, -(change * change / (2 * f)))


def _log_gamma(x: Node, h: Node, end: Node, f: Node) -> Rule:
    return node("digamma", x), h * node("digamma", x) + log_gamma_bend(x, h), log_gamma_bend(x, h)


def _atan(x: Node, h: Node, end: Node, f: Node) -> Rule:
    return ZERO, where(1 + x * end > 0, node("atan", h / (1 + x * end)), node("atan", end) - f), None


def _wave(outer: str, inner: str, factor: int) -> Callable[..., Rule]:
    return lambda x, h, end, f: (ZERO, factor * node(outer, x + h / 2) * node(inner, h / 2), None)


def _tangent(sine: str, cosine: str) -> Callable[..., Rule]:
    return lambda x, h, end, f: (ZERO, node(sine, h) / (node(cosine, x) * node(cosine, end)), None)


_RULES: dict[str, Callable[[Node, Node, Node, Node], Rule]] = {
    "exp": _exp,
    "expm1": lambda x, h, end, f: _exp(x, h, end, ONE if x is ZERO else node("exp", x)),
    "log": _log,
    "log1p": lambda x, h, end, f: _log(x + 1, h, end + 1, f),
    "sqrt": _sqrt,
    "loggamma": _log_gamma,
    "digamma": lambda x, h, end, f: (ZERO, digamma_step(x, h), None),
    "erf": lambda x, h, end, f: (ZERO, erf_step(x, h, end), None),
    "erfc": lambda x, h, end, f: (ZERO, -erf_step(x, h, end), None),
    "normal_cdf": lambda x, h, end, f: (ZERO, erf_step(*(z / node("sqrt", 2) for z in (x, h, end))) / 2, None),
    "atan": _atan,
    "sin": _wave("cos", "sin", 2),
    "cos": _wave("sin", "sin", -2),
    "sinh": _wave("cosh", "sinh", 2),
    "cosh": _wave("sinh", "sinh", 2),
    "tan": _tangent("sin", "cos"),
    "tanh": _tangent("sinh", "cosh"),
}
