"""LaTeX to tokens. Fonts, accents, sizes and synonyms are resolved, and every argument gets its braces.

Kinds: a `letter`, `bold`, `upright` or `italic` is a name, a `word` is a function's name, and `prose` is any other word.
"""

import re
from collections import deque
from typing import NamedTuple

from closedform.formula.limits import MAX_NESTING
from closedform.formula.names import ACCENTS, GREEK, INDEX_LETTERS, SHAPES
from closedform.formula.reading import calls, pasted
from closedform.formula.reading.latex import vocabulary as words
from closedform.formula.reading.notation import CONSTANTS, Notation
from closedform.formula.reading.tokens import Token, error_at

NAMES = ("letter", "bold", "upright", "italic")
LONGEST_PRODUCT = 4  # More letters than this in a row are taken for a word.
_COUNT = r"_\s*(?:([0-9])|\{\s*([0-9]{1,2})\s*\})"
_RAW = re.compile(
    rf"(?P<hyper>(?:\{{\s*\}}|\\[,;: ]|(?<![\w}})\]\s])|(?<![\w}})\]\s])\s+)\s*{_COUNT}(?:\s|\\!)*(?:F|\\mathrm\{{F\}})\s*{_COUNT})"
    r"|(?P<run>[A-Za-z]+)|(?P<digit>[0-9])|(?P<comment>%[^\n]*\n)|(?P<row>\\\\\*?(?:\[[-0-9. ]+[a-z]{2}\])?)"
    r"|(?P<sign>\\(?:operatorname|tag|hspace)\*|\\not\s*=|\\[A-Za-z]+|\\.|[<>=:]=|(?<=\s)!=|\$\$|\.\.\.|\S)",
    re.DOTALL,
)
_HIDDEN_WORD = re.compile(r"sin|cos|tan|cot|log|ln|exp|erf|sqrt|lim|max|min|^(?:pi|mu|nu|xi|eta|with|then|all|is|as)$")


class Group(NamedTuple):
    """What stands between a pair of braces."""

    items: list["Token | Group"]
    start: int
    end: int


Items = deque[Token | Group]


def tokenize(source: str, notation: Notation) -> list[Token]:
    return _Lexer(source, notation).flat(_grouped(source))


def _raw_tokens(source: str) -> list[Token]:
    text, places = pasted.as_latex(source)
    matches = [match for match in _RAW.finditer(text) if match.lastgroup != "comment"]
    return [Token(*_standard(match), places[match.start()], places[match.end() - 1] + 1) for match in matches]


def _standard(match: re.Match[str]) -> tuple[str, str]:
    kind, text = match.lastgroup or "", match[0]
    if kind == "hyper":
        return kind, f"{match[2] or match[3]}F{match[4] or match[5]}"
    if kind == "row" or (text.startswith(r"\not") and text.endswith("=")):
        return "sign", words.ROW if kind == "row" else "!="
    return kind, words.SPELLINGS.get(text) or (text.removesuffix("*") if len(text) > 2 else text)


def _grouped(source: str) -> list[Token | Group]:
    open_groups = [Group([], 0, 0)]
    for token in _raw_tokens(source):
        if token.text == "{":
            open_groups.append(Group([], token.start, token.end))
        elif token.text != "}":
            open_groups[-1].items.append(token)
        elif len(open_groups) > 1:
            closed = open_groups.pop()
            open_groups[-1].items.append(closed._replace(end=token.end))
        else:
            raise error_at(source, token.start, "this brace closes nothing")
        if len(open_groups) > MAX_NESTING:
            raise error_at(source, token.start, f"the formula is nested more than {MAX_NESTING} deep")
    if len(open_groups) > 1:
        raise error_at(source, open_groups[-1].start, "this brace is never closed")
    return open_groups[0].items


class _Lexer:
    def __init__(self, source: str, notation: Notation) -> None:
        self.source, self.notation = source, notation
        self.shapes: dict[str, str] = {}

    def flat(self, items: list[Token | Group], font: str = "") -> list[Token]:
        """`font` is "upright", "text" or "subscript" where runs of letters are not simply products."""
        rest, tokens = deque(items), []
        while rest:
            item = rest.popleft()
            if isinstance(item, Group):
                tokens += _with_braces(self.flat(item.items, font), item, needed=False)
            elif item.text == "$" and font in ("text", "math"):
                font = "math" if font == "text" else "text"
            elif item.kind == "run":
                tokens += self._run(item, font, rest)
            else:
                tokens += self._command(item, rest)
        return tokens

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
            scope = Group([rest.popleft() for _ in range(len(rest))], token.start, token.end)
            return self._in_font(token._replace(text=words.SWITCHES[text]), scope)
        if text in _FONTS:
            return self._in_font(token, self._argument(token, rest))
        if text in words.ACCENT_COMMANDS:
            return _accented(token, self.flat(self._argument(token, rest).items))
        return self._layout(token, rest)

    def _layout(self, token: Token, rest: Items) -> list[Token]:
        text = token.text
        if text in (r"\begin", r"\end"):
            return [self._environment(token, rest)]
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
            item, others = _pieces(item, [item.text[0], item.text[1:]])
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
            tokens += _with_braces(self.flat(group.items, "subscript" if token.text == "_" else ""), group)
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
        if not rest or _text(rest[0]) != "[":
            return []
        items = [rest.popleft()]
        while rest and _text(items[-1]) != "]":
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
        name = "".join(map(_text, group.items)).rstrip("*")
        if token.text == r"\begin" and name in ("array", "alignat", "alignedat"):
            self._optional(rest)
            self._argument(token, rest)
        return Token(
            name if name in words.ALIGNMENTS | words.MATRICES | {"cases", "dcases"} else "sign",
            token.text,
            token.start,
            group.end,
        )

    def _generalised_fraction(self, token: Token, rest: Items) -> list[Token]:
        left, _, rule, _, top, bottom = (self._argument(token, rest) for _ in range(6))
        shape = {"(": r"\choose", "": r"\atop"}.get("".join(map(_text, left.items)))
        if not shape or not re.fullmatch(r"0(\.0*)?[a-z]*", "".join(map(_text, rule.items))):
            return [token]
        return _with_braces([*self.flat(top.items), token._replace(text=shape), *self.flat(bottom.items)], top)

    def _annotated(self, token: Token, rest: Items) -> list[Token]:
        group = self._argument(token, rest)
        if rest and _text(rest[0]) in ("^", "_"):
            rest.popleft()
            self._argument(token, rest)
        rest.appendleft(group)
        return []

    def _in_font(self, font: Token, group: Group) -> list[Token]:
        spelled = "".join(map(_text, group.items)).replace(r"\_", "_").replace(r"\Gamma", "Gamma")
        whole = Token("run", spelled.replace(words.THIN, ""), font.start, group.end)
        if font.text in words.ALPHABETS or (font.text in words.BOLD and spelled == "1"):
            return [_in_alphabet(whole, words.ALPHABETS.get(font.text, "bb"))]
        if font.text in words.BOLD:
            return [t._replace(kind="bold") if t.kind in NAMES else t for t in self.flat(group.items, "upright")]
        if font.text in words.TEXT:
            padded = (
                self.source[group.start + 1 : group.end - 1].strip() != self.source[group.start + 1 : group.end - 1]
            )
            return [_as_prose(t) if padded or len(group.items) > 1 else t for t in self.flat(group.items, "text")]
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", whole.text) or "_" in map(_text, group.items):
            return self.flat(group.items, "upright")
        if font.text == r"\mathit":
            return [whole._replace(kind="upright" if len(whole.text) > 1 else "italic")]
        tokens = self._upright(whole)
        named = font.text == r"\operatorname" and len(whole.text) > 1 and not self.notation.knows(whole.text)
        return [whole._replace(kind="word")] if named and tokens[0].kind != "word" else tokens

    def _run(self, run: Token, font: str, rest: Items) -> list[Token]:
        """A row of letters is a product, unless it spells a name or a function."""
        text, called = run.text, bool(rest) and _text(rest[0]) in ("(", r"\left")
        if font in ("upright", "text"):
            return self._upright(run)
        if font == "subscript" and len(text) > 2 and not INDEX_LETTERS.issuperset(text):
            return [run._replace(kind="upright")]
        if len(text) > 1 and (self.notation.knows(text) or _is_spelled_letter(text)):
            return [run._replace(kind="letter", text=SHAPES.get(text, text))]
        if len(text) > 1 and font != "subscript":
            if _function(text) and (len(text) > 2 or text == "ln" or (called and text.istitle())):
                return [run._replace(kind="word", text=_function(text))]
            if text in words.KEYWORDS.keys() - {"si"} or text in CONSTANTS.keys() - {"pi"}:
                return self._upright(run)
            if _HIDDEN_WORD.search(text) or len(re.sub("d.", "", text)) > LONGEST_PRODUCT:
                return [run._replace(kind="prose")]
        return [piece._replace(kind="letter") for piece in _pieces(run, list(text))]

    def _upright(self, run: Token) -> list[Token]:
        if self.notation.knows(run.text):
            return [run._replace(kind="upright")]
        if run.text in words.KEYWORDS:
            return [run._replace(kind="sign", text=words.KEYWORDS[run.text])]
        if re.fullmatch("d[a-eg-z]", run.text):
            differential, variable = _pieces(run, list(run.text))
            return [differential._replace(kind="upright"), variable._replace(kind="letter")]
        name = _function(run.text)
        return [run._replace(kind="word", text=name) if name else run._replace(kind="upright")]


_FONTS = {*words.UPRIGHT, *words.TEXT, *words.BOLD, *words.ALPHABETS, r"\mathit", r"\operatorname"}
_SIDED = {("l", "|"): r"\lvert", ("r", "|"): r"\rvert", ("l", "."): r"\left.", ("r", "."): r"\right."}
_SIDED |= {("e", "|"): r"\mid", ("m", "|"): r"\mid"}


def _text(item: Token | Group) -> str:
    return item.text if isinstance(item, Token) else "{}"


def _is_operand(item: Token | Group | None) -> bool:
    return isinstance(item, Token) and (
        item.kind in ("run", "digit") or item.text in (*words.LETTERS, r"\infty", r"\frac")
    )


def _function(word: str) -> str:
    return words.FUNCTION_WORDS.get(word) or (word if calls.is_known(word) else "")


def _is_spelled_letter(text: str) -> bool:
    """Such as lambda or xbar. The shortest Greek names could as well be products."""
    stem = next((text.removesuffix(accent) for accent in ACCENTS if text.endswith(accent)), text)
    greek = stem in GREEK or stem in SHAPES
    return (greek and len(text) > 2 and text != "eta") or (len(stem) == 1 and stem != text)


def _pieces(run: Token, texts: list[str]) -> list[Token]:
    pieces, start = [], run.start
    for text in texts:
        end = min(start + len(text), run.end)
        pieces.append(Token(run.kind, text, min(start, run.end - 1), end))
        start = end
    return pieces


def _as_prose(token: Token) -> Token:
    return token._replace(kind="prose") if token.kind == "upright" and len(token.text) > 1 else token


def _in_alphabet(token: Token, alphabet: str) -> Token:
    if alphabet == "bb" and token.text in ("1", "I"):
        return token._replace(kind="word", text="indicator")
    if alphabet == "bb":
        return token._replace(kind="word", text=token.text if token.text in ("E", "P") else f"{token.text}bb")
    return token._replace(kind="letter" if token.text.isalpha() else "prose", text=token.text + alphabet)


def _accented(accent: Token, tokens: list[Token]) -> list[Token]:
    """The accent becomes part of the name. Over anything longer, it stays a command."""
    if not _is_subscripted_name(tokens):
        return [accent, *_with_braces(tokens, Group([], accent.start, accent.end))]
    first = tokens[0]
    name = first.text + words.ACCENT_COMMANDS[accent.text]
    return [Token("bold" if first.kind == "bold" else "letter", name, accent.start, first.end), *tokens[1:]]


def _is_subscripted_name(tokens: list[Token]) -> bool:
    """One name, followed only by a subscript, a star or primes."""
    depth, outside = 0, ""
    for token in tokens[1:]:
        depth += (token.text == "{") - (token.text == "}")
        outside += token.text if depth == 0 and token.text != "}" else ""
    starred = "".join(token.text for token in tokens[-4:]) == "^{*}"
    return (
        bool(tokens)
        and tokens[0].kind in (*NAMES, "word")
        and outside.replace("'", "") in ("", "_", *["^", "_^"] * starred)
    )


def _with_braces(tokens: list[Token], group: Group, needed: bool = True) -> list[Token]:
    """Braces that are not an argument's are dropped where they hold one name or sign, or nothing."""
    solid = [token for token in tokens if token.text not in (words.THIN, words.WIDE)]
    if not needed and ((len(solid) <= 1 and not any(t.kind == "digit" for t in solid)) or _is_subscripted_name(tokens)):
        return tokens
    return [Token("sign", "{", group.start, group.start + 1), *tokens, Token("sign", "}", group.end - 1, group.end)]
