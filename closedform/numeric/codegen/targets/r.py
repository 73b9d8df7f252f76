"""The R target: a standalone script in base R that defines `f`.

Without indices or matrices `f` is vectorised, by recycling. With them it takes one point.
"""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from closedform.formula.limits import DEFAULT_SECONDS
from closedform.numeric.codegen.arithmetic import gammas, remainders
from closedform.numeric.codegen.node import Argument, Node, Program, node, where
from closedform.numeric.codegen.shapes import ends_of, entries_of, free_axes, matrix_shape, output_shapes
from closedform.numeric.codegen.targets.loops import LoopPrinter
from closedform.numeric.codegen.targets.printer import ATOM, COMPARISON, OPERATORS, POWER, comments, indented

_PLAIN = "exp expm1 log log1p log2 log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh floor ceiling"
_SPELLINGS = {
    **{name: f"{name}({{0}})" for name in f"{_PLAIN} sign gamma digamma erf erfc".split()},
    "Abs": "abs({0})",
    "max": "pmax({0}, {1})",
    "min": "pmin({0}, {1})",
    "where": "either({0}, {1}, {2})",
    "loggamma": "lgamma({0})",
    "polygamma": "psigamma({1}, {0})",
    "normal_cdf": "pnorm({0})",
    "log_normal_cdf": "pnorm({0}, log.p = TRUE)",
    "normal_quantile": "qnorm({0})",
    "erfinv": "erfinv({0})",
    "chi2_cdf": "pchisq({0}, {1})",
    "t_cdf": "pt({0}, {1})",
    "gamma_p": "pgamma({1}, {0})",
    "gamma_q": "pgamma({1}, {0}, lower.tail = FALSE)",
    "beta_i": "pbeta({2}, {0}, {1})",
    "scaled_besseli": "besselI({1}, {0}, expon.scaled = TRUE)",
    "besselk": "besselK({1}, {0})",
    "besselj": "besselJ({1}, {0})",
    "bessely": "besselY({1}, {0})",
}
_HELPERS = {
    "either": """
# Like ifelse, but as long as its longest argument. A test of NaN counts as false.
either <- function(test, yes, no) {
    lengths <- c(length(test), length(yes), length(no))
    test <- rep_len(test & !is.na(test), if (all(lengths > 0)) max(lengths) else 0)
    ifelse(test, yes, no) + 0
}""",
    "erf": "erf <- function(x) ifelse(abs(x) < 1e-9, x*2/sqrt(pi), sign(x)*pgamma(x^2, 0.5))",
    "erfc": "erfc <- function(x) 2*pnorm(-x*sqrt(2))",
    "erfinv": """
erfinv <- function(x) {
    size <- ifelse(abs(x) < 0.5, sqrt(qgamma(abs(x), 0.5)), -qnorm((1 - abs(x))/2)/sqrt(2))
    ifelse(abs(x) < 1e-9, x*sqrt(pi)/2, sign(x)*size)
}""",
    "common_length": """
common_length <- function(...) {
    if (length(unique(c(...))) > 1) stop("arrays that share an index have different lengths")
    as.numeric(..1)
}""",
    "entry": """
entry <- function(x, ...) {
    at <- c(...)
    if (isTRUE(all(at >= 1 & at <= dim(as.array(x)) & at == floor(at)))) as.array(x)[rbind(at)] else NaN
}""",
}
_KEYWORDS = (
    "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA|NA_(integer|real|character|complex)_"
)


def source(program: Program, header: Sequence[str] = ()) -> str:
    """The script's text. The header's lines become comments."""
    return "\n\n".join(filter(None, ["\n".join(comments("#", header)), *_RPrinter.definitions(program)])) + "\n"


def is_installed() -> bool:
    return bool(shutil.which("Rscript"))


def run(text: str, program: Program, arrays: Sequence[Any]) -> list[Any]:
    """Call `f` in R for each point of the first axis. Numbers pass in binary, in R's order of axes."""
    count, shapes = len(arrays[0]) if arrays else 1, output_shapes(program, arrays)
    reads = [f"readBin(from, 'double', {array[0].size})" for array in arrays]
    reads = [f"array({r}, c{a.shape[1:]})" if a.ndim > 2 else r for r, a in zip(reads, arrays, strict=True)]
    call = f"writeBin(as.double(unlist(do.call(f, list({', '.join(reads)})))), to)"
    driver = f"from <- file('in', 'rb'); to <- file('out', 'wb'); for (i in 1:{count}) {call}; close(to)\n"
    with tempfile.TemporaryDirectory() as folder:
        np.hstack([np.empty((count, 0)), *(array.reshape(count, -1, order="F") for array in arrays)]).tofile(
            f"{folder}/in"
        )
        Path(folder, "f.R").write_text(text + driver, encoding="utf-8")
        subprocess.run(
            ["Rscript", "--vanilla", "f.R"], cwd=folder, check=True, capture_output=True, timeout=DEFAULT_SECONDS
        )
        flat = np.fromfile(f"{folder}/out").reshape(count, -1)
    parts = np.split(flat, np.cumsum([np.prod(shape, dtype=int) for shape in shapes])[:-1], axis=1)
    return [part.reshape((count, *shape), order="F") for part, shape in zip(parts, shapes, strict=True)]


class _RPrinter(LoopPrinter):
    LANGUAGE, SPELLINGS, HELPERS = "R", _SPELLINGS, _HELPERS
    OPERATORS = OPERATORS | {"pow": ("{0}^{1}", POWER, (ATOM, ATOM)), "not": ("!{0}", COMPARISON, (ATOM,))}
    SUBSTITUTES = {
        "rgamma": lambda x: where(node("le", x, 0) & node("eq", x, node("floor", x)), 0, 1 / node("gamma", x)),
        "erfcinv": lambda x: -node("normal_quantile", x / 2) / node("sqrt", 2),
        "hurwitz_zeta": gammas.hurwitz_zeta,
        "i0e": remainders.scaled_i0,  # R's own Bessel functions give up above 1e5.
        "i1e": remainders.scaled_i1,
    }
    CONSTANTS = {"inf": "Inf", "nan": "NaN", "pi": "pi"}
    RESERVED = re.compile(rf"{_KEYWORDS}|pi|size|out\d+")
    ASSIGNMENT = "{name} <- {text}"
    LOOP = "for ({i} in {low} - 1 + seq_len(max(0, {high} - ({low}) + 1, na.rm = TRUE))) {{"
    ACCUMULATORS = {
        "sum": ("{0} <- 0", "{0} <- {0} + {1}", "{0}"),
        "product": ("{0} <- 1", "{0} <- {0}*{1}", "{0}"),
        "all": ("{0} <- TRUE", "{0} <- {0} & {1}", "{0}"),
    }

    def function(self) -> str:
        names = [self.names[argument] for argument in self.program.arguments]
        vectorised = names and self.program.is_scalar and not any(output.axes for output in self.program.outputs)
        results = [self._result(output, f"out{k + 1}") for k, output in enumerate(self.program.outputs)]
        results = [f"rep_len({result}, size)" for result in results] if vectorised else results
        last = f"list({', '.join(results)})" if self.program.several else results[0]
        lines = [f"{name} <- {name} + 0  # Whole numbers would overflow." for name in names[:1]]
        lines += [f"{name} <- {name} + 0" for name in names[1:]]
        lines += [f"size <- length({' + '.join(names)})"] if vectorised else []
        lines += ["suppressWarnings({  # Both sides of each branch are computed.", *indented([*self.lines, last]), "})"]
        return "\n".join([f"f <- function({self.parameters()}) {{", *indented(lines), "}"])

    def _result(self, output: Node, name: str) -> str:
        if not output.axes:
            return self.emitted(output)
        axes, shape = free_axes(output), matrix_shape(output)
        lengths = [*(self.emitted(ends_of(output, axis)[1]) for axis in axes), *map(str, shape)]
        self.lines.append(f"{name} <- array(NaN, c({', '.join(lengths)}))")
        for scope in self.each_entry(output, axes):
            for place, text in zip(np.ndindex(shape), list(map(self.emitted, entries_of(output))), strict=True):
                scope.lines.append(
                    f"{name}[{', '.join([*map(self.counter, axes), *(str(k + 1) for k in place)])}] <- {text}"
                )
        return name

    def helper(self, name: str, comment: str) -> str:
        result = self.emitted(self.program.outputs[0])
        return "\n".join(
            [f"# {comment}", f"{name} <- function({self.parameters()}) {{", *indented([*self.lines, result]), "}"]
        )

    def size(self, value: Node) -> str:
        lengths = (f"dim(as.array({self.names[array]}))[{axis + 1}]" for array, axis in value.data)
        return f"common_length({', '.join(lengths)})"

    def entry(self, array: Argument, indices: Sequence[str], checked: bool) -> str:
        name, at = self.names[array], ", ".join(indices)
        return f"entry({name}, {at})" if checked else f"{name}[{at}]"
