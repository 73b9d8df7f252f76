"""The plain-text grammar: SymPy's names and Python's operators."""

import re
from typing import Any

import sympy as sp

from closedform.formula.reading import calls, nodes
from closedform.formula.reading.notation import Notation
from closedform.formula.reading.tokens import END, Cursor, Token, Unreadable

CONSTANTS = {"pi": sp.pi, "oo": sp.oo, "inf": sp.oo, "EulerGamma": sp.EulerGamma, "Catalan": sp.Catalan}
CONSTANTS |= {"True": sp.true, "False": sp.false}
TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>[A-Za-z][A-Za-z0-9_]*)"
    r"""|(?P<string>'[-+]{1,2}'|"[-+]{1,2}")|(?P<sign>\*\*|[<>=!]=|\S)"""
)
SPELLINGS = {"==": "=", "^": "**", "@": "*"}


def tokenize(source: str) -> list[Token]:
    return [Token(m.lastgroup or "", SPELLINGS.get(m[0], m[0]), *m.span()) for m in TOKEN.finditer(source)]


class PlainParser(Cursor):
    """Recursive descent, one method for each level of precedence."""

    def __init__(self, source: str, notation: Notation) -> None:
        super().__init__(source, tokenize(source))
        self.notation = notation

    def formula(self) -> sp.Basic:
        try:
            node = self.statement()
            self.expect(END)
            return nodes.finished(node)
        except Unreadable as fault:
            raise self.error(str(fault), self.peek(-1)) from None

    def statement(self) -> Any:
        parts = [self.conjunction()]
        while self.token.text in ("or", "|"):
            self.take()
            parts.append(self.conjunction())
        return parts[0] if len(parts) == 1 else nodes.connected(sp.Or, parts)

    def conjunction(self) -> Any:
        parts = [self.comparison()]
        while self.token.text in ("and", "&"):
            self.take()
            parts.append(self.comparison())
        return parts[0] if len(parts) == 1 else nodes.connected(sp.And, parts)

    def comparison(self) -> Any:
        sides, signs = [self.sum()], []
        while self.token.text in nodes.RELATIONS:
            signs.append(self.take().text)
            sides.append(self.sum())
        return nodes.chain(sides, signs) if signs else sides[0]

    def sum(self) -> Any:
        terms = [self.term()]
        while self.token.text in ("+", "-"):
            terms.append(self.term() if self.take().text == "+" else nodes.negative(self.term()))
        return nodes.total(terms)

    def term(self) -> Any:
        negated = self.accept("-")
        factors = [self.signed()]
        while self.token.text in ("*", "/"):
            if self.take().text == "*":
                factors.append(self.signed())
            else:
                factors = nodes.divided(factors, self.signed())
        return nodes.negative(nodes.product(factors)) if negated else nodes.product(factors)

    def signed(self) -> Any:
        self.descend()
        if self.token.text in ("+", "-"):
            node = nodes.value(self.signed()) if self.take().text == "+" else nodes.negative(self.signed())
        else:
            node = self.atom()
            if self.accept("."):
                self.expect("T")
                node = calls.call("transpose", [node])
            if self.accept("**"):
                node = nodes.power(node, self.signed())
        self.depth -= 1
        return node

    def atom(self) -> Any:
        token = self.token
        if token.kind == "name":
            return self.named(self.take().text)
        if token.kind == "number":
            return nodes.number(self.take().text)
        if token.kind == "string":
            return self.take().text[1:-1]
        if self.accept("("):
            items = self.items(")")
            return items[0] if len(items) == 1 and self.peek(-2).text != "," else nodes.bare(sp.Tuple, *items)
        if self.accept("["):
            return nodes.bare(sp.Tuple, *self.items("]"))
        raise self.unexpected("a value")

    def items(self, closer: str) -> list[Any]:
        items = []
        while not self.accept(closer):
            if self.token.text == "dir" and self.peek().text == "=":
                self.seek(self.position + 2)
            items.append(self.statement())
            if self.token.text != closer and not self.accept(","):
                raise self.unexpected(f"an operator, ',' or '{closer}'")
        return items

    def named(self, name: str) -> Any:
        token = self.peek(-1)
        if self.accept("["):
            return nodes.indexed(name, self.items("]"))
        if not self.accept("("):
            return CONSTANTS[name] if name in CONSTANTS else sp.Symbol(name)
        if name in self.notation.functions:
            return calls.user_call(name, self.items(")"))
        if not calls.is_known(name):
            raise self.error(calls.unknown_function(name), token)
        return calls.call(name, self.items(")"))
