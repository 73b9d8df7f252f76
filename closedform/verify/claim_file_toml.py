"""TOML tables read strictly, with errors that name the file, the table and the key."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_CLAIM_FILE_BYTES

# What TOML's escapes make of the start of \beta, \frac, \theta, \rho, \nu and (since TOML 1.1) \exp.
ESCAPES = {"\b": "b", "\f": "f", "\t": "t", "\r": "r", "\n": "n", "\x1b": "e"}
QUOTED_CHARACTERS = 40  # Enough to recognise a line.
QUOTING_ADVICE = "Between double quotes TOML reads a backslash as an escape: write LaTeX in single quotes, '...'"


@dataclass(frozen=True)
class Table:
    entries: dict[str, Any]
    place: str
    source: str  # The file's text, which tells a typed tab or line break from an escape.

    def fault(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.place}, key {key!r}: {problem}")

    def allow(self, keys: Sequence[str]) -> None:
        for key in self.entries:
            if key not in keys:
                raise self.fault(key, f"unknown key; {_nearest(key, keys)}")

    def require(self, key: str) -> None:
        if not self.text(key):
            raise self.fault(key, "is empty" if key in self.entries else "is missing")

    def text(self, key: str) -> str:
        r"""Prose, in which \n may be meant as a line break."""
        return self._string(key, self.entries.get(key, ""), meant="\n")

    def label(self, key: str) -> str:
        """Text, or a whole number such as an equation's."""
        return str(self.entries[key]) if type(self.entries.get(key)) is int else self.text(key)

    def formula(self, key: str) -> str:
        return self._string(key, self.entries.get(key, ""))

    def formulas(self, key: str) -> tuple[str, ...]:
        """A list of formulas, or one."""
        value = self.entries.get(key, [])
        formulas = (self._string(key, item) for item in (value if isinstance(value, list) else [value]))
        return tuple(filter(None, formulas))

    def choice(self, key: str, choices: Sequence[str]) -> str:
        """One of the choices, the first by default."""
        value = self.text(key) if key in self.entries else choices[0]
        if value not in choices:
            raise self.fault(key, f"must be {' or '.join(map(repr, choices))}, not {value!r}")
        return value

    def table(self, key: str) -> "Table":
        return replace(self, entries=self.entries[key], place=f"{self.place}, {key}")

    def tables(self, key: str) -> list["Table"]:
        value = self.entries.get(key, [])
        if not isinstance(value, list) or not all(isinstance(entries, dict) for entries in value):
            raise self.fault(key, f"start each one with the line [[{key}]], in double brackets")
        return [self._member(key, number, entries) for number, entries in enumerate(value, 1)]

    def _member(self, key: str, number: int, entries: dict[str, Any]) -> "Table":
        name = f" ({entries['id']!r})" if "id" in entries else ""
        return replace(self, entries=entries, place=f"{self.place}, {key} {number}{name}")

    def _string(self, key: str, value: Any, meant: str = "") -> str:
        if not isinstance(value, str):
            raise self.fault(key, f"must be text in quotes, not {_kind(value)}")
        for found in re.finditer(f"([{''.join(ESCAPES)}])([A-Za-z]+)", value):
            if found[1] != meant and not re.search(f"{found[0]}(?![A-Za-z])", self.source):
                raise self.fault(key, f"\\{ESCAPES[found[1]]}{found[2]} has lost its backslash. {QUOTING_ADVICE}")
        return value.strip()


def read_toml(path: Path) -> Table:
    source = _read_text(path)
    try:
        return Table(tomllib.loads(source), str(path), source)
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}{_advice(str(error), source)}") from None
    except RecursionError:
        raise InputError(f"{path}: its lists or tables are nested too deeply") from None


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_CLAIM_FILE_BYTES:
            raise InputError(f"{path}: a claim file may have at most {MAX_CLAIM_FILE_BYTES:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8, as TOML requires") from None


def _advice(error: str, source: str) -> str:
    """What a syntax error most likely means, from the line that it names."""
    place = re.search(r"line (\d+)", error)
    line = source.split("\n")[int(place[1]) - 1] if place else ""
    if "\\" in line and re.search("Unescaped|hex|Escaped", error):
        return f". {QUOTING_ADVICE}"
    if re.search("[“”‘’]", line):
        return ". TOML needs straight quotes, and this line has curly ones"
    if line.count("'") > 2:
        return ". A formula with a prime goes between triple quotes, '''...'''"
    if "\N{NO-BREAK SPACE}" in line:
        return ". This line has a no-break space, where TOML needs a plain one"
    return f". The line starts {line[:QUOTED_CHARACTERS]!r}" if line else ""


def _nearest(key: str, keys: Sequence[str]) -> str:
    close = get_close_matches(key.lower(), keys, n=1, cutoff=0.55)
    return f"did you mean {close[0]!r}?" if close else f"the keys here are {', '.join(keys)}"


def _kind(value: Any) -> str:
    return "a list" if isinstance(value, list) else "a table" if isinstance(value, dict) else str(value)
