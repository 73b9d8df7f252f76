"""Which layout a table of observations has: raw values, or values or classes with their frequencies."""

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import NUMBER, TEXT
from closedform.numeric.data.classes import spelled
from closedform.numeric.data.frequencies import frequency_table
from closedform.numeric.data.margins import without_statistics
from closedform.numeric.data.results import CountData
from closedform.numeric.data.table import Column, Table, names, only
from closedform.numeric.data.titles import Role, counted, quoted, role

LAYOUTS = ("raw", "frequencies")
ACROSS_ROWS = 4  # Values, frequencies, and perhaps percentages and expected frequencies.
_TALLIES = (Role.FREQUENCY, Role.SIZE, Role.SHARE)
_SETTLE = "Give --column alone for raw values, or --column and --frequency for a frequency table"


def counts_in(
    table: Table, layout: str | None = None, column: str | int | None = None, frequency: str | int | None = None
) -> CountData:
    """The observations in a table. Whatever is not given must be plain from the titles and cells."""
    if layout == "raw" and frequency is not None:
        raise InputError("raw values have no column of frequencies. Leave out --layout or --frequency.")
    table = without_statistics(_upright(table) if layout != "raw" else table)
    values, tallies = (None if name is None else table.column(name) for name in (column, frequency))
    if values and values is tallies:
        raise InputError("the same column is chosen twice.")
    if layout == "raw":
        return _raw(table, [values] if values else _candidates(table))
    tallies = tallies or _frequencies(table, values, layout is not None)
    if tallies is None:
        return _raw(table, [values] if values else _raw_columns(table))
    ends = table.with_role(Role.LOWER) + table.with_role(Role.UPPER)
    if not values and [one.role for one in ends] == [Role.LOWER, Role.UPPER]:
        return frequency_table(table, ends, tallies)
    others = [one for one in _candidates(table, tallies) if one.role not in (Role.SHARE, Role.DERIVED)]
    titled = [one for one in others if one.role is Role.VALUE]
    return frequency_table(table, [values or only(titled or others, "the values", "Choose with --column")], tallies)


def _upright(table: Table) -> Table:
    """A frequency table may run across the page, with the values above their frequencies."""
    first = table.columns[0]
    if len(table.columns) < 3 or len(table.body) > ACROSS_ROWS or first.kind[-1] != TEXT:
        return table
    return table.transposed() if set(map(role, table.cells.words(first.positions))) & set(_TALLIES) else table


def _has_classes(column: Column) -> bool:
    positions = column.positions[column.kind > NUMBER]
    return any(map(spelled, column.cells.words(np.r_[positions[:3], positions[-3:]])))


def _candidates(table: Table, taken: Column | None = None) -> list[Column]:
    """The columns of numbers or classes, less those that label the rows, unless there are no others."""
    numeric = [one for one in table.columns if one is not taken and (one.is_numeric or _has_classes(one))]
    codes = (Role.INDEX, Role.GROUP, Role.FACTOR, Role.NOTE)
    kept = [one for one in numeric if not (one.role in codes and any(table.titles))]
    return kept or numeric


def _frequencies(table: Table, values: Column | None, sure: bool) -> Column | None:
    """The column of frequencies. Count and n also title raw counts, so they need distinct values beside them."""
    candidates = _candidates(table)
    if titled := [one for one in table.with_role(Role.FREQUENCY) if one is not values and len(table.columns) > 1]:
        return only(titled, "the frequencies", "Choose with --frequency")
    plain = [one for one in candidates if one.role is not Role.DERIVED]
    first = values or next(iter([one for one in plain if _has_classes(one)] or plain), None)
    rest = [one for one in plain if one is not first and one.role not in (Role.LOWER, Role.UPPER)]
    tallies = [one for one in rest if one.role is Role.SIZE] or [one for one in rest if one.role is Role.SHARE]
    if sure or (first and rest and (_has_classes(first) or first.role is Role.LOWER)):
        return only(tallies or rest, "the frequencies", "Choose with --frequency")
    if first and len(tallies) == 1 and first.number < tallies[0].number and first.distinct == first.filled.sum():
        if _are_values(first):
            return tallies[0]
        if values:
            raise InputError(f"{quoted(tallies[0].name)} could hold frequencies. Give --frequency, or --layout raw.")
    return None


def _are_values(column: Column) -> bool:
    """Unlike the numbers of plots or days, which seldom start at 0."""
    titled = column.role in (Role.VALUE, Role.SIZE) or column.title.lower() in ("x", "k", "y", "class")
    return titled or (column.values.size > 0 and column.values.min() == 0)


def _raw_columns(table: Table) -> list[Column]:
    candidates = _candidates(table)
    if len(table.body) == 1 and not any(table.titles):
        return candidates
    titled = [one for one in candidates if one.role is Role.VALUE]
    alone = len(titled) == 1 and titled[0].distinct < titled[0].filled.sum() and not table.with_role(*_TALLIES)
    column = only(titled if alone else candidates, "the observations", _SETTLE)
    for other in table.columns:
        if other is not column and other.values.size and not other.values[0] and _may_be_values(other, column):
            raise InputError(f"{quoted(other.name)} could number the rows or hold values. {_SETTLE}.")
    return [column]


def _may_be_values(index: Column, column: Column) -> bool:
    """Whether a column that was taken for labels and starts at 0 could be what `column` counts."""
    spelled_out = index.title and index.title.lower().rstrip("s") != index.title.lower()
    return column.role is Role.SIZE and bool(spelled_out or not index.counts_rows) and index.distinct == len(index.kind)


def _raw(table: Table, columns: list[Column]) -> CountData:
    cells = table.numbers(columns) if columns else np.empty(0)
    values = cells[~np.isnan(cells)]
    if not values.size:
        raise InputError(f"there are no numbers in {names(columns or table.columns)}.")
    skipped = cells.size - values.size
    layout = f"{counted(values.size, 'raw value')} in {names(columns)}"
    return CountData(table.reading(layout, columns, skipped), skipped, values)
