"""A guard's program as C on whole registers, with a point in each lane.

A job is a list of words: for each argument its address, its step from point to point and its lengths; then for each
output its address, its step and the address of its verdicts.
"""

import ctypes
import math
import platform
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files

from closedform.formula.limits import MAX_KERNEL_TERMS
from closedform.numeric.codegen.arithmetic import gammas, polynomials
from closedform.numeric.codegen.node import Argument, Node, Program, in_order, is_condition, node, where
from closedform.numeric.codegen.shapes import entries_of, free_axes
from closedform.numeric.codegen.targets import c
from closedform.numeric.codegen.targets.loops import Scope
from closedform.numeric.codegen.targets.printer import ATOM, OPERATORS, Text, Unspelled, indented

_SPELLINGS = {
    **{name: f"v_{name}({{0}})" for name in (*c.LIBRARY, "sqrt", "floor", "sign")},
    **{name: f"v_{name}({{0}}, {{1}})" for name in ("pow", "max", "min")},
    "Abs": "v_abs({0})",
    "ceiling": "v_ceil({0})",
    "where": "choose({0}, {1}, {2})",
    "two_to": "two_to({0})",
    "fused": "fused({0}, {1}, {2})",
    **{name: f"v_{name}({{0}}, {{1}})" for name in ("lt", "le", "eq")},
    "product_error": "product_error({0}, {1})",
}
_SUBSTITUTES: dict[str, Callable[..., Node]] = c.SUBSTITUTES | {
    "exp": polynomials.exponential,
    "max": lambda a, b: where(a < b, b, a) if b.op == "number" else node("max", a, b),
    "min": lambda a, b: where(b < a, b, a) if b.op == "number" else node("min", a, b),
    "loggamma": gammas.positive_log_gamma,
    "digamma": gammas.positive_digamma,
    "where": lambda test, a, b: (test & a) | (~test & b) if is_condition(a) else node("where", test, a, b),
}
_OPERATORS = {op: spelling for op, spelling in OPERATORS.items() if op not in _SPELLINGS}
LONGEST_INLINED = 40  # Nodes in a routine. Inlining a longer one costs the compiler more than it saves.
# Neither of the first two changes a value. They let square roots and comparisons run on whole registers.
OPTIONS = ("-fno-math-errno", "-fno-trapping-math", "-O2", "-ftree-vectorize", "-pthread", "-w")


def options() -> list[str]:
    if platform.machine() != "x86_64":
        return list(OPTIONS)
    return [*OPTIONS, "-march=native", "-mprefer-vector-width=512"]


@cache
def vector_functions() -> frozenset[str]:
    """The functions that glibc has for whole registers. Any other is called lane by lane."""
    with suppress(OSError):
        library = ctypes.CDLL("libmvec.so.1")
        symbols = {name: f"_ZGVbN2v_{name}" for name in c.LIBRARY} | {"pow": "_ZGVbN2vv_pow"}
        return frozenset(name for name, symbol in symbols.items() if hasattr(library, symbol))
    return frozenset()


def libraries() -> list[str]:
    return ["-l:libmvec.so.1"] if vector_functions() else []


def source(program: Program, loop: str) -> str:
    """`loop` is "first_try" or "second_try". Raises `Unspelled` for a program that cannot run in lanes."""
    body = "\n\n".join({"first_try": _VectorPrinter, "second_try": _RecordingPrinter}[loop].definitions(program))
    called = [name for name in (*c.LIBRARY, "pow") if f"v_{name}(" in body]
    makers = [("GLIBC" if name in vector_functions() else "LANEWISE") + "2" * (name == "pow") for name in called]
    outputs = len(program.outputs) // 2
    sizes = {
        "ARGUMENTS": len(program.arguments),
        "OUTPUTS": outputs,
        "JOB_WORDS": _words(program.arguments) + 3 * outputs,
    }
    defines = [*(f"#define {name} {size}" for name, size in sizes.items()), *map("{}({})".format, makers, called)]
    return "\n".join([_runtime("vectors"), *defines, body, _runtime(loop)])


@cache
def _runtime(name: str) -> str:
    return (files(__package__) / f"{name}.h").read_text(encoding="utf-8")


def _words(arguments: Iterable[Argument]) -> int:
    return sum(2 + argument.rank for argument in arguments)


class _VectorPrinter(c.CPrinter):
    LANGUAGE, SPELLINGS, SUBSTITUTES, OPERATORS = "vectorised C", _SPELLINGS, _SUBSTITUTES, _OPERATORS
    HELPERS, PICK = {}, "{0}.part[{index}]"
    CONSTANTS = {"inf": "__builtin_inf()", "nan": '__builtin_nan("")'}
    LOOP = "for (int64_t {i} = {low}; {i} <= {high}; {i}++) {{"
    ACCUMULATORS = {
        "sum": ("pair {0} = {{0}};", "accumulate(&{0}, {1});", "({0}.part[0] + {0}.part[1])"),
        "product": ("vec {0} = V(1);", "{0} *= {1};", "{0}"),
        "all": ("mask {0} = ~(mask){{0}};", "{0} &= {1};", "{0}"),
    }
    STORE = "store({array}, {offset}, at, {value}); doubt |= ~v_eq({verdict}, V(0));"

    def __init__(self, program: Program, taken: Iterable[str] = ()) -> None:
        super().__init__(program, taken)
        self.names = {argument: f"x{position}" for position, argument in enumerate(program.arguments)}
        self.constants: set[Node] = set()
        self.statics: list[str] = []

    def function(self) -> str:
        self._hoist_constants()
        scalars = [argument for argument in self.program.arguments if not argument.rank]
        self.lines += [f"const vec {self.names[each]} = load({self._array(each)}, 0, at);" for each in scalars]
        self.lines.append("mask doubt = {0};")
        count = len(self.program.outputs) // 2
        for position in range(count):
            self._store(position, *self.program.outputs[position::count])
        setup = ["__attribute__((constructor)) static void set_constants(void) {", *indented(self.scopes[0].lines), "}"]
        head = "INLINE mask evaluate(const int64_t *job, lanes at)"
        return "\n".join([*self.statics, *setup, self.block(head, "return doubt;")])

    def _hoist_constants(self) -> None:
        self.scopes.insert(0, Scope())
        for value in in_order(entry for output in self.program.outputs for entry in entries_of(output)):
            if value.op not in ("input", "size", "take") and not value.axes and self.constants.issuperset(value.args):
                self.constants.add(value)
                self.uses[value] += 1

    def _store(self, position: int, output: Node, verdict: Node) -> None:
        array, offset = f"job + {_words(self.program.arguments) + 3 * position}", self.temporary()
        self.lines.append(f"int64_t {offset} = 0;")
        values, verdicts = entries_of(output), entries_of(verdict)
        for scope in self.each_entry(output, free_axes(output)):
            for value, verdict in zip(values, verdicts * (len(values) // len(verdicts)), strict=True):
                texts = {"value": self.emitted(value), "verdict": self.emitted(verdict)}
                scope.lines += [self.STORE.format(array=array, offset=offset, **texts), f"{offset}++;"]

    def helper(self, name: str, comment: str) -> str:
        parameters = ", ".join(f"vec {self.names[argument]}" for argument in self.program.arguments)
        results = ", ".join(map(self.emitted, self.program.outputs))
        kind, result = ("pair", f"(pair){{{{{results}}}}}") if self.program.several else ("vec", results)
        short = len(in_order(self.program.outputs)) <= LONGEST_INLINED
        storage = "INLINE" if short else "static __attribute__((noinline, const))"
        return self.block(f"{storage} {kind} {name}({parameters})", f"return {result};")

    def home(self, value: Node) -> int:
        return super().home(value) or int(bool(self.constants) and value not in self.constants)

    def assignment(self, name: str, text: str, value: Node) -> str:
        is_pair = value.op == "call" and value.data.program.several
        kind = "mask" if is_condition(value) else "pair" if is_pair else "vec"
        if value not in self.constants:
            return f"const {kind} {name} = {text};"
        self.statics.append(f"static {kind} {name};")
        return f"{name} = {text};"

    def number(self, value: Node) -> Text:
        return f"V({super().number(value)[0]})", ATOM

    def _array(self, argument: Argument) -> str:
        return f"job + {_words(self.program.arguments[: self.program.arguments.index(argument)])}"

    def length(self, array: Argument, axis: int) -> str:
        return f"({self._array(array)})[{2 + axis}]"

    def size(self, value: Node) -> str:
        return f"V({self.length(*value.data[0])})"

    def index(self, axis: str) -> str:
        return f"V({self.counter(axis)})"

    def end(self, value: Node) -> str:
        if value.op != "size" and not (value.op == "number" and abs(value.data) <= MAX_KERNEL_TERMS):
            raise Unspelled("The lanes of a register share the limits of a sum.")
        return self.length(*value.data[0]) if value.op == "size" else str(math.floor(value.data))

    def entry(self, array: Argument, indices: Sequence[str], checked: bool) -> str:
        if checked:
            raise Unspelled("The lanes of a register share the index of an entry.")
        return f"load({self._array(array)}, {self.offset(array, indices)}, at)"


class _RecordingPrinter(_VectorPrinter):
    STORE = _VectorPrinter.STORE + " record({array}, {offset}, at, {verdict});"
