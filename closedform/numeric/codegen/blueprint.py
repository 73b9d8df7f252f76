"""From a kernel's recipe to its graph, and from that to each piece of its code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from closedform.formula.conditions import Conditions
from closedform.formula.errors import InputError
from closedform.formula.printing import text
from closedform.numeric.codegen import guard
from closedform.numeric.codegen.arguments import Signature
from closedform.numeric.codegen.derivatives import differentiated
from closedform.numeric.codegen.domain import domain_of
from closedform.numeric.codegen.last_resort import LastResort
from closedform.numeric.codegen.lowering import Lowering, scope_of
from closedform.numeric.codegen.native import vectorised
from closedform.numeric.codegen.native.libraries import Code
from closedform.numeric.codegen.node import Program
from closedform.numeric.codegen.rewrites import rewritten
from closedform.numeric.codegen.targets import python
from closedform.numeric.codegen.targets.printer import Unspelled
from closedform.numeric.codegen.variables import variables_of


@dataclass(frozen=True)
class Recipe:
    """All that a kernel is made from. `several` says that the results come as a tuple."""

    formulas: tuple[sp.Basic, ...]
    several: bool
    args: tuple[Any, ...] | None
    conditions: Conditions
    digits: float
    backend: str

    def __str__(self) -> str:
        return "; ".join(map(text, self.formulas))


class Blueprint:
    """`program` is `as_written` after the fixed `rules`. A form is "first_try", "second_try" or "unguarded"."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, formulas = recipe, tuple(map(differentiated, recipe.formulas))
        variables = variables_of(formulas, recipe.args)
        self.domain, lower = domain_of(recipe.conditions, variables), Lowering(scope_of(variables))
        self.as_written = Program(variables.arguments, tuple(map(lower, formulas)), recipe.several)
        outputs, self.rules = rewritten(self.as_written.outputs, self.domain.signs)
        self.program, self._uncoded = replace(self.as_written, outputs=tuple(outputs)), lower.uncoded
        relations = recipe.conditions.relations
        self.last_resort = LastResort(self.program, formulas, relations, self.domain.delicate, variables)

    def signature(self) -> Signature:
        arguments = self.program.arguments
        return Signature(arguments, python.PythonPrinter.identifiers(arguments), self.recipe.several)

    def numpy_code(self, form: str) -> str:
        if form == "unguarded":
            self.require_code()
        return python.frugal_source(self._form(form, compiled=False))

    def c_code(self, form: str) -> Code | str:
        """The code, or why there is none."""
        try:
            self.require_code()
            return vectorised.code(self._form(form, compiled=True), form)
        except Unspelled as reason:
            return str(reason)

    def _form(self, form: str, compiled: bool) -> Program:
        if form == "unguarded":
            return guard.unguarded(self.program, self.domain) if compiled else self.program
        guarded = self.program, self.domain, self.recipe.digits
        return guard.first_try(*guarded, compiled) if form == "first_try" else guard.second_try(*guarded)

    def require_code(self) -> None:
        """Refuse a formula that only ball arithmetic can compute."""
        if self._uncoded:
            raise Unspelled(f"There is no floating-point code for {self._uncoded[0]}: only the kernel can compute it.")

    def gradient(self, names: Sequence[str]) -> Recipe:
        recipe, scalars = self.recipe, [argument.name for argument in self.program.arguments if not argument.rank]
        names = names or tuple(name for name in scalars if name not in recipe.conditions.integers)
        if recipe.several or recipe.formulas[0].is_Matrix or not names or not set(names) <= set(scalars):
            raise InputError(
                f"A gradient is of one scalar formula, in some of its scalar arguments ({', '.join(scalars)})."
            )
        slopes = (sp.Derivative(recipe.formulas[0], sp.Symbol(name)) for name in names)
        return replace(recipe, formulas=tuple(slopes), several=True, args=self.signature().names)
