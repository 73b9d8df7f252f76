"""Options that take numbers: decimals, fractions such as 1/2, inf, and in a list ranges such as 0..7."""

import argparse
from typing import Any

from closedform.formula.limits import MAX_HISTOGRAM_CELLS


def add_list(parser: argparse.ArgumentParser, name: str, text: str) -> None:
    parser.add_argument(name, nargs="+", action=_Extend, type=numbers, metavar="X", help=text)


class _Extend(argparse.Action):
    """Collects numbers that are set apart by spaces or commas."""

    def __call__(self, _: Any, namespace: argparse.Namespace, words: Any, *__: Any) -> None:
        setattr(namespace, self.dest, [*(getattr(namespace, self.dest) or []), *(x for word in words for x in word)])


def numbers(word: str) -> list[float]:
    """
    >>> numbers("0..3, 7/2 inf")
    [0, 1, 2, 3, 3.5, inf]
    """
    return [x for part in word.replace(",", " ").split() for x in (_range(part) if ".." in part else [number(part)])]


def _range(text: str) -> range:
    first, last = map(number, text.split("..", 1))
    if not (isinstance(first, int) and isinstance(last, int) and 0 <= last - first <= MAX_HISTOGRAM_CELLS):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range of up to {MAX_HISTOGRAM_CELLS} whole numbers")
    return range(first, last + 1)


def number(text: str) -> float:
    top, _, bottom = text.partition("/")
    try:
        value = float(top) / float(bottom) if "/" in text else float(top)
    except (ValueError, ZeroDivisionError):
        raise argparse.ArgumentTypeError(f"{text.strip()!r} is not a number") from None
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
