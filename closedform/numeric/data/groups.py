"""Which layout a table of groups has: long, wide, a row for each group, or summaries."""

from collections.abc import Sequence

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import NUMBER
from closedform.numeric.data.margins import without_statistics
from closedform.numeric.data.results import GroupData
from closedform.numeric.data.samples import long_groups, row_groups, wide_groups
from closedform.numeric.data.summaries import SPREADS, is_summary, summary_groups
from closedform.numeric.data.table import Column, Table, names, only
from closedform.numeric.data.titles import Role, quoted, role, stem

LAYOUTS = ("long", "wide", "rows", "summary")
FAR_APART = 3  # Columns whose sizes differ by this factor, with no overlap, hardly measure one quantity.
_STATISTICS = (Role.MEAN, Role.SIZE, Role.DERIVED, Role.UNCERTAINTY, *SPREADS)
_NOT_LABELS = (Role.NOTE, Role.QUANTITY, Role.VALUE, *_STATISTICS)
_GROUP, _VALUE = "Choose with --group", "Choose with --column, or give --layout wide or rows"
_WIDE_OR_LONG = "Give --layout wide if each column is a group, or else choose columns with --group and --column."


def groups_in(
    table: Table, layout: str | None = None, group: str | int | None = None, columns: Sequence[str | int] = ()
) -> GroupData:
    """The groups in a table. Whatever is not given must be plain from the titles and cells."""
    if layout in (None, "summary") and (turned := _summaries_in_columns(table)):
        return turned
    table = without_statistics(table, None if group is None else table.column(group))
    labels = None if group is None else table.column(group)
    chosen = [table.column(name) for name in columns]
    if labels in chosen or len(set(chosen)) < len(chosen):
        raise InputError("the same column is chosen twice.")
    if layout == "summary" or (layout is None and _holds_summaries(table, labels)):
        mean = only(chosen, "the means", "Give one --column") if chosen else None
        return summary_groups(table, labels or _summary_labels(table), mean)
    if layout == "wide" or (layout is None and not labels and len(chosen) > 1):
        return wide_groups(table, chosen or _wide_columns(table, sure=True))
    found = labels or _labels(table, chosen, layout)
    if found is None:
        return wide_groups(table, chosen or _wide_columns(table, sure=False))
    values = chosen or _values(table, found, layout)
    if layout == "rows" or (layout is None and len(values) > 1):
        return row_groups(table, found, values, labels is not None)
    return long_groups(table, found, only(values, "the values", _VALUE), labels is not None)


def _holds_summaries(table: Table, labels: Column | None) -> bool:
    """Unless the raw values stand beside their summaries. Summaries that lack a part count, so that it is named."""
    measured, sizes = _measured(table, labels), table.with_role(Role.SIZE)
    if not is_summary(table.titles):
        return bool(table.with_role(Role.MEAN) and table.with_role(*SPREADS) and not measured)
    beside = np.sum([one.filled for one in measured], axis=0)
    return len(measured) < 2 or not np.array_equal(sizes[0].values, beside)


def _summaries_in_columns(table: Table) -> GroupData | None:
    """Rows labelled n, mean and sd, with no others of note."""
    first = table.columns[0]
    if len(table.body) > 2 * len(_STATISTICS) or not (first.kind > NUMBER).all():
        return None
    labels = table.cells.words(first.positions)
    if not is_summary(labels) or sum(role(label) not in _STATISTICS for label in labels) > 1:
        return None
    turned = without_statistics(table.transposed())
    return summary_groups(turned, None if table.header is None else turned.columns[0], None)


def _summary_labels(table: Table) -> Column | None:
    text = [one for one in table.columns if not one.is_numeric and one.role not in _NOT_LABELS]
    candidates = table.with_role(Role.GROUP) + table.with_role(Role.FACTOR) + text + table.with_role(Role.INDEX)
    return next((one for one in candidates if one.distinct == one.filled.sum() > 0), next(iter(candidates), None))


def _measured(table: Table, labels: Column | None = None) -> list[Column]:
    """The columns of numbers that are neither codes nor statistics of their rows."""
    numeric = [one for one in table.columns if one.is_numeric and one is not labels and not _is_code(table, one)]
    derived = any(one.role in (Role.MEAN, Role.VALUE) or (one.role and len(one.title) > 3) for one in numeric)
    kept = [one for one in numeric if not (derived and one.role in _STATISTICS and not _has_siblings(one, numeric))]
    return kept or numeric[: len(numeric) == 1]


def _is_code(table: Table, column: Column) -> bool:
    if not column.title:
        return any(table.titles) and column is table.columns[0] and column.is_whole
    coded = column.role in (Role.INDEX, Role.GROUP, Role.FACTOR, Role.QUANTITY, Role.NOTE)
    return coded and not (column.role is not Role.INDEX and _looks_measured(column))


def _looks_measured(column: Column) -> bool:
    """In wide form, Treatment is a group and not a column of names."""
    return column.role is Role.FACTOR and column.is_numeric and not column.is_whole


def _has_siblings(column: Column, columns: Sequence[Column]) -> bool:
    """Whether its title is one of a series, as S2 is beside S1."""
    return any(one is not column and one.title and stem(one.title) == stem(column.title) for one in columns)


def _labels(table: Table, chosen: list[Column], layout: str | None) -> Column | None:
    """The column that names the groups, or None if the titles do."""
    measured = chosen or _measured(table)
    rest = [one for one in table.columns if one not in measured and one.filled.any()]
    text = [one for one in rest if not one.is_numeric and one.role not in _NOT_LABELS]
    named = [one for one in rest if one.role is Role.GROUP]
    others = [one for one in rest if one.role is Role.FACTOR or (one in text and one.role is not Role.INDEX)]
    others += [one for one in text if not one.title and one not in others]
    if len(measured) > 1 and layout is None and not any(one.role is Role.VALUE for one in measured):
        return _row_labels(table, named, others + [one for one in text if one not in others], measured)
    repeats = [one for one in rest if 1 < one.distinct < len(table.body) or (one in text and not one.filled.all())]
    candidates = (
        named
        or [one for one in others if one in repeats]
        or [one for one in text if one in repeats and _are_names(one)]
    )
    if not candidates and layout:
        candidates = others or text or [one for one in table.columns[:1] if one not in chosen]
    if not candidates and (codes := [one for one in repeats if one.role not in _NOT_LABELS]):
        raise InputError(f"{names(codes)} could name groups. Give --group if so, or else --layout wide.")
    return only(candidates, "the names of the groups", _GROUP) if candidates or layout else None


def _row_labels(table: Table, named: list[Column], others: list[Column], measured: list[Column]) -> Column | None:
    """Beside several columns of numbers, a column of text may name the groups or merely the rows."""
    stems = {role(stem(one.title)) for one in measured}
    if stems <= {Role.GROUP, Role.FACTOR} and not named:
        return None
    others = [one for one in others if one.role is not Role.INDEX or not one.title]
    if named or (others and len({stem(one.title) for one in measured}) == 1 and _are_replicates(measured)):
        return only(named or others, "the names of the groups", _GROUP)
    unclear = [one for one in others if one.distinct > 1 and one.number < measured[-1].number and _are_names(one)]
    if unclear:
        raise InputError(
            f"the groups could be named by the column {quoted(unclear[0].name)} or by the titles {names(measured)}."
            " Give --layout rows or --layout wide, or choose columns with --group and --column."
        )
    return None


def _are_names(column: Column) -> bool:
    """Unlike dates, or Run 1 and Run 2."""
    words = column.cells.words(column.positions[column.filled][:2])
    return not all(word[0].isdigit() or (stem(word) and role(stem(word)) is Role.INDEX) for word in words)


def _are_replicates(columns: list[Column]) -> bool:
    """Whether the titles run Rep 1, Rep 2 or x1, x2."""
    stems = {stem(one.title) for one in columns}
    return all(one.title[-1:].isdigit() for one in columns) and all(
        text in ("x", "y", "r", "m") or (text and role(text) in (Role.INDEX, Role.VALUE)) for text in stems
    )


def _values(table: Table, labels: Column, layout: str | None) -> list[Column]:
    measured = _measured(table, labels)
    titled = [one for one in table.with_role(Role.VALUE) if one is not labels]
    if layout != "long" and len(measured) > 1:
        numbered = all(one.title.isdigit() for one in measured) or not any(table.titles)
        if layout == "rows" or _are_replicates(measured) or (numbered and labels.distinct == len(table.body)):
            return measured
    if layout is None and table.with_role(Role.MEAN) and labels.distinct == len(table.body):
        raise InputError("no column plainly holds the group sizes. Summaries need the titles n, mean, and sd.")
    return [only(titled or measured, "the values", _VALUE)]


def _wide_columns(table: Table, sure: bool) -> list[Column]:
    """The columns that are groups. Unless the user is `sure` of the layout, none may look like anything else."""
    measured = _measured(table) or [one for one in table.columns if one.is_numeric and len(table.columns) == 1]
    if not measured:
        raise InputError(f"none of the columns {names(table.columns)} plainly holds measurements. Give --column.")
    slips = [one for one in table.columns if one.role is not Role.NOTE and one.title and (one.kind == NUMBER).any()]
    slips += [one for one in table.columns if stem(one.title) and one.filled.any() and _has_siblings(one, measured)]
    measured = [
        one for one in table.columns if one in measured or (one in slips and not one.is_numeric and not one.role)
    ]
    if not sure and len(measured) > 1:
        for column in measured:
            if doubt := _doubt(column, [one for one in measured if one is not column]):
                raise InputError(f"{quoted(column.name)} {doubt}, so it may not be a group. {_WIDE_OR_LONG}")
    if not sure and (codes := [one for one in table.with_role(Role.FACTOR) if one.is_numeric and one not in measured]):
        raise InputError(f"{names(codes)} could hold measurements or codes. Choose the groups with --column.")
    return measured


def _doubt(column: Column, others: list[Column]) -> str | None:
    values, rest = column.values, others[0].values
    if not column.title:
        return "has no title"
    if not (values.size and rest.size):
        return None
    apart = values.max() < rest.min() or values.min() > rest.max()
    if column.is_whole and (apart or not others[0].is_whole) and 2 * column.distinct <= len(values) > 3:
        sibling = stem(column.title) and _has_siblings(column, others)
        return None if sibling or (not apart and len(others) > 1) else "repeats a few whole numbers, as codes do"
    if _has_siblings(column, others) and (stem(column.title) or not (column.counts_rows and apart)):
        return None
    if column.role in (Role.VALUE, Role.UNCERTAINTY, Role.FREQUENCY, Role.MEAN):
        return "is not titled like the others"
    if column.counts_rows or (column.is_whole and apart and len(values) > 2 and (values[1:] > values[:-1]).all()):
        return "seems to number the rows"
    sizes = sorted([abs(values).max(), abs(rest).max()])
    return "has numbers of another size than the others" if apart and sizes[1] > FAR_APART * sizes[0] else None
