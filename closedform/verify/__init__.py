"""Reference values, and checks of claims against them."""

from importlib import import_module
from typing import Any

from closedform.verify.checking import Verdict, assert_holds, check
from closedform.verify.claim_file import read_claim_file
from closedform.verify.claim_file_runner import check_file, check_files
from closedform.verify.reference_result import Reference
from closedform.verify.reference_value import reference

_ON_NUMPY = {"Accuracy": "accuracy_result", "accuracy": "accuracy_search", "assert_accurate": "accuracy_search"}
__all__ = [
    "Accuracy",
    "Reference",
    "Verdict",
    "accuracy",
    "assert_accurate",
    "assert_holds",
    "check",
    "check_file",
    "check_files",
    "read_claim_file",
    "reference",
]


def __getattr__(name: str) -> Any:
    """Import these on first use: checking a claim needs no NumPy."""
    if name in _ON_NUMPY:
        return getattr(import_module(f"{__name__}.{_ON_NUMPY[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
