"""A named function in the intermediate form. It is written once, and each target prints it as a helper."""

import inspect
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from closedform.numeric.codegen.node import Argument, Node, Operand, Program, in_order, node


class Routine:
    """Decorates a function of nodes that returns a node, or a pair. The docstring becomes the helper's comment."""

    def __init__(self, body: Callable[..., Any]) -> None:
        self.body, self.name, self.__doc__, self.__module__ = body, body.__name__, body.__doc__, body.__module__

    @cached_property
    def program(self) -> Program:
        arguments = tuple(map(Argument, inspect.signature(self.body).parameters))
        result = self.body(*(node("input", data=argument) for argument in arguments))
        return Program(
            arguments, (result,) if isinstance(result, Node) else tuple(result), not isinstance(result, Node)
        )

    def __call__(self, *operands: Operand) -> Node:
        return node("call", *operands, data=self)

    def __reduce__(self) -> str:
        return self.name


def routines_of(outputs: Iterable[Node], prepared: Callable[[Program], Program]) -> dict[Routine, Program]:
    """The routines that the outputs need, each after those that it calls, with their programs as a target has them."""
    found: dict[Routine, Program] = {}

    def visit(values: Iterable[Node]) -> None:
        for value in in_order(values):
            if value.op == "call" and value.data not in found:
                program = prepared(value.data.program)
                visit(program.outputs)
                found[value.data] = program

    visit(outputs)
    return found
