"""A result in words."""

import math
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from closedform.numeric.bayes.result import CommonMean

RELATIONS = {"two-sided": "≠", "greater": ">", "less": "<"}
STRENGTHS = ((150, "very strong"), (20, "strong"), (3, "moderate"), (1, "weak"))  # Kass and Raftery's thresholds.
EVEN = 0.005  # A smaller logarithm would be shown as a factor of 1.
WIDTH = 100


def sentence(result: "CommonMean") -> str:
    """Which hypothesis the DB Bayes factor favours, and by how much."""
    log = result.log_bf_db
    if result.data.batch:
        return f"{np.sum(log > 0)} of {log.size} data sets favour μ {RELATIONS[result.alternative]} μ0."
    if abs(log) < EVEN:
        return f"The data favour neither {' nor '.join(_hypotheses(result, -1))}: the Bayes factor is 1.00."
    strength = next(word for least, word in STRENGTHS if abs(log) >= math.log(least))
    favoured, other = _hypotheses(result, log)
    return (
        f"The data favour {favoured} over {other} by a factor of {exponential(abs(log))}, which is {strength} evidence."
    )


def _hypotheses(result: "CommonMean", log: float) -> list[str]:
    """The favoured one first."""
    value = repr(result.mu0 + 0.0).removesuffix(".0")
    return [f"μ {RELATIONS[result.alternative]} {value}", f"μ = {value}"][:: 1 if log > 0 else -1]


def notes(result: "CommonMean") -> Iterator[str]:
    """What a reader of the sentence should also know."""
    if result.data.batch:
        return
    if result.groups_conflict:
        yield (
            f"The groups plainly do not share a mean (p = {exponential(result.classical.heterogeneity_log_pvalue)})."
            " Both hypotheses assume that they do, so neither describes these data."
        )
    db, fractional = result.log_bf_db, result.log_bf_fractional
    if (result.data.groups.n == 2).all():
        yield "The fractional factor is 1 whatever the data, since with two values a group its training uses them all."
    elif db * fractional < 0 and min(abs(db), abs(fractional)) >= EVEN:
        favoured = _hypotheses(result, fractional)[0]
        yield f"The fractional Bayes factor disagrees: it favours {favoured} by {exponential(abs(fractional))}."


def lines(result: "CommonMean") -> Iterator[str]:
    yield result.sentence
    rows = list(_batch_rows(result) if result.data.batch else _rows(result))
    width = max(len(label) for label, _ in rows)
    yield from (f"  {label:<{width}}  {value}" for label, value in rows)
    if result.data.reading:
        yield from textwrap.wrap("".join(filter(str.isprintable, result.data.reading)), WIDTH)
    for note in result.notes:
        yield from textwrap.wrap(f"Note: {note}", WIDTH, subsequent_indent="  ")


def _rows(result: "CommonMean") -> Iterator[tuple[str, str]]:
    check, (low, high) = result.classical, result.credible_interval
    odds = "even odds" if result.prior_odds == 1 else f"prior odds {result.prior_odds:g}"
    nulls = map(exponential, (result.log_posterior_null, result.log_posterior_null_fractional))
    mean, *ends = (located(value, min(high - low, 4 * check.stderr)) for value in (result.posterior_mean, low, high))
    yield "ln B21, divergence-based prior", _with_error(result.log_bf_db, result.error_db)
    yield "ln B21, fractional", _with_error(result.log_bf_fractional, result.error_fractional)
    yield f"P(μ = μ0) from {odds}", "{} (fractional: {})".format(*nulls)
    interval = f"{100 * result.level:.10g}% credible interval {' to '.join(ends)}"
    yield f"Posterior mean if μ {RELATIONS[result.alternative]} μ0", f"{mean}, {interval}"
    yield "Graybill-Deal estimate", f"{located(check.estimate, check.stderr)}, standard error {check.stderr:.3g}"
    yield "Fisher's combined t-tests", f"p = {exponential(check.log_pvalue)}"
    yield "ln B21, flat prior", f"{_with_error(result.log_bf_flat, result.error_flat)}: has units, so is not evidence"


def _batch_rows(result: "CommonMean") -> Iterator[tuple[str, str]]:
    yield "ln B21, divergence-based prior", _listed(result.log_bf_db)
    yield "ln B21, fractional", _listed(result.log_bf_fractional)
    yield "P(μ = μ0)", _listed(result.posterior_null)


def _listed(values: Any) -> str:
    return np.array2string(values.ravel(), formatter={"float": "{:.6g}".format}, threshold=6, max_line_width=200)


def _with_error(log: float, error: float) -> str:
    """The error is rounded up to a power of ten."""
    return f"{round(log, 9) + 0.0:.6g} (error under 1e{math.ceil(math.log10(error))})"


def located(value: float, scale: float) -> str:
    """With the digits that resolve a hundredth of `scale`.

    >>> located(1e9 + 0.00412, 0.003), located(61.0312, 2.5), located(1e-17, 3.0)
    ('1000000000.00412', '61.03', '0')
    """
    rounded = round(value, 2 - math.floor(math.log10(scale))) if scale > 0 else value
    return repr(rounded + 0.0).removesuffix(".0")


def exponential(log: float) -> str:
    """exp(log) to three digits, whatever its size.

    >>> exponential(0.5), exponential(-5000.0), exponential(1e15)
    ('1.65', '3.37e-2172', '10^(4.34294e+14)')
    """
    digits = log / math.log(10)
    if abs(digits) >= 1e9:  # The logarithm's own error would show in the leading digits.
        return f"10^({digits:.6g})"
    if -4 <= digits < 6:
        return f"{float(f'{math.exp(log):.3g}'):g}"
    leading, carry = f"{10 ** (digits % 1):.2e}".split("e")
    return f"{leading}e{math.floor(digits) + int(carry)}"
