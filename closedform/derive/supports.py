"""The range of a variable, from a pair of ends, a SymPy set or conditions."""

import math
from typing import Any

import sympy as sp

from closedform.derive.terms import polynomial
from closedform.families.values import exact
from closedform.formula.conditions import read_conditions
from closedform.formula.errors import InputError
from closedform.formula.reading import Where

Support = tuple[sp.Expr, sp.Expr, bool, tuple[sp.Basic, ...]]  # The ends, whether integers, and the other conditions.
_HOW = 'a pair of ends such as (0, "oo"), a SymPy Interval or Range, or conditions such as "0 < x < 1"'


def read_support(support: Any, where: Where, x: sp.Symbol) -> Support:
    in_words = isinstance(support, str) or _are_conditions(support)
    conditions = [read_conditions(where), read_conditions(support if in_words else ())]
    low, high, whole = (-sp.oo, sp.oo, False) if in_words or support is None else _ends(support)
    integers = {name for found in conditions for name in found.integers}
    relations = [relation for found in conditions for relation in found.relations]
    own, others = sp.sift(relations, lambda relation: x.name in map(str, relation.free_symbols), binary=True)
    whole = whole or x.name in integers
    low, high = bounds(own, x, low, high, whole)
    declared = (sp.Contains(sp.Symbol(name), sp.S.Integers) for name in sorted(integers - {x.name}))
    return low, high, whole, (*others, *declared)


def _are_conditions(support: Any) -> bool:
    entries = support if isinstance(support, list | tuple) else [support]
    return any(
        getattr(entry, "is_Relational", False) or (isinstance(entry, str) and set("<>≤≥") & set(entry))
        for entry in entries
    )


def _ends(support: Any) -> tuple[sp.Expr, sp.Expr, bool]:
    if isinstance(support, range):
        support = sp.Range(support.start, support.stop, support.step)
    whole = support in (sp.S.Naturals, sp.S.Naturals0, sp.S.Integers) or getattr(support, "step", None) == 1
    if isinstance(support, sp.Interval) or (whole and support is not sp.S.EmptySet and support != sp.Range(0)):
        return support.inf, support.sup, bool(whole)
    if not (isinstance(support, list | tuple | sp.Tuple) and len(support) == 2):
        raise InputError(f"The support of a Density is {_HOW}, not {support!r}.")
    low, high = (sp.S(end) if end in (math.inf, -math.inf) else exact(end, "An end of a support") for end in support)
    return low, high, False


def bounds(
    relations: list[sp.Basic], x: sp.Symbol, low: sp.Expr = -sp.oo, high: sp.Expr = sp.oo, whole: bool = False
) -> tuple[sp.Expr, sp.Expr]:
    """The range in which inequalities that are linear in x hold."""
    for relation in relations:
        gap = relation.gts - relation.lts if isinstance(relation, sp.Lt | sp.Le | sp.Gt | sp.Ge) else sp.S.Zero
        if gap.has(sp.oo):
            continue
        line = polynomial(gap.xreplace({name: x for name in gap.free_symbols if str(name) == x.name}), x, 1)
        if not (line and line[1].is_number):
            raise InputError(f"{relation} does not give an end of the range of {x}. Write it as {x} > … or {x} < ….")
        end, step = -line[0] / line[1], int(whole and isinstance(relation, sp.Lt | sp.Gt))
        low, high = (sp.Max(low, end + step), high) if line[1] > 0 else (low, sp.Min(high, end - step))
    return low, high
