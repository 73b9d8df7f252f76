"""What `reference` promises besides the value: statuses, digits, limits, and no side effects."""

import multiprocessing
import re
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest

from closedform import InputError
from closedform.formula import worker
from closedform.verify import reference


@pytest.mark.parametrize(
    ("formula", "status"),
    [
        ("Integral(log(x)/(1 + x), (x, 0, 1))", "certified"),
        ("Sum(1/factorial(k), (k, 0, oo))", "certified"),
        ("Integral(sin(x)/x, (x, 0, oo))", "estimated"),
        ("Sum(1/k**2, (k, 1, oo))", "estimated"),
        ("Subs(Derivative(zeta(s), s), s, 2)", "estimated"),
    ],
)
def test_only_a_rigorous_enclosure_is_certified(formula, status):
    assert reference(formula, 20).status == status


@pytest.mark.parametrize(
    "formula",
    [
        "sin(pi)",
        "log(6) - log(2) - log(3)",
        "gamma(1/2)**2 - pi",
        "4*atan(1/5) - atan(1/239) - pi/4",
        "Integral(x**3*exp(-x**2), (x, -oo, oo))",
        "Integral(cos(x), (x, 0, pi))",
        "Sum((-1)**k*binomial(40, k), (k, 0, 40))",
    ],
)
def test_exact_zeros(formula):
    found = reference(formula)
    assert (found.value, found.digits) == (0, 50)


@pytest.mark.parametrize("formula", ["erf(2000) - 1", "log(1 + exp(-10**7))", "tanh(10**7) - 1"])
def test_a_value_too_small_to_reach_is_not_called_zero(formula):
    assert reference(formula, seconds=1).value is None


def test_cancellation_is_beaten():
    assert reference("(1 + 10**-2000)**3*exp(1) - exp(1)", 5).decimal == "8.1548e-2000"
    assert reference("Integral(exp(-x**2)*cos(30*x), (x, -oo, oo))", 8).decimal == mpmath.nstr(
        mpmath.sqrt(mpmath.pi) * mpmath.exp(-225), 8
    )


def test_divergence_names_the_place():
    assert "x = 1.414213562" in reference("Integral(1/(x**2 - 2), (x, 0, 3))").reason


def test_waves_that_cancel_at_the_integers_are_not_called_divergent():
    assert reference("Sum(sin(pi*sqrt(k**2 + 1)), (k, 1, oo))", 15).status != "divergent"
    assert reference("Sum(1/k, (k, 1, oo))").reason == "the sum diverges at k = oo"


def test_only_trusted_digits_are_printed():
    found = reference("Sum(sin(k**2)/k**4, (k, 1, oo))")
    assert 8 < found.digits < 20
    assert found.reason
    assert len(re.sub(r"^0\.", "", found.decimal)) == found.digits
    assert abs(found.value - sum(mpmath.sin(k * k) / k**4 for k in range(1, 10**4))) < 1e-12


def test_a_time_limit_keeps_what_there_is():
    found = reference("Integral(1/(1 - x*y*z), (x, 0, 1), (y, 0, 1), (z, 0, 1))", 200, seconds=3)
    assert 0 < found.digits < 200
    with mpmath.workdps(200):
        assert abs(found.value / mpmath.zeta(3) - 1) < mpmath.mpf(10) ** -found.digits


def test_many_digits():
    with mpmath.workdps(5010):
        assert abs(reference("4*atan(1)", 5000).value - mpmath.pi) < mpmath.mpf(10) ** -5000


def test_numbers_too_large():
    assert "too large" in reference("9**9**9**9").reason
    assert reference("9**9**9", 6).decimal == "4.28125e+369693099"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"formula": "pi", "digits": 10**9}, "from 1 to 100,000"),
        ({"formula": "pi", "digits": 2.5}, "whole number"),
        ({"formula": "x + y", "at": {"x": 1}}, "No value is given for y"),
        ({"formula": "x", "at": {"pi": 3, "x": 1}}, "not a variable"),
        ({"formula": "x", "at": {"x": -1}, "where": "x > 0"}, "break the condition x > 0"),
        ({"formula": "1 < 2"}, "statement"),
        ({"formula": "Integral(x, x)"}, "both of its limits"),
        ({"formula": "1", "seconds": 0}, "time limit"),
        ({"formula": "1", "method": "quad"}, "method"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        reference(**arguments)


@pytest.mark.parametrize("tenth", [0.1, np.float64(0.1), Fraction(0.1), mpmath.mpf(0.1)])
def test_a_float_is_that_very_double(tenth):
    assert reference("10*x", 20, {"x": tenth}).decimal == "1.0000000000000000555"


def test_the_mpmath_route_is_trusted_only_as_far_as_it_is_right():
    assert reference("Integral(exp(-x), (x, 0, 1))", 30, method="mpmath").digits == 30
    assert reference("Integral(x**(-9/10), (x, 0, 1))", 30, method="mpmath").digits < 10
    assert reference("Integral(exp(-(x - 1000)**2), (x, -oo, oo))", 30, method="mpmath").value is None


def test_threads_get_their_own_digits_and_leave_precision_alone():
    before = mpmath.mp.prec, flint.ctx.prec
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda n: reference("Integral(4/(1 + x**2), (x, 0, 1))", n), range(10, 130, 10)))
    assert (mpmath.mp.prec, flint.ctx.prec) == before
    with mpmath.workdps(150):
        assert [each.decimal for each in found] == [
            mpmath.nstr(mpmath.pi, n, strip_zeros=False) for n in range(10, 130, 10)
        ]


def test_a_daemon_process_can_ask():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(reference, ("1/4", 3)).decimal == "0.250"


def test_a_worker_stuck_in_c_is_ended_and_replaced():
    with pytest.raises(worker.OutOfTime):
        worker.isolated(sum, range(10**12), seconds=0.1)
    with pytest.raises(worker.WorkerLost):
        worker.isolated(bytearray, 2**46, seconds=5)
    assert reference("1/2", 1).decimal == "0.5"
