"""Claim files: a document's definitions, conditions and claims, in TOML. docs/claim-files.md gives the format."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from closedform.formula.errors import InputError
from closedform.verify.claim_file_toml import Table, read_toml

FORMAT = 1
EXPECTATIONS = ("holds", "refuted")

FILE_KEYS = ("format", "title", "note", "where", "define", "claim", "unchecked")
CLAIM_KEYS = ("id", "location", "title", "formula", "where", "define", "printed", "note", "expect", "corrected")
CORRECTED_KEYS = ("formula", "where", "define", "printed", "note")
UNCHECKED_KEYS = ("location", "statement", "reason")


@dataclass(frozen=True)
class Statement:
    """A formula with every condition and definition in force."""

    formula: str
    where: tuple[str, ...] = ()
    define: tuple[str, ...] = ()
    printed: str = ""  # LaTeX that is shown and never checked: the source's own form, where `formula` restates it.
    note: str = ""


@dataclass(frozen=True)
class Claim:
    id: str
    statement: Statement
    location: str = ""
    title: str = ""
    expect: str = "holds"
    corrected: Statement | None = None


@dataclass(frozen=True)
class Unchecked:
    """A statement that the file lists without testing it."""

    statement: str
    reason: str
    location: str = ""


@dataclass(frozen=True)
class ClaimFile:
    name: str  # The file's name without its suffix.
    claims: tuple[Claim, ...]
    unchecked: tuple[Unchecked, ...] = ()
    title: str = ""
    note: str = ""
    path: str = ""
    define: tuple[str, ...] = ()  # The shared definitions. Each statement already holds those in force for it.


def read_claim_file(path: str | os.PathLike[str]) -> ClaimFile:
    """The claims in a file. A fault in its layout raises `InputError`; its formulas are read when they are checked."""
    file = read_toml(Path(path))
    _require_format(file)
    file.allow(FILE_KEYS)
    shared = Statement("", file.formulas("where"), file.formulas("define"))
    claims = tuple(_claim(table, number, shared) for number, table in enumerate(file.tables("claim"), 1))
    _require_distinct(claims, file)
    unchecked = tuple(map(_unchecked, file.tables("unchecked")))
    title, note = file.text("title"), file.text("note")
    return ClaimFile(Path(path).stem, claims, unchecked, title, note, str(path), shared.define)


def defined_name(definition: str) -> str:
    r"""The name on the left of a definition, without LaTeX's backslashes and braces.

    >>> defined_name("phi(x) = x - 1"), defined_name("w[i] = 1/k"), defined_name(r"\phi _1\left(x\right) = x")
    ('phi', 'w', 'phi_1')
    """
    return re.sub(r"[\s\\{}]", "", re.split(r"\\left|:?=|[(\[]", definition, maxsplit=1)[0])


def _require_format(file: Table) -> None:
    version = file.entries.get("format")
    if version is None:
        raise InputError(f"{file.place}: a claim file starts with the line `format = {FORMAT}`, above any [[claim]]")
    if type(version) is not int or version < 1:
        raise file.fault("format", f"must be the whole number {FORMAT}, without quotes, not {version!r}")
    if version > FORMAT:
        raise file.fault("format", f"this release reads format {FORMAT}; upgrade closedform to read format {version}")


def _require_distinct(claims: tuple[Claim, ...], file: Table) -> None:
    if not claims:
        raise InputError(f"{file.place}: there is no [[claim]] in the file")
    numbers: dict[str, int] = {}
    for number, claim in enumerate(claims, 1):
        if (first := numbers.setdefault(claim.id, number)) != number:
            raise InputError(f"{file.place}: claims {first} and {number} have the same id, {claim.id!r}")


def _claim(table: Table, number: int, shared: Statement) -> Claim:
    table.allow(CLAIM_KEYS)
    table.require("formula")
    statement = _statement(table, shared)
    return Claim(
        id=table.label("id") or str(number),
        statement=statement,
        location=table.label("location"),
        title=table.text("title"),
        expect=table.choice("expect", EXPECTATIONS),
        corrected=_corrected(table, statement) if "corrected" in table.entries else None,
    )


def _corrected(claim: Table, original: Statement) -> Statement:
    if not isinstance(claim.entries["corrected"], dict):
        claim.require("corrected")
        return replace(original, formula=claim.formula("corrected"), printed="", note="")
    table = claim.table("corrected")
    table.allow(CORRECTED_KEYS)
    if not (table.formula("formula") or table.formulas("where") or table.formulas("define")):
        raise claim.fault("corrected", "changes nothing: give it a formula, where or define")
    return _statement(table, original)


def _statement(table: Table, outer: Statement) -> Statement:
    """Conditions add to the outer ones, and a definition replaces an outer one of the same name."""
    own = table.formulas("define")
    names = set(map(defined_name, own))
    return Statement(
        formula=table.formula("formula") or outer.formula,
        where=outer.where + table.formulas("where"),
        define=tuple(definition for definition in outer.define if defined_name(definition) not in names) + own,
        printed=table.formula("printed"),
        note=table.text("note"),
    )


def _unchecked(table: Table) -> Unchecked:
    table.allow(UNCHECKED_KEYS)
    table.require("statement")
    table.require("reason")
    return Unchecked(table.text("statement"), table.text("reason"), table.label("location"))
