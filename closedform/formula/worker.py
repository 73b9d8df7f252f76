"""Time and memory limits that hold in scripts, threads and notebooks.

SymPy and Arb can both run for ever inside C, and both keep global state. So open-ended work runs in long-lived
subprocesses, one for each thread that is waiting. There `time_limit` interrupts Python code, and a watchdog ends the
process if it is stuck in C.
"""

import _thread
import atexit
import faulthandler
import gc
import io
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from numbers import Real
from typing import Any, TypeVar

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_WORKER_BYTES

T = TypeVar("T")

TICK_SECONDS = 0.02  # How late an interruption can come.
GRACE_SECONDS = 0.5  # Time to hand back a partial result before the watchdog ends the worker.
LONGEST_SECONDS = 1e6  # The watchdog's timer overflows not far beyond.
RECURSION_LIMIT = 5000  # SymPy takes several frames for each level of a formula.

_idle: list["_Worker"] = []
_deadlines: list[float] = []
_in_worker = False


class OutOfTime(BaseException):
    """The time limit has passed. Not an `Exception`, because libraries catch those and carry on."""


class WorkerLost(RuntimeError):
    """The worker ran out of memory, crashed or was killed."""


def isolated(function: Callable[..., T], *args: Any, seconds: float) -> T:
    """`function(*args)` in a worker, or `OutOfTime`. The function is a module-level one, and pickles with its args.

    Inside a worker the call is direct, so isolated functions can call each other.
    """
    if not (isinstance(seconds, Real) and 0 < float(seconds) < math.inf):
        raise InputError(f"The time limit must be a positive number of seconds, not {seconds!r}.")
    if _in_worker:
        with time_limit(seconds):
            return function(*args)
    request = dumps((function, args))
    worker = _take_worker()
    try:
        failed, outcome = worker.ask(request, seconds)
    except BaseException:
        worker.stop()
        raise
    _idle.append(worker)
    if failed:
        raise outcome
    return outcome


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Inside an isolated function: raise `OutOfTime` in this block after `seconds`, or when an outer limit ends."""
    depth = len(_deadlines)
    try:
        _deadlines.append(time.monotonic() + min(seconds, seconds_left()))
        yield
    finally:
        del _deadlines[depth:]


def seconds_left() -> float:
    """Time until the nearest limit."""
    return min(_deadlines[-1:], default=math.inf) - time.monotonic()


def cores() -> int:
    """The number of processors that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_worker() -> None:
    """Start a worker now, so that it loads SymPy while the caller does."""
    if not _idle:
        _idle.append(_Worker())


class _Worker:
    def __init__(self) -> None:
        # The caller's import path replaces ours, so that the worker finds the same modules.
        start = "import sys; sys.path[:] = sys.argv[1:]; from closedform.formula.worker import _serve; _serve()"
        self.process = subprocess.Popen(
            [sys.executable, "-c", start, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"},
            start_new_session=True,
        )

    def ask(self, request: bytes, seconds: float) -> tuple[bool, Any]:
        assert self.process.stdin and self.process.stdout
        started = time.monotonic()
        try:
            pickle.dump((seconds, request), self.process.stdin)
            self.process.stdin.flush()
            reply = pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            if time.monotonic() - started >= seconds:
                raise OutOfTime from None
            raise WorkerLost("the worker process ran out of memory or was killed") from None
        return pickle.loads(reply)

    def stop(self) -> None:
        with suppress(BrokenPipeError), self.process:
            self.process.kill()


def _take_worker() -> _Worker:
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.stop()
        return worker
    return _Worker()


@atexit.register
def _stop_workers() -> None:
    while _idle:
        _idle.pop().stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


class _Pickler(pickle.Pickler):
    """Keeps SymPy expressions as written: their own pickles evaluate on loading."""

    def reducer_override(self, value: Any) -> Any:
        if hasattr(value, "_args") and not isinstance(value, type):
            from closedform.formula.build import EVALUATING, unevaluated

            if isinstance(value, EVALUATING):
                return unevaluated, (value.func, value.args)
        return NotImplemented


def dumps(value: Any) -> bytes:
    """A pickle in which SymPy expressions stay as written."""
    buffer = io.BytesIO()
    _Pickler(buffer).dump(value)
    return buffer.getvalue()


def _serve() -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _prepare_worker()
    with open(os.devnull, "w") as nowhere, suppress(EOFError, BrokenPipeError):
        while True:
            seconds, request = pickle.load(requests)
            faulthandler.dump_traceback_later(min(seconds, LONGEST_SECONDS) + GRACE_SECONDS, exit=True, file=nowhere)
            pickle.dump(dumps(_answer(request, seconds)), replies)
            replies.flush()
            faulthandler.cancel_dump_traceback_later()
    os._exit(0)


def _prepare_worker() -> None:
    global _in_worker
    _in_worker = True
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # A lower cap is in force already.
            resource.setrlimit(resource.RLIMIT_AS, (MAX_WORKER_BYTES, MAX_WORKER_BYTES))
    sys.setrecursionlimit(RECURSION_LIMIT)
    sys.set_int_max_str_digits(0)
    signal.signal(signal.SIGINT, _interrupt)
    # An interruption that lands in a finalizer is lost, and the next tick repeats it.
    sys.unraisablehook = lambda lost: None if lost.exc_type is OutOfTime else sys.__unraisablehook__(lost)
    threading.Thread(target=_tick, args=(os.getppid(),), daemon=True).start()
    import closedform.formula.functions  # noqa: F401  Loaded before any request's clock starts.

    gc.freeze()  # The collector would otherwise walk all of SymPy's classes, again and again.
    gc.set_threshold(20_000)


def _answer(request: bytes, seconds: float) -> tuple[bool, Any]:
    try:
        function, args = pickle.loads(request)
        with time_limit(seconds):
            return False, function(*args)
    except MemoryError:
        return True, WorkerLost("the worker process ran out of memory")
    except BaseException as error:  # noqa: BLE001  Raised again in the caller.
        _deadlines.clear()
        if not isinstance(error, InputError):
            error.add_note("In the worker:\n" + traceback.format_exc())
        return True, error


def _tick(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(TICK_SECONDS)
        if seconds_left() <= 0:
            _thread.interrupt_main()
    os._exit(0)


def _interrupt(*_: Any) -> None:
    if seconds_left() <= 0:
        raise OutOfTime
