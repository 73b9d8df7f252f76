"""The group of each row, from a column of names."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import EMPTY, MISSING, Array
from closedform.numeric.data.table import Column, Table
from closedform.numeric.data.titles import listed, quoted, tidy

SHORT_NAME = 2  # In names as short as Aa and aa, the case may be all that tells two groups apart.


@dataclass(frozen=True)
class Labels:
    names: list[str]  # In order of appearance.
    codes: Array  # The index in `names` for each row, or -1.
    remarks: list[str]


def labels_in(table: Table, column: Column, needed: Array, chosen: bool) -> Labels:
    """`needed` marks the rows with a value. In a column that the user has `chosen`, NA is a name, and so is aa."""
    text = table.cells.text.gather(column.positions).scatter(np.flatnonzero((column.kind == MISSING) & ~needed), None)
    spellings = text.drop_nulls().unique(maintain_order=True).to_list()
    codes = text.cast(pl.Enum(spellings)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    uses, remarks = np.bincount(codes + 1, minlength=len(spellings) + 1)[1:], []
    unnamed = (column.kind == EMPTY) | ((column.kind == MISSING) & (text != "None").fill_null(True).to_numpy())
    if (needed & unnamed).any():
        if codes[0] >= 0 and uses.max() == 1 and not (unnamed & (codes >= 0)).any():
            codes = np.maximum.accumulate(codes)
            remarks.append("Each name holds for the rows below it")
        elif (wrong := needed & (codes < 0 if chosen else unnamed)).any():
            raise InputError(f"{table.place(column.positions[wrong.argmax()], column)}: this row names no group.")
    names, merged = _merged(spellings, uses, chosen)
    if len(names) < len(spellings):
        remarks.append(f"Names that differ only in case or spaces are one group: {listed(_respelled(names, merged))}")
    return Labels(names, np.append(merged, -1)[codes], remarks)


def _merged(spellings: list[str], uses: Array, chosen: bool) -> tuple[list[str], Array]:
    """The distinct names, and the index among them of each spelling."""
    first: dict[str, int] = {}
    names, earliest = [tidy(spelling) for spelling in spellings], []
    for index, name in enumerate(names):
        short = len(name) <= SHORT_NAME
        other = first.setdefault(name if chosen and short else name.replace(" ", "").casefold(), index)
        if short and names[other] != name and min(uses[index], uses[other]) > 1:
            raise InputError(
                f"{quoted(names[other])} and {quoted(name)} could be one group or two. Spell them alike, or keep them"
                " apart by giving their column with --group."
            )
        earliest.append(other)
    kept, merged = np.unique(np.array(earliest, int), return_inverse=True)
    return [names[index] for index in kept], merged


def _respelled(names: list[str], merged: Array) -> list[str]:
    return [names[index] for index in np.flatnonzero(np.bincount(merged) > 1)]
