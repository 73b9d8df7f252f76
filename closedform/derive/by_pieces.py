"""Divergences and entropies of densities with cases, gaps or zeros, and of mixtures: one smooth piece at a time."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp

from closedform.derive.assumed import Assumed
from closedform.derive.cases import all_of, assuming, follows, in_each_case, piecewise
from closedform.derive.derivation import Derivation, Step
from closedform.derive.integration import NoRule, Span, convergence
from closedform.derive.integration.pieces import pieces
from closedform.derive.integration.regularity import as_positive_factors
from closedform.derive.integration.span import with_cases
from closedform.derive.linearity import log_of_product
from closedform.derive.terms import ONE, is_natural, polynomial, terms_of
from closedform.derive.tidy import logarithm, shortest_product, tidy
from closedform.derive.totals import by_kernels, confirmed
from closedform.families import Distribution
from closedform.families.values import fresh_symbol, substituted
from closedform.formula.build import unevaluated


@dataclass(frozen=True)
class Piece:
    """Densities that are each 0 or smooth on a span, in a variable whose unit is `width`."""

    densities: tuple[sp.Expr, ...]
    span: Span
    width: sp.Expr
    known: Assumed

    def factored(self, density: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """A positive constant, and a product of factors that are positive inside the span."""
        constant, varying = sp.factor_terms(density).as_independent(self.span.x, as_Add=False)
        for sign in (1, -1):
            if (shape := as_positive_factors(sign * varying, self.span, self.known.facts)) is not None:
                return self._positive(sp.factor(sign * constant)), shape
        raise NoRule

    def _positive(self, constant: sp.Expr) -> sp.Expr:
        if (product := as_positive_factors(constant, self.span, self.known.facts)) is not None:
            return product
        if not confirmed(unevaluated(sp.Gt, [self.known.plain(constant), sp.S.Zero]), self.known.where, poles=False):
            raise NoRule
        return constant

    def log(self, density: sp.Expr) -> sp.Expr:
        constant, shape = self.factored(density)
        return logarithm(constant) + log_of_product(shape, self.span.x)

    def power(self, density: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        if is_natural(exponent):
            return density**exponent
        constant, shape = self.factored(density)
        return constant**exponent * sp.Mul(*(b ** (e * exponent) for b, e in shape.as_powers_dict().items()))


Integrand = Callable[..., sp.Expr]  # Of a piece and its densities. It is oo where the whole piece counts as infinite.


def kl_by_pieces(start: Derivation, p: Distribution, q: Distribution) -> Derivation | None:
    def integrand(piece: Piece, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        return sp.S.Zero if a in (0, b) else sp.oo if b == 0 else piece.power(a, ONE) * (piece.log(a) - piece.log(b))

    return _derived(start, integrand, (p, q), tidy, diverging=sp.oo)


def entropy_by_pieces(start: Derivation, p: Distribution) -> Derivation | None:
    return _derived(start, lambda piece, a: a if a == 0 else -a * piece.log(a), (p,), tidy, diverging=None)


def log_affinity_by_pieces(start: Derivation, p: Distribution, q: Distribution, order: sp.Expr) -> Derivation | None:
    """For an order that is a number."""

    def integrand(piece: Piece, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        if 0 in (a, b):
            return sp.oo if (a != 0 and order > 1) or (b != 0 and order < 0) else sp.S.Zero
        return piece.power(a, order) * piece.power(b, 1 - order)

    def log_of(total: sp.Expr) -> sp.Expr:
        return in_each_case(lambda value: -sp.oo if value == 0 else sp.log(value), shortest_product(total))

    return _derived(start, integrand, (p, q), log_of, diverging=sp.oo) if order.is_number else None


def _derived(
    start: Derivation,
    integrand: Integrand,
    laws: tuple[Distribution, ...],
    finish: Callable[[sp.Expr], sp.Expr],
    diverging: sp.Expr | None,
) -> Derivation | None:
    """None unless every piece has a closed form, or one is infinite. `diverging` is the value of a divergent one."""
    if any(law.discrete for law in laws) or start.closed:
        return None
    known = Assumed(start.where, *(name for law in laws for name in law.free))
    with suppress(NoRule):
        parts = [(integrand(piece, *piece.densities), piece) for piece in _pieces(laws, known)]
        if any(f == sp.oo for f, _ in parts):
            return start.concluded([], "One density vanishes on a range where the other does not.", sp.oo)
        parts = [(f, piece) for f, piece in parts if f != 0]
        finite = assuming(all_of(_converges(f, piece) for f, piece in parts), known.facts)
        if finite is not sp.true and diverging is None:
            return None
        if finite is sp.false:
            return start.concluded([], "The integral diverges on one of its smooth pieces.", diverging)
        values = [_value(f, piece, finite) for f, piece in parts]
        steps = [_step(f, piece, value) for (f, piece), value in zip(parts, values, strict=True)]
        total = piecewise([(finish(sp.Add(*values)), finite)], lambda: diverging)
        return start.concluded(steps, "Add the pieces.", known.plain(total))
    return None


def _converges(f: sp.Expr, piece: Piece) -> sp.Basic:
    with suppress(NoRule):
        return convergence(f, piece.span)
    if all(follows(convergence(g, piece.span), piece.known.facts) for g in terms_of(f, piece.span.x)):
        return sp.true
    raise NoRule


def _value(f: sp.Expr, piece: Piece, finite: sp.Basic) -> sp.Expr:
    if (value := by_kernels(f, piece.span, [*piece.known.facts, finite])) is None:
        raise NoRule
    return shortest_product(piece.width * value)


def _step(f: sp.Expr, piece: Piece, value: sp.Expr) -> Step:
    total = substituted(
        piece.span.total(piece.width * f), {piece.span.x: fresh_symbol("u", [piece.known.plain(value)])}
    )
    equation = unevaluated(sp.Eq, [piece.known.plain(total), piece.known.plain(value)])
    return Step("Integrate over a piece on which each density is smooth.", equation)


def _pieces(laws: tuple[Distribution, ...], known: Assumed) -> Iterator[Piece]:
    x = sp.Dummy("x", real=True)
    densities = [with_cases(known(_everywhere(law, x)), x) for law in laws]
    if any(density.has(sp.Integral) for density in densities):
        raise NoRule
    bases = (power.base for density in densities for power in _factors(density) if power.is_Pow and power.exp.is_even)
    zeros = [sp.Abs(base) for base in bases if polynomial(base, x, 1)]
    for both, span in pieces(sp.Tuple(*densities, *zeros), Span(x, -sp.oo, sp.oo), known.facts):
        if any(density != 0 for density in both[: len(laws)]):
            yield _standard(both[: len(laws)], span, known)


def _everywhere(law: Distribution, x: sp.Symbol) -> sp.Expr:
    low, high = law.support
    outside = (0, low != -sp.oo and x < low), (0, high != sp.oo and x > high)
    return sp.Piecewise(*outside, (law.density(x), True))


def _factors(density: sp.Expr) -> Iterator[sp.Expr]:
    for factor in sp.Mul.make_args(density):
        yield from (f for case in factor.args for f in _factors(case.expr)) if factor.is_Piecewise else [factor]


def _standard(densities: tuple[sp.Expr, ...], span: Span, known: Assumed) -> Piece:
    """On (0, 1) or (0, oo), where SymPy sees the signs of the factors. A span of positive numbers will do too."""
    y, low, high = sp.Dummy("y", positive=True), span.low, span.high
    if low == -sp.oo and high == sp.oo:
        return Piece(densities, span, ONE, known)
    if high == sp.oo and low.is_positive:
        return Piece(tuple(f.xreplace({span.x: y}) for f in densities), Span(y, low, high), ONE, known)
    width = high - low if span.bounded else ONE
    place = high - y if low == -sp.oo else low + width * y
    moved = (f.xreplace({span.x: place}).replace(lambda part: _is_line(part, y), sp.factor) for f in densities)
    return Piece(tuple(moved), Span(y, sp.S.Zero, ONE if span.bounded else sp.oo), width, known)


def _is_line(part: sp.Basic, y: sp.Symbol) -> bool:
    return bool(part.is_Add and polynomial(part, y, 1))
