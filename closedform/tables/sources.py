"""The one way from a user's file to a table of cells."""

from dataclasses import replace
from typing import Any

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import EMPTY, NUMBER, Cells
from closedform.numeric.data.margins import without_notes, without_repeated_header, without_side_notes
from closedform.numeric.data.table import Table
from closedform.numeric.data.titles import Role, plain, quoted
from closedform.tables.delimited import SEPARATORS, delimited_cells
from closedform.tables.files import decoded
from closedform.tables.headers import Head
from closedform.tables.workbooks import is_workbook, workbook_cells


def file_rows(
    content: bytes, sheet: str | int | None = None, decimal: str | None = None, hidden: str | None = "keep"
) -> Table:
    """Every row that is not empty, with no header yet."""
    if is_workbook(content):
        cells, name = workbook_cells(content, sheet, hidden)
        origin = (f"sheet {quoted(name)}", *["without hidden rows"] * (hidden == "skip"))
        return _rows(cells, origin=origin, row_word="row", decimal=decimal)
    if sheet is not None:
        raise InputError("a text file has no sheets. Leave out --sheet.")
    cells, separator = delimited_cells(decoded(content), decimal)
    origin = (f"separated by {SEPARATORS[separator]}",) if separator else ()
    return _rows(cells, origin=origin, separator=separator, decimal=decimal)


def _rows(cells: Cells, **details: Any) -> Table:
    grid = cells.grid
    body = grid[(cells.kind.reshape(grid.shape[::-1]) > EMPTY).any(axis=0)]
    return Table(cells, [""] * grid.shape[1], body, **details)


def titled(rows: Table, line: int | None) -> Table:
    """The data below the header, which is on this line, or nowhere for 0, or else is found."""
    head = Head(rows.cells, rows.body)
    header, start = head.find() if line is None else _given(rows, line)
    if header is None:
        above = (f"the text above {rows.row_word} {rows.cells.line(rows.body[start, 0])}",) if start else ()
        table = replace(rows, body=rows.body[start:], origin=(*rows.origin, "no header"), left_out=above)
    else:
        table = below(rows, header)
        if start < len(head.rows) - 1 and head.is_units(start, header):
            units = f"the units on {rows.row_word} {rows.cells.line(rows.body[start, 0])}"
            table = replace(table, body=table.body[1:], units=head.words(start), left_out=(units,))
    if not len(table.body):
        raise InputError("there are no rows below the header.")
    return checked(without_notes(without_repeated_header(without_side_notes(table))))


def below(rows: Table, header: int) -> Table:
    positions = rows.body[header]
    origin = (*rows.origin, f"header on {rows.row_word} {rows.cells.line(positions[0])}")
    return replace(
        rows, titles=rows.cells.words(positions), header=positions, body=rows.body[header + 1 :], origin=origin
    )


def _given(rows: Table, line: int) -> tuple[int | None, int]:
    if line == 0:
        return None, int((rows.cells.kind[rows.body] == NUMBER).any(axis=1).argmax())
    found = np.flatnonzero(rows.cells.lines[rows.body[:, 0]] == line)
    if not found.size:
        raise InputError(f"{rows.row_word} {line} has no cells, so it cannot be the header.")
    return int(found[0]), int(found[0]) + 1


def checked(table: Table) -> Table:
    """The table, unless a separator inside a cell, or a gap between blanks, has moved cells to other columns."""
    if table.separator not in (",", " ") or table.header is None:
        return table
    filled = table.cells.kind[table.body] > EMPTY
    width = max(number for number, title in enumerate(table.titles, 1) if title)
    _refuse(
        table,
        filled[:, width:].any(axis=1),
        "has more cells than the header: is a decimal comma taken for a separator?",
    )
    if table.separator == " ":
        _refuse(table, ~filled[:, :width].all(axis=1), "has fewer cells than the header. Write NA for each gap.")
    for column in table.with_role(Role.NOTE, Role.QUANTITY):
        before = [one for one in table.columns if one.number == column.number - 1 and one.role is Role.VALUE]
        if before and before[0].is_whole and plain(column.title) != "flag":
            _refuse(table, column.kind == NUMBER, f"has a number under {quoted(column.title)}: is it a decimal part?")
    return table


def _refuse(table: Table, rows: Any, problem: str) -> None:
    if rows.any():
        raise InputError(f"line {table.cells.line(table.body[rows.argmax(), 0])} {problem}")
