"""Compiled libraries, from the cache where they are there."""

import ctypes
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from closedform.numeric.codegen import keys, store
from closedform.numeric.codegen.native import compiler


@dataclass(frozen=True)
class Code:
    """A C file and how to build it. `core` is the signature of a generalised ufunc, such as "(a),(a)->()"."""

    text: str
    options: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    core: str = ""
    outputs: int = 1


def library(code: Code) -> ctypes.CDLL:
    """The entry's key is that of the code, and not of the product that wrote it, so it outlasts most upgrades."""
    command = compiler.command()
    try:
        return _loaded(keys.key_of((code, command, os.stat(command[0]).st_mtime_ns, keys.processor())), code)
    except OSError as error:
        raise compiler.CompileError(str(error)) from None


@cache
def _loaded(key: str, code: Code) -> ctypes.CDLL:
    """What is loaded is a copy of the bytes that were checked. Some systems forbid code in their temporary folder."""
    if (binary := store.read(key)) is None:
        with tempfile.TemporaryDirectory() as scratch:
            binary = compiler.built(code.text, code.options, code.libraries, Path(scratch)).read_bytes()
        store.write(key, binary)
    with suppress(OSError):
        return _opened(binary, key, store.private_folder())
    return _opened(binary, key, None)


def _opened(binary: bytes, key: str, folder: Path | None) -> ctypes.CDLL:
    with tempfile.NamedTemporaryFile(prefix=key, suffix=".so", dir=folder) as copy:
        copy.write(binary)
        copy.flush()
        return ctypes.CDLL(copy.name)
