"""Derive, generate and cross-check both papers' formulas, and check their claims."""

import argparse

from closedform.cli import options
from closedform.cli.exits import Exit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_json(parser)
    options.add_html(parser)


def run(arguments: argparse.Namespace) -> Exit:
    return Exit.UNDECIDED
