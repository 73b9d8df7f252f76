"""The rules that give each operation's asymptotic series."""

from collections.abc import Sequence

from flint import acb, arb

from closedform.formula import balls, tree
from closedform.formula.evaluate import Evaluator
from closedform.formula.functions import BOUNDED, DISK
from closedform.formula.lowering import by_rule
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.monomials import CONSTANT, LOGS, Monomial, T
from closedform.verify.calculus.series import ARGUMENT, FRACTION, Cancelled, Leaf, NoExpansion, Series, SeriesAlgebra

MULTIPLIED_OUT = 4  # Whole powers up to this one keep every term.
_DISK = acb(balls.UNIT, balls.UNIT)


class Expander(SeriesAlgebra):
    """With `coarse`, an exponential whose exponent is not known to enough terms is only bounded."""

    def __init__(self, evaluator: Evaluator, name: str, order: int, coarse: bool) -> None:
        super().__init__(evaluator, name, order)
        self.coarse = coarse
        self.phases: list[Monomial] = []  # How fast each oscillation's phase grows.
        self._series: dict[Node, Series] = {tree.variable(name): [(T, tree.ONE)]}

    def expand(self, node: Node) -> Series:
        if node not in self._series:
            self._series[node] = self._rule(node) if node.free else self.collect([(CONSTANT, node)])
        return self._series[node]

    def _rule(self, node: Node) -> Series:
        match node.op:
            case Op.ADD:
                terms = [(m, c * weight) for arg, weight in node.terms() for m, c in self.expand(arg)]
                return self.collect([(CONSTANT, tree.number(node.data)), *terms])
            case Op.MUL:
                result, *factors = (self._power(base, tree.number(exponent)) for base, exponent in node.terms())
                for factor in factors:
                    result = self.product(result, factor)
                return result
            case Op.POWER if not node.args[1].free and node.args[1].real:
                return self._power(*node.args)
            case Op.POWER:
                return self.expand(tree.exp(node.args[1] * tree.log(node.args[0])))
            case Op.CASES:
                return self._cases(node)
            case Op.CALL if node.data in (tree.RE, tree.IM):
                return self.collect((m, tree.call(node.data, c)) for m, c in self.expand(node.args[0]))
            case Op.CALL:
                special = {tree.EXP: self._exp, tree.LOG: self._log, tree.ABS: self._abs, tree.FLOOR: self._floor}
                return special[node.data](node.args[0]) if node.data in special else self._function(node)
        raise NoExpansion

    def _power(self, base: Node, exponent: Node) -> Series:
        series = self.expand(base)
        if tree.is_integer(exponent) and 0 < exponent.data <= MULTIPLIED_OUT:
            return series if exponent is tree.ONE else self.product(series, self._power(base, exponent - 1))
        if self.evaluator.sign(exponent) > 0 and not series:
            return []
        if not series:
            raise NoExpansion
        if self.evaluator.sign(exponent) < 0 or not self.limit(series[0][1]).free:
            self.leading_span(series)
        unit = self.compose(ARGUMENT**exponent, self.unit_part(series))
        return self.product([(self.scale.power(series[0][0], exponent), tree.ONE)], unit)

    def _log(self, z: Node) -> Series:
        series = self.expand(z)
        if not series or any(basis is LOGS[-1] for basis, _ in series[0][0].terms):
            raise NoExpansion
        self.leading_span(series)
        return self.collect([*series[0][0].terms, *self.compose(tree.log(ARGUMENT), self.unit_part(series))])

    def _exp(self, z: Node) -> Series:
        series = self.expand(z)
        large = [(m, c) for m, c in series if self.scale.growth(m) > 0]
        if large and large[-1][1].free:
            return self._exp_bound(series)
        exponent, factor = {}, tree.ONE
        for monomial, coefficient in large:
            exponent[monomial] = coefficient
            if type(self.evaluator.value(coefficient)) is acb:
                exponent[monomial] = tree.call(tree.RE, coefficient)
                phase = self.scale.node(monomial, self.name) * (coefficient - exponent[monomial])
                factor *= self._wave(monomial, _DISK, tree.exp(phase))
        return self.product(
            [(self.scale.monomial(exponent), factor)], self.compose(tree.exp(ARGUMENT), series[len(large) :])
        )

    def _exp_bound(self, series: Series) -> Series:
        monomial, coefficient = series[0]
        if not self.coarse and not self.limit(series[-1][1]).free:
            raise Cancelled
        span = self.leading_span(series)
        if not span.real < 0:
            raise NoExpansion if self.limit(coefficient).free else Cancelled
        rate = tree.ball(span.real.upper() / 2)
        self.guards.append(rate - tree.call(tree.RE, self.fold(series, monomial)))
        return [(self.scale.monomial({monomial: rate}), self.leaf(Leaf(arb(0))))]

    def _wave(self, phase: Monomial, span: balls.Ball, formula: Node | None) -> Node:
        self.phases.append(phase)
        return self.leaf(Leaf(span, formula))

    def _oscillates(self, series: Series) -> bool:
        return bool(series) and bool(self.limit(series[0][1]).free) and balls.has_zero(self.span(series[0][1]))

    def _abs(self, z: Node) -> Series:
        series = self.expand(z)
        if series and (self._oscillates(series) or type(self.span(series[0][1])) is acb):
            return [(series[0][0], tree.call(tree.ABS, self.fold(series, series[0][0])))]
        return self.expand(z * self.sign(series))

    def _cases(self, node: Node) -> Series:
        test, negative, zero, positive = node.args
        if not self._oscillates(self.expand(test)):
            return self.expand(node.args[self.sign(self.expand(test)) + 2])
        result = self.expand(zero)
        for branch in (negative, positive):
            share = [(CONSTANT, self.leaf(Leaf(FRACTION)))]
            gap = self.collect([*self.expand(branch), *((m, -c) for m, c in result)])
            result = self.collect([*result, *self.product(share, gap)])
        return result

    def _floor(self, z: Node) -> Series:
        series = self.expand(z)
        if not self.is_bounded(series):
            return self.collect([*series, (CONSTANT, -self._wave(series[0][0], FRACTION, None))])
        limit = self.limit(self.fold(series))
        if limit.free:
            return [(CONSTANT, tree.call(tree.FLOOR, self.fold(series)))]
        whole = tree.ball(self.evaluator.value(tree.call(tree.FLOOR, limit)))
        whole -= self.sign(self.expand(z - whole)) < 0
        self.sign(self.expand(z - whole))
        self.sign(self.expand(whole + 1 - z))
        return self.expand(whole)

    def _function(self, node: Node) -> Series:
        function, args = node.data, node.args
        series = [self.expand(arg) for arg in args]
        z = series.pop(function.main)
        if not all(map(self.is_bounded, series)):
            raise NoExpansion
        if function in (BOUNDED, DISK):
            return self._bounded(z, function is DISK)
        if not self.is_bounded(z):
            return self._at_infinity(node, z)
        limit = self.limit(self.fold(z))
        for point, rule in function.near.items():
            if not limit.free and args[function.main].free and self.evaluator.is_zero(limit - point):
                return self.expand(by_rule(function, rule, args))
        if function.reflection and function.singular and not limit.free and self.evaluator.value(limit).real < -0.5:
            return self.expand(by_rule(function, function.reflection, args))
        moving = [i for i, arg in enumerate(args) if arg.free]
        if len(moving) > 1:
            return [(CONSTANT, tree.call(function, *(self.fold(self.expand(arg)) for arg in args)))]
        return self.compose(tree.call(function, *_with(args, moving[0], ARGUMENT)), self.expand(args[moving[0]]))

    def _bounded(self, series: Series, complex_too: bool) -> Series:
        if not series or self.scale.growth(series[0][0]) >= 0:
            raise NoExpansion
        self.guards.append(tree.HALF - tree.call(tree.ABS, self.fold(series)))
        span = _DISK if type(self.span(series[0][1])) is acb else balls.UNIT
        return self.product(series, [(CONSTANT, self.leaf(Leaf(span, tree.ball(_DISK) if complex_too else None)))])

    def _at_infinity(self, node: Node, z: Series) -> Series:
        function = node.data
        if function in (tree.SIN, tree.COS):
            if any(type(self.span(c)) is acb for _, c in z):
                return self.expand(by_rule(function, function.waves, node.args))
            self.sign(z)
            return [(CONSTANT, self._wave(z[0][0], balls.UNIT, node))]
        span = self.leading_span(z)
        if type(span) is acb and span.real >= 0 and DISK.name in (function.large or ""):
            if span.real > 0:
                self.guards.append(tree.call(tree.RE, self.fold(z, z[0][0])))
            return self.expand(by_rule(function, function.large, node.args))
        rule = function.large if self.sign(z) > 0 else function.reflection
        if rule is None:
            raise NoExpansion
        return self.expand(by_rule(function, rule, node.args))


def _with(args: Sequence[Node], position: int, new: Node) -> list[Node]:
    return [*args[:position], new, *args[position + 1 :]]
