"""Rows that are not data: notes below a table, totals and other statistics, and a header that is repeated."""

import math
import re
from dataclasses import replace
from itertools import dropwhile

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import EMPTY, MISSING, NUMBER, TEXT
from closedform.numeric.data.signs import BEYOND_CHANCE, far_apart, last_place, rounds_to
from closedform.numeric.data.table import Column, Table
from closedform.numeric.data.titles import STATISTICS, Role, listed, quoted, role

MOST_NOTES = 200  # Lines below a table.
MOST_STATISTICS = 4  # Rows at the foot, such as n, sum, mean and sd.
SAME = 1e-9  # A sum that a spreadsheet shows is this close to ours.
APART_CHANCE = 0.1  # A row that also stands apart from the others needs less proof.
SMALL_COUNT = 100  # A last count below this can well be the sum of the others by chance.
SENTENCE_WORDS = 4  # "Not measured" and "below detection limit" stand for values; longer text is a note.
_NOTE = re.compile(r"(?i)[*†`]|#\s|(notes?|source|comments?|remarks?|nb|n\.b\.)\b|[^\W\d][^:]*:\s+\S|end\b|\(\d+ rows")
_TOTAL = (
    r"(?:sub ?)?totals?|sum|summe|overall|pooled|combined|all(?: labs| groups| laboratories)?"
    r"|gesamt(?:ergebnis)?|insgesamt|total g[eé]n[eé]ral|totale"
    r"|mean|average|avg|median|mittelwert|moyenne"
    r"|variance|std?\.? ?dev|standard (?:deviation|error)"
)
_STATISTIC = rf"(?i)^(?:(?:grand|overall|lab|group|column|sample) )?(?:{_TOTAL})(?: ?\(.*\)| of .*| value)?[:.]?$"


def without_notes(table: Table) -> Table:
    """Without the lines of text at its foot."""
    end = len(table.body)
    while end > max(1, len(table.body) - MOST_NOTES) and _is_note(table, end - 1):
        end -= 1
    return _ending_at(table, end, "notes")


def without_side_notes(table: Table) -> Table:
    """Without untitled cells to its right, past an empty column, where people put a Mean and its value."""
    width = max((number for number, title in enumerate(table.titles, 1) if title), default=0)
    kinds = table.cells.kind[table.body[:, width:]]
    if not (width and kinds.size) or (kinds[:, 0] > EMPTY).any() or not (kinds == TEXT).any():
        return table
    words = table.cells.words(table.body[:, width:][kinds == TEXT][:MOST_NOTES])
    if (kinds == NUMBER).any() and not any(role(word) in STATISTICS for word in words):  # They may be more data.
        return table
    header = None if table.header is None else table.header[:width]
    left_out = (*table.left_out, f"the untitled cells to the right of column {width}")
    return replace(table, titles=table.titles[:width], header=header, body=table.body[:, :width], left_out=left_out)


def without_repeated_header(table: Table) -> Table:
    """Files that were joined, or printed in pages, have it more than once."""
    rows = np.flatnonzero((table.cells.kind[table.body] != NUMBER).all(axis=1))
    for column in table.columns:
        if not rows.size:
            return table
        rows = rows[(table.cells.text.gather(column.positions[rows]).fill_null("") == column.title).to_numpy()]
    if not rows.size or not any(table.titles):
        return table
    for row in rows[rows > 0]:
        line, before = (table.cells.line(position) for position in table.body[[row, row - 1], 0])
        if line > before + 1 or not (table.cells.kind[table.body[row - 1]] == NUMBER).any():
            raise InputError(f"{table.row_word} {line} starts a second table. Keep one, or join them with no gap.")
    left_out = (*table.left_out, f"the header again on {table.row_word} {table.cells.line(table.body[rows[0], 0])}")
    return replace(table, body=np.delete(table.body, rows, axis=0), left_out=left_out)


def without_statistics(table: Table, group: Column | None = None) -> Table:
    """Without rows such as Total, Mean and SD at its foot. Among the data they are refused, unless `group` has them."""
    end = _start_of_statistics(table)
    labels = [_label(table, row) for row in range(end, len(table.body))]
    table = _ending_at(table, end, listed(labels))
    for index, column in enumerate(table.columns):
        if group is None or column.number != group.number:
            if index < 2 and column.role is not Role.NOTE:
                _refuse_statistics(table, column)
            if len(table.columns) > 1 and column.role is Role.INDEX and (column.title or index == 0):
                _refuse_unnumbered(table, column)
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
        if label in labels or not label or not (role(label) in STATISTICS or re.match(_STATISTIC, label)):
            break
        labels.insert(0, label)
    above = replace(table, body=table.body[: len(table.body) - len(labels)])
    first = above.columns[0]
    labels = labels[sum(label in above.cells.text.gather(first.positions) for label in labels) :]
    if first.filled.any() and not first.is_numeric:
        leading = (Role.SIZE, Role.DERIVED) if Role.MEAN in map(role, labels) else ()
        labels = list(dropwhile(lambda label: not re.match(_STATISTIC, label) and role(label) not in leading, labels))
    return len(table.body) - len(labels)


def _refuse_statistics(table: Table, column: Column) -> None:
    positions = column.positions[column.kind == TEXT]
    found = positions[table.cells.text.gather(positions).str.contains(_STATISTIC).to_numpy()]
    if found.size:
        raise InputError(
            f"{table.place(found[0], column)}: {quoted(table.cells.word(found[0]))} seems to mark a statistic among"
            " the data. Remove such rows. If it names a group, give its column with --group."
        )


def _refuse_unnumbered(table: Table, column: Column) -> None:
    """Among runs 1, 2, 3, a row labelled Target is something else. So is one labelled in any other language."""
    words = column.positions[column.kind == TEXT]
    words = words[~table.cells.text.gather(words).str.contains("[0-9]").to_numpy()]
    if 0 < len(words) <= column.filled.sum() / 2 and (column.title or column.is_numeric) and column.is_whole:
        raise InputError(
            f"{table.place(words[0], column)}: {quoted(table.cells.word(words[0]))} is not numbered like the other"
            " rows. Number the row if it holds data, and remove it if not."
        )


def _refuse_unlabelled_statistics(table: Table) -> None:
    """A row near the foot that has the sum, the mean or the standard deviation of every column above it."""
    columns = [column for column in table.columns if column.is_numeric and column.role is not Role.INDEX]
    labels = [column for column in table.columns if column not in columns and column.role is not Role.NOTE]
    for row in range(max(len(table.body) - MOST_STATISTICS, 3), len(table.body)) if columns else ():
        if any(column.kind[row] > MISSING for column in labels) or any(one.kind[row] != NUMBER for one in columns):
            continue
        if not (first := _statistic_of(columns[0], row)):
            continue
        found = [first, *(_statistic_of(column, row) or ("", 1) for column in columns[1:])]
        names, chance = {name for name, _ in found}, math.prod(chance for _, chance in found)
        if len(names) == 1 and (chance < BEYOND_CHANCE or (chance < APART_CHANCE and _stands_apart(table, row))):
            raise InputError(
                f"{table.row_word} {table.cells.line(table.body[row, 0])} has the {names.pop()} of each column above"
                " it. Remove it, or label it Total or Mean in a first column."
            )


def _stands_apart(table: Table, row: int) -> bool:
    first = table.columns[0]
    return _follows_gap(table, row) or bool(first.role is Role.INDEX and first.filled[:row].all() > first.filled[row])


def _statistic_of(column: Column, row: int) -> tuple[str, float] | None:
    """Which statistic of the cells above this one is, and roughly the chance that a measurement would be."""
    count = np.count_nonzero(column.kind[:row] == NUMBER)
    above, last = column.values[:count], column.values[count : count + 1]
    if count < 2:
        return None
    small_count = column.is_whole and last[0] < SMALL_COUNT
    if abs(last[0] - above.sum()) <= SAME * abs(last[0]):
        return "sum", 0 if last[0] > 2 * above.max() and not small_count else APART_CHANCE / 2
    mean, sd, own = above.mean(), above.std(ddof=1), last_place(last)
    if small_count or not (sd > 0 and (rounds_to(mean, last, own) or rounds_to(sd, last, own))):
        return None
    theirs = last_place(above)
    place = min(own, theirs)
    if rounds_to(mean, last, place):  # Nine in ten measurements would have the places that only this one has.
        return "mean", min(place / (math.sqrt(math.tau) * sd), 1) * (place / theirs) ** count
    return (
        ("standard deviation", 0) if rounds_to(sd, last, place) and own < sd / 10 and far_apart(above, last) else None
    )
