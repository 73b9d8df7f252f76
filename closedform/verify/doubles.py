"""A formula's values at many points that are doubles, with the limit where a point is removable. For workers."""

import math
import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice, product
from random import Random

import sympy as sp
from flint import acb, arb
from sympy.functions.elementary.piecewise import ExprCondPair

from closedform.formula import balls, special, tree
from closedform.formula.balls import NAN, Ball
from closedform.formula.build import replaced, unevaluated
from closedform.formula.errors import InputError, NoValue, Undecided
from closedform.formula.evaluate import Evaluator
from closedform.formula.lowering import lower
from closedform.formula.reading import read
from closedform.formula.worker import seconds_left
from closedform.verify.calculus import enclose

Row = Sequence[float]

DIGITS, ACCURATE_BITS = 18, 60  # Enough to round to the nearest double, or its neighbour.
NEGLIGIBLE_BITS = -1022 - ACCURATE_BITS
QUICK_BITS = (192, 512, 1536)  # The last one shows that an exact zero is below every double.
# A limit is read off at the last two of these distances from the point, both far below the spacing of any doubles.
DISTANCE_BITS = (100, 1300, 2600)
LIMIT_BITS = (2800, 8000, 24000)
MOST_PATHS = 12

_TAILS = {
    (sp.erf, 1): "s - s*erfc(s*z)",
    (sp.erfc, 1): "1 - s + s*erfc(s*z)",
    (special.normal_cdf, 1): "(1 + s)/2 - s*normal_cdf(-s*z)",
    (sp.tanh, 1): "s - 2*s/(exp(2*s*z) + 1)",
    (sp.lowergamma, 2): "gamma(a) - uppergamma(a, z)",
}


def nearest_doubles(problem: bytes, rows: Sequence[Row]) -> list[float | None]:
    """Values for the leading rows, as many as fit in half the time. `problem` pickles the arguments of `PointValues`.

    A value is nan where there is no real one, and None where it cannot be settled.
    """
    values, reserve = _prepared(problem), seconds_left() / 2
    found = []
    for row in rows:
        ball = values.at(row)
        found.append(None if ball is None else float(ball))
        if seconds_left() < reserve:
            break
    return found


def allowed_rows(problem: bytes, rows: Sequence[Row], count: int) -> list[int]:
    """The positions of the first `count` rows that satisfy the relations."""
    allows = _prepared(problem).allows
    return list(islice((place for place, row in enumerate(rows) if allows(list(map(arb, row)), QUICK_BITS[0])), count))


@lru_cache(maxsize=64)
def _prepared(problem: bytes) -> "PointValues":
    return PointValues(*pickle.loads(problem))


class PointValues:
    """Real values of a formula in `names`, with whole numbers for those in `fixed`.

    Limits are taken from the sides on which `relations` hold.
    """

    def __init__(
        self, formula: sp.Basic, fixed: Mapping[str, int], relations: Sequence[sp.Basic], names: Sequence[str]
    ) -> None:
        self.formula, self.names = formula, tuple(names)
        self._fixed = {name: sp.Integer(value) for name, value in fixed.items()}
        self._evaluator, self._relations = Evaluator(QUICK_BITS[0]), relations
        entries = {name: sp.Symbol(name) for name in names if name.endswith("]")}
        self._at = self._fixed | entries
        self._node = _closed_tree(formula, self._at)
        self._used = [self._node is None or name in self._node.free for name in names]

    def at(self, row: Row) -> arb | None:
        """A ball with 18 digits, or below every double. It may be infinite or nan, and is None if unsettled."""
        if not all(map(math.isfinite, row)):
            row = [x if used else 1.0 for x, used in zip(row, self._used, strict=True)]
            if not all(map(math.isfinite, row)):
                return NAN if any(map(math.isnan, row)) else self._careful(row)
        quick = self._sharp(point := list(map(arb, row)), QUICK_BITS, self._node)
        for form in self._tail_forms if quick is None else ():
            if (quick := self._sharp(point, QUICK_BITS, form)) is not None:
                break
        return self._careful(row) if quick is None else quick

    @cached_property
    def _tail_forms(self) -> list[tree.Node | None]:
        """1 - Φ(1000) cancels beyond any precision, but not once Φ is written by its tail and the 1s are collected."""
        forms = (_closed_tree(_by_tails(self.formula, side), self._at) for side in (1, -1))
        return [form for form in forms if form is not self._node]

    def _sharp(self, point: Sequence[arb], precisions: Sequence[int], form: tree.Node | None) -> arb | None:
        if form is None:
            return None
        for bits in precisions:
            try:
                function = self._evaluator.at_bits(bits).function(form, self.names)
            except NoValue:
                return None
            with balls.precision(bits):
                value = function(*point)
                if (settled := _settled(value if value.is_finite() else function(*map(acb, point)))) is not None:
                    return settled
        return None

    def _careful(self, row: Row) -> arb | None:
        at = self._fixed | dict(zip(self.names, map(_exact, row), strict=True))
        try:
            return _settled(enclose(self.formula, at, DIGITS + 1, arb(2) ** NEGLIGIBLE_BITS).ball, lenient=True)
        except Undecided:
            return None if all(map(math.isfinite, row)) else self._limit(row)
        except NoValue as failure:
            if failure.sign:
                return failure.sign * balls.INF
            return self._limit(row) if self._node and "no case" not in failure.reason else NAN

    def _limit(self, row: Row) -> arb | None:
        """The value on which all approaches within the domain agree."""
        limit = NAN
        for path in _paths(len(row)):
            if (found := self._along(row, path)) is None:
                return None
            if not (found.is_nan() or limit.is_nan()) and _common(limit, found) is None:
                return NAN
            limit = limit if found.is_nan() else found
        return limit

    def _along(self, row: Row, path: Sequence[tuple[float, int]]) -> arb | None:
        """nan for a path outside the domain, which a glance at low precision can show."""
        close, near, nearer = (_moved(row, path, bits) for bits in DISTANCE_BITS)
        glance = self._sharp(close, QUICK_BITS[1:2], self._node) if self.allows(near, LIMIT_BITS[1]) else NAN
        if glance is not None and glance.is_nan():
            return NAN
        return _common(*(self._sharp(point, LIMIT_BITS, self._node) for point in (near, nearer)))

    def allows(self, point: Sequence[arb], bits: int) -> bool:
        """False if one of the relations is seen to fail."""
        with balls.precision(bits):
            tests = (self._evaluator.at_bits(bits).function(test, self.names) for test in self._indicators)
            return not any(test(*point).is_zero() for test in tests)

    @cached_property
    def _indicators(self) -> list[tree.Node]:
        """Trees that are 1 where an inequality holds and 0 elsewhere. Doubles seldom meet an equation."""
        cases = [(ExprCondPair(1, r), ExprCondPair(0, True)) for r in self._relations if not isinstance(r, sp.Eq)]
        tests = (_closed_tree(unevaluated(sp.Piecewise, each), self._at) for each in cases)
        return [test for test in tests if test and test.free <= set(self.names)]


def _by_tails(expr: sp.Basic, side: int) -> sp.Basic:
    """Each function that tends to a constant as `side` times x in f(±x) grows, as that constant and a small rest."""
    if not expr.args or isinstance(expr, sp.Indexed):
        return expr
    args = [_by_tails(arg, side) for arg in expr.args]
    near_one = expr.func is sp.log and (z := _closed_tree(args[0], {})) and z.op is tree.Op.ADD and z.data == 1
    if (form := "log1p(z - 1)" if near_one and len(args) == 1 else _TAILS.get((expr.func, len(args)))) is None:
        return unevaluated(expr.func, args)
    side *= -1 if any(factor.is_Number and factor < 0 for factor in sp.Mul.make_args(args[-1])) else 1
    return replaced(read(form), {sp.Symbol("s"): sp.Integer(side), sp.Symbol("a"): args[0], sp.Symbol("z"): args[-1]})


def _exact(x: float) -> sp.Expr:
    return sp.Rational(x) if math.isfinite(x) else sp.Float(x)


def _closed_tree(formula: sp.Basic, at: Mapping[str, sp.Expr]) -> tree.Node | None:
    with suppress(InputError, NoValue):
        node = lower(formula, at)
        return None if any(part.op in tree.BINDERS for part in tree.subtrees(node)) else node
    return None


def _settled(value: Ball, lenient: bool = False) -> arb | None:
    """The real ball, if it is sharp. An imaginary part that may be zero counts as zero only if `lenient`."""
    if not value.is_finite():
        return None
    if type(value) is acb:
        if not value.imag.contains(0):
            return NAN
        if not (value.imag.is_zero() or lenient):
            return None
        value = value.real
    if value.rel_accuracy_bits() >= ACCURATE_BITS:
        return value
    if value.rad() <= arb(2) ** NEGLIGIBLE_BITS:
        return arb(0) if value.contains(0) else value
    return None


def _paths(size: int) -> Iterator[list[tuple[float, int]]]:
    """A slope and a power for each coordinate: straight lines into the orthants, and some parabolas."""
    rng = Random(0)
    orthants = list(product((1, -1), repeat=size)) if size < 4 else [(1,) * size, (-1,) * size]
    orthants += [tuple(rng.choice((1, -1)) for _ in range(size)) for _ in range(MOST_PATHS if size >= 4 else 0)]
    for signs in orthants:
        yield [(sign * rng.uniform(1, 2), 1) for sign in signs]
    for bent in range(size if 1 < size < 4 else 0):
        yield [(rng.uniform(1, 2), 1 + (place == bent)) for place in range(size)]


def _moved(row: Row, path: Sequence[tuple[float, int]], bits: int) -> list[arb]:
    with balls.precision(LIMIT_BITS[1]):
        steps = [slope * arb(2) ** (-bits * power) for slope, power in path]
        pairs = zip(row, steps, strict=True)
        return [x + step if math.isfinite(x) else (math.copysign(1, x) / abs(step)).mid() for x, step in pairs]


def _common(first: arb | None, second: arb | None) -> arb | None:
    """The second, if both round to nearly the same double."""
    if first is None or second is None:
        return None
    a, b = float(first), float(second)
    same = math.isclose(a, b, rel_tol=4 * sys.float_info.epsilon) or (math.isnan(a) and math.isnan(b))
    return None if not same else second if math.isfinite(b) and b else arb(b)
