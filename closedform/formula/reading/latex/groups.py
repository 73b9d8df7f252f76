"""LaTeX's own tokens, nested by their braces."""

import re
from collections import deque
from typing import NamedTuple

from closedform.formula.limits import MAX_NESTING
from closedform.formula.reading import pasted
from closedform.formula.reading.latex import vocabulary as words
from closedform.formula.reading.tokens import Token, error_at

_COUNT = r"_\s*(?:([0-9])|\{\s*([0-9]{1,2})\s*\})"
# The first subscript of pFq hangs on empty braces, on a space, or on nothing.
_NO_BASE = r"(?:\{\s*\}|\\[,;: ]|(?<![\w})\]\s]))\s*"
_RAW = re.compile(
    rf"(?P<hyper>{_NO_BASE}{_COUNT}(?:\s|\\!)*(?:F|\\mathrm\{{F\}})\s*{_COUNT})"
    r"|(?P<run>[A-Za-z]+)|(?P<digit>[0-9])|(?P<comment>%[^\n]*\n)|(?P<row>\\\\\*?(?:\[[-0-9. ]+[a-z]{2}\])?)"
    r"|(?P<sign>\\(?:operatorname|tag|hspace)\*|\\not\s*=|\\[A-Za-z]+|\\.|[<>=:]=|(?<=\s)!=|\$\$|\.\.\.|\S)",
    re.DOTALL,
)


class Group(NamedTuple):
    """What stands between a pair of braces."""

    items: list["Token | Group"]
    start: int
    end: int


Items = deque[Token | Group]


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


def grouped(source: str) -> list[Token | Group]:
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


def text_of(item: Token | Group) -> str:
    return item.text if isinstance(item, Token) else "{}"
