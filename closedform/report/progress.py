"""Progress of long work, on standard error, so that the result on standard output stays clean."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

Advance = Callable[[int, int], None]

LOG_SECONDS = 3.0  # Between lines in a log: shows that the run is alive without flooding.


@contextmanager
def progress(title: str) -> Iterator[Advance]:
    """A function of (done, total) that moves a bar on a terminal, and writes a line now and then to a log."""
    console = Console(stderr=True)
    if not console.is_interactive:
        yield _logger(title)
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _logger(title: str) -> Advance:
    last = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= LOG_SECONDS:
            last = time.monotonic()
            print(f"{title}: {done} of {total}", file=sys.stderr, flush=True)

    return log
