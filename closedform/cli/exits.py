"""Exit statuses."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    # A shell reports a process ended by a signal as 128 plus its number.
    INTERRUPTED = 130
    BROKEN_PIPE = 141


OF_OUTCOME = {"passed": Exit.DONE, "failed": Exit.FAILED, "invalid": Exit.BAD_INPUT, "undecided": Exit.UNDECIDED}
