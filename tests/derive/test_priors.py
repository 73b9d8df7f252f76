import pytest
import sympy as sp
from scipy import stats

from closedform import InputError, derive, verify
from closedform.derive import Bernoulli, Exponential, NoPrior, Normal, db_prior
from closedform.formula.errors import Undecided


def test_the_normal_mean_gives_cauchy():
    for kind in ("sum", "min"):
        prior = db_prior(Normal("mu", "sigma"), "mu", "mu_0", kind)
        density = verify.reference(prior.expr, 15, {"mu": 3, "mu_0": 1, "sigma": 4})
        assert (prior.q, prior.closed) == (1, True)
        assert float(density) == pytest.approx(stats.cauchy.pdf(3, 1, 4))


@pytest.mark.parametrize(("kind", "q", "normaliser"), [("sum", "1/2", 4.313031), ("min", "3/2", 3.170057)])
def test_the_exponential_mean(kind, q, normaliser):
    prior = db_prior(Exponential(rate="1/mu"), "mu", "mu_0", kind, base="1/mu")
    assert prior.q == sp.S(q)
    assert float(verify.reference(prior.normaliser, 8, {"mu_0": 5})) == pytest.approx(normaliser, abs=5e-7)


@pytest.mark.parametrize(("kind", "factor"), [("sum", 19.383), ("min", 20.201)])
def test_bayes_factor_for_a_proportion(kind, factor):
    prior = db_prior(Bernoulli, "p", "3/4", kind)
    p = prior.parameter
    marginal = sp.Integral((4 * p / 3) ** 682 * (4 * (1 - p)) ** 243 * prior.expr, (p, *prior.range))
    assert 1 / float(verify.reference(marginal, 7)) == pytest.approx(factor, abs=5e-4)


@pytest.mark.parametrize(
    ("model", "parameter", "kind", "q"),
    [
        (derive.Poisson, "rate", "sum", "1"),  # D ~ θ log θ, against a base 1/√θ.
        (derive.Laplace, "loc", "sum", "3/2"),  # D ~ |θ|.
        (derive.Gamma, "shape", "min", "3/2"),  # D ~ log(1/θ) at 0, against a base 1/θ.
        (derive.InverseGaussian, "mean", "sum", "3/4"),  # D ~ 1/θ² at 0, against a base θ^(-3/2).
        (derive.Uniform(0, "high"), "high", "min", "3/2"),  # D = 2 |log θ|.
    ],
)
def test_exponents(model, parameter, kind, q):
    assert db_prior(model, parameter, 1, kind).q == sp.S(q)


def test_a_one_sided_alternative():
    prior = db_prior(Normal("mu", 1), "mu", 0, range="mu > 0")
    assert float(prior.expr.subs("mu", 2)) == pytest.approx(stats.halfcauchy.pdf(2))


@pytest.mark.parametrize(
    "call",
    [
        lambda: db_prior(derive.Uniform(0, "high"), "high", 1),
        lambda: db_prior(derive.Cauchy, "loc", 0),
        lambda: db_prior(Exponential, "rate", 1, "min", q=1),
    ],
)
def test_priors_that_do_not_exist(call):
    with pytest.raises(NoPrior):
        call()


def test_tails_without_a_closed_form_are_not_guessed():
    with pytest.raises(Undecided):
        db_prior(derive.StudentT(3, "loc", 1), "loc", 0, base=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: db_prior(Normal, "men", 0), "Did you mean mean"),
        (lambda: db_prior(Normal, "mean", 0, "max"), '"sum" or "min"'),
        (lambda: db_prior(Bernoulli, "p", 1), "strictly between"),
        (lambda: db_prior(derive.Binomial, "n", 3), "integer"),
        (lambda: db_prior(Normal, "mean", "mean"), "another name"),
        (lambda: db_prior(Normal, "mean", 0, base="1/mean**2"), "positive and finite"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
