"""Data that strict JSON can hold."""

import math
from typing import Any


def strict(value: Any) -> Any:
    """Arrays as lists, and None for a figure that is missing or infinite."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {name: strict(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(strict, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
