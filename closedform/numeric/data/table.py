"""The rows below a header, as titled columns."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import BROKEN, MISSING, NUMBER, TEXT, UNCOMPUTED, Array, Cells
from closedform.numeric.data.titles import Role, counted, listed, plain, quoted, role, tidy


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    number: int  # Counted from 1.
    cells: Cells
    positions: Array

    @property
    def name(self) -> str:
        return tidy(self.title) or f"column {self.number}"

    @cached_property
    def role(self) -> Role | None:
        return role(self.title)

    @cached_property
    def kind(self) -> Array:
        return self.cells.kind[self.positions]

    @property
    def filled(self) -> Array:
        return self.kind > MISSING

    @cached_property
    def values(self) -> Array:
        """Its numbers, good enough to tell what sort of column it is."""
        return self.cells.value[self.positions[self.kind == NUMBER]]

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is meant to hold numbers. One slip must not get a column of data ignored."""
        numbers, broken, text = (int(np.count_nonzero(self.kind == kind)) for kind in (NUMBER, BROKEN, TEXT))
        return numbers + broken >= max(text, 1) or not self.is_whole

    @cached_property
    def is_whole(self) -> bool:
        return bool((self.values == np.round(self.values)).all())

    @property
    def counts_rows(self) -> bool:
        """Whether it runs 1, 2, 3 or 0, 1, 2."""
        return len(self.values) > 1 and self.values[0] in (0, 1) and bool((np.diff(self.values) == 1).all())

    @property
    def counts_replicates(self) -> bool:
        """Whether it runs 1, 2, 3, perhaps starting again, or 1, 1, 2, 2, 3, 3."""
        values, steps = self.values, np.diff(self.values)
        if len(values) < 3 or values[0] not in (0, 1) or values.max() < 2:
            return False
        in_step = np.ptp(np.unique(values, return_counts=True)[1]) == 0
        return bool(((steps == 1) | ((steps < 0) & (values[1:] == values[0])) | ((steps == 0) & in_step)).all())

    @cached_property
    def distinct(self) -> int:
        return self.cells.text.gather(self.positions[self.filled]).n_unique()


@dataclass(frozen=True, eq=False)
class Table:
    cells: Cells
    titles: Sequence[str]
    body: Array  # The position in `cells` of each row's and column's cell.
    header: Array | None = None  # The positions of the titles.
    origin: tuple[str, ...] = ()  # Phrases that say where it was found.
    left_out: tuple[str, ...] = ()
    row_word: str = "line"
    separator: str | None = None
    decimal: str | None = None
    units: Sequence[str] = ()

    @cached_property
    def columns(self) -> list[Column]:
        """Those with a title or a cell."""
        every = (Column(title, i + 1, self.cells, self.body[:, i]) for i, title in enumerate(self.titles))
        return [column for column in every if column.title or column.filled.any()]

    def with_role(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.title and column.role in roles]

    def column(self, name: str | int) -> Column:
        """By its title, in any case and with or without its unit, or else by its number."""
        for spelling in (str, str.casefold, plain):
            if found := [one for one in self.columns if spelling(one.title) == spelling(str(name).strip())]:
                break
        found = found or [one for one in self.columns if str(one.number) == str(name)]
        if len(found) != 1:
            problem = "more than one column" if found else "no column"
            raise InputError(
                f"there is {problem} {quoted(str(name))}. Give a title or a number: {names(self.columns)}."
            )
        return found[0]

    def transposed(self) -> "Table":
        """With a column for each row, the header included, titled by its first cell."""
        rows = self.body if self.header is None else np.vstack([self.header, self.body])
        first, *others = (rows[:, column.number - 1] for column in self.columns)
        body = np.array(others, int).reshape(len(others), len(rows))
        return replace(self, titles=self.cells.words(first), body=body, header=first, units=())

    def place(self, position: int, column: Column) -> str:
        return f"{self.row_word} {self.cells.line(position)}, column {quoted(column.title or str(column.number))[1:-1]}"

    def numbers(self, columns: Sequence[Column], required: Array | bool = False, labels: Column | None = None) -> Array:
        """A column of doubles for each, with NaN for an empty cell outside the `required` rows."""
        positions = np.column_stack([column.positions for column in columns])
        kind = self.cells.kind[positions]
        values, doubtful = self.cells.numbers(positions, self.decimal, self.separator == ";")
        wrong = (kind > NUMBER) | doubtful | ((kind < NUMBER) & np.reshape(required, (-1, 1)))
        if wrong.any():
            row, index = divmod(int(wrong.argmax()), len(columns))
            problem = _problem(self.cells.word(positions[row, index]), doubtful[row, index])
            group = f", in group {quoted(name)}" if labels and (name := self.cells.word(labels.positions[row])) else ""
            raise InputError(f"{self.place(positions[row, index], columns[index])}{group}: {problem}.")
        return values

    def reading(self, layout: str, used: Sequence[Column], skipped: int, remarks: Sequence[str] = ()) -> str:
        """How the table was understood, in words."""
        commas = self.decimal == "comma" or any(self.cells.comma_is_decimal(one.positions) for one in used)
        origin = ", ".join([*self.origin, *["decimal commas"] * commas])
        unused = sorted(set(self.columns) - set(used), key=lambda column: column.number)
        ignored = [f"column{'s' * (len(unused) > 1)} {names(unused)}"] * bool(unused) + list(self.left_out)
        sentences = [f"Read as {layout}" + f" ({origin})" * bool(origin), *remarks]
        sentences += [f"Ignored: {'; '.join(ignored)}"] * bool(ignored)
        return ". ".join(sentences + [f"Skipped {counted(skipped, 'empty cell')}"] * bool(skipped)) + "."


def names(columns: Sequence[Column]) -> str:
    return listed([column.name for column in columns])


def only(columns: Sequence[Column], what: str, option: str) -> Column:
    """The one candidate for a job."""
    if len(columns) != 1:
        problem = f"each of the columns {names(columns)} could hold" if columns else "no column plainly holds"
        raise InputError(f"{problem} {what}. {option}.")
    return columns[0]


@contextmanager
def named_in_errors(source: str, advice: str = "") -> Iterator[None]:
    """Start each refusal with its source, and end with `advice` those that name an option."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}{advice if ' --' in str(error) else ''}") from None


def _problem(text: str, doubtful: bool) -> str:
    if doubtful:
        return f"{text} could have a decimal mark or a thousands mark. Say which with --decimal point or comma"
    if text == UNCOMPUTED:
        return "this formula has no stored value. Open the workbook in a spreadsheet program and save it"
    if not text:
        return "the cell is empty"
    hint = ". Put the unit in the header" if text.endswith("%") else ""
    hint = ". A limit is not a measurement: replace or remove it" if text[0] in "<>≤≥" else hint
    return f"{quoted(text)} is not a finite number{hint}"
