"""How many threads a kernel may use."""

import os

from closedform.formula.errors import InputError
from closedform.formula.worker import cores

MOST_THREADS = 64


def thread_count() -> int:
    """`CLOSEDFORM_THREADS`, or else the number of processors that this process may run on."""
    setting = os.environ.get("CLOSEDFORM_THREADS")
    if setting and not (setting.isdecimal() and int(setting)):
        raise InputError(f"CLOSEDFORM_THREADS must be a positive whole number, not {setting!r}.")
    return min(int(setting or cores()), MOST_THREADS)
