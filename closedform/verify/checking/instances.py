"""A step of a claim as scalar problems: one for each size that is tried, and for each entry of a matrix."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice, product
from random import Random

import sympy as sp
from sympy.core.relational import Relational

from closedform.formula import printing, tree
from closedform.formula.build import unevaluated
from closedform.formula.domain import Domain, EmptyDomain
from closedform.formula.domain_charts import Chart
from closedform.formula.errors import InputError, Undecided
from closedform.formula.tree import Node
from closedform.verify.calculus import Calculus, untangled
from closedform.verify.checking import matrices
from closedform.verify.checking.assumptions import is_whole
from closedform.verify.checking.binding import free, nodes, substituted
from closedform.verify.checking.matrices import Grid, Unsupported
from closedform.verify.checking.scope import Scope
from closedform.verify.checking.unrolling import NeedsSize, NoSuchEntry, Unroller, unknown_calls

# Which of the admissible sizes, counted from the least, the first size takes in each attempt. Later sizes are drawn.
RANKS = (0, 1, 2, 2, 3, 1, 4, 3, 6, 24)
FEWEST_INSTANCES = 3
LARGEST_SIZE = 120
LARGEST_BOUND = 40  # A length just above a larger number would take too long to search.
# No further size is tried once more terms than this are written out: a claim with a few sums reaches length 25.
TERM_BUDGET = 100


@dataclass(frozen=True, eq=False)
class Problem:
    """A relation on a domain of scalars. Between matrices it is a generic weighted sum of those between `entries`."""

    relation: Relational
    domain: Domain
    chosen: Mapping[str, sp.Basic]  # The sizes and stand-in functions behind it.
    entries: Mapping[str, Relational]
    has_sequence: bool  # A limit in it runs over the integers.
    _sides: dict[Chart, list[Node]] = field(default_factory=dict)

    @property
    def sign(self) -> str:
        return self.relation.rel_op

    @property
    def stand_ins(self) -> list[str]:
        return [name for name, value in self.chosen.items() if isinstance(value, sp.Lambda)]

    def sides(self, chart: Chart) -> list[Node]:
        """The sides as trees in the chart's free variables."""
        if chart not in self._sides:
            self._sides[chart] = [untangled(self.domain.lowered(side, chart)) for side in self.relation.args]
        return self._sides[chart]


@lru_cache(maxsize=32)
def problems(scope: Scope, most: int = FEWEST_INSTANCES) -> tuple[Problem, ...]:
    """The first instances, smallest first. Raises `EmptyDomain` or `Undecided` if there is none."""
    if scope.unrelated:
        _require_consistent(replace(scope, step=_TRIVIAL, relations=scope.unrelated, unrelated=(), families=()))
    return tuple(islice(_instances(scope), most))


_TRIVIAL = unevaluated(sp.Eq, [sp.S.Zero, sp.S.Zero])


@lru_cache(maxsize=32)
def _require_consistent(scope: Scope) -> None:
    try:
        next(_instances(scope))
    except Undecided:  # Conditions that do not bear on the claim are only refused if they are contradictory.
        return


def _instances(scope: Scope) -> Iterator[Problem]:
    failures: list[Exception] = []
    found = terms = 0
    unsampled = None
    for builder in _builders(scope, failures):
        try:
            yield builder.problem()
            found, terms = found + 1, terms + builder.unroller.terms
        except (EmptyDomain, Undecided) as failure:
            failures.append(failure)
            unsampled = failure if type(failure) is Undecided else unsampled
        if found >= FEWEST_INSTANCES and terms > TERM_BUDGET:
            return
    if found == 1 and unsampled:  # One size, which is often the trivial one, is no evidence for the others.
        raise unsampled
    if not found:
        raise _most_telling(failures, sized=bool(scope.counts) and len(failures) > 1)


def _most_telling(failures: list[Exception], sized: bool) -> Exception:
    failure = next((each for each in failures if isinstance(each, Undecided)), failures[0])
    if sized and isinstance(failure, EmptyDomain):
        return EmptyDomain(f"{failure} Nor was one at the other sizes that were tried, up to about {RANKS[-1] + 1}.")
    return failure


def _builders(scope: Scope, failures: list[Exception]) -> Iterator["_Builder"]:
    """The claim written out for each distinct choice of sizes."""
    rng, tried = Random(0), []
    for attempt, rank in enumerate((*RANKS, *_ranks_beyond_bounds(scope.step))):
        try:
            builder = _sized(scope, rank, attempt, rng)
        except Unsupported:
            raise
        except (EmptyDomain, Undecided) as failure:
            failures.append(failure)
            continue
        if builder.chosen not in tried:
            tried.append(builder.chosen)
            yield builder
        if not builder.chosen:
            return


def _ranks_beyond_bounds(step: Relational) -> list[int]:
    """A bound such as the 30 in Σ x[i] <= 30 may hold only up to that length."""
    return sorted({bound + 1 for bound in _bounds(step) if RANKS[-1] <= bound < LARGEST_BOUND})[-1:]


def _bounds(step: Relational) -> list[int]:
    return [] if isinstance(step, sp.Eq) else [int(abs(node)) for node in nodes(step) if isinstance(node, sp.Rational)]


def may_hold_only_while_short(scope: Scope) -> bool:
    """Whether an inequality has a symbolic length, and a number in it is beyond every length that is tried."""
    sizes = [name for name, value in problems(scope)[0].chosen.items() if isinstance(value, sp.Integer)]
    large = max(_bounds(scope.step), default=0) >= LARGEST_BOUND
    return large and bool(sizes) and max(_admissible(scope, sizes[0], {})) >= LARGEST_BOUND


def _sized(scope: Scope, rank: int, trial: int, rng: Random) -> "_Builder":
    """Give values to the sizes one by one, as writing the claim out turns out to need them."""
    sizes: dict[str, int] = {}
    while True:
        try:
            return _Builder(scope, Unroller(sizes, scope.matrices, trial))
        except NeedsSize as need:
            options = _admissible(scope, need.name, sizes)
            sizes[need.name] = rng.choice(options[: min(rank, 4) + 1]) if sizes else options[: rank + 1][-1]


def _admissible(scope: Scope, name: str, sizes: dict[str, int]) -> list[int]:
    """The values of one size that the conditions on it and the earlier sizes allow, least first."""
    base = name.partition("[")[0]
    if name in sizes or not any(base in map(str, free(part)) for part in (scope.step, *scope.relations, *scope.counts)):
        raise Undecided(f"the size {name} is not a whole-number variable of the claim")
    unroller = Unroller(sizes, {})
    relations: list[sp.Basic] = []
    unroller.indices.update(int(index) for index in name.partition("[")[2].rstrip("]").split(",") if index)
    known = {base, *(size.partition("[")[0] for size in sizes)}
    for relation in scope.relations:
        if {str(symbol) for symbol in free(relation).difference(scope.every_index(relation))} <= known:
            relations += _on_sizes(scope, relation, unroller, name)
    line = _domain((name,), tuple(relations), frozenset([name]), frozenset()).charts
    order = [*range(0 if relations else 1, LARGEST_SIZE), *range(-1, -9, -1)]
    options = [k for k in order if any(chart.admits({name: tree.number(k)}) for chart in line)]
    if not options:
        raise Undecided(f"{name} would have to be above {LARGEST_SIZE}, which is too large to write out")
    return options


def _on_sizes(scope: Scope, relation: sp.Basic, unroller: Unroller, name: str) -> list[sp.Basic]:
    try:
        return [each for each in _for_every_index(scope, relation, unroller) if set(map(str, free(each))) == {name}]
    except NeedsSize:
        return []


def _for_every_index(scope: Scope, relation: sp.Basic, unroller: Unroller) -> list[sp.Basic]:
    """A condition on x[i], for each index in use. A matrix lacks some of them, and an equation has one per entry."""
    indices, used = scope.every_index(relation), unroller.indices | {1}
    relations: list[sp.Basic] = []
    for values in product(map(sp.Integer, range(min(used), max(used) + 1)), repeat=len(indices)):
        each = substituted(relation, dict(zip(indices, values, strict=True)))
        try:
            relations += (
                _entry_by_entry(each, unroller).values() if isinstance(each, sp.Eq) else [unroller.scalar(each)]
            )
        except NoSuchEntry:
            continue
    return relations


def _entry_by_entry(relation: Relational, unroller: Unroller) -> dict[str, Relational]:
    sides = [unroller.value(side) for side in relation.args]
    if not any(isinstance(side, Grid) for side in sides):
        return {"": unevaluated(relation.func, sides)}
    if not isinstance(relation, sp.Eq):
        raise InputError(f"Matrices can only be compared with =, unlike in {printing.text(relation)}.")
    left, right = matrices.conformed(sides, "compare")
    places = product(*map(range, left.shape))
    return {f"({i + 1}, {j + 1})": unevaluated(sp.Eq, [left.rows[i][j], right.rows[i][j]]) for i, j in places}


class _Builder:
    def __init__(self, scope: Scope, unroller: Unroller) -> None:
        self.scope, self.unroller = scope, unroller
        self.steps = _entry_by_entry(scope.step, unroller)
        for family in scope.families:
            unroller.law(family)
        particular = [relation for relation in scope.relations if not scope.every_index(relation)]
        ordered = dict.fromkeys([*particular, *scope.relations])
        relations = [each for relation in ordered for each in _for_every_index(scope, relation, unroller)]
        if unknown := [call for relation in scope.relations for call in unknown_calls(relation)]:
            raise Undecided(f"the conditions speak of {unknown[0].name}, which has no definition")
        self.relations = tuple(dict.fromkeys(relations))
        self.chosen = {name: sp.Integer(size) for name, size in unroller.sizes.items()} | unroller.functions

    def problem(self) -> Problem:
        symbols = frozenset().union(*map(free, [*self.steps.values(), *self.relations]))
        implied = [condition for condition in self.unroller.implied if free(condition) <= symbols]
        wholes = [condition.args[0] for condition in implied if isinstance(condition, sp.Contains)]
        relations = [condition for condition in implied if not isinstance(condition, sp.Contains)]
        relations += [is_whole(whole) for whole in wholes if not whole.is_Symbol]
        names = tuple(sorted(map(str, symbols), key=lambda name: (name.partition("[")[0], len(name), name)))
        integers = _declared(names, self.scope.integers) | set(map(str, wholes))
        domain = _domain(names, (*self.relations, *relations), integers, _declared(names, self.scope.complexes))
        limits = (node for node in nodes(self.scope.step) if isinstance(node, sp.Limit))
        sequence = any(limit.args[1].name in self.scope.integers for limit in limits)
        if "" in self.steps:
            return Problem(self.steps[""], domain, self.chosen, {}, sequence)
        return Problem(_combined(list(self.steps.values())), domain, self.chosen, self.steps, sequence)


def _combined(equations: list[Relational]) -> Relational:
    """One equation that fails wherever one of these does, but for a coincidence that other points will not repeat."""
    weights = list(map(sp.Integer, Random(0).sample(range(10**3, 10**4), len(equations))))
    sides = zip(*(equation.args for equation in equations), strict=True)
    return unevaluated(sp.Eq, [matrices.added(map(matrices.multiplied, weights, side)) for side in sides])


def _declared(names: tuple[str, ...], declared: frozenset[str]) -> frozenset[str]:
    return frozenset(name for name in names if name.partition("[")[0] in declared)


@lru_cache(maxsize=256)
def _domain(
    names: tuple[str, ...], relations: tuple[sp.Basic, ...], integers: frozenset[str], complexes: frozenset[str]
) -> Domain:
    return Domain(names, relations, integers, complexes, Calculus)
