"""Ordinary and hard inputs for the Hellinger cross-checks."""

from closedform.papers.cross_checks import hellinger_references as exact
from closedform.papers.cross_checks.hellinger_references import Problem, Vector

TWO_EMPTY = (0, 1, 3, 5, 4, 4, 0, 3)
TWO_MINIMA = (9, 2, 1, 0, 0, 0, 5, 3)
FULL = (29, 35, 43, 45, 40, 33, 23, 52)
CLOSE = (88, 371, 745, 962, 990, 768, 530, 546)

# Fits with an interior minimum, and so with derivatives.
INTERIOR = {
    "Poisson, no empty cell": Problem(FULL, exact.poisson, 0.5),
    "Poisson, two empty cells": Problem(TWO_EMPTY, exact.poisson, 0.5),
    "Poisson, two minima": Problem(TWO_MINIMA, exact.poisson, 0.5),
    "Poisson, close to the model": Problem(CLOSE, exact.poisson, 1.0),
    "geometric from 0, three empty cells": Problem(TWO_MINIMA, exact.geometric_from_0, 0.5),
    "negative binomial, an empty cell": Problem((6, 7, 5, 0, 4, 2, 1, 5), exact.negative_binomial, 0.5, (1.2, 0.3)),
}
UNREACHABLE = {"geometric from 1, a count that it rules out": Problem(FULL, exact.geometric_from_1, 0.5)}
EXTREME = {
    "Poisson, minimum at the boundary": Problem((12, 0, 0, 1, 2, 2, 1, 2), exact.poisson, 1.0),
    "Poisson, a shallow minimum far out": Problem((1, 0, 0, 0, 0, 0, 0, 19), exact.poisson, 1.0),
    "Poisson, a heavy penalty": Problem(TWO_MINIMA, exact.poisson, 10.0),
}
ON_THE_MODEL = {
    "Poisson(4.25)": Problem(tuple(exact.poisson(exact.mp.mpf(4.25))), exact.poisson, 0.5),
    "Poisson(1/8), a tail of 1e-10": Problem(tuple(exact.poisson(exact.mp.mpf(0.125))), exact.poisson, 1.0),
    "negative binomial": Problem(
        tuple(exact.negative_binomial(exact.mp.mpf(2.5), exact.mp.mpf(0.375))),
        exact.negative_binomial,
        0.5,
        (2.5, 0.375),
    ),
}
RIVALS = {
    "no empty cell, and an unreachable one": (INTERIOR["Poisson, no empty cell"], *UNREACHABLE.values()),
    "three empty cells, two minima": (INTERIOR["Poisson, two minima"], INTERIOR["geometric from 0, three empty cells"]),
}

# Pairs of probability vectors.
POSITIVE: dict[str, tuple[Vector, Vector]] = {
    "ordinary": ((0.2, 0.3, 0.5), (0.25, 0.125, 0.625)),
    "within 1e-9": ((0.25 + 2**-30, 0.75 - 2**-30), (0.25, 0.75)),
    "a cell of 1e-12": ((0.5, 0.25, 0.25), (2**-40, 0.5, 0.5 - 2**-40)),
}
WITH_EMPTY = POSITIVE | {"empty cells": ((0, 0.25, 0, 0.75), (0.125, 0.375, 0.25, 0.25))}
WITH_UNREACHABLE = WITH_EMPTY | {"zeros in both": ((0.5, 0.5, 0, 0), (0.75, 0, 0.25, 0))}
