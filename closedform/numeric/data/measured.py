"""Which columns of numbers are measurements, and not codes, conditions or statistics of their rows."""

import string
from collections import Counter
from collections.abc import Sequence

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import NUMBER, Array
from closedform.numeric.data.table import Column, Table, names
from closedform.numeric.data.titles import CODES, STATISTICS, Role, plain, quoted, stem

FAR_APART = 3  # Numbers whose sizes differ by this factor, with no overlap, hardly measure one quantity.
ABBREVIATION = 3  # A title this short, such as N, SE or Max, may name a group.
_DEFAULT_STEMS = ("", "x", "v", "var", "col", "column")  # Programs give these to any columns.
_SETTLE = "Give --layout wide if each column is a group, or else choose columns with --group and --column."


def measured_columns(table: Table, labels: Column | None = None) -> list[Column]:
    numeric = [one for one in table.columns if one.is_numeric and one is not labels]
    numeric = [one for one in numeric if not _is_code(table, one, numeric)]
    stems = Counter(stem(one.title) for one in numeric)
    derived = any(one.role is Role.MEAN or (one.role and len(one.title) > ABBREVIATION) for one in numeric)
    kept = [one for one in numeric if not (derived and one.role in STATISTICS and not _in_family(one, stems))]
    return kept or numeric[: len(numeric) == 1]


def wide_columns(table: Table, sure: bool) -> list[Column]:
    """The columns that are groups. Unless the user is `sure` of the layout, none may look like anything else."""
    measured = measured_columns(table) or [one for one in table.columns if one.is_numeric and len(table.columns) == 1]
    if not measured:
        raise InputError(f"none of the columns {names(table.columns)} plainly holds measurements. Give --column.")
    stems, kept = {stem(one.title) for one in measured} - {""}, set(measured)
    measured = [one for one in table.columns if one in kept or _is_spoiled_group(one, stems)]
    if len(measured) > 1 and not sure and not _is_series(measured):
        _refuse_odd_columns(measured)
    for column in table.with_role(*CODES):
        if column not in kept and not column.counts_rows and measured[0].is_whole and _alike(column, measured[0]):
            raise InputError(f"{quoted(column.name)} could hold measurements or codes. Choose groups with --column.")
    return measured


def far_apart(one: Array, other: Array) -> bool:
    smaller, larger = sorted([abs(one).max(), abs(other).max()])
    return bool((one.max() < other.min() or one.min() > other.max()) and larger / FAR_APART > smaller)


def _alike(one: Column, other: Column) -> bool:
    return bool(one.values.size and other.values.size) and not far_apart(one.values, other.values)


def _in_family(column: Column, stems: Counter[str]) -> bool:
    """Whether its title is one of several alike, as S2 is beside S1."""
    return stems[stem(column.title)] > (1 if stem(column.title) else 2)


def _is_code(table: Table, column: Column, numeric: list[Column]) -> bool:
    """Day, NO and Treatment may also name groups, whose numbers are then like those of the others."""
    if not column.title:
        return any(table.titles) and column is table.columns[0] and column.is_whole
    if column.role not in CODES:
        return False
    return column.is_whole or not any(one is not column and _alike(column, one) for one in numeric)


def _is_spoiled_group(column: Column, stems: set[str]) -> bool:
    """Whether a column of mostly text is a group all the same, to be refused and not ignored."""
    if column.is_numeric or column.role or not column.filled.any():
        return False
    return stem(column.title) in stems or bool((column.kind == NUMBER).any())


def _is_series(columns: Sequence[Column]) -> bool:
    """Whether the titles run A, B, C or Lab 1, Lab 2."""
    stems = {stem(one.title) for one in columns}
    letters = "".join(sorted(plain(one.title) or "?" for one in columns))
    return len(stems) == 1 and (stems.isdisjoint(_DEFAULT_STEMS) or letters == string.ascii_lowercase[: len(columns)])


def _refuse_odd_columns(columns: list[Column]) -> None:
    stems = Counter(stem(one.title) for one in columns)
    for index, column in enumerate(columns):
        other = columns[1 if index == 0 else 0]
        if doubt := _odd_title(column, stems) or _odd_numbers(column, other, stems, first=index == 0):
            hint = "" if column.title else " If the titles are numbers, give their line with --header."
            raise InputError(f"{quoted(column.name)} {doubt}, so it may not be a group. {_SETTLE}{hint}")


def _odd_title(column: Column, stems: Counter[str]) -> str | None:
    if not column.title:
        return "has no title"
    alone = stems[stem(column.title)] == 1
    other_job = column.role in (Role.VALUE, Role.UNCERTAINTY, Role.FREQUENCY, Role.MEAN, Role.CONDITION)
    family = max(stems.values()) > stems.total() / 2
    return "is not titled like the others" if alone and (other_job or family) else None


def _odd_numbers(column: Column, other: Column, stems: Counter[str], first: bool) -> str | None:
    values = column.values
    if len(values) < 2 or not other.values.size:
        return None
    related = stems[stem(column.title)] > 1
    if column.is_whole:
        steps, coarse = np.diff(values), not other.is_whole
        if 2 <= column.distinct <= len(values) / 2 and (coarse or (first and values.min() in (0, 1))):
            return "repeats a few whole numbers, as codes do"
        rising = len(values) > 2 and (steps > 0).all() and (steps == steps[0]).all()
        if (column.counts_rows or rising) and (coarse or (column.counts_rows and not related)):
            return "seems to number the rows"
    unrelated = not related or column.role in STATISTICS
    return "has numbers of another size than the others" if unrelated and far_apart(values, other.values) else None
