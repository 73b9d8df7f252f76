"""Intervals of μ for many data sets at once, and the loop that splits them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from closedform.numeric.bayes.groups import Array


@dataclass(frozen=True)
class Panels:
    """Intervals about `centre + centre_rest`. Two doubles can place a mode that is narrower than one double's step.

    A tail goes on without end. Its centre and half-width are those of its first part.
    """

    owner: Array  # What each is a part of: a data set, or a larger panel.
    centre: Array
    centre_rest: Array
    half_width: Array
    tail: Array  # 1 or -1 for the direction of a tail, and otherwise 0.

    def __len__(self) -> int:
        return len(self.owner)

    def __getitem__(self, chosen: Array | slice) -> "Panels":
        return Panels(*[column[chosen] for column in vars(self).values()])

    def __add__(self, other: "Panels") -> "Panels":
        return Panels(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def moved(self, offset: Array, half_width: Array) -> "Panels":
        """Panels centred `offset` further on, with nothing lost to rounding."""
        rough, lost = _exact_sum(self.centre, offset)
        return Panels(self.owner, *_exact_sum(rough, lost + self.centre_rest), half_width, self.tail)

    def halves(self) -> "Panels":
        twice = self + self
        quarter = twice.half_width / 2
        return twice.moved(quarter * np.repeat([-1.0, 1.0], len(self)), quarter)

    def centres_from(self, points: Array) -> Array:
        """Each centre less its owner's point."""
        return (self.centre - points[self.owner]) + self.centre_rest

    def positions(self, x: Array) -> tuple[Array, Array]:
        """The offsets from the centres as x goes from -1 to 1, and their slopes. In a tail, 1/μ is linear in x."""
        nearness = 1 - self.tail * x
        stretch = self.half_width * (1 + abs(self.tail)) / nearness
        return stretch * x, stretch / nearness


def intervals(owner: Array, centre: Array, half_width: Array) -> Panels:
    zeros = np.zeros(len(owner))
    return Panels(owner, centre, zeros, half_width, zeros)


def _exact_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """Knuth's two-sum: the rounded sum, and its error."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def split_while(
    is_rough: Callable[[Panels, Array], Array], panels: Panels, measure: Callable[[Panels], Array], block: int
) -> tuple[Panels, Array]:
    """Panels that are not rough, and their figures, which `measure` gives on its last axis for `block` at a time.

    Every panel is judged anew in each round, because the totals that it is judged by can fall as well as rise.
    """
    figures = in_blocks(measure, panels, block)
    while (rough := is_rough(panels, figures)).any():
        halves = panels[rough].halves()
        panels = panels[~rough] + halves
        figures = np.concatenate([figures[..., ~rough], in_blocks(measure, halves, block)], axis=-1)
    return panels, figures


def in_blocks(measure: Callable[[Panels], Array], panels: Panels, block: int) -> Array:
    if len(panels) <= block:
        return measure(panels)
    return np.concatenate([measure(panels[at : at + block]) for at in range(0, len(panels), block)], axis=-1)


def totals(values: Array, row: Array, rows: int) -> Array:
    """For each line of values, the sums over the panels of each data set."""
    return np.array([np.bincount(row, line, rows) for line in values])


def greatest(values: Array, row: Array, rows: int) -> Array:
    """For each line of values, the greatest among the panels of each data set."""
    found = np.full((len(values), rows), -np.inf)
    for best, line in zip(found, values, strict=True):
        np.maximum.at(best, row, line)
    return found
