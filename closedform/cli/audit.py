"""Derive, generate and cross-check both papers' formulas, and check their claims.

The exit status is 0 only if every cross-check agrees and every verdict is the expected one.
"""

import argparse

from closedform.cli import options
from closedform.cli.exits import OF_OUTCOME, Exit
from closedform.cli.output import as_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_json(parser)
    options.add_html(parser)
    parser.add_argument("--errata", type=options.output_path, metavar="FILE", help="also write the errors in Markdown")
    only = 'audit only this paper, claim or cross-check, by its id or a pattern such as "table-*"; may be repeated'
    parser.add_argument("--only", action="append", default=[], metavar="ID", help=only)
    options.add_seconds(parser, "claim")


def run(arguments: argparse.Namespace) -> Exit:
    from closedform import papers, report
    from closedform.report import terminal
    from closedform.report.progress import progress
    from closedform.tables.files import write_atomically

    with progress("Auditing") as advance:
        audit = papers.audit(arguments.only, arguments.seconds, advance)
    if arguments.html:
        write_atomically(arguments.html, report.audit_html(audit))
    if arguments.errata:
        write_atomically(arguments.errata, report.errata_markdown(audit.papers))
    if arguments.json:
        print(as_json(report.audit_data(audit)))
    else:
        terminal.show(terminal.audit_lines(audit))
    return OF_OUTCOME[audit.outcome]
