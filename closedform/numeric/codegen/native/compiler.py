"""The C compiler, if there is one: `CC`, or else the first of cc, gcc and clang on the path."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

COMPILE_SECONDS = 120


class CompileError(RuntimeError):
    """The compiler could not be run, or refused the code."""


def command() -> list[str]:
    choices = [shlex.split(os.environ["CC"])] if os.environ.get("CC", "").strip() else [["cc"], ["gcc"], ["clang"]]
    found = ([path, *options] for name, *options in choices if (path := shutil.which(name)))
    return next(found, []) if os.name == "posix" else []


def built(text: str, options: Sequence[str], libraries: Sequence[str], folder: Path) -> Path:
    """A shared library in `folder`. Options that `CC` may carry cannot loosen the arithmetic."""
    source, library = folder / "kernel.c", folder / "kernel.so"
    source.write_text(text, encoding="utf-8")
    strict = ["-fno-fast-math", "-fno-unsafe-math-optimizations", "-ffp-contract=off"]
    words = [*command(), *strict, *options, "-shared", "-fPIC", "-o", str(library), str(source), *libraries, "-lm"]
    try:
        subprocess.run(words, check=True, capture_output=True, text=True, errors="replace", timeout=COMPILE_SECONDS)
    except subprocess.CalledProcessError as error:
        raise CompileError(error.stderr.strip()[:500] or str(error)) from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CompileError(str(error)) from None
    return library
