"""A frequency table out of columns whose jobs are known. No frequency is ever expanded into values."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_HISTOGRAM_CELLS
from closedform.numeric.data.cells import EMPTY, MISSING, NUMBER, Array, Cells
from closedform.numeric.data.classes import Class, Classes, spelled
from closedform.numeric.data.results import CountData
from closedform.numeric.data.table import Column, Table, names
from closedform.numeric.data.titles import Role, counted, quoted

ROUNDED_SHARES = 0.03  # Whole percentages may add up to 97 or 103.


def frequency_table(table: Table, columns: Sequence[Column], tallies: Column) -> CountData:
    """`columns` has the values or classes, or else the lower and the upper ends."""
    frequencies = _frequencies(table, tallies)
    rows = np.any([column.filled for column in columns], axis=0)
    _check_known(table, tallies, rows)
    skipped = int(np.count_nonzero(~rows | np.isnan(frequencies)))
    frequencies = np.nan_to_num(frequencies)
    _check_unlabelled(table, columns[0], frequencies, rows)
    frequencies, kept = frequencies[rows], [replace(column, positions=column.positions[rows]) for column in columns]
    if not frequencies.sum():
        raise InputError(f"there is no frequency above 0 in {quoted(tallies.name)}.")
    layout = (
        f" in {names(columns)} and frequencies in {quoted(tallies.name)}, which add up to {frequencies.sum():,.12g}"
    )
    if len(kept) == 1 and (kept[0].kind == NUMBER).all():
        values, which = np.unique(table.numbers(kept), return_inverse=True)
        layout = f"a frequency table: {counted(len(values), 'value')}{layout}"
        reading = table.reading(layout, [*columns, tallies], skipped)
        return CountData(reading, skipped, values, np.bincount(which.ravel(), frequencies))
    classes = _classes(table, kept)
    remarks = ["Each range holds its lower end and not its upper one"] * classes.share_ends
    layout = f"a frequency table: {counted(len(frequencies), 'class')}{layout}"
    return CountData(table.reading(layout, [*columns, tallies], skipped, remarks), skipped, None, frequencies, classes)


def _frequencies(table: Table, column: Column) -> Array:
    values = table.numbers([column])[:, 0]
    total = np.nansum(values)
    shares = column.role is Role.SHARE or "%" in column.title or math.isclose(total, 1, rel_tol=ROUNDED_SHARES)
    wrong = (values < 0) | ((values % 1 > 0) & (not shares))
    if wrong.any():
        position = column.positions[wrong.argmax()]
        raise InputError(
            f"{table.place(position, column)}: a frequency is a whole number from 0 up, unlike"
            f" {table.cells.word(position)}. If 1.234 is above a thousand, give --decimal comma."
        )
    if shares and not any(math.isclose(total, whole, rel_tol=ROUNDED_SHARES) for whole in (1, 100)):
        raise InputError(f"the shares in {quoted(column.name)} add up to {total:g}, which is neither 1 nor 100.")
    return values / total if shares else values  # Percentages are no sample of 100.


def _check_known(table: Table, column: Column, rows: Array) -> None:
    """A blank or a dash is a frequency of 0. One that is not available cannot be left out without bias."""
    for position in column.positions[rows & (column.kind == MISSING)]:
        if table.cells.word(position).strip("-–—."):
            raise InputError(f"{table.place(position, column)}: this frequency is missing. Write 0 if there were none.")


def _check_unlabelled(table: Table, column: Column, frequencies: Array, rows: Array) -> None:
    """A frequency beside an empty cell is a total, or a slip. Beside NA it counts missing values."""
    blank = np.flatnonzero((frequencies > 0) & ~rows & (column.kind == EMPTY))
    if blank.size and not (blank.tolist() == [len(rows) - 1] and frequencies[-1] == frequencies[rows].sum()):
        raise InputError(f"{table.place(column.positions[blank[0]], column)}: this frequency has no value.")


def _classes(table: Table, columns: list[Column]) -> Classes:
    if len(columns[0].positions) > MAX_HISTOGRAM_CELLS:
        table.numbers(columns)
        raise InputError(f"there are more classes than the limit of {MAX_HISTOGRAM_CELLS:,}.")
    places = [table.place(position, columns[0]) for position in columns[0].positions]
    words = [table.cells.words(column.positions) for column in columns]
    parts: list[tuple[str, str, bool, bool | None]]
    if len(columns) == 2:
        parts = [(low or "-inf", high or "inf", True, None) for low, high in zip(*words, strict=True)]
    else:
        parts = [_parts(*cell) for cell in zip(words[0], columns[0].kind, places, strict=True)]
    ends = _ends(table, [end for part in parts for end in part[:2]], places)
    return Classes([Class(place, *pair, *part[2:]) for place, pair, part in zip(places, ends, parts, strict=True)])


def _parts(word: str, kind: int, place: str) -> tuple[str, str, bool, bool | None]:
    parts = (word, word, True, True) if kind == NUMBER else spelled(word)
    if parts is None:
        raise InputError(f"{place}: {quoted(word)} is neither a number nor a class such as 0-4, 7+ or [0, 5).")
    return parts


def _ends(table: Table, words: list[str], places: list[str]) -> list[tuple[float, float]]:
    ends, doubtful = Cells.of_words(words).numbers(np.arange(len(words)), table.decimal, table.separator == ";")
    for index, word in enumerate(words):
        if word.lower().lstrip("+-") in ("inf", "infinity", "∞"):
            ends[index] = -math.inf if word.startswith("-") else math.inf
        elif doubtful[index] or np.isnan(ends[index]):
            hint = ". Say which mark is the decimal one with --decimal" if doubtful[index] else ""
            raise InputError(f"{places[index // 2]}: {quoted(word)} is not plainly a number{hint}.")
    return list(zip(ends[::2].tolist(), ends[1::2].tolist(), strict=True))
