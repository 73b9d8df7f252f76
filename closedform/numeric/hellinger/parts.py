"""One family of a model over cells. Variables t have the shape (axes, members), and probabilities (cells, members)."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from closedform.families import Distribution
from closedform.numeric.hellinger import model_code, quadrature
from closedform.numeric.hellinger.histogram import Array

NOISY = 1e-10  # Rounding of a log density that differences cannot bear.
FEW_MASSES, SMALL = 8, 100  # So many masses at such values are quicker than two tails by differences, and as accurate.


def cuts_of(edges: Array, discrete: bool) -> Array:
    """The edges of the same cells, written low < X ≤ high."""
    return np.ceil(edges) - 1 if discrete else edges


class Part:
    """Part `index` of a model. Unless it is `weighted` it stands alone, and its probabilities add to 1."""

    def __init__(self, model: Distribution, index: int, edges: Array, weighted: bool = True) -> None:
        self.model, self.index, self.edges, self.weighted = model, index, edges, weighted
        self.facts = model_code.facts_of(model).parts[index]
        self.axes = list(self.facts.weighted_axes if weighted else self.facts.axes)
        self.cuts = cuts_of(edges, model.discrete)
        (start, end), low, high = self.facts.hull, self.cuts[:-1], self.cuts[1:]
        self.reached = (high > start - model.discrete) & (low < end) & (low < high)

    @property
    def differentiable(self) -> bool:
        return False

    def probabilities(self, t: Array, by_tails: bool = False) -> Array:
        weight, shares, _ = self._integrated(t)
        return shares.T * weight if self.weighted else shares.T

    def log_density(self, x: Array, t: Array, guarded: bool) -> Array:
        """The weighted density's logarithm, with a row for each of the values x. Where its terms cancel to nothing it
        is nan, and where they cancel less it may be `guarded`."""
        weight, _, total = self._integrated(t) if not self.facts.closed else (self._outline(t)[0], 0, 0)
        kernel, own = model_code.log_density_kernel(self.model, self.index, "numpy"), t[list(self.facts.axes)]
        logarithm, size = kernel.unguarded(x[:, None], *own)
        noise = np.finfo(float).eps * size / (1 + np.abs(logarithm))
        values, members = np.nonzero((noise > NOISY) & (noise <= 1) & guarded)
        if len(values):
            exact = model_code.log_density_kernel(self.model, self.index, "auto")
            logarithm[values, members] = exact(x[values], *own[:, members])[0]
        return np.where(noise > 1, np.nan, np.log(weight) - total + logarithm)

    def _outline(self, t: Array) -> tuple[Array, Array, Array]:
        return model_code.outline_kernel(self.model, self.index).unguarded(np.zeros(t.shape[1]), *t)

    def _integrated(self, t: Array) -> tuple[Array, Array, Array]:
        weight, low, high = self._outline(t)
        kernel, own = model_code.log_density_kernel(self.model, self.index, "numpy").unguarded, t[list(self.facts.axes)]

        def logarithm(x: Array, members: Array) -> Array:
            return kernel(x, *own[:, members, None])[0]

        return weight, *quadrature.masses(logarithm, low, high, self.edges, self.model.discrete)


class Layout:
    """The summed cells, their integers and the first of each; the wide cells, their cuts and which bound each."""

    def __init__(self, cuts: Array, summed: Array, reached: Array) -> None:
        self.summed, self.wide = np.flatnonzero(summed), np.flatnonzero(reached & ~summed)
        used, widths = np.union1d(self.wide, self.wide + 1), np.diff(cuts)[self.summed].astype(int)
        self.starts, self.cuts = np.cumsum(widths) - widths, cuts[used, None]
        self.values = (np.repeat(cuts[self.summed] + 1 - self.starts, widths) + np.arange(widths.sum()))[:, None]
        self.low = np.searchsorted(used, self.wide)
        self.high = self.low + 1


class ClosedPart(Part):
    """A cell of one integer has the family's mass. Any other is a difference in the nearer tail, so nothing cancels."""

    def probabilities(self, t: Array, by_tails: bool = False) -> Array:
        """`by_tails` takes every cell from the tails, which keep their digits where the logarithms in a mass cancel."""
        layout = self._by_tails if by_tails else self._layout
        return self._assembled(layout, partial(self._values, own=t[self.axes]), t)[0]

    @cached_property
    def differentiable(self) -> bool:
        """False if a parameter is the shape of an incomplete gamma or beta function, which has no such formula."""
        needed = [True] * bool(len(self._layout.wide)) + [False] * bool(len(self._layout.summed))
        return not self.axes or all(map(self._derivative_kernel, needed))

    def jets(self, mapped: Array) -> Array:
        """From the coordinates' map: q, its derivatives in the part's axes, and their second ones, on a first axis."""
        own = mapped if len(self.axes) == mapped.shape[1] else mapped[:, self.axes]
        arguments = tuple(own.reshape(-1, mapped.shape[-1]))

        def jets(tails: bool, x: Array) -> tuple[Array, ...]:
            values = self._values(tails, x, own[0])
            derivatives = self._derivative_kernel(tails).unguarded(x, *arguments) if self.axes else ()
            half = len(derivatives) // len(values)
            return values[0], *derivatives[:half], *values[1:], *derivatives[half:]

        return self._assembled(self._layout, jets, mapped, 1 + len(self.axes) * (1 + len(self.axes)))

    def masses(self, x: Array, t: Array) -> Array:
        """The weighted masses at the integers x, by the guarded kernel: the logarithms of large ones cancel."""
        kernel = model_code.probability_kernel(self.model, self.index, False, True, "auto")
        (least, greatest), masses = self.facts.hull, np.zeros((len(x), t.shape[1]))
        inside = (x >= least) & (x <= greatest)
        (masses[inside],) = kernel(x[inside, None], *t[self.axes])
        return masses

    def _assembled(self, layout: Layout, formulas: Callable[[bool, Array], Any], t: Array, count: int = 1) -> Array:
        """`formulas` gives `count` arrays for the masses at x, or as many for each tail."""
        q = np.zeros((count, len(self.reached), t.shape[-1]))
        if len(layout.summed):
            masses = formulas(False, layout.values)
            several = len(layout.values) > len(layout.summed)
            q[:, layout.summed] = np.add.reduceat(masses, layout.starts, 1) if several else masses
        if len(layout.wide):
            tails = np.array(formulas(True, layout.cuts))
            low, high = tails.take(layout.low, 1), tails.take(layout.high, 1)
            change = high - low
            q[:, layout.wide] = np.where(high[0] < low[count], change[:count], -change[count:])
        return q

    def _values(self, tails: bool, x: Array, own: Array) -> tuple[Array, ...]:
        return self._kernel(tails).unguarded(x, *own)

    @cached_property
    def _kernel(self) -> Callable[[bool], Any]:
        kernel = partial(model_code.probability_kernel, self.model, self.index)
        return cache(lambda tails: kernel(tails, self.weighted, "numpy" if tails or not self.axes else "auto"))

    @cached_property
    def _derivative_kernel(self) -> Callable[[bool], Any]:
        return cache(partial(model_code.derivative_kernel, self.model, self.index))

    @cached_property
    def _layout(self) -> Layout:
        (least, greatest), low, high = self.facts.hull, self.cuts[:-1], self.cuts[1:]
        summed = high - low == 1
        narrow = (high - low <= FEW_MASSES) & (low >= max(least - 1, -SMALL)) & (high <= min(greatest, SMALL))
        if self.model.discrete and self.axes and (narrow & ~summed).any() and not self._derivative_kernel(True):
            summed |= narrow
        return Layout(self.cuts, self.reached & self.model.discrete & summed, self.reached)

    @cached_property
    def _by_tails(self) -> Layout:
        return Layout(self.cuts, np.zeros_like(self.reached), self.reached)


def part_of(model: Distribution, index: int, edges: Array, weighted: bool = True) -> Any:
    return (ClosedPart if model_code.facts_of(model).parts[index].closed else Part)(model, index, edges, weighted)
