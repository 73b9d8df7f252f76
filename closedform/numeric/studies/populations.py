"""The populations of a Hellinger study: their names and cells, and the mixture equally far from two models."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from closedform.families import Distribution, Family, Mixture
from closedform.formula.errors import InputError
from closedform.numeric.hellinger.fitting import cell_probabilities, fit
from closedform.numeric.hellinger.histogram import Array, Histogram
from closedform.numeric.hellinger.inputs import Model, distribution
from closedform.numeric.hellinger.quantiles import quantiles
from closedform.numeric.studies.arguments import listed

CELLS = 8  # As in the paper: its smallest sample, 20, then expects 2.5 in each.
TAIL = 0.025  # A count has a cell for each value between these two quantiles,
SINGLE_VALUES = 12  # if they are no further apart than this.
START = np.r_[-(2.0 ** np.arange(-200, 200, 4)), 0, 2.0 ** np.arange(-200, 200, 4)]  # Brackets any scale at once.
EQUAL_DISTANCES = 1e-9  # A larger difference at the root means that the distances jump there.


@dataclass(frozen=True, eq=False)
class Population:
    """`cells` holds its probabilities. `law` is None if it was given as a histogram."""

    name: str
    law: Distribution | None
    cells: Histogram

    @property
    def title(self) -> str:
        if self.law is None or self.name == str(self.law):
            return _short(self.law) if self.law else self.name
        return f"{self.name}: {_short(self.law)}"


def _short(law: Distribution) -> str:
    """As a paper writes it: 0.25 Poisson(4) + 0.75 Geometric(0.2, start=1)."""
    if isinstance(law, Mixture):
        parts = (f"({_short(part)})" if isinstance(part, Mixture) else _short(part) for part in law.parts)
        return " + ".join(f"{float(weight):.10g} {part}" for weight, part in zip(law.weights, parts, strict=True))
    if not isinstance(law, Family):
        return str(law)
    values = (f"{name}=" * (name in law.defaults) + f"{float(value):.10g}" for name, value in law.parameters.items())
    return f"{type(law).__name__}({', '.join(values)})"


def populations_of(given: Any, edges: ArrayLike | None) -> tuple[Population, ...]:
    """One population, a list of them, or a mapping from names to them."""
    named = dict(given.items()) if hasattr(given, "items") else {}
    sources = listed(named.values() or given, "populations", _source)
    unnamed = (str(s) if isinstance(s, Distribution) else f"population {i}" for i, s in enumerate(sources, 1))
    names = list(map(str, named) if named else unnamed)
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The population {twice[0]!r} is given twice.")
    return tuple(_population(name, source, edges) for name, source in zip(names, sources, strict=True))


def _source(given: Any) -> Distribution | Histogram:
    if isinstance(given, Histogram):
        return given
    if not isinstance(given, str | Distribution):
        raise InputError(f"A population is a distribution, such as derive.Poisson(4), or a Histogram, not {given!r}.")
    return distribution(given)


def _population(name: str, source: Distribution | Histogram, edges: ArrayLike | None) -> Population:
    if isinstance(source, Distribution):
        return Population(name, source, cell_probabilities(source, default_edges(source) if edges is None else edges))
    if source.counts.ndim > 1:
        raise InputError(f"The population {name!r} is a batch of histograms. Give each by itself.")
    if edges is not None and not np.array_equal(edges, source.edges):
        raise InputError(f"The population {name!r} is a Histogram with other cells than `edges`.")
    return Population(name, None, Histogram(source.proportions, source.edges))


def default_edges(law: Distribution) -> Array:
    """Eight cells of about equal probability, or for a count with few likely values, a cell for each.

    >>> from closedform.derive import Poisson
    >>> default_edges(Poisson(1)).tolist()
    [0.0, 1.0, 2.0, 3.0, 4.0, inf]
    """
    least, greatest = map(float, law.support)
    shares, start = np.r_[TAIL, np.arange(1, CELLS) / CELLS, 1 - TAIL], np.floor(START) if law.discrete else START
    low, *cuts, high = quantiles(lambda edges: cell_probabilities(law, edges).counts, shares, start, law.discrete)
    if law.discrete and high - low <= SINGLE_VALUES:
        cuts = list(np.arange(low, high + 1))
    inner = np.unique([cut for cut in cuts if least < cut < greatest + law.discrete])
    return np.r_[least, inner if law.discrete else _rounded(inner, least, greatest), np.inf]


def _rounded(cuts: Array, least: float, greatest: float) -> Array:
    """Each to two digits of the gap to its nearest neighbour."""
    gaps = np.diff(cuts, prepend=least, append=greatest)
    decimals = 1 - np.floor(np.log10(np.minimum(gaps[:-1], gaps[1:])))
    if not np.isfinite(decimals).all():
        raise InputError("The population is too narrow or too wide for default cells. Give their edges.")
    return np.array([round(cut, int(place)) + 0.0 for cut, place in zip(cuts.tolist(), decimals, strict=True)])


def equidistant_weight(one: Any, other: Any, first: Model, second: Model, edges: ArrayLike, h: float = 0.5) -> float:
    """A weight w at which w·one + (1 - w)·other is equally far from the two models, over the given cells.

    >>> round(equidistant_weight("Poisson(4)", "Geometric(0.2)", "Poisson", "Geometric", [*range(8), np.inf]), 6)
    0.488995
    """
    from scipy.optimize import brentq  # Slow to load.

    ends, models = _on_same_cells(one, other, edges), (distribution(first), distribution(second))

    def difference(weight: float) -> float:
        mixture = Histogram(weight * ends[0].counts + (1 - weight) * ends[1].counts, ends[0].edges)
        return fit(mixture, models[0], h).distance - fit(mixture, models[1], h).distance

    if difference(0) * difference(1) >= 0:
        raise InputError(f"One of {one} and {other} must be nearer to each model, for a mixture to lie between them.")
    if abs(difference(weight := brentq(difference, 0, 1, xtol=1e-14))) > EQUAL_DISTANCES:
        raise InputError(
            f"No mixture of {one} and {other} is equally far: the nearer model changes where a cell empties."
        )
    return weight


def _on_same_cells(one: Any, other: Any, edges: ArrayLike) -> list[Histogram]:
    sources = _source(one), _source(other)
    covering = np.union1d(*(_population("to mix", source, edges).cells.edges for source in sources))
    return [_population("to mix", source, covering).cells for source in sources]
