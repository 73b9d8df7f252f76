"""`generate`: from what a user gives to a kernel."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from closedform.formula.errors import InputError
from closedform.numeric.codegen.kernel import Kernel
from closedform.numeric.codegen.store import remembered

if TYPE_CHECKING:
    from closedform.formula.reading import Where

DEFAULT_DIGITS = 12
DOUBLE_DIGITS = 15  # A double holds no more.
BACKENDS = ("auto", "c", "numpy")


def generate(
    formula_or_derivation: Any,
    args: Sequence[Any] | None = None,
    where: "Where" = (),
    digits: float = DEFAULT_DIGITS,
    backend: str = "auto",
) -> Kernel:
    """A vectorised function with `digits` correct digits, from a formula, a `Derivation`, or a list of them.

    It takes `args` in order (by default the formula's variables, sorted by name) and is nan where `where` fails.
    An indexed variable is an array with its index on the last axis, and a free index gives the result an axis.
    `backend` is "c", "numpy", or "auto" for C wherever it can be had.

    >>> generate("log(1 + x)/x", where="x >= 0")([0, 1e-20, 1.0, -0.5])
    array([1.        , 1.        , 0.69314718,        nan])
    >>> generate("w[i]/Sum(w[j], (j, 1, k))")([[1, 3], [1, 1]])
    array([[0.25, 0.75],
           [0.5 , 0.5 ]])
    """
    if isinstance(digits, bool) or not (isinstance(digits, int | float) and 0 < digits <= DOUBLE_DIGITS):
        raise InputError(f"`digits` must be above 0 and at most {DOUBLE_DIGITS}, not {digits!r}.")
    if backend not in BACKENDS:
        raise InputError(f"`backend` is one of {', '.join(BACKENDS)}, not {backend!r}.")

    def make() -> Kernel:
        from closedform.numeric.codegen.recipes import recipe_of  # Text that was read before needs no SymPy.

        return Kernel(recipe_of(*given))

    given = formula_or_derivation, args, where, digits, backend
    return remembered(given, make) if isinstance(formula_or_derivation, str) else make()
