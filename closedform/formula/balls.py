"""Operations on Arb's balls. A ball is an `arb` while it is known to be real, and an `acb` otherwise."""

from collections.abc import Callable
from functools import cache
from operator import methodcaller
from typing import Any

from flint import acb, arb, ctx
from gmpy2 import mpq

from closedform.formula import tree
from closedform.formula.functions import Cut, Function

Ball = Any
NAN, INF = arb("nan"), arb("inf")
UNIT = arb(0, 1)
WIDE_BITS = 20  # A ball with fewer accurate bits stands for an interval, not a point.
_COMPLEX_NAN = acb(NAN, NAN)


class precision:
    """Sets flint's precision for a block."""

    __slots__ = ("before", "bits")

    def __init__(self, bits: int) -> None:
        self.bits = bits

    def __enter__(self) -> None:
        self.before, ctx.prec = ctx.prec, self.bits

    def __exit__(self, *_: object) -> None:
        ctx.prec = self.before


def rational(value: mpq) -> arb:
    top = arb(int(value.numerator))
    return top if value.denominator == 1 else top / int(value.denominator)


def interval(low: arb, high: arb) -> arb:
    return low.union(high)


def size(value: Ball) -> arb:
    """An upper bound on the modulus: infinite if there is none."""
    return value.abs_upper() if value.is_finite() else INF


def radius(value: Ball) -> arb:
    return value.rad() if value.is_finite() else INF


def log2(value: arb) -> int:
    """About log₂ of a finite, nonzero number."""
    mantissa, exponent = value.mid().man_exp()
    return int(mantissa.bit_length() + exponent)


def hull(first: Ball, second: Ball) -> Ball:
    return first.union(second) if type(first) is type(second) else acb(first).union(acb(second))


def narrowed(value: Ball) -> Ball:
    """An arb if the ball is exactly real."""
    return value.real if type(value) is acb and value.imag.is_zero() else value


def has_zero(value: Ball) -> bool:
    return not value.abs_lower() > 0


def rational_power(exponent: mpq, analytic: bool) -> Callable[[Ball], Ball]:
    """z ↦ z^exponent, for a positive exponent."""
    top = int(exponent.numerator)
    if exponent.denominator == 1:
        # Arb's real power is NaN for a ball whose midpoint is zero.
        return lambda z: value if (value := z**top).is_finite() or type(z) is acb else (acb(z) ** top).real
    if exponent.denominator == 2:
        root = methodcaller("sqrt", analytic=True) if analytic else methodcaller("sqrt")
        return root if top == 1 else lambda z: root(z) ** top
    ball = rational(exponent)
    return (lambda z: z.pow(ball, analytic=True)) if analytic else lambda z: z**ball


def power(base: Ball, exponent: Ball) -> Ball:
    return base**exponent


def analytic_power(base: acb, exponent: Ball) -> acb:
    return base.pow(exponent, analytic=True)


@cache
def operation(function: Function) -> Callable[..., Ball]:
    """The function on balls. On real balls it can be NaN where the value is not real."""
    evaluate, main = function.ball, function.main
    if isinstance(evaluate, str):
        return methodcaller(evaluate)
    assert evaluate

    def on_balls(*args: Ball) -> Ball:
        if function is tree.FLOOR and not args[0].imag.contains(0):
            return NAN
        z = args[main]
        if function.monotone is not None and z.rel_accuracy_bits() < WIDE_BITS and _is_monotone(function, args):
            # Tighter than Arb's own bound, which for some functions also takes it most of a second.
            ends = (
                evaluate(*map(acb, (*args[:main], end, *args[main + 1 :]))) for end in (z.real.lower(), z.real.upper())
            )
            value = hull(*ends)
        else:
            value = evaluate(*map(acb, args))
        if any(type(arg) is acb for arg in args):
            return acb(value)
        real = not function.branched and not _touches(z, function.cut)
        return value.real if real and value.imag.contains(0) else narrowed(value)

    return on_balls


@cache
def analytic_operation(function: Function, uncut: bool) -> Callable[..., acb]:
    """The function on complex balls, NaN unless it is analytic on them."""
    evaluate, main = operation(function), function.main
    if function in (tree.ABS, tree.FLOOR, tree.RE, tree.IM):
        return not_analytic
    if function is tree.LOG:
        return methodcaller("log", analytic=True)
    if uncut or not (function.cut or function.imaginary_cut):
        return evaluate

    def off_the_cut(*args: Ball) -> acb:
        z = acb(args[main])
        on_cut = _touches(z, function.cut) or _touches(acb(z.imag, z.real), function.imaginary_cut)
        return _COMPLEX_NAN if on_cut else acb(evaluate(*args))

    return off_the_cut


def not_analytic(*_: Ball) -> acb:
    return _COMPLEX_NAN


def _is_monotone(function: Function, args: tuple[Ball, ...]) -> bool:
    z = args[function.main]
    return all(arg.imag.is_zero() for arg in args) and z.real > function.monotone and not _touches(z, function.cut)


def _touches(z: Ball, cut: Cut) -> bool:
    return z.imag.contains(0) and any(not (z.real < low or z.real > high) for low, high in cut)
