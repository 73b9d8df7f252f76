"""What all targets share: safe names, infix operators, and a line for each subexpression that is long or used twice."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from closedform.formula.errors import InputError
from closedform.numeric.codegen.node import Argument, Node, Program, in_order, rounded, transformed
from closedform.numeric.codegen.primitives import digits_of
from closedform.numeric.codegen.routine import routines_of

Text = tuple[str, int]  # With how tightly it binds.

MAX_INLINE = 60  # Characters in a subexpression before it gets a line of its own.
MAX_NAME = 60
COMPARISON, LOGIC, SUM, PRODUCT, UNARY, POWER, ATOM = range(7)
# Each operator's text, how tightly it binds, and how tightly each operand must.
OPERATORS = {
    "add": ("{0} + {1}", SUM, (SUM, PRODUCT)),
    "mul": ("{0}*{1}", PRODUCT, (PRODUCT, POWER)),
    "div": ("{0}/{1}", PRODUCT, (PRODUCT, POWER)),
    "neg": ("-{0}", UNARY, (POWER,)),
    "lt": ("{0} < {1}", COMPARISON, (SUM, SUM)),
    "le": ("{0} <= {1}", COMPARISON, (SUM, SUM)),
    "eq": ("{0} == {1}", COMPARISON, (SUM, SUM)),
    "and": ("{0} & {1}", LOGIC, (UNARY, UNARY)),
    "or": ("{0} | {1}", LOGIC, (UNARY, UNARY)),
    "not": ("~{0}", UNARY, (ATOM,)),
}


class Unspelled(InputError):
    """A language has no code for one of the formula's functions."""


def comments(mark: str, lines: Iterable[str]) -> list[str]:
    """Nothing in a line can end the comment, or join the next line to it."""
    printable = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
    return [f"{mark} {line}".replace("??", "? ?").rstrip("\\ ") for line in printable]


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


class Printer:
    """Prints one function. A subclass gives the tables, `function`, and the operations on indices."""

    LANGUAGE: ClassVar[str]
    SPELLINGS: ClassVar[Mapping[str, str]]
    OPERATORS: ClassVar[Mapping[str, tuple[str, int, tuple[int, ...]]]] = OPERATORS
    SUBSTITUTES: ClassVar[Mapping[str, Callable[..., Node]]] = {}  # For functions that the language lacks.
    HELPERS: ClassVar[Mapping[str, str]] = {}  # Written by hand; included where their name is called.
    CONSTANTS: ClassVar[Mapping[str, str]]  # "inf", "nan", and any that have a name in the language.
    RESERVED: ClassVar[re.Pattern[str]]
    ASSIGNMENT: ClassVar[str] = "{name} = {text}"
    PICK: ClassVar[str] = "{0}[{index}]"

    def __init__(self, program: Program, taken: Iterable[str] = ()) -> None:
        self.program, self.names = program, self.identifiers(program.arguments, taken)
        self.uses = Counter([*(arg for value in in_order(program.outputs) for arg in value.args), *program.outputs])
        self.texts: dict[Node, Text] = {}
        self.lines: list[str] = []
        self.temporaries = 0

    @classmethod
    def definitions(cls, program: Program) -> list[str]:
        """The helpers that the program needs, and then its function."""
        program = cls.prepared(program)
        routines = routines_of(program.outputs, cls.prepared)
        texts = [cls(body).helper(routine.name, routine.__doc__ or "") for routine, body in routines.items()]
        texts.append(cls(program, [routine.name for routine in routines]).function())
        for name, helper in reversed(list(cls.HELPERS.items())):
            if any(f"{name}(" in text for text in texts):
                texts.insert(0, helper.strip("\n"))
        return texts

    @classmethod
    def prepared(cls, program: Program) -> Program:
        def rule(value: Node) -> Node:
            return cls.SUBSTITUTES[value.op](*value.args) if value.op in cls.SUBSTITUTES else value

        return replace(program, outputs=tuple(transformed(program.outputs, rule)))

    @classmethod
    def identifiers(cls, arguments: Iterable[Argument], taken: Iterable[str] = ()) -> dict[Argument, str]:
        """A distinct, harmless name for each argument: its own wherever that will do."""
        names: dict[Argument, str] = {}
        for argument in sorted(arguments, key=lambda each: (not cls._usable(each.name), each.rank)):
            name = re.sub(r"\W+", "_", argument.name[:MAX_NAME], flags=re.ASCII)
            name = name if name[:1].isalpha() else f"x{name}"
            while not cls._usable(name) or name in names.values() or name in taken:
                name += "_"
            names[argument] = name
        return names

    @classmethod
    def _usable(cls, name: str) -> bool:
        ours = re.fullmatch(r"f|t\d+", name) or name in cls.HELPERS or cls.RESERVED.fullmatch(name)
        return bool(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)) and not ours

    def function(self) -> str:
        raise NotImplementedError

    def helper(self, name: str, comment: str) -> str:
        raise NotImplementedError

    def indexed(self, value: Node) -> str:
        raise NotImplementedError

    def parameters(self) -> str:
        return ", ".join(self.names[argument] for argument in self.program.arguments)

    def temporary(self) -> str:
        self.temporaries += 1
        return f"t{self.temporaries - 1}"

    def assignment(self, name: str, text: str, value: Node) -> str:
        return self.ASSIGNMENT.format(name=name, text=text)

    def named(self, value: Node, lines: list[str]) -> Text:
        """The value's text, which is a new variable, set in `lines`, if the value deserves one."""
        text, binding = self.text(value)
        shared = self.uses[value] > 1 and value.op not in ("number", "constant", "input", "pick")
        if not ((shared and not text.isidentifier()) or len(text) > MAX_INLINE or value.op == "size"):
            return text, binding
        name = self.temporary()
        lines.append(self.assignment(name, text, value))
        return name, ATOM

    def text(self, value: Node) -> Text:
        if value.op in ("number", "constant"):
            return self.number(value)
        if value.op in self.OPERATORS:
            template, binding, needs = self.OPERATORS[value.op]
            return template.format(*self.operands(value, needs)).replace("+ -", "- "), binding
        if value.op in self.SPELLINGS:
            return self.SPELLINGS[value.op].format(*self.operands(value)), ATOM
        match value.op:
            case "input":
                return self.names[value.data], ATOM
            case "call":
                return f"{value.data.name}({', '.join(self.operands(value))})", ATOM
            case "pick":
                return self.PICK.format(*self.operands(value), index=value.data), ATOM
            case "size" | "range" | "entries" | "take" | "stack" | "sum" | "product" | "all":
                return self.indexed(value), ATOM
        raise Unspelled(f"There is no {self.LANGUAGE} code for {value.op}.")

    def number(self, value: Node) -> Text:
        if value.op == "constant" and value.data in self.CONSTANTS:
            return self.CONSTANTS[value.data], ATOM
        double = rounded(digits_of(value.data) if value.op == "constant" else value.data)
        text = repr(abs(double)) if math.isfinite(double) else self.CONSTANTS[repr(abs(double))]
        return (f"-{text}", UNARY) if double < 0 else (text, ATOM)

    def operands(self, value: Node, needs: Sequence[int] = ()) -> list[str]:
        needs = needs or [COMPARISON] * len(value.args)
        return [self.operand(arg, value, need) for arg, need in zip(value.args, needs, strict=True)]

    def operand(self, value: Node, parent: Node, need: int) -> str:
        text, binding = self.texts[value]
        return text if binding >= need else f"({text})"
