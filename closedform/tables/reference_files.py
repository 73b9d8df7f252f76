"""Reference tables as CSV, JSON and pytest files."""

import csv
import io
import json
import math
import os
import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Any

from closedform.formula.errors import InputError
from closedform.tables.files import read_text, write_atomically
from closedform.tables.reference_rows import ReferenceTable, Row

FORMAT = 1
FORMS = {".csv": "csv", ".json": "json", ".py": "pytest"}
DEFAULT_TOLERANCE = 1e-12
_TITLE = "closedform reference table, format"
_RESULTS = ("value", "decimal", "digits", "status", "reason")
_FUNCTION = re.compile(r"((?!\d)\w+(?:\.(?!\d)\w+)*):((?!\d)\w+(?:\.(?!\d)\w+)*)")

_PYTEST = """{header}
import functools
import importlib
from math import inf  # noqa: F401

import pytest

FUNCTION = functools.reduce(getattr, {attributes!r}, importlib.import_module({module!r}))
RELATIVE_TOLERANCE = {tolerance!r}
LEAST_DOUBLE = 5e-324

# ({names}), the nearest double, the long decimal
CASES = [
{cases}]


@pytest.mark.parametrize(("inputs", "expected", "decimal"), CASES, ids=[str(case[0]) for case in CASES])
def test_reference_value(inputs, expected, decimal):
    if expected is None:
        pytest.skip(decimal)
    assert float(FUNCTION(*inputs)) == pytest.approx(expected, rel=RELATIVE_TOLERANCE, abs=LEAST_DOUBLE), decimal
"""


def write_table(table: ReferenceTable, path: str | os.PathLike[str], **options: Any) -> None:
    """Write `table_text` in the form that the file's ending names: .csv, .json, or .py for pytest."""
    write_atomically(path, table_text(table, form_of(path), **options))


def form_of(path: str | os.PathLike[str]) -> str:
    if Path(path).suffix.lower() not in FORMS:
        raise InputError(f"{path} must end in {', '.join(FORMS)}, which says what form to write.")
    return FORMS[Path(path).suffix.lower()]


def table_text(
    table: ReferenceTable, form: str = "csv", function: str = "", tolerance: float = DEFAULT_TOLERANCE
) -> str:
    """The table as "csv", as "json", or as a "pytest" file that tests `function`, written "module:name"."""
    check_options(form, function, tolerance)
    if form == "pytest":
        return _pytest(table, function, tolerance)
    return _json(table) if form == "json" else _csv(table)


def check_options(form: str, function: str, tolerance: float) -> None:
    if form not in FORMS.values():
        raise InputError(f"The form is one of {', '.join(FORMS.values())}, not {form!r}.")
    if form == "pytest" and not _FUNCTION.fullmatch(function):
        raise InputError("A pytest file needs the function that it tests, written as in scipy.special:gammaln.")
    if not 0 <= tolerance < 1:
        raise InputError(f"The relative tolerance must be at least 0 and below 1, not {tolerance}.")


def _comments(table: ReferenceTable) -> str:
    """A space after each separator keeps a spreadsheet from taking what follows for a formula."""
    lines = [f"{_TITLE} {FORMAT}", *(f"{key}: {text}" for key, text in table.made.items())]
    return "".join(f"# {re.sub(r'([,;]) ?', lambda match: match[1] + ' ', ' '.join(line.split()))}\n" for line in lines)


def _csv(table: ReferenceTable) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow((*table.names, *_RESULTS))
    writer.writerows((*row.inputs, *(getattr(row, name) for name in _RESULTS)) for row in table.rows)
    return _comments(table) + buffer.getvalue()


def _json(table: ReferenceTable) -> str:
    """JSON has no infinity, so that value is the string "inf" or "-inf"."""
    rows = (
        vars(row) | {"value": row.value if math.isfinite(row.value or 0) else repr(row.value)} for row in table.rows
    )
    head = json.dumps({"format": FORMAT, "made": table.made, "names": table.names}, indent=2).removesuffix("\n}")
    return head + ',\n  "rows": [\n' + ",\n".join(f"    {json.dumps(row)}" for row in rows) + "\n  ]\n}\n"


def _pytest(table: ReferenceTable, function: str, tolerance: float) -> str:
    module, _, attributes = function.partition(":")
    whole = [f"{name} integer" in table.made["where"].split(" and ") for name in table.names]
    cases = (
        (
            tuple(int(x) if exact else x for x, exact in zip(row.inputs, whole, strict=True)),
            row.value,
            row.reason if row.value is None else row.decimal,
        )
        for row in table.rows
    )
    return _PYTEST.format(
        header=_comments(table),
        attributes=attributes.split("."),
        module=module,
        tolerance=tolerance,
        names=", ".join(table.names),
        cases="".join(f"    {case!r},\n" for case in cases),
    )


def read_table(path: str | os.PathLike[str]) -> ReferenceTable:
    """A table from a CSV or JSON file that `write_table` wrote."""
    text = read_text(path)
    try:
        return _from_json(json.loads(text)) if text.lstrip().startswith("{") else _from_csv(text.splitlines())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, KeyError, TypeError, IndexError, RecursionError, csv.Error):
        raise InputError(f"{path} is not a reference table as closedform writes one, or has been altered.") from None


def _from_json(data: dict[str, Any]) -> ReferenceTable:
    _check_format(data["format"])
    rows = (_row(row["inputs"], *(row[name] for name in _RESULTS)) for row in data["rows"])
    return ReferenceTable(tuple(data["names"]), tuple(rows), dict(data["made"]))


def _from_csv(lines: list[str]) -> ReferenceTable:
    title, *comments = (line[2:] for line in takewhile(lambda line: line.startswith("# "), lines))
    _check_format(int(title.removeprefix(_TITLE)))
    header, *records = filter(None, csv.reader(lines[len(comments) + 1 :]))
    width = len(header) - len(_RESULTS)
    rows = (_row(record[:width], *record[width:]) for record in records)
    return ReferenceTable(tuple(header[:width]), tuple(rows), dict(line.split(": ", 1) for line in comments))


def _row(inputs: Iterable[Any], value: Any, decimal: str, digits: Any, status: str, reason: str) -> Row:
    return Row(
        tuple(map(float, inputs)), None if value in (None, "") else float(value), decimal, int(digits), status, reason
    )


def _check_format(number: int) -> None:
    if number != FORMAT:
        raise InputError(f"its format is {number}, and this release reads format {FORMAT}.")
