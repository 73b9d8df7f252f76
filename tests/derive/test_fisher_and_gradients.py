import math

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

from closedform import InputError, derive, verify
from closedform.derive import Binomial, Exponential, Laplace, Normal, Pareto, Poisson
from closedform.derive.hellinger import distances, variances

STEP = 1e-5


def values(result, **at):
    at = {name: number if isinstance(number, list) else str(number) for name, number in at.items()}
    entries = np.atleast_2d(np.array(result.expr.tolist() if result.expr.is_Matrix else result.expr, dtype=object))
    return np.array([[float(verify.reference(entry, 15, at)) for entry in row] for row in entries])


def slopes(f, point):
    return np.array([(f(*(point + h)) - f(*(point - h))) / (2 * STEP) for h in STEP * np.eye(len(point))])


@pytest.mark.parametrize(
    ("kind", "law", "point"),
    [
        (derive.Beta, stats.beta, (2.3, 3.7)),
        (derive.Gumbel, stats.gumbel_r, (0.4, 1.3)),
        (derive.Logistic, stats.logistic, (0.4, 1.3)),
        (derive.StudentT, stats.t, (4.5, 0.4, 1.3)),
        (derive.Laplace, stats.laplace, (0.4, 1.3)),
    ],
)
def test_fisher_information_is_the_covariance_of_numerical_scores(kind, law, point):
    nodes, weights = np.polynomial.legendre.leggauss(100)
    u = 0.5 + np.sin(np.pi / 2 * np.sin(np.pi / 2 * nodes)) / 2  # Crowds the nodes into both tails.
    weights = weights * np.pi**2 / 8 * np.cos(np.pi / 2 * np.sin(np.pi / 2 * nodes)) * np.cos(np.pi / 2 * nodes)
    scores = slopes(lambda *theta: law.logpdf(law.ppf(u, *point), *theta), np.array(point))
    result = derive.fisher_information(kind())
    assert result.closed
    at = dict(zip(kind.domains, point, strict=True))
    assert values(result, **at) == pytest.approx((scores * weights) @ scores.T, abs=1e-3)


def test_fisher_information_in_other_parameters_and_at_a_boundary():
    assert values(derive.fisher_information(Normal(0, "sqrt(v)"), wrt="v"), v=3) == pytest.approx(1 / 18)
    assert values(derive.fisher_information(Binomial(10, 0.2))) == pytest.approx(10 / 0.16)
    assert derive.fisher_information(Poisson(0)).expr[0] == sp.oo


def test_gradient_and_hessian_against_differences():
    result = derive.kl(derive.Gamma("a", "b"), derive.Weibull(1.5, 2))
    gradient, point = result.gradient(), np.array([2.5, 1.25])
    assert values(gradient, a=2.5, b=1.25)[:, 0] == pytest.approx(
        slopes(lambda a, b: values(result, a=a, b=b)[0, 0], point)
    )
    second = slopes(lambda a, b: values(gradient, a=a, b=b)[:, 0], point)
    assert values(result.hessian("a, b"), a=2.5, b=1.25) == pytest.approx(second)


def test_the_hessian_of_kl_at_a_kink_is_the_fisher_information():
    hessian = derive.kl(Laplace("a", "b"), Laplace(1, 2)).hessian()
    assert values(hessian, a=1, b=2) == pytest.approx(np.eye(2) / 4)


def test_there_is_no_derivative_where_a_result_is_infinite_or_a_special_case():
    a = sp.Symbol("a")
    gradient = derive.kl(Pareto(1, "a"), Exponential(1)).gradient()
    assert gradient.expr[0].subs(a, sp.S.Half) is sp.nan
    assert (a > 1) in gradient.where
    assert derive.kl(Poisson("a"), Poisson(2)).gradient().expr[0].subs(a, 0) is sp.nan


def test_gradient_of_an_open_integral():
    gradient = derive.kl(Normal("m", 1), derive.Logistic(0, 1)).gradient()
    expected = integrate.quad(lambda x: stats.norm.pdf(x, 1) * math.tanh(x / 2), -20, 20)[0]
    assert values(gradient, m=1) == pytest.approx(expected)


CELLS = {"p": [sp.Rational(1, 2), sp.Rational(3, 10), sp.Rational(1, 5), 0], "q": [sp.Rational(1, 4)] * 4, "m": 4}


def test_the_papers_phi_gives_the_papers_formulas():
    phi = distances.HELLINGER_PHI
    pairs = [
        (derive.cell_divergence(phi, "h"), distances.penalized_distance()),
        (derive.cell_gradient(phi, "p", "h"), distances.sample_gradient()),
        (derive.cell_gradient(phi, "q", "h"), distances.model_gradient()),
        (derive.cell_variance(phi), variances.omega_squared()),
    ]
    for ours, theirs in pairs:
        for j in (1, 4):
            assert values(ours, h=0.5, j=j, **CELLS) == pytest.approx(values(theirs, h=0.5, j=j, **CELLS))


def test_delta_method_variance_against_simulation():
    n, p = 10**6, np.array([0.5, 0.3, 0.2])
    sample = np.random.default_rng(0).multinomial(n, p, 40_000) / n
    statistic = (sample * ((4 * sample) ** (2 / 3) - 1)).sum(axis=1) / (2 / 3 * 5 / 3)
    variance = values(derive.cell_variance(derive.cressie_read("k")), k="2/3", **CELLS)
    assert variance == pytest.approx(n * statistic.var(), rel=0.03)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: derive.entropy(Normal("mean", "sigma")).gradient("sigmas"), "Did you mean sigma"),
        (lambda: derive.entropy(Normal(0, 1)).hessian(), "no free continuous parameter"),
        (lambda: derive.entropy(Binomial("n", "p")).gradient("n"), "no continuous parameter 'n'"),
        (lambda: derive.kl(Normal("m", 1), Exponential(1)).gradient(), "no free|infinite everywhere"),
        (lambda: derive.fisher_information(Normal()).gradient(), "one number"),
        (lambda: derive.cell_gradient("t*log(t)", wrt="theta"), '"p"'),
        (lambda: derive.cell_divergence("t**p - 1"), "notation for cells"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
