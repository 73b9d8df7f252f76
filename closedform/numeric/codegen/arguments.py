"""From what a caller passes to an array of doubles for each argument."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from closedform.formula.errors import InputError
from closedform.numeric.codegen.node import Argument

Array = NDArray[Any]


class Signature:
    """`names` are the arguments' names, in order. An array that shares its name with a scalar ends in `[]`."""

    def __init__(self, arguments: tuple[Argument, ...], identifiers: Mapping[Argument, str], several: bool) -> None:
        self.arguments, self.several = arguments, several
        self.names = tuple(a.name + "[]" * bool(a.rank and Argument(a.name) in arguments) for a in arguments)
        self._keywords = {name: argument for argument, name in identifiers.items()}
        self._keywords |= dict(zip(self.names, arguments, strict=True))

    def ordered(self, values: Sequence[Any], named: Mapping[str, Any]) -> Sequence[Any]:
        given = dict(
            zip(
                [*self.arguments[: len(values)], *map(self._keywords.get, named)],
                [*values, *named.values()],
                strict=False,
            )
        )
        if len(values) + len(named) != len(self.arguments) or given.keys() != set(self.arguments):
            got = f"{len(values)} by position" + (f" and {', '.join(named)} by name" if named else "")
            raise InputError(f"The kernel takes each of ({', '.join(self.names)}) once, but got {got}.")
        return [given[argument] for argument in self.arguments]

    def arrays(self, values: Sequence[ArrayLike]) -> list[Array]:
        values = values if len(values) == len(self.arguments) else self.ordered(values, {})
        return list(map(_real_array, self.arguments, values))

    def batch(self, arrays: Sequence[Array]) -> tuple[int, ...]:
        shapes = {array.shape[: array.ndim - each.rank] for each, array in zip(self.arguments, arrays, strict=True)}
        try:
            return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        except ValueError:
            given = ", ".join(str(array.shape) for array in arrays)
            raise unusable(self, f"their shapes, {given}, do not broadcast.") from None


def unusable(signature: Signature, reason: object) -> InputError:
    return InputError(f"The arguments ({', '.join(signature.names)}) cannot be used: {reason}")


def _real_array(argument: Argument, value: ArrayLike) -> Array:
    try:
        array = np.asarray(np.ma.filled(value.astype(float), np.nan) if isinstance(value, np.ma.MaskedArray) else value)
        array = array.astype(float, casting="unsafe" if array.dtype == object else "same_kind", copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{argument.name} must be a real number or a rectangular array of them.") from None
    if array.ndim < argument.rank:
        raise InputError(f"{argument.name} is indexed, so it must be an array with {argument.rank} or more axes.")
    return array
