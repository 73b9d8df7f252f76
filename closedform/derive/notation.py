"""A distribution written as text, such as `Gamma(a, rate=2)`."""

from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str

from closedform.derive.density import Density
from closedform.families import FAMILIES, Distribution, Mixture
from closedform.families.family import named
from closedform.families.multivariate import MULTIVARIATE, Multivariate
from closedform.families.values import tamed
from closedform.formula.errors import InputError
from closedform.formula.reading import Where
from closedform.formula.reading.declarations import declared, listed
from closedform.formula.reading.text import read_family

_KINDS: dict[str, Any] = {**FAMILIES, **MULTIVARIATE, "Density": Density}


def distribution(text: str, where: Where = ()) -> Distribution | Multivariate:
    """The distribution that the text names. `where` holds the conditions of a `Density`.

    >>> distribution("gamma(a, rate=1/2)")
    Gamma(shape=a, rate=1/2)
    >>> distribution("Density(exp(-x), x, [0, oo])")
    Density(exp(-x), x, (0, oo))
    """
    call = read_family(text if "(" in text else f"{text.strip()}()", declared(listed(where))[0])
    return _built(call, where)


def _built(call: sp.Basic, where: Where) -> Distribution | Multivariate:
    kind = named(call.func.__name__, _KINDS)
    keywords, positional = sp.sift(call.args, _is_keyword, binary=True)
    values, by_name = [_value(arg, where) for arg in positional], {k.name: _value(v, where) for k, v in keywords}
    if kind.__name__ == "Density":
        _require_arguments(kind, ("formula", "variable", "support"), 1, values, by_name)
        return kind(*values, **by_name, where=where)
    if kind is Mixture:
        _require_arguments(kind, ("weights", "parts"), 2, values, by_name)
    return kind(*values, **by_name)


def _require_arguments(kind: type, names: tuple[str, ...], least: int, values: list[Any], rest: dict[str, Any]) -> None:
    given = {*names[: len(values)], *rest}
    if len(given) != len(values) + len(rest) or not set(names[:least]) <= given <= set(names):
        raise InputError(f"Write {kind.__name__}({', '.join(names)}).")


def _is_keyword(arg: sp.Basic) -> bool:
    return isinstance(arg, sp.Tuple) and len(arg) == 2 and isinstance(arg[0], Str)


def _value(arg: sp.Basic, where: Where) -> Any:
    if isinstance(arg, sp.Tuple):
        return [_value(entry, where) for entry in arg]
    if isinstance(arg, AppliedUndef):
        return _built(arg, where)
    return tamed(arg, "A parameter")
