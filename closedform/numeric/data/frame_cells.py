"""A data frame or series of any library, as a table of cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import Cells, check_size
from closedform.numeric.data.signs import looks_tallied
from closedform.numeric.data.table import Table, named_in_errors


@contextmanager
def opened_frame(native: Any, reader: str, decimal: str | None = None) -> Iterator[Table]:
    """The frame's table. A refusal within says how `reader` takes the option that settles it."""
    with named_in_errors("The data frame", f" In Python these are keywords of tables.{reader}(frame, ...)."):
        yield _table(native, decimal)


def _table(native: Any, decimal: str | None) -> Table:
    columns = _columns(native)
    if not columns or not len(columns[0][1]):
        raise InputError("it is empty.")
    height = len(columns[0][1]) + 1
    check_size(height, len(columns))
    text, typed = zip(*(_cells(title, series) for title, series in columns), strict=True)
    cells = Cells.of(pl.concat(text), np.arange(height), pl.concat(typed))
    grid = cells.grid
    return Table(cells, cells.words(grid[0]), grid[1:], grid[0], row_word="row", decimal=decimal)


def _columns(native: Any) -> list[tuple[str, nw.Series]]:
    try:
        data = nw.from_native(_with_index(native), allow_series=True)
    except (TypeError, nw.exceptions.DuplicateError) as error:
        raise InputError(f"it must be a data frame with distinct titles, or a series. {error}") from None
    if isinstance(data, nw.Series):
        return [(str(data.name or "values"), data)]
    frame = data.collect() if isinstance(data, nw.LazyFrame) else data
    titles = [str(title) for title in frame.columns]
    if titles == [str(number) for number in range(len(titles))]:  # What pandas calls columns that have no titles.
        titles = [f"column {number + 1}" for number in range(len(titles))]
    return list(zip(titles, frame.iter_columns(), strict=True))


def _with_index(native: Any) -> Any:
    """A pandas index that has a name, or text, is a column: groupby and value_counts put the labels there."""
    if not hasattr(native, "reset_index"):
        return native
    if getattr(native, "columns", native.index).nlevels > 1 and native.ndim > 1:
        native = native.set_axis([" ".join(map(str, title)).strip() for title in native.columns], axis=1)
    if native.ndim == 1 and not any(native.index.names):
        _refuse_possible_tally(native)
    several_levels = native.index.nlevels > 1
    labelled = native.index.dtype.kind == "O" and (native.ndim > 1 or native.index.has_duplicates or several_levels)
    if not (labelled or any(native.index.names)):
        return native
    frame = native.to_frame(_series_title(native)) if native.ndim == 1 else native
    titles = [name or " " * (level + 1) for level, name in enumerate(frame.index.names)]
    return frame if set(titles) & set(frame.columns) else frame.reset_index(names=titles)


def _series_title(series: Any) -> str:
    """value_counts calls its frequencies count, and puts the greatest first."""
    return "frequency" if series.name == "count" and series.is_monotonic_decreasing else series.name or "values"


def _refuse_possible_tally(series: Any) -> None:
    """value_counts of an unnamed series, or a series made of a dict, looks just like some rows of a column."""
    index = series.index
    plain_rows = type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)
    if plain_rows or index.dtype.kind == "M" or series.dtype.kind not in "iuf":
        return
    ordered = (series.sort_index() if index.dtype.kind in "iuf" else series).dropna().to_numpy(float)
    of_values = index.is_unique and all(str(label)[:1] in "-<([0123456789" for label in index[:1])
    counted = series.name in ("count", "proportion") and type(index).__name__ != "RangeIndex" and ordered.all()
    if counted or (of_values and index.nlevels == 1 and looks_tallied(ordered)):
        raise InputError(
            "its index could hold the values that were counted. If so, give .rename_axis('value').rename('frequency');"
            " if not, give .to_numpy()."
        )


def _cells(title: str, series: nw.Series) -> tuple[pl.Series, pl.Series]:
    """The column's text and its stored numbers, each below the title."""
    if series.dtype.is_numeric():
        typed = pl.Series(np.r_[np.nan, series.cast(nw.Float64).to_numpy().astype(float)], nan_to_null=True)
        return pl.Series([title]).extend_constant(None, len(series)), typed
    pair = series.to_list(), series.is_null().to_list()
    return split_cells([title, *(None if null else cell for cell, null in zip(*pair, strict=True))])


def split_cells(cells: list[Any]) -> tuple[pl.Series, pl.Series]:
    """Python objects as text and as stored numbers, each null where the other is not."""
    numbers = [cell if isinstance(cell, float) else None for cell in cells]
    words = [None if cell is None or isinstance(cell, float) else str(cell) for cell in cells]
    return pl.Series(words, dtype=pl.String), pl.Series(numbers, dtype=pl.Float64)
