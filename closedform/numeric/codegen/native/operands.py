"""A program's arguments and outputs as the operands of a generalised ufunc, and their places in a C `job`."""

from collections.abc import Sequence

from closedform.numeric.codegen.node import Argument, Program, in_order
from closedform.numeric.codegen.shapes import ends_of, free_axes, matrix_shape
from closedform.numeric.codegen.variables import Place


class Operands:
    """Axes that share an index share a dimension, so NumPy checks their lengths. A matrix's dimensions are numbers."""

    def __init__(self, program: Program) -> None:
        self._arguments = program.arguments
        places = [(array, axis) for array in program.arguments for axis in range(array.rank)]
        self._names = {place: f"d{number}" for number, place in enumerate(places)}
        for value in in_order(program.outputs):
            if value.op == "size":
                self._join(value.data)
        self._axes = [[self._names[array, axis] for axis in range(array.rank)] for array in program.arguments]
        for output in program.outputs:
            free = [self._names[ends_of(output, axis)[1].data[0]] for axis in free_axes(output)]
            self._axes.append([*free, *map(str, matrix_shape(output))])
        self._dimensions = list(dict.fromkeys(name for axes in self._axes for name in axes))

    def _join(self, places: Sequence[Place]) -> None:
        joined = {self._names[place] for place in places}
        self._names = {place: min(joined) if name in joined else name for place, name in self._names.items()}

    def signature(self) -> str:
        texts, count = [f"({','.join(axes)})" for axes in self._axes], len(self._arguments)
        return f"{','.join(texts[:count])}->{','.join(texts[count:])}" if self._dimensions else ""

    def sizes(self) -> dict[str, int]:
        count = len(self._axes)
        return {"OPERANDS": count, "LENGTHS": 1 + len(self._dimensions), "STEPS": count + sum(map(len, self._axes))}

    def position(self, argument: Argument) -> int:
        return self._arguments.index(argument)

    def length(self, place: Place) -> str:
        return f"task->lengths[{1 + self._dimensions.index(self._names[place])}]"

    def offset(self, operand: int, indices: Sequence[str]) -> str:
        """In bytes, for indices that count from 1."""
        first = len(self._axes) + sum(map(len, self._axes[:operand]))
        return " + ".join(f"({index} - 1)*task->steps[{step}]" for step, index in enumerate(indices, first)) or "0"
