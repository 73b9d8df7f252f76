"""The Python target: a standalone module on NumPy and SciPy that defines `f`."""

import keyword
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from closedform.formula.limits import MAX_KERNEL_TERMS
from closedform.numeric.codegen.node import MATRIX_AXES, REDUCTIONS, Argument, Node, Program, in_order, rounded

MAX_INLINE = 60  # Characters in a subexpression before it gets a line of its own.

_NUMPY = "exp expm1 log log1p log2 log10 sqrt sin cos tan sinh cosh tanh floor sign"
_SCIPY = "gamma rgamma loggamma digamma erf erfc erfi erfinv erfcinv zeta"
SPELLINGS = {
    **{name: f"np.{name}({{0}})" for name in _NUMPY.split()},
    **{f"a{name}": f"np.arc{name}({{0}})" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: f"special.{name}({{0}})" for name in _SCIPY.split()},
    "Abs": "np.abs({0})",
    "ceiling": "np.ceil({0})",
    "max": "np.maximum({0}, {1})",
    "min": "np.minimum({0}, {1})",
    "where": "np.where({0}, {1}, {2})",
    "normal_cdf": "special.ndtr({0})",
    "log_normal_cdf": "special.log_ndtr({0})",
    "normal_quantile": "special.ndtri({0})",
    "chi2_cdf": "special.chdtr(np.where(np.greater({1}, 0.0), {1}, np.nan), np.maximum({0}, 0.0))",
    "t_cdf": "special.stdtr({1}, {0})",
    "hurwitz_zeta": "special.zeta({0}, np.where(np.greater({1}, 0.0), {1}, np.nan))",
    "dawson": "special.dawsn({0})",
    "polygamma": "special.polygamma({0}, {1})",
    "gamma_p": "special.gammainc({0}, {1})",
    "gamma_q": "special.gammaincc({0}, {1})",
    "beta_i": "special.betainc({0}, {1}, {2})",
    "besseli": "special.iv({0}, {1})",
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

# Each operator's text, how tightly it binds, and how tightly each operand must.
_COMPARISON, _LOGIC, _SUM, _PRODUCT, _UNARY, _POWER, _ATOM = range(7)
_OPERATORS = {
    "add": ("{0} + {1}", _SUM, (_SUM, _PRODUCT)),
    "mul": ("{0}*{1}", _PRODUCT, (_PRODUCT, _POWER)),
    "div": ("{0}/{1}", _PRODUCT, (_PRODUCT, _POWER)),
    "neg": ("-{0}", _UNARY, (_POWER,)),
    "pow": ("{0}**{1}", _POWER, (_ATOM, _ATOM)),
    "lt": ("{0} < {1}", _COMPARISON, (_SUM, _SUM)),
    "le": ("{0} <= {1}", _COMPARISON, (_SUM, _SUM)),
    "eq": ("{0} == {1}", _COMPARISON, (_SUM, _SUM)),
    "and": ("{0} & {1}", _LOGIC, (_UNARY, _UNARY)),
    "or": ("{0} | {1}", _LOGIC, (_UNARY, _UNARY)),
    "not": ("~{0}", _UNARY, (_ATOM,)),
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
    "_stack": """
def _stack(shape, *entries):
    stacked = np.stack(np.broadcast_arrays(*entries), -1)
    return stacked.reshape(stacked.shape[:-1] + shape)""",
    "_result": """
def _result(value, batch, axes):
    shape = batch + np.shape(value)[np.ndim(value) - axes :]
    return np.array(value if np.shape(value) == shape else np.broadcast_to(value, shape))[()]""",
}
_RESERVED = re.compile(r"np|special|f|batch|float|t\d+|_.*")


def identifiers(arguments: Iterable[Argument]) -> dict[Argument, str]:
    """A distinct, harmless Python name for each argument: its own wherever that will do."""
    names: dict[Argument, str] = {}
    for argument in sorted(arguments, key=lambda each: (not _usable(each.name), each.rank)):
        name = re.sub(r"\W+", "_", argument.name, flags=re.ASCII)
        name = name if name[:1].isalpha() else f"x{name}"
        while not _usable(name) or name in names.values():
            name += "_"
        names[argument] = name
    return names


def _usable(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name) and not _RESERVED.fullmatch(name)


def source(program: Program, header: Sequence[str] = ()) -> str:
    """The module's text. The header's lines become comments."""
    body = _Printer(program).function()
    helpers = [text for name, text in _HELPERS.items() if f"{name}(" in body]
    comments = [f"# {''.join(c if c.isprintable() else ' ' for c in line)}".rstrip() for line in header]
    imports = ["import numpy as np", *(["from scipy import special"] if "special." in body else [])]
    return "\n\n".join(["\n".join([*comments, *imports]), *helpers, body]) + "\n"


class _Printer:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.names = identifiers(program.arguments)
        self.texts: dict[Node, tuple[str, int]] = {}
        self.lines: list[str] = []

    def function(self) -> str:
        arguments = self.program.arguments
        self._assignments()
        shapes = [f"{self.names[each]}.shape" + (f"[:-{each.rank}]" if each.rank else "") for each in arguments]
        results = [f"_result({self.texts[each][0]}, batch, {len(each.axes)})" for each in self.program.outputs]
        lines = [
            *(f"{self.names[each]} = np.asarray({self.names[each]}, dtype=float)" for each in arguments),
            f"batch = np.broadcast_shapes({', '.join(shapes)})",
            'with np.errstate(all="ignore"):',
            *(f"    {line}" for line in self.lines),
            f"    return ({', '.join(results)},)" if self.program.several else f"    return {results[0]}",
        ]
        return f"\ndef f({', '.join(map(self.names.__getitem__, arguments))}):\n    " + "\n    ".join(lines)

    def _assignments(self) -> None:
        order = in_order(self.program.outputs)
        uses = Counter([*(arg for value in order for arg in value.args), *self.program.outputs])
        for value in order:
            text, binding = self._text(value)
            shared = uses[value] > 1 and value.op not in ("number", "input") and not text.isidentifier()
            if shared or len(text) > MAX_INLINE or value.op == "size":
                self.lines.append(f"t{len(self.lines)} = {text}")
                text, binding = f"t{len(self.lines) - 1}", _ATOM
            self.texts[value] = text, binding

    def _text(self, value: Node) -> tuple[str, int]:
        if value.op == "number":
            text = repr(rounded(value.data)).replace("inf", "np.inf").replace("nan", "np.nan")
            return text, _UNARY if text.startswith("-") else _ATOM
        if value.op in _OPERATORS:
            template, binding, needs = _OPERATORS[value.op]
            operands = [self._operand(arg, value.axes, need) for arg, need in zip(value.args, needs, strict=True)]
            if all(arg.op == "number" for arg in value.args):  # Python's floats raise where NumPy's give inf or nan.
                operands[0] = f"np.float64({operands[0]})"
            return template.format(*operands).replace("+ -", "- "), binding
        if value.op in SPELLINGS:
            return SPELLINGS[value.op].format(*self._operands(value.args, value.axes)), _ATOM
        return self._reduction(value) if value.op in REDUCTIONS else self._array(value), _ATOM

    def _operands(self, values: Iterable[Node], axes: tuple[str, ...]) -> list[str]:
        return [self._operand(value, axes, _COMPARISON) for value in values]

    def _operand(self, value: Node, axes: tuple[str, ...], need: int) -> str:
        """The value's text, with a new axis for each of `axes` that it lacks."""
        text, binding = self.texts[value]
        if value.axes == axes or value.op == "number":
            return text if binding >= need else f"({text})"
        slices = ", ".join(":" if axis in value.axes else "None" for axis in axes)
        return f"{text if binding == _ATOM else f'({text})'}[..., {slices}]"

    def _reduction(self, value: Node) -> str:
        (body,) = value.args
        name = {"sum": "_sum", "product": "np.prod", "all": "np.all"}[value.op]
        return f"{name}({self.texts[body][0]}, {body.axes.index(value.data) - len(body.axes)})"

    def _array(self, value: Node) -> str:
        match value.op:
            case "input":
                return self.names[value.data]
            case "size":
                lengths = (f"{self.names[array]}.shape[{position - array.rank}]" for array, position in value.data)
                return f"_size({', '.join(lengths)})"
            case "range":
                return f"_range({', '.join(self.texts[end][0] for end in value.args)})"
            case "entries":
                return self._entries(*value.data)
            case "take":
                indices = ", ".join(self._operands(value.args, value.axes))
                return f"_take({self.names[value.data]}, {len(value.axes)}, {indices})"
            case "stack":
                return f"_stack({value.data}, {', '.join(self._operands(value.args, value.axes[: -len(MATRIX_AXES)]))})"
        raise NotImplementedError(f"The Python target has no spelling for {value.op}.")

    def _entries(self, array: Argument, labels: tuple[str, ...]) -> str:
        moved = [sorted(labels).index(label) - array.rank for label in labels]
        unmoved = list(range(-array.rank, 0))
        return self.names[array] if moved == unmoved else f"np.moveaxis({self.names[array]}, {unmoved}, {moved})"
