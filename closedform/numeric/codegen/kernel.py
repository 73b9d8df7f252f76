"""`generate`, and the kernel that it returns."""

import math
import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from closedform.derive.derivation import Derivation, condition_text
from closedform.formula.conditions import Conditions, read_conditions
from closedform.formula.errors import InputError
from closedform.formula.printing import text
from closedform.formula.reading import Where, read
from closedform.formula.reading.declarations import listed
from closedform.formula.worker import dumps as dumps
from closedform.numeric.codegen import guard, python
from closedform.numeric.codegen.bounds import error_bounds
from closedform.numeric.codegen.domain import domain_of
from closedform.numeric.codegen.lowering import lower, scope_of
from closedform.numeric.codegen.node import MATRIX_AXES, NAN, Argument, Program, both, where
from closedform.numeric.codegen.rewrites import rewritten
from closedform.numeric.codegen.variables import variables_of

Array = NDArray[Any]

DEFAULT_DIGITS = 12
DOUBLE_DIGITS = 15  # A double holds no more.
BLOCK = 8192  # Points at a time, so that the temporaries stay in the processor's cache.
TARGETS = {"python": python.source}


def generate(
    formula_or_derivation: Any, args: Sequence[Any] | None = None, where: Where = (), digits: float = DEFAULT_DIGITS
) -> "Kernel":
    """A vectorised function with `digits` correct digits, from a formula, a `Derivation`, or a list of them.

    It takes `args` in order (by default the formula's variables, sorted by name) and is nan where `where` fails.
    An indexed variable is an array with its index on the last axis, and a free index gives the result an axis.

    >>> generate("log(1 + x)/x", where="x > 0")([1e-20, 1.0, -0.5])
    array([1.        , 0.69314718,        nan])
    >>> generate("w[i]/Sum(w[j], (j, 1, k))")([[1, 3], [1, 1]])
    array([[0.25, 0.75],
           [0.5 , 0.5 ]])
    """
    if not (isinstance(digits, int | float) and 0 < digits <= DOUBLE_DIGITS):
        raise InputError(f"`digits` must be above 0 and at most {DOUBLE_DIGITS}, not {digits!r}.")
    several = isinstance(formula_or_derivation, list | tuple | sp.Tuple)
    items = list(formula_or_derivation) if several else [formula_or_derivation]
    inherited = [entry for item in items if isinstance(item, Derivation) for entry in item.where]
    stated = [condition_text(c) if isinstance(c, sp.Contains) else c for c in (*listed(where), *inherited)]
    formulas = tuple(_formula(item, stated) for item in items)
    return Kernel(formulas, several, None if args is None else _names(args), read_conditions(stated), digits)


def _names(args: Any) -> tuple[Any, ...]:
    if isinstance(args, str):
        return tuple(args.replace(",", " ").split())
    return tuple(args) if isinstance(args, Sequence | sp.Tuple) else (args,)


def _formula(item: Any, conditions: Where) -> sp.Basic:
    formula = item.expr if isinstance(item, Derivation) else item
    if isinstance(formula, sp.MatrixBase):
        return formula.as_immutable()
    formula = read(formula, conditions)
    if not isinstance(formula, sp.Expr):
        raise InputError(f"Code is generated for a formula with a value, and {text(formula)} is a statement.")
    return formula


class Kernel:
    """A generated function. Calling it is guarded; `unguarded` is the bare floating-point code."""

    def __init__(
        self,
        formulas: tuple[sp.Basic, ...],
        several: bool,
        args: tuple[Any, ...] | None,
        conditions: Conditions,
        digits: float,
    ) -> None:
        self._recipe = formulas, several, args, conditions, digits
        self.formulas, self.conditions, self.digits = formulas, conditions, digits
        self._variables = variables_of(formulas, args)
        self._inside, signs = domain_of(conditions, self._variables)
        scope = scope_of(self._variables)
        outputs = rewritten([lower(formula, scope) for formula in formulas], signs)
        self._program = Program(self._variables.arguments, tuple(outputs), several)
        self._identifiers = python.identifiers(self._variables.arguments)

    @property
    def args(self) -> tuple[str, ...]:
        """The arguments' names, in order. An array that shares its name with a scalar ends in `[]`."""
        return tuple(map(self._name, self._program.arguments))

    def _name(self, argument: Argument) -> str:
        shared = argument.rank and Argument(argument.name) in self._program.arguments
        return f"{argument.name}[]" if shared else argument.name

    def source(self, language: str = "python") -> str:
        """A standalone module that defines `f`. It has the rewrites and the domain, but not the guard."""
        if language not in TARGETS:
            raise InputError(f"Source cannot be generated in {language!r} yet; the choices are: {', '.join(TARGETS)}.")
        outputs = tuple(where(self._inside, output, NAN) for output in self._program.outputs)
        return TARGETS[language](replace(self._program, outputs=outputs), self._header())

    def _header(self) -> list[str]:
        domain = [*map(text, self.conditions.relations), *(f"{n} integer" for n in sorted(self.conditions.integers))]
        return [
            *(f"Formula: {text(formula)}" for formula in self.formulas),
            f"Domain: {', '.join(domain) or 'wherever the formula is real'}",
            "Generated by closedform. Plain double precision: unlike the kernel, this code does not check its digits.",
        ]

    @cached_property
    def unguarded(self) -> Callable[..., Any]:
        """The rewritten formula in plain double precision, with no check of digits or domain, for inner loops."""
        return _compiled(self._program)

    @cached_property
    def _guarded(self) -> Callable[..., Any]:
        """Returns every output, and then for each where it is in doubt."""
        outputs = self._program.outputs
        doubts = [guard.doubt(*pair, self.digits) for pair in zip(outputs, error_bounds(outputs), strict=True)]
        results = [where(self._inside, output, NAN) for output in outputs] + [both([self._inside, d]) for d in doubts]
        return _compiled(replace(self._program, outputs=tuple(results), several=True))

    def __call__(self, /, *values: ArrayLike, **named: ArrayLike) -> Any:
        arrays = self._bound(values, named)
        try:
            batch = np.broadcast_shapes(*(array.shape[: array.ndim - each.rank] for each, array in arrays.items()))
            results = self._in_blocks(arrays, batch)
        except ValueError as error:
            raise InputError(f"The arguments ({', '.join(self.args)}) cannot be used: {error}") from None
        count = len(self.formulas)
        outputs = list(map(partial(self._repaired, arrays, batch), range(count), results[:count], results[count:]))
        return tuple(outputs) if self._program.several else outputs[0]

    def _bound(self, values: Sequence[ArrayLike], named: dict[str, ArrayLike]) -> dict[Argument, Array]:
        arguments = self._program.arguments
        keywords = {name: each for each, name in self._identifiers.items()} | {self._name(a): a for a in arguments}
        given = [*arguments[: len(values)], *map(keywords.get, named)]
        if len(values) + len(named) != len(arguments) or set(given) != set(arguments):
            got = f"{len(values)} by position" + (f" and {', '.join(named)} by name" if named else "")
            raise InputError(f"The kernel takes each of ({', '.join(self.args)}) once, but got {got}.")
        by_argument = dict(zip(given, [*values, *named.values()], strict=True))
        return {argument: _real_array(argument, by_argument[argument]) for argument in arguments}

    def _in_blocks(self, arrays: dict[Argument, Array], batch: tuple[int, ...]) -> Sequence[Array]:
        if math.prod(batch) <= BLOCK:
            return self._guarded(*arrays.values())
        rows = max(1, BLOCK // math.prod(batch[1:]))
        whole = _broadcast(arrays, batch).values()
        blocks = [
            self._guarded(*(array[start : start + rows] for array in whole)) for start in range(0, batch[0], rows)
        ]
        return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]

    def _repaired(
        self, arrays: dict[Argument, Array], batch: tuple[int, ...], output: int, values: Array, doubts: Array
    ) -> Any:
        if not doubts.any():
            return values
        values, whole = np.array(values), _broadcast(arrays, batch)
        tasks = dict(self._tasks(output, np.argwhere(doubts), whole, len(batch)))
        for position, value in zip(tasks, guard.recomputed(list(tasks.values())), strict=True):
            # At an infinite argument there is no value to enclose, and floating point's own limit stands.
            if not (math.isnan(value) and guard.only_infinite(tasks[position][1])):
                values[position] = value
        return values[()]

    def _tasks(
        self, output: int, positions: Array, arrays: dict[Argument, Array], rank: int
    ) -> Iterator[tuple[tuple[int, ...], tuple[sp.Basic, guard.Point]]]:
        """For each position in an output, the formula of that entry and the values of all its names."""
        formula, axes = self.formulas[output], self._program.outputs[output].axes
        for position in map(tuple, positions.tolist()):
            point = {each.name + "[]" * bool(each.rank): array[position[:rank]] for each, array in arrays.items()}
            for name, ((array, axis), *_) in self._variables.lengths.items():
                point[name] = arrays[array].shape[rank + axis]
            point |= {name: i + 1 for name, i in zip(axes, position[rank:], strict=True) if name not in MATRIX_AXES}
            yield position, (formula[position[-2:]] if formula.is_Matrix else formula, point)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (dumps(self._recipe),)

    def __repr__(self) -> str:
        return f"Kernel({', '.join(self.args)}) = {'; '.join(map(text, self.formulas))}"


def _restored(recipe: bytes) -> Kernel:
    return Kernel(*pickle.loads(recipe))


def _compiled(program: Program) -> Callable[..., Any]:
    """The text that runs is built from the graph: all that it takes from the user is names, made harmless."""
    namespace: dict[str, Any] = {}
    exec(compile(python.source(program), "<closedform kernel>", "exec"), namespace)
    return namespace["f"]


def _real_array(argument: Argument, value: ArrayLike) -> Array:
    try:
        array = np.asarray(value)
        array = array.astype(float, casting="unsafe" if array.dtype == object else "same_kind", copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{argument.name} must be a real number or a rectangular array of them.") from None
    if array.ndim < argument.rank:
        raise InputError(f"{argument.name} is indexed, so it must be an array with {argument.rank} or more axes.")
    return array


def _broadcast(arrays: dict[Argument, Array], batch: tuple[int, ...]) -> dict[Argument, Array]:
    return {
        each: np.broadcast_to(array, batch + array.shape[array.ndim - each.rank :]) for each, array in arrays.items()
    }
