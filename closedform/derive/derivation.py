"""A derived formula, with its steps and conditions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import sympy as sp
from sympy.core.function import AppliedUndef

from closedform.derive.cases import assuming
from closedform.derive.printing import as_latex, as_text, condition_text, conditions_latex, words_latex
from closedform.formula.build import replaced
from closedform.formula.conditions import read_conditions
from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS
from closedform.formula.reading import Where

if TYPE_CHECKING:
    from closedform.verify import Verdict


Claim = tuple[sp.Basic, sp.Basic, tuple[sp.Basic | str, ...]]  # A definition, its value, and the conditions.


@dataclass(frozen=True)
class Step:
    """One line of a derivation: what was done, in a sentence, and the formula that it gave."""

    rule: str
    expr: sp.Basic


class Steps(tuple[Step, ...]):
    """The steps in order. They print as numbered text, and are typeset in Jupyter."""

    def __repr__(self) -> str:
        return "\n".join(f"{n}. {step.rule}\n     {as_text(step.expr)}" for n, step in enumerate(self, 1))

    def latex(self) -> str:
        """An `aligned` block for math mode."""
        lines = (rf"&{words_latex(s.rule)} \\ &\qquad {as_latex(s.expr)}" for s in self)
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"


@dataclass(frozen=True, repr=False)
class Derivation:
    """`expr` equals `definition` wherever the conditions in `where` hold; `steps` lead from one to the other."""

    name: str
    expr: sp.Basic
    where: tuple[sp.Basic | str, ...] = ()
    steps: tuple[Step, ...] = ()
    definition: sp.Basic | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", Steps(self.steps))

    @property
    def closed(self) -> bool:
        """Whether no integral or series is left. A sum over the entries of an indexed variable counts as closed."""
        series = [total for total in self.expr.atoms(sp.Sum) if not _runs_over_entries(total)]
        pending = [part for part in self.expr.atoms(sp.Derivative) if not part.has(AppliedUndef)]
        return not (series or pending or self.expr.has(sp.Integral))

    def check(self, seconds: float = DEFAULT_SECONDS) -> "Verdict":
        """The verdict of `verify.check` on `definition = expr`, entry by entry for a matrix."""
        from closedform.derive.checks import checked  # The checker is slow to load, and most results are never checked.

        if self.definition is None:
            raise InputError(f"{self.name} is itself a definition: there is nothing to check it against.")
        return checked(self.claims(), seconds)

    def claims(self) -> list[Claim]:
        """What `check` tests: a definition, its derived value, and the conditions."""
        if isinstance(self.expr, sp.MatrixBase) and isinstance(self.definition, sp.MatrixBase):
            return list(dict.fromkeys((a, b, self.where) for a, b in zip(self.definition, self.expr, strict=True)))
        return [(self.definition, self.expr, self.where)]

    def gradient(self, *parameters: Any, seconds: float = DEFAULT_SECONDS) -> "Derivation":
        """The column of derivatives in the named parameters, by default all of them in alphabetical order."""
        from closedform.derive.gradients import gradient

        return gradient(self, *parameters, seconds=seconds)

    def hessian(self, *parameters: Any, seconds: float = DEFAULT_SECONDS) -> "Derivation":
        """The matrix of second derivatives in the named parameters."""
        from closedform.derive.gradients import hessian

        return hessian(self, *parameters, seconds=seconds)

    def given(self, where: Where) -> Self:
        """The result under further conditions, without the cases that they plainly rule out.

        >>> from closedform.derive import Gamma, expectation
        >>> expectation("1/x", Gamma("a", "b")).given("a > 2").expr
        b/(a - 1)
        """
        names = {symbol.name: symbol for symbol in self.expr.free_symbols if symbol.is_Symbol}
        stated = read_conditions(where).relations
        more = [replaced(r, {s: names.get(str(s), s) for s in r.free_symbols}) for r in stated]
        more = [r for r in more if r.free_symbols <= set(names.values()) and r not in self.where]
        expr = self.expr.applyfunc(lambda e: assuming(e, more)) if self.expr.is_Matrix else assuming(self.expr, more)
        steps = (
            (*self.steps, Step("Keep the cases that the conditions allow.", expr)) if expr != self.expr else self.steps
        )
        return replace(self, expr=expr, where=(*self.where, *more), steps=steps)

    def concluded(self, steps: Iterable[Step], rule: str, expr: sp.Basic) -> Self:
        """This derivation, continued by some steps and a last one that gives the result."""
        return replace(self, expr=expr, steps=(*self.steps, *steps, Step(rule, expr)))

    def latex(self) -> str:
        """The result for math mode."""
        return as_latex(self.expr)

    def __repr__(self) -> str:
        conditions = f"\n  where {', '.join(map(condition_text, self.where))}" if self.where else ""
        return f"{self.name} = {as_text(self.expr)}{conditions}"

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}{conditions_latex(self.where)}$"


def _runs_over_entries(total: sp.Sum) -> bool:
    indices = {symbol for entry in total.function.atoms(sp.Indexed) for i in entry.indices for symbol in i.free_symbols}
    return all(index in indices and high.is_finite is not False for index, _, high in total.limits)
