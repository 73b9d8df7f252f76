"""Expectations of single statistics: from a family's stated facts, or else by recognising the integral.

If M(s) = E[exp(s T)], then E[T^m exp(s T)] is the m-th derivative of M at s, inside M's strip and nowhere else.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from closedform.derive.cases import compared
from closedform.derive.integration.elementary import bowl_of
from closedform.derive.terms import formula_of, is_natural, polynomial, terms_of
from closedform.families import Member
from closedform.families.family import S
from closedform.families.law import Transform
from closedform.families.values import remembered


@dataclass(frozen=True)
class Moment:
    """Where `valid` holds, E[g] = `value` if `finite` holds, and E|g| is infinite if it does not."""

    value: sp.Expr
    finite: sp.Basic
    source: str
    valid: sp.Basic = sp.true


def stated_moments(statistic: sp.Expr, p: Member, x: sp.Symbol) -> Iterator[Moment]:
    """E[statistic], for one product of `terms_of`, in each way that the family's facts give it."""
    law = p.law()
    for stated, mean in law.means.items():
        if p.fill(stated, x) == statistic:
            yield Moment(p.fill(mean), sp.true, "a mean that the family states")
    for transform in law.transforms:
        if match := _as_tilted_power(statistic, formula_of(terms_of(p.fill(transform.statistic, x), x)), x):
            yield _differentiated(transform, p, *match)
    base, power = statistic.as_base_exp()
    if law.symmetric_about is not None and base == x and is_natural(power):
        yield from _from_central_moments(int(power), p, x)
    if law.harmonic_at and (value := _harmonic_extension(statistic, x, *map(p.fill, law.harmonic_at))) is not None:
        yield Moment(value, sp.true, "Poisson's integral of a harmonic function")
    yield from _of_wave(statistic, p, x)


def _harmonic_extension(statistic: sp.Expr, x: sp.Symbol, loc: sp.Expr, scale: sp.Expr) -> sp.Expr | None:
    """At loc + i scale, of the logarithm of a quadratic or of a wave."""
    if isinstance(statistic, sp.log) and (bowl := bowl_of(statistic.args[0], x)):
        factor, centre, width = bowl
        return sp.log(factor) + sp.log((loc - centre) ** 2 + (scale + width) ** 2)
    line = polynomial(statistic.args[0], x, 1) if isinstance(statistic, sp.sin | sp.cos) else None
    return sp.exp(-abs(line[1]) * scale) * statistic.xreplace({x: loc}) if line and line[1].is_real else None


def _as_tilted_power(statistic: sp.Expr, t: sp.Expr, x: sp.Symbol) -> tuple[int, sp.Expr] | None:
    """(m, s) such that `statistic` is t^m exp(s t), with a real s."""
    order, s = 0, sp.S.Zero
    for factor in sp.Mul.make_args(statistic) if statistic != 1 else ():
        base, exponent = factor.as_base_exp()
        if base == t and is_natural(exponent):
            order += int(exponent)
        else:
            s += exponent * sp.log(base) / t
    return (order, s) if not s.has(x) and s.is_real else None


def _differentiated(transform: Transform, p: Member, order: int, s: sp.Expr) -> Moment:
    value = _derivative(p.fill(transform.value), order).xreplace({S: s})
    value = value.replace(lambda f: isinstance(f, sp.hyper) and f.argument == 0, lambda f: sp.S.One)
    return Moment(value, _in_strip(transform, p, order, s), _name(transform))


@remembered
def _derivative(value: sp.Expr, order: int) -> sp.Expr:
    if not order:
        return value
    lower = _derivative(value, order - 1)
    slope = lower._eval_derivative(S) if lower.has(S) else sp.S.Zero  # `diff` spends most of its time tidying.
    return sp.Derivative(value, S) if slope is None else slope


def _in_strip(transform: Transform, p: Member, order: int, s: sp.Expr) -> sp.Basic:
    """Every strip contains 0, which SymPy cannot always see."""
    low, high = p.fill(transform.low), p.fill(transform.high)
    below = sp.Ge if transform.includes_high and not order else sp.Gt
    return sp.And(
        bool(s.is_nonnegative) or low == -sp.oo or compared(s - low),
        bool(s.is_nonpositive) or high == sp.oo or compared(high - s, below),
    )


def _name(transform: Transform) -> str:
    if transform.statistic.is_Symbol:
        return "the moment generating function"
    is_mellin = isinstance(transform.statistic, sp.log) and transform.statistic.args[0].is_Symbol
    return "the Mellin transform" if is_mellin else "the statistic's own transform"


def _from_central_moments(power: int, p: Member, x: sp.Symbol) -> Iterator[Moment]:
    """By the binomial theorem about the centre, where the odd moments that exist are zero."""
    centre, r = p.fill(p.law().symmetric_about), sp.Dummy("r", positive=True)
    for absolute in stated_moments(abs(x - centre) ** r, p, x):
        finite, even = absolute.finite.subs(r, power), range(2, power + 1, 2)
        terms = (sp.binomial(power, j) * centre ** (power - j) * absolute.value.subs(r, j) for j in even)
        yield Moment(sp.Add(centre**power, *terms), finite, "the absolute moments about the centre")


def _of_wave(statistic: sp.Expr, p: Member, x: sp.Symbol) -> Iterator[Moment]:
    """cos kx and sin kx are parts of exp(ikx), at which an elementary moment generating function can be taken."""
    wave = next((factor for factor in sp.Mul.make_args(statistic) if isinstance(factor, sp.sin | sp.cos)), None)
    line = wave and polynomial(wave.args[0], x, 1)
    if not (line and line[1].is_real and (match := _as_tilted_power(statistic / wave, x, x))):
        return
    for transform in (transform for transform in p.law().transforms if transform.statistic.is_Symbol):
        found = _differentiated(transform, p, *match)
        shifted = _derivative(p.fill(transform.value), match[0]).xreplace({S: match[1] + sp.I * line[1]})
        part = sp.expand_complex(shifted).as_real_imag()[isinstance(wave, sp.sin)]
        if not part.has(sp.re, sp.im, sp.I, sp.arg):
            yield replace(found, value=part, finite=sp.true, valid=found.finite, source="the characteristic function")
