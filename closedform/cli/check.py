r"""Check an identity or inequality, or every claim in some claim files.

examples:
  closedform check "log(x*y) = log(x) + log(y)" --where "x > 0" --where "y > 0"
  closedform check '\int_0^\infty e^{-ax} dx = \frac{1}{a}' --where "a > 0"
  closedform check "phi(x) >= 0" --define "phi(x) = x*log(x) - x + 1" --where "x > 0"
  closedform check paper.toml appendix.toml --html report.html
"""

import argparse
import os
from typing import TYPE_CHECKING

from closedform.cli import options
from closedform.cli.exits import OF_OUTCOME, Exit
from closedform.cli.output import as_json
from closedform.formula.errors import InputError

if TYPE_CHECKING:
    from closedform.verify.claim_file_results import ClaimFileResult


def add_arguments(parser: argparse.ArgumentParser) -> None:
    claims = "one claim, in plain text or LaTeX, or any number of .toml claim files"
    parser.add_argument("claims", nargs="+", metavar="CLAIM", help=claims)
    options.add_where(parser)
    define = 'a definition, such as "a = q*D" or "phi(x) = x*log(x)"; may be repeated'
    parser.add_argument("--define", action="append", default=[], metavar="DEFINITION", help=define)
    options.add_json(parser)
    options.add_html(parser)
    options.add_seconds(parser, "claim")


def run(arguments: argparse.Namespace) -> Exit:
    from closedform import report
    from closedform.report import terminal
    from closedform.tables.files import write_atomically
    from closedform.verify.claim_file_results import worst

    in_files = any(map(_is_file, arguments.claims))
    files = _check_files(arguments) if in_files else (_check_claim(arguments),)
    if arguments.html:
        write_atomically(arguments.html, report.files_html(files))
    if arguments.json:
        data = report.files_data(files) if in_files else report.verdict_data(files[0].claims[0].verdict)
        print(as_json(data))
    else:
        terminal.show(terminal.files_lines(files) if in_files else terminal.claim_lines(files[0]))
    return OF_OUTCOME[worst([file.outcome for file in files])]


def _is_file(word: str) -> bool:
    return word.lower().endswith(".toml") or os.path.exists(word)


def _check_files(arguments: argparse.Namespace) -> tuple["ClaimFileResult", ...]:
    from closedform.report.progress import progress
    from closedform.verify import check_files

    if arguments.where or arguments.define:
        raise InputError("--where and --define go with a single claim. A claim file has its own `where` and `define`.")
    with progress("Checking") as advance:
        return check_files(arguments.claims, arguments.seconds, advance)


def _check_claim(arguments: argparse.Namespace) -> "ClaimFileResult":
    from closedform.verify import check_file
    from closedform.verify.claim_file import Claim, ClaimFile, Statement
    from closedform.verify.claim_file_results import NoVerdict

    if len(arguments.claims) > 1:
        raise InputError(f"Give one claim, in quotes, not {len(arguments.claims)} words. Several go in a claim file.")
    statement = Statement(arguments.claims[0], tuple(arguments.where), tuple(arguments.define))
    file = check_file(ClaimFile("claim", (Claim("1", statement),)), arguments.seconds)
    if isinstance(verdict := file.claims[0].verdict, NoVerdict) and verdict.status == "invalid":
        raise InputError(verdict.reason)
    return file
