"""A formula's conditions, as tests on the arguments and as signs that the rewrites may rely on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp

from closedform.formula.conditions import Conditions
from closedform.formula.errors import InputError
from closedform.numeric.codegen.bounds import error_bounds
from closedform.numeric.codegen.lowering import Lowering, index_along, scope_of
from closedform.numeric.codegen.node import Node, both, equal, in_order, inputs_of, node
from closedform.numeric.codegen.rewrites import Signs
from closedform.numeric.codegen.variables import Variables, variables_of


@dataclass(frozen=True)
class Domain:
    """`inside` is true where the conditions hold in double precision, and `possible` where they may hold exactly.

    The two differ only in the `delicate` relations, which compute with the arguments before they compare.
    """

    inside: Node
    possible: Node
    delicate: tuple[sp.Basic, ...]
    signs: Signs


def domain_of(conditions: Conditions, variables: Variables) -> Domain:
    """Equations are taken on trust, since rounded arguments seldom meet them. So are conditions on other names."""
    if unreal := sorted(conditions.complexes & {argument.name for argument in variables.arguments}):
        raise InputError(f"Generated code takes real arguments, and {unreal[0]} is declared complex.")
    relations = dict(_relations(conditions, variables))
    tests = [*relations, *_whole_numbers(conditions, variables)]
    delicate = [test for test in relations if _is_delicate(test)]
    lenient = {test: test | ~equal(bound, 0) for test, bound in zip(delicate, error_bounds(delicate), strict=True)}
    inside, possible = (both(map(_at_every_index, each)) for each in (tests, [lenient.get(t, t) for t in tests]))
    return Domain(inside, possible, tuple(relations[test] for test in delicate), Signs(tests))


def _is_delicate(test: Node) -> bool:
    steps = in_order([test])
    computed = [step for step in steps if step.op not in ("input", "lt", "le", "eq", "and", "or", "not", "neg", "Abs")]
    return any(map(inputs_of, computed)) and not any(step.axes for step in steps)


def _relations(conditions: Conditions, variables: Variables) -> Iterator[tuple[Node, sp.Basic]]:
    for relation in conditions.relations:
        own = variables_of([relation], None)
        scope = scope_of(variables) | scope_of(Variables((), own.lengths, own.indices))
        if all(each in variables.arguments or (not each.rank and each.name in scope) for each in own.arguments):
            with suppress(InputError):  # A condition with no numeric form, such as one on an undefined function.
                yield from () if isinstance(relation, sp.Eq) else [(Lowering(scope)(relation), relation)]


def _whole_numbers(conditions: Conditions, variables: Variables) -> Iterator[Node]:
    arrays = {argument.name for argument in variables.arguments if argument.rank}
    scalars = {argument.name for argument in variables.arguments if not argument.rank}
    for argument in variables.arguments:
        if argument.name in conditions.integers and not (argument.rank and argument.name in arrays & scalars):
            indices = [index_along(f"axis {k}", ((argument, k),)) for k in range(argument.rank)]
            value = node("take", *indices, data=argument) if indices else node("input", data=argument)
            yield node("eq", value, node("floor", value))


def _at_every_index(test: Node) -> Node:
    for axis in test.axes:
        test = node("all", test, data=axis)
    return test
