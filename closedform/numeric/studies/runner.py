"""The seeded runner. An experiment is cut into blocks, and each block has random numbers of its own.

A block's numbers follow from the seed, the experiment's `stream` and the block's position, and blocks are added up
in order. So neither the workers nor the other experiments of a study change a result.
"""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from hashlib import sha256
from itertools import islice
from typing import Any, Protocol

import numpy as np

from closedform.formula.errors import InputError
from closedform.formula.jobs import Progress, run_jobs
from closedform.formula.limits import MAX_REPLICATIONS
from closedform.numeric.studies.arguments import whole
from closedform.numeric.studies.moments import Array, Moments
from closedform.numeric.studies.results import Entry

REPLICATIONS = 1000  # As in the Hellinger paper.
BLOCK_REPLICATIONS = 5000  # Enough to hide the cost of a call, and few enough for Ctrl-C and the progress bar.
BLOCK_VALUES = 50_000  # Cells or groups of all a block's replications, which bounds its memory.
BLOCKS_AT_A_TIME = 2048  # Handed to the executor: several for each core of a large cluster.

# A quantity's name, and the part of the setting that varies within an experiment, as (name, value) pairs.
Key = tuple[str, tuple[tuple[str, Any], ...]]
Block = tuple[dict[Key, bool], Moments]  # Whether each quantity is a share, and its moments.


class Experiment(Protocol):
    """One way of drawing data sets, and what is computed from each. It must pickle."""

    @property
    def setting(self) -> dict[str, Any]: ...

    @property
    def stream(self) -> str:
        """Names the random numbers: experiments with different streams are independent."""

    @property
    def width(self) -> int:
        """How many cells or groups a data set has."""

    def __call__(self, rng: np.random.Generator, count: int) -> Mapping[Key, Array]:
        """Each quantity's value in `count` new data sets. The mean of a Boolean one is a share."""


def generator(seed: int, stream: str, block: int = 0) -> np.random.Generator:
    name = int.from_bytes(sha256(stream.encode(errors="replace")).digest())
    return np.random.default_rng(np.random.SeedSequence(whole(seed, "seed", 0), spawn_key=(block, name)))


def replicate(
    experiments: Sequence[Experiment],
    replications: int,
    seed: int,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> list[Entry]:
    """Every quantity of every experiment, summarised. `progress(done, total)` counts blocks."""
    replications = whole(replications, "replications", 2, MAX_REPLICATIONS)
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(f"executor must be a concurrent.futures.Executor, not a {type(executor).__name__}.")
    totals: dict[int, Block] = {}
    for index, (kinds, moments) in _finished(experiments, replications, seed, executor, progress):
        totals[index] = kinds, totals[index][1] + moments if index in totals else moments
    return [entry for index, total in totals.items() for entry in _entries(experiments[index], *total)]


def _finished(
    experiments: Sequence[Experiment],
    replications: int,
    seed: int,
    executor: Executor | None,
    progress: Progress | None,
) -> Iterator[tuple[int, Block]]:
    starts = [range(0, replications, _block_size(experiment)) for experiment in experiments]
    jobs = (
        partial(_block, index, experiment, seed, block, min(starts[index].step, replications - start))
        for index, experiment in enumerate(experiments)
        for block, start in enumerate(starts[index])
    )
    total = sum(map(len, starts))
    for before in range(0, total, BLOCKS_AT_A_TIME):
        advance = partial(_advance, progress, before, total) if progress else None
        yield from run_jobs(list(islice(jobs, BLOCKS_AT_A_TIME)), advance, executor)


def _advance(progress: Progress, before: int, total: int, done: int, _: int) -> None:
    progress(before + done, total)


def _block_size(experiment: Experiment) -> int:
    return max(1, min(BLOCK_REPLICATIONS, BLOCK_VALUES // experiment.width))


def _block(index: int, experiment: Experiment, seed: int, block: int, count: int) -> tuple[int, Block]:
    values = experiment(generator(seed, experiment.stream, block), count)
    return index, ({key: value.dtype == bool for key, value in values.items()}, Moments.of(list(values.values())))


def _entries(experiment: Experiment, kinds: dict[Key, bool], moments: Moments) -> Iterator[Entry]:
    columns = moments.mean, moments.error, moments.sd, moments.sd_error, moments.count
    for ((quantity, setting), is_share), *figures in zip(kinds.items(), *(c.tolist() for c in columns), strict=True):
        yield Entry(experiment.setting | dict(setting), quantity, is_share, *figures)
