"""The torch target: a standalone module that defines `f` on tensors, in float64, with gradients.

`torch.where` sends a zero gradient into the branch that is not taken, and zero times that branch's infinite slope is
nan. So each branch reads its inputs through a gate, which drops their gradient wherever the branch is not taken.
"""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from closedform.numeric.codegen.arithmetic import gammas
from closedform.numeric.codegen.node import (
    REDUCTIONS,
    Node,
    Program,
    in_order,
    inputs_of,
    is_condition,
    node,
    transformed,
    where,
)
from closedform.numeric.codegen.primitives import chi2_cdf
from closedform.numeric.codegen.targets import python
from closedform.numeric.codegen.targets.printer import Unspelled, comments

_PLAIN = "exp expm1 log log1p log2 log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh floor sign"
_SPELLINGS = {
    **{name: f"torch.{name}({{0}})" for name in f"{_PLAIN} digamma erf erfc erfinv".split()},
    **{name: f"torch.special.{name}({{0}})" for name in ("i0e", "i1e")},
    "Abs": "torch.abs({0})",
    "ceiling": "torch.ceil({0})",
    "max": "torch.maximum({0}, {1})",
    "min": "torch.minimum({0}, {1})",
    "where": "torch.where({0}, {1}, {2})",
    "gate": "_gate({0}, {1})",
    "loggamma": "torch.lgamma({0})",
    "polygamma": "torch.polygamma(int({0}), {1})",
    "gamma_p": "torch.special.gammainc({0}, {1})",
    "gamma_q": "torch.special.gammaincc({0}, {1})",
    "log_normal_cdf": "torch.special.log_ndtr({0})",
    "normal_quantile": "torch.special.ndtri({0})",
}
_HELPERS = {
    "_tensor": """
def _tensor(value):
    return torch.as_tensor(value, dtype=torch.float64)""",
    "_gate": '''
def _gate(taken, value):
    """The value, with a gradient only where its branch is taken."""
    return torch.where(taken, value, value.detach())''',
    "_size": """
def _size(*lengths):
    if len(set(lengths)) > 1:
        raise ValueError(f"tensors that share an index have different lengths: {lengths}")
    return _tensor(lengths[0])""",
    "_range": """
def _range(low, high):
    first, last = math.ceil(_tensor(low).min()), math.floor(_tensor(high).max())
    return torch.arange(first, max(first, last + 1), dtype=torch.float64)""",
    "_take": '''
def _take(array, axes, *indices):
    """Entries at indices that count from 1 and have `axes` axes after the batch. nan where there is no such entry."""
    batch, lengths = array.shape[: -len(indices)], array.shape[-len(indices) :]
    found, flat = True, 0
    for index, length in zip(indices, lengths):
        found = found & (index >= 1) & (index <= length) & (index == torch.floor(index))
        flat = flat * length + index - 1
    rows = torch.arange(math.prod(batch)).reshape(batch + (1,) * axes) * math.prod(lengths)
    return torch.cat([array.reshape(-1), _tensor([math.nan])])[torch.where(found, rows + flat, -1).long()]''',
    "_stack": """
def _stack(shape, *entries):
    stacked = torch.stack(torch.broadcast_tensors(*entries), -1)
    return stacked.reshape(stacked.shape[:-1] + shape)""",
    "_result": """
def _result(value, batch, axes):
    value = _tensor(value)
    return value.expand(batch + value.shape[value.ndim - axes :])""",
}


def source(program: Program, header: Sequence[str] = ()) -> str:
    """The module's text. The header's lines become comments."""
    imports = "\n".join([*comments("#", header), "import math", "", "import torch"])
    return "\n\n\n".join([imports, *_TorchPrinter.definitions(program)]) + "\n"


def is_installed() -> bool:
    return bool(find_spec("torch"))


def run(text: str, program: Program, arrays: Sequence[Any]) -> list[Any]:
    return [result.numpy() for result in python.run(text, program, arrays)]


def _gamma(x: Node, power: int) -> Node:
    sign = where(x > 0, 1, node("cos", node("floor", x) * node("constant", data="pi")))
    return sign * node("exp", node("loggamma", x) * power)


def _polygamma(order: Node, x: Node) -> Node:
    if order.op != "number":
        raise Unspelled("torch has polygamma of a fixed order only.")
    return gammas.polygamma(order, x)  # torch's own trigamma has 9 digits.


def _gated(value: Node) -> Node:
    if value.op != "where" or is_condition(value):
        return value
    condition, then, otherwise = value.args
    return value.with_args([condition, _behind(condition, then), _behind(~condition, otherwise)])


def _behind(taken: Node, branch: Node) -> Node:
    """The branch, reading through gates. A sum is gated whole if its index has the name of one of the condition's."""
    if not branch.args or branch.op == "entries":
        return branch
    new: dict[Node, Node] = {}
    for old in in_order([branch]):
        operands = [new[arg] for arg in old.args]
        whole = old.op in ("input", "entries", "take") or (old.op in REDUCTIONS and old.data in taken.axes)
        if is_condition(old) or old.op in ("range", "size"):
            new[old] = old
        else:
            new[old] = node("gate", taken, old) if whole and inputs_of(old) else old.with_args(operands)
    return new[branch]


class _TorchPrinter(python.PythonPrinter):
    LANGUAGE, SPELLINGS, HELPERS = "torch", _SPELLINGS, _HELPERS
    CONSTANTS = {"inf": "math.inf", "nan": "math.nan", "pi": "math.pi"}
    LIBRARY, ARRAY, SCALAR = "torch", "_tensor({})", "_tensor({})"
    COPY = "{}"
    REDUCERS = {"sum": "torch.sum", "product": "torch.prod", "all": "torch.all"}
    SUBSTITUTES = {
        "gamma": lambda x: _gamma(x, 1),
        "rgamma": lambda x: _gamma(x, -1),
        "normal_cdf": lambda x: node("erfc", -x / node("sqrt", 2)) / 2,
        "erfcinv": lambda x: -node("normal_quantile", x / 2) / node("sqrt", 2),
        "polygamma": _polygamma,
        "hurwitz_zeta": gammas.hurwitz_zeta,
        "chi2_cdf": chi2_cdf,
        "fused": lambda a, b, c: a * b + c,
    }

    @classmethod
    def prepared(cls, program: Program) -> Program:
        return replace(program, outputs=tuple(transformed(super().prepared(program).outputs, _gated)))

    def quietly(self, lines: list[str]) -> list[str]:
        return lines

    def needs_array(self, parent: Node) -> bool:
        return super().needs_array(parent) or parent.op not in self.OPERATORS
