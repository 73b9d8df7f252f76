"""Run a simulation study: the Hellinger paper's tables, your own populations, or the common-mean Bayes factors.

examples:
  closedform simulate hellinger --plot figures.png --csv tables.csv
  closedform simulate hellinger --tables 1 5 --geometric-from 0 --replications 10000
  closedform simulate hellinger --population "Gamma(2, 1)" --model Weibull --model LogNormal --n 50 200 --h 0.5
  closedform simulate common-mean --plot factors.png
  closedform simulate common-mean --n 5,10,20 --variance 1 1,4,9 --mu 0 0.5 1
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from closedform.cli import options
from closedform.cli.exits import Exit
from closedform.cli.hellinger_options import model_from
from closedform.cli.number_options import add_list, number, numbers
from closedform.cli.output import as_json
from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_STUDY_WORKERS

if TYPE_CHECKING:
    from closedform.numeric.studies.results import Study

OF_THE_PAPER = "tables", "geometric_from", "weight"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    studies = parser.add_subparsers(title="studies", metavar="STUDY", required=True)
    for name, add in (("hellinger", _add_hellinger), ("common-mean", _add_common_mean)):
        study = studies.add_parser(name, help=add.__doc__, description=add.__doc__, allow_abbrev=False)
        add(study)
        _add_shared(study)


def _add_hellinger(parser: argparse.ArgumentParser) -> None:
    """Penalized Hellinger fits and choices between two models. By default, the paper's Tables 1 to 5."""
    parser.set_defaults(simulate=_hellinger, figure="hellinger_study_figure")
    add_list(parser, "--tables", "which of the paper's tables to run (default: 1 2 3 4 5)")
    parser.add_argument("--geometric-from", type=int, choices=(0, 1), help="the geometric's least value (default: 1)")
    parser.add_argument("--weight", type=number, help="of the Poisson in Table 5 (default: the equidistant one)")
    population = 'your own, such as "Poisson(4)" or "clean: Poisson(4)", in place of the paper\'s; may be repeated'
    parser.add_argument("--population", action="append", metavar="DISTRIBUTION", help=population)
    parser.add_argument("--model", action="append", help='such as Poisson or "Binomial(10, p)"; twice to compare two')
    options.add_where(parser)
    add_list(parser, "--edges", "of the cells, such as 0..7 inf (default: the paper's, or chosen for a population)")
    add_list(parser, "--n", "sample sizes (default: 20 30 40 50 300)")
    add_list(parser, "--h", "penalties on empty cells (default: 1 0.5)")
    parser.add_argument("--alpha", type=number, help="the level of the tests (default: 0.05)")
    parser.add_argument("--gamma-cells", choices=("all", "occupied"), help="that HI's variance sums (default: all)")
    goodness = "also test each model's fit, with this p-value; all but chi2 take far longer"
    parser.add_argument("--goodness", choices=("chi2", "auto", "bootstrap"), help=goodness)


def _add_common_mean(parser: argparse.ArgumentParser) -> None:
    """The divergence-based Bayes factor against the fractional one, in every combination of the values given."""
    parser.set_defaults(simulate=_common_mean, figure="common_mean_study_figure")
    add_list(parser, "--k", "numbers of groups (default: 2 4, or the length of the lists below)")
    for name, text in (("n", "sample sizes (default: 5 20)"), ("variance", "variances (default: 1 1,9)")):
        text += ". Each is a number for all groups, or a list with commas that is repeated over them"
        parser.add_argument(f"--{name}", nargs="+", action="extend", type=numbers, metavar="LIST", help=text)
    add_list(parser, "--mu", "true means (default: five, from mu0 to 1.5 standard deviations above it)")
    parser.add_argument("--mu0", type=number, help="the mean under the null (default: 0)")


def _add_shared(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--replications", type=number, metavar="COUNT", help="of each setting (default: 1000)")
    options.add_seed(parser)
    text = "threads to run on, which changes no number (default: one for each core, up to 8)"
    parser.add_argument("--workers", type=_workers, metavar="COUNT", help=text)
    parser.add_argument("--csv", type=options.output_path, metavar="FILE", help="also write the results as CSV")
    options.add_plot(parser)
    options.add_json(parser)


def _workers(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 1 <= int(text) <= MAX_STUDY_WORKERS):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {MAX_STUDY_WORKERS}, not {text.strip()!r}")
    return int(text)


def run(arguments: argparse.Namespace) -> Exit:
    from closedform import report, tables
    from closedform.report.progress import progress

    pool = ThreadPoolExecutor(arguments.workers) if arguments.workers else nullcontext()
    with pool as executor, progress("Simulating") as advance:
        shared = _given(arguments, "replications", "seed") | {"executor": executor, "progress": advance}
        study = arguments.simulate(arguments, shared)
    if arguments.csv:
        tables.write_study(study, arguments.csv)
    if arguments.plot:
        report.save_figure(getattr(report, arguments.figure)(study), arguments.plot)
    print(as_json(report.study_data(study)) if arguments.json else study)
    return Exit.DONE


def _given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that were used. The library has the defaults."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _common_mean(arguments: argparse.Namespace, shared: dict[str, Any]) -> "Study":
    from closedform.numeric import simulate_common_mean

    return simulate_common_mean(**_given(arguments, "k", "n", "variance", "mu", "mu0"), **shared)


def _hellinger(arguments: argparse.Namespace, shared: dict[str, Any]) -> "Study":
    from closedform import numeric, papers

    models = arguments.model and [model_from(text, arguments) for text in arguments.model]
    design = _given(arguments, "edges", "n", "h", "alpha", "gamma_cells", "goodness") | shared
    if not arguments.population:
        return papers.hellinger_tables(models=models, **_given(arguments, *OF_THE_PAPER), **design)
    for name in _given(arguments, *OF_THE_PAPER):
        raise InputError(f"--{name.replace('_', '-')} is for the paper's populations, and not for --population.")
    if not models:
        raise InputError("--population needs one --model to fit, or two to compare.")
    return numeric.simulate_hellinger(_populations(arguments), models, **design)


def _populations(arguments: argparse.Namespace) -> dict[str, Any]:
    populations = {}
    for word in arguments.population:
        name, _, text = (part.strip() for part in word.rpartition(":"))
        law = model_from(text, arguments)
        if (name := name or str(law)) in populations:
            raise InputError(f"--population gives {name!r} twice.")
        populations[name] = law
    return populations
