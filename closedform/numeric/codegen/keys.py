"""The names of cache entries. A key covers all that went into a result, so a stale one is never found."""

import hashlib
import io
import os
import pickle
import platform
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from types import FunctionType
from typing import Any

import closedform

KEY_LENGTH = 32
_PACKAGES = ("formula", "families", "verify", "derive", "numeric")  # The layers that a kernel is made by.
_LIBRARIES = ("sympy", "mpmath", "flint", "numpy", "scipy")
_PROCESSOR_FIELDS = ("vendor_id", "cpu family", "model", "flags", "Features", "CPU ", "isa")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:KEY_LENGTH]


def key_of(value: Any) -> str | None:
    """A hash of the value's whole structure. None if it holds a user's own class, whose code may have changed."""
    try:
        return digest(_described(value))
    except (pickle.PicklingError, TypeError, ValueError, AttributeError, RecursionError):
        return None


def _described(value: Any) -> bytes:
    pickler = _Describer(buffer := io.BytesIO())
    pickler.fast = True  # Without a memo, equal parts read the same whether or not they are one object.
    pickler.dump(value)
    return buffer.getvalue()


class _Describer(pickle.Pickler):
    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            package = str(value.__module__).partition(".")[0]
            if package not in ("closedform", *_LIBRARIES) and package not in sys.stdlib_module_names:
                raise pickle.PicklingError(f"{value} is not covered by the key")
        return sorted(map(_described, value)) if isinstance(value, set | frozenset) else None


@cache
def installation() -> str | None:
    """The product's source, its libraries and the machine. None if the source has changed under a running program."""
    root = Path(closedform.__file__).parent
    paths = sorted(
        os.path.join(folder, name)
        for package in _PACKAGES
        for folder, _, names in os.walk(root / package)
        for name in names
        if name.endswith((".py", ".h"))
    )
    with suppress(OSError):
        sources = [digest(Path(path).read_bytes()) for path in paths]
        if paths and all(os.stat(path).st_ctime < closedform.IMPORTED_AT for path in paths):
            return key_of((sources, list(map(_installed, _LIBRARIES)), sys.version, processor()))
    return None


def _installed(library: str) -> tuple[str, int, int]:
    """A new version rewrites the package's first file. Asking for its number would mean importing it."""
    status = os.stat(origin := getattr(find_spec(library), "origin", ""))
    return origin, status.st_size, status.st_mtime_ns


@cache
def processor() -> str:
    """What -march=native depends on, and the C library. Where the processor is not described, the host stands in."""
    fields = [platform.node()]
    with suppress(OSError), open("/proc/cpuinfo", encoding="utf-8") as lines:
        fields = [line for line in takewhile(str.strip, lines) if line.startswith(_PROCESSOR_FIELDS)] or fields
    return " ".join([platform.system(), platform.machine(), *platform.libc_ver(), *fields])
