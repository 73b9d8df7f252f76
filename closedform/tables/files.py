"""Output files, written whole or not at all."""

import os
from pathlib import Path
from uuid import uuid4

from closedform.formula.errors import InputError


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    """Write `text` as UTF-8. A file already at `path` stays as it is unless the write succeeds."""
    target = Path(path).resolve()
    draft = target.parent / f".{uuid4().hex}.tmp"
    try:
        try:
            draft.write_text(text, encoding="utf-8", newline="")
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
