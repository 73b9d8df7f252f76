"""A Hellinger fit, its test and a choice between two models, in words and as data for JSON."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from closedform.numeric.hellinger.descriptions import description
from closedform.numeric.hellinger.divergence import divergence_of
from closedform.numeric.hellinger.fitting import Fit
from closedform.numeric.hellinger.goodness import GoodnessOfFit
from closedform.numeric.hellinger.pvalues import stated
from closedform.numeric.hellinger.selection import Selection
from closedform.report.cell_tables import aligned, cell_table
from closedform.report.strict import strict

MINIMA_SHOWN = 5
SOURCES = {
    "chi2": "The p-value is from the χ² limit.",
    "bootstrap": "The p-value is from a parametric bootstrap of {0.replications} samples.",
    "support": "Some values are impossible under the model, whatever its parameters.",
}


def fit_text(fitted: Fit, test: GoodnessOfFit | None = None, alpha: float = 0.05) -> str:
    """The fit of one sample with its cells, and its test at level `alpha` with the test's own."""
    lines = [f"Fit by the {criterion(fitted)}, h = {fitted.h:g}{_size(fitted)}", *_estimates(fitted, mle=True)]
    lines += [*_other_minima(fitted), "", *cell_table([fitted], "observed", "expected")]
    return "\n".join([*lines, *(_test_lines(test, fitted, alpha) if test else ())])


def criterion(fitted: Fit) -> str:
    """What the fit minimises."""
    if divergence_of(fitted.divergence).is_hellinger:
        return "penalized Hellinger distance"
    given = fitted.divergence
    return f"Cressie-Read divergence of power {given:g}" if isinstance(given, float | int) else f"divergence {given}"


def _size(fitted: Fit) -> str:
    return f", n = {fitted.histogram.n:.0f}" if fitted.histogram.is_sample else ""


def _estimates(fitted: Fit, mle: bool = False) -> list[str]:
    errors = fitted.stderr.values()
    columns = [["parameter", *fitted.params], ["estimate", *map(figure, fitted.params.values(), errors)]]
    columns.append(["standard error", *("none" if math.isnan(error) else f"{error:.3g}" for error in errors)])
    if mle:
        columns.append(["maximum likelihood", *map(figure, fitted.mle.values(), errors)])
    table = aligned(columns) if fitted.params else ["  The model has no free parameter."]
    return [*table, f"  distance D = {fitted.distance:.6g}", *(f"  {note}" for note in fitted.notes)]


def figure(value: float, error: float = math.nan) -> str:
    """Six digits, or more where the error is smaller, or where six would pass for a whole number.

    >>> figure(0.38286501), figure(1e9 + 0.3141, error=0.2), figure(1 - 1e-8)
    ('0.382865', '1000000000.31', '0.99999999')
    """
    if not math.isfinite(value):
        return "none" if math.isnan(value) else str(value)
    last_place = min(error / 100, 1) if error > 0 else 1
    digits = math.floor(math.log10(abs(value) / last_place)) + 1 if value and abs(value) < 1e15 else 0
    text = f"{value:.{min(max(digits, 6), 16)}g}"
    return f"{value:.12g}" if abs(value) < 1000 and float(text).is_integer() else text


def assigned(params: Mapping[str, float]) -> str:
    return ", ".join(f"{name} = {figure(value)}" for name, value in params.items())


def _other_minima(fitted: Fit) -> Iterator[str]:
    others = fitted.other_minima
    yield from (
        f"  Another local minimum: {assigned(o.params)}, at D = {o.distance:.6g}" for o in others[:MINIMA_SHOWN]
    )
    if len(others) > MINIMA_SHOWN:
        yield f"  There are {len(others) - MINIMA_SHOWN} more, all further away."
    if fitted.params and not others:
        yield "  No other local minimum was found."


def _test_lines(test: GoodnessOfFit, fitted: Fit, alpha: float) -> Iterator[str]:
    against = f" against {test.alternative.model}" if test.alternative else ""
    yield from ("", f"Goodness of fit{against}: {test.summary}", f"  {SOURCES[test.method].format(test)}")
    if test.alternative or not np.array_equal(test.fit.histogram.edges, fitted.histogram.edges):
        refit = f", where the fit is {assigned(test.fit.params)}" * bool(test.fit.params)
        fits = [each for each in (test.fit, test.alternative) if each]
        yield f"  The test is on these cells{refit}."
        yield from cell_table(fits, "observed", *["expected", "alternative"][: len(fits)])
    yield from ("", goodness_verdict(test, alpha))


def _rejected(test: GoodnessOfFit, alpha: float) -> bool | None:
    """None if the p-value is only a bound, and that is above the level."""
    return None if alpha < test.pvalue <= test.least_pvalue else test.pvalue <= alpha


def goodness_verdict(test: GoodnessOfFit, alpha: float) -> str:
    favour = f" in favour of {test.alternative.model}" if test.alternative else ""
    if (rejected := _rejected(test, alpha)) is None:
        return (
            f"Undecided: no bootstrap sample is as far from the model as the data, but the {percent(alpha)} level"
            f" needs at least {math.ceil(1 / alpha) - 1:,} replications."
        )
    if rejected:
        return f"The data reject {test.fit.model}{favour} at the {percent(alpha)} level."
    return f"The data do not reject {test.fit.model}{favour} at the {percent(alpha)} level."


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def selection_text(choice: Selection) -> str:
    """The two fits of one sample, their cells, and the choice."""
    lines = []
    for title, fitted in (("First", choice.first), ("Second", choice.second)):
        lines += [f"{title} fit, h = {fitted.h:g}{_size(fitted)}: {fitted.model}", *_estimates(fitted), ""]
    lines += [*cell_table([choice.first, choice.second], "observed", "first", "second"), ""]
    if choice.relation == "distinct":
        lines.append(f"HI = {choice.statistic:.4g}, {stated(choice.pvalue)}. A negative HI favours the first model.")
    return "\n".join([*lines, *filter(None, [choice.note]), selection_verdict(choice)])


def selection_verdict(choice: Selection) -> str:
    if choice.relation != "distinct":
        return "Undecided: there is no p-value for this pair."
    nearer, other = (fitted.model for fitted in sorted((choice.first, choice.second), key=lambda each: each.distance))
    if choice.preferred == "undecided":
        return f"Undecided: {nearer} is nearer the data, but not significantly at the {percent(choice.alpha)} level."
    level = f"at the {percent(choice.alpha)} level"
    return f"The {choice.preferred} model is preferred {level}: {nearer} is nearer the data than {other}."


def estimate_data(fitted: Fit) -> dict[str, Any]:
    """JSON has no infinity, so an outer edge or a parameter that is infinite is None."""
    histogram = fitted.histogram
    cells = {"edges": histogram.edges, "observed": histogram.counts}
    cells["expected"] = fitted.probabilities * np.asarray(histogram.n)[..., None]
    names = "h", "params", "stderr", "distance", "on_boundary", "notes"
    model = {"model": str(fitted.model), "parameterisation": description(fitted.model), "n": histogram.n}
    model["divergence"] = str(fitted.divergence)
    return strict(model | {name: getattr(fitted, name) for name in names} | {"cells": cells})


def fit_data(fitted: Fit, test: GoodnessOfFit | None = None, alpha: float = 0.05) -> dict[str, Any]:
    others = [{"params": other.params, "distance": other.distance} for other in fitted.other_minima]
    extras = {"mle": fitted.mle, "other_minima": others, "goodness_of_fit": test and _test_data(test, alpha)}
    return estimate_data(fitted) | strict(extras)


def _test_data(test: GoodnessOfFit, alpha: float) -> dict[str, Any]:
    figures = {name: getattr(test, name) for name in ("statistic", "df", "pvalue", "method")}
    figures |= {"replications": test.replications if test.method == "bootstrap" else None, "alpha": alpha}
    fits = {"fit": estimate_data(test.fit), "alternative": test.alternative and estimate_data(test.alternative)}
    return figures | {"rejected": _rejected(test, alpha), "verdict": goodness_verdict(test, alpha)} | fits


def selection_data(choice: Selection) -> dict[str, Any]:
    names = "statistic", "pvalue", "preferred", "relation", "difference", "gamma_squared", "bias", "alpha", "note"
    fits = {"first": estimate_data(choice.first), "second": estimate_data(choice.second)}
    return strict({name: getattr(choice, name) for name in names}) | {"verdict": selection_verdict(choice)} | fits
