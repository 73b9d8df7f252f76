"""Rules that keep a formula's value and spare its digits: log1p, expm1, conjugates and log space.

A rule takes a node whose operands are already rewritten, and gives a better one or None.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import permutations

from closedform.numeric.codegen.node import ONE, ZERO, Node, equal, inputs_of, node, product, total, transformed, where

Factor = tuple[Node, int]  # With the power 1 or -1.
Rule = Callable[[Node, "Signs"], Node | None]

RULES: dict[Rule, tuple[str, tuple[str, ...]]] = {}
_NEVER_NEGATIVE = ("exp", "sqrt", "Abs", "cosh", "erfc", "normal_cdf", "size", "constant")
_KEEP_SIGN = ("add", "mul", "div", "sum", "product", "gamma", "rgamma", "min", "max", "log1p", "expm1")
_TAILS: dict[str, Callable[..., Node]] = {
    "erf": lambda x: node("erfc", x),
    "normal_cdf": lambda x: node("normal_cdf", -x),
    "t_cdf": lambda x, df: node("t_cdf", -x, df),
    "gamma_p": lambda a, x: node("gamma_q", a, x),
    "gamma_q": lambda a, x: node("gamma_p", a, x),
}


class Signs:
    """What is plainly not negative, given comparisons that hold on the whole domain."""

    def __init__(self, comparisons: Sequence[Node]) -> None:
        pairs = [each.args for each in comparisons if each.op in ("lt", "le")]
        self.known = [_affine(high - low) for low, high in pairs]
        self.known += [_affine(high) for low, high in pairs if self.nonnegative(low)]
        self.strict = [_affine(each.args[1] - each.args[0]) for each in comparisons if each.op == "lt"]
        self.strict += [_affine(high) for low, high in pairs if self.positive(low)]

    def positive(self, value: Node) -> bool:
        if value.op == "number":
            return bool(value.data > 0)
        if value.op == "add" and any(map(self.positive, value.args)) and all(map(self.nonnegative, value.args)):
            return True
        if value.op in ("mul", "div", "sqrt"):
            return all(map(self.positive, value.args))
        rest, constant = _affine(value)
        return value.op in ("exp", "constant") or any(rest == other and constant >= c for other, c in self.strict)

    def nonnegative(self, value: Node) -> bool:
        if value.op == "number":
            return bool(value.data >= 0)
        rest, constant = _affine(value)
        if value.op in _NEVER_NEGATIVE or any(rest == other and constant >= least for other, least in self.known):
            return True
        if value.op == "pow":
            return self.nonnegative(value.args[0]) or (value.args[1].op == "number" and value.args[1].data % 2 == 0)
        if value.op == "range":
            return self.nonnegative(value.args[0])
        return value.op in _KEEP_SIGN and all(map(self.nonnegative, value.args))


def _affine(value: Node) -> tuple[Counter[object], Fraction | float]:
    """The terms that vary, and the constant. A condition on x[i] holds whatever the index."""
    parts = terms(value)
    varying = [part for part in parts if part.op != "number"]
    alone = len(varying) == 1 and varying[0].op == "entries" and varying[0].data[0]
    return Counter([alone] if alone else varying), sum(part.data for part in parts if part.op == "number")


def terms(value: Node) -> list[Node]:
    found, pending = [], [(value, False)]
    while pending:
        term, negated = pending.pop()
        if term.op in ("add", "neg"):
            pending += [(arg, negated != (term.op == "neg")) for arg in reversed(term.args)]
        else:
            found.append(-term if negated else term)
    return found


def factors(value: Node, power: int = 1) -> Iterator[Factor]:
    if value.op in ("mul", "div"):
        yield from factors(value.args[0], power)
        yield from factors(value.args[1], power if value.op == "mul" else -power)
    elif value.op == "neg":
        yield -ONE, 1
        yield from factors(value.args[0], power)
    else:
        yield value, power


def quotient(parts: Sequence[Factor]) -> Node:
    return product(part for part, power in parts if power > 0) / product(part for part, power in parts if power < 0)


def without(parts: list[Node], *unwanted: Node) -> Node:
    rest = list(parts)
    for part in unwanted:
        rest.remove(part)
    return total(rest)


def rule(example: str, *where: str) -> Callable[[Rule], Rule]:
    """Lists a rule, after those above it. The tests check on the example that it applies, and is an identity."""

    def listed(function: Rule) -> Rule:
        RULES[function] = example, where
        return function

    return listed


def _log(value: Node, signs: Signs) -> Node:
    plain = node("log", value)
    return log_of_product(plain, signs) or log_near_one(plain, signs) or plain


def _logarithm(value: Node, signs: Signs) -> Node | None:
    """The logarithm of a factor that overflows or underflows long before its logarithm does."""
    if value.op == "exp":
        return value.args[0]
    if value.op == "normal_cdf":
        return node("log_normal_cdf", *value.args)
    if value.op == "erfc":
        return node("log_normal_cdf", -value.args[0] * node("sqrt", 2)) + node("log", 2)
    if value.op not in ("gamma", "rgamma", "pow", "product") or not signs.nonnegative(value.args[0]):
        return None
    if value.op == "product":
        return node("sum", _log(value.args[0], signs), data=value.data)
    if value.op == "pow":
        return _log_of_power(value.args[0], value.args[1], signs)
    return node("loggamma", *value.args) * (1 if value.op == "gamma" else -1)


def _log_of_power(base: Node, exponent: Node, signs: Signs) -> Node | None:
    if exponent.op == "number":
        inner = _logarithm(base, signs)
        return inner and exponent * inner
    if signs.positive(base):
        return exponent * _log(base, signs)
    return exponent * where(equal(exponent, 0) & equal(base, 0), 0, _log(base, signs))  # 0**0 is 1.


def _split(value: Node, signs: Signs) -> tuple[list[Node], Node]:
    """The logarithms of the factors that can overflow, and the product of the others."""
    parts = [(part, power, _logarithm(part, signs)) for part, power in factors(value)]
    logs = [log * power for _, power, log in parts if log]
    return logs, quotient([(part, power) for part, power, log in parts if not log])


def without_zero_case(value: Node) -> Node:
    """Undoes `zero_log_zero`, whose test hides the product from other rules. The result is nan at 0."""
    if value.op != "where" or value.args[1] is not ZERO or value.args[2].op != "mul":
        return value
    x, log = value.args[2].args
    return value.args[2] if value.args[0] is equal(x, 0) and _vanishes_slowly(x, log) else value


def _vanishes_slowly(x: Node, log: Node) -> bool:
    if log.op == "log1p":
        return _affine(x) == _affine(log.args[0] + ONE)
    inside = [part for part, _ in factors(log.args[0])] if log.op == "log" else []
    return x in inside and all(part is x or {*inputs_of(part)}.isdisjoint(inputs_of(x)) for part in inside)


@rule("Piecewise((x, x > -1), (y, True))", "x >= 0")
def settled_choice(value: Node, signs: Signs) -> Node | None:
    """A case such as "if n > -1" is the only one when n is known not to be negative."""
    if value.op != "where" or value.args[0].op != "lt":
        return None
    low, high = value.args[0].args
    return value.args[1] if low.op == "number" and low.data < 0 and signs.nonnegative(high) else None


@rule("y*x*log(x/y) + (1 - x)*log(1 - x)", "0 <= x <= 1", "y > 0")
def zero_log_zero(value: Node, signs: Signs) -> Node | None:
    """x·log(x) and x·log(x/y) are 0 at x = 0."""
    parts = list(factors(value)) if value.op == "mul" else []
    for (x, power), (log, log_power) in permutations(parts, 2):
        if power == log_power == 1 and x.op != "number" and _vanishes_slowly(x, log):
            parts.remove((x, 1))
            parts.remove((log, 1))
            return quotient([*parts, (where(equal(x, 0), 0, x * log), 1)])
    return None


@rule("lowergamma(x, y)/gamma(x)", "x > 0", "y > 0")
def cancelled_gamma(value: Node, signs: Signs) -> Node | None:
    """Γ(a)/Γ(a) is 1 for a > 0, which leaves an incomplete gamma function in its regularised form."""
    parts = list(factors(value))
    for part, power in parts:
        if part.op == "gamma" and (part, -power) in parts and signs.nonnegative(part.args[0]):
            parts.remove((part, power))
            parts.remove((part, -power))
            return quotient(parts)
    return None


@rule("log(y*exp(x)*x**y*erfc(y)/(gamma(x)*normal_cdf(y)))", "x > 0", "y > 0")
def log_of_product(value: Node, signs: Signs) -> Node | None:
    """log(a·exp(x)·Γ(y)·b**z) is log(a) + x + logΓ(y) + z·log(b)."""
    if value.op != "log":
        return None
    logs, rest = _split(value.args[0], signs)
    return total(logs) + _log(rest, signs) if logs else None


@rule("log(1 + x**2) + log(1 + exp(y))")
def log_near_one(value: Node, signs: Signs) -> Node | None:
    """log(1 + x) is log1p(x)."""
    if value.op != "log":
        return None
    inside = value.args[0]
    if inside.op == "where":
        return where(inside.args[0], *(_log(branch, signs) for branch in inside.args[1:]))
    if ONE not in (parts := terms(inside)):
        return None
    rest = without(parts, ONE)
    if rest.op == "exp":
        return node("max", rest.args[0], ZERO) + node("log1p", node("exp", -abs(rest.args[0])))
    return ZERO if rest is ZERO else node("log1p", rest)


@rule("x*y**x*exp(-x)/gamma(y)**2", "y > 0")
def product_in_log_space(value: Node, signs: Signs) -> Node | None:
    """Factors that can overflow each other, such as Γ(a)/Γ(b), are joined in one exponential."""
    if value.op not in ("mul", "div"):
        return None
    logs, rest = _split(value, signs)
    return rest * node("exp", total(logs)) if len(logs) > 1 else None


@rule("(1 + x)**y", "x > -1")
def power_near_one(value: Node, signs: Signs) -> Node | None:
    """(1 + x)**y is exp(y·log1p(x))."""
    if value.op != "pow" or value.args[0].op != "add" or ONE not in terms(value.args[0]):
        return None
    log = _logarithm(value, signs)
    return log and node("exp", log)


@rule("(exp(x) - 1)*(1 - y**x + x)", "y > 0")
def exp_minus_one(value: Node, signs: Signs) -> Node | None:
    """exp(x) - 1 is expm1(x), and b**x - 1 is expm1(x·log b)."""
    parts = terms(value) if value.op == "add" else []
    for part in parts:
        sign, size = (-ONE, part.args[0]) if part.op == "neg" else (ONE, part)
        if -sign in parts and size.op in ("exp", "pow") and (log := _logarithm(size, signs)):
            return sign * node("expm1", log) + without(parts, part, -sign)
    return None


@rule("(1 - erf(x))*(erf(y) + 1)*(normal_cdf(x) - 1)")
def upper_tail(value: Node, signs: Signs) -> Node | None:
    """One less a distribution function is its upper tail."""
    parts = terms(value) if value.op == "add" else []
    for part in parts:
        sign, size = (-ONE, part.args[0]) if part.op == "neg" else (ONE, part)
        if size.op == "erf" and sign in parts:
            return sign * node("erfc", -size.args[0]) + without(parts, part, sign)
        if size.op in _TAILS and -sign in parts:
            return -sign * _TAILS[size.op](*size.args) + without(parts, part, -sign)
    return None


@rule("sqrt(x) - sqrt(y)", "x >= 0", "y >= 0")
def conjugate_roots(value: Node, signs: Signs) -> Node | None:
    """√a - √b is (a - b)/(√a + √b)."""
    if value.op != "add":
        return None
    first, second = sorted(value.args, key=lambda term: term.op == "neg")
    if first.op != "sqrt" or (-second).op != "sqrt":
        return None
    # Only a sum of two zeros is below the smallest normal number, and then the quotient should be 0.
    return (first.args[0] - (-second).args[0]) / node("max", first - second, Fraction(sys.float_info.min))


def rewritten(outputs: Sequence[Node], signs: Signs) -> tuple[list[Node], list[str]]:
    """The outputs, with the first rule that fits applied at each node, and what each rule that was used says."""
    used: dict[str, None] = {}

    def improved(value: Node) -> Node:
        for each in RULES:
            if better := each(value, signs):
                used[each.__doc__ or each.__name__] = None
                return better
        return value

    return transformed(outputs, improved), list(used)
