"""The exact condition for an integral or sum to converge absolutely at the ends of its range."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import sympy as sp

from closedform.derive.cases import all_of, compared
from closedform.derive.integration.growth import LOG, LOGLOG, Scale, Size, T, sign_of, size
from closedform.derive.integration.span import NoRule, Span, first_kink
from closedform.derive.terms import ONE, added, as_gammas, polynomial, terms_of

Signs = dict[sp.Expr, int]  # What one branch takes the signs of differences of exponents to be.
_RELATIONS = {(1,): sp.Gt, (0,): sp.Eq, (-1,): sp.Lt, (1, 0): sp.Ge, (0, -1): sp.Le, (1, -1): sp.Ne}


def convergence(f: sp.Expr, span: Span, density: sp.Expr = ONE) -> sp.Basic:
    """The condition for the integral of |f| times an integrable `density` to be finite. Raises `NoRule`.

    Both must be continuous inside the range, apart from jumps.

    >>> x, k = sp.symbols("x k", positive=True)
    >>> convergence(sp.exp(x - x**k), Span(x, sp.S.Zero, sp.oo))
    k > 1
    """
    return all_of(at_end(f, density, span, end, side) for end, side in ends_of(span))


def ends_of(span: Span) -> list[tuple[sp.Expr, int]]:
    """The ends at which the total can diverge, each with the side on which the range lies."""
    return [(end, side) for end, side in ((span.low, 1), (span.high, -1)) if end.is_infinite or not span.discrete]


def at_end(f: sp.Expr, density: sp.Expr, span: Span, end: sp.Expr, side: int) -> sp.Basic:
    x = span.x
    if end.is_infinite:
        return _at_infinity(f * density, span, end, side)
    if end.is_number:
        return _at_point(f, density, x, end, side)
    touching = [(root, compared(end - root, sp.Eq)) for root in _roots(f * density, x, side)]
    return sp.And(*(~meets | _at_point(f, density, x, root, side) for root, meets in touching if meets is not sp.false))


def _at_infinity(f: sp.Expr, span: Span, end: sp.Expr, side: int) -> sp.Basic:
    """A power such as (x - c)^k in an exponent is a scale only if distances are measured from c."""
    lines = [polynomial(part.args[0], span.x, 1) for part in sorted(f.atoms(sp.Abs, sp.Pow), key=sp.default_sort_key)]
    for origin in dict.fromkeys([sp.S.Zero, *(-line[0] / line[1] for line in lines if line and line[1].is_nonzero)]):
        with suppress(NoRule):
            return converges(size(near(as_gammas(f), span.x, end, side, origin)), end)
    raise NoRule


def _at_point(f: sp.Expr, density: sp.Expr, x: sp.Symbol, end: sp.Expr, side: int) -> sp.Basic:
    if _is_bounded_at(f, x, end):
        return sp.true
    return converges(size(near(as_gammas(f * density), x, end, side)), end)


def converges(sizes: Size, end: sp.Expr) -> sp.Basic:
    """Whether a function of that size is integrable at the end: whether it is well below 1/(t log t) in t."""
    return _leading_is_negative(added([sizes, {LOG: ONE if end.is_infinite else -ONE, LOGLOG: ONE}]), {})


def near(f: sp.Expr, x: sp.Symbol, end: sp.Expr, side: int, origin: sp.Expr = sp.S.Zero) -> sp.Expr:
    """f on one side of the end, in a variable t that grows as x comes closer."""
    while f.has(sp.Piecewise, sp.sign) and (kink := first_kink(f, x)):
        above = end > 0 if end.is_infinite else (sp.Ge if side > 0 else sp.Gt)(end, kink.place)
        if above not in (sp.true, sp.false):
            raise NoRule
        f = kink.above if above else kink.below
    if f == 0:
        return sp.exp(-T)  # As integrable as 0, which has no size.
    return f.xreplace({x: origin - side * T if end.is_infinite else end + side / T})


def _is_bounded_at(f: sp.Expr, x: sp.Symbol, end: sp.Expr) -> bool:
    branches = [case.expr for case in f.args] if isinstance(f, sp.Piecewise) else [f]
    values = [branch.xreplace({x: end}) for branch in branches]
    return all(value.is_finite and not any(power.base == 0 for power in value.atoms(sp.Pow)) for value in values)


def _roots(f: sp.Expr, x: sp.Symbol, side: int) -> Iterator[sp.Expr]:
    """The zeros of bases and of the arguments of logarithms that the range can end at, on that side."""
    closed = sp.Dummy(nonnegative=True) if x.is_positive else x
    parts = {part.args[0] for part in f.atoms(sp.Pow, sp.log) if not (part.is_Pow and part.exp.is_nonnegative)}
    for base in sorted((part for part in parts if part.has(x)), key=sp.default_sort_key):
        if not base.xreplace({x: closed}).is_positive:
            yield from _root(base, x, side)


def _root(base: sp.Expr, x: sp.Symbol, side: int) -> Iterator[sp.Expr]:
    terms = terms_of(base, x)
    constant = terms.pop(ONE, sp.S.Zero)
    (statistic, weight), *others = terms.items()
    variable, degree = statistic.as_base_exp()
    if others or variable != x or not (degree == 1 or (x.is_positive and degree.is_positive)) or not sign_of(weight):
        raise NoRule
    if sign_of(weight) == side:
        yield (-constant / weight) ** (1 / degree)


def _leading_is_negative(sizes: Size, signs: Signs) -> sp.Basic:
    """Whether the coefficient of the fastest scale that does not cancel is negative."""
    if not sizes:
        return sp.false
    fastest = [next(iter(sizes))]
    for scale in list(sizes)[1:]:
        if not isinstance(order := _order(scale, fastest[0], signs), int):
            return _by_sign(order, lambda sign: _leading_is_negative(sizes, signs | {order: sign, -order: -sign}))
        fastest = [scale] if order > 0 else [*fastest, scale] if order == 0 else fastest
    slower = {scale: coefficient for scale, coefficient in sizes.items() if scale not in fastest}
    total = sp.Add(*(sizes[scale] for scale in fastest))
    ties = [gap for gap, sign in signs.items() if sign == 0]
    return _by_sign(_on_ties(total, ties), lambda sign: sp.S(sign < 0) if sign else _leading_is_negative(slower, signs))


def _on_ties(total: sp.Expr, ties: list[sp.Expr]) -> sp.Expr:
    for gap in ties:
        for symbol in (term for term in sp.Add.make_args(gap) if term.is_Symbol):
            if not (value := symbol - gap).has(symbol) and value.is_number:
                total = total.xreplace({symbol: value})
    return total


def _order(first: Scale, second: Scale, signs: Signs) -> int | sp.Expr:
    """Which scale is faster, or else the difference whose sign decides that."""
    for a, b in zip(first, second, strict=True):
        if (sign := signs.get(a - b, sign_of(a - b))) != 0:
            return a - b if sign is None else sign
    return 0


def _by_sign(gap: sp.Expr, outcome: Callable[[int], sp.Basic]) -> sp.Basic:
    """The condition that is `outcome(sign)` for each sign that the gap can have."""
    if (known := sign_of(gap)) is not None:
        return outcome(known)
    groups: dict[sp.Basic, tuple[int, ...]] = {}
    for sign in (1, 0, -1):
        found = outcome(sign)
        groups[found] = (*groups.get(found, ()), sign)
    if len(groups) == 1:
        return next(iter(groups))
    return sp.Or(
        *(compared(gap, _RELATIONS[signs]) & found for found, signs in groups.items() if found is not sp.false)
    )
