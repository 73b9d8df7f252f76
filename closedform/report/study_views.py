"""A simulation study as data for JSON."""

from typing import Any

from closedform.numeric.studies.results import Study
from closedform.report.strict import strict


def study_data(study: Study) -> dict[str, Any]:
    """The design and every entry. A figure that is missing or infinite is None, so an outer edge may be."""
    entries = [entry.record() for entry in study.entries]
    return strict({**study.design(), "entries": entries, "notes": study.notes})
