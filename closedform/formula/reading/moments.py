"""E, Var, Cov and P of declared random variables, written as expectations."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import sympy as sp

from closedform.formula.names import free_names, walk
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.notation import Notation
from closedform.formula.reading.tokens import Unreadable

MOMENTS = {"E": 1, "Var": 1, "Cov": 2, "P": 1, "Pr": 1}  # With the number of arguments.


def moment(name: str, args: Sequence[Any], notation: Notation) -> sp.Expr:
    laws = dict(notation.distributions)
    if not laws:
        raise Unreadable(f'{name} needs a random variable: declare one, as in "X ~ Gamma(a, b)"')
    if name in ("P", "Pr") and args:
        return _mean(calls.indicator(nodes.connected(sp.And, args)), laws)
    if len(args) != MOMENTS[name]:
        raise Unreadable(f"{name} cannot take {len(args)} arguments")
    if name == "E":
        return _mean(nodes.value(args[0]), laws)
    centred = [nodes.total([arg, nodes.negative(_mean(nodes.copied(nodes.value(arg)), laws))]) for arg in args]
    return _mean(nodes.product(centred) if name == "Cov" else nodes.power(centred[0], sp.Integer(2)), laws)


def conditional_moment(name: str, args: Sequence[Any], notation: Notation) -> sp.Expr:
    """E(X | A) = E(X 1_A)/P(A), and P(B | A) likewise."""
    subject, event = args
    if not isinstance(event, nodes.STATEMENTS):
        raise Unreadable("conditioning is read only on an event, such as X > a")
    weighted = nodes.product([subject if name == "E" else calls.indicator(subject), calls.indicator(event)])
    return nodes.quotient(moment("E", [weighted], notation), moment("P", [nodes.copied(event)], notation))


def _mean(body: sp.Expr, laws: dict[str, sp.Expr]) -> sp.Expr:
    if any(isinstance(node, sp.IndexedBase) and node.name in laws for node in walk(body)):
        raise Unreadable("a random variable cannot have an index: give each one a name of its own")
    names = _innermost_first(free_names(body), laws)
    if not names:
        raise Unreadable(f"no random variable occurs here; those declared are {', '.join(laws)}")
    return calls.expectation(body, *(sp.Tuple(sp.Symbol(name), laws[name]) for name in names))


def _innermost_first(names: set[str], laws: dict[str, sp.Expr]) -> list[str]:
    """The random variables among `names`, each before those on which its family depends."""
    parents: dict[str, list[str]] = {}
    pending = sorted(names & laws.keys())
    while pending:
        name = pending.pop()
        parents[name] = sorted(free_names(laws[name]) & laws.keys())
        pending += [parent for parent in parents[name] if parent not in parents]
    try:
        return list(TopologicalSorter(parents).static_order())[::-1]
    except CycleError:
        raise Unreadable("the declared distributions depend on each other in a circle") from None
