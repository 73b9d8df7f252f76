import pytest
import sympy as sp

from closedform.derive import hellinger
from closedform.derive.hellinger import distances, power, variances
from closedform.derive.hellinger.notation import h, i, j, m, p, q
from closedform.formula import printing
from closedform.numeric import generate


@pytest.mark.parametrize("derivation", hellinger.derivations(), ids=lambda derivation: derivation.name)
def test_each_derivation_has_steps_and_conditions_that_can_be_shown(derivation):
    assert derivation.closed
    assert derivation.where
    assert len(derivation.steps) >= 2
    for expr in (derivation.expr, *(step.expr for step in derivation.steps)):
        assert printing.text(expr)
        assert printing.latex(expr)


def test_sums_run_over_a_symbolic_number_of_cells():
    for derivation in (distances.penalized_distance(), variances.omega_squared(), variances.selection_statistic()):
        assert {total.limits[0][2] for total in derivation.expr.atoms(sp.Sum)} == {m}


def test_a_cell_that_the_model_cannot_reach_keeps_its_factor_p():
    kernel = generate(distances.phi_divergence(distances.HELLINGER_PHI), "p q")
    assert kernel([0.5, 0.5], [1, 0]) == pytest.approx(4 - 2 * 2**0.5)


def test_another_phi_gives_its_own_limits():
    x = sp.Symbol("x", positive=True)
    kernel = generate(distances.phi_divergence(sp.Lambda(x, -sp.log(x) + x - 1)), "p q")
    assert kernel([[0.5, 0.5], [1, 0]], [[1, 0], [0.5, 0.5]]).tolist() == [
        pytest.approx(float(sp.log(2))),
        float("inf"),
    ]


def test_the_gradient_in_the_model_is_the_penalty_on_an_empty_cell():
    assert distances.model_gradient().expr.subs(p[j], 0) == 2 * h


def test_the_separated_distance_differs_from_the_distance_by_no_term_in_q():
    term = sum(a * b for a, b in zip(*distances.separated_distance(), strict=True))
    for share in (0, sp.Rational(1, 9)):
        assert not sp.expand((term - distances.penalized_distance().expr.function).subs(p[i], share)).has(q[i])


@pytest.mark.parametrize("beta", [0.01, 0.3, 0.5, 0.8, 0.999])
def test_n_star_gives_the_wanted_power_on_both_sides_of_one_half(beta):
    setting = {"D": 0.037, "Omega": 0.27, "c": 12.6}
    n = generate(power.sample_size())(beta=beta, **setting)
    assert generate(power.power_function())(n=n, **setting) == pytest.approx(beta, rel=1e-11)
