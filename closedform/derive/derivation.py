"""A derived formula, with its steps and conditions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import sympy as sp

from closedform.formula.errors import InputError
from closedform.formula.limits import DEFAULT_SECONDS

if TYPE_CHECKING:
    from closedform.verify import Verdict


@dataclass(frozen=True)
class Step:
    """One line of a derivation: what was done, in a sentence, and the formula that it gave."""

    rule: str
    expr: sp.Basic


@dataclass(frozen=True, repr=False)
class Derivation:
    """`expr` equals `definition` wherever the conditions in `where` hold; `steps` lead from one to the other."""

    name: str
    expr: sp.Basic
    where: tuple[sp.Basic | str, ...] = ()
    steps: tuple[Step, ...] = ()
    definition: sp.Basic | None = None

    @property
    def closed(self) -> bool:
        """Whether no integral or series is left. A sum over the entries of an indexed variable counts as closed."""
        series = [total for total in self.expr.atoms(sp.Sum) if not _runs_over_entries(total)]
        return not (series or self.expr.has(sp.Integral))

    def check(self, seconds: float = DEFAULT_SECONDS) -> "Verdict":
        """The verdict of `verify.check` on `definition = expr`."""
        from closedform.verify import check  # The checker is slow to load, and most derivations are never checked.

        if self.definition is None:
            raise InputError(f"{self.name} is itself a definition: there is nothing to check it against.")
        where = [condition_text(entry) if isinstance(entry, sp.Contains) else entry for entry in self.where]
        return check(sp.Eq(self.definition, self.expr, evaluate=False), where=where, seconds=seconds)

    def __repr__(self) -> str:
        conditions = f"\n  where {', '.join(map(condition_text, self.where))}" if self.where else ""
        return f"{self.name} = {self.expr}{conditions}"

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {sp.latex(self.expr)}$"


def condition_text(condition: sp.Basic | str) -> str:
    """A condition as `where` takes it in text."""
    return f"{condition.args[0]} integer" if isinstance(condition, sp.Contains) else str(condition)


def _runs_over_entries(total: sp.Sum) -> bool:
    indices = {symbol for entry in total.function.atoms(sp.Indexed) for i in entry.indices for symbol in i.free_symbols}
    return all(index in indices and high.is_finite is not False for index, _, high in total.limits)
