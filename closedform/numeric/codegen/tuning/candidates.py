"""Other ways to compute a node. A rule may offer one that is only right in places: each is measured before it is used.

A rule's docstring is what `Kernel.explain` says of it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from closedform.numeric.codegen.arithmetic.remainders import (
    digamma_remainder,
    scaled_erfc,
    stirling,
    stirling_remainder,
)
from closedform.numeric.codegen.node import (
    ONE,
    PI,
    TWO,
    ZERO,
    Node,
    in_order,
    inputs_of,
    node,
    substituted,
    total,
    transformed,
)
from closedform.numeric.codegen.rewrites import factors, quotient, terms, without
from closedform.numeric.codegen.tuning import differences
from closedform.numeric.codegen.tuning.algebra import collected, over_one_denominator
from closedform.numeric.codegen.tuning.differences import Snap
from closedform.numeric.codegen.tuning.scaling import exponential, scaled
from closedform.numeric.codegen.tuning.series import series_of


@dataclass(frozen=True)
class Candidate:
    """`features` are quantities whose size or sign may tell where the form is the better one."""

    form: Node
    features: Sequence[Node] = ()
    final: bool = False  # Not to be rewritten further.
    grouped: bool = False  # A sum of two groups of terms, each to be rewritten by itself.


Found = Iterator[Candidate]

_COMPLEMENTS: dict[str, Callable[..., Node]] = {
    "erf": lambda x: node("sign", x) * (1 - node("erfc", abs(x))),
    "erfc": lambda x: 1 - node("erf", x),
    "normal_cdf": lambda x: 1 - node("normal_cdf", -x),
    "gamma_p": lambda a, x: 1 - node("gamma_q", a, x),
    "gamma_q": lambda a, x: 1 - node("gamma_p", a, x),
    "beta_i": lambda a, b, x: 1 - node("beta_i", b, a, 1 - x),
    "tanh": lambda x: node("sign", x) * (1 - 2 / (node("exp", 2 * abs(x)) + 1)),
    "atan": lambda x: node("sign", x) * PI / 2 - node("atan", 1 / x),
    "expm1": lambda x: node("exp", x) - 1,
    "log1p": lambda x: node("log", x) + node("log1p", 1 / x),
    "sinh": lambda x: (node("exp", x) - node("exp", -x)) / 2,
    "cosh": lambda x: (node("exp", x) + node("exp", -x)) / 2,
}
_ASYMPTOTICS: dict[str, Callable[..., Node]] = {
    "loggamma": lambda x: stirling(x) + stirling_remainder(x),
    "digamma": lambda x: node("log", x) - 1 / (2 * x) + digamma_remainder(x),
    "log_normal_cdf": lambda x: node("log", scaled_erfc(-x / node("sqrt", 2)) / 2) - x * x / 2,
}


def _spelled_out(value: Node, table: dict[str, Callable[..., Node]], snap: Snap) -> Found:
    """The sum with the table's functions replaced, in its terms' factors."""
    parts = [list(factors(term)) for term in terms(value)]
    if found := [base for part in parts for base, _ in part if base.op in table]:
        new = {
            base: transformed([table[base.op](*base.args)], lambda v: snap(v) if v.op == "sign" else v)[0]
            for base in found
        }
        form = total(quotient([(new.get(base, base), power) for base, power in part]) for part in parts)
        yield Candidate(collected(form), [base.args[-1] for base in found])


def collecting(value: Node, snap: Snap) -> Found:
    """Like terms are collected."""
    if value.op == "add":
        yield from (Candidate(form) for form in (snap(value), collected(value, expand=False), collected(value)))


def separate_groups(value: Node, snap: Snap) -> Found:
    """The terms that hold one variable are kept apart from the others, and each group is rewritten."""
    parts = terms(collected(value, expand=False)) if value.op == "add" else []
    constant, varying = [p for p in parts if not inputs_of(p)], [p for p in parts if inputs_of(p)]
    for x in inputs_of(value) if len(varying) > 3 else ():
        holding, others = ([p for p in varying if (x in inputs_of(p)) == side] for side in (True, False))
        if len(holding) > 1 and len(others) > 1:
            # Where all the variables are 1, a group of a divergence vanishes, which shows its share of the constant.
            share = -snap(substituted(total(holding), dict.fromkeys(inputs_of(value), ONE)))
            if share.op == "number":
                yield Candidate(total([*holding, share]) + total([*others, total(constant) - share]), grouped=True)


def common_denominator(value: Node, snap: Snap) -> Found:
    """Fractions are put over one denominator."""
    if value.op == "add" and (form := over_one_denominator(value)):
        yield Candidate(form)


def conjugate(value: Node, snap: Snap) -> Found:
    """√a - b is (a - b²)/(√a + b)."""
    parts = terms(value) if value.op == "add" else []
    for part in parts:
        if any(base.op == "sqrt" for base, _ in factors(part)):
            square = quotient([(base.args[0] if base.op == "sqrt" else base * base, n) for base, n in factors(part)])
            rest = without(parts, part)
            rest_square = quotient(
                [(base.args[0] if base.op == "sqrt" else base * base, n) for base, n in factors(rest)]
            )
            yield Candidate(collected(square - rest_square) / (part - rest), [rest, part])


def difference_of_squares(value: Node, snap: Snap) -> Found:
    """a² - b² is (a - b)(a + b)."""
    parts = sorted(terms(value), key=lambda part: part.op == "neg" or part is -ONE)
    if len(parts) == 2 and all(
        part is ONE or (part.op == "pow" and part.args[1] is TWO) for part in (parts[0], -parts[1])
    ):
        a, b = (part.args[0] if part.args else part for part in (parts[0], -parts[1]))
        yield Candidate((a - b) * (a + b))


def scaled_squares(value: Node, snap: Snap) -> Found:
    """Under a root, squares are divided by the largest."""
    parts = terms(value.args[0]) if value.op == "sqrt" else []
    if bases := [abs(part.args[0]) for part in parts if part.op == "pow" and part.args[1] is TWO]:
        largest = reduce(lambda a, b: node("max", a, b), bases)
        small = [
            (p.args[0] / largest) ** 2 if p.op == "pow" and p.args[1] is TWO else p / largest / largest for p in parts
        ]
        yield Candidate(largest * node("sqrt", total(small)), [largest], final=True)


def exact_difference(value: Node, snap: Snap) -> Found:
    """Terms that cancel are expanded about a nearby point, with exact remainders."""
    for start in differences.base_points(value) if value.op == "add" else ():
        for form, sizes in differences.expansions(value, start, snap):
            yield Candidate(form, sizes)


def log_of_nearly_one(value: Node, snap: Snap) -> Found:
    """log(a) is log1p(a - 1), and log1p(a) is log(1 + a), with the sum rewritten."""
    if value.op == "log":
        (x,) = value.args
        above, below = x.args if x.op == "div" else (x, ONE)
        yield Candidate(node("log1p", collected(above - below, expand=False) / below), [x])
        yield Candidate(total(node("log", abs(base)) * power for base, power in factors(x)), [x])
    if value.op == "log1p":
        yield Candidate(node("log", collected(value.args[0] + 1, expand=False)), value.args)


def joined_logs(value: Node, snap: Snap) -> Found:
    """Logarithms with opposite multiples are joined."""
    if value.op == "add":
        parts = [list(factors(term)) for term in terms(value)]
        logs = {base: None for part in parts for base, power in part if base.op == "log" and power == 1}
        for pivot in list(logs)[:3] if len(logs) > 1 else ():
            new = {log: pivot + node("log", log.args[0] / pivot.args[0]) for log in logs if log is not pivot}
            form = collected(total(quotient([(new.get(base, base), n) for base, n in part]) for part in parts))
            if pivot not in in_order([form]) or len(terms(form)) < len(terms(collected(value))):
                yield Candidate(form)


def asymptotic_form(value: Node, snap: Snap) -> Found:
    """Log-gamma, digamma and normal tails are split into leading terms, which cancel exactly, and a remainder."""
    yield from _spelled_out(value, _ASYMPTOTICS, snap) if value.op == "add" else ()


def complement(value: Node, snap: Snap) -> Found:
    """A function that is close to its limit is written as the limit less its complement."""
    yield from _spelled_out(value, _COMPLEMENTS, snap) if value.op == "add" else ()


def factored_exponential(value: Node, snap: Snap) -> Found:
    """Exponential growth or decay is factored out, and cancelled in the exponent."""
    logarithm = value.op in ("log", "log1p")
    scale, rest = scaled((value.args[0] + int(value.op == "log1p")) if logarithm else value)
    if scale is not ZERO and (logarithm or value.op in ("mul", "div", "sqrt", "add", "pow")):
        features, scale = (
            [part.args[0] for part in in_order([value]) if part.op in _GROWING],
            snap(collected(scale, False)),
        )
        yield Candidate(scale + snap(node("log", rest)) if logarithm else rest * exponential(scale), features)


def power_series(value: Node, snap: Snap) -> Found:
    """A power series takes over close to its centre."""
    for form, size in series_of(value) if value.op not in ("neg", "where", "call") else ():
        yield Candidate(form, [size], final=True)


_GROWING = ("exp", "expm1", "sinh", "cosh", "erfc", "normal_cdf", "gamma", "rgamma")
RULES: tuple[Callable[[Node, Snap], Found], ...] = (
    collecting,
    separate_groups,
    difference_of_squares,
    conjugate,
    scaled_squares,
    common_denominator,
    log_of_nearly_one,
    factored_exponential,
    complement,
    exact_difference,
    joined_logs,
    asymptotic_form,
    power_series,
)
