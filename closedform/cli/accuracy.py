"""Measure how many digits of a Python function are right.

The function is imported and run, from the current folder or from what is installed.

examples:
  closedform accuracy scipy.special:gammaln --formula "loggamma(x)" --where "x > 0"
  closedform accuracy mymodule:kl --formula "a*log(a/b) - a + b" --where "a > 0" --where "b > 0" --digits 12
"""

import argparse
import os
import pkgutil
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

from closedform.cli import options
from closedform.cli.exits import Exit
from closedform.cli.output import as_json
from closedform.formula.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("function", metavar="MODULE:FUNCTION", help="such as scipy.stats:poisson.entropy")
    parser.add_argument("--formula", required=True, help="what the function should compute, in plain text or LaTeX")
    options.add_where(parser)
    options.add_args(parser)
    parser.add_argument("--digits", type=float, help="exit with status 1 if some point has fewer correct digits")
    parser.add_argument("--points", type=int, default=2000, help="random points before the search (default: 2000)")
    options.add_seed(parser)
    options.add_plot(parser)
    options.add_json(parser)
    options.add_seconds(parser, "measurement")


def run(arguments: argparse.Namespace) -> Exit:
    from closedform import report, verify

    effort = {name: getattr(arguments, name) for name in ("points", "seed", "seconds")}
    with redirect_stdout(sys.stderr):  # What the function prints must not spoil the JSON.
        function = _imported(arguments.function)
        found = verify.accuracy(function, arguments.formula, arguments.args, arguments.where, **effort)
    if arguments.plot:
        report.save_figure(report.accuracy_figure(found), arguments.plot)
    print(as_json(report.accuracy_data(found)) if arguments.json else found)
    if arguments.digits is not None and found.points and not found.worst_digits >= arguments.digits:
        return Exit.FAILED
    return Exit.UNDECIDED if found.undecided or not found.points else Exit.DONE


def _imported(name: str) -> Callable[..., Any]:
    if ":" not in name:
        raise InputError(f"Name the function as MODULE:FUNCTION, such as math:expm1, not {name!r}.")
    sys.path.append(os.getcwd())  # Last, so that a user's numbers.py or verify.py hides nothing that we need.
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(f"Cannot import {name}: {error}") from None
