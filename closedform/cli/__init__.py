"""The command line: arguments in, one library call, one view out."""

from closedform.cli.program import main

__all__ = ["main"]
