"""Independent jobs on every core. Each thread only waits for a worker process of its own."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import closing
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from closedform.formula.worker import cores

T = TypeVar("T")
Progress = Callable[[int, int], None]

MAX_WORKERS = 8  # Each holds its own SymPy, about 100 MB.


def run_jobs(
    jobs: Sequence[Callable[[], T]], progress: Progress | None = None, executor: Executor | None = None
) -> list[T]:
    """The jobs' results, in their order. `progress(done, total)` is called at the start, and as each one ends.

    >>> run_jobs([lambda: 1, lambda: 2])
    [1, 2]
    """
    results: dict[int, T] = {}
    advance = progress or (lambda done, total: None)
    advance(0, len(jobs))
    with closing(_on_executor(jobs, executor) if executor else _on_threads(jobs)) as finished:
        for index, result in finished:
            results[index] = result
            advance(len(results), len(jobs))
    return [results[index] for index in range(len(jobs))]


def _on_threads(jobs: Sequence[Callable[[], T]]) -> Generator[tuple[int, T], None, None]:
    # Unlike an executor's, these threads are daemons: Ctrl-C need not wait for the jobs under way.
    with ThreadPool(max(1, min(len(jobs), cores(), MAX_WORKERS))) as pool:
        yield from pool.imap_unordered(lambda index: (index, jobs[index]()), range(len(jobs)))


def _on_executor(jobs: Sequence[Callable[[], T]], executor: Executor) -> Generator[tuple[int, T], None, None]:
    futures = {executor.submit(job): index for index, job in enumerate(jobs)}
    try:
        yield from ((futures[future], future.result()) for future in as_completed(futures))
    finally:
        for future in futures:
            future.cancel()
