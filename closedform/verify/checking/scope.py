"""One step of a claim with its definitions written out, and the conditions that bear on it, stated or implied."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import sympy as sp
from sympy.core.relational import Relational

from closedform.formula import printing
from closedform.formula.build import unevaluated
from closedform.formula.errors import InputError, Undecided
from closedform.formula.inert import Entries, Expectation
from closedform.verify.checking.binding import bound, free, nodes, outside
from closedform.verify.checking.claim import Claim, SymbolicMatrix
from closedform.verify.checking.unrolling import unknown_calls

RANGED = (sp.Sum, sp.Product, Entries)
Names = frozenset[sp.Basic]


@dataclass(frozen=True)
class Scope:
    step: Relational
    relations: tuple[sp.Basic, ...]
    unrelated: tuple[sp.Basic, ...]  # Conditions on other variables, which need only be consistent.
    families: tuple[sp.Basic, ...]  # Their parameters must be valid.
    counts: Names  # What sets a length or a size: an index that is none of these stands for every index.
    integers: frozenset[str]
    complexes: frozenset[str]
    matrices: dict[str, SymbolicMatrix] = field(hash=False)

    def every_index(self, relation: sp.Basic) -> list[sp.Symbol]:
        return sorted(_indices(relation) - self.counts, key=str)

    def described(self) -> tuple[str, ...]:
        """The conditions, for a reader."""
        names = sorted({str(name) for part in (self.step, *self.relations) for name in self._variables(part)})
        kinds = [f"{name} integer" for name in names if name in self.integers]
        kinds += [f"{name} complex" for name in names if name in self.complexes]
        for name in filter(self.matrices.__contains__, names):
            matrix = self.matrices[name]
            kinds.append(f"{name} {matrix.kind} ({printing.text(matrix.height)} by {printing.text(matrix.width)})")
        return (*kinds, *map(printing.text, self.relations))

    def _variables(self, part: sp.Basic) -> Names:
        return free(part) if part is self.step else free(part).difference(self.every_index(part))


def scope_of(claim: Claim, step: Relational) -> Scope:
    """What one step of a chain implies of a variable, by summing up to it or as a parameter, holds in all steps."""
    whole, step = sp.Tuple(*map(claim.written_out, claim.steps)), _differentiated(claim.written_out(step))
    if unknown := [call.name for call in unknown_calls(step) if call.name not in claim.arbitrary]:
        raise Undecided(f'define {unknown[0]}, or declare "{unknown[0]} function" if the claim is about every function')
    if random := sorted(claim.laws.keys() & map(str, free(step))):
        raise InputError(f"{random[0]} is random, so a claim can hold it only inside E, Var, Cov or P.")
    stated = [claim.written_out(relation) for relation in claim.relations]
    dimensions = [size for matrix in claim.matrices.values() for size in (matrix.height, matrix.width)]
    limits = [limit for part in (whole, *stated) for _, *ends in _ranges(part) for limit in ends]
    counts = frozenset().union(*map(_whole, [*limits, *dimensions])) - _indices(sp.Tuple(*limits))
    bearing = _related(whole, stated, counts, claim)
    implied = [*_forward_ranges([whole, *bearing], bearing), *_index_ranges(whole, bearing, counts, claim)]
    relations = tuple(dict.fromkeys(_related(step, [*bearing, *implied], counts, claim)))
    integers = claim.integers | {str(name) for name in counts | _indices(whole)}
    unrelated = tuple(relation for relation in stated if relation not in bearing)
    laws = [
        *map(claim.written_out, claim.laws.values()),
        *(node.args[1][1] for node in nodes(whole) if type(node) is Expectation),
    ]
    families = tuple(law for law in dict.fromkeys(laws) if free(law) & free(step) and not _indices(law))
    return Scope(step, relations, unrelated, families, counts, integers, claim.complexes, claim.matrices)


def _indices(expr: sp.Basic) -> Names:
    """The free symbols that are part of an index."""
    if isinstance(expr, sp.Indexed):
        return frozenset(name for index in expr.indices for name in free(index) if isinstance(name, sp.Symbol))
    if variables := bound(expr):
        return (_indices(expr.args[0]) - set(variables)).union(*map(_indices, outside(expr)))
    return frozenset().union(*map(_indices, expr.args))


def _whole(limit: sp.Basic) -> Names:
    """The variables that must be integers for the limit of a sum to be one. Under `floor`, none need be."""
    if isinstance(limit, sp.Indexed):
        return frozenset([limit.base])
    if isinstance(limit, sp.Add | sp.Mul | sp.Pow | sp.Min | sp.Max | sp.Abs):
        return frozenset().union(*map(_whole, limit.args))
    return frozenset([limit] if isinstance(limit, sp.Symbol) else [])


def _ranges(expr: sp.Basic, hidden: Names = frozenset()) -> Iterator[tuple[sp.Basic, sp.Expr, sp.Expr]]:
    """Each sum or product with its ends, which are 0 where they follow an outer variable. Also derivatives' orders."""
    if isinstance(expr, RANGED):
        ends = [sp.S.Zero if _whole(end) & hidden else end for end in outside(expr)]
        yield expr if ends == list(outside(expr)) else sp.S.Zero, ends[0], ends[1]
    if isinstance(expr, sp.Derivative):
        yield from ((expr, sp.S.One, order) for _, order in expr.args[1:] if not free(order) & hidden)
    for place, arg in enumerate(expr.args):
        yield from _ranges(arg, hidden if place else hidden.union(bound(expr)))


def _related(step: sp.Basic, stated: list[sp.Basic], counts: Names, claim: Claim) -> list[sp.Basic]:
    """The conditions that share a variable with the step, directly or through one another."""

    def names(expr: sp.Basic, indices: Names) -> set[str]:
        found = set(map(str, free(expr) - indices))
        matrices = [claim.matrices[name] for name in found & claim.matrices.keys()]
        return found.union(*(map(str, free(matrix.height) | free(matrix.width)) for matrix in matrices))

    reached, mentions = names(step, frozenset()), [names(relation, _indices(relation) - counts) for relation in stated]
    for _ in stated:
        reached = reached.union(*(mentioned for mentioned in mentions if mentioned & reached))
    return [relation for relation, mentioned in zip(stated, mentions, strict=True) if mentioned <= reached]


def _forward_ranges(parts: Iterable[sp.Basic], stated: list[sp.Basic]) -> Iterator[sp.Basic]:
    """A sum does not run backwards, on which conventions differ, and is not empty unless the conditions allow it."""
    constrained = frozenset().union(*(free(relation) for relation in stated if not _sums_over(relation)))
    for node, low, high in (found for part in parts for found in _ranges(part)):
        variables = _whole(low) | _whole(high)
        if node != 0 and variables and not {low, high} & {sp.oo, -sp.oo}:
            may_be_empty = isinstance(node, sp.Derivative) or (
                variables & constrained and not isinstance(node, Entries)
            )
            least = low - 1 if may_be_empty else low
            if not any(_implies(relation, high - least) for relation in stated):
                yield unevaluated(sp.Ge, [high, least])


def _sums_over(relation: sp.Basic) -> bool:
    return any(isinstance(node, RANGED) for node in nodes(relation))


def _implies(relation: sp.Basic, nonnegative: sp.Expr) -> bool:
    if not isinstance(relation, sp.Lt | sp.Le | sp.Gt | sp.Ge) or not all(side.is_Atom for side in relation.args):
        return False
    slack = nonnegative - (relation.gts - relation.lts)
    return bool(slack.is_Rational and slack >= 0)


def _index_ranges(step: sp.Basic, stated: list[sp.Basic], counts: Names, claim: Claim) -> Iterator[sp.Basic]:
    """A free index with no range of its own has that of the sum over the same variable, or of the matrix."""
    constrained = frozenset().union(*(free(relation) - _indices(relation) for relation in stated))
    unranged = _indices(step) - counts - constrained
    for entry in (node for node in nodes(step) if isinstance(node, sp.Indexed)):
        for place, index in enumerate(entry.indices):
            if index in unranged:
                low, high = _extent(entry.base, place, [step, *stated], claim)
                yield unevaluated(sp.Ge, [index, low])
                yield from [unevaluated(sp.Le, [index, high])] * (high != sp.oo)


def _extent(base: sp.IndexedBase, place: int, parts: list[sp.Basic], claim: Claim) -> tuple[sp.Expr, sp.Expr]:
    if matrix := claim.matrices.get(base.name):
        return sp.S.One, matrix.width if place else matrix.height
    for node, low, high in (found for part in parts for found in _ranges(part)):
        entries = [entry for entry in nodes(node) if isinstance(entry, sp.Indexed) and entry.base == base]
        summed = any(entry.indices[place : place + 1] == bound(node) for entry in entries)
        if isinstance(node, RANGED) and summed and not _indices(sp.Tuple(low, high)):
            return low, high
    return sp.S.One, sp.oo


def _differentiated(step: Relational) -> Relational:
    """An equation between antiderivatives holds up to a constant, so it is checked as one between derivatives."""
    indefinite = [node for node in nodes(step) if isinstance(node, sp.Integral) and not bound(node)]
    variables = {integral.args[1][0] for integral in indefinite}
    if not variables:
        return step
    if len(variables) > 1 or not isinstance(step, sp.Eq):
        raise Undecided("an integral without limits is only checked in an equation, and in one variable")
    variable = variables.pop()
    return _differentiated(unevaluated(sp.Eq, [_derivative(side, variable) for side in step.args]))


def _derivative(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    if not any(isinstance(node, sp.Integral) and not bound(node) for node in nodes(expr)):
        return unevaluated(sp.Derivative, [expr, sp.Tuple(x, 1)])
    if isinstance(expr, sp.Integral) and not bound(expr):
        return expr.args[0]
    if isinstance(expr, sp.Add):
        return unevaluated(sp.Add, [_derivative(term, x) for term in expr.args])
    if isinstance(expr, sp.Mul) and sum(x in free(factor) for factor in expr.args) == 1:
        return unevaluated(sp.Mul, [_derivative(factor, x) if x in free(factor) else factor for factor in expr.args])
    raise Undecided("an integral without limits is only checked as a term with a constant factor")
