"""The Hellinger paper's two kinds of figure: a sample with the fitted models, and the mean of HI against n."""

from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from closedform.numeric.hellinger.fitting import Fit
from closedform.numeric.studies.hellinger import HellingerStudy
from closedform.report.figures import BLUE, GREY, RED, plain
from closedform.report.study_panels import figure_of_rows, label_places

FAINT_GREY = "#d4d4d4"
BAR_GREYS = (0.25, 0.75)  # From dark for the first h to light for the last, as in the paper.
BARS_WIDTH = 0.8


def hellinger_study_figure(study: HellingerStudy) -> Figure:
    """A row for each population. With only one model, the bars show its mean distance."""
    figure, rows = figure_of_rows(list(study.populations), 2)
    for name, (left, right) in rows:
        _sample(left, study.examples[name], list(study.analysis.models))
        left.set_title(plain(study.populations[name].title, 70), loc="left", fontsize="medium")
        _bars(right, study, name)
    return figure


def _sample(axes: Axes, fits: list[Fit], names: list[str]) -> None:
    sample = fits[0].histogram
    places = np.arange(sample.counts.size)
    axes.bar(
        places, sample.proportions, color=FAINT_GREY, label=f"a sample of {sample.n:,.0f}, fitted at h = {fits[0].h:g}"
    )
    for found, name, colour, marker in zip(fits, names, (BLUE, RED), "os", strict=False):
        values = ", ".join(f"{key} = {value:.3g}" for key, value in found.params.items())
        label = plain(f"{name} ({values})" if values else name)
        axes.plot(places, found.probabilities, color=colour, marker=marker, markersize=4, label=label)
    whole = all(found.model.discrete for found in fits)
    label_places(axes, [_cell(*ends, whole) for ends in zip(sample.edges[:-1], sample.edges[1:], strict=True)])
    axes.set(xlabel="cell", ylabel="proportion", ylim=(0, axes.get_ylim()[1] * 1.3))
    axes.legend(frameon=False, fontsize="small", loc="upper left")


def _cell(low: float, high: float, whole: bool) -> str:
    if whole:
        low, high = np.ceil([low, high])
    if not np.isfinite([low, high]).all():
        return f"<{high:.15g}" if np.isfinite(high) else f"≥{low:.15g}"
    return f"{low:.15g}" if whole and high == low + 1 else f"{low:.15g} to {high - whole:.15g}"


def _bars(axes: Axes, study: HellingerStudy, population: str) -> None:
    first, *second = study.analysis.models
    quantity, penalties = "HI" if second else f"distance to {first}", study.levels("h")
    width = BARS_WIDTH / len(penalties)
    for place, (h, grey) in enumerate(zip(penalties, np.linspace(*BAR_GREYS, len(penalties)), strict=True)):
        entries = study.where(quantity, population=population, h=h)
        places = np.arange(len(entries)) + width * (place + 0.5) - BARS_WIDTH / 2
        means, errors = [entry.mean for entry in entries], [2 * entry.error for entry in entries]
        axes.bar(places, means, width, yerr=errors, color=str(grey), ecolor=RED, label=f"h = {h:g}")
    label_places(axes, [f"{n:,}" for n in study.levels("n")])
    axes.set(xlabel="n", ylabel=f"mean {plain(quantity)}")
    if second:
        _decisions(axes, study.analysis.alpha, first, *second)
    axes.legend(frameon=False, fontsize="small", loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0)


def _decisions(axes: Axes, alpha: float, first: str, second: str) -> None:
    """The critical values of HI, each with the model that is chosen beyond it."""
    critical = -NormalDist().inv_cdf(alpha / 2)
    axes.axhline(0, color="black", linewidth=0.8)
    for level, name, side in ((-critical, f"↓ {first}", "top"), (critical, f"↑ {second}", "bottom")):
        axes.axhline(level, color=GREY, linestyle="--", linewidth=1)
        axes.text(1.01, level, name, transform=axes.get_yaxis_transform(), va=side, fontsize="small", color=GREY)
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, -1.4 * critical), max(high, 1.4 * critical))
