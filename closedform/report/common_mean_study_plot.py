"""The two Bayes factors against the true mean."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from closedform.numeric.studies.common_mean import METHODS, CommonMeanStudy
from closedform.numeric.studies.results import Entry
from closedform.report.figures import BLUE, GREY, RED, plain
from closedform.report.study_panels import figure_of_rows

STYLES = {"color": BLUE, "marker": "o"}, {"color": RED, "marker": "s", "linestyle": "--"}
PANELS = {"P(null)": "mean P(null | data)", "favours alternative": "share of data sets with B21 > 1"}


def common_mean_study_figure(study: CommonMeanStudy) -> Figure:
    """A row for each design: the mean posterior probability of the null, and how often that is below ½."""
    designs = dict.fromkeys((entry.setting["n"], entry.setting["variance"]) for entry in study.entries)
    figure, rows = figure_of_rows(list(designs), len(PANELS))
    for (n, variance), panels in rows:
        for axes, (quantity, label) in zip(panels, PANELS.items(), strict=True):
            curves = [study.where(f"{quantity}, {method}", n=n, variance=variance) for method in METHODS]
            for entries, method, style in zip(curves, METHODS, STYLES, strict=True):
                _curve(axes, entries, method, style)
            axes.axvline(study.mu0, color=GREY, linewidth=0.8, linestyle=":", label="the null")
            axes.set(xlabel="true mean", ylabel=label, ylim=(-0.03, 1.03))
            axes.set_title(plain(study.caption(curves[0][0].setting)), loc="left", fontsize="medium")
            axes.legend(frameon=False, fontsize="small")
    return figure


def _curve(axes: Axes, entries: list[Entry], label: str, style: dict[str, Any]) -> None:
    x, y, error = np.transpose(sorted((entry.setting["mu"], entry.mean, entry.error) for entry in entries))
    axes.errorbar(x, y, 2 * error, label=label, markersize=4, **style)
