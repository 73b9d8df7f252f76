"""The shapes of a program's results."""

from collections.abc import Sequence
from typing import Any

from closedform.numeric.codegen.node import MATRIX_AXES, ONE, Node, Program, in_order, transformed


def free_axes(output: Node) -> list[str]:
    return [axis for axis in output.axes if axis not in MATRIX_AXES]


def matrix_shape(output: Node) -> tuple[int, ...]:
    return next((value.data for value in in_order([output]) if value.op == "stack"), ())


def entries_of(output: Node) -> list[Node]:
    """A matrix's entries, by rows, or else the output alone."""

    def entry(place: int) -> Node:
        return transformed([output], lambda value: value.args[place] if value.op == "stack" else value)[0]

    shape = matrix_shape(output)
    return list(map(entry, range(shape[0] * shape[1]))) if shape else [output]


def ends_of(value: Node, axis: str) -> tuple[Node, ...]:
    """The first and last values of an index that `value` varies along."""
    while value.op not in ("range", "entries"):
        value = next(arg for arg in value.args if axis in arg.axes)
    return value.args if value.op == "range" else (ONE, value.args[value.data[1].index(axis)])


def length_of(size: Node, program: Program, arrays: Sequence[Any]) -> int:
    lengths = [arrays[program.arguments.index(array)].shape[axis - array.rank] for array, axis in size.data]
    if len(set(lengths)) > 1:
        raise ValueError(f"arrays that share an index have different lengths: {tuple(lengths)}")
    return lengths[0]


def output_shapes(program: Program, arrays: Sequence[Any]) -> list[tuple[int, ...]]:
    """The shape of each output at one point."""

    def shape(output: Node) -> tuple[int, ...]:
        lengths = (length_of(ends_of(output, axis)[1], program, arrays) for axis in free_axes(output))
        return (*lengths, *matrix_shape(output))

    return [shape(output) if output.axes else () for output in program.outputs]
