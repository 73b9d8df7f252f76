"""The formulas that a fit needs of one family in a model, in the variables of the model's chart."""

import math
from dataclasses import dataclass
from itertools import chain, combinations, product
from typing import Any

import sympy as sp
from sympy.codegen.cfunctions import log1p

from closedform.derive.hellinger import cells
from closedform.derive.hellinger.charts import OBSERVATION, VARIABLE, Chart, chart_of
from closedform.derive.terms import as_gammas
from closedform.families import Distribution, Family
from closedform.formula.build import unevaluated

TINY = sp.Rational(1, 10**4)  # 1 - y keeps 12 digits of a y above this.
Line = tuple[int, float, float]  # (j, a, b): something lies at x when the variable of axis j is a·x + b.


@dataclass(frozen=True)
class Part:
    """One of the weighted families that a model is made of. Its formulas are in `VARIABLE` and the chart's symbols."""

    chart: Chart
    weight: sp.Expr
    family: Distribution

    @property
    def closed(self) -> bool:
        """Whether the distribution function has a closed form."""
        return self.family.cdf(OBSERVATION) is not None

    @property
    def support(self) -> list[sp.Expr]:
        return [sp.expand_mul(self.chart(end)) for end in self.family.support]

    def axes(self, weighted: bool) -> tuple[int, ...]:
        """The axes that the family depends on, and if `weighted` its weight too."""
        used = self.chart(sp.Tuple(*self.family.free, *[self.weight] * weighted)).free_symbols
        return tuple(j for j, symbol in enumerate(self.chart.symbols) if symbol in used)

    def probabilities(self, tails: bool, weighted: bool) -> list[sp.Expr]:
        """The two tails at x, or else the mass there."""
        shares = cells.tails(self.family, OBSERVATION) if tails else [cells.mass(self.family, OBSERVATION)]
        return [self.chart(self.weight * share if weighted else share) for share in map(_steadied, shares)]

    def log_density(self) -> list[sp.Expr]:
        """The logarithm, and the total size of its terms. With no closed distribution function, up to a constant."""
        factors = sp.Mul.make_args(as_gammas(self.family.density(OBSERVATION)))
        kept = [factor for factor in factors if self.closed or factor.has(OBSERVATION)]
        apart = getattr(self.family, "factorises", False)
        terms = [*map(_logarithm, kept)] if apart else [sp.log(sp.Mul(*kept), evaluate=False)]
        logarithm = cells.on_support(self.family, OBSERVATION, sp.Add(*terms), -sp.oo)
        sizes = (unevaluated(sp.Abs, [self.chart(term)]) for term in terms)
        return [self.chart(logarithm), unevaluated(sp.Add, [sp.S.One, *sizes])]

    def hull(self) -> tuple[float, float]:
        """Bounds of the support over all the members."""
        ranges = {axis.symbol: sp.AccumBounds(axis.low, axis.high) for axis in self.chart.axes}
        low, high = (
            end.xreplace(ranges) if end.is_number or self._line(end - VARIABLE) else sp.AccumBounds(-sp.oo, sp.oo)
            for end in self.support
        )
        return float(getattr(low, "min", low)), float(getattr(high, "max", high))

    def inside(self) -> list[sp.Basic]:
        """Conditions that hold for x in the support."""
        (least, greatest), (low, high) = (
            self.support,
            (sp.Rational(end) if math.isfinite(end) else sp.oo for end in self.hull()),
        )
        lows = [end <= VARIABLE for end in (least, *[low] * (not least.is_number)) if not end.is_infinite]
        return lows + [end >= VARIABLE for end in (greatest, *[high] * (not greatest.is_number)) if not end.is_infinite]

    def ends(self) -> list[Line]:
        """The ends of the support that one axis moves."""
        return [line for end in self.support for line in self._line(end - VARIABLE)]

    def kinks(self) -> list[Line]:
        """The points at which the density is not smooth, where one axis moves them."""
        density = self.chart(self.family.density(OBSERVATION))
        breaks = [f.args[0] for f in density.atoms(sp.Abs)] + [c.lhs - c.rhs for c in density.atoms(sp.Rel)]
        return self.ends() + [line for gap in breaks for line in self._line(gap)]

    def shifts(self) -> list[Line]:
        """The axes that move the family along the line, as a mean does."""
        sums = self.chart(self.family.density(OBSERVATION)).atoms(sp.Add)
        return self.ends() + [line for total in sorted(sums, key=str) for line in self._line(total)]

    def _line(self, gap: sp.Expr) -> list[Line]:
        """Where the gap is 0, if it is linear in x and in one axis."""
        others = gap.free_symbols - {VARIABLE}
        if len(others) != 1 or not gap.has(VARIABLE):
            return []
        (symbol,) = others
        slope, rise = gap.diff(symbol), gap.diff(VARIABLE)
        if not (slope.is_number and rise.is_number and slope):
            return []
        offset = gap.xreplace({symbol: 0, VARIABLE: 0})
        return [(self.chart.symbols.index(symbol), float(-rise / slope), float(-offset / slope))]


def parts_of(model: Distribution) -> list[Part]:
    return [Part(chart_of(model), weight, family) for weight, family in cells.components(model) if weight != 0]


def swaps(model: Distribution) -> list[tuple[sp.Matrix, sp.Matrix]]:
    """For each two parts that can change places: the map that exchanges them, and the differences of their parameters.

    Both are matrices, which act on the model's parameters followed by 1.

    >>> from closedform.families import Mixture, Poisson
    >>> swaps(Mixture(["w", "1 - w"], [Poisson("a"), Poisson("b")]))[0][0].tolist()
    [[-1, 0, 0, 1], [0, 0, 1, 0], [0, 1, 0, 0]]
    """
    rows = [[weight, *(value for value, _ in family.arguments)] for weight, family in cells.components(model)]
    kinds, old = [type(family) for _, family in cells.components(model)], sp.Matrix(model.free)
    if len(rows) < 2 or not model.free or sp.Matrix([v for row in rows for v in row]).jacobian(old).free_symbols:
        return []
    new, found = [sp.Dummy() for _ in model.free], []

    def matrix(formulas: Any) -> sp.Matrix:
        column = sp.Matrix(formulas)
        return column.jacobian(old).row_join(column.xreplace(dict.fromkeys(old, sp.S.Zero)))

    for a, b in combinations(range(len(rows)), 2):
        if kinds[a] is kinds[b] and issubclass(kinds[a], Family):
            exchanged = [rows[{a: b, b: a}.get(place, place)] for place in range(len(rows))]
            pairs = zip(chain(*rows), chain(*exchanged), strict=True)
            equations = [mine.xreplace(dict(zip(old, new, strict=True))) - other for mine, other in pairs]
            solutions = [each for each in sp.linsolve(equations, new) if not each.has(*new)]
            found += [(matrix(each), matrix(sp.Matrix(rows[a][1:]) - sp.Matrix(rows[b][1:]))) for each in solutions]
    return found


def period(parts: list[Part], symbol: sp.Symbol) -> float | None:
    """The period of a model in an axis that is an angle."""
    formulas = sp.Tuple(*(part.chart(part.weight * cells.mass(part.family, OBSERVATION)) for part in parts))
    waves = [wave for wave in formulas.atoms(sp.sin, sp.cos) if wave.has(symbol)]
    speeds = [abs(wave.args[0].diff(symbol)) for wave in waves]
    if formulas.xreplace({wave: sp.Dummy() for wave in waves}).has(symbol) or not all(s.is_Rational for s in speeds):
        return None
    return float(2 * sp.pi / sp.gcd(speeds)) if waves else None


def _steadied(formula: sp.Expr) -> sp.Expr:
    """The same formula, without the steps that round a tiny y away in 1 - y."""

    def beta(a: sp.Expr, b: sp.Expr, low: sp.Expr, high: sp.Expr) -> sp.Expr:
        direct = sp.betainc_regularized(a, b, low, high)
        if low != 0 or not high.is_Add:
            return direct
        rest = 1 - sp.betainc_regularized(b, a, 0, 1 - high)
        return sp.Piecewise((rest, (1 - high < TINY) & sp.Gt(rest, TINY**2, evaluate=False)), (direct, True))

    changes = {
        f: sp.exp(f.exp * _log(f.base)) for f in formula.atoms(sp.Pow) if (1 - f.base).is_Pow and f.exp.free_symbols
    }
    return formula.xreplace(changes | {f: beta(*f.args) for f in formula.atoms(sp.betainc_regularized)})


def _log(y: sp.Expr) -> sp.Expr:
    return -sp.oo if y == 0 else log1p(y - 1) if (1 - y).is_Pow else sp.log(y)


def _logarithm(factor: sp.Expr) -> sp.Expr:
    base, power = factor.as_base_exp()
    if isinstance(base, sp.gamma):
        return power * sp.loggamma(base.args[0], evaluate=False)
    if base == sp.E:
        return power
    return sp.Piecewise((0, sp.Eq(power, 0)), (power * _log(base), True))  # 0^0 is 1.


def derivatives(formula: sp.Expr, symbols: list[sp.Symbol]) -> list[sp.Expr] | None:
    """The gradient and the Hessian by rows, in coordinates u, or None if they have no closed form.

    Each symbol t is a function of its own u, with the derivatives `rates(t)`.

    >>> t = sp.Symbol("t")
    >>> derivatives(t**2, [t])
    [2*t*t_slope, 2*t*t_bend + 2*t_slope**2]
    """
    first = {t: formula.diff(t) for t in symbols}
    if sp.Tuple(*first.values()).has(sp.Derivative, sp.meijerg):
        return None

    def second(r: sp.Symbol, s: sp.Symbol) -> sp.Expr:
        r, s = sorted((r, s), key=str)
        bend = first[r].diff(s).replace(sp.DiracDelta, lambda *_: sp.S.Zero)
        return bend * rates(r)[0] * rates(s)[0] + (first[r] * rates(r)[1] if r == s else 0)

    seconds = [second(r, s) for r, s in product(symbols, repeat=2)]
    return [*(first[t] * rates(t)[0] for t in symbols), *seconds]


def rates(symbol: sp.Symbol) -> tuple[sp.Symbol, sp.Symbol]:
    return sp.Symbol(f"{symbol}_slope"), sp.Symbol(f"{symbol}_bend")
