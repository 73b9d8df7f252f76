import pytest
import sympy as sp

from closedform import InputError, read
from closedform.formula.conditions import read_conditions
from closedform.formula.printing import text


@pytest.mark.parametrize(
    ("where", "relations", "integers"),
    [
        (["0 < p < 1", "b real", ""], ["0 < p", "p < 1"], ""),
        ("a, b > 0; c != 1.", ["a > 0", "b > 0", "c != 1"], ""),
        ("x > 0 and y > 0", ["x > 0", "y > 0"], ""),
        ("x < 0 or x > 1", ["x < 0 or x > 1"], ""),
        ("a and b are positive", ["a > 0", "b > 0"], ""),
        ("n is a non-negative integer", ["n >= 0"], "n"),
        ("a real, n[i] integer", [], "n"),
        ("n odd", ["Mod(n, 2) = 1"], "n"),
        (r"x \in (0,1]", ["x > 0", "x <= 1"], ""),
        ("x in [0, oo)", ["x >= 0"], ""),
        ("x in ]0,1[", ["x > 0", "x < 1"], ""),
        (r"x \in \{1, 2\}", ["x = 1 or x = 2"], ""),
        (r"x \ne 0, \frac{1}{2}", ["x != 0", "x != 1/2"], ""),
        ("n ∈ ℕ₀", ["n >= 0"], "n"),
        (r"m, n \in \mathbb{N}", ["m > 0", "n > 0"], "mn"),
        (r"x \in \mathbb{R}_{\ge 0}", ["x >= 0"], ""),
        (r"n = 0, 1, 2, \dots, x > 0", ["n >= 0", "x > 0"], "n"),
        (r"i = 1, \ldots, k", ["i >= 1", "i <= k"], "i"),
        (r"n \in \{2, 3, \ldots\}", ["n >= 2"], "n"),
        (r"z \neq 0, -1, -2, \dots", ["z > 0 or floor(z) != z"], ""),
        (r"$\left|\sigma_i\right| \le \tfrac12$", ["Abs(sigma[i]) <= 1/2"], ""),
        (r"\gamma > i", ["gamma > i"], ""),
        (sp.And(sp.Symbol("x") > 0.5, sp.true), ["x > 1/2"], ""),
    ],
)
def test_conditions(where, relations, integers):
    conditions = read_conditions(where)
    assert [text(relation) for relation in conditions.relations] == relations
    assert conditions.integers == set(integers)


def test_declarations():
    conditions = read_conditions([r"\phi, B_{21}^N \text{ functions}", r"\bar{x}_i indexed", "z ∈ ℂ", "A matrix"])
    assert conditions.functions == {"phi", "B_21_N"}
    assert (conditions.indexed, conditions.complexes, conditions.matrices) == ({"xbar"}, {"z"}, {"A"})


@pytest.mark.parametrize(
    "where",
    [
        "x",
        "x postive",
        "0 < x, y < 1",
        "n = 1, 3, 5, ...",
        "x in Q",
        "2 integer",
        "c constant",
        ["f function", "f real"],
        ["X ~ Poisson(1)", "X ~ Poisson(2)"],
        [True],
        3,
    ],
)
def test_unclear_conditions_are_refused(where):
    with pytest.raises(InputError):
        read_conditions(where)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("0 < a < x", "x"),
        (["x <= a", "a < -1"], "-x"),
        ("x >= 0", "x"),
        ("x > -1", "Abs(x)"),
        ("x > a", "Abs(x)"),
        ("x > 0 or a > 0", "Abs(x)"),
        ("x[i] > 0", "Abs(x)"),
        ("x complex", "sqrt(x**2)"),
    ],
)
def test_only_what_follows_is_assumed(where, expected):
    assert str(read_conditions(where).assume(read("sqrt(x**2)")).doit()) == expected


def test_entries_and_bound_variables():
    assume = read_conditions(["x[i] > 0", "y[1] > 0", "t > 0", "n integer"]).assume
    assert [assume(read(source)).is_positive for source in ("x[2]", "y[2]")] == [True, None]
    assert assume(read("n")).is_integer
    assert assume(read("Integral(Abs(t), (t, -1, 1))")).doit() == 1


@pytest.mark.parametrize(
    ("where", "formula", "expected"),
    [
        ("x_i > x_1", r"\sum_{i=1}^n x_i", "x[i] > x[1]"),
        ("mu_0 > 0", r"\sum_{i=1}^n (\mu_i - \mu_0)", "mu_0 > 0"),
        (r"\sigma_i > 0", "sigma_i**2", "sigma_i > 0"),
        ("x > e", r"\ln x", "x > exp(1)"),
        ("x > e", "e*x", "x > e"),
        ("e > 0", "x", "e > 0"),
    ],
)
def test_conditions_in_the_formulas_terms(where, formula, expected):
    assert text(read_conditions(where).matching(read(formula, where)).relations[0]) == expected
