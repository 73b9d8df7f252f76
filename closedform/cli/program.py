"""The list of commands, and what all of them do with arguments and failures.

A command is a module with a docstring, `add_arguments(parser)` and `run(arguments) -> Exit`. It imports the library
inside `run`, so that `--help` is quick and the worker loads SymPy while we do.
"""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from closedform.cli.exits import Exit
from closedform.cli.options import refuse_overwriting
from closedform.formula.errors import InputError
from closedform.formula.worker import WorkerLost, start_worker

COMMANDS = (
    "audit",
    "check",
    "generate",
    "accuracy",
    "value",
    "table",
    "derive",
    "common-mean",
    "fit",
    "select",
    "power",
    "simulate",
)
# Allocations. Walking the libraries' objects, while they load and on leaving, took a third of a short command's time.
COLLECTED_AFTER = 100_000
DEFAULT_COMMAND = "audit"
DESCRIPTION = "Verify a formula, generate numeric code, or get a reference value. With no command, run the audit."
EPILOG = "Exit status: 0 holds or done, 1 refuted or failed, 2 bad input, 3 undecided."


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    gc.set_threshold(COLLECTED_AFTER)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except InputError as error:
        return _fail(str(error), Exit.BAD_INPUT)
    except (MemoryError, WorkerLost) as error:
        return _fail(str(error) or "ran out of memory", Exit.UNDECIDED)
    except KeyboardInterrupt:
        return _fail("interrupted", Exit.INTERRUPTED)
    except BrokenPipeError:
        _discard_output()
        return _fail("the output was closed before its end", Exit.BROKEN_PIPE)
    except OSError as error:
        _discard_output()
        return _fail(f"{error.filename or 'output'}: {error.strerror or error}", Exit.BAD_INPUT)


def parsed(words: Sequence[str]) -> argparse.Namespace:
    return _parser().parse_args([_shielded(word) for word in _with_command(words)])


def _run(words: Sequence[str]) -> int:
    arguments = parsed(words)
    refuse_overwriting(arguments)
    if "seconds" in arguments:  # A time limit is kept by a worker.
        start_worker()
    status = arguments.run(arguments)
    print(end="", flush=True)
    return int(status)


def _fail(message: str, status: Exit) -> int:
    print(f"closedform: {message}", file=sys.stderr)
    return int(status)


def _discard_output() -> None:
    """Python flushes once more on leaving, and would complain of output that cannot be written."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _with_command(words: Sequence[str]) -> list[str]:
    named = words and (words[0] in ("--help", "--version") or not words[0].startswith("--"))
    return list(words) if named else [DEFAULT_COMMAND, *words]


def _shielded(word: str) -> str:
    """A leading space keeps argparse from taking `-x**2` for an option. Our only short option is -h."""
    return f" {word}" if word.startswith("-") and not word.startswith("--") and word != "-h" else word


def _unshielded(word: str) -> str:
    return word[1:] if word.startswith(" -") else word


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        print("closedform", import_module("importlib.metadata").version("closedform"))
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="closedform", description=DESCRIPTION, epilog=EPILOG, allow_abbrev=False)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        _add_command(commands, name)
    return parser


def _add_command(commands: argparse._SubParsersAction, name: str) -> None:
    module = import_module(f"closedform.cli.{name.replace('-', '_')}")
    description = module.__doc__ or ""
    parser = commands.add_parser(
        name,
        help=description.partition("\n")[0],
        description=description,
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.register("type", None, _unshielded)
    parser.set_defaults(run=module.run)
    module.add_arguments(parser)
