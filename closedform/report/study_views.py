"""A simulation study as data for JSON."""

import math
from typing import Any

from closedform.numeric.studies.results import Study


def study_data(study: Study) -> dict[str, Any]:
    """The design and every entry. A figure that is missing or infinite is None, so an outer edge may be."""
    entries = [entry.record() for entry in study.entries]
    return _strict({**study.design(), "entries": entries, "notes": study.notes})


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _strict(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_strict, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
