"""The simulation study of the penalized Hellinger paper's Section 6, beside the tables that it prints."""

import math
import tomllib
from dataclasses import replace
from decimal import Decimal
from importlib.resources import files
from typing import Any

from numpy.typing import ArrayLike

from closedform.families import Distribution, Geometric, Mixture, Poisson
from closedform.formula.errors import InputError
from closedform.numeric.hellinger.inputs import between
from closedform.numeric.studies.arguments import levels, whole
from closedform.numeric.studies.hellinger import HellingerStudy, simulate_hellinger
from closedform.numeric.studies.populations import equidistant_weight
from closedform.numeric.studies.results import Entry, Printed

EDGES = (*range(8), math.inf)
TABLES = (1, 2, 3, 4, 5)
EQUIDISTANT_TABLE = 5
WEIGHT_DECIMALS = 6  # The distances then differ by under 1e-6, and the title states the very population that is drawn.
ESTIMATES_NOTE = "The paper prints one row for each estimate and does not give its h, so that row is shown for both."


def hellinger_tables(
    tables: Any = TABLES,
    geometric_from: int = 1,
    weight: float | None = None,
    models: Any = None,
    edges: ArrayLike | None = None,
    **options: Any,
) -> HellingerStudy:
    """Tables 1 to 5: Poisson against geometric, on samples of w·Poisson(4) + (1 - w)·Geometric(0.2).

    The geometric is counted from 1, as in the paper, or from 0. Table 5's `weight` is by default the one at which the
    two families are equally far, where the paper has 0.535. The options are those of `numeric.simulate_hellinger`.
    Entries have the printed values unless `models` or `edges` replace the paper's.

    >>> entry = hellinger_tables(1, n=300, h=1, replications=200).entry("distance to Poisson")
    >>> round(entry.mean, 2), entry.printed.mean, entry.agrees
    (0.01, Decimal('0.037'), False)
    """
    paper = tomllib.loads(files(__package__).joinpath("hellinger-tables.toml").read_text())
    start = whole(geometric_from, "geometric_from", 0, 1)
    parts, families = (Poisson(4), Geometric(0.2, start=start)), (Poisson(), Geometric(start=start))
    numbers = levels(tables, "tables", lambda value: whole(value, "A table's number", 1, len(TABLES)))
    printed = {f"Table {number}": paper["tables"][str(number)] for number in numbers}
    weights = {name: table["weight"] for name, table in printed.items()}
    notes = []
    if EQUIDISTANT_TABLE in numbers:
        equal, last = round(equidistant_weight(*parts, *families, EDGES), WEIGHT_DECIMALS), f"Table {EQUIDISTANT_TABLE}"
        weights[last] = equal if weight is None else between(weight, "weight", 0, 1)
        notes.append(_weight_note(equal, weights[last], printed[last]["weight"]))
    elif weight is not None:
        raise InputError(f"The weight is that of Table {EQUIDISTANT_TABLE}, which is not among the tables.")
    populations = {name: _mixture(value, parts) for name, value in weights.items()}
    study = simulate_hellinger(
        populations, families if models is None else models, EDGES if edges is None else edges, **options
    )
    if models is not None or edges is not None:
        return study
    entries = (
        replace(entry, printed=_printed(entry, study, paper, printed[name], weights[name]))
        for entry in study.entries
        for name in [entry.setting["population"]]
    )
    return replace(study, entries=tuple(entries), notes=(*study.notes, *notes, ESTIMATES_NOTE))


def _mixture(weight: float, parts: tuple[Distribution, Distribution]) -> Distribution:
    if weight in (0, 1):
        return parts[0] if weight else parts[1]
    return Mixture([weight, float(1 - Decimal(str(weight)))], parts)


def _weight_note(equal: float, used: float, printed: float) -> str:
    note = f"The Poisson and geometric families are equally far at the weight {equal}, where the paper has {printed}."
    apart = f" Table 5 is run here at {used}, so its printed values are shown but not compared."
    return note + apart * (used != printed)


def _printed(
    entry: Entry, study: HellingerStudy, paper: dict[str, Any], table: dict[str, Any], weight: float
) -> Printed | None:
    n, by_h = entry.setting["n"], table["h"].get(f"{entry.setting['h']:.17g}")
    if by_h is None or n not in paper["n"] or (entry.is_share and study.analysis.alpha != paper["alpha"]):
        return None
    if not (row := (table["estimates"] | by_h).get(entry.quantity)):
        return None
    return Printed(*_figures(row[paper["n"].index(n)]), paper["replications"], weight == table["weight"])


def _figures(cell: int | str) -> tuple[Decimal, Decimal | None]:
    if isinstance(cell, int):
        return Decimal(cell).scaleb(-2), None
    mean, sd = cell.rstrip(")").split(" (")
    return Decimal(mean), Decimal(sd)
