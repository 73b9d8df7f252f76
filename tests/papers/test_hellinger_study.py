"""The paper's five tables, against an independent run of 4,000 replications under both conventions."""

import csv
import math
from decimal import Decimal
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from closedform import InputError, papers

ROWS = list(csv.DictReader((Path(__file__).parents[1] / "data/hellinger_simulation.csv").read_text().splitlines()))
OURS, THEIRS = 1000, 4000
SUFFIXES = {"all": "allcells", "occupied": "occupied"}
MEANS = {
    "lambda_hat": "rate of Poisson",
    "p_hat": "p of Geometric",
    "D_pois": "distance to Poisson",
    "D_geom": "distance to Geometric",
}
SHARES = {"pois": "chooses Poisson", "geom": "chooses Geometric", "indecisive": "undecided"}


@cache
def study(start, cells):
    return papers.hellinger_tables(geometric_from=start, weight=0.535, gamma_cells=cells, replications=OURS)


def scores(column, quantity, cells):
    """For each row, the difference from our figure in standard errors of that difference."""
    for row in ROWS:
        setting = {"population": f"Table {row['table']}", "n": int(row["n"]), "h": float(row["h"])}
        entry, theirs = study(int(row["geometric_from"]), cells).entry(quantity, **setting), float(row[column])
        if entry.is_share:
            pooled = (entry.mean * OURS + theirs / 100 * THEIRS) / (OURS + THEIRS)
            if 0 < pooled < 1:
                yield (theirs / 100 - entry.mean) / math.sqrt(pooled * (1 - pooled) * (1 / OURS + 1 / THEIRS))
        else:
            ours, error = (entry.sd, entry.sd_error) if "_sd" in column else (entry.mean, entry.error)
            yield (theirs - ours) / error / math.sqrt(1 + OURS / THEIRS)


COLUMNS = {
    **{column + sd: (quantity, "all") for column, quantity in MEANS.items() for sd in ("", "_sd")},
    **dict.fromkeys(("HI_allcells", "HI_allcells_sd"), ("HI", "all")),
    **dict.fromkeys(("HI_occupied", "HI_sd_occupied"), ("HI", "occupied")),
    **{f"pct_{key}_{SUFFIXES[cells]}": (quantity, cells) for key, quantity in SHARES.items() for cells in SUFFIXES},
}


def test_every_column_is_compared():
    assert set(ROWS[0]) - set(COLUMNS) == {"table", "geometric_from", "pi_poisson", "n", "h", "reps"}


@pytest.mark.parametrize("column", COLUMNS)
def test_within_monte_carlo_error(column):
    z = np.array(list(scores(column, *COLUMNS[column])))
    if column == "HI_sd_occupied":
        # Γ over the occupied cells can be near 0, and one such sample in 4,000 can move this s.d. by half of itself.
        z = z[np.argsort(abs(z))[:-3]]
    assert abs(z).max() < 4.5 and abs(z.mean()) < 0.6 and 0.6 < z.std() < 1.4


@pytest.mark.parametrize(("column", "wrong"), [("HI_allcells", "occupied"), ("HI_occupied", "all")])
def test_the_comparison_tells_the_two_variances_apart(column, wrong):
    assert max(map(abs, scores(column, "HI", wrong))) > 10


@pytest.mark.parametrize(
    ("table", "quantity", "n", "h", "mean", "sd"),
    [
        (1, "HI", 20, 0.5, "-3.67", "2.14"),
        (1, "p of Geometric", 40, 1, "0.197", "0.02"),
        (2, "chooses Geometric", 30, 1, "0.62", None),
        (3, "distance to Geometric", 300, 0.5, "-5.37", "2.01"),
        (4, "chooses Poisson", 50, 0.5, "0.83", None),
        (5, "rate of Poisson", 50, 0.5, "4.023", "0.309"),
    ],
)
def test_printed_values_stand_beside_their_entries(table, quantity, n, h, mean, sd):
    printed = study(1, "all").entry(quantity, population=f"Table {table}", n=n, h=h).printed
    assert (printed.mean, printed.sd) == (Decimal(mean), sd and Decimal(sd))


def test_a_printed_value_agrees_only_if_it_is_near():
    first = {"population": "Table 1", "n": 300, "h": 0.5}
    verdicts = [study(0, "all").entry(name, **first).agrees for name in ("rate of Poisson", "chooses Poisson", "HI")]
    assert verdicts == [True, True, False]


def test_table_5_is_equidistant_by_default_and_then_not_compared():
    fifth = papers.hellinger_tables(5, 0, n=300, h=0.5, replications=50)
    one, other = (fifth.entry(f"distance to {name}") for name in ("Poisson", "Geometric"))
    assert one.limit == pytest.approx(other.limit, abs=1e-6)
    assert one.printed and one.agrees is None and "0.549963 Poisson(4)" in str(fifth)


def test_another_design_has_no_printed_values():
    quick = {"tables": 1, "n": 20, "h": 1, "replications": 5}
    for change in ({"edges": [0, 2, 4, 6]}, {"models": "Poisson"}, {"n": 25}, {"h": 0.7}):
        assert not any(entry.printed for entry in papers.hellinger_tables(**quick | change).entries)
    assert papers.hellinger_tables(**quick, alpha=0.1).entry("undecided").printed is None
    with pytest.raises(InputError, match="Table 5"):
        papers.hellinger_tables(**quick, weight=0.5)
