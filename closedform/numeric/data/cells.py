"""The cells of a table, and the one way from a cell to a number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_TABLE_CELLS, MAX_TABLE_COLUMNS

Array = NDArray[Any]


# The kinds of cell. MISSING is NA or a dash; BROKEN is meant as a value but is no finite number: <0.05, #DIV/0!, 12 mg.
EMPTY, MISSING, NUMBER, BROKEN, TEXT = range(5)
UNCOMPUTED = "#FORMULA!"  # Stands for a formula whose value is not stored.

# What a number shows about the marks in its table. Each flag for a comma is twice that for a point.
_POINT, _COMMA = 1, 2
_DECIMAL, _THOUSANDS, _DOUBTFUL = 1, 4, 16

_MISSING = r"(?i)^(#?n[./]? ?a\.?|#n/?[vdb]|#null!|-?nan|<na>|nat|null|none|missing|[-–—]+|\.|\?)$"
_DATE = r"^\d{1,4}[-/.](\d{1,2}|[A-Za-z]{3})[-/.]\d{1,4}|^\d{1,2}:\d\d"
_BROKEN = (
    r"(?i)^[<>≤≥~≈±=(\[$€£*]*\s*[+-]?[.,]?\d|^[<>≤≥]|^#+([a-z/0]+[!?])?$|^([+-]?(inf|infinity|∞)|n\.?d\.?|bdl|lo[dq])$"
)
_ODD_SIGNS = dict(zip("−–\xa0\u202f\u2009’０１２３４５６７８９．，", "--   '0123456789.,", strict=True))
_NUMERIC = r"^[^A-Za-z]*([0-9][eE][^A-Za-z]*|0[xX].*)?$"
_EXACT_FORMS = r"^[+-]?([0-9]+/[0-9]+|0[xX][0-9a-fA-F]+\.?[0-9a-fA-F]*[pP][+-]?[0-9]{1,4})$"


@dataclass(frozen=True)
class Cells:
    """A rectangle of cells, held column after column, and addressed by arrays of positions."""

    text: pl.Series
    kind: Array
    value: Array  # With a doubtful mark taken as a decimal one.
    marks: Array
    lines: Array  # Of each row, as the user counts them.

    @classmethod
    def of(cls, text: pl.Series, lines: Array, typed: pl.Series | None = None) -> "Cells":
        """`typed` has the cells that were stored as numbers, and is null elsewhere."""
        text = text.str.strip_chars().replace("", None)
        kind, value, marks = _classified(text)
        if typed is not None:
            stored, numbers = typed.is_not_null().to_numpy(), typed.to_numpy()
            value = np.where(stored, numbers, value)
            kind[stored] = np.select([np.isnan(numbers), np.isinf(numbers)], [MISSING, BROKEN], NUMBER)[stored]
            text = text.fill_null(typed.cast(pl.String).str.strip_suffix(".0"))
        return cls(text, kind, value, marks, lines)

    @classmethod
    def of_words(cls, words: Sequence[str]) -> "Cells":
        return cls.of(pl.Series(words, dtype=pl.String), np.ones(1, int))

    @property
    def grid(self) -> Array:
        """The position of the cell in each row and column."""
        return np.arange(len(self.kind)).reshape(-1, len(self.lines)).T

    def words(self, positions: Array) -> list[str]:
        return self.text.gather(positions).fill_null("").to_list()

    def word(self, position: int) -> str:
        return self.text[int(position)] or ""

    def line(self, position: int) -> int:
        return int(self.lines[position % len(self.lines)])

    def comma_is_decimal(self, positions: Array) -> bool:
        return bool((self.marks[positions] & _COMMA * _DECIMAL).any())

    def numbers(self, positions: Array, decimal: str | None, points_may_group: bool) -> tuple[Array, Array]:
        """The values, and which are in doubt: 1,234 is settled by `decimal` or by the other cells, or not at all."""
        values, marks = self.value[positions], self.marks[positions]
        seen, doubtful = int(np.bitwise_or.reduce(marks, axis=None)), np.zeros(values.shape, bool)
        points_may_group |= _pads_thousands_only(values, marks)
        chosen = {"point": _POINT, "comma": _COMMA}[decimal] if decimal else _decimal_mark(seen, points_may_group)
        for mark in (_POINT, _COMMA):
            these = marks & mark * _DOUBTFUL > 0
            if chosen != mark and (decimal or (chosen and seen & mark * _THOUSANDS)):
                values[these] = np.round(values[these] * 1000)
            elif chosen != mark:
                doubtful |= these
        return values, doubtful


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_TABLE_COLUMNS:
        raise InputError(f"{columns:,} columns are more than the limit of {MAX_TABLE_COLUMNS:,}. Put the data in rows.")
    if rows * columns > MAX_TABLE_CELLS:
        raise InputError(f"{rows:,} rows of {columns:,} columns are more than the limit of {MAX_TABLE_CELLS:,} cells.")


def _pads_thousands_only(values: Array, marks: Array) -> bool:
    """Whether a column has both 1.200 and 7: a format that kept those zeros as decimals would write 7.000."""
    if (marks & _POINT * _DECIMAL).any() or not (padded := marks & _POINT * _DOUBTFUL > 0).any():
        return False
    padded[padded] = np.round(values[padded], 2) == values[padded]
    return bool((padded.any(axis=0) & ((marks == 0) & (np.round(values) == values)).any(axis=0)).any())


def _decimal_mark(seen: int, points_may_group: bool) -> int | None:
    point = seen & (_POINT * _DECIMAL | _COMMA * _THOUSANDS)
    comma = seen & (_COMMA * _DECIMAL | _POINT * _THOUSANDS)
    if point or comma:
        return None if point and comma else _POINT if point else _COMMA
    return None if points_may_group or seen & _COMMA * _DOUBTFUL else _POINT


def _classified(text: pl.Series) -> tuple[Array, Array, Array]:
    """Each way of writing a number is tried on the cells that the commoner ways have left."""
    value, marks = _plain_numbers(text)
    rest = np.flatnonzero(text.is_not_null().to_numpy() & ~np.isfinite(value))
    left = rest[text.gather(rest).str.contains(_NUMERIC).to_numpy()]
    for numbers in (_comma_numbers, _typeset_numbers, _exact_numbers):
        if left.size:
            value[left], marks[left] = numbers(text.gather(left))
            left = left[~np.isfinite(value[left])]
    kind = np.isfinite(value) * np.uint8(NUMBER)
    if (rest := rest[kind[rest] != NUMBER]).size:
        kind[rest], value[rest], marks[rest] = _other_kinds(text.gather(rest)), np.nan, 0
    return kind, value, marks


def _plain_numbers(words: pl.Series) -> tuple[Array, Array]:
    value = words.cast(pl.Float64, strict=False).to_numpy(writable=True)
    marks = words.str.contains(".", literal=True).fill_null(False).to_numpy() * np.uint8(_DECIMAL)
    three_places = words.cast(pl.Binary).bin.get(-4, null_on_oob=True).fill_null(0).to_numpy() == ord(".")
    if (rows := np.flatnonzero(three_places)).size:
        marks[rows[words.gather(rows).str.contains(r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$").to_numpy()]] = _DOUBTFUL
    return value, marks


def _comma_numbers(words: pl.Series) -> tuple[Array, Array]:
    value, marks = _plain_numbers(words.str.replace(",", ".", literal=True))
    return value, marks * np.where(words.str.contains(",", literal=True), _COMMA, _POINT)


def _typeset_numbers(words: pl.Series) -> tuple[Array, Array]:
    """Numbers with other signs and digits, with marks between thousands, or written as '5 or ="5" to stay text."""
    words = words.str.replace_many(_ODD_SIGNS).str.strip_chars_start("'=").str.strip_chars('"')
    grouping = np.zeros(len(words), np.uint8)
    for mark, flag, others in ((" ", 0, ".,"), ("'", 0, ".,"), (".", _POINT, ","), (",", _COMMA, ".")):
        group, fraction = f"[{mark}][0-9]{{3}}", f"[{others}][0-9]*"
        more = f"({group})+({fraction})?|{fraction}" if flag else f"({group})*({fraction})?"
        grouped = words.str.contains(f"^[+-]?[1-9][0-9]{{0,2}}{group}({more})$")
        if grouped.any():
            words = words.str.replace_all(mark, "", literal=True).zip_with(grouped, words)
            grouping[grouped.to_numpy()] = flag * _THOUSANDS
    value, marks = _comma_numbers(words)
    return value, marks | grouping


def _exact_numbers(words: pl.Series) -> tuple[Array, Array]:
    """Fractions and hexadecimal floats."""
    value, exact = np.full(len(words), np.nan), words.str.contains(_EXACT_FORMS)
    value[exact.to_numpy()] = [_exact(word) for word in words.filter(exact)]
    return value, np.zeros(len(words), np.uint8)


def _exact(word: str) -> float:
    try:
        return float(Fraction(word)) if "/" in word else float.fromhex(word)
    except (ArithmeticError, ValueError):
        return math.nan


def _other_kinds(words: pl.Series) -> Array:
    missing, date, broken = (words.str.contains(pattern).to_numpy() for pattern in (_MISSING, _DATE, _BROKEN))
    return np.select([missing, broken & ~date], [MISSING, BROKEN], TEXT)
