"""Every family's facts against scipy.stats, by generic tests."""

import math
import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

from closedform import InputError, families
from closedform.derive.linearity import log_density
from closedform.families import FAMILIES, Family, Gamma, Geometric, Mixture, Normal, Poisson, Uniform
from closedform.families.family import S
from closedform.verify.plain_mpmath import plain_mpmath


class PowerOfBeta(stats.rv_continuous):
    """SciPy has no Kumaraswamy(2.3, 3.7): it is the law of X when X^2.3 is Beta(1, 3.7)."""

    def _pdf(self, x):
        return stats.beta.pdf(x**2.3, 1, 3.7) * 2.3 * x**1.3

    def _cdf(self, x):
        return stats.beta.cdf(x**2.3, 1, 3.7)


MEMBERS = [
    (families.Normal(0.3, 1.2), stats.norm(0.3, 1.2)),
    (families.LogNormal(0.3, 0.6), stats.lognorm(0.6, scale=math.exp(0.3))),
    (families.Exponential(1.7), stats.expon(scale=1 / 1.7)),
    (families.Gamma(2.6, 1.3), stats.gamma(2.6, scale=1 / 1.3)),
    (families.InverseGamma(3.4, 2.1), stats.invgamma(3.4, scale=2.1)),
    (families.ChiSquared(5), stats.chi2(5)),
    (families.Beta(2.3, 3.7), stats.beta(2.3, 3.7)),
    (families.Uniform(-0.2, 1.5), stats.uniform(-0.2, 1.7)),
    (families.Laplace(0.4, 1.3), stats.laplace(0.4, 1.3)),
    (families.Cauchy(0.4, 1.3), stats.cauchy(0.4, 1.3)),
    (families.Gumbel(0.4, 1.3), stats.gumbel_r(0.4, 1.3)),
    (families.Logistic(0.4, 1.3), stats.logistic(0.4, 1.3)),
    (families.Weibull(1.7, 2.3), stats.weibull_min(1.7, scale=2.3)),
    (families.Rayleigh(1.3), stats.rayleigh(scale=1.3)),
    (families.Pareto(1.8, 3.3), stats.pareto(3.3, scale=1.8)),
    (families.HalfNormal(1.3), stats.halfnorm(scale=1.3)),
    (families.InverseGaussian(1.4, 2.7), stats.invgauss(1.4 / 2.7, scale=2.7)),
    (families.VonMises(0.4, 2.3), stats.vonmises(2.3, loc=0.4)),
    (families.Maxwell(1.3), stats.maxwell(scale=1.3)),
    (families.Nakagami(1.8, 2.3), stats.nakagami(1.8, scale=math.sqrt(2.3))),
    (families.Frechet(2.7, 1.4), stats.invweibull(2.7, scale=1.4)),
    (families.Kumaraswamy(2.3, 3.7), PowerOfBeta(a=0, b=1)()),
    (families.Lomax(3.2, 1.4), stats.lomax(3.2, scale=1.4)),
    (families.StudentT(4.5, 0.4, 1.3), stats.t(4.5, 0.4, 1.3)),
    (families.Bernoulli(0.3), stats.bernoulli(0.3)),
    (families.Binomial(12, 0.3), stats.binom(12, 0.3)),
    (families.Poisson(3.4), stats.poisson(3.4)),
    (families.Geometric(0.2), stats.geom(0.2)),
    (families.Geometric(0.2, start=0), stats.geom(0.2, loc=-1)),
    (families.NegativeBinomial(3.5, 0.4), stats.nbinom(3.5, 0.4)),
]
each_member = pytest.mark.parametrize(("ours", "theirs"), MEMBERS, ids=[repr(ours) for ours, _ in MEMBERS])
x = sp.Symbol("x")


def number(expr):
    return float(plain_mpmath(expr, 20))


def quadrature(f, ours, theirs):
    f = sp.lambdify(x, f)
    if ours.discrete:
        points = np.arange(int(ours.support[0]), min(400, float(ours.support[1])) + 1)
        return np.sum(f(points) * theirs.pmf(points))
    ends = [float(ours.support[0]), 0.4 if ours.support[0] < 0.4 else theirs.median(), float(ours.support[1])]
    weighted = lambda t: f(t) * density if (density := theirs.pdf(t)) > 1e-200 else 0  # noqa: E731
    return sum(integrate.quad(weighted, a, b, epsabs=0, epsrel=1e-9)[0] for a, b in (ends[:2], ends[1:]))


def test_every_family_is_compared():
    assert {type(ours) for ours, _ in MEMBERS} == {kind for kind in FAMILIES.values() if issubclass(kind, Family)}


@each_member
def test_density_and_tails(ours, theirs):
    for point in theirs.ppf([0.02, 0.4, 0.97]):
        density = theirs.pmf(point) if ours.discrete else theirs.pdf(point)
        assert number(ours.density(point)) == pytest.approx(density, rel=1e-11)
        if not isinstance(ours, families.VonMises):
            assert number(ours.cdf(point)) == pytest.approx(theirs.cdf(point), rel=1e-10)
            assert number(ours.survival(point)) == pytest.approx(theirs.sf(point), rel=1e-10)


@pytest.mark.filterwarnings("ignore:overflow")
@each_member
def test_transforms_and_means(ours, theirs):
    for transform in ours.law().transforms:
        low, high = (float(ours.fill(end)) for end in (transform.low, transform.high))
        for s in (sp.Rational(max(low, -2)) * 0.4, sp.Rational(min(high, 2)) * 0.4):
            expected = quadrature(sp.exp(s * ours.fill(transform.statistic, x)), ours, theirs)
            assert number(ours.fill(transform.value).subs(S, s)) == pytest.approx(expected, rel=1e-7)
    for statistic, mean in ours.law().means.items():
        assert number(ours.fill(mean)) == pytest.approx(quadrature(ours.fill(statistic, x), ours, theirs), rel=1e-7)


@each_member
def test_strips_end_where_the_transform_stops_being_analytic(ours, theirs):
    for transform in ours.law().transforms:
        value = ours.fill(transform.value.diff(S))
        for end, inward in ((transform.low, 1), (transform.high, -1)):
            if ours.fill(end).is_finite:
                assert abs(number(value.subs(S, ours.fill(end) + inward * sp.Rational(1, 10**12)))) > 1e4


@each_member
def test_other_stated_facts(ours, theirs):
    law = ours.law()
    if law.symmetric_about is not None:
        centre = float(ours.fill(law.symmetric_about))
        assert theirs.pdf(centre + np.array([0.1, 0.7, 3])) == pytest.approx(
            theirs.pdf(centre - np.array([0.1, 0.7, 3]))
        )
    if law.harmonic_at:
        a, b = map(ours.fill, law.harmonic_at)
        assert number(sp.log((a - 1) ** 2 + (b + 2) ** 2)) == pytest.approx(
            quadrature(sp.log((x - 1) ** 2 + 4), ours, theirs)
        )
    for order in sp.S(["1/2", "3/10", "3", "-3/2"]) if law.affinity else ():
        other = ours.with_values(value + 1 for value in ours.parameters.values())
        stated = law.affinity(order, *ours.parameters.values(), *other.parameters.values())
        assert number(stated) == pytest.approx(
            quadrature((ours.density(x) / other.density(x)) ** (order - 1), ours, theirs)
        )


@each_member
def test_log_density(ours, theirs):
    point, y = theirs.ppf(0.4), sp.Symbol("y", positive=True) if ours.support[0] >= 0 else x
    expected = theirs.logpmf(point) if ours.discrete else theirs.logpdf(point)
    assert number(log_density(ours, y).subs(y, sp.Rational(point))) == pytest.approx(expected)


@each_member
def test_support(ours, theirs):
    expected = (-math.pi, math.pi) if isinstance(ours, families.VonMises) else theirs.support()
    assert tuple(map(float, ours.support)) == pytest.approx(expected)


def test_parameters_are_numbers_names_or_formulas():
    a, theta = sp.symbols("a theta")
    assert Gamma(shape="a", rate="1/theta").parameters == {"shape": a, "rate": 1 / theta}
    assert Gamma(np.int64(2), np.float64(0.1)).parameters == {"shape": 2, "rate": sp.Rational(1, 10)}
    assert Poisson().free == (sp.Symbol("rate"),)
    assert families.Binomial(p=0.5).where == (sp.Symbol("n") >= 1, sp.Contains(sp.Symbol("n"), sp.S.Integers))
    assert pickle.loads(pickle.dumps(Gamma("a", 2))) == Gamma("a", 2) != Gamma("a", 3)


def test_large_parameters_are_not_written_out():
    assert number(Gamma(10**7, 10**7).density(1)) == pytest.approx(stats.gamma(1e7, scale=1e-7).pdf(1), rel=1e-6)


def test_expectation_does_not_capture_a_parameter_called_x():
    assert plain_mpmath(Normal("x", 1).expectation(x**2, x), 15, {"x": 3}) == pytest.approx(10)


def test_mixture_of_parts_with_different_supports():
    mixture = Mixture([0.3, 1 - 0.3], [Poisson(4), Geometric(0.2)])
    for point in range(4):
        for ours, theirs in (("density", "pmf"), ("cdf", "cdf"), ("survival", "sf")):
            parts = [getattr(part, theirs)(point) for part in (stats.poisson(4), stats.geom(0.2))]
            assert number(getattr(mixture, ours)(point)) == pytest.approx(0.3 * parts[0] + 0.7 * parts[1])
    assert number(mixture.expectation(x, x)) == pytest.approx(0.3 * 4 + 0.7 * 5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Gamma(shape=2, scale=1), r"Gamma\(shape, rate\) has no parameter 'scale'"),
        (lambda: Gamma(shap=2), "Did you mean shape"),
        (lambda: Gamma(1, shape=2), "shape twice"),
        (lambda: Poisson(1, 2), "given 2 parameters"),
        (lambda: Normal(0, 0), "sd must be positive"),
        (lambda: Normal(math.nan, 1), "mean must be a finite number"),
        (lambda: Normal("oo", 1), "mean must be real"),
        (lambda: Normal(0, "sqrt(-1)"), "sd must be positive"),
        (lambda: Normal([0], 1), "mean must be a finite number"),
        (lambda: Normal("a > 1", 1), "mean must be a finite number"),
        (lambda: families.Binomial(2.5, 0.5), "n must be a positive integer"),
        (lambda: Uniform(2, 1), "needs low < high"),
        (lambda: Mixture([0.5, 0.6], [Poisson(1), Poisson(2)]), "add to 1"),
        (lambda: Mixture([0.5, 0.5], [Poisson(1), Normal()]), "all discrete or all continuous"),
        (lambda: Mixture([1], [Poisson(1), Poisson(2)]), "2 weights"),
        (lambda: families.family("Gausian"), "no family"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
