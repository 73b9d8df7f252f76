"""Adaptive Gauss quadrature in log space, for many data sets and integrands at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from closedform.numeric.common_mean.groups import Array

ORDER = 32
NODES, WEIGHTS = legendre.leggauss(ORDER)
WIDEST_GAP = np.diff(NODES).max()
# A panel is split while its last Legendre coefficients exceed this share of the integral. The error of Gauss's rule
# is about their square where the integrand is analytic, and about their size at worst.
LOG_TOLERANCE = np.log(1e-10)

_LAST_COEFFICIENTS = legendre.legvander(NODES, ORDER - 1)[:, -2:] * WEIGHTS[:, None] * ORDER


@dataclass(frozen=True)
class Panels:
    """Intervals about `centre + centre_rest`. Two doubles can place a mode that is narrower than one double's step."""

    row: Array  # The data set that each belongs to.
    centre: Array
    centre_rest: Array
    half_width: Array

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, chosen: Array | slice) -> "Panels":
        return Panels(self.row[chosen], self.centre[chosen], self.centre_rest[chosen], self.half_width[chosen])

    def __add__(self, other: "Panels") -> "Panels":
        return Panels(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def moved(self, offset: Array, half_width: Array) -> "Panels":
        """Panels centred `offset` further on, with nothing lost to rounding."""
        rough, lost = _exact_sum(self.centre, offset)
        return Panels(self.row, *_exact_sum(rough, lost + self.centre_rest), half_width)

    def halves(self) -> "Panels":
        quarter = self.half_width / 2
        return self.moved(-quarter, quarter) + self.moved(quarter, quarter)


def _exact_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """Knuth's two-sum: the rounded sum, and its error."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


# The logarithms of each panel's integral and of its error, with a column for each integrand.
Estimates = tuple[Array, Array]


def gauss(log_values: Array, half_width: Array) -> Estimates:
    """From the integrands' logarithms at the nodes, with axes (panel, integrand, node)."""
    peak = log_values.max(axis=-1)
    values = np.exp(log_values - peak[..., None])
    error = abs(values @ _LAST_COEFFICIENTS).sum(axis=-1) + np.finfo(float).eps
    size = peak + np.log(half_width)[:, None]
    return size + np.log(values @ WEIGHTS), size + np.log(error)


def log_totals(logs: Array, row: Array, rows: int) -> Array:
    """log Σ exp over the panels of each data set."""
    peaks, sums = np.full((rows, logs.shape[1]), -np.inf), np.zeros((rows, logs.shape[1]))
    np.maximum.at(peaks, row, logs)
    np.add.at(sums, row, np.exp(logs - peaks[row]))
    return peaks + np.log(sums)


@dataclass(frozen=True)
class Mesh:
    """Panels on which the integrals have converged."""

    panels: Panels
    log_shares: Array  # Each panel's part of its integral.
    log_integrals: Array  # With axes (data set, integrand).
    errors: Array  # Relative.


def refined(panels: Panels, estimate: Callable[[Panels], Estimates], rows: int) -> Mesh:
    """Every panel is judged anew in each round, because the totals can fall as well as rise."""
    masses, errors = estimate(panels)
    while True:
        totals = log_totals(masses, panels.row, rows)
        rough = (errors - totals[panels.row] > LOG_TOLERANCE).any(axis=1)
        if not rough.any():
            return Mesh(
                panels, masses - totals[panels.row], totals, np.exp(log_totals(errors, panels.row, rows) - totals)
            )
        halves = panels[rough].halves()
        new_masses, new_errors = estimate(halves)
        panels = panels[~rough] + halves
        masses, errors = np.concatenate([masses[~rough], new_masses]), np.concatenate([errors[~rough], new_errors])
