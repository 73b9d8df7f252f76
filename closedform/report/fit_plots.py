"""Data against fitted models, and the power curve of a planned study."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from closedform.formula.errors import InputError
from closedform.numeric.hellinger import noncentral
from closedform.numeric.hellinger.confirming import Confirmed
from closedform.numeric.hellinger.fitting import Fit
from closedform.numeric.hellinger.histogram import Array, Histogram, Sample, default_cell_count
from closedform.numeric.hellinger.planning import METHODS, Plan, SampleSize
from closedform.numeric.hellinger.pvalues import stated
from closedform.numeric.hellinger.quantiles import Shares, quantiles, shares_of, shares_under
from closedform.numeric.hellinger.selection import Selection
from closedform.report.cell_tables import rows_of
from closedform.report.figures import BLUE, GREY, RED, new_figure, plain
from closedform.report.fit_views import criterion, percent

Curve = tuple[str, Shares]

BAR = "#d4d4d4"
STYLES = (BLUE, "-", "o"), (RED, "--", "s")  # Colour, line and marker.
MOST_BARS = 24  # More labels than this cannot be read, so the cells then go on an axis of values.
MOST_WIDE = 2  # Of occupied cells with several integers. With more, a bar for each cell would distort the shape.
UPRIGHT_CHARACTERS = 60  # Labels that are longer in all are tilted.
SHOWN = np.array([0.004, 0.996])  # The quantiles of the fits between which values are drawn.
CURVE_POINTS = 200
HEADROOM = 1.6  # Over the highest bar. A curve that goes higher, as at a pole, is cut off.
HIGH_POWER = 0.99  # The curve runs this far.


def fit_figure(fitted: Fit) -> Figure:
    """The data of one sample, the fit, and the maximum likelihood fit."""
    _require_single(fitted)
    mle = list(fitted.mle.values())
    drawable = bool(mle and np.isfinite(mle).all())
    curves = [(_named(criterion(fitted), fitted.params), shares_under(fitted))]
    curves += [(_named("maximum likelihood", fitted.mle), shares_of(fitted.model, mle))] * drawable
    return _against_data([fitted], curves, plain(fitted.model))


def selection_figure(choice: Selection) -> Figure:
    """The data of one sample, and both fits."""
    _require_single(choice.first)
    fits = choice.first, choice.second
    curves = [(_named(type(fitted.model).__name__, fitted.params), shares_under(fitted)) for fitted in fits]
    test = f"HI = {choice.statistic:.3g}, {stated(choice.pvalue)}" if choice.relation == "distinct" else choice.relation
    return _against_data(fits, curves, f"{test}: {choice.preferred}" + " preferred" * (choice.preferred != "undecided"))


def _require_single(fitted: Fit) -> None:
    if np.ndim(fitted.distance):
        raise InputError("A plot shows one sample or population, not a batch.")


def _named(title: str, params: dict[str, Any]) -> str:
    return plain(
        ", ".join([title, *(f"{name} = {value:.{4 if abs(value) < 1e4 else 7}g}" for name, value in params.items())])
    )


def _against_data(fits: Sequence[Fit], curves: list[Curve], title: str) -> Figure:
    figure = new_figure()
    (axes,), rows = figure.axes, rows_of(fits)
    by_count = fits[0].sample is None or np.count_nonzero(rows.observed[np.diff(rows.edges) > 1]) <= MOST_WIDE
    (_by_cell if rows.discrete and by_count and len(rows.observed) <= MOST_BARS else _by_value)(axes, fits, curves)
    axes.set(title=title, ylim=(0, None))
    figure.legend(loc="outside lower center", frameon=False, fontsize="small")
    return figure


def _by_cell(axes: Axes, fits: Sequence[Fit], curves: list[Curve]) -> None:
    rows = rows_of(fits)
    places, tilted = np.arange(len(rows.observed)), max(map(len, rows.labels)) * len(rows.labels) > UPRIGHT_CHARACTERS
    axes.bar(places, rows.observed, color=BAR, label="observed")
    for (name, shares), (colour, line, marker) in zip(curves, STYLES, strict=False):
        axes.plot(
            places, shares(rows.edges) * rows.observed.sum(), line + marker, color=colour, label=name, markersize=4
        )
    axes.set_xticks(places, rows.labels, rotation=40 * tilted, ha="right" if tilted else "center")
    axes.set(xlabel="cell", ylabel="count" if fits[0].histogram.is_sample else "weight")


def _by_value(axes: Axes, fits: Sequence[Fit], curves: list[Curve]) -> None:
    """Areas are counts. Outliers are left off the axis, and counted in its title."""
    whole, histogram, sample = any(fitted.model.discrete for fitted in fits), fits[0].histogram, fits[0].sample
    ends = np.ravel([quantiles(shares_under(f), SHOWN, f.histogram.edges, f.model.discrete) for f in fits])
    ends = ends[np.isfinite(ends)]
    edges, counts = _given_bars(histogram, ends) if sample is None else _even_bars(sample, ends, whole)
    style: Any = {"align": "edge", "color": BAR, "edgecolor": "white", "label": "observed"}
    axes.bar(edges[:-1] - whole / 2, counts / np.diff(edges), np.diff(edges), **style)
    grid = _even(edges[0], edges[-1], CURVE_POINTS, whole)
    for (name, shares), (colour, line, _) in zip(curves, STYLES, strict=False):
        heights = shares(grid) * histogram.n / np.diff(grid)
        axes.plot((grid[:-1] + grid[1:] - whole) / 2, heights, line, color=colour, label=name)
    hidden = round(histogram.n - counts.sum(), 9)
    axes.set(xlabel="value" + f" ({hidden:g} beyond the axis)" * bool(hidden), ylabel="count per unit")
    axes.set_ylim(0, min(axes.get_ylim()[1], HEADROOM * (counts / np.diff(edges)).max() or np.inf))


def _even(low: float, high: float, count: int, whole: bool) -> Array:
    if whole:
        step = np.ceil((high - low) / count)
        return np.floor(low) + step * np.arange(np.ceil((high - low) / step) + 1)
    return np.linspace(low, high, count + 1)


def _given_bars(histogram: Histogram, ends: Array) -> tuple[Array, Array]:
    """An open cell is drawn as far as the fits reach, and at least as wide as a usual cell."""
    finite = histogram.edges[np.isfinite(histogram.edges)]
    usual = np.median(np.diff(finite)) if len(finite) > 1 else 1
    span = np.r_[finite - usual, finite + usual, ends]
    return np.clip(histogram.edges, span.min(), span.max()), histogram.counts


def _even_bars(sample: Sample, ends: Array, whole: bool) -> tuple[Array, Array]:
    """Over the fits' range, and the values within as much again."""
    low, high = (ends.min(), ends.max()) if len(ends) else sample.values[[0, -1]]
    span = np.r_[low, high, sample.values[(sample.values >= 2 * low - high) & (sample.values <= 2 * high - low)]]
    count = min(default_cell_count(max(sample.weights.sum(), len(sample.values))) + 2, 2 * MOST_BARS)
    edges = _even(span.min(), span.max() + (whole or not np.ptp(span)), count, whole)
    return edges, np.histogram(sample.values, edges, weights=sample.weights)[0]


def power_figure(result: Plan | Confirmed) -> Figure:
    """Power against sample size, with the plan's own size marked, and its simulated power if it was confirmed."""
    plan, figure = result.plan if isinstance(result, Confirmed) else result, new_figure()
    _require_single(plan.fit)
    (axes,), method = figure.axes, "normal" if plan.method == "normal" else "noncentral"
    sizes = np.linspace(0, _largest_size(plan, result.n), CURVE_POINTS)[1:]
    axes.plot(sizes, plan.at(sizes, method).power, color=BLUE, label=METHODS[method].removeprefix("the "))
    if isinstance(plan, SampleSize):
        axes.plot(
            [0, result.n, result.n],
            [plan.power, plan.power, 0],
            ":",
            color=GREY,
            label=f"n = {result.n} for {percent(plan.power)}",
        )
    if isinstance(result, Confirmed):
        points = [(plan.n, result.simulated.power), *([(result.n, plan.power)] if result.corrected else [])]
        axes.plot(*map(np.ravel, zip(*points, strict=True)), "o", color=RED, label="simulation of the default test")
    elif not isinstance(plan, SampleSize):
        axes.plot(plan.n, plan.power, "o", color=RED, label=METHODS[plan.method].removeprefix("the "))
    axes.set(xlabel="sample size", ylabel=f"power at the {percent(plan.alpha)} level", xlim=(0, None), ylim=(0, 1.02))
    axes.set_title(f"Test of {plain(plan.fit.model)}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.legend(frameon=False, fontsize="small", loc="best")
    return figure


def _largest_size(plan: Plan, marked: Any) -> float:
    """Far enough for a high power, unless that is out of all proportion to the sizes that are marked."""
    high = noncentral.noncentrality_for(plan.critical_value, plan.df, HIGH_POWER) / (2 * plan.fit.distance or 1)
    return float(np.clip(high, 1.1 * np.max(marked), 10 * np.max(marked)))
