"""Standalone source, and what measurement says of it.

Rewrites are chosen on one sample of the domain. Every figure comes from another, against the guarded kernel.
"""

import html
import math
import textwrap
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from closedform.formula.limits import DEFAULT_SECONDS
from closedform.formula.printing import text
from closedform.formula.worker import OutOfTime, WorkerLost, isolated
from closedform.numeric.codegen.blueprint import Blueprint
from closedform.numeric.codegen.kernel import Kernel
from closedform.numeric.codegen.last_resort import UndecidedWarning
from closedform.numeric.codegen.node import NAN, Node, Program, in_order, node, where
from closedform.numeric.codegen.shapes import entries_of, matrix_shape
from closedform.numeric.codegen.targets import python, target
from closedform.numeric.codegen.tuning.search import tuned
from closedform.verify.digits import correct_digits, floored, is_normal
from closedform.verify.sampling import DRAWS_PER_POINT, Span, drawn, spans_of

Array = NDArray[Any]

TRAINING_POINTS, TRIAL_POINTS, FRESH_POINTS = 400, 2000, 1000
MOST_FAILURES = 100
ARRAY_LENGTH = 3
LONGEST_SUM = 200  # The largest value drawn for an argument that is a limit of a sum.
EXPORT_DIGITS = 11  # Code with fewer, at any measured point, is said to fall short.
REFERENCE_DIGITS = 15
HEADER_WIDTH = 110


@dataclass(frozen=True)
class Digits:
    """Correct digits at those of the sampled points where the true value is a normal double."""

    worst: float
    median: float
    points: int
    worst_point: dict[str, Any]

    def __str__(self) -> str:
        return f"worst {floored(self.worst)}, median {floored(self.median)}" if self.points else "not measured"


@dataclass(frozen=True, repr=False)
class Export:
    """`measured_in` is the language itself, or "python" if that could not be run here."""

    language: str
    source: str
    digits: Digits
    measured_in: str
    shortfall: str

    def __repr__(self) -> str:
        return self.source


@dataclass(frozen=True, repr=False)
class Explanation:
    """Digits of the formula as written, after the `rewrites` of every kernel, and after the `tuning` for export."""

    rewrites: tuple[str, ...]
    tuning: tuple[str, ...]
    before: Digits
    rewritten: Digits
    after: Digits
    guarded: float

    def __repr__(self) -> str:
        lines = [f"Correct digits on {self.before.points} points", f"  as written   {self.before}"]
        lines += [f"  rewritten    {self.rewritten}", *(f"    {rule}" for rule in self.rewrites)]
        lines += [f"  exported     {self.after}", *(f"    {rule}" for rule in self.tuning)]
        return "\n".join([*lines, f"  guarded      at least {self.guarded:g}"])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


class Exporter:
    def __init__(self, blueprint: Blueprint) -> None:
        blueprint.require_code()
        self.blueprint, self._args, self._exports = blueprint, blueprint.signature().names, dict[str, Export]()

    def explanation(self) -> Explanation:
        plan, (program, tuning) = self.blueprint, self._tuned
        before, rewritten, after = (
            self._digits(_in_python(each, self._fresh)) for each in (plan.as_written, plan.program, program)
        )
        return Explanation(tuple(plan.rules), tuple(tuning), before, rewritten, after, plan.recipe.digits)

    def export(self, language: str) -> Export:
        module, language = target(language), language.lower()
        if language not in self._exports:
            module.source(self.blueprint.program)  # A refusal need not wait for the search.
            program, inside = self._tuned[0], self.blueprint.domain.inside
            program = replace(program, outputs=tuple(where(inside, output, NAN) for output in program.outputs))
            runner = module if module.is_installed() else python
            digits = self._digits(runner.run(runner.source(program), program, self._fresh) if self._has_points else [])
            export = Export(language, "", digits, language if runner is module else "python", _shortfall(digits))
            self._exports[language] = replace(export, source=module.source(program, self._header(export)))
        return self._exports[language]

    def _header(self, export: Export) -> list[str]:
        recipe, digits = self.blueprint.recipe, export.digits
        domain = [
            *map(text, recipe.conditions.relations),
            *(f"{n} integer" for n in sorted(recipe.conditions.integers)),
        ]
        run = "" if export.measured_in == export.language else ", running the same steps in Python"
        prose = [
            f"Correct digits: {digits}, on {digits.points} fresh points of the domain{run}." if digits.points else "",
            export.shortfall,
            "Generated by closedform. Plain double precision: unlike the kernel, this code does not check its digits.",
        ]
        return [
            *(f"Formula: {text(formula)}" for formula in recipe.formulas),
            f"Arguments: {', '.join(self._args) or 'none'}",
            f"Domain: {', '.join(domain) or 'wherever the formula is real'}",
            *(line for paragraph in prose for line in textwrap.wrap(paragraph, HEADER_WIDTH)),
        ]

    @cached_property
    def _tuned(self) -> tuple[Program, list[str]]:
        """A rare regime can escape the first sample, so the points where its result fails join a second search."""
        program, pool = self.blueprint.program, self._sample(TRAINING_POINTS + TRIAL_POINTS, seed=0)
        if not (program.is_scalar and pool and len(pool[0])):
            return program, []
        rows, truth = np.stack(pool, -1), self._reference(pool)
        first = _searched(program, rows[:TRAINING_POINTS])
        digits = _digits_at_points(_in_python(first[0], pool), truth, len(rows))
        if not (failures := np.flatnonzero(digits < EXPORT_DIGITS + 1)[-MOST_FAILURES:]).size:
            return first
        second = _searched(program, np.vstack([rows[:TRAINING_POINTS], rows[failures]]))
        again = _digits_at_points(_in_python(second[0], pool), truth, len(rows))
        return second if (again < EXPORT_DIGITS + 1).sum() < (digits < EXPORT_DIGITS + 1).sum() else first

    @cached_property
    def _fresh(self) -> list[Array]:
        return self._sample(FRESH_POINTS, seed=1)

    @property
    def _has_points(self) -> bool:
        return all(map(len, self._fresh))

    def _sample(self, count: int, seed: int) -> list[Array]:
        """An array for each argument, with up to `count` points of the domain on its first axis."""
        program, shapes = (
            self.blueprint.program,
            [(ARRAY_LENGTH,) * each.rank for each in self.blueprint.program.arguments],
        )
        if not shapes:
            return []
        rows = drawn(self._spans(), count * DRAWS_PER_POINT, np.random.default_rng(seed))
        parts = np.split(rows, np.cumsum([math.prod(shape) for shape in shapes])[:-1], axis=1)
        arrays = [part.reshape((-1, *shape)) for part, shape in zip(parts, shapes, strict=True)]
        inside = python.loaded(python.source(Program(program.arguments, (self.blueprint.domain.inside,), False)))(
            *arrays
        )
        return [array[inside][:count] for array in arrays]

    def _spans(self) -> list[Span]:
        program = self.blueprint.program
        ranges = [value for value in in_order(program.outputs) if value.op in ("range", "take")]
        limits = {value.data for value in in_order(ranges) if value.op == "input"}
        columns = [each for each in program.arguments for _ in range(ARRAY_LENGTH**each.rank)]
        spans = spans_of([each.name + "[]" * bool(each.rank) for each in columns], self.blueprint.recipe.conditions)
        short = [Span(max(s.low, min(-LONGEST_SUM, s.high)), min(s.high, max(LONGEST_SUM, s.low)), True) for s in spans]
        return [limit if each in limits else span for each, span, limit in zip(columns, spans, short, strict=True)]

    @cached_property
    def _truth(self) -> list[Array]:
        return self._reference(self._fresh)

    def _reference(self, arrays: Sequence[Array]) -> list[Array]:
        reference = Kernel(replace(self.blueprint.recipe, digits=REFERENCE_DIGITS, several=True, backend="numpy"))
        with warnings.catch_warnings(action="ignore", category=UndecidedWarning):
            return list(reference(*arrays))

    def _digits(self, results: Sequence[Array]) -> Digits:
        count = len(self._fresh[0]) if self._fresh else 1
        digits = _digits_at_points(results, self._truth, count) if count else np.empty(0)
        if not len(judged := digits[np.isfinite(digits)]):
            return Digits(math.nan, math.nan, 0, {})
        point = {name: array[digits.argmin()].tolist() for name, array in zip(self._args, self._fresh, strict=True)}
        return Digits(float(judged.min()), float(np.median(judged)), len(judged), point)


def _searched(program: Program, rows: Array) -> tuple[Program, list[str]]:
    inputs = [node("input", data=argument) for argument in program.arguments]
    entries = [entry for output in program.outputs for entry in entries_of(output)]
    with suppress(OutOfTime, WorkerLost):  # The header then shows what the fixed rewrites achieve alone.
        forms, rules = isolated(tuned, entries, inputs, rows, seconds=DEFAULT_SECONDS / 2)
        return replace(program, outputs=tuple(_regrouped(output, forms) for output in program.outputs)), rules
    return program, []


def _in_python(program: Program, arrays: Sequence[Array]) -> list[Array]:
    return python.run(python.source(program), program, arrays)


def _digits_at_points(results: Sequence[Array], truth: Sequence[Array], count: int) -> Array:
    """For each point, the least over its entries that are normal doubles: infinite if it has none."""
    computed, true = (np.hstack([np.reshape(a, (count, -1)) for a in arrays]) for arrays in (results, truth))
    return np.where(is_normal(true), correct_digits(computed, true), math.inf).min(-1, initial=math.inf)


def _regrouped(output: Node, forms: list[Node]) -> Node:
    """Takes this output's entries off the front of `forms`."""
    entries = [forms.pop(0) for _ in entries_of(output)]
    return node("stack", *entries, data=shape) if (shape := matrix_shape(output)) else entries[0]


def _shortfall(digits: Digits) -> str:
    if not digits.points:
        return "WARNING: the accuracy was not measured, since no sampled point of the domain has a normal value."
    if digits.worst >= EXPORT_DIGITS:
        return ""
    at = ", ".join(f"{name} = {value}" for name, value in digits.worst_point.items())
    return f"WARNING: the rewrites fall short, with {floored(digits.worst)} correct digits at {at or 'the one point'}."
