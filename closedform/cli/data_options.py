"""The data file of a command, and the options that settle how it is read."""

import argparse
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from closedform.numeric.data import CountData, GroupData


def add_groups_file(parser: argparse.ArgumentParser, required: bool = True) -> None:
    options = _add_file(parser, "in long, wide or summary form", required)
    text = "long: a row for each value; wide: a column for each group; rows: a row for each group; summary: n, mean, sd"
    options.add_argument("--layout", choices=("long", "wide", "rows", "summary"), help=text)
    options.add_argument("--group", metavar="NAME", help="the column that names the groups")
    text = "the column of values; repeat it to choose several"
    options.add_argument("--column", action="append", default=[], metavar="NAME", help=text)


def add_counts_file(parser: argparse.ArgumentParser, required: bool = True, instead: str = "") -> None:
    options = _add_file(parser, f"with raw values or a frequency table{instead}", required)
    text = "raw: every number is an observation; frequencies: values beside their frequencies"
    options.add_argument("--layout", choices=("raw", "frequencies"), help=text)
    options.add_argument("--column", metavar="NAME", help="the column of values or classes")
    options.add_argument("--frequency", metavar="NAME", help="the column of frequencies")


def groups_from(arguments: argparse.Namespace) -> "GroupData":
    from closedform.tables.data_files import read_groups

    return read_groups(arguments.file, group=arguments.group, **_shared(arguments))


def counts_from(arguments: argparse.Namespace) -> "CountData":
    from closedform.tables.data_files import read_counts

    return read_counts(arguments.file, frequency=arguments.frequency, **_shared(arguments))


def _add_file(parser: argparse.ArgumentParser, form: str, required: bool) -> Any:
    parser.add_argument("file", metavar="FILE", nargs=None if required else "?", help=f"a CSV or xlsx file {form}")
    options = parser.add_argument_group("reading the file", "Needed only where the file is ambiguous.")
    options.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook, by name or number")
    options.add_argument("--header", type=int, metavar="LINE", help="the line of the column titles, or 0 for none")
    options.add_argument("--decimal", choices=("point", "comma"), help="the decimal mark, which settles 1,234")
    options.add_argument("--hidden", choices=("keep", "skip"), help="what to do with a workbook's hidden rows")
    return options


def _shared(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("layout", "column", "sheet", "header", "decimal", "hidden")}
