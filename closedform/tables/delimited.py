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
_COMMENT = re.compile(r"^[ \t]*#(?:#* *$|[ \t]+(?!of |\d+[,;\t]).*)", re.MULTILINE)  # Not #N/A, or "# of goals".


def delimited_cells(text: str, decimal: str | None) -> tuple[Cells, str | None]:
    """The cells, and their separator unless there is one column."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")
    text = _COMMENT.sub("", text) if "#" in text else text
    if not text.strip():
        raise InputError("the file is empty.")
    separator = _separator("\n".join(text.lstrip().split("\n", HEAD_LINES)[:HEAD_LINES]), decimal)
    return _cells(text, separator or _ONE_COLUMN), separator


def _cells(text: str, separator: str) -> Cells:
    lines = pl.Series([text]).str.split("\n").explode(empty_as_null=False)
    if separator == " ":
        text = "\n".join(lines := lines.str.strip_chars().str.replace_all(r"[ \t]+", " "))
    elif f'{separator} "' in text:
        text = text.replace(f'{separator} "', f'{separator}"')
    width = int(lines.str.count_matches(separator, literal=True).to_numpy().max()) + 1
    check_size(len(lines), width)
    frame = _parsed(text.encode(), separator, width)
    cells = pl.concat(frame.get_columns(), rechunk=True)
    breaks = cells.str.count_matches("\n", literal=True).fill_null(0).to_numpy().reshape(width, -1).sum(0, dtype=int)
    return Cells.of(cells, np.cumsum(breaks + 1) - breaks)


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
    """The one that leaves a number beside another cell on most lines."""
    tried = {separator: _cells(head, separator) for separator in SEPARATORS if separator in head}
    if not tried:
        return None
    best = max(tried, key=lambda separator: _WEIGHTS.get(separator, 1) * _split_lines(tried[separator]).sum())
    lines = Cells.of_words([line.strip('"') if line.count('"') == 2 else line for line in head.split("\n")])
    whole = np.flatnonzero((lines.kind == NUMBER) & ~lines.text.str.contains("^,|,$").fill_null(False).to_numpy()) + 1
    split = tried[best].lines[_split_lines(tried[best])]
    if len(whole) < len(split) and not np.isin(split[1:], whole).all():
        return best
    if not whole.size:
        return best
    return best if _header_splits(tried[best], best, head, whole, split, decimal) else None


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
