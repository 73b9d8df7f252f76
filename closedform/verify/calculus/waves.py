"""An oscillating formula as a sum of smooth amplitudes times exp(i·phase)."""

from collections.abc import Callable
from dataclasses import dataclass

from closedform.formula import balls, tree
from closedform.formula.evaluate import Evaluator
from closedform.formula.lowering import by_rule
from closedform.formula.tree import IMAGINARY_UNIT, Node, Op

MOST_WAVES = 1100

Terms = list[tuple[Node, Node]]  # (phase, amplitude)


@dataclass(frozen=True)
class Wave:
    amplitude: Node
    phase: Node

    @property
    def node(self) -> Node:
        return self.amplitude * tree.exp(IMAGINARY_UNIT * self.phase)


class NotWaves(Exception):
    """The oscillation is inside a denominator or a function."""


def linear_terms(node: Node, name: str) -> dict[Node, Node]:
    """The node as Σ constant·part, by part. The part of the constant term is 1."""
    if name not in node.free:
        return {tree.ONE: node}
    if node.op is Op.ADD:
        found = {tree.ONE: tree.number(node.data)}
        for arg, weight in node.terms():
            for part, constant in linear_terms(arg, name).items():
                found[part] = found.get(part, tree.ZERO) + constant * weight
        return found
    factor, rest = tree.separate(node, name)
    if rest.op is Op.ADD:
        return {part: constant * factor for part, constant in linear_terms(rest, name).items()}
    return {rest: factor}


def decompose(
    node: Node, name: str, evaluator: Evaluator, direction: Callable[[Node], int], on_integers: bool = False
) -> list[Wave]:
    """`direction` gives the sign of an argument that runs through many periods, and 0 for any other.

    With `on_integers` the waves equal the formula only at integers, and each frequency is at most π.
    """
    splitter = _Splitter(name, evaluator, direction, on_integers)
    return [Wave(amplitude, phase) for phase, amplitude in splitter.merged(splitter.split(node))]


class _Splitter:
    def __init__(self, name: str, evaluator: Evaluator, direction: Callable[[Node], int], on_integers: bool) -> None:
        self.name, self.evaluator, self.direction, self.on_integers = name, evaluator, direction, on_integers

    def split(self, node: Node) -> Terms:
        if self.name not in node.free or node.op is Op.VARIABLE:
            return [(tree.ZERO, node)]
        if node.op is Op.ADD:
            terms = [
                (phase, amplitude * weight) for arg, weight in node.terms() for phase, amplitude in self.split(arg)
            ]
            return self.merged([(tree.ZERO, tree.number(node.data)), *terms])
        if node.op is Op.MUL:
            return self.product(node)
        if not all(map(self.is_smooth, node.args)):
            raise NotWaves
        if node.op is Op.POWER and not node.args[0].free:
            return self.exponential(node, node.args[1] * tree.log(node.args[0]))
        if node.data is tree.EXP:
            return self.exponential(node, node.args[0])
        return self.function(node) if node.op is Op.CALL else [(tree.ZERO, node)]

    def is_smooth(self, node: Node) -> bool:
        return all(phase is tree.ZERO for phase, _ in self.split(node))

    def product(self, node: Node) -> Terms:
        result = [(tree.ZERO, tree.ONE)]
        for base, exponent in node.terms():
            terms = self.split(base)
            if all(phase is tree.ZERO for phase, _ in terms):
                factors = [[(tree.ZERO, tree.add([(amplitude, 1) for _, amplitude in terms]) ** exponent)]]
            elif exponent.denominator == 1 and len(terms) == 1:
                factors = [[(terms[0][0] * exponent, terms[0][1] ** exponent)]]
            elif exponent.denominator == 1 and 0 < exponent < MOST_WAVES // 8:
                factors = [terms] * int(exponent)
            else:
                raise NotWaves
            for factor in factors:
                result = self.merged([(p + q, a * b) for p, a in result for q, b in factor])
        return result

    def exponential(self, node: Node, exponent: Node) -> Terms:
        phase, rest = tree.ZERO, tree.ZERO
        for part, constant in linear_terms(exponent, self.name).items():
            if part.free and type(self.evaluator.value(constant)) is not balls.arb:
                phase += tree.call(tree.IM, constant) * part
                constant = tree.call(tree.RE, constant)
            if not self.evaluator.is_zero(constant):
                rest += constant * part
        return [(tree.ZERO, node)] if phase is tree.ZERO else [(phase, tree.exp(rest))]

    def function(self, node: Node) -> Terms:
        function = node.data
        if function is tree.FLOOR and self.direction(node.args[0]):
            raise NotWaves
        sign = self.direction(node.args[function.main]) if function.waves or function.reflection else 0
        rule = function.waves if sign > 0 or function in (tree.SIN, tree.COS) else function.reflection
        if sign and rule:
            return self.split(by_rule(function, rule, node.args))
        if sign and function.waves:
            raise NotWaves
        return [(tree.ZERO, node)]

    def merged(self, terms: Terms) -> Terms:
        """One term for each phase, without those whose amplitudes cancel."""
        groups: dict[Node, dict[Node, Node]] = {tree.ZERO: {}}
        alike: dict[frozenset[tuple[Node, str]], list[Node]] = {frozenset(): [tree.ZERO]}
        for phase, amplitude in terms:
            phase = self.reduced(phase) if self.on_integers else phase
            rivals = alike.setdefault(self.fingerprint(phase), [])
            if (key := next((known for known in rivals if self.vanishes(known - phase)), None)) is None:
                rivals.append(key := phase)
            parts = groups.setdefault(key, {})
            for part, constant in linear_terms(amplitude, self.name).items():
                parts[part] = parts.get(part, tree.ZERO) + constant
        if len(groups) > MOST_WAVES:
            raise NotWaves
        sums = (
            (phase, [(c * part, 1) for part, c in parts.items() if not self.evaluator.is_zero(c)])
            for phase, parts in groups.items()
        )
        return [(phase, tree.add(parts)) for phase, parts in sums if parts]

    def fingerprint(self, phase: Node) -> frozenset[tuple[Node, str]]:
        values = ((part, self.evaluator.value(c).real) for part, c in linear_terms(phase, self.name).items())
        return frozenset((part, f"{float(value):.9g}") for part, value in values if not value.contains(0))

    def vanishes(self, phase: Node) -> bool:
        return all(self.evaluator.is_zero(constant) for constant in linear_terms(phase, self.name).values())

    def reduced(self, phase: Node) -> Node:
        """The same phase at integers, with its frequency between -π and π: at π for an alternating term."""
        x = tree.variable(self.name)
        frequency = linear_terms(phase, self.name).get(x, tree.ZERO)
        turns = (self.evaluator.value(frequency / tree.PI).real / 2 + 0.499).mid().floor()
        return phase - tree.ball(turns) * 2 * tree.PI * x
