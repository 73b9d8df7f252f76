"""What a claim's notation implies without saying so. Each of these shows in the verdict's conditions or definitions."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import sympy as sp

from closedform.formula.build import unevaluated
from closedform.formula.errors import InputError
from closedform.formula.names import INDEX_LETTERS, LENGTH, free_names
from closedform.verify.checking.binding import bound, nested, nodes, outside, substituted

_COUNT_LETTERS = frozenset("dkmnKMN")  # Where one of these is free, it may be the length that a sum leaves out.
_ORDERED = (sp.Lt, sp.Le, sp.Gt, sp.Ge)


def implied_complexes(statements: Iterable[sp.Basic]) -> set[str]:
    """Nobody writes Re z, Im z or arg z of a real variable, unless an inequality such as z > 0 shows that it is one."""
    found = [node for statement in statements for node in nodes(statement)]
    parts = [node.args[0] for node in found if isinstance(node, sp.re | sp.im | sp.arg)]
    ordered = [side for node in found if isinstance(node, _ORDERED) for side in node.args]
    return _plain_names(parts) - _plain_names(ordered)


def _plain_names(formulas: list[sp.Basic]) -> set[str]:
    return {formula.name for formula in formulas if formula.is_Symbol}


def implied_integers(steps: Iterable[sp.Basic]) -> set[str]:
    """The n of (2n - 1)!!, which has no agreed meaning between the integers."""
    calls = [node for step in steps for node in nodes(step) if isinstance(node, sp.factorial2)]
    return {name for call in calls for name in free_names(call)} & INDEX_LETTERS


def positive_scales(laws: Iterable[sp.Basic], described: set[str]) -> list[sp.Basic]:
    """The σ of N(μ, σ²) is a standard deviation, unless a condition says more of it."""
    squared = {node.args[0] for law in laws for node in nodes(law) if node.is_Pow and node.args[1] == 2}
    names = {node.name for node in squared if node.is_Symbol and node.name.startswith("sigma")}
    return [unevaluated(sp.Gt, [sp.Symbol(name), sp.S.Zero]) for name in sorted(names - described)]


def common_length(parts: list[sp.Basic]) -> Callable[[sp.Basic], sp.Basic]:
    """What gives a sum with no range that of the others, in any part of a claim, its conditions and its definitions."""
    names = set().union(*map(free_names, parts))
    if LENGTH.name not in names:
        return lambda part: part
    found = [node for part in parts for node in nodes(nested(part)) if isinstance(node, sp.Sum | sp.Product)]
    ranges = {tuple(outside(node)) for node in found if node.has(sp.Indexed)}
    stated = ranges - {(1, LENGTH)}
    if stated == ranges or not (stated or names & _COUNT_LETTERS):
        return lambda part: part
    if len(stated) != 1 or (ends := stated.pop())[0] != 1:
        raise InputError(r"The range of a sum is unclear. Write each as in \sum_{i=1}^n.")
    return lambda part: substituted(nested(part), {LENGTH: ends[1]})


def sample_means(steps: Iterable[sp.Basic], relations: Sequence[sp.Basic], declared: set[str]) -> Iterator[sp.Eq]:
    """The definition of xbar or xbar_n, if no equation gives it and the claim sums x[i] over one range."""
    whole = nested(sp.Tuple(*steps, *relations))
    given = _plain_names([side for relation in relations if isinstance(relation, sp.Eq) for side in relation.args])
    for name in sorted(name for name in free_names(whole) - declared - given if "bar" in name):
        base, _, size = name.partition("bar")
        sums = dict(_sums_of(base, whole))
        if len(sums) == 1 and size in ("", *(f"_{high}" for _, high in sums)):
            (low, high), entry = sums.popitem()
            total = sp.Sum(entry, (entry.indices[0], low, high))
            yield unevaluated(sp.Eq, [sp.Symbol(name), total / (high - low + 1)])


def _sums_of(base: str, formula: sp.Basic) -> Iterator[tuple[tuple[sp.Expr, ...], sp.Indexed]]:
    """Each range over which the base is summed, with its entry."""
    for node in (node for node in nodes(formula) if isinstance(node, sp.Sum | sp.Product)):
        for entry in (entry for entry in nodes(node.args[0]) if isinstance(entry, sp.Indexed)):
            if entry.base.name == base and tuple(entry.indices) == tuple(bound(node)):
                yield tuple(outside(node)), entry
