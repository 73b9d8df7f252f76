"""Samples or summaries, checked and brought to one form."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_GROUP_SIZE, MAX_MAGNITUDE, MAX_SPAN
from closedform.numeric.bayes.groups import Array, Groups, scaled
from closedform.numeric.data import GroupData, frame_groups, is_frame

GROUPS_AT_A_TIME = 1024  # Of all data sets together, which bounds the memory that their panels take.
_SMALLEST_SPREAD = np.finfo(float).tiny * MAX_GROUP_SIZE  # So that a standard error keeps its digits.


@dataclass(frozen=True, eq=False)
class Data:
    """What a test was run on. Of `samples`, `variance` and `sd`, the one that was given is kept as it was."""

    groups: Groups
    batch: tuple[int, ...]
    names: Sequence[Any] | None = None
    samples: Sequence[Array] | None = None
    variance: Array | None = None
    sd: Array | None = None
    reading: str = ""  # How a table was understood.
    skipped: int = 0  # Its empty cells.

    @property
    def summaries(self) -> tuple[Array, Array, Array]:
        """Each group's size, mean and standard deviation, with the groups on the last axis."""
        groups, unit = self.groups, self.groups.unit[:, None]
        columns = groups.n, (groups.mean + groups.mean_rest) * unit, groups.root_squares / np.sqrt(groups.n - 1) * unit
        n, mean, sd = (column.reshape(*self.batch, groups.n.shape[1]) for column in columns)
        return n, mean, sd

    def against(self, mu0: ArrayLike) -> "Data":
        """The first data set, with other values of μ0."""
        first = self.groups[:1]
        means, rests, roots = (column[0] * first.unit for column in (first.mean, first.mean_rest, first.root_squares))
        groups, batch = _batched(first.n[0], means, rests, roots, mu0, _Places(self.names))
        return replace(self, groups=groups, batch=batch)

    def by_blocks(self, compute: Callable[..., Array], lines: int, *arguments: Any) -> Array:
        """`compute(groups, *arguments)` gives lines with a value for each row. It gets a bounded number at a time."""
        found, size = np.empty((lines, len(self.groups))), max(1, GROUPS_AT_A_TIME // self.groups.n.shape[1])
        for block in (slice(at, at + size) for at in range(0, len(self.groups), size)):
            found[:, block] = compute(self.groups[block], *arguments)
        return found

    def shaped(self, values: Array) -> Any:
        """A value for each row, as an array in the batch's shape or as one number."""
        return values.reshape(self.batch) if self.batch else float(values[0])


def data_from(samples: Any, summaries: dict[str, Any], mu0: ArrayLike | None) -> Data:
    """`summaries` has the keys n, mean, variance and sd in that order, with None for what was not given."""
    if mu0 is None:
        raise InputError("Give mu0, the value of the common mean under the null hypothesis.")
    given = {name: value for name, value in summaries.items() if value is not None}
    if list(given) not in ([["n", "mean", "variance"], ["n", "mean", "sd"]] if samples is None else [[]]):
        got = ", ".join(given if samples is None else ["samples", *given]) or "neither"
        raise InputError(f"Give either samples, or n, mean and one of variance and sd. Got {got}.")
    if samples is None:
        _check_labels(given)
        return _from_summaries(given, mu0, None)
    table = frame_groups(samples) if is_frame(samples) and not _holds_lists(samples) else samples
    return _from_table(table, mu0) if isinstance(table, GroupData) else _from_samples(samples, mu0)


def _check_labels(given: dict[str, Any]) -> None:
    """Summaries are matched by position, which is wrong for pandas series whose labels are in different orders."""
    labels = {name: list(value.keys()) for name, value in given.items() if hasattr(value, "keys")}
    for (name, these), (other, those) in combinations(labels.items(), 2):
        if these != those and not set(these).isdisjoint(those):
            raise InputError(f"{name} and {other} do not have the same labels in the same order. Align them first.")


def _holds_lists(frame: Any) -> bool:
    """As `groupby(...).apply(list)` gives: a series that is a mapping from names to groups."""
    return getattr(frame, "ndim", 0) == 1 and any(np.ndim(entry) for entry in islice(frame, 1))


def _from_table(table: GroupData, mu0: ArrayLike) -> Data:
    summaries = {name: value for name in ("n", "mean", "variance", "sd") if (value := getattr(table, name)) is not None}
    data = _from_samples(table.samples, mu0) if table.samples else _from_summaries(summaries, mu0, table.names)
    return replace(data, reading=table.reading, skipped=table.skipped)


def _from_summaries(given: dict[str, Any], mu0: ArrayLike, names: Sequence[Any] | None) -> Data:
    sizes, means, dispersions = _with_one_group_axis({key: numbers(value, key) for key, value in given.items()})
    place, name = _Places(names), list(given)[-1]
    _check_sizes(sizes, place)
    place.refuse(~np.isfinite(means), means, "has mean {}, which is not finite")
    place.refuse(~np.isfinite(dispersions), dispersions, f"has {name} {{}}, which is not finite")
    place.refuse(dispersions <= 0, dispersions, f"has no spread: its {name} is {{}}, and must be positive")
    sds = dispersions if name == "sd" else np.sqrt(dispersions.astype(np.longdouble))
    roots = sds * np.sqrt(sizes.astype(np.longdouble) - 1)
    groups, batch = _batched(sizes, means, np.zeros(sizes.shape), roots, mu0, place)
    return Data(groups, batch, names, **{name: dispersions.copy()})  # type: ignore[arg-type]


def _from_samples(samples: Any, mu0: ArrayLike) -> Data:
    """One data set: a list of groups, a mapping from names to groups, or the values of a single group."""
    names, groups = _named(samples)
    place = _Places(names)
    values = [_sample(group, place.name((index,))) for index, group in enumerate(groups)]
    sizes = np.array([len(sample) for sample in values], dtype=float)
    _check_sizes(sizes, place)
    means, rests, roots = np.array([_summary(sample) for sample in values]).T
    place.refuse(roots == 0, means, "has no spread: every value is {}")
    data = Data(*_batched(sizes, means.astype(float), rests.astype(float), roots, mu0, place), names, values)
    if getattr(samples, "ndim", 1) == 2:  # Such an array is as often meant the other way round.
        return replace(data, reading=f"Read with a group in each row: {len(sizes):,} of {sizes[0]:,.0f} values.")
    return data


@dataclass(frozen=True)
class _Places:
    names: Sequence[Any] | None

    def name(self, index: tuple[int, ...]) -> str:
        group = f"Group {index[-1] + 1 if self.names is None else repr(self.names[index[-1]])}"
        return group + (f" of the data set at index {', '.join(map(str, index[:-1]))}" if index[:-1] else "")

    def refuse(self, wrong: Array, values: Array, complaint: str) -> None:
        if wrong.any():
            index = tuple(np.argwhere(wrong)[0].tolist())
            raise InputError(f"{self.name(index)} {complaint.format(f'{float(values[index]):g}')}.")


def _check_sizes(sizes: Array, place: _Places) -> None:
    place.refuse(sizes < 2, sizes, "has n = {}, and needs at least two values")
    place.refuse(sizes != np.floor(sizes), sizes, "has n = {}, which is not a whole number")
    place.refuse(sizes > MAX_GROUP_SIZE, sizes, f"has n = {{}}, above the limit of {MAX_GROUP_SIZE:g}")


def numbers(value: Any, name: str) -> Array:
    if np.ma.is_masked(value):
        raise InputError(f"{name} must not be masked. Remove the masked values first.")
    try:
        array = np.asarray(value)
        doubles = array.astype(float, casting="unsafe" if array.dtype == object else "same_kind", copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be real numbers, in a list or a rectangular array.") from None
    if array.dtype.kind in "iu" and (rounded := array.astype(np.longdouble) != doubles).any():
        raise InputError(f"{name}: a double cannot hold {array[rounded][0]} exactly. Subtract an offset first.")
    return doubles


def _with_one_group_axis(summaries: dict[str, Array]) -> Sequence[Array]:
    """A plain number serves every group, but a list of one is not stretched: that is more likely a slip."""
    shapes = ", ".join(f"{name} has shape {array.shape}" for name, array in summaries.items())
    counts = {array.shape[-1] for array in summaries.values() if array.ndim}
    if len(counts) > 1 or 0 in counts:
        raise InputError(f"The summaries must list the same groups, at least one, on their last axis: {shapes}.")
    try:
        return np.broadcast_arrays(*map(np.atleast_1d, summaries.values()))
    except ValueError:
        raise InputError(f"The summaries' batch axes do not broadcast: {shapes}.") from None


def _named(samples: Any) -> tuple[list[Any] | None, list[Any]]:
    if isinstance(samples, str | os.PathLike):
        raise InputError(f"The samples must be a list of groups. To read {str(samples)!r}, use tables.read_groups.")
    if isinstance(samples, bytes) or not isinstance(samples, Iterable) or getattr(samples, "ndim", 1) == 0:
        raise InputError(f"The samples must be a list of groups of numbers, not {samples!r}.")
    if hasattr(samples, "ngroups"):  # A data frame's groupby.
        samples = dict(iter(samples))
    names = list(samples.keys()) if hasattr(samples, "keys") else None
    groups = list(samples) if names is None else [group for _, group in samples.items()]
    if {"n", "mean"} <= {str(name).lower() for name in names or ()}:
        raise InputError("These seem to be summaries, not samples. Give them as n=, mean=, and variance= or sd=.")
    if not groups:
        raise InputError("There are no samples.")
    return (None, [groups]) if all(map(np.isscalar, groups)) else (names, groups)


def _sample(group: Any, name: str) -> Array:
    values = np.atleast_1d(numbers(group, f"{name}: its values"))
    if values.ndim > 1:
        raise InputError(f"{name} must be a flat list of numbers. Give a batch of data sets as summaries.")
    if (wrong := np.flatnonzero(~np.isfinite(values))).size:
        raise InputError(f"{name} has {values[wrong[0]]} as value {wrong[0] + 1}, which is not finite.")
    return values.copy()


def _summary(sample: Array) -> tuple[Any, Any, Any]:
    """The mean, what its rounding lost, and S. Deviations from a nearby double are exact, whatever the offset."""
    extended = sample.astype(np.longdouble)
    mean = np.clip(np.float64(extended.mean()), sample.min(), sample.max())
    deviations = extended - mean
    rest = deviations.mean()
    return mean, rest, np.sqrt(np.sum((deviations - rest) ** 2))


def _batched(
    sizes: Array, means: Array, rests: Array, roots: Array, mu0: ArrayLike, place: _Places
) -> tuple[Groups, tuple[int, ...]]:
    nulls = numbers(mu0, "mu0")
    if not (held := abs(nulls) <= MAX_MAGNITUDE).all():
        raise InputError(f"mu0 must be finite and at most {MAX_MAGNITUDE:g} in size, not {nulls[~held][0]}.")
    try:
        batch = np.broadcast(sizes[..., 0], nulls).shape
    except ValueError:
        raise InputError(f"mu0 has shape {nulls.shape}, and the batch of data sets {sizes.shape[:-1]}.") from None
    beyond = (np.maximum(roots, abs(means)) > MAX_MAGNITUDE) | (roots < _SMALLEST_SPREAD)
    place.refuse(beyond, means, "has a mean or a spread too near the ends of a double's range. Change the units")
    table = np.empty((5, *batch, sizes.shape[-1]))
    for column, values in zip(table, (sizes, means, rests, roots, nulls[..., None]), strict=True):
        column[...] = values
    narrow = table[3] < abs(table[1:]).max(axis=(0, -1))[..., None] / MAX_SPAN
    place.refuse(narrow, table[3], f"has a spread of {{}}, under {1 / MAX_SPAN:g} of the largest value")
    sizes, means, rests, roots, nulls = table.reshape(5, -1, sizes.shape[-1])
    return scaled(sizes, means, rests, roots, nulls[:, 0]), batch
