"""A formula as a weighted sum of products in one variable, and the way between a product and its logarithm."""

from collections.abc import Iterable
from functools import reduce

import sympy as sp

from closedform.families.values import substituted

Terms = dict[sp.Expr, sp.Expr]  # The weight of each statistic. The constant term is the weight of 1.
ONE = sp.S.One


class StandIn(sp.Dummy):
    """A symbol for a parameter's `value`, which carries the assumptions that hold inside the parameter's domain."""

    value: sp.Expr
    is_share: bool  # Between 0 and 1, for which SymPy has no assumption.


def as_given(expr: sp.Expr) -> sp.Expr:
    """With the values in place of their stand-ins."""
    return substituted(expr, {name: name.value for name in expr.atoms(StandIn)})


def terms_of(f: sp.Expr, x: sp.Symbol) -> Terms:
    """Multiply out, and move all that is free of x into the weights. The insides of functions stay as they are.

    >>> x, s = sp.symbols("x s", positive=True)
    >>> terms_of((x - 1) ** 2 + sp.log(x / s), x)
    {1: 1 - log(s), x: -2, x**2: 1, log(x): 1}
    """
    if not f.has(x):
        return {ONE: f} if f != 0 else {}
    if f.is_Add:
        return added(terms_of(term, x) for term in f.args)
    if f.is_Mul:
        return reduce(_times, (terms_of(factor, x) for factor in f.args))
    if f.is_Pow and is_natural(f.exp) and f.base != x:
        return _raised(terms_of(f.base, x), int(f.exp))
    if f.is_Pow or isinstance(f, sp.exp):
        base, exponent = f.as_base_exp()
        return _power(base, exponent, x)
    if isinstance(f, sp.log):
        return _logarithm(f.args[0], x)
    return _wave(f, x) if isinstance(f, sp.sin | sp.cos) else {f: ONE}


def added(parts: Iterable[Terms]) -> Terms:
    total: Terms = {}
    for part in parts:
        for statistic, weight in part.items():
            total[statistic] = total.get(statistic, sp.S.Zero) + weight
    return {statistic: weight for statistic, weight in total.items() if sp.expand_mul(weight, deep=False) != 0}


def formula_of(terms: Terms) -> sp.Expr:
    return sp.Add(*(weight * statistic for statistic, weight in terms.items()))


def is_natural(number: sp.Expr) -> bool:
    return bool(number.is_Integer and number > 0)


def logarithms_in(product: sp.Expr) -> Terms:
    """The factors that are whole positive powers of logarithms, with those powers."""
    return {base: n for base, n in product.as_powers_dict().items() if isinstance(base, sp.log) and is_natural(sp.S(n))}


def polynomial(f: sp.Expr, x: sp.Symbol, degree: int) -> list[sp.Expr] | None:
    """The coefficients from the constant up, if f is a polynomial of exactly that degree."""
    terms, powers = terms_of(f, x), [x**power for power in range(degree + 1)]
    fits = powers[-1] in terms and terms.keys() <= set(powers)
    return [terms.get(power, sp.S.Zero) for power in powers] if fits else None


def _times(left: Terms, right: Terms) -> Terms:
    return added({a * b: v * w} for a, v in left.items() for b, w in right.items())


def _raised(terms: Terms, power: int) -> Terms:
    if len(terms) == 1:
        return {statistic**power: weight**power for statistic, weight in terms.items()}
    return reduce(_times, [terms] * power)


def _power(base: sp.Expr, exponent: sp.Expr, x: sp.Symbol) -> Terms:
    if not base.has(x):
        parts = terms_of(exponent, x)
        constant = base ** parts.pop(ONE, sp.S.Zero)
        factors = map(_exp_of_term, parts, parts.values()) if base is sp.E else [base ** formula_of(parts)]
        return {sp.Mul(*factors): constant}
    factors = [b ** (e * exponent) for b, e in _positive_factors(base)]
    weight, statistic = sp.Mul(*factors).as_independent(x, as_Add=False)
    return {statistic: weight}


def _positive_factors(base: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    """Bases and exponents over which a power or logarithm may be distributed. Factors of unknown sign stay one."""
    pairs = [factor.as_base_exp() for factor in sp.Mul.make_args(base)]
    free, tied = sp.sift(pairs, lambda pair: bool(pair[0].is_positive and pair[1].is_real), binary=True)
    return [*free, (sp.Mul(*(b**e for b, e in tied)), ONE)] if tied else free


def _logarithm(argument: sp.Expr, x: sp.Symbol) -> Terms:
    def of_base(base: sp.Expr) -> Terms:
        return {sp.log(base): ONE} if base.has(x) else {ONE: sp.log(base)}

    return added(_times(terms_of(exponent, x), of_base(base)) for base, exponent in _positive_factors(argument))


def _wave(f: sp.Expr, x: sp.Symbol) -> Terms:
    """By the addition theorem, so that no phase is left inside."""
    parts = terms_of(f.args[0], x)
    phase, angle = parts.pop(ONE, sp.S.Zero), formula_of(parts)
    if phase == 0:
        return {f: ONE}
    slope = sp.cos(phase) if isinstance(f, sp.sin) else -sp.sin(phase)
    return terms_of(f.func(phase) * sp.cos(angle) + slope * sp.sin(angle), x)


def _exp_of_term(statistic: sp.Expr, weight: sp.Expr) -> sp.Expr:
    if isinstance(statistic, sp.log):
        return statistic.args[0] ** weight
    return sp.gamma(*statistic.args) ** weight if isinstance(statistic, sp.loggamma) else sp.exp(weight * statistic)


def product_of(logarithm: Terms) -> sp.Expr:
    """The exponential of a sum of statistics, with logarithms turned into powers."""
    return sp.Mul(*map(_exp_of_term, logarithm, logarithm.values()))


def exponential(logarithm: sp.Expr) -> sp.Expr:
    """exp(logarithm), with each multiple of a logarithm turned into a power.

    >>> a, b = sp.symbols("a b")
    >>> exponential(a * sp.log(b) - sp.loggamma(a) + b)
    b**a*exp(b)/gamma(a)
    """
    parts = []
    for term in sp.Add.make_args(logarithm):
        logs = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log | sp.loggamma)]
        parts.append({logs[0]: term / logs[0]} if len(logs) == 1 else {ONE: term})
    return product_of(added(parts))


def as_gammas(f: sp.Expr) -> sp.Expr:
    """Factorials, binomial coefficients and beta functions in terms of Γ."""
    if not f.has(sp.binomial, sp.factorial, sp.beta):
        return f
    f = f.replace(sp.binomial, lambda n, k: sp.gamma(n + 1) / (sp.gamma(k + 1) * sp.gamma(n - k + 1)))
    return f.replace(sp.factorial, lambda n: sp.gamma(n + 1)).replace(sp.beta, beta_function)


def beta_function(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b)
