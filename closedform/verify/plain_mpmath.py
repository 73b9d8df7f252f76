"""A formula's value by mpmath alone: a second opinion that shares no numerical code with the ball evaluator.

It has mpmath's habits, so it gives no error bound, and `quad` can miss a narrow mode unless `points` names it.
"""

import operator
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, singledispatchmethod
from itertools import pairwise
from typing import Any

import mpmath
import sympy as sp
from mpmath.libmp import NoConvergence

from closedform.formula.errors import InputError, Undecided, Undefined
from closedform.formula.functions import BY_HEAD, Function
from closedform.formula.reading import read
from closedform.formula.special import Root

GUARD_DIGITS = 10  # Absorbs rounding and mild cancellation.
MAX_EXPONENT_BITS = 10_000  # Beyond this, as in exp(-exp(x)) at quad's last nodes, mpmath's exp can abort the process.
BRACKET_DOUBLINGS = 200  # How far a root is sought towards an infinite end, as a power of two.

Values = dict[str, Any]
Compiled = Callable[[Values], Any]

_CONSTANTS = {sp.pi: "pi", sp.E: "e", sp.EulerGamma: "euler", sp.Catalan: "catalan", sp.GoldenRatio: "phi"}
_CONSTANTS |= {sp.I: "j", sp.oo: "inf", -sp.oo: "ninf", sp.nan: "nan"}
_OPERATORS: dict[type, Callable[..., Any]] = {
    sp.Pow: operator.pow,
    sp.Min: min,
    sp.Max: max,
    sp.Eq: operator.eq,
    sp.Ne: operator.ne,
    sp.Lt: operator.lt,
    sp.Le: operator.le,
    sp.Gt: operator.gt,
    sp.Ge: operator.ge,
    sp.Not: operator.not_,
    sp.And: lambda *parts: all(parts),
    sp.Or: lambda *parts: any(parts),
}
_per_thread = threading.local()


def plain_mpmath(
    formula: Any, digits: int, at: Mapping[Any, Any] | None = None, points: Mapping[Any, Sequence[Any]] | None = None
) -> Any:
    """The value of `formula` where its variables are as in `at`, worked to `digits` digits and a few more.

    An indexed variable is given as a list that starts at index 1, or entry by entry as `"x[1]"`. `points` maps a
    variable of integration to places at which its range is split. `mpmath.mp` is left alone.

    >>> mpmath.nstr(plain_mpmath("Integral(exp(-(x - m)**2), (x, -oo, oo))", 20, {"m": 100}, {"x": ["m"]}), 20)
    '1.7724538509055160273'
    """
    if not hasattr(_per_thread, "context"):
        _per_thread.context = mpmath.MPContext()  # Kept, because it holds the quadrature nodes.
    context = _per_thread.context
    indexed = [f"{name.partition('[')[0]} indexed" for name, _ in _entries(at or {}) if "[" in name]
    with context.workdps(digits + GUARD_DIGITS):
        value = _evaluate(_Compiler(context, points or {}), read(formula, list(dict.fromkeys(indexed))), at or {})
    if isinstance(value, bool):
        return value
    return mpmath.mp.make_mpc(value._mpc_) if value.imag else mpmath.mp.make_mpf(value.real._mpf_)


def as_function(expr: sp.Basic, context: Any) -> Compiled:
    """`expr` as a function of its variables by name, for many points, at the context's present precision."""
    return _Compiler(context, {}).compile(expr)


def _evaluate(compiler: "_Compiler", expr: sp.Basic, at: Mapping[Any, Any]) -> Any:
    compiled = compiler.compile(expr)
    try:
        value = compiled({name: compiler.given(value)({}) for name, value in _entries(at)})
    except InputError:
        raise
    except (ZeroDivisionError, ValueError) as error:  # How mpmath reports a pole.
        raise Undefined(f"mpmath finds no value: {str(error) or 'division by zero'}") from None
    except NoConvergence as error:
        raise Undecided(f"mpmath does not converge: {error}") from None
    return value if isinstance(value, bool) else compiler.context.convert(value)


def _entries(at: Mapping[Any, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in at.items():
        yield from _flattened(str(name).replace(" ", ""), (), value)


def _flattened(name: str, indices: tuple[int, ...], value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list | tuple) or (hasattr(value, "__array__") and value.ndim):
        for index, entry in enumerate(value, start=1):
            yield from _flattened(name, (*indices, index), entry)
    else:
        yield _entry_name(name, indices) if indices else name, value


def _entry_name(base: str, indices: Sequence[int]) -> str:
    return f"{base}[{','.join(map(str, indices))}]"


@cache
def _definition(function: Function) -> sp.Basic:
    return read(function.definition)


def _look_up(values: Values, name: str) -> Any:
    if name not in values:
        raise InputError(f"No value is given for {name}.")
    return values[name]


class _Compiler:
    """Turns a tree into nested closures, which is what makes nested integrals affordable."""

    def __init__(self, context: Any, points: Mapping[Any, Sequence[Any]]) -> None:
        self.context = context
        self.points = {str(name): places for name, places in points.items()}

    def given(self, value: Any) -> Compiled:
        """A caller's number or formula. A float means the decimal that it prints as."""
        if hasattr(value, "_mpf_") and not isinstance(value, sp.Basic):
            return lambda _: self.context.make_mpf(value._mpf_)
        return self.compile(sp.Rational(Fraction(str(value))) if isinstance(value, float) else read(value))

    @singledispatchmethod
    def compile(self, expr: sp.Basic) -> Compiled:
        if expr in _CONSTANTS:
            return lambda _: +getattr(self.context, _CONSTANTS[expr])
        apply, arguments = self._operation(expr), [self.compile(arg) for arg in expr.args]
        return lambda values: apply(*[argument(values) for argument in arguments])

    def _operation(self, expr: sp.Basic) -> Callable[..., Any]:
        context = self.context
        variadic = {sp.Add: lambda *terms: context.fsum(terms), sp.Mul: lambda *factors: context.fprod(factors)}
        if operation := (_OPERATORS | variadic | {sp.hyper: context.hyper, sp.exp: self._exp}).get(expr.func):
            return operation
        if (function := BY_HEAD.get((expr.func, len(expr.args)))) is None:
            raise InputError(f"mpmath cannot evaluate {expr.func.__name__}: substitute its definition first.")
        if function.mpmath:
            return getattr(context, function.mpmath)
        definition = self.compile(_definition(function))
        return lambda *arguments: definition(dict(zip(function.parameters, arguments, strict=True)))

    def _exp(self, z: Any) -> Any:
        if self.context.mag(z.real) > MAX_EXPONENT_BITS:
            return self.context.inf if z.real > 0 else self.context.zero
        return self.context.exp(z)

    @compile.register(sp.Rational)
    @compile.register(sp.Float)
    def _number(self, number: sp.Number) -> Compiled:
        exact = sp.Rational(str(number)) if number.is_Float else number
        value = self.context.fdiv(exact.p, exact.q)
        return lambda _: value

    @compile.register(sp.logic.boolalg.BooleanAtom)
    def _truth(self, truth: sp.Basic) -> Compiled:
        return lambda _: bool(truth)

    @compile.register(sp.Symbol)
    def _variable(self, symbol: sp.Symbol) -> Compiled:
        name = str(symbol)
        return lambda values: _look_up(values, name)

    @compile.register(sp.Indexed)
    def _entry(self, entry: sp.Indexed) -> Compiled:
        name = self._name(entry)
        return lambda values: _look_up(values, name(values))

    def _name(self, variable: sp.Expr) -> Callable[[Values], str]:
        if not isinstance(variable, sp.Indexed):
            return lambda _: str(variable)
        base, indices = variable.base.name, [self.compile(index) for index in variable.indices]
        return lambda values: _entry_name(base, [self._integer(index(values)) for index in indices])

    def _integer(self, value: Any) -> int:
        if not self.context.almosteq(value, nearest := self.context.nint(value)):
            raise InputError(f"An index or a limit of a sum must be an integer, not {self.context.nstr(value)}.")
        return int(nearest)

    @compile.register(sp.Tuple)
    def _tuple(self, entries: sp.Tuple) -> Compiled:
        parts = [self.compile(entry) for entry in entries]
        return lambda values: [part(values) for part in parts]

    @compile.register(sp.Piecewise)
    def _cases(self, piecewise: sp.Piecewise) -> Compiled:
        cases = [(self.compile(value), self.compile(condition)) for value, condition in piecewise.args]

        def first_that_applies(values: Values) -> Any:
            for value, condition in cases:
                if condition(values):
                    return value(values)
            raise Undefined("no case of the Piecewise applies")

        return first_that_applies

    def _function_of(self, body: Compiled, variable: sp.Expr) -> Callable[[Values], Callable[[Any], Any]]:
        name_at = self._name(variable)

        def bind(values: Values) -> Callable[[Any], Any]:
            name = name_at(values)
            return lambda x: body({**values, name: x})

        return bind

    @compile.register(sp.Integral)
    @compile.register(sp.Sum)
    @compile.register(sp.Product)
    @compile.register(Root)
    def _bound(self, expr: sp.Expr) -> Compiled:
        method = {sp.Integral: self._integral, sp.Sum: self._sum, sp.Product: self._product, Root: self._root}
        body = self.compile(expr.function)
        for limit in expr.limits:
            if len(limit) != 3:
                raise InputError(f"The {expr.func.__name__} over {limit[0]} needs both of its limits.")
            body = self._over(method[expr.func], body, *limit)
        return body

    def _over(self, method: Callable[..., Any], body: Compiled, x: sp.Expr, low: sp.Expr, high: sp.Expr) -> Compiled:
        function, ends = self._function_of(body, x), [self.compile(low), self.compile(high)]
        if method == self._integral:
            ends += map(self.given, self.points.get(str(x), ()))
        return lambda values: method(function(values), *[end(values) for end in ends])

    def _integral(self, f: Callable[[Any], Any], low: Any, high: Any, *points: Any) -> Any:
        inside = sorted({point for point in points if min(low, high) < point < max(low, high)}, reverse=low > high)
        edges = [low, *inside, high]
        # quad's tolerance is absolute, so the integrand is first scaled by a rough value of the integral.
        size = abs(self.context.quad(f, edges, maxdegree=2))
        scale = size if size and self.context.isfinite(size) else 1
        return scale * self.context.quad(lambda x: f(x) / scale, edges)

    def _sum(self, f: Callable[[Any], Any], low: Any, high: Any) -> Any:
        if self.context.isinf(high - low):
            return self.context.nsum(f, [low, high])
        if high < low - 1:  # SymPy's convention for reversed limits.
            return -self._sum(f, high + 1, low - 1)
        return self.context.fsum(f(low + step) for step in range(self._integer(high - low) + 1))

    def _product(self, f: Callable[[Any], Any], low: Any, high: Any) -> Any:
        if self.context.isinf(high - low):
            return self.context.nprod(f, [low, high])
        if high < low - 1:
            return 1 / self._product(f, high + 1, low - 1)
        return self.context.fprod(f(low + step) for step in range(self._integer(high - low) + 1))

    def _root(self, f: Callable[[Any], Any], low: Any, high: Any) -> Any:
        """Bisection: slow, but it cannot leave the bracket or mistake a flat stretch for a root."""
        low, high = self._bracket(f, low, high)
        sign_at_low = self.context.sign(f(low))
        for _ in range(self.context.prec + 2 * BRACKET_DOUBLINGS):
            middle = (low + high) / 2
            if not sign_at_low or middle in (low, high):
                break
            low, high = (middle, high) if self.context.sign(f(middle)) == sign_at_low else (low, middle)
        return low

    def _bracket(self, f: Callable[[Any], Any], low: Any, high: Any) -> tuple[Any, Any]:
        """Two finite points at which f differs in sign. They approach the ends, where f may have no value."""
        centre = next(x for x in ((low + high) / 2, low + 1, high - 1, self.context.zero) if self.context.isfinite(x))
        sides = [self._towards(centre, end) for end in (low, high)]
        for pairs in zip(*map(pairwise, sides), strict=True):
            for a, b in pairs:
                if f(a) * f(b) <= 0:
                    return a, b
        raise Undefined("the function does not change sign between the limits of the Root")

    def _towards(self, start: Any, end: Any) -> list[Any]:
        steps = [2**doublings for doublings in range(BRACKET_DOUBLINGS)]
        if self.context.isinf(end):
            return [start + self.context.sign(end) * (step - 1) for step in [*steps, 2 * steps[-1]]]
        return [*(end + (start - end) / step for step in steps), end]

    @compile.register(sp.Limit)
    def _limit(self, limit: sp.Limit) -> Compiled:
        body, x, target, side = limit.args
        function, point = self._function_of(self.compile(body), x), self.compile(target)
        direction = -1 if str(side) == "-" else 1
        return lambda values: self._approached(function(values), point(values), direction)

    def _approached(self, f: Callable[[Any], Any], point: Any, direction: int) -> Any:
        if self.context.isinf(point):
            return self.context.limit(f, point)
        return self.context.limit(lambda n: f(point + direction / (2 * n)), self.context.inf)

    @compile.register(sp.Derivative)
    def _derivative(self, derivative: sp.Derivative) -> Compiled:
        body = self.compile(derivative.expr)
        for x, order in derivative.variable_count:
            body = self._differentiated(body, x, order)
        return body

    def _differentiated(self, body: Compiled, x: sp.Expr, order: sp.Expr) -> Compiled:
        function, point, times = self._function_of(body, x), self.compile(x), self.compile(order)
        return lambda values: self.context.diff(function(values), point(values), self._integer(times(values)))

    @compile.register(sp.Subs)
    def _substitution(self, subs: sp.Subs) -> Compiled:
        body = self.compile(subs.expr)
        pairs = [(self._name(x), self.compile(value)) for x, value in zip(subs.variables, subs.point, strict=True)]
        return lambda values: body(values | {name(values): value(values) for name, value in pairs})
