"""Verify a formula, generate numeric code, or get a reference value."""

import time
from importlib import import_module
from typing import Any

from closedform.formula.errors import InputError

__all__ = ["InputError", "derive", "numeric", "read", "report", "tables", "verify"]
IMPORTED_AT = time.time()  # A source file that is newer may not be the code that runs, so the cache is left alone.


def __getattr__(name: str) -> Any:
    """Import each part on first use, so that `closedform --help` does not wait for SymPy."""
    if name == "read":
        return import_module("closedform.formula.reading").read
    if name in __all__:
        return import_module(f"closedform.{name}")
    raise AttributeError(f"module 'closedform' has no attribute {name!r}")
