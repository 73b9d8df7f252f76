"""Where Newton's method cannot go: onto a kink, to another integer, or to another place for one part of a mixture.

A move proposes new starts near the best points so far. The search descends from them, and goes on while that helps.
"""

from collections.abc import Iterator

import numpy as np

from closedform.numeric.hellinger.coordinates import Coordinate, Coordinates
from closedform.numeric.hellinger.descent import Objective, Rests, descend, principal
from closedform.numeric.hellinger.histogram import Array
from closedform.numeric.hellinger.scan import Net, SampledNet, best_in_each_row

FOLLOWED = 6  # Rests of each sample from which moves are made: one fewer in each round.
MAX_ROUNDS = 40
PROGRESS = 1e-11  # A smaller gain, relative to the value or 1, is a tie.
LEAPS = (-0.3, -0.01, 0.01, 0.3)  # In the u of an integer, whose neighbours may be too like it to show the way.
REPEATS = (0.25, 1, 4, 16)  # Multiples of the last move, which follow a ridge that an integer lies along.
SOFT = 0.15  # A curvature in u. That in the logarithm of a spread is about 2.
VALLEY_STRIDE = 3.0
REDRAWN = 3, 96  # For each block of a sampled net: the starts, and the draws that each is the best of.

Proposal = tuple[Array, Array]  # For each rest: a start, and the coordinates that may move from it.


def has_moves(coordinates: Coordinates, net: Net) -> bool:
    return isinstance(net, SampledNet) or any(each.integer or len(each.stops) for each in coordinates.each)


def along_valleys(objective: Objective, rests: Rests) -> Rests:
    """The rests, and those reached from further along the best one's valley, if it has one.

    A shape that the data hardly determine, such as Student's degrees of freedom, can have two minima closer in √q than
    any net shows.
    """
    best = rests.take(best_in_each_row(rests.rows, rests.value, 1))
    if not len((best := best.take(best.isolated)).rows):
        return rests
    _, curvatures, directions = principal(*objective.slopes(best.rows, best.u, best.moving)[1:], best.moving)
    soft = np.flatnonzero(curvatures.min(-1) < SOFT)
    stride, best = VALLEY_STRIDE * directions[soft, :, curvatures[soft].argmin(-1)], best.take(np.tile(soft, 2))
    return (
        rests.joined(descend(objective, best.rows, best.u + np.r_[stride, -stride], best.moving))
        if len(soft)
        else rests
    )


def improved(objective: Objective, net: Net, rests: Rests) -> Rests:
    """The best few rests of each sample, after all the moves that help."""
    rests = rests.take(_distinct_best(rests, FOLLOWED))
    active, last = np.arange(len(rests.rows)), np.zeros_like(rests.u)
    kept = np.ones(len(active), bool)
    for turn in range(MAX_ROUNDS):
        now = rests.take(active)
        proposals = [*_local(objective.coordinates, now, last[active]), *_redrawn(objective, net, now, turn)]
        u, moving = (np.concatenate(column) for column in zip(*proposals, strict=True))
        tried = descend(objective, np.tile(now.rows, len(proposals)), u, moving)
        values = np.nan_to_num(tried.value, nan=np.inf).reshape(len(proposals), -1)
        slack = PROGRESS * np.maximum(np.abs(np.nan_to_num(now.value, posinf=1)), 1)
        # In a tie the point on a kink is exact, where the other has only crept up to it.
        pinned = (now.moving.sum(-1) - tried.moving.sum(-1).reshape(values.shape)) * 2 * slack
        best = (values - pinned).argmin(0) * len(active) + np.arange(len(active))
        better = (values - pinned).ravel()[best] < np.nan_to_num(now.value, nan=np.inf) - slack
        rests.isolated[active] &= ~_tied(objective.coordinates, now, tried, np.abs(values - now.value) < slack)
        active, tried = active[better], tried.take(best[better])
        last[active] = tried.u - rests.u[active]
        for column, new in zip(rests, tried, strict=True):
            column[active] = new
        followed = np.isin(active, np.flatnonzero(kept)[_distinct_best(rests.take(kept), max(FOLLOWED - turn, 1))])
        kept[active[~followed]], active = False, active[followed]
        if not len(active):
            break
    rests.converged[active] = False
    return rests.take(kept)


def _distinct_best(rests: Rests, count: int) -> Array:
    order = np.lexsort((rests.value, rests.rows))
    repeated = (np.diff(rests.rows[order]) == 0) & (np.diff(rests.value[order]) < np.sqrt(PROGRESS) / 100)
    distinct = order[np.r_[True, ~repeated]]
    return distinct[best_in_each_row(rests.rows[distinct], rests.value[distinct], count)]


def _tied(coordinates: Coordinates, now: Rests, tried: Rests, as_good: Array) -> Array:
    """Whether another value of an integer does as well."""
    before, after = (coordinates(rests.u)[0][coordinates.integer] for rests in (now, tried))
    return ((after.reshape(len(before), *as_good.shape) != before[:, None]).any(0) & as_good).any(0)


def _local(coordinates: Coordinates, now: Rests, last: Array) -> Iterator[Proposal]:
    t = coordinates(now.u)[0]
    for j, coordinate in enumerate(coordinates.each):
        for u, free in _places(coordinate, t[j], now.u[:, j]):
            start, moving = now.u.copy(), now.moving.copy()
            start[:, j], moving[:, j] = np.clip(u, -coordinates.limit, coordinates.limit), free
            yield start, moving
    for multiple in REPEATS if coordinates.integer.any() and last.any() else ():
        yield np.clip(now.u + multiple * last, -coordinates.limit, coordinates.limit), now.moving


def _places(coordinate: Coordinate, t: Array, u: Array) -> Iterator[tuple[Array, bool]]:
    """Other values of one coordinate, and whether it may move on from each."""
    if coordinate.integer:
        for shift in (-2, -1, 1, 2):
            yield coordinate.inverse(np.clip(t + shift, coordinate.low, coordinate.high)), False
        yield from ((u + leap, False) for leap in LEAPS)
    elif len(stops := coordinate.stops):
        nearest = np.searchsorted((stops[1:] + stops[:-1]) / 2, t)
        for shift in (-1, 0, 1):
            yield coordinate.inverse(stops[np.clip(nearest + shift, 0, len(stops) - 1)]), False
        for shift in range(-2, 3):
            yield from ((u, True) for u in coordinate.beside_stops[np.clip(nearest + shift, 0, len(stops) - 1)].T)


def _redrawn(objective: Objective, net: Net, now: Rests, turn: int) -> Iterator[Proposal]:
    """The same points with one block of coordinates drawn afresh."""
    if not isinstance(net, SampledNet):
        return
    rng, (starts, draws) = np.random.default_rng(turn), REDRAWN
    for block in np.repeat(net.blocks, starts, 0):
        points = np.where(block, rng.choice(net.points, draws), now.u[:, None])
        t = objective.coordinates(points.reshape(-1, len(block)))[0]
        values = np.nan_to_num(objective.values(np.repeat(now.rows, draws), t), nan=np.inf).reshape(-1, draws)
        yield points[np.arange(len(points)), values.argmin(-1)], now.moving | block & ~objective.coordinates.integer
