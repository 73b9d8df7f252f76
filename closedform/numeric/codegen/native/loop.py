"""The guard's first two tries, compiled."""

import ctypes
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from closedform.numeric.codegen.native import cache, vectorised
from closedform.numeric.codegen.node import Program, in_order
from closedform.numeric.codegen.shapes import length_of, output_shapes
from closedform.numeric.codegen.threads import thread_count

Array = NDArray[Any]

POINTS_PER_THREAD = 2**15  # Fewer take less time than it costs to start one.


class CompiledLoop:
    """`program` gives the shapes; `first` and `second` are its guards. The second is compiled when a point needs it."""

    def __init__(self, program: Program, first: Callable[[], Program], second: Callable[[], Program]) -> None:
        self._program, self._second_program = program, second
        self._sizes = [value for value in in_order(program.outputs) if value.op == "size"]
        self._first, self._second = _library(first(), "first_try"), None
        self._first.run.argtypes, self._first.run.restype = (ctypes.c_void_p, *[ctypes.c_int64] * 2), ctypes.c_int64
        self.run_point = self._first.run_point
        self.numbers: Any = ctypes.c_double * (len(program.arguments) + len(program.outputs))

    def __call__(self, arrays: Sequence[Array], batch: tuple[int, ...]) -> tuple[list[Array], list[Array]]:
        """The outputs, and their verdicts unless all are settled."""
        for size in self._sizes:
            length_of(size, self._program, arrays)
        count, shapes = math.prod(batch), output_shapes(self._program, arrays)
        rows = [_rows(array, each.rank, batch) for each, array in zip(self._program.arguments, arrays, strict=True)]
        values = [np.empty(batch + shape) for shape in shapes]
        verdicts = [np.zeros(batch + shape, np.int8) for shape in shapes]
        words = [word for row in rows for word in (row.ctypes.data, row.strides[0] // row.itemsize, *row.shape[1:])]
        for value, verdict, shape in zip(values, verdicts, shapes, strict=True):
            words += value.ctypes.data, math.prod(shape), verdict.ctypes.data
        threads = min(thread_count(), count // POINTS_PER_THREAD) if count > POINTS_PER_THREAD else 1
        job, complete = (ctypes.c_int64 * len(words))(*words), self._second is not None
        doubts = self._first.run(job, count, threads)
        if doubts and not complete:
            self._add_second_try()
            doubts = self._first.run(job, count, threads)
        if doubts < 0:
            raise MemoryError
        return values, verdicts if doubts else []

    def _add_second_try(self) -> None:
        second = _library(self._second_program(), "second_try")
        self._first.set_second_try(second.run)
        self._second = second


def _library(program: Program, loop: str) -> Any:
    return cache.library(vectorised.source(program, loop), vectorised.options(), vectorised.libraries())


def _rows(array: Array, rank: int, batch: tuple[int, ...]) -> Array:
    """The array with one axis of points, along which any step will do. It is copied only if it must be."""
    inner = array.shape[array.ndim - rank :]
    array = np.ascontiguousarray(array) if rank else array
    if array.shape != batch + inner:
        array = np.broadcast_to(array, batch + inner)
    rows = array.reshape((math.prod(batch), *inner))
    return rows if rows.flags.aligned else rows.copy()
