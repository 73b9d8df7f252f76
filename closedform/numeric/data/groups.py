"""Which layout a table of groups has: long, wide, a row for each group, or summaries."""

from collections.abc import Sequence

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import NUMBER
from closedform.numeric.data.margins import without_statistics
from closedform.numeric.data.measured import group_numbers, measured_columns, wide_columns
from closedform.numeric.data.results import GroupData
from closedform.numeric.data.samples import long_groups, row_groups, wide_groups
from closedform.numeric.data.summaries import SPREADS, is_summary, size_columns, summary_groups
from closedform.numeric.data.table import Column, Table, names, only
from closedform.numeric.data.titles import STATISTICS, SUMMARY_TITLES, Role, quoted, role, stem

LAYOUTS = ("long", "wide", "rows", "summary")
_NOT_LABELS = (Role.NOTE, Role.FLAG, Role.QUANTITY, Role.VALUE, *STATISTICS)
_GROUP, _VALUE = "Choose with --group", "Choose with --column, or give --layout wide or rows"


@np.errstate(over="ignore", invalid="ignore")  # Values near 1e308 overflow in the tests of what a column is.
def groups_in(
    table: Table, layout: str | None = None, group: str | int | None = None, columns: Sequence[str | int] = ()
) -> GroupData:
    """The groups in a table. Whatever is not given must be plain from the titles and cells."""
    if layout in (None, "summary") and (turned := _summaries_in_columns(table, sure=layout is not None)):
        return turned
    table = without_statistics(table, None if group is None else table.column(group))
    labels = None if group is None else table.column(group)
    chosen = [table.column(name) for name in columns]
    if labels in chosen or len(set(chosen)) < len(chosen):
        raise InputError("the same column is chosen twice.")
    if layout == "summary" or (layout is None and _holds_summaries(table, labels)):
        mean = only(chosen, "the means", "Give one --column") if chosen else None
        return summary_groups(table, labels or _summary_labels(table), mean, sure=layout is not None)
    if layout == "wide" or (layout is None and not labels and len(chosen) > 1):
        return wide_groups(table, chosen or wide_columns(table, sure=True))
    found = labels or _labels(table, chosen, layout)
    if found is None:
        return wide_groups(table, chosen or wide_columns(table, sure=False))
    values = chosen or _values(table, found, layout)
    if layout == "rows" or (layout is None and len(values) > 1):
        return row_groups(table, found, values, labels is not None)
    return long_groups(table, found, only(values, "the values", _VALUE), labels is not None)


def _holds_summaries(table: Table, labels: Column | None) -> bool:
    """Unless the raw values stand beside their summaries. Summaries that lack a part count, so that it is named."""
    measured, sizes = measured_columns(table, labels), size_columns(table)
    if not is_summary(table.titles):
        return bool(table.with_role(Role.MEAN) and table.with_role(*SPREADS) and not measured)
    beside = np.sum([one.filled for one in measured], axis=0)
    return len(measured) < 2 or not np.array_equal(sizes[0].values, beside)


def _summaries_in_columns(table: Table, sure: bool) -> GroupData | None:
    """Rows labelled n, mean and sd, with no others of note."""
    first = table.columns[0]
    if len(table.body) > 2 * len(STATISTICS) or not (first.kind > NUMBER).all():
        return None
    labels = table.cells.words(first.positions)
    if not is_summary(labels) or sum(role(label) not in STATISTICS for label in labels) > 1:
        return None
    turned = without_statistics(table.transposed())
    return summary_groups(turned, None if table.header is None else turned.columns[0], None, sure)


def _summary_labels(table: Table) -> Column | None:
    text = [one for one in table.columns if not one.is_numeric and one.role not in _NOT_LABELS]
    candidates = table.with_role(Role.GROUP) + table.with_role(Role.FACTOR) + text + table.with_role(Role.INDEX)
    return next((one for one in candidates if one.distinct == one.filled.sum() > 0), next(iter(candidates), None))


def _labels(table: Table, chosen: list[Column], layout: str | None) -> Column | None:
    """The column that names the groups, or None if the titles do."""
    measured = chosen or measured_columns(table)
    rest = [one for one in table.columns if one not in measured and one.filled.any()]
    text = [one for one in rest if not one.is_numeric and one.role not in _NOT_LABELS]
    named = [one for one in rest if one.role is Role.GROUP]
    others = [one for one in rest if one.role is Role.FACTOR or (one in text and one.role is not Role.INDEX)]
    others += [one for one in text if not one.title and one not in others]
    if not (named or others or text) and (numbered := group_numbers(table, measured)):
        return numbered
    if len(measured) > 1 and layout is None and not any(one.role is Role.VALUE for one in measured):
        return _row_labels(table, named, others + [one for one in text if one not in others], measured)
    repeats = [one for one in rest if 1 < one.distinct < len(table.body) or (one in text and not one.filled.all())]
    identifiers = [one for one in text if one in repeats and not _first_words(one)[0][0].isdigit()]  # Not dates.
    candidates = named or [one for one in others if one in repeats] or identifiers
    if not (candidates or repeats) and len(others) == 1 == others[0].distinct:
        candidates = others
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


def _first_words(column: Column) -> list[str]:
    return column.cells.words(column.positions[column.filled][:2])


def _are_names(column: Column) -> bool:
    """Unlike dates, or Run 1 and Run 2."""
    words = _first_words(column)
    return not all(word[0].isdigit() or (stem(word) and role(stem(word)) is Role.INDEX) for word in words)


def _are_replicates(columns: list[Column]) -> bool:
    """Whether the titles run Rep 1, Rep 2 or x1, x2."""
    stems = {stem(one.title) for one in columns}
    return all(one.title[-1:].isdigit() for one in columns) and all(
        text in ("x", "y", "r", "m") or (text and role(text) in (Role.INDEX, Role.VALUE)) for text in stems
    )


def _values(table: Table, labels: Column, layout: str | None) -> list[Column]:
    measured = measured_columns(table, labels)
    if layout != "long" and len(measured) > 1:
        numbered = all(one.title.isdigit() for one in measured) or not any(table.titles)
        if layout == "rows" or _are_replicates(measured) or (numbered and labels.distinct == len(table.body)):
            return measured
    if layout is None and table.with_role(Role.MEAN) and labels.distinct == len(table.body):
        raise InputError(f"no column plainly holds the group sizes. {SUMMARY_TITLES}.")
    if layout is None and len(measured) > 1 and table.with_role(Role.SIZE) and labels.distinct == len(table.body):
        raise InputError(f"no column plainly holds the means. {SUMMARY_TITLES}.")
    numeric = [one for one in table.columns if one.is_numeric and one is not labels and not one.counts_replicates]
    return [only(_likeliest(measured) or numeric, "the values", _VALUE)]


def _likeliest(measured: list[Column]) -> list[Column]:
    """One titled as values, unless it looks like a code or has a twin. Else those that do not number replicates."""
    titled = [one for one in measured if one.role is Role.VALUE]
    if not titled:
        return [one for one in measured if not one.counts_replicates] or measured
    if any(one.counts_replicates or np.isin(one.values, (0, 1)).all() for one in titled):
        return measured
    stems = {stem(one.title) for one in titled}
    return [one for one in measured if stem(one.title) in stems]
