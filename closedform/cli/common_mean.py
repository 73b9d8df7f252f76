"""Test whether the mean that several groups share is mu0.

Each group is normal, with its own unknown variance. The evidence is a Bayes factor.

examples:
  closedform common-mean laboratories.csv --mu0 10
  closedform common-mean laboratories.xlsx --mu0 10 --alternative greater --plot test.png
  closedform common-mean --n 12 15 --mean 62.3 60.3 --sd 3.6 2.8 --mu0 59.5 --verify
"""

import argparse
from typing import Any

from closedform.cli import data_options, options
from closedform.cli.exits import Exit
from closedform.cli.number_options import number
from closedform.cli.output import finish
from closedform.formula.errors import InputError

SUMMARIES = {"n": "sizes", "mean": "means", "sd": "standard deviations", "variance": "variances, in place of --sd"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data_options.add_groups_file(parser, required=False)
    parser.add_argument("--mu0", type=number, required=True, metavar="X", help="the common mean under the null")
    text = "greater is mu > mu0 (default: two-sided)"
    parser.add_argument("--alternative", choices=("two-sided", "greater", "less"), default="two-sided", help=text)
    text = "P(alternative)/P(null) before the data, such as 1/4 (default: 1)"
    parser.add_argument("--prior-odds", type=number, default=1, metavar="X", help=text)
    parser.add_argument("--level", type=number, default=0.95, help="of the credible interval (default: 0.95)")
    summaries = parser.add_argument_group("summaries in place of a file", "One number for each group.")
    for name, text in SUMMARIES.items():
        summaries.add_argument(f"--{name}", type=number, nargs="+", metavar="X", help=f"the groups' {text}")
    options.add_json(parser)
    options.add_plot(parser)
    options.add_verify(parser)


def run(arguments: argparse.Namespace) -> Exit:
    from closedform import numeric, report

    settings = {name: getattr(arguments, name) for name in ("mu0", "alternative", "prior_odds", "level")}
    result = numeric.common_mean(**_data(arguments), **settings)
    if arguments.plot:
        report.save_figure(report.common_mean_figure(result), arguments.plot)
    return finish(arguments, lambda: report.common_mean_text(result), lambda: report.common_mean_data(result), result)


def _data(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: values for name in SUMMARIES if (values := getattr(arguments, name))}
    if bool(given) == bool(arguments.file):
        raise InputError("Give either a FILE, or --n, --mean and one of --sd and --variance.")
    if len(given.get("n", ())) == 1:  # One size serves every group.
        given["n"] = given["n"][0]
    if len({len(values) for values in given.values() if isinstance(values, list)}) > 1:
        counts = ", ".join(f"--{name} has {len(getattr(arguments, name))}" for name in given)
        raise InputError(f"Give one number for each group: {counts}.")
    return given or {"samples": data_options.groups_from(arguments)}
