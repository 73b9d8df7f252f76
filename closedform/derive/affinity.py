"""The affinity ∫ p^α q^(1 - α), of which the Hellinger, Bhattacharyya, χ² and Rényi divergences are functions.

Its logarithm is what is derived: -oo where the laws share no mass, and oo where the integral diverges.
"""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from closedform.derive.by_pieces import log_affinity_by_pieces
from closedform.derive.cases import Case, assuming, in_each_case, less, piecewise
from closedform.derive.definitions import SINGULAR, defined, factorise, over_both, overlap, power_integral, sticks_out
from closedform.derive.derivation import Derivation, Step
from closedform.derive.generic import Inside
from closedform.derive.integration import NoRule, Span, convergence, product_integral
from closedform.derive.linearity import log_density
from closedform.derive.terms import ONE, Terms, formula_of, product_of, terms_of
from closedform.derive.tidy import logarithm, tidy
from closedform.families import Distribution, Member
from closedform.families.values import substituted
from closedform.formula.build import unevaluated


def log_affinity(p: Distribution, q: Distribution, order: sp.Expr, positive: bool = True) -> Derivation:
    """For any order but 1. At 0 it is the mass of q where p is positive. `positive` says what a symbolic order is."""
    start = log_affinity_as_defined(p, q, order, positive)
    if p == q:
        return start.concluded([], "The two distributions are the same.", sp.S.Zero)
    if not (isinstance(p, Member) and isinstance(q, Member) and factorise(p, q) and not start.closed):
        return log_affinity_by_pieces(start, p, q, order) or start
    inside, steps = Inside(p, q), []
    alpha = _stand_in(order, inside, positive)

    def ordinary() -> sp.Expr:
        value, finite, found = _inside_the_domain(inside, alpha)
        steps.extend(inside.shown(found) if (holds := inside.restored(finite)) is not sp.false else [])
        return (
            piecewise([(sp.oo, ~holds)], lambda: inside.restored(value))
            if holds in (sp.true, sp.false)
            else piecewise([(inside.restored(value), holds)], lambda: sp.oo)
        )

    expr = piecewise(_special_cases(p, q, order, positive), ordinary)
    return start.concluded(steps, "Take the logarithm, with the cases in which the integral is 0 or infinite.", expr)


def log_affinity_as_defined(p: Distribution, q: Distribution, order: sp.Expr, positive: bool = True) -> Derivation:
    rule = SINGULAR if p.discrete != q.discrete else "Start from the logarithm of the affinity."
    cases = _special_cases(p, q, order, positive)
    expr = piecewise(cases, lambda: unevaluated(sp.log, [_integral(p, q, order, positive)]))
    return defined(f"log affinity({p}, {q})", expr, p, q, rule=rule)


def _integral(p: Distribution, q: Distribution, order: sp.Expr, positive: bool) -> sp.Expr:
    if factorise(p, q):
        return power_integral(p, q, order)
    alone = [piecewise([(sp.oo, heavy)], lambda: sp.S.Zero) for heavy in _heavy(order, positive)]
    return over_both(lambda a, b: _powers(a, b, order), (alone[0], alone[1]), p, q)


def _powers(a: sp.Expr, b: sp.Expr, order: sp.Expr) -> sp.Expr:
    return unevaluated(sp.Mul, [unevaluated(sp.Pow, [a, order]), unevaluated(sp.Pow, [b, 1 - order])])


def _heavy(order: sp.Expr, positive: bool) -> tuple[sp.Basic, sp.Basic]:
    """When mass that only p has makes the integral infinite, and when mass that only q has does."""
    return order > 1, sp.false if positive else order < 0


def _stand_in(order: sp.Expr, inside: Inside, positive: bool) -> sp.Expr:
    return order if order.is_Rational else inside.stand_in(order, {"positive" if positive else "real": True})


def _special_cases(p: Distribution, q: Distribution, order: sp.Expr, positive: bool) -> Iterator[Case]:
    heavy = _heavy(order, positive)
    apart = piecewise([(sp.oo, heavy[0] | heavy[1])], lambda: -sp.oo)
    yield apart, sp.S(p.discrete != q.discrete)
    if not (isinstance(p, Member) and isinstance(q, Member) and factorise(p, q)):
        return
    inside = Inside(p, q)
    yield from _point_masses(p, q, inside, order, heavy, apart)
    for first, second, matters in ((inside.p, inside.q, heavy[0]), (inside.q, inside.p, heavy[1])):
        yield sp.oo, matters & inside.restored(sticks_out(first.support, second))
    yield -sp.oo, inside.restored(sp.Or(_before(inside.p, inside.q), _before(inside.q, inside.p)))


def _before(p: Member, q: Member) -> sp.Basic:
    return less(p.support[1], q.support[0]) if p.discrete else ~less(q.support[0], p.support[1])


def _point_masses(
    p: Member, q: Member, inside: Inside, order: sp.Expr, heavy: tuple[sp.Basic, sp.Basic], apart: sp.Expr
) -> Iterator[Case]:
    ours, theirs = p.point_masses(inside.p), q.point_masses(inside.q)
    yield sp.S.Zero, sp.Or(*(here & there & inside.restored(sp.Eq(a, b)) for a, here in ours for b, there in theirs))
    yield apart, sp.Or(*(here & there for a, here in ours for b, there in theirs if a != b))
    for masses, other, power, matters in ((ours, inside.q, 1 - order, heavy[1]), (theirs, inside.p, order, heavy[0])):
        for point, condition in masses:
            outside = inside.restored(sticks_out((point, point), other))
            yield sp.oo, condition & matters
            yield apart, condition & outside
            if outside is not sp.true and matters is not sp.true:
                yield power * inside.restored(log_density(other, inside.x).xreplace({inside.x: point})), condition


def _inside_the_domain(inside: Inside, alpha: sp.Expr) -> tuple[sp.Expr, sp.Basic, list[Step]]:
    """The logarithm, a condition that fails just where it is infinite (or always holds), and the steps."""
    p, q, x = inside.p, inside.q, inside.x
    if type(p) is type(q) and (stated := p.law().affinity):
        value = stated(alpha, *p.parameters.values(), *q.parameters.values())
        return sp.log(value), sp.true, [Step("The family states the affinity of two of its members.", value)]
    logs, gap = _aligned(inside)
    terms = terms_of(alpha * logs[0] + (1 - alpha) * logs[1], x)
    terms = {statistic: weight for statistic, w in terms.items() if (weight := _weight(w)) != 0 or statistic == ONE}
    constant, span = terms.pop(ONE, sp.S.Zero), Span(x, *overlap(p, q))
    finite = _finite(terms, span, alpha)
    value, found = _integrated(terms, span, finite)
    steps = [Step("Collect the statistics in the logarithm of the integrand.", constant + formula_of(terms)), *found]
    total = in_each_case(lambda part: tidy(constant + logarithm(part)), value)
    return (
        total.xreplace(gap),
        (sp.true if finite is None else finite).xreplace(gap),
        [Step(s.rule, substituted(s.expr, gap)) for s in steps],
    )


def _weight(weight: sp.Expr) -> sp.Expr:
    multiplied = sp.expand_mul(weight)
    return min(multiplied, weight, key=sp.count_ops)


def _aligned(inside: Inside) -> tuple[list[sp.Expr], dict[sp.Expr, sp.Expr]]:
    """The log densities. If they are symmetric and have a kink, p is centred at 0 and q to its right."""
    logs, x = [log_density(member, inside.x) for member in inside.members], inside.x
    centres = [member.law().symmetric_about for member in inside.members]
    if None in centres or not any(part.has(sp.Abs) for part in logs):
        return logs, {}
    first, second = (member.fill(centre) for member, centre in zip(inside.members, centres, strict=True))
    gap = sp.Dummy("gap", positive=True) if first != second else sp.S.Zero
    moved = [logs[0].xreplace({x: x + first}), logs[1].xreplace({x: x + second - gap})]
    return moved, {gap: abs(first - second)} if gap != 0 else {}


def _finite(terms: Terms, span: Span, alpha: sp.Expr) -> sp.Basic | None:
    """By Hölder's inequality the integral is at most 1 for an order from 0 to 1. None if the condition is unknown."""
    if alpha.is_Rational and 0 <= alpha <= 1:
        return sp.true
    vanishes_inside = any(isinstance(statistic, sp.log) and statistic.has(sp.Abs) for statistic in terms)
    with suppress(NoRule):
        return None if vanishes_inside else convergence(product_of(terms), span)
    return None


def _integrated(terms: Terms, span: Span, finite: sp.Basic | None) -> tuple[sp.Expr, list[Step]]:
    kernel = product_of(terms)
    with suppress(NoRule):
        if finite is not None and finite is not sp.false:
            value = assuming(product_integral(kernel, span), [finite])
            equation = sp.Eq(span.total(kernel), value, evaluate=False)
            return value, [Step("Recognise the kernel, whose integral is known where it converges.", equation)]
    return span.total(kernel), [Step("No closed form was found for the kernel.", span.total(kernel))]
