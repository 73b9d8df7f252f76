"""When a user's formula is real and has no pole inside a range, as the rules of integration take for granted."""

from collections.abc import Iterator

import sympy as sp
from sympy.core.relational import Relational
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.logic.boolalg import Boolean

from closedform.derive.cases import compared, follows
from closedform.derive.integration.span import Span
from closedform.derive.terms import as_gammas, polynomial

_HARMLESS = (sp.Add, sp.Mul, sp.exp, sp.sin, sp.cos, sp.cosh, sp.sinh, sp.atan, sp.Abs, sp.sign, sp.Symbol)
_OF_CASES = (sp.Piecewise, ExprCondPair, Relational, Boolean)


def regularity(f: sp.Expr, span: Span) -> sp.Basic:
    """A sufficient condition for every base, and every argument of a logarithm or of Γ, to be positive.

    >>> x, low = sp.symbols("x low", real=True)
    >>> regularity(sp.log(x - 1), Span(x, low, sp.oo))
    low >= 1
    """
    return sp.And(*(positivity(part, span) for part in _must_be_positive(as_gammas(f), span.x)))


def _must_be_positive(f: sp.Basic, x: sp.Symbol) -> Iterator[sp.Expr]:
    if not f.has(x):
        return
    if isinstance(f, sp.Pow):
        if not (f.exp.is_Integer and f.exp > 0) and not (isinstance(f.base, sp.Abs) and f.exp.is_positive):
            yield f.base
    elif isinstance(f, sp.log | sp.gamma | sp.loggamma):
        yield f.args[0]
    elif not isinstance(f, _HARMLESS + _OF_CASES):
        yield sp.S.Zero
    for arg in f.args:
        yield from _must_be_positive(arg, x)


def positivity(g: sp.Expr, span: Span) -> sp.Basic:
    """A sufficient condition for g > 0 inside the range, and at the ends of a sum."""
    if g.is_positive or not g.has(span.x):
        return compared(g)
    if isinstance(g, sp.gamma) or (g.is_Pow and g.exp.is_real):
        return positivity(g.args[0], span)
    if g.is_Mul and (factors := sp.And(*(positivity(factor, span) for factor in g.args))) is not sp.false:
        return factors
    if line := polynomial(g, span.x, 1):
        return sp.And(*(_at_end(line, end, span.discrete) for end in (span.low, span.high))) & _not_zero(line)
    if (constant := g.as_independent(span.x, as_Add=True)[0]) == 1 and (span.low, span.high) == (0, 1):
        base, power = (constant - g).as_base_exp()
        if base == span.x and power.is_positive and not span.discrete:
            return sp.true
    return sp.S(_is_positive_inside(g, span))


def _at_end(line: list[sp.Expr], end: sp.Expr, strict: bool) -> sp.Basic:
    if end.is_infinite:
        return compared(line[1] * sp.sign(end), sp.Ge)
    return compared(line[0] + line[1] * end, sp.Gt if strict else sp.Ge)


def _not_zero(line: list[sp.Expr]) -> sp.Basic:
    return sp.true if line[1].is_nonzero else compared(line[0])


def _is_positive_inside(g: sp.Expr, span: Span) -> bool:
    t = sp.Dummy(nonnegative=True) if span.discrete else sp.Dummy(positive=True)
    if span.bounded and not span.discrete:
        inside = (span.low + span.high * t) / (1 + t)
    else:
        inside = span.low + t if span.low != -sp.oo else span.high - t if span.high != sp.oo else span.x
    moved = g.xreplace({span.x: inside})
    if isinstance(g, sp.log):
        return _is_positive_inside(g.args[0] - 1, span)
    return bool(moved.is_positive or sp.factor(moved).is_positive)


def as_positive_factors(f: sp.Expr, span: Span, facts: list[sp.Basic]) -> sp.Expr | None:
    """The formula as a product of factors that are each positive inside the range, if it is seen to be one."""
    sign = 1
    factors: list[sp.Expr] = []
    for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(as_gammas(f))):
        flipped = bool(base.is_Add and power.is_Integer and follows(positivity(-base, span), facts))
        if base.is_Rational and base < 0 and power == 1:
            flipped = True
        elif not (flipped or follows(positivity(base.args[0] if isinstance(base, sp.gamma) else base, span), facts)):
            return None
        sign, factors = sign * (-1) ** power if flipped else sign, [*factors, (-base if flipped else base) ** power]
    product = sp.Mul(*factors)
    smooth = all(follows(regularity(_without_abs(factor), span), facts) for factor in factors)
    return product if sign == 1 and smooth and not product.has(sp.Piecewise, sp.sign) else None


def _without_abs(factor: sp.Expr) -> sp.Expr:
    """|g|^k with k > 0 is continuous, which SymPy hides by splitting off a constant factor."""
    return factor.replace(lambda f: f.is_Pow and f.base.is_nonnegative and f.exp.is_positive, lambda f: f.base)
