"""A function's accuracy as JSON."""

import math
from typing import Any

from closedform.verify.accuracy_result import Accuracy


def accuracy_data(found: Accuracy) -> dict[str, Any]:
    """JSON has no nan or infinity, so such a number is written as text."""
    numbers = {"worst_digits": found.worst_digits, "median_digits": found.median_digits}
    numbers |= dict(zip(("computed", "true"), found.worst_values, strict=True))
    counts = {name: getattr(found, name) for name in ("points", "wrong_signs", "non_finite", "undecided")}
    plain = {name: x if math.isfinite(x) else repr(x) for name, x in numbers.items()}
    return {"formula": found.formula, "args": list(found.args), **plain, "worst_point": found.worst_point, **counts}
