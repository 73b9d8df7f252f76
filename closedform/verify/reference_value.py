"""`verify.reference`: the value of a formula, to digits that can be trusted."""

import time
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS, MAX_DIGITS
from closedform.formula.reading import Where, read
from closedform.formula.worker import OutOfTime, WorkerLost, isolated
from closedform.verify.reference_result import Reference
from closedform.verify.reference_search import METHODS, exact_input

# One call to Arb cannot be interrupted, so many digits are reached in stages, each of which is kept.
FIRST_STAGE_DIGITS = 1000
STAGE_RATIO = 4


def reference(
    formula: Any,
    digits: int = 50,
    at: Mapping[Any, Any] | None = None,
    where: Where = (),
    *,
    seconds: float = DEFAULT_SECONDS,
    method: str = "arb",
) -> Reference:
    """The value of `formula`, with its variables as in `at`, to `digits` significant digits or as many as time allows.

    A value in `at` is a number or a formula, and a float stands for exactly that double. With `method="mpmath"` the
    value comes from plain mpmath quadrature, and is trusted only as far as the default method confirms it.

    >>> reference("Integral(exp(-(x - m)**2), (x, -oo, oo))", digits=20, at={"m": 100})
    1.7724538509055160273 (certified, 20 digits)
    >>> reference("Integral(1/(x*log(x)), (x, 2, oo))")
    divergent to oo: the integral diverges at x = oo
    """
    digits = checked_digits(digits)
    if method not in METHODS:
        raise InputError(f"The method is {' or '.join(map(repr, METHODS))}, not {method!r}.")
    if not isinstance(at, Mapping | None):
        raise InputError("`at` maps names to values, as in {'x': '1/3'}.")
    request = (
        formula if isinstance(formula, str) else read(formula),
        {exact_input(name): exact_input(value) for name, value in (at or {}).items()},
        where,
    )
    started, left, best = time.monotonic(), seconds, Reference("undecided")
    for stage in _stages(digits):
        try:
            found = isolated(METHODS[method], *request, stage, seconds=left)
        except (OutOfTime, WorkerLost) as failure:
            return replace(best, reason=str(failure) or "the time limit was reached")
        if found.value is not None and not found.value:
            return replace(found, digits=digits)
        best = found if found.digits >= best.digits else replace(best, reason=found.reason)
        left = seconds - (time.monotonic() - started)
        if found.digits < stage or left <= 0:
            break
    return best if best.reason or best.digits == digits else replace(best, reason="the time limit was reached")


def checked_digits(digits: Any) -> int:
    if isinstance(digits, bool) or not isinstance(digits, Integral) or not 1 <= int(digits) <= MAX_DIGITS:
        raise InputError(f"The number of digits must be a whole number from 1 to {MAX_DIGITS:,}, not {digits!r}.")
    return int(digits)


def _stages(digits: int) -> list[int]:
    return [*_stages(digits // STAGE_RATIO), digits] if digits > FIRST_STAGE_DIGITS else [digits]
