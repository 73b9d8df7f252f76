"""Doubles from a domain, drawn where floating point fails: at all magnitudes, and near ends, 1 and each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from closedform.formula.conditions import Conditions
from closedform.formula.errors import InputError
from closedform.formula.names import free_names, walk

Array = NDArray[np.float64]

SMALLEST, LARGEST = 1e-20, 1e20  # The magnitudes that are drawn, unless the conditions name others.
LARGEST_INTEGER = 1e9
ORDINARY = (0.1, 10.0)
EXACT_SHARE = 0.2  # Of the draws near landmarks that are exactly 0, 1 or -1.
DRAWS_PER_POINT = 20  # For callers whose conditions join variables, and so reject some rows.
MOST_CORNERS = 16
CLOSEST = 1e-15  # Relative distance from a landmark or from another variable.
# How often a coordinate is of any magnitude, of an ordinary one, uniform, near a landmark, and near an earlier one.
SHARES = (0.5, 0.2, 0.1, 0.1, 0.1)
# How often coordinates are drawn apart, are all ordinary, and pair off as in (a, b, a', b') or (a, a', b, b').
STYLES = (0.65, 0.15, 0.1, 0.1)


@dataclass(frozen=True)
class Span:
    """What the conditions say of one variable alone."""

    low: float = -math.inf
    high: float = math.inf
    integer: bool = False

    def clipped(self, values: Array) -> Array:
        if self.integer:
            return np.clip(np.round(values), np.ceil(self.low), np.floor(self.high)) + 0.0
        return np.clip(values, self.low, self.high)

    def within_sizes(self, values: Array) -> Array:
        sizes = [np.clip(np.abs(values), *self._sizes(sign, ordinary=False)) for sign in (1, -1)]
        signs = np.sign(values) if self.low < 0 < self.high else np.abs(np.sign(values)) * (1 if self.high > 0 else -1)
        return self.clipped(signs * np.where(signs > 0, *sizes))

    def of_any_size(self, rng: np.random.Generator, count: int, ordinary: bool = False) -> Array:
        signs = [sign for sign, end in ((1, self.high), (-1, self.low)) if sign * end > 0] or [0]
        chosen = rng.choice(signs, count)
        sizes = {sign: _log_uniform(rng, *self._sizes(sign, ordinary), count) for sign in (1, -1)}
        return chosen * np.where(chosen > 0, sizes[1], sizes[-1])

    def _sizes(self, sign: int, ordinary: bool) -> tuple[float, float]:
        least, most = sorted((max(sign * self.low, 0), max(sign * self.high, 0)))
        if most == math.inf:
            most = max(LARGEST_INTEGER if self.integer else LARGEST, least * 1e3)
        if least < 1e-300:
            least = 0.5 if self.integer else min(SMALLEST, most * 1e-3) or SMALLEST
        inner = max(least, ORDINARY[0]), min(most, ORDINARY[1])
        return inner if ordinary and inner[0] < inner[1] else (least, max(least, most))

    def uniform(self, rng: np.random.Generator, count: int) -> Array:
        if not math.isfinite(self.high - self.low):
            return self.of_any_size(rng, count, ordinary=True)
        return rng.uniform(self.low, self.high, count)

    def near_landmarks(self, rng: np.random.Generator, count: int) -> Array:
        landmarks = [
            x for x in (self.low, self.high, 1.0, -1.0) if self.low <= x <= self.high and 1e-300 < abs(x) < math.inf
        ]
        near = _near(rng, rng.choice(landmarks, count)) if landmarks else self.of_any_size(rng, count)
        exact = [x for x in (0.0, 1.0, -1.0) if self.low <= x <= self.high]
        return np.where(rng.random(count) < EXACT_SHARE, rng.choice(exact, count), near) if exact else near


def spans_of(names: Sequence[str], conditions: Conditions) -> list[Span]:
    """An entry such as x[2] takes the conditions on x[i]."""
    bases = [name.partition("[")[0] + "[" * ("[" in name) for name in names]
    spans = {base: Span(integer=base.rstrip("[") in conditions.integers) for base in bases}
    for relation in conditions.relations:
        if isinstance(relation, sp.Lt | sp.Le | sp.Gt | sp.Ge):
            strict = isinstance(relation, sp.Lt | sp.Gt)
            for side, other, sign in ((relation.gts, relation.lts, 1), (relation.lts, relation.gts, -1)):
                if (base := _base(side)) in spans and (end := _end(other, sign, strict, spans)) is not None:
                    span = spans[base]
                    spans[base] = (
                        replace(span, low=max(span.low, end)) if sign > 0 else replace(span, high=min(span.high, end))
                    )
    if empty := [base for base, span in spans.items() if span.low > span.high]:
        raise InputError(f"The conditions leave no value for {empty[0].rstrip('[')}.")
    return [spans[base] for base in bases]


def _base(side: sp.Basic) -> str:
    return f"{side.base.name}[" if isinstance(side, sp.Indexed) else side.name if side.is_Symbol else ""


def _end(bound: sp.Basic, sign: int, strict: bool, spans: dict[str, Span]) -> float | None:
    """The last double within a lower (`sign` 1) or upper bound that is a simple constant, or another variable."""
    if other := spans.get(_base(bound)):
        return other.low if sign > 0 else other.high
    parts = list(walk(bound))
    simple = all(part.is_Atom or part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Atom) for part in parts)
    if free_names(bound) or not simple or bound.has(sp.Indexed) or not (value := bound.evalf(30)).is_extended_real:
        return None
    end = float(value)
    outside = math.isfinite(end) and sign * (sp.Rational(end) - (bound if bound.is_Rational else value)) < 0
    return math.nextafter(end, sign * math.inf) if outside or (strict and math.isfinite(end)) else end


def drawn(spans: Sequence[Span], count: int, rng: np.random.Generator) -> Array:
    """`count` rows within the spans. Conditions that join variables are left to the caller."""
    rows, half = np.empty((count if spans else 1, len(spans))), len(spans) // 2
    style, closeness = rng.choice(len(STYLES), count, p=STYLES), _log_uniform(rng, CLOSEST, 1, count)
    for place, span in enumerate(spans):
        values = np.where(style == 1, span.of_any_size(rng, count, True), _mixed(span, rows[:, :place], rng))
        for paired, partner in (
            (style == 2, place - half if place >= half > 0 else -1),
            (style == 3, place % 2 * place - 1),
        ):
            if partner >= 0:
                values = np.where(paired, rows[:, partner] * (1 + closeness * rng.normal(size=count)), values)
        inside = (span.low <= values) & (values <= span.high)
        rows[:, place] = span.clipped(np.where(inside, values, span.of_any_size(rng, count)))
    return rows


def _mixed(span: Span, earlier: Array, rng: np.random.Generator) -> Array:
    count, others = earlier.shape
    options = [span.of_any_size(rng, count), span.of_any_size(rng, count, True), span.uniform(rng, count)]
    options.append(span.near_landmarks(rng, count))
    options.append(_near(rng, earlier[np.arange(count), rng.integers(others, size=count)]) if others else options[0])
    return np.choose(rng.choice(len(SHARES), count, p=SHARES), options)


def corners(spans: Sequence[Span]) -> Array:
    """A few points with every coordinate at an end of the sizes that are drawn."""
    ends = [np.unique(span.within_sizes(np.array([-math.inf, math.inf, -1e-300, 1e-300]))) for span in spans]
    return np.array(list(islice(product(*ends), MOST_CORNERS)))


def nudged(spans: Sequence[Span], rows: Array, rng: np.random.Generator) -> Array:
    """The rows with some coordinates moved: by their last digits, or by orders of magnitude."""
    steps = _log_uniform(rng, CLOSEST, 1, rows.shape) ** rng.choice([1, 0.1], rows.shape) * rng.normal(0, 3, rows.shape)
    moved = np.where(rng.random(rows.shape) < 1 / 2, rows * np.exp(steps), rows)
    return np.stack([span.within_sizes(column) for column, span in zip(moved.T, spans, strict=True)], -1)


def _log_uniform(rng: np.random.Generator, low: float, high: float, count: Any) -> Array:
    return np.exp(rng.uniform(math.log(low), math.log(high), count))


def _near(rng: np.random.Generator, centres: Array) -> Array:
    return centres * (1 + rng.choice([-1, 1], len(centres)) * _log_uniform(rng, CLOSEST, 1, len(centres)))
