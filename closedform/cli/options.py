"""Options that several commands share."""

import argparse
import math
import os
from pathlib import Path

from closedform.formula.limits import DEFAULT_SECONDS


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_html(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--html", type=output_path, metavar="FILE", help="also write a self-contained web page")


def add_where(parser: argparse.ArgumentParser) -> None:
    text = 'a condition or declaration, such as "x > 0" or "n integer"; may be repeated'
    parser.add_argument("--where", action="append", default=[], metavar="CONDITION", help=text)


def add_seconds(parser: argparse.ArgumentParser, each: str = "formula") -> None:
    text = f"time limit for each {each} (default: {DEFAULT_SECONDS:g})"
    parser.add_argument("--seconds", type=_seconds, default=DEFAULT_SECONDS, help=text)


def output_path(text: str) -> Path:
    """A path that can be written, so that a slip is reported before the work and not after it."""
    path = Path(text)
    if path.is_dir():
        raise argparse.ArgumentTypeError(f"{path} is a folder, not a file")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}")
    if not os.access(path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f"the folder {path.parent} cannot be written to")
    return path


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"must be a positive number, not {text.strip()!r}")
    return seconds
