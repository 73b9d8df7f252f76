import math

import numpy as np
import pytest

from closedform import InputError, report, verify


def test_a_good_function_passes_and_a_cancelling_one_does_not():
    assert verify.assert_accurate(math.log1p, "log(1 + x)", "x", "x > -1", digits=15, points=300).median_digits > 15.5
    with pytest.raises(AssertionError, match="worst point"):
        verify.assert_accurate(lambda x: math.log(1 + x), "log(1 + x)", "x", "x > -1", points=300)


def test_digits_are_those_of_the_relative_error():
    found = verify.accuracy(lambda x: x * (1 + 1e-7), "x", ["x"], points=50)
    assert (found.worst_digits, found.median_digits) == pytest.approx((7, 7), abs=1e-6)


def test_the_search_closes_in_on_a_narrow_fault():
    found = verify.accuracy(lambda x: x * x - 2, "x**2 - 2", "x", "1 < x < 2")
    assert found.worst_point["x"] == pytest.approx(math.sqrt(2), rel=1e-6)
    assert found.worst_digits < np.nanmin(found.digits[: found.sampled]) - 1


def test_wrong_signs_and_failures_are_counted():
    kl = verify.accuracy(
        lambda a, b: a * math.log(a / b) - a + b, "a*log(a/b) - a + b", where=["a > 0", "b > 0"], points=500
    )
    assert kl.wrong_signs > 0 == kl.non_finite
    ratio = verify.accuracy(
        lambda x: math.gamma(x + 0.5) / math.gamma(x), "gamma(x + 1/2)/gamma(x)", where="x > 1", points=99
    )
    assert ratio.non_finite == (ratio.rows > 171.2).sum() > 0


def test_points_satisfy_the_conditions_and_integers_arrive_as_integers():
    where = ["n integer", "k integer", "0 <= k <= n", "n <= 100", "k + n > 5"]
    found = verify.accuracy(math.comb, "binomial(n, k)", "n, k", where, points=100)
    assert found.worst_digits > 15
    assert ((found.rows[:, 1] <= found.rows[:, 0]) & (found.rows.sum(1) > 5)).all()


def test_no_point_is_never_a_pass():
    with pytest.raises(AssertionError, match="undecided"):
        verify.assert_accurate(math.sqrt, "sqrt(x)", where="x < 0", points=20)


def test_the_plot_has_a_dot_for_each_point_and_argument():
    found = verify.accuracy(lambda x, y: x - y, "x - y", points=40)
    dots = [sum(len(part.get_offsets()) for part in axes.collections) for axes in report.accuracy_figure(found).axes]
    assert dots == [found.points] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3, "x"), "must be a function"),
        ((math.exp, "x + y"), r"take the numbers \(x, y\)"),
        ((math.exp, "x + y", "x"), "uses y"),
        ((math.exp, "x > 1"), "scalar variables"),
        ((math.exp, "x", "x", "2 < x < 1"), "no value for x"),
        ((max, "x + y", None, "x + y = 1"), "equation"),
    ],
)
def test_refusals_name_their_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        verify.accuracy(*arguments, points=10)
