"""Finite and infinite sums."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from closedform.formula import tree
from closedform.formula.balls import Ball
from closedform.formula.breaks import breaks
from closedform.formula.errors import Divergent
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op
from closedform.verify.calculus import periodic
from closedform.verify.calculus.blocks import Block
from closedform.verify.calculus.extrapolation import sampled_series
from closedform.verify.calculus.integrals import total
from closedform.verify.calculus.integrand import Integrand
from closedform.verify.calculus.ledger import Stuck
from closedform.verify.calculus.ranges import Ranges
from closedform.verify.calculus.series_tails import Series, SeriesTail
from closedform.verify.calculus.terms import sharp_term, whole_limits

LONGEST_PERIOD = 64


def summation(node: Node, evaluator: Evaluator, variant: int) -> Ball:
    body, name = node.args[0], node.data
    low, high = whole_limits(node, evaluator)
    if low is None:
        mirrored = tree.substitute(body, {name: -tree.variable(name)})
        left = tree.make(Op.SUM, name, (mirrored, tree.number(1 if high is None else -high), tree.INFINITY))
        return evaluator.value(
            left if high is not None else left + tree.make(Op.SUM, name, (body, tree.ZERO, tree.INFINITY))
        )
    terms = Integrand(body, name, tree.variable(name))
    if high is not None:
        first, last = low, high
        return _settle(
            body, lambda ranges: ranges.ledger.push(Block(ranges, terms, first, last)), evaluator, variant, False
        )
    terms, low = _by_residues(terms, low, evaluator)
    series = Series(terms, evaluator)
    if series.form is None:
        return sampled_series(partial(sharp_term, terms), low, evaluator, variant)
    if terms.needs_form:
        series.terms = replace(terms, form=series.form.in_linear_variable(0))
    try:
        return _settle(
            body, lambda ranges: ranges.ledger.push(SeriesTail(ranges, series, low)), evaluator, variant, terms.loose
        )
    except Divergent as divergent:  # It was found by the integral test.
        raise Divergent(divergent.reason.replace("the integral", "the sum"), divergent.sign) from None


def _settle(body: Node, lay_out: Callable[[Ranges], None], evaluator: Evaluator, variant: int, sampled: bool) -> Ball:
    """With rigorous bounds if they can be had, else by sampling."""
    if not sampled:
        with suppress(Stuck):
            return total(body, lay_out, evaluator, variant, sampled=False)
    return total(body, lay_out, evaluator, variant, sampled=True)


def _by_residues(terms: Integrand, low: int, evaluator: Evaluator) -> tuple[Integrand, int]:
    """Where floors or cases repeat with the index, whole periods of terms are added first, and make a smooth term."""
    period = periodic.period(terms.node, terms.name, evaluator, tree.ONE)
    if period is None or period.data > LONGEST_PERIOD:
        return terms, low
    if not any(each.kink for each in breaks(terms.node, terms.name)) and Series(terms, evaluator).eventually:
        return terms, low
    start = tree.variable(terms.name) * period + low
    parts = [periodic.on_integers(terms.at(start + r), terms.name, evaluator) for r in range(int(period.data))]
    for part in parts:
        form = Series(terms.of(part), evaluator).form
        if form is None or form.growth >= 0:  # Grouping terms that do not tend to zero would hide the divergence.
            if form and form.sharp:
                raise Divergent("the terms of the sum do not tend to zero")
            return terms, low
    return terms.of(tree.add([(part, 1) for part in parts])), 0
