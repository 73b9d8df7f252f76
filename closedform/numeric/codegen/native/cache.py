"""Compiled libraries, kept in a folder that only their owner can write to.

An entry's name is a hash of all that went into it, and then a hash of its own bytes. It appears by one rename, so
processes need no lock, and one that is damaged is noticed before it is loaded.
"""

import ctypes
import hashlib
import os
import platform
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from closedform.numeric.codegen.native import compiler

MOST_ENTRIES = 1000  # Of about 30 kB each.
_PROCESSOR_FIELDS = ("vendor_id", "cpu family", "model", "flags", "Features", "CPU ", "isa")


def library(text: str, options: Sequence[str], libraries: Sequence[str]) -> ctypes.CDLL:
    """The compiled text, from the cache if it is there. Without a usable folder it is compiled each time."""
    command = compiler.command()
    inputs = [text, *options, *libraries, *command, str(os.stat(command[0]).st_mtime_ns), processor()]
    key = _digest("\0".join(inputs).encode())
    with suppress(OSError):
        folder = _private_folder()
        return _found(folder, key) or _added(folder, key, text, options, libraries)
    with tempfile.TemporaryDirectory() as scratch:
        return ctypes.CDLL(str(compiler.built(text, options, libraries, Path(scratch))))


@cache
def processor() -> str:
    """What -march=native depends on, and the C library. Where the processor is not described, the host stands in."""
    fields = [platform.node()]
    with suppress(OSError), open("/proc/cpuinfo", encoding="utf-8") as lines:
        fields = [line for line in takewhile(str.strip, lines) if line.startswith(_PROCESSOR_FIELDS)] or fields
    return " ".join([platform.system(), platform.machine(), *platform.libc_ver(), *fields])


def _private_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get("CLOSEDFORM_CACHE") or Path(base, "closedform", "kernels")).absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        raise PermissionError(f"others can write to {folder}")
    return folder


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _found(folder: Path, key: str) -> ctypes.CDLL | None:
    for path in folder.glob(f"{key}-*.so"):
        with suppress(OSError):  # Another process has just removed it.
            if path.name == f"{key}-{_digest(path.read_bytes())}.so":
                return ctypes.CDLL(str(path))
            path.unlink()
    return None


def _added(folder: Path, key: str, text: str, options: Sequence[str], libraries: Sequence[str]) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = compiler.built(text, options, libraries, Path(scratch))
        path = draft.replace(folder / f"{key}-{_digest(draft.read_bytes())}.so")
    with suppress(OSError):
        entries = folder.glob("?" * len(key) + "-" + "?" * len(key) + ".so")
        for old in sorted(entries, key=os.path.getmtime)[:-MOST_ENTRIES]:
            old.unlink()
    return ctypes.CDLL(str(path))
