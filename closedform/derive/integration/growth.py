"""How fast a formula grows as t → ∞: its logarithm as a sum of scales, up to a bounded term."""

import math
from functools import reduce
from typing import NamedTuple

import sympy as sp

from closedform.derive.integration.span import NoRule
from closedform.derive.terms import ONE, added, polynomial, terms_of

T = sp.Dummy("t", positive=True)
_U = sp.Dummy("u", positive=True)
MAX_ORDER_OF_ZERO = 4


class Scale(NamedTuple):
    """exp(rate t) t^power (log t)^log (log log t)^loglog. The first field that differs says which grows faster."""

    rate: sp.Expr = sp.S.Zero
    power: sp.Expr = sp.S.Zero
    log: sp.Expr = sp.S.Zero
    loglog: sp.Expr = sp.S.Zero


Size = dict[Scale, sp.Expr]
LINEAR, LOG, LOGLOG = Scale(power=ONE), Scale(log=ONE), Scale(loglog=ONE)


def size(f: sp.Expr) -> Size:
    """log |f| up to a bounded term. Raises `NoRule` if that depends on the parameters in a way that is not linear.

    >>> size(T**3 * sp.exp(-2 * T) / (1 + T)) == {LOG: 2, LINEAR: -2}
    True
    """
    if not f.has(T) or f == T:
        return {LOG: ONE} if f == T else {}
    if f.is_Mul:
        return added(map(size, f.args))
    if f.is_Pow or isinstance(f, sp.exp):
        base, power = f.as_base_exp()
        return _unbounded(power * sp.log(base)) if not base.has(T) else _of_power(base, power)
    if (limit := limit_of(f)) is not None and is_nonzero(limit):
        return {}
    if limit == 0:
        return _of_zero(f)
    return _of_sum(f) if f.is_Add else _of_function(f)


def scaled(sizes: Size, factor: sp.Expr) -> Size:
    return {scale: factor * coefficient for scale, coefficient in sizes.items()}


def sign_of(value: sp.Expr) -> int | None:
    for form in (lambda: value, lambda: sp.factor(value)):
        if (known := form()).is_positive or known.is_negative or known.is_zero:
            return 0 if known.is_zero else 1 if known.is_positive else -1
    return None


def is_nonzero(value: sp.Expr) -> bool:
    return bool(value.is_nonzero or sign_of(value))


def _of_power(base: sp.Expr, power: sp.Expr) -> Size:
    if power.has(T):
        raise NoRule
    return scaled(size(base), power)


def limit_of(f: sp.Expr) -> sp.Expr | None:
    """The limit, where it is finite and found by continuity in 1/t."""
    if f.has(sp.Piecewise, sp.sign, sp.floor, sp.ceiling, sp.Integral, sp.Sum):
        return None
    value = f.xreplace({T: 1 / _U}).xreplace({_U: sp.S.Zero})
    undefined = value.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds)
    return None if undefined or any(power.base == 0 for power in value.atoms(sp.Pow)) else value


def _of_zero(f: sp.Expr) -> Size:
    """The order of a zero, from the first derivative in 1/t that does not vanish."""
    derivative = f
    for order in range(1, MAX_ORDER_OF_ZERO + 1):
        derivative = derivative.xreplace({T: 1 / _U}).diff(_U).xreplace({_U: 1 / T})
        if (value := limit_of(derivative)) is None:
            break
        if is_nonzero(value):
            return {LOG: sp.Integer(-order)}
        if value != 0:
            raise NoRule
    if f.is_Add:
        return _of_sum(f)
    raise NoRule


def _of_sum(f: sp.Expr) -> Size:
    """The size of the greatest terms, which must not cancel."""
    top, greatest = _greatest(f)
    signs = {sign_of(weight * statistic) for weight, statistic in greatest}
    if signs in ({1}, {-1}) or (len(greatest) == 1 and is_nonzero(greatest[0][0])):
        return top
    raise NoRule


def _greatest(f: sp.Expr) -> tuple[Size, list[tuple[sp.Expr, sp.Expr]]]:
    """The greatest size of a term, and the weights and statistics of the terms that have it."""
    terms = [(weight, statistic, _at_most(statistic)) for statistic, weight in terms_of(f, T).items()]
    if not terms:
        raise NoRule
    top = reduce(lambda a, b: a if _excess(a, b) >= 0 else b, (sizes for _, _, sizes in terms))
    greatest = [(weight, statistic) for weight, statistic, sizes in terms if _excess(sizes, top) == 0]
    for _, statistic in greatest:
        size(statistic)  # A bound is not enough for these.
    return top, greatest


def trend(f: sp.Expr) -> int:
    """1 if |f| grows without bound, -1 if it tends to 0, and 0 if neither. Raises `NoRule`."""
    return _excess(size(f), {})


def eventual_sign(f: sp.Expr) -> int:
    """The sign for all large t. Raises `NoRule` if that is not known.

    >>> eventual_sign((5 - T) ** 3 * sp.log(1 / T))
    1
    """
    if sign := sign_of(f) or ((limit := limit_of(f)) is not None and sign_of(limit)):
        return sign
    if f.is_Mul and f.has(T):
        return math.prod(map(eventual_sign, f.args))
    if f.is_Pow and f.exp.is_Integer:
        return eventual_sign(f.base) ** abs(int(f.exp))
    if isinstance(f, sp.log):
        return eventual_sign(f.args[0] - 1)
    signs = {eventual_sign(w) * eventual_sign(s) for w, s in _greatest(f)[1]} if f.is_Add and f.has(T) else set()
    return _known(signs.pop() if len(signs) == 1 else None)


def _at_most(product: sp.Expr) -> Size:
    """The size, or an upper bound on it if a factor has a limit that may be 0."""
    return added(_factor_at_most(factor) for factor in sp.Mul.make_args(product))


def _factor_at_most(factor: sp.Expr) -> Size:
    try:
        return size(factor)
    except NoRule:
        if limit_of(factor) is None:
            raise
        return {}


def _excess(first: Size, second: Size) -> int:
    difference = added([first, scaled(second, -ONE)])
    return _known(sign_of(difference[_leading(difference)])) if difference else 0


def _leading(sizes: Size) -> Scale:
    return reduce(lambda a, b: a if _order(a, b) >= 0 else b, sizes)


def _order(first: Scale, second: Scale) -> int:
    return next((sign for a, b in zip(first, second, strict=True) if (sign := _known(sign_of(a - b)))), 0)


def _known(sign: int | None) -> int:
    if sign is None:
        raise NoRule
    return sign


def _of_function(f: sp.Expr) -> Size:
    if isinstance(f, sp.Abs):
        return size(f.args[0])
    if isinstance(f, sp.gamma):
        return _of_gamma(f.args[0])
    if isinstance(f, sp.cosh | sp.sinh):
        return size(f.rewrite(sp.exp))
    if not isinstance(f, sp.log):
        raise NoRule
    if not (inner := size(f.args[0])) and _excess(small := size(f.args[0] - 1), {}) < 0:
        return small
    if not inner or not is_nonzero(inner[scale := _leading(inner)]) or scale.loglog != 0:
        raise NoRule
    return added([{LINEAR: scale.rate, LOG: scale.power, LOGLOG: scale.log}])


def _of_gamma(z: sp.Expr) -> Size:
    """By the pole at 0, or by Stirling's formula."""
    if limit_of(z) == 0:
        return scaled(size(z), -ONE)
    if not ((line := polynomial(z, T, 1)) and line[1].is_positive):
        raise NoRule
    shift, slope = line
    return added([{Scale(power=ONE, log=ONE): slope, LINEAR: slope * sp.log(slope) - slope, LOG: shift - sp.S.Half}])


def _unbounded(g: sp.Expr) -> Size:
    """g itself, up to a bounded term."""
    terms = terms_of(g.replace(sp.Abs, _eventually), T)
    return added(scaled(_unbounded_part(statistic), weight) for statistic, weight in terms.items())


def _eventually(argument: sp.Expr) -> sp.Expr:
    line = polynomial(argument, T, 1)
    return sign * argument if line and (sign := sign_of(line[1])) else sp.Abs(argument)


def _unbounded_part(statistic: sp.Expr) -> Size:
    if isinstance(statistic, sp.sin | sp.cos) or limit_of(statistic) is not None:
        return {}
    if isinstance(statistic, sp.log | sp.loggamma):
        return size(statistic.args[0] if isinstance(statistic, sp.log) else sp.gamma(statistic.args[0]))
    sizes = size(statistic)
    if _excess(sizes, {}) <= 0:
        return {}
    bases = {factor.as_base_exp()[0] for factor in sp.Mul.make_args(statistic)}
    exact = all(polynomial(wave.args[0], T, 1) for wave in statistic.atoms(sp.exp))
    if not (exact and bases <= {T, sp.E, sp.log(T)}):
        raise NoRule
    return {Scale(*(sizes.get(scale, sp.S.Zero) for scale in (LINEAR, LOG, LOGLOG))): ONE}
