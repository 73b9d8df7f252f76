"""The guard's programs. Each gives every output, with a mark in place of a value that it cannot vouch for."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from closedform.numeric.codegen.arithmetic.gammas import real_digamma
from closedform.numeric.codegen.bounds import SMALLEST_NORMAL, UNIT, error_bounds
from closedform.numeric.codegen.domain import Domain
from closedform.numeric.codegen.doubled import doubled
from closedform.numeric.codegen.economies import economical, fused_bounds, multiplied_out, through_logarithms
from closedform.numeric.codegen.marks import DOUBTFUL, PERHAPS_OUTSIDE
from closedform.numeric.codegen.node import NAN, TRUE, Node, Program, node, transformed, where
from closedform.numeric.codegen.relative import counted_bounds
from closedform.numeric.codegen.rewrites import without_zero_case


def first_try(program: Program, domain: Domain, digits: float, compiled: bool) -> Program:
    """In double precision. Compiled code has only the logarithm of Γ, and no quick power."""
    outputs = through_logarithms(_through_log_gamma(program.outputs), domain.signs) if compiled else program.outputs
    outputs = economical(transformed(outputs, without_zero_case) if compiled else outputs, domain.signs)
    counted, ordinary = counted_bounds(outputs, domain.signs)
    bounds = error_bounds(outputs, counted)
    results = zip(outputs, fused_bounds(bounds, outputs) if compiled else bounds, strict=True)
    return _judged(program, list(results), domain, digits, ordinary)


def second_try(program: Program, domain: Domain, digits: float) -> Program:
    """In double-double arithmetic."""
    return _judged(program, doubled(_through_log_gamma(economical(program.outputs, domain.signs))), domain, digits)


def unguarded(program: Program, domain: Domain) -> Program:
    """For compiled code, whose digamma is otherwise nan at a negative argument."""

    def rule(value: Node) -> Node:
        reflects = value.op == "digamma" and not domain.signs.nonnegative(value.args[0])
        return real_digamma(*value.args) if reflects else value

    return replace(program, outputs=tuple(transformed(multiplied_out(program.outputs), rule)))


def _through_log_gamma(outputs: Sequence[Node]) -> list[Node]:
    """Γ as an exponential. That is nan for a negative argument, which leaves it to the next try."""

    def rule(value: Node) -> Node:
        if value.op not in ("gamma", "rgamma"):
            return value
        return node("exp", node("loggamma", *value.args) * (1 if value.op == "gamma" else -1))

    return transformed(outputs, rule)


def _judged(
    program: Program, results: Sequence[tuple[Node, Node]], domain: Domain, digits: float, valid: Node = TRUE
) -> Program:
    doubtful, perhaps = node("mark", data=DOUBTFUL), node("mark", data=PERHAPS_OUTSIDE)
    outside = NAN if domain.possible is domain.inside else where(domain.possible, perhaps, NAN)
    shown = [where(valid & _shows(value, bound, digits), value, doubtful) for value, bound in results]
    return replace(program, outputs=tuple(where(domain.inside, value, outside) for value in shown))


def _shows(value: Node, bound: Node, digits: float) -> Node:
    """True where the bound shows `digits` digits. Below the normal range the tolerance is absolute."""
    return bound * (UNIT * Fraction(10.0**digits)) < abs(value) + SMALLEST_NORMAL * Fraction(1, 2)
