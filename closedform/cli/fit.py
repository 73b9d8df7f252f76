"""Fit a model to data by the penalized Hellinger distance, which resists outliers, and test the fit.

examples:
  closedform fit counts.csv Poisson --plot fit.png
  closedform fit counts.csv Poisson --edges 0..7 inf --h 1 --verify
  closedform fit counts.csv Poisson --edges 0..3 inf --divergence chi2
  closedform fit counts.csv Poisson --against NegativeBinomial
  closedform fit counts.csv "Mixture([w, 1 - w], [Poisson(0), Poisson(rate)])"
  closedform fit times.xlsx "Density(x*exp(-a*x), x, [0, oo])" --column hours
"""

import argparse
from typing import TYPE_CHECKING, Any

from closedform.cli import data_options, hellinger_options, options
from closedform.cli.exits import Exit
from closedform.cli.number_options import number
from closedform.cli.output import finish

if TYPE_CHECKING:
    from closedform.families import Distribution
    from closedform.numeric.hellinger.goodness import GoodnessOfFit

MOST_UNASKED = 19_999  # Replications. With several parameters, more would be a long wait.
NO_SAMPLE_SIZE = "The frequencies are not whole numbers, so the sample's size is unknown."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data_options.add_counts_file(parser)
    parser.add_argument("model", metavar="MODEL", help=hellinger_options.MODEL_HELP)
    hellinger_options.add_shared(parser, h=None)
    text = "to minimise and test by: hellinger (the default), or with h = 1 kl, chi2, a Cressie-Read power or a φ(x)"
    parser.add_argument("--divergence", type=_divergence, default="hellinger", metavar="NAME", help=text)
    parser.add_argument("--against", metavar="MODEL", help="test against this larger model, not against all others")
    text = "of the p-value (default: auto, which is the bootstrap unless every expected count is large)"
    parser.add_argument("--method", choices=("auto", "chi2", "bootstrap"), default="auto", help=text)
    text = "of the bootstrap (default: 999, or more for a level below 0.01)"
    parser.add_argument("--replications", type=number, metavar="COUNT", help=text)
    options.add_seed(parser)


def _divergence(text: str) -> float | str:
    try:
        return number(text)
    except argparse.ArgumentTypeError:
        return text


def run(arguments: argparse.Namespace) -> Exit:
    from closedform import numeric, report
    from closedform.numeric.hellinger.inputs import between

    alpha, model = between(arguments.alpha, "--alpha", 0, 1), hellinger_options.model_from(arguments.model, arguments)
    against = arguments.against and hellinger_options.model_from(arguments.against, arguments)
    table, data = hellinger_options.data_from(arguments, model)
    fitted = numeric.fit(data, model, arguments.h, arguments.divergence)
    test, remark = _test(arguments, data, model, against) if fitted.histogram.is_sample else (None, NO_SAMPLE_SIZE)
    if arguments.plot:
        report.save_figure(report.fit_figure(fitted), arguments.plot)
    source = hellinger_options.source_data(table) | {"seed": arguments.seed, "untested": remark or None}
    return finish(
        arguments,
        lambda: [
            *hellinger_options.heading(table, model=model, alternative=against),
            report.fit_text(fitted, test, alpha) + f"\n\nThe fit is not tested. {remark}" * bool(remark),
        ],
        lambda: source | report.fit_data(fitted, test, alpha),
        *filter(None, (fitted, test)),
    )


def _test(
    arguments: argparse.Namespace, data: Any, model: "Distribution", against: "Distribution | None"
) -> tuple["GoodnessOfFit | None", str]:
    """The test, or why there can be none."""
    from closedform.numeric.hellinger.bootstrap import resolving
    from closedform.numeric.hellinger.goodness import REPLICATIONS, Untestable, goodness_of_fit

    setting = {name: getattr(arguments, name) for name in ("h", "method", "replications", "divergence")}
    if arguments.replications is None:
        setting["replications"] = min(resolving(arguments.alpha, REPLICATIONS), MOST_UNASKED)
    try:
        return goodness_of_fit(data, model, rng=arguments.seed, against=against, **setting), ""
    except Untestable as error:
        return None, str(error)
