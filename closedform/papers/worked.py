"""A paper's derivations, written out for a report."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

import sympy as sp

from closedform.formula import printing

if TYPE_CHECKING:
    from closedform.derive import Derivation


@dataclass(frozen=True)
class Written:
    """A formula in plain text and in LaTeX."""

    text: str = ""
    latex: str = ""


@dataclass(frozen=True)
class Worked:
    paper: str
    name: str
    result: Written = Written()
    where: tuple[str, ...] = ()
    steps: tuple[tuple[str, Written], ...] = ()  # Each rule, and what it gave.
    closed: bool = False
    error: str = ""


def worked_derivations(paper: str, module: str) -> list[Worked]:
    """Run every derivation in `closedform.derive.<module>`."""
    return [_worked(paper, derivation) for derivation in import_module(f"closedform.derive.{module}").derivations()]


def _worked(paper: str, derivation: "Derivation") -> Worked:
    from closedform.derive.derivation import condition_text  # `derive` is slow to load, and only the worker needs it.

    steps = tuple((step.rule, _written(step.expr)) for step in derivation.steps)
    where = tuple(map(condition_text, derivation.where))
    return Worked(paper, derivation.name, _written(derivation.expr), where, steps, derivation.closed)


def _written(expr: sp.Basic) -> Written:
    return Written(printing.text(expr), printing.latex(expr))
