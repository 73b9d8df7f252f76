"""Results kept between runs, in a folder that only their owner can write to.

An entry is a hash of its contents and then the contents. It appears by one rename, so processes need no lock, and one
that is damaged is noticed before it is used. Whatever is wrong with the folder, the result is simply made again.
"""

import os
import pickle
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar

from closedform.formula.worker import dumps
from closedform.numeric.codegen.keys import KEY_LENGTH, digest, installation, key_of

T = TypeVar("T")

MOST_ENTRIES = 4000  # Most are of a few kB, and compiled ones of about 30.
MOST_IN_MEMORY = 256  # Results of one function.
_SUFFIX = ".entry"


def stored(function: Callable[..., T]) -> Callable[..., T]:
    """Decorates a function of the product whose result pickles, and depends on its hashable arguments alone.

    The result is kept in memory and on disk. A kernel is loaded, and runs, without importing SymPy.
    """

    @lru_cache(MOST_IN_MEMORY, typed=True)
    @wraps(function)
    def once(*arguments: Any) -> T:
        return remembered((function.__module__, function.__qualname__, arguments), lambda: function(*arguments))

    return once


def remembered(subject: Any, make: Callable[[], T]) -> T:
    """What `make` gave for this subject under this very installation, or gives now."""
    key = (version := installation()) and key_of((version, subject))
    if not key:
        return make()
    if (data := read(key)) is not None:
        return pickle.loads(data)
    write(key, dumps(result := make()))
    return result


def read(key: str) -> bytes | None:
    with suppress(OSError), open(private_folder() / (key + _SUFFIX), "rb") as file:
        _require_private(os.fstat(file.fileno()))
        check, data = file.read(KEY_LENGTH), file.read()
        return data if check == _check(key, data) else None
    return None


def write(key: str, data: bytes) -> None:
    with suppress(OSError), tempfile.NamedTemporaryFile(dir=(folder := private_folder())) as draft:
        draft.write(_check(key, data) + data)
        draft.flush()
        os.replace(draft.name, folder / (key + _SUFFIX))
    if key.startswith("00"):  # Listing the folder takes longer than most writes, so one in 256 does it.
        _prune()


def _check(key: str, data: bytes) -> bytes:
    return digest(key.encode() + data).encode()


def _prune() -> None:
    with suppress(OSError):
        for old in sorted(private_folder().glob("?" * KEY_LENGTH + _SUFFIX), key=os.path.getatime)[:-MOST_ENTRIES]:
            old.unlink()


def private_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get("CLOSEDFORM_CACHE") or Path(base, "closedform", "kernels")).absolute()
    if not folder.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _require_private(folder.stat())
    return folder


def _require_private(status: os.stat_result) -> None:
    if os.name != "posix" or status.st_uid != os.getuid() or status.st_mode & 0o022:
        raise PermissionError("others may be able to write to the cache")
