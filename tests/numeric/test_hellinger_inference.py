import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from closedform import InputError
from closedform.derive import Binomial, Exponential, Geometric, Mixture, NegativeBinomial, Poisson
from closedform.numeric import (
    Histogram,
    cell_probabilities,
    confirmed,
    fit,
    goodness_of_fit,
    omega_squared,
    power,
    sample_size,
    select,
)

pytestmark = pytest.mark.filterwarnings("error")

EDGES = [*range(8), np.inf]
KNOWN = json.loads((Path(__file__).parents[1] / "data/hellinger.json").read_text())
MODELS = {"poisson": Poisson(), "geometric_from_1": Geometric(), "geometric_from_0": Geometric(start=0)}
ZIP = "Mixture([w, 1 - w], [Poisson(0), Poisson(rate)])"
TIMES = [0, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.5, np.inf]
SAMPLE = Histogram([1, 4, 7, 10, 9, 8, 5, 6], EDGES)


def close_to(text):
    return pytest.approx(float(text), rel=1e-10, abs=0)


def samples(population, n, count, edges=EDGES):
    return Histogram(
        np.random.default_rng(0).multinomial(n, cell_probabilities(population, edges).counts, count), edges
    )


def mixed(weight):
    return Mixture([weight, 1 - weight], [Poisson(4), Geometric(0.2, start=0)])


@pytest.mark.parametrize("case", KNOWN["cases"], ids=lambda case: case["name"])
def test_known_tests(case):
    data = Histogram(case["counts"], EDGES)
    for name, known in case["fits"].items():
        test = goodness_of_fit(data, MODELS[name], case["h"], method="chi2")
        assert (test.statistic, test.df) == (close_to(known["statistic_2nD"]), known["df"])
        assert test.pvalue == close_to(known["chi2_p_value"])
    for name, known in case["poisson_vs"].items():
        for cells, key in (("all", "all_cells"), ("occupied", "occupied")):
            choice = select(data, Poisson(), MODELS[name], case["h"], cells=cells)
            assert choice.difference == close_to(known["difference"])
            assert (choice.gamma_squared, choice.statistic) == (
                close_to(known[f"gamma2_{key}"]),
                close_to(known[f"HI_{key}"]),
            )


@pytest.mark.parametrize("case", KNOWN["power_cases"], ids=lambda case: case["population"])
def test_known_sample_sizes(case):
    population, setting = Histogram(list(map(float, case["P"])), EDGES), {"alpha": case["alpha"], "h": case["h"]}
    assert omega_squared(population, Poisson()) == close_to(case["Omega2"])
    for method, key in (("noncentral", "noncentral"), ("normal", "correct")):
        size = sample_size(population, Poisson(), case["power"], method=method, **setting)
        assert (size.root, size.n) == (close_to(case[f"n_star_{key}"]), case["n0"][key])
        assert power(population, Poisson(), size.root, method=method, **setting).power == close_to(case["power"])
    printed = sample_size(population, Poisson(), 1 - case["power"], method="normal", **setting)
    assert printed.root == close_to(case["n_star_printed"])


@pytest.mark.parametrize("name", ["geometric_from_0", "geometric_from_1"])
def test_the_equidistant_mixture_is_equally_far_from_both(name):
    known, start = KNOWN["equidistant_weight"][name], int(name[-1])
    population = Mixture([float(known["pi"]), 1 - float(known["pi"])], [Poisson(4), Geometric(0.2, start)])
    for model in (Poisson(), MODELS[name]):
        assert power(cell_probabilities(population, EDGES), model, 1).fit.distance == close_to(known["distance"])


def test_the_bootstrap_agrees_with_exact_enumeration():
    q, n = stats.binom(2, 0.3).pmf(range(3)), 8
    outcomes = np.array([(a, b, n - a - b) for a in range(n + 1) for b in range(n + 1 - a)])
    far = np.where(outcomes > 0, (np.sqrt(outcomes / n) - np.sqrt(q)) ** 2, q / 2).sum(-1)
    exact = stats.multinomial(n, q).pmf(outcomes)[far >= far[20] - 1e-12].sum()
    test = goodness_of_fit(Histogram(outcomes[20], range(4)), Binomial(2, 0.3), rng=0, replications=40_000)
    assert (test.method, test.df, test.pvalue) == ("bootstrap", 2, pytest.approx(exact, abs=0.008))


def test_the_default_test_holds_its_size_where_the_limit_does_not():
    data = samples(Poisson(4), 20, 600)
    assert np.mean(goodness_of_fit(data, Poisson(), h=1, method="chi2").pvalue <= 0.05) > 0.15
    assert 0.02 < np.mean(goodness_of_fit(data, Poisson(), h=1, rng=0, replications=99).pvalue <= 0.05) < 0.075


@pytest.mark.parametrize(("model", "law"), [(Geometric(), stats.geom(0.02)), (Exponential(), stats.expon(scale=3))])
def test_a_raw_sample_is_tested_on_cells_of_about_equal_probability(model, law):
    test = goodness_of_fit(law.rvs(1000, random_state=0), model, rng=0, replications=99)
    shares = np.diff(law.cdf(test.fit.histogram.edges - model.discrete))
    assert test.fit.histogram.n == 1000
    assert len(shares) > 25
    assert shares.max() < 0.06
    assert test.pvalue > 0.01


def test_a_raw_sample_that_is_far_from_the_model_or_outside_it_is_rejected():
    assert goodness_of_fit(np.random.default_rng(0).geometric(0.2, 100), Poisson(), rng=0).pvalue < 0.01
    assert goodness_of_fit([0, 1, 1, 2, 3, 5], Geometric()).method == "support"
    assert goodness_of_fit([0] * 20, Poisson(), rng=0).pvalue == 1


def test_the_default_test_holds_its_size_on_sparse_cells():
    data = samples(Geometric(0.05, start=0), 20, 400, [*range(100), np.inf])
    assert np.mean(goodness_of_fit(data, Geometric(start=0), rng=0, replications=19).pvalue <= 0.05) < 0.075


def test_rounded_values_are_cut_only_half_way_between():
    test = goodness_of_fit(np.random.default_rng(0).exponential(2, 3000).round(1), Exponential(), method="chi2")
    assert test.fit.histogram.edges[1:-1] * 10 % 1 == pytest.approx(0.5)
    assert test.pvalue > 0.01


@pytest.mark.parametrize(
    "recorded",
    [
        lambda x: [float(f"{value:.2g}") for value in x],
        lambda x: (x.round() * 2.54).round(1),
        lambda x: [*x.round(), 11.234],
    ],
    ids=["significant digits", "converted units", "one stray value"],
)
def test_heaped_values_do_not_reject_a_right_model(recorded):
    values = recorded(np.random.default_rng(0).normal(11, 2, 5000))
    assert goodness_of_fit(values, "Normal", method="chi2").pvalue > 0.01


def test_a_value_on_the_end_of_the_support_is_possible_and_one_beyond_it_is_not():
    values = np.random.default_rng(0).uniform(size=40)
    assert goodness_of_fit([0, *values, 1], "Uniform(0, 1)", rng=0).pvalue > 0.05
    assert goodness_of_fit([*values, 1.001], "Uniform(0, 1)").pvalue == 0
    assert goodness_of_fit([*values, -0.001], Exponential()).method == "support"


def test_a_frequency_table_is_tested_as_its_raw_values_are():
    table = {0: 23, 1: 7, 2: 3, 10**9: 1}
    one, other = (goodness_of_fit(data, Poisson(), rng=0) for data in (table, np.repeat([*table], [*table.values()])))
    assert (one.statistic, one.pvalue) == (other.statistic, other.pvalue)
    assert one.fit.params["rate"] == pytest.approx(0.38287, abs=0.02)


def test_a_tail_that_underflows_is_zero_and_printed_as_a_bound():
    data = Histogram(SAMPLE.counts * 10**6, EDGES)
    for result in (goodness_of_fit(data, Geometric(start=0)), select(data, Poisson(), Geometric(start=0))):
        assert result.pvalue == 0
        assert "p ≤ 1e-300" in repr(result)
    assert "p = 0 " in repr(goodness_of_fit(data, Geometric()))


@pytest.mark.parametrize(("divergence", "order"), [("kl", 0), ("chi2", 1)])
def test_other_divergences_give_the_classical_statistics(divergence, order):
    test = goodness_of_fit(SAMPLE, Poisson(), method="chi2", divergence=divergence)
    known = stats.power_divergence(SAMPLE.counts, 50 * test.fit.probabilities, ddof=1, lambda_=order)
    assert (test.statistic, test.pvalue) == pytest.approx((known.statistic, known.pvalue), rel=1e-10)
    resampled = goodness_of_fit(SAMPLE, Poisson(), rng=0, divergence=divergence)
    assert (resampled.method, resampled.pvalue) == ("bootstrap", pytest.approx(known.pvalue, abs=0.03))


def test_a_model_is_tested_against_a_larger_one():
    sizes = goodness_of_fit(samples(Poisson(3), 30, 200), Poisson(), rng=0, replications=19, against=ZIP)
    assert np.mean(sizes.pvalue <= 0.05) < 0.09
    inflated = Histogram([15, 4, 7, 10, 9, 8, 5, 6], EDGES)
    test = goodness_of_fit(inflated, Poisson(), rng=0, replications=199, against=ZIP)
    apart = [goodness_of_fit(inflated, model, method="chi2").statistic for model in (Poisson(), ZIP)]
    assert (test.statistic, test.df, test.pvalue) == (pytest.approx(apart[0] - apart[1]), 1, 1 / 200)


def test_a_seed_repeats_the_bootstrap_and_each_sample_gets_its_own_method():
    data = Histogram([[0, 7, 4, 3, 4, 2, 1, 9], [1, 7, 4, 3, 4, 2, 1, 9], [0, 140, 100, 90, 80, 60, 40, 180]], EDGES)
    first, again = (goodness_of_fit(data, Geometric(), rng=5) for _ in range(2))
    assert first.method.tolist() == ["bootstrap", "support", "chi2"]
    assert first.pvalue.tolist() == again.pvalue.tolist()
    assert first.pvalue[1] == 0


@pytest.mark.parametrize("n", [20, 50, 300])
def test_selection_holds_its_size_between_equidistant_models(n):
    choice = select(samples(mixed(0.549963), n, 4000), Poisson(), Geometric(start=0))
    assert 0.03 < np.mean(choice.preferred != "undecided") < 0.075


def test_selection_discounts_the_bias_of_sparse_cells():
    population = Mixture([0.64, 0.36], [Poisson(20), Geometric("1/21", start=0)])  # Equally far from both.
    choice = select(samples(population, 300, 400, [*range(150), np.inf]), Poisson(), Geometric(start=0))
    assert np.mean(abs(choice.statistic) > 1.96) > 0.09
    assert np.mean(choice.preferred != "undecided") < 0.075


def test_outliers_in_a_raw_sample_do_not_speak_for_the_heavier_tail():
    values = [*np.random.default_rng(0).poisson(20, 60), *[10**9] * 6]
    one, other = select(values, Poisson(), Geometric()), select(values, Geometric(), Poisson())
    assert (one.preferred, other.preferred, one.statistic) == ("first", "second", -other.statistic)
    assert one.first.params["rate"] == pytest.approx(np.mean(values[:60]), abs=0.7)


def test_a_discrete_and_a_continuous_model_are_compared_between_the_integers():
    choice = select(np.random.default_rng(0).poisson(3, 300), Poisson(), Exponential())
    assert set(choice.first.histogram.edges[1:-1] % 1) <= {0, 0.5}
    assert choice.preferred == "first"


def test_swapping_the_models_only_flips_the_sign():
    data = samples(mixed(0.7), 40, 200)
    one, other = select(data, Poisson(), Geometric(start=0)), select(data, Geometric(start=0), Poisson())
    assert one.statistic.tolist() == (-other.statistic).tolist()
    assert ((one.preferred == "first") == (other.preferred == "second")).all()


@pytest.mark.parametrize(
    "pair",
    [(Poisson(), Poisson()), (Poisson(4), Poisson()), (NegativeBinomial(), Poisson()), ("Geometric", Geometric(0.2))],
)
def test_nested_models_get_a_statement_and_no_p_value(pair):
    choice = select(SAMPLE, *pair)
    assert np.isnan([choice.statistic, choice.pvalue]).all()
    assert choice.preferred == "undecided"
    assert "Γ = 0" in repr(choice)


@pytest.mark.parametrize(
    ("pair", "relation"),
    [
        ((Poisson(), ZIP), "nested"),
        (("Weibull", "Exponential"), "nested"),
        (("Exponential(1/mean)", "Weibull(1, scale)"), "same"),
        ((Poisson(4), Poisson(4.2)), "distinct"),
    ],
)
def test_how_two_models_are_related_is_found_from_their_probabilities(pair, relation):
    assert select(SAMPLE, *pair).relation == relation


def test_overlapping_models_get_a_p_value_only_away_from_what_they_share():
    shared = select(samples(Exponential(1), 100, 40, TIMES), "Gamma", "Weibull")
    assert np.mean(shared.relation == "indistinguishable") > 0.9
    assert (np.isnan(shared.pvalue) == (shared.relation != "distinct")).all()
    assert (select(samples("Weibull(2, 1)", 100, 10, TIMES), "Gamma", "Weibull").relation == "distinct").all()


def test_models_that_share_only_a_point_mass_stay_distinct():
    choice = select(samples(Poisson(0.4), 20, 300), Poisson(), Geometric(start=0))
    varied = choice.first.params["rate"] > 0
    assert (choice.relation[varied] == "distinct").all()


def test_fits_that_coincide_get_a_statement_and_no_p_value():
    choice = select([0] * 10, Poisson(), Geometric(start=0))
    assert np.isnan(choice.pvalue)
    assert "Γ = 0" in choice.note


def test_the_default_sample_size_gives_the_power_in_simulation():
    size = sample_size(cell_probabilities(mixed(0.75), EDGES), Poisson())
    tests = goodness_of_fit(samples(mixed(0.75), size.n, 4000), Poisson(), method="chi2")
    assert np.mean(tests.pvalue < 0.05) == pytest.approx(0.8, abs=0.05)


def test_simulated_power_is_that_of_the_default_test_in_full():
    population = Geometric(0.2, start=0)
    simulated = power(population, Poisson(), 19, h=1, method="simulation", edges=EDGES, rng=0)
    in_full = goodness_of_fit(samples(population, 19, 1000), Poisson(), h=1, rng=0, replications=99)
    assert simulated.power == pytest.approx(np.mean(in_full.pvalue <= 0.05), abs=0.05)
    assert simulated.power < power(population, Poisson(), 19, h=1, edges=EDGES).power - 0.1


def test_a_size_that_simulation_does_not_confirm_is_corrected():
    poor = confirmed(sample_size(Geometric(0.2, start=0), Poisson(), h=1, edges=EDGES), rng=0)
    assert poor.plan.at(poor.n, "simulation", rng=1).power == pytest.approx(0.8, abs=0.04)
    assert confirmed(sample_size(mixed(0.25), Geometric(start=0), edges=EDGES), rng=0).corrected is None


def test_a_plan_says_when_impossible_values_add_to_its_power():
    plan = sample_size(Mixture([0.25, 0.75], [Poisson(4), Geometric(0.2)]), Geometric(), edges=EDGES)
    assert "real power is higher" in repr(plan)
    assert confirmed(plan, rng=0).n == pytest.approx(250, rel=0.05)
    assert "real power" not in repr(sample_size(Poisson(100), Geometric()))


def test_an_estimate_that_rests_on_one_cell_beside_outliers_has_no_standard_error():
    fitted = fit({3: 5, 10**9: 1}, Poisson())
    assert np.isnan(fitted.stderr["rate"])
    assert "one occupied cell" in repr(fitted)


def test_the_noncentral_power_agrees_with_scipy():
    for alpha in (0.05, 1e-12):
        found = power(SAMPLE, Geometric(start=0), [1, 30, 100, 400], alpha)
        expected = stats.ncx2.sf(stats.chi2.isf(alpha, 6), 6, 2 * found.n * found.fit.distance)
        assert found.power == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("population", "law"), [("Rayleigh(1e-6)", stats.rayleigh(0, 1e-6)), ("Lomax(3, 50)", stats.lomax(3, 0, 50))]
)
def test_a_distribution_gets_the_cells_of_the_planned_test(population, law):
    size = sample_size(population, Exponential())
    cells = size.fit.histogram
    assert cells.proportions == pytest.approx(np.diff(law.cdf(cells.edges)))
    assert 0 <= len(cells.counts) - 2 * size.n**0.4 <= 5


def test_a_pilot_sample_says_how_much_of_its_distance_is_noise():
    pilots = samples(Poisson(4), 300, 500)
    found = power(pilots, Poisson(), 100)
    assert found.pilot_noise == pytest.approx(found.fit.distance.mean(), rel=0.1)


def test_power_runs_from_the_level_to_one():
    assert power(cell_probabilities(Poisson(3), EDGES), Poisson(), 100).power == pytest.approx(0.05)
    assert power(SAMPLE, Poisson(), [1e-9, 1e30]).power == pytest.approx([0.05, 1])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: goodness_of_fit(Histogram([0.5, 0.2, 0.3], [0, 1, 2, np.inf]), Poisson()), "whole numbers"),
        (lambda: goodness_of_fit(Histogram([5, 2], [0, 1, np.inf]), Poisson()), "no degree of freedom"),
        (lambda: goodness_of_fit(SAMPLE, Poisson(), method="exact"), "method must"),
        (lambda: goodness_of_fit(SAMPLE, Poisson(), rng="seed"), "rng must"),
        (lambda: goodness_of_fit(SAMPLE, Poisson(), replications=0), "replications"),
        (lambda: select(SAMPLE, Poisson(), Geometric(), alpha=5), "alpha"),
        (lambda: sample_size(cell_probabilities(Poisson(3), EDGES), Poisson()), "belongs to"),
        (lambda: sample_size(Poisson(4), NegativeBinomial()), "a limit of it"),
        (lambda: goodness_of_fit([2.5] * 9, Exponential()), r"only the values \[2.5\]"),
        (lambda: goodness_of_fit([-1.5, -2, -4], Exponential()), "Every value is impossible"),
        (lambda: sample_size(SAMPLE, Poisson(), power=0.01), "above 0.05"),
        (lambda: sample_size(SAMPLE, Poisson(), power=80), "below 1"),
        (lambda: goodness_of_fit(SAMPLE, Poisson(), against=Geometric()), "no more free parameters"),
        (lambda: sample_size(Poisson(), Geometric()), "give a value to rate"),
        (lambda: sample_size(Poisson(3), Exponential()), "cells that you give"),
        (lambda: power(SAMPLE, Poisson(), 2.5, method="simulation"), "whole number"),
        (lambda: power(SAMPLE, Poisson(), 20, edges=EDGES), "in cells already"),
        (lambda: power(SAMPLE, Poisson(), -1), "positive"),
    ],
)
def test_refusals_name_their_cause(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
