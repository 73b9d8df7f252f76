"""The kernel: a formula as a guarded, vectorised function.

Its code comes from the cache, or else from its blueprint. Only the blueprint needs SymPy, so nothing here imports it.
"""

import pickle
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from closedform.formula.errors import InputError
from closedform.formula.worker import dumps
from closedform.numeric.codegen.arguments import Signature
from closedform.numeric.codegen.blocks import BlockLoop, loaded
from closedform.numeric.codegen.keys import key_of
from closedform.numeric.codegen.native import compiler
from closedform.numeric.codegen.native.loop import CompiledFunction, CompiledLoop
from closedform.numeric.codegen.store import remembered

if TYPE_CHECKING:
    from closedform.numeric.codegen.blueprint import Blueprint, Recipe
    from closedform.numeric.codegen.export import Explanation, Export, Exporter


class Kernel:
    """A generated function. Calling it is guarded; `unguarded` is the bare floating-point code."""

    def __init__(self, recipe: "Recipe") -> None:
        self.recipe, self._key, self._backend = recipe, key_of(recipe), recipe.backend
        _ = self._signature  # A formula that cannot be used is refused now, and not at the first call.

    @cached_property
    def recipe(self) -> "Recipe":
        return pickle.loads(vars(self)["_pickled"])

    def __getstate__(self) -> dict[str, Any]:
        pickled = vars(self).get("_pickled") or dumps(self.recipe)
        return {"_pickled": pickled, "_key": self._key, "_backend": self._backend}

    @cached_property
    def blueprint(self) -> "Blueprint":
        from closedform.numeric.codegen.blueprint import Blueprint

        return Blueprint(self.recipe)

    def _part(self, name: str, *arguments: str) -> Any:
        """What this method of the blueprint gives."""

        def make() -> Any:
            return getattr(self.blueprint, name)(*arguments)

        return remembered((self._key, name, arguments), make) if self._key else make()

    @cached_property
    def _signature(self) -> Signature:
        return self._part("signature")

    @property
    def args(self) -> tuple[str, ...]:
        """The arguments' names, in order. An array that shares its name with a scalar ends in `[]`."""
        return self._signature.names

    @property
    def backend(self) -> str:
        """What it runs on: "c" or "numpy"."""
        return "c" if isinstance(self._loop, CompiledLoop) else "numpy"

    def __call__(self, /, *values: ArrayLike, **named: ArrayLike) -> Any:
        try:
            results, settled = self._loop.run(self._signature.ordered(values, named) if named else values)
        except compiler.CompileError as error:  # Of the second try, which is compiled when a point first needs it.
            self._without_c(error)
            self._loop = self._on_numpy()
            return self(*values, **named)
        return results if settled else self._repaired(results, self._signature.ordered(values, named))

    def _repaired(self, results: Any, values: Sequence[ArrayLike]) -> Any:
        return self.blueprint.last_resort.repaired(results, self._signature.arrays(values))

    @cached_property
    def _loop(self) -> CompiledLoop | BlockLoop:
        first = self._compiled("first_try")
        return CompiledLoop(first, partial(self._part, "c_code", "second_try")) if first else self._on_numpy()

    def _on_numpy(self) -> BlockLoop:
        return BlockLoop(self._signature, partial(self._part, "numpy_code"))

    def _compiled(self, form: str) -> CompiledFunction | None:
        if self._backend == "numpy" or not self.args:
            return None
        code = self._part("c_code", form) if compiler.command() else "No C compiler was found."
        try:
            return self._without_c(code) if isinstance(code, str) else CompiledFunction(code, self._signature)
        except compiler.CompileError as error:
            return self._without_c(error)

    def _without_c(self, reason: str | Exception) -> Any:
        if self._backend == "c":
            raise InputError(f"The kernel cannot be compiled. {reason}") from None
        if isinstance(reason, Exception):
            message = f"The kernel runs on NumPy, because compiling it failed: {reason}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    @cached_property
    def unguarded(self) -> Callable[..., Any]:
        """The rewritten formula in plain double precision, with no check of digits or domain, for inner loops."""
        return self._compiled("unguarded") or loaded(self._part("numpy_code", "unguarded"))

    def gradient(self, *names: str) -> "Kernel":
        """A kernel for the tuple of derivatives in these scalar arguments, or in all that are not integers.

        >>> from closedform import numeric
        >>> [float(slope) for slope in numeric.generate("a*log(1 + x)").gradient()(2, 1e-20)]
        [1e-20, 2.0]
        """
        return Kernel(self.blueprint.gradient(names))

    @cached_property
    def _exporter(self) -> "Exporter":
        from closedform.numeric.codegen.export import Exporter  # Most kernels are never exported.

        return Exporter(self.blueprint)

    def source(self, language: str = "python") -> str:
        """Standalone code in "python", "c", "r" or "torch" that defines `f`. It has the rewrites, but not the guard."""
        return self.export(language).source

    def export(self, language: str = "python") -> "Export":
        """The source, with the accuracy that its header states."""
        return self._exporter.export(language)

    def explain(self) -> "Explanation":
        """The rewrites that were chosen, and the digits before and after them."""
        return self._exporter.explanation()

    def __repr__(self) -> str:
        return f"Kernel({', '.join(self.args)}) = {self.recipe}"
