"""Minimising without derivatives. Values are only compared, so they can be as precise as the caller likes."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

X = TypeVar("X", bound=Any)
Place = tuple[float, ...]
GOLDEN_STEP = 0.3819660112501051


def golden_section(function: Callable[[X], Any], low: X, best: X, high: X, steps: int) -> tuple[X, X, X]:
    """A narrower bracket around a local minimum, given that `best` is lower than both ends.

    >>> round(golden_section(lambda x: (x - 2) ** 2, 0.0, 1.0, 5.0, 40)[1], 6)
    2.0
    """
    least = function(best)
    for _ in range(steps):
        far = high if high - best > best - low else low
        trial = _plain(best + (far - best) * GOLDEN_STEP)
        if (value := function(trial)) < least:
            low, high = (best, high) if far is high else (low, best)
            best, least = trial, value
        else:
            low, high = (low, trial) if far is high else (trial, high)
    return low, best, high


def _plain(x: X) -> X:
    return x if isinstance(x, float) else x.mid()


def nelder_mead(function: Callable[[Place], Any], start: Sequence[float], step: float, steps: int) -> Place:
    """The lowest place found by the simplex method, which stops early at a negative value.

    >>> [round(x, 4) for x in nelder_mead(lambda p: (p[0] - 1) ** 2 + (p[1] + p[0]) ** 2, (0, 0), 1, 200)]
    [1.0, -1.0]
    """
    corners = [tuple(x + step * (i == axis) for i, x in enumerate(start)) for axis in range(-1, len(start))]
    simplex = [(function(corner), corner) for corner in corners]
    for _ in range(steps):
        simplex.sort(key=lambda vertex: vertex[0])
        if simplex[0][0] < 0 or simplex[0][1] == simplex[-1][1]:
            break
        simplex = _stepped(function, simplex)
    return min(simplex, key=lambda vertex: vertex[0])[1]


def _stepped(function: Callable[[Place], Any], simplex: list[tuple[Any, Place]]) -> list[tuple[Any, Place]]:
    *kept, (highest, worst) = simplex
    centre = tuple(sum(axis) / len(kept) for axis in zip(*(place for _, place in kept), strict=True))

    def towards(origin: Place, target: Place, share: float) -> tuple[Any, Place]:
        place = tuple(a + share * (b - a) for a, b in zip(origin, target, strict=True))
        return function(place), place

    reflected = towards(centre, worst, -1)
    if reflected[0] < kept[0][0]:
        return [*kept, min(reflected, towards(centre, worst, -2), key=lambda vertex: vertex[0])]
    if reflected[0] < kept[-1][0]:
        return [*kept, reflected]
    contracted = towards(centre, worst, -0.5 if reflected[0] < highest else 0.5)
    if contracted[0] < highest:
        return [*kept, contracted]
    return [kept[0], *(towards(kept[0][1], place, 0.5) for _, place in simplex[1:])]
