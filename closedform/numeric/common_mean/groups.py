"""Samples or summaries, checked and brought to one form."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_GROUP_SIZE, MAX_SPAN

Array = NDArray[Any]


@dataclass(frozen=True)
class Groups:
    """Data sets in rows and groups in columns. A mean is `mean + mean_rest`: raw data can fix it beyond one double."""

    n: Array
    mean: Array
    mean_rest: Array
    root_squares: Array  # S, the root of the sum of squares about the mean.
    mu0: Array  # One for each row.

    def __getitem__(self, rows: Any) -> "Groups":
        return Groups(self.n[rows], self.mean[rows], self.mean_rest[rows], self.root_squares[rows], self.mu0[rows])

    def in_units(self, unit: Array) -> "Groups":
        lengths = (values / unit[:, None] for values in (self.mean, self.mean_rest, self.root_squares))
        return Groups(self.n, *lengths, self.mu0 / unit)  # type: ignore[call-arg]

    @property
    def spread(self) -> Array:
        """S/√n: the distance from a group's mean at which its sum of squares doubles."""
        return self.root_squares / np.sqrt(self.n)


def from_summaries(n: Any, mean: Any, variance: Any, sd: Any, mu0: ArrayLike) -> tuple[Groups, tuple[int, ...]]:
    """The groups, and the shape of the batch. Exactly one of `variance` and `sd` is given."""
    name, dispersion = ("variance", variance) if sd is None else ("sd", sd)
    given = {"n": n, "mean": mean, name: dispersion}
    sizes, means, dispersions = _with_one_group_axis({key: _numbers(value, key) for key, value in given.items()})
    place = _Places(None)
    _check_sizes(sizes, place)
    place.refuse(~np.isfinite(means), means, "has mean {}, which is not finite")
    place.refuse(~np.isfinite(dispersions), dispersions, f"has {name} {{}}, which is not finite")
    place.refuse(dispersions <= 0, dispersions, f"has no spread: its {name} is {{}}, and must be positive")
    sds = np.sqrt(dispersions.astype(np.longdouble)) if sd is None else dispersions
    return _batched(sizes, means, np.zeros(1), sds * np.sqrt(sizes.astype(np.longdouble) - 1), mu0, place)


def from_samples(samples: Any, mu0: ArrayLike) -> tuple[Groups, tuple[int, ...]]:
    """One data set: a list of groups, a mapping from names to groups, or the values of a single group."""
    names, groups = _named(samples)
    place = _Places(names)
    values = [_sample(group, place.name((index,))) for index, group in enumerate(groups)]
    sizes = np.array([len(sample) for sample in values], dtype=float)
    _check_sizes(sizes, place)
    means, rests, roots = np.array([_summary(sample) for sample in values]).T
    place.refuse(roots == 0, means, "has no spread: every value is {}")
    return _batched(sizes, means.astype(float), rests.astype(float), roots, mu0, place)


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


def _numbers(value: Any, name: str) -> Array:
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked values: remove them first.")
    try:
        array = np.asarray(value)
        return array.astype(float, casting="unsafe" if array.dtype == object else "same_kind", copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be real numbers, in a list or a rectangular array.") from None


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
    if isinstance(samples, str | bytes) or not isinstance(samples, Iterable) or getattr(samples, "ndim", 1) == 0:
        raise InputError(f"The samples must be a list of groups of numbers, not {samples!r}.")
    names = list(samples.keys()) if hasattr(samples, "keys") else None
    groups = list(samples) if names is None else [group for _, group in samples.items()]  # type: ignore[attr-defined]
    if not groups:
        raise InputError("There are no samples.")
    return (None, [groups]) if all(map(np.isscalar, groups)) else (names, groups)


def _sample(group: Any, name: str) -> Array:
    values = np.atleast_1d(_numbers(group, f"{name}'s values"))
    if values.ndim > 1:
        raise InputError(f"{name} must be a flat list of numbers. Give a batch of data sets as summaries.")
    if (wrong := np.flatnonzero(~np.isfinite(values))).size:
        raise InputError(f"{name} has {values[wrong[0]]} as value {wrong[0] + 1}, which is not finite.")
    return values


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
    nulls = _numbers(mu0, "mu0")
    if not np.isfinite(nulls).all():
        raise InputError(f"mu0 must be finite, not {nulls[~np.isfinite(nulls)][0]}.")
    try:
        *columns, nulls = np.broadcast_arrays(sizes, means, rests, roots, nulls[..., None])
    except ValueError:
        raise InputError(f"mu0 has shape {nulls.shape}, and the batch of data sets {sizes.shape[:-1]}.") from None
    _check_span(columns[1], columns[3], nulls, place)
    rows = (column.astype(float, copy=False).reshape(-1, sizes.shape[-1]) for column in columns)
    return Groups(*rows, nulls[..., 0].reshape(-1)), nulls.shape[:-1]  # type: ignore[call-arg]


def _check_span(means: Array, roots: Array, nulls: Array, place: _Places) -> None:
    limits = np.finfo(float)
    place.refuse(
        (roots > limits.max) | (roots < limits.tiny * MAX_GROUP_SIZE),
        means,
        "has a spread beyond the range of a double",
    )
    largest = np.maximum(np.maximum(abs(means), abs(nulls)), roots).max(axis=-1, keepdims=True)
    place.refuse(
        roots < largest / MAX_SPAN, roots, f"has a spread of {{}}, under {1 / MAX_SPAN:g} of the largest value"
    )
