"""What the figures of both simulation studies share: a row of panels for each part of the design."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from closedform.report.figures import GREY, new_figure

T = TypeVar("T")

MOST_ROWS = 16  # More cannot be read as one picture.
MOST_LABELS, UPRIGHT_CHARACTERS = 14, 42  # On one axis: labels, and their characters before they must be slanted.


def figure_of_rows(subjects: Sequence[T], columns: int) -> tuple[Figure, list[tuple[T, list[Axes]]]]:
    """A figure, and each subject with its panels. If there are too many, the figure says that it has only the first."""
    shown = subjects[:MOST_ROWS]
    figure = new_figure(len(shown), columns)
    figure.supxlabel("Error bars are ± 2 Monte Carlo standard errors.", fontsize="small", color=GREY)
    if len(shown) < len(subjects):
        figure.suptitle(f"The first {len(shown)} of {len(subjects)} rows")
    return figure, [(subject, figure.axes[row * columns : (row + 1) * columns]) for row, subject in enumerate(shown)]


def label_places(axes: Axes, labels: Sequence[str]) -> None:
    """Name the places 0, 1, ... of the horizontal axis, as far as there is room."""
    places = range(0, len(labels), math.ceil(len(labels) / MOST_LABELS))
    shown = [labels[place] for place in places]
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(places, shown, **(slant if max(map(len, shown)) * len(shown) > UPRIGHT_CHARACTERS else {}))
