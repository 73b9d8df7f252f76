"""The kernel: a formula as a guarded, vectorised function."""

import math
import pickle
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from closedform.formula.conditions import Conditions
from closedform.formula.errors import InputError
from closedform.formula.printing import text
from closedform.formula.worker import dumps
from closedform.numeric.codegen import guard
from closedform.numeric.codegen.arguments import Signature
from closedform.numeric.codegen.blocks import BlockLoop
from closedform.numeric.codegen.derivatives import differentiated
from closedform.numeric.codegen.domain import domain_of
from closedform.numeric.codegen.last_resort import LastResort
from closedform.numeric.codegen.lowering import Lowering, scope_of
from closedform.numeric.codegen.native import compiler
from closedform.numeric.codegen.native.loop import CompiledLoop
from closedform.numeric.codegen.node import Program
from closedform.numeric.codegen.rewrites import rewritten
from closedform.numeric.codegen.targets import python
from closedform.numeric.codegen.targets.printer import Unspelled
from closedform.numeric.codegen.variables import variables_of

if TYPE_CHECKING:
    from closedform.numeric.codegen.export import Explanation, Export, Exporter

Array = NDArray[Any]

# Compiled code has a point in each lane, so a formula with indices gains only on a batch at least this large.
LARGE_BATCH = 2**14
_NUMBERS = frozenset({float, int, np.float64, np.int64})


@dataclass(frozen=True)
class Recipe:
    """All that a kernel is made from. `several` says that the results come as a tuple."""

    formulas: tuple[sp.Basic, ...]
    several: bool
    args: tuple[Any, ...] | None
    conditions: Conditions
    digits: float
    backend: str


class Kernel:
    """A generated function. Calling it is guarded; `unguarded` is the bare floating-point code."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, formulas = recipe, tuple(map(differentiated, recipe.formulas))
        variables = variables_of(formulas, recipe.args)
        self.domain, lower = domain_of(recipe.conditions, variables), Lowering(scope_of(variables))
        self.as_written = Program(variables.arguments, tuple(map(lower, formulas)), recipe.several)
        outputs, self.rules = rewritten(self.as_written.outputs, self.domain.signs)
        self.program = replace(self.as_written, outputs=tuple(outputs))
        self._signature, self._uncoded = Signature(variables.arguments), lower.uncoded
        self._last_resort = LastResort(formulas, recipe.conditions.relations, self.domain.delicate, variables)
        self._point_loop: CompiledLoop | None = None

    @property
    def args(self) -> tuple[str, ...]:
        """The arguments' names, in order. An array that shares its name with a scalar ends in `[]`."""
        return self._signature.names

    @property
    def backend(self) -> str:
        """What a large batch runs on: "c" or "numpy"."""
        return "c" if self._compiled else "numpy"

    def __call__(self, /, *values: ArrayLike, **named: ArrayLike) -> Any:
        if named or len(values) != len(self._signature.names):
            values = tuple(self._signature.ordered(values, named))
        if (loop := self._point_loop) and _NUMBERS.issuperset(map(type, values)):
            try:
                numbers = loop.numbers(*values)
            except OverflowError:
                return self._on_arrays(values)
            if not loop.run_point(numbers):
                return (
                    tuple(map(np.float64, numbers[len(values) :])) if self.recipe.several else np.float64(numbers[-1])
                )
        return self._on_arrays(values)

    def _on_arrays(self, values: Sequence[ArrayLike]) -> Any:
        arrays = self._signature.arrays(values)
        try:
            batch = self._signature.batch(arrays)
            outputs, verdicts = self._looped(arrays, batch)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"The arguments ({', '.join(self.args)}) cannot be used: {error}") from None
        for position, verdict in enumerate(verdicts):
            self._last_resort.repair(position, self.program.outputs[position].axes, outputs[position], verdict, arrays)
        return tuple(output[()] for output in outputs) if self.recipe.several else outputs[0][()]

    def _looped(self, arrays: Sequence[Array], batch: tuple[int, ...]) -> tuple[list[Array], list[Array]]:
        if (self._is_scalar or math.prod(batch) >= LARGE_BATCH or self.recipe.backend == "c") and self._compiled:
            try:
                return self._compiled(arrays, batch)
            except (compiler.CompileError, OSError) as error:
                self._compiled = self._point_loop = self._without_c(error)
        return self._blocks(arrays, batch)

    @cached_property
    def _is_scalar(self) -> bool:
        return self.program.is_scalar

    def _tries(self, compiled: bool) -> tuple[Program, Callable[[], Program], Callable[[], Program]]:
        guarded = self.program, self.domain, self.recipe.digits
        return self.program, partial(guard.first_try, *guarded, compiled), partial(guard.second_try, *guarded)

    @cached_property
    def _blocks(self) -> BlockLoop:
        return BlockLoop(*self._tries(compiled=False))

    @cached_property
    def _compiled(self) -> CompiledLoop | None:
        if self.recipe.backend == "numpy":
            return None
        try:
            self.require_code()
            if not compiler.command():
                raise Unspelled("No C compiler was found.")
            loop = CompiledLoop(*self._tries(compiled=True))
        except (Unspelled, compiler.CompileError, OSError) as error:
            return self._without_c(error)
        if self._is_scalar and not any(output.axes for output in self.program.outputs):
            self._point_loop = loop
        return loop

    def _without_c(self, error: Exception) -> Any:
        if self.recipe.backend == "c":
            raise InputError(f"The kernel cannot be compiled. {error}") from None
        if not isinstance(error, Unspelled):
            warnings.warn(
                f"The kernel runs on NumPy, because compiling it failed: {error}", RuntimeWarning, stacklevel=2
            )

    def require_code(self) -> None:
        """Refuse a formula that only ball arithmetic can compute."""
        if self._uncoded:
            raise Unspelled(f"There is no floating-point code for {self._uncoded[0]}: only the kernel can compute it.")

    @cached_property
    def unguarded(self) -> Callable[..., Any]:
        """The rewritten formula in plain double precision, with no check of digits or domain, for inner loops."""
        self.require_code()
        return python.loaded(python.source(self.program))

    def gradient(self, *names: str) -> "Kernel":
        """A kernel for the tuple of derivatives in these scalar arguments, or in all that are not integers.

        >>> from closedform import numeric
        >>> [float(slope) for slope in numeric.generate("a*log(1 + x)").gradient()(2, 1e-20)]
        [1e-20, 2.0]
        """
        scalars = [argument.name for argument in self.program.arguments if not argument.rank]
        names = names or tuple(name for name in scalars if name not in self.recipe.conditions.integers)
        if self.recipe.several or self.recipe.formulas[0].is_Matrix or not names or not set(names) <= set(scalars):
            raise InputError(
                f"A gradient is of one scalar formula, in some of its scalar arguments ({', '.join(scalars)})."
            )
        slopes = (sp.Derivative(self.recipe.formulas[0], sp.Symbol(name)) for name in names)
        return Kernel(replace(self.recipe, formulas=tuple(slopes), several=True, args=self.args))

    @cached_property
    def _exporter(self) -> "Exporter":
        from closedform.numeric.codegen.export import Exporter  # Most kernels are never exported.

        self.require_code()
        return Exporter(self)

    def source(self, language: str = "python") -> str:
        """Standalone code in "python", "c", "r" or "torch" that defines `f`. It has the rewrites, but not the guard."""
        return self.export(language).source

    def export(self, language: str = "python") -> "Export":
        """The source, with the accuracy that its header states."""
        return self._exporter.export(language)

    def explain(self) -> "Explanation":
        """The rewrites that were chosen, and the digits before and after them."""
        return self._exporter.explanation()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (dumps(self.recipe),)

    def __repr__(self) -> str:
        return f"Kernel({', '.join(self.args)}) = {'; '.join(map(text, self.recipe.formulas))}"


def _restored(recipe: bytes) -> Kernel:
    return Kernel(pickle.loads(recipe))
