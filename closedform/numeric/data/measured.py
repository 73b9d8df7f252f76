"""Which columns of numbers are measurements, and not codes, conditions or statistics of their rows."""

import string
from collections import Counter
from collections.abc import Sequence

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import NUMBER, Array
from closedform.numeric.data.signs import BEYOND_CHANCE, far_apart, last_place, rounds_to
from closedform.numeric.data.table import Column, Table, names
from closedform.numeric.data.titles import CODES, STATISTICS, SUMMARY_TITLES, Role, plain, quoted, stem, unit

WIDER = 10  # A column that varies this much more than the others may cover their values by chance.
LEAST_BLOCKED = 6  # Fewer whole measurements than this may run 1, 1, 2, 2 by chance.
ABBREVIATION = 3  # A title this short, such as N, SE or Max, may name a group.
_DEFAULT_STEMS = ("", "x", "v", "var", "col", "column")  # Programs give these to any columns.
_COUNTERS = ("n", "number", "measurement", "reading", "observation")  # Over 1, 2, 3 these only number the rows.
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
    if not sure:
        _refuse_summaries(table, measured)
    if len(measured) > 1 and not sure and not _is_series(measured):
        _refuse_odd_columns(measured)
    for column in table.with_role(*CODES):
        if column not in kept and not column.counts_rows and measured[0].is_whole and _alike(column, measured[0]):
            raise InputError(f"{quoted(column.name)} could hold measurements or codes. Choose groups with --column.")
    return measured


def group_numbers(table: Table, measured: list[Column]) -> Column | None:
    """The one column that runs 1, 1, 2, 2 beside one of measurements, whatever its title."""
    found = [one for one in table.columns if one.title and one.role in (None, Role.INDEX) and _runs_in_blocks(one)]
    rest = [one for one in measured if one not in found]
    if len(found) != 1 or len(rest) != 1 or not rest[0].values.size or _is_series([*found, *rest]):
        return None
    coarse = not rest[0].is_whole and len(table.body) >= LEAST_BLOCKED
    unlike = rest[0].role is Role.VALUE or coarse or not _alike(found[0], rest[0])
    return found[0] if unlike else None


def _runs_in_blocks(column: Column) -> bool:
    if not ((column.kind == NUMBER).all() and column.values[0] in (0, 1)):
        return False
    steps = np.diff(column.values)
    return bool(np.isin(steps, (0, 1)).all() and steps.any() and np.bincount(column.values.astype(int))[1:].min() > 1)


def _alike(one: Column, other: Column) -> bool:
    return bool(one.values.size and other.values.size) and not far_apart(one.values, other.values)


def _in_family(column: Column, stems: Counter[str]) -> bool:
    """Whether its title is one of several alike, as S2 is beside S1."""
    return stems[stem(column.title)] > (1 if stem(column.title) else 2)


def _is_code(table: Table, column: Column, numeric: list[Column]) -> bool:
    """Day, NO and Treatment may also name groups, whose numbers are then like those of the others."""
    if not column.title:
        return any(table.titles) and column is table.columns[0] and column.is_whole
    if plain(column.title) in _COUNTERS and column.counts_replicates:
        return any(one is not column and one.title and one.role not in (*CODES, *STATISTICS) for one in numeric)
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


def _refuse_summaries(table: Table, measured: list[Column]) -> None:
    """Sizes and means that are not those of their rows belong to summaries, whose other titles were not known."""
    for column in table.with_role(Role.SIZE):
        sizes = column.is_whole and column.values.size and column.values.min() > 1
        unlike = column not in measured or not all(one.is_whole for one in measured)
        if sizes and unlike and not np.array_equal(column.values, np.sum([one.filled for one in measured], axis=0)):
            raise InputError(f"{quoted(column.name)} seems to hold the sizes of groups. {SUMMARY_TITLES}. {_SETTLE}")
    for column in table.with_role(Role.MEAN):
        if column not in measured and len(np.unique(column.values)) > 1 and not _has_means(column, measured):
            raise InputError(
                f"{quoted(column.name)} is titled as a mean, but is not that of its rows. {SUMMARY_TITLES}. Choose"
                " columns of raw values with --column."
            )


def _has_means(column: Column, others: Sequence[Column]) -> bool:
    """Whether it has the mean of each row of the others, or of each of their columns."""
    cells = np.ma.masked_invalid([one.cells.value[one.positions] for one in others])
    rows = column.kind == NUMBER
    candidates = cells.mean(axis=0)[rows], cells.mean(axis=1)
    return bool(rows.any()) and any(
        len(means) == rows.sum() and rounds_to(means.filled(np.nan), column.values, last_place(column.values))
        for means in candidates
    )


def _refuse_odd_columns(columns: list[Column]) -> None:
    _refuse_row_means(columns[-1], columns[:-1])
    stems, units = Counter(stem(one.title) for one in columns), Counter(bool(unit(one.title)) for one in columns)
    family = max(stems.values()) > len(columns) / 2
    odd = {one for one in columns if _stands_out(one, stems if family else None, units)}
    usual = _pooled([one for one in columns if one not in odd])
    for index, column in enumerate(columns):
        other = columns[1 if index == 0 else 0]
        stray = column in odd and not _is_among(column.values, usual)
        if doubt := _odd_title(column, stems, stray) or _odd_numbers(column, other, stems, first=index == 0):
            hint = "" if column.title else " If the titles are numbers, give their line with --header."
            raise InputError(f"{quoted(column.name)} {doubt}, so it may not be a group. {_SETTLE}{hint}")


def _refuse_row_means(column: Column, others: list[Column]) -> None:
    if len(others) > 1 and column.distinct > 2 and _has_means(column, others):
        place = last_place(column.values)
        if (place / max(np.ptp(_pooled(others)), place)) ** len(column.values) < BEYOND_CHANCE:
            raise InputError(f"{quoted(column.name)} has the means of the columns before it. Title it Mean. {_SETTLE}")


def _stands_out(column: Column, stems: Counter[str] | None, units: Counter[bool]) -> bool:
    """Whether it is outside a family of titles, or is the only one with a unit, or the only one without."""
    lone_unit = units[bool(unit(column.title))] == 1 < units.total() - 1
    return lone_unit or (stems is not None and stems[stem(column.title)] == 1)


def _odd_title(column: Column, stems: Counter[str], stray: bool) -> str | None:
    if not column.title:
        return "has no title"
    other_job = column.role in (Role.VALUE, Role.UNCERTAINTY, Role.FREQUENCY, Role.MEAN, Role.CONDITION)
    return "is not titled like the others" if stems[stem(column.title)] == 1 and (other_job or stray) else None


def _pooled(columns: Sequence[Column]) -> Array:
    return np.concatenate([one.values for one in columns])


def _is_among(values: Array, others: Array) -> bool:
    """Whether they lie where the others do, as those of a Control beside Dose 1 and Dose 2 may."""
    if not (values.size and others.size):
        return False
    width = np.ptp(others)
    return bool(abs(np.median(values) - np.median(others)) <= width and np.ptp(values) <= WIDER * width)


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
