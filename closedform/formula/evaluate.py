"""The value of a tree in ball arithmetic, at a point or as a fast function of its variables."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from flint import acb, arb

from closedform.formula import balls, tree
from closedform.formula.balls import NAN, Ball
from closedform.formula.breaks import singular_tests
from closedform.formula.compiling import compile_function
from closedform.formula.errors import Divergent, NoValue, Undecided, Undefined
from closedform.formula.lifting import to_sympy
from closedform.formula.tree import Node, Op

# A constant that is zero to this many bits counts as zero, on evidence rather than proof, if nothing in it is extreme
# enough to hide a smaller remainder: erf(100) is 1 to 14,400 bits.
VANISHING_BITS = 2**15
TAME_ARGUMENT = 100
TAME_BITS = 1000
LARGEST_EXPONENT_BITS = 4000


@dataclass
class Evidence:
    """What the steps so far rest on."""

    rigorous: bool = True
    zeros: dict[Node, bool | None] = field(default_factory=dict)


class Evaluator:
    """Evaluates at one precision, which it sets in flint for the length of each call."""

    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.evidence = Evidence()
        self._values: dict[Node, Ball] = {}
        self._functions: dict[tuple[Node, tuple[str, ...], bool], Callable[..., Ball]] = {}
        self._family: dict[int, Any] = {bits: self}

    def at_bits(self, bits: int) -> Self:
        """An evaluator of another precision that shares this one's evidence."""
        if bits not in self._family:
            other = self._family[bits] = copy.copy(self)
            other.bits, other._values, other._functions = bits, {}, {}
        return self._family[bits]

    def value(self, node: Node) -> Ball:
        """A ball around a constant: wide, or not finite, if this precision is too low. Raises `NoValue`."""
        known = self._values.get(node)
        if known is None:
            with balls.precision(self.bits):
                return self._value(node)
        return known

    def function(self, node: Node, names: Sequence[str], analytic: bool = False) -> Callable[..., Ball]:
        """The tree as a function of balls, to be called under `balls.precision`.

        On arb arguments the result can be NaN where a step is not real: pass acb then. If `analytic`, it takes acb
        and is finite only where the formula is analytic.
        """
        key = (node, tuple(names), analytic)
        if key not in self._functions:
            with balls.precision(self.bits):
                self._functions[key] = compile_function(node, tuple(names), self, analytic)
        return self._functions[key]

    def bound(self, node: Node) -> Ball:
        """The value of an integral, sum or other binder."""
        raise Undecided(f"this evaluator takes no {node.op.name.lower()}")

    def bound_function(self, node: Node, names: Sequence[str]) -> Callable[..., Ball]:
        """A binder as a function of its free variables, which is NaN except at exact real points."""

        def evaluate(*point: Ball) -> Ball:
            if not all(each.is_exact() and each.imag.is_zero() for each in point):
                return NAN
            value = self.bound(tree.substitute(node, dict(zip(names, map(tree.ball, point), strict=True))))
            return acb(value) if any(type(each) is acb for each in point) else value

        return evaluate

    def sign(self, node: Node) -> int:
        """The sign of a real constant."""
        if node.op is Op.NUMBER:
            return (node.data > 0) - (node.data < 0)
        try:
            value = self.sharp(node)
        except Divergent as infinite:
            if infinite.sign:
                return infinite.sign
            raise
        if not value.imag.contains(0):
            raise Undefined("a number that is not real is compared, or used as a limit")
        if value.is_zero() or not value.real.contains(0):
            return (value.real > 0) - (value.real < 0)
        raise Undecided("a number is too close to zero for its sign to be told")

    def sharp(self, node: Node) -> Ball:
        """The value, made exactly zero or clear of zero where that can be done."""
        value = self.value(node)
        if not balls.has_zero(value) or (zero := self.is_zero(node)) is None:
            return value
        return arb(0) if zero else next((each for each in self._sharpened(node) if not balls.has_zero(each)), value)

    def is_zero(self, node: Node) -> bool | None:
        """Whether a constant vanishes, or None if that cannot be told."""
        if node.op is Op.NUMBER or node.positive:
            return node is tree.ZERO
        value = self.value(node)
        if value.is_zero() or not balls.has_zero(value):
            return bool(value.is_zero())
        if node not in self.evidence.zeros:
            self.evidence.zeros[node] = self._vanishes(node)
        return self.evidence.zeros[node]

    def _vanishes(self, node: Node) -> bool | None:
        parts = tree.subtrees(node)
        tame = all(map(self._is_tame, parts))
        if tame and to_sympy(node) == 0:
            return True
        for value in self._sharpened(node):
            if value.is_zero() or not balls.has_zero(value):
                return bool(value.is_zero())
        if tame and value.is_finite() and balls.log2(value.rad()) < -self._deepest(node) // 4:
            self.evidence.rigorous = False
            return True
        return None

    def _deepest(self, node: Node) -> int:
        ops = {part.op for part in tree.subtrees(node)}
        if Op.BALL in ops or ops & (tree.BINDERS - {Op.ROOT}):
            return self.bits
        return VANISHING_BITS // 16 if Op.ROOT in ops else VANISHING_BITS

    def _sharpened(self, node: Node) -> Iterator[Ball]:
        bits, deepest = self.bits, self._deepest(node)
        yield self.value(node)
        while bits < deepest:
            bits = min(4 * bits, deepest)
            yield self.at_bits(bits).value(node)

    def _is_tame(self, node: Node) -> bool:
        if node.free:
            return True
        if node.op is Op.BALL or node.op in tree.BINDERS - {Op.ROOT}:
            return False
        if node.op is Op.MUL and max(map(abs, node.weights)) > TAME_BITS:  # SymPy would write the power out.
            return False
        try:
            value = self.value(node)
        except NoValue:  # A case that is not taken.
            return True
        saturates = node.op is Op.CALL and node.data.name not in ("log", "Abs", "floor", "atan", "sin", "cos")
        if saturates and not all(balls.size(self.value(arg)) <= TAME_ARGUMENT for arg in node.args):
            return False
        return value.is_finite() and (balls.has_zero(value) or abs(balls.log2(value.abs_upper())) < TAME_BITS)

    def _value(self, node: Node) -> Ball:
        if node not in self._values:
            self._values[node] = balls.narrowed(self._compute(node))
        return self._values[node]

    def _compute(self, node: Node) -> Ball:
        match node.op:
            case Op.NUMBER:
                return balls.rational(node.data)
            case Op.BALL:
                return node.data
            case Op.CONSTANT:
                return getattr(arb, node.data)()
            case Op.VARIABLE:
                raise Undecided(f"{node.data} has no value")
            case Op.INFINITY:
                raise Divergent("the formula is infinite", 1)
            case Op.UNDEFINED:
                raise Undefined(*node.data)
            case Op.CASES:
                return self._choose(node)
            case Op.ADD | Op.MUL | Op.POWER | Op.CALL:
                return self._combine(node)
        return self.bound(node)

    def _choose(self, node: Node) -> Ball:
        test, *branches = node.args
        if branches[0] is branches[2] and not test.risky and (zero := self.is_zero(test)) is not None:
            return self._value(branches[zero])  # A test of equality, which complex numbers can take too.
        try:
            return self._value(branches[self.sign(test) + 1])
        except Undecided:
            if test.risky:
                self._value(test)
            try:
                return balls.hull(balls.hull(*map(self._value, branches[:2])), self._value(branches[2]))
            except NoValue:
                return NAN

    def _combine(self, node: Node) -> Ball:
        failures: list[NoValue] = []
        args = []
        for arg in node.args:
            try:
                args.append(self._value(arg))
            except (Divergent, Undefined) as failure:
                failures.append(failure)
                args.append(failure.sign * balls.INF if failure.sign else NAN)
        if (
            node.op in (Op.CALL, Op.POWER)
            and len(failures) == 1
            and isinstance(failures[0], Divergent)
            and failures[0].sign
        ):
            return self._towards_infinity(node, args, failures[0])
        value = _operate(node, args)
        if failures:
            return self._through_infinity(value, failures)
        if node.data is tree.FLOOR and not value.is_exact() and args[0].real.rad() < 0.25:
            nearest = tree.ball((args[0].real.mid() + 0.5).mid().floor())
            return self._value(tree.cases(node.args[0] - nearest, nearest - 1, nearest, nearest))
        return value if value.is_finite() else self._off_the_reals(node, args)

    def _towards_infinity(self, node: Node, args: list[Ball], infinite: Divergent) -> Ball:
        """A function of an infinite argument is its limit: exp(-∫) is 0 if the integral is +∞."""
        x = tree.variable("#x")
        body = tree.rebuild(node, [arg if value.is_finite() else x for arg, value in zip(node.args, args, strict=True)])
        try:
            return self.bound(tree.make(Op.LIMIT, x.data, (body, tree.INFINITY * infinite.sign, tree.ZERO)))
        except Divergent as divergent:
            raise Divergent(infinite.reason, divergent.sign) from None

    def _through_infinity(self, value: Ball, failures: list[NoValue]) -> Ball:
        """1/∫ is 0 if the integral is +∞, but a point where a part is undefined stays undefined."""
        undefined = [failure for failure in failures if isinstance(failure, Undefined)]
        if value.is_finite() and not undefined:
            return value
        infinite = type(value) is arb and not value.is_finite()
        sign = (value > 0) - (value < 0) if infinite else 0
        first = (undefined or failures)[0]
        raise type(first)(first.reason, sign)

    def _off_the_reals(self, node: Node, args: list[Ball]) -> Ball:
        value = _operate(node, [acb(arg) for arg in args])
        if value.is_finite() or not all(arg.is_finite() for arg in args):
            return value
        if (node.op is Op.POWER or node.data is tree.EXP) and args[-1].abs_lower() > arb(2) ** LARGEST_EXPONENT_BITS:
            raise Undecided("a number in the formula is too large: even its exponent has over 1,000 digits")
        if not any(self.is_zero(test) for test in singular_tests(node)):
            return NAN
        if node.op is Op.POWER and args[1].real > 0:
            return arb(0)
        if node.op is Op.MUL:
            zeros = [tree.ZERO if self.is_zero(arg) else arg for arg in node.args]
            if tuple(zeros) != node.args:
                return self._value(tree.rebuild(node, zeros))
        if node.data is tree.LOG:
            raise Undefined("log(0)", -1)
        raise Undefined(f"a singular point of {node.data.name}" if node.op is Op.CALL else "a negative power of zero")


def _operate(node: Node, args: list[Ball]) -> Ball:
    if node.op is Op.ADD:
        total = balls.rational(node.data)
        for arg, weight in zip(args, node.weights, strict=True):
            total += arg if weight == 1 else arg * balls.rational(weight)
        return total
    if node.op is Op.MUL:
        total = arb(1)
        for arg, weight in zip(args, node.weights, strict=True):
            factor = arg if abs(weight) == 1 else balls.rational_power(abs(weight), False)(arg)
            total = total * factor if weight > 0 else total / factor
        return total
    return balls.power(*args) if node.op is Op.POWER else balls.operation(node.data)(*args)
