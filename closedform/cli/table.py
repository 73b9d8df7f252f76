"""Write a table of correctly rounded values, for another library's tests.

examples:
  closedform table "log(1 + x)" --where "x > -1" --samples 200 --output log1p.csv
  closedform table "besselk(v, x)" --grid v=0,0.5,10 --grid x=1e-3:1e3:25:log --json
  closedform table "loggamma(x)" --points points.csv --output test_lgamma.py --function math:lgamma
"""

import argparse
import sys

from closedform.cli import options
from closedform.cli.exits import Exit
from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_TABLE_ROWS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", metavar="FORMULA", help="in plain text or LaTeX")
    source = parser.add_mutually_exclusive_group()
    grid = "a list such as x=1,2,5, or x=FIRST:LAST:COUNT with :log for equal ratios; one for each variable"
    source.add_argument("--grid", action="extend", nargs="+", metavar="NAME=VALUES", help=grid)
    source.add_argument("--points", metavar="FILE", help="a CSV file with a column for each variable")
    source.add_argument("--samples", type=int, metavar="N", help="seeded samples of the domain (default: 100)")
    options.add_args(parser, "that of --grid, or else by name")
    options.add_where(parser)
    options.add_seed(parser)
    edges = "add extreme values, and the neighbours of boundaries, kinks and poles (default: with samples)"
    parser.add_argument("--edges", action=argparse.BooleanOptionalAction, help=edges)
    parser.add_argument("--digits", type=int, default=30, metavar="N", help="of the long decimal (default: 30)")
    output = "a .csv, .json or .py (pytest) file; without it, CSV is printed"
    parser.add_argument("--output", type=options.output_path, metavar="FILE", help=output)
    parser.add_argument("--function", default="", metavar="MODULE:NAME", help="what a pytest file tests")
    parser.add_argument("--tolerance", type=float, default=1e-12, help="relative, in a pytest file (default: 1e-12)")
    options.add_json(parser)
    options.add_seconds(parser, "row")


def run(arguments: argparse.Namespace) -> Exit:
    from closedform.report.progress import progress
    from closedform.tables import reference_files, reference_table, table_text, write_table

    output, writing = arguments.output, {"function": arguments.function, "tolerance": arguments.tolerance}
    reference_files.check_options(reference_files.form_of(output) if output else "csv", **writing)
    grid = arguments.grid and {
        name: _axis(name, text) for name, text in options.assignments(arguments.grid, "--grid", "x=0:1:11").items()
    }
    chosen = {
        name: getattr(arguments, name)
        for name in ("args", "points", "samples", "where", "seed", "edges", "digits", "seconds")
    }
    with progress("Tabulating") as advance:
        table = reference_table(arguments.formula, grid=grid, progress=advance, **chosen)
    if output:
        write_table(table, output, **writing)
    if arguments.json or not output:
        print(table_text(table, "json" if arguments.json else "csv"), end="")
    print(f"{f'{output}: ' if output else ''}{table!r}", file=sys.stderr)
    return Exit.UNDECIDED if table.undecided else Exit.DONE


def _axis(name: str, text: str) -> list[float]:
    import numpy as np

    from closedform.tables.columns import doubles

    words = [word.strip() for word in text.split(":" if ":" in text else ",")]
    spacing = np.geomspace if ":" in text and words[-1] == "log" and words.pop() else np.linspace
    numbers = doubles(words)
    if len(numbers) < len(words) or (":" in text and (len(words) != 3 or not words[2].isdigit())):
        raise InputError(
            f"--grid {name}={text}: write a list such as 1,2,5, or FIRST:LAST:COUNT, or FIRST:LAST:COUNT:log."
        )
    if ":" not in text:
        return numbers
    first, last, count = numbers
    if not 1 <= count <= MAX_TABLE_ROWS:
        raise InputError(f"--grid {name}={text}: the count must be from 1 to {MAX_TABLE_ROWS:,}.")
    if spacing is np.geomspace and not (min(first, last) > 0 or max(first, last) < 0):
        raise InputError(f"--grid {name}={text}: equal ratios need ends of one sign.")
    return spacing(first, last, int(count)).tolist()
