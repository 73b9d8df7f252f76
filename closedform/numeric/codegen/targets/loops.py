"""For targets that work on one point at a time: each index becomes a loop, and each value leaves as many as it can."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import ClassVar

from closedform.numeric.codegen.node import REDUCTIONS, Argument, Node, Program, in_order, node
from closedform.numeric.codegen.shapes import ends_of, entries_of
from closedform.numeric.codegen.targets.printer import ATOM, SUM, Printer, Text, indented


@dataclass
class Scope:
    """The body of a loop over `axis`, or the function's own."""

    axis: str = ""
    counter: str = ""
    lines: list[str] = field(default_factory=list)
    texts: dict[Node, Text] = field(default_factory=dict)


def _loop_sharers(outputs: Sequence[Node]) -> dict[Node, list[Node]]:
    """For each reduction, those over the same indices that are nested as deeply, so that none needs another."""
    depths, groups = dict[Node, int](), dict[object, list[Node]]()
    for value in in_order(outputs):
        depths[value] = max((depths[arg] for arg in value.args), default=0) + (value.op in REDUCTIONS)
        if value.op in REDUCTIONS:
            ranges = tuple((axis, ends_of(value.args[0], axis)) for axis in value.args[0].axes)
            groups.setdefault((value.data, depths[value], ranges), []).append(value)
    return {value: group for group in groups.values() for value in group}


class LoopPrinter(Printer):
    LOOP: ClassVar[str]
    ACCUMULATORS: ClassVar[dict[str, tuple[str, str, str]]]  # For each reduction: its start, its step and its result.

    def __init__(self, program: Program, taken: Iterable[str] = ()) -> None:
        flat = tuple(entry for output in program.outputs for entry in entries_of(output))
        super().__init__(Program(program.arguments, flat, program.several), taken)
        self.program = program
        self.scopes, self._sharing = [Scope(lines=self.lines)], _loop_sharers(flat)

    def entry(self, array: Argument, indices: Sequence[str], checked: bool) -> str:
        """The text of an entry. Indices count from 1; if `checked`, they are any doubles, and may miss the array."""
        raise NotImplementedError

    def size(self, value: Node) -> str:
        raise NotImplementedError

    def counter(self, axis: str) -> str:
        return next(scope.counter for scope in reversed(self.scopes) if scope.axis == axis)

    def index(self, axis: str) -> str:
        """The index as a number to compute with."""
        return self.counter(axis)

    def home(self, value: Node) -> int:
        return max((depth for depth, scope in enumerate(self.scopes) if scope.axis in value.axes), default=0)

    def emitted(self, output: Node) -> str:
        """The text of a value, once the lines that it needs are written."""
        pending = [output]
        while pending:
            value = pending[-1]
            operands = () if value.op in (*REDUCTIONS, "range", "entries") else value.args
            if waiting := [arg for arg in operands if arg not in self.scopes[self.home(arg)].texts]:
                pending += waiting[::-1]
            elif pending.pop() not in (scope := self.scopes[self.home(value)]).texts:
                scope.texts[value] = self.named(value, scope.lines)
        return self.scopes[self.home(output)].texts[output][0]

    def operand(self, value: Node, parent: Node, need: int) -> str:
        self.emitted(value)
        text, binding = self.scopes[self.home(value)].texts[value]
        return text if binding >= need else f"({text})"

    def end(self, value: Node) -> str:
        return self.operand(value, value, SUM)

    @contextmanager
    def loop(self, body: Node, axis: str, depth: int) -> Iterator[Scope]:
        """A loop written into the scope at `depth`."""
        first, last = ends_of(body, axis)
        whole = first.op == "number" and first.data % 1 == 0
        low, high = self.end(first if whole else node("ceiling", first)), self.end(last)
        outer, inner = self.scopes, Scope(axis, Printer.temporary(self))
        self.scopes = [*outer[: depth + 1], inner]
        yield inner
        self.scopes = outer
        outer[depth].lines += [self.LOOP.format(i=inner.counter, low=low, high=high), *indented(inner.lines), "}"]

    def indexed(self, value: Node) -> str:
        match value.op:
            case "size":
                return self.size(value)
            case "range":
                return self.index(value.data)
            case "entries":
                return self.entry(value.data[0], list(map(self.counter, value.data[1])), checked=False)
            case "take":
                return self.entry(value.data, self.operands(value), checked=True)
        return self._reduced(value)

    def _reduced(self, value: Node) -> str:
        """One loop also computes the other reductions that can share it, and with it their common terms."""
        names, depth = {each: self.temporary() for each in self._sharing[value]}, self.home(value)
        outer = self.scopes[depth]
        outer.lines += [self.ACCUMULATORS[each.op][0].format(name) for each, name in names.items()]
        with self.loop(value.args[0], value.data, depth) as scope:
            for each, name in names.items():
                term = self.operand(each.args[0], each, ATOM)
                scope.lines.append(self.ACCUMULATORS[each.op][1].format(name, term))
        results = {each: self.ACCUMULATORS[each.op][2].format(name) for each, name in names.items()}
        outer.texts |= {each: (text, ATOM) for each, text in results.items() if each is not value}
        return results[value]

    def each_entry(self, along: Node, axes: Sequence[str]) -> Iterator[Scope]:
        """Opens a loop for each free index, and yields the innermost scope, once."""
        if not axes:
            yield self.scopes[-1]
            return
        with self.loop(along, axes[0], len(self.scopes) - 1):
            yield from self.each_entry(along, axes[1:])
