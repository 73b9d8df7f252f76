"""A function's correct digits, plotted against each argument."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import SymmetricalLogLocator

from closedform.report.figures import BLUE, RED, new_figure, plain
from closedform.verify.accuracy_result import Accuracy
from closedform.verify.digits import ALL_DIGITS, Array, floored

LINEAR_RATIO = 100  # Sizes that span less than this are plotted on a plain scale.
LOGARITHMIC_RANGE = (1e-140, 1e140)  # matplotlib divides the largest size by the least.
TICKS = 7


def accuracy_figure(found: Accuracy) -> Figure:
    """A panel for each argument. Wrong signs and results that are not finite are in a second colour."""
    figure = new_figure(rows=max(len(found.args), 1))
    summary = f"worst {floored(found.worst_digits)}, median {floored(found.median_digits)}"
    figure.suptitle(f"{plain(found.formula)}\nCorrect digits: {summary}", fontsize="medium")
    judged = np.isfinite(found.digits)
    faults = (~np.isfinite(found.computed) | (np.sign(found.computed) == -np.sign(found.true)))[judged]
    for place, name in enumerate(found.args if found.points else ()):
        _panel(figure.axes[place], name, found.rows[judged, place], found.digits[judged], faults)
    if faults.any():
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower right", frameon=False)
    return figure


def _panel(axes: Axes, name: str, values: Array, digits: Array, faults: Array) -> None:
    values = np.clip(values, -LOGARITHMIC_RANGE[1], LOGARITHMIC_RANGE[1])
    _choose_scale(axes, values)
    axes.scatter(values[~faults], digits[~faults], s=6, color=BLUE, alpha=0.5, linewidths=0)
    axes.scatter(values[faults], digits[faults], s=10, color=RED, linewidths=0, label="wrong sign, or not finite")
    axes.set(xlabel=plain(name), ylabel="correct digits", ylim=(-0.5, ALL_DIGITS + 0.5), yticks=range(0, 17, 4))


def _choose_scale(axes: Axes, values: Array) -> None:
    sizes = np.abs(values[values != 0]).clip(*LOGARITHMIC_RANGE)
    if not len(sizes) or sizes.max() < LINEAR_RATIO * sizes.min():
        return
    if values.min() > 0:
        axes.set_xscale("log")
        return
    decades = np.log10(sizes.max() / sizes.min())
    axes.set_xscale("symlog", linthresh=sizes.min(), linscale=max(1, 2 * decades / TICKS))
    locator = SymmetricalLogLocator(linthresh=sizes.min(), base=10)
    locator.set_params(numticks=TICKS)
    axes.xaxis.set_major_locator(locator)
