"""The guard's first two tries on NumPy, a block of points at a time."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from closedform.numeric.codegen.arguments import Signature, unusable
from closedform.numeric.codegen.marks import marked
from closedform.numeric.codegen.threads import thread_count

Array = NDArray[Any]

BLOCK = 16_000  # Points at a time. Temporaries stay in the cache, and under the 128 kB that malloc recycles.
MOST_THREADS = 4  # They take turns at the interpreter between NumPy's steps, so more would only queue.
FEW = 128  # Arb settles points with this many arguments in all sooner than the second try can be built.


def loaded(text: str) -> Callable[..., Any]:
    """The text that runs is built from the graph: all that it takes from the user is names, made harmless."""
    namespace: dict[str, Any] = {}
    exec(compile(text, "<closedform kernel>", "exec"), namespace)
    return namespace["f"]


class BlockLoop:
    """`code` gives the text of a try."""

    def __init__(self, signature: Signature, code: Callable[[str], str]) -> None:
        self._signature, self._code, self._first = signature, code, loaded(code("first_try"))
        self._ranks = [argument.rank for argument in signature.arguments]

    @cached_property
    def _second(self) -> Callable[..., Any]:
        return loaded(self._code("second_try"))

    def run(self, values: Sequence[ArrayLike]) -> tuple[Any, bool]:
        """The results, and whether none of them is marked."""
        arrays = self._signature.arrays(values)
        batch = self._signature.batch(arrays)
        try:
            outputs = self._in_blocks(self._first, arrays, batch)
        except ValueError as error:
            raise unusable(self._signature, error) from None
        settled = _settled(outputs) or self._tried_again(outputs, arrays, batch)
        return tuple(output[()] for output in outputs) if self._signature.several else outputs[0][()], settled

    def _tried_again(self, outputs: Sequence[Array], arrays: Sequence[Array], batch: tuple[int, ...]) -> bool:
        marks = [marked(output).reshape((math.prod(batch), -1)).any(-1) for output in outputs]
        doubtful = np.unravel_index(points := np.flatnonzero(reduce(np.logical_or, marks)), batch or (1,))
        sizes = [math.prod(array.shape[array.ndim - rank :]) for array, rank in zip(arrays, self._ranks, strict=True)]
        if len(points) * sum(sizes) <= FEW:
            return False
        chosen = [array[doubtful] for array in self._whole(arrays, batch or (1,))]
        again = self._in_blocks(self._second, chosen, points.shape)
        merged = []
        for output, better in zip(outputs, again, strict=True):
            rows = output if batch else output[None]
            rows[doubtful] = best = np.where(marked(old := rows[doubtful]), better, old)
            merged.append(best)
        return _settled(merged)

    def _whole(self, arrays: Sequence[Array], batch: tuple[int, ...]) -> list[Array]:
        return [broadcast(array, rank, batch) for array, rank in zip(arrays, self._ranks, strict=True)]

    def _in_blocks(self, function: Callable[..., Any], arrays: Sequence[Array], batch: tuple[int, ...]) -> list[Array]:
        if (count := math.prod(batch)) <= BLOCK:
            return self._outputs(function, arrays)
        flat = [array.reshape((count, *array.shape[len(batch) :])) for array in self._whole(arrays, batch)]
        wholes = [np.empty((count, *part.shape[1:])) for part in self._outputs(function, [each[:1] for each in flat])]

        def fill(start: int) -> None:
            parts = self._outputs(function, [array[start : start + BLOCK] for array in flat])
            for whole, part in zip(wholes, parts, strict=True):
                whole[start : start + BLOCK] = part

        with ThreadPoolExecutor(min(thread_count(), MOST_THREADS)) as pool:
            list(pool.map(fill, range(0, count, BLOCK)))
        return [whole.reshape(batch + whole.shape[1:]) for whole in wholes]

    def _outputs(self, function: Callable[..., Any], arrays: Sequence[Array]) -> list[Array]:
        results = function(*arrays)
        return list(map(np.asarray, results if self._signature.several else [results]))


def broadcast(array: Array, rank: int, batch: tuple[int, ...]) -> Array:
    return np.broadcast_to(array, batch + array.shape[array.ndim - rank :])


def _settled(outputs: Sequence[Array]) -> bool:
    return not any(np.count_nonzero(np.isnan(output)) and marked(output).any() for output in outputs)
