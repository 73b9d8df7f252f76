"""A cross-check: one piece of fast code, compared with its definition evaluated by another route."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from closedform import numeric

Comparison = tuple[str, Any, Any]

# A few points do not repay compiling. The cross-checks of the procedures run the compiled code.
generate = partial(numeric.generate, backend="numpy")


@dataclass(frozen=True)
class CrossCheck:
    """`compare` is a module-level function that yields `(label, computed, reference)` for each input.

    Both values are numbers, or nested sequences or arrays of one shape. The reference is an mpmath number of 30
    digits or more. Agreement is relative, and absolute where the reference is exactly zero.
    """

    id: str
    paper: str  # "common-mean" or "penalized-hellinger".
    what: str  # The quantity and the code that computes it.
    route: str  # How the reference is found.
    compare: Callable[[], Iterable[Comparison]]
