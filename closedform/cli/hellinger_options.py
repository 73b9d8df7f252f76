"""What the commands `fit`, `select` and `power` share: their options and their inputs."""

import argparse
from typing import TYPE_CHECKING, Any

from closedform.cli import data_options, options
from closedform.cli.number_options import add_list, number

if TYPE_CHECKING:
    from closedform.families import Distribution
    from closedform.numeric.data import CountData

MODEL_HELP = 'such as Poisson, "Binomial(10, p)" or "Density(x*exp(-a*x), x, [0, oo])"; names are fitted'


def add_shared(parser: argparse.ArgumentParser, h: float | None = 0.5) -> None:
    add_list(
        parser, "--edges", "of your own cells [a, b), such as 0..7 inf, or 0 0.5 2 10 (default: chosen, and shown)"
    )
    parser.add_argument("--h", type=number, default=h, help="the penalty on empty cells (default: 0.5)")
    parser.add_argument("--alpha", type=number, default=0.05, help="the level of the test (default: 0.05)")
    options.add_where(parser)
    options.add_json(parser)
    options.add_plot(parser)
    options.add_verify(parser)


def model_from(text: str, arguments: argparse.Namespace) -> "Distribution":
    """As `closedform derive` reads it. The reading is kept between runs."""
    from closedform.numeric.hellinger.inputs import distribution

    return distribution(text, tuple(arguments.where or ()))


def data_from(arguments: argparse.Namespace, *models: "Distribution") -> tuple["CountData", Any]:
    """The file as it was read, and its data in the cells that were asked for."""
    from closedform.numeric.hellinger.regrouping import counted

    table, discrete = data_options.counts_from(arguments), any(model.discrete for model in models)
    return table, table if arguments.edges is None else counted(table, arguments.edges, discrete)


def heading(table: "CountData | None", **models: "Distribution | None") -> list[str]:
    from closedform.numeric.hellinger.descriptions import description

    named = [f"{title.capitalize()}: {description(model)}" for title, model in models.items() if model is not None]
    return [*([f"Data: {table.reading}"] if table else []), *named, ""]


def source_data(table: "CountData | None") -> dict[str, Any]:
    return {"reading": table.reading, "skipped": table.skipped} if table else {}
