"""A tree as straight-line Python on balls. The source holds only names that we make up: no user's text."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Protocol

from closedform.formula import balls, tree
from closedform.formula.balls import NAN, Ball
from closedform.formula.errors import Divergent, Undefined
from closedform.formula.tree import Node, Op


class Constants(Protocol):
    def value(self, node: Node) -> Ball: ...

    def bound_function(self, node: Node, names: Sequence[str]) -> Callable[..., Ball]: ...

    def sign(self, node: Node) -> int: ...


def compile_function(node: Node, names: tuple[str, ...], constants: Constants, analytic: bool) -> Callable[..., Ball]:
    program = _Program(names, constants, analytic)
    result = program.emit(node)
    return _factory(len(program.inputs), len(names), "\n  ".join([*program.lines, f"return {result}"]))(*program.inputs)


@lru_cache(maxsize=2**10)
def _factory(inputs: int, arguments: int, body: str) -> Callable[..., Callable[..., Ball]]:
    outer, inner = (", ".join(f"{letter}{i}" for i in range(n)) for letter, n in (("c", inputs), ("x", arguments)))
    namespace: dict[str, Any] = {}
    exec(f"def make({outer}):\n def f({inner}):\n  {body}\n return f", namespace)
    return namespace["make"]


class _Program:
    def __init__(self, names: tuple[str, ...], constants: Constants, analytic: bool) -> None:
        self.names, self.constants, self.analytic = names, constants, analytic
        self.arguments = [f"x{i}" for i in range(len(names))]
        self.known = {tree.variable(name): argument for name, argument in zip(names, self.arguments, strict=True)}
        self.inputs: list[Any] = []
        self.lines: list[str] = []

    def input(self, value: Any) -> str:
        self.inputs.append(value)
        return f"c{len(self.inputs) - 1}"

    def assign(self, source: str) -> str:
        self.lines.append(f"v{len(self.lines)} = {source}")
        return f"v{len(self.lines) - 1}"

    def emit(self, node: Node) -> str:
        if node not in self.known:
            self.known[node] = self.assign(self.source(node)) if node.free else self.input(self.constants.value(node))
        return self.known[node]

    def source(self, node: Node) -> str:
        match node.op:
            case Op.ADD:
                return self.sum(node)
            case Op.MUL:
                return self.product(node)
            case Op.POWER:
                cut = self.analytic and node.args[0].free
                base = self.emit(node.args[0])
                return f"{self.input(balls.analytic_power if cut else balls.power)}({base}, {self.emit(node.args[1])})"
            case Op.CALL:
                return self.call(node)
            case Op.VARIABLE:
                return self.input(self.constants.value(node))
            case Op.CASES if not node.args[0].free:
                return self.emit(node.args[1 + self.constants.sign(node.args[0]) + 1])
        if self.analytic:
            return f"{self.input(balls.not_analytic)}()"
        if node.op is Op.CASES:
            return f"{self.input(self.cases(node))}({self.emit(node.args[0])}, {', '.join(self.arguments)})"
        return f"{self.input(self.constants.bound_function(node, self.names))}({', '.join(self.arguments)})"

    def sum(self, node: Node) -> str:
        constants = [term for term in node.terms() if not term[0].free]
        fixed = tree.add([(tree.ONE, node.data), *constants]) if constants else tree.number(node.data)
        parts = [] if fixed is tree.ZERO else [self.emit(fixed)]
        for arg, weight in node.terms():
            if arg.free:
                scaled = (
                    self.emit(arg) if abs(weight) == 1 else f"{self.emit(arg)}*{self.emit(tree.number(abs(weight)))}"
                )
                parts.append(f"-{scaled}" if weight < 0 else f"+{scaled}")
        return self.chained(parts).removeprefix("+")

    def product(self, node: Node) -> str:
        constants = [term for term in node.terms() if not term[0].free]
        fixed = tree.multiply(constants) if constants else tree.ONE
        above = [] if fixed is tree.ONE else [f"*{self.emit(fixed)}"]
        below: list[str] = []
        for base, exponent in node.terms():
            if base.free:
                factor = self.emit(base)
                if exponent < -1 and exponent.denominator == 1:  # A wide ball's power can hold zero when it does not.
                    factor, exponent = self.assign(f"{self.emit(tree.ONE)}/{factor}"), -exponent
                if abs(exponent) == 2:
                    factor = f"({factor}*{factor})"
                elif abs(exponent) != 1:
                    factor = f"{self.input(balls.rational_power(abs(exponent), self.analytic))}({factor})"
                (above if exponent > 0 else below).append(f"*{factor}" if exponent > 0 else f"/{factor}")
        return self.chained((above or [f"*{self.emit(tree.ONE)}"]) + below).removeprefix("*")

    def chained(self, parts: list[str], length: int = 100) -> str:
        """Python's compiler overflows on one very long expression."""
        while len(parts) > length:
            parts[:length] = [self.assign("".join(parts[:length]).lstrip("+*"))]
        return "".join(parts)

    def call(self, node: Node) -> str:
        function = node.data
        args = dict(zip(function.parameters, node.args, strict=True))
        if not self.analytic:
            operation = balls.operation(function)
        elif function.branched and args[function.branched].free:
            operation = balls.not_analytic
        else:
            operation = balls.analytic_operation(
                function, function.order in args and tree.is_integer(args[function.order])
            )
        sources = [self.emit(arg) for arg in node.args]
        if isinstance(function.ball, str) and operation is balls.operation(function):
            return f"{sources[0]}.{function.ball}()"
        return f"{self.input(operation)}({', '.join(sources)})"

    def cases(self, node: Node) -> Callable[..., Ball]:
        negative, zero, positive = map(self.branch, node.args[1:])

        def choose(test: Ball, *point: Ball) -> Ball:
            if not test.is_finite() or not test.imag.contains(0):
                return NAN
            if test.real > 0:
                return positive(*point)
            if test.real < 0:
                return negative(*point)
            value = zero(*point)
            return value if test.is_zero() else balls.hull(balls.hull(negative(*point), value), positive(*point))

        return choose

    def branch(self, node: Node) -> Callable[..., Ball]:
        try:
            return compile_function(node, self.names, self.constants, analytic=False)
        except (Divergent, Undefined):
            return lambda *_: NAN
