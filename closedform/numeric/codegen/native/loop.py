"""Compiled code as a NumPy ufunc, so that NumPy broadcasts, casts and allocates for it."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import c_char_p, c_int, c_void_p, py_object
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from closedform.numeric.codegen.arguments import Signature, unusable
from closedform.numeric.codegen.native.compiler import CompileError
from closedform.numeric.codegen.native.libraries import Code, library
from closedform.numeric.codegen.threads import thread_count

MOST_OPERANDS = 64  # NumPy's limit on a ufunc's arguments and outputs together.
_FROM_FUNCTION_AND_SIGNATURE, _NO_IDENTITY = 31, -1  # Constants of NumPy's C interface, which keeps them fixed.
_NAME, _TYPES = b"kernel", bytes([np.dtype(float).num] * MOST_OPERANDS)
_PLAIN = frozenset({np.ndarray, float, int, np.float64, np.int64})  # Any other type could take over a ufunc's call.


class CompiledFunction:
    def __init__(self, code: Code, signature: Signature) -> None:
        self.library, self._signature, self._count = library(code), signature, len(signature.arguments)
        self._one_in_tuple = signature.several and code.outputs == 1
        ctypes.c_int64.in_dll(self.library, "most_threads").value = thread_count()
        loops, core = self.library.loops, code.core.encode() or None
        self._ufunc = _maker()(loops, None, _TYPES, 1, self._count, code.outputs, _NO_IDENTITY, _NAME, None, 0, core)

    def __call__(self, /, *values: ArrayLike, **named: ArrayLike) -> Any:
        return self.run(self._signature.ordered(values, named) if named else values)

    def run(self, values: Sequence[ArrayLike]) -> Any:
        if len(values) != self._count or not _PLAIN.issuperset(map(type, values)):
            values = self._signature.arrays(values)
        try:
            results = self._ufunc(*values)
        except (TypeError, ValueError, OverflowError):
            results = self._converted(values)
        return (results,) if self._one_in_tuple else results

    def _converted(self, values: Sequence[ArrayLike]) -> Any:
        """NumPy's refusals name no argument, and it does not round objects or long doubles."""
        self._signature.batch(arrays := self._signature.arrays(values))
        try:
            return self._ufunc(*arrays)
        except ValueError as error:
            shapes = ", ".join(str(array.shape) for array in arrays)
            lengths = f"arrays that share an index have different lengths. The shapes are {shapes}."
            raise unusable(self._signature, lengths if "core dimension" in str(error) else error) from None


class CompiledLoop:
    """The guard's first two tries. The second is compiled when a point first needs it."""

    def __init__(self, first: CompiledFunction, second: Callable[[], Code | str]) -> None:
        self._first, self._second, self._complete = first, second, False
        self._doubts = ctypes.c_int64.in_dll(first.library, "doubts")

    def run(self, values: Sequence[ArrayLike]) -> tuple[Any, bool]:
        """The results, and True unless one may be marked. The count only grows, so threads can share it."""
        before, complete = self._doubts.value, self._complete
        results = self._first.run(values)
        settled = self._doubts.value == before
        if settled or complete:
            return results, settled
        self._add_second_try()
        return self.run(values)

    def _add_second_try(self) -> None:
        if isinstance(code := self._second(), str):
            raise CompileError(code)
        self._first.library.set_second_try(library(code).run)
        self._complete = True


@cache
def _maker() -> Any:
    """NumPy's PyUFunc_FromFuncAndDataAndSignature. Taking it from its table needs no header files."""
    contents = ctypes.PYFUNCTYPE(ctypes.POINTER(c_void_p), py_object, c_char_p)
    capsule = import_module("numpy._core._multiarray_umath")._UFUNC_API
    table = contents(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, None)
    parameters = c_void_p, c_void_p, c_char_p, *[c_int] * 4, c_char_p, c_char_p, c_int, c_char_p
    return ctypes.PYFUNCTYPE(py_object, *parameters)(table[_FROM_FUNCTION_AND_SIGNATURE])
