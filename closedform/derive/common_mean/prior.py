"""Appendix 1: from the normal density to the divergence-based prior of the common mean."""

from functools import cache

import sympy as sp

from closedform.derive.common_mean.notation import (
    SDS,
    TOTAL_SIZE,
    A,
    derivation,
    i,
    k,
    mu,
    mu_0,
    n,
    over_mu,
    public,
    q,
    sigma,
    sum_over_groups,
)
from closedform.derive.derivation import Derivation
from closedform.derive.information import derive_kl
from closedform.derive.kernels import Recognised, recognise
from closedform.families import Normal, StudentT


@cache
def kl_from_alternative() -> Derivation:
    """E log(f(x | μ)/f(x | μ0)), for the whole sample drawn with mean μ."""
    return _kl("KL of the alternative from the null", mu, mu_0)


@cache
def kl_from_null() -> Derivation:
    """E log(f(x | μ0)/f(x | μ)), for the whole sample drawn with mean μ0."""
    return _kl("KL of the null from the alternative", mu_0, mu)


def _kl(name: str, true_mean: sp.Symbol, other_mean: sp.Symbol) -> Derivation:
    one = derive_kl(Normal(true_mean, sigma), Normal(other_mean, sigma))
    return derivation(
        name,
        SDS,
        ("Take one observation of group i.", one.definition),
        *((step.rule, step.expr) for step in one.steps[1:-1]),
        ("Collect the terms.", sp.factor(one.expr)),
        ("Divergences of independent observations add.", sum_over_groups(n * sp.factor(one.expr))),
        definition=sp.Sum(public(n * one.definition), (i, 1, k)),
    )


@cache
def sum_divergence() -> Derivation:
    """D^S, the two directed divergences added."""
    there, back = kl_from_alternative(), kl_from_null()
    step = "Add the two directed divergences.", there.expr + back.expr
    return derivation("Sum divergence D^S", SDS, step, definition=sp.Add(there.definition, back.definition))


@cache
def min_divergence() -> Derivation:
    """D^M, twice the smaller directed divergence."""
    there, back = kl_from_alternative(), kl_from_null()
    return derivation(
        "Minimum divergence D^M",
        SDS,
        ("Subtract one directed divergence from the other.", there.expr - back.expr),
        ("Take twice the smaller.", 2 * sp.Piecewise((there.expr, there.expr - back.expr <= 0), (back.expr, True))),
        definition=2 * sp.Min(there.definition, back.definition, evaluate=False),
    )


@cache
def unitary_divergence() -> Derivation:
    """D^S for each observation."""
    whole = sum_divergence()
    step = "Divide D^S by the effective sample size, the total number of observations.", whole.expr / TOTAL_SIZE
    return derivation("Unitary divergence", SDS, step, definition=whole.definition / TOTAL_SIZE)


def unit_precision() -> sp.Expr:
    """A: the factor of the unitary divergence that is free of μ."""
    return unitary_divergence().expr.as_independent(public(mu), as_Add=False)[0]


def _kernel() -> sp.Expr:
    """(1 + unitary divergence)^(-q), in terms of A."""
    return (1 + A * (unitary_divergence().expr / unit_precision()).subs({public(mu): mu, public(mu_0): mu_0})) ** -q


@cache
def _student() -> Recognised:
    found = recognise(_kernel(), mu, StudentT)
    assert found
    return found


def _convergence() -> sp.Basic:
    return sp.reduce_inequalities(_student().member.parameters["df"] > 0, q)


@cache
def normaliser() -> Derivation:
    """c_S(q), the integral of (1 + unitary divergence)^(-q) over μ."""
    definition = over_mu((1 + unitary_divergence().expr) ** -q)
    df = _student().member.parameters["df"]
    return derivation(
        "Normaliser c_S(q)",
        (*SDS, public(_convergence())),
        ("Start from the definition.", definition),
        ("Write A for the factor of the unitary divergence that is free of μ.", over_mu(_kernel())),
        ("The integrand is a Student density up to a constant, if its degrees of freedom are positive.", df > 0),
        ("The integral is that constant.", _student().mass),
        ("Put A back.", _student().mass.subs(A, unit_precision())),
        definition=definition,
    )


def _exponent() -> sp.Expr:
    return _convergence().as_set().inf + sp.S.Half


@cache
def prior_given_precision() -> Derivation:
    """The DB prior of μ, which depends on the standard deviations through A alone."""
    kernel = _kernel().subs(q, _exponent())
    return derivation(
        "DB prior given A",
        (public(A) > 0,),
        ("The exponent is 1/2 above the infimum of those for which c_S is finite.", sp.Eq(q, _exponent())),
        ("Divide the kernel by c_S. The result is a Cauchy density.", kernel / _student().mass.subs(q, _exponent())),
        definition=public(kernel) / over_mu(kernel),
    )


@cache
def db_prior() -> Derivation:
    """The DB prior of μ given the standard deviations (Theorem 1)."""
    given = prior_given_precision()
    return derivation(
        "DB prior",
        SDS,
        *((step.rule, step.expr) for step in given.steps),
        ("Put A back.", given.expr.subs(public(A), unit_precision())),
        definition=given.definition.subs(public(A), unit_precision()),  # type: ignore[union-attr]
    )
