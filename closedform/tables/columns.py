"""Named columns of numbers from a CSV file, as people and spreadsheets save one."""

import csv
import io
import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_TABLE_ROWS
from closedform.formula.reading import read
from closedform.tables.files import read_text

SEPARATORS = ";\t|, "
HEADER_WITHIN = 200  # Lines of titles and comments that may stand above the header.
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 or 1.234: a decimal, or a thousand and more.
_THOUSANDS = re.compile(
    r"[+-]?\d{1,3}(?:([ '])\d{3})+([.,]\d+)?|[+-]?\d{1,3}(?:([.,])\d{3})+(?!\3)[.,]\d+"
)  # Plainly so.
_COMMENT = re.compile(r"#(\s|#*$)")  # Not #N/A or #DIV/0!, which stand for a number that is missing.
_DECIMAL = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_TO_ASCII = str.maketrans("−\xa0\u202f０１２３４５６７８９．", "-  0123456789.")
_FRACTION = re.compile(r"[+-]?\d{1,300}/0*[1-9]\d{0,300}")
_HEXADECIMAL = re.compile(r"[+-]?0x[0-9a-f]+\.?[0-9a-f]*p[+-]?\d{1,4}", re.IGNORECASE)


@dataclass(frozen=True)
class _Cell:
    text: str
    line: int
    column: str


def read_columns(path: str | os.PathLike[str], names: Sequence[str]) -> dict[str, list[float]]:
    """The columns with these names, each number as the nearest double. Other columns, and empty rows, are skipped."""
    lines = io.StringIO(read_text(path), newline=None).read().split("\n")
    try:
        start, separator, places, width = _header(lines, names)
        cells = list(islice(_cells(lines, start, separator, places, width), len(names) * MAX_TABLE_ROWS + 1))
        if not 0 < len(cells) <= len(names) * MAX_TABLE_ROWS:
            raise InputError(f"there must be from 1 to {MAX_TABLE_ROWS:,} rows of numbers below the header")
        _check_marks(cells, separator)
        return {name: [_number(cell) for cell in cells[i :: len(names)]] for i, name in enumerate(names)}
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}.") from None


def _header(lines: list[str], names: Sequence[str]) -> tuple[int, str, dict[str, int], int]:
    """The first line that names every column: its number, its separator, each name's place, and its cell count."""
    for separators in (SEPARATORS[:-1], SEPARATORS[-1]):  # Blanks last, since a title can mention a variable.
        for number, line in enumerate(lines[:HEADER_WITHIN], 1):
            for separator in separators if not _COMMENT.match(line) else ():
                titles = [
                    title.strip() for title in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                ]
                if places := _places(titles, names, number):
                    return number, separator, places, max(i for i, title in enumerate(titles, 1) if title)
    raise InputError(f"no header row names the column{'s' * (len(names) > 1)} {', '.join(names)}")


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
        raise InputError(f"line {line} has more than one column named {twice[0]}")
    return {name: found[0] for name, found in places.items()}


def _variable(title: str) -> str:
    """λ and \\lambda name the column of lambda."""
    try:
        return title if title.isascii() and "\\" not in title else str(read(title))
    except InputError:
        return title


def _cells(lines: list[str], start: int, separator: str, places: dict[str, int], width: int) -> Iterator[_Cell]:
    rows = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    for row in rows:
        line, texts = start + rows.line_num, [_plain(text) for text in row]
        if not "".join(texts).strip(SEPARATORS) or _COMMENT.match(texts[0]):
            continue
        if any(texts[width:]):
            raise InputError(f"line {line} has more cells than the header: is a decimal comma taken for a separator?")
        for name, place in places.items():
            yield _Cell(texts[place] if place < len(texts) else "", line, name)


def _plain(text: str) -> str:
    """Without marks between thousands, and with ASCII digits, signs and spaces."""
    text = text.strip().translate(_TO_ASCII)
    grouped = _THOUSANDS.fullmatch(text)
    return text.replace(grouped[1] or grouped[3], "") if grouped else text


def _check_marks(cells: list[_Cell], separator: str) -> None:
    """A mark before three digits is a decimal one only if the rest of the file says so."""
    plain = {mark for cell in cells for mark in ".," if mark in cell.text and not _GROUPED.fullmatch(cell.text)}
    if (separator == ";" and len({cell.column for cell in cells}) > 1) or any("," in cell.text for cell in cells):
        for cell in cells:
            if _GROUPED.fullmatch(cell.text) and plain != {cell.text[-4]}:
                raise InputError(
                    f"line {cell.line}, column {cell.column}: {cell.text} could have a decimal mark or a thousands"
                    " mark; write it with a decimal point and no other mark"
                )


def _number(cell: _Cell) -> float:
    value = as_double(cell.text.replace(",", "."))
    if value is None:
        problem = f"{cell.text[:40]!r} is not a finite number" if cell.text else "the cell is empty"
        raise InputError(f"line {cell.line}, column {cell.column}: {problem}")
    return value


def as_double(text: str) -> float | None:
    """The double nearest to a decimal, a fraction or a hexadecimal float, if it is finite."""
    try:
        if _HEXADECIMAL.fullmatch(text):
            return float.fromhex(text)
        value = (
            float(text)
            if _DECIMAL.fullmatch(text)
            else float(Fraction(text))
            if _FRACTION.fullmatch(text)
            else math.nan
        )
    except (OverflowError, ValueError):
        return None
    return value if math.isfinite(value) else None
