"""The cells of a text file, and the separator between them."""

import re

import numpy as np
import polars as pl

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import EMPTY, NUMBER, Array, Cells, check_size
from closedform.numeric.data.titles import is_unit, quoted

HEAD_LINES = 300  # Enough to get past titles and comments.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "blanks"}
# Commas and blanks also stand inside cells, so they must explain more lines to be chosen.
_WEIGHTS = {",": 0.5, " ": 0.25}
_ONE_COLUMN = "\x1f"
_PANDAS_SERIES = re.compile(r",0\n\d+,")  # The title 0, beside that of its index.
_COMMENT = re.compile(r"^[ \t]*#(?:#* *$|[ \t]+(?!of |\d+[,;\t]).*)", re.MULTILINE)  # Not #N/A, or "# of goals".


def delimited_cells(text: str, decimal: str | None) -> tuple[Cells, str | None]:
    """The cells, and their separator unless there is one column."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")
    text = _COMMENT.sub("", text) if "#" in text else text
    if not text.strip():
        raise InputError("the file is empty.")
    head = "\n".join(text.lstrip().split("\n", HEAD_LINES)[:HEAD_LINES])
    separator = "," if _PANDAS_SERIES.match(head) and decimal != "comma" else _separator(head, decimal)
    if separator and _has_row_names(head, separator):
        text = text.replace('"', f'""{separator}"', 1)
    return _cells(text, separator or _ONE_COLUMN), separator


def _has_row_names(head: str, separator: str) -> bool:
    """R's write.table starts each row with its own quoted name, for which the header has no cell."""
    if not all(line.startswith('"') for line in head.splitlines()):
        return False
    cells = _cells(head, separator)
    header, rows = cells.grid[0], cells.grid[1:]
    last = cells.kind[rows[:, -1]] > EMPTY
    distinct = len(set(cells.words(rows[:, 0]))) == len(rows)
    return bool(
        distinct and last.all() and (cells.kind[header] > EMPTY).tolist() == [True] * (len(header) - 1) + [False]
    )


def _cells(text: str, separator: str) -> Cells:
    if separator == " ":
        text = pl.Series([text]).str.replace_all(r"(?m)^[ \t]+|[ \t]+$", "").str.replace_all(r"[ \t]+", " ")[0]
    content = (text.replace(f'{separator} "', f'{separator}"') if '"' in text else text).encode()
    height, width = _shape(content, separator)
    check_size(height, width)
    frame = _parsed(content, separator, width)
    cells, breaks = pl.concat(frame.get_columns(), rechunk=True), np.zeros(frame.height, int)
    if frame.height < height:  # Line breaks within quotation marks.
        breaks = cells.str.count_matches("\n").fill_null(0).to_numpy().reshape(width, -1).sum(axis=0, dtype=int)
    return Cells.of(cells, np.cumsum(breaks + 1) - breaks)


def _shape(content: bytes, separator: str) -> tuple[int, int]:
    """The number of lines, and of cells in the widest."""
    codes = np.frombuffer(content, np.uint8)
    ends = np.append(np.flatnonzero(codes[:-1] == ord("\n")), len(codes))
    separators = np.searchsorted(np.flatnonzero(codes == ord(separator)), ends)
    return len(ends), int(np.diff(separators, prepend=0).max()) + 1


def _parsed(content: bytes, separator: str, width: int) -> pl.DataFrame:
    """Quotation marks that do not pair up, as in 5" disk, are text."""
    schema = {f"column_{index}": pl.String for index in range(width)}
    options = {"has_header": False, "separator": separator, "schema": schema, "missing_columns": "insert"}
    try:
        return pl.read_csv(content, **options)  # type: ignore[arg-type]
    except pl.exceptions.ComputeError:
        frame = pl.read_csv(content, quote_char=None, **options)  # type: ignore[arg-type]
        return frame.select(pl.all().str.strip_chars('" '))


def _separator(head: str, decimal: str | None) -> str | None:
    """The likeliest one, unless the lines are better read whole."""
    if not (found := _likeliest(head)):
        return None
    separator, cells = found
    whole, split = _whole_lines(head), cells.lines[_split_lines(cells)]
    if not whole.size or (len(whole) < len(split) and not np.isin(split[1:], whole).all()):
        return separator
    return separator if _header_splits(cells, separator, head, whole, split, decimal) else None


def _likeliest(head: str) -> tuple[str, Cells] | None:
    """The separator that leaves a number on most of the lines that it cuts, and those cells."""
    best, most = None, -1.0
    for separator in SEPARATORS:
        cut = [number for number, line in enumerate(head.split("\n"), 1) if separator in line.strip(" ")]
        weight = _WEIGHTS.get(separator, 1)
        if cut and weight * len(cut) > most:
            cells = _cells(head, separator)
            with_number = cells.lines[(cells.kind[cells.grid] == NUMBER).any(axis=1)]
            if (score := weight * np.isin(with_number, cut).sum()) > most:
                best, most = (separator, cells), score
    return best


def _whole_lines(head: str) -> Array:
    """Those that are one number."""
    lines = [line.strip('"') if line.count('"') == 2 else line for line in head.split("\n")]
    kinds = Cells.of_words([line if line == line.strip(",") else "" for line in lines]).kind
    return np.flatnonzero(kinds == NUMBER) + 1


def _split_lines(cells: Cells) -> Array:
    kinds = cells.kind[cells.grid]
    return (kinds == NUMBER).any(axis=1) & (kinds[:, 1:] > EMPTY).any(axis=1)


def _header_splits(cells: Cells, separator: str, head: str, whole: Array, split: Array, decimal: str | None) -> bool:
    """Where most lines, such as 1,5, could be one number, the header tells whether they are."""
    kinds = cells.kind[cells.grid]
    above = np.flatnonzero((cells.lines < whole[0]) & (kinds > EMPTY).any(axis=1) & (kinds != NUMBER).all(axis=1))
    if not (split > (cells.lines[above[-1]] if above.size else 0)).any() or (separator, decimal) == (",", "comma"):
        return False
    both = np.intersect1d(whole, split)
    titles = cells.words(cells.grid[above[-1]]) if above.size else []
    while titles and not titles[-1]:
        titles.pop()
    unclear = not titles or (len(titles) == 2 and is_unit(titles[1]) and f", {titles[1]}\n" in head)
    if unclear and both.size and decimal is None:
        line = quoted(head.split("\n")[both[0] - 1])
        raise InputError(f"no header row shows whether {line} is one number or two. Give --decimal comma or point.")
    return len(titles) > 1 or (not titles and both.size > 0)
