"""Putting a result into the form that a textbook would print."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations, product

import sympy as sp

from closedform.derive.cases import in_each_case
from closedform.derive.terms import StandIn, is_natural
from closedform.families.values import remembered

LARGEST_SHIFT = 12  # Of Γ(a + n), written as a product times Γ(a).
MOST_TERMS = 200  # A product that would give more is not multiplied out.


def tidy(expr: sp.Expr) -> sp.Expr:
    """Terms with the same transcendental factor are collected, and factored where that is shorter.

    >>> a, b = sp.symbols("a b", real=True)
    >>> tidy(a**2 - 2 * a * b + b**2 + sp.log(2))
    (a - b)**2 + log(2)
    """
    return in_each_case(_tidy_sum, expr)


@remembered
def _tidy_sum(expr: sp.Expr) -> sp.Expr:
    groups, cases = defaultdict(list), defaultdict(list)
    for term in _multiplied(expr):
        split, whole = sp.sift(sp.Mul.make_args(term), lambda factor: isinstance(factor, sp.Piecewise), binary=True)
        cases[sp.Mul(*split)].append(sp.Mul(*whole))
    for term in (part for whole in cases.pop(sp.S.One, []) for part in _multiplied(_reduced(whole))):
        rational, rest = sp.sift(sp.Mul.make_args(term), _is_rational, binary=True)
        # Locations are kept apart from scales, so that a squared difference of means survives.
        located = not rest and any(not symbol.is_positive for symbol in sp.Mul(*rational).free_symbols)
        groups[sp.Mul(*rest), located].append(sp.Mul(*rational))
    collected = [(_shortest(sp.Add(*terms)), rest) for (rest, _), terms in groups.items()]
    branching = (
        sp.Mul(*map(tidy, sp.Mul.make_args(split))) * shortest_product(sp.Add(*w)) for split, w in cases.items()
    )
    return _waves_merged(_logs_merged(collected)) + sp.Add(*branching)


def _multiplied(expr: sp.Expr) -> list[sp.Expr]:
    """The terms after multiplying out, except in denominators and inside functions."""
    if expr.is_Add:
        return [part for term in expr.args for part in _multiplied(term)]
    if expr.is_Pow and expr.base.is_Add and is_natural(expr.exp) and len(expr.base.args) ** expr.exp <= MOST_TERMS:
        factors = [_multiplied(expr.base)] * int(expr.exp)
    else:
        factors = [_multiplied(factor) for factor in expr.args] if expr.is_Mul else [[expr]]
    return [sp.Mul(*parts) for parts in product(*factors)] if sp.prod(map(len, factors)) <= MOST_TERMS else [expr]


@remembered
def _reduced(term: sp.Expr) -> sp.Expr:
    """One product, with its like factors merged and its functions in their simplest form."""
    exponents: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for factor in sp.Mul.make_args(_gammas_paired(sp.Mul(*map(_simpler, sp.Mul.make_args(term))))):
        base, exponent = factor.as_base_exp()
        for part, power in _split(base) if not exponent.is_Integer else [(base, 1)]:
            exponents[part] += power * exponent
    merged = {base: e if e.is_Atom else _shortest(sp.Add(*_multiplied(e))) for base, e in exponents.items()}
    return sp.Mul(*(base**exponent for base, exponent in merged.items()))


@remembered
def _simpler(factor: sp.Expr) -> sp.Expr:
    base, exponent = factor.as_base_exp()
    if isinstance(base, sp.log) and base.args[0].is_positive:
        return sp.Add(*(power * _log(part) for part, power in _split(base.args[0]))) ** exponent
    if isinstance(base, sp.gamma | sp.loggamma | sp.polygamma) and base.free_symbols:
        argument = _shortest(sp.Add(*_multiplied(base.args[-1])))
        return (_gamma(argument) if isinstance(base, sp.gamma) else base.func(*base.args[:-1], argument)) ** exponent
    return factor


def _gammas_paired(term: sp.Expr) -> sp.Expr:
    """Γ(z + n)/Γ(z) is a product."""
    gammas = [base for base in term.as_powers_dict() if isinstance(base, sp.gamma) and base.free_symbols]
    for upper, lower in permutations(gammas, 2):
        shift = sp.expand_mul(upper.args[0] - lower.args[0])
        if is_natural(shift) and shift <= LARGEST_SHIFT and lower.args[0].is_positive:
            return _gammas_paired(term.xreplace({upper: sp.rf(lower.args[0], shift) * lower}))
    return term


def _log(base: sp.Expr) -> sp.Expr:
    return sp.expand_log(sp.log(base)) if base.is_Rational else sp.log(base)


def _gamma(argument: sp.Expr) -> sp.Expr:
    """Γ(a + 1) becomes a Γ(a), and so cancels, unless a may be at a pole."""
    shift, base = sp.expand_mul(argument).as_coeff_Add()
    whole = sp.floor(shift)
    is_recurrence = abs(whole) <= LARGEST_SHIFT and base.is_positive and base.is_polynomial()
    return sp.rf(base + shift - whole, whole) * sp.gamma(base + shift - whole) if is_recurrence else sp.gamma(argument)


def _split(base: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """The positive factors of a base with their exponents, and the rest as one."""
    if base.is_Add and base.is_rational_function() and base.free_symbols:
        together = sp.factor_terms(sp.together(base))
        base = together if together.is_Mul else base
    elif base.is_Add and base.free_symbols:
        base = sp.Mul(*base.primitive(), evaluate=False) if base.primitive()[0] != 1 else base
    rest = sp.S.One
    for factor in sp.Mul.make_args(base):
        inner, power = factor.as_base_exp()
        if inner.is_positive and power.is_real:
            yield inner, power
        elif inner.is_Add and inner.is_negative and power.is_Integer:
            yield from ((part, power * exponent) for part, exponent in _split(-inner))
            rest *= sp.S.NegativeOne**power
        else:
            rest *= factor
    if sp.numer(rest) == 1 and sp.denom(rest) != 1:
        yield sp.expand_mul(1 / rest), sp.S.NegativeOne
    elif rest != 1:
        yield sp.expand_mul(rest) if sp.denom(rest) == 1 else rest, sp.S.One


@remembered
def _is_rational(factor: sp.Expr) -> bool:
    return bool(
        factor.is_Rational
        or (
            factor.free_symbols
            and not factor.has(sp.Function, sp.Integral, sp.Sum)
            and factor.is_rational_function()
            and _has_whole_powers(factor)
        )
    )


def _has_whole_powers(factor: sp.Expr) -> bool:
    return all(power.exp.is_Integer for power in factor.atoms(sp.Pow))


@remembered
def _shortest(expr: sp.Expr) -> sp.Expr:
    if not expr.has(sp.Add) or expr.is_number or not _is_rational(expr):
        return expr
    if not expr.is_Add:
        cleared = sp.Mul(*(sp.together(base) ** power for base, power in expr.as_powers_dict().items()))
        return sign_absorbed(min(sp.factor_terms(cleared), expr, key=sp.count_ops))
    denominators = {sp.denom(term) for term in expr.args}
    worth_factoring = len(expr.args) > 2 or any(not d.is_Atom for d in denominators)
    factored = sign_absorbed(sp.factor(expr) if worth_factoring else sp.factor_terms(expr))
    has_share = any(name.is_share for name in expr.atoms(StandIn))  # Then n (1 - p) wins a tie with n - n p.
    return min((factored, expr) if has_share else (expr, factored), key=sp.count_ops)


def sign_absorbed(product: sp.Expr) -> sp.Expr:
    """1/(1 - p), not -1/(p - 1)."""
    for factor in sp.Mul.make_args(product) if product.is_Mul and product.as_coeff_Mul()[0] < 0 else ():
        base, power = factor.as_base_exp()
        if base.is_Add and abs(power) == 1 and base.as_coeff_Add()[0] < 0:
            return -product / factor * (-base) ** power
    return product


def shortest_product(expr: sp.Expr) -> sp.Expr:
    """A tidy sum, with its common factors outside if that is shorter."""
    return in_each_case(lambda value: min(tidied := tidy(value), sp.factor_terms(tidied), key=sp.count_ops), expr)


def _logs_merged(terms: list[tuple[sp.Expr, sp.Expr]]) -> sp.Expr:
    """Logarithms of positive numbers that have the same weight, up to its sign, become one."""
    arguments: dict[sp.Expr, sp.Expr] = {}
    others = []
    for weight, factor in terms:
        if isinstance(factor, sp.log) and _is_positive(factor.args[0]) and weight != 0 and not factor.has(sp.gamma):
            opposite = sign_absorbed(-weight)
            inverted = opposite in arguments or (weight not in arguments and _looks_negative(weight))
            weight, argument = (opposite, 1 / factor.args[0]) if inverted else (weight, factor.args[0])
            arguments[weight] = arguments.get(weight, 1) * argument
        else:
            others.append(weight * factor)
    return sp.Add(
        *others,
        *(w * sp.log(a) if sp.numer(a) != 1 else -w * sp.log(1 / a) for w, a in arguments.items()),
    )


def _looks_negative(weight: sp.Expr) -> bool:
    shares = {name: sp.S.Half for name in weight.atoms(StandIn) if name.is_share}
    return weight.xreplace(shares).could_extract_minus_sign()


def _is_positive(value: sp.Expr) -> bool:
    return bool(value.is_positive or (isinstance(rest := 1 - value, StandIn) and rest.is_share))


def _waves_merged(expr: sp.Expr) -> sp.Expr:
    if not expr.has(sp.sin, sp.cos):
        return expr
    waves, rest = sp.sift(sp.Add.make_args(expr), lambda term: term.has(sp.sin, sp.cos), binary=True)
    masks = {f: sp.Dummy() for f in expr.atoms(sp.besseli, sp.Piecewise, sp.Integral, sp.Sum)}
    merged = sp.trigsimp(sp.Add(*waves).xreplace(masks)).xreplace({mask: f for f, mask in masks.items()})
    return sp.Add(*rest) + min(sp.Add(*waves), merged, key=sp.count_ops)


def logarithm(value: sp.Expr) -> sp.Expr:
    """The logarithm of a positive value as a sum. Its factors that are gamma functions must be positive too."""
    terms, rest = [], sp.S.One
    for factor in sp.Mul.make_args(value):
        base, exponent = factor.as_base_exp()
        if isinstance(base, sp.gamma):
            terms.append(exponent * sp.loggamma(*base.args))
        elif base.is_positive or not exponent.is_Integer:
            terms += [exponent * power * _log(part) for part, power in _split(base)]
        else:
            rest *= factor
    return sp.Add(
        *terms, *(power * _log(part) for part, power in _split(shortest_product(rest) if rest.is_Add else rest))
    )
