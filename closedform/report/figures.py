"""What all plots share. They are matplotlib figures made without pyplot, so they need no screen and keep no state."""

import io
import os
from pathlib import Path

from matplotlib.figure import Figure

from closedform.formula.errors import InputError
from closedform.formula.limits import PLOT_FORMATS
from closedform.tables.files import write_atomically

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PURPLE, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#777777"
COLOURS = (BLUE, RED, GREEN, PURPLE, ORANGE, GREY)
PANEL_INCHES = (5.6, 3.6)
DOTS_PER_INCH = 130
LONGEST_LABEL = 60


class Plot(Figure):
    """A figure that Jupyter shows without `%matplotlib`."""

    def _repr_png_(self) -> bytes:
        return _image(self, "png")


def new_figure(rows: int = 1, columns: int = 1) -> Figure:
    """A grid of panels, which are `figure.axes` row by row."""
    figure = Plot(figsize=(PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows), layout="constrained")
    for axes in figure.subplots(rows, columns, squeeze=False).flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_prop_cycle(color=COLOURS)
    return figure


def plain(text: object, longest: int = LONGEST_LABEL) -> str:
    """A user's text as a label: short, printable, and never read as mathematics."""
    shown = "".join(filter(str.isprintable, str(text)))
    return (shown if len(shown) <= longest else shown[: longest - 1] + "…").replace("$", r"\$")


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write the figure whole or not at all, in the format that the name's ending gives."""
    ending = Path(path).suffix.lower()
    if ending not in PLOT_FORMATS:
        raise InputError(f"The name of a plot ends in one of {', '.join(PLOT_FORMATS)}, unlike {path}.")
    write_atomically(path, _image(figure, ending[1:]))


def _image(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=DOTS_PER_INCH)
    return buffer.getvalue()
