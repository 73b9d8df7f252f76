"""The guard's first two tries on NumPy, a block of points at a time."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from closedform.numeric.codegen.node import Program
from closedform.numeric.codegen.targets import python

Array = NDArray[Any]

BLOCK = 8192  # Points at a time, so that the temporaries stay in the processor's cache.
FEW = 128  # Arb settles points with this many arguments in all sooner than the second try can be built.


class BlockLoop:
    """`program` gives the shapes; `first` and `second` are its guards."""

    def __init__(self, program: Program, first: Callable[[], Program], second: Callable[[], Program]) -> None:
        self._ranks, self._count = [argument.rank for argument in program.arguments], len(program.outputs)
        self._first, self._second_program = python.loaded(python.source(first())), second

    @cached_property
    def _second(self) -> Callable[..., Any]:
        return python.loaded(python.source(self._second_program()))

    def __call__(self, arrays: Sequence[Array], batch: tuple[int, ...]) -> tuple[list[Array], list[Array]]:
        """The outputs, and their verdicts unless all are settled."""
        results = self._in_blocks(self._first, arrays, batch)
        values, verdicts = results[: self._count], results[self._count :]
        if not any(verdict.any() for verdict in verdicts):
            return values, []
        verdicts = [_spread(verdict, value) for verdict, value in zip(verdicts, values, strict=True)]
        doubtful = np.any([verdict.reshape((*batch, -1)).any(-1) for verdict in verdicts], axis=0)
        count = int(np.count_nonzero(doubtful))
        if count * sum(math.prod(a.shape[a.ndim - rank :]) for a, rank in zip(arrays, self._ranks, strict=True)) > FEW:
            again = self._in_blocks(self._second, [array[doubtful] for array in self._whole(arrays, batch)], (count,))
            for value, verdict, better, judged in zip(values, verdicts, again, again[self._count :], strict=False):
                old, judged = verdict[doubtful], _spread(judged, better)
                value[doubtful], verdict[doubtful] = np.where(old, better, value[doubtful]), np.where(old, judged, old)
        return values, verdicts

    def _whole(self, arrays: Sequence[Array], batch: tuple[int, ...]) -> list[Array]:
        return [broadcast(array, rank, batch) for array, rank in zip(arrays, self._ranks, strict=True)]

    def _in_blocks(self, function: Callable[..., Any], arrays: Sequence[Array], batch: tuple[int, ...]) -> list[Array]:
        if (count := math.prod(batch)) <= BLOCK:
            return list(map(np.asarray, function(*arrays)))
        flat = [array.reshape((count, *array.shape[len(batch) :])) for array in self._whole(arrays, batch)]
        blocks = [function(*(array[start : start + BLOCK] for array in flat)) for start in range(0, count, BLOCK)]
        return [np.concatenate(parts).reshape(batch + parts[0].shape[1:]) for parts in zip(*blocks, strict=True)]


def broadcast(array: Array, rank: int, batch: tuple[int, ...]) -> Array:
    return np.broadcast_to(array, batch + array.shape[array.ndim - rank :])


def _spread(verdict: Array, value: Array) -> Array:
    """A verdict for each entry. One that is the same for all the entries of a point comes without their axes."""
    return np.array(np.broadcast_to(verdict.reshape(verdict.shape + (1,) * (value.ndim - verdict.ndim)), value.shape))
