"""A program as C on whole registers, with a point in each lane.

One step must wait for the one before, so a line that holds `$` is written once for each of several registers, and the
processor works on them side by side.
"""

import ctypes
import math
import platform
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from itertools import product

from closedform.formula.limits import MAX_KERNEL_TERMS
from closedform.numeric.codegen.arithmetic import gammas, polynomials
from closedform.numeric.codegen.marks import PERHAPS_OUTSIDE
from closedform.numeric.codegen.native.libraries import Code
from closedform.numeric.codegen.native.loop import MOST_OPERANDS
from closedform.numeric.codegen.native.operands import Operands
from closedform.numeric.codegen.node import Argument, Node, Program, in_order, is_condition, node, where
from closedform.numeric.codegen.shapes import entries_of, free_axes, matrix_shape
from closedform.numeric.codegen.targets import c
from closedform.numeric.codegen.targets.loops import Scope
from closedform.numeric.codegen.targets.printer import ATOM, OPERATORS, Text, Unspelled, indented

_SPELLINGS = {
    **{name: f"v_{name}({{0}})" for name in (*c.LIBRARY, "sqrt", "floor", "sign", "significand")},
    **{name: f"v_{name}({{0}}, {{1}})" for name in ("pow", "max", "min")},
    "Abs": "v_abs({0})",
    "ceiling": "v_ceil({0})",
    "where": "choose({0}, {1}, {2})",
    **{name: f"{name}({{0}})" for name in ("two_to", "binary_exponent")},
    "scaled": "scaled({0}, {1})",
    "fused": "fused({0}, {1}, {2})",
    **{name: f"v_{name}({{0}}, {{1}})" for name in ("lt", "le", "eq")},
    "product_error": "product_error({0}, {1})",
}
_SUBSTITUTES: dict[str, Callable[..., Node]] = c.SUBSTITUTES | {
    "exp": polynomials.exponential,
    "log": polynomials.logarithm,
    "max": lambda a, b: where(a < b, b, a) if b.op == "number" else node("max", a, b),
    "min": lambda a, b: where(b < a, b, a) if b.op == "number" else node("min", a, b),
    "polygamma": gammas.polygamma,
    "loggamma": gammas.positive_log_gamma,
    "digamma": gammas.positive_digamma,
    "where": lambda test, a, b: (test & a) | (~test & b) if is_condition(a) else node("where", test, a, b),
}
_OPERATORS = {op: spelling for op, spelling in OPERATORS.items() if op not in _SPELLINGS}
REGISTERS = 2  # More gain little, and take longer to compile.
# The compiler's time grows faster than the code. These keep it to about one second, and to several.
MOST_REPEATED_LINES, MOST_LINES = 600, 2500
LONGEST_INLINED = 40  # Nodes in a routine. Inlining a longer one costs the compiler more than it saves.
# Neither of the first two changes a value. They let square roots and comparisons run on whole registers.
# Without -fno-tree-ter, GCC moves each register's steps back together. Clang ignores it.
OPTIONS = ("-fno-math-errno", "-fno-trapping-math", "-O2", "-fno-tree-ter", "-ftree-vectorize", "-pthread", "-w")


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


def code(program: Program, form: str) -> Code:
    """Raises `Unspelled` for a program that cannot run in lanes."""
    if len(program.arguments) + len(program.outputs) > MOST_OPERANDS:
        raise Unspelled(f"Compiled code has at most {MOST_OPERANDS} arguments and outputs.")
    body, operands = "\n\n".join(_VectorPrinter.definitions(program)), Operands(program)
    if (lines := body.count("\n")) > MOST_LINES and form != "second_try":
        raise Unspelled("The formula is too long.")
    registers = REGISTERS if program.is_scalar and lines <= MOST_REPEATED_LINES else 1
    body = _for_each_register(body, registers)
    called = [name for name in (*c.LIBRARY, "pow") if f"v_{name}(" in body]
    makers = [("GLIBC" if name in vector_functions() else "LANEWISE") + "2" * (name == "pow") for name in called]
    defines = [
        f"#define {name} {n}"
        for name, n in (operands.sizes() | {"REGISTERS": registers, "PERHAPS_OUTSIDE": PERHAPS_OUTSIDE}).items()
    ]
    loop = _runtime("second_try" if form == "second_try" else "first_try")
    text = "\n".join([*defines, _runtime("vectors"), *map("{}({})".format, makers, called), body, loop])
    libraries = ("-l:libmvec.so.1",) if vector_functions() else ()
    return Code(text, tuple(options()), libraries, operands.signature(), len(program.outputs))


def _for_each_register(text: str, registers: int) -> str:
    """What stands between `<<` and `>>` is repeated in place, as a list."""

    def repeated(part: str, separator: str) -> str:
        return separator.join(part.replace("$", str(register)) for register in range(registers))

    text = re.sub(r"<<(.*?)>>", lambda found: repeated(found[1], ", "), text)
    return "\n".join(repeated(line, "\n") if "$" in line else line for line in text.split("\n"))


@cache
def _runtime(name: str) -> str:
    return (files(__package__) / f"{name}.h").read_text(encoding="utf-8")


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

    def __init__(self, program: Program, taken: Iterable[str] = ()) -> None:
        super().__init__(program, taken)
        self.names = {argument: f"x{position}_$" for position, argument in enumerate(program.arguments)}
        self.layout = Operands(program)
        self.constants: set[Node] = set()
        self.statics: list[str] = []
        self.hoisted = False  # Once it is, the outermost scope is run when the library loads.

    def function(self) -> str:
        self._hoist_constants()
        scalars = [argument for argument in self.program.arguments if not argument.rank]
        self.lines += [
            f"const vec {self.names[each]} = load(task, {self.layout.position(each)}, 0, part(at, $));"
            for each in scalars
        ]
        self.lines.append("mask doubt$ = {0};")
        for position, output in enumerate(self.program.outputs, len(self.program.arguments)):
            self._store(position, output)
        setup = ["__attribute__((constructor)) static void set_constants(void) {", *indented(self.scopes[0].lines), "}"]
        head = "INLINE void evaluate(const job *task, lanes at, char *doubtful)"
        return "\n".join([*self.statics, *setup, self.block(head, "flags(doubt$, doubtful + $*LANES);")])

    def _hoist_constants(self) -> None:
        self.scopes.insert(0, Scope())
        self.hoisted = True
        for value in in_order(entry for output in self.program.outputs for entry in entries_of(output)):
            if value.op not in ("input", "size", "take") and not value.axes and self.constants.issuperset(value.args):
                self.constants.add(value)
                self.uses[value] += 1

    def _store(self, operand: int, output: Node) -> None:
        for scope in self.each_entry(output, free_axes(output)):
            places = product(*(map(str, range(1, length + 1)) for length in matrix_shape(output)))
            for value, place in zip(entries_of(output), places, strict=True):
                offset = self.layout.offset(operand, [*map(self.counter, free_axes(output)), *place])
                text, name = self.emitted(value), self.temporary()
                scope.lines.append(f"const vec {name} = {text};")
                scope.lines.append(
                    f"store(task, {operand}, {offset}, part(at, $), {name}); doubt$ |= is_marked({name});"
                )

    def helper(self, name: str, comment: str) -> str:
        parameters = ", ".join(f"<<vec {self.names[argument]}>>" for argument in self.program.arguments)
        results = ", ".join(map(self.emitted, self.program.outputs))
        kind, result = ("pairs", f"{{{{{results}}}}}") if self.program.several else ("vecs", results)
        short = len(in_order(self.program.outputs)) <= LONGEST_INLINED
        storage = "INLINE" if short else "static __attribute__((noinline, const))"
        return self.block(f"{storage} {kind} {name}({parameters})", f"return ({kind}){{{{<<{result}>>}}}};")

    def home(self, value: Node) -> int:
        return super().home(value) or int(self.hoisted and value not in self.constants)

    def temporary(self) -> str:
        return f"{super().temporary()}_$"

    def named(self, value: Node, lines: list[str]) -> Text:
        """One call of a routine serves all the registers."""
        if value.op != "call":
            return super().named(value, lines)
        name, operands = super().temporary(), ", ".join(f"<<{text}>>" for text in self.operands(value))
        lines.append(self.assignment(name, f"{value.data.name}({operands})", value))
        return f"{name}.of[$]", ATOM

    def assignment(self, name: str, text: str, value: Node) -> str:
        kind = "mask" if is_condition(value) else "vec"
        if value.op == "call":
            kind = "pairs" if value.data.program.several else "vecs"
        if value not in self.constants:
            return f"const {kind} {name} = {text};"
        self.statics.append(f"static {kind} {name};")
        return f"{name} = {text};"

    def number(self, value: Node) -> Text:
        return f"V({super().number(value)[0]})", ATOM

    def text(self, value: Node) -> Text:
        return (f"with_bits({value.data})", ATOM) if value.op == "mark" else super().text(value)

    def length(self, array: Argument, axis: int) -> str:
        return self.layout.length((array, axis))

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
        operand = self.layout.position(array)
        return f"load(task, {operand}, {self.layout.offset(operand, indices)}, part(at, $))"
