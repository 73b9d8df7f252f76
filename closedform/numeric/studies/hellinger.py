"""Penalized Hellinger fits, tests and choices between two models, on samples drawn from known populations."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from closedform.families import Distribution
from closedform.formula.errors import InputError
from closedform.formula.jobs import Progress
from closedform.formula.limits import MAX_GROUP_SIZE
from closedform.numeric.hellinger.fitting import Fit, fit
from closedform.numeric.hellinger.goodness import goodness_of_fit
from closedform.numeric.hellinger.histogram import Array, Histogram
from closedform.numeric.hellinger.inputs import between, covering, distribution, one_of
from closedform.numeric.hellinger.selection import select
from closedform.numeric.studies.arguments import levels, listed, require_few, whole
from closedform.numeric.studies.populations import Population, populations_of
from closedform.numeric.studies.results import Entry, Study
from closedform.numeric.studies.runner import REPLICATIONS, Key, generator, replicate

SIZES = (20, 30, 40, 50, 300)  # The paper's.
PENALTIES = (1.0, 0.5)
EXAMPLE_SIZE = 50  # Of the sample in the paper's histograms.
VARIANCES = {"all": "all cells", "occupied": "the occupied cells"}
TESTS = {"auto": "the default p-value", "chi2": "the χ² limit", "bootstrap": "the parametric bootstrap"}
BOUNDARY, UNFINISHED = "on a boundary", "not converged"
WARNINGS = {  # Shares of fits, which are reported only for a model that had any.
    BOUNDARY: "The means include fits on a boundary. A parameter that runs off without limit, or is not determined,"
    " then has an arbitrary value, and so has its mean. Distances and decisions are not affected.",
    UNFINISHED: "The results include fits that did not converge, whose distances may be too large.",
}
SAMPLED_NOTE = "{} is too large to scan densely, so some samples may have a better fit than the one that was found."
NO_HI_NOTE = "A sample has no HI if its two fits cannot be told apart, so that Γ may be 0. It then counts as undecided."

Quantities = Iterator[tuple[str, Any]]


@dataclass(frozen=True)
class Analysis:
    """What is done with each sample. `models` are by the short names that the quantities use."""

    models: dict[str, Distribution]
    alpha: float
    gamma_cells: str
    goodness: str | None

    def quantities(self, samples: Histogram, h: float, rng: np.random.Generator) -> Quantities:
        if len(self.models) == 1:
            yield from self.fitted(self.fits(samples, h))
        else:
            yield from self._selected(samples, h)
        for name, model in self.models.items() if self.goodness else ():
            test = goodness_of_fit(samples, model, h, rng=rng, method=self.goodness or "")
            yield f"rejects {name}", test.pvalue <= self.alpha

    def fits(self, data: Histogram, h: float) -> list[Fit]:
        return [fit(data, model, h) for model in self.models.values()]

    def fitted(self, fits: Sequence[Fit]) -> Quantities:
        named = list(zip(self.models, fits, strict=True))
        yield from ((f"{key} of {name}", value) for name, found in named for key, value in found.params.items())
        yield from ((f"{name} {BOUNDARY}", found.on_boundary) for name, found in named)
        yield from ((f"{name} {UNFINISHED}", np.logical_not(found.converged)) for name, found in named)
        yield from ((f"distance to {name}", found.distance) for name, found in named)

    def _selected(self, samples: Histogram, h: float) -> Quantities:
        (one, first), (other, second) = self.models.items()
        choice = select(samples, first, second, h=h, alpha=self.alpha, cells=self.gamma_cells)
        yield from self.fitted([choice.first, choice.second])
        yield "HI", choice.statistic
        outcomes = {f"chooses {one}": "first", "undecided": "undecided", f"chooses {other}": "second"}
        yield from ((name, choice.preferred == outcome) for name, outcome in outcomes.items())


@dataclass(frozen=True)
class _Experiment:
    population: Population
    n: int
    penalties: tuple[float, ...]
    analysis: Analysis

    @property
    def setting(self) -> dict[str, Any]:
        return {"population": self.population.name, "n": self.n}

    @property
    def stream(self) -> str:
        return f"hellinger {self.population.law or self.population.cells.counts.tolist()} {self.n}"

    @property
    def width(self) -> int:
        return self.population.cells.counts.size

    def samples(self, rng: np.random.Generator, count: int | None = None) -> Histogram:
        cells = self.population.cells
        return Histogram(rng.multinomial(self.n, cells.proportions, count), cells.edges)

    def __call__(self, rng: np.random.Generator, count: int) -> dict[Key, Array]:
        samples = self.samples(rng, count)
        return {
            (name, (("h", h),)): values
            for h in self.penalties
            for name, values in self.analysis.quantities(samples, h, rng)
        }


@dataclass(frozen=True, repr=False, eq=False)
class HellingerStudy(Study):
    """A setting has the `population`'s name, `n` and `h`. `examples` holds the fits to one sample of each population.

    For a model such as Poisson the quantities are "rate of Poisson", "distance to Poisson", "chooses Poisson" and, if
    they apply, "rejects Poisson", "Poisson on a boundary" and "Poisson not converged". Two models also have "HI" and
    "undecided".
    """

    populations: dict[str, Population]
    analysis: Analysis
    examples: dict[str, list[Fit]]
    across = "n"

    def design(self) -> dict[str, Any]:
        models = {name: str(model) for name, model in self.analysis.models.items()}
        populations = {
            name: {"distribution": p.law and str(p.law), "edges": p.cells.edges.tolist(), "p": p.cells.counts.tolist()}
            for name, p in self.populations.items()
        }
        own = {"study": "hellinger", "populations": populations} | vars(self.analysis) | {"models": models}
        return own | super().design()

    def heading(self) -> Iterator[str]:
        analysis, (first, *others) = self.analysis, self.analysis.models
        yield f"Minimum penalized Hellinger distance fits of {' and '.join(map(str, analysis.models.values()))}."
        if others:
            yield (
                f"A negative HI favours {first}. It is tested at the level {analysis.alpha:g},"
                f" with Γ² summed over {VARIANCES[analysis.gamma_cells]}."
            )
        if analysis.goodness:
            yield f"Goodness of fit is tested at the level {analysis.alpha:g}, by {TESTS[analysis.goodness]}."
        cells = {name: _edges(population.cells) for name, population in self.populations.items()}
        if len(set(cells.values())) == 1:
            yield f"Edges of the cells: {cells.popitem()[1]}."
        else:
            yield from (f"Edges of the cells for {name}: {edges}." for name, edges in cells.items())
        yield from super().heading()

    def caption(self, setting: dict[str, Any]) -> str:
        return f"{self.populations[setting['population']].title}, h = {setting['h']:.15g}"


def _edges(cells: Histogram) -> str:
    """Four or more consecutive whole numbers are written as a range, as on the command line."""
    edges = cells.edges
    runs = np.split(edges, np.flatnonzero((np.diff(edges) != 1) | (edges[1:] != np.floor(edges[1:]))) + 1)
    texts = ([f"{edge + 0:.15g}" for edge in run] for run in runs)
    return ", ".join(f"{run[0]}..{run[-1]}" if len(run) > 3 else ", ".join(run) for run in texts)


def simulate_hellinger(
    populations: Any,
    models: Any,
    edges: ArrayLike | None = None,
    n: Any = SIZES,
    h: Any = PENALTIES,
    *,
    alpha: float = 0.05,
    gamma_cells: str = "all",
    goodness: str | None = None,
    replications: int = REPLICATIONS,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> HellingerStudy:
    """Fit one or two models to samples of each population and size `n`, with every `h` on the same samples.

    A population is a distribution with no free parameter, or a Histogram; give one, a list, or a mapping from names.
    Without `edges` each gets cells of its own. Two models are also compared by `select`, with Γ² summed over
    `gamma_cells`. With `goodness`, a method of `goodness_of_fit`, each model is tested too.

    >>> study = simulate_hellinger("Poisson(4)", ["Poisson", "Geometric"], n=300, h=0.5, replications=200)
    >>> round(study.entry("rate of Poisson").mean, 1), study.entry("chooses Poisson").mean
    (4.0, 1.0)
    """
    analysis = Analysis(
        _named(models),
        between(alpha, "alpha", 0, 1),
        one_of(gamma_cells, "gamma_cells", VARIANCES),
        None if goodness is None else one_of(goodness, "goodness", TESTS),
    )
    sizes = levels(n, "n", lambda value: whole(value, "n", 1, MAX_GROUP_SIZE))
    penalties = levels(h, "h", lambda value: between(value, "h"))
    sources = [_covered(population, analysis) for population in populations_of(populations, edges)]
    require_few(sources, sizes, penalties)
    limits = _limits(sources, penalties, analysis)
    examples = {source.name: _example(source, sizes, penalties, analysis, seed) for source in sources}
    experiments = [_Experiment(source, size, penalties, analysis) for source, size in product(sources, sizes)]
    entries = _with_limits(replicate(experiments, replications, seed, executor, progress), limits)
    notes = tuple(_notes(entries, replications, examples.values(), analysis))
    named = {source.name: source for source in sources}
    return HellingerStudy(entries, int(replications), int(seed), named, analysis, examples, notes=notes)


def _named(given: Any) -> dict[str, Distribution]:
    models = listed(given, "models", distribution)
    if len(models) > 2:
        raise InputError(f"A study fits one model or compares two, not {len(models)}.")
    names = [type(model).__name__ for model in models]
    if len(set(names)) < len(names):
        names = [f"{place} {names[0]}" for place in ("first", "second")]
    return dict(zip(names, models, strict=True))


def _covered(population: Population, analysis: Analysis) -> Population:
    """With the empty outer cells that the models need, so that all of them are fitted on the cells that are shown."""
    return replace(population, cells=covering(population.cells, *analysis.models.values()))


def _limits(sources: Sequence[Population], penalties: Sequence[float], analysis: Analysis) -> dict[Any, float]:
    """The fits to the populations themselves: the pseudo-true parameters and their distances."""
    return {
        (source.name, h, quantity): value
        for source, h in product(sources, penalties)
        for quantity, value in analysis.fitted(analysis.fits(source.cells, h))
        if not _is_warning(quantity)
    }


def _is_warning(quantity: str) -> bool:
    return quantity.endswith(tuple(WARNINGS))


def _with_limits(entries: list[Entry], limits: dict[Any, float]) -> tuple[Entry, ...]:
    """Also leaves out the warnings that never applied."""
    seen = {entry.quantity for entry in entries if entry.mean or not _is_warning(entry.quantity)}
    kept = (entry for entry in entries if entry.quantity in seen)
    return tuple(replace(e, limit=limits.get((e.setting["population"], e.setting["h"], e.quantity))) for e in kept)


def _example(
    source: Population, sizes: Sequence[int], penalties: tuple[float, ...], analysis: Analysis, seed: int
) -> list[Fit]:
    experiment = _Experiment(source, min(sizes, key=lambda size: abs(size - EXAMPLE_SIZE)), penalties, analysis)
    return analysis.fits(experiment.samples(generator(seed, f"example of {experiment.stream}")), penalties[-1])


def _notes(
    entries: Sequence[Entry], replications: int, examples: Collection[list[Fit]], analysis: Analysis
) -> Iterator[str]:
    yield from (note for ending, note in WARNINGS.items() if any(e.quantity.endswith(ending) for e in entries))
    sampled = dict.fromkeys(found.model for fits in examples for found in fits if found.search == "sampled")
    yield from map(SAMPLED_NOTE.format, sampled)
    if any(entry.quantity == "HI" and entry.count < replications for entry in entries):
        yield NO_HI_NOTE
        first, second = analysis.models.values()
        choices = (select(one.histogram, first, second, h=one.h) for one, _ in examples)
        yield from dict.fromkeys(choice.note for choice in choices if choice.relation in ("same", "nested"))
