"""Options that several commands share."""

import argparse
import math
import os
from pathlib import Path

from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS, PLOT_FORMATS


class _Output(type(Path())):  # type: ignore[misc]  # Path itself can be subclassed only from Python 3.12.
    """A file that the command will write."""


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_html(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--html", type=output_path, metavar="FILE", help="also write a self-contained web page")


def add_plot(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plot", type=_plot_path, metavar="FILE", help=f"also write a plot: {', '.join(PLOT_FORMATS)}")


def add_verify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--verify", action="store_true", help="recompute with mpmath, and print the digits that agree")


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=_seed, default=0, help="of the random numbers (default: 0)")


def add_where(parser: argparse.ArgumentParser) -> None:
    text = 'a condition or declaration, such as "x > 0" or "n integer"; may be repeated'
    parser.add_argument("--where", action="append", default=[], metavar="CONDITION", help=text)


def add_args(parser: argparse.ArgumentParser, default: str = "by name") -> None:
    text = f'the order of the function\'s arguments, such as "x, a" (default: {default})'
    parser.add_argument("--args", metavar="NAMES", help=text)


def add_seconds(parser: argparse.ArgumentParser, each: str = "formula") -> None:
    text = f"time limit for each {each} (default: {DEFAULT_SECONDS:g})"
    parser.add_argument("--seconds", type=_seconds, default=DEFAULT_SECONDS, help=text)


def output_path(text: str) -> Path:
    """A path that can be written, so that a slip is reported before the work and not after it."""
    path = _Output(text)
    if path.is_dir():
        raise argparse.ArgumentTypeError(f"{path} is a folder, not a file")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}")
    if not os.access(path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f"the folder {path.parent} cannot be written to")
    return path


def refuse_overwriting(arguments: argparse.Namespace) -> None:
    """No output may go to a file that the same command line names for another purpose, such as its input."""
    values = [each for value in vars(arguments).values() for each in (value if isinstance(value, list) else [value])]
    named = [_identity(value) for value in values if isinstance(value, Path) or _is_file(value)]
    for output in (value for value in values if isinstance(value, _Output)):
        if named.count(_identity(output)) > 1:
            raise InputError(f"{output} is named twice, and writing it would overwrite the other.")


def _identity(path: str | Path) -> object:
    """A file can have several names: links, or another letter case on macOS and Windows."""
    if not os.path.exists(path):
        return os.path.realpath(path)
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _is_file(value: object) -> bool:
    return isinstance(value, str) and os.path.isfile(value)


def _plot_path(text: str) -> Path:
    if Path(text).suffix.lower() not in PLOT_FORMATS:
        raise argparse.ArgumentTypeError(f"the name must end in one of {', '.join(PLOT_FORMATS)}, unlike {text}")
    return output_path(text)


def _seed(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 up, not {text.strip()!r}")
    return int(text)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"must be a positive number, not {text.strip()!r}")
    return seconds


def assignments(words: list[str], option: str, example: str) -> dict[str, str]:
    """The NAME=VALUE words of an option, by name."""
    pairs = [[part.strip() for part in word.split("=", 1)] for word in words]
    for word, pair in zip(words, pairs, strict=True):
        if len(pair) < 2 or not all(pair):
            raise InputError(f"{option} takes a name and a value, as in {example}, not {word!r}.")
        if [other[0] for other in pairs].count(pair[0]) > 1:
            raise InputError(f"{option} gives {pair[0]} twice.")
    return {pair[0]: pair[1] for pair in pairs}
