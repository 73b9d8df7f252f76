"""A function's accuracy as JSON, and as a plot of its digits against each argument."""

import html
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from closedform.verify.accuracy_result import Accuracy
from closedform.verify.digits import ALL_DIGITS, Array, floored

WIDTH, PANEL_HEIGHT = 720, 260
LEFT, RIGHT, TOP, BOTTOM = 56, 24, 48, 48
TICKS = 7
LINEAR_RATIO = 100  # Sizes that span less than this are plotted on a plain scale.
DOT, FAULT, GRID, INK = "#2563a8", "#c2410c", "#dddddd", "#222222"


def accuracy_data(found: Accuracy) -> dict[str, Any]:
    """JSON has no nan or infinity, so such a number is written as text."""
    numbers = {"worst_digits": found.worst_digits, "median_digits": found.median_digits}
    numbers |= dict(zip(("computed", "true"), found.worst_values, strict=True))
    counts = {name: getattr(found, name) for name in ("points", "wrong_signs", "non_finite", "undecided")}
    plain = {name: x if math.isfinite(x) else repr(x) for name, x in numbers.items()}
    return {"formula": found.formula, "args": list(found.args), **plain, "worst_point": found.worst_point, **counts}


def accuracy_svg(found: Accuracy) -> str:
    """A panel for each argument. Wrong signs and results that are not finite are in a second colour."""
    height = PANEL_HEIGHT * len(found.args) + TOP
    title = f"Correct digits: worst {floored(found.worst_digits)}, median {floored(found.median_digits)}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" style="font: 12px sans-serif">',
        f'<title>{_escaped(found.formula)}</title><rect width="{WIDTH}" height="{height}" fill="white"/>',
        _label(LEFT, 24, title, "start"),
        _label(WIDTH - RIGHT, 24, "● wrong sign, or not finite", "end", FAULT)
        * bool(found.wrong_signs + found.non_finite),
        *(part for place in range(len(found.args) if found.points else 0) for part in _panel(found, place)),
    ]
    return "\n".join([*parts, "</svg>\n"])


def _panel(found: Accuracy, place: int) -> Iterator[str]:
    judged, top = np.isfinite(found.digits), TOP + place * PANEL_HEIGHT
    values, digits, bottom = found.rows[judged, place], found.digits[judged], top + PANEL_HEIGHT - BOTTOM
    faults = (~np.isfinite(found.computed) | (np.sign(found.computed) == -np.sign(found.true)))[judged]
    ticks, (across, tick_places) = _ticks(values), _positions(values, _ticks(values))
    for level in range(0, int(ALL_DIGITS) + 1, 4):
        y = bottom - (bottom - top) * level / ALL_DIGITS
        yield f'<path d="M{LEFT} {y:.1f}H{WIDTH - RIGHT}" stroke="{GRID}"/>' + _label(
            LEFT - 8, y + 4, str(level), "end"
        )
    yield from (_label(x, bottom + 18, f"{tick:.3g}", "middle") for x, tick in zip(tick_places, ticks, strict=True))
    yield _label((LEFT + WIDTH - RIGHT) / 2, bottom + 36, found.args[place], "middle")
    for x, y, fault in zip(across, bottom - (bottom - top) * digits / ALL_DIGITS, faults, strict=True):
        yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2" fill="{FAULT if fault else DOT}" fill-opacity="0.5"/>'


def _scale(values: Array) -> float | None:
    """The size above which the axis is logarithmic, or None for a plain axis."""
    sizes = np.abs(values[values != 0])
    return float(sizes.min()) if len(sizes) and sizes.max() / LINEAR_RATIO > sizes.min() else None


def _stretched(values: Array, scale: float | None) -> Array:
    return np.sign(values) * (np.log(np.abs(values) + scale) - math.log(scale)) if scale else values


def _ticks(values: Array) -> Array:
    scale = _scale(values)
    stretched = _stretched(values, scale)
    even = np.linspace(stretched.min(), stretched.max(), TICKS)
    if not scale:
        return even
    powers = np.sign(even) * 10 ** np.round((np.abs(even) + math.log(scale)) / math.log(10))
    return np.unique(np.clip(powers, values.min(), values.max()))


def _positions(values: Array, ticks: Array) -> list[Array]:
    points, marks = (_stretched(each, _scale(values)) for each in (values, ticks))
    return [LEFT + (WIDTH - LEFT - RIGHT) * (each - points.min()) / (np.ptp(points) or 1) for each in (points, marks)]


def _label(x: float, y: float, text: str, anchor: str, colour: str = INK) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{_escaped(text)}</text>'


def _escaped(text: str) -> str:
    return html.escape("".join(filter(str.isprintable, text)))
