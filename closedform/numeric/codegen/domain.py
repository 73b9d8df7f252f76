"""A formula's conditions, as a test on the arguments and as signs that the rewrites may rely on."""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from closedform.formula.conditions import Conditions
from closedform.formula.errors import InputError
from closedform.numeric.codegen.lowering import index_along, lower, scope_of
from closedform.numeric.codegen.node import Node, both, node
from closedform.numeric.codegen.rewrites import Signs
from closedform.numeric.codegen.variables import Variables, variables_of


def domain_of(conditions: Conditions, variables: Variables) -> tuple[Node, Signs]:
    """Equations are taken on trust, since rounded arguments seldom meet them. So are conditions on other names."""
    if unreal := sorted(conditions.complexes & {argument.name for argument in variables.arguments}):
        raise InputError(f"Generated code takes real arguments, and {unreal[0]} is declared complex.")
    tests = [*_relations(conditions, variables), *_whole_numbers(conditions, variables)]
    return both(map(_at_every_index, tests)), Signs(tests)


def _relations(conditions: Conditions, variables: Variables) -> Iterator[Node]:
    for relation in conditions.relations:
        own = variables_of([relation], None)
        scope = scope_of(variables) | scope_of(Variables((), own.lengths, own.indices))
        if all(each in variables.arguments or (not each.rank and each.name in scope) for each in own.arguments):
            with suppress(InputError):  # A condition with no numeric form, such as one on an undefined function.
                yield from () if isinstance(relation, sp.Eq) else [lower(relation, scope)]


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
