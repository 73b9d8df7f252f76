"""A value that a try cannot vouch for is a nan whose spare bits say why. The next try replaces it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

DOUBTFUL = 0x7FF8_0000_D0B7_0000  # An argument that happens to have these bits only makes for a slower nan.
PERHAPS_OUTSIDE = DOUBTFUL | 1  # Rounding leaves it open whether the point is in the domain.


def marked(values: NDArray[Any]) -> NDArray[np.bool_]:
    return values.view(np.int64) | 1 == PERHAPS_OUTSIDE
