"""Reference tables for other people's test suites."""

import math
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from importlib.metadata import version
from itertools import product
from numbers import Integral, Real
from typing import Any, cast

from closedform.formula.errors import InputError
from closedform.formula.jobs import Progress, run_jobs
from closedform.formula.limits import DEFAULT_SECONDS, MAX_TABLE_ROWS
from closedform.formula.names import listed_names
from closedform.formula.reading import Where
from closedform.formula.worker import OutOfTime, WorkerLost, isolated
from closedform.tables.columns import read_columns
from closedform.tables.reference_points import Point, points_of, reading_of
from closedform.tables.reference_rows import ReferenceTable, Row, rows_at
from closedform.verify.reference_search import variable_name
from closedform.verify.reference_value import checked_digits

Columns = Mapping[Any, Iterable[float]]

DEFAULT_SAMPLES = 100
JOBS = 400  # Enough for a smooth progress bar and an even load, and few enough for a remote executor.
EDGE_SECONDS = 2.0  # An edge case that takes longer is left out.
SECONDS_PER_POINT = 0.05  # Allowed for drawing or testing one point.


def reference_table(
    formula: Any,
    args: Sequence[Any] | None = None,
    *,
    grid: Columns | None = None,
    points: Columns | str | os.PathLike[str] | None = None,
    samples: int | None = None,
    where: Where = (),
    seed: int = 0,
    edges: bool | None = None,
    digits: int = 30,
    seconds: float = DEFAULT_SECONDS,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> ReferenceTable:
    """The formula's correctly rounded values on a `grid`, at `points` (columns, or a CSV file), or at seeded `samples`.

    The inputs come in the order of `args`, or else of the grid or columns given, or else of the alphabet.
    Points that break `where` are left out of a grid, and are an error otherwise. `edges` adds extreme values and the
    neighbours of each boundary, kink and pole; by default it does so for samples only.

    >>> table = reference_table("log(1 + x)", grid={"x": [1e-20, 1]}, digits=20)
    >>> [(row.value, row.decimal) for row in table.rows]
    [(1e-20, '9.9999999999999994515e-21'), (0.6931471805599453, '0.69314718055994530942')]
    """
    digits = checked_digits(digits)
    if sum(source is not None for source in (grid, points, samples)) > 1:
        raise InputError("Give only one of a grid, points, and a number of samples.")
    reading, names, conditions = _in_worker(reading_of, formula, where, seconds=seconds)
    if not names:
        raise InputError("The formula has no variable to tabulate. For one value, use `value`.")
    names, given, origin = _given(names, grid, points)
    if args is not None:
        names, given = _reordered([variable_name(name) for name in listed_names(args)], names, given)
    count = 0 if given else _checked_count(DEFAULT_SAMPLES if samples is None else samples)
    plan = (formula, where, names, given, count, seed, not given if edges is None else edges)
    main, extra = _in_worker(points_of, *plan, seconds=seconds + SECONDS_PER_POINT * (count + len(given)))
    _check_kept(names, given, main, on_grid=grid is not None)
    batches = _batches(reading, names, main, digits, seconds) + _batches(
        reading, names, extra, digits, min(seconds, EDGE_SECONDS)
    )
    rows = [row for batch in run_jobs(batches, progress, executor) for row in batch]
    edge_rows = [row for row in rows[len(main) :] if row.value is not None]
    origin = origin or f"{len(main)} samples of the domain, with seed {seed}"
    origin += f", less {len(given) - len(main)} outside the domain" * (len(given) > len(main))
    origin += f", then {len(edge_rows)} edge cases ({len(extra) - len(edge_rows)} more had no value)" * bool(extra)
    return ReferenceTable(tuple(names), (*rows[: len(main)], *edge_rows), _made(reading, conditions, origin, digits))


def _in_worker(function: Any, *args: Any, seconds: float) -> Any:
    try:
        return isolated(function, *args, seconds=seconds)
    except (OutOfTime, WorkerLost):
        raise InputError("The table's points could not be chosen within the limits of time and memory.") from None


def _given(names: list[str], grid: Columns | None, points: Any) -> tuple[list[str], list[Point], str]:
    """The variables in the order given, their points, and where those came from."""
    if isinstance(points, str | os.PathLike):
        columns = read_columns(points, names)
        return names, list(zip(*columns.values(), strict=True)), f"those in {os.path.basename(points)}"
    if grid is None and points is None:
        return names, [], ""
    columns = {
        variable_name(name): _doubles(name, values) for name, values in (points if grid is None else grid).items()
    }
    if odd := sorted(set(names) ^ set(columns)):
        raise InputError(f"No values are given for {odd[0]}." if odd[0] in names else f"The formula has no {odd[0]}.")
    sizes = [len(values) for values in columns.values()]
    if grid is None and len(set(sizes)) > 1:
        raise InputError(f"The columns of points have different lengths: {', '.join(map(str, sizes))}.")
    _checked_count(sizes[0] if grid is None else math.prod(sizes))
    if grid is None:
        return list(columns), list(zip(*columns.values(), strict=True)), "given"
    return list(columns), list(product(*columns.values())), f"a grid of {' by '.join(map(str, sizes))}"


def _reordered(order: list[str], names: list[str], points: list[Point]) -> tuple[list[str], list[Point]]:
    if sorted(order) != sorted(names):
        raise InputError(f"The arguments must be the formula's variables, each once: {', '.join(names)}.")
    places = [names.index(name) for name in order]
    return order, [tuple(point[place] for place in places) for point in points]


def _doubles(name: Any, values: Any) -> list[float]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    for value in listed:
        if not (isinstance(value, Real) and abs(cast(float, value)) <= sys.float_info.max):
            raise InputError(f"The values of {name} must be finite numbers, and {value!r} is not one.")
    return [float(value) for value in listed]


def _checked_count(count: Any) -> int:
    if not isinstance(count, Integral) or not 1 <= int(count) <= MAX_TABLE_ROWS:
        raise InputError(f"A table has from 1 to {MAX_TABLE_ROWS:,} rows, not {count!r}.")
    return int(count)


def _check_kept(names: Sequence[str], given: list[Point], kept: list[Point], on_grid: bool) -> None:
    if len(kept) < len(given) and not on_grid:
        row = next(i for i, point in enumerate(given) if kept[i : i + 1] != [point])
        place = ", ".join(f"{name} = {value!r}" for name, value in zip(names, given[row], strict=True))
        raise InputError(f"Point {row + 1} ({place}) breaks the conditions.")
    if not kept:
        raise InputError("No point with values that are doubles meets the conditions.")


def _batches(
    reading: str, names: list[str], points: list[Point], digits: int, seconds: float
) -> "list[partial[list[Row]]]":
    size = len(points) // JOBS + 1
    return [
        partial(rows_at, reading, names, points[i : i + size], digits, seconds) for i in range(0, len(points), size)
    ]


def _made(reading: str, conditions: list[str], origin: str, digits: int) -> dict[str, str]:
    return {
        "formula": reading,
        "where": " and ".join(conditions) or "no conditions",
        "points": " ".join(origin.split()),
        "inputs": "each is exactly the double that its decimal rounds to",
        "value": f"the double nearest to the true value, which is given to {digits} digits as a decimal",
        "status": "certified by a rigorous enclosure, or estimated by two independent computations",
        "made by": ", ".join(f"{name} {version(name)}" for name in ("closedform", "python-flint")),
    }
