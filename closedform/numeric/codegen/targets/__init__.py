"""The languages of exported code.

Each module has `source(program, header)`, `is_installed()` and `run(text, program, arrays)`.
"""

from types import ModuleType

from closedform.formula.errors import InputError
from closedform.numeric.codegen.targets import c, python, r, torch

TARGETS = {"python": python, "c": c, "r": r, "torch": torch}


def target(language: str) -> ModuleType:
    if not isinstance(language, str) or language.lower() not in TARGETS:
        raise InputError(f"Source cannot be generated in {language!r}; the choices are: {', '.join(TARGETS)}.")
    return TARGETS[language.lower()]
