"""Which layout a table of observations has: raw values, or values or classes with their frequencies."""

from collections.abc import Sequence

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import NUMBER, TEXT
from closedform.numeric.data.classes import spelled
from closedform.numeric.data.frequencies import frequency_table
from closedform.numeric.data.margins import without_statistics
from closedform.numeric.data.results import CountData
from closedform.numeric.data.signs import looks_tallied
from closedform.numeric.data.table import Column, Table, names, only
from closedform.numeric.data.titles import CODES, Role, counted, plain, quoted, role

LAYOUTS = ("raw", "frequencies")
ACROSS_ROWS = 4  # Values, frequencies, and perhaps percentages and expected frequencies.
_TALLIES = (Role.FREQUENCY, Role.SIZE, Role.SHARE)
_SETTLE = "Give --column alone for raw values, or --column and --frequency for a frequency table"


@np.errstate(over="ignore", invalid="ignore")  # Values near 1e308 overflow in the tests of what a column is.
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
    others = _candidates(table, [tallies, *table.with_role(Role.SHARE, Role.DERIVED)])
    titled = [one for one in others if one.role is Role.VALUE]
    if values is None:
        _check_values(values := only(titled or others, "the values", "Choose with --column"))
    return frequency_table(table, [values], tallies)


def _upright(table: Table) -> Table:
    """A frequency table may run across the page, with the values above their frequencies."""
    first = table.columns[0]
    if len(table.columns) < 3 or len(table.body) > ACROSS_ROWS or first.kind[-1] != TEXT:
        return table
    words = sum(one.title[:1].isalpha() and one.role is not Role.DERIVED for one in table.columns[1:])
    tallied = set(map(role, table.cells.words(first.positions))) & set(_TALLIES)
    return table.transposed() if tallied and not words else table


def _has_classes(column: Column) -> bool:
    positions = column.positions[column.kind > NUMBER]
    return any(map(spelled, column.cells.words(np.r_[positions[:3], positions[-3:]])))


def _candidates(table: Table, taken: Sequence[Column] = ()) -> list[Column]:
    """The columns of numbers or classes, less those that label the rows, unless there are no others."""
    numeric = [one for one in table.columns if one not in taken and (one.is_numeric or _has_classes(one))]
    kept = [one for one in numeric if not (one.role in CODES and any(table.titles))]
    return kept or numeric


def _frequencies(table: Table, values: Column | None, sure: bool) -> Column | None:
    """The column of frequencies. Count and n also title raw counts, so they need distinct values beside them."""
    candidates = _candidates(table)
    if titled := [one for one in table.with_role(Role.FREQUENCY) if one is not values and len(table.columns) > 1]:
        return only(titled, "the frequencies", "Choose with --frequency")
    given = [one for one in candidates if one.role is not Role.DERIVED]
    first = values or next(iter([one for one in given if _has_classes(one)] or given), None)
    rest = [one for one in given if one is not first and one.role not in (Role.LOWER, Role.UPPER)]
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
    timed = column.role is Role.CONDITION or column.title == "t"
    return titled or (not timed and column.values.size > 0 and column.values.min() == 0)


def _raw_columns(table: Table) -> list[Column]:
    candidates = _candidates(table)
    if len(table.body) == 1 and not any(table.titles):
        return candidates
    column = only(candidates, "the observations", _SETTLE)
    for other in table.columns:
        if other is not column and other.is_numeric and (_may_be_values(other, column) or _is_listing(column)):
            raise InputError(f"{names([column, other])} could be a frequency table, or label raw values. {_SETTLE}.")
    return [column]


def _is_listing(column: Column) -> bool:
    """Whether it lists values from 0 or 1 up, each once."""
    return len(column.values) > 1 and column.values[0] in (0, 1) and bool((np.diff(column.values) > 0).all())


def _may_be_values(labels: Column, column: Column) -> bool:
    """Whether a column that was taken for labels could be what is counted: Days, unlike Day, or 0, 1, 5."""
    skips = not labels.counts_rows and column.role is Role.SIZE and 0 in labels.values[:1]
    from_pandas = not labels.title and column.title in ("0", "count") and column.is_whole
    return (_is_listing(labels) and (_is_plural(labels) or skips)) or (from_pandas and _is_tally(labels, column))


def _is_tally(index: Column, column: Column) -> bool:
    """Whether a series that was saved with its index came from value_counts or the like."""
    if _has_classes(index):
        return True
    if not index.distinct == len(index.values) == len(column.values):
        return False
    greatest_first = (np.diff(index.values) < 0).any() and (np.diff(column.values) <= 0).all() and column.values.all()
    return bool(greatest_first) or looks_tallied(column.values[np.argsort(index.values)])


def _is_plural(column: Column) -> bool:
    return plain(column.title).endswith("s")


def _check_values(column: Column) -> None:
    if column.title and column.role in CODES and not _is_plural(column) and not _has_classes(column):
        raise InputError(f"{quoted(column.name)} could label the rows or hold the values. {_SETTLE}.")
    if column.role is Role.BIN and not _has_classes(column) and (np.diff(column.values) != 1).any():
        raise InputError(
            f"{quoted(column.name)} seems to mark each class by one point. Write the classes as intervals such as"
            " [0, 5), or give it with --column if these are exact values."
        )


def _raw(table: Table, columns: list[Column]) -> CountData:
    cells = table.numbers(columns) if columns else np.empty(0)
    values = cells[~np.isnan(cells)]
    if not values.size:
        raise InputError(f"there are no numbers in {names(columns or table.columns)}.")
    skipped = cells.size - values.size
    layout = f"{counted(values.size, 'raw value')} in {names(columns)}"
    return CountData(table.reading(layout, columns, skipped), skipped, values)
