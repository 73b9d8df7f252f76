"""From the leaves up, give each node that loses digits the best of its candidates, or several by regime."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from closedform.formula.worker import seconds_left
from closedform.numeric.codegen.node import TRUE, ZERO, Node, in_order, inputs_of, is_condition, transformed, where
from closedform.numeric.codegen.tuning.candidates import RULES, Candidate
from closedform.numeric.codegen.tuning.samples import Samples

Array = NDArray[Any]

ENOUGH = 14.0  # Digits beyond these earn nothing.
GOOD = 13.0  # A node with these everywhere is left alone.
DEPTH = 3  # How often a candidate's own parts may be rewritten in turn.
MOST_REGIMES = 4
MOST_RATIOS = 4  # Variables whose ratios may mark a regime.
MOST_TRIALS = 600  # Candidates for one formula. A count, not a time, so that the result is the same on every machine.
RESERVE_SECONDS = 2
LEAST_GAIN = 1.0  # In lost digits over all the points, for a change to be worth its place in the code.
BRANCH_COST, NODE_COST = 1.0, 0.01
_ROUND_NUMBERS = "1e-16 1e-12 1e-8 1e-6 1e-4 1e-3 0.01 0.03 0.1 0.2 0.5 0.9 1 2 5 10 25 100 500 1e4 1e8"
_ROUND = list(map(Fraction, _ROUND_NUMBERS.split()))
THRESHOLDS = sorted([*_ROUND, Fraction(0), *(-each for each in _ROUND)])
_THRESHOLD_COLUMN = np.array(THRESHOLDS, float)[:, None]


@dataclass(frozen=True)
class _Form:
    """A way to compute a node, and the descriptions of the rules that led to it."""

    value: Node
    rules: tuple[str, ...] = ()


def tuned(outputs: Sequence[Node], inputs: Sequence[Node], rows: Array) -> tuple[list[Node], list[str]]:
    """Forms of the outputs that keep more digits on `rows`, and the rules that were used."""
    search = _Search(Samples(inputs, rows))
    forms = [search.best(output, DEPTH) for output in outputs]
    return [form.value for form in forms], list(dict.fromkeys(rule for form in forms for rule in form.rules))


class _Search:
    def __init__(self, samples: Samples) -> None:
        self.samples, self.trials = samples, 0
        self.known: dict[Node, tuple[int, _Form]] = {}

    def loss(self, form: Node, of: Node) -> Array:
        """The digits lost at each point. A first loss counts for most: it is the worst point that a header states."""
        lost = np.maximum(ENOUGH - self.samples.digits(form, of), 0)
        return np.minimum(lost, 5) + lost / 5

    def is_good(self, form: Node, of: Node) -> bool:
        return bool(self.samples.digits(form, of).min() >= GOOD)

    def best(self, value: Node, depth: int) -> _Form:
        if not value.args or is_condition(value) or not inputs_of(value):
            return _Form(value)
        if value not in self.known or self.known[value][0] < depth:
            self.known[value] = depth, self._searched(value, depth)
        return self.known[value][1]

    def _searched(self, value: Node, depth: int) -> _Form:
        if self.is_good(value, value):
            return _Form(value)
        current = self._from_parts(value, depth)
        options: list[tuple[_Form, Sequence[Node]]] = []
        for rule, candidate in self._candidates(value) if depth and not self.is_good(current.value, value) else ():
            options.append((_Form(candidate.form, (rule,)), candidate.features))
            if self.is_good(candidate.form, value):
                return options[-1][0]
            if not candidate.final:
                inner = (
                    self._by_groups(candidate.form, depth)
                    if candidate.grouped
                    else self.best(candidate.form, depth - 1)
                )
                options.append((_Form(inner.value, (rule, *inner.rules)), candidate.features))
            if self.is_good((merged := self._merged(value, current, options[-2:])).value, value):
                return merged
        return self._merged(value, current, options)

    def _from_parts(self, value: Node, depth: int) -> _Form:
        """The same operation on better operands. A partial sum is no operand: its terms are."""
        parts = [
            self._from_parts(arg, depth) if _continues(value, arg) else self.best(arg, depth) for arg in value.args
        ]
        return _Form(value.with_args([part.value for part in parts]), sum((part.rules for part in parts), ()))

    def _by_groups(self, value: Node, depth: int) -> _Form:
        first, second = (self.best(group, depth) for group in value.args)
        return _Form(first.value + second.value, first.rules + second.rules)

    def _candidates(self, value: Node) -> Iterator[tuple[str, Candidate]]:
        seen, (regular,) = {value}, transformed([value], _without_special_case)
        for rule in RULES:
            for candidate in rule(regular, self.samples.snapped):
                if self.trials >= MOST_TRIALS or seconds_left() < RESERVE_SECONDS:
                    return
                if candidate.form not in seen:
                    seen.add(candidate.form)
                    self.trials += 1
                    yield rule.__doc__ or "", candidate

    def _merged(self, value: Node, current: _Form, options: Sequence[tuple[_Form, Sequence[Node]]]) -> _Form:
        """Each step puts one option in place of the current form, everywhere or on one side of a threshold."""
        losses = [self.loss(form.value, value) for form, _ in options]
        costs = [NODE_COST * len(in_order([form.value])) for form, _ in options]
        variables = inputs_of(value)
        ratios = [a / b for a, b in combinations(variables[:MOST_RATIOS], 2)]
        for _ in range(MOST_REGIMES if options else 0):
            loss, steps = self.loss(current.value, value), []
            for (form, features), other, cost in zip(options, losses, costs, strict=True):
                gain, test = self._regime(loss - other, [*features, *variables, *ratios])
                steps.append((gain - cost, test, form))
            gain, test, form = max(steps, key=lambda step: step[0])
            if gain < LEAST_GAIN:
                break
            current = (
                form if test is TRUE else _Form(where(test, form.value, current.value), current.rules + form.rules)
            )
        return current

    def _regime(self, gains: Array, features: Sequence[Node]) -> tuple[float, Node]:
        """The test that takes in the most gain. Of thresholds that do equally well, the middle one is the safest."""
        best, test = float(gains.sum()), TRUE
        for feature in dict.fromkeys([*features, *map(abs, features)]) if gains.max() > 0 else ():
            values = self.samples.doubles(feature)
            for sign in (1, -1):
                totals = (sign * values < sign * _THRESHOLD_COLUMN) @ gains - BRANCH_COST
                if totals.max() > best + NODE_COST:
                    ties = np.flatnonzero(totals > totals.max() - LEAST_GAIN / 4)
                    threshold = THRESHOLDS[ties[len(ties) // 2]]
                    best, test = totals.max(), feature < threshold if sign > 0 else feature > threshold
        return best, test


def _without_special_case(value: Node) -> Node:
    """A case that is 0 where something vanishes would hide the rest from the rules. A regime keeps it if need be."""
    special = value.op == "where" and value.args[1] is ZERO and value.args[0].op in ("eq", "and")
    return value.args[2] if special else value


def _continues(value: Node, arg: Node) -> bool:
    return value.op == "add" and arg.op == "add" and arg is value.args[0]
