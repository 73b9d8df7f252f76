"""Text files in, and out: written whole or not at all."""

import os
from pathlib import Path
from uuid import uuid4

import chardet

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_TABLE_BYTES


def read_text(path: str | os.PathLike[str]) -> str:
    return decoded(read_bytes(path), str(path))


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MAX_TABLE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_TABLE_BYTES // 2**20} MiB.")
    return content


def decoded(content: bytes, name: str = "it") -> str:
    encoding = chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise InputError(f"{name} is not a text file. Save it as CSV.")
    return content.decode(encoding, errors="replace")


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write bytes, or text as UTF-8. A file already at `path` stays as it is unless the write succeeds."""
    target = Path(path).resolve()
    draft = target.parent / f".{uuid4().hex}.tmp"
    try:
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
