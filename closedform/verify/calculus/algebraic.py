"""Ends whose only singularity is a fractional power or a removable one: x = u^q makes them analytic."""

import math
from dataclasses import replace

from closedform.formula import tree
from closedform.formula.tree import Node
from closedform.verify.calculus.asymptotics import Form, exponential_rate, with_powers
from closedform.verify.calculus.integrand import Integrand

HIGHEST_ROOT = 6  # A higher power of u needs more points than the logarithmic variable does.


def uniformised(integrand: Integrand, form: Form) -> Integrand | None:
    """An integrand over t > 0 as one over 0 < u < 1, if its form holds t only in powers of u = exp(-t/q)."""
    name = integrand.name
    parts = [part for node in (form.node, *form.guards) for part in _largest_parts(node, name)]
    if integrand.opaque or not form.analytic or tree.variable(name) in parts:
        return None
    q = math.lcm(*(int(exponential_rate(part, name).denominator) for part in parts))
    if q > HIGHEST_ROOT:
        return None
    u = tree.variable(name)

    def in_u(node: Node) -> Node:
        return with_powers(node, name, -q * tree.log(u), lambda rate: u ** (-q * rate))

    tighter = integrand.form and form.mapped(in_u, q / u)
    return replace(integrand, node=in_u(integrand.node) * q / u, place=in_u(integrand.place), form=tighter)


def _largest_parts(node: Node, name: str) -> list[Node]:
    """The parts that are exp(rate·t), and any t that is outside those."""
    t = tree.variable(name)
    if node.data is tree.EXP and (rate := exponential_rate(node, name)):
        return [node, *_largest_parts(node.args[0] - t * rate, name)]
    return [t] if node is t else [part for arg in node.args if name in arg.free for part in _largest_parts(arg, name)]
