r"""Get a reference value, with digits that can be trusted.

examples:
  closedform value "Integral(exp(-(x - 100)**2/2), (x, -oo, oo))"
  closedform value "gamma(x) - 1/x" --digits 100 --at x=1/3
  closedform value '\sum_{k=2}^\infty \frac{1}{k \ln^2 k}'

A divergent formula is an answer, and exits with 0.
"""

import argparse

from closedform.cli import options
from closedform.cli.exits import Exit
from closedform.cli.output import as_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", metavar="FORMULA", help="in plain text or LaTeX")
    parser.add_argument("--digits", type=int, default=50, metavar="N", help="significant digits (default: 50)")
    at = "an exact value, such as x=1/3 or x=pi/4; may be repeated"
    parser.add_argument("--at", action="extend", nargs="+", default=[], metavar="NAME=VALUE", help=at)
    method = "mpmath gives plain quadrature's value, as far as the default confirms it"
    parser.add_argument("--method", choices=("arb", "mpmath"), default="arb", help=method)
    options.add_where(parser)
    options.add_json(parser)
    options.add_seconds(parser)


def run(arguments: argparse.Namespace) -> Exit:
    from closedform import read
    from closedform.formula.printing import text
    from closedform.report.values import value_data, value_text
    from closedform.verify import reference

    at, reading = options.assignments(arguments.at, "--at", "x=1/3"), text(read(arguments.formula, arguments.where))
    found = reference(
        arguments.formula, arguments.digits, at, arguments.where, seconds=arguments.seconds, method=arguments.method
    )
    print(as_json(value_data(found, reading)) if arguments.json else value_text(found, reading))
    return Exit.UNDECIDED if found.status == "undecided" else Exit.DONE
