"""The cross-checks judge the closed forms. These tests judge the results that keep an integral."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from scipy import integrate

from closedform import numeric
from closedform.derive import common_mean as derived
from closedform.formula.printing import latex, text
from closedform.verify.plain_mpmath import plain_mpmath

LINES = (Path(__file__).parents[1] / "data/common_mean.jsonl").read_text().splitlines()
CASE = next(case for case in map(json.loads, LINES) if case["id"] == "two-labs")
ROOTS = [math.sqrt((n - 1) * variance) for n, variance in zip(CASE["n"], CASE["variance"], strict=True)]
AT = {"k": 2, "n": CASE["n"], "xbar": CASE["mean"], "S": ROOTS, "mu_0": CASE["mu0"]}


def log_value(expr):
    return math.log(plain_mpmath(expr, 8, AT, {"mu": [55, 61, 67]}))


def test_the_bayes_factors_as_derived():
    marginals = derived.alternative_marginal().expr / derived.null_marginal().expr
    assert log_value(marginals) == pytest.approx(CASE["log_bf_flat"], abs=1e-10)
    assert log_value(derived.flat_bayes_factor().expr) == pytest.approx(CASE["log_bf_flat"], abs=1e-10)
    assert log_value(derived.fractional_bayes_factor().expr) == pytest.approx(CASE["log_bf_fractional"], abs=1e-10)


def test_the_double_integral_as_derived():
    inner = derived.db_bayes_factor().expr.function.atoms(sp.Integral).pop()
    integrand = derived.db_bayes_factor().expr.function.xreplace({inner: inner.function})
    kernel, t = numeric.generate(integrand, args="mu t mu_0 n xbar S").unguarded, np.exp(np.arange(-50, 15, 0.25))
    total, _ = integrate.quad(
        lambda mu: 0.25 * t @ kernel(mu, t, CASE["mu0"], CASE["n"], CASE["mean"], ROOTS), 40, 80, points=[59.5, 61]
    )
    assert math.log(total) == pytest.approx(CASE["log_bf_db"], abs=1e-8)


def test_the_normaliser_keeps_its_condition():
    (condition,) = (c for c in derived.normaliser().where if c.has(sp.Symbol("q")))
    assert condition.as_set() == sp.Interval.open(sp.S.Half, sp.oo)


def test_every_derivation_prints_and_only_those_with_no_closed_form_keep_an_integral():
    for derivation in derived.derivations():
        assert derivation.where
        assert all(step.rule.endswith(".") and text(step.expr) and latex(step.expr) for step in derivation.steps)
    assert sum(not derivation.closed for derivation in derived.derivations()) == 5
