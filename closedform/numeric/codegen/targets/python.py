"""The Python target: a standalone module on NumPy and SciPy that defines `f`."""

import keyword
import re
from collections.abc import Sequence
from typing import Any

from closedform.formula.limits import MAX_KERNEL_TERMS
from closedform.numeric.codegen.blocks import loaded
from closedform.numeric.codegen.node import MATRIX_AXES, REDUCTIONS, Argument, Node, Program, in_order
from closedform.numeric.codegen.targets.printer import ATOM, OPERATORS, POWER, Printer, Text, comments, indented

MOST_BROADCAST = 64  # The limit of `np.broadcast`, which is several times as quick as `np.broadcast_shapes`.
_NUMPY = "exp expm1 log log1p log2 log10 sqrt sin cos tan sinh cosh tanh floor sign"
_SCIPY = "gamma rgamma loggamma digamma erf erfc erfi erfinv erfcinv zeta i0e i1e"
_SPELLINGS = {
    **{name: f"np.{name}({{0}})" for name in _NUMPY.split()},
    **{f"a{name}": f"np.arc{name}({{0}})" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: f"special.{name}({{0}})" for name in _SCIPY.split()},
    "product_error": "_product_error({0}, {1})",
    "two_to": "np.ldexp(1.0, np.asarray({0}).astype(np.int32))",
    "Abs": "np.abs({0})",
    "ceiling": "np.ceil({0})",
    "max": "np.maximum({0}, {1})",
    "min": "np.minimum({0}, {1})",
    "where": "np.where({0}, {1}, {2})",
    "normal_cdf": "special.ndtr({0})",
    "log_normal_cdf": "special.log_ndtr({0})",
    "normal_quantile": "special.ndtri({0})",
    "chi2_cdf": "special.chdtr(np.where(np.greater({1}, 0.0), {1}, np.nan), np.maximum({0}, 0.0))",
    # With one degree of freedom, SciPy's loses digits near 0.
    "t_cdf": "np.where(np.equal({1}, 1.0), np.arctan2(1.0, np.negative({0}))/np.pi, special.stdtr({1}, {0}))",
    "hurwitz_zeta": "special.zeta({0}, np.where(np.greater({1}, 0.0), {1}, np.nan))",
    "dawson": "special.dawsn({0})",
    "polygamma": "special.polygamma({0}, np.where(np.greater({1}, 0.0), {1}, np.nan))",
    "gamma_p": "special.gammainc({0}, {1})",
    "gamma_q": "special.gammaincc({0}, {1})",
    "beta_i": "special.betainc({0}, {1}, {2})",
    "scaled_besseli": "special.ive({0}, {1})",
    "besselk": "special.kv({0}, {1})",
    "besselj": "special.jv({0}, {1})",
    "bessely": "special.yv({0}, {1})",
    "elliptic_k": "special.ellipk({0})",
    "elliptic_e": "special.ellipe({0})",
    "Ei": "special.expi({0})",
    "Si": "special.sici({0})[0]",
    "Ci": "special.sici(np.where(np.less({0}, 0.0), np.nan, {0}))[1]",
    "LambertW": "special.lambertw(np.where(np.less({0}, -np.exp(-1.0)), np.nan, {0}), tol=1e-15).real",
}

_HELPERS = {
    "_size": """
def _size(*lengths):
    if len(set(lengths)) > 1:
        raise ValueError(f"arrays that share an index have different lengths: {lengths}")
    return np.float64(lengths[0])""",
    "_range": f"""
def _range(low, high):
    first, last = np.fmin.reduce(np.ceil(low), None, initial=np.inf), np.fmax.reduce(high, None, initial=-np.inf)
    if last - first > {MAX_KERNEL_TERMS}:
        raise ValueError("a sum or product has more than {MAX_KERNEL_TERMS} terms")
    return np.arange(first, np.floor(last) + 1) if first <= last else np.empty(0)""",
    "_take": '''
def _take(array, axes, *indices):
    """Entries at indices that count from 1 and have `axes` axes after the batch. nan where there is no such entry."""
    batch, lengths = array.shape[: -len(indices)], array.shape[-len(indices) :]
    found, flat = True, 0
    for index, length in zip(indices, lengths):
        found = found & (index >= 1) & (index <= length) & (index == np.floor(index))
        flat = flat * length + index - 1
    rows = np.arange(np.prod(batch, dtype=int)).reshape(batch + (1,) * axes) * np.prod(lengths)
    return np.append(array, np.nan)[np.where(found, rows + flat, -1).astype(int)]''',
    "_sum": '''
def _sum(terms, axis):
    """NumPy adds pairwise only along a contiguous axis, and is slow along a short one."""
    terms = np.ascontiguousarray(terms if axis == -1 else np.moveaxis(terms, axis, -1))
    return np.einsum("...i->...", terms) if terms.shape[-1] <= 16 else terms.sum(-1)''',
    "_product_error": '''
def _product_error(a, b):
    """a*b less its rounded value, from the halves of each (Dekker)."""
    a1, b1 = (134217729.0 * x - (134217729.0 * x - x) for x in (a, b))
    return ((a1 * b1 - a * b) + a1 * (b - b1) + (a - a1) * b1) + (a - a1) * (b - b1)''',
    "_stack": """
def _stack(shape, *entries):
    stacked = np.stack(np.broadcast_arrays(*entries), -1)
    return stacked.reshape(stacked.shape[:-1] + shape)""",
    "_result": """
def _result(value, batch, axes):
    value = np.asarray(value)
    shape = batch + value.shape[value.ndim - axes :]
    return (value if value.shape == shape else np.broadcast_to(value, shape).copy())[()]""",
}


def source(program: Program, header: Sequence[str] = ()) -> str:
    """The module's text. The header's lines become comments."""
    texts = PythonPrinter.definitions(program)
    imports = ["import numpy as np", *(["from scipy import special"] if "special." in "".join(texts) else [])]
    return "\n\n\n".join(["\n".join([*comments("#", header), *imports]), *texts]) + "\n"


def frugal_source(program: Program) -> str:
    """Each temporary is freed after its last use, so that the next takes its place in the processor's cache."""
    return "\n\n\n".join(map(_freeing, source(program).split("\n\n\n")))


def _freeing(function: str) -> str:
    lines, seen = [], set[str]()
    for line in reversed(function.split("\n")):
        last_used = sorted({*re.findall(r"\bt\d+\b", line)} - seen)
        seen.update(last_used)
        lines.append(f"{line}; del {', '.join(last_used)}" if last_used and " = " in line else line)
    return "\n".join(reversed(lines))


def is_installed() -> bool:
    return True


def run(text: str, program: Program, arrays: Sequence[Any]) -> list[Any]:
    results = loaded(text)(*arrays)
    return list(results) if program.several else [results]


class PythonPrinter(Printer):
    """Each index is an axis of an array."""

    LANGUAGE, SPELLINGS, HELPERS = "Python", _SPELLINGS, _HELPERS
    OPERATORS = OPERATORS | {"pow": ("{0}**{1}", POWER, (ATOM, ATOM))}
    CONSTANTS = {"inf": "np.inf", "nan": "np.nan", "pi": "np.pi"}
    RESERVED = re.compile("|".join(["np|special|torch|math|batch|float", *keyword.kwlist]))
    LIBRARY, ARRAY, SCALAR = "np", "np.asarray({}, dtype=float)", "np.float64({})"
    COPY = "np.array({})"
    REDUCERS = {"sum": "_sum", "product": "np.prod", "all": "np.all"}

    def function(self) -> str:
        arguments = self.program.arguments
        results = [
            f"_result({self.COPY.format(text) if self._is_shared(each) else text}, batch, {len(each.axes)})"
            for text, each in zip(self._results(), self.program.outputs, strict=True)
        ]
        lines = [
            *(f"{self.names[each]} = {self.ARRAY.format(self.names[each])}" for each in arguments),
            f"batch = {self.batch()}",
            *self.quietly(
                [*self.lines, f"return ({', '.join(results)},)" if self.program.several else f"return {results[0]}"]
            ),
        ]
        return "\n".join([f"def f({self.parameters()}):", *indented(lines)])

    def _is_shared(self, output: Node) -> bool:
        """Whether its memory could be an argument's, or another result's."""
        return output.op in ("input", "entries") or self.program.outputs.count(output) > 1

    def batch(self) -> str:
        names, ranks = self.names, {each: each.rank for each in self.program.arguments}
        if self.LIBRARY == "np" and 0 < len(ranks) <= MOST_BROADCAST and not any(ranks.values()):
            return f"np.broadcast({self.parameters()}).shape"
        shapes = [f"{names[each]}.shape" + (f"[:-{rank}]" if rank else "") for each, rank in ranks.items()]
        return f"{self.LIBRARY}.broadcast_shapes({', '.join(shapes)})"

    def quietly(self, lines: list[str]) -> list[str]:
        return ['with np.errstate(all="ignore"):', *indented(lines)]

    def helper(self, name: str, comment: str) -> str:
        result = ", ".join(self._results())
        return "\n".join(
            [f"def {name}({self.parameters()}):", *indented([f'"""{comment}"""', *self.lines, f"return {result}"])]
        )

    def _results(self) -> list[str]:
        for value in in_order(self.program.outputs):
            self.texts[value] = self.named(value, self.lines)
        return [self.texts[output][0] for output in self.program.outputs]

    def operand(self, value: Node, parent: Node, need: int) -> str:
        """The value's text, with a new axis for each of the parent's that it lacks."""
        if value.op in ("number", "constant"):
            text = super().operand(value, parent, need)
            return self.SCALAR.format(text) if self.needs_array(parent) else text
        axes = parent.axes[: -len(MATRIX_AXES)] if parent.op == "stack" else parent.axes
        if value.axes == axes or parent.op == "pick":
            return super().operand(value, parent, need)
        slices = ", ".join(":" if axis in value.axes else "None" for axis in axes)
        return f"{super().operand(value, parent, ATOM)}[..., {slices}]"

    def text(self, value: Node) -> Text:
        return (f"np.int64({value.data}).view(float)", ATOM) if value.op == "mark" else super().text(value)

    def needs_array(self, parent: Node) -> bool:
        """Whether a number must be wrapped to be an operand. Python's floats raise where NumPy's give inf or nan."""
        plain = all(arg.op in ("number", "constant") for arg in parent.args)
        return parent.op == "call" or (plain and parent.op in self.OPERATORS)

    def indexed(self, value: Node) -> str:
        match value.op:
            case "size":
                lengths = (f"{self.names[array]}.shape[{position - array.rank}]" for array, position in value.data)
                return f"_size({', '.join(lengths)})"
            case "range":
                return f"_range({', '.join(self.texts[end][0] for end in value.args)})"
            case "entries":
                return self._entries(*value.data)
            case "take":
                return f"_take({self.names[value.data]}, {len(value.axes)}, {', '.join(self.operands(value))})"
            case op if op in REDUCTIONS:
                (body,) = value.args
                return f"{self.REDUCERS[op]}({self.texts[body][0]}, {body.axes.index(value.data) - len(body.axes)})"
        return f"_stack({value.data}, {', '.join(self.operands(value))})"

    def _entries(self, array: Argument, labels: tuple[str, ...]) -> str:
        moved = tuple(sorted(labels).index(label) - array.rank for label in labels)
        unmoved, name = tuple(range(-array.rank, 0)), self.names[array]
        return name if moved == unmoved else f"{self.LIBRARY}.moveaxis({name}, {unmoved}, {moved})"
