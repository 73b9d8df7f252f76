"""A model's parameters as formulas in variables that each have a fixed range, whatever conditions tie them together."""

from dataclasses import dataclass, field
from functools import lru_cache

import sympy as sp

from closedform.derive.hellinger.cells import REMEMBERED_MODELS, components
from closedform.families import Distribution
from closedform.families.values import substituted
from closedform.formula.errors import InputError

VARIABLE = sp.Symbol("x", extended_real=True)  # An edge may be infinite.
OBSERVATION = sp.Dummy("x")


@dataclass(frozen=True)
class Axis:
    """One variable of a chart, and its range."""

    symbol: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    integer: bool


@dataclass
class Chart:
    """`values` gives each parameter in the axes' symbols, and `inverse` each axis in the parameters.

    `walls` are the conditions that no range expresses, such as a·b > 0: each is a formula that must not be negative.
    """

    axes: list[Axis] = field(default_factory=list)
    values: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)
    inverse: list[sp.Expr] = field(default_factory=list)
    walls: list[sp.Expr] = field(default_factory=list)

    @property
    def symbols(self) -> tuple[sp.Symbol, ...]:
        return tuple(axis.symbol for axis in self.axes)

    @property
    def where(self) -> list[sp.Basic]:
        lows = [axis.symbol >= axis.low for axis in self.axes if axis.low.is_finite]
        return lows + [axis.symbol <= axis.high for axis in self.axes if axis.high.is_finite]

    def jacobian(self, parameters: tuple[sp.Symbol, ...]) -> sp.ImmutableMatrix:
        return sp.ImmutableMatrix([self.values[parameter] for parameter in parameters]).jacobian(self.symbols)

    def __call__(self, formula: sp.Expr) -> sp.Expr:
        """A formula in the parameters and an observation, in the axes and `VARIABLE`."""
        return substituted(formula, {**self.values, OBSERVATION: VARIABLE})


@lru_cache(REMEMBERED_MODELS)
def chart_of(model: Distribution) -> Chart:
    """Equations remove parameters. Each of the others then runs between bounds that the earlier ones set.

    >>> from closedform.families import Mixture, Poisson
    >>> chart_of(Mixture(["a", "b", "c"], [Poisson(1), Poisson(5), Poisson(9)])).values
    {a: t0, b: t1*(1 - t0), c: -t0 - t1*(1 - t0) + 1}
    """
    conditions = [*model.where, *(c for symbol in model.free for c in _assumed(symbol))]
    integers = _integers(model, conditions)
    solved = _solved(model, [c.lhs - c.rhs for c in conditions if isinstance(c, sp.Eq)])
    ends = [end for _, part in components(model) for end in part.support]
    named = _named_ends(ends, [symbol for symbol in model.free if symbol not in integers], solved)
    gaps = [
        sp.expand_mul(gap.xreplace(solved)) for condition in conditions for gap in _gaps(model, condition, integers)
    ]
    kept = [symbol for symbol in (*model.free, *named) if symbol not in solved]
    bounds, walls = _bounds(kept, gaps, apart=integers | sp.Tuple(*ends).xreplace(solved).free_symbols)
    chart = Chart()
    for symbol in kept:
        _add_axis(chart, symbol, *bounds[symbol], symbol in integers)
    chart.values |= {symbol: chart(value) for symbol, value in solved.items()}
    chart.inverse = [formula.xreplace(named) for formula in chart.inverse]
    inside = {axis.symbol: _any_value(axis) for axis in chart.axes}
    chart.walls = [chart(wall) for wall in walls if not chart(wall).xreplace(inside).is_nonnegative]
    if any(axis.low >= axis.high for axis in chart.axes) or any(wall.is_negative for wall in chart.walls):
        raise InputError(f"In {model}, the conditions leave the parameters no range to be fitted in.")
    return chart


def _assumed(symbol: sp.Symbol) -> list[sp.Basic]:
    """The conditions that SymPy takes for granted, because the symbol carries them."""
    signs = [(sp.Ge, symbol.is_nonnegative), (sp.Le, symbol.is_nonpositive)]
    return [relation(symbol, 0, evaluate=False) for relation, holds in signs if holds]


def _integers(model: Distribution, conditions: list[sp.Basic]) -> set[sp.Symbol]:
    wholes = [c.args[0] for c in conditions if isinstance(c, sp.Contains)]
    for whole in wholes:
        if not all(part.is_Integer for part in whole.as_coefficients_dict(*whole.free_symbols).values()):
            raise InputError(f"In {model}, {whole} must be an integer. Give it a name of its own.")
    return sp.Tuple(*wholes).free_symbols | {symbol for symbol in model.free if symbol.is_integer}


def _slope(formula: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """The coefficient of the symbol if that is a number, and otherwise 0."""
    slope = formula.diff(symbol)
    return slope if slope.is_number else sp.S.Zero


def _solved(model: Distribution, equations: list[sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
    solved: dict[sp.Symbol, sp.Expr] = {}
    for equation in equations:
        if (rest := sp.cancel(equation.xreplace(solved))) != 0:
            symbol = next((s for s in reversed(model.free) if _slope(rest, s)), None)
            if symbol is None:
                raise InputError(f"{model} needs {equation} = 0. Write one parameter in terms of the others.")
            _eliminate(solved, rest, symbol)
    return solved


def _eliminate(solved: dict[sp.Symbol, sp.Expr], equation: sp.Expr, symbol: sp.Symbol) -> None:
    value = {symbol: -equation.xreplace({symbol: 0}) / _slope(equation, symbol)}
    solved.update({other: formula.xreplace(value) for other, formula in solved.items()} | value)


def _named_ends(
    ends: list[sp.Expr], symbols: list[sp.Symbol], solved: dict[sp.Symbol, sp.Expr]
) -> dict[sp.Symbol, sp.Expr]:
    """An end of the support such as a + w becomes a variable in place of w, so that a search can hold it on an edge."""
    named = {}
    for end in ends:
        now = end.xreplace(solved)
        symbol = next((s for s in reversed(symbols) if _slope(now, s) and s not in ends), None)
        if symbol is not None and len(now.free_symbols) > 1:
            named[name := sp.Dummy("end")] = end
            _eliminate(solved, now - name, symbol)
    return named


def _gaps(model: Distribution, condition: sp.Basic, integers: set[sp.Symbol]) -> list[sp.Expr]:
    """Formulas that are not negative where the condition holds, up to its boundary."""
    if isinstance(condition, sp.Contains | sp.Eq | sp.Ne):
        return []
    if isinstance(condition, sp.And):
        return [gap for part in condition.args for gap in _gaps(model, part, integers)]
    if isinstance(condition, sp.Or):
        return [sp.Max(*(sp.Min(*_gaps(model, part, integers)) for part in condition.args))]
    if not isinstance(condition, sp.Lt | sp.Le | sp.Gt | sp.Ge):
        raise InputError(f"A fit cannot keep to the condition {condition} of {model}. Write it as inequalities.")
    gap = condition.gts - condition.lts
    whole = gap.xreplace({symbol: sp.Dummy(integer=True) for symbol in integers}).is_integer
    return [gap - 1 if whole and isinstance(condition, sp.Lt | sp.Gt) else gap]


Bounds = tuple[list[sp.Expr], list[sp.Expr]]


def _bounds(
    symbols: list[sp.Symbol], gaps: list[sp.Expr], apart: set[sp.Symbol]
) -> tuple[dict[sp.Symbol, Bounds], list[sp.Expr]]:
    """Fourier-Motzkin elimination, from the last symbol. Those in `apart` get no bound that depends on another."""
    bounds: dict[sp.Symbol, Bounds] = {symbol: ([], []) for symbol in symbols}
    positive = {s: sp.Dummy(positive=True) for s in symbols if any((s - gap).is_nonnegative for gap in gaps)}
    walls = []
    for symbol in reversed(symbols):
        lows, highs = bounds[symbol]
        own, gaps = sp.sift(dict.fromkeys(gaps), lambda gap, s=symbol: gap.has(s), binary=True)
        for gap in own:
            alone = gap.free_symbols == {symbol}
            found = _span(gap, symbol) if alone else None if symbol in apart else _roots(gap, symbol, positive)
            if found is None:
                walls.append(gap)
            else:
                lows += [found[0]] * (found[0] != -sp.oo)
                highs += [found[1]] * (found[1] != sp.oo)
        gaps += [_unrooted(high - low) for low in lows for high in highs if sp.Tuple(low, high).free_symbols]
    return bounds, walls + gaps


def _span(gap: sp.Expr, symbol: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """Where a rational function of one symbol is not negative, if that is one interval."""
    span = sp.solveset(gap >= 0, symbol, sp.S.Reals) if gap.is_rational_function(symbol) else None
    return (span.inf, span.sup) if isinstance(span, sp.Interval) else None


def _roots(gap: sp.Expr, symbol: sp.Symbol, positive: dict[sp.Symbol, sp.Dummy]) -> tuple[sp.Expr, sp.Expr] | None:
    """The same in terms of the other symbols, for a line whose slope has a known sign, or a parabola with a top."""
    bend, slope, rest = gap.diff(symbol, 2), gap.diff(symbol).xreplace({symbol: 0}), gap.xreplace({symbol: 0})
    if bend == 0 and ((sign := slope.xreplace(positive)).is_positive or sign.is_negative):
        root = sp.expand(-rest / slope)
        return (root, sp.oo) if sign.is_positive else (-sp.oo, root)
    if bend.is_number and bend.is_negative:
        half = sp.sqrt(sp.expand((slope**2 - 2 * bend * rest) / bend**2))
        return -slope / bend - half, -slope / bend + half
    return None


def _unrooted(gap: sp.Expr) -> sp.Expr:
    """A square root is not negative wherever it exists."""
    factor, rest = sp.expand(gap).as_coeff_Mul()
    return rest.base if factor > 0 and rest.is_Pow and rest.exp == sp.S.Half else factor * rest


def _add_axis(chart: Chart, symbol: sp.Symbol, lows: list[sp.Expr], highs: list[sp.Expr], integer: bool) -> None:
    t = sp.Symbol(f"t{len(chart.axes)}", real=True)
    low, high = _greatest(chart, [-sp.oo, *lows]), -_greatest(chart, [-sp.oo, *(-high for high in highs)])
    origin, length = sp.S.Zero, sp.S.One
    if low.free_symbols or high.free_symbols:
        if low.is_infinite or high.is_infinite:
            origin = high if low.is_infinite else low
            low, high = (low, sp.S.Zero) if low.is_infinite else (sp.S.Zero, high)
        else:
            origin, length, low, high = low, high - low, sp.S.Zero, sp.S.One
    chart.values[symbol] = chart(origin) + chart(length) * t
    chart.inverse.append((symbol - origin) / length)
    chart.axes.append(Axis(t, *((sp.ceiling(low), sp.floor(high)) if integer else (low, high)), integer))


def _greatest(chart: Chart, bounds: list[sp.Expr]) -> sp.Expr:
    """The greatest of some bounds, without those that never are."""
    inside = {axis.symbol: _any_value(axis) for axis in chart.axes}
    bounds = [*dict.fromkeys(bound for bound in bounds if bound != -sp.oo)] or [-sp.oo]

    def below(bound: sp.Expr, other: sp.Expr) -> bool:
        return other != bound and bool(sp.factor(chart(other - bound).xreplace(inside)).is_nonnegative)

    return sp.Max(*(bound for bound in bounds if not any(below(bound, other) for other in bounds)))


def _any_value(axis: Axis) -> sp.Expr:
    z = sp.Dummy(positive=True)
    if axis.low.is_finite:
        return (axis.low + axis.high * z) / (1 + z) if axis.high.is_finite else axis.low + z
    return axis.high - z if axis.high.is_finite else axis.symbol
