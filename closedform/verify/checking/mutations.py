"""The slips that papers make, undone: each gives a formula that differs from the printed one in one place."""

from collections.abc import Callable, Iterator
from itertools import combinations, permutations, product

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from closedform.families.values import evaluated
from closedform.formula.build import replaced, unevaluated
from closedform.formula.inert import Expectation
from closedform.formula.printing import text
from closedform.formula.reading.nodes import negative
from closedform.verify.checking.binding import free, nested, nodes

Edit = tuple[str, sp.Basic]  # What was done, in words, and the result.
Local = Callable[[sp.Basic], Iterator[Edit]]  # The edits of one node.

_PAIRS = [(sp.sin, sp.cos), (sp.sinh, sp.cosh), (sp.erf, sp.erfc), (sp.uppergamma, sp.lowergamma)]
_PAIRS += [(sp.besseli, sp.besselj), (sp.elliptic_k, sp.elliptic_e), (sp.gamma, sp.factorial)]
SIBLINGS = {first: second for pair in _PAIRS for first, second in permutations(pair)}
MOST_SYMBOLS = 8
LONGEST_QUOTE = 50


def edits(side: sp.Basic, variables: list[sp.Basic]) -> Iterator[Edit]:
    """One side with one slip undone, the commonest kinds first."""
    for local in (_signs, _off_by_one, _functions):
        yield from _anywhere(side, local)
    yield from _swaps(side, variables)
    yield from _anywhere(side, _terms)
    yield from _anywhere(side, lambda node: _other_symbols(node, variables))
    yield from _anywhere(side, _factors)


def _anywhere(expr: sp.Basic, local: Local) -> Iterator[Edit]:
    yield from local(expr)
    for place, arg in enumerate(expr.args):
        if place in _editable(expr):
            for words, new in _anywhere(arg, local) if not _is_range(expr, arg) else _in_range(arg, local):
                yield words, _with(expr, place, new)


def _editable(expr: sp.Basic) -> range:
    if isinstance(expr, sp.Derivative | sp.Limit | sp.Subs | sp.Sum | sp.Product | Expectation):
        return range(1)
    return range(1 if isinstance(expr, sp.Indexed | sp.IndexedBase) else 0, len(expr.args))


def _is_range(parent: sp.Basic, arg: sp.Basic) -> bool:
    return isinstance(parent, ExprWithLimits) and isinstance(arg, sp.Tuple)


def _in_range(limits: sp.Tuple, local: Local) -> Iterator[Edit]:
    for place in range(1, len(limits)):
        yield from ((words, _with(limits, place, new)) for words, new in _anywhere(limits[place], local))


def _with(expr: sp.Basic, place: int, new: sp.Basic) -> sp.Basic:
    return unevaluated(expr.func, [*expr.args[:place], new, *expr.args[place + 1 :]])


def quoted(expr: sp.Basic) -> str:
    written = text(expr)
    return written if len(written) <= LONGEST_QUOTE else f"{written[: LONGEST_QUOTE - 3]}..."


def opposite(expr: sp.Expr) -> sp.Expr:
    if expr.is_Mul and expr.args[0] == -1:
        return unevaluated(sp.Mul, expr.args[1:])
    return negative(expr)


def _signs(node: sp.Basic) -> Iterator[Edit]:
    for place, term in enumerate(node.args if node.is_Add else ()):
        rooted = any(part.is_Pow and part.exp == sp.S.Half for part in (term, *term.args))
        words = "take the other root: change" if rooted and len(node.args) == 2 and free(nested(term)) else "change"
        yield f"{words} the sign of the term {quoted(term)}", _with(node, place, opposite(term))
    if node.is_Pow or isinstance(node, sp.Function):
        for place, arg in _values(node):
            yield _instead(node, _with(node, place, opposite(arg)))


def _values(node: sp.Basic) -> list[tuple[int, sp.Expr]]:
    """The arguments of a function, or the exponent of a power."""
    return [
        (place, arg) for place, arg in enumerate(node.args) if isinstance(arg, sp.Expr) and (place or not node.is_Pow)
    ]


def _instead(old: sp.Basic, new: sp.Basic) -> Edit:
    return f"write {quoted(new)} for {quoted(old)}", new


def _shifted(expr: sp.Expr, step: int) -> sp.Expr:
    terms = sp.Add.make_args(expr)
    constant = sum((term for term in terms if term.is_Rational), sp.Integer(step))
    return unevaluated(sp.Add, [*(term for term in terms if not term.is_Rational), *[constant] * (constant != 0)])


def _off_by_one(node: sp.Basic) -> Iterator[Edit]:
    for step in (1, -1):
        if node.is_Pow or isinstance(node, sp.Function | sp.Indexed):
            for place, arg in _values(node)[isinstance(node, sp.Indexed) :]:
                new = _with(node, place, _shifted(arg, step))
                yield _instead(node, new.base if new.is_Pow and new.exp == 1 else new)
        for place, limits in enumerate(node.args[1:] if isinstance(node, sp.Sum | sp.Product) else (), 1):
            for end, verb in ((1, "start"), (2, "end")):
                if abs(limits[end]) != sp.oo if limits[end].is_Atom else True:
                    moved = _shifted(limits[end], step)
                    yield f"{verb} {limits[0]} at {quoted(moved)}", _with(node, place, _with(limits, end, moved))
        for place, arg in enumerate(node.args if node.is_Add or node.is_Mul else ()):
            if arg.is_Integer and arg + step and (node.is_Add or abs(arg) > 1):
                yield _instead(node, _with(node, place, arg + step))


def _functions(node: sp.Basic) -> Iterator[Edit]:
    if node.func in SIBLINGS and (len(node.args) == 1 or node.func is not sp.elliptic_e):
        yield _instead(node, unevaluated(SIBLINGS[node.func], node.args))


def _swaps(side: sp.Basic, variables: list[sp.Basic]) -> Iterator[Edit]:
    present = [variable for variable in variables if variable in set(nodes(side))][:MOST_SYMBOLS]
    for first, second in permutations(variables[:MOST_SYMBOLS], 2):
        if first in present and second not in present and type(first) is type(second):
            yield f"write {second} for {first}", replaced(side, {first: second})
    for first, second in combinations(present, 2):
        if type(first) is type(second):
            yield f"swap {first} and {second}", replaced(side, {first: second, second: first})


def _terms(node: sp.Basic) -> Iterator[Edit]:
    for place, part in enumerate(node.args if node.is_Add or node.is_Mul else ()):
        rest = unevaluated(node.func, [*node.args[:place], *node.args[place + 1 :]])
        yield f"drop the {'term' if node.is_Add else 'factor'} {quoted(part)}", rest


def _other_symbols(node: sp.Basic, variables: list[sp.Basic]) -> Iterator[Edit]:
    if node.is_Add or node.is_Mul or node.is_Pow or isinstance(node, sp.Function):
        for place, arg in enumerate(node.args):
            if arg.is_Symbol and arg in variables:
                others = [other for other in variables[:MOST_SYMBOLS] if other != arg and other.is_Symbol]
                powers = [unevaluated(sp.Pow, [arg, power]) for power in (sp.Integer(2), sp.S.Half)]
                for new in [*others, *powers, _shifted(arg, 1), _shifted(arg, -1)]:
                    yield _instead(node, _with(node, place, new))


def scaled(expr: sp.Expr, factor: sp.Expr) -> sp.Expr:
    """The product, with the factor merged into the constants that are already there if that is no longer."""
    for place, part in enumerate(sp.Mul.make_args(expr)):
        if part.is_Pow and part.exp == -1 and part.base == factor:
            return unevaluated(sp.Mul, [*sp.Mul.make_args(expr)[:place], *sp.Mul.make_args(expr)[place + 1 :]])
    constants = [part for part in sp.Mul.make_args(expr) if _is_plain_constant(part)]
    merged = sp.Mul(factor, *map(evaluated, constants))
    rest = [part for part in sp.Mul.make_args(expr) if not _is_plain_constant(part)]
    if constants and sp.count_ops(merged) <= sp.count_ops(factor) + sum(map(sp.count_ops, constants)):
        return unevaluated(sp.Mul, [*sp.Mul.make_args(merged)[merged == 1 :], *rest])
    return unevaluated(sp.Mul, [*sp.Mul.make_args(factor), *sp.Mul.make_args(expr)])


def _is_plain_constant(expr: sp.Basic) -> bool:
    parts = list(nodes(expr))
    small = all(abs(part.exp) <= 4 if part.exp.is_Rational else False for part in parts if part.is_Pow)
    return small and all(part.is_Rational or part is sp.pi or part.is_Mul or part.is_Pow for part in parts)


def _factors(node: sp.Basic) -> Iterator[Edit]:
    if node.is_Add or node.is_Pow or isinstance(node, sp.Function):
        for (place, part), factor in product(_values(node), (sp.Integer(2), sp.S.Half)):
            new = _with(node, place, scaled(part, factor))
            yield (_instead(part, new.args[place])[0], new) if node.is_Add else _instead(node, new)
