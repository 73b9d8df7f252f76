"""Choose between two models by their penalized Hellinger distances from the data, or say that the data cannot.

examples:
  closedform select counts.csv Poisson "Geometric(p, start=0)" --plot choice.png
  closedform select times.csv Gamma LogNormal --edges 0 1 2 4 8 inf --verify
"""

import argparse

from closedform.cli import data_options, hellinger_options
from closedform.cli.exits import Exit
from closedform.cli.output import finish


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data_options.add_counts_file(parser)
    parser.add_argument("first", metavar="FIRST", help=f"a model, {hellinger_options.MODEL_HELP}")
    parser.add_argument("second", metavar="SECOND", help="the other model")
    hellinger_options.add_shared(parser)
    text = "that HI's variance sums (default: all, which holds the test's size)"
    parser.add_argument("--gamma-cells", choices=("all", "occupied"), default="all", help=text)


def run(arguments: argparse.Namespace) -> Exit:
    from closedform import numeric, report

    first, second = (hellinger_options.model_from(text, arguments) for text in (arguments.first, arguments.second))
    table, data = hellinger_options.data_from(arguments, first, second)
    choice = numeric.select(data, first, second, arguments.h, arguments.alpha, arguments.gamma_cells)
    if arguments.plot:
        report.save_figure(report.selection_figure(choice), arguments.plot)
    hint = ["`closedform fit FILE SMALLER --against LARGER` does that test."] * (choice.relation == "nested")
    return finish(
        arguments,
        lambda: [*hellinger_options.heading(table, first=first, second=second), report.selection_text(choice), *hint],
        lambda: hellinger_options.source_data(table) | report.selection_data(choice),
        choice,
    )
