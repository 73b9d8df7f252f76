"""Groups given by their size, mean and spread."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from closedform.formula.errors import InputError
from closedform.numeric.data.cells import NUMBER, Array
from closedform.numeric.data.results import GroupData
from closedform.numeric.data.samples import check_one_quantity
from closedform.numeric.data.signs import last_place, rounds_to
from closedform.numeric.data.table import Column, Table, only
from closedform.numeric.data.titles import ALTERING, SUMMARY_TITLES, Role, counted, plain, quoted, role, tidy, unit

SPREADS = {Role.VARIANCE: "variance", Role.SD: "standard deviation", Role.SE: "standard error"}
ROUNDING = 2  # A printed variance, sd and standard error agree within this factor, however they were rounded.
SAME_SD = 0.05  # The sd of all the values, found from the groups' rounded summaries, is off by less than this share.
_ALSO_SIZES = re.compile(r"observations|measurements|samples|results|runs|obs|effectifs?|freq|frequency|\w+ n")


def is_summary(titles: Sequence[str]) -> bool:
    """Whether these are titles of summaries, even incomplete ones. N, S and SE alone may name laboratories."""
    roles = {role(title) for title in titles}
    if Role.MEAN in roles and roles & set(SPREADS) and sum(map(_may_be_size, titles)) == 1:
        return True
    centre = bool(roles & {Role.MEAN, Role.VALUE}) or {"m", "sd"} <= set(map(plain, titles))
    return Role.SIZE in roles and (Role.MEAN in roles or (centre and bool(roles & set(SPREADS))))


def size_columns(table: Table) -> list[Column]:
    return table.with_role(Role.SIZE) or [one for one in table.columns if _may_be_size(one.title)]


def _may_be_size(title: str) -> bool:
    """Beside a mean and a spread. Elsewhere these titles mean other things."""
    return bool(_ALSO_SIZES.fullmatch(plain(title)))


def summary_groups(table: Table, labels: Column | None, mean: Column | None, sure: bool = False) -> GroupData:
    """Unless the user is `sure` that each row is a group, none may look like the total of the others."""
    means = table.with_role(Role.MEAN) or table.with_role(Role.VALUE)
    mean = mean or only(means or [one for one in table.columns if plain(one.title) == "m"], "the means", SUMMARY_TITLES)
    size = only(size_columns(table), "the group sizes", SUMMARY_TITLES)
    spreads = [
        only(found, f"the {word}s", SUMMARY_TITLES)
        for kind, word in SPREADS.items()
        if (found := table.with_role(kind))
    ]
    spread = only(spreads[:1], "the spreads", SUMMARY_TITLES)
    _check_units(mean, spread)
    check_one_quantity(table, [mean], labels)
    _refuse_exclusions(table, labels)
    used = [size, mean, spread]
    rows = np.any([column.filled for column in used], axis=0)
    n, centres, spreads_given = table.numbers(used, rows, labels)[rows].T
    _check_agreement(table, spreads, rows, n)
    _refuse_total(table, labels or size, rows, n, not sure and _is_total(n, centres, _sd(spread, spreads_given, n)))
    names = _names(table, labels, rows)
    skipped = len(used) * int(np.count_nonzero(~rows))
    layout = (
        f"summaries of {counted(len(n), 'group')}: n in {quoted(size.name)}, the mean in {quoted(mean.name)}, and the"
        f" {SPREADS[spread.role or Role.SD]} in {quoted(spread.name)}"
    )
    reading = table.reading(layout, used + ([labels] if labels else []), skipped)
    if spread.role is Role.VARIANCE:
        return GroupData(names, reading, skipped, n=n, mean=centres, variance=spreads_given)
    return GroupData(names, reading, skipped, n=n, mean=centres, sd=_sd(spread, spreads_given, n))


def _refuse_exclusions(table: Table, labels: Column | None) -> None:
    for column in table.with_role(Role.FLAG):
        if column is not labels and column.distinct + (not column.filled.all()) > 1:
            raise InputError(f"the column {quoted(column.name)} seems to exclude some groups. Remove it, or them.")


def _refuse_total(table: Table, labels: Column, rows: Array, n: Array, plainly: bool) -> None:
    """A row whose size is the sum of the others, if it is `plainly` their total or is last and has no name."""
    if len(n) > 1 and 2 * n.max() == n.sum():
        row = len(n) - 1 - int(n[::-1].argmax())
        if plainly or (row == len(n) - 1 and labels.filled.any() and not labels.filled[rows][row]):
            place = table.place(labels.positions[rows][row], labels)
            raise InputError(
                f"{place}: this row seems to sum up the others. Remove it, or if it is a group,"
                " name it and give --layout summary."
            )


def _is_total(n: Array, means: Array, sds: Array) -> bool:
    """Whether the largest group has the mean and the standard deviation of all the values in the others."""
    if len(n) < 3 or n.min() < 2 or not np.ptp(means):
        return False
    largest = n.argmax()
    others = np.arange(len(n)) != largest
    mean = np.average(means[others], weights=n[others])
    squares = ((n - 1) * sds**2 + n * (means - mean) ** 2)[others].sum()
    same_sd = abs(np.sqrt(squares / (n[largest] - 1)) - sds[largest]) < SAME_SD * sds[largest]
    return bool(same_sd) and rounds_to(mean, means[largest], 2 * last_place(means))  # Both sides were rounded.


def _sd(column: Column, values: Array, n: Array) -> Array:
    with np.errstate(invalid="ignore"):
        if column.role is Role.VARIANCE:
            return np.sqrt(values)
        return values * np.sqrt(np.maximum(n, 1)) if column.role is Role.SE else values


def _check_units(mean: Column, spread: Column) -> None:
    if re.search(rf"[(\[].*\b({ALTERING}|k|n(?=[)\]]))\b", spread.title):
        raise InputError(
            f"{quoted(spread.title)} may not be that of single values, with divisor n - 1. {SUMMARY_TITLES}."
        )
    relative = "%" in spread.title and "%" not in mean.title
    units = {unit(mean.title), unit(spread.title)} - {""}
    if relative or (len(units) > 1 and spread.role is not Role.VARIANCE):
        raise InputError(f"{quoted(spread.title)} is not in the unit of {quoted(mean.title)}. Convert it.")


def _check_agreement(table: Table, spreads: list[Column], rows: Array, n: Array) -> None:
    first, *others = (_sd(column, table.cells.value[column.positions[rows]], n) for column in spreads)
    for column, other in zip(spreads[1:], others, strict=True):
        wrong = (column.kind[rows] == NUMBER) & (other > 0) & ((other > ROUNDING * first) | (first > ROUNDING * other))
        if wrong.any():
            place = table.place(column.positions[rows][wrong.argmax()], column)
            raise InputError(f"{place}: this disagrees with {quoted(spreads[0].title)}. Remove one of the columns.")


def _names(table: Table, labels: Column | None, rows: Array) -> tuple[str, ...]:
    texts = table.cells.words(labels.positions) if labels else [""] * len(rows)
    names = tuple(tidy(text) or str(index + 1) for index, text in enumerate(texts) if rows[index])
    if not names:
        raise InputError("there are no summaries below the header.")
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise InputError(f"the group {quoted(name)} has {times} summaries. Keep one, or give each its own name.")
    return names
