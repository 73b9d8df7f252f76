"""The C target: a standalone C99 file that defines `f`, for one point.

An array is a pointer to its entries, by rows, and then its lengths. One number is returned; anything more is written
through pointers at the end of the parameters.
"""

import ctypes
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from closedform.numeric.codegen.arithmetic import gammas, remainders
from closedform.numeric.codegen.native import compiler
from closedform.numeric.codegen.node import MINUS_ONE, Argument, Node, Program, is_condition, node
from closedform.numeric.codegen.primitives import chi2_cdf
from closedform.numeric.codegen.shapes import entries_of, free_axes, output_shapes
from closedform.numeric.codegen.targets.c_helpers import HELPERS
from closedform.numeric.codegen.targets.loops import LoopPrinter
from closedform.numeric.codegen.targets.printer import ATOM, LOGIC, OPERATORS, UNARY, comments, indented

_LIBRARY = "exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc"
LIBRARY = _LIBRARY.split()
SUBSTITUTES: dict[str, Callable[..., Node]] = {
    "normal_cdf": lambda x: node("erfc", -x / node("sqrt", 2)) / 2,
    "log_normal_cdf": remainders.log_normal_cdf,
    "i0e": remainders.scaled_i0,
    "i1e": remainders.scaled_i1,
}
_SPELLINGS = {
    **{name: f"{name}({{0}})" for name in (*LIBRARY, "sqrt", "floor")},
    "pow": "pow({0}, {1})",
    "Abs": "fabs({0})",
    "ceiling": "ceil({0})",
    "sign": "signum({0})",
    "max": "maximum({0}, {1})",
    "min": "minimum({0}, {1})",
    "where": "({0} ? {1} : {2})",
    "gamma": "tgamma({0})",
    "rgamma": "reciprocal_gamma({0})",
    "loggamma": "lgamma({0})",
    "besselk": "bessel_k({0}, {1})",
    "gamma_p": "gamma_tail({0}, {1}, 0)",
    "gamma_q": "gamma_tail({0}, {1}, 1)",
    "beta_i": "beta_fraction({0}, {1}, {2}, 1.0L - ({2}))",
    "t_cdf": "student_cdf({0}, {1})",
    "inverse_erf": "inverse_erf({0}, {1})",
    "scaled_besseli": "scaled_besseli({0}, {1})",
}
_KEYWORDS = (
    "auto|break|case|char|const|continue|default|do|double|else|enum|extern|float|for|goto|if|inline|int|long|register"
    "|restrict|return|short|signed|sizeof|static|struct|switch|typedef|union|unsigned|void|volatile|while|asm|typeof"
    "|bool|true|false|alignas|alignof|constexpr|nullptr|static_assert|thread_local|typeof_unqual|linux|unix|i386|sun"
    "|math_errhandling|sqrt|floor|pow|fabs|ceil|tgamma|lgamma"
)


def source(program: Program, header: Sequence[str] = ()) -> str:
    """The file's text. The header's lines become comments."""
    head = "\n".join([*comments("//", header), "#include <math.h>"])
    return "\n\n".join([head, *CPrinter.definitions(program)]) + "\n"


def returns_a_number(program: Program) -> bool:
    return not program.several and not program.outputs[0].axes


def is_installed() -> bool:
    return bool(compiler.command())


def run(text: str, program: Program, arrays: Sequence[Any]) -> list[Any]:
    """Compile the file, and call it for each point of the first axis."""
    with tempfile.TemporaryDirectory() as folder:
        function = ctypes.CDLL(str(compiler.built(text, ["-O1"], [], Path(folder)))).f
    function.restype, count = ctypes.c_double, len(arrays[0]) if arrays else 1
    results = [np.empty((count, *shape)) for shape in output_shapes(program, arrays)]
    for row in range(count):
        inputs = [word for array in arrays for word in _words(np.ascontiguousarray(array[row : row + 1]))]
        if returns_a_number(program):
            results[0][row] = function(*inputs)
        else:
            function(*inputs, *(result[row:].ctypes for result in results))
    return results


def _words(row: Any) -> list[Any]:
    return [row.ctypes, *map(ctypes.c_long, row.shape[1:])] if row.ndim > 1 else [ctypes.c_double(row[0])]


def _inverse_erfc(c: Node) -> Node:
    return node("inverse_erf", 1 - c, node("min", c, 2 - c))


class CPrinter(LoopPrinter):
    LANGUAGE, SPELLINGS, HELPERS = "C", _SPELLINGS, HELPERS
    SUBSTITUTES = SUBSTITUTES | {
        "digamma": gammas.real_digamma,
        "fused": lambda a, b, c: a * b + c,
        "hurwitz_zeta": gammas.hurwitz_zeta,
        "polygamma": lambda n, x: -(MINUS_ONE**n) * node("gamma", n + 1) * gammas.hurwitz_zeta(n + 1, x),
        "chi2_cdf": chi2_cdf,
        "erfinv": lambda y: node("inverse_erf", y, 1 - abs(y)),
        "erfcinv": _inverse_erfc,
        "normal_quantile": lambda p: -node("sqrt", 2) * _inverse_erfc(2 * p),
    }
    OPERATORS = OPERATORS | {
        "and": ("{0} && {1}", LOGIC, (UNARY, UNARY)),
        "or": ("{0} || {1}", LOGIC, (UNARY, UNARY)),
        "not": ("!{0}", UNARY, (ATOM,)),
    }
    CONSTANTS = {"inf": "INFINITY", "nan": "NAN"}
    # Macros of math.h and of compilers are in capitals, and do not end in an underscore.
    RESERVED = re.compile("|".join([r"[A-Z][A-Z_0-9]\w*[^_]|out\d*|\w+_length\d*", *LIBRARY, _KEYWORDS]))
    LOOP = "for (double {i} = {low}; {i} <= {high}; {i}++) {{"
    ACCUMULATORS = {
        "sum": ("long double {0} = 0;", "{0} += {1};", "(double){0}"),
        "product": ("long double {0} = 1;", "{0} *= {1};", "(double){0}"),
        "all": ("int {0} = 1;", "{0} &= {1};", "{0}"),
    }

    def function(self) -> str:
        parameters = [text for argument in self.program.arguments for text in self._declared(argument)]
        if returns_a_number(self.program):
            result = self.emitted(self.program.outputs[0])
            return self.block(f"double f({', '.join(parameters) or 'void'})", f"return {result};")
        for position, output in enumerate(self.program.outputs):
            name = f"out{position + 1}" if self.program.several else "out"
            parameters.append(f"double *{name}")
            for scope in self.each_entry(output, free_axes(output)):
                scope.lines += [f"*{name}++ = {text};" for text in list(map(self.emitted, entries_of(output)))]
        return self.block(f"void f({', '.join(parameters)})")

    def helper(self, name: str, comment: str) -> str:
        parameters = ", ".join(f"double {self.names[argument]}" for argument in self.program.arguments)
        result = self.emitted(self.program.outputs[0])
        return self.block(f"// {comment}\nstatic double {name}({parameters})", f"return {result};")

    def block(self, head: str, *last: str) -> str:
        return "\n".join([f"{head} {{", *indented([*self.lines, *last]), "}"])

    def assignment(self, name: str, text: str, value: Node) -> str:
        return f"const {'int' if is_condition(value) else 'double'} {name} = {text};"

    def _declared(self, argument: Argument) -> list[str]:
        lengths = [f"long {self.length(argument, axis)}" for axis in range(argument.rank)]
        return [f"const double *{self.names[argument]}", *lengths] if lengths else [f"double {self.names[argument]}"]

    def length(self, array: Argument, axis: int) -> str:
        return f"{self.names[array]}_length{axis + 1 if array.rank > 1 else ''}"

    def size(self, value: Node) -> str:
        first, *others = (self.length(*place) for place in value.data)
        return f"{' && '.join(f'{first} == {other}' for other in others)} ? {first} : NAN" if others else first

    def entry(self, array: Argument, indices: Sequence[str], checked: bool) -> str:
        text = f"{self.names[array]}[{self.offset(array, indices)}]"
        found = " && ".join(f"is_index({index}, {self.length(array, axis)})" for axis, index in enumerate(indices))
        return f"({found} ? {text} : NAN)" if checked else text

    def offset(self, array: Argument, indices: Sequence[str]) -> str:
        offset = f"(long)({indices[0]}) - 1"
        for axis, index in enumerate(indices[1:], 1):
            offset = f"({offset})*{self.length(array, axis)} + (long)({index}) - 1"
        return offset
