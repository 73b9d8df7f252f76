"""Values against known ones. The closed forms are evaluated by mpmath, which shares no numerical code with them."""

import json
import pickle
import random
from pathlib import Path

import mpmath
import pytest

from closedform import read
from closedform.formula.functions import FUNCTIONS
from closedform.verify import reference
from closedform.verify.plain_mpmath import plain_mpmath

DATA = Path(__file__).parents[1] / "data"
INTEGRALS = [json.loads(line) for line in (DATA / "integrals.jsonl").read_text().splitlines()]
KNOWN = [line.split(" ;; ") for line in (DATA / "known_values.txt").read_text().splitlines()[1:]]
NO_VALUE = {"oo": 1, "-oo": -1, "divergent": 0}


def assert_value(found, truth, digits):
    assert found.status in ("certified", "estimated"), found
    assert found.digits == digits, found
    with mpmath.workdps(digits + 30):
        assert abs(found.value - mpmath.mpmathify(truth)) <= abs(found.value) * mpmath.mpf(10) ** -digits


def independent(formula, digits):
    """A few known values are other sums or integrals, too hard for mpmath."""
    if any(word in formula for word in ("Sum", "Integral", "Derivative")):
        return reference(formula, digits + 10).value
    return plain_mpmath(formula, digits + 120)


@pytest.mark.parametrize("case", INTEGRALS, ids=lambda case: case["id"])
def test_hard_integrals_and_sums(case):
    found = reference(
        f"{case['kind'].title()}({case['f']}, ({case['var']}, {case['lo']}, {case['hi']}))", 49, seconds=120
    )
    if case["value"] == "divergent":
        assert (found.status, found.value) == ("divergent", None)
    else:
        assert_value(found, case["value"], 49)


@pytest.mark.parametrize("case", KNOWN, ids=lambda case: case[0][:70])
def test_known_values(case):
    formula, answer, digits = *case[:2], int(case[2]) if case[2:] else 30
    found = reference(formula, digits, seconds=120)
    if answer in NO_VALUE:
        assert (found.status, found.infinity, found.value) == ("divergent", NO_VALUE[answer], None)
    elif answer == "none":
        assert found.value is None
        assert found.reason
    elif answer == "0" and found.status == "undecided":
        assert found.error < 1e-100
    else:
        assert_value(found, independent(answer, digits), digits)


SHAPES = {  # In u, with the lower limit and the integral.
    "exp(-u**2)": ("-oo", "sqrt(pi)"),
    "1/(1 + u**2)": ("-oo", "pi"),
    "1/cosh(u)": ("-oo", "pi"),
    "exp(-Abs(u))/sqrt(Abs(u))": ("-oo", "2*sqrt(pi)"),
    "exp(-u - exp(-u))": ("-oo", "1"),
    "sin(u)/u": ("-oo", "pi"),
    "u**(a - 1)*exp(-u)": ("c", "gamma(a)"),
    "u**(a - 1)*(1 + u)**(-a - 1/3)": ("c", "beta(a, 1/3)"),
    "uppergamma(1/2, u**2)": ("-oo", "2"),
    "u**(a - 1)*uppergamma(1, u)": ("c", "gamma(a)"),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
def test_shifting_and_rescaling_change_nothing(shape, seed):
    rng = random.Random(f"{shape} {seed}")
    at = {
        "c": f"{rng.randint(-999, 999)}e{rng.randint(-6, 6)}",
        "s": f"{rng.randint(1, 99)}e{rng.randint(-9, 6)}",
        "a": f"{rng.randint(1, 99)}e{rng.randint(-3, 3)}",
    }
    low, value = SHAPES[shape]
    body = shape.replace("upper", "UPPER").replace("u", "((x - c)/s)").replace("UPPER", "upper")
    assert_value(reference(f"Integral({body}/s, (x, {low}, oo))", 25, at), plain_mpmath(value, 50, at), 25)


def rule_cases():
    for function in FUNCTIONS:
        rules = [(function.large, "1000/7"), (function.reflection, "-1000/7"), (function.waves, "1000/7")]
        rules += [(rule, f"{point} + {'-1' if point > 0 else '1'}/10**4") for point, rule in function.near.items()]
        rules += [(function.definition, "2/7")] * bool(function.mpmath or function.ball)
        yield from ((function, rule, z) for rule, z in rules if rule)


def call_of(function, z):
    at = {name: {"n": 2, "k": 3, "y": "1/9"}.get(name, f"{4 + i}/3") for i, name in enumerate(function.parameters)}
    return function.signature, at | {"z": z}


@pytest.mark.parametrize(
    "function", [each for each in FUNCTIONS if each.ball or each.mpmath], ids=lambda each: each.signature
)
@pytest.mark.parametrize("z", ["2/7", "-9/7"])
def test_every_function_agrees_with_mpmath(function, z):
    call, at = call_of(function, z)
    found = reference(call, 25, at)
    if found.value is None and z.startswith("-"):
        assert function.name in ("erfinv", "erfcinv")
    else:
        assert abs(found.value - plain_mpmath(call, 50, at)) <= abs(found.value) * 1e-24


@pytest.mark.parametrize(
    "function", [each for each in FUNCTIONS if each.head.__module__.startswith("closedform")], ids=repr
)
def test_our_own_classes_pickle_and_state_the_right_derivative(function):
    assert pickle.loads(pickle.dumps(function.head)) is function.head
    if "fdiff" in vars(function.head):
        stated = read(function.signature).fdiff(function.main + 1)
        step = f"Subs({function.signature}, z, z + 10**-20) - Subs({function.signature}, z, z - 10**-20)"
        at = call_of(function, "2/7")[1]
        assert_value(reference(stated, 25, at), reference(f"({step})*10**20/2", 40, at).value, 25)


@pytest.mark.parametrize(("function", "rule", "z"), list(rule_cases()), ids=lambda part: str(part)[:24])
def test_every_rule_of_the_table_holds(function, rule, z):
    """A remainder's two extremes must lie on either side of the function."""
    call, at = call_of(function, z)
    value = reference(call, 40, at).value
    low, high = (
        reference(rule.replace("bounded(", f"({sign})*Abs(").replace("disk(", f"({sign})*Abs("), 40, at).value
        for sign in (-1, 1)
    )
    with mpmath.workdps(60):
        assert abs(value - (low + high) / 2) <= abs(high - low) / 2 + abs(value) * 1e-35


def test_quantiles_invert_mpmaths_distribution_functions():
    with mpmath.workdps(50):
        t, chi = (reference(f"{name}_quantile(1/1000, 7)", 40).value for name in ("t", "chi2"))
        assert mpmath.almosteq(mpmath.betainc(3.5, 0.5, 0, 7 / (7 + t**2), regularized=True) * 500, 1, 1e-37)
        assert mpmath.almosteq(mpmath.gammainc(3.5, 0, chi / 2, regularized=True) * 1000, 1, 1e-37)
        assert mpmath.almosteq(mpmath.ncdf(reference("normal_quantile(10**-200)", 45).value) * 10**200, 1, 1e-37)


def test_sympy_input_and_latex():
    assert_value(reference(read("Integral(exp(-a*x), (x, 0, oo))"), 30, {"a": "1/3"}), 3, 30)
    assert_value(reference(r"\sum_{i=1}^n \lambda x_i^2", 30, {"n": 3, "λ": 2, "x": [1, 2, 3]}), 28, 30)
