"""A test of a common mean as a plot: the groups, the prior, the posterior, and the Bayes factor against μ0."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from closedform.numeric.bayes.groups import Array
from closedform.numeric.bayes.result import CommonMean
from closedform.numeric.bayes.wording import RELATIONS
from closedform.report.common_mean_views import group_names
from closedform.report.figures import BLUE, GREEN, GREY, ORANGE, RED, new_figure, plain

MOST_NAMED = 25  # Groups whose names fit beside the axis.
POINTS = 300
CURVE_WORK, FEWEST_POINTS = 6000, 12  # Values of μ0 times groups, since each value is a whole test.
MARGIN = 0.15
NEAR = 3  # μ0 is drawn with the posterior if it is within this many of its widths.
LINEAR_DECADES = 20  # A Bayes factor beyond this is drawn on a second logarithmic scale.


def common_mean_figure(result: CommonMean) -> Figure:
    """Four panels for one data set."""
    bulk = result.single("A plot").posterior_quantile(np.linspace(0.005, 0.995, POINTS))
    figure = new_figure(2, 2)
    for draw, axes in zip((_groups, _prior, _posterior, _factors), figure.axes, strict=True):
        draw(axes, result, bulk)
        limits = axes.get_xlim()
        axes.axvline(result.mu0, color=GREY, linestyle="--", linewidth=1, label="μ0")
        axes.set_xlim(limits)
        axes.locator_params(axis="x", nbins=6)
        axes.legend(fontsize="small", framealpha=0.8, edgecolor="none")
    conflict = " But the groups plainly do not share a mean." * bool(result.groups_conflict)
    figure.suptitle(textwrap.fill(result.sentence + conflict, 110))
    return figure


def _span(*values: Array | float) -> tuple[float, float]:
    low, high = min(map(np.min, values)), max(map(np.max, values))
    margin = max(MARGIN * (high - low), 1e-12 * abs(high))  # Matplotlib cannot draw a shorter axis.
    return low - margin, high + margin


def _grid(span: tuple[float, float], *finer: Array | float, count: int = POINTS) -> Array:
    points = np.unique(np.hstack([np.linspace(*span, count), *finer]))
    return points[(span[0] <= points) & (points <= span[1])]


def _groups(axes: Axes, result: CommonMean, _: Array) -> None:
    (n, mean, sd), names = result.data.summaries, group_names(result)
    reach, places = special.stdtrit(n - 1, (1 + result.level) / 2) * sd / np.sqrt(n), np.arange(1, len(n) + 1)
    few, percent = len(n) <= MOST_NAMED, f"{100 * result.level:.10g}%"
    style: dict[str, Any] = {"markersize": 5 if few else 1.5, "linewidth": 1.5 if few else 0.3}
    axes.errorbar(mean, places, xerr=reach, fmt="o", color=BLUE, label=f"mean, {percent} t interval", **style)
    axes.axvspan(*result.credible_interval, color=ORANGE, alpha=0.3, zorder=0 if few else 3, label="credible interval")
    if few:
        axes.set_yticks(places, [plain(name, 20) for name in names])
    limits = _span(mean - reach, mean + reach, result.mu0)
    axes.set(title="Groups", xlabel="value", xlim=limits, ylim=(len(n) + 0.7, -0.3 * len(n)))


def _prior(axes: Axes, result: CommonMean, bulk: Array) -> None:
    scale = (1 + abs(result.side)) / (np.pi * result.prior_density(result.mu0))
    core = result.mu0 + scale * np.linspace(-4, 4, POINTS)
    mu = _grid(span := _span(core, bulk), core, result.mu0)
    axes.plot(mu, result.prior_density(mu), color=GREEN, label="at the estimated σ")
    axes.axvspan(*result.credible_interval, color=ORANGE, alpha=0.3, label="credible interval")
    axes.set(title="Divergence-based prior", xlabel="μ", ylabel="density", xlim=span, ylim=(0, None))


def _posterior(axes: Axes, result: CommonMean, bulk: Array) -> None:
    (low, high), near = result.credible_interval, abs(result.mu0 - result.posterior_median) < NEAR * np.ptp(bulk)
    span = _span(bulk, low, high, result.mu0 if near else bulk)
    mu = _grid(span, bulk, _flanks(bulk), low, high, result.mu0)
    density, label = result.posterior_density(mu), f"{100 * result.level:.10g}% credible interval"
    axes.plot(mu, density, color=BLUE)
    axes.fill_between(mu, density, where=(low <= mu) & (mu <= high), color=ORANGE, alpha=0.3, label=label)
    axes.axvline(result.posterior_mean, color=RED, linewidth=1, label="mean")
    title = f"Posterior, if μ {RELATIONS[result.alternative]} μ0"
    axes.set(title=title, xlabel="μ", ylabel="density", xlim=span, ylim=(0, None))


def _flanks(bulk: Array) -> Array:
    """Points on the outer slopes of narrow modes, where quantiles leave a gap."""
    gaps = np.diff(bulk)
    return np.hstack([bulk[1:] + 10 * gaps, bulk[:-1] - 10 * gaps])


def _factors(axes: Axes, result: CommonMean, bulk: Array) -> None:
    count = int(np.clip(CURVE_WORK / result.data.groups.n.shape[1] / 2, FEWEST_POINTS, POINTS / 3))
    span = _span(*_span(bulk), result.mu0)
    curve = result.against(nulls := _grid(span, bulk[:: POINTS // count], result.mu0, count=count))
    decades, fractional = curve.log_bf_db / np.log(10), curve.log_bf_fractional / np.log(10)
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.plot(nulls, decades, color=BLUE, label="divergence-based")
    axes.plot(nulls, fractional, color=RED, linestyle=":", label="fractional")
    axes.plot(result.mu0, result.log_bf_db / np.log(10), "o", color=BLUE)
    if abs(decades).max() > LINEAR_DECADES:
        axes.set_yscale("symlog", linthresh=1)
    label = f"log₁₀ B21 (above 0 favours μ {RELATIONS[result.alternative]} μ0)"
    axes.set(title="Bayes factor against μ0", xlabel="μ0", ylabel=label, xlim=span)
