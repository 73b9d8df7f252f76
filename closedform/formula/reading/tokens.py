"""A cursor over tokens, and errors that point at a place in the text."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_NESTING

EXCERPT = 35  # Characters shown on each side of a fault, so that the excerpt fits a terminal line.
END = ""


class Token(NamedTuple):
    """`text` is the token's standard spelling; `start` and `end` are its place in what the user wrote."""

    kind: str
    text: str
    start: int
    end: int


class Unreadable(Exception):
    """A fault found where its place is not known. The parser adds the place."""


def error_at(source: str, place: int, cause: str) -> InputError:
    """The cause, then the text around the place with a caret under it."""
    before = ("..." if place > EXCERPT else "") + source[max(0, place - EXCERPT) : place]
    after = source[place : place + EXCERPT] + ("..." if len(source) > place + EXCERPT else "")
    excerpt = "".join(character if character.isprintable() else " " for character in before + after)
    return InputError(f"{cause} (at character {place + 1})\n    {excerpt}\n    {' ' * len(before)}^")


class Cursor:
    """What both parsers share: the current token, the depth of nesting, and errors."""

    def __init__(self, source: str, tokens: Sequence[Token]) -> None:
        self.source = source
        self.tokens = [*tokens, Token("end", END, len(source), len(source))]
        self.position = 0
        self.token = self.tokens[0]
        self.depth = 0

    def whole(self, rule: Callable[[], Any]) -> Any:
        """What `rule` reads, which must be all of the text."""
        try:
            node = rule()
            self.expect(END)
            return node
        except Unreadable as fault:
            raise self.error(str(fault), self.peek(-1)) from None

    def take(self) -> Token:
        token = self.token
        if token.kind != "end":
            self.position += 1
            self.token = self.tokens[self.position]
        return token

    def seek(self, position: int) -> None:
        self.position = position
        self.token = self.tokens[position]

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[max(0, min(self.position + ahead, len(self.tokens) - 1))]

    def accept(self, text: str) -> bool:
        if self.token.text != text:
            return False
        self.take()
        return True

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.unexpected(f"'{text}'" if text else "an operator or the end")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"the formula is nested more than {MAX_NESTING} deep")

    def written(self, token: Token) -> str:
        return self.source[token.start : max(token.end, token.start + 1)]

    def unexpected(self, wanted: str) -> InputError:
        found = "the end" if self.token.kind == "end" else f"'{self.written(self.token)[:EXCERPT]}'"
        return self.error(f"expected {wanted}, found {found}")

    def error(self, cause: str, token: Token | None = None) -> InputError:
        return error_at(self.source, (token or self.token).start, cause)
