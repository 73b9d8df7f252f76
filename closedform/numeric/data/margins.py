"""Rows that are not data: notes below a table, totals and other statistics, and a header that is repeated."""

import re
from dataclasses import replace

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import EMPTY, MISSING, NUMBER, TEXT, Array
from closedform.numeric.data.table import Column, Table
from closedform.numeric.data.titles import Role, listed, quoted, role

MOST_NOTES = 200  # Lines below a table.
SMALL_COUNT = 100  # A last count below this can well be the sum of the others by chance.
SENTENCE_WORDS = 4  # "Not measured" and "below detection limit" stand for values; longer text is a note.
_NOTE = re.compile(r"(?i)[*†`]|#\s|(notes?|source|comments?|remarks?|nb|n\.b\.)\b|[^\W\d][^:]*:\s+\S|end\b|\(\d+ rows")
_TOTAL = (
    r"(?:sub ?)?totals?|sum|summe|gesamt|overall|mean|average|avg|median|mittelwert|moyenne"
    r"|variance|std?\.? ?dev|standard (?:deviation|error)"
)
_STATISTIC = rf"(?i)^(?:(?:grand|overall|lab|group|column|sample) )?(?:{_TOTAL})(?: ?\(.*\)| of .*| value)?[:.]?$"
_STATISTICS = (Role.SE, Role.SD, Role.VARIANCE, Role.MEAN, Role.SIZE, Role.DERIVED)


def without_notes(table: Table) -> Table:
    """Without the lines of text at its foot."""
    end = len(table.body)
    while end > max(1, len(table.body) - MOST_NOTES) and _is_note(table, end - 1):
        end -= 1
    return _ending_at(table, end, "notes")


def without_repeated_header(table: Table) -> Table:
    """Files that were joined, or printed in pages, have it more than once."""
    rows = np.flatnonzero((table.cells.kind[table.body] != NUMBER).all(axis=1))
    for column in table.columns:
        rows = rows[(table.cells.text.gather(column.positions[rows]).fill_null("") == column.title).to_numpy()]
    if not rows.size or not any(table.titles):
        return table
    left_out = (*table.left_out, f"the header again on {table.row_word} {table.cells.line(table.body[rows[0], 0])}")
    return replace(table, body=np.delete(table.body, rows, axis=0), left_out=left_out)


def without_statistics(table: Table, group: Column | None = None) -> Table:
    """Without rows such as Total, Mean and SD at its foot. Among the data they are refused, unless `group` has them."""
    end = _start_of_statistics(table)
    labels = [_label(table, row) for row in range(end, len(table.body))]
    table = _ending_at(table, end, listed(labels))
    for column in table.columns[:2]:
        if (group is None or column.number != group.number) and column.role is not Role.NOTE:
            _refuse_statistics(table, column)
    _refuse_unlabelled_statistics(table)
    return table


def _ending_at(table: Table, end: int, what: str) -> Table:
    if end == len(table.body):
        return table
    left_out = f"{what} from {table.row_word} {table.cells.line(table.body[end, 0])} on"
    return replace(table, body=table.body[:end], left_out=(left_out, *table.left_out))


def _label(table: Table, row: int) -> str:
    """The row's first cell, if it is text."""
    positions = table.body[row][table.cells.kind[table.body[row]] != EMPTY]
    return table.cells.word(positions[0]) if positions.size and table.cells.kind[positions[0]] == TEXT else ""


def _is_note(table: Table, row: int) -> bool:
    kinds, label = table.cells.kind[table.body[row]], _label(table, row)
    if not label or (table.cells.text.gather(table.body[:, (kinds > EMPTY).argmax()]) == label).sum() > 1:
        return False
    if not (kinds == NUMBER).any():
        words = " ".join(table.cells.words(table.body[row])).split() if table.separator == " " else label.split()
        apart = (kinds > EMPTY).sum() == 1 and _follows_gap(table, row)
        return bool(_NOTE.match(label)) or len(words) >= SENTENCE_WORDS or apart
    return bool(_NOTE.match(label)) and len(label.split()) > 1 and _follows_gap(table, row)


def _follows_gap(table: Table, row: int) -> bool:
    """Whether it is in a last block, after the only empty line."""
    gaps = np.flatnonzero(np.diff(table.cells.lines[table.body[:, 0] % len(table.cells.lines)]) > 1)
    return bool(gaps.size and gaps[-1] < row and 2 * gaps.size < len(table.body))


def _start_of_statistics(table: Table) -> int:
    """SE, N and Max also name countries, groups and people, so they need a Mean beside them or numbers above."""
    labels: list[str] = []
    for row in range(len(table.body) - 1, 0, -1):
        label = _label(table, row)
        if label in labels or not label or not (role(label) in _STATISTICS or re.match(_STATISTIC, label)):
            break
        labels.insert(0, label)
    above = replace(table, body=table.body[: len(table.body) - len(labels)])
    first = above.columns[0]
    labels = labels[sum(label in above.cells.text.gather(first.positions) for label in labels) :]
    if not (first.is_numeric or not first.filled.any() or any(role(label) is Role.MEAN for label in labels)):
        while labels and not re.match(_STATISTIC, labels[0]):
            labels.pop(0)
    return len(table.body) - len(labels)


def _refuse_statistics(table: Table, column: Column) -> None:
    positions = column.positions[column.kind == TEXT]
    found = positions[table.cells.text.gather(positions).str.contains(_STATISTIC).to_numpy()]
    if found.size:
        raise InputError(
            f"{table.place(found[0], column)}: {quoted(table.cells.word(found[0]))} seems to mark a statistic among"
            " the data. Remove such rows. If it names a group, give its column with --group."
        )


def _refuse_unlabelled_statistics(table: Table) -> None:
    """A last row, or the first of a few after a gap, that has the sum or mean of every column above it."""
    columns = [column for column in table.columns if column.is_numeric and column.role is not Role.INDEX]
    for row in range(max(len(table.body) - 4, 3), len(table.body)) if columns else ():
        if any(column.kind[row] > MISSING for column in table.columns if column not in columns):
            continue
        values = table.cells.value[np.column_stack([column.positions[: row + 1] for column in columns])]
        if name := _statistic_of(values[:-1], values[-1], _follows_gap(table, row)):
            raise InputError(
                f"{table.row_word} {table.cells.line(table.body[row, 0])} has the {name} of each column above it."
                " Remove it, or label it Total or Mean in a first column."
            )


def _far_above(above: Array, last: Array) -> bool:
    small_counts = last.size == 1 and last[0] in range(SMALL_COUNT)
    return bool((last > 2 * np.nanmax(above, axis=0)).all()) and not small_counts


def _statistic_of(above: Array, last: Array, apart: bool) -> str | None:
    """Short decimals meet their mean, and counts their sum, by chance; such a row must also stand apart."""
    with np.errstate(all="ignore"):
        sums, sizes = np.nansum(above, axis=0), np.isfinite(above).sum(axis=0)
        spreads = np.nansum(abs(above - sums / sizes), axis=0) / sizes
        if (abs(last - sums) <= 1e-9 * abs(sums)).all() and (apart or _far_above(above, last)):
            return "sum"
        longer = (np.round(last, 6) != last).any() and np.array_equal(np.round(above, 5), above, equal_nan=True)
        return "mean" if (apart or longer) and (abs(last - sums / sizes) < 0.03 * spreads).all() else None
