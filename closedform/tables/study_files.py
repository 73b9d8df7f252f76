"""A simulation study as a CSV file, with a row for each quantity in each setting."""

import csv
import io
import json
import math
import os
from typing import TYPE_CHECKING, Any

from closedform.tables.files import write_atomically

if TYPE_CHECKING:
    from closedform.numeric.studies.results import Study

FORMULA_STARTS = ("=", "+", "-", "@")


def study_csv(study: "Study") -> str:
    """`study.records()` with all their digits. Text is quoted, and a missing or infinite figure is empty."""
    records, buffer = study.records(), io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(records[0])
    writer.writerows(map(_cell, record.values()) for record in records)
    return buffer.getvalue()


def write_study(study: "Study", path: str | os.PathLike[str]) -> None:
    """Write `study_csv`, whole or not at all."""
    write_atomically(path, study_csv(study))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        text = "".join(character if character.isprintable() else " " for character in value)
        return "'" * text.lstrip().startswith(FORMULA_STARTS) + text  # A spreadsheet would run it otherwise.
    if isinstance(value, tuple):
        return json.dumps(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
