"""LaTeX to tokens. Fonts, accents, sizes and synonyms are resolved, and every argument gets its braces."""

import re
from collections import deque

from closedform.formula.reading.latex import runs
from closedform.formula.reading.latex import vocabulary as words
from closedform.formula.reading.latex.groups import Group, Items, grouped, text_of
from closedform.formula.reading.latex.vocabulary import NAMES
from closedform.formula.reading.notation import Notation
from closedform.formula.reading.tokens import Token, error_at

_FONTS = {*words.UPRIGHT, *words.TEXT, *words.BOLD, *words.ALPHABETS, r"\mathit", r"\operatorname"}
_SIDED = {("l", "|"): r"\lvert", ("r", "|"): r"\rvert", ("l", "."): r"\left.", ("r", "."): r"\right."}
_SIDED |= {("e", "|"): r"\mid", ("m", "|"): r"\mid"}


def tokenize(source: str, notation: Notation) -> list[Token]:
    return _Lexer(source, notation).flat(grouped(source))


class _Lexer:
    def __init__(self, source: str, notation: Notation) -> None:
        self.source, self.notation = source, notation
        self.shapes: dict[str, str] = {}

    def flat(self, items: list[Token | Group], font: str = "") -> list[Token]:
        """`font` is "upright", "text" or "subscript" where runs of letters are not simply products."""
        rest = deque(items)
        tokens: list[Token] = []
        while rest:
            item = rest.popleft()
            if isinstance(item, Group):
                before, after = tokens[-1].text if tokens else "", text_of(rest[0]) if rest else ""
                tokens += _loose(self._group(item, font), item, before, after)
            elif item.text == "$" and font in ("text", "math"):
                font = "math" if font == "text" else "text"
            elif item.kind == "run":
                called = bool(rest) and text_of(rest[0]) in ("(", r"\left")
                tokens += runs.letters(item, font, called, self.notation)
            else:
                tokens += self._command(item, rest)
        return tokens

    def _group(self, group: Group, font: str) -> list[Token]:
        r"""What a group holds, without doubled braces, and with {a \over b} as \frac{a}{b}."""
        items = group.items
        if len(items) == 1 and isinstance(items[0], Group):
            return self._group(items[0], font)
        texts = list(map(text_of, items))
        at = texts.index(r"\over") if texts.count(r"\over") == 1 else 0
        if not at or texts[:at].count(r"\left") != texts[:at].count(r"\right"):
            return self.flat(items, font)
        above, below = group._replace(items=items[:at]), group._replace(items=items[at + 1 :])
        return self.flat([Token("sign", r"\frac", items[at].start, items[at].end), above, below], font)

    def _command(self, token: Token, rest: Items) -> list[Token]:
        text = token.text
        if text in words.LETTERS:
            return [self._greek(token)]
        if text in words.FUNCTION_COMMANDS:
            return [token._replace(kind="word", text=words.FUNCTION_COMMANDS[text])]
        if text in words.ARGUMENT_COUNTS:
            return self._with_arguments(token, rest)
        if text in words.SIZES:
            return self._sized(token, rest)
        if text in words.SWITCHES:
            return self._in_font(token._replace(text=words.SWITCHES[text]), _scope(token, rest))
        if text in _FONTS:
            return self._in_font(token, self._argument(token, rest))
        if text in words.ACCENT_COMMANDS:
            return _accented(token, self.flat(self._argument(token, rest).items))
        return self._layout(token, rest)

    def _layout(self, token: Token, rest: Items) -> list[Token]:
        text = token.text
        if text in (r"\begin", r"\end"):
            return [self._environment(token, rest)]
        if text == r"\substack":
            rows = self.flat(self._argument(token, rest).items)
            return [each._replace(text=",") if each.text == words.ROW else each for each in rows]
        if text == r"\genfrac":
            return self._generalised_fraction(token, rest)
        if text in words.IGNORED_WITH_ARGUMENT or text in (r"\stackrel", r"\overset", r"\textcolor", r"\hspace"):
            self._argument(token, rest)
            return [token._replace(text=words.WIDE)] if text == r"\hspace" else []
        if text in (r"\underbrace", r"\overbrace"):
            return self._annotated(token, rest)
        return [] if text in words.IGNORED or text in words.TRANSPARENT else [token]

    def _greek(self, token: Token) -> Token:
        name = words.LETTERS[token.text]
        if self.shapes.setdefault(name, token.text) != token.text and name.islower():
            raise error_at(self.source, token.start, f"both shapes of {name} have one name: rename one of them")
        return token._replace(kind="letter", text=name)

    def _argument(self, command: Token, rest: Items) -> Group:
        """A group, or else one character or command, as TeX takes it."""
        while rest and isinstance(rest[0], Token) and rest[0].text in (r"\!", words.THIN):
            rest.popleft()
        if not rest:
            raise error_at(self.source, command.start, "an argument is missing after this")
        item = rest.popleft()
        if isinstance(item, Group):
            return item
        if item.kind == "run" and len(item.text) > 1:
            item, others = runs.pieces(item, [item.text[0], item.text[1:]])
            rest.appendleft(others)
        count = 1 if item.text in _FONTS or item.text in words.ACCENT_COMMANDS else 0
        count = words.ARGUMENT_COUNTS.get(item.text, count) if item.text not in "^_" else 0
        return Group([item, *(self._argument(item, rest) for _ in range(count))], item.start, item.end)

    def _with_arguments(self, token: Token, rest: Items) -> list[Token]:
        tokens = [token, *self._optional(rest)] if token.text == r"\sqrt" else [token]
        if words.ARGUMENT_COUNTS[token.text] == 1:
            self._check_unbraced(token, rest)
        for _ in range(words.ARGUMENT_COUNTS[token.text]):
            group = self._argument(token, rest)
            tokens += _with_braces(self._group(group, "subscript" if token.text == "_" else ""), group)
        return tokens

    def _check_unbraced(self, token: Token, rest: Items) -> None:
        """TeX sets x^10 as x¹0 and x_ij as xᵢj, which is seldom what was meant."""
        first, second = (rest[n] if n < len(rest) and isinstance(rest[n], Token) else None for n in (0, 1))
        if not isinstance(first, Token):
            return
        glued = isinstance(second, Token) and second.start == first.end
        digits = first.kind == "digit" and glued and isinstance(second, Token) and second.kind == "digit"
        indices = token.text == "_" and first.text in ("ij", "ji", "jk", "ik")
        word = first.kind == "run" and len(first.text) > 2 and "d" not in first.text and token.text == "_"
        if digits or indices or word or first.text == "(" or (first.text == "-" and glued and _is_operand(second)):
            raise error_at(self.source, first.start, "without braces only one character belongs here: add { and }")

    def _optional(self, rest: Items) -> list[Token]:
        """An argument in square brackets, with the brackets."""
        if not rest or text_of(rest[0]) != "[":
            return []
        items = [rest.popleft()]
        while rest and text_of(items[-1]) != "]":
            items.append(rest.popleft())
        return self.flat(items)

    def _sized(self, size: Token, rest: Items) -> list[Token]:
        tokens = self.flat(self._argument(size, rest).items)
        if len(tokens) != 1:
            raise error_at(self.source, size.start, "a bracket must follow this")
        side = "l" if size.text == r"\left" else "r" if size.text == r"\right" else size.text[-1]
        text = _SIDED.get((side, tokens[0].text), tokens[0].text)
        return [Token("sized" if size.text == r"\left" else "sign", text, size.start, tokens[0].end)]

    def _environment(self, token: Token, rest: Items) -> Token:
        group = self._argument(token, rest)
        name = "".join(map(text_of, group.items)).rstrip("*")
        if token.text == r"\begin" and name in ("array", "alignat", "alignedat"):
            self._optional(rest)
            self._argument(token, rest)
        known = name in words.ALIGNMENTS | words.MATRICES | words.CASES
        return Token(name if known else "sign", token.text, token.start, group.end)

    def _generalised_fraction(self, token: Token, rest: Items) -> list[Token]:
        left, _, rule, _, top, bottom = (self._argument(token, rest) for _ in range(6))
        shape = {"(": r"\choose", "": r"\atop"}.get("".join(map(text_of, left.items)))
        if not shape or not re.fullmatch(r"0(\.0*)?[a-z]*", "".join(map(text_of, rule.items))):
            return [token]
        return _with_braces([*self.flat(top.items), token._replace(text=shape), *self.flat(bottom.items)], top)

    def _annotated(self, token: Token, rest: Items) -> list[Token]:
        group = self._argument(token, rest)
        if rest and text_of(rest[0]) in ("^", "_"):
            rest.popleft()
            self._argument(token, rest)
        rest.appendleft(group)
        return []

    def _in_font(self, font: Token, group: Group) -> list[Token]:
        spelled = "".join(map(text_of, group.items)).replace(r"\_", "_").replace(r"\Gamma", "Gamma")
        whole = Token("run", spelled.replace(words.THIN, ""), font.start, group.end)
        if font.text in words.ALPHABETS or (font.text in words.BOLD and spelled == "1"):
            return [runs.in_alphabet(whole, words.ALPHABETS.get(font.text, "bb"))]
        if font.text in words.BOLD:
            return [t._replace(kind="bold") if t.kind in NAMES else t for t in self.flat(group.items)]
        if font.text in words.TEXT:
            inside = self.source[group.start + 1 : group.end - 1]
            padded = inside != inside.strip()
            return [runs.as_prose(t) if padded or len(group.items) > 1 else t for t in self.flat(group.items, "text")]
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", whole.text) or "_" in map(text_of, group.items):
            return self.flat(group.items, "upright")
        if font.text == r"\mathit":
            return [whole._replace(kind="italic")]
        tokens = runs.upright(whole, self.notation)
        named = font.text == r"\operatorname" and len(whole.text) > 1 and not self.notation.knows(whole.text)
        return [whole._replace(kind="word")] if named and tokens[0].kind != "word" else tokens


def _scope(switch: Token, rest: Items) -> Group:
    r"""What \rm applies to: the rest of its group, or the group that follows it."""
    if rest and isinstance(group := rest[0], Group):
        rest.popleft()
        return group
    return Group([rest.popleft() for _ in range(len(rest))], switch.start, switch.end)


def _is_operand(item: Token | Group | None) -> bool:
    return isinstance(item, Token) and (
        item.kind in ("run", "digit") or item.text in (*words.LETTERS, r"\infty", r"\frac")
    )


def _accented(accent: Token, tokens: list[Token]) -> list[Token]:
    """The accent becomes part of the name. Over anything longer, it stays a command."""
    if _scripts_on_name(tokens) not in ("", "_"):
        return [accent, *_with_braces(tokens, Group([], accent.start, accent.end))]
    first = tokens[0]
    name = first.text + words.ACCENT_COMMANDS[accent.text]
    return [Token("bold" if first.kind == "bold" else "letter", name, accent.start, first.end), *tokens[1:]]


def _scripts_on_name(tokens: list[Token]) -> str | None:
    """The marks of the scripts, if the tokens are one name and its scripts. Primes and a star do not count."""
    depth, outside = 0, ""
    for token in tokens[1:]:
        depth += (token.text == "{") - (token.text == "}")
        outside += token.text if depth == 0 and token.text not in ("}", "'") else ""
    marks = outside.removesuffix("^") if "".join(token.text for token in tokens[-4:]) == "^{*}" else outside
    return marks if tokens and tokens[0].kind in (*NAMES, "word") and set(marks) <= {"_", "^"} else None


def _loose(tokens: list[Token], group: Group, before: str, after: str) -> list[Token]:
    """A group that is no argument. Its braces go where they hold nothing together."""
    solid = [token for token in tokens if token.text not in (words.THIN, words.WIDE)]
    marks = _scripts_on_name(tokens)
    single = len(solid) <= 1 and not any(token.kind == "digit" for token in solid)
    fraction = tokens[:1] and tokens[0].text == r"\frac" and r"\over" in map(text_of, group.items)
    stacked = any(text_of(item) in (r"\choose", r"\atop") for item in group.items)
    bracketed = before in words.BRACKETS and after in (r"\right", words.BRACKETS[before]) and not stacked
    scripted = marks is not None and not ("^" in marks and after in ("^", "_", "!", "'"))
    needless = single or fraction or bracketed or scripted
    return tokens if needless else _with_braces(tokens, group)


def _with_braces(tokens: list[Token], group: Group) -> list[Token]:
    return [Token("sign", "{", group.start, group.start + 1), *tokens, Token("sign", "}", group.end - 1, group.end)]
