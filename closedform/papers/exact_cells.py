"""A model's cell probabilities from its density alone, in mpmath: no distribution function and no generated code."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import mpmath
import sympy as sp

from closedform.derive.hellinger.cells import components
from closedform.families import Distribution
from closedform.formula.errors import Undecided
from closedform.verify.plain_mpmath import as_function

Real = Any
Function = Callable[[Real], Real]

GUARD_DIGITS = 70  # A pole at 1 must be approached this closely, and a mass at 10^15 cancels by 17 digits.
LOST_DIGITS = 0.4  # The share of the digits by which the total may miss 1: quadrature loses some beside a pole.
TERMS = 150  # Of a long sum, this many at each end are added one by one, and the smooth middle by Euler-Maclaurin.
FLATTENING = 4  # x = t^4 tames a pole at 0, and x = t^-4 a heavy tail.
SMOOTH_DEGREE, HIGHEST_DEGREE = 5, 9  # Of the tanh-sinh rule. Each degree doubles its nodes.
X = sp.Symbol("x of the density")  # No user's parameter has such a name.


class ExactCells:
    """The probabilities of the cells [edges[i], edges[i + 1]), as a function of the model's free parameters."""

    def __init__(self, model: Distribution, edges: Iterable[float], digits: int) -> None:
        self.model, self.digits, self.mp = model, digits, mpmath.MPContext()
        self.mp.dps = digits + GUARD_DIGITS
        self.edges = [self.mp.mpf(edge) for edge in edges]
        self._conditions = [as_function(relation, self.mp) for relation in model.relations]
        self._parts = [_Part(weight, part, self.mp) for weight, part in components(model)]

    def admits(self, parameters: Sequence[Real]) -> bool:
        return all(holds(self._named(parameters)) for holds in self._conditions)

    def __call__(self, parameters: Sequence[Real]) -> list[Real]:
        """Every term is positive, so a total of 1 shows that no mass was missed."""
        try:
            shares = [self._shares(part, self._named(parameters)) for part in self._parts]
        except (ZeroDivisionError, ValueError, OverflowError, mpmath.libmp.NoConvergence):
            raise Undecided(f"mpmath finds no value for the density of {self.model}") from None
        q = [self.mp.fsum(column) for column in zip(*shares, strict=True)]
        if not abs(self.mp.fsum(q) - 1) < 10 ** (self.digits * (LOST_DIGITS - 1)) or any(share.imag for share in q):
            raise Undecided(f"mpmath's probabilities of the cells do not add to 1 under {self.model}")
        return [share.real for share in q]

    def _named(self, parameters: Sequence[Real]) -> dict[str, Real]:
        return dict(zip(map(str, self.model.free), map(self.mp.convert, parameters), strict=True))

    def _shares(self, part: "_Part", values: dict[str, Real]) -> list[Real]:
        weight, least, greatest, *landmarks = part.facts(values)
        density, cuts = part.density(values), self.edges
        if self.model.discrete:
            cuts = [min(max(self.mp.ceil(edge), least), greatest + 1) for edge in cuts]
            return [weight * self._sum(density, low, high - 1) if low < high else 0 for low, high in pairwise(cuts)]
        cuts = [min(max(edge, least), greatest) for edge in cuts]
        return [
            weight * self._integral(density, low, high, landmarks, {least, greatest}) for low, high in pairwise(cuts)
        ]

    def _sum(self, mass: Function, first: Real, last: Real) -> Real:
        mp = self.mp
        if last - first < 3 * TERMS:
            return mp.fsum(mass(first + step) for step in range(int(last - first) + 1))
        if mp.isinf(first) and mp.isinf(last):
            return self._sum(mass, first, -mp.one) + self._sum(mass, mp.zero, last)
        runs = [
            [mass(end + sign * step) for step in range(TERMS)]
            for end, sign in ((first, 1), (last, -1))
            if end + 1 != end
        ]
        ends, faded = mp.fsum(map(mp.fsum, runs)), mp.mpf(10) ** (-2 * self.digits)
        if all(run[-1] < faded for run in runs) and any(run[-1] < run[0] for run in runs):
            return ends
        return ends + self._smooth_sum(mass, first + TERMS, last - TERMS)

    def _smooth_sum(self, mass: Function, first: Real, last: Real) -> Real:
        integral = self._integral(mass, first, last, [], set())
        with self.mp.workdps(self.digits):
            return self.mp.sumem(mass, [first, last], integral=integral)

    def _integral(self, density: Function, low: Real, high: Real, landmarks: list[Real], poles: set[Real]) -> Real:
        """A kink or a narrow mode is usually at the value of a parameter, so the range is split there."""
        points = sorted({low, high, *(x for x in (*landmarks, self.mp.zero) if low < x < high)})
        return self.mp.fsum(self._panel(density, *ends, bool(poles & set(ends))) for ends in pairwise(points))

    def _panel(self, density: Function, low: Real, high: Real, maybe_pole: bool) -> Real:
        mp, m = self.mp, FLATTENING
        if mp.isinf(high - low):
            end, sign = (low, 1) if mp.isinf(high) else (high, -1)
            finite = [edge for edge in self.edges if mp.isfinite(edge)] or [0]
            width = finite[-1] - finite[0] or 1
            return self._unit(lambda t: density(end + sign * width * (t**-m - 1)) * m * width * t ** (-m - 1))[0]
        if not maybe_pole:
            value, error = self._unit(lambda t: density(low + (high - low) * t) * (high - low), SMOOTH_DEGREE)
            if error < mp.mpf(10) ** -self.digits:
                return value
        return self._from_end(density, low, (high - low) / 2) + self._from_end(density, high, (low - high) / 2)

    def _from_end(self, density: Function, end: Real, width: Real) -> Real:
        """For a pole at the end, or mass that is crowded against it."""

        def flattened(t: Real) -> Real:
            x = end + width * t**FLATTENING
            return 0 if x == end else density(x) * FLATTENING * abs(width) * t ** (FLATTENING - 1)

        return self._unit(flattened)[0]

    def _unit(self, f: Function, degree: int = HIGHEST_DEGREE) -> tuple[Real, Real]:
        """The integral over (0, 1) and its error, with the integrand at more digits than the rule."""
        precise = self.mp.workdps(self.digits + GUARD_DIGITS)(f)
        with self.mp.workdps(self.digits):
            return self.mp.quad(precise, [0, 1], error=True, maxdegree=degree)


class _Part:
    """One family of a mixture. A normaliser that has no closed form is found once for each member."""

    def __init__(self, weight: sp.Expr, family: Distribution, mp: Any) -> None:
        density = family.density(X)
        totals = [total for total in density.atoms(sp.Integral, sp.Sum) if X not in total.free_symbols]
        names = {total: sp.Symbol(f"total {j}") for j, total in enumerate(totals)}
        self._totals = {str(name): as_function(total, mp) for total, name in names.items()}
        self._density = as_function(density.xreplace(names), mp)
        self.facts = as_function(sp.Tuple(weight, *family.support, *(value for value, _ in family.arguments)), mp)

    def density(self, values: dict[str, Real]) -> Function:
        known = values | {name: total(values) for name, total in self._totals.items()}
        return lambda x: self._density(known | {X.name: x})
