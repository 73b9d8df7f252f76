"""A study as text: a table for each setting, with a column for each sample size or true mean."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from closedform.numeric.studies.results import AGREEMENT_ERRORS, Entry, Study

COLUMNS_AT_A_TIME = 6  # More would not fit 120 characters.
PROSE_WIDTH = 110
PLAIN_DECIMALS, PLAIN_SIZE = 7, 1e9  # Beyond either, a number is written with an exponent.

Row = list[str]


def study_lines(study: Study) -> Iterator[str]:
    yield from _prose(study.heading())
    for entries in _grouped(study.entries, lambda entry: _table_key(entry, study.across)).values():
        yield from ["", printable(study.caption(entries[0].setting))]
        columns = list(_grouped(entries, lambda entry: entry.setting[study.across]).values())
        for start in range(0, len(columns), COLUMNS_AT_A_TIME):
            yield from _aligned(list(_table(study, columns[start : start + COLUMNS_AT_A_TIME])))
    if notes := [*_own_notes(study), *study.notes]:
        yield from ["", *_prose(notes)]


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _prose(paragraphs: Iterable[str]) -> list[str]:
    return [textwrap.fill(printable(text), PROSE_WIDTH, subsequent_indent="  ") for text in paragraphs]


def _grouped(entries: Iterable[Entry], key: Callable[[Entry], Any]) -> dict[Any, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return groups


def _table_key(entry: Entry, across: str) -> tuple[Any, ...]:
    return tuple(value for name, value in entry.setting.items() if name != across)


def _table(study: Study, columns: list[list[Entry]]) -> Iterator[Row]:
    has_limits = any(entry.limit is not None for entry in columns[0])
    titles = [f"{study.across} = {column[0].setting[study.across]:.15g}" for column in columns]
    yield ["", *titles, "population" * has_limits]
    for entries in zip(*columns, strict=True):
        yield from _rows(entries, study.replications)


def _rows(entries: Sequence[Entry], replications: int) -> Iterator[Row]:
    first = entries[0]
    scale = 100 if first.is_share else 1
    means = _with_errors([(scale * entry.mean, scale * entry.error) for entry in entries])
    yield [first.quantity + " (%)" * first.is_share, *means, _limit(entries)]
    if not first.is_share:
        yield ["  s.d.", *_with_errors([(entry.sd, entry.sd_error) for entry in entries]), ""]
    if any(entry.count < replications for entry in entries):
        yield ["  not finite, left out", *(f"{replications - entry.count:,}" for entry in entries), ""]
    if any(entry.printed for entry in entries):
        yield ["  printed", *map(_printed, entries), ""]


def _with_errors(figures: list[tuple[float, float]]) -> list[str]:
    """To the second digit of the row's largest error, so that it reads evenly, or to each own error's first digit."""
    largest = max((error for _, error in figures if math.isfinite(error)), default=0)
    return [_with_error(value, error, largest) if math.isfinite(value) else "-" for value, error in figures]


def _with_error(value: float, error: float, largest: float) -> str:
    if not 0 < error < math.inf:
        return f"{value:z.6g}"
    decimals = max(1 - _magnitude(largest), -_magnitude(error))
    return f"{_to_place(value, decimals)} ±{_to_place(error, decimals)}"


def _limit(entries: Sequence[Entry]) -> str:
    """To the second digit of the row's smallest error, which is as far as the means can be compared with it."""
    if (limit := entries[0].limit) is None:
        return ""
    errors = [entry.error for entry in entries if 0 < entry.error < math.inf]
    return _to_place(limit, 1 - _magnitude(min(errors))) if errors and math.isfinite(limit) else f"{limit:z.6g}"


def _to_place(value: float, decimals: int) -> str:
    if decimals <= PLAIN_DECIMALS and abs(value) < PLAIN_SIZE:
        return f"{value:z.{max(decimals, 0)}f}"
    rounded = round(value, decimals)
    return f"{rounded:#.{min(_magnitude(abs(rounded)) + decimals + 1, 17)}g}".replace(".e", "e") if rounded else "0"


def _magnitude(value: float) -> int:
    return math.floor(math.log10(value))


def _printed(entry: Entry) -> str:
    if not entry.printed:
        return ""
    text = f"{100 * entry.printed.mean:.0f}" if entry.is_share else f"{entry.printed.mean} ({entry.printed.sd})"
    return "* " * (entry.agrees is False) + text


def _aligned(rows: list[Row]) -> Iterator[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for label, *cells in rows:
        yield "  ".join(["", printable(label).ljust(first), *map(str.rjust, cells, widths)]).rstrip()


def _own_notes(study: Study) -> Iterator[str]:
    if compared := [agrees for entry in study.entries if (agrees := entry.agrees) is not None]:
        yield (
            f"* marks a printed mean or percentage that is further from ours than its rounding and {AGREEMENT_ERRORS}"
            f" standard errors of the difference: {compared.count(False)} of the {len(compared)} that were compared."
            " Printed standard deviations are in brackets."
        )
    if rough := dict.fromkeys(entry.quantity for entry in study.entries if entry.heavy_tailed):
        yield f"In some settings a few extreme values dominate these, so their ± is itself rough: {'; '.join(rough)}."
    if any(entry.is_share and entry.error == 0 for entry in study.entries):
        bound = 100 * (1 - 0.05 ** (1 / study.replications))
        yield f"A percentage of 0 or 100 has no ±: with 95% confidence it is right to {bound:.2g} points."
