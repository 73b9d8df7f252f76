"""Trees as written, objects that are not text, errors, limits, and text that must never run."""

import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

from closedform import InputError, read
from closedform.formula import functions
from closedform.formula.conditions import read_conditions
from closedform.formula.inert import MATRIX_OPERATIONS, Entries, Expectation
from closedform.formula.limits import MAX_FORMULA_CHARACTERS, MAX_NESTING
from closedform.formula.names import bound_names, free_names
from closedform.formula.printing import latex, text

a, b, x, X, A, B = sp.symbols("a b x X A B")


@pytest.mark.parametrize(
    "source",
    [
        "erfc(-x)",
        "loggamma(1000000)",
        "x - x",
        "x/x",
        "sqrt(x**2)",
        "1/0",
        "9**(9**(9**9))",
        "Max(1, 2)",
        "1 < 2",
        "B*A",
    ],
)
def test_nothing_is_evaluated(source):
    assert text(read(source)) == source


def test_huge_powers_stay_standing_inside_binders():
    source = "Subs(9**99999999999*x, x, 1) + Sum(Max(8**(8**(8**8)), 9**(9**(9**9)))*k, (k, 1, 2))"
    reading = read(source)
    assert text(reading) == source
    assert reading == read(source)
    assert (free_names(reading), bound_names(reading)) == (set(), {"x", "k"})
    assert "99999999999" in latex(reading)


@pytest.mark.parametrize("function", functions.FUNCTIONS, ids=lambda function: function.signature)
def test_every_function_of_the_table_reads_and_prints(function):
    args = sp.symbols("a b x y")[: len(function.parameters)]
    for name in (function.name, *function.aliases):
        reading = read(f"{name}({', '.join(map(str, args))})")
        assert (reading.func, reading.args) == (function.head, args)
    assert read(text(reading)) == reading
    assert read(f"${latex(reading)}$") == (read("polygamma(1, a)") if function.name == "trigamma" else reading)


def test_one_variable_in_every_spelling():
    where = [r"\lambda > 0", "λ < 2", "lambda != 1"]
    readings = [read(source) for source in ("lambda", "λ", r"\lambda", "𝜆")]
    assert {*readings, *(relation.lhs for relation in read_conditions(where).relations)} == {sp.Symbol("lambda")}


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (3, 3),
        (np.int64(-3), -3),
        (Fraction(1, 3), sp.Rational(1, 3)),
        (0.1, sp.Rational(1, 10)),
        (np.float64(-2.5e-300), sp.Rational(-25, 10**301)),
        (Decimal("1.10"), sp.Rational(11, 10)),
        (float("-inf"), -sp.oo),
        (1 + 0.5j, 1 + sp.I / 2),
        (sp.Float(0.1 + 0.2), sp.Rational(30000000000000004, 10**17)),
        (sp.Float("0.1", 40), sp.Rational(1, 10)),
        (x**0.5, sp.sqrt(x)),
    ],
)
def test_numbers_are_exact(number, expected):
    assert read(number) == expected
    assert not read(number).has(sp.Float)


def test_sympy_objects_pass_through():
    expr = sp.erfc(-sp.Symbol("x", positive=True), evaluate=False)
    assert read(expr) is expr


@pytest.mark.parametrize("formula", [None, True, [1], b"x", float("nan"), "", "  ", len])
def test_other_objects_are_refused(formula):
    with pytest.raises(InputError):
        read(formula)


@pytest.mark.parametrize(
    "source",
    ["Matrix([[a, b], [x, 1]])*transpose(A)*inverse(B)", r"\begin{pmatrix}a&b\\x&1\end{pmatrix} A^T B^{-1}"],
)
def test_matrices_keep_their_order(source):
    matrix, transpose, inverse = (MATRIX_OPERATIONS[name] for name in ("matrix", "transpose", "inverse"))
    assert read(source, "A, B matrix").args == (matrix((a, b), (x, 1)), transpose(A), inverse(B))


def test_matrix_operations():
    assert text(read(r"|AB| = \det B \det A", "A, B matrix")) == "det(A*B) = det(B)*det(A)"
    assert text(read("tr(A.T @ A**-2)", "A matrix")) == "trace(transpose(A)*inverse(A)**2)"
    assert text(read("A**-1*B")) == "(1/A)*B"
    assert read("Matrix(a, (a, 1, 3))") == Entries(a, (a, 1, 3))


@pytest.mark.parametrize(
    "source", ["E(X**2)", "E[X^2]", r"\mathbb{E}\left[X^2\right]", "Expectation(X**2, (X, Gamma(a, b)))"]
)
@pytest.mark.parametrize("law", ["X ~ Gamma(a, b)", r"X \sim \mathrm{Gamma}(a, b)"])
def test_expectations(source, law):
    assert read(source, law) == Expectation(X**2, (X, sp.Function("Gamma")(a, b)))


def test_moments_of_dependent_variables():
    where = ["L ~ Gamma(a, rate=2)", "X ~ Poisson(L)"]
    laws = "(X, Poisson(L)), (L, Gamma(a, rate=2))"
    assert text(read("Var(X)", where)) == f"Expectation((X - Expectation(X, {laws}))**2, {laws})"
    assert text(read("P(X > 1)", where)) == f"Expectation(Piecewise((1, X > 1), (0, True)), {laws})"
    with pytest.raises(InputError, match="circle"):
        read("E(X)", ["X ~ Poisson(L)", "L ~ Poisson(X)"])


@pytest.mark.parametrize(
    ("source", "culprit"), [("1 + foo(x)", "f"), ("μ² + σ² ? 1", "?"), (r"α + \frac{1}{2} § x", "§")]
)
def test_an_error_points_at_its_place(source, culprit):
    with pytest.raises(InputError) as caught:
        read(source)
    cause, excerpt, caret = str(caught.value).splitlines()
    assert excerpt[caret.index("^")] == culprit
    assert f"character {source.index(culprit) + 1})" in cause


@pytest.mark.parametrize(
    "source",
    [
        "x" + "+x" * MAX_FORMULA_CHARACTERS,
        "(" * 5000 + "x" + ")" * 5000,
        "-" * 5000 + "x",
        "x" + "**x" * 5000,
        "x" + ".T" * 5000,
        "{" * 5000 + "x" + "}" * 5000,
        r"\sin" * 3000 + " x",
        r"\sqrt" * 3000 + " x",
        "Var(X + " * 25 + "X" + ")" * 25,
        r"\left[" * 25 + "x" + r"+x\right]_{x=0}^1" * 25,
        r"\sum_{i,j=1}^{" * 25 + "n" + "}x" * 25,
    ],
    ids=lambda source: source[:8],
)
def test_limits(source):
    with pytest.raises(InputError, match=r"limit is|nested|more than"):
        read(source, "X ~ Poisson(1)")


def test_nesting_up_to_the_limit_is_read():
    depth = MAX_NESTING - 2
    assert read("(" * depth + "x" + ")" * depth) == read(r"\left(" * depth + "x" + r"\right)" * depth) == x


@pytest.mark.parametrize(
    "template",
    [
        "open({!r}, 'w')",
        "__import__('pathlib').Path({!r}).touch()",
        "Symbol(open({!r}, 'w'))",
        "sin(\"open({!r}, 'w')\")",
    ],
)
def test_text_never_runs(template, tmp_path):
    source = template.format(str(tmp_path / "ran"))
    for attempt in (read, read_conditions, lambda s: read(f"${s}$"), lambda s: read_conditions(f"X ~ {s}")):
        with pytest.raises(InputError):
            attempt(source)
    assert not list(tmp_path.iterdir())


def test_printers_keep_odd_names_apart_and_inert():
    assert text(sp.Add(x, sp.Dummy("x"), evaluate=False)) == "x + x_1"
    assert latex(sp.Symbol(r"}\input{a")) == r"\mathit{??input?a}"
    assert text(sp.Integer(10) ** 5000) == "1" + "0" * 5000


FRAGMENTS = {
    "latex": r"x d e i f J 0 1 . , + - / ^ _ ! ' | = ( ) [ ] { } & \\ $ \, \quad \frac \sqrt \sum \int \lim \to \left("
    r" \right) \left. \right| \sin \Gamma \bar \mathrm \text \over \partial \begin{cases} \end{cases} dx _{i=1}^n √ ²",
    "plain": "x n e xy x_i 0 1 2.5 + - * / ** ! ' | & = < != ( ) [ ] , .T or True oo sin( Sum( Limit( Subs( Piecewise("
    " hyper( Matrix( Expectation( Derivative( Var( (x,0,1) '+' √ ² ₁ λ",
    "where": r"x a, , real integer positive function in ~ = != < 0 1 ... ( ) [ ] \{ \} R \in Gamma(a,b) and e $ _i",
}


@pytest.mark.parametrize("grammar", FRAGMENTS)
def test_any_text_gives_a_reading_or_an_input_error(grammar):
    rng, outcomes = random.Random(grammar), set()
    for _ in range(6000):
        source = rng.choice(["", " "]).join(rng.choices(FRAGMENTS[grammar].split(), k=rng.randint(1, 7)))
        try:
            readings = read_conditions(source).relations if grammar == "where" else [read(source, "X ~ Poisson(1)")]
        except InputError:
            outcomes.add("refused")
        else:
            assert all(text(reading) and latex(reading) for reading in readings)
            outcomes.add("read")
    assert outcomes == {"read", "refused"}
