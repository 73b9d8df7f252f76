"""Ends whose only singularity is a fractional power or a removable one: x = u^q makes them analytic."""

import math
from dataclasses import replace

from closedform.formula import tree
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.asymptotics import Form
from closedform.verify.calculus.integrand import Integrand

HIGHEST_ROOT = 6  # A higher power of u needs more points than the logarithmic variable does.


def uniformised(integrand: Integrand, form: Form) -> Integrand | None:
    """An integrand over t > 0 as one over 0 < u < 1, if its form holds t only in powers of u = exp(-t/q)."""
    name = integrand.name
    rates = [_rate(part, name) for node in (form.node, *form.guards) for part in _exponentials(node, name)]
    if None in rates or not form.analytic:
        return None
    q = math.lcm(*(int(rate.denominator) for rate in rates if rate))
    if q > HIGHEST_ROOT:
        return None
    u = tree.variable(name)

    def in_u(node: Node) -> Node:
        if name not in node.free or node is u:
            return -q * tree.log(u) if node is u else node
        if rate := _rate(node, name):
            return tree.exp(node.args[0] - u * rate) * u ** (-q * rate)
        return tree.rebuild(node, [in_u(arg) for arg in node.args])

    inexact = integrand.form and replace(form, node=in_u(form.node) * q / u, guards=tuple(map(in_u, form.guards)))
    return replace(integrand, node=in_u(integrand.node) * q / u, place=in_u(integrand.place), form=inexact)


def _exponentials(node: Node, name: str) -> list[Node]:
    """The largest parts that are exp(rate·t), and any t that is outside those."""
    if name not in node.free:
        return []
    if node.op is Op.VARIABLE or _rate(node, name):
        return [node]
    return [part for arg in node.args for part in _exponentials(arg, name)]


def _rate(node: Node, name: str) -> tree.mpq | None:
    if node.data is not tree.EXP:
        return None
    exponent = node.args[0]
    moving = [
        term for term in (exponent.terms() if exponent.op is Op.ADD else [(exponent, tree.mpq(1))]) if term[0].free
    ]
    return moving[0][1] if len(moving) == 1 and moving[0][0] is tree.variable(name) else None
