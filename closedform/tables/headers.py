"""Where the header of a table is, below any titles and above any row of units."""

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import BROKEN, EMPTY, NUMBER, TEXT, Array, Cells
from closedform.numeric.data.classes import spelled
from closedform.numeric.data.titles import is_unit, role

HEADER_WITHIN = 300  # Lines with text that may stand above the header, with enough data to show the table's shape.


class Head:
    """The first rows that are not empty."""

    def __init__(self, cells: Cells, rows: Array) -> None:
        self.cells, self.rows = cells, rows[:HEADER_WITHIN]
        self.kinds = cells.kind[self.rows]
        self.filled = self.kinds > EMPTY
        self.has_number = (self.kinds == NUMBER).any(axis=1)
        if not self.has_number.any():
            raise InputError("there are no numbers in it.")
        self.width = int(np.sort(self.filled[self.has_number].sum(axis=1))[self.has_number.sum() // 2])

    def find(self) -> tuple[int | None, int]:
        """The row of the header, if there is one, and the first row of data."""
        start = next(row for row in range(len(self.rows)) if self.has_number[row] and not self._is_preamble(row))
        above = [row for row in range(start) if self._could_be_header(row, start)]
        if self._has_numbered_titles(start) and not (above and self._known(above[-1]) and above[-1] == start - 1):
            return start, start + 1
        if not above:
            self._refuse_zero_title()
            return None, next(row for row in range(start + 1) if row == start or self._is_data(row))
        header = self._choice(above)
        return header, header + 1

    def is_units(self, row: int, header: int) -> bool:
        """Whether the row has units, or the same word under every title."""
        words = [word for word in self.words(row) if word.strip("-")]
        if row != header + 1 or self.has_number[row] or not words or self.filled[header].sum() < len(words):
            return False
        below = (self.kinds[row + 1 :] == NUMBER).any(axis=0)
        units = [word for word, numeric in zip(self.words(row), below, strict=True) if numeric and word.strip("-")]
        same = len(units) > 1 and len(set(units)) == 1
        unlabelled = len(units) == len(words) and (self.filled[header] & ~below).any() and not self._is_data(row)
        return bool(units) and ((same and not self._is_data(row)) or unlabelled or all(map(is_unit, units)))

    def words(self, row: int) -> list[str]:
        return self.cells.words(self.rows[row])

    def _line(self, row: int) -> int:
        return self.cells.line(self.rows[row, 0])

    def _known(self, row: int) -> int:
        return sum(role(word) is not None for word in self.words(row) if word)

    def _is_preamble(self, row: int) -> bool:
        """Whether a row with a number, such as `Temperature: 21`, stands above the table."""
        first = self.filled[row].argmax()
        later = [one for one in range(row + 1, len(self.rows) - 1) if not self.has_number[one]][:1]
        if self.kinds[row, first] != TEXT or not later or not self.has_number[later[0] :].any():
            return False
        if (self.kinds[row : later[0], first] != TEXT).any():
            return False
        start = later[0] + int(self.has_number[later[0] :].argmax())
        header = next((one for one in range(later[0], start) if self._could_be_header(one, start)), None)
        if header is None:
            return False
        labels = self.cells.words(self.rows[:, first])
        if labels.count(labels[row]) > 1 or any(self.words(one) == self.words(header) for one in range(row)):
            return False
        narrow = self.filled[row].sum() < self.filled[header].sum()
        titled = any(self._could_be_header(one, row) and self._known(one) > 1 for one in range(row))
        apart = self._line(header) > self._line(header - 1) + 1
        return not titled and (narrow or labels[row].endswith(":") or self._known(header) > 0 or (apart and row < 2))

    def _could_be_header(self, row: int, start: int) -> bool:
        numeric = (self.kinds[start:] == NUMBER).any(axis=0) & self.filled[start]
        titled = (self.kinds[row] == TEXT) | (self.kinds[row] == BROKEN) & ~self._is_data(row)
        lone = (
            self.filled[row].sum() == 1 and self.width > 1 and self.filled[row].argmax() <= self.filled[start].argmax()
        )
        lone_title = lone and (self.width > 2 or self.filled[row, self.filled[start].argmax()])
        return bool(not self.has_number[row] and (titled & numeric).any() and not (lone_title and not self._known(row)))

    def _is_data(self, row: int) -> bool:
        """Whether a row with no number is one of data, such as `A, NA` or `<0.05`."""
        others = [word for word, kind in zip(self.words(row), self.kinds[row], strict=True) if kind == BROKEN]
        if others:
            return any(not word[0].isdigit() or not any(map(str.isalpha, word)) or " " in word for word in others) and (
                (self.kinds[row] == TEXT).sum() <= 1 or all(map(spelled, others))
            )
        return bool((self.kinds[row] < NUMBER)[self.filled[row]].any())

    def _has_numbered_titles(self, row: int) -> bool:
        """Whether the first row with numbers is a header, such as `Run, 1, 2, 3` or `A, B, 17`."""
        kinds, below = self.kinds[row], self.kinds[row + 1 :]
        values = self.cells.value[self.rows[row]][kinds == NUMBER]
        if not len(below) or (values % 1 > 0).any() or len(set(values)) < len(values):
            return False
        if row == 0 and self._is_from_pandas():
            return True
        above_numbers = (kinds == TEXT) & (below[0] == NUMBER) & (below != TEXT)[:3].all(axis=0)
        first = self.words(row)[self.filled[row:].any(axis=0).argmax()]
        corner = len(values) > 1 and (role(first) is not None or below[0, self.filled[row].argmax() + 1] == NUMBER)
        earlier = any(self._could_be_header(one, row) and self.filled[one, kinds == NUMBER].all() for one in range(row))
        labelled = role(first) is not None and self.filled[row + 1].sum() >= self.filled[row].sum() + (not first)
        return not earlier and bool(above_numbers.any() or (corner and labelled))

    def _refuse_zero_title(self) -> None:
        first, rest = self.cells.value[self.rows[0]], self.cells.value[self.rows[1:]]
        if first.tolist() == [0] and len(rest := rest[rest == rest]) > 2 and rest.min() > np.ptp(rest) + 1:
            line = self._line(0)
            raise InputError(f"the 0 at the top could be a title. Give --header {line} if so, and --header 0 if not.")

    def _is_from_pandas(self) -> bool:
        """Whether the first row is 0, 1, 2 above fractions, or 0 beside the empty corner above an index."""
        values, index = self.cells.value[self.rows], int((~self.filled[0]).sum())
        if not np.array_equal(values[0, index:], np.arange(values.shape[1] - index)):
            return False
        if index:
            return bool(self.filled[1, :index].all() and self.filled[1:, index - 1].all())
        return values.shape[1] > 1 and bool((values[1:] % 1 > 0).any(axis=0).all())

    def _choice(self, rows: list[int]) -> int:
        """Of the rows of text above the numbers, the header. The others are titles, or rows of units or bad data."""
        header, *lower = [row for row in rows if not (row - 1 in rows and self.is_units(row, row - 1))]
        for row in lower:
            adjacent = self._line(row) == self._line(row - 1) + 1
            narrower = (self.filled[row] <= self.filled[header]).all()
            heading = self.filled[header].sum() == 1 and self.words(header)[0].endswith("s")  # Results, Counts.
            if not (adjacent and narrower and self._known(header) > self._known(row) and not heading):
                header = row
        return header
