import json
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sympy as sp

from closedform import InputError, verify

DATA = Path(__file__).parents[1] / "data"
SHARED = [json.loads(line) for line in (DATA / "claims.jsonl").read_text().splitlines()]
SLOW = {"base-two-logistic", "euler-sum", "kumaraswamy-entropy"}  # The benchmark runs these.


def lines(name):
    return [line for line in (DATA / name).read_text().splitlines() if line and not line.startswith("#")]


def quick(line):
    claim, where, definitions = [*line.split(" | "), "", ""][:3]
    parts = ([part for part in text.split("; ") if part] for text in (where, definitions))
    return verify.check(claim, *parts, prove=False, suggest=False)


@pytest.mark.parametrize("case", [case for case in SHARED if case["id"] not in SLOW], ids=lambda case: case["id"])
def test_known_traps(case):
    verdict = verify.check(case["claim"], case["where"], prove=False, suggest=False)
    assert verdict.status == ("verified" if case["truth"] else "refuted")


@pytest.mark.parametrize("line", lines("awkward_claims.txt"))
def test_awkward_claims(line):
    expected, claim = line.split(" ", 1)
    if expected == "error":
        with pytest.raises(InputError):
            quick(claim)
    else:
        assert quick(claim).status == {"true": "verified", "false": "refuted", "open": "undecided"}[expected]


@pytest.mark.parametrize("line", [line for line in lines("handbook_formulas.txt") if " = " in line][7::20])
def test_handbook_formulas_hold_and_fail_when_slightly_changed(line):
    claim, bar, where = line.partition(" | ")
    assert quick(line).status == "verified"
    assert quick(f"{claim} + 10**-25{bar}{where}").status == "refuted"


def test_a_counterexample_is_simple_exact_and_gives_both_sides():
    verdict = verify.check("atan(x) + atan(y) = atan((x + y)/(1 - x*y))", ["x > 0", "y > 0"])
    x, y = verdict.counterexample["x"], verdict.counterexample["y"]
    assert x * y > 1 and max(x.p, x.q, y.p, y.q) <= 5
    assert float(verdict.left) == pytest.approx(math.atan(x) + math.atan(y))
    assert float(verdict.left) - float(verdict.right) == pytest.approx(math.pi)
    assert not verdict


def test_the_sides_are_shown_until_they_differ():
    verdict = verify.check("exp(pi*sqrt(163)) = 262537412640768744")
    assert verdict.left.startswith("262537412640768743.99999999999925")
    assert verdict.counterexample == {}


def test_constants_are_pushed_to_hundreds_of_digits():
    assert verify.check("4*atan(1/5) - atan(1/239) = pi/4").digits > 1000
    assert verify.check("Sum(1/2**k/k, (k, 1, oo)) = log(2)").digits > 300


def test_an_isolated_undefined_point_is_reported():
    verdict = verify.check("(x**2 - 1)/(x - 1) = x + 1")
    assert verdict.holds and verdict.undefined == ({"x": 1},)


def test_a_chain_names_its_first_failing_step():
    verdict = verify.check("(x + 1)**2 = x**2 + 2*x + 1 = x*(x + 2) = 0")
    assert (verdict.status, verdict.step) == ("refuted", 2)


def test_a_matrix_claim_names_the_entry():
    verdict = verify.check("Matrix([[1, a], [0, 1]])**2 = Matrix([[1, a**2], [0, 1]])")
    assert "entry (1, 2)" in verdict.reason


@pytest.mark.parametrize(
    ("claim", "where", "status"),
    [
        ("(x + y)**2 = x**2 + 2*x*y + y**2", [], "proved"),
        ("cosh(x)**2 - sinh(x)**2 = 1", [], "proved"),
        ("Sum(2*k - 1, (k, 1, n)) = n**2", [], "proved"),
        ("x**2 + 1 > 0", [], "proved"),
        ("exp(x) > x**2", ["0 <= x <= 3"], "proved"),
        ("exp(pi) > pi**exp(1)", [], "proved"),
        ("n**2 < 2**n", ["n integer", "5 <= n <= 60"], "proved"),
        ("zeta(x, 1/2) = (2**x - 1)*zeta(x)", ["x > 1"], "verified"),
        ("Sum(2*x[i], (i, 1, n)) = 2*Sum(x[i], (i, 1, n))", [], "verified"),
    ],
)
def test_proved_needs_a_proof(claim, where, status):
    assert verify.check(claim, where).status == status


@pytest.mark.parametrize(
    ("claim", "where", "words"),
    [
        ("Integral(exp(-a*x**2), (x, -oo, oo)) = 1/sqrt(a)", ["a > 0"], "multiply by sqrt(pi)"),
        ("digamma(2*x) = (digamma(x) + digamma(x + 1/2))/2", ["x > 0"], "add log(2)"),
        ("cos(x + y) = cos(x)*cos(y) + sin(x)*sin(y)", [], "change the sign of the term sin(x)*sin(y)"),
        ("Min(x, y) = (x + y)/2 + sqrt((x - y)**2)/2", [], "the other root"),
        ("Derivative(x**n, x) = n*x**n", ["x > 0"], "x**(n - 1)"),
        ("Sum(x**k, (k, 1, n)) = (x**(n + 1) - 1)/(x - 1)", ["x > 1"], "subtract 1"),
        ("Sum(binomial(n, k)*x**k, (k, 0, n - 1)) = (1 + x)**n", ["n >= 1"], "end k at n"),
        ("Derivative(x**a, x) = x*a**(x - 1)", ["x > 0", "a > 0"], "swap"),
        ("Integral(x**(s - 1)/(1 + x), (x, 0, oo)) = pi/sin(pi*s)", ["s > 0"], "holds for s < 1"),
        ("exp(x) > 1 + x", [], "allow equality"),
        ("log(x) >= x - 1", ["x > 0"], "reverse"),
        ("gamma(x) >= 0.88561", ["x > 0"], "round the bound"),
    ],
)
def test_a_suggestion_names_the_slip_and_holds(claim, where, words):
    verdict = verify.check(claim, where)
    assert words in verdict.suggestion
    assert verify.check(verdict.corrected, [*where, *verdict.corrected_where], prove=False).holds


def test_no_suggestion_is_made_up():
    assert verify.check("exp(x) = besselj(1, x) + 7*x**3").suggestion is None


def test_the_assumptions_of_sympy_symbols_count():
    x, plain, n = sp.Symbol("x", positive=True), sp.Symbol("x"), sp.Symbol("n", odd=True)
    assert verify.check(sp.Eq(sp.atan(x) + sp.atan(1 / x), sp.pi / 2)).holds
    assert not verify.check(sp.Eq(sp.atan(plain) + sp.atan(1 / plain), sp.pi / 2))
    assert verify.check(sp.Eq(sp.Mod(n**2, 8, evaluate=False), 1, evaluate=False)).holds
    with pytest.raises(InputError, match="contradictory"):
        verify.check(sp.Eq(sp.sin(x), x), "x < 0")


def test_sympy_matrices_and_evaluated_claims():
    a = sp.Symbol("a")
    shear = sp.ImmutableMatrix([[1, sp.sin(a) ** 2], [0, 1]])
    assert verify.check(sp.Eq(shear, sp.ImmutableMatrix([[1, 1 - sp.cos(a) ** 2], [0, 1]]), evaluate=False)).holds
    left, right = (sp.MatrixSymbol(name, sp.Symbol("m"), sp.Symbol("m")) for name in "AB")
    assert verify.check(sp.Eq(sp.Trace(left * right), sp.Trace(right.T * left.T))).holds
    assert verify.check(sp.Eq(left * right.I, right.I * left)).status == "refuted"
    with pytest.raises(InputError, match="already evaluated"):
        verify.check(a + 1 == a)


def test_definitions_cannot_grow_without_bound():
    doubling = ["f0(x) = sin(x) + x", *(f"f{k + 1}(x) = f{k}(f{k}(x))" for k in range(12))]
    with pytest.raises(InputError, match="limit"):
        verify.check("f12(x) = x", definitions=doubling)


def test_runs_repeat_exactly_in_any_thread():
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: verify.check("x**y + y**x > 1.3", ["x > 0", "y > 0"]), range(2))
    assert first == second and first.status == "refuted"


def test_running_out_of_time_is_undecided():
    claim = "Integral(besselk(0, x*y*z)*exp(-x - y - z), (x, 0, oo), (y, 0, oo), (z, 0, oo)) > 0"
    assert verify.check(claim, seconds=0.3).status == "undecided"


def test_assert_holds_shows_the_counterexample_and_refuses_undecided():
    assert verify.assert_holds("sqrt(x**2) = x", "x > 0").points > 20
    with pytest.raises(AssertionError, match="counterexample: x = -1"):
        verify.assert_holds("sqrt(x**2) = x")
    with pytest.raises(AssertionError, match="undecided"):
        verify.assert_holds("f(x) + f(x) = 2*f(x)", "f function")


def test_a_verdict_keeps_text_as_text_in_html():
    assert "x &lt; x + 1" in verify.check("x < x + 1")._repr_html_()


def test_symbols_that_names_and_conditions_cannot_describe_are_refused():
    with pytest.raises(InputError, match="Two different symbols"):
        verify.check(sp.Eq(sp.Dummy("x"), sp.Dummy("x")))
    with pytest.raises(InputError, match="assumed rational"):
        verify.check(sp.Ne(sp.Symbol("q", rational=True) ** 2, 2, evaluate=False))


def test_no_bound_is_suggested_far_from_where_the_claim_fails():
    assert verify.check("log(x) < 10**6", "x > 0").corrected_where == ()
