"""Write standalone code for a formula, rewritten to keep its digits.

The header states the accuracy that was measured. Below 11 digits there is a warning, and the exit status is 1.

examples:
  closedform generate "log(1 - exp(-x))" --where "x > 0" --lang c
  closedform generate "gamma(x + 1/2)/gamma(x)" --where "x > 0" --lang r --output ratio.R --explain
"""

import argparse
import sys

from closedform.cli import options
from closedform.cli.exits import Exit
from closedform.cli.output import as_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", metavar="FORMULA", help="in plain text or LaTeX")
    options.add_where(parser)
    options.add_args(parser)
    parser.add_argument("--lang", default="python", help="such as python (the default), c, r or torch")
    parser.add_argument("--output", type=options.output_path, metavar="FILE", help="write the code to this file")
    parser.add_argument("--explain", action="store_true", help="list the rewrites, with digits before and after")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> Exit:
    from closedform import numeric, report
    from closedform.tables.files import write_atomically

    kernel = numeric.generate(arguments.formula, arguments.args, arguments.where)
    export = kernel.export(arguments.lang)
    if arguments.output:
        write_atomically(arguments.output, export.source)
    if arguments.json:
        print(as_json(report.export_data(export, kernel.args, kernel.explain())))
    elif not arguments.output:
        print(export.source, end="")
    for note in filter(None, [arguments.explain and kernel.explain(), export.shortfall]):
        print(note, file=sys.stderr)
    return Exit.UNDECIDED if not export.digits.points else Exit.FAILED if export.shortfall else Exit.DONE
