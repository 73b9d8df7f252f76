import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

from closedform import InputError, derive, verify
from closedform.derive import Categorical, Dirichlet, MultivariateNormal, Wishart

S, T = [[2, 0.5, 0], [0.5, 1, -0.25], [0, -0.25, 1.5]], [[1.5, -0.25, 0.5], [-0.25, 2, 0], [0.5, 0, 1.25]]
PAIRS = [
    (Dirichlet, stats.dirichlet, {"a": [2, 3, 1.5]}, {"b": [2.5, 2, 2]}),
    (MultivariateNormal, stats.multivariate_normal, {"m": [0, 1, -1], "S": S}, {"n": [0.5, 1, 0], "T": T}),
    (Wishart, stats.wishart, {"a": 6.5, "S": S}, {"b": 5, "T": T}),
]
each_pair = pytest.mark.parametrize(("kind", "law", "first", "second"), PAIRS, ids=lambda _: "")


def number(expr):
    return float(verify.reference(expr, 15))


@each_pair
def test_entropy_in_any_dimension_against_scipy(kind, law, first, second):
    named, written = derive.entropy(kind(*first)), derive.entropy(kind(*first.values()))
    assert named.closed
    assert [number(named.at(**first)), number(written.expr)] == pytest.approx([law(*first.values()).entropy()] * 2)


@each_pair
def test_divergences_against_simulation(kind, law, first, second):
    p, q = law(*first.values()), law(*second.values())
    sample = p.rvs(4000 if kind is Wishart else 100_000, random_state=0)
    points = sample if kind is MultivariateNormal else np.moveaxis(sample, 0, -1)
    ratio = p.logpdf(points) - q.logpdf(points)
    for measure, draws in (derive.kl, ratio), (derive.hellinger2, 1 - np.exp(-ratio / 2)):
        named = number(measure(kind(*first), kind(*second)).at(**first, **second))
        assert named == pytest.approx(draws.mean(), abs=4 * stats.sem(draws))
        assert named == pytest.approx(number(measure(kind(*first.values()), kind(*second.values())).expr))


@pytest.mark.parametrize("measure", [derive.jeffreys, derive.bhattacharyya, derive.chi2])
def test_one_dimension_gives_the_univariate_families(measure):
    for v, w in (1, 4), (4, 1):
        normals = measure(MultivariateNormal([0], [[v]]), MultivariateNormal([1], [[w]]))
        gammas = measure(Wishart(5, [[v]]), Wishart(3, [[w]]))
        expected = measure(derive.Normal(0, v**0.5), derive.Normal(1, w**0.5))
        assert float(normals.expr) == pytest.approx(float(expected.expr))
        assert float(gammas.expr) == pytest.approx(
            float(measure(derive.Gamma(2.5, 0.5 / v), derive.Gamma(1.5, 0.5 / w)).expr)
        )


def test_categories_with_probability_zero():
    named = derive.kl(Categorical("p"), Categorical("q"))
    for p, q in product([[0.5, 0.5, 0], [0.25, 0.25, 0.5], [0, 1, 0]], repeat=2):
        assert float(named.at(p=p, q=q)) == pytest.approx(special.rel_entr(p, q).sum())
        assert float(derive.entropy(Categorical(p)).expr) == pytest.approx(stats.entropy(p))
    assert derive.bhattacharyya(Categorical([1, 0]), Categorical([0, 1])).expr == sp.oo


def test_gradient_in_one_entry():
    gradient = derive.entropy(Dirichlet("a")).gradient("a[r]").expr[0]
    up, down = (stats.dirichlet([2, 3 + h, 4]).entropy() for h in (1e-5, -1e-5))
    assert float(verify.reference(gradient, 10, {"a": [2, 3, 4], "k": 3, "r": 2})) == pytest.approx((up - down) / 2e-5)


@pytest.mark.parametrize(
    "derived",
    [
        lambda: derive.entropy(Wishart(5, "V")),
        lambda: derive.kl(MultivariateNormal([0, 1, -1], S), MultivariateNormal([1, 1, 0], T)),
        lambda: derive.hellinger2(Dirichlet([2, 3, 1.5]), Dirichlet([4, 2, 2])),
    ],
)
def test_check_integrates_the_densities(derived):
    result = derived()
    assert result.check().holds
    assert replace(result, expr=result.expr + sp.Rational(1, 10**6)).check().status == "refuted"


def test_a_check_beyond_quadrature_is_undecided():
    assert derive.hellinger2(Dirichlet([2] * 16), Dirichlet([3] * 16)).check().status == "undecided"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Categorical([0.5, 0.6]), "add to 1"),
        (lambda: Dirichlet([1, -1]), "positive"),
        (lambda: Dirichlet([1]), "two entries"),
        (lambda: MultivariateNormal([0, 0], [[1, 2], [2, 1]]), "positive definite"),
        (lambda: MultivariateNormal([0, 0], [[1]]), "differs"),
        (lambda: MultivariateNormal([0, math.nan], "S"), "finite"),
        (lambda: Wishart(1, S), "df > dimension - 1"),
        (lambda: derive.kl(Dirichlet([1, 2]), Dirichlet([1, 2, 3])), "dimensions differ"),
        (lambda: derive.kl(Dirichlet(), derive.Beta()), "only with another Dirichlet"),
        (lambda: derive.entropy(MultivariateNormal("m", "S")).at(S=[[1, 2], [2, 1]]), "positive definite"),
        (lambda: derive.entropy(Categorical("p")).at(p=[0.5, 0.6]), "add to 1"),
        (lambda: derive.entropy(Wishart("n", "V")).at(n=1, V=S), "df > dimension - 1"),
        (lambda: derive.entropy(Dirichlet("alpha")).at(alpa=[1, 2]), "Did you mean alpha"),
        (lambda: derive.fisher_information(Dirichlet()), "multivariate"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
