import math

import mpmath
import numpy as np
import pytest

from closedform.papers.agreement import agreeing_digits, measure
from closedform.papers.cross_check import CrossCheck


def measured(*rows):
    return measure(CrossCheck("id", "paper", "what", "route", lambda: rows))


@pytest.mark.parametrize(
    ("computed", "reference", "digits"),
    [
        (1 + 2e-10, 1, 9.6),
        (2e-300, 1e-300, 0),
        (0.0, mpmath.mpf("1e-400"), 0),
        (2e-13, 0, 12.6),
        (-1.0, 1, 0),
        (math.inf, mpmath.inf, 16),
        (-math.inf, mpmath.inf, 0),
        (1e308, mpmath.inf, 0),
        (math.nan, mpmath.nan, 0),
    ],
)
def test_digits(computed, reference, digits):
    assert agreeing_digits(computed, reference) == digits


def test_the_worst_entry_of_the_worst_input_counts():
    agreement = measured(("easy", np.float64(1), 1), ("hard", np.diag([1, 1 + 2e-9]), mpmath.eye(2)))
    assert not agreement
    assert (agreement.digits, agreement.worst_input, agreement.values) == (8.6, "hard", 5)


def test_comparing_nothing_is_no_agreement():
    assert not measured()


def test_a_missing_entry_is_not_overlooked():
    with pytest.raises(ValueError, match="longer"):
        measured(("short", [1], [1, 2]))
