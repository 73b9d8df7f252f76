"""Independent jobs on every core. Each thread only waits for a worker process of its own."""

import os
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from typing import TypeVar

T = TypeVar("T")
Progress = Callable[[int, int], None]

MAX_WORKERS = 8  # Each holds its own SymPy, about 100 MB.


def run_jobs(jobs: Sequence[Callable[[], T]], progress: Progress | None = None) -> list[T]:
    """The jobs' results, in their order. `progress(done, total)` is called at the start, and as each one ends.

    >>> run_jobs([lambda: 1, lambda: 2])
    [1, 2]
    """
    results: dict[int, T] = {}
    advance = progress or (lambda done, total: None)
    advance(0, len(jobs))
    # Unlike an executor's, these threads are daemons: Ctrl-C need not wait for the jobs under way.
    with ThreadPool(max(1, min(len(jobs), _cores(), MAX_WORKERS))) as pool:
        for index, result in pool.imap_unordered(lambda index: (index, jobs[index]()), range(len(jobs))):
            results[index] = result
            advance(len(results), len(jobs))
    return [results[index] for index in range(len(jobs))]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
