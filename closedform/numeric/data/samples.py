"""Raw samples out of a table whose layout is known."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import Array
from closedform.numeric.data.labels import labels_in
from closedform.numeric.data.results import GroupData
from closedform.numeric.data.signs import far_apart
from closedform.numeric.data.table import Column, Table, names
from closedform.numeric.data.titles import Role, counted, listed, quoted, unit

CODES_FOR_MISSING = (-999, -9999, -99999, -999.9, -999.99)
MOST_QUANTITIES = 10  # That are tried as the odd one, each in a pass over the rows.


def wide_groups(table: Table, columns: Sequence[Column]) -> GroupData:
    title, times = Counter(column.name for column in columns).most_common(1)[0]
    if times > 1:
        raise InputError(f"{times} columns are titled {quoted(title)}. Give each group its own title.")
    check_one_quantity(table, columns)
    values = table.numbers(columns)
    _refuse_codes_for_missing(table, columns, values)
    samples = {column.name: sample[~np.isnan(sample)] for column, sample in zip(columns, values.T, strict=True)}
    form = "wide form, a column for each group" if len(columns) > 1 else "one group"
    return _data(table, samples, values, f"{form}: {names(columns)}", columns)


def long_groups(table: Table, labels: Column, column: Column, chosen: bool) -> GroupData:
    layout = f"long form: groups in {quoted(labels.name)} and values in {quoted(column.name)}"
    return _labelled(table, labels, [column], chosen, layout)


def row_groups(table: Table, labels: Column, columns: Sequence[Column], chosen: bool) -> GroupData:
    layout = f"a row for each group: names in {quoted(labels.name)} and values in {names(columns)}"
    return _labelled(table, labels, columns, chosen, layout)


def _labelled(table: Table, labels: Column, columns: Sequence[Column], chosen: bool, layout: str) -> GroupData:
    check_one_quantity(table, columns, labels)
    found = labels_in(table, labels, np.any([column.filled for column in columns], axis=0), chosen)
    values = table.numbers(columns, labels=labels)
    _refuse_codes_for_missing(table, columns, values)
    if not chosen and len(columns) == 1:
        _refuse_other_keys(table, labels, found.codes, columns[0], values[:, 0])
    present = ~np.isnan(values)
    codes = np.broadcast_to(found.codes[:, None], values.shape)[present]
    ends = np.cumsum(np.bincount(codes, minlength=len(found.names)))
    parts = np.split(values[present][np.argsort(codes, kind="stable")], ends[:-1])
    samples = dict(zip(found.names, parts, strict=False))
    return _data(table, samples, values, layout, [labels, *columns], found.remarks)


def _data(
    table: Table,
    samples: dict[str, Array],
    cells: Array,
    layout: str,
    used: Sequence[Column],
    remarks: Sequence[str] = (),
) -> GroupData:
    skipped = int(np.isnan(cells).sum())
    if skipped == cells.size:
        raise InputError(f"there are no numbers in {names(used)}.")
    layout += f", with {counted(cells.size - skipped, 'value')} in {counted(len(samples), 'group')}"
    return GroupData(tuple(samples), table.reading(layout, used, skipped, remarks), skipped, samples)


def _refuse_codes_for_missing(table: Table, columns: Sequence[Column], values: Array) -> None:
    coded = np.isin(values, CODES_FOR_MISSING)
    if coded.any() and (rest := values[~coded & ~np.isnan(values)]).size and far_apart(values[coded], rest):
        row, index = np.argwhere(coded)[0]
        place = table.place(columns[index].positions[row], columns[index])
        raise InputError(f"{place}: {values[row, index]:g} seems to stand for a missing value. Write NA instead.")


def _refuse_other_keys(table: Table, labels: Column, codes: Array, column: Column, values: Array) -> None:
    """Another column may weight the rows, exclude some, or tell two quantities apart."""
    for other in table.columns:
        if other in (labels, column):
            continue
        weights = other.role in (Role.FREQUENCY, Role.SIZE, Role.FLAG) and other.filled.any()
        if weights or _splits(other, codes, values):
            raise InputError(
                f"the column {quoted(other.name)} suggests that the rows are not all single measurements of one"
                " quantity. Keep those that are, or ignore the column by naming the groups' column with --group."
            )


def _splits(column: Column, codes: Array, values: Array) -> bool:
    """Whether, within groups, the rows of one word have values of another size than all the rest."""
    if column.is_numeric or column.role in (Role.INDEX, Role.NOTE) or not 1 < column.distinct <= len(values) / 2:
        return False
    known = ~np.isnan(values)
    words = column.cells.text.gather(column.positions[known]).fill_null("")
    values, codes = values[known], codes[known]
    for word in words.unique(maintain_order=True)[:MOST_QUANTITIES]:
        these = (words == word).to_numpy()
        if np.isin(codes[these], codes[~these]).any() and far_apart(values[these], values[~these]):
            return True
    return False


def check_one_quantity(table: Table, columns: Sequence[Column], labels: Column | None = None) -> None:
    units = {unit(one.title) or (table.units[one.number - 1] if table.units else "") for one in columns} - {""}
    if len({text.strip("()[]").replace("l", "L") for text in units}) > 1:
        raise InputError(f"the columns have different units, {listed(sorted(units))}. Convert them to one.")
    for column in table.with_role(Role.QUANTITY):
        words = table.cells.text.gather(column.positions[column.filled]).unique(maintain_order=True)
        if column is not labels and column not in columns and words.str.to_lowercase().n_unique() > 1:
            raise InputError(
                f"the column {quoted(column.title)} has {listed(words.to_list())}, so the values are not all of one"
                " quantity in one unit. Keep the rows of one, or give this column with --group if it names the groups."
            )
