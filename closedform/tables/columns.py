"""Named columns of numbers from a file, as people and spreadsheets save one."""

import os
from collections.abc import Sequence

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_TABLE_ROWS
from closedform.formula.reading import read
from closedform.numeric.data.cells import NUMBER, Cells
from closedform.numeric.data.margins import without_notes
from closedform.numeric.data.table import Table, named_in_errors
from closedform.tables.files import read_bytes
from closedform.tables.headers import HEADER_WITHIN
from closedform.tables.sources import below, checked, file_rows


def read_columns(path: str | os.PathLike[str], names: Sequence[str]) -> dict[str, list[float]]:
    """The columns with these names, each number as the nearest double. Other columns, and empty rows, are skipped."""
    content = read_bytes(path)
    with named_in_errors(str(path)):
        table, places = _named(file_rows(content), names)
        if not 0 < len(table.body) <= MAX_TABLE_ROWS:
            raise InputError(f"there must be from 1 to {MAX_TABLE_ROWS:,} rows of numbers below the header.")
        table = checked(without_notes(table))
        columns = {column.number - 1: column for column in table.columns}
        values = table.numbers([columns[places[name]] for name in names], required=True)
        return dict(zip(names, values.T.tolist(), strict=True))


def doubles(words: Sequence[str]) -> list[float]:
    """The nearest doubles of those words that are finite numbers."""
    cells = Cells.of_words(words)
    return cells.value[cells.kind == NUMBER].tolist()


def _named(rows: Table, names: Sequence[str]) -> tuple[Table, dict[str, int]]:
    """The table below the first row that names every column, and each name's place."""
    for row, positions in enumerate(rows.body[:HEADER_WITHIN]):
        if places := _places(rows.cells.words(positions), names, rows.cells.line(positions[0])):
            return below(rows, row), places
    raise InputError(f"no header row names the column{'s' * (len(names) > 1)} {', '.join(names)}.")


def _places(titles: list[str], names: Sequence[str], line: int) -> dict[str, int] | None:
    spelled = [_variable(title) for title in titles]
    places = {}
    for name in names:
        found = [i for i, title in enumerate(spelled) if title == name]
        found = found or [i for i, title in enumerate(spelled) if title.lower() == name.lower() and title not in names]
        if not found:
            return None
        places[name] = found
    if twice := [name for name, found in places.items() if len(found) > 1]:
        raise InputError(f"line {line} has more than one column named {twice[0]}.")
    return {name: found[0] for name, found in places.items()}


def _variable(title: str) -> str:
    """λ and \\lambda name the column of lambda."""
    try:
        return title if title.isascii() and "\\" not in title else str(read(title))
    except InputError:
        return title
