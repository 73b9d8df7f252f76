"""Groups and counts from a CSV file, a workbook or a data frame."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from closedform.formula.errors import InputError
from closedform.numeric.data import CountData, GroupData, counts, groups, is_frame
from closedform.numeric.data.frame_cells import opened_frame
from closedform.numeric.data.table import Table, named_in_errors
from closedform.tables.files import read_bytes
from closedform.tables.sources import file_rows, titled

Name = str | int


def read_groups(
    source: Any,
    *,
    layout: str | None = None,
    group: Name | None = None,
    column: Name | Sequence[Name] | None = None,
    sheet: Name | None = None,
    header: int | None = None,
    decimal: str | None = None,
    hidden: str | None = None,
) -> GroupData:
    """The groups in a file or data frame, for `numeric.common_mean`. What is ambiguous is refused.

    `layout` is "long", "wide", "rows" or "summary"; `group` is the column of names, and `column` that of the values,
    or several. Columns and the `sheet` go by name, or by number from 1. `header` is the line of the titles, or 0 for
    none, and `decimal` is "point" or "comma". `hidden` is "keep" or "skip", for a workbook's hidden or filtered rows.

    >>> import polars as pl
    >>> read_groups(pl.DataFrame({"lab": [1, 1, 2, 2], "lead": [9.9, 10.1, 10.4, 10.2]})).samples
    {'1': array([ 9.9, 10.1]), '2': array([10.4, 10.2])}
    """
    _check_choice("layout", layout, groups.LAYOUTS)
    columns = [column] if isinstance(column, Name) else [] if column is None else list(column)
    with _opened(source, "read_groups", sheet, header, decimal, hidden) as table:
        return groups.groups_in(table, layout, group, columns)


def read_counts(
    source: Any,
    *,
    layout: str | None = None,
    column: Name | None = None,
    frequency: Name | None = None,
    sheet: Name | None = None,
    header: int | None = None,
    decimal: str | None = None,
    hidden: str | None = None,
) -> CountData:
    """The raw values or the frequency table in a file or data frame, for `numeric.fit` and its relatives.

    `layout` is "raw" or "frequencies"; `column` has the values or classes, and `frequency` how often each was seen.
    The other options are those of `read_groups`.

    >>> import polars as pl
    >>> read_counts(pl.DataFrame({"goals": ["0", "1-2", "3+"], "matches": [7, 9, 2]})).cells(discrete=True)
    (array([7., 9., 2.]), array([ 0.,  1.,  3., inf]))
    """
    _check_choice("layout", layout, counts.LAYOUTS)
    with _opened(source, "read_counts", sheet, header, decimal, hidden) as table:
        return counts.counts_in(table, layout, column, frequency)


@contextmanager
def _opened(
    source: Any, reader: str, sheet: Name | None, header: int | None, decimal: str | None, hidden: str | None
) -> Iterator[Table]:
    _check_choice("decimal", decimal, ("point", "comma"))
    _check_choice("hidden", hidden, ("keep", "skip"))
    if is_frame(source) and sheet is None and header is None:
        with opened_frame(source, reader, decimal) as table:
            yield table
    elif isinstance(source, str | os.PathLike):
        content = read_bytes(source)
        with named_in_errors(str(source)):
            yield titled(file_rows(content, sheet, decimal, hidden), header)
    else:
        raise InputError(
            f"{reader} takes a path, or a data frame with no sheet or header, not {type(source).__name__}."
        )


def _check_choice(option: str, given: str | None, choices: Sequence[str]) -> None:
    if given is not None and given not in choices:
        raise InputError(f"{option} must be one of {', '.join(choices)}, not {given!r}.")
