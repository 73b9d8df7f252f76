"""Find the sample size, or the power, with which the test of `fit` rejects a model, and confirm it by simulation.

The population that the study will sample is a distribution, or a file of pilot data.

examples:
  closedform power "NegativeBinomial(5, 0.6)" Poisson --power 0.9 --plot power.png
  closedform power "Binomial(10, 0.4)" Poisson --edges 0..7 inf --n 50 100 200
  closedform power pilot.csv Exponential
"""

import argparse
import os
import re
from typing import Any

from closedform.cli import data_options, hellinger_options, options
from closedform.cli.exits import Exit
from closedform.cli.number_options import add_list, number
from closedform.cli.output import finish
from closedform.formula.errors import InputError

DISTRIBUTION = re.compile(r"\s*[\w -]+(\(.*\))?\s*", re.DOTALL)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data_options.add_counts_file(parser, instead=', as a pilot; or a distribution, such as "Binomial(10, 0.4)"')
    parser.add_argument("model", metavar="MODEL", help=f"that is tested, {hellinger_options.MODEL_HELP}")
    parser.add_argument("--power", type=number, help="that the sample size is to give (default: 0.8)")
    add_list(parser, "--n", "sample sizes: give the power at these")
    hellinger_options.add_shared(parser)
    text = "noncentral χ² (the default), the paper's normal approximation, or simulation alone"
    parser.add_argument("--method", choices=("noncentral", "normal", "simulation"), default="noncentral", help=text)
    text = "of the study, in the simulation (default: 4000)"
    parser.add_argument("--replications", type=number, default=4000, metavar="COUNT", help=text)
    options.add_seed(parser)


def run(arguments: argparse.Namespace) -> Exit:
    from closedform import numeric, report

    model, table, law = hellinger_options.model_from(arguments.model, arguments), None, None
    if os.path.exists(arguments.file) or not DISTRIBUTION.fullmatch(arguments.file):
        table = data_options.counts_from(arguments)
    else:
        law = hellinger_options.model_from(arguments.file, arguments)
    plan = _plan(arguments, table or law, model)
    confirmed = numeric.confirmed(plan, arguments.seed, arguments.replications)
    if arguments.plot:
        report.save_figure(report.power_figure(confirmed), arguments.plot)
    source = hellinger_options.source_data(table) | {"population": law and str(law), "seed": arguments.seed}
    return finish(
        arguments,
        lambda: [*hellinger_options.heading(table, population=law, model=model), report.power_text(confirmed)],
        lambda: source | report.power_data(confirmed),
        plan,
    )


def _plan(arguments: argparse.Namespace, population: Any, model: Any) -> Any:
    from closedform import numeric

    setting = {name: getattr(arguments, name) for name in ("alpha", "h", "method", "edges", "replications")}
    if arguments.n is None:
        aim = {} if arguments.power is None else {"power": arguments.power}
        return numeric.sample_size(population, model, **aim, **setting, rng=arguments.seed)
    if arguments.power is not None:
        raise InputError("Give --power to find a sample size, or --n to find a power, but not both.")
    return numeric.power(
        population, model, arguments.n[0] if len(arguments.n) == 1 else arguments.n, **setting, rng=arguments.seed
    )
