"""Taking out what only lays a formula out, but keeping the gaps that part one formula from the next."""

import re

from closedform.formula.reading.latex import vocabulary as words
from closedform.formula.reading.latex.vocabulary import NAMES
from closedform.formula.reading.nodes import RELATIONS
from closedform.formula.reading.tokens import Token

_GAPS = (words.WIDE, words.ROW, "&", "$")
_JOINING = {*RELATIONS, *"+-*/,;", "and", "or", r"\if", r"\otherwise"}
_EQUATION_NUMBER = re.compile(r"\([A-Z]?[0-9.]+[a-z]?\)[.,;]?")
_SHORT_NUMBER = 9  # Tokens in the longest equation number, such as (10.21.4).


def without_layout(tokens: list[Token]) -> tuple[list[Token], set[int]]:
    """The tokens that carry meaning, and the positions of those with a thin space before them."""
    tokens = _rejoined(_trimmed(_marked(tokens)))
    kept: list[Token] = []
    spaced, after_relation = set(), False
    for position, token in enumerate(tokens):
        after_relation |= token.text in RELATIONS
        if token.kind != "gap" and token.text != words.THIN:
            kept.append(token)
        elif token.kind == "gap" and kept and _parts_formulas(kept[-1], tokens, position, after_relation):
            kept.append(token._replace(kind="sign", text=words.WIDE))
        else:
            spaced.add(len(kept))
    return kept, spaced


def _marked(tokens: list[Token]) -> list[Token]:
    """Alignments go, and their row and column breaks become gaps. Those of matrices and cases stay."""
    marked, tables = [], 0
    for token in tokens:
        if token.text in (r"\begin", r"\end") and token.kind in words.ALIGNMENTS:
            marked.append(token._replace(kind="gap", text="$"))
            continue
        tables += (token.text == r"\begin") - (token.text == r"\end")
        is_gap = token.text in _GAPS and (tables <= 0 or token.text not in ("&", words.ROW))
        doubled = token.text == words.THIN and len(marked) > 1 and marked[-1].text == marked[-2].text == words.THIN
        marked.append(token._replace(kind="gap") if is_gap or doubled else token)
    return marked


def _rejoined(tokens: list[Token]) -> list[Token]:
    r"""Brackets that span two rows are closed by \right. and opened again by \left., and both go."""
    kept: list[Token] = []
    closed = None
    for token in tokens:
        if token.text == r"\left." and closed is not None and any(one.text == words.ROW for one in kept[closed:]):
            del kept[closed]
            closed = None
            continue
        if token.kind != "gap" and token.text not in (words.THIN, "+", "-", "*"):
            closed = len(kept) if token.text == r"\right." else None
        kept.append(token)
    return kept


def _trimmed(tokens: list[Token]) -> list[Token]:
    """Without the punctuation and the equation number at the end."""
    tokens = _without_tail(tokens)
    for size in range(3, min(_SHORT_NUMBER + 2, len(tokens))):
        if tokens[-size - 1].kind == "gap" and _EQUATION_NUMBER.fullmatch("".join(t.text for t in tokens[-size:])):
            return _without_tail(tokens[:-size])
    return tokens


def _without_tail(tokens: list[Token]) -> list[Token]:
    end = len(tokens)
    while end and (tokens[end - 1].kind == "gap" or tokens[end - 1].text in (words.THIN, ".", ",", ";")):
        end -= 1
    return tokens[:end]


def _parts_formulas(before: Token, tokens: list[Token], position: int, after_relation: bool) -> bool:
    """As the gap in `y = x \\quad x > 0` does, and the one in `a = b \\\\ -c = d`."""
    following = [token for token in tokens[position + 1 : position + 5] if token.text != words.THIN][:2]
    if not following or following[0].kind == "gap":
        return False
    after = following[0]
    if before.text in _JOINING or before.text in words.BRACKETS or before.text in (words.WIDE, words.ROW, "&"):
        return False
    if after.text in ("+", "-"):
        broken = words.ROW in (token.text for token in tokens[max(0, position - 2) : position + 1])
        return _row_has_relation(tokens, position + 1) and (after_relation or not broken)
    closing = after.text in words.BRACKETS.values() or after.text in ("&", words.ROW, r"\right.")
    return not (after.text in _JOINING or closing or (after.text == "d" and following[-1].kind in NAMES))


def _row_has_relation(tokens: list[Token], start: int) -> bool:
    depth = 0
    for position in range(start, len(tokens)):
        token = tokens[position]
        depth += (token.text in words.BRACKETS) - (token.text in words.BRACKETS.values())
        if depth <= 0 and (token.text in RELATIONS or (token.kind == "gap" and token.text != "&")):
            return token.text in RELATIONS
    return False


def partners(tokens: list[Token]) -> dict[int, int]:
    """For each opening bracket that is closed, the position of the bracket that closes it."""
    found, opened = {}, []
    for position, token in enumerate(tokens):
        if token.text in words.BRACKETS:
            opened.append(position)
        elif opened and token.text in (words.BRACKETS[tokens[opened[-1]].text], r"\right."):
            found[opened.pop()] = position
        elif opened and tokens[opened[-1]].text + token.text in ("(]", "[)"):  # An interval.
            opened.pop()
    return found
